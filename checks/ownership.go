package checks

import (
	"strconv"
	"time"
)

// OwnershipMethod is how a person showed that they understand a change.
type OwnershipMethod string

// The methods.
const (
	ByQuiz      OwnershipMethod = "quiz"
	ByStatement OwnershipMethod = "statement"
)

// OwnershipRecord says that its signer showed understanding of some files' changes.
// Its JSON is a stored format.
type OwnershipRecord struct {
	Method    OwnershipMethod `json:"method"`
	Files     []Digest        `json:"files"`               // from [File.Digest]
	Questions int             `json:"questions,omitempty"` // how many the quiz asked
	Attempts  int             `json:"attempts,omitempty"`  // the failed ones, and the one that passed
	Statement string          `json:"statement,omitempty"` // the written explanation, without any secret
	Time      time.Time       `json:"time"`
	Assertion *Assertion      `json:"assertion,omitempty"`
}

// Digest covers all of r but its assertion, whose challenge it is.
func (r OwnershipRecord) Digest() Digest {
	parts := []string{
		"ownership/v1", string(r.Method), strconv.Itoa(r.Questions), strconv.Itoa(r.Attempts),
		r.Statement, r.Time.UTC().Format(time.RFC3339Nano),
	}
	for _, file := range r.Files {
		parts = append(parts, string(file))
	}
	return Sum(parts...)
}

// OwnershipStatus is where a change stands with the ownership gate.
type OwnershipStatus string

// The statuses that an evaluation gives.
const (
	OwnershipNotRequired OwnershipStatus = "not_required_no_source_changes"
	OwnershipReportOnly  OwnershipStatus = "report_only" // too low a risk, or the gate is off
	OwnershipMissing     OwnershipStatus = "unowned"
	OwnershipTooWeak     OwnershipStatus = "attestation_required"
	OwnershipStated      OwnershipStatus = "statement" // some file rests on a written statement alone
	OwnershipPassed      OwnershipStatus = "passed"
)

// The statuses with which `own` says how far an unowned change has come.
const (
	OwnershipNeedsQuestions OwnershipStatus = "question_generation_required"
	OwnershipNeedsAnswers   OwnershipStatus = "pending_answers"
	OwnershipFailed         OwnershipStatus = "failed" // every attempt at these questions was used
)

// Ownership is the report's account of who vouches for the change.
type Ownership struct {
	Status OwnershipStatus `json:"status"`
	// Strength is that of the weakest record relied on, and empty when there is none.
	Strength                 Strength `json:"strength"`
	Attempts                 int      `json:"attempts"`
	AttemptsToPass           int      `json:"attempts_to_pass"` // 0 until every file is owned
	AttemptSummary           string   `json:"attempt_summary"`
	AgentMayPushMergeRequest bool     `json:"agent_may_push_merge_request"`

	Questions  int         `json:"questions,omitempty"` // answered in the quizzes relied on
	Owners     []string    `json:"owners,omitempty"`
	Unowned    []string    `json:"unowned,omitempty"` // paths that still need an owner, riskiest first
	Statements []Statement `json:"statements,omitempty"`
}

// Statement is a written explanation that stands in for a quiz, for an approver to read.
type Statement struct {
	By    string   `json:"by"`
	Text  string   `json:"text"`
	Paths []string `json:"paths"` // the files that rest on it alone
}
