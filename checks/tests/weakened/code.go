package weakened

import (
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
)

// codeChange is what a change does to one file's code, outside its tests.
type codeChange struct {
	oldText            string
	removed, added     set // the words of the changed lines; none that the file keeps counts as removed
	oldNames, newNames set // the definitions on those lines, and the file, as [plain] names
	growth             int // in statements of source
}

func readCode(f *checks.File, role source.Role, language source.Language, edit *checks.Edit) (c codeChange) {
	before, after := source.ParseChanged(language, edit.OldText, edit.NewText)
	c.oldText = edit.OldText
	var oldSize, newSize int
	c.removed, c.oldNames, oldSize = changedCode(before, edit.Hunks, func(h checks.Hunk) (int, int) { return h.OldStart, h.OldEnd })
	c.added, c.newNames, newSize = changedCode(after, edit.Hunks, func(h checks.Hunk) (int, int) { return h.NewStart, h.NewEnd })
	maps.DeleteFunc(c.removed, func(word string, _ bool) bool { return c.added[word] })
	if len(c.removed) > 0 {
		if len(after.Text) < len(edit.NewText) {
			after = source.Parse(language, edit.NewText)
		}
		for i := range outsideTests(after) {
			for k := after.Statements[i].First; k < after.Statements[i].End; k++ {
				if after.KindAt(k) != source.Symbol {
					delete(c.removed, source.Unquote(after.At(k)))
				}
			}
		}
	}
	if name := plain(strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path))); f.New.Exists() {
		c.newNames[name] = true
	} else if role != source.RoleTest {
		c.oldNames[name] = true
	}
	if role == source.RoleSource {
		c.growth = newSize - oldSize
	}
	return c
}

// changedCode returns the words and definitions on one side of the hunks, and how many statements that side has in all.
func changedCode(o *source.Outline, hunks []checks.Hunk, lines func(checks.Hunk) (start, end int)) (words, names set, size int) {
	words, names = set{}, set{}
	for i := range outsideTests(o) {
		s := o.Statements[i]
		size++
		for k := s.First; k < s.End && len(hunks) > 0; k++ {
			switch start, end := lines(hunks[0]); {
			case end < o.Line(k):
				hunks = hunks[1:]
				k--
			case start < o.EndLine(k):
				if words.add(o, k, k+1); s.Definition != source.None && o.Definitions[s.Definition].Statement == i && o.At(k) == o.Definitions[s.Definition].Name {
					names[plain(o.At(k))] = true
				}
			}
		}
	}
	return words, names, size
}

// outsideTests yields the statements that are in no test.
func outsideTests(o *source.Outline) iter.Seq[int] {
	return func(yield func(int) bool) {
		tests := slices.DeleteFunc(o.Tests(), func(t source.Test) bool { return t.Group })
		for i, s := range o.Statements {
			for len(tests) > 0 && tests[0].End <= s.First {
				tests = tests[1:]
			}
			if (len(tests) == 0 || tests[0].First > s.First) && !yield(i) {
				return
			}
		}
	}
}
