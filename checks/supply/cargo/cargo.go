// Package cargo reads Cargo's lockfile, manifest and settings.
package cargo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/internal/doc"
)

// ReadLock reads Cargo.lock, versions 1 to 4.
func ReadLock(in component.Input, out *component.File) error {
	root, err := doc.TOML(in.Data)
	if err != nil {
		return err
	}
	entries := append(root.Get("root").OneOrMany(), root.Get("package").Items()...)
	if len(entries) == 0 && root.Get("version") == nil {
		return component.Faultf(1, "it has no packages")
	}
	oldChecksums := map[string]*doc.Node{} // where version 1 keeps them
	for _, m := range root.Get("metadata").Members() {
		oldChecksums[strings.TrimPrefix(m.Key, "checksum ")] = m.Value
	}
	// A dependency is spelled "name", "name version" or "name version (source)": the shortest that is unique.
	kept, bySpelling := make([]*component.Component, len(entries)), make(map[string]*component.Component, 3*len(entries))
	for i, entry := range entries {
		name, version, source := entry.Get("name").Text(), entry.Get("version").Text(), entry.Get("source").Text()
		if name == "" || version == "" {
			return component.Faultf(entry.Line(), "a package lacks its name or version")
		}
		address, commit, _ := strings.Cut(source, "#")
		full := name + " " + version + " (" + address + ")"
		if source != "" {
			c := component.Component{Name: name, Version: version, Source: registry(address), Line: entry.Get("name").Line()}
			if strings.HasPrefix(source, "git+") {
				c.Source = component.GitAt(address, commit)
			}
			if checksum := cmp.Or(entry.Get("checksum"), oldChecksums[full]); checksum.Text() != "<none>" {
				c.Hashes = component.ParseHash(checksum.Text(), "", checksum.Line())
			}
			kept[i] = out.Add(c)
		}
		for _, spelling := range []string{name, name + " " + version, full} {
			if _, taken := bySpelling[spelling]; !taken || kept[i] == nil {
				bySpelling[spelling] = kept[i]
			}
		}
	}
	for i, entry := range entries {
		member := component.Member{Project: entry.Get("name").Text()}
		for _, need := range entry.Get("dependencies").Items() {
			c, found := bySpelling[need.Text()]
			if kept[i].Need(c); found && kept[i] == nil {
				name, _, _ := strings.Cut(need.Text(), " ")
				member.Uses = append(member.Uses, component.Use{Name: name, Component: c, Line: need.Line()})
			}
		}
		if kept[i] == nil {
			out.AddMember(member)
		}
	}
	return nil
}

func registry(address string) component.Source {
	return component.RegistryAt(component.Cargo, strings.TrimPrefix(strings.TrimPrefix(address, "registry+"), "sparse+"))
}

// ReadManifest reads Cargo.toml.
func ReadManifest(in component.Input, out *component.File) error {
	root, err := doc.TOML(in.Data)
	if err != nil {
		return err
	}
	out.Project = root.Get("package", "name").Text()
	scopes := []*doc.Node{root}
	for _, target := range root.Get("target").Members() {
		scopes = append(scopes, target.Value)
	}
	for _, scope := range scopes {
		for _, table := range scope.Members() {
			// Cargo locks development dependencies only for the workspace's own members.
			if kind := strings.ReplaceAll(table.Key, "_", "-"); kind == "dependencies" || kind == "build-dependencies" || kind == "dev-dependencies" {
				out.Requirements = append(out.Requirements, requirements(table.Value, kind == "dev-dependencies")...)
				// The workspace may rename what is inherited from it.
				out.Partial = out.Partial || slices.ContainsFunc(table.Value.Members(), inherited)
			}
		}
	}
	out.Overrides = requirements(root.Get("workspace", "dependencies"), true)
	readPatches(root, out)
	return nil
}

func inherited(dependency doc.Member) bool { return dependency.Value.Get("workspace").IsTrue() }

func requirements(table *doc.Node, optional bool) []component.Requirement {
	var list []component.Requirement
	for _, m := range table.Members() {
		name, _, _ := strings.Cut(m.Key, ":") // [replace] adds a version
		r := component.Requirement{
			Name: cmp.Or(m.Value.Get("package").Text(), name), Range: cmp.Or(m.Value.Text(), m.Value.Get("version").Text()),
			Source: component.DefaultRegistry(), Line: m.Line,
			Optional: optional || m.Value.Get("optional").IsTrue() || inherited(m),
		}
		if git := m.Value.Get("git").Text(); git != "" {
			r.Source = component.GitAt(git, m.Value.Get("rev").Text())
		} else if m.Value.Get("path") != nil {
			r.Source = component.Source{Kind: component.Local}
		}
		list = append(list, r)
	}
	return list
}

func readPatches(root *doc.Node, out *component.File) {
	out.Overrides = append(out.Overrides, requirements(root.Get("replace"), true)...)
	for _, patched := range root.Get("patch").Members() {
		out.Overrides = append(out.Overrides, requirements(patched.Value, true)...)
	}
}

// ReadConfig reads .cargo/config.toml.
func ReadConfig(in component.Input, out *component.File) error {
	root, err := doc.TOML(in.Data)
	if err != nil {
		return err
	}
	replacements := map[string]bool{}
	for _, source := range root.Get("source").Members() {
		replacements[source.Value.Get("replace-with").Text()] = true
	}
	for _, table := range []string{"source", "registries"} {
		for _, m := range root.Get(table).Members() {
			scope := "crates that name " + m.Key
			if replacements[m.Key] {
				scope = ""
			}
			address := cmp.Or(m.Value.Get("registry"), m.Value.Get("index"))
			out.AddRegistry(scope, registry(address.Text()).URL, address.Line())
		}
	}
	readPatches(root, out)
	return nil
}
