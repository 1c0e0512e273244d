package store

import (
	"bytes"
	"maps"
	"slices"

	"github.com/ownproof/ownproof/checks"
)

// Chain is what verification established.
type Chain struct {
	Head    Head   `json:"head"`
	Events  int    `json:"events"`
	Horizon uint64 `json:"dropped_through,omitempty"` // retention dropped actions up to this event
	Signed  int    `json:"signed_heads"`              // how many signed heads it was checked against
}

// Verify checks every event against its hash and its neighbours, and that the chain
// holds each head that this machine signed and those in signed. It hands each event
// to visit (which may be nil), oldest first. Damage is [ErrDamaged], and is left in place.
func (l *Ledger) Verify(signed []checks.Digest, visit func(Event)) (Chain, error) {
	v := verifier{signed: map[checks.Digest]bool{}, visit: visit}
	// Read first: an event is in the chain before it is in this list.
	witnessed, err := readJournal(l.witnessPath())
	if err != nil {
		return v.chain, l.explain(err)
	}
	for _, hash := range witnessed.records() {
		v.signed[checks.Digest(hash)] = false
	}
	for _, hash := range signed {
		v.signed[hash] = false
	}
	if !l.Exists() {
		err = v.finish()
		return v.chain, l.explain(err)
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
	signed  map[checks.Digest]bool // whether each has been met
	visit   func(Event)
	chain   Chain
	horizon Head
	last    Event
}

func (v *verifier) run(tx *Tx) (err error) {
	if v.horizon, err = tx.horizon(); err != nil {
		return err
	}
	v.chain.Horizon = v.horizon.Seq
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
	if _, wanted := v.signed[e.Hash]; wanted {
		v.signed[e.Hash] = true
	}
	v.last, v.chain.Head = e, e.Head()
	v.chain.Events++
	if v.visit != nil {
		v.visit(e)
	}
	return nil
}

func (v *verifier) finish() error {
	for _, hash := range slices.Sorted(maps.Keys(v.signed)) {
		if !v.signed[hash] {
			return damagef("evidence was signed at event %s, and the chain, which ends at event %d, no longer holds it", hash.Short(), v.last.Seq)
		}
	}
	v.chain.Signed = len(v.signed)
	return nil
}

// witnessPath lists the hashes of the [KindSigned] events. It lies beside the
// ledger's folder, so that it outlasts whatever shortens or deletes the ledger.
func (l *Ledger) witnessPath() string { return l.dir + ".signed" }

func (l *Ledger) witness(hash checks.Digest) error {
	witnessed, err := readJournal(l.witnessPath())
	if err != nil {
		return err
	}
	return witnessed.append([]byte(hash), true)
}
