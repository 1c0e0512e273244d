// Package component is the one model into which every dependency file is read.
package component

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
)

// Ecosystem is the namespace in which a component's name means something.
type Ecosystem string

// The ecosystems.
const (
	NPM       Ecosystem = "npm"
	PyPI      Ecosystem = "pypi"
	Cargo     Ecosystem = "cargo"
	Go        Ecosystem = "golang"
	Gem       Ecosystem = "gem"
	APM       Ecosystem = "apm"
	Action    Ecosystem = "action"
	Submodule Ecosystem = "submodule"
	Image     Ecosystem = "image"
	Model     Ecosystem = "model"   // on Hugging Face
	Dataset   Ecosystem = "dataset" // on Hugging Face
	MCPServer Ecosystem = "mcp_server"
	Skill     Ecosystem = "skill"
)

// Component is one third-party thing that a repository pulls in.
// The repository's own packages and path dependencies are never components.
type Component struct {
	Ecosystem Ecosystem `json:"ecosystem"`
	Name      string    `json:"name"`              // the real name, never an alias
	Aliases   []string  `json:"aliases,omitempty"` // other names under which it is installed
	Version   string    `json:"version,omitempty"` // one exact version, or empty
	Range     string    `json:"range,omitempty"`   // the range, tag or branch asked for, when that may move
	Source    Source    `json:"source"`
	Hashes    []Hash    `json:"hashes,omitempty"`
	License   string    `json:"license,omitempty"`
	Direct    bool      `json:"direct"`
	// InstallScript is set when the lockfile says that installing it runs its code.
	InstallScript bool `json:"install_script,omitempty"`
	// Impostor is the "name@version" that its download URL names, if that is not itself.
	Impostor string `json:"url_names,omitempty"`

	Path string `json:"path"` // the file that says all this
	Line int    `json:"line"`

	Needs []*Component `json:"-"`
	// Deploys lists its files in the repository, relative to the folder of Path.
	Deploys []string `json:"-"`
	// Requests lists the lines of manifests that a lockfile answers with it. Only an inventory has them.
	Requests []Request `json:"-"`
	// Runs and Capabilities are an MCP server's command, without secrets, and what a server or skill may do.
	Runs         string              `json:"-"`
	Capabilities []checks.Capability `json:"-"`
}

// Request is a manifest's requirement, and whether the component meets it.
type Request struct {
	Path string
	Requirement
	Met bool
}

// Label is the version shown to people: the commit too, where a version does not fix the content.
func (c *Component) Label() string {
	version, commit := cmp.Or(c.Version, c.Range), c.Source.Commit
	switch {
	case commit == "":
		return version
	case version == "" || version == commit:
		return commit[:min(len(commit), 10)]
	}
	return version + "#" + commit[:min(len(commit), 10)]
}

func (c *Component) String() string { return strings.TrimSpace(c.Name + " " + c.Label()) }

// Pinned reports whether the next install gets the same content, or at least the same release.
func (c *Component) Pinned() bool {
	if c.Ecosystem == MCPServer { // it is as fixed as what it starts
		return c.Source.Kind == Local && !slices.ContainsFunc(c.Needs, func(started *Component) bool { return !started.Pinned() })
	}
	if c.Source.Commit != "" || len(c.Hashes) > 0 {
		return true
	}
	return c.Version != "" && (c.Source.Kind == Registry || c.Source.Kind == Bundled)
}

// IsLabel reports whether c's name is only the repository's own word for it.
func (c *Component) IsLabel() bool {
	return c.Ecosystem == Submodule || c.Ecosystem == MCPServer || c.Ecosystem == Skill
}

// InstalledAs reports whether asking for name can give c.
func (c *Component) InstalledAs(name string) bool {
	return c.Name == name || slices.Contains(c.Aliases, name)
}

// AddAlias records that c is installed under name.
func (c *Component) AddAlias(name string) {
	const fewEnoughToSearch = 64
	if name != "" && (len(c.Aliases) > fewEnoughToSearch || !c.InstalledAs(name)) {
		c.Aliases = append(c.Aliases, name)
	}
}

// Need adds an edge to the dependency graph. Either end may be nil, which adds none.
func (c *Component) Need(other *Component) {
	if c != nil && other != nil && other != c {
		c.Needs = append(c.Needs, other)
	}
}

// Key tells distinct components apart.
type Key struct {
	Ecosystem            Ecosystem
	Name, Version, Range string
	Source               Source
}

// Key returns what makes c distinct.
func (c *Component) Key() Key { return Key{c.Ecosystem, c.Name, c.Version, c.Range, c.Source} }

// Hash is one digest that a lockfile accepts.
type Hash struct {
	Algorithm string `json:"algorithm"`      // "sha512", or a package manager's own scheme such as "h1"
	Value     string `json:"value"`          // in hex, for the standard algorithms
	File      string `json:"file,omitempty"` // which of a release's files it covers, or [AnyFile]
	Path      string `json:"-"`              // where it is written, if not in the component's file
	Line      int    `json:"-"`
}

// AnyFile marks a [Hash] that covers one of a release's files without saying which.
const AnyFile = "*"

// ParseHash reads "sha256:hex" or "sha256=hex". A bare value is a SHA-256.
func ParseHash(s, file string, line int) []Hash {
	if s == "" {
		return nil
	}
	algorithm := "sha256"
	if i := strings.IndexAny(s, ":="); i >= 0 {
		algorithm, s = s[:i], s[i+1:]
	}
	return []Hash{{Algorithm: strings.ToLower(algorithm), Value: strings.ToLower(s), File: file, Line: line}}
}

// ParseIntegrity reads a Subresource Integrity value: "sha512-base64", or several.
func ParseIntegrity(s string, line int) []Hash {
	var hashes []Hash
	for _, field := range strings.Fields(s) {
		algorithm, value, found := strings.Cut(field, "-")
		if !found {
			continue
		}
		var rawRoom [66]byte // on the stack, since a lockfile has thousands
		var hexRoom [128]byte
		if raw, err := base64.StdEncoding.AppendDecode(rawRoom[:0], []byte(value)); err == nil {
			value = string(hex.AppendEncode(hexRoom[:0], raw))
		}
		hashes = append(hashes, Hash{Algorithm: strings.ToLower(algorithm), Value: value, Line: line})
	}
	return hashes
}

// Same reports whether h and other are one claim, wherever each is written.
func (h Hash) Same(other Hash) bool {
	return h.Value == other.Value && h.Algorithm == other.Algorithm && h.File == other.File
}

// IsHex reports whether s is all hexadecimal digits, and at least least of them.
func IsHex(s string, least int) bool {
	return len(s) >= least && strings.Trim(s, "0123456789abcdefABCDEF") == ""
}

// Dependants reverses the dependency graph.
func Dependants(components []*Component) map[*Component][]*Component {
	reversed := map[*Component][]*Component{}
	for _, parent := range components {
		for _, child := range parent.Needs {
			reversed[child] = append(reversed[child], parent)
		}
	}
	return reversed
}

// Holds reports whether a file of the repository is one of c's.
func (c *Component) Holds(file string) bool {
	if c.Ecosystem == Submodule {
		return strings.HasPrefix(file, c.Name+"/")
	}
	return slices.ContainsFunc(c.Deploys, func(deployed string) bool {
		return strings.HasPrefix(file+"/", path.Join(path.Dir(c.Path), deployed)+"/")
	})
}
