// Package apm reads the lockfile and manifest of Microsoft's Agent Package Manager.
package apm

import (
	"cmp"
	"path"
	"strings"

	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/internal/doc"
)

// ReadLock reads apm.lock.yaml.
func ReadLock(in component.Input, out *component.File) error {
	root, err := doc.YAML(in.Data)
	if err != nil {
		return err
	}
	if root.Get("lockfile_version") == nil {
		return component.Faultf(root.Line(), "it has no lockfile_version")
	}
	entries := root.Get("dependencies").Items()
	kept, byRepository := make([]*component.Component, len(entries)), map[string]*component.Component{}
	for i, entry := range entries {
		field := func(key string) string { return entry.Get(key).Text() }
		if field("repo_url") == "" {
			return component.Faultf(entry.Line(), "a dependency has no repo_url")
		} else if field("source") == "local" {
			continue
		}
		r := parseReference(field("repo_url"), field("host"))
		c := component.Component{
			Name: strings.ToLower(path.Join(r.Name, field("virtual_path"))), Range: field("resolved_ref"),
			Source: component.GitAt(r.Source.URL, field("resolved_commit")), License: field("declared_license"),
			Direct: field("resolved_by") == "", Line: entry.Line(), Deploys: entry.Get("deployed_files").Strings(),
		}
		if c.Version = field("version"); c.Version == "unknown" {
			c.Version = ""
		} else if c.Version != "" {
			c.Range = ""
		}
		if entry.Get("is_insecure").IsTrue() {
			c.Source.URL = strings.Replace(c.Source.URL, "https:", "http:", 1)
		}
		hash := entry.Get("content_hash")
		if field("source") == "registry" {
			c.Source, hash = component.ArchiveAt(field("resolved_url")), cmp.Or(entry.Get("resolved_hash"), hash)
		}
		c.Hashes = component.ParseHash(hash.Text(), "", hash.Line())
		kept[i] = out.Add(c)
		byRepository[field("repo_url")] = kept[i]
	}
	for i, entry := range entries {
		byRepository[entry.Get("resolved_by").Text()].Need(kept[i])
	}
	return nil
}

// ReadManifest reads apm.yml.
func ReadManifest(in component.Input, out *component.File) error {
	root, err := doc.YAML(in.Data)
	if err != nil {
		return err
	}
	out.Project = root.Get("name").Text()
	for _, list := range []string{"dependencies", "devDependencies"} {
		for _, item := range root.Get(list, "apm").Items() {
			reference := cmp.Or(item.Text(), item.Get("git").Text())
			if reference == "" || strings.IndexByte("./~", reference[0]) >= 0 {
				continue
			}
			if ref := item.Get("ref").Text(); ref != "" {
				reference += "#" + ref
			}
			r := parseReference(reference, "")
			// Hosts with nested groups leave it unclear where the repository's name ends.
			r.Name, r.Line, r.Optional = strings.ToLower(path.Join(r.Name, item.Get("path").Text())), item.Line(), r.Source.Host() != "github.com"
			out.Requirements = append(out.Requirements, r)
		}
	}
	for _, m := range root.Get("registries").Members() {
		out.AddRegistry("packages that name "+m.Key, m.Value.Get("url").Text(), m.Line)
	}
	return nil
}

// parseReference reads "[host/]owner/repo[/path][#ref]" or a git URL.
func parseReference(reference, host string) component.Requirement {
	address, ref, _ := strings.Cut(reference, "#")
	if address = component.CleanURL(address); !strings.Contains(address, "://") {
		if first, _, _ := strings.Cut(address, "/"); !strings.Contains(first, ".") {
			address = cmp.Or(host, "github.com") + "/" + address
		}
		address = "https://" + address
	}
	r := component.Requirement{Source: component.GitAt(address, ref)}
	_, r.Name, _ = strings.Cut(r.Source.Origin(), "/")
	if parts := strings.SplitN(r.Source.URL, "/", 6); len(parts) == 6 && r.Source.Host() == "github.com" {
		r.Source.URL = strings.Join(parts[:5], "/")
	}
	if r.Source.Commit == "" {
		r.Range = ref
	}
	return r
}
