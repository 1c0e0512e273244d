package store

import (
	"bytes"
	"time"

	"github.com/ownproof/ownproof/checks"
)

// Signed is a head that was recorded outside the ledger, such as in signed evidence.
type Signed struct {
	Head
	Time time.Time // when; if known, a head from before a [KindReset] is not looked for
}

// Chain is what verification established.
type Chain struct {
	Head    Head   `json:"head"`
	Events  int    `json:"events"`
	Horizon uint64 `json:"dropped_through,omitempty"` // retention dropped actions up to this event
	Signed  int    `json:"signed_heads"`              // how many signed heads it was checked against
}

// Verify checks every event against its hash and its neighbours, and the chain
// against the signed heads. It hands each verified event to visit (which may be
// nil), oldest first. Damage is reported as [ErrDamaged] and left in place.
func (l *Ledger) Verify(signed []Signed, visit func(Event)) (Chain, error) {
	v := verifier{signed: signed, visit: visit}
	if !l.Exists() {
		return v.chain, l.explain(v.finish())
	}
	unlock, err := l.lock()
	if err != nil {
		return v.chain, l.explain(err)
	}
	defer unlock()
	err = l.transact(v.run)
	return v.chain, l.explain(err)
}

type verifier struct {
	signed  []Signed
	visit   func(Event)
	chain   Chain
	horizon Head
	last    Event
	hashes  map[uint64]checks.Digest // of the events that signed heads name
	resetAt time.Time
}

func (v *verifier) run(tx *Tx) (err error) {
	if v.horizon, err = tx.horizon(); err != nil {
		return err
	}
	v.chain.Horizon = v.horizon.Seq
	v.hashes = make(map[uint64]checks.Digest, len(v.signed))
	for _, head := range v.signed {
		v.hashes[head.Seq] = ""
	}
	older, err := tx.older()
	if err != nil {
		return err
	}
	records := tx.journal.records()
	if older > 0 || !tx.ledger.lacks(archiveName) {
		a, err := tx.openArchive(false)
		if err != nil {
			return err
		}
		err = a.scan(eventPrefix, false, func(seq uint64, record []byte) (bool, error) {
			if seq <= older {
				return true, v.add(record)
			}
			if i := seq - older - 1; i >= uint64(len(records)) || !bytes.Equal(records[i], record) {
				return false, damagef("event %d was edited, removed or moved", seq)
			}
			return true, nil
		})
		if err != nil {
			return err
		}
	}
	for _, record := range records {
		if err := v.add(record); err != nil {
			return err
		}
	}
	return v.finish()
}

func (v *verifier) add(record []byte) error {
	e, err := parse(record)
	if err != nil {
		return err
	}
	before := v.last.Head()
	if before.Seq < v.horizon.Seq && e.Seq > v.horizon.Seq {
		before = v.horizon
	}
	afterDropped := e.Seq <= v.horizon.Seq && e.Seq > before.Seq+1
	switch {
	case !afterDropped && e.Seq != before.Seq+1:
		return damagef("event %d was removed or moved: event %d is in its place", before.Seq+1, e.Seq)
	case !afterDropped && e.Prev != before.Hash:
		return damagef("event %d was replaced: event %d does not follow from it", before.Seq, e.Seq)
	case e.PrevKept != v.last.lastKept():
		return damagef("an event before event %d was removed or replaced", e.Seq)
	}
	if _, wanted := v.hashes[e.Seq]; wanted {
		v.hashes[e.Seq] = e.Hash
	}
	if e.Kind == KindReset {
		v.resetAt = e.Time
	}
	v.last, v.chain.Head = e, e.Head()
	v.chain.Events++
	if v.visit != nil {
		v.visit(e)
	}
	return nil
}

func (v *verifier) finish() error {
	for _, head := range v.signed {
		hash := v.hashes[head.Seq]
		switch {
		case head.Seq == 0, !head.Time.IsZero() && head.Time.Before(v.resetAt),
			hash == "" && head.Seq <= v.horizon.Seq:
		case head.Seq > v.last.Seq:
			return damagef("it ends at event %d, but evidence was signed at event %d", v.last.Seq, head.Seq)
		case hash != head.Hash:
			return damagef("event %d is not the one that evidence was signed at", head.Seq)
		default:
			v.chain.Signed++
		}
	}
	return nil
}
