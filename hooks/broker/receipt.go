package broker

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy/action"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/hooks/sandbox"
	"github.com/ownproof/ownproof/internal/shell"
	"github.com/ownproof/ownproof/internal/text"
)

// Outcome is what became of a call.
type Outcome string

// The outcomes.
const (
	Passed   Outcome = "passed"   // policy had no objection
	Approved Outcome = "approved" // a person let it go ahead
	Referred Outcome = "referred" // the agent was told to ask its user; the answer is not known
	Held     Outcome = "held"     // it needed an approval, and had none
	Denied   Outcome = "denied"
	Finished Outcome = "finished" // a second event, with the Result of an earlier one
)

// WentAhead reports whether the call was let through.
func (o Outcome) WentAhead() bool { return o == Passed || o == Approved }

// Receipt is the body of an action event. Its JSON is a stored format, and holds no secret.
type Receipt struct {
	Outcome       Outcome              `json:"outcome,omitempty"`
	Principal     string               `json:"principal"`
	Surface       action.Surface       `json:"surface"`
	Branch        string               `json:"branch,omitempty"`
	Decision      action.Decision      `json:"decision,omitempty"`
	Reasons       []action.Reason      `json:"reasons,omitempty"`
	RequestDigest checks.Digest        `json:"request_digest,omitempty"`
	PolicyDigest  checks.Digest        `json:"policy_digest,omitempty"`
	Strength      checks.Strength      `json:"strength,omitempty"`
	Uses          []Use                `json:"capabilities,omitempty"`
	Opaque        shell.Doubt          `json:"not_understood,omitempty"`
	Sandbox       *sandbox.Enforcement `json:"sandbox,omitempty"`
	Result        *Result              `json:"result,omitempty"`
}

// Pushes reports whether the call includes a git push.
func (r Receipt) Pushes() bool {
	return slices.ContainsFunc(r.Uses, func(u Use) bool { return u.Kind == checks.GitPush })
}

// Use is one capability of a call.
type Use struct {
	Kind     checks.CapabilityKind `json:"capability"`
	Resource string                `json:"resource"`
}

// Result is how a call that went ahead ended. Its output is never kept.
type Result struct {
	Of       uint64 `json:"of"` // the event that let it through
	ExitCode int    `json:"exit_code"`
	Millis   int64  `json:"duration_ms"`
	Problem  string `json:"problem,omitempty"` // a limit, a signal, or why it failed
}

// Ending is the problem, or else the exit code.
func (r Result) Ending() string { return cmp.Or(r.Problem, fmt.Sprint("exit ", r.ExitCode)) }

// What a receipt keeps of a call. They hold an event to a few kilobytes.
const (
	longestSummary  = 1000
	longestResource = 200
	mostUses        = 48
	mostReasons     = 5
)

// login matches what a command line marks as a credential, however weak, and so however little it looks like one.
var login = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(authorization: *(?:bearer|basic|token) +|\s(?:-u|--user)[ =]?['"]?[\w.@-]+:)[^\s'"$/][^\s'"]*`)
})

// safe redacts s and cuts it to limit. Redaction looks well past the cut, so as to see whole secrets.
func safe(s string, limit int) string {
	const lookahead = 16 << 10
	s = secrets.Redact(text.Clip(s, limit+lookahead))
	if strings.Contains(s, ":") && (strings.Contains(s, "-u") || strings.Contains(strings.ToLower(s), "authorization")) {
		s = login().ReplaceAllString(s, "${1}"+secrets.Mask)
	}
	return text.Clip(s, limit)
}

// safeResource is [safe] for a part of a call, given the call's summary before and after redaction.
func safeResource(resource, raw, redacted string) string {
	switch {
	case strings.Contains(redacted, resource):
		return text.Clip(resource, longestResource)
	case strings.Contains(raw[:min(len(raw), longestSummary/2)], resource) && secrets.Redact(resource) == resource:
		return secrets.Mask // only its context gave it away
	}
	return safe(resource, longestResource)
}

func (b *Broker) receipt(call Call, judgement action.Judgement, summary string) Receipt {
	r := Receipt{
		Principal: text.Clip(call.Principal, longestResource), Surface: call.Surface, Branch: b.branch(), Decision: judgement.Decision,
		RequestDigest: judgement.RequestDigest, PolicyDigest: judgement.PolicyDigest, Opaque: call.Opaque,
	}
	for _, reason := range judgement.Reasons[:min(len(judgement.Reasons), mostReasons)] {
		reason.Resource = safeResource(reason.Resource, call.Summary, summary)
		r.Reasons = append(r.Reasons, reason)
	}
	for _, request := range call.Requests {
		use := Use{request.Capability, shell.Any} // past the limit, only the kind is kept
		if len(r.Uses) < mostUses {
			use.Resource = safeResource(request.Resource, call.Summary, summary)
		}
		if !slices.Contains(r.Uses, use) {
			r.Uses = append(r.Uses, use)
		}
	}
	return r
}

// Since is a [Result] for a call that started then.
func Since(start time.Time, exitCode int, problem string) Result {
	return Result{ExitCode: exitCode, Millis: time.Since(start).Milliseconds(), Problem: problem}
}

// Enforcement says in words how far the call was controlled.
func (r Receipt) Enforcement() string {
	if r.Sandbox == nil {
		return "L1: policy ran before dispatch; this is not a sandbox"
	}
	guards := make([]string, len(r.Sandbox.Guards))
	for i, guard := range r.Sandbox.Guards {
		guards[i] = string(guard)
	}
	return fmt.Sprintf("L2: isolated by Landlock %d, with %s", r.Sandbox.LandlockABI, strings.Join(guards, ", "))
}
