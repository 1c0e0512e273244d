package tests

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
)

func inertMarks(edit *checks.Edit) []checks.LineMark {
	return bytes.Repeat([]byte{checks.LineInert}, len(edit.New))
}

// unrunMarks marks as missed the lines that could run, for a file that no report
// describes. It leaves out comments, lone brackets and bare declarations.
func (s Scope) unrunMarks(file string, edit *checks.Edit) []checks.LineMark {
	marks := inertMarks(edit)
	if strings.HasSuffix(file, ".d.ts") || strings.HasSuffix(file, ".pyi") {
		return marks
	}
	o := source.Parse(s.files.Language(file), edit.NewText)
	add := func(first, end int) {
		for i := first; i < end; i++ {
			if line := o.Line(i); line <= len(marks) && strings.Trim(o.At(i), "(){}[];,") != "" {
				marks[line-1] = checks.LineMissed
			}
		}
	}
	for i := 0; i < len(o.Statements); {
		first, end := o.Span(i)
		if !onlyDeclares(o, first, end) {
			add(first, end)
		}
		i = max(o.Statements[i].BlockEnd, i+1)
	}
	return marks
}

// onlyDeclares reports whether a statement at the top of a file is one that coverage tools do not count.
func onlyDeclares(o *source.Outline, first, end int) bool {
	switch o.Language {
	case source.Go:
		return o.At(first) == "type" || !slices.ContainsFunc(o.Tokens[first:end], func(t source.Token) bool { return o.Text[t.Start:t.End] == "func" })
	case source.TypeScript, source.JavaScript:
		if o.At(first) == "export" {
			first++
		}
		return o.Is(first, " import declare interface type ") && o.At(first+1) != "(" && o.At(first+1) != "=" || o.Is(first, " * { ")
	case source.Java, source.Kotlin, source.Scala, source.CSharp:
		return o.Is(first, " package import using ")
	case source.Rust:
		if o.At(first) == "pub" {
			first++
		}
		return o.Is(first, " use struct enum type const # ") && o.At(first+1) != "fn" || o.At(first) == "mod" && end-first <= 3
	case source.Python:
		return end-first == 1 && o.KindAt(first) == source.String
	default:
		return false
	}
}
