// Package workflows finds what a change newly allows, or no longer checks, in
// GitHub Actions and GitLab CI.
//
// Each side of the change is read into the same model of jobs and steps. A rule
// states facts about one side, in terms that leave out job names, order and
// versions, and the facts that only the head has are reported.
package workflows

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/text"
)

// The limits of one CI file.
const (
	MaxFileSize = 2 << 20
	maxValues   = 100_000 // once aliases are expanded
	maxJobs     = 1000    // of a GitHub workflow
)

// Check reports the CI risks that change adds.
func Check(change *checks.Change) (checks.Result, error) {
	c := &checker{change: change, base: &side{tree: change.Base}, head: &side{tree: change.Head}}
	if err := c.read(); err != nil || len(c.base.files)+len(c.head.files) == 0 {
		return checks.Result{}, err
	}
	c.unchanged = sync.OnceValues(c.readUnchanged)
	for _, rule := range []func() error{c.newFacts, c.permissions, c.lostChecks, c.gate} {
		if err := rule(); err != nil {
			return checks.Result{}, err
		}
	}
	c.result.Sort()
	return c.result, nil
}

type checker struct {
	change     *checks.Change
	base, head *side
	// unchanged holds the other GitHub workflows. They are read only to settle a would-be finding.
	unchanged func() (*side, error)
	result    checks.Result
}

// side is the CI of the base or of the head, as far as the change touches it.
type side struct {
	tree  checks.Tree
	files []*file
	jobs  []*job
}

// file is one version of one CI file.
type file struct {
	path     string
	content  string
	root     *doc.Node
	err      error // why root is nil
	includes []*doc.Node
	gitlab   bool
	inputs   *doc.Node       // what a GitLab component's header declares
	lines    func() []string // without their secrets
}

// place is a line of a file.
type place struct {
	file *file
	line int
}

func (c *checker) read() error {
	var yaml []string
	for _, f := range c.change.Files {
		switch {
		case isGitHubWorkflow(f.Path), isAction(f.Path):
			if err := errors.Join(c.base.addGitHub(f.Old), c.head.addGitHub(f.New)); err != nil {
				return err
			}
		case isYAML(f.Path) && !strings.HasPrefix(f.Path, ".github/") && !strings.Contains(path.Base(f.Path), "lock"):
			yaml = append(yaml, f.Path)
		}
	}
	if len(yaml) == 0 {
		return nil
	}
	return c.readGitLab(yaml)
}

func isYAML(name string) bool {
	return strings.HasSuffix(name, ".yml") || strings.HasSuffix(name, ".yaml")
}

// isLive reports whether a file that could be anywhere is in use, and not a fixture or a dependency's.
func isLive(name string) bool {
	return source.VendorRoot(name) == "" && source.Settings{}.WrittenRole(path.Dir(name)+"/x") != source.RoleTest
}

// load reads one file, or returns nil if there is none.
func (s *side) load(e checks.Entry) (*file, error) {
	if !e.HasContent() {
		return nil, nil
	}
	f := &file{path: e.Path}
	f.lines = sync.OnceValue(func() []string { return strings.Split(secrets.RedactFile(f.path, f.content), "\n") })
	data, err := checks.ReadText(s.tree, e, MaxFileSize)
	if errors.Is(err, checks.ErrTooLarge) {
		f.content, f.err = string(e.ID), fmt.Errorf("it is larger than %d MB", MaxFileSize>>20)
		return f, nil
	} else if err != nil {
		return nil, err
	}
	f.content = string(data)
	documents, err := doc.YAMLDocuments(data)
	switch {
	case err != nil:
		f.err = err
	case len(documents) == 0:
	case documents[len(documents)-1].Kind() != doc.Map:
		f.err = errors.New("it is not a map of settings")
	case len(documents) > 2 || len(documents) == 2 && documents[0].Get("spec") == nil:
		f.err = errors.New("it holds several documents")
	case countValues(documents[len(documents)-1]) > maxValues:
		f.err = fmt.Errorf("it holds more than %d values", maxValues)
	case len(documents[len(documents)-1].Get("jobs").Members()) > maxJobs:
		f.err = fmt.Errorf("it has more than %d jobs", maxJobs)
	default:
		f.root = documents[len(documents)-1] // after the header of a GitLab component
		f.inputs = documents[0].Get("spec", "inputs")
	}
	return f, nil
}

func countValues(root *doc.Node) (n int) {
	root.Walk(func(string, *doc.Node) bool {
		n++
		return n <= maxValues
	})
	return n
}

func (c *checker) readUnchanged() (*side, error) {
	s := &side{tree: c.change.Base}
	entries, err := s.tree.List(workflowFolder)
	for _, e := range entries {
		if err == nil && isGitHubWorkflow(e.Path) && c.change.File(e.Path) == nil {
			err = s.addGitHub(e)
		}
	}
	return s, err
}

// isScan reports whether there is no base to compare with.
func (c *checker) isScan() bool {
	_, empty := c.change.Base.(checks.EmptyTree)
	return empty
}

// fact is something that a rule holds against one side.
type fact struct {
	rule *checks.Rule
	place
	key     string // the same on both sides for the same fault
	message string
	serious bool
}

func (s *side) facts() []fact {
	var facts []fact
	for _, f := range s.files {
		if f.err != nil {
			// Any edit of such a file is unchecked, so its content is the key.
			message := fmt.Sprintf("This CI file cannot be read, so it was not checked: %v.", f.err)
			facts = append(facts, fact{&unreadable, place{f, doc.ErrorLine(f.err)}, string(checks.Sum(f.content)), message, true})
		}
	}
	for _, j := range s.jobs {
		facts = append(facts, slices.Concat(j.untrustedCheckouts(), j.injections(), j.allSecrets())...)
	}
	return append(facts, s.unpinned()...)
}

func (c *checker) newFacts() error {
	type identity struct {
		rule    *checks.Rule
		key     string
		serious bool
	}
	had := map[identity]int{}
	for _, f := range c.base.facts() {
		had[identity{f.rule, f.key, f.serious}]++
	}
	var used map[string]bool // what is already in use without a pin
	for _, f := range c.head.facts() {
		id := identity{f.rule, f.key, f.serious}
		if !f.serious && had[id] == 0 {
			id.serious = true // it has only become milder
		}
		if had[id] > 0 {
			if f.rule != &unpinnedRule {
				had[id]--
			}
			continue
		}
		if f.rule == &unpinnedRule {
			if used == nil {
				others, err := c.unchanged()
				if err != nil {
					return err
				}
				used = map[string]bool{}
				for _, other := range others.unpinned() {
					used[other.key] = true
				}
			}
			if used[f.key] {
				continue
			}
			used[f.key] = true
		}
		c.report(f)
	}
	return nil
}

func (c *checker) report(f fact) {
	finding := f.rule.Finding(f.file.path, f.line, f.message, f.key)
	finding.Serious = f.serious
	if !f.serious && finding.Severity.AtLeast(checks.High) {
		finding.Severity = checks.Medium
	}
	if lines := f.file.lines(); f.line > 0 && f.line <= len(lines) {
		finding.Excerpt = text.Clip(strings.TrimRight(lines[f.line-1], "\r"), 200)
	}
	c.result.Findings = append(c.result.Findings, finding)
}
