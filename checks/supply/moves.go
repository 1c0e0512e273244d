package supply

import (
	"cmp"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/supply/component"
)

// move is one component replacing another of its name. An addition has no from, a removal no to.
type move struct{ from, to *component.Component }

// moves gathers the differences of all files of a change.
type moves []move

// add pairs off what one file lost and gained, highest version with highest version.
func (m *moves) add(before, after []*component.Component) {
	type name struct {
		ecosystem component.Ecosystem
		name      string
	}
	var order []name
	sides := map[name]*[2][]*component.Component{}
	for side, components := range [...][]*component.Component{without(before, after), without(after, before)} {
		for _, c := range components {
			n := name{c.Ecosystem, c.Name}
			if sides[n] == nil {
				sides[n], order = &[2][]*component.Component{}, append(order, n)
			}
			sides[n][side] = append(sides[n][side], c)
		}
	}
	for _, n := range order {
		lost, gained := highestFirst(sides[n][0]), highestFirst(sides[n][1])
		for i := range max(len(lost), len(gained)) {
			var next move
			if i < len(lost) {
				next.from = lost[i]
			}
			if i < len(gained) {
				next.to = gained[i]
			}
			*m = append(*m, next)
		}
	}
}

// without returns the components of a that b does not have.
func without(a, b []*component.Component) []*component.Component {
	present := make(map[component.Key]bool, len(b))
	for _, c := range b {
		present[c.Key()] = true
	}
	return slices.DeleteFunc(slices.Clone(a), func(c *component.Component) bool { return present[c.Key()] })
}

func highestFirst(components []*component.Component) []*component.Component {
	slices.SortStableFunc(components, func(a, b *component.Component) int {
		order, _ := component.Compare(b.Label(), a.Label())
		return order
	})
	return components
}

// withoutReusedActions drops the actions that only came to, or left, one of several workflows that use them.
func (c *checker) withoutReusedActions(m moves) moves {
	used := map[*snapshot]map[component.Key]bool{}
	return slices.DeleteFunc(m, func(move move) bool {
		action, other := move.to, c.base
		if action == nil {
			action, other = move.from, c.head
		}
		if action.Ecosystem != component.Action || move.from != nil && move.to != nil {
			return false
		}
		if used[other] == nil {
			used[other] = map[component.Key]bool{}
			entries, err := other.tree.List(workflows)
			other.err = cmp.Or(other.err, err)
			for _, entry := range entries {
				for _, found := range other.file(entry.Path).Components {
					used[other][found.Key()] = true
				}
			}
		}
		return used[other][action.Key()]
	})
}

func (m moves) diff() checks.DependencyDiff {
	diff := checks.DependencyDiff{}
	// What one file lost and another gained has only moved.
	added, removed := map[component.Key]bool{}, map[component.Key]bool{}
	for _, move := range m {
		if move.from == nil {
			added[move.to.Key()] = true
		} else if move.to == nil {
			removed[move.from.Key()] = true
		}
	}
	for _, move := range m {
		c := cmp.Or(move.to, move.from)
		if (move.from == nil || move.to == nil) && added[c.Key()] && removed[c.Key()] {
			continue
		}
		list, change := move.classify(&diff)
		*list = append(*list, change)
	}
	for _, list := range []*[]checks.DependencyChange{&diff.Added, &diff.Removed, &diff.Upgraded, &diff.Downgraded, &diff.Changed} {
		*list = directFirst(*list)
	}
	return diff
}

func (m move) classify(diff *checks.DependencyDiff) (list *[]checks.DependencyChange, change checks.DependencyChange) {
	c := cmp.Or(m.to, m.from)
	change = checks.DependencyChange{Ecosystem: string(c.Ecosystem), Name: c.Name, Direct: c.Direct, Path: c.Path, Line: c.Line}
	switch {
	case m.from == nil:
		change.To = c.Label()
		return &diff.Added, change
	case m.to == nil:
		change.From = c.Label()
		return &diff.Removed, change
	}
	change.From, change.To = m.from.Label(), m.to.Label()
	switch order, known := component.Compare(cmp.Or(m.from.Version, m.from.Range), cmp.Or(m.to.Version, m.to.Range)); {
	case known && order < 0:
		return &diff.Upgraded, change
	case known && order > 0:
		return &diff.Downgraded, change
	case change.From == change.To:
		change.From, change.To = change.From+" from "+conceal(m.from.Location()), change.To+" from "+conceal(m.to.Location())
	}
	return &diff.Changed, change
}

// directFirst sorts the list, and keeps one of the changes that several files make alike.
func directFirst(list []checks.DependencyChange) []checks.DependencyChange {
	slices.SortStableFunc(list, func(a, b checks.DependencyChange) int {
		if a.Direct != b.Direct && a.Direct {
			return -1
		} else if a.Direct != b.Direct {
			return 1
		}
		return cmp.Or(cmp.Compare(a.Ecosystem, b.Ecosystem), cmp.Compare(a.Name, b.Name))
	})
	seen, kept := map[[4]string]bool{}, []checks.DependencyChange{}
	for _, change := range list {
		if key := [...]string{change.Ecosystem, change.Name, change.From, change.To}; !seen[key] {
			seen[key], kept = true, append(kept, change)
		}
	}
	return kept
}
