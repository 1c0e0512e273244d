package quiz

import (
	"context"
	"crypto/rand"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/ledger/passkey"
)

// Pledge is what a passkey is asked to vouch for.
type Pledge struct {
	Digest checks.Digest // of the record that will hold the assertion
	Title  string        // such as "Approve 2 findings?"
	Facts  []string      // what the record says, a line each
}

// Assert has a person vouch for a pledge with one of keys, in the browser. The assertion has been verified.
func Assert(ctx context.Context, venue Venue, keys []checks.Passkey, pledge Pledge) (assertion *checks.Assertion, err error) {
	err = venue.sit(ctx, func(ctx context.Context, s *sitting) (screen, error) {
		assertion, err = s.assert(ctx, keys, pledge)
		return screen{Kind: doneScreen, Title: "Confirmed", Lead: "You can close this tab."}, err
	})
	return assertion, unanswered(err)
}

func (s *sitting) assert(ctx context.Context, keys []checks.Passkey, pledge Pledge) (*checks.Assertion, error) {
	const mostFacts = 30
	shown := screen{
		Kind: assertScreen, Title: text.Visible(pledge.Title), Passkey: newCeremony(keys, pledge.Digest),
		Lead: "Your passkey shows that a person, and not an agent, stands behind this. Confirm only what you did yourself.",
	}
	for _, fact := range pledge.Facts[:min(len(pledge.Facts), mostFacts)] {
		shown.Facts = append(shown.Facts, text.Visible(fact))
	}
	if more := len(pledge.Facts) - mostFacts; more > 0 {
		shown.Facts = append(shown.Facts, "and "+text.Count(more, "other"))
	}
	for {
		r, err := s.ask(ctx, shown)
		if err != nil {
			return nil, err
		}
		if err = passkey.Verify(keys, r.Assertion, pledge.Digest); err == nil {
			return r.Assertion, nil
		}
		shown.Notice = "That did not count: " + text.Visible(err.Error()) + "."
	}
}

// Enrol has a person create a passkey in the browser, on an authenticator that holds none of existing.
// It hands the passkey to keep, and the page shows whether that worked.
func Enrol(ctx context.Context, venue Venue, name string, existing []checks.Passkey, keep func(checks.Passkey) error) error {
	challenge := checks.Sum("enrol", rand.Text())
	shown := screen{
		Kind: enrolScreen, Title: "Create a passkey for " + text.Visible(name), Passkey: newCeremony(existing, challenge),
		Lead: "Once it is on the default branch, your quizzes and approvals count only when you confirm them with it. " +
			"It has to ask for a PIN, a fingerprint or your face.",
	}
	shown.Passkey.User = name
	return unanswered(venue.sit(ctx, func(ctx context.Context, s *sitting) (screen, error) {
		for {
			r, err := s.ask(ctx, shown)
			if err != nil {
				return screen{}, err
			}
			key, err := passkey.Register(r.Registration, challenge)
			if err == nil {
				return screen{
					Kind: doneScreen, Title: "Passkey created",
					Lead: "Commit `.ownproof/signers.toml` and have it merged. You can close this tab.",
				}, keep(key)
			}
			shown.Notice = "That passkey cannot be used: " + text.Visible(err.Error()) + "."
		}
	}))
}

func newCeremony(keys []checks.Passkey, challenge checks.Digest) *ceremony {
	c := &ceremony{Party: passkey.RelyingParty, Challenge: passkey.Challenge(challenge), Credentials: []string{}}
	for _, key := range keys {
		c.Credentials = append(c.Credentials, key.ID)
	}
	return c
}
