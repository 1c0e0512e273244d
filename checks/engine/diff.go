package engine

import (
	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/agents"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/checks/supply"
	"github.com/ownproof/ownproof/checks/supply/component"
)

// TrustDiff is what agents and dependencies may newly do. No evidence is weighed, so no approval lifts a finding.
type TrustDiff struct {
	Verdict checks.Verdict `json:"-"`
	checks.Result
	Suppressed   []checks.Finding      `json:"suppressed,omitempty"`
	Capabilities checks.CapabilityDiff `json:"capabilities"`
	Dependencies checks.DependencyDiff `json:"dependencies"`
}

// DiffChange gives the trust diff of a change.
func DiffChange(change *checks.Change, rules *Rules) (*TrustDiff, error) {
	s := &scanned{}
	var err error
	if s.Result, s.capabilities, err = agents.Check(change); err != nil {
		return nil, err
	}
	dependencies, result, err := supply.Check(change)
	if err != nil {
		return nil, err
	}
	s.Add(result)
	return s.trustDiff(change, rules, dependencies)
}

// Trust is what a folder's agents may do and what it depends on. It holds no secret and no file's text.
type Trust struct {
	Profile capability.Profile `json:"profile"`
	// Findings are those that the agents' files already had.
	Findings   []checks.Fingerprint   `json:"findings"`
	Components []*component.Component `json:"components"`
}

// TrustOf reads a folder. The inventory says what could not be read.
func TrustOf(tree agents.Browser) (Trust, *agents.Inventory, error) {
	inventory, err := agents.DiscoverOnDisk(tree)
	if err != nil {
		return Trust{}, nil, err
	}
	dependencies, err := supply.List(tree)
	if err != nil {
		return Trust{}, nil, err
	}
	return Trust{inventory.Profile, agents.Fingerprints(inventory.Findings), dependencies.Components}, inventory, nil
}

// DiffTrust gives the trust diff from an earlier state of a folder to tree.
func DiffTrust(before Trust, tree agents.Browser, rules *Rules) (*TrustDiff, error) {
	inventory, err := agents.DiscoverOnDisk(tree)
	if err != nil {
		return nil, err
	}
	dependencies, result, err := supply.Since(before.Components, tree)
	if err != nil {
		return nil, err
	}
	s := &scanned{Result: result}
	capabilities, drift := capability.Compare(before.Profile, inventory.Profile)
	s.capabilities = capabilities
	s.Add(checks.Result{Findings: append(drift, agents.NewFindings(before.Findings, inventory.Findings)...), Skipped: inventory.Skipped})
	return s.trustDiff(&checks.Change{Base: checks.EmptyTree{}, Head: tree}, rules, dependencies)
}

func (s *scanned) trustDiff(change *checks.Change, rules *Rules, dependencies checks.DependencyDiff) (*TrustDiff, error) {
	s.finish(change)
	diff := &TrustDiff{Result: s.Result, Capabilities: s.capabilities, Dependencies: dependencies}
	var err error
	diff.Findings, diff.Suppressed, err = rules.decide(s.Findings, checks.Info)
	diff.Verdict = verdictOf(diff.Findings)
	return diff, err
}
