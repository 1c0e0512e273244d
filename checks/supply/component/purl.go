package component

import (
	"cmp"
	"strings"

	"github.com/package-url/packageurl-go"
)

// PURL returns the component's package URL.
func (c *Component) PURL() string {
	purl := packageurl.PackageURL{Type: string(c.Ecosystem), Name: c.Name, Version: c.Version}
	qualifiers := map[string]string{}
	repository, onGitHub := c.Source.GitHubRepository()
	switch c.Ecosystem {
	case NPM, PyPI, Cargo, Go, Gem:
		qualifiers = c.sourceQualifier()
	case Image:
		purl.Type, purl.Version = packageurl.TypeDocker, cmp.Or(c.Version, c.Range)
		if qualifiers = c.sourceQualifier(); len(c.Hashes) > 0 {
			purl.Version = c.Hashes[0].Algorithm + ":" + c.Hashes[0].Value
		}
	case Model, Dataset:
		purl.Type, purl.Version = packageurl.TypeHuggingface, c.Source.Commit
		if c.Ecosystem == Dataset {
			qualifiers["type"] = "dataset"
		}
	default:
		purl.Version = cmp.Or(c.Source.Commit, c.Version, c.Range)
		if !onGitHub {
			purl.Type, qualifiers = packageurl.TypeGeneric, c.sourceQualifier()
			break
		}
		purl.Type, purl.Name = packageurl.TypeGithub, repository
		if parts := strings.SplitN(c.Name, "/", 3); len(parts) == 3 && c.Ecosystem != Submodule {
			purl.Subpath = parts[2]
		}
	}
	if i := strings.LastIndexByte(purl.Name, '/'); i >= 0 {
		purl.Namespace, purl.Name = purl.Name[:i], purl.Name[i+1:]
	}
	purl.Qualifiers = packageurl.QualifiersFromMap(qualifiers)
	return purl.ToString()
}

func (c *Component) sourceQualifier() map[string]string {
	switch {
	case c.Source.URL == "":
		return nil
	case c.Source.Kind == Git:
		return map[string]string{"vcs_url": c.Source.VCS()}
	case c.Source.Kind == Archive:
		return map[string]string{"download_url": c.Source.URL}
	}
	return map[string]string{"repository_url": c.Source.URL}
}

// VCS is a git source in the notation of SPDX and package URLs: "git+https://host/path@commit".
func (s Source) VCS() string {
	url := s.URL
	if !strings.HasPrefix(url, "git:") {
		url = "git+" + url
	}
	return strings.TrimSuffix(url+"@"+s.Commit, "@")
}
