package weakened

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/internal/text"
)

// context is the rest of the change, which may explain why a test lost something. It is read on first need.
type context struct {
	*checker
	after        []*test
	holds, loses map[*checks.File]bool // the files that have tests, and those that lose some
	err          error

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
	var code []codeChange
	var mu sync.Mutex
	x.err = checks.Each(len(x.change.Files), func(i int) error {
		f := x.change.Files[i]
		language, role := x.settings.Language(f.Path), x.settings.Role(f.Path)
		if language == "" || role == source.RoleDocs || role == source.RoleLockfile || role == source.RoleVendored || role == source.RoleCI {
			return nil
		}
		edit, err := f.Edit()
		if err != nil {
			return err
		}
		isTest := role == source.RoleTest && (text.ContainsAny(strings.ToLower(path.Base(f.Path)), "test", "spec") || x.holds[f])
		var c codeChange
		if !isTest {
			c = readCode(f, role, language, edit)
		}
		mu.Lock()
		defer mu.Unlock()
		if code = append(code, c); role == source.RoleTest || x.holds[f] {
			x.readWritten(f, language, edit)
		}
		return nil
	})
	x.sum(code)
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

// sum keeps what goes from one file and is new to none.
func (x *context) sum(code []codeChange) {
	growth := 0
	for _, c := range code {
		maps.Copy(x.vanished, c.removed)
		maps.Copy(x.subjects, c.oldNames)
		growth += c.growth
	}
	x.shrinks = growth < -2
	for _, c := range code {
		for word := range c.added {
			if x.vanished[word] && !strings.Contains(c.oldText, word) {
				delete(x.vanished, word)
			}
		}
		for name := range c.newNames {
			delete(x.subjects, name)
		}
	}
}

// readWritten compares the statements of a file with tests, so that layout does not count.
func (x *context) readWritten(f *checks.File, language source.Language, edit *checks.Edit) {
	var before, after *source.Outline
	if x.loses[f] {
		before, after = source.Parse(language, edit.OldText), source.Parse(language, edit.NewText)
		for _, t := range after.Tests() {
			x.bodies[after.Code(t.Body, t.End)] = true
		}
	} else {
		before, after = source.ParseChanged(language, edit.OldText, edit.NewText)
	}
	code := checks.Diff(before.Canonical(), after.Canonical())
	x.common[f] = set{}
	untouched := 0
	for _, h := range append(code.Hunks, checks.Hunk{OldStart: len(code.Old)}) {
		for i := untouched; i < h.OldStart && x.loses[f]; i++ {
			x.common[f].add(before, before.Statements[i].First, before.Statements[i].End)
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
