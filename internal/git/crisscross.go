package git

import (
	"maps"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
)

// FromAll returns change, which starts at the first of several merge bases, as
// it starts from all of them. Measured from one alone, it would be charged with
// what the others brought, and could undo that unseen. A file that several
// bases changed is compared with the target's version.
func (r *Repo) FromAll(change *checks.Change, bases []Commit, target Commit) (*checks.Change, error) {
	versions := map[string]checks.Entry{}
	for _, other := range bases[1:] {
		root, err := r.MergeBase(bases[0], other)
		if err != nil {
			return nil, err
		}
		differing, err := r.Change(bases[0], other)
		if err != nil {
			return nil, err
		}
		for _, file := range differing.Files {
			was, err := r.Tree(root.Tree).Find(file.Path)
			switch _, seen := versions[file.Path]; {
			case err != nil:
			case seen || was != file.Old && was != file.New:
				versions[file.Path], err = r.Tree(target.Tree).Find(file.Path)
			case was == file.Old:
				versions[file.Path] = file.New
			}
			if err != nil {
				return nil, err
			}
		}
	}
	base := &overlay{Tree: change.Base, changed: &checks.Change{}}
	files := slices.DeleteFunc(slices.Clone(change.Files), func(f *checks.File) bool { _, moved := versions[f.Path]; return moved })
	for _, path := range slices.Sorted(maps.Keys(versions)) {
		base.changed.Files = append(base.changed.Files, &checks.File{Path: path, New: versions[path]})
		if now, err := change.Head.Find(path); err != nil {
			return nil, err
		} else if now != versions[path] {
			files = append(files, checks.NewFile(base, change.Head, versions[path], now))
		}
	}
	slices.SortFunc(files, func(a, b *checks.File) int { return strings.Compare(a.Path, b.Path) })
	return &checks.Change{Base: base, Head: change.Head, BaseID: change.BaseID, HeadID: change.HeadID, HeadTreeID: change.HeadTreeID, Files: files}, nil
}
