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

// installed maps a folder to the package in it; nil for the repository's own.
type installed map[string]*component.Component

// find looks for name from dir upwards, as Node does.
func (folders installed) find(dir, name string) (c *component.Component, found bool) {
	for dir != "" {
		if c, found = folders[dir+"/"+modules+name]; found {
			return c, true
		}
		dir = dir[:max(strings.LastIndexByte(dir, '/'), 0)]
		dir = strings.TrimSuffix(strings.TrimSuffix(dir, "node_modules"), "/")
	}
	c, found = folders[modules+name]
	return c, found
}

func readPackages(packages *doc.Node, out *component.File) {
	entries := packages.Unique()
	folders := make(installed, len(entries))
	for _, entry := range entries {
		i := strings.LastIndex(entry.Key, modules)
		if folders[entry.Key] = nil; i < 0 || entry.Value.Get("link").IsTrue() {
			continue
		}
		folder := entry.Key[i+len(modules):]
		c := lockedPackage(cmp.Or(entry.Value.Get("name").Text(), folder), entry)
		locate(&c, entry.Value.Get("resolved").Text(), entry.Value.Get("inBundle").IsTrue())
		folders[entry.Key] = add(out, c, folder)
	}
	for _, entry := range entries {
		parent, member := folders[entry.Key], component.Member{Dir: cmp.Or(entry.Key, ".")}
		for _, dependency := range dependenciesOf(entry.Value) {
			c, found := folders.find(entry.Key, dependency.Key)
			if link(parent, c); found && parent == nil {
				member.Uses = append(member.Uses, component.Use{Name: dependency.Key, Component: c, Line: dependency.Line})
			}
		}
		if !strings.Contains(entry.Key, modules) && !entry.Value.Get("extraneous").IsTrue() {
			out.AddMember(member)
		}
	}
}

// readNested reads one level of version 1's tree. The levels above it are in outer, nearest last.
func readNested(dependencies *doc.Node, outer []installed, out *component.File) installed {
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
	outer = append(outer, level)
	for _, entry := range entries {
		visible := append(outer, readNested(entry.Value.Get("dependencies"), outer, out)) //nolint:gocritic // outer is reused for each entry
		for _, required := range entry.Value.Get("requires").Members() {
			for i := len(visible) - 1; i >= 0; i-- {
				if c, found := visible[i][required.Key]; found {
					link(level[entry.Key], c)
					break
				}
			}
		}
	}
	return level
}
