package supply

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/agents"
	"github.com/ownproof/ownproof/checks/supply/component"
)

// Inventory is everything third-party that a tree pulls in. It holds no credentials.
type Inventory struct {
	Project string // the name in a manifest at the top, if there is one
	// Components has an entry for each file that names a component, in the order of the files.
	Components []*component.Component
	// Grants holds what each of the agents' files allows.
	Grants map[string][]checks.Capability
	// Findings are the lockfiles that cannot be read; the list lacks what they hold.
	checks.Result
}

// Incomplete reports whether a lockfile could not be read, or a file was past the limit.
func (inventory *Inventory) Incomplete() bool {
	return len(inventory.Findings) > 0 || slices.ContainsFunc(inventory.Skipped, func(skip checks.Skip) bool { return skip.PastLimit })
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
		} else if role := formatOf(e.Path).role; role != unrelated && role != agentFile {
			files = append(files, e)
		}
	}
	s := newSnapshot(tree, func(string) bool { return false })
	var found *agents.Inventory
	if err := checks.Each(1+len(files), func(i int) (err error) {
		if i == 0 {
			found, err = agents.Discover(tree)
		} else {
			s.load(files[i-1].Path, files[i-1])
		}
		return err
	}); err != nil {
		return nil, err
	}
	for _, e := range files {
		s.resolve(s.file(e.Path))
		s.recordRequests(s.file(e.Path))
	}
	// The manifests may have led to lockfiles that git ignores, and so were not listed.
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		inventory.add(s.files[name])
	}
	inventory.addAgents(found)
	concealSources(inventory.Components)
	inventory.Sort()
	return inventory, s.err
}

func (inventory *Inventory) add(p *parsed) {
	switch {
	case p.fault == nil:
		inventory.Components = append(inventory.Components, p.Components...)
	case p.listsComponents() && !errors.Is(p.fault, checks.ErrTooLarge) && !isTestData(p.Path):
		finding := faultFinding(p)
		finding.Effect = checks.EffectWarn // no policy judges an inventory
		inventory.Findings = append(inventory.Findings, finding)
	default:
		inventory.Skipped = append(inventory.Skipped, faultSkip(p))
	}
	if p.dir() == "." {
		inventory.Project = cmp.Or(inventory.Project, p.Project)
	}
}

// recordRequests tells each locked component which lines of a manifest ask for it.
func (s *snapshot) recordRequests(m *parsed) {
	if len(m.Requirements) == 0 {
		return
	}
	lock := s.lockfileOf(m)
	if lock == nil {
		return
	}
	resolved := lock.resolver(m)
	for _, r := range m.Requirements {
		candidates := resolved(r.Name)
		anyMet := slices.ContainsFunc(candidates, func(c *component.Component) bool { return meets(c, r) })
		for _, c := range candidates {
			if c != nil && r.Source.Kind != component.Local && (meets(c, r) || !anyMet) {
				c.Requests = append(c.Requests, component.Request{Path: m.Path, Requirement: r, Met: anyMet || s.overrides(lock, r.Name)})
			}
		}
	}
}

// ListFile returns the components that one file names. One that is absent or broken names none.
func ListFile(tree checks.Tree, name string) ([]*component.Component, error) {
	s := newSnapshot(tree, func(string) bool { return false })
	p := s.file(name)
	for _, r := range p.Requirements {
		p.Add(r.Component(p.Ecosystem))
	}
	concealSources(p.Components)
	return p.Components, s.err
}
