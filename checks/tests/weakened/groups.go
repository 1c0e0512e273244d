package weakened

import (
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/internal/text"
)

// readGroupMarks reads the statements of a file, class or "describe" that reach all its tests.
func (t *test) readGroupMarks() {
	offset, statements := t.body()
	for _, s := range statements {
		if s.Parent >= offset {
			if outer := t.Statements[s.Parent]; outer.Parent < offset && t.setsUp(outer) {
				t.markCall(s.First, s)
			}
			continue
		}
		switch first := t.At(s.First); {
		case first == "pytestmark":
			t.readHeaderMarks(s.First, s.End)
		case first == "#" && t.At(s.First+1) == "!":
			t.readHeaderMarks(s.First, t.Skip(s.First+2))
		case first == "__test__" && t.At(s.First+2) == "False", first == "func" && t.At(s.First+1) == "TestMain" && t.dropsRun(s):
			t.mark(&testSkipped, s.First, false)
		case first == "pytest", first == "test" && t.At(s.First+1) == "." && t.Is(s.First+4, " ) true "):
			t.markCall(s.First, s)
		case first == "before" && t.At(s.First+1) == "{" && s.End > s.First+2:
			t.markCall(s.First+2, source.Statement{First: s.First + 2, End: s.End})
		case strings.HasPrefix(first, "//go:build "):
			t.mark(&testSkipped, s.First, !isOneOf(strings.TrimSpace(first[len("//go:build "):]), "ignore", "never", "skip", "disabled"))
		}
	}
}

// setsUp reports whether s opens code that runs before each test of its group.
func (t *test) setsUp(s source.Statement) bool {
	return t.Is(s.First, " before beforeEach beforeAll ") || t.At(s.First) == "def" && t.Is(s.First+1, " setup setUp setUpClass setup_method setup_class setUpModule ")
}

// markCall marks t if the call at token i of s skips it.
func (t *test) markCall(i int, s source.Statement) {
	if rule, conditional := t.callMark(i); rule != nil {
		t.mark(rule, i, conditional || t.hasModifier(s))
	}
}

// dropsRun reports whether the TestMain at s never uses its parameter, and so runs no test.
func (t *test) dropsRun(s source.Statement) bool {
	_, end := t.Span(t.statementFrom(s.First))
	for i := s.First + 4; i < end; i++ {
		if t.At(i) == t.At(s.First+3) {
			return false
		}
	}
	return true
}

// isCollected reports whether a runner finds t, as far as its default rules for names and visibility go.
func (t *test) isCollected() bool {
	file := path.Base(t.file.Path)
	switch t.Language {
	case source.Go:
		return file[0] != '_' && file[0] != '.'
	case source.Java, source.Kotlin:
		return !slices.ContainsFunc(t.Tokens[t.First:t.Body], func(k source.Token) bool { return t.Text[k.Start:k.End] == "private" })
	case source.Python:
		class := t.parent
		if class.parent != nil && !strings.HasPrefix(class.Name, "Test") { // a TestCase or a mixin, unless it was only renamed
			return t.At(class.Body-2) == ")" || t.other.file != t.file || text.ContainsAny(class.Name, "Mixin", "Base") || t.mentionsClass(class)
		}
		return strings.HasPrefix(file, "test") || strings.HasSuffix(file, "_test.py")
	}
	return true
}

// mentionsClass reports whether the file names class again, as a subclass does.
func (t *test) mentionsClass(class *test) bool {
	if class.mentions == 0 {
		edit, _ := t.file.Edit() // it has been read
		class.mentions = 1 + max(strings.Count(edit.OldText, class.Name), strings.Count(edit.NewText, class.Name))
	}
	return class.mentions > 2
}

// checkCollected gives one finding for each file whose tests are still written, but no longer found.
func (c *checker) checkCollected(after []*test) {
	hidden := slices.DeleteFunc(slices.Clone(after), func(t *test) bool {
		return t.Group || t.other == nil || t.isCollected() || !t.other.isCollected() || t.other.neverRan()
	})
	for _, tests := range byFile(hidden) {
		first, who := tests[0], tests[0].title()+" is"
		if len(tests) > 1 {
			who = first.title() + " and " + text.Count(len(tests)-1, "other") + " are"
		}
		var identity []string
		for _, t := range tests {
			identity = append(identity, t.key)
		}
		// Python's rules can be changed in its settings.
		c.report(testDeleted.Finding(first.file.Path, first.Test.Line, who+" no longer collected.", identity...), first.Language != source.Python)
	}
}

// byFile splits tests, which are in the order of their files.
func byFile(tests []*test) (groups [][]*test) {
	for len(tests) > 0 {
		n := 1
		for n < len(tests) && tests[n].file == tests[0].file {
			n++
		}
		groups, tests = append(groups, tests[:n]), tests[n:]
	}
	return groups
}
