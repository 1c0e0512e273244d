package patch

import (
	"maps"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
)

// Blast finds the symbols that a change alters, the files that import them and
// the tests that reach them. It reads every file of the head that is in a changed
// language, so it is not for hooks.
func Blast(change *checks.Change, settings Settings) (*checks.BlastRadius, error) {
	revisions, err := readRevisions(change, settings.Settings)
	if err != nil {
		return nil, err
	}
	blast := &checks.BlastRadius{Strength: checks.Inferred, Symbols: []checks.Symbol{}, Importers: []string{}, Tests: []string{}}
	var changed []string
	names := map[string]bool{}
	for _, r := range revisions {
		if r.role != source.RoleSource || len(r.old.changed)+len(r.new.changed) == 0 && r.from == "" && r.opaque == "" {
			continue
		}
		if changed = append(changed, r.file.Path); r.from != "" {
			changed = append(changed, r.from)
		}
		for _, symbol := range r.symbols() {
			blast.Symbols, names[symbol.Name] = append(blast.Symbols, symbol), true
		}
	}
	g, err := readImports(change.Head, settings.Settings, changed, names)
	if err != nil {
		return nil, err
	}
	blast.Unread = g.unread
	for distance, ring := range g.rings(changed) {
		for _, m := range ring {
			switch {
			case m.test:
				blast.Tests = append(blast.Tests, m.path)
			// Go imports whole packages, so there the file has to name a symbol too.
			case distance == 0 && (m.mentions || m.family != source.Go || len(names) == 0):
				blast.Importers = append(blast.Importers, m.path)
			}
		}
	}
	return blast, nil
}

// symbols returns the functions, methods and types whose code changed. A function inside another counts as that one.
func (r *revision) symbols() []checks.Symbol {
	var symbols []checks.Symbol
	seen := map[string]bool{}
	kept := r.new.names()
	for _, s := range [...]*side{&r.new, &r.old} {
		for _, i := range s.changed {
			d := s.Statements[i].Definition
			if d == source.None {
				continue
			}
			for depth := 0; depth < maxDepth && s.Definitions[d].Parent != source.None && !s.Definitions[s.Definitions[d].Parent].Type; depth++ {
				d = s.Definitions[d].Parent
			}
			if def := s.Definitions[d]; !seen[def.Name] {
				line, stays := kept[def.Name]
				if s == &r.new || !stays {
					line = def.Line
				}
				seen[def.Name], symbols = true, append(symbols, checks.Symbol{Name: def.Name, Path: r.file.Path, Line: line, Removed: !stays})
			}
		}
	}
	return symbols
}

// names gives the line of each definition.
func (s *side) names() map[string]int {
	lines := map[string]int{}
	if s.Outline != nil {
		for _, d := range s.Definitions {
			lines[d.Name] = d.Line
		}
	}
	return lines
}

// rings returns the files that import the changed ones, then those that import these, and so on.
// In each ring, files that name a changed symbol come first.
func (g *graph) rings(changed []string) [][]*module {
	importers := map[string][]*module{}
	for _, m := range g.modules {
		for _, name := range m.needs {
			importers[name] = append(importers[name], m)
		}
	}
	var names []string
	reached := map[string]bool{}
	for _, file := range changed {
		reached[file], names = true, append(names, g.provides(file)...)
	}
	var rings [][]*module
	for len(names) > 0 {
		ring := map[string]*module{}
		for _, name := range names {
			for _, m := range importers[name] {
				if !reached[m.path] {
					reached[m.path], ring[m.path] = true, m
				}
			}
			delete(importers, name)
		}
		names = nil
		var first, rest []*module
		for _, file := range slices.Sorted(maps.Keys(ring)) {
			m := ring[file]
			if !m.test || m.family != source.Go {
				names = append(names, g.provides(file)...)
			}
			if m.mentions {
				first = append(first, m)
			} else {
				rest = append(rest, m)
			}
		}
		rings = append(rings, append(first, rest...))
	}
	return rings
}
