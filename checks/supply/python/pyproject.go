package python

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/internal/doc"
)

// ReadPyproject reads pyproject.toml: the standard tables, and those of uv and Poetry.
func ReadPyproject(in component.Input, out *component.File) error {
	root, err := doc.TOML(in.Data)
	if err != nil {
		return err
	}
	project, uv, poetry := root.Get("project"), root.Get("tool", "uv"), root.Get("tool", "poetry")
	out.Project = Normalize(cmp.Or(project.Get("name"), poetry.Get("name")).Text())
	out.Partial = slices.ContainsFunc(project.Get("dynamic").Strings(), func(field string) bool {
		return strings.HasSuffix(field, "dependencies")
	})

	requirements := parseList(project.Get("dependencies"), false)
	for _, extra := range project.Get("optional-dependencies").Members() {
		requirements = append(requirements, parseList(extra.Value, false)...)
	}
	// Groups are optional because not every tool locks them.
	for _, group := range root.Get("dependency-groups").Members() {
		requirements = append(requirements, parseList(group.Value, true)...)
	}
	requirements = append(requirements, parseList(uv.Get("dev-dependencies"), true)...)
	tables := []*doc.Node{poetry.Get("dependencies"), poetry.Get("dev-dependencies")}
	for _, group := range poetry.Get("group").Members() {
		tables = append(tables, group.Value.Get("dependencies"))
	}
	for _, table := range tables {
		requirements = append(requirements, poetryRequirements(table)...)
	}

	sources := map[string]component.Source{}
	for _, m := range uv.Get("sources").Members() {
		for _, source := range m.Value.OneOrMany() {
			r := component.Requirement{Name: Normalize(m.Key), Source: uvSource(source), Line: m.Line}
			sources[r.Name], out.Overrides = r.Source, append(out.Overrides, r)
		}
	}
	for _, r := range requirements {
		if r.Source = cmp.Or(sources[r.Name], r.Source); r.Name != out.Project && r.Name != "" {
			out.Requirements = append(out.Requirements, r)
		}
	}
	readUvSettings(uv, out)
	for _, source := range poetry.Get("source").Items() {
		out.AddRegistry(indexScope(source, source.Get("priority").Text() == "explicit"), source.Get("url").Text(), source.Get("url").Line())
	}
	return nil
}

func parseList(list *doc.Node, optional bool) []component.Requirement {
	var requirements []component.Requirement
	for _, item := range list.Items() {
		if r, ok := ParseRequirement(item.Text()); ok {
			r.Line, r.Optional = item.Line(), r.Optional || optional
			requirements = append(requirements, r)
		}
	}
	return requirements
}

func poetryRequirements(table *doc.Node) []component.Requirement {
	var requirements []component.Requirement
	for _, m := range table.Members() {
		for _, choice := range m.Value.OneOrMany() {
			r := component.Requirement{
				Name: Normalize(m.Key), Range: cmp.Or(choice.Text(), choice.Get("version").Text()), Source: component.DefaultRegistry(), Line: m.Line,
				Optional: cmp.Or(choice.Get("python"), choice.Get("markers"), choice.Get("platform")) != nil,
			}
			if cmp.Or(choice.Get("git"), choice.Get("url"), choice.Get("path"), choice.Get("file")) != nil {
				r.Source = uvSource(choice)
			}
			if r.Name != "python" {
				requirements = append(requirements, r)
			}
		}
	}
	return requirements
}

// ReadUvConfig reads uv.toml.
func ReadUvConfig(in component.Input, out *component.File) error {
	root, err := doc.TOML(in.Data)
	readUvSettings(root, out)
	return err
}

func readUvSettings(uv *doc.Node, out *component.File) {
	out.Overrides = append(out.Overrides, parseList(uv.Get("override-dependencies"), false)...)
	for _, index := range uv.Get("index").Items() {
		out.AddRegistry(indexScope(index, index.Get("explicit").IsTrue()), index.Get("url").Text(), index.Get("url").Line())
	}
	for _, settings := range []*doc.Node{uv, uv.Get("pip")} {
		for _, key := range []string{"index-url", "extra-index-url", "find-links"} {
			for _, address := range settings.Get(key).OneOrMany() {
				if strings.Contains(address.Text(), "://") {
					out.AddRegistry("", address.Text(), address.Line())
				}
			}
		}
	}
}

// indexScope is empty for an index that competes for every name.
func indexScope(index *doc.Node, explicit bool) string {
	if !explicit {
		return ""
	}
	return "packages that name " + index.Get("name").Text()
}
