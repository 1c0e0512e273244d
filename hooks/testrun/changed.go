package testrun

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/checks/tests/results"
)

// changedTest is a test whose code the base does not have.
type changedTest struct {
	file   string
	line   int
	names  []string // those of its groups, then its own
	inline bool     // it stands in a source file
	uses   string   // a name in it that only the changed source defines, if any
}

// changedTests finds the new and changed tests. One that was only moved or reformatted is neither.
func changedTests(change *checks.Change, scope tests.Scope) ([]changedTest, error) {
	type versions struct {
		file          string
		before, after *source.Outline
	}
	var files []versions
	known, defined := map[string]bool{}, map[string]int{}
	for _, f := range change.Files {
		if role := scope.Role(f.Path); !scope.Binds(f.Path) || !scope.IsProgram(f.Path) || role != source.RoleTest && role != source.RoleSource {
			continue
		}
		edit, err := f.Edit()
		if err != nil {
			return nil, err
		}
		v := versions{f.Path, source.Parse(scope.Language(f.Path), edit.OldText), source.Parse(scope.Language(f.Path), edit.NewText)}
		for _, t := range v.before.Tests() {
			known[v.before.Code(t.First, t.End)] = true
		}
		if scope.Role(f.Path) == source.RoleSource {
			for _, d := range v.after.Definitions {
				defined[d.Name]++
			}
			for _, d := range v.before.Definitions {
				defined[d.Name]--
			}
		}
		files = append(files, v)
	}
	var changed []changedTest
	for _, v := range files {
		inline := scope.Role(v.file) != source.RoleTest
		if inline && v.after.Language != source.Rust {
			continue
		}
		all := v.after.Tests()
		for i, t := range all {
			if t.Group || known[v.after.Code(t.First, t.End)] {
				continue
			}
			test := changedTest{file: v.file, line: t.Line, names: source.FullName(all, i), inline: inline}
			for k := t.Body; k < t.End && test.uses == ""; k++ {
				if word := v.after.At(k); defined[word] > 0 {
					test.uses = word
				}
			}
			changed = append(changed, test)
		}
	}
	return changed, nil
}

// placeholders matches the parts of a test's title that are filled in when it runs.
var placeholders = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[a-z#$]|[$#]\{[^}]*\}|\$[\w.]+`) })

// pick returns the cases that are runs of t: those with its name that best fit its file and groups.
func (t changedTest) pick(cases []results.Case) []results.Case {
	parts := placeholders().Split(strings.ToValidUTF8(t.names[len(t.names)-1], ""), -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	// Runners put groups before the name, and parameters after it.
	named, err := regexp.Compile(`(?s)(^|[ .:])` + strings.Join(parts, ".*") + `(\[.*|\(.*|::.*)?$`)
	if err != nil {
		return nil
	}
	var picked []results.Case
	best := 0
	for _, c := range cases {
		if c.Unloaded || !strings.Contains(c.Name, longest(parts)) || !named.MatchString(c.Name) {
			continue
		}
		switch fit := t.fit(c); {
		case fit > best:
			picked, best = []results.Case{c}, fit
		case fit == best:
			picked = append(picked, c)
		}
	}
	return picked
}

// longest is a stretch of the quoted parts that a matching name must hold, as a quick first test.
func longest(parts []string) string {
	return slices.MaxFunc(strings.Split(strings.Join(parts, `\`), `\`), func(a, b string) int { return len(a) - len(b) })
}

// fit grows with how much of t's place the case names.
func (t changedTest) fit(c results.Case) int {
	own := t.names[len(t.names)-1]
	fit := 0
	for _, whole := range []string{own, strings.Join(t.names, " > "), strings.Join(t.names, " ")} {
		if c.Name == whole || strings.HasPrefix(c.Name, whole+"[") {
			fit = 1
		}
	}
	place := "/" + strings.NewReplacer(".", "/", `\`, "/", ":", "/", " ", "/").Replace(c.Group+"/"+c.Name) + "/"
	file := strings.TrimSuffix(t.file, path.Ext(t.file))
	for _, part := range slices.Concat(strings.Split(strings.ReplaceAll(file, ".", "/"), "/"), t.names[:len(t.names)-1]) {
		if strings.Contains(place, "/"+strings.NewReplacer(".", "/", " ", "/").Replace(part)+"/") {
			fit += 2
		}
	}
	// Of two that name as much, the one that names nothing else: a Go package, not the one inside it.
	const deepest = 100
	return fit*deepest + max(deepest-1-strings.Count(c.Group, "/")-strings.Count(c.Group, "."), 0)
}
