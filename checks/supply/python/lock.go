package python

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/internal/doc"
)

// ReadUvLock reads uv.lock.
func ReadUvLock(in component.Input, out *component.File) error {
	root, err := doc.TOML(in.Data)
	if err != nil {
		return err
	}
	if root.Get("version") == nil {
		return component.Faultf(1, "it has no version")
	}
	entries := cmp.Or(root.Get("package"), root.Get("distribution")).Items()
	kept, byName := make([]*component.Component, len(entries)), map[string][]int{}
	for i, entry := range entries {
		c, err := lockedPackage(entry)
		if err != nil {
			return err
		}
		if entry.Get("source") == nil {
			return component.Faultf(c.Line, "a package has no source")
		}
		if len(byName[c.Name]) < component.MaxReleases {
			byName[c.Name] = append(byName[c.Name], i)
		}
		if c.Source = uvSource(entry.Get("source")); c.Source.Kind != component.Local {
			for _, file := range append(entry.Get("sdist").OneOrMany(), entry.Get("wheels").Items()...) {
				addFile(&c, file)
			}
			kept[i] = out.Add(c)
		}
	}
	for i, entry := range entries {
		source := entry.Get("source")
		member := component.Member{Dir: cmp.Or(source.Get("editable"), source.Get("virtual")).Text()}
		needs := slices.Clone(entry.Get("dependencies").Items())
		for _, group := range slices.Concat(entry.Get("optional-dependencies").Members(), entry.Get("dev-dependencies").Members()) {
			needs = append(needs, group.Value.Items()...)
		}
		for _, need := range needs {
			name, version := Normalize(need.Get("name").Text()), need.Get("version").Text()
			j := slices.IndexFunc(byName[name], func(j int) bool {
				return kept[j] == nil || version == "" || kept[j].Version == version
			})
			if j >= 0 && byName[name][j] != i {
				kept[i].Need(kept[byName[name][j]])
				member.Uses = append(member.Uses, component.Use{Name: name, Component: kept[byName[name][j]], Line: need.Line()})
			}
		}
		if kept[i] == nil {
			out.AddMember(member)
		}
	}
	return nil
}

func lockedPackage(entry *doc.Node) (component.Component, error) {
	c := component.Component{Name: Normalize(entry.Get("name").Text()), Version: entry.Get("version").Text(), Line: entry.Get("name").Line()}
	if c.Name == "" {
		return c, component.Faultf(entry.Line(), "a package has no name")
	}
	return c, nil
}

// uvSource reads the source table of uv.lock, or of pyproject.toml.
func uvSource(source *doc.Node) component.Source {
	if git := source.Get("git").Text(); git != "" {
		_, commit, _ := strings.Cut(git, "#")
		return component.GitAt(git, cmp.Or(commit, source.Get("rev").Text()))
	}
	if address := source.Get("url").Text(); address != "" {
		return component.ArchiveAt(address)
	}
	if registry := source.Get("registry"); registry != nil || source.Get("index") != nil {
		return component.RegistryAt(component.PyPI, registry.Text())
	}
	return component.Source{Kind: component.Local}
}

// addFile records one wheel or source archive. uv downloads it from its own URL, whatever the registry.
func addFile(c *component.Component, file *doc.Node) {
	address := file.Get("url").Text()
	download := component.ArchiveAt(address)
	name := path.Base(cmp.Or(download.URL, file.Get("path").Text()))
	if unescaped, err := url.PathUnescape(name); err == nil {
		name = path.Base(unescaped)
	}
	c.Hashes = append(c.Hashes, component.ParseHash(file.Get("hash").Text(), name, file.Line())...)
	if c.Source.Kind != component.Registry || address == "" {
		return
	}
	if c.Source.URL == "" && !strings.HasPrefix(download.URL, "https://files.pythonhosted.org/") {
		scheme, _, _ := strings.Cut(download.URL, "://")
		c.Source, c.Line = component.RegistryAt(component.PyPI, scheme+"://"+download.Host()), file.Line()
	}
	noteImpostor(c, name, file.Line())
}

// noteImpostor records a wheel or source archive that is named after another project or version.
func noteImpostor(c *component.Component, name string, line int) {
	project, version := splitFileName(name)
	order, known := component.Compare(version, c.Version)
	// An old source archive may have any suffix after its project's name.
	rest, oldStyle := strings.CutPrefix(Normalize(name), c.Name+"-")
	oldStyle = oldStyle && version == "" && strings.HasPrefix(strings.TrimPrefix(rest, "v"), c.Version[:min(1, len(c.Version))])
	if Normalize(project) != c.Name && !oldStyle && project != name || known && order != 0 {
		c.Impostor, c.Line = name, line
	}
}

// ReadPoetryLock reads poetry.lock.
func ReadPoetryLock(in component.Input, out *component.File) error {
	root, err := doc.TOML(in.Data)
	if err != nil {
		return err
	}
	if root.Get("metadata") == nil && root.Get("package") == nil {
		return component.Faultf(1, "it has neither packages nor metadata")
	}
	oldFiles := map[string]*doc.Node{} // where lock version 1 keeps hashes
	for _, m := range root.Get("metadata", "files").Members() {
		oldFiles[Normalize(m.Key)] = m.Value
	}
	entries := root.Get("package").Items()
	kept := make([]*component.Component, len(entries))
	for i, entry := range entries {
		c, err := lockedPackage(entry)
		if err != nil {
			return err
		}
		switch source, address := entry.Get("source"), entry.Get("source", "url").Text(); source.Get("type").Text() {
		case "directory", "file":
			continue
		case "git":
			c.Source = component.GitAt(address, cmp.Or(source.Get("resolved_reference"), source.Get("reference")).Text())
		case "url":
			c.Source = component.ArchiveAt(address)
		default:
			c.Source = component.RegistryAt(component.PyPI, address)
		}
		for _, file := range cmp.Or(entry.Get("files"), oldFiles[c.Name]).Items() {
			name := cmp.Or(file.Get("file").Text(), component.AnyFile)
			c.Hashes = append(c.Hashes, component.ParseHash(file.Get("hash").Text(), name, file.Line())...)
			if c.Source.Kind == component.Registry && isArchive(name) {
				noteImpostor(&c, name, file.Line())
			}
		}
		kept[i] = out.Add(c)
	}
	byName := component.ByName(out.Components)
	for i, entry := range entries {
		for _, need := range entry.Get("dependencies").Members() {
			for _, c := range byName[Normalize(need.Key)] {
				kept[i].Need(c)
			}
		}
	}
	return nil
}
