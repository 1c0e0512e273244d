package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/table"
)

// The archive's keys. Each fold writes the newest events and the last key, so
// its table overlaps the last table and no other: the two merge, and the cost
// of a fold does not grow with the ledger.
const (
	eventPrefix = "e" // + seq: the record
	kindPrefix  = "k" // + kind + NUL + seq: nothing; kept kinds only
	headKey     = "z" // the seq of the newest event
)

// archive is the Badger database that holds every folded event.
type archive struct {
	db   *badger.DB
	head uint64
}

func seqKey(prefix string, seq uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte(prefix), seq)
}

func keySeq(key []byte) uint64 { return binary.BigEndian.Uint64(key[len(key)-8:]) }

func indexPrefix(kind Kind) string { return kindPrefix + string(kind) + "\x00" }

// archiveOptions suit a process that lives for milliseconds.
func archiveOptions(dir string) badger.Options {
	return badger.DefaultOptions(dir).WithLogger(nil).
		WithMemTableSize(1 << 20).WithNumMemtables(2).WithValueThreshold(100 << 10).
		WithValueLogFileSize(MaxEventSize + 1<<20).WithBaseTableSize(2 << 20).
		WithMaxLevels(3).WithBaseLevelSize(1 << 40). // everything goes straight to the last level
		WithNumCompactors(2).WithCompactL0OnClose(true).WithSyncWrites(true).
		WithCompression(options.None).WithBlockCacheSize(0).WithBloomFalsePositive(0).
		WithChecksumVerificationMode(options.OnBlockRead).
		WithMetricsEnabled(false).WithDetectConflicts(false).
		WithBypassLockGuard(true) // the ledger's own lock is held
}

// openArchive opens the archive, which has to hold the events up to needed.
func openArchive(dir string, write bool, needed uint64) (*archive, error) {
	opts := archiveOptions(dir)
	if err := checkTables(opts, needed > 0); err != nil {
		return nil, err
	}
	// What a killed writer left behind takes a writer to recover, sometimes twice.
	db, err := openBadger(opts.WithReadOnly(!write && !interrupted(dir)))
	for retries := 3; err != nil && retries > 0; retries-- {
		db, err = openBadger(opts)
	}
	if err != nil {
		return nil, blame(err)
	}
	a := &archive{db: db}
	head, err := a.get([]byte(headKey))
	if len(head) == 8 {
		a.head = keySeq(head)
	}
	if err == nil && a.head < needed {
		err = damagef("events %d to %d are missing", a.head+1, needed)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return a, nil
}

func openBadger(opts badger.Options) (*badger.DB, error) {
	if !opts.ReadOnly {
		if err := checkSpace(filepath.Dir(opts.Dir)); err != nil {
			return nil, err
		}
	}
	return badger.OpenManaged(opts)
}

// interrupted reports whether a writer left its write-ahead log behind.
func interrupted(dir string) bool {
	entries, _ := os.ReadDir(dir) // opening the archive reports the error
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".mem") {
			return true
		}
	}
	return false
}

// checkTables finds the damage that Badger would answer by deleting its tables
// (a lost manifest) or by ending the process (a table's footer out of range).
func checkTables(opts badger.Options, expected bool) error {
	var manifest badger.Manifest
	f, err := os.Open(filepath.Join(opts.Dir, badger.ManifestFilename))
	if err == nil {
		defer f.Close()
		manifest, _, err = badger.ReplayManifestFile(f, 0, opts)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return blame(err)
	}
	if expected && len(manifest.Tables) == 0 {
		return damagef("the older events are missing")
	}
	for id := range manifest.Tables {
		if err := checkFooter(table.NewFilename(id, opts.Dir)); err != nil {
			return blame(fmt.Errorf("%s: %w", table.IDToFilename(id), err))
		}
	}
	return nil
}

// checkFooter follows the two lengths that end a table: its checksum's and its index's.
func checkFooter(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	offset := info.Size()
	for range 2 {
		var length [4]byte
		if _, err := f.ReadAt(length[:], offset-4); err != nil {
			return err
		}
		size := int64(binary.BigEndian.Uint32(length[:]))
		if offset -= 4 + size; size == 0 || offset < 0 {
			return errors.New("the table is cut short")
		}
	}
	return nil
}

// get returns nil for a key that is absent.
func (a *archive) get(key []byte) ([]byte, error) {
	txn := a.db.NewTransactionAt(math.MaxUint64, false)
	defer txn.Discard()
	item, err := txn.Get(key)
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, blame(err)
	}
	value, err := item.ValueCopy(nil)
	return value, blame(err)
}

// scan visits the keys with a prefix until visit returns false. The value is valid only during the call.
func (a *archive) scan(prefix string, newestFirst bool, visit func(seq uint64, value []byte) (bool, error)) error {
	txn := a.db.NewTransactionAt(math.MaxUint64, false)
	defer txn.Discard()
	it := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(prefix), Reverse: newestFirst})
	defer it.Close()
	start := seqKey(prefix, 0)
	if newestFirst {
		start = seqKey(prefix, math.MaxUint64)
	}
	var value []byte
	for it.Seek(start); it.Valid(); it.Next() {
		var err error
		if value, err = it.Item().ValueCopy(value); err != nil {
			return blame(err)
		}
		if more, err := visit(keySeq(it.Item().Key()), value); err != nil || !more {
			return err
		}
	}
	return nil
}

// add stores those of the records that are newer than the archive's head.
func (a *archive) add(records [][]byte, head uint64) error {
	a.db.SetDiscardTs(math.MaxUint64)
	batch := a.db.NewWriteBatchAt(2 * head)
	defer batch.Cancel()
	for _, record := range records {
		e, err := parse(record)
		if err != nil {
			return err
		}
		if e.Seq <= a.head {
			continue
		}
		err = batch.Set(seqKey(eventPrefix, e.Seq), record)
		if err == nil && e.kept() {
			err = batch.Set(seqKey(indexPrefix(e.Kind), e.Seq), nil)
		}
		if err != nil {
			return err
		}
	}
	// The head goes last, so that an interrupted fold is simply done again.
	if err := batch.Set([]byte(headKey), seqKey("", head)); err != nil {
		return err
	}
	return batch.Flush()
}

// dropActions deletes the actions up to and including seq.
func (a *archive) dropActions(through uint64) error {
	a.db.SetDiscardTs(math.MaxUint64)
	batch := a.db.NewWriteBatchAt(2*a.head + 1) // later than every write so far
	defer batch.Cancel()
	err := a.scan(eventPrefix, false, func(seq uint64, record []byte) (bool, error) {
		e, err := parse(record)
		if err != nil || seq > through || e.kept() {
			return seq <= through, err
		}
		return true, batch.Delete(seqKey(eventPrefix, seq))
	})
	if err != nil {
		return err
	}
	return batch.Flush()
}
