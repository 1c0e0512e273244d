package store

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/ownproof/ownproof/checks"
)

const (
	foldSize     = 128 << 10 // a journal this large is folded into the archive
	overlapSize  = 32 << 10  // how much of it stays behind, so that Recent still sees the latest events
	journalPerms = 0o600
)

// journal is the newest events, one record a line. It always ends with the
// chain's head, so appending an action never has to open the archive.
type journal struct {
	path string
	data []byte // whole lines only
	torn bool   // the file goes on past data: a write was cut short, and never acknowledged
}

func readJournal(path string) (*journal, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	whole := bytes.LastIndexByte(data, '\n') + 1
	return &journal{path: path, data: data[:whole], torn: whole < len(data)}, nil
}

// records lists the journal's records, oldest first.
func (j *journal) records() [][]byte {
	if len(j.data) == 0 {
		return nil
	}
	return bytes.Split(j.data[:len(j.data)-1], []byte("\n"))
}

// lineStart is where the line that holds the byte at offset begins.
func (j *journal) lineStart(offset int) int { return bytes.LastIndexByte(j.data[:offset], '\n') + 1 }

func (j *journal) eventAt(offset int) (Event, error) {
	if len(j.data) == 0 {
		return Event{}, nil
	}
	record, _, _ := bytes.Cut(j.data[j.lineStart(offset):], []byte("\n"))
	return parse(record)
}

func (j *journal) first() (Event, error) { return j.eventAt(0) }
func (j *journal) last() (Event, error)  { return j.eventAt(len(j.data) - 1) }

// find returns the last event with this key, or the zero Event.
func (j *journal) find(key checks.Digest) (Event, error) {
	offset := bytes.LastIndex(j.data, []byte(key))
	if offset < 0 || key == "" {
		return Event{}, nil
	}
	e, err := j.eventAt(offset)
	if e.Key != key {
		return Event{}, err
	}
	return e, err
}

// append returns once the record would outlive a kill; with durable, a power cut too.
func (j *journal) append(record []byte, durable bool) error {
	f, err := os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE, journalPerms)
	if err != nil {
		return err
	}
	end, line := int64(len(j.data)), slices.Concat(record, []byte("\n"))
	if j.torn {
		err = f.Truncate(end)
	}
	if err == nil {
		_, err = f.WriteAt(line, end)
	}
	if err == nil && durable {
		err = f.Sync()
	}
	if err != nil {
		_ = f.Truncate(end) // failing that, the next reader sees a torn line
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return err
	}
	j.data, j.torn = append(j.data, line...), false
	return nil
}

// trim drops all but the latest records, which must be in the archive by now.
func (j *journal) trim() error {
	cut := len(j.data) - overlapSize
	if cut <= 0 {
		return nil
	}
	start := min(cut+bytes.IndexByte(j.data[cut:], '\n')+1, j.lineStart(len(j.data)-1))
	next := &journal{path: j.path + ".new", torn: true}
	if err := next.append(j.data[start:len(j.data)-1], true); err != nil {
		return err
	}
	if err := os.Rename(next.path, j.path); err != nil {
		return err
	}
	j.data = next.data
	return nil
}

func (j *journal) sync() error {
	f, err := os.OpenFile(j.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
