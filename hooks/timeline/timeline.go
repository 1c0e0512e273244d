// Package timeline reads the ledger back: what happened, which capabilities
// were used beside those that were declared, and a page that shows it all.
package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy/action"
	"github.com/ownproof/ownproof/hooks/broker"
	"github.com/ownproof/ownproof/ledger/store"
)

// Item is one event. The end of an action is part of that action, not an item of its own.
type Item struct {
	Seq     uint64          `json:"seq"`
	Time    time.Time       `json:"time"`
	Kind    store.Kind      `json:"kind"`
	Summary string          `json:"summary"`
	Hash    checks.Digest   `json:"hash"`
	Action  *broker.Receipt `json:"action,omitempty"`
}

// Label is the outcome of an action, or else the kind of event.
func (i Item) Label() string {
	switch {
	case i.Action == nil:
		return strings.ReplaceAll(string(i.Kind), "_", " ")
	case i.Action.Outcome == broker.Passed && i.Action.Decision == action.Observe:
		return "observed"
	}
	return string(i.Action.Outcome)
}

// Notes says why policy took an interest in an action, and how the action ended.
func (i Item) Notes() (notes []string) {
	a := i.Action
	if a == nil {
		return nil
	}
	if len(a.Reasons) > 0 {
		notes = append(notes, a.Why())
	}
	if a.Outcome == broker.Held {
		notes = append(notes, "to let it go ahead once: ownproof policy approve "+a.RequestDigest.Short())
	}
	if a.Sandbox != nil {
		notes = append(notes, a.Enforcement())
	}
	if r := a.Result; r != nil && (r.ExitCode != 0 || r.Problem != "") {
		notes = append(notes, fmt.Sprintf("failed after %.1f s: %s", float64(r.Millis)/1000, r.Ending()))
	}
	return notes
}

// Filter selects events. An empty field selects any, and those after Since select only actions.
type Filter struct {
	Kind  string
	Since time.Time

	Decision   string
	Principal  string
	Capability string // a capability, or its first part, such as "git"
	Branch     string
}

func (f Filter) selects(i Item) bool {
	is := func(wanted, actual string) bool { return wanted == "" || wanted == actual }
	if !is(f.Kind, string(i.Kind)) || i.Time.Before(f.Since) {
		return false
	}
	a := i.Action
	if a == nil {
		return f.Decision+f.Principal+f.Capability == "" // the other kinds belong to no branch
	}
	return is(f.Decision, string(a.Decision)) && is(f.Principal, a.Principal) && is(f.Branch, a.Branch) &&
		(f.Capability == "" || slices.ContainsFunc(a.Uses, func(u broker.Use) bool { return strings.HasPrefix(string(u.Kind)+".", f.Capability+".") }))
}

// Timeline is a verified ledger, as far as a filter selects it.
type Timeline struct {
	Chain store.Chain `json:"chain"`
	// Reset says that an earlier ledger was set aside, and why.
	Reset   string `json:"reset,omitempty"`
	Matched int    `json:"matched"`
	Stopped int    `json:"stopped"` // of those, the actions that were denied or held
	Events  []Item `json:"events"`  // the latest that matched, oldest first
	// Capabilities covers every action that matched and went ahead.
	Capabilities []Row `json:"capabilities"`
}

// Query says what to read.
type Query struct {
	Filter
	Limit  int                 // 0 for all
	Signed []checks.Digest     // more heads that the chain has to hold
	Powers []checks.Capability // what the agents' configuration declares or implies
}

// Read verifies the whole chain. If that fails, the error's verdict is unverified.
func Read(ledger *store.Ledger, q Query) (*Timeline, error) {
	t := &Timeline{Events: []Item{}}
	used := usage{}
	var unreadable error
	chain, err := ledger.Verify(q.Signed, func(e store.Event) {
		item := Item{Seq: e.Seq, Time: e.Time, Kind: e.Kind, Summary: e.Summary, Hash: e.Hash}
		switch e.Kind {
		case store.KindReset:
			t.Reset = e.Summary
		case store.KindAction:
			receipt, err := store.Body[broker.Receipt](e)
			if unreadable, item.Action = cmp.Or(unreadable, err), &receipt; receipt.Result != nil {
				t.finish(receipt.Result)
				return
			}
		}
		if !q.selects(item) {
			return
		}
		t.add(item, used)
		if q.Limit > 0 && len(t.Events) > q.Limit {
			t.Events = t.Events[1:]
		}
	})
	t.Chain, t.Capabilities = chain, used.beside(q.Powers)
	return t, cmp.Or(err, unreadable)
}

func (t *Timeline) add(item Item, used usage) {
	t.Matched++
	t.Events = append(t.Events, item)
	if a := item.Action; a != nil {
		used.add(*a)
		if a.Outcome == broker.Denied || a.Outcome == broker.Held {
			t.Stopped++
		}
	}
}

func (t *Timeline) finish(result *broker.Result) {
	at, found := slices.BinarySearchFunc(t.Events, result.Of, func(i Item, seq uint64) int { return cmp.Compare(i.Seq, seq) })
	if found && t.Events[at].Action != nil {
		t.Events[at].Action.Result = result
	}
}
