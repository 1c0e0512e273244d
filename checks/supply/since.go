package supply

import (
	"maps"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/supply/component"
)

// Since is [Check] from the components of an earlier [Inventory] to tree. The
// earlier files are not at hand, so their settings and install scripts are not compared.
func Since(earlier []*component.Component, tree checks.Tree) (checks.DependencyDiff, checks.Result, error) {
	now, err := List(tree)
	if err != nil {
		return checks.DependencyDiff{}, checks.Result{}, err
	}
	pairs := map[string]pair{}
	for side, components := range [][]*component.Component{earlier, now.Components} {
		for _, c := range components {
			p, found := pairs[c.Path]
			if !found {
				p = pair{recalled(c), recalled(c)}
				pairs[c.Path] = p
			}
			file := [...]*parsed{p.before, p.after}[side]
			file.Components, file.entry = append(file.Components, c), checks.Entry{Path: c.Path, Mode: checks.ModeFile}
		}
	}
	unchanged := func(string) bool { return false }
	c := &checker{
		change: &checks.Change{Base: checks.EmptyTree{}, Head: tree}, result: now.Result,
		base: newSnapshot(checks.EmptyTree{}, unchanged), head: newSnapshot(tree, unchanged),
	}
	var moves moves
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		if p := pairs[name]; p.after.format.role != unrelated {
			c.checkComponents(p)
			moves.add(p.before.Components, p.after.Components)
		}
	}
	c.result.Sort()
	return moves.diff(), c.result, c.head.err
}

// recalled stands for the file that named c, as yet without components.
func recalled(c *component.Component) *parsed {
	return &parsed{format: formatOf(c.Path), File: component.File{Path: c.Path, Ecosystem: c.Ecosystem, RecordsScripts: true}}
}
