package checks

import (
	"cmp"
	"slices"
)

// Strength says how a claim is known. Nothing ever upgrades one.
type Strength string

// The strengths, weakest first.
const (
	Declared Strength = "declared" // someone says so
	Inferred Strength = "inferred" // static analysis
	Observed Strength = "observed" // we saw it happen
	Brokered Strength = "brokered" // policy ran before dispatch
	Isolated Strength = "isolated" // an OS sandbox was in force
	Attested Strength = "attested" // a verified passkey assertion or CI identity backs it
)

// Rank orders strengths from 0 ([Declared]) upwards; an unknown one is -1.
func (s Strength) Rank() int {
	return slices.Index([]Strength{Declared, Inferred, Observed, Brokered, Isolated, Attested}, s)
}

// Effect is what policy makes of a finding.
type Effect string

// The effects, mildest first.
const (
	EffectAllow    Effect = "allow"
	EffectWarn     Effect = "warn"
	EffectApproval Effect = "approval"
	EffectBlock    Effect = "block"
)

// Verdict is the best verdict that a change with this effect can have.
func (e Effect) Verdict() Verdict {
	switch e {
	case EffectAllow:
		return Pass
	case EffectWarn:
		return Warn
	case EffectApproval:
		return NeedsApproval
	case EffectBlock:
		return Block
	}
	return Error
}

// Fingerprint names a finding across rebases, squashes and moved lines.
type Fingerprint string

// FingerprintLength is in hex digits. Approvals name fingerprints, so it has
// to put a prepared pair of colliding findings out of reach.
const FingerprintLength = 40

// Finding is one thing wrong with a change. Start one with [Rule.Finding].
type Finding struct {
	Rule        RuleID      `json:"rule"`
	Name        string      `json:"name"`
	Severity    Severity    `json:"severity"`
	Effect      Effect      `json:"effect"` // set by the engine
	Path        string      `json:"path"`   // empty when about the whole change or a commit message
	Line        int         `json:"line"`   // from 1; 0 when about a whole file
	EndLine     int         `json:"end_line"`
	Message     string      `json:"message"` // one sentence
	Strength    Strength    `json:"strength"`
	Fingerprint Fingerprint `json:"fingerprint"`

	// Serious is the check's judgement that this is the plain case: a confident
	// secret, a dangerous capability, a plainly weakened test, a tampered
	// dependency, evidence that is required and absent. Policy reads it.
	Serious bool `json:"serious"`
	// InlineAllow is set when a comment in the scanned text asks to ignore the finding.
	InlineAllow bool `json:"-"`

	Excerpt string   `json:"excerpt,omitempty"` // the line at Line, without any secret
	Commit  ObjectID `json:"commit,omitempty"`  // set when the head no longer shows it
	Why     string   `json:"why,omitempty"`
	Fix     string   `json:"fix,omitempty"`
	Next    string   `json:"next,omitempty"` // the command that moves things on
	Waiver  *Waiver  `json:"waiver,omitempty"`
	// AboutEvidence marks a finding that more evidence can mend, and that no suppression lifts.
	AboutEvidence bool `json:"about_evidence,omitempty"`
}

// Stops reports whether f keeps the change from merging.
func (f Finding) Stops() bool { return f.Effect.Verdict().AtLeast(NeedsApproval) }

// WaiverKind says what lifted a finding's effect.
type WaiverKind string

// The ways in which an effect is lifted.
const (
	Suppressed WaiverKind = "suppression" // marked as a false alarm
	Approved   WaiverKind = "approval"    // it needed an approval, and has one
	Waived     WaiverKind = "waiver"      // a maintainer overrode a block
)

// Waiver records why a finding no longer stops the change.
type Waiver struct {
	Kind     WaiverKind `json:"kind"`
	Was      Effect     `json:"was"`
	By       string     `json:"by,omitempty"`
	Reason   string     `json:"reason"`
	Self     bool       `json:"self_approved,omitempty"` // by a sole maintainer, of their own change
	Strength Strength   `json:"strength"`
}

// Skip is something that was not checked.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// PastLimit marks content that should have been checked and was too large.
	// The engine turns it into a finding that needs approval.
	PastLimit bool `json:"past_limit,omitempty"`
}

// Result is what a check returns.
type Result struct {
	Findings []Finding `json:"findings"`
	Skipped  []Skip    `json:"skipped"`
}

// Add appends other to r.
func (r *Result) Add(other Result) {
	r.Findings = append(r.Findings, other.Findings...)
	r.Skipped = append(r.Skipped, other.Skipped...)
}

// Sort puts r in its one stable order and drops repeats. The lists are never nil afterwards.
func (r *Result) Sort() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	r.Findings = append([]Finding{}, slices.CompactFunc(r.Findings, func(a, b Finding) bool {
		return a.Fingerprint == b.Fingerprint && a.Line == b.Line && a.InlineAllow == b.InlineAllow
	})...)
	slices.SortFunc(r.Skipped, func(a, b Skip) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Reason, b.Reason))
	})
	r.Skipped = append([]Skip{}, slices.Compact(r.Skipped)...)
}
