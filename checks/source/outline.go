package source

import (
	"slices"
	"strings"

	"github.com/ownproof/ownproof/internal/wordlist"
)

// Outline is a file's code, without comments, as nested statements.
type Outline struct {
	Language    Language
	Text        string
	Tokens      []Token
	Statements  []Statement  // in the order of the text
	Definitions []Definition // likewise

	syntax  syntax
	closed  bool    // nothing is open at the end: no string, comment or bracket
	partner []int32 // for each token, its matching bracket, or None
}

// None is the index of no token, statement or definition.
const None = -1

// Statement is roughly one logical line. One that opens a block ends at the
// opening; the block's statements follow it, a closing brace being the last.
type Statement struct {
	First, End int // Tokens[First:End]
	Parent     int // the statement whose block holds this one, or None
	BlockEnd   int // the statement after this one's block
	Definition int // the innermost that holds it, or that it starts; or None

	annotated int
}

// Parse outlines text. Like [Lex], it accepts anything, in linear time.
func Parse(language Language, text string) *Outline {
	l := lex(language, text)
	o := &Outline{Language: language, Text: text, syntax: l.syntax, closed: l.closed()}
	o.Tokens = slices.DeleteFunc(l.tokens, func(t Token) bool { return t.Kind == Comment })
	o.pairBrackets()
	o.split()
	o.define()
	return o
}

// At returns the text of token i, or "" if there is none.
func (o *Outline) At(i int) string {
	if i < 0 || i >= len(o.Tokens) {
		return ""
	}
	return o.Text[o.Tokens[i].Start:o.Tokens[i].End]
}

// Is reports whether token i is one of words, which has a space before and after each.
func (o *Outline) Is(i int, words string) bool { return wordlist.Has(words, o.At(i)) }

// KindAt returns the kind of token i; [Comment] if there is none.
func (o *Outline) KindAt(i int) Kind {
	if i < 0 || i >= len(o.Tokens) {
		return Comment
	}
	return o.Tokens[i].Kind
}

// Partner returns the bracket that matches token i, or [None].
func (o *Outline) Partner(i int) int {
	if i < 0 || i >= len(o.partner) {
		return None
	}
	return int(o.partner[i])
}

// Skip returns the token after i, passing over all that i opens.
func (o *Outline) Skip(i int) int { return max(o.Partner(i), i) + 1 }

// Line returns the line on which token i starts.
func (o *Outline) Line(i int) int { return int(o.Tokens[i].Line) }

// EndLine returns the line on which token i ends.
func (o *Outline) EndLine(i int) int {
	if o.Tokens[i].Kind != String {
		return o.Line(i)
	}
	return o.Line(i) + strings.Count(o.At(i), "\n")
}

// Span returns the tokens of statement s together with its block.
func (o *Outline) Span(s int) (first, end int) {
	return o.Statements[s].First, o.Statements[o.Statements[s].BlockEnd-1].End
}

func (o *Outline) pairBrackets() {
	const reach = 4 // how many unclosed brackets a closing one can pass over
	o.partner = make([]int32, len(o.Tokens))
	var open []int32
	for i, t := range o.Tokens {
		o.partner[i] = None
		if t.Kind != Symbol {
			continue
		}
		switch c := o.Text[t.Start]; c {
		case '(', '[', '{':
			open = append(open, int32(i))
		case ')', ']', '}':
			opener := "([{"[strings.IndexByte(")]}", c)]
			for k := len(open) - 1; k >= max(len(open)-reach, 0); k-- {
				found := o.Text[o.Tokens[open[k]].Start]
				if found == opener {
					o.partner[i], o.partner[open[k]] = open[k], int32(i)
					open = open[:k]
				}
				if found == opener || found == '{' {
					break
				}
			}
		}
	}
	o.closed = o.closed && len(open) == 0
}

// opensBlock tells a brace that holds statements or entries, a line each, from one inside an expression or a header.
func (o *Outline) opensBlock(i, first int) bool {
	end := o.Partner(i)
	if o.At(i) != "{" || o.Line(end) == o.Line(i) || o.KindAt(i-1) == String && o.syntax.has(templates) {
		return false
	}
	if o.Is(first, " import use ") || o.At(first) == "pub" && o.At(first+1) == "use" || o.Is(i-1, " const let var export type :: < ") {
		return false
	}
	pattern := o.Is(i-1, " ( , : ") && (o.Is(end+1, " : = { ") || o.At(end+1) == ")" && o.Is(end+2, " { => : "))
	return !pattern || !o.syntax.has(templates)
}

// continues reports whether token i, the first on its line, belongs to the statement that starts at first.
func (o *Outline) continues(i, first int, inBraces bool) bool {
	switch before := o.At(i - 1); {
	case before == `\`, o.syntax.has(semicolons):
		return true
	case o.KindAt(i) == String && o.syntax.has(heredocs) && o.Text[o.Tokens[i].Start-1] == '\n':
		return true
	case o.syntax.has(lineBased):
		return o.Language == Shell && o.Is(i-1, " && || | ")
	case before == ",":
		return !inBraces
	case o.KindAt(i-1) == Symbol && o.Is(i-1, " = := + - && || . => ?? == != === !== "), o.endsCondition(i-1, first):
		return true
	case o.KindAt(i) == Symbol:
		return o.Is(i, " . ?. ? : && || + | |> ?? => -> = ") && !o.syntax.has(offside) && (o.Language != Ruby || o.At(i) != ":") ||
			o.At(i) == "{" && !o.syntax.has(indented) && !o.Is(i-1, " } ; ")
	}
	return o.Is(i, " throws where extends implements ") && !o.syntax.has(indented)
}

// endsCondition reports whether token i closes the condition of a C-like "if (…)".
func (o *Outline) endsCondition(i, first int) bool {
	if o.At(first) == "else" {
		first++
	}
	return o.Partner(i) == first+1 && o.syntax.has(bareFunctions) && o.Is(first, " if for while ")
}

// scope is an open bracket, or a statement that deeper indented ones belong to.
type scope struct {
	closer    int // the token that ends it; None for indentation
	statement int // None for a bracket inside a statement
	indent    int
	parent    int // the statement that those inside belong to
}

func (o *Outline) split() {
	o.Statements = make([]Statement, 0, len(o.Tokens)/6)
	scopes := []scope{{closer: None, statement: None, indent: -1, parent: None}}
	top := func() scope { return scopes[len(scopes)-1] }
	pop := func() {
		if s := top().statement; s != None {
			o.Statements[s].BlockEnd = len(o.Statements)
		}
		scopes = scopes[:len(scopes)-1]
	}
	first, ended := 0, true
	for i := range o.Tokens {
		now, partner := top(), o.Partner(i)
		inExpression := now.closer != None && now.statement == None
		newLine := i == 0 || o.Line(i) > o.Line(i-1) && o.Line(i) > o.EndLine(i-1)
		closesBlock := now.closer == i && !inExpression
		if ended || closesBlock || newLine && !inExpression && !o.continues(i, first, now.closer != None || !o.syntax.has(indented)) {
			byIndent := o.syntax.has(indented) && newLine && now.closer == None
			indent := 0
			if byIndent {
				for indent = o.indent(i); top().indent >= indent; {
					pop()
				}
			}
			n := len(o.Statements)
			o.Statements = append(o.Statements, Statement{First: i, Parent: top().parent, BlockEnd: n + 1})
			if byIndent {
				scopes = append(scopes, scope{closer: None, statement: n, indent: indent, parent: n})
			}
			first = i
		}
		current := len(o.Statements) - 1
		o.Statements[current].End = i + 1
		ended = closesBlock || !inExpression && o.At(i) == ";" && !o.Is(first, " if for switch else ")
		switch {
		case partner > i && o.opensBlock(i, first):
			scopes, ended = append(scopes, scope{closer: partner, statement: current, parent: current}), true
		case partner > i:
			scopes = append(scopes, scope{closer: partner, statement: None, parent: top().parent})
		case partner != None:
			pop()
		}
	}
	for len(scopes) > 0 {
		pop()
	}
}

// indent measures the line that token i starts. A YAML list may stand as far left as its key.
func (o *Outline) indent(i int) int {
	start := int(o.Tokens[i].Start)
	width := 2 * (start - strings.LastIndexByte(o.Text[:start], '\n'))
	if o.Language == YAML && o.At(i) == "-" {
		width++
	}
	return width
}
