// Package provenance explains where a component or file comes from: what the
// repository's files say of it, what git's history shows, and on request what
// its publisher's service says. Each claim keeps its speaker and strength.
package provenance

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/supply"
	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/checks/supply/python"
	"github.com/ownproof/ownproof/internal/text"
)

// Topic is what a claim is about.
type Topic string

// The topics, in the order in which they are shown.
const (
	Version    Topic = "version"
	Source     Topic = "source"
	Runs       Topic = "runs"
	Commit     Topic = "commit"
	Integrity  Topic = "integrity"
	Pinned     Topic = "pinned"
	License    Topic = "license"
	Status     Topic = "status"
	Registered Topic = "registered"
	Introduced Topic = "introduced"
	Updated    Topic = "updated"
)

func (t Topic) rank() int {
	return slices.Index([]Topic{Version, Source, Runs, Commit, Integrity, Pinned, License, Status, Registered, Introduced, Updated}, t)
}

// Claim is one thing that one speaker says of a subject.
type Claim struct {
	Topic    Topic           `json:"topic"`
	Value    string          `json:"value"`
	Strength checks.Strength `json:"strength"`
	By       []string        `json:"by"` // "path:line", "git history" or a host
	// Conflicts is set when another claim says otherwise.
	Conflicts bool `json:"conflicts"`

	// Claims conflict when they answer the same question differently. Without a question none does.
	question, answer string
}

// Subject is one release of a component, or one file.
type Subject struct {
	Kind    string `json:"kind"` // an ecosystem, or "file"
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	PURL    string `json:"purl,omitempty"`
	Direct  bool   `json:"direct"`
	Pinned  bool   `json:"pinned"`
	// Paths lead from a line of the repository to the subject, one for each way in.
	Paths        [][]string          `json:"paths"`
	Claims       []Claim             `json:"claims"`
	Capabilities []checks.Capability `json:"capabilities"`

	occurrences []*component.Component // none for a file
}

func (s *Subject) claim(c Claim, by string) {
	i := slices.IndexFunc(s.Claims, func(other Claim) bool {
		return other.Topic == c.Topic && other.Value == c.Value && other.Strength == c.Strength
	})
	if i < 0 {
		i, s.Claims = len(s.Claims), append(s.Claims, c)
	}
	if !slices.Contains(s.Claims[i].By, by) {
		s.Claims[i].By = append(s.Claims[i].By, by)
	}
	for j := range s.Claims {
		if other := &s.Claims[j]; c.question != "" && other.question == c.question && other.answer != c.answer {
			other.Conflicts, s.Claims[i].Conflicts = true, true
		}
	}
	slices.SortStableFunc(s.Claims, func(a, b Claim) int { return a.Topic.rank() - b.Topic.rank() })
}

// declare records a speaker's answer to the topic's plain question, unless it has none.
func (s *Subject) declare(topic Topic, value, by string) {
	if value != "" {
		s.claim(Claim{Topic: topic, Value: value, Strength: checks.Declared, question: string(topic), answer: strings.ToLower(value)}, by)
	}
}

// Explain gathers what the components' files say of everything that goes by name:
// a name or alias, with or without "@version", a package URL, or a skill's folder.
func Explain(components []*component.Component, name string) []*Subject {
	var subjects []*Subject
	dependants, byRelease := component.Dependants(components), map[string]*Subject{}
	for _, c := range components {
		if !goesBy(c, name) {
			continue
		}
		// Files that name the same release speak of one subject, even if they differ on its commit.
		version := cmp.Or(c.Version, c.Range, c.Source.Commit)
		key := fmt.Sprintln(c.Ecosystem, c.Name, version)
		if byRelease[key] == nil {
			byRelease[key] = &Subject{Kind: string(c.Ecosystem), Name: c.Name, Version: version, PURL: c.PURL(), Pinned: true, Capabilities: []checks.Capability{}}
			subjects = append(subjects, byRelease[key])
		}
		byRelease[key].add(c, dependants)
	}
	return subjects
}

func goesBy(c *component.Component, name string) bool {
	if strings.HasPrefix(name, "pkg:") {
		rest, found := strings.CutPrefix(strings.Replace(c.PURL(), "%40", "@", 1), strings.Replace(name, "%40", "@", 1))
		return found && (rest == "" || strings.ContainsAny(rest[:1], "@?#"))
	}
	if i := strings.LastIndexByte(name, '@'); i > 0 {
		version := name[i+1:]
		if version == c.Version || version == c.Range || len(version) >= 7 && strings.HasPrefix(c.Source.Commit, version) {
			name = name[:i]
		}
	}
	return c.InstalledAs(name) || strings.EqualFold(c.Name, name) || c.Ecosystem == component.PyPI && c.Name == python.Normalize(name) ||
		c.Ecosystem == component.Skill && path.Dir(c.Path) == path.Clean(name)
}

// Similar returns a few names that contain name, for a hint.
func Similar(components []*component.Component, name string) []string {
	var names []string
	for _, c := range components {
		if len(names) < 5 && strings.Contains(strings.ToLower(c.Name), strings.ToLower(name)) && !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// ExplainFile is the subject for a file of the repository, with the components that put it there.
func ExplainFile(inventory *supply.Inventory, file string) *Subject {
	components, capabilities := inventory.Components, inventory.Grants[file]
	s := &Subject{Kind: "file", Name: file, Direct: true, Pinned: true, Paths: [][]string{}, Capabilities: append([]checks.Capability{}, capabilities...)}
	dependants := component.Dependants(components)
	for _, c := range components {
		if c.Holds(file) {
			s.Direct = false
			s.claim(Claim{Topic: Source, Value: "part of " + string(c.Ecosystem) + " " + c.String(), Strength: checks.Declared}, place(c.Path, c.Line))
			for _, way := range waysIn(c, dependants) {
				s.Paths = append(s.Paths, append(way, file))
			}
		}
	}
	if s.Direct {
		s.claim(Claim{Topic: Source, Value: "this repository; no package claims it", Strength: checks.Inferred}, "its dependency files")
	}
	return s
}

func place(file string, line int) string { return fmt.Sprintf("%s:%d", file, max(line, 1)) }

func (s *Subject) add(c *component.Component, dependants map[*component.Component][]*component.Component) {
	by := place(c.Path, c.Line)
	s.occurrences, s.Direct, s.Pinned = append(s.occurrences, c), s.Direct || c.Direct, s.Pinned && c.Pinned()
	s.Paths = append(s.Paths, waysIn(c, dependants)...)
	for _, brought := range capabilitiesOf(c) {
		if !slices.ContainsFunc(s.Capabilities, func(had checks.Capability) bool { return had.Kind == brought.Kind && had.Resource == brought.Resource }) {
			s.Capabilities = append(s.Capabilities, brought)
		}
	}
	for _, request := range c.Requests {
		if !request.Met {
			s.declare(Version, c.Label(), by)
			s.declare(Version, request.Wanted(), place(request.Path, request.Line))
		}
	}
	source := Claim{Topic: Source, Value: strings.TrimSpace(string(c.Source.Kind) + " " + c.Location()), Strength: checks.Declared}
	source.question, source.answer = "source", string(c.Source.Kind)+c.Source.Origin()
	if c.Source.Kind == component.Local {
		source.Value = "on this machine"
	}
	if c.Ecosystem == component.Skill {
		source.Value, source.Strength = "files in this repository", checks.Observed
	}
	s.claim(source, by)
	if c.Impostor != "" {
		s.declare(Version, c.String(), by)
		s.declare(Version, c.Impostor, "the download URL at "+by)
	}
	s.declare(Runs, c.Runs, by)
	s.declare(Commit, c.Source.Commit, by)
	s.declare(License, c.License, by)
	s.addHashes(c)
	s.claim(Claim{Topic: Pinned, Value: pinning(c), Strength: checks.Inferred}, by)
}

func (s *Subject) addHashes(c *component.Component) {
	claimOf := func(h component.Hash) Claim {
		claim := Claim{Topic: Integrity, Value: strings.TrimSpace(h.Algorithm + ":" + h.Value + " " + strings.TrimPrefix(h.File, component.AnyFile)), Strength: checks.Declared}
		if h.File != component.AnyFile {
			claim.question, claim.answer = "hash "+h.Algorithm+" "+h.File, h.Value
		}
		if c.Ecosystem == component.Skill {
			claim.Strength = checks.Observed // it was computed from the files
		}
		return claim
	}
	for _, h := range c.Hashes {
		s.claim(claimOf(h), place(cmp.Or(h.Path, c.Path), cmp.Or(h.Line, c.Line)))
	}
}

func pinning(c *component.Component) string {
	switch {
	case c.Source.Kind == component.Remote:
		return "no: a service can change at any time"
	case c.Ecosystem == component.MCPServer && !c.Pinned():
		return "no: what it starts is not pinned"
	case c.Ecosystem == component.MCPServer && len(c.Needs) == 0:
		return "nothing is downloaded to start it"
	case !c.Pinned():
		return "no: it follows " + cmp.Or(c.Range, "the latest")
	case c.Source.Commit != "":
		return "yes, by commit"
	case len(c.Hashes) > 0:
		return "yes, by " + text.Count(len(c.Hashes), "digest")
	}
	return "by version only"
}

// waysIn finds the shortest path to c from each direct dependency that leads to it.
func waysIn(c *component.Component, dependants map[*component.Component][]*component.Component) [][]string {
	var ways [][]string
	next := map[*component.Component]*component.Component{c: nil}
	for queue := []*component.Component{c}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		for _, parent := range dependants[at] {
			if _, seen := next[parent]; !seen {
				next[parent], queue = at, append(queue, parent)
			}
		}
		if !at.Direct && len(dependants[at]) > 0 {
			continue
		}
		var steps []string
		for step := at; step != nil; step = next[step] {
			steps = append(steps, step.String())
		}
		if !at.Direct {
			steps = append([]string{"a dependency that the file does not name"}, steps...)
		}
		for _, request := range at.Requests {
			ways = append(ways, append([]string{place(request.Path, request.Line)}, steps...))
		}
		if len(at.Requests) == 0 {
			ways = append(ways, append([]string{place(at.Path, at.Line)}, steps...))
		}
	}
	return ways
}

func capabilitiesOf(c *component.Component) []checks.Capability {
	capabilities := slices.Clone(c.Capabilities)
	runs := checks.Capability{Kind: checks.ProcessExec, Strength: checks.Declared, Path: c.Path, Line: c.Line}
	if c.InstallScript {
		runs.Resource = "its install script"
	} else if c.Ecosystem == component.Action {
		runs.Resource, runs.Strength = "in the CI job, with the job's token", checks.Inferred
	}
	if runs.Resource != "" {
		capabilities = append(capabilities, runs)
	}
	return capabilities
}
