package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/ownproof/ownproof/checks"
)

// Format is the version of the stored events.
const Format = 1

// MaxEventSize is the largest event, in bytes once encoded.
const MaxEventSize = 8 << 20

// Kind says what an event's body is. A package may declare kinds of its own.
type Kind string

// The kinds that several packages share. Retention drops only [KindAction].
const (
	KindAction    Kind = "action"       // a brokered command or tool call
	KindTest      Kind = "test"         // a test receipt
	KindOwnership Kind = "ownership"    // an ownership record
	KindQuiz      Kind = "quiz_attempt" // one attempt at a quiz
	KindApproval  Kind = "approval"     // a maintainer's approval
	KindSigned    Kind = "signed"       // evidence was signed; sign this event's own Head
	KindRetention Kind = "retention"    // old actions were dropped; the body is the Head of the last
	KindReset     Kind = "reset"        // the ledger before this one was set aside; the body is a [Reset]
)

// Head names an event and, through the chain, all before it. The zero Head is an empty ledger.
type Head struct {
	Seq  uint64        `json:"seq"`
	Hash checks.Digest `json:"hash"`
}

// Entry is an event to be appended.
type Entry struct {
	Kind    Kind
	Time    time.Time // now, if zero
	Summary string    // one line, free of secrets
	Body    any       // encoded as JSON
	// Key, if set, lets [Tx.Recent] find the event while it is one of the latest.
	Key checks.Digest
}

// Event is one link of the chain. Its JSON, less the hash, is the stored format.
type Event struct {
	Hash   checks.Digest `json:"hash,omitempty"`
	Format int           `json:"v"`
	Seq    uint64        `json:"seq"` // from 1
	Prev   checks.Digest `json:"prev"`
	// PrevKept is the hash of the latest earlier event that is not an action.
	// It is the chain that remains once retention has dropped the actions.
	PrevKept checks.Digest   `json:"prev_kept"`
	Key      checks.Digest   `json:"key,omitempty"`
	Kind     Kind            `json:"kind"`
	Time     time.Time       `json:"time"`
	Summary  string          `json:"summary"`
	Body     json.RawMessage `json:"body"`
}

// Head names e.
func (e Event) Head() Head { return Head{Seq: e.Seq, Hash: e.Hash} }

func (e Event) kept() bool { return e.Kind != KindAction }

// lastKept is the PrevKept of the event after e.
func (e Event) lastKept() checks.Digest {
	if e.kept() {
		return e.Hash
	}
	return e.PrevKept
}

// Body decodes the body of e.
func Body[T any](e Event) (T, error) {
	var body T
	if err := json.Unmarshal(e.Body, &body); err != nil {
		return body, fmt.Errorf("ledger event %d (%s): %w", e.Seq, e.Kind, err)
	}
	return body, nil
}

// link makes the event that follows last, and its record: the SHA-256 of its
// JSON in hex, a space, and that JSON.
func link(last Event, entry Entry) (Event, []byte, error) {
	body, err := json.Marshal(entry.Body)
	if err != nil {
		return Event{}, nil, fmt.Errorf("encode a %s event: %w", entry.Kind, err)
	}
	if entry.Time.IsZero() {
		entry.Time = time.Now()
	}
	e := Event{
		Format: Format, Seq: last.Seq + 1, Prev: last.Hash, PrevKept: last.lastKept(), Key: entry.Key,
		Kind: entry.Kind, Time: entry.Time.UTC(), Summary: entry.Summary, Body: body,
	}
	data, err := json.Marshal(e)
	if err != nil {
		return Event{}, nil, fmt.Errorf("encode a %s event: %w", entry.Kind, err)
	}
	if len(data) > MaxEventSize {
		return Event{}, nil, checks.Failf(checks.Error, "split the change into smaller ones",
			"a %s event is %w of %d MB", entry.Kind, checks.ErrTooLarge, MaxEventSize>>20)
	}
	e.Hash = hashOf(data)
	return e, append([]byte(e.Hash+" "), data...), nil
}

func hashOf(data []byte) checks.Digest {
	sum := sha256.Sum256(data)
	return checks.Digest(hex.EncodeToString(sum[:]))
}

// parse reads a record and checks it against its own hash.
func parse(record []byte) (Event, error) {
	hash, data, _ := bytes.Cut(record, []byte(" "))
	var e Event
	err := json.Unmarshal(data, &e)
	intact := hashOf(data) == checks.Digest(hash)
	switch {
	case intact && e.Format > Format:
		return e, checks.Failf(checks.Invalid, "upgrade Ownproof",
			"the ledger has format %d, and this version reads up to %d", e.Format, Format)
	case err != nil || e.Seq == 0:
		return e, damagef("an event cannot be read")
	case !intact:
		return e, damagef("event %d was edited", e.Seq)
	}
	e.Hash = checks.Digest(hash)
	return e, nil
}
