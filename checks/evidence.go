package checks

import (
	"slices"
	"time"
)

// Claims is what a signer asserts and a server cannot recompute.
// Its JSON is a stored format.
type Claims struct {
	Tests     []TestReceipt     `json:"tests,omitempty"`
	Ownership []OwnershipRecord `json:"ownership,omitempty"`
	Approvals []Approval        `json:"approvals,omitempty"`
	Observed  []Capability      `json:"observed,omitempty"`
}

// Empty reports whether c claims nothing.
func (c Claims) Empty() bool {
	return len(c.Tests)+len(c.Ownership)+len(c.Approvals)+len(c.Observed) == 0
}

// Standing says what the rules make of a signer.
type Standing string

// The standings.
const (
	// Enrolled: the signers file lists the key or identity.
	Enrolled Standing = "enrolled"
	// Unauthenticated: there is no signers file, so any valid signature counts for tests and ownership.
	Unauthenticated Standing = "unauthenticated"
	// Stranger: the signature is valid, but the signers file does not list its key.
	Stranger Standing = "stranger"
	// ForgeKey: the forge publishes the key for the change's author. It counts for ownership alone.
	ForgeKey Standing = "forge_key"
	// CI: a trusted CI identity, or the CI job that is running the check.
	CI Standing = "ci"
)

// Role is what an enrolled person may vouch for.
type Role string

// The roles. Only a maintainer approves.
const (
	Contributor Role = "contributor"
	Maintainer  Role = "maintainer"
)

// Signer is who vouches for some claims, as the loader verified it.
type Signer struct {
	Name     string    `json:"name"` // the enrolled name, else the key's fingerprint or the identity
	Standing Standing  `json:"standing"`
	Role     Role      `json:"role,omitempty"`
	Key      string    `json:"key,omitempty"` // the key's fingerprint, or the Sigstore identity
	Passkeys []Passkey `json:"-"`
	// Author is set when a commit of the change gives this person as its author.
	Author bool `json:"-"`
}

// Testimony is one signer's claims, with the signature already checked.
type Testimony struct {
	Signer Signer
	Claims
	// Local is set for claims read from this machine's ledger. Only they keep
	// the strength they were recorded with; the rest are declared, or attested.
	Local bool
	// Attested lists the records whose passkey assertion the loader verified.
	// It has already dropped those that needed an assertion and lacked one.
	Attested []Digest
}

// StrengthOf is how strongly t backs the ownership record or approval with this digest.
func (t Testimony) StrengthOf(record Digest) Strength {
	if slices.Contains(t.Attested, record) {
		return Attested
	}
	return Declared
}

// Rejection is evidence that failed verification, and counts for nothing.
type Rejection struct {
	Source string `json:"source"` // the ref or file it came from
	Reason string `json:"reason"`
}

// Evidence is all that vouches for a change.
type Evidence struct {
	// Outdated holds this machine's test runs that no longer apply. They only explain what is missing.
	Outdated []TestReceipt

	Testimony []Testimony
	Rejected  []Rejection
	// Merged lists the file digests that are already on the default branch.
	Merged []Digest
}

// Add appends other to e.
func (e *Evidence) Add(other Evidence) {
	e.Testimony = slices.Concat(e.Testimony, other.Testimony)
	e.Rejected = slices.Concat(e.Rejected, other.Rejected)
	e.Merged = slices.Concat(e.Merged, other.Merged)
}

// Approval is a maintainer's acceptance of named findings. It lapses when they change.
type Approval struct {
	Fingerprints []Fingerprint `json:"fingerprints"`
	// Waives names findings about ownership and tests. They hold only for the change Patch, into the branch Target.
	Waives    []Fingerprint `json:"waives,omitempty"`
	Patch     Digest        `json:"patch_digest"`
	Target    string        `json:"target,omitempty"`
	Reason    string        `json:"reason"`
	Time      time.Time     `json:"time"`
	Assertion *Assertion    `json:"assertion,omitempty"`
}

// Digest covers all of a but its assertion, whose challenge it is.
func (a Approval) Digest() Digest {
	parts := []string{"approval/v1", a.Reason, a.Time.UTC().Format(time.RFC3339), string(a.Patch), a.Target}
	for _, fingerprint := range slices.Concat(a.Fingerprints, []Fingerprint{"waives"}, a.Waives) {
		parts = append(parts, string(fingerprint))
	}
	return Sum(parts...)
}
