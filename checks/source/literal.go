package source

import (
	"strings"
	"unicode/utf8"

	"github.com/ownproof/ownproof/internal/wordlist"
)

// literal reads the string or pattern that c opens, if it opens one.
func (l *lexer) literal(c byte) bool {
	switch {
	case c == '`' && l.has(templates) && l.nesting < maxNesting:
		l.template()
		return true
	case c == '`' && l.has(rawBackticks):
		return l.quoted(c, l.language == Go, false)
	case c == '\'' && l.has(charLiterals):
		return l.character()
	case c == '"' || c == '\'':
		if l.has(tripleQuotes) && l.tripleQuoted(c) {
			return true
		}
		verbatim := l.language == CSharp && strings.Contains(l.text[max(l.at-2, 0):l.at], "@")
		return l.quoted(c, verbatim || l.has(longStrings|markup), !verbatim && (c == '"' || !l.has(rawSingle)))
	case c == '/' && l.has(regexps) && l.expectsValue():
		return l.quoted(c, false, true)
	case c == '<' && l.has(heredocs):
		return l.heredocStart()
	case c == '[' && l.language == Lua && l.next("[["):
		l.emit(String, l.past(l.at, "]]"))
		return true
	case c == '\\' && l.language == Shell && l.at+1 < len(l.text) && l.text[l.at+1] > ' ':
		l.emit(Symbol, l.at+2)
		return true
	}
	return false
}

// quoted reads up to the closing quote. A quote that nothing closes opens nothing.
func (l *lexer) quoted(quote byte, manyLines, escapes bool) bool {
	unclosed := &l.unclosed[strings.IndexByte("\"'`/", quote)]
	if l.at < *unclosed {
		return false
	}
	i, inClass := l.at+1, false
	for ; i < len(l.text) && (manyLines || l.text[i] != '\n'); i++ {
		switch c := l.text[i]; {
		case c == '\\' && escapes:
			if i++; strings.HasPrefix(l.text[min(i, len(l.text)):], "\r\n") {
				i++
			}
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		case c == quote && !inClass:
			l.emit(String, i+1)
			return true
		}
	}
	*unclosed = i
	return false
}

func (l *lexer) tripleQuoted(quote byte) bool {
	mark := `"""`
	if quote == '\'' {
		mark = "'''"
	}
	if !l.next(mark) {
		return false
	}
	end := l.at + len(mark)
	for end < len(l.text) && !strings.HasPrefix(l.text[end:], mark) {
		if l.text[end] == '\\' && l.language != Kotlin && l.language != Scala && l.language != CSharp {
			end++
		}
		end++
	}
	end = min(end+len(mark), len(l.text))
	if l.isDocstring(end) {
		l.emit(Comment, end)
	} else {
		l.emit(String, end)
	}
	return true
}

// isDocstring reports whether the string up to end is documentation: in Python, a statement of its own.
func (l *lexer) isDocstring(end int) bool {
	last, text := l.last()
	if l.language == Elixir {
		return wordlist.Has(" doc moduledoc typedoc ", text)
	}
	rest := strings.TrimLeft(l.text[end:], " \t\r")
	if l.language != Python || rest != "" && rest[0] != '\n' && rest[0] != '#' {
		return false
	}
	if text == "r" && int(last.End) == l.at { // r"""...""" is one too
		l.tokens = l.tokens[:len(l.tokens)-1]
		l.at--
		last, text = l.last()
	}
	if rest = strings.TrimLeft(rest, " \t\r\n"); rest != "" && strings.IndexByte(")]},.%+", rest[0]) >= 0 {
		return false
	}
	return last.Line < l.line && (last.Kind != Symbol || text == "" || wordlist.Has(" : ) ] } . ", text))
}

func (l *lexer) character() bool {
	rest := l.text[l.at+1 : min(l.at+13, len(l.text))]
	_, size := utf8.DecodeRuneInString(rest)
	if len(rest) > 2 && rest[0] == '\\' {
		size = 2 + max(strings.IndexByte(rest[2:], '\''), 0)
	}
	if size >= len(rest) || rest[size] != '\'' {
		return false
	}
	l.emit(String, l.at+size+2)
	return true
}

func (l *lexer) template() {
	l.nesting++
	defer func() { l.nesting-- }()
	for i := l.at + 1; i < len(l.text); i++ {
		switch {
		case l.text[i] == '\\':
			i++
		case l.text[i] == '`':
			l.emit(String, i+1)
			return
		case strings.HasPrefix(l.text[i:], "${"):
			l.emit(String, i+1)
			l.emit(Symbol, i+2)
			l.code('}')
			i = l.at - 1
		}
	}
	if l.at < len(l.text) {
		l.emit(String, len(l.text))
	}
}

// expectsValue tells the slash of a pattern from that of a division or a closing tag.
func (l *lexer) expectsValue() bool {
	last, text := l.last()
	if last.Kind == Word {
		return wordlist.Has(" return typeof case when if unless and or not split match ", text)
	}
	return last.Kind == Symbol && !wordlist.Has(" ) ] } < ++ -- ", text)
}

// heredocStart reads <<WORD. As that can also be a shift, WORD must be quoted or in capitals.
func (l *lexer) heredocStart() bool {
	mark := "<<"
	if l.language == PHP {
		mark = "<<<"
	}
	if !l.next(mark) || l.text[max(l.at-1, 0)] == '<' && l.at > 0 {
		return false
	}
	skip := `-~'"\`
	if l.language == Shell {
		skip += " "
	}
	start := len(l.text) - len(strings.TrimLeft(l.text[l.at+len(mark):], skip))
	end := l.wordEnd(start)
	word := l.text[start:end]
	quoted := end < len(l.text) && (l.text[end] == '"' || l.text[end] == '\'') && l.text[end] == l.text[start-1]
	if word == "" || isDigit(word[0]) || !quoted && word != strings.ToUpper(word) {
		return false
	}
	if quoted {
		end++
	}
	l.heredoc = word
	l.emit(String, end)
	return true
}

// Unquote returns a [String] token's text without its quotes. Escapes stay.
func Unquote(literal string) string {
	if literal == "" || isWordByte(literal[0]) {
		return literal
	}
	for _, quote := range [...]string{`"""`, "'''", `"`, "'", "`"} {
		if len(literal) >= 2*len(quote) && strings.HasPrefix(literal, quote) && strings.HasSuffix(literal, quote) {
			return literal[len(quote) : len(literal)-len(quote)]
		}
	}
	return literal
}
