package checks

import "time"

// OwnershipRecord says that its signer showed understanding of some files' changes.
type OwnershipRecord struct {
	Files     []Digest   `json:"files"` // from [File.Digest]
	Attempts  int        `json:"attempts"`
	Time      time.Time  `json:"time"`
	Assertion *Assertion `json:"assertion,omitempty"`
}

// OwnershipStatus is where a change stands with the ownership gate.
type OwnershipStatus string

// Ownership is the report's account of who vouches for the change.
type Ownership struct {
	Status                   OwnershipStatus `json:"status"`
	Strength                 Strength        `json:"strength"`
	Attempts                 int             `json:"attempts"`
	AttemptsToPass           int             `json:"attempts_to_pass"`
	AttemptSummary           string          `json:"attempt_summary"`
	AgentMayPushMergeRequest bool            `json:"agent_may_push_merge_request"`
	Owners                   []string        `json:"owners,omitempty"`
	Unowned                  []string        `json:"unowned,omitempty"` // paths that still need an owner
}
