package policy

import (
	_ "embed"
	"sync"

	"github.com/cedar-policy/cedar-go"

	"github.com/ownproof/ownproof/checks"
)

//go:embed findings.cedar
var findingsPolicy []byte

var builtinFindings = sync.OnceValues(func() (Set, error) { return Parse(Source{Path: "built-in", Text: findingsPolicy}) })

// Circumstances is what a policy knows beside the finding itself.
type Circumstances struct {
	// Risk is the change's level; [checks.Info] in a scan, which scores none.
	Risk checks.Severity
	// SelfAllowed is set when the change adds a suppression for the finding.
	SelfAllowed bool
	// Configured is the effect that the config gives the rule, if any. It replaces the built-in one.
	Configured checks.Effect
}

// Effect decides a finding's effect. It starts from the built-in or configured
// one; a permit in s replaces that, and a forbid in s sets a floor under it.
func (s Set) Effect(f checks.Finding, c Circumstances) (checks.Effect, error) {
	builtin, err := builtinFindings()
	if err != nil {
		return "", err
	}
	resource := cedar.NewEntityUID("Finding", cedar.String(f.Fingerprint))
	entities := cedar.EntityMap{resource: {UID: resource, Attributes: cedar.NewRecord(cedar.RecordMap{
		"rule": cedar.String(f.Rule), "family": cedar.String(f.Rule.Family()), "name": cedar.String(f.Name),
		"severity": cedar.String(f.Severity), "path": cedar.String(f.Path), "strength": cedar.String(f.Strength),
		"serious": cedar.Boolean(f.Serious), "about_evidence": cedar.Boolean(f.AboutEvidence),
		"self_allowed": cedar.Boolean(c.SelfAllowed),
	})}}
	request := cedar.Request{
		Principal: cedar.NewEntityUID("Change", "this"), Action: mergeAction, Resource: resource,
		Context: cedar.NewRecord(cedar.RecordMap{"risk": cedar.String(c.Risk)}),
	}
	effect := c.Configured
	if effect == "" {
		if _, effect, err = gravest(builtin.Findings, entities, request); err != nil {
			return "", err
		}
	}
	permitted, floor, err := gravest(s.Findings, entities, request)
	if permitted != "" {
		effect = permitted
	}
	return graver(graver(checks.EffectAllow, effect), floor), err
}

// gravest returns the gravest effect among the permits that apply, and among the forbids; "" where none does.
func gravest(policies cedar.PolicyMap, entities cedar.EntityMap, request cedar.Request) (permitted, forbidden checks.Effect, err error) {
	ids, err := Matching(policies, entities, request)
	for _, id := range ids {
		if policy := policies[id]; policy.Effect() == cedar.Permit {
			permitted = graver(permitted, effectOf(policy))
		} else {
			forbidden = graver(forbidden, effectOf(policy))
		}
	}
	return permitted, forbidden, err
}

func graver(a, b checks.Effect) checks.Effect {
	if a == "" || b != "" && b.Verdict().AtLeast(a.Verdict()) {
		return b
	}
	return a
}

func effectOf(policy *cedar.Policy) checks.Effect {
	if effect, annotated := policy.Annotations()["effect"]; annotated {
		return checks.Effect(effect)
	}
	if policy.Effect() == cedar.Permit {
		return checks.EffectAllow
	}
	return checks.EffectBlock
}
