// Package action decides what an agent may do at run time. Every surface
// describes a call as [Request] values, and one Cedar evaluation judges them.
// Like a check, it is pure.
package action

import (
	"encoding/json"
	"slices"

	"github.com/ownproof/ownproof/checks"
)

// Surface is where a request was made.
type Surface string

// The surfaces.
const (
	Run  Surface = "run"  // ownproof run, and test --isolate
	Hook Surface = "hook" // an agent's tool hook
	MCP  Surface = "mcp"  // the MCP proxy
)

// Request is one use of one capability.
type Request struct {
	Principal  string                `json:"principal"` // the agent, as it names itself
	Capability checks.CapabilityKind `json:"capability"`
	Resource   string                `json:"resource"`
	Context    Context               `json:"context"`
}

// Context is what is known about a request. The schema describes each field.
type Context struct {
	Surface Surface `json:"surface,omitempty"`
	Program string  `json:"program,omitempty"`
	Command string  `json:"command,omitempty"`

	Isolated   bool `json:"isolated,omitempty"`
	Opaque     bool `json:"opaque,omitempty"`
	PastLimit  bool `json:"past_limit,omitempty"`
	RemoteCode bool `json:"remote_code,omitempty"`
	ReadOnly   bool `json:"read_only,omitempty"`

	InWorkTree      bool `json:"in_work_tree,omitempty"`
	WholeTree       bool `json:"whole_tree,omitempty"`
	Loopback        bool `json:"loopback,omitempty"`
	ProtectedBranch bool `json:"protected_branch,omitempty"`

	SigningKey   bool `json:"signing_key,omitempty"`
	BypassesGate bool `json:"bypasses_gate,omitempty"`
	ChangesGate  bool `json:"changes_gate,omitempty"`
	GateBlocks   bool `json:"gate_blocks,omitempty"`
}

// Digest covers every field of the requests, in order.
func Digest(requests []Request) checks.Digest {
	encoded, _ := json.Marshal(requests) // strings and booleans
	return checks.Sum("requests/v1", string(encoded))
}

// Decision is what policy makes of a request.
type Decision string

// The decisions, mildest first.
const (
	Allow    Decision = "allow"
	Observe  Decision = "observe" // allowed, and marked in the report
	Approval Decision = "approval"
	Deny     Decision = "deny"
)

// Rank orders decisions from 0 ([Allow]) upwards; an unknown one is -1.
func (d Decision) Rank() int { return slices.Index([]Decision{Allow, Observe, Approval, Deny}, d) }

// Stops reports whether a request with this decision may not go ahead as it is.
func (d Decision) Stops() bool { return d != Allow && d != Observe }

// Verdict is the verdict of a command that reports d.
func (d Decision) Verdict() checks.Verdict {
	switch d {
	case Allow, Observe:
		return checks.Pass
	case Approval:
		return checks.NeedsApproval
	}
	return checks.Block
}

// Reason is one rule's say on one request.
type Reason struct {
	Rule       string                `json:"rule"`
	Decision   Decision              `json:"decision"`
	Message    string                `json:"message"`
	Next       string                `json:"next,omitempty"`
	Capability checks.CapabilityKind `json:"capability"`
	Resource   string                `json:"resource"`
}

// Judgement is the strictest decision over some requests.
type Judgement struct {
	Decision      Decision      `json:"decision"`
	Reasons       []Reason      `json:"reasons"` // strictest first; empty for a plain allow
	RequestDigest checks.Digest `json:"request_digest"`
	PolicyDigest  checks.Digest `json:"policy_digest"`
}
