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
		r.old.Outline, r.new.Outline = source.ParseChanged(cmp.Or(r.language, source.Other), edit.OldText, edit.NewText)
		if saysGenerated(r.old.Outline) && settings.ConfiguredRole(r.file.Path) == "" && (!r.file.New.Exists() || saysGenerated(r.new.Outline)) {
			r.role = source.RoleGenerated
			return nil
		}
		if r.compare(edit); len(r.old.changed)+len(r.new.changed) == 0 && r.file.Old.Exists() && r.file.New.Exists() {
			r.old, r.new = side{}, side{} // a formatter's run over many files holds no memory
		}
	}
	return nil
}

// compare finds the changed statements. It does not stop at the changed lines, because a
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
	if slices.Equal(r.old.importedWords(), r.new.importedWords()) { // sorted, or grouped anew
		for _, s := range [...]*side{&r.old, &r.new} {
			s.changed = slices.DeleteFunc(s.changed, func(i int) bool { return isImport(s.Outline, s.Statements[i]) })
		}
	}
}

// importedWords lists each changed import's names beside the module that they come from, sorted.
func (s *side) importedWords() (words []string) {
	for _, i := range s.changed {
		st := s.Statements[i]
		if !isImport(s.Outline, st) {
			continue
		}
		from := ""
		switch {
		case s.At(st.First) == "from":
			from, _ = dotted(s.Outline, st.First+1)
		case family(s.Language) == source.JavaScript:
			_, from, _ = strings.Cut(s.keys[i], `"`)
		}
		for t := st.First; t < st.End; t++ {
			if s.KindAt(t) != source.Symbol && !source.IsKeyword(s.At(t)) {
				words = append(words, from+" "+source.Unquote(s.At(t)))
			}
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func mark(lines []bool) {
	for i := range lines {
		lines[i] = true
	}
}

// sameCode compares canonical text, wherever its lines are broken.
func sameCode(a, b string) bool {
	for i, j := 0, 0; ; i, j = i+1, j+1 {
		for i < len(a) && a[i] == '\n' {
			i++
		}
		for j < len(b) && b[j] == '\n' {
			j++
		}
		if i == len(a) || j == len(b) || a[i] != b[j] {
			return i == len(a) && j == len(b)
		}
	}
}
