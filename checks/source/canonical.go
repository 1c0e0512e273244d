package source

import (
	"strconv"
	"strings"
)

// Canonical writes each statement on one line, in a form that formatters do not
// change: no comments, one kind of quote, one space after each token, and no
// punctuation that only serves the layout. Line n holds statement n.
func (o *Outline) Canonical() string {
	var b strings.Builder
	b.Grow(len(o.Text) + len(o.Tokens))
	var depth []int
	if o.syntax.has(offside) {
		depth = make([]int, len(o.Statements))
	}
	for n, s := range o.Statements {
		if depth != nil && s.Parent != None && o.At(o.Statements[s.Parent].End-1) != "{" && o.At(s.First-1) != "}" {
			depth[n] = depth[s.Parent] + 1
			b.WriteString(strconv.Itoa(depth[n]))
			b.WriteString("> ")
		}
		for i := s.First; i < s.End; i++ {
			if !o.isLayout(i, s.First) {
				o.write(&b, i)
			}
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// Code returns Tokens[first:end] on one line, as [Outline.Canonical] would.
func (o *Outline) Code(first, end int) string {
	var b strings.Builder
	for i := first; i < min(end, len(o.Tokens)); i++ {
		if !o.isLayout(i, first) {
			o.write(&b, i)
		}
	}
	return strings.TrimSuffix(b.String(), " ")
}

func (o *Outline) write(b *strings.Builder, i int) {
	text := o.At(i)
	if o.Tokens[i].Kind == Number {
		text = strings.ToLower(text)
	}
	if o.Tokens[i].Kind != String {
		b.WriteString(text)
		b.WriteByte(' ')
		return
	}
	// In these languages the kind of quote changes nothing, unless the text has something to expand.
	if inner := Unquote(text); inner != text && (o.Language == Python || o.syntax.has(templates) || !strings.ContainsAny(inner, "$#\\`")) {
		text = inner
	}
	b.WriteByte('"')
	for k := range len(text) {
		switch c := text[k]; {
		case c == '\n':
			b.WriteString(`\n`)
		case c == '"':
			b.WriteString(`\"`)
		case c != '\r' && (c != '\\' || k+1 == len(text) || text[k+1] != '"' && text[k+1] != '\''):
			b.WriteByte(c)
		}
	}
	b.WriteString(`" `)
}

// isLayout reports whether a formatter may add or drop token i.
func (o *Outline) isLayout(i, first int) bool {
	t := o.Tokens[i]
	if t.Kind != Symbol {
		return false
	}
	endsLine := i+1 == len(o.Tokens) || o.Line(i+1) > o.Line(i)
	switch o.Text[t.Start] {
	case ',':
		return o.Language == Rust || o.Is(i+1, " ) ] } > ") // in Rust they come and go with the braces of arms
	case '{':
		return o.isBareBody(i)
	case '}':
		return o.isBareBody(o.Partner(i))
	case ';':
		if o.Language == Rust {
			return o.At(i+1) == "}" && o.Is(first, " return break continue ")
		}
		return o.syntax.has(looseSemicolons) && (endsLine || o.At(i+1) == "}") && !o.endsCondition(i-1, first)
	case '\\':
		return endsLine
	case '|':
		return o.At(i) == "|" && o.Language == TypeScript && o.Is(i-1, " = : ( < ")
	case '(':
		return o.isWrapping(i)
	case ')':
		return o.isWrapping(o.Partner(i))
	}
	return false
}

// isBareBody reports whether the brace at open holds the one expression of a Rust arm or closure.
func (o *Outline) isBareBody(open int) bool {
	if o.Language != Rust || o.Partner(open) == None || !o.Is(open-1, " => | || ") {
		return false
	}
	for i := open + 1; i < o.Partner(open)-1; i = o.Skip(i) {
		if o.At(i) == ";" {
			return false
		}
	}
	return true
}

// isWrapping reports whether the parenthesis at open holds a whole value or a lone parameter, and so groups nothing.
func (o *Outline) isWrapping(open int) bool {
	end := o.Partner(open)
	if end == None {
		return false
	}
	if end == open+2 && o.At(end+1) == "=>" {
		return true
	}
	if o.KindAt(open-1) == Word && !IsKeyword(o.At(open-1)) {
		return false
	}
	wholeValue := end+1 == len(o.Tokens) || o.Is(end+1, " ; , : ) } = ") || o.Line(end+1) > o.Line(end) && (o.KindAt(end+1) != Symbol || o.Is(end+1, " @ ( [ "))
	return wholeValue && (o.Is(open-1, " = return => : ") || o.Language == Python && o.Is(open-1, " if elif while assert with import in , "))
}
