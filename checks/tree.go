package checks

import (
	"errors"
	"fmt"
	"io"

	"github.com/ownproof/ownproof/internal/text"
)

// ObjectID is a git object's name: 40 or 64 hex digits.
type ObjectID string

// Short is the form shown to people.
func (id ObjectID) Short() string { return string(id[:min(len(id), 10)]) }

// Mode is a git file mode.
type Mode uint32

// The modes of git's tree entries. The zero Mode means "no such file".
const (
	ModeFile       Mode = 0o100644
	ModeExecutable Mode = 0o100755
	ModeSymlink    Mode = 0o120000 // its content is the link's target
	ModeSubmodule  Mode = 0o160000 // its ID is a commit of another repository; it has no content
)

// Entry is one version of one file. Paths use "/" and need not be UTF-8.
type Entry struct {
	Path string
	Mode Mode
	ID   ObjectID // empty in a plain folder
}

// Exists reports whether e stands for a file at all.
func (e Entry) Exists() bool { return e.Mode != 0 }

// HasContent reports whether e can be read.
func (e Entry) HasContent() bool { return e.Exists() && e.Mode != ModeSubmodule }

// Tree is an unchanging set of files: a commit, the index or a folder.
// It is safe for concurrent use.
type Tree interface {
	// Find returns the file at path, or an Entry that does not exist.
	Find(path string) (Entry, error)
	// List returns the files at any depth under dir ("" for all), sorted by path.
	// Listing everything costs time in proportion to the repository.
	List(dir string) ([]Entry, error)
	// Stream hands the raw content of e to read, which may stop early.
	Stream(e Entry, read func(size int64, content io.Reader) error) error
}

// Sifter is a [Tree] that can pick from all its files without holding them all.
type Sifter interface {
	Sift(keep func(Entry) bool) ([]Entry, error)
}

// Sift returns the files of tree that keep accepts, sorted by path.
func Sift(tree Tree, keep func(Entry) bool) ([]Entry, error) {
	if sifter, ok := tree.(Sifter); ok {
		return sifter.Sift(keep)
	}
	all, err := tree.List("")
	var kept []Entry
	for _, e := range all {
		if keep(e) {
			kept = append(kept, e)
		}
	}
	return kept, err
}

// Forereader is a [Tree] that reads faster when it is told what is coming.
// It reads by id, so it can stream the entries of a change's base too.
type Forereader interface {
	Ahead(entries []Entry) (view Tree, done func())
}

// Ahead returns a view of tree for one goroutine that will stream a few dozen entries, or some of them, in order.
func Ahead(tree Tree, entries []Entry) (view Tree, done func()) {
	if forereader, ok := tree.(Forereader); ok {
		return forereader.Ahead(entries)
	}
	return tree, func() {}
}

// MaxFileSize is the largest file that is scanned.
const MaxFileSize = 100 << 20

// ErrTooLarge marks content past a stated limit.
var ErrTooLarge = errors.New("larger than the limit")

// ReadRaw returns the bytes of e, nil if it has none, or [ErrTooLarge].
func ReadRaw(tree Tree, e Entry, limit int64) ([]byte, error) {
	if !e.HasContent() {
		return nil, nil
	}
	var data []byte
	err := tree.Stream(e, func(size int64, content io.Reader) error {
		if size > limit {
			return fmt.Errorf("%w of %d MB", ErrTooLarge, limit>>20)
		}
		data = make([]byte, size)
		_, err := io.ReadFull(content, data)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Path, err)
	}
	return data, nil
}

// ReadText is [ReadRaw], decoded.
func ReadText(tree Tree, e Entry, limit int64) ([]byte, error) {
	data, err := ReadRaw(tree, e, limit)
	if data == nil {
		return nil, err
	}
	return text.Decode(data), nil
}

// ReadPath is [ReadText] by path. A file that does not exist gives nil.
func ReadPath(tree Tree, path string, limit int64) ([]byte, error) {
	e, err := tree.Find(path)
	if err != nil {
		return nil, err
	}
	return ReadText(tree, e, limit)
}

// EmptyTree has no files. It is the base of a first commit and of a folder scan.
type EmptyTree struct{}

// Find finds nothing.
func (EmptyTree) Find(string) (Entry, error) { return Entry{}, nil }

// List lists nothing.
func (EmptyTree) List(string) ([]Entry, error) { return nil, nil }

// Stream fails.
func (EmptyTree) Stream(e Entry, _ func(int64, io.Reader) error) error {
	return fmt.Errorf("%s is not in the empty tree", e.Path)
}
