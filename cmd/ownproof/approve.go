package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/hooks/quiz"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

// approval is one run of `approve`, and its JSON.
type approval struct {
	request gate.Request
	venue   quiz.Venue
	reason  string
	remote  string
	fork    string
	waive   cli.Strings

	Approved []checks.Finding `json:"approved"`
	// Remaining lists what still stops the change.
	Remaining []checks.Finding `json:"remaining"`
	Refs      []string         `json:"evidence_refs"`
}

func approveCommand() *cli.Command {
	a := &approval{}
	return &cli.Command{
		Name: "approve", Summary: "As a maintainer, sign off on the findings that need approval",
		Help: "The approval names the findings as they are now, and lapses when they change. It is published at once.\n" +
			"A blocking finding is overridden only if --waive names it, and is then shown as a waiver.",
		Flags: func(fs *flag.FlagSet) {
			rangeFlags(fs, &a.request)
			pageFlags(fs, &a.venue)
			fs.StringVar(&a.reason, "reason", "", "why this is fine, as `TEXT`")
			fs.StringVar(&a.remote, "remote", "", "publish to `REMOTE` instead of the target's")
			fs.StringVar(&a.fork, "fork", "", "also read the contributor's evidence from `URL`")
			fs.Var(&a.waive, "waive", "also waive the blocks of a `RULE` or fingerprint, or all; can be repeated")
		},
		Run: a.run,
	}
}

func (a *approval) run(ctx context.Context, env *cli.Env, _ []string) (cli.Reply, error) {
	if strings.TrimSpace(a.reason) == "" {
		return cli.Reply{}, cli.Usagef(`approve needs --reason "why this is fine"`)
	}
	m, c, err := loadCase(ctx, env, a.request)
	if err != nil {
		return cli.Reply{}, err
	}
	remotes, err := m.Remotes(c)
	if err != nil {
		return cli.Reply{}, err
	}
	lookup := local.Lookup{Remotes: remotes, Always: true}
	if a.fork != "" {
		lookup.Remotes = append(slices.Clip(remotes), a.fork)
	}
	before, err := m.Judge(c, lookup)
	if err != nil {
		return cli.Reply{}, err
	}
	for _, name := range a.waive {
		if name != "all" && !slices.ContainsFunc(before.Report.Findings, func(f checks.Finding) bool { return isNamed(name, f) }) {
			return cli.Reply{}, checks.Failf(checks.Invalid, "give a rule or fingerprint that `ownproof check` shows, or all", "--waive %s matches no finding of this change", name)
		}
	}
	record := a.choose(before.Report, c)
	if len(record.Fingerprints)+len(record.Waives) == 0 {
		advice{Gate: m.Gate, request: a.request}.fit(before.Report)
		return a.nothingToApprove(before.Report)
	}
	if err := a.vouch(ctx, env, m, before, &record); err != nil {
		return cli.Reply{}, err
	}
	if err := m.Record(checks.Claims{Approvals: []checks.Approval{record}}); err != nil {
		return cli.Reply{}, err
	}
	after, err := m.Judge(c, local.Lookup{Given: local.AsFound(before.Others)})
	if err != nil {
		return cli.Reply{}, err
	}
	advice{Gate: m.Gate, request: a.request}.fit(after.Report)
	a.Approved, a.Remaining = []checks.Finding{}, []checks.Finding{}
	for _, f := range after.Report.Findings {
		if f.Stops() {
			a.Remaining = append(a.Remaining, f)
		} else if slices.Contains(slices.Concat(record.Fingerprints, record.Waives), f.Fingerprint) {
			a.Approved = append(a.Approved, f)
		}
	}
	remote := cmp.Or(a.remote, c.Target.Remote, cli.Arg(remotes, 0, ""))
	if remote != "" {
		a.Refs, err = m.PublishNow(ctx, remote, local.Delivery{Outcome: after})
	}
	return cli.Say(checks.Pass, a, func(p *render.Printer) {
		p.Findings(slices.Concat(a.Approved, a.Remaining))
		p.Linef("%s %s; the verdict is now %s", render.Green("approved"), text.Count(len(a.Approved), "finding"), render.Verdict(after.Report.Verdict))
		printPublished(p, m, a.request, remote, a.Refs)
	}), err
}

// isNamed reports whether name is f's fingerprint, or its rule's id or name.
func isNamed(name string, f checks.Finding) bool {
	return name == string(f.Fingerprint) || strings.EqualFold(name, string(f.Rule)) || name == f.Name
}

// choose names what needs approval, and the blocks that --waive asks for.
func (a *approval) choose(report *checks.Report, c *gate.Case) checks.Approval {
	record := checks.Approval{
		Reason: secrets.Redact(a.reason), Time: time.Now().UTC().Truncate(time.Second),
		Patch: report.PatchDigest, Target: c.Target.Branch, Fingerprints: []checks.Fingerprint{},
	}
	for _, f := range report.Findings {
		waived := slices.ContainsFunc(a.waive, func(name string) bool { return name == "all" || isNamed(name, f) })
		switch {
		case !f.Stops() || f.Effect == checks.EffectBlock && !waived:
		case f.AboutEvidence:
			record.Waives = append(record.Waives, f.Fingerprint)
		default:
			record.Fingerprints = append(record.Fingerprints, f.Fingerprint)
		}
	}
	return record
}

func (a *approval) nothingToApprove(report *checks.Report) (cli.Reply, error) {
	a.Approved = []checks.Finding{}
	a.Remaining = slices.DeleteFunc(slices.Clone(report.Findings), func(f checks.Finding) bool { return !f.Stops() })
	if len(a.Remaining) == 0 {
		return cli.Say(checks.Pass, a, func(p *render.Printer) { p.Linef("Nothing in this change needs approval.") }), nil
	}
	hint := "mend that, or override it by adding --waive " + string(a.Remaining[0].Rule)
	if a.Remaining[0].AboutEvidence && a.request.Head != "" && a.fork == "" {
		hint = "if the change comes from a fork, add --fork URL to read its evidence; otherwise " + hint
	}
	return cli.Say(checks.Block, a, func(p *render.Printer) { p.Findings(a.Remaining) }),
		checks.Failf(checks.Block, hint, "nothing needs approval, but the change is blocked")
}

// vouch checks that this user may approve, and has them confirm with their passkey if they have one.
func (a *approval) vouch(ctx context.Context, env *cli.Env, m *local.Machine, judged *local.Outcome, record *checks.Approval) error {
	self, err := m.Self(judged.Case)
	if err != nil {
		return err
	}
	if refusal := judged.Case.Rules.ApprovalRefusal(checks.Testimony{Signer: self, Local: true}, judged.Report.Ownership.Owners); refusal != "" {
		return checks.Failf(checks.NeedsApproval, "ask a maintainer in .ownproof/signers.toml to run this", "%s cannot approve this change: %s", self.Name, refusal)
	}
	if self.Standing == checks.Unauthenticated {
		env.Err.Linef("note: the default branch enrols no maintainer yet, so this counts on your machine but not on the server")
	}
	if len(self.Passkeys) == 0 {
		return nil
	}
	pledge := quiz.Pledge{Digest: record.Digest(), Facts: []string{"Reason: " + record.Reason}}
	for _, f := range judged.Report.Findings {
		if slices.Contains(slices.Concat(record.Fingerprints, record.Waives), f.Fingerprint) {
			pledge.Facts = append(pledge.Facts, strings.TrimSpace(fmt.Sprintf("%s %s: %s", render.Place(f), f.Rule, f.Message)))
		}
	}
	pledge.Title = "Approve " + text.Count(len(pledge.Facts)-1, "finding") + "?"
	a.venue.Out = env.Err
	record.Assertion, err = quiz.Assert(ctx, a.venue, self.Passkeys, pledge)
	return err
}
