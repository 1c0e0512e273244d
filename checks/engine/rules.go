// Package engine is the one evaluation: a change, the target's rules and the
// evidence give a report. It reads no clock, network, environment or work tree.
package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/agents"
	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/checks/patch"
	"github.com/ownproof/ownproof/checks/policy"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/checks/supply"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/checks/tests/weakened"
	"github.com/ownproof/ownproof/checks/workflows"
)

// Settings is the part of the config that affects the verdict.
type Settings struct {
	Risk      patch.Settings     `toml:"risk" json:"risk"`
	Ownership ownership.Settings `toml:"ownership" json:"ownership"`
	Tests     tests.Settings     `toml:"tests" json:"tests"`
	Secrets   secrets.Settings   `toml:"secrets" json:"secrets"`
	// Effects replaces the built-in effect of the rules that it names.
	Effects map[checks.RuleID]checks.Effect `toml:"rules,omitempty" json:"rules,omitempty"`
	Allow   []Suppression                   `toml:"allow,omitempty" json:"allow,omitempty"`
}

// Suppression marks one finding as a false alarm.
type Suppression struct {
	Fingerprint checks.Fingerprint `toml:"fingerprint" json:"fingerprint"`
	Reason      string             `toml:"reason" json:"reason"`
}

// Validate checks that s names a finding and says why.
func (s Suppression) Validate() error {
	if len(s.Fingerprint) != checks.FingerprintLength || strings.Trim(string(s.Fingerprint), "0123456789abcdef") != "" {
		return fmt.Errorf("%q is not a fingerprint, which has %d hex digits", s.Fingerprint, checks.FingerprintLength)
	}
	if strings.TrimSpace(s.Reason) == "" {
		return fmt.Errorf("the suppression of %s has no reason", s.Fingerprint)
	}
	return nil
}

// DefaultSettings is what applies where a repository has no config.
func DefaultSettings() Settings {
	return Settings{
		Risk: patch.DefaultSettings(), Ownership: ownership.DefaultSettings(),
		Tests: tests.DefaultSettings(), Secrets: secrets.DefaultSettings(),
	}
}

// Validate returns every setting that is wrong.
func (s Settings) Validate() []error {
	problems := []error{s.Risk.Validate(), s.Ownership.Validate(), s.Tests.Validate(), s.Secrets.Validate()}
	for id, effect := range s.Effects {
		if rule, known := FindRule(string(id)); !known || rule.ID != id {
			problems = append(problems, fmt.Errorf("rules: no rule has the id %q; `ownproof explain` lists them", id))
		} else if effect.Verdict() == checks.Error {
			problems = append(problems, fmt.Errorf("rules.%s is allow, warn, approval or block, not %q", id, effect))
		}
	}
	for _, suppression := range s.Allow {
		problems = append(problems, suppression.Validate())
	}
	return slices.DeleteFunc(problems, func(err error) bool { return err == nil })
}

// Rules is what judges a change. All of it comes from the target branch, except Proposed.
type Rules struct {
	Settings
	Policy  policy.Set
	Scanner *secrets.Scanner
	// Digest covers the settings and the policy.
	Digest func() checks.Digest
	// Adopted is set when the target has rules of its own. Until then, creating them only warns.
	Adopted bool
	// Maintainers counts the enrolled maintainers; a sole one may approve their own change.
	Maintainers int
	// Unguarded is set when there is no target apart from what is being scanned,
	// so that its own suppressions are the rules.
	Unguarded bool
	Proposed  Proposal
}

// Proposal is what the change itself says about the rules. It never loosens them.
type Proposal struct {
	Allow  []Suppression
	Broken map[string]error // by path
}

// Catalogue lists every rule, sorted by id.
func Catalogue() []checks.Rule {
	rules := slices.Concat(
		agents.Rules(),
		gateRules(),
		ownership.Rules(),
		patch.Rules(),
		secrets.Rules(),
		supply.Rules(),
		tests.Rules(),
		weakened.Rules(),
		workflows.Rules(),
	)
	slices.SortFunc(rules, func(a, b checks.Rule) int { return strings.Compare(string(a.ID), string(b.ID)) })
	return rules
}

// FindRule looks a rule up by its name or its id, in any case, with or without "OWNPROOF-".
func FindRule(name string) (checks.Rule, bool) {
	for _, rule := range Catalogue() {
		if id := string(rule.ID); strings.EqualFold(id, name) || strings.EqualFold(id, "OWNPROOF-"+name) || strings.EqualFold(rule.Name, name) {
			return rule, true
		}
	}
	return checks.Rule{}, false
}
