// Package gate is the one loader. For hooks, commands and the server alike it
// finds the target, reads the rules from it, verifies evidence and calls the engine.
package gate

import (
	"cmp"
	"context"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/ledger/bundle"
)

// Gate loads changes from one repository.
type Gate struct {
	Repo *git.Repo
	// User holds the personal settings. The server has only the defaults.
	User config.User
	// ConfigFile, if set, is read in place of the target's config, to preview an edit.
	ConfigFile string
	// Keyless verifies Sigstore certificates; nil in a program that does not link Sigstore.
	Keyless bundle.Keyless
	// Ask says when a remote is asked for its default branch.
	Ask Asking

	configs  sync.Map // a blob's id to its parsedConfig
	defaults sync.Map // what remotes answered
}

// Open returns a gate with default personal settings. Close its Repo when done.
func Open(ctx context.Context, dir string) *Gate {
	return &Gate{Repo: git.Open(ctx, dir), User: config.DefaultUser()}
}

// Source is where the head of a change is.
type Source int

// The sources.
const (
	Commits  Source = iota // the head commit
	Staged                 // the index
	Worktree               // the files on disk, untracked ones too
)

// Request says which change to load. The zero Request is this branch against its target.
type Request struct {
	Base, Head string // revisions; by default the target, and HEAD
	Source     Source

	// TargetBranch names the branch that Base is a commit of, where Base does not say.
	TargetBranch string
	// DefaultBranch is a revision to take for the default branch's tip, instead of looking for it.
	DefaultBranch string
	// Offline keeps the remote from being asked for its default branch.
	Offline bool
	// Initial marks a head that has nothing before it on the target: the first push of a branch.
	Initial bool
	// Since is a commit between the base and the head at which the change starts
	// instead, as for one entry of a merge queue. The rules stay the target's.
	Since checks.ObjectID

	// Branch is the local branch whose git settings apply; by default the one that is checked out.
	Branch string
	// Remote is the remote being pushed to, by name; by default the branch's push remote.
	Remote string
	// Sending, if set, lists the commits that a push sends. Those outside the change are scanned for secrets too.
	Sending func() ([]checks.ObjectID, error)
}

// Case is one change with the rules that judge it.
type Case struct {
	// Repo can read the change. For the work tree it is not the gate's own.
	Repo   *git.Repo
	Target Target
	Change *checks.Change
	Rules  *Rules
	// Notes are for the report: where the rules or the base came from, if not as usual.
	Notes []string

	bases    []git.Commit // the merge bases
	keyless  bundle.Keyless
	unbound  bool // there is no change for bundles to be about
	analysis func() (*engine.Analysis, error)
	merged   func() ([]checks.Digest, error)
}

// Load gathers a change and its rules.
func (g *Gate) Load(request Request) (*Case, error) {
	go g.Repo.Config() //nolint:errcheck // a head start; Target reports any error
	head, err := g.head(request)
	if err != nil {
		return nil, err
	}
	target, err := g.Target(request, head)
	if err != nil {
		return nil, err
	}
	c := &Case{Repo: g.Repo, Target: target, keyless: g.Keyless}
	if err := c.Target.name(g.Repo); err != nil {
		return nil, err
	}
	base, err := c.base(head)
	if err == nil && request.Since != "" {
		base, err = g.Repo.Resolve(string(request.Since))
	}
	if err != nil {
		return nil, err
	}

	var (
		commits    []checks.Commit
		commitsErr error
		reading    sync.WaitGroup
	)
	reading.Go(func() { commits, commitsErr = g.commits(c.Target, base, head, request.Sending) })
	err = c.loadChange(request.Source, base, head)
	if err == nil && len(c.bases) > 1 && request.Since == "" {
		c.Change, err = c.Repo.FromAll(c.Change, c.bases, c.Target.Tip)
	}
	if err == nil {
		c.Rules, err = g.rulesFor(c.Target, c.Change)
	}
	reading.Wait()
	if err := cmp.Or(err, commitsErr); err != nil {
		return nil, err
	}
	c.Change.Commits = commits
	if request.Source == Commits {
		g.Repo.Prefetch(c.Change)
	}
	c.Notes = append(c.Notes, c.Rules.Notes...)
	c.analysis = sync.OnceValues(func() (*engine.Analysis, error) { return engine.Analyse(c.Change, &c.Rules.Rules) })
	c.merged = sync.OnceValues(c.alreadyMerged)
	return c, nil
}

// Footing finds where the work tree's change starts and the target's rules, without reading the change.
func (g *Gate) Footing(base string) (git.Commit, *Rules, error) {
	request := Request{Base: base, Source: Worktree}
	head, err := g.head(request)
	if err != nil {
		return head, nil, err
	}
	c := &Case{Repo: g.Repo}
	if c.Target, err = g.Target(request, head); err != nil {
		return head, nil, err
	}
	c.Target.Name = "its target"
	start, err := c.base(head)
	if err != nil {
		return start, nil, err
	}
	rules, err := g.targetRules(c.Target)
	return start, rules, err
}

// head returns the zero Commit only for uncommitted work before the first commit.
func (g *Gate) head(request Request) (git.Commit, error) {
	if request.Head != "" {
		return g.Repo.Resolve(request.Head)
	}
	head, err := g.Repo.Lookup("HEAD")
	if err == nil && !head.Exists() && request.Source == Commits {
		err = checks.Failf(checks.Error, "commit first, or check what is there with `ownproof check --worktree`", "this branch has no commits yet")
	}
	return head, err
}

func (c *Case) base(head git.Commit) (base git.Commit, err error) {
	if c.Target.Initial {
		return c.adoption(head)
	}
	if c.bases, err = c.Repo.MergeBases(c.Target.Tip, head); err != nil || !head.Exists() {
		return base, err
	} else if len(c.bases) > 0 {
		return c.bases[0], nil
	}
	if layout, err := c.Repo.Layout(); err != nil {
		return base, err
	} else if layout.Shallow {
		return base, checks.Failf(checks.Error, "run `git fetch --unshallow`, or `git fetch --deepen=200`",
			"this clone is too shallow to tell where the change leaves %s", c.Target.Name)
	}
	c.Notes = append(c.Notes, "it shares no history with "+c.Target.Name+", so every file counts as new")
	return base, nil
}

// adoption returns the commit that added the config, or head if none has.
func (c *Case) adoption(head git.Commit) (git.Commit, error) {
	if !head.Exists() {
		return head, nil
	}
	ids, err := c.Repo.Touching([]string{config.Path}, "--first-parent", string(head.ID))
	if err != nil || len(ids) == 0 {
		c.Notes = append(c.Notes, "with nothing pushed and no commit that adopts Ownproof, only secrets were looked for; --base REV judges a range")
		return head, err
	}
	c.Notes = append(c.Notes, "with nothing pushed, the change starts where Ownproof was adopted ("+ids[0].Short()+"); older commits count for secrets only")
	return c.Repo.Resolve(string(ids[0]))
}

func (c *Case) loadChange(source Source, base, head git.Commit) (err error) {
	switch source {
	case Staged:
		c.Change, err = c.Repo.Staged(cmp.Or(string(base.ID), "refs/ownproof/none"))
		return err
	case Worktree:
		snapshot, err := c.Repo.Snapshot(nil)
		if err != nil {
			return err
		}
		c.Repo, head = snapshot.Repo, snapshot.Head
	case Commits:
	}
	c.Change, err = c.Repo.Change(base, head)
	return err
}

// commits reads what head has and the target lacks, after the others that are being sent.
func (g *Gate) commits(target Target, base, head git.Commit, listSending func() ([]checks.ObjectID, error)) ([]checks.Commit, error) {
	var ids, sending []checks.ObjectID
	var err error
	switch {
	case !head.Exists():
	case target.Initial:
		ids, err = g.Repo.RevList(string(head.ID), "--")
	case len(head.Parents) == 1 && head.Parents[0] == base.ID:
		ids = []checks.ObjectID{head.ID}
	case head.ID != base.ID:
		ids, err = g.Repo.RevList(string(head.ID), "^"+string(target.Tip.ID), "^"+string(cmp.Or(base.ID, target.Tip.ID)), "--")
	}
	if err == nil && listSending != nil {
		sending, err = listSending()
	}
	if err != nil {
		return nil, err
	}
	inChange := make(map[checks.ObjectID]bool, len(ids))
	for _, id := range ids {
		inChange[id] = true
	}
	var older []checks.ObjectID
	for _, id := range sending {
		if !inChange[id] {
			older = append(older, id)
		}
	}
	commits, err := g.Repo.Commits(append(older, ids...))
	for i := range commits {
		commits[i].BesideChange = i < len(older) || target.Initial
	}
	return commits, err
}

// Analyse runs the checks that need no evidence, once.
func (c *Case) Analyse() (*engine.Analysis, error) { return c.analysis() }

// Judge gives the report for this evidence.
func (c *Case) Judge(evidence checks.Evidence) (*checks.Report, error) {
	analysis, err := c.Analyse()
	if err != nil {
		return nil, err
	}
	if evidence.Merged, err = c.Merged(); err != nil {
		return nil, err
	}
	report, err := analysis.Judge(evidence)
	if err != nil {
		return nil, err
	}
	report.Target = c.Target.Name
	report.Notes = append(report.Notes, c.Notes...)
	return report, nil
}
