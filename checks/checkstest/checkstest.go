// Package checkstest builds trees and changes in memory, for testing checks.
package checkstest

import (
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
)

// Tree maps paths to content. See [Symlink] and [Submodule] for other kinds of entry.
type Tree map[string]string

const (
	symlinkMark   = "\x00symlink:"
	submoduleMark = "\x00submodule:"
)

// Symlink is the content that makes a [Tree] entry a link to target.
func Symlink(target string) string { return symlinkMark + target }

// Submodule is the content that makes a [Tree] entry a submodule at commit.
func Submodule(commit checks.ObjectID) string { return submoduleMark + string(commit) }

// Find implements [checks.Tree].
func (t Tree) Find(path string) (checks.Entry, error) { return t.entry(path), nil }

func (t Tree) entry(path string) checks.Entry {
	content, found := t[path]
	if !found {
		return checks.Entry{}
	}
	e := checks.Entry{Path: path, Mode: checks.ModeFile, ID: checks.ObjectID(checks.Sum(content))}
	if commit, ok := strings.CutPrefix(content, submoduleMark); ok {
		e.Mode, e.ID = checks.ModeSubmodule, checks.ObjectID(commit)
	} else if strings.HasPrefix(content, symlinkMark) {
		e.Mode = checks.ModeSymlink
	}
	return e
}

// List implements [checks.Tree].
func (t Tree) List(dir string) ([]checks.Entry, error) {
	var entries []checks.Entry
	for _, path := range slices.Sorted(maps.Keys(t)) {
		if dir == "" || strings.HasPrefix(path, dir+"/") {
			entries = append(entries, t.entry(path))
		}
	}
	return entries, nil
}

// Stream implements [checks.Tree].
func (t Tree) Stream(e checks.Entry, read func(int64, io.Reader) error) error {
	content, found := t[e.Path]
	if !found {
		return os.ErrNotExist
	}
	content = strings.TrimPrefix(content, symlinkMark)
	return read(int64(len(content)), strings.NewReader(content))
}

// With returns a copy of t with other laid over it.
func (t Tree) With(other Tree) Tree {
	merged := Tree{}
	maps.Copy(merged, t)
	maps.Copy(merged, other)
	return merged
}

// Change returns the change from base to head.
func Change(base, head Tree) *checks.Change {
	change := &checks.Change{Base: base, Head: head}
	for _, path := range slices.Sorted(maps.Keys(base.With(head))) {
		if before, after := base.entry(path), head.entry(path); before != after {
			change.Files = append(change.Files, checks.NewFile(base, head, before, after))
		}
	}
	return change
}

// Root returns the module's root folder. Call it before changing directory.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for err == nil && dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		dir = filepath.Dir(dir)
	}
	t.Fatalf("no go.mod above the test's folder: %v", err)
	return ""
}

// Corpus returns the named folder of the public corpus, which lies beside the
// checkout or at $OWNPROOF_CORPUS. It skips the test when that is absent.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("OWNPROOF_CORPUS")
	if root == "" {
		root = filepath.Join(Root(t), "..", "shared", "corpus")
	}
	dir := filepath.Join(root, name)
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("no corpus: %v", err)
	}
	return dir
}

// Samples yields each row of the index.tsv in a [Corpus] folder, with the content of the file that its first cell names.
func Samples(t testing.TB, name string) iter.Seq2[[]string, string] {
	t.Helper()
	dir := Corpus(t, name)
	read := func(file string) string {
		content, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	return func(yield func([]string, string) bool) {
		for _, row := range strings.Split(strings.TrimSpace(read("index.tsv")), "\n")[1:] {
			if cells := strings.Split(row, "\t"); !yield(cells, read(cells[0])) {
				return
			}
		}
	}
}
