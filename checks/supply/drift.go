package supply

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/supply/component"
)

// drift judges the components of one file against its earlier version.
type drift struct {
	*checker
	pair
	known   map[component.Key]*component.Component // the base's components
	origins map[string]bool                        // the base's registries
	brought map[*component.Component]bool          // by an update; see explained
	asked   map[string]bool                        // see askedFor
	groups  []*group
	grouped map[string]*group
}

// group is one finding about all the components that went the same way.
type group struct {
	rule       checks.Rule
	what       string // the rest of the sentence that names them
	serious    bool
	components []*component.Component
}

func (c *checker) checkComponents(p pair) {
	if !p.after.exists() {
		c.checkDeletion(p.before)
		return
	}
	d := drift{checker: c, pair: p, origins: map[string]bool{}, grouped: map[string]*group{}}
	if d.checkLookalikes(); p.after.format.role == agentFile {
		return
	}
	d.known = make(map[component.Key]*component.Component, len(p.before.Components))
	for _, old := range p.before.Components {
		if d.known[old.Key()] = old; old.Source.Kind == component.Registry {
			d.origins[old.Source.Origin()] = true
		}
	}
	for _, now := range p.after.Components {
		same := d.known[now.Key()]
		if same != nil && slices.EqualFunc(same.Hashes, now.Hashes, component.Hash.Same) && same.Impostor == now.Impostor &&
			same.InstallScript == now.InstallScript && slices.Equal(same.Aliases, now.Aliases) {
			continue
		}
		olds := slices.DeleteFunc(slices.Clone(p.before.named(now.Name)), func(old *component.Component) bool {
			return old.Name != now.Name || old.Ecosystem != now.Ecosystem
		})
		d.checkAddress(now, olds)
		if c.fresh {
			continue
		}
		d.checkHashes(now, olds)
		d.checkAliases(now)
		d.checkInstallScript(now, olds)
		if same == nil {
			d.checkSource(now, olds)
			d.checkPin(now, olds)
		}
	}
	d.reportGroups()
}

// flag reports one component.
func (d *drift) flag(rule checks.Rule, c *component.Component, serious bool, what string, identity ...string) {
	identity = append(identity, c.Name, c.Label(), c.Source.URL)
	d.report(rule.Finding(c.Path, c.Line, c.String()+" "+what+".", identity...), serious)
}

// gather adds a component to the finding about all of which the same is said.
func (d *drift) gather(rule checks.Rule, c *component.Component, serious bool, what string) {
	key := fmt.Sprint(rule.ID, serious, what)
	if d.grouped[key] == nil {
		d.grouped[key] = &group{rule: rule, what: what, serious: serious}
		d.groups = append(d.groups, d.grouped[key])
	}
	d.grouped[key].components = append(d.grouped[key].components, c)
}

func (d *drift) reportGroups() {
	for _, g := range d.groups {
		first, identity := g.components[0], []string{g.what}
		for _, c := range g.components {
			identity = append(identity, fmt.Sprint(c, c.Source, hashValues(c.Hashes)))
		}
		slices.Sort(identity)
		who := first.String()
		if others := len(g.components) - 1; others > 0 {
			who += fmt.Sprintf(" (and %d more)", others)
		}
		d.report(g.rule.Finding(first.Path, first.Line, who+" "+g.what+".", identity...), g.serious)
	}
}

// checkAddress finds what is wrong in itself.
func (d *drift) checkAddress(c *component.Component, olds []*component.Component) {
	if c.Impostor != "" && !slices.ContainsFunc(olds, func(old *component.Component) bool { return old.Impostor == c.Impostor }) {
		d.flag(urlMismatch, c, true, "is downloaded from a URL that names "+c.Impostor, c.Impostor)
	}
	wasInsecure := func(old *component.Component) bool {
		return old.Source.Insecure() && old.Source.Host() == c.Source.Host()
	}
	if c.Source.Insecure() && !slices.ContainsFunc(olds, wasInsecure) && !d.followsSetting(c) {
		d.gather(plainHTTP, c, len(olds) > 0 && len(c.Hashes) == 0 && c.Source.Commit == "", "is fetched from "+c.Source.Host()+" without TLS")
	}
}

// followsSetting reports whether c's registry is set in its own file, where the setting is judged instead.
func (d *drift) followsSetting(c *component.Component) bool {
	return c.Source.Kind == component.Registry && hasRegistry(d.after, c.Source.Origin())
}

func (d *drift) checkPin(c *component.Component, olds []*component.Component) {
	if len(olds) == 0 || d.after.format.role == manifest {
		return
	}
	if !c.Pinned() && !slices.ContainsFunc(olds, func(old *component.Component) bool { return !old.Pinned() }) {
		d.flag(pinLost, c, false, "is no longer pinned: it was "+olds[0].Label(), olds[0].Label())
	}
}

// checkDeletion finds a lockfile that is gone while its project remains.
func (c *checker) checkDeletion(lock *parsed) {
	if lock.format.role != lockfile || len(lock.Components) == 0 {
		return
	}
	for _, m := range c.head.beside(lock.dir(), lock.Ecosystem, manifest) {
		if len(m.Requirements) > 0 && c.head.lockfileOf(m) == nil {
			message := fmt.Sprintf("%s is gone, so nothing pins the dependencies of %s.", path.Base(lock.Path), path.Base(m.Path))
			c.report(pinLost.Finding(m.Path, 0, message, string(lock.entry.ID)), false)
		}
	}
}

func (d *drift) checkInstallScript(c *component.Component, olds []*component.Component) {
	if !c.InstallScript || len(olds) > 0 && !d.before.RecordsScripts ||
		slices.ContainsFunc(olds, func(old *component.Component) bool { return old.InstallScript }) {
		return
	}
	what := "is new and runs a script when it is installed"
	if len(olds) > 0 {
		what = "now runs a script when it is installed; " + olds[0].Label() + " did not"
	}
	d.flag(installScript, c, false, what)
}

// checkSettings finds new registries and install scripts in manifests and settings.
func (c *checker) checkSettings(p pair) {
	registries, scripts := map[component.RegistrySetting]bool{}, map[component.Script]bool{}
	for _, r := range p.before.Registries {
		r.Line = 0
		registries[r] = true
	}
	for _, s := range p.before.Scripts {
		s.Line = 0
		scripts[s] = true
	}
	for _, r := range p.after.Registries {
		source := component.Source{Kind: component.Registry, URL: r.URL}
		switch who := cmp.Or(r.Scope, "any package"); {
		case registries[component.RegistrySetting{Scope: r.Scope, URL: r.URL}]:
		case source.Insecure():
			c.report(plainHTTP.Finding(p.after.Path, r.Line, "The registry "+source.Host()+" is reached without TLS.", r.Scope, r.URL), !c.fresh)
		case !c.fresh:
			message := fmt.Sprintf("%s may now serve %s.", conceal(source.Origin()), who)
			c.report(registryOverride.Finding(p.after.Path, r.Line, message, r.Scope, r.URL), r.Scope == "")
		}
	}
	c.checkUnchecked(p)
	for _, s := range p.after.Scripts {
		line, message := s.Line, "The "+s.Hook+" script, which runs on every install, is new or changed."
		if s.Line = 0; s.Hook == "" {
			message = "Install scripts may now run for " + s.Package + "."
		}
		if !c.fresh && !scripts[s] {
			c.report(installScript.Finding(p.after.Path, line, message, s.Hook, s.Command, s.Package), false)
		}
	}
}
