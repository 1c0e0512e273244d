package source

import (
	"strings"

	"github.com/ownproof/ownproof/internal/wordlist"
)

// Kind says what a [Token] is.
type Kind uint8

// The kinds of token. White space makes none.
const (
	Word    Kind = iota // an identifier or a keyword
	Number              // starts with a digit
	Symbol              // an operator or a bracket
	String              // with its quotes; also a pattern, a here-document, or a comment that instructs a compiler
	Prose               // the text between tags
	Comment             // with its markers; also a docstring
)

// Token is text[Start:End]. It can span lines.
type Token struct {
	Kind       Kind
	Start, End int32
	Line       int32 // of Start, from 1
}

// Lex splits text, of less than 2 GB, into tokens, in time linear in its
// length. It accepts anything: what it does not understand is code.
func Lex(language Language, text string) []Token { return lex(language, text).tokens }

// closed reports whether the text ended outside any string or comment.
func (l *lexer) closed() bool {
	return max(l.unclosed[0], l.unclosed[1], l.unclosed[2]) < len(l.text) && (len(l.tokens) == 0 || int(l.tokens[len(l.tokens)-1].End) < len(l.text))
}

func lex(language Language, text string) *lexer {
	l := &lexer{syntax: syntaxOf(language), language: language, text: text, line: 1, tokens: make([]Token, 0, len(text)/5+8)}
	if l.has(markup) {
		l.markup()
	} else {
		l.code(0)
	}
	return l
}

// maxNesting bounds recursion into templates.
const maxNesting = 50

type lexer struct {
	syntax
	language Language
	text     string
	at       int
	line     int32
	tokens   []Token

	nesting  int
	heredoc  string // the word that ends a here-document which starts on the next line
	unclosed [4]int // for ", ', ` and /: before this offset, one opens nothing
}

// emit makes a token of everything up to end.
func (l *lexer) emit(kind Kind, end int) {
	end = min(end, len(l.text))
	l.tokens = append(l.tokens, Token{kind, int32(l.at), int32(end), l.line})
	if kind >= String {
		l.line += int32(strings.Count(l.text[l.at:end], "\n"))
	}
	l.at = end
}

func (l *lexer) next(s string) bool { return s != "" && strings.HasPrefix(l.text[l.at:], s) }

// past returns the offset after the next s at or beyond from, or the end of the text.
func (l *lexer) past(from int, s string) int {
	if i := strings.Index(l.text[from:], s); i >= 0 {
		return from + i + len(s)
	}
	return len(l.text)
}

func (l *lexer) last() (Token, string) {
	// A few steps back are enough, and keep a file of comments linear.
	for i := len(l.tokens) - 1; i >= max(len(l.tokens)-20, 0); i-- {
		if t := l.tokens[i]; t.Kind != Comment {
			return t, l.text[t.Start:t.End]
		}
	}
	return Token{Kind: Symbol}, ""
}

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c >= 0x80
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func (l *lexer) wordEnd(from int) int {
	for from < len(l.text) && isWordByte(l.text[from]) {
		from++
	}
	return from
}

// code reads up to, and including, a stop byte outside braces; with 0, to the end.
func (l *lexer) code(stop byte) {
	for depth := 0; l.at < len(l.text); {
		switch c := l.text[l.at]; {
		case c == '\n':
			l.newline()
		case c <= ' ':
			l.at++
		case isDigit(c):
			l.emit(Number, l.wordEnd(l.at))
		case isWordByte(c):
			l.word()
		case c == stop && depth == 0:
			l.emit(Symbol, l.at+1)
			return
		case c == '{' && !l.next(l.open):
			depth++
			l.emit(Symbol, l.at+1)
		case c == '}':
			depth = max(depth-1, 0)
			l.emit(Symbol, l.at+1)
		case c == '(' && l.language != OCaml && l.language != FSharp, c == ')', c == ',', c == '.':
			l.emit(Symbol, l.at+1)
		case !l.comment() && !l.literal(c):
			l.symbol()
		}
	}
}

func (l *lexer) newline() {
	if l.heredoc == "" && l.language == Ruby && l.next(l.open) {
		l.emit(Comment, l.past(l.at+1, l.close))
		return
	}
	l.at++
	l.line++
	if l.heredoc == "" {
		return
	}
	end := l.at
	for line := range strings.Lines(l.text[l.at:]) {
		if rest, found := strings.CutPrefix(strings.TrimLeft(line, " \t"), l.heredoc); found && (rest == "" || !isWordByte(rest[0])) {
			end += len(line) - len(rest)
			break
		}
		end += len(line)
	}
	if l.heredoc = ""; end > l.at {
		l.emit(String, end)
	}
}

// word reads an identifier, or a string that has one as its prefix.
func (l *lexer) word() {
	end := l.wordEnd(l.at)
	if end < len(l.text) && end-l.at <= 3 && (l.text[end] == '"' || l.text[end] == '#') {
		switch word := l.text[l.at:end]; {
		case l.language == Rust && wordlist.Has(" r br cr ", word):
			rest := strings.TrimLeft(l.text[end:], "#")
			if quote := len(l.text) - len(rest); strings.HasPrefix(rest, `"`) && quote-end < 256 {
				l.emit(String, l.past(quote+1, `"`+l.text[end:quote]))
				return
			}
		case l.language == CPP && wordlist.Has(" R LR uR u8R ", word) && l.text[end] == '"':
			if mark, _, found := strings.Cut(l.text[end+1:min(end+18, len(l.text))], "("); found {
				l.emit(String, l.past(end+1, ")"+mark+`"`))
				return
			}
		}
	}
	l.emit(Word, end)
}

func (l *lexer) symbol() {
	end := l.at + 1
	if end < len(l.text) {
		switch l.text[l.at : end+1] {
		case "==", "!=":
			if end++; end < len(l.text) && l.text[end] == '=' {
				end++
			}
		case "=>", "->", "<-", "<=", ">=", "&&", "||", "::", ":=", "++", "--", "+=", "-=", "*=", "/=", "??", "?.", "|>":
			end++
		}
	}
	l.emit(Symbol, end)
}

func (l *lexer) comment() bool {
	before := byte('\n')
	if l.at > 0 {
		before = l.text[l.at-1]
	}
	switch {
	case l.next(l.open):
		kind := Comment
		if l.language == SQL && l.next("/*!") || l.next("{-#") { // these run
			kind = String
		}
		l.emit(kind, l.blockEnd())
	case l.next("#!") && l.at == 0 && l.language != Rust, l.language == Go && l.next("//go:"):
		l.emit(String, l.lineEnd())
	case l.has(slashComments) && l.next("//") && (before != ':' || l.at < 2 || !isWordByte(l.text[l.at-2])), // not a URL
		l.has(hashComments) && l.next("#") && (before <= ' ' || !l.has(spacedHash)) && !l.hashIsCode(),
		l.next(l.lineComment):
		l.emit(Comment, l.lineEnd())
	default:
		return false
	}
	return true
}

// hashIsCode knows PHP's attributes, and Ruby's interpolation in a literal that was not recognised.
func (l *lexer) hashIsCode() bool {
	return l.language == PHP && l.next("#[") || l.language == Ruby && l.next("#{")
}

// lineEnd finds where a line comment stops. Some languages end one early, and run the rest of the line.
func (l *lexer) lineEnd() int {
	for i := l.at + 1; i < len(l.text); i++ {
		switch rest := l.text[i:]; rest[0] {
		case '\n', '\r':
			return i
		case 0xe2:
			if l.has(templates) && (strings.HasPrefix(rest, "\u2028") || strings.HasPrefix(rest, "\u2029")) {
				return i
			}
		case '?':
			if l.language == PHP && strings.HasPrefix(rest, "?>") {
				return i
			}
		case '\\':
			if l.language == Java && len(rest) >= 6 && wordlist.Has(` \u000a \u000A \u000d \u000D `, rest[:6]) {
				return i
			}
		}
	}
	return len(l.text)
}

func (l *lexer) blockEnd() int {
	at := l.at + len(l.open)
	for depth := 1; depth > 0 && at < len(l.text); depth-- {
		end := l.past(at, l.close)
		if l.has(nestedComments) {
			depth += strings.Count(l.text[at:max(at, end-len(l.close))], l.open)
		}
		at = end
	}
	return at
}

// markup reads tags, the prose between them, and scripts and styles in their own languages.
func (l *lexer) markup() {
	for l.at < len(l.text) {
		switch c := l.text[l.at]; {
		case c == '\n':
			l.newline()
		case c <= ' ':
			l.at++
		case l.next(l.open):
			l.emit(Comment, l.blockEnd())
		case l.next("{#") && l.language == HTML:
			l.emit(Comment, l.past(l.at+1, "#}"))
		case c == '{':
			l.emit(Symbol, l.at+1)
			l.code('}')
		case c == '<':
			name := strings.ToLower(l.text[l.at+1 : l.wordEnd(l.at+1)])
			l.emit(Symbol, l.at+1)
			l.code('>')
			switch name {
			case "script":
				l.embedded(JavaScript, "</script")
			case "style":
				l.embedded(SCSS, "</style")
			}
		default: // one token a word, so that filling a paragraph changes nothing
			end := l.at + 1
			for end < len(l.text) && l.text[end] > ' ' && l.text[end] != '<' && l.text[end] != '{' {
				end++
			}
			l.emit(Prose, end)
		}
	}
}

func (l *lexer) embedded(language Language, closing string) {
	inner := *l
	inner.syntax, inner.language = syntaxOf(language), language
	if i := strings.Index(l.text[l.at:], closing); i >= 0 {
		inner.text = l.text[:l.at+i]
	}
	inner.code(0)
	l.at, l.line, l.tokens = inner.at, inner.line, inner.tokens
}
