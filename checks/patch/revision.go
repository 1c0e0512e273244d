package patch

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
)

// revision is what became of one file's code. A renamed file has one, under its new path.
type revision struct {
	file     *checks.File
	role     source.Role
	language source.Language

	from     string // its old path, if it was renamed
	tooLarge bool
	opaque   string // why the new content cannot be judged
	old, new side
	hunks    []checks.Hunk // of statements; without those that only layout tells apart
	moved    int           // the line of a function that came here unchanged, or 0
}

// side is one version of a file.
type side struct {
	*source.Outline
	keys    []string // each statement, canonical
	lines   []bool   // by line number: whether the text differs
	changed []int    // the statements whose code differs, in order
}

// readRevisions compares the code of every changed file that has some.
// Other files get a revision with only their role.
func readRevisions(change *checks.Change, settings source.Settings) ([]*revision, error) {
	revisions := make([]*revision, len(change.Files))
	roles := newRoles(change, settings)
	for i, f := range change.Files {
		role, language, err := roles.of(f)
		if err != nil {
			return nil, err
		}
		revisions[i] = &revision{file: f, role: role, language: language}
	}
	revisions = dropPureRenames(revisions)
	deletesCode := slices.ContainsFunc(revisions, func(r *revision) bool { return isCode(r.role) && !r.file.New.Exists() })
	err := checks.Each(len(revisions), func(i int) error {
		r := revisions[i]
		mayBeMoved := deletesCode && !r.file.Old.Exists() && r.language != ""
		if r.from != "" || !isCode(r.role) && !r.isSettings() && !mayBeMoved {
			return nil
		}
		return r.read(settings)
	})
	if err != nil {
		return nil, err
	}
	if deletesCode {
		revisions = pairRenames(revisions)
	}
	dropMovedFunctions(revisions)
	return revisions, nil
}

// isSettings reports whether the file is configuration that could turn a protection off.
func (r *revision) isSettings() bool {
	return r.role == source.RoleConfig && r.language != "" && !strings.HasPrefix(r.file.Path, ".ownproof/")
}

func (r *revision) read(settings source.Settings) error {
	if r.file.Old.ID != "" && r.file.Old.ID == r.file.New.ID && r.file.New.Mode != checks.ModeSymlink && r.file.Old.Mode != checks.ModeSymlink {
		return nil // only the executable bit changed
	}
	edit, err := r.file.Edit()
	switch {
	case err != nil:
		return err
	case edit.TooLarge:
		r.tooLarge, r.opaque = true, "is too large to compare"
	case edit.Binary:
		r.opaque = "is named as source but is not text"
	case r.file.New.Mode == checks.ModeSymlink && !isCode(settings.Role(path.Join(path.Dir(r.file.Path), edit.NewText))):
		r.opaque = "links to a file that is not scored as source"
	default:
		r.old, r.new = r.parse(edit.OldText), r.parse(edit.NewText)
		if saysGenerated(r.old.Outline) && settings.ConfiguredRole(r.file.Path) == "" && (!r.file.New.Exists() || saysGenerated(r.new.Outline)) {
			r.role = source.RoleGenerated
			return nil
		}
		r.compare(edit)
	}
	return nil
}

func (r *revision) parse(text string) side {
	return side{Outline: source.Parse(cmp.Or(r.language, source.Other), text)}
}

// compare finds the changed statements. It compares whole files, because a
// comment marker on one line can switch off the code on others.
func (r *revision) compare(text *checks.Edit) {
	code := checks.Diff(r.old.Canonical(), r.new.Canonical())
	r.old.keys, r.new.keys = code.Old, code.New
	r.old.lines, r.new.lines = make([]bool, len(text.Old)+2), make([]bool, len(text.New)+2)
	r.old.changed, r.new.changed, r.hunks = nil, nil, nil
	for _, h := range text.Hunks {
		mark(r.old.lines[h.OldStart+1 : h.OldEnd+1])
		mark(r.new.lines[h.NewStart+1 : h.NewEnd+1])
	}
	if sameCode(code.OldText, code.NewText) {
		return
	}
	for _, h := range code.Hunks {
		if sameCode(strings.Join(code.Old[h.OldStart:h.OldEnd], ""), strings.Join(code.New[h.NewStart:h.NewEnd], "")) {
			continue
		}
		r.hunks = append(r.hunks, h)
		for s := h.OldStart; s < h.OldEnd; s++ {
			r.old.changed = append(r.old.changed, s)
		}
		for s := h.NewStart; s < h.NewEnd; s++ {
			r.new.changed = append(r.new.changed, s)
		}
	}
}

func mark(lines []bool) {
	for i := range lines {
		lines[i] = true
	}
}

// sameCode compares canonical text, wherever its lines are broken.
func sameCode(a, b string) bool {
	for {
		a, b = strings.TrimLeft(a, "\n"), strings.TrimLeft(b, "\n")
		if a == "" || b == "" {
			return a == b
		}
		n := min(strings.IndexByte(a, '\n'), strings.IndexByte(b, '\n'))
		if a[:n] != b[:n] {
			return false
		}
		a, b = a[n:], b[n:]
	}
}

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
func (r *revision) wholeFunctions(s *side) func(func(int, string) bool) {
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
