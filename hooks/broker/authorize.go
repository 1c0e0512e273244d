package broker

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy/action"
	"github.com/ownproof/ownproof/hooks/sandbox"
	"github.com/ownproof/ownproof/ledger/store"
)

// Ruling is the recorded answer to a call.
type Ruling struct {
	Event   uint64 `json:"event,omitempty"` // its number in the ledger
	Summary string `json:"summary"`         // redacted
	Receipt
}

// Asker puts a call to a person.
type Asker func(Ruling) (approved bool, err error)

// Terms are the circumstances of an authorisation. The zero value has nobody to ask.
type Terms struct {
	// Ask, if set, puts a call that needs approval to a person. The ledger is not locked meanwhile.
	Ask Asker
	// Refer is set where the agent itself can ask its user. Such a call is then [Referred].
	Refer bool
	// Sandbox is what will be in force for the call.
	Sandbox *sandbox.Enforcement
}

// twinWindow is how far apart two deliveries of one call can be.
const twinWindow = 3 * time.Second

// Preview decides a call, and neither asks nor records. Its ruling has no event and no outcome.
func (b *Broker) Preview(call Call) Ruling {
	judgement := b.Policy.Decide(call.Requests)
	judgement.RequestDigest = call.digest()
	summary := safe(call.Summary, longestSummary)
	return Ruling{Summary: summary, Receipt: b.receipt(call, judgement, summary)}
}

// Authorize decides a call, gets its approval if it needs one, and records the
// answer. Dispatch the call only if there is no error and [Ruling.Err] is nil.
func (b *Broker) Authorize(call Call, terms Terms) (Ruling, error) {
	ruling := b.Preview(call)
	ruling.Strength = checks.Brokered
	switch {
	case !ruling.Decision.Stops():
		ruling.Outcome = Passed
	case ruling.Decision != action.Approval:
		ruling.Outcome = Denied
	case terms.Refer:
		ruling.Outcome = Referred
	default:
		ruling.Outcome = Held
	}
	if ruling.Outcome == Held && terms.Ask != nil {
		if err := b.ask(&ruling, terms.Ask); err != nil {
			return Ruling{}, err
		}
	}
	if err := b.Ledger.Update(func(tx *store.Tx) error { return ruling.record(tx, call.ID, terms.Sandbox) }); err != nil {
		return Ruling{}, fmt.Errorf("the call was not made, because its receipt could not be written: %w", err)
	}
	return ruling, nil
}

// record spends a waiting approval, and writes the receipt unless the call's twin just has.
func (r *Ruling) record(tx *store.Tx, id checks.Digest, enforcement *sandbox.Enforcement) error {
	if r.Outcome == Held || r.Outcome == Referred {
		if spent, err := spendGrant(tx, *r); err != nil {
			return err
		} else if spent {
			r.Outcome = Approved
		}
	}
	if enforcement != nil && r.Outcome.WentAhead() {
		r.Sandbox, r.Strength = enforcement, checks.Isolated
	}
	if id != "" {
		id = checks.Sum(string(id), string(r.PolicyDigest), string(r.Decision))
	}
	twin, err := tx.Recent(id)
	if err != nil {
		return err
	}
	if time.Since(twin.Time) < twinWindow && r.Outcome != Approved {
		first, err := store.Body[Receipt](twin)
		if r.Event = twin.Seq; first.Outcome == Approved {
			r.Outcome = Approved
		}
		return err
	}
	event, err := tx.Append(store.Entry{Kind: store.KindAction, Summary: r.Summary, Body: r.Receipt, Key: id})
	r.Event = event.Seq
	return err
}

// ask leaves the ruling held if an earlier approval is waiting for it.
func (b *Broker) ask(ruling *Ruling, ask Asker) error {
	var waiting bool
	err := b.Ledger.View(func(tx *store.Tx) (err error) {
		waiting, err = hasGrant(tx, *ruling)
		return err
	})
	if err != nil || waiting {
		return err
	}
	approved, err := ask(*ruling)
	if ruling.Outcome = Denied; approved {
		ruling.Outcome = Approved
	}
	return err
}

// Finish records how a call that went ahead ended.
func (b *Broker) Finish(ruling Ruling, result Result) error {
	result.Of, result.Problem = ruling.Event, safe(result.Problem, longestResource)
	_, err := b.Ledger.Append(store.Entry{
		Kind:    store.KindAction,
		Summary: fmt.Sprintf("event %d ended: %s", ruling.Event, result.Ending()),
		Body:    Receipt{Outcome: Finished, Principal: ruling.Principal, Surface: ruling.Surface, Branch: ruling.Branch, Result: &result},
	})
	return err
}

// Why gives the reason for the decision in a sentence.
func (r Receipt) Why() string {
	if len(r.Reasons) == 0 {
		return "no rule objects"
	}
	reason := r.Reasons[0]
	return fmt.Sprintf("%s (rule %s: %s %s)", reason.Message, reason.Rule, reason.Capability, reason.Resource)
}

// Err is nil if the call may go ahead. Otherwise it says why not, and its hint what to do.
func (r Ruling) Err() error {
	switch {
	case r.Outcome.WentAhead():
		return nil
	case r.Outcome == Held || r.Outcome == Referred:
		return checks.Failf(checks.NeedsApproval,
			fmt.Sprintf("a person runs `ownproof policy approve %s` in their own terminal; then repeat the same call within %.0f minutes",
				r.RequestDigest.Short(), GrantLifetime.Minutes()),
			"this needs a person's approval: %s", r.Why())
	case r.Decision == action.Approval:
		return checks.Failf(checks.Block, "do the work another way", "the approval was refused: %s", r.Why())
	}
	next := "do the work another way, or ask a person to run it"
	if len(r.Reasons) > 0 {
		next = cmp.Or(r.Reasons[0].Next, next)
	}
	return checks.Failf(checks.Block, next, "denied by policy: %s", r.Why())
}

// Explain is an error and its hint as one text, for an agent to read.
func Explain(err error) string {
	_, hint := checks.Classify(err)
	return strings.TrimSuffix("Ownproof: "+err.Error()+". Next: "+hint, " Next: ")
}

// Veto records that a surface stops a call for a reason of its own, whatever policy says.
func (b *Broker) Veto(call Call, reason action.Reason) (Ruling, error) {
	ruling := b.Preview(call)
	reason.Decision, reason.Capability, reason.Resource = action.Deny, ruling.Uses[0].Kind, ruling.Uses[0].Resource
	ruling.Decision, ruling.Outcome, ruling.Strength = action.Deny, Denied, checks.Brokered
	ruling.Reasons = append([]action.Reason{reason}, ruling.Reasons...)
	return ruling, b.Ledger.Update(func(tx *store.Tx) error { return ruling.record(tx, call.ID, nil) })
}
