package githook

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
)

// Push is one run of the pre-push hook.
type Push struct {
	Remote  string // its name, or the URL as typed
	URL     string
	Updates []git.Update
	// Fill, if set, tries to supply the evidence that a stopped change lacks.
	Fill func(stopping []checks.Finding, outcome *local.Outcome) error
}

// FromFramework rebuilds a push from the variables of the pre-commit framework, which
// keeps the input to itself and reports only the first ref. It reports false outside it.
func FromFramework() (push Push, ok bool) {
	push = Push{Remote: os.Getenv("PRE_COMMIT_REMOTE_NAME"), URL: os.Getenv("PRE_COMMIT_REMOTE_URL")}
	local, remote := os.Getenv("PRE_COMMIT_LOCAL_BRANCH"), os.Getenv("PRE_COMMIT_REMOTE_BRANCH")
	push.Updates = []git.Update{{
		Source: local, New: checks.ObjectID(cmp.Or(os.Getenv("PRE_COMMIT_TO_REF"), local)),
		Ref: remote, Old: checks.ObjectID(os.Getenv("PRE_COMMIT_FROM_REF")),
	}}
	return push, push.URL != "" && local != "" && remote != ""
}

// Pushed is the judgement of one ref.
type Pushed struct {
	Ref     string         `json:"ref"`
	Verdict checks.Verdict `json:"verdict"`
	Stopped bool           `json:"stopped"`
	// A branch has a Report. Any other ref, such as a tag, is only scanned.
	Report *checks.Report `json:"report,omitempty"`
	Scan   *engine.Scan   `json:"scan,omitempty"`

	outcome *local.Outcome
}

// PushResult is the judgement of a whole push.
type PushResult struct {
	Refs     []Pushed `json:"refs"`
	Stopped  bool     `json:"stopped"`
	Evidence []string `json:"evidence_refs,omitempty"`
	// Undelivered is why the evidence did not reach the remote. That does not stop the push.
	Undelivered error `json:"-"`
}

// Verdict is the worst of the refs'.
func (r *PushResult) Verdict() checks.Verdict {
	verdict := checks.Pass
	if r.Undelivered != nil {
		verdict = checks.Warn
	}
	for _, ref := range r.Refs {
		verdict = verdict.Worse(ref.Verdict)
	}
	return verdict
}

const branchPrefix = "refs/heads/"

// Run judges each ref and, if none is stopped, sends the evidence ahead of them.
func (p Push) Run(ctx context.Context, m *local.Machine) (*PushResult, error) {
	destination, err := p.destination(m)
	if err != nil {
		return nil, err
	}
	result := &PushResult{Refs: []Pushed{}}
	var deliveries []local.Delivery
	// Branches first, so that a tag on one of them is not scanned again.
	var branches, others []git.Update
	for _, update := range p.Updates {
		if strings.HasPrefix(update.Ref, branchPrefix) {
			branches = append(branches, update)
		} else {
			others = append(others, update)
		}
	}
	for _, update := range slices.Concat(branches, others) {
		if git.IsZero(update.New) {
			continue
		}
		judge := p.scanRef
		branch, isBranch := strings.CutPrefix(update.Ref, branchPrefix)
		if isBranch {
			judge = p.judgeBranch
		}
		pushed, err := judge(m, destination, update)
		if err != nil {
			return nil, err
		}
		result.Refs, result.Stopped = append(result.Refs, pushed), result.Stopped || pushed.Stopped
		if isBranch {
			deliveries = append(deliveries, local.Delivery{Outcome: pushed.outcome, Branch: branch, Holds: update.Old})
			destination.judged = append(destination.judged, update.New)
		}
	}
	if len(p.Updates) == 0 {
		deliveries, result.Undelivered = upToDate(m, destination)
	}
	if !result.Stopped && len(deliveries) > 0 && !isDryRun() {
		result.Evidence, result.Undelivered = m.Publish(ctx, p.URL, deliveries, false)
	}
	return result, ctx.Err()
}

// upToDate finds evidence for the current branch that was made after the branch was pushed.
func upToDate(m *local.Machine, to *destination) ([]local.Delivery, error) {
	if !m.Ledger.Exists() || to.name == "" {
		return nil, nil
	}
	branch, err := m.Repo.Branch()
	if err != nil || branch == "" {
		return nil, err
	}
	pushed, err := m.Repo.Lookup("refs/remotes/" + to.name + "/" + branch)
	if err != nil || !pushed.Exists() {
		return nil, err
	}
	c, err := m.Load(gate.Request{Head: string(pushed.ID), Branch: branch, Remote: to.name})
	if err != nil {
		return nil, err
	}
	outcome, err := m.Judge(c, local.Lookup{})
	if err != nil {
		return nil, err
	}
	return []local.Delivery{{Outcome: outcome, Branch: branch, Holds: pushed.ID}}, nil
}

func (p Push) judgeBranch(m *local.Machine, to *destination, update git.Update) (Pushed, error) {
	request, straight, err := to.request(m, update)
	if err != nil {
		return Pushed{}, err
	}
	c, err := m.Load(request)
	if err != nil {
		return Pushed{}, err
	}
	lookup, err := to.lookup(m, c, update)
	if err != nil {
		return Pushed{}, err
	}
	lookup.Lacking = func(report *checks.Report) bool {
		// A rewritten branch also has to carry along what others signed for it.
		return len(stopping(report, c, straight)) > 0 || len(lookup.Commits) > 0 && report.Verdict.AtLeast(checks.NeedsApproval)
	}
	outcome, err := m.Judge(c, lookup)
	if err != nil {
		return Pushed{}, err
	}
	stops := stopping(outcome.Report, c, straight)
	// Nobody should sit a quiz for a change that a secret will stop anyway.
	if p.Fill != nil && len(stops) > 0 && !slices.ContainsFunc(stops, func(f checks.Finding) bool { return !f.AboutEvidence && f.Effect == checks.EffectBlock }) {
		if err := p.Fill(stops, outcome); err != nil {
			return Pushed{}, err
		}
		if outcome, err = m.Judge(c, local.Lookup{}); err != nil {
			return Pushed{}, err
		}
		stops = stopping(outcome.Report, c, straight)
	}
	report := outcome.Report
	return Pushed{Ref: update.Ref, Verdict: report.Verdict, Stopped: len(stops) > 0, Report: report, outcome: outcome}, nil
}

// stopping returns the findings that stop the push. On its way to the target a
// change may still get an approval, a CI run and, if the config says so, an owner.
func stopping(report *checks.Report, c *gate.Case, straight bool) []checks.Finding {
	return slices.DeleteFunc(slices.Clone(report.Findings), func(f checks.Finding) bool {
		later := f.Effect == checks.EffectApproval || f.Rule == tests.NoCIRun ||
			f.Rule.Family() == checks.FamilyOwn && c.Rules.Ownership.Local != ownership.Block
		return !f.Stops() || later && !straight
	})
}

// scanRef scans the commits that the remote lacks, and an annotated tag's message.
func (p Push) scanRef(m *local.Machine, to *destination, update git.Update) (Pushed, error) {
	head, err := m.Repo.Lookup(string(update.New))
	if err != nil {
		return Pushed{}, err
	}
	if !head.Exists() {
		return Pushed{}, checks.Failf(checks.Error, "read it yourself, then push it with --no-verify", "%s is not a commit, and cannot be checked", update.Source)
	}
	ids, err := to.lacks(m.Repo, head.ID, to.judged...)
	if err != nil {
		return Pushed{}, err
	}
	scan, _, err := m.ScanHistory(gate.Request{Remote: to.name}, gate.History{Commits: ids, Base: head, Head: head, Tag: update.New})
	if err != nil {
		return Pushed{}, err
	}
	return Pushed{Ref: update.Ref, Verdict: scan.Verdict, Stopped: scan.Verdict.AtLeast(checks.Block), Scan: scan}, nil
}
