package checks

import (
	"slices"
	"strings"
)

// RuleID is "OWNPROOF-<family>-<number or name>". It never changes.
type RuleID string

// Family is the middle part of a [RuleID].
type Family string

// The rule families.
const (
	FamilySecret Family = "SECRET"
	FamilyScan   Family = "SCAN"
	FamilyDrift  Family = "DRIFT"
	FamilyFlow   Family = "FLOW"
	FamilySupply Family = "SUPPLY"
	FamilyTest   Family = "TEST"
	FamilyOwn    Family = "OWN"
	FamilyGate   Family = "GATE"
)

// Family returns the family that id names.
func (id RuleID) Family() Family {
	family, _, _ := strings.Cut(strings.TrimPrefix(string(id), "OWNPROOF-"), "-")
	return Family(family)
}

// Severity grades a finding, and the risk of a change.
type Severity string

// The severities, lowest first.
const (
	Info     Severity = "info"
	Low      Severity = "low"
	Medium   Severity = "medium"
	High     Severity = "high"
	Critical Severity = "critical"
)

// Rank orders severities from 0 ([Info]) to 4 ([Critical]); an unknown one is -1.
func (s Severity) Rank() int {
	return slices.Index([]Severity{Info, Low, Medium, High, Critical}, s)
}

// AtLeast reports whether s is other or higher.
func (s Severity) AtLeast(other Severity) bool { return s.Rank() >= other.Rank() }

// Rule describes one thing that a check looks for. A check's package embeds it
// beside the rule's function, and that one declaration feeds the runner,
// `explain`, the rule reference and SARIF.
type Rule struct {
	ID       RuleID   `json:"id"`
	Name     string   `json:"name"` // kebab-case, memorable
	Severity Severity `json:"severity"`
	Summary  string   `json:"summary"`          // what it finds, in a line
	Why      string   `json:"why"`              // why it matters, in a sentence or two; printed with each finding
	Fix      string   `json:"fix"`              // what to do about it
	Before   string   `json:"before,omitempty"` // an example that is found
	After    string   `json:"after,omitempty"`  // the same, mended
}

// Finding starts a finding of r. The identity is what tells it from others of
// the same rule and path: the old and the new value, never a line number.
func (r Rule) Finding(path string, line int, message string, identity ...string) Finding {
	sum := Sum(append([]string{"finding", string(r.ID), path}, identity...)...)
	return Finding{
		Rule: r.ID, Name: r.Name, Severity: r.Severity, Why: r.Why, Fix: r.Fix,
		Path: path, Line: line, EndLine: line, Message: message,
		Strength: Inferred, Fingerprint: Fingerprint(sum[:FingerprintLength]),
	}
}
