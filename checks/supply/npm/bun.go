package npm

import (
	"cmp"
	"strings"

	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/internal/doc"
)

// ReadBunLock reads bun.lock.
func ReadBunLock(in component.Input, out *component.File) error {
	root, err := doc.JSON(in.Data)
	if err != nil {
		return err
	}
	if root.Get("lockfileVersion") == nil {
		return component.Faultf(root.Line(), "it has no lockfileVersion")
	}
	entries := root.Get("packages").Unique()
	chains, kept, details := scopes{}, make([]*component.Component, len(entries)), make([]*doc.Node, len(entries))
	for i, entry := range entries {
		tuple := entry.Value.Items()
		if len(tuple) == 0 || tuple[0].Text() == "" {
			return component.Faultf(entry.Line, "an entry names no package")
		}
		var c component.Component
		c, details[i] = bunPackage(tuple)
		c.Line = entry.Line
		chain, name := cutLastName(entry.Key) // a key is the chain of packages that leads to it
		kept[i] = add(out, c, name)
		chains.install(chain, name, kept[i])
	}
	for i, entry := range entries {
		visible := chains.visibleFrom(entry.Key)
		for _, dependency := range dependenciesOf(details[i]) {
			c, _ := visible.find(dependency.Key)
			link(kept[i], c)
		}
	}
	for _, workspace := range root.Get("workspaces").Members() {
		member, chain := component.Member{Dir: cmp.Or(workspace.Key, ".")}, ""
		if workspace.Key != "" {
			chain = workspace.Value.Get("name").Text()
		}
		visible := chains.visibleFrom(chain)
		for _, dependency := range dependenciesOf(workspace.Value) {
			if c, found := visible.find(dependency.Key); found {
				member.Uses = append(member.Uses, component.Use{Name: dependency.Key, Component: c, Line: dependency.Line})
			}
		}
		out.AddMember(member)
	}
	return nil
}

// bunPackage reads ["name@version", "url", {details}, "integrity"], or ["name@address", {details}, ...].
func bunPackage(tuple []*doc.Node) (c component.Component, details *doc.Node) {
	var address string
	if c.Name, address = SplitName(tuple[0].Text()); !strings.ContainsAny(address, ":/") {
		c.Version, address = address, ""
	}
	for i, item := range tuple[1:] {
		switch text := item.Text(); {
		case item.Kind() == doc.Map:
			details = item
		case i == 0 && address == "":
			address = text
		case strings.HasPrefix(text, "sha"):
			c.Hashes = component.ParseIntegrity(text, item.Line())
		}
	}
	if resolve(&c, address); c.Version != "" && c.Source.Kind == component.Archive && !strings.HasSuffix(c.Source.URL, ".tgz") {
		c.Source = component.RegistryAt(component.NPM, address)
	}
	return c, details
}

// cutLastName splits "a/@scope/b" into "a" and "@scope/b".
func cutLastName(chain string) (rest, name string) {
	i := strings.LastIndexByte(chain, '/')
	if j := strings.LastIndexByte(chain[:max(i, 0)], '/'); i >= 0 && chain[j+1] == '@' {
		i = j
	}
	return chain[:max(i, 0)], chain[i+1:]
}
