package patch

import (
	"iter"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
)

// dropPureRenames joins deleted code with an added file of the same content and language.
func dropPureRenames(revisions []*revision) []*revision {
	type content struct {
		id       checks.ObjectID
		language source.Language
	}
	deleted := map[content][]int{}
	for i, r := range revisions {
		if old := r.file.Old; isCode(r.role) && !r.file.New.Exists() && old.ID != "" && old.Mode != checks.ModeSymlink {
			deleted[content{old.ID, r.language}] = append(deleted[content{old.ID, r.language}], i)
		}
	}
	for _, r := range slices.Clone(revisions) {
		key := content{r.file.New.ID, r.language}
		if from := deleted[key]; len(from) > 0 && !r.file.Old.Exists() && isCode(r.role) && r.file.New.Mode != checks.ModeSymlink {
			r.from, revisions[from[0]], deleted[key] = revisions[from[0]].file.Path, nil, from[1:]
		}
	}
	return slices.DeleteFunc(revisions, func(r *revision) bool { return r == nil })
}

// pairRenames compares each added file with the deleted code that it mostly
// consists of. The file keeps that code's role, wherever it was moved to.
func pairRenames(revisions []*revision) []*revision {
	const common = 8 // a statement in more files than this says nothing about where it came from
	holders := map[string][]int{}
	for i, r := range revisions {
		if isCode(r.role) && !r.file.New.Exists() {
			for _, key := range r.old.keys {
				if have := holders[key]; len(have) <= common && !slices.Contains(have, i) {
					holders[key] = append(have, i)
				}
			}
		}
	}
	for _, r := range slices.Clone(revisions) {
		if r.file.Old.Exists() {
			continue
		}
		shared, best, telling := map[int]int{}, source.None, 0
		for _, key := range r.new.keys {
			if len(holders[key]) > common {
				continue
			}
			telling++
			for _, i := range holders[key] {
				if shared[i]++; revisions[i] != nil && shared[i] > shared[best] {
					best = i
				}
			}
		}
		if best == source.None || 2*shared[best] < telling {
			continue
		}
		if !isCode(r.role) {
			r.role = revisions[best].role
		}
		r.from, r.old, revisions[best] = revisions[best].file.Path, revisions[best].old, nil
		r.compare(checks.Diff(r.old.Text, r.new.Text))
	}
	return slices.DeleteFunc(revisions, func(r *revision) bool { return r == nil })
}

// dropMovedFunctions forgets each function that was removed in one place and added, the same, in another.
func dropMovedFunctions(revisions []*revision) {
	type place struct {
		side   *side
		header int
	}
	removed := map[string][]place{}
	for _, r := range revisions {
		for header, code := range r.wholeFunctions(&r.old) {
			removed[code] = append(removed[code], place{&r.old, header})
		}
	}
	if len(removed) == 0 {
		return
	}
	gone := map[*side]map[int]bool{}
	forget := func(p place) {
		if gone[p.side] == nil {
			gone[p.side] = map[int]bool{}
		}
		for s := p.side.Annotated(p.header); s < p.side.Statements[p.header].BlockEnd; s++ {
			gone[p.side][s] = true
		}
	}
	for _, r := range revisions {
		for header, code := range r.wholeFunctions(&r.new) {
			if from := removed[code]; len(from) > 0 {
				forget(from[0])
				forget(place{&r.new, header})
				removed[code], r.moved = from[1:], r.new.Line(r.new.Statements[header].First)
			}
		}
	}
	for side, statements := range gone {
		side.changed = slices.DeleteFunc(side.changed, func(s int) bool { return statements[s] })
	}
}

// wholeFunctions yields the header and the code of each outermost function that is changed from top to bottom.
func (r *revision) wholeFunctions(s *side) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		if !isCode(r.role) || len(s.changed) == 0 {
			return
		}
		after := 0
		for _, d := range s.Definitions {
			first, end := s.Annotated(d.Statement), s.Statements[d.Statement].BlockEnd
			if d.Type || first < after {
				continue
			}
			// A diff can match the closing brace with a neighbour's.
			from, _ := slices.BinarySearch(s.changed, first)
			to, _ := slices.BinarySearch(s.changed, end)
			if _, header := slices.BinarySearch(s.changed, d.Statement); header && 2*(to-from) >= end-first {
				if after = end; !yield(d.Statement, strings.Join(s.keys[first:end], "")) {
					return
				}
			}
		}
	}
}
