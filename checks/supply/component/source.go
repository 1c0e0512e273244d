package component

import (
	"cmp"
	"net/netip"
	"strings"
)

// SourceKind is the way in which a component is fetched.
type SourceKind string

// The kinds of source.
const (
	Registry SourceKind = "registry"
	Git      SourceKind = "git"
	Archive  SourceKind = "archive" // a tarball or wheel at a URL
	Bundled  SourceKind = "bundled" // inside another package
	Remote   SourceKind = "remote"  // a service that is called, not installed
	Local    SourceKind = "local"   // in the repository, or on the user's disk
)

// Source is where a component comes from.
type Source struct {
	Kind   SourceKind `json:"kind"`
	URL    string     `json:"url,omitempty"` // without credentials; empty for the default registry
	Commit string     `json:"commit,omitempty"`
}

// DefaultRegistry is the source of nearly everything.
func DefaultRegistry() Source { return Source{Kind: Registry} }

// RegistryAt returns the registry with that base URL.
func RegistryAt(ecosystem Ecosystem, url string) Source {
	url = strings.TrimRight(CleanURL(url), "/")
	for _, known := range defaultRegistries(ecosystem) {
		if url == known {
			return DefaultRegistry()
		}
	}
	return Source{Kind: Registry, URL: url}
}

// defaultRegistries lists the addresses of an ecosystem's public registry, the usual one first.
func defaultRegistries(ecosystem Ecosystem) []string {
	switch ecosystem {
	case NPM:
		return []string{"https://registry.npmjs.org", "https://registry.yarnpkg.com", "https://registry.npmjs.com"}
	case PyPI:
		return []string{"https://pypi.org/simple", "https://pypi.python.org/simple", "https://pypi.org", "https://files.pythonhosted.org"}
	case Cargo:
		return []string{"https://index.crates.io", "https://github.com/rust-lang/crates.io-index"}
	case Gem:
		return []string{"https://rubygems.org", "https://www.rubygems.org"}
	case Go:
		return []string{"https://proxy.golang.org"}
	case Image:
		return []string{"docker.io", "index.docker.io", "registry-1.docker.io"}
	case Model, Dataset:
		return []string{"https://huggingface.co"}
	case MCPServer:
		return []string{"https://registry.modelcontextprotocol.io"}
	}
	return nil
}

// Location is the address that c is fetched from, with the default registry spelled out.
func (c *Component) Location() string {
	if known := defaultRegistries(c.Ecosystem); c.Source.Kind == Registry && len(known) > 0 {
		return cmp.Or(c.Source.URL, known[0])
	}
	return c.Source.URL
}

// GitAt returns the repository at url. The revision is kept only if it is a commit.
func GitAt(url, revision string) Source {
	source := Source{Kind: Git, URL: CleanURL(strings.TrimPrefix(url, "git+"))}
	if IsHex(revision, 7) {
		source.Commit = strings.ToLower(revision)
	}
	return source
}

// ArchiveAt returns the file at url.
func ArchiveAt(url string) Source { return Source{Kind: Archive, URL: CleanURL(url)} }

// CleanURL drops the parts of a URL that can hold credentials: user, query and fragment.
// Git's "user@host:path" becomes an ssh URL. It takes what net/url refuses, as package managers do.
func CleanURL(url string) string {
	scheme, rest, found := strings.Cut(strings.TrimSpace(url), "://")
	if !found {
		if at := strings.IndexByte(scheme, '@'); at <= 0 || !strings.Contains(scheme[at:], ":") {
			return beforeAny(scheme, "?#")
		}
		scheme, rest = "ssh", scheme
	}
	// Browsers and Node end the authority at a backslash too.
	authority := beforeAny(rest, `/\?#`)
	if _, port, found := strings.Cut(authority, ":"); found && !strings.Contains(port, "@") &&
		!isNumber(port) && !strings.HasPrefix(authority, "[") && strings.HasPrefix(scheme, "http") {
		// Not a port, so a password with an unescaped separator in it.
		rest = rest[strings.LastIndexByte(rest, '@')+1:]
		authority = beforeAny(rest, `/\?#`)
	}
	path := beforeAny(rest[len(authority):], "?#")
	host := authority[strings.LastIndexByte(authority, '@')+1:]
	if name, first, found := strings.Cut(host, ":"); found && !isNumber(first) && !strings.HasPrefix(host, "[") {
		host, path = name, strings.TrimSuffix("/"+first, "/")+path
	}
	if scheme = strings.ToLower(scheme); scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	}
	return scheme + "://" + strings.ToLower(host) + path
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func beforeAny(s, separators string) string {
	if i := strings.IndexAny(s, separators); i >= 0 {
		return s[:i]
	}
	return s
}

func (s Source) address() string {
	if _, rest, found := strings.Cut(s.URL, "://"); found {
		return rest
	}
	return s.URL
}

// Host is the host and port of the source's URL.
func (s Source) Host() string { return beforeAny(s.address(), `/\`) }

// Origin is who controls the source, whatever the protocol: a registry, a
// repository, or an archive's host. It is empty for the default registry.
func (s Source) Origin() string {
	address := s.address()
	switch {
	case s.Kind == Git:
		return strings.ToLower(strings.TrimSuffix(strings.TrimRight(address, "/"), ".git"))
	case s.Kind == Archive && (s.Host() == "github.com" || s.Host() == "gitlab.com"):
		parts := strings.SplitN(address, "/", 4)
		return strings.ToLower(strings.Join(parts[:min(len(parts), 3)], "/"))
	case s.Kind == Archive:
		return s.Host()
	case address == "registry.npmjs.org", address == "registry.yarnpkg.com", address == "rubygems.org", address == "pypi.org/simple":
		return "" // the default, reached without TLS
	}
	return address
}

// Insecure reports whether the source is reached over a network without TLS.
func (s Source) Insecure() bool {
	scheme, _, found := strings.Cut(s.URL, "://")
	if scheme = scheme[strings.IndexByte(scheme, '+')+1:]; !found || scheme != "http" && scheme != "git" && scheme != "ftp" {
		return false
	}
	host := s.Host()
	if i := strings.LastIndexByte(host, ':'); i >= 0 && isNumber(host[i+1:]) {
		host = host[:i]
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return host != "localhost" && (err != nil || !address.IsLoopback())
}

// GitHubRepository returns "owner/name" if the source is on github.com.
func (s Source) GitHubRepository() (repository string, found bool) {
	repository, found = strings.CutPrefix(s.Origin(), "github.com/")
	return repository, found && strings.Count(repository, "/") == 1
}
