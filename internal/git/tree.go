package git

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
)

const modeTree checks.Mode = 0o040000

// tree is a tree object, read as it is needed.
type tree struct {
	repo *Repo
	id   checks.ObjectID // empty for the empty tree
	all  func() ([]checks.Entry, error)
}

// Tree returns the tree object id, such as [Commit.Tree]; an empty id gives the empty tree.
// It can stream any entry of the repository, not only its own.
func (r *Repo) Tree(id checks.ObjectID) checks.Tree {
	t := &tree{repo: r, id: id}
	t.all = sync.OnceValues(func() ([]checks.Entry, error) { return t.Sift(func(checks.Entry) bool { return true }) })
	return t
}

func (t *tree) Stream(e checks.Entry, read func(int64, io.Reader) error) error {
	return t.repo.streamBlob(e, read)
}

func (t *tree) Find(name string) (checks.Entry, error) {
	e, err := t.walk(name)
	if e.Mode == modeTree {
		return checks.Entry{}, err
	}
	return e, err
}

// Names returns what dir ("" for the top) holds, without reading the folders below it.
func (t *tree) Names(dir string) ([]string, error) {
	at, err := checks.Entry{Mode: modeTree, ID: t.id}, error(nil)
	if dir != "" {
		at, err = t.walk(dir)
	}
	if at.Mode != modeTree || at.ID == "" {
		return nil, err
	}
	entries, err := t.repo.readTree(at.ID)
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = string(e.name)
	}
	return names, err
}

func (t *tree) walk(name string) (checks.Entry, error) {
	if t.id == "" {
		return checks.Entry{}, nil
	}
	at := checks.Entry{Mode: modeTree, ID: t.id}
	for part := range strings.SplitSeq(name, "/") {
		if at.Mode != modeTree {
			return checks.Entry{}, nil
		}
		entries, err := t.repo.readTree(at.ID)
		i := slices.IndexFunc(entries, func(e treeEntry) bool { return string(e.name) == part })
		if i < 0 {
			return checks.Entry{}, err
		}
		at = entries[i].entry(name)
	}
	return at, nil
}

func (t *tree) List(dir string) ([]checks.Entry, error) {
	if dir == "" {
		return t.all()
	}
	top, err := t.walk(dir)
	if top.Mode != modeTree {
		return nil, err
	}
	var files []checks.Entry
	for pending := []checks.Entry{top}; len(pending) > 0; pending = pending[1:] {
		entries, err := t.repo.readTree(pending[0].ID)
		if err != nil {
			return nil, err
		}
		for _, child := range entries {
			if e := child.entry(path.Join(pending[0].Path, string(child.name))); e.Mode == modeTree {
				pending = append(pending, e)
			} else {
				files = append(files, e)
			}
		}
	}
	return sortEntries(files), nil
}

// Sift implements [checks.Sifter]. It reads the listing as git writes it.
func (t *tree) Sift(keep func(checks.Entry) bool) ([]checks.Entry, error) {
	if t.id == "" {
		return nil, nil
	}
	var entries []checks.Entry
	err := t.repo.eachField([]string{"ls-tree", "-r", "-z", "--full-tree", string(t.id)}, func(record string) {
		header, name, _ := strings.Cut(record, "\t")
		mode, _, _ := strings.Cut(header, " ")
		if e := newEntry(name, mode, header[strings.LastIndexByte(header, ' ')+1:]); keep(e) {
			entries = append(entries, e)
		}
	})
	if err != nil {
		return nil, err
	}
	return sortEntries(entries), nil
}

func sortEntries(entries []checks.Entry) []checks.Entry {
	slices.SortFunc(entries, func(a, b checks.Entry) int { return strings.Compare(a.Path, b.Path) })
	return entries
}

// newEntry reads git's text form. Mode "000000" gives an entry that does not exist.
func newEntry(name, mode, id string) checks.Entry {
	if m := parseMode(mode); m != 0 {
		return checks.Entry{Path: name, Mode: m, ID: checks.ObjectID(id)}
	}
	return checks.Entry{}
}

// parseMode gives the mode as git treats it: old trees hold permissions such as 664.
func parseMode(octal string) checks.Mode {
	bits, _ := strconv.ParseUint(octal, 8, 32)
	const kindBits, regular, ownerExecute = 0o170000, 0o100000, 0o100
	switch {
	case bits&kindBits != regular:
		return checks.Mode(bits & kindBits)
	case bits&ownerExecute != 0:
		return checks.ModeExecutable
	}
	return checks.ModeFile
}

// ErrNotFlat is returned by [Repo.TopFiles] for any other kind of object.
var ErrNotFlat = errors.New("not a small commit of files")

// TopFiles lists an untrusted commit that should hold no folders and at most most files.
func (r *Repo) TopFiles(commit checks.ObjectID, most int) ([]checks.Entry, error) {
	var data []byte
	err := r.stream(string(commit)+"^{tree}", func(o object, content io.Reader) (err error) {
		const largestEntry = 512
		if o.size > int64(most)*largestEntry {
			return ErrNotFlat
		}
		data, err = io.ReadAll(content)
		return err
	})
	if err != nil && !errors.Is(err, ErrMissing) {
		return nil, err
	}
	children, ok := parseTree(data, len(commit)/2)
	if !ok || len(children) == 0 || len(children) > most {
		return nil, ErrNotFlat
	}
	files := make([]checks.Entry, len(children))
	for i, child := range children {
		if files[i] = child.entry(string(child.name)); files[i].Mode != checks.ModeFile {
			return nil, ErrNotFlat
		}
	}
	return files, nil
}

type treeEntry struct{ mode, name, id []byte }

func (e treeEntry) entry(fullPath string) checks.Entry {
	return newEntry(fullPath, string(e.mode), hex.EncodeToString(e.id))
}

func (r *Repo) readTree(id checks.ObjectID) ([]treeEntry, error) {
	if cached, ok := r.trees.Load(id); ok {
		return cached.([]treeEntry), nil
	}
	_, data, err := r.read(string(id))
	if err != nil {
		return nil, incomplete(err)
	}
	entries, ok := parseTree(data, len(id)/2)
	if !ok {
		return nil, fmt.Errorf("tree %s is damaged", id)
	}
	r.trees.Store(id, entries)
	return entries, nil
}

func parseTree(data []byte, idSize int) (entries []treeEntry, ok bool) {
	for len(data) > 0 {
		header, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, found := bytes.Cut(header, []byte{' '})
		if !found || len(rest) < idSize {
			return nil, false
		}
		entries = append(entries, treeEntry{mode, name, rest[:idSize]})
		data = rest[idSize:]
	}
	return entries, true
}
