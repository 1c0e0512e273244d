package weakened

import (
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
)

// context is the rest of the change, which may explain why a test lost something. It is read on first need.
type context struct {
	*checker
	after []*test
	err   error

	isRead     bool
	vanished   set                  // names and strings that the change takes out of the code under test
	subjects   set                  // the files and definitions among those, as [plain] names
	shrinks    bool                 // it removes more of that code than it writes
	written    set                  // the words of the statements that it adds to tests
	statements set                  // those statements, canonical
	bodies     set                  // of the tests that stay
	gained     map[string]int       // by folder, the tokens that tests with assertions gain
	common     map[*checks.File]set // the words of each file's untouched statements
}

func (x *context) read() {
	if x.isRead {
		return
	}
	x.isRead, x.vanished, x.subjects, x.written, x.statements = true, set{}, set{}, set{}, set{}
	x.bodies, x.gained, x.common = set{}, map[string]int{}, map[*checks.File]set{}
	kept, keptNames, growth := set{}, set{}, 0
	for _, f := range x.change.Files {
		language, role := x.settings.Language(f.Path), x.settings.Role(f.Path)
		if language == "" || role == source.RoleDocs || role == source.RoleLockfile || role == source.RoleVendored {
			continue
		}
		edit, err := f.Edit()
		if err != nil {
			x.err = err
			return
		}
		before, after := parseEnough(language, edit)
		oldTests, newTests := before.Tests(), after.Tests()
		for _, t := range newTests {
			if !t.Group {
				x.bodies[after.Code(t.Body, t.End)] = true
			}
		}
		if role == source.RoleTest || len(oldTests)+len(newTests) > 0 {
			x.readWritten(f, before, after)
		}
		if role == source.RoleTest && (len(oldTests)+len(newTests) > 0 || strings.Contains(strings.ToLower(path.Base(f.Path)), "test")) {
			continue
		}
		was, wasNames, wasSize := outsideTests(before, oldTests)
		is, isNames, isSize := outsideTests(after, newTests)
		for word := range was {
			x.vanished[word] = x.vanished[word] || !is[word]
		}
		for word := range is {
			kept[word] = kept[word] || !was[word]
		}
		for name := range wasNames {
			x.subjects[name] = true
		}
		for name := range isNames {
			keptNames[name] = true
		}
		if name := plain(strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path))); f.New.Exists() {
			keptNames[name] = true
		} else if role != source.RoleTest {
			x.subjects[name] = true
		}
		if role == source.RoleSource {
			growth += isSize - wasSize
		}
	}
	x.shrinks = growth < -2
	for word, moved := range kept {
		x.vanished[word] = x.vanished[word] && !moved
	}
	for name := range keptNames {
		delete(x.subjects, name)
	}
	for _, t := range x.after {
		switch {
		case t.Group || t.other != nil && t.other.code == t.code || t.neverRan() || len(t.assertions().real) == 0:
		case t.other == nil:
			x.gained[path.Dir(t.file.Path)] += t.size()
		default:
			x.gained[path.Dir(t.file.Path)] += max(t.size()-t.other.size(), 0)
		}
	}
}

// parseEnough reads the unchanged end of a file only if a word goes, which that end may still hold.
func parseEnough(language source.Language, edit *checks.Edit) (before, after *source.Outline) {
	before, after = source.ParseChanged(language, edit.OldText, edit.NewText)
	if len(before.Text) == len(edit.OldText) {
		return before, after
	}
	was, is := set{}, set{}
	was.add(before, 0, len(before.Tokens))
	is.add(after, 0, len(after.Tokens))
	if was.countIn(is) == len(was) {
		return before, after
	}
	return source.Parse(language, edit.OldText), source.Parse(language, edit.NewText)
}

// outsideTests returns the words, the definitions and the number of statements of a file, leaving out its tests.
func outsideTests(o *source.Outline, tests []source.Test) (words, names set, size int) {
	words, names = set{}, set{}
	tests = slices.DeleteFunc(tests, func(t source.Test) bool { return t.Group })
	for i, s := range o.Statements {
		for len(tests) > 0 && tests[0].End <= s.First {
			tests = tests[1:]
		}
		if len(tests) > 0 && tests[0].First <= s.First {
			continue
		}
		words.add(o, s.First, s.End)
		if size++; s.Definition != source.None && o.Definitions[s.Definition].Statement == i {
			names[plain(o.Definitions[s.Definition].Name)] = true
		}
	}
	return words, names, size
}

// readWritten compares the statements of a file with tests, so that layout does not count.
func (x *context) readWritten(f *checks.File, before, after *source.Outline) {
	code := checks.Diff(before.Canonical(), after.Canonical())
	x.common[f] = set{}
	untouched := 0
	for _, h := range append(code.Hunks, checks.Hunk{OldStart: len(code.Old)}) {
		for _, s := range before.Statements[untouched:h.OldStart] {
			x.common[f].add(before, s.First, s.End)
		}
		for _, s := range after.Statements[h.NewStart:h.NewEnd] {
			x.written.add(after, s.First, s.End)
			x.statements[after.Code(s.First, s.End)] = true
		}
		untouched = h.OldEnd
	}
}

// plain makes "parse_url", "ParseURL" and "parse URL" one name.
func plain(name string) string {
	var b strings.Builder
	for _, word := range source.Words(name) {
		if word = strings.ToLower(word); !isOneOf(word, "test", "tests", "spec") {
			b.WriteString(word)
		}
	}
	return b.String()
}

// removesSubjectOf reports whether the change takes away something that t used, or is named after.
func (x *context) removesSubjectOf(t *test) bool {
	x.read()
	for i := t.Body; i < t.End; i++ {
		word := source.Unquote(t.At(i))
		isLocal := t.KindAt(i) == source.Word && !t.Is(i-1, " . :: ") && !t.Is(i+1, " ( { : :: . ") &&
			word == strings.ToLower(word) && (t.At(i+1) != "=" || !t.Is(i-1, " ( , "))
		if x.vanished[word] && len(word) > 2 && t.KindAt(i) != source.Number && !isLocal {
			return true
		}
	}
	base := path.Base(t.file.Path)
	if x.subjects[plain(strings.TrimSuffix(base, path.Ext(base)))] {
		return true
	}
	for ; t.parent != nil; t = t.parent {
		name := ""
		for _, word := range source.Words(t.Name) { // TestParse_empty tests parse
			if name += plain(word); len(name) > 2 && x.subjects[name] {
				return true
			}
		}
	}
	return false
}

// repeats reports whether a test that stays has the same body as t.
func (x *context) repeats(t *test) bool {
	x.read()
	return x.bodies[t.code]
}

// tookOver reports whether the change writes all of these statements somewhere else.
func (x *context) tookOver(statements []string) bool {
	x.read()
	return !slices.ContainsFunc(statements, func(s string) bool { return !x.statements[s] })
}

// rewrites reports whether most of what set t apart shows in new test code, as when tests become rows of a table.
func (x *context) rewrites(t *test) bool {
	x.read()
	own, again := 0, 0
	for word := range t.words() {
		if !x.common[t.file][word] {
			if own++; x.written[word] {
				again++
			}
		}
	}
	return own > 0 && 3*again >= 2*own || own == 0 && 3*t.words().countIn(x.written) >= 2*len(t.words())
}

// mayExplain reports whether the loss of these tests is not the plain case:
// code goes too, or the tests beside them gain half as much.
func (x *context) mayExplain(lost []*test) bool {
	x.read()
	size := 0
	for _, t := range lost {
		size += t.size()
	}
	return x.shrinks || 2*x.gained[path.Dir(lost[0].file.Path)] >= size
}

func (t *test) size() int { return t.End - t.Body }
