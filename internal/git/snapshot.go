package git

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ownproof/ownproof/checks"
)

// Snapshot is the work tree as a commit would record it. Its objects live in a
// temporary folder, so the repository and its index stay untouched.
type Snapshot struct {
	// Repo sees the snapshot's objects beside the repository's own. It closes with its parent.
	Repo *Repo
	// Head has only its Tree set. Pass it to Repo.Change.
	Head Commit
	// Untracked lists the files in the snapshot that the index does not have.
	Untracked []string
}

// Snapshot records every tracked file, and each untracked one that git does
// not ignore and that keep accepts. A nil keep accepts all.
func (r *Repo) Snapshot(keep func(path string) bool) (*Snapshot, error) {
	root, err := r.Root()
	if err != nil {
		return nil, err
	}
	scratch, err := r.scratchIndex(root)
	if err != nil {
		return nil, err
	}
	// These settings would let git trust a cached answer over the file, or write beside the real index.
	run := func(input []string, args ...string) ([]byte, error) {
		return scratch.RunInput(strings.NewReader(strings.Join(input, "\x00")), append([]string{
			"-c", "core.fsmonitor=", "-c", "core.ignoreStat=false", "-c", "core.splitIndex=false", "-c", "core.hooksPath=" + os.DevNull,
			"-c", "core.safecrlf=false", "-c", "core.looseCompression=0", "-c", "index.sparse=false",
		}, args...)...)
	}
	edits := func() ([]byte, error) {
		return run(nil, "diff-files", "-z", "--name-only", "--ignore-submodules=dirty")
	}
	// Both only read the index, so they run side by side.
	var (
		edited    []byte
		comparing errgroup.Group
	)
	comparing.Go(func() (err error) {
		edited, err = edits()
		return err
	})
	out, err := run(nil, "ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard")
	if err := cmp.Or(err, comparing.Wait()); err != nil {
		return nil, err
	}
	var assumed, sparse, untracked []string
	for _, record := range fields(out) {
		switch tag, name := record[0], record[2:]; {
		case tag == '?':
			// A name that ends in a slash is another repository.
			if !strings.HasSuffix(name, "/") && (keep == nil || keep(name)) {
				untracked = append(untracked, name)
			}
		case tag == 'S' || tag == 's':
			if _, err := os.Lstat(filepath.Join(root, name)); err == nil {
				sparse, assumed = append(sparse, name), append(assumed, name)
			}
		case tag >= 'a':
			assumed = append(assumed, name)
		}
	}
	update := func(names []string, flags ...string) error {
		if len(names) == 0 {
			return nil
		}
		_, err := run(names, slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})...)
		return err
	}
	if err := errors.Join(update(assumed, "--no-assume-unchanged"), update(sparse, "--no-skip-worktree")); err != nil {
		return nil, err
	}
	if len(assumed) > 0 { // git did not look at those
		if edited, err = edits(); err != nil {
			return nil, err
		}
	}
	if err := update(append(fields(edited), untracked...), "--add", "--remove", "--replace"); err != nil {
		return nil, err
	}
	if out, err = run(nil, "write-tree", "--missing-ok"); err != nil {
		return nil, err
	}
	return &Snapshot{Repo: scratch, Head: Commit{Tree: checks.ObjectID(strings.TrimSpace(string(out)))}, Untracked: untracked}, nil
}

// scratchIndex returns a view of r with a copy of the index and a place of its own for new objects.
func (r *Repo) scratchIndex(root string) (*Repo, error) {
	layout, err := r.Layout()
	if err != nil {
		return nil, err
	}
	dir, err := r.tempDir()
	if err != nil {
		return nil, err
	}
	index := filepath.Join(dir, "index")
	if info, err := os.Stat(layout.Index); err == nil {
		data, err := os.ReadFile(layout.Index)
		if err != nil {
			return nil, err
		}
		// Git spots an edit made just after staging by the index's own time.
		if err := errors.Join(os.WriteFile(index, data, 0o600), os.Chtimes(index, info.ModTime(), info.ModTime())); err != nil {
			return nil, err
		}
	} else if !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return r.derive(root, append(slices.Clip(r.env), "GIT_DIR="+layout.GitDir, "GIT_WORK_TREE="+root, "GIT_INDEX_FILE="+index,
		"GIT_OBJECT_DIRECTORY="+dir, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+cQuote(layout.Objects))), nil
}

// cQuote keeps a path whole in a list that git splits at colons.
func cQuote(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path) + `"`
}
