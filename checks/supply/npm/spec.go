// Package npm reads the lockfiles, manifests and settings of npm, pnpm, Yarn and Bun.
package npm

import (
	"net/url"
	"path"
	"strings"

	"github.com/ownproof/ownproof/checks/supply/component"
)

// SplitName splits "name@rest", where the name may have a scope.
func SplitName(s string) (name, rest string) {
	if i := strings.IndexByte(s[min(1, len(s)):], '@'); i >= 0 {
		return s[:i+1], s[i+2:]
	}
	return s, ""
}

// ParseSpec reads what follows a dependency's name: a range, an alias, a path or a URL.
func ParseSpec(name, spec string) component.Requirement {
	r := component.Requirement{Name: name, Source: component.DefaultRegistry()}
	protocol, rest, hasProtocol := strings.Cut(spec, ":")
	switch {
	case protocol == "npm" && hasProtocol:
		if target, version := SplitName(rest); version != "" || strings.HasPrefix(rest, "@") || isName(rest) {
			r.Target, rest = target, version
		}
		r.Range = rest
	case hasProtocol && (protocol == "catalog" || protocol == "patch" || protocol == "jsr" || protocol == "runtime"):
	case isLocal(spec):
		r.Source = component.Source{Kind: component.Local}
	case hasProtocol || strings.Contains(spec, "/"):
		r.Source = remoteSource(spec)
	default:
		r.Range = spec
	}
	return r
}

// isName tells "npm:lodash" from Yarn's "npm:^1.2" and "npm:latest".
func isName(s string) bool {
	return len(s) > 1 && s[0] >= 'a' && s[0] <= 'z' && s != "latest" && s != "next" && (s[1] < '0' || s[1] > '9') && s[1] != '.'
}

func isLocal(spec string) bool {
	for _, prefix := range []string{"workspace:", "file:", "link:", "portal:", "exec:", "root:", ".", "/", "~/"} {
		if strings.HasPrefix(spec, prefix) {
			return true
		}
	}
	return false
}

// remoteSource reads a git or tarball address in any of npm's spellings.
func remoteSource(spec string) component.Source {
	address, fragment, _ := strings.Cut(spec, "#")
	for part := range strings.SplitSeq(fragment, "&") {
		if commit, found := strings.CutPrefix(part, "commit"); found {
			fragment = strings.TrimLeft(commit, "=:")
		}
	}
	protocol, rest, hasProtocol := strings.Cut(address, ":")
	switch protocol {
	case "github", "gitlab":
		return component.GitAt("https://"+protocol+".com/"+rest, fragment)
	case "bitbucket":
		return component.GitAt("https://bitbucket.org/"+rest, fragment)
	case "gist":
		return component.GitAt("https://gist.github.com/"+rest, fragment)
	case "http", "https":
	default:
		if !hasProtocol {
			address = "https://github.com/" + address
		}
		return component.GitAt(address, fragment)
	}
	archive := component.ArchiveAt(address)
	parts := strings.Split(strings.TrimRight(archive.URL, "/"), "/") // the host is parts[2]
	switch host := archive.Host(); {
	case host == "codeload.github.com" && len(parts) == 7:
		return component.GitAt(parts[0]+"//github.com/"+parts[3]+"/"+parts[4], parts[6])
	case strings.HasSuffix(archive.URL, ".git"), len(parts) == 5 && (host == "github.com" || host == "gitlab.com" || host == "bitbucket.org"):
		return component.GitAt(address, fragment)
	}
	if repository, commit, found := strings.Cut(address, "/repository/archive.tar.gz?ref="); found {
		return component.GitAt(repository, commit)
	}
	return archive
}

// resolve sets c's source from the address that its lockfile downloads it from.
func resolve(c *component.Component, resolved string) {
	const public = "https://registry.npmjs.org/"
	c.Source = component.DefaultRegistry()
	if resolved == "" || resolved == public+c.Name+"/-/"+path.Base(c.Name)+"-"+c.Version+".tgz" {
		return
	}
	if c.Source = ParseSpec("", resolved).Source; c.Source.Kind != component.Archive {
		if c.Source.Kind == component.Git {
			c.Hashes = nil // of an archive that each machine packs anew
		}
		return
	}
	// The path is judged as the server will see it.
	_, route, _ := strings.Cut(c.Source.URL, "://"+c.Source.Host())
	server := strings.TrimSuffix(c.Source.URL, route)
	if unescaped, err := url.PathUnescape(route); err == nil {
		route = unescaped
	}
	route = path.Clean(strings.ReplaceAll(route, `\`, "/"))

	if i := strings.LastIndex(route, "/-/"); i > 0 && strings.HasSuffix(route, ".tgz") && !strings.Contains(route[i:], "/archive/") {
		base, name := path.Split(route[:i])
		version, sameStem := strings.CutPrefix(strings.TrimSuffix(path.Base(route), ".tgz"), name+"-")
		if scope := path.Base(base); strings.HasPrefix(scope, "@") && (strings.HasPrefix(c.Name, "@") || path.Dir(base) == "/"+scope) {
			base, name = strings.TrimSuffix(base, scope+"/"), scope+"/"+name
		}
		c.Source = component.RegistryAt(component.NPM, server+base)
		if order, known := component.Compare(version, c.Version); name != c.Name || known && order != 0 || !sameStem && c.Source.URL == "" {
			c.Impostor = name + "@" + version
		}
	} else if base, file, found := strings.Cut(route, "/"+c.Name+"/"); found && c.Version != "" && strings.Contains(file, c.Version) && !isForgeDownload(file) {
		c.Source = component.RegistryAt(component.NPM, server+strings.TrimSuffix(base, "/download")) // GitHub Packages, JSR
	}
}

// isForgeDownload knows the paths, below a repository, of its snapshots and release files.
func isForgeDownload(file string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(file, "-/"), "/")
	return first == "tarball" || first == "archive" || first == "tar.gz" || first == "releases"
}

// add records c, unless it is the repository's own, and returns nil then.
func add(out *component.File, c component.Component, installedAs string) *component.Component {
	if c.Source.Kind == component.Local {
		return nil
	}
	kept := out.Add(c)
	kept.AddAlias(installedAs)
	return kept
}

// link records that parent needs child. What the repository's own code needs is direct.
func link(parent, child *component.Component) {
	if parent == nil && child != nil {
		child.Direct = true
	}
	parent.Need(child)
}

// isDependencyList reports whether a key of a manifest or lockfile entry lists dependencies.
func isDependencyList(key string) bool {
	return key == "dependencies" || key == "devDependencies" || key == "optionalDependencies" || key == "peerDependencies"
}
