// Package python reads the lockfiles, manifests and settings of uv, Poetry and pip.
package python

import (
	"net/url"
	"path"
	"strings"

	"github.com/ownproof/ownproof/checks/supply/component"
)

// Normalize spells a project's name as PyPI compares it.
func Normalize(name string) string {
	name = strings.ToLower(name)
	if !strings.ContainsAny(name, "_.") && !strings.Contains(name, "--") {
		return name
	}
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == '_' || r == '.' }), "-")
}

// ParseRequirement reads a PEP 508 requirement, or a URL or path as pip takes one.
func ParseRequirement(s string) (r component.Requirement, ok bool) {
	s = strings.TrimSpace(s)
	rest := strings.TrimLeft(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.")
	name := s[:len(s)-len(rest)]
	switch {
	case s == "":
		return r, false
	case strings.HasPrefix(rest, "://"), strings.HasPrefix(rest, "+"), name == "file" && strings.HasPrefix(rest, ":"):
		return atAddress("", s), true
	case strings.IndexByte("./~$", s[0]) >= 0, strings.HasPrefix(rest, "/"), strings.HasPrefix(rest, `\`), strings.HasPrefix(rest, ":"), isArchive(name):
		return component.Requirement{Source: component.Source{Kind: component.Local}}, true
	}
	if rest = strings.TrimSpace(rest); strings.HasPrefix(rest, "[") {
		_, rest, _ = strings.Cut(rest, "]")
	}
	if address, found := strings.CutPrefix(strings.TrimSpace(rest), "@"); found {
		return atAddress(name, strings.TrimSpace(address)), name != ""
	}
	versions, _, conditional := strings.Cut(rest, ";")
	versions = strings.Trim(strings.Join(strings.Fields(versions), ""), "()")
	r = component.Requirement{Name: Normalize(name), Range: versions, Source: component.DefaultRegistry(), Optional: conditional}
	return r, name != "" && (versions == "" || strings.IndexByte("<>=!~", versions[0]) >= 0)
}

func isArchive(file string) bool {
	return strings.HasSuffix(file, ".whl") || strings.HasSuffix(file, ".zip") || strings.HasSuffix(file, ".tar.gz")
}

// atAddress reads a requirement that is fetched from a URL. Without a name, the URL gives one.
func atAddress(name, address string) component.Requirement {
	address, _, conditional := strings.Cut(address, " ")
	address, fragment, _ := strings.Cut(strings.TrimSuffix(address, ";"), "#")
	r := component.Requirement{Source: component.ArchiveAt(address), Optional: conditional}
	scheme, _, remote := strings.Cut(address, "://")
	switch {
	case !remote || strings.HasSuffix(scheme, "file"):
		r.Source = component.Source{Kind: component.Local}
	case strings.HasPrefix(scheme, "git"):
		// Only after the credentials are gone does an "@" start the revision.
		repository, revision, _ := strings.Cut(component.CleanURL(address), "@")
		if r.Source = component.GitAt(repository, revision); r.Source.Commit == "" {
			r.Range = revision
		}
	}
	if name == "" {
		parameters, _ := url.ParseQuery(fragment) // what is well formed is kept
		name, _, _ = strings.Cut(parameters.Get("egg"), "[")
	}
	if name == "" {
		name, _ = splitFileName(strings.TrimSuffix(path.Base(r.Source.URL), ".git"))
	}
	r.Name = Normalize(name)
	return r
}

// splitFileName returns the project that a wheel or source archive is named after, and a wheel's version.
func splitFileName(file string) (name, version string) {
	if parts := strings.SplitN(file, "-", 3); len(parts) == 3 && strings.HasSuffix(file, ".whl") {
		return parts[0], parts[1]
	}
	for i := len(file) - 2; i > 0; i-- {
		if file[i] == '-' && file[i+1] >= '0' && file[i+1] <= '9' {
			return file[:i], ""
		}
	}
	return file, ""
}
