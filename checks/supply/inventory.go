package supply

import (
	"cmp"
	"errors"
	"path"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/supply/component"
)

// Inventory is everything third-party that a tree pulls in.
type Inventory struct {
	Project string // the name in a manifest at the top, if there is one
	// Components has an entry for each file that names a component, in the order of the files.
	Components []*component.Component
	// Findings are the lockfiles that cannot be read; the list lacks what they hold.
	checks.Result
}

// List reads every dependency file of a tree.
func List(tree checks.Tree) (*Inventory, error) {
	entries, err := tree.List("")
	if err != nil {
		return nil, err
	}
	inventory := &Inventory{}
	var files []checks.Entry
	for _, e := range entries {
		if path.Base(e.Path) == binaryBunLock {
			inventory.Skipped = append(inventory.Skipped, binaryLockSkip(e.Path))
		} else if formatOf(e.Path).role != unrelated {
			files = append(files, e)
		}
	}
	s := newSnapshot(tree, func(string) bool { return false })
	_ = checks.Each(len(files), func(i int) error { s.load(files[i].Path, files[i]); return nil }) // s.err has any failure
	for _, e := range files {
		s.resolve(s.file(e.Path))
	}
	for _, e := range files {
		p := s.file(e.Path)
		switch {
		case p.fault == nil:
			inventory.Components = append(inventory.Components, p.Components...)
		case p.listsComponents() && !errors.Is(p.fault, checks.ErrTooLarge) && !isTestData(p.Path):
			inventory.Findings = append(inventory.Findings, faultFinding(p))
		default:
			inventory.Skipped = append(inventory.Skipped, faultSkip(p))
		}
		if p.dir() == "." {
			inventory.Project = cmp.Or(inventory.Project, p.Project)
		}
	}
	inventory.Sort()
	return inventory, s.err
}
