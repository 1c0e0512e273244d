package supply

import (
	"cmp"
	"path"
	"slices"

	"github.com/ownproof/ownproof/checks/supply/component"
)

// checkSource judges where a component that the base did not have comes from.
func (d *drift) checkSource(c *component.Component, olds []*component.Component) {
	olds = slices.DeleteFunc(slices.Clone(olds), func(old *component.Component) bool { return old.Source.Kind == component.Bundled })
	fromRegistry := func(c *component.Component) bool { return c.Source.Kind == component.Registry }
	sameOrigin := func(old *component.Component) bool {
		return old.Source.Origin() == c.Source.Origin() && fromRegistry(old) == fromRegistry(c)
	}
	switch {
	case c.Source.Kind == component.Bundled || slices.ContainsFunc(olds, sameOrigin):
	case fromRegistry(c):
		d.checkRegistry(c, slices.DeleteFunc(olds, func(old *component.Component) bool { return !fromRegistry(old) }))
	case len(olds) == 0:
		if d.before.readable() && !d.explained(c) {
			d.flag(leftRegistry, c, true, "is new and comes from "+describe(c)+", which nothing in this change asks for")
		}
	case c.Ecosystem == component.Submodule:
		d.flag(submoduleMoved, c, true, "now points at "+c.Source.Origin()+" instead of "+olds[0].Source.Origin(), olds[0].Source.URL)
	default:
		rule, explained := sourceChanged, d.explained(c)
		if !slices.ContainsFunc(olds, func(old *component.Component) bool { return !fromRegistry(old) }) {
			rule = leftRegistry
		}
		d.flag(rule, c, !explained, "now comes from "+describe(c)+" instead of "+describe(olds[0])+unasked(explained), olds[0].Source.URL)
	}
}

func unasked(explained bool) string {
	if explained {
		return ""
	}
	return ", and nothing in this change asks for that"
}

// describe names a component's source in a sentence.
func describe(c *component.Component) string {
	switch c.Source.Kind {
	case component.Git:
		return "the repository " + c.Source.Origin()
	case component.Archive:
		return "an archive on " + c.Source.Origin()
	}
	return cmp.Or(conceal(c.Source.Origin()), "the public registry")
}

// checkRegistry judges a package from a registry that its earlier versions, olds, did not use.
func (d *drift) checkRegistry(c *component.Component, olds []*component.Component) {
	origin := c.Source.Origin()
	if d.followsSetting(c) || len(d.before.Components) == 0 {
		return
	}
	familiar := origin == "" || d.origins[origin] || d.base.configures(d.before, origin)
	inLockfile := d.after.format.role == lockfile
	if len(olds) == 0 {
		if !familiar && inLockfile && !d.head.configures(d.after, origin) {
			d.gather(sourceChanged, c, true, "comes from "+describe(c)+", a registry that is new here and that no setting names")
		}
		return
	}
	identical := slices.ContainsFunc(olds, func(old *component.Component) bool { return sameContent(old, c) })
	// A private package that is now taken from the public registry may be a stranger's.
	confused := origin == "" && d.head.configures(d.after, olds[0].Source.Origin())
	if origin != "" || !identical && inLockfile {
		d.gather(sourceChanged, c, inLockfile && !identical && (confused || !familiar), "now comes from "+describe(c)+" instead of "+describe(olds[0]))
	}
}

// configures reports whether a manifest or setting in or above p's folder names the registry.
func (s *snapshot) configures(p *parsed, origin string) bool {
	for dir := p.dir(); ; dir = path.Dir(dir) {
		if slices.ContainsFunc(s.beside(dir, p.Ecosystem, manifest, settings), func(p *parsed) bool { return hasRegistry(p, origin) }) {
			return true
		} else if dir == "." {
			return false
		}
	}
}

func hasRegistry(p *parsed, origin string) bool {
	return slices.ContainsFunc(p.Registries, func(r component.RegistrySetting) bool {
		return component.Source{Kind: component.Registry, URL: r.URL}.Origin() == origin
	})
}

// checkAliases finds a name that now installs a different package.
func (d *drift) checkAliases(c *component.Component) {
	for _, alias := range c.Aliases {
		olds := d.before.named(alias)
		if len(olds) > 0 && !slices.ContainsFunc(olds, func(old *component.Component) bool { return old.Name == c.Name }) {
			explained := d.explained(c)
			d.flag(substituted, c, !explained, "is now installed in place of "+alias+unasked(explained), alias)
		}
	}
}

// explained reports whether something other than an edit of the lockfile
// accounts for c: a line that a reviewer reads, or an update that brings it in.
func (d *drift) explained(c *component.Component) bool {
	if d.after.format.role != lockfile || d.askedFor(c) {
		return true
	}
	if d.brought == nil {
		d.brought = map[*component.Component]bool{}
		isNew := func(c *component.Component) bool { return d.known[c.Key()] == nil }
		// An update starts at a new release of a known package, or at a new direct one.
		queue := slices.DeleteFunc(slices.Clone(d.after.Components), func(c *component.Component) bool {
			return !isNew(c) || !c.Direct && len(d.before.named(c.Name)) == 0 || c.Source.Kind != component.Registry && !d.askedFor(c)
		})
		for ; len(queue) > 0; queue = queue[1:] {
			for _, child := range queue[0].Needs {
				if isNew(child) && !d.brought[child] {
					d.brought[child], queue = true, append(queue, child)
				}
			}
		}
	}
	return d.brought[c]
}

// askedFor reports whether a manifest or an override asks for c: by its real
// name if that is from a registry, else by its source, which may hold several packages.
func (d *drift) askedFor(c *component.Component) bool {
	wish := func(source component.Source, name string) string {
		if source.Kind == component.Registry {
			return "package " + name
		}
		return "source " + source.Origin()
	}
	if d.asked == nil {
		d.asked = map[string]bool{}
		files := d.head.beside(d.after.dir(), d.after.Ecosystem, manifest, settings)
		for _, p := range d.compared {
			if p.after.format.role == manifest && p.after.Ecosystem == d.after.Ecosystem {
				files = append(files, p.after)
			}
		}
		for _, dir := range changedMembers(d.pair) {
			files = append(files, d.head.beside(path.Join(d.after.dir(), dir), d.after.Ecosystem, manifest)...)
		}
		for _, p := range files {
			for _, r := range slices.Concat(p.Requirements, p.Overrides) {
				d.asked[wish(r.Source, r.Target)] = true
			}
		}
	}
	return d.asked[wish(c.Source, c.Name)]
}
