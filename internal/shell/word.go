package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxOrigins bounds the variables and commands remembered for one word.
const maxOrigins = 64

// boundPrefix starts the names that [reader.bind] makes up.
const boundPrefix = "__computed"

func (r *reader) words(words []*syntax.Word, s scope) []Word {
	var out []Word
	for _, w := range words {
		word := r.word(w, s)
		if choices := braces(w, word); choices != nil {
			out = append(out, choices...)
			continue
		}
		if _, unquoted := w.Parts[0].(*syntax.ParamExp); unquoted && len(w.Parts) == 1 && !word.Dynamic {
			out = append(out, literals(strings.Fields(word.Text))...)
		} else {
			out = append(out, word)
		}
	}
	return out
}

// braces expands the first unquoted list in a word, as in name{,.bak}. It is nil if there is none.
func braces(w *syntax.Word, word Word) (choices []Word) {
	const longest = 1024
	for _, part := range w.Parts {
		lit, ok := part.(*syntax.Lit)
		if !ok || len(word.Text) > longest || strings.Contains(lit.Value, `\`) {
			continue
		}
		_, rest, _ := strings.Cut(lit.Value, "{")
		list, _, closed := strings.Cut(rest, "}")
		if !closed || !strings.Contains(list, ",") || strings.Contains(list, "{") || strings.Count(list, ",") > maxOrigins {
			continue
		}
		for item := range strings.SplitSeq(list, ",") {
			choice := word
			choice.Text, choice.code = strings.Replace(word.Text, "{"+list+"}", item, 1), strings.Replace(word.code, "{"+list+"}", item, 1)
			choices = append(choices, choice)
		}
		break
	}
	return choices
}

func (r *reader) word(w *syntax.Word, s scope) Word {
	if w == nil {
		return Word{}
	}
	return r.parts(w.Parts, "", s)
}

func (r *reader) hereDocument(redir *syntax.Redirect, s scope) Word {
	if redir.Hdoc == nil {
		return Word{}
	}
	if delimiter := redir.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return r.quoted(redir.Hdoc.Lit())
	}
	return r.parts(redir.Hdoc.Parts, "$`\\", s)
}

// parts joins the pieces of a word. A backslash escapes the characters in escapable, or any if that is empty.
func (r *reader) parts(parts []syntax.WordPart, escapable string, s scope) Word {
	pieces := make([]Word, len(parts))
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			pieces[i] = literal(unescape(part.Value, escapable))
		case *syntax.SglQuoted:
			if part.Dollar {
				pieces[i] = r.quoted(unescapeC(part.Value))
			} else {
				pieces[i] = r.quoted(part.Value)
			}
		case *syntax.DblQuoted:
			pieces[i] = r.parts(part.Parts, "$`\\\"", s)
		case *syntax.ParamExp:
			pieces[i] = r.parameter(part, s)
		case *syntax.CmdSubst:
			pieces[i] = r.substitution(part, part.Stmts, s)
		case *syntax.ProcSubst:
			pieces[i] = r.substitution(part, part.Stmts, s)
		default:
			r.within(part, s)
			pieces[i] = r.bind(Word{Text: r.written(part), Dynamic: true})
		}
	}
	return r.join(pieces, "")
}

func (r *reader) substitution(node syntax.Node, stmts []*syntax.Stmt, s scope) Word {
	s.redirects, s.masked = nil, false
	from := r.subshell(stmts, s)
	if _, prints := node.(*syntax.CmdSubst); prints && r.Output != nil && len(from) == 1 {
		if known := r.Output(from[0]); known != "" {
			return literal(known)
		}
	}
	return r.bind(Word{Text: r.written(node), Dynamic: true, From: from})
}

// bind names a computed word, so that a nested script can refer to it without its commands being read twice.
func (r *reader) bind(w Word) Word {
	name := boundPrefix + strconv.Itoa(len(r.vars))
	w.code = "${" + name + "}"
	r.vars[name] = w
	return w
}

// quoted is text that this shell leaves alone, though an outer shell may have expanded parts of it.
func (r *reader) quoted(text string) Word {
	chunks := strings.Split(text, "${"+boundPrefix)
	pieces := []Word{literal(chunks[0])}
	for _, chunk := range chunks[1:] {
		number, rest, _ := strings.Cut(chunk, "}")
		pieces = append(pieces, r.vars[boundPrefix+number], literal(rest))
	}
	return r.join(pieces, "")
}

func (r *reader) parameter(p *syntax.ParamExp, s scope) Word {
	if p.Param == nil {
		r.within(p, s)
		return r.bind(Word{Text: r.written(p), Dynamic: true})
	}
	name := p.Param.Value
	written := r.written(p)
	value := r.variable(name, written)
	if written == "$"+name || written == "${"+name+"}" {
		return value
	}
	if p.Length || p.Exp != nil && (p.Exp.Op == syntax.AlternateUnset || p.Exp.Op == syntax.AlternateUnsetOrNull) {
		value = Word{} // ${#X} and ${X:+set} do not give X away
	}
	before := len(r.commands)
	r.within(p, s)
	return r.bind(Word{Text: written, Dynamic: true, Vars: value.Vars, From: concat(value.From, r.commands[before:])})
}

func (r *reader) variable(name, written string) Word {
	if value, set := r.vars[name]; set {
		if r.budget -= len(value.Text) + len(value.code); r.budget >= 0 { // variables can double each other
			return value
		}
	}
	switch name {
	case "HOME", "USERPROFILE":
		return literal("~")
	case "PWD":
		return literal(".")
	}
	return r.bind(Word{Text: written, Dynamic: true, Vars: []string{name}})
}

// oneOf is the value of a loop's variable.
func oneOf(name string, items []Word) Word {
	if len(items) == 1 {
		return items[0]
	}
	w := Word{Text: "$" + name, Dynamic: true, code: "${" + name + "}"}
	for _, item := range items {
		w.inherit(item)
	}
	return w
}

func (w *Word) inherit(other Word) {
	w.Vars, w.From = union(w.Vars, other.Vars), union(w.From, other.From)
}

func union[T comparable](a, b []T) []T {
	for _, item := range b {
		if len(a) < maxOrigins && !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}

func (r *reader) join(pieces []Word, separator string) Word {
	if len(pieces) == 1 {
		return pieces[0]
	}
	var w Word
	codes := make([]string, len(pieces))
	for i, piece := range pieces {
		w.inherit(piece)
		w.Dynamic = w.Dynamic || piece.Dynamic
		codes[i] = piece.code
	}
	w.Text, w.code = strings.Join(texts(pieces), separator), strings.Join(codes, separator)
	return w
}

// written is an expansion as the script has it; a long one is not worth printing.
func (r *reader) written(node syntax.Node) string {
	var b strings.Builder
	if node.End().Offset()-node.Pos().Offset() > 1024 || syntax.NewPrinter(syntax.SingleLine(true)).Print(&b, node) != nil {
		return "$(…)"
	}
	return b.String()
}

func unescape(text, escapable string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (escapable == "" || strings.IndexByte(escapable, text[i+1]) >= 0) {
			i++
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// unescapeC reads the text of $'…'.
func unescapeC(text string) string {
	var b strings.Builder
	for text != "" {
		char, _, rest, err := strconv.UnquoteChar(text, '\'')
		if err != nil {
			char, rest = rune(text[0]), text[1:]
		}
		b.WriteRune(char)
		text = rest
	}
	return b.String()
}
