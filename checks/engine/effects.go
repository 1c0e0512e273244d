package engine

import (
	"cmp"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy"
	"github.com/ownproof/ownproof/checks/secrets"
)

// ApproveCommand is what a maintainer runs to accept the findings that need it.
const ApproveCommand = `ownproof approve --reason "why this is fine"`

// decide gives each finding its effect, and sets aside those that the rules suppress.
func (r *Rules) decide(findings []checks.Finding, risk checks.Severity) (kept, suppressed []checks.Finding, err error) {
	kept = make([]checks.Finding, 0, len(findings))
	for _, f := range findings {
		byTarget, byChange := r.suppressions(f)
		if r.Unguarded {
			byTarget, byChange = cmp.Or(byTarget, byChange), ""
		}
		f.Effect, err = r.Policy.Effect(f, policy.Circumstances{Risk: risk, SelfAllowed: byChange != "", Configured: r.Effects[f.Rule]})
		if err != nil {
			return nil, nil, err
		}
		if reason := cmp.Or(byTarget, byChange); byTarget != "" || byChange != "" && f.Effect == checks.EffectAllow {
			f.Waiver = &checks.Waiver{Kind: checks.Suppressed, Was: f.Effect, Reason: secrets.Redact(reason), Strength: checks.Declared}
			f.Effect = checks.EffectAllow
			suppressed = append(suppressed, f)
			continue
		}
		switch {
		case byChange != "":
			f.Message += " This change suppresses it (" + secrets.Redact(byChange) + ")."
			f.Fix, f.Next = "A suppression counts once a maintainer has approved it.", ApproveCommand
		case f.Next == "" && f.Rule.Family() == checks.FamilySecret:
			f.Next = `if it is no secret: ownproof allow ` + string(f.Fingerprint) + ` --reason "why"`
		case f.Next == "" && f.Effect == checks.EffectApproval:
			f.Next = ApproveCommand
		}
		kept = append(kept, f)
	}
	return withoutEchoes(kept, suppressed), suppressed, nil
}

// echoed names the rule that says the same as this one when both are about one line.
func echoed(rule checks.RuleID) checks.RuleID {
	switch rule {
	case "OWNPROOF-TEST-018":
		return "OWNPROOF-FLOW-007"
	case "OWNPROOF-SUPPLY-007":
		return "OWNPROOF-FLOW-005"
	}
	return ""
}

// withoutEchoes drops each finding that repeats another, unless policy takes it more gravely.
// Suppressing the one that was shown does not bring the other out.
func withoutEchoes(kept, suppressed []checks.Finding) []checks.Finding {
	type said struct {
		rule checks.RuleID
		path string
		line int
	}
	effects := map[said]checks.Effect{}
	for _, f := range suppressed {
		effects[said{f.Rule, f.Path, f.Line}] = f.Waiver.Was
	}
	for _, f := range kept {
		effects[said{f.Rule, f.Path, f.Line}] = f.Effect
	}
	return slices.DeleteFunc(kept, func(f checks.Finding) bool {
		effect, found := effects[said{echoed(f.Rule), f.Path, f.Line}]
		return found && effect.Verdict().AtLeast(f.Effect.Verdict())
	})
}

// suppressions returns the reasons for which the target, and the change itself, call f a false alarm.
func (r *Rules) suppressions(f checks.Finding) (byTarget, byChange string) {
	if f.AboutEvidence || f.Rule.Family() == checks.FamilyGate && f.Rule != pastLimit.ID {
		return "", ""
	}
	reason := func(list []Suppression) string {
		if i := slices.IndexFunc(list, func(s Suppression) bool { return s.Fingerprint == f.Fingerprint }); i >= 0 {
			return list[i].Reason
		}
		return ""
	}
	byTarget, byChange = reason(r.Allow), reason(r.Proposed.Allow)
	if byChange == "" && f.InlineAllow {
		byChange = "a comment on its line"
	}
	return byTarget, byChange
}

type evidenceKind string

const (
	testEvidence      evidenceKind = "test"
	ownershipEvidence evidenceKind = "ownership"
)

// shortfall is the fingerprint of each finding that one kind of evidence falls
// short by this much. Sharing it keeps further evidence, which can change the
// rule that is reported, from undoing an approval.
func shortfall(kind evidenceKind, effect checks.Effect, patch checks.Digest) checks.Fingerprint {
	return checks.Fingerprint(checks.Sum("shortfall/v1", string(kind), string(effect), string(patch))[:checks.FingerprintLength])
}

// applyApprovals lifts the stopping findings that a maintainer has accepted.
// It returns a note for each approval that names one and does not count.
func (r *Rules) applyApprovals(report *checks.Report, testimony []checks.Testimony) (notes []string) {
	findings, owners := report.Findings, report.Ownership.Owners
	for _, t := range testimony {
		own := t.Signer.Author || slices.Contains(owners, t.Signer.Name)
		refusal := r.approvalRefusal(t, own)
		for _, approval := range t.Approvals {
			waives := slices.Clone(approval.Waives)
			for _, kind := range []evidenceKind{testEvidence, ownershipEvidence} {
				// Whoever accepted no evidence at all accepts weak evidence too.
				if slices.Contains(waives, shortfall(kind, checks.EffectBlock, report.PatchDigest)) {
					waives = append(waives, shortfall(kind, checks.EffectApproval, report.PatchDigest))
				}
			}
			for i := range findings {
				f, named := &findings[i], approval.Fingerprints
				if f.AboutEvidence {
					named = waives
				}
				if !f.Stops() || !slices.Contains(named, f.Fingerprint) {
					continue
				}
				if refusal != "" {
					notes = append(notes, "the approval by "+t.Signer.Name+" does not count: "+refusal)
					continue
				}
				f.Waiver = &checks.Waiver{
					Kind: checks.Approved, Was: f.Effect, By: t.Signer.Name, Reason: secrets.Redact(approval.Reason),
					Self: own, Strength: t.StrengthOf(approval.Digest()),
				}
				if f.Effect == checks.EffectBlock {
					f.Waiver.Kind = checks.Waived
				}
				f.Effect, f.Next = checks.EffectAllow, ""
			}
		}
	}
	return slices.Compact(notes)
}

// ApprovalRefusal says why this signer cannot approve a change with these owners, or returns "".
func (r *Rules) ApprovalRefusal(t checks.Testimony, owners []string) string {
	return r.approvalRefusal(t, t.Signer.Author || slices.Contains(owners, t.Signer.Name))
}

func (r *Rules) approvalRefusal(t checks.Testimony, own bool) string {
	switch {
	case t.Signer.Standing == checks.Unauthenticated && t.Local:
		return ""
	case t.Signer.Standing == checks.Unauthenticated:
		return "the default branch enrols no maintainer yet"
	case t.Signer.Standing != checks.Enrolled || t.Signer.Role != checks.Maintainer:
		return "the default branch does not enrol them as a maintainer"
	case own && r.Maintainers > 1:
		return "the change is their own, and there is another maintainer to ask"
	}
	return ""
}
