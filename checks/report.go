package checks

// Report is the whole evaluation of a change.
type Report struct {
	Verdict     Verdict  `json:"-"` // printed in every command's envelope
	Target      string   `json:"target"`
	Base        ObjectID `json:"base"`
	Head        ObjectID `json:"head"`
	Files       int      `json:"files"`
	Commits     int      `json:"commits"`
	PatchDigest Digest   `json:"patch_digest"`
	// PolicyDigest covers the config and policy that judged the change.
	PolicyDigest Digest `json:"policy_digest"`
	// EvaluationDigest covers the rule-set version and all that was recomputed,
	// but no evidence. It is equal on a laptop and on the server.
	EvaluationDigest Digest `json:"evaluation_digest"`

	Result
	// Suppressed holds the findings that the target's rules mark as false alarms.
	Suppressed   []Finding      `json:"suppressed,omitempty"`
	Risk         Risk           `json:"risk"`
	BlastRadius  *BlastRadius   `json:"blast_radius,omitempty"`
	Tests        Tests          `json:"tests"`
	Ownership    Ownership      `json:"ownership"`
	Capabilities CapabilityDiff `json:"capabilities"`
	Observed     []Capability   `json:"observed,omitempty"` // informs the reader, never the verdict
	Dependencies DependencyDiff `json:"dependencies"`
	Signers      []Signer       `json:"signers,omitempty"`
	Rejected     []Rejection    `json:"rejected_evidence,omitempty"`
	Notes        []string       `json:"notes,omitempty"`
	Next         []string       `json:"next,omitempty"` // the commands that would unblock the change, in order
}
