package weakened

import (
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
)

// test is one version of a test or a group. Each file is also a group, with no name.
type test struct {
	source.Test
	*source.Outline
	file   *checks.File
	key    string // its groups' names and its own
	parent *test
	code   string // its body, canonical
	other  *test  // the same test on the other side of the change

	vocabulary set    // see words
	marked     []mark // see marks
	isMarked   bool
	mentions   int // see mentionsClass
}

type set map[string]bool

// readVersions returns the tests that an edit can affect, before and after it.
func readVersions(file *checks.File, language source.Language, edit *checks.Edit) (before, after []*test) {
	if language == source.Rust && !strings.Contains(edit.OldText, "test") && !strings.Contains(edit.NewText, "test") {
		return nil, nil
	}
	was, is := source.ParseChanged(language, edit.OldText, edit.NewText)
	if before, after = readTests(file, was), readTests(file, is); len(after) == 0 || len(after[0].marks()) == 0 {
		return before, after
	}
	// A mark on the file reaches its unchanged tests too.
	return readTests(file, source.Parse(language, edit.OldText)), readTests(file, source.Parse(language, edit.NewText))
}

func readTests(file *checks.File, o *source.Outline) []*test {
	if o.Text == "" {
		return nil
	}
	found := o.Tests()
	tests := []*test{{Test: source.Test{Group: true, Line: 1, End: len(o.Tokens)}, Outline: o, file: file}}
	for i, t := range found {
		next := &test{Test: t, Outline: o, file: file, key: strings.Join(source.FullName(found, i), " > "), parent: tests[t.Parent+1]}
		if !t.Group {
			next.code = o.Code(t.Body, t.End)
		}
		tests = append(tests, next)
	}
	return tests
}

// words returns the names, numbers and strings in the body.
func (t *test) words() set {
	if t.vocabulary == nil {
		t.vocabulary = set{}
		t.vocabulary.add(t.Outline, t.Body, t.End)
	}
	return t.vocabulary
}

func (s set) add(o *source.Outline, first, end int) {
	for i := first; i < end; i++ {
		if o.KindAt(i) != source.Symbol && !source.IsKeyword(o.At(i)) {
			s[source.Unquote(o.At(i))] = true
		}
	}
}

// pair finds each old test among the new ones: in place, moved or renamed.
func pair(before, after []*test) {
	type identity struct {
		path, name, code string
		group            bool
	}
	for _, identify := range []func(*test) identity{
		func(t *test) identity { return identity{t.file.Path, t.key, t.code, t.Group} },
		func(t *test) identity { return identity{t.file.Path, t.key, "", t.Group} },
		func(t *test) identity { return identity{"", t.Name, t.code, t.Group} },
		func(t *test) identity { return identity{"", t.Name, "", t.Group} },
		func(t *test) identity { return identity{"", "", t.code, t.Group} },
	} {
		free := map[identity][]*test{}
		for _, t := range after {
			if t.other == nil {
				free[identify(t)] = append(free[identify(t)], t)
			}
		}
		for _, t := range before {
			id := identify(t)
			if t.other == nil && len(free[id]) > 0 && id.path+id.name+id.code != "" {
				t.other, free[id][0].other, free[id] = free[id][0], t, free[id][1:]
			}
		}
	}
	pairSimilar(unpaired(before), unpaired(after))
}

func unpaired(tests []*test) []*test {
	return slices.DeleteFunc(slices.Clone(tests), func(t *test) bool { return t.other != nil || t.Group })
}

// pairSimilar pairs tests that were renamed and edited at once.
func pairSimilar(before, after []*test) {
	const (
		maxPairs = 100_000 // past this, the change is a rewrite, which explains itself
		alike    = 0.6
	)
	if len(before)*len(after) > maxPairs {
		return
	}
	for _, t := range before {
		var best *test
		bestShare := alike
		for _, candidate := range after {
			if candidate.other != nil {
				continue
			}
			share := t.words().likeness(candidate.words())
			if candidate.file == t.file && share > alike/3 { // rewritten in place, under much the same name
				share = max(share, nameWords(t.Name).likeness(nameWords(candidate.Name)))
			}
			if share > bestShare {
				best, bestShare = candidate, share
			}
		}
		if best != nil {
			t.other, best.other = best, t
		}
	}
}

func nameWords(name string) set {
	words := set{}
	for _, word := range source.Words(name) {
		words[strings.ToLower(word)] = true
	}
	return words
}

// likeness is the share of all their words that two sets have in common.
func (s set) likeness(other set) float64 {
	both := s.countIn(other)
	return float64(both) / float64(max(len(s)+len(other)-both, 1))
}

func (s set) countIn(other set) (n int) {
	for word := range s {
		if other[word] {
			n++
		}
	}
	return n
}
