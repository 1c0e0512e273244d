package broker

import (
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/ledger/store"
)

// GrantLifetime is how long a person's approval of a call waits to be used.
const GrantLifetime = 10 * time.Minute

// KindGrant is the kind of the events that give and spend such an approval.
const KindGrant store.Kind = "grant"

// grant is the body of a [KindGrant] event. The newest one for a request is its state.
type grant struct {
	Request checks.Digest `json:"request_digest"`
	Policy  checks.Digest `json:"policy_digest"`
	Spent   bool          `json:"spent"`
}

func hasGrant(tx *store.Tx, r Ruling) (waiting bool, err error) {
	err = tx.Walk(KindGrant, func(e store.Event) bool {
		if age := time.Since(e.Time); age < 0 || age > GrantLifetime {
			return false
		}
		g, unreadable := store.Body[grant](e)
		found := unreadable == nil && g.Request == r.RequestDigest
		waiting = found && !g.Spent && g.Policy == r.PolicyDigest
		return !found
	})
	return waiting, err
}

func spendGrant(tx *store.Tx, r Ruling) (bool, error) {
	waiting, err := hasGrant(tx, r)
	if err == nil && waiting {
		_, err = tx.Append(store.Entry{Kind: KindGrant, Summary: "approval used: " + r.Summary, Body: grant{r.RequestDigest, r.PolicyDigest, true}})
	}
	return waiting, err
}

// Grant lets the held call go ahead once, if it is repeated unchanged within [GrantLifetime].
// The caller has made sure that a person agrees.
func (b *Broker) Grant(held Ruling) error {
	_, err := b.Ledger.Append(store.Entry{Kind: KindGrant, Summary: "approved once: " + held.Summary, Body: grant{held.RequestDigest, held.PolicyDigest, false}})
	return err
}

// FindHeld returns the latest call of the past day that was held, and whose request digest starts with id.
func (b *Broker) FindHeld(id string) (held Ruling, err error) {
	err = b.Ledger.View(func(tx *store.Tx) error {
		return tx.Walk(store.KindAction, func(e store.Event) bool {
			r, unreadable := store.Body[Receipt](e)
			if unreadable == nil && (r.Outcome == Held || r.Outcome == Referred) && strings.HasPrefix(string(r.RequestDigest), id) {
				held = Ruling{Event: e.Seq, Summary: e.Summary, Receipt: r}
			}
			return held.Event == 0 && time.Since(e.Time) < 24*time.Hour
		})
	})
	if err == nil && held.Event == 0 {
		err = checks.Failf(checks.Invalid, "`ownproof report --decision approval` lists the calls that were held",
			"no call of the past day is waiting for the approval %q", id)
	}
	return held, err
}
