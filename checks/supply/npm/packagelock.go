package npm

import (
	"cmp"
	"iter"
	"strings"

	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/internal/doc"
)

const modules = "node_modules/"

// ReadPackageLock reads package-lock.json and npm-shrinkwrap.json, versions 1 to 3.
func ReadPackageLock(in component.Input, out *component.File) error {
	root, err := doc.JSON(in.Data)
	switch {
	case err != nil:
		return err
	case root.Get("packages").Kind() == doc.Map:
		out.RecordsScripts = true
		readPackages(root.Get("packages"), out)
	case root.Get("dependencies").Kind() == doc.Map:
		readNested(root.Get("dependencies"), nil, out)
	case root.Get("lockfileVersion") == nil || root.Get("packages") != nil:
		return component.Faultf(root.Line(), "it has no table of packages")
	}
	return nil
}

// dependenciesOf yields each dependency that an entry or manifest lists, with the list's key.
func dependenciesOf(entry *doc.Node) iter.Seq2[string, doc.Member] {
	return func(yield func(string, doc.Member) bool) {
		for _, list := range entry.Members() {
			if !isDependencyList(list.Key) {
				continue
			}
			for _, dependency := range list.Value.Members() {
				if !yield(list.Key, dependency) {
					return
				}
			}
		}
	}
}

func lockedPackage(name string, entry doc.Member) component.Component {
	integrity := entry.Value.Get("integrity")
	return component.Component{
		Name: name, Version: entry.Value.Get("version").Text(), License: entry.Value.Get("license").Text(), Line: entry.Line,
		Hashes:        component.ParseIntegrity(integrity.Text(), integrity.Line()),
		InstallScript: entry.Value.Get("hasInstallScript").IsTrue(),
	}
}

// locate is [resolve] for package-lock.json, where a package inside another has no address.
func locate(c *component.Component, resolved string, bundled bool) {
	if resolve(c, resolved); bundled && resolved == "" {
		c.Source = component.Source{Kind: component.Bundled}
	}
}

// installed maps a name or key to its package; nil for the repository's own.
type installed map[string]*component.Component

// scopes holds the packages that are installed in each folder.
type scopes map[string]installed

func (s scopes) install(dir, name string, c *component.Component) {
	if s[dir] == nil {
		s[dir] = installed{}
	}
	s[dir][name] = c
}

// visibleFrom returns the scopes that Node searches from dir, nearest first.
func (s scopes) visibleFrom(dir string) (chain searchPath) {
	for dir = dir[:min(len(dir), longestFolder)]; dir != ""; dir = dir[:max(strings.LastIndexByte(dir, '/'), 0)] {
		if s[dir] != nil {
			chain = append(chain, s[dir])
		}
	}
	return append(chain, s[""])
}

const longestFolder = 4096 // that can be installed

type searchPath []installed

func (chain searchPath) find(name string) (c *component.Component, found bool) {
	for _, scope := range chain {
		if c, found = scope[name]; found {
			break
		}
	}
	return c, found
}

func readPackages(packages *doc.Node, out *component.File) {
	entries := packages.Unique()
	out.Expect(len(entries))
	folders, kept := scopes{}, make([]*component.Component, len(entries))
	for i, entry := range entries {
		at := strings.LastIndex(entry.Key, modules)
		if at < 0 {
			continue
		}
		name := entry.Key[at+len(modules):]
		if !entry.Value.Get("link").IsTrue() {
			c := lockedPackage(cmp.Or(entry.Value.Get("name").Text(), name), entry)
			locate(&c, entry.Value.Get("resolved").Text(), entry.Value.Get("inBundle").IsTrue())
			kept[i] = add(out, c, name)
		}
		folders.install(strings.TrimSuffix(entry.Key[:at], "/"), name, kept[i])
	}
	for i, entry := range entries {
		visible, member := folders.visibleFrom(entry.Key), component.Member{Dir: cmp.Or(entry.Key, ".")}
		for _, dependency := range dependenciesOf(entry.Value) {
			c, found := visible.find(dependency.Key)
			if link(kept[i], c); found && kept[i] == nil {
				member.Uses = append(member.Uses, component.Use{Name: dependency.Key, Component: c, Line: dependency.Line})
			}
		}
		if !strings.Contains(entry.Key, modules) && !entry.Value.Get("extraneous").IsTrue() {
			out.AddMember(member)
		}
	}
}

// readNested reads one level of version 1's tree. The levels above it are in outer.
func readNested(dependencies *doc.Node, outer searchPath, out *component.File) installed {
	entries, level := dependencies.Unique(), installed{}
	for _, entry := range entries {
		c := lockedPackage(entry.Key, entry)
		spec := ParseSpec(entry.Key, c.Version)
		c.Name, c.Version = cmp.Or(spec.Target, entry.Key), spec.Range
		if c.Source = spec.Source; spec.Source.Kind == component.Registry {
			locate(&c, entry.Value.Get("resolved").Text(), entry.Value.Get("bundled").IsTrue())
		}
		level[entry.Key] = add(out, c, entry.Key)
	}
	outer = append(searchPath{level}, outer...)
	for _, entry := range entries {
		visible := append(searchPath{readNested(entry.Value.Get("dependencies"), outer, out)}, outer...)
		for _, required := range entry.Value.Get("requires").Members() {
			c, _ := visible.find(required.Key)
			link(level[entry.Key], c)
		}
	}
	return level
}
