package forge

import (
	"cmp"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
)

const heads = "refs/heads/"

// Checkout is a repository that holds all of a job's change.
type Checkout struct {
	gate *gate.Gate
	host Host // nil outside CI
	job  Job
	// request loads the whole change. It has no Head when there is nothing to check.
	request gate.Request
	*fetcher
}

// Prepare finds the change and fetches what the repository lacks of it. Base and
// head, where given, replace what the job says. Host is nil outside CI.
func Prepare(g *gate.Gate, host Host, base, head string) (*Checkout, error) {
	c := &Checkout{gate: g, host: host}
	if host != nil {
		c.job = host.Job()
	}
	remote, err := remoteOf(g.Repo, c.job)
	if err == nil {
		c.fetcher, err = newFetcher(g.Repo, remote)
	}
	switch {
	case err != nil:
		return nil, err
	case host == nil:
		return c, c.fromFlags(base, head)
	case c.job.Kind == ForNothing && base == "":
		return c, nil
	}
	return c, c.fromJob(base, head)
}

// Range is the target's commit and the head. Either is empty where there is none.
func (c *Checkout) Range() (base, head string) { return c.request.Base, c.request.Head }

func (c *Checkout) fromFlags(base, head string) error {
	tip, err := c.repo.Resolve(cmp.Or(head, "HEAD"))
	if err != nil {
		return err
	}
	c.request = gate.Request{Base: base, Head: string(tip.ID)}
	target, err := c.gate.Target(c.request, tip)
	if err != nil {
		return err
	}
	if base == "" && (target.Initial || target.Guessed) {
		return checks.Failf(checks.Invalid, "give --base, such as --base origin/main", "nothing here says which branch this change merges into")
	}
	if c.depth > 0 {
		if cut, err := c.cutOff(tip, []git.Commit{target.Tip}); err != nil {
			return err
		} else if cut {
			if _, err := c.fetch(want{id: tip.ID}, want{id: target.Tip.ID}); err != nil {
				return err
			}
			if err := c.connect(tip, target.Tip); err != nil {
				return err
			}
		}
	}
	if base == "" || target.Default.ID == target.Tip.ID {
		return nil
	}
	// Once the default branch holds the change, its signers are the change's own.
	shared, err := c.repo.MergeBase(target.Default, tip)
	if shared.ID == tip.ID {
		c.request.DefaultBranch = base
	}
	return err
}

func (c *Checkout) fromJob(base, head string) (err error) {
	job := &c.job
	// Taking a push to the default branch for any other would compare it with itself.
	if job.Default == "" && job.Kind == ForPush {
		if job.Default, err = c.defaultBranch(); err != nil {
			return err
		}
	}
	main, target, tip := want{ref: "HEAD"}, want{ref: heads + job.Target}, want{job.Head, job.HeadRef}
	if job.Default != "" {
		main.ref = heads + job.Default
	}
	if head != "" {
		if tip, err = c.wantOf(head, true); err != nil {
			return err
		}
	}
	if base != "" {
		if target, err = c.wantOf(base, false); err != nil {
			return err
		}
		if tip == (want{}) {
			tip, err = c.wantOf("HEAD", true)
		}
		if job.Kind != ForRequest {
			job.Kind = ""
		}
		job.Target = cmp.Or(strings.TrimPrefix(target.ref, heads), job.Target)
	} else if job.Kind == ForPush || job.Kind == ForTag {
		main, target, err = c.pushTarget(main, tip)
	}
	if err != nil {
		return err
	}
	if target == (want{}) {
		return c.firstPush(tip)
	}
	commits, err := c.fetch(tip, target, main)
	if err != nil {
		return err
	}
	if err := c.connect(commits[0], commits[1:]...); err != nil {
		return err
	}
	if base != "" {
		if shared, err := c.repo.MergeBase(commits[2], commits[0]); err != nil {
			return err
		} else if shared.ID == commits[0].ID {
			commits[2] = commits[1]
		}
	}
	if job.Kind == ForRequest {
		job.Request.Head = commits[0].ID // a review has to be of the commit that is judged
	}
	c.request = gate.Request{Head: string(commits[0].ID), Base: string(commits[1].ID), DefaultBranch: string(commits[2].ID), TargetBranch: job.Target}
	return nil
}

func (c *Checkout) defaultBranch() (string, error) {
	name, err := c.repo.DefaultBranchOf(c.remote)
	if name == "" && err == nil {
		err = checks.Failf(checks.Error, "give --base", "neither the job nor the server names the default branch")
	}
	return name, err
}

// wantOf reads a revision that a person gave. A branch is fetched, unless local is set and it is here.
func (c *Checkout) wantOf(rev string, local bool) (want, error) {
	if len(rev) >= 40 && strings.Trim(rev, "0123456789abcdef") == "" {
		return want{id: checks.ObjectID(rev)}, nil
	}
	commit, err := c.repo.Lookup(rev)
	if commit.Exists() && (local || strings.HasPrefix(string(commit.ID), rev) || strings.HasPrefix(rev, "HEAD") || strings.ContainsAny(rev, "~^")) {
		return want{id: commit.ID}, err
	}
	if !strings.HasPrefix(rev, "refs/") {
		rev = heads + strings.TrimPrefix(rev, "origin/")
	}
	return want{ref: rev}, err
}

// pushTarget says what a push is judged against. For the target branch that is
// its state before the push. Any other branch's earlier commits are as untrusted
// as its new ones, so it is judged as the request that it will become.
func (c *Checkout) pushTarget(main, tip want) (signers, target want, err error) {
	job := &c.job
	before := want{id: job.Before}
	if job.Kind == ForPush && job.Target == job.Default {
		return before, before, nil
	}
	commits, err := c.fetch(tip, main)
	if err != nil {
		return main, target, err
	}
	rules, err := c.gate.RulesIn(c.repo.Tree(commits[1].Tree))
	name := job.Default
	if err == nil { // broken rules are reported when the change is loaded
		name = cmp.Or(rules.Config.Target, name)
	}
	if job.Kind == ForPush && job.Target == name && job.Before != "" {
		return main, before, nil
	}
	if job.Kind = ""; name == job.Default || name == job.Target {
		job.Target = job.Default
		return main, main, nil
	}
	job.Target = name
	return main, want{ref: heads + name}, nil
}

// firstPush prepares the push that created the default branch.
func (c *Checkout) firstPush(tip want) error {
	commits, err := c.fetch(tip)
	if err != nil {
		return err
	}
	id := string(commits[0].ID)
	c.request = gate.Request{Head: id, DefaultBranch: id, TargetBranch: c.job.Target, Initial: true}
	return c.connect(commits[0], git.Commit{})
}
