package gate

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/checks/policy"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/ledger/bundle"
)

// Rules is all that the target and the default branch lay down.
type Rules struct {
	engine.Rules
	// Config has the user's personal settings under the repository's, and the environment over both.
	Config config.Config
	// Policies is the text of the repository's policy files.
	Policies []policy.Source
	// Signers is nil when the default branch has no signers file, and in rules read for a scan.
	Signers     *config.Signers
	TrustedRoot []byte
	// ProposedRepository is the repository id in a change that adopts Ownproof.
	ProposedRepository string
	Notes              []string
}

// Rules reads the rules of the current branch's target, without the signers.
func (g *Gate) Rules() (*Rules, error) {
	target, err := g.Target(Request{}, git.Commit{})
	if err != nil {
		return nil, err
	}
	return g.targetRules(target)
}

// ScanRules returns the rules for scanning a change that is not yet a whole [Case], such as the commit being made.
func (g *Gate) ScanRules(target Target, change *checks.Change) (*Rules, error) {
	rules, err := g.targetRules(target)
	return g.forChange(rules, err, target, change)
}

func (g *Gate) rulesFor(target Target, change *checks.Change) (*Rules, error) {
	rules, err := g.targetRules(target)
	if err == nil {
		err = rules.readTrust(g.Repo.Tree(target.Default.Tree))
	}
	if err != nil {
		if rules, err = g.forChange(nil, err, target, change); err != nil {
			return nil, err
		}
		if err := rules.readTrust(g.Repo.Tree(target.Default.Tree)); err != nil {
			if target.Tip.ID != target.Default.ID {
				return nil, checks.Failf(checks.Invalid, "mend them on the default branch first", "the default branch's signers are broken:\n%w", err)
			}
			rules.Adopted = false // with the signers broken nobody could approve the repair
		}
		return rules, nil
	}
	return g.forChange(rules, nil, target, change)
}

// forChange adds what the change proposes. If the target's rules are broken, a
// change that touches only them is judged by the defaults, so that the repair can merge.
func (g *Gate) forChange(rules *Rules, err error, target Target, change *checks.Change) (*Rules, error) {
	if verdict, _ := checks.Classify(err); err != nil && verdict == checks.Invalid && g.ConfigFile == "" && !errors.Is(err, config.ErrTooOld) {
		if len(change.Files) == 0 || slices.ContainsFunc(change.Files, func(f *checks.File) bool { return !engine.IsRulesFile(f.Path) }) {
			return nil, checks.Failf(checks.Invalid, "merge a change that mends them and touches nothing else", "the target's rules are broken:\n%w", err)
		}
		if rules, err = g.RulesIn(checks.EmptyTree{}); err == nil {
			rules.Adopted = true
			rules.Notes = append(rules.Notes, "the target's rules are broken, so the defaults judge this repair")
		}
	}
	if err != nil {
		return nil, err
	}
	rules.Unguarded = target.Initial
	return rules, g.propose(rules, change)
}

func (g *Gate) targetRules(target Target) (*Rules, error) {
	tree := g.Repo.Tree(target.Tip.Tree)
	if target.Default.Tree != target.Tip.Tree {
		if own, err := tree.List(engine.RulesDir); err != nil {
			return nil, err
		} else if len(own) == 0 {
			tree = g.Repo.Tree(target.Default.Tree)
		}
	}
	return g.RulesIn(tree)
}

// RulesIn reads the config, policy and secret rules that a tree holds.
func (g *Gate) RulesIn(tree checks.Tree) (*Rules, error) {
	rules := &Rules{}
	files, err := tree.List(engine.RulesDir)
	if err != nil {
		return nil, err
	}
	rules.Adopted = len(files) > 0
	if !rules.Adopted {
		if link, err := tree.Find(engine.RulesDir); err != nil || link.Exists() {
			return nil, cmp.Or(err, notFolder(link))
		}
	}
	if g.ConfigFile != "" {
		data, readErr := os.ReadFile(g.ConfigFile)
		if readErr != nil {
			return nil, checks.Failf(checks.Invalid, "give --config a file that exists", "%w", readErr)
		}
		rules.Config, err = config.Parse(g.ConfigFile, data, g.User.Personal)
		rules.Notes = append(rules.Notes, "a preview with the settings in "+g.ConfigFile+"; the server uses the target's")
	} else {
		rules.Config, _, err = g.configIn(tree)
	}
	if err != nil {
		return nil, err
	}
	if err := rules.Config.ApplyEnv(); err != nil {
		return nil, err
	}
	rules.Settings = rules.Config.Settings
	if rules.Policies, err = readPolicies(tree, files); err != nil {
		return nil, err
	}
	if rules.Policy, err = policy.Parse(rules.Policies...); err != nil {
		return nil, err
	}
	gitleaks, err := readRulesAt(tree, engine.GitleaksPath)
	if err != nil {
		return nil, err
	}
	if rules.Scanner, err = secrets.New(rules.Secrets, gitleaks); err != nil {
		return nil, err
	}
	rules.Digest = sync.OnceValue(func() checks.Digest { return rules.digest(gitleaks) })
	return rules, nil
}

func readPolicies(tree checks.Tree, files []checks.Entry) ([]policy.Source, error) {
	var sources []policy.Source
	for _, e := range files {
		if hidesRules(e) {
			return nil, notFolder(e)
		}
		if isPolicy(e.Path) {
			text, err := readRules(tree, e)
			if err != nil {
				return nil, err
			}
			sources = append(sources, policy.Source{Path: e.Path, Text: text})
		}
	}
	return sources, nil
}

// hidesRules reports whether e stands where a folder of rules would: what it links to is never read.
func hidesRules(e checks.Entry) bool {
	linked := e.Mode == checks.ModeSymlink || e.Mode == checks.ModeSubmodule
	return e.Path == engine.RulesDir || e.Path == config.PolicyDir || linked && strings.HasPrefix(e.Path, config.PolicyDir+"/") && !isPolicy(e.Path)
}

func notFolder(e checks.Entry) error {
	return checks.Failf(checks.Invalid, "make it an ordinary folder", "%s is not a folder", e.Path)
}

func isPolicy(path string) bool {
	return strings.HasPrefix(path, config.PolicyDir+"/") && strings.HasSuffix(path, ".cedar")
}

// digest covers the settings by meaning, so that comments and personal settings do not count.
func (r *Rules) digest(gitleaks []byte) checks.Digest {
	settings := r.Config
	settings.Personal = config.Personal{}
	encoded, _ := json.Marshal(settings) // plain data
	parts := []string{"policy/v1", string(encoded), string(gitleaks)}
	for _, source := range r.Policies {
		parts = append(parts, source.Path, string(source.Text))
	}
	return checks.Sum(parts...)
}

type parsedConfig struct {
	config config.Config
	err    error
}

// configIn parses a tree's config, once for each version of it.
func (g *Gate) configIn(tree checks.Tree) (parsed config.Config, found bool, err error) {
	e, err := tree.Find(config.Path)
	if err != nil || !e.Exists() {
		return config.Default(g.User.Personal), false, err
	}
	if cached, ok := g.configs.Load(e.ID); ok && e.ID != "" {
		return cached.(parsedConfig).config, true, cached.(parsedConfig).err
	}
	data, err := readRules(tree, e)
	if err != nil {
		return config.Default(g.User.Personal), true, err
	}
	parsed, err = config.Parse(config.Path, data, g.User.Personal)
	g.configs.Store(e.ID, parsedConfig{parsed, err})
	return parsed, true, err
}

func readRulesAt(tree checks.Tree, path string) ([]byte, error) {
	e, err := tree.Find(path)
	if err != nil || !e.Exists() {
		return nil, err
	}
	if path == engine.GitleaksPath && e.Mode == checks.ModeSymlink {
		return nil, nil // its allowlists go unused, which only finds more
	}
	return readRules(tree, e)
}

func readRules(tree checks.Tree, e checks.Entry) ([]byte, error) {
	if e.Mode != checks.ModeFile && e.Mode != checks.ModeExecutable {
		return nil, checks.Failf(checks.Invalid, "put the content in the file itself", "%s is not an ordinary file", e.Path)
	}
	data, err := checks.ReadText(tree, e, config.MaxSize)
	if errors.Is(err, checks.ErrTooLarge) {
		return nil, checks.Failf(checks.Invalid, "make the file smaller", "%w", err)
	}
	if data == nil {
		data = []byte{}
	}
	return data, err
}

// SignersIn reads a tree's signers, or returns nil if it has none.
func SignersIn(tree checks.Tree) (*config.Signers, error) {
	data, err := readRulesAt(tree, config.SignersPath)
	if data == nil || err != nil {
		return nil, err
	}
	return config.ParseSigners(config.SignersPath, data)
}

func (r *Rules) readTrust(defaultBranch checks.Tree) (err error) {
	if r.Signers, err = SignersIn(defaultBranch); err != nil {
		return err
	}
	if r.Signers != nil {
		r.Maintainers = r.Signers.Maintainers()
	}
	r.TrustedRoot, err = readRulesAt(defaultBranch, bundle.TrustedRootPath)
	return err
}

// propose reads the head's suppressions, and validates each file of rules that the change edits.
func (g *Gate) propose(rules *Rules, change *checks.Change) error {
	head, _, err := g.configIn(change.Head)
	if verdict, _ := checks.Classify(err); err != nil && verdict != checks.Invalid {
		return err
	}
	rules.Proposed = engine.Proposal{Allow: head.Allow, Broken: map[string]error{}}
	if !rules.Adopted {
		rules.ProposedRepository = head.Repository
	}
	// Files that are each valid can still give two policies one id.
	together := sync.OnceValue(func() error {
		files, err := change.Head.List(config.PolicyDir)
		if err != nil {
			return err
		}
		sources, err := readPolicies(change.Head, files)
		if err == nil {
			_, err = policy.Parse(sources...)
		}
		return err
	})
	for _, file := range change.Files {
		if !engine.IsRulesFile(file.Path) || !file.New.Exists() {
			continue
		}
		err := g.ValidateFile(change.Head, file.New)
		if err == nil && isPolicy(file.Path) {
			err = together()
		}
		if verdict, _ := checks.Classify(err); verdict == checks.Invalid {
			rules.Proposed.Broken[file.Path] = err
		} else if err != nil {
			return err
		}
	}
	return nil
}

// ValidateFile checks one file of rules. What is wrong with it has the verdict [checks.Invalid].
func (g *Gate) ValidateFile(tree checks.Tree, e checks.Entry) error {
	switch {
	case e.Path == config.Path:
		_, _, err := g.configIn(tree)
		return err
	case e.Path == config.SignersPath:
		_, err := SignersIn(tree)
		return err
	case e.Path == engine.GitleaksPath:
		data, err := readRulesAt(tree, e.Path)
		if err == nil {
			_, err = secrets.New(secrets.DefaultSettings(), data)
		}
		return err
	case isPolicy(e.Path):
		text, err := readRules(tree, e)
		if err == nil {
			_, err = policy.Validate(policy.Source{Path: e.Path, Text: text})
		}
		return err
	case e.Path == bundle.TrustedRootPath:
		_, err := readRules(tree, e)
		return err
	case hidesRules(e):
		return notFolder(e)
	}
	return nil
}
