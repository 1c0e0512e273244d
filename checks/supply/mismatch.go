package supply

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/supply/component"
)

// checkManifests reports where a manifest newly disagrees with its lockfile.
func (c *checker) checkManifests() {
	names := map[string]bool{}
	for _, p := range c.compared {
		switch p.after.format.role {
		case manifest:
			names[p.after.Path] = true
		case lockfile:
			for _, dir := range append(changedMembers(p), ".") {
				for _, m := range c.head.beside(path.Join(p.after.dir(), dir), p.after.Ecosystem, manifest) {
					names[m.Path] = true
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		found := c.head.disagreements(c.head.file(name))
		if len(found) == 0 {
			continue
		}
		old := map[checks.Fingerprint]bool{}
		for _, f := range c.base.disagreements(c.base.file(name)) {
			old[f.Fingerprint] = true
		}
		found = slices.DeleteFunc(found, func(f checks.Finding) bool { return old[f.Fingerprint] })
		if len(found) > 1 { // one cause, one remedy
			identity := make([]string, len(found))
			for i, f := range found {
				identity[i] = string(f.Fingerprint)
			}
			slices.Sort(identity)
			message := fmt.Sprintf("%s (and %d more).", found[0].Message[:len(found[0].Message)-1], len(found)-1)
			found[0] = lockMismatch.Finding(found[0].Path, found[0].Line, message, identity...)
		}
		if len(found) > 0 {
			c.report(found[0], false)
		}
	}
}

// changedMembers lists the folders of the workspace members that a lockfile now resolves differently.
func changedMembers(p pair) []string {
	earlier := map[string][]component.Use{}
	for _, member := range p.before.Members {
		earlier[member.Dir] = member.Uses
	}
	var dirs []string
	for _, member := range p.after.Members {
		if member.Dir != "" && !slices.EqualFunc(earlier[member.Dir], member.Uses, sameUse) {
			dirs = append(dirs, member.Dir)
		}
	}
	return dirs
}

func sameUse(a, b component.Use) bool {
	return a.Name == b.Name && (a.Component == b.Component || a.Component != nil && b.Component != nil && a.Component.Key() == b.Component.Key())
}

// disagreements compares a manifest with its lockfile, if it has one that can be read.
func (s *snapshot) disagreements(m *parsed) []checks.Finding {
	if !m.readable() {
		return nil
	}
	lock := s.lockfileOf(m)
	if lock == nil || !lock.readable() {
		return nil
	}
	member, resolved := lock.member(m), lock.resolver(m)
	asked, required := map[string]bool{}, map[string]bool{}
	for _, r := range m.Requirements {
		asked[r.Name], required[r.Name] = true, required[r.Name] || !r.Optional
	}

	var found []checks.Finding
	manifestName, lockName := path.Base(m.Path), path.Base(lock.Path)
	met := map[string]bool{} // of optional requirements, such as one for each platform, one is enough
	for _, r := range m.Requirements {
		met[r.Name] = met[r.Name] || slices.ContainsFunc(resolved(r.Name), func(c *component.Component) bool { return meets(c, r) })
	}
	for _, r := range m.Requirements {
		candidates := resolved(r.Name)
		var problem string
		switch {
		case r.Source.Kind == component.Local, r.Optional && (met[r.Name] || required[r.Name] || len(candidates) == 0):
		case len(candidates) == 0 && (member != nil || !s.isOwnProject(lock, r.Name)):
			problem = "does not have it"
		case len(candidates) > 0 && !slices.ContainsFunc(candidates, func(c *component.Component) bool { return meets(c, r) }):
			problem = "has " + candidates[0].String()
		}
		if problem != "" && !s.overrides(lock, r.Name) {
			wanted := r.Wanted()
			message := fmt.Sprintf("%s asks for %s %s, but %s %s.", manifestName, cmp.Or(r.Target, r.Name), wanted, lockName, problem)
			found = append(found, lockMismatch.Finding(m.Path, r.Line, message, r.Name, wanted, problem))
		}
	}
	if member != nil && !m.Partial {
		for _, use := range member.Uses {
			if !asked[use.Name] && use.Component != nil {
				message := fmt.Sprintf("%s installs %s for %s, which does not ask for it.", lockName, use.Name, m.Path)
				found = append(found, lockMismatch.Finding(lock.Path, use.Line, message, m.Path, use.Name))
			}
		}
	}
	return found
}

// resolver returns what a lockfile installs for each name in a manifest.
func (p *parsed) resolver(m *parsed) func(name string) []*component.Component {
	member := p.member(m)
	if member == nil {
		return p.named
	}
	uses := map[string][]*component.Component{}
	for _, use := range member.Uses {
		uses[use.Name] = append(uses[use.Name], use.Component)
	}
	return func(name string) []*component.Component { return uses[name] }
}

// meets reports whether c answers r. A nil c is a package of the repository's own, which answers anything.
func meets(c *component.Component, r component.Requirement) bool {
	switch {
	case c == nil:
		return true
	case r.Source.Kind != component.Registry:
		wanted, locked := r.Source.Commit, c.Source.Commit
		n := min(len(wanted), len(locked))
		return c.Source.Origin() == r.Source.Origin() && wanted[:n] == locked[:n]
	}
	return (r.Target == "" || r.Target == c.Name) && component.Satisfies(c.Ecosystem, c.Version, r.Range)
}

// overrides reports whether the project forces its own choice of a package on every manifest.
func (s *snapshot) overrides(lock *parsed, name string) bool {
	return slices.ContainsFunc(s.beside(lock.dir(), lock.Ecosystem, manifest, settings), func(p *parsed) bool {
		return slices.ContainsFunc(p.Overrides, func(r component.Requirement) bool { return r.Name == name })
	})
}

// isOwnProject reports whether name may be a workspace member, which Yarn classic leaves out of its lockfile.
func (s *snapshot) isOwnProject(lock *parsed, name string) bool {
	if !slices.ContainsFunc(s.beside(lock.dir(), lock.Ecosystem, manifest), func(root *parsed) bool { return len(root.Workspaces) > 0 }) {
		return false
	}
	if lock.projects == nil {
		lock.projects = map[string]bool{}
		entries, err := s.tree.List(strings.TrimSuffix(lock.dir(), "."))
		s.err = cmp.Or(s.err, err)
		for _, entry := range entries {
			if f := formatOf(entry.Path); f.role == manifest && f.ecosystem == lock.Ecosystem {
				lock.projects[s.file(entry.Path).Project] = true
			}
		}
	}
	return lock.projects[name]
}
