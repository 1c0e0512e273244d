package patch

import (
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks/source"
)

// statement is the changed part of one statement.
type statement struct {
	index, line, size int
	token             int // the first that changed
	hits              []hit
	table             bool // it is many rows of nothing but values
	wording           bool // only a sentence in it changed
}

// tableRows is the number of changed lines from which a statement can be a table of data.
const tableRows = 40

// isInert reports whether the file holds only styles or declarations of types, which do nothing.
func (rd *reader) isInert() bool {
	return rd.language == source.CSS || rd.language == source.SCSS || source.Match([]string{"*.pyi", "*.d.{ts,mts,cts}"}, rd.file.Path)
}

func (rd *reader) statements(s *side) []statement {
	var found []statement
	testsEnd, inert := 0, rd.isInert()
	for _, i := range s.changed {
		st := s.Statements[i]
		if rd.language == source.Rust && i >= testsEnd {
			testsEnd = inlineTestsEnd(s.Outline, i)
		}
		if i < testsEnd {
			rd.hasTest = rd.hasTest || s == &rd.new
			continue
		}
		// Of a long statement, read the changed lines; of one that a comment marker switched, all.
		all := !slices.Contains(s.lines[s.Line(st.First):s.EndLine(st.End-1)+1], true)
		changed, last, names := statement{index: i}, 0, 0
		rd.words = rd.words[:0]
		for t := st.First; t < st.End; t++ {
			lines := s.lines[s.Line(t) : s.EndLine(t)+1]
			if !all && !slices.Contains(lines, true) {
				if len(rd.words) > 0 && rd.words[len(rd.words)-1].text != "" {
					rd.words = append(rd.words, word{})
				}
				continue
			}
			if changed.line == 0 {
				changed.line, changed.token = s.Line(t), t
			}
			if s.Line(t) > last && s.KindAt(t) != source.Symbol {
				changed.size, last = changed.size+1, s.Line(t)
			}
			if s.KindAt(t) == source.Word {
				names++
			}
			rd.words = appendToken(rd.words, s.Outline, t)
		}
		if changed.table = changed.size >= tableRows && 4*names < changed.size; changed.table {
			changed.size /= 4
		}
		if changed.line == 0 { // only a comment inside it differs, on a line of its own
			changed.line, changed.token = s.Line(st.First), st.First
		}
		if changed.wording = isImport(s.Outline, st) || inert; !changed.wording {
			changed.hits = rd.termsIn(rd.words)
		}
		found = append(found, changed)
	}
	return found
}

// termsIn leaves out what only means something in an infrastructure file.
func (rd *reader) termsIn(words []word) []hit {
	return slices.DeleteFunc(rd.find(words, false), func(h hit) bool {
		return h.domain.name == infrastructure && h.tier < hazard && rd.role != source.RoleInfrastructure
	})
}

func isImport(o *source.Outline, s source.Statement) bool {
	switch o.At(s.First) {
	case "import", "package", "use", "using":
		return o.Language == source.Go || o.At(s.First+1) != "(" && o.At(s.First+1) != "var"
	case "pub":
		return o.At(s.First+1) == "use"
	case "from":
		return o.Language == source.Python
	case "#":
		return o.At(s.First+1) == "include"
	}
	return false
}

// inlineTestsEnd returns the end of the Rust test code that statement i is in, or 0.
func inlineTestsEnd(o *source.Outline, i int) int {
	for depth := 0; i != source.None && depth < maxDepth; i, depth = o.Statements[i].Parent, depth+1 {
		first := o.Annotated(i)
		if marks := o.Code(o.Statements[first].First, min(o.Statements[i].End, o.Statements[first].First+40)); strings.Contains(marks, "# [ cfg ( test ) ]") ||
			strings.Contains(marks, "# [ test ]") {
			return o.Statements[i].BlockEnd
		}
	}
	return 0
}

// maxDepth bounds walks through enclosing blocks.
const maxDepth = 12

// markWording finds the statements that kept their code and changed only their sentences.
func (rd *reader) markWording(removed, added []statement) {
	at := func(list []statement, index int) *statement {
		if i, found := slices.BinarySearchFunc(list, index, func(s statement, index int) int { return s.index - index }); found {
			return &list[i]
		}
		return nil
	}
	for _, h := range rd.hunks {
		for k := 0; h.OldEnd-h.OldStart == h.NewEnd-h.NewStart && k < h.OldEnd-h.OldStart; k++ {
			before, after := at(removed, h.OldStart+k), at(added, h.NewStart+k)
			if before == nil || after == nil || !rd.onlyProseDiffers(before.index, after.index) {
				continue
			}
			for _, s := range [...]*statement{before, after} {
				s.hits = slices.DeleteFunc(s.hits, func(h hit) bool { return !h.inProse && !strings.HasPrefix(h.words[0], "«query") })
				s.wording = len(s.hits) == 0
			}
		}
	}
}

func (rd *reader) onlyProseDiffers(before, after int) bool {
	a, b := rd.old.Statements[before], rd.new.Statements[after]
	if a.End-a.First != b.End-b.First || rd.language == source.Shell || rd.role != source.RoleSource {
		return false
	}
	differs := false
	for i, j := a.First, b.First; i < a.End; i, j = i+1, j+1 {
		if rd.old.At(i) != rd.new.At(j) {
			if !isProse(rd.old.Outline, i) || !isProse(rd.new.Outline, j) {
				return false
			}
			differs = true
		}
	}
	// A command is a sentence too.
	return differs && !slices.ContainsFunc(rd.wholeTerms(&rd.new, after), func(h hit) bool { return h.domain.name == execution })
}

func (rd *reader) measure(removed, added []statement) {
	size := func(list []statement) (lines int) {
		for _, s := range list {
			lines += s.size
		}
		return lines
	}
	// An edited line counts once, and deleting is easier to check than writing.
	rd.size = size(added) + max(size(removed)-size(added), 0)/3
	if rd.isInert() || rd.language == source.HTML {
		rd.size /= 4
	}
	if len(added) > 0 {
		rd.size, rd.line = max(rd.size, 1), added[0].line
	} else if len(removed) > 0 {
		rd.size, rd.line, rd.removed = max(rd.size, 1), removed[0].line, true
	}
}
