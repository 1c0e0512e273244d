package forge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/ledger/refs"
)

// Supplied is evidence that the job hands to the check.
type Supplied struct {
	// Remotes are more repositories to look in. One that cannot be read is an error.
	Remotes []string
	Files   refs.Found
	// Tests are runs made by this CI job.
	Tests []checks.TestReceipt
}

// Judged is one change and its report.
type Judged struct {
	Case     *gate.Case
	Report   *checks.Report
	Accepted []gate.Accepted
	// Tests are those of the job's runs that are about this change.
	Tests []checks.TestReceipt

	request Request
}

// Check judges the job's change. A queue or a push can hold several, which come oldest first.
func (c *Checkout) Check(ctx context.Context, supplied Supplied) ([]Judged, error) {
	if c.request.Head == "" {
		return nil, nil
	}
	steps, notes, err := c.steps(ctx)
	if err != nil {
		return nil, err
	}
	if c.job.InFork {
		notes = append(notes, "this pipeline ran in the fork, which controls it; a maintainer has to run it in the parent project")
	}
	all := make([]Judged, len(steps))
	for i, step := range steps {
		if all[i], err = c.judge(ctx, step, supplied); err != nil {
			return nil, err
		}
	}
	last := all[len(all)-1].Report
	last.Notes = append(last.Notes, notes...)
	if len(supplied.Tests) > 0 {
		for _, earlier := range all[:len(all)-1] {
			excuseCIRun(earlier.Report)
		}
	}
	return all, nil
}

func (c *Checkout) judge(ctx context.Context, step step, supplied Supplied) (Judged, error) {
	request := c.request
	request.Head, request.Since = string(step.head), step.since
	loaded, err := c.gate.Load(request)
	if err != nil {
		return Judged{}, err
	}
	j := Judged{Case: loaded, request: step.request}
	go loaded.Analyse() //nolint:errcheck // a head start beside the network; Judge reports any error
	found, err := c.lookUp(&j, supplied)
	if err != nil {
		return j, err
	}
	verified, err := loaded.Verify(found.Found)
	if err != nil {
		return j, err
	}
	j.Accepted = verified.Accepted
	if len(supplied.Tests) > 0 {
		claims := checks.Claims{Tests: supplied.Tests}
		verified.Testimony = append(verified.Testimony, checks.Testimony{Signer: checks.Signer{Name: "this CI job", Standing: checks.CI}, Claims: claims})
		if claims, err = loaded.Relevant(claims); err != nil {
			return j, err
		}
		j.Tests = claims.Tests
	}
	if j.Report, err = c.judgeWithForge(ctx, &j, verified.Evidence); err != nil {
		return j, err
	}
	if found.missed != nil && j.Report.Verdict.AtLeast(checks.NeedsApproval) {
		return j, found.missed
	}
	j.Report.Notes = append(j.Report.Notes, found.notes...)
	c.nameApproval(j)
	return j, nil
}

// lookup is the evidence that was found, and where it could not be looked for.
type lookup struct {
	refs.Found
	notes []string
	// missed is why the repository being merged into could not be read. That matters only if the change then stops.
	missed error
}

func (c *Checkout) lookUp(j *Judged, supplied Supplied) (found lookup, err error) {
	keys, err := j.Case.Keys()
	if err != nil || len(keys) == 0 {
		return found, err
	}
	keys = append(keys, c.originalKeys(j)...)
	remotes := slices.Clone(supplied.Remotes)
	for _, remote := range []string{c.remote, j.request.Fork} {
		if remote != "" && remote != "." && !slices.Contains(remotes, remote) {
			remotes = append(remotes, remote)
		}
	}
	results, failures := make([]refs.Found, len(remotes)), make([]error, len(remotes))
	_ = checks.Each(len(remotes), func(i int) error {
		results[i], failures[i] = refs.Fetch(c.repo, remotes[i], keys)
		return nil
	})
	if found.Found, err = refs.Read(c.repo, keys); err != nil {
		return found, err
	}
	found.Add(supplied.Files)
	for i, failure := range failures {
		found.Add(results[i])
		switch {
		case failure == nil:
		case i < len(supplied.Remotes):
			return found, failure
		case remotes[i] == c.remote:
			found.missed, found.notes = failure, append(found.notes, failure.Error())
		default:
			found.notes = append(found.notes, "the fork is private or gone, so a maintainer has to run `ownproof own` or `ownproof approve`: "+failure.Error())
		}
	}
	return found, nil
}

// originalKeys lists the commits of a request that the forge has since squashed or rebased.
// They are only more places to look in, so a failure loses no more than that.
func (c *Checkout) originalKeys(j *Judged) (keys []refs.Key) {
	if c.job.Kind == ForRequest || j.request.Number == 0 {
		return nil
	}
	commits, err := c.fetch(want{j.request.Head, j.request.Ref})
	if err != nil {
		return nil
	}
	j.request.Head = commits[0].ID
	ids, _ := c.repo.RevList(string(commits[0].ID), "^"+c.request.Base, "--")
	for _, id := range ids {
		if !slices.ContainsFunc(j.Case.Change.Commits, func(commit checks.Commit) bool { return commit.ID == id }) {
			keys = append(keys, refs.KeyOf(id))
		}
	}
	return keys
}

// nameApproval makes the approving command one that a maintainer can paste into any clone.
func (c *Checkout) nameApproval(j Judged) {
	if c.job.Kind != ForRequest {
		return
	}
	command := fmt.Sprintf("git fetch origin %s %s && %s --base %s --head %s", text.ShellWord(c.job.Target), j.request.Ref,
		engine.ApproveCommand, text.ShellWord("origin/"+c.job.Target), j.Report.Head)
	if j.request.Fork != "" {
		command += " --fork " + text.ShellWord(git.WithoutCredentials(j.request.Fork))
	}
	if i := slices.Index(j.Report.Next, engine.ApproveCommand); i >= 0 {
		j.Report.Next[i] = command
	}
}

// excuseCIRun drops the demand for a CI run of a change that the job's own run, on a later commit, includes.
func excuseCIRun(report *checks.Report) {
	count := len(report.Findings)
	report.Findings = slices.DeleteFunc(report.Findings, func(f checks.Finding) bool { return f.Rule == tests.NoCIRun })
	if len(report.Findings) < count {
		report.Verdict = checks.Pass
		for _, f := range report.Findings {
			report.Verdict = report.Verdict.Worse(f.Effect.Verdict())
		}
	}
}

// Sum is one report for a job: the worst change's, with all that the others found.
func Sum(all []Judged) *checks.Report {
	if len(all) == 0 {
		return &checks.Report{Verdict: checks.Pass, Result: checks.Result{Findings: []checks.Finding{}, Skipped: []checks.Skip{}},
			Target: "nothing", Risk: checks.Risk{Level: checks.Low}, Notes: []string{"a deleted ref holds nothing to check"}}
	} else if len(all) == 1 {
		return all[0].Report
	}
	worst := 0
	for i, j := range all {
		if j.Report.Verdict.AtLeast(all[worst].Report.Verdict) {
			worst = i
		}
	}
	sum := *all[worst].Report
	sum.Base, sum.Head = all[0].Report.Base, all[len(all)-1].Report.Head
	var parts []string
	for i, j := range all {
		r := j.Report
		name := r.Head.Short()
		if j.request.Number != 0 {
			name = j.request.String()
		}
		parts = append(parts, name+" "+string(r.Verdict))
		if i == worst {
			continue
		}
		sum.Files, sum.Commits = sum.Files+r.Files, sum.Commits+r.Commits
		sum.Findings, sum.Skipped = slices.Concat(sum.Findings, r.Findings), slices.Concat(sum.Skipped, r.Skipped)
		extend(&sum.Suppressed, r.Suppressed)
		extend(&sum.Rejected, r.Rejected)
		extend(&sum.Notes, r.Notes)
		extend(&sum.Capabilities.Added, r.Capabilities.Added)
		extend(&sum.Capabilities.Widened, r.Capabilities.Widened)
		extend(&sum.Capabilities.Narrowed, r.Capabilities.Narrowed)
		extend(&sum.Capabilities.Removed, r.Capabilities.Removed)
		extend(&sum.Dependencies.Added, r.Dependencies.Added)
		extend(&sum.Dependencies.Removed, r.Dependencies.Removed)
		extend(&sum.Dependencies.Upgraded, r.Dependencies.Upgraded)
		extend(&sum.Dependencies.Downgraded, r.Dependencies.Downgraded)
		extend(&sum.Dependencies.Changed, r.Dependencies.Changed)
	}
	sum.Sort()
	extend(&sum.Notes, []string{"judged one by one: " + strings.Join(parts, ", ") + "; risk, tests, ownership and digests are those of " + parts[worst]})
	return &sum
}

// extend appends without writing to the array that list shares with another report.
func extend[T any](list *[]T, more []T) { *list = append(slices.Clip(*list), more...) }
