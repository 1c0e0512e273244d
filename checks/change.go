package checks

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/ownproof/ownproof/internal/text"
)

// Change is what is being judged: everything from Base to Head.
// Scanning a folder is a change from [EmptyTree].
type Change struct {
	Base, Head         Tree
	BaseID, HeadID     ObjectID // commits; empty where that side is not one
	HeadTreeID         ObjectID // empty for the index and for a folder
	Files              []*File  // sorted by path; a rename is a deletion and an addition
	Commits            []Commit // those being sent, oldest first; Head can stream all their entries
	patchDigest        Digest
	patchDigestErr     error
	computePatchDigest sync.Once
}

// Commit is one commit being sent. A merge lists only the files that differ from every parent.
type Commit struct {
	ID      ObjectID
	Message string
	Files   []*File
	// Author and Email are as the commit gives them, which proves nothing. A merge has neither.
	Author, Email string
	// BesideChange marks a commit that is being sent although the base may contain it,
	// so that what the base holds is no excuse for what it adds.
	BesideChange bool
}

// File returns the changed file at path, or nil.
func (c *Change) File(path string) *File {
	i, found := slices.BinarySearchFunc(c.Files, path, func(f *File, path string) int {
		return strings.Compare(f.Path, path)
	})
	if !found {
		return nil
	}
	return c.Files[i]
}

// Adding returns the change that creates every file of tree.
func Adding(tree Tree) (*Change, error) {
	entries, err := tree.List("")
	if err != nil {
		return nil, err
	}
	change := &Change{Base: EmptyTree{}, Head: tree, Files: make([]*File, len(entries))}
	for i, e := range entries {
		change.Files[i] = NewFile(change.Base, tree, Entry{}, e)
	}
	return change, nil
}

// File is one changed path.
type File struct {
	Path     string
	Old, New Entry   // Old does not exist for an added file, nor New for a deleted one
	Merged   []Entry // in a merge, the other parents' versions; the head tree can stream them

	base, head Tree
	readOnce   sync.Once
	edit       *Edit
	editErr    error
	digest     func() (Digest, error)
}

// NewFile pairs two versions of a file with the trees that can read them.
func NewFile(base, head Tree, before, after Entry) *File {
	f := &File{Path: after.Path, Old: before, New: after, base: base, head: head}
	if !after.Exists() {
		f.Path = before.Path
	}
	f.digest = sync.OnceValues(f.computeDigest)
	return f
}

// MaxEditSize is the largest file that is compared line by line.
const MaxEditSize = 8 << 20

// Edit returns the file's line changes. It is computed once and kept, so ask
// only for files that matter to the check.
func (f *File) Edit() (*Edit, error) {
	f.load(f.base, f.head)
	return f.edit, f.editErr
}

func (f *File) load(base, head Tree) {
	f.readOnce.Do(func() { f.edit, f.editErr = f.readEdit(base, head) })
}

// ReadEdits computes, in batches, the edits of the files that have content on
// both sides. It only saves time: [File.Edit] reports any error.
func ReadEdits(files []*File) {
	const batchSize = 16
	files = slices.DeleteFunc(slices.Clone(files), func(f *File) bool {
		_, batched := f.head.(Forereader)
		return !batched || !f.Old.HasContent() || !f.New.HasContent()
	})
	batches := slices.Collect(slices.Chunk(files, batchSize))
	_ = Each(len(batches), func(i int) error {
		var entries []Entry
		for _, f := range batches[i] {
			entries = append(entries, f.Old, f.New)
		}
		blobs, done := Ahead(batches[i][0].head, entries)
		defer done()
		for _, f := range batches[i] {
			f.load(blobs, blobs)
		}
		return nil
	})
}

func (f *File) readEdit(base, head Tree) (*Edit, error) {
	before, after, err := f.readBoth(base, head)
	if errors.Is(err, ErrTooLarge) {
		return &Edit{TooLarge: true}, nil
	} else if err != nil {
		return nil, err
	}
	oldText, newText := text.Decode(before), text.Decode(after)
	if text.IsBinary(oldText) && text.IsBinary(newText) || text.IsBinary(newText) && !f.Old.Exists() ||
		text.IsBinary(oldText) && !f.New.Exists() {
		return &Edit{Binary: true}, nil
	}
	edit := Diff(frozen(oldText), frozen(newText))
	edit.verbatim = string(before) == edit.OldText && string(after) == edit.NewText
	return edit, nil
}

// frozen gives bytes that nobody will write to again as a string, without a copy.
func frozen(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

func (f *File) readBoth(base, head Tree) (before, after []byte, err error) {
	if before, err = ReadRaw(base, f.Old, MaxEditSize); err != nil {
		return nil, nil, err
	}
	after, err = ReadRaw(head, f.New, MaxEditSize)
	return before, after, err
}
