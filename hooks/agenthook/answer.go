// Package agenthook answers the tool hooks of coding agents, and writes the configuration that calls them.
package agenthook

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy/action"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/hooks/broker"
	"github.com/ownproof/ownproof/internal/text"
)

// Answer is what the hook prints, and its exit code.
type Answer struct {
	Stdout, Stderr string
	Exit           int
}

// exitBlocks, with a reason on stderr, stops the call in every agent. Most run the tool after any other failure.
const exitBlocks = 2

// Decide puts the call to the broker. For a call that publishes the change,
// gateBlocks says why the gate would stop it, or returns "".
func (p Payload) Decide(b *broker.Broker, gateBlocks func(broker.Publication) string) Answer {
	call, err := p.call(b)
	if err != nil {
		return p.Refuse(err)
	}
	call.ID = p.id(call)
	var blocked string
	if call.Publishes != "" && b.Policy.Decide(call.Requests).Decision != action.Deny {
		blocked = inTime(func() string { return gateBlocks(call.Publishes) })
		for i, r := range call.Requests {
			publishes := r.Capability == checks.GitPush || r.Capability == checks.CloudMutate || r.Capability == checks.MCPCall
			call.Requests[i].Context.GateBlocks = publishes && blocked != ""
		}
	}
	ruling, err := b.Authorize(call, broker.Terms{Refer: p.canAsk()})
	switch {
	case err != nil:
		return p.Refuse(err)
	case ruling.Outcome.WentAhead():
		return p.NoObjection()
	case ruling.Outcome == broker.Referred:
		return Answer{Stdout: p.reply("ask", text.Visible("Ownproof: "+ruling.Why()))}
	}
	reason := broker.Explain(ruling.Err())
	if blocked != "" {
		reason += ". " + blocked
	}
	if call.Publishes != "" || ruling.Pushes() {
		reason += ". " + gateSteps
	}
	return p.deny(reason)
}

// patience is less than the 20 seconds after which an agent gives up on the hook, and runs the tool.
const patience = 17 * time.Second

// Guard returns what decide answers, or a refusal if that panics, is cancelled or takes too long.
func (p Payload) Guard(ctx context.Context, decide func() Answer) Answer {
	answer := make(chan Answer, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				answer <- p.Refuse(fmt.Errorf("internal error: %v", cause))
			}
		}()
		answer <- decide()
	}()
	select {
	case a := <-answer:
		return a
	case <-ctx.Done():
		return p.Refuse(ctx.Err())
	case <-time.After(patience):
		return p.Refuse(fmt.Errorf("the call could not be checked in %s", patience))
	}
}

// inTime bounds the evaluation of the gate, which may wait for a remote.
func inTime(objection func() string) string {
	answer := make(chan string, 1)
	go func() { answer <- objection() }()
	select {
	case why := <-answer:
		return why
	case <-time.After(4 * time.Second):
		return "" // pre-push and the server still judge it
	}
}

const gateSteps = "To pass the gate: commit, run `ownproof check` to see what is missing, `ownproof test` to run the tests " +
	"and `ownproof own` to prepare the quiz that a person answers; then push in the ordinary way."

// NoObjection leaves the decision to the agent's own rules. It never says "allow", which would skip the user's prompt.
func (p Payload) NoObjection() Answer {
	if p.Agent == Cursor { // which may count silence as a failure
		return Answer{Stdout: "{}\n"}
	}
	return Answer{}
}

// Refuse stops a call that could not be checked.
func (p Payload) Refuse(err error) Answer { return p.deny(secrets.Redact(broker.Explain(err))) }

func (p Payload) deny(reason string) Answer {
	reason = text.Visible(reason)
	return Answer{Stdout: p.reply("deny", reason), Stderr: reason + "\n", Exit: exitBlocks}
}

func (p Payload) reply(decision, reason string) string {
	type permission struct {
		Event    string `json:"hookEventName,omitempty"`
		Decision string `json:"permissionDecision,omitempty"`
		Reason   string `json:"permissionDecisionReason,omitempty"`
	}
	var reply struct {
		permission
		Nested *permission `json:"hookSpecificOutput,omitempty"`

		GeminiDecision string `json:"decision,omitempty"`
		GeminiReason   string `json:"reason,omitempty"`

		CursorDecision string `json:"permission,omitempty"`
		ToUser         string `json:"user_message,omitempty"`
		ToAgent        string `json:"agent_message,omitempty"`
	}
	nested := &permission{"PreToolUse", decision, reason}
	switch p.Agent {
	case Gemini:
		reply.GeminiDecision, reply.GeminiReason = decision, reason
	case Cursor:
		reply.CursorDecision, reply.ToUser, reply.ToAgent = decision, reason, reason
	case Copilot:
		reply.permission = permission{Decision: decision, Reason: reason}
		if p.Event == "PreToolUse" { // VS Code sends this form too, and reads the nested reply
			reply.Nested = nested
		}
	default:
		reply.Nested = nested
	}
	encoded, _ := json.Marshal(reply) // strings
	return string(encoded) + "\n"
}
