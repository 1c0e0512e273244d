package engine

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/checks/patch"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/checks/supply"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/checks/tests/weakened"
	"github.com/ownproof/ownproof/internal/version"
)

// Evaluate judges a change. It is [Analyse] and [Analysis.Judge] in one step.
func Evaluate(change *checks.Change, rules *Rules, evidence checks.Evidence) (*checks.Report, error) {
	analysis, err := Analyse(change, rules)
	if err != nil {
		return nil, err
	}
	return analysis.Judge(evidence)
}

// Analysis is all that can be recomputed from the commits. It can be judged
// again and again as evidence comes in.
type Analysis struct {
	change *checks.Change
	rules  *Rules
	report checks.Report
}

// Risk is the change's risk.
func (a *Analysis) Risk() checks.Risk { return a.report.Risk }

// Findings lists what was found without looking at evidence, each with its effect.
func (a *Analysis) Findings() []checks.Finding { return a.report.Findings }

// Analyse runs every check that needs no evidence.
func Analyse(change *checks.Change, rules *Rules) (*Analysis, error) {
	checks.ReadEdits(change.Files)
	var dependencies checks.DependencyDiff
	var code patch.Reading
	s, err := scan(change, rules,
		func() (result checks.Result, err error) {
			dependencies, result, err = supply.Check(change)
			return result, err
		},
		func() (checks.Result, error) {
			findings, err := tests.RunnerFindings(change, rules.Tests)
			return checks.Result{Findings: append(findings, gateFindings(change, rules)...)}, err
		},
		func() (_ checks.Result, err error) {
			code, err = patch.Read(change, rules.Risk)
			return checks.Result{}, err
		},
		func() (checks.Result, error) { return weakened.Check(change, rules.Risk.Settings) },
		func() (checks.Result, error) {
			_, err := change.PatchDigest()
			return checks.Result{}, err
		},
	)
	if err != nil {
		return nil, err
	}
	live := slices.DeleteFunc(slices.Clone(s.secrets), func(f checks.Finding) bool {
		byTarget, byChange := rules.suppressions(f)
		return byTarget != "" || byChange != ""
	})
	risk, result := code.Assess(live)
	s.Add(result)
	s.finish(change)
	risk.Reasons = append([]checks.RiskReason{}, risk.Reasons...)

	report := checks.Report{
		Base: change.BaseID, Head: change.HeadID, Files: len(change.Files), Commits: len(change.Commits),
		PolicyDigest: rules.Digest(), Result: s.Result, Risk: risk, Capabilities: s.capabilities, Dependencies: dependencies,
	}
	if report.PatchDigest, err = change.PatchDigest(); err != nil {
		return nil, err
	}
	if report.Findings, report.Suppressed, err = rules.decide(s.Findings, risk.Level); err != nil {
		return nil, err
	}
	if report.EvaluationDigest, err = evaluationDigest(&report); err != nil {
		return nil, err
	}
	return &Analysis{change: change, rules: rules, report: report}, nil
}

func evaluationDigest(r *checks.Report) (checks.Digest, error) {
	recomputed, err := json.Marshal(struct {
		Risk         checks.Risk
		Capabilities checks.CapabilityDiff
		Dependencies checks.DependencyDiff
		Skipped      []checks.Skip
	}{r.Risk, r.Capabilities, r.Dependencies, r.Skipped})
	parts := []string{"evaluation/v1", version.RuleSet, string(r.PatchDigest), string(r.PolicyDigest), string(recomputed)}
	for _, f := range slices.Concat(r.Findings, r.Suppressed) {
		parts = append(parts, string(f.Fingerprint), string(f.Effect), strconv.Itoa(f.Line))
	}
	return checks.Sum(parts...), err
}

// Judge weighs the evidence and gives the verdict.
func (a *Analysis) Judge(evidence checks.Evidence) (*checks.Report, error) {
	report := a.report
	report.Rejected = evidence.Rejected

	var testFindings, ownFindings []checks.Finding
	var err error
	outdated := checks.Testimony{Local: true, Claims: checks.Claims{Tests: evidence.Outdated}}
	report.Tests, testFindings, err = weigh(a, testEvidence, evidence.Testimony, func(testimony []checks.Testimony) (checks.Tests, []checks.Finding, error) {
		return tests.Judge(a.change, a.rules.Tests, report.Risk, append(slices.Clip(testimony), outdated))
	}, checks.Enrolled, checks.CI)
	if err != nil {
		return nil, err
	}
	report.Ownership, ownFindings, err = weigh(a, ownershipEvidence, evidence.Testimony, func(testimony []checks.Testimony) (checks.Ownership, []checks.Finding, error) {
		return ownership.Judge(a.change, a.rules.Ownership, report.Risk, evidence.Merged, testimony)
	}, checks.Enrolled, checks.ForgeKey)
	if err != nil {
		return nil, err
	}
	report.Findings = slices.Concat(report.Findings, testFindings, ownFindings)
	if report.Findings == nil {
		report.Findings = []checks.Finding{}
	}
	report.Notes = a.rules.applyApprovals(&report, evidence.Testimony)

	report.Verdict = verdictOf(report.Findings)
	if len(evidence.Rejected) > 0 && slices.ContainsFunc(report.Findings, func(f checks.Finding) bool {
		return f.AboutEvidence && f.Effect == checks.EffectBlock
	}) {
		report.Verdict = checks.Unverified
	}
	report.Ownership.AgentMayPushMergeRequest = !report.Verdict.AtLeast(checks.Block)
	report.Next = nextCommands(report.Findings)
	for _, t := range evidence.Testimony {
		if !slices.ContainsFunc(report.Signers, func(s checks.Signer) bool { return s.Name == t.Signer.Name && s.Key == t.Signer.Key }) {
			report.Signers = append(report.Signers, t.Signer)
		}
		for _, seen := range t.Observed {
			if !t.Local && t.Signer.Standing != checks.CI {
				seen.Strength = checks.Declared
			}
			if seen.Resource = secrets.Redact(seen.Resource); !slices.Contains(report.Observed, seen) {
				report.Observed = append(report.Observed, seen)
			}
		}
	}
	return &report, nil
}

// weigh judges one kind of evidence by the signers whose standing counts for
// it. Where that falls short and a key of weaker standing makes up for it, the
// claim is accepted with a finding that says so.
func weigh[Status any](a *Analysis, kind evidenceKind, testimony []checks.Testimony,
	judge func([]checks.Testimony) (Status, []checks.Finding, error), counts ...checks.Standing,
) (Status, []checks.Finding, error) {
	var trusted, weak []checks.Testimony
	for _, t := range testimony {
		switch standing := t.Signer.Standing; {
		case slices.Contains(counts, standing), standing == checks.Unauthenticated && t.Local:
			trusted = append(trusted, t)
		case standing != checks.CI:
			weak = append(weak, t)
		}
	}
	decided := func(findings []checks.Finding) ([]checks.Finding, error) {
		for i := range findings {
			findings[i].AboutEvidence = true
		}
		findings, _, err := a.rules.decide(findings, a.report.Risk.Level)
		for i, f := range findings {
			if f.Stops() {
				findings[i].Fingerprint = shortfall(kind, f.Effect, a.report.PatchDigest)
			}
		}
		return findings, err
	}
	status, findings, err := judge(trusted)
	if err == nil {
		findings, err = decided(findings)
	}
	if err != nil || len(weak) == 0 {
		return status, findings, err
	}
	weakStatus, weakFindings, err := judge(slices.Concat(trusted, weak))
	if err == nil {
		weakFindings, err = decided(weakFindings)
	}
	if err != nil {
		return status, nil, err
	}
	if before := verdictOf(findings); verdictOf(weakFindings).AtLeast(before) || !before.AtLeast(checks.NeedsApproval) {
		// Nothing rests on the weak signers. With nobody enrolled they are as good as any.
		if weak[0].Signer.Standing == checks.Unauthenticated {
			return weakStatus, weakFindings, nil
		}
		return status, findings, nil
	}
	caveat, err := decided([]checks.Finding{a.weakSignerFinding(kind, weak)})
	return weakStatus, append(weakFindings, caveat...), err
}

func (a *Analysis) weakSignerFinding(kind evidenceKind, weak []checks.Testimony) checks.Finding {
	var names []string
	for _, t := range weak {
		names = append(names, t.Signer.Name)
	}
	slices.Sort(names)
	who := strings.Join(slices.Compact(names), ", ")
	if weak[0].Signer.Standing == checks.Unauthenticated {
		return unauthenticated.Finding("", 0, "The "+string(kind)+" evidence is unauthenticated: nothing says who holds "+who+".", string(kind), string(a.report.PatchDigest))
	}
	return strangerSigned.Finding("", 0, "The "+string(kind)+" evidence is signed by "+who+", which is not enrolled for that.", string(kind), string(a.report.PatchDigest))
}

// nextCommands lists what would unblock the change: evidence first, and the approval of the finished change last.
func nextCommands(findings []checks.Finding) []string {
	var next []string
	approve := false
	for _, f := range findings {
		approve = approve || f.Effect == checks.EffectApproval
		if f.Effect == checks.EffectBlock && f.AboutEvidence && f.Next != "" && !slices.Contains(next, f.Next) {
			next = append(next, f.Next)
		}
	}
	if approve {
		next = append(next, ApproveCommand)
	}
	return next
}
