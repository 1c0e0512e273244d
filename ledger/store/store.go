// Package store keeps this machine's hash-chained ledger of events.
//
// Events live in Badger. Opening Badger costs milliseconds and shuts other
// processes out, so each event is first appended to a short journal, and runs
// of actions are folded in together. A [Ledger] holds nothing open between
// calls: any number of goroutines and processes may use one folder.
//
// A call that meets damage sets the ledger aside, starts a new one that records
// this, and fails with [ErrDamaged]. Only [Ledger.Verify] leaves it in place.
package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/ownproof/ownproof/checks"
)

const (
	lockName    = "lock"
	journalName = "journal"
	archiveName = "events"

	// lockPatience is below the time that agents give a hook before they go on without it.
	lockPatience = 15 * time.Second
)

// Retained is how many of the latest events always keep their actions.
const Retained = 100_000

// Ledger is the ledger in one folder, which need not exist yet.
type Ledger struct {
	dir    string
	retain uint64
}

// At returns the ledger in dir. It touches nothing; the first append creates the folder.
func At(dir string) *Ledger { return &Ledger{dir: filepath.Clean(dir), retain: Retained} }

// In returns the ledger of a folder that holds Ownproof's state.
func In(stateDir string) *Ledger { return At(filepath.Join(stateDir, "ledger")) }

// Dir is the ledger's folder.
func (l *Ledger) Dir() string { return l.dir }

func (l *Ledger) path(name string) string { return filepath.Join(l.dir, name) }

func (l *Ledger) lacks(name string) bool {
	_, err := os.Lstat(l.path(name))
	return errors.Is(err, fs.ErrNotExist)
}

// Exists reports whether anything was ever appended.
func (l *Ledger) Exists() bool { return !l.lacks(journalName) || !l.lacks(archiveName) }

// Append adds an event and returns it. From then on a kill cannot lose it.
func (l *Ledger) Append(entry Entry) (event Event, err error) {
	err = l.Update(func(tx *Tx) error {
		event, err = tx.Append(entry)
		return err
	})
	return event, err
}

// Head names the newest event.
func (l *Ledger) Head() (head Head, err error) {
	err = l.View(func(tx *Tx) error {
		head = tx.Head()
		return nil
	})
	return head, err
}

// Newest is [Tx.Newest] on its own. To read several kinds, one [Ledger.View] is cheaper.
func (l *Ledger) Newest(kind Kind, n int) (events []Event, err error) {
	err = l.View(func(tx *Tx) error {
		events, err = tx.Newest(kind, n)
		return err
	})
	return events, err
}

// View lets read see the ledger at one moment, and creates nothing. Others wait meanwhile.
func (l *Ledger) View(read func(*Tx) error) error {
	if !l.Exists() {
		return read(&Tx{ledger: l, journal: &journal{}})
	}
	return l.Update(read)
}

// Update lets change read and append with nobody in between. Each append stands even if change then fails.
func (l *Ledger) Update(change func(*Tx) error) error {
	unlock, err := l.lock()
	if err != nil {
		return l.explain(err)
	}
	defer unlock()
	err = l.transact(change)
	if errors.Is(err, ErrDamaged) {
		err = l.replaceDamaged(err)
	}
	return l.explain(err)
}

func (l *Ledger) transact(use func(*Tx) error) (err error) {
	tx := &Tx{ledger: l}
	defer func() {
		if tx.archive != nil { // Badger panics on some malformed blocks
			if cause := recover(); cause != nil {
				err = damagef("%v", cause)
			}
		}
		err = errors.Join(err, tx.closeArchive())
	}()
	if tx.journal, err = readJournal(l.path(journalName)); err != nil {
		return err
	}
	if tx.last, err = tx.journal.last(); err != nil {
		return err
	}
	if tx.last.Seq == 0 && !l.lacks(archiveName) {
		return damagef("the newest events are missing")
	}
	if err := use(tx); err != nil || !tx.foldDue {
		return err
	}
	// The journal already holds the events, so a fold that lacks room can wait for a later append.
	if err := tx.fold(); err != nil && machineFault(err) == "" {
		return err
	}
	return nil
}

func (l *Ledger) lock() (unlock func(), err error) {
	lock := flock.New(l.path(lockName))
	locked, err := lock.TryLock()
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(l.dir, 0o700); err != nil {
			return nil, err
		}
	}
	if !locked && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
		defer cancel()
		_, err = lock.TryLockContext(ctx, time.Millisecond)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, checks.Failf(checks.Error, "end the ownproof process that is stuck or suspended, then try again",
			"another process has held the ledger in %s for %s", l.dir, lockPatience)
	}
	return func() { _ = lock.Unlock() }, err
}
