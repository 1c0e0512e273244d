package component

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/doc"
)

// The limits of one dependency file.
const (
	MaxFileSize = 32 << 20
	MaxReleases = 200 // of one name
)

// Input is one dependency file, decoded, and the tree that holds its companions.
type Input struct {
	Path string
	Data []byte
	Tree checks.Tree
}

// Reader fills out with what one kind of file says. A fault in the file is a
// *doc.Error; any other error is a failure to read the tree.
type Reader func(in Input, out *File) error

// File is what one dependency file says.
type File struct {
	Path      string
	Ecosystem Ecosystem

	// A lockfile, or a file that is its own lockfile, gives these.
	Components     []*Component
	Members        []Member // empty if the format does not record its manifests
	RecordsScripts bool     // the format says which packages have install scripts

	// A manifest gives these.
	Project      string // the name of the package that it describes
	Requirements []Requirement
	Workspaces   []string // globs of the folders that share its lockfile
	Partial      bool     // it computes some requirements, so the list may be short

	// Any file may give these.
	Overrides  []Requirement // forced on the whole graph
	Registries []RegistrySetting
	Scripts    []Script
	Unchecked  []Unchecked

	Includes []string // other files that its package manager reads with it

	// PastLimit is set when it has more than [MaxReleases] of one name; the rest were dropped.
	PastLimit error

	releases map[string][]*Component
}

// Member is a lockfile's record of one of the repository's own packages.
type Member struct {
	Dir     string // relative to the lockfile; empty if only Project is known
	Project string
	Uses    []Use
}

// Use is one direct dependency as the lockfile resolved it.
type Use struct {
	Name      string     // as the manifest spells it
	Component *Component // nil if it is local or not installed
	Line      int
}

// Requirement is one dependency as a manifest asks for it.
type Requirement struct {
	Name     string
	Target   string // the real name, when Name is an alias
	Range    string
	Source   Source
	Optional bool // a lockfile may leave it out
	Line     int
}

// Wanted is what r asks for, in a word.
func (r Requirement) Wanted() string {
	return cmp.Or(r.Range, r.Source.Commit, r.Source.Origin(), "*")
}

// RegistrySetting tells a package manager to fetch from somewhere other than its default.
type RegistrySetting struct {
	Scope string // the names that it serves; empty if it can serve any
	URL   string
	Line  int
}

// Unchecked is a setting that turns off a check of what is downloaded.
type Unchecked struct {
	What string // "hashes", or whose certificates
	Line int
}

// AddUnchecked records that the package manager is told not to check what.
func (f *File) AddUnchecked(what string, line int) {
	f.Unchecked = append(f.Unchecked, Unchecked{what, line})
}

// Script is code that a manifest runs, or lets a dependency run, on install.
type Script struct {
	Hook    string // "postinstall"; empty for leave given to Package
	Command string // may hold a secret: never print it
	Package string
	Line    int
}

// Expect makes room for about n components, if none has been added yet.
func (f *File) Expect(n int) {
	if len(f.Components) == 0 {
		f.releases, f.Components = make(map[string][]*Component, n), make([]*Component, 0, n)
	}
}

// Add records c, or merges it into an earlier entry for the same thing, and returns the one kept.
func (f *File) Add(c Component) *Component {
	if c.Ecosystem == "" {
		c.Ecosystem = f.Ecosystem
	}
	c.Path = f.Path
	if f.releases == nil {
		f.Expect(0)
	}
	others := f.releases[c.Name]
	i := slices.IndexFunc(others, func(other *Component) bool { return other.Key() == c.Key() })
	if i < 0 && len(others) == MaxReleases {
		f.PastLimit = fmt.Errorf("%w of %d releases of one package", checks.ErrTooLarge, MaxReleases)
		return &c
	} else if i < 0 {
		f.releases[c.Name], f.Components = append(others, &c), append(f.Components, &c)
		return &c
	}
	kept := others[i]
	kept.Direct = kept.Direct || c.Direct
	kept.InstallScript = kept.InstallScript || c.InstallScript
	if c.Impostor != "" {
		kept.Impostor, kept.Line = c.Impostor, c.Line
	}
	for _, h := range c.Hashes {
		// Copies repeat the hash just before them, so looking further back only costs time.
		if !slices.ContainsFunc(kept.Hashes[max(len(kept.Hashes)-8, 0):], h.Same) {
			kept.Hashes = append(kept.Hashes, h)
		}
	}
	return kept
}

// AddMember records m, and marks what it uses as direct.
func (f *File) AddMember(m Member) {
	for _, use := range m.Uses {
		if use.Component != nil {
			use.Component.Direct = true
		}
	}
	f.Members = append(f.Members, m)
}

// AddRegistry records a registry setting, unless it is empty or names the default.
func (f *File) AddRegistry(scope, url string, line int) {
	if url = RegistryAt(f.Ecosystem, url).URL; url != "" {
		f.Registries = append(f.Registries, RegistrySetting{scope, url, line})
	}
}

// ByName indexes components by every name under which they are installed.
func ByName(components []*Component) map[string][]*Component {
	index := make(map[string][]*Component, len(components))
	for _, c := range components {
		index[c.Name] = append(index[c.Name], c)
		for _, alias := range c.Aliases {
			index[alias] = append(index[alias], c)
		}
	}
	return index
}

// Component is what r pulls in when no lockfile resolves it.
func (r Requirement) Component(ecosystem Ecosystem) Component {
	c := Component{Ecosystem: ecosystem, Name: r.Name, Range: r.Range, Source: r.Source, Direct: true, Line: r.Line}
	if r.Target != "" {
		c.Name = r.Target
		c.AddAlias(r.Name)
	}
	if version := ExactVersion(ecosystem, r.Range); version != "" && r.Source.Kind == Registry {
		c.Version, c.Range = version, ""
	}
	return c
}

// Faultf describes a fault in a dependency file. It should quote nothing that could be a secret.
func Faultf(line int, format string, args ...any) error {
	return &doc.Error{Line: max(line, 1), Err: fmt.Errorf(format, args...)}
}

// Lines yields each line of the input, without its ending, and its number as git counts.
// A carriage return ends a line too, as it does for package managers, so a comment cannot hide what follows one.
func (in Input) Lines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(string(in.Data)) {
			number++
			for part := range strings.SplitSeq(strings.TrimRight(line, "\r\n"), "\r") {
				if !yield(number, strings.TrimRight(part, " \t")) {
					return
				}
			}
		}
	}
}
