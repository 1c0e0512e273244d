package store

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/ownproof/ownproof/checks"
)

// Tx is the ledger while it is locked. It is valid only inside the function that received it.
type Tx struct {
	ledger  *Ledger
	journal *journal
	last    Event
	archive *archive // opened on first use
	foldDue bool
}

// Head names the newest event.
func (tx *Tx) Head() Head { return tx.last.Head() }

// Recent returns the newest event with this key among the latest few dozen, or the zero Event.
func (tx *Tx) Recent(key checks.Digest) (Event, error) { return tx.journal.find(key) }

// Append adds an event and returns it.
func (tx *Tx) Append(entry Entry) (Event, error) {
	e, record, err := link(tx.last, entry)
	if err != nil {
		return Event{}, err
	}
	if err := tx.journal.append(record, e.kept()); err != nil {
		return Event{}, err
	}
	tx.last = e
	// Test runs are frequent, and the journal holds them durably, so they wait like actions.
	tx.foldDue = tx.foldDue || e.kept() && e.Kind != KindTest || len(tx.journal.data) > foldSize
	if e.Kind == KindSigned {
		err = tx.ledger.witness(e.Hash)
	}
	return e, err
}

// Newest returns the newest n events of a kind, newest first.
func (tx *Tx) Newest(kind Kind, n int) ([]Event, error) {
	var events []Event
	if n <= 0 {
		return nil, nil
	}
	err := tx.Walk(kind, func(e Event) bool {
		events = append(events, e)
		return len(events) < n
	})
	return events, err
}

// Bodies returns the bodies of the newest n events of a kind, newest first.
func Bodies[T any](tx *Tx, kind Kind, n int) ([]T, error) {
	events, err := tx.Newest(kind, n)
	bodies := make([]T, len(events))
	for i := 0; err == nil && i < len(events); i++ {
		bodies[i], err = Body[T](events[i])
	}
	return bodies, err
}

// Walk visits the events of a kind, newest first, until visit returns false.
// Kinds other than actions are indexed: the rest of the ledger costs them nothing.
func (tx *Tx) Walk(kind Kind, visit func(Event) bool) error {
	mention := []byte(`"kind":"` + kind + `"`)
	take := func(record []byte) (bool, error) {
		if !bytes.Contains(record, mention) {
			return true, nil
		}
		e, err := parse(record)
		return err == nil && (e.Kind != kind || visit(e)), err
	}
	for _, record := range slices.Backward(tx.journal.records()) {
		if more, err := take(record); !more {
			return err
		}
	}
	older, err := tx.older()
	if err != nil || older == 0 {
		return err
	}
	a, err := tx.openArchive(false)
	if err != nil {
		return err
	}
	prefix := indexPrefix(kind)
	if kind == KindAction {
		prefix = eventPrefix
	}
	return a.scan(prefix, true, func(seq uint64, record []byte) (bool, error) {
		if seq > older {
			return true, nil
		}
		if kind != KindAction {
			if record, err = a.get(seqKey(eventPrefix, seq)); err != nil {
				return false, err
			}
			if record == nil {
				return false, damagef("event %d is missing", seq)
			}
		}
		return take(record)
	})
}

// older is the seq of the newest event that only the archive holds.
func (tx *Tx) older() (uint64, error) {
	first, err := tx.journal.first()
	return max(first.Seq, 1) - 1, err
}

func (tx *Tx) openArchive(write bool) (*archive, error) {
	if tx.archive != nil && !write {
		return tx.archive, nil
	}
	older, err := tx.older()
	if err = errors.Join(err, tx.closeArchive()); err != nil {
		return nil, err
	}
	if tx.archive, err = openArchive(tx.ledger.path(archiveName), write, older); err != nil {
		return nil, err
	}
	if tx.archive.head > tx.last.Seq {
		return nil, damagef("it ends at event %d, and once had %d", tx.last.Seq, tx.archive.head)
	}
	return tx.archive, nil
}

func (tx *Tx) closeArchive() error {
	a := tx.archive
	if a == nil {
		return nil
	}
	tx.archive = nil
	return a.db.Close()
}

// fold copies the journal into the archive, then applies retention.
func (tx *Tx) fold() error {
	// The archive must never be ahead of a journal that a power cut has shortened.
	if err := tx.journal.sync(); err != nil {
		return err
	}
	a, err := tx.openArchive(true)
	if err != nil {
		return err
	}
	if err := a.add(tx.journal.records(), tx.last.Seq); err != nil {
		return err
	}
	horizon, err := tx.nextHorizon()
	if err = errors.Join(err, tx.closeArchive()); err != nil {
		return err
	}
	if err := tx.journal.trim(); err != nil || horizon.Seq == 0 {
		return err
	}
	// The chain announces the drop before it happens, so a kill in between leaves it verifiable.
	summary := fmt.Sprintf("actions up to event %d were dropped", horizon.Seq)
	if _, err := tx.Append(Entry{Kind: KindRetention, Summary: summary, Body: horizon}); err != nil {
		return err
	}
	if a, err = tx.openArchive(true); err != nil {
		return err
	}
	return a.dropActions(horizon.Seq)
}

// horizon names the event up to which actions may be missing.
func (tx *Tx) horizon() (Head, error) {
	heads, err := Bodies[Head](tx, KindRetention, 1)
	if err != nil || len(heads) == 0 {
		return Head{}, err
	}
	return heads[0], nil
}

// nextHorizon is the zero Head until a tenth more than the retained events have gathered.
func (tx *Tx) nextHorizon() (Head, error) {
	retain := tx.ledger.retain
	if tx.last.Seq <= retain {
		return Head{}, nil
	}
	horizon, err := tx.horizon()
	if err != nil || tx.last.Seq-horizon.Seq <= retain+retain/10 {
		return Head{}, err
	}
	record, err := tx.archive.get(seqKey(eventPrefix, tx.last.Seq-retain))
	if err != nil {
		return Head{}, err
	}
	e, err := parse(record)
	return e.Head(), err
}
