// Package ownershiptest holds one risky change and a sound set of questions about it.
package ownershiptest

import (
	"encoding/json"
	"slices"
)

// The change: Path goes from Before to After.
const (
	Path   = "auth/session.go"
	Before = `package auth

// Authorize lets a request through if its session token is valid.
func Authorize(store Store, token string) (*Session, error) {
	session := store.Find(token)
	if session == nil {
		return nil, ErrUnauthorized
	}
	return session, nil
}
`
	After = `package auth

// Authorize lets a request through if its session token is valid.
func Authorize(store Store, token string) (*Session, error) {
	session := store.Find(hashToken(token))
	if session == nil {
		return nil, ErrUnauthorized
	}
	if session.Expired() {
		store.Revoke(session.ID)
		return nil, ErrExpired
	}
	return session, nil
}
`
)

// Question is one question of a response.
type Question struct {
	Topic    string   `json:"topic"`
	Hunk     string   `json:"hunk"`
	Quote    string   `json:"quote"`
	Question string   `json:"question"`
	Correct  string   `json:"correct"`
	Wrong    []string `json:"wrong"`
	Hint     string   `json:"hint"`
}

// Questions returns five that pass validation, as does any first part of them.
func Questions() []Question {
	return []Question{{
		"behaviour", "H1", "session.Expired()", "What does `Authorize` now do with an expired session?",
		"It revokes the session and returns `ErrExpired`",
		[]string{"It renews the session and lets the request through", "It returns `ErrUnauthorized`", "It keeps the session and logs a warning"},
		"Read the block under `session.Expired()`.",
	}, {
		"blast_radius", "H1", "hashToken(token)", "Who is affected by the lookup through `hashToken`?",
		"Everyone whose token was stored unhashed",
		[]string{"Only people who sign in after the release", "Only administrators", "Nobody, since both forms are tried"},
		"Compare the two calls of `store.Find`.",
	}, {
		"failure_modes", "H1", "store.Revoke", "What happens if `store.Revoke` fails?",
		"The request is refused all the same",
		[]string{"The request is let through this one time", "The call is tried again", "The server stops with a panic"},
		"See what is done with the result of `Revoke`.",
	}, {
		"tests", "H1", "return nil, ErrExpired", "Which test would reach `ErrExpired`?",
		"One with a stored session that has lapsed",
		[]string{"One with a token that the store has never seen", "One with an empty token", "One with a session made a moment ago"},
		"Follow the conditions above `ErrExpired`.",
	}, {
		"rollback", "H1", "store.Revoke(session.ID)", "What would a revert of `Authorize` not undo?",
		"Sessions that were revoked meanwhile",
		[]string{"The hashing of tokens on every lookup", "The check for expiry", "The new error that callers see"},
		"Find the line that writes to `store`.",
	}}
}

// Response is the JSON that an agent would write for a quiz.
func Response(quiz string, questions []Question) string {
	encoded, _ := json.MarshalIndent(struct { // strings always encode
		Quiz      string     `json:"quiz"`
		Questions []Question `json:"questions"`
	}{quiz, questions}, "", "  ")
	return string(encoded)
}

// Answer returns the place of the correct option among the shuffled options of one of [Questions].
func Answer(options []string) int {
	return slices.IndexFunc(options, func(option string) bool {
		return slices.ContainsFunc(Questions(), func(q Question) bool { return q.Correct == option })
	})
}
