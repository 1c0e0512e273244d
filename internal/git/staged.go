package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ownproof/ownproof/checks"
)

// Staged returns the change from the revision base to the index. It honours
// GIT_INDEX_FILE, so in a hook that is exactly what is being committed. If base
// names no commit, as HEAD before the first one, the change starts from nothing.
func (r *Repo) Staged(base string) (*checks.Change, error) {
	diffIndex := func(rev string) ([]byte, error) {
		return r.Run(rawDiff("diff-index", "--cached", "--ita-invisible-in-index", rev, "--")...)
	}
	var (
		from  Commit
		out   []byte
		group errgroup.Group
	)
	group.Go(func() (err error) { out, err = diffIndex(base); return err })
	from, lookupErr := r.Lookup(base)
	err := group.Wait()
	if lookupErr != nil {
		return nil, lookupErr
	}
	if !from.Exists() {
		var empty string
		if empty, err = r.Line("hash-object", "-t", "tree", "--stdin"); err == nil {
			out, err = diffIndex(empty)
		}
	}
	if err != nil {
		return nil, err
	}
	head := &overlay{Tree: r.Tree(from.Tree)}
	change := &checks.Change{Base: head.Tree, Head: head, BaseID: from.ID}
	change.Files, _, err = parseRaw(fields(out), change.Base, head)
	head.changed = &checks.Change{Files: change.Files}
	return change, err
}

// Committing returns what the commit being made brings in. In a merge that is
// only what differs from every parent.
func (r *Repo) Committing() (*checks.Change, error) {
	change, err := r.Staged("HEAD")
	if err != nil {
		return nil, err
	}
	parents, err := r.mergeHeads()
	if err != nil || len(parents) == 0 {
		return change, err
	}
	var resolved []*checks.File
	for _, file := range change.Files {
		theirs := make([]checks.Entry, len(parents))
		for i, parent := range parents {
			if theirs[i], err = parent.Find(file.Path); err != nil {
				return nil, err
			}
		}
		if !slices.Contains(theirs, file.New) {
			file.Merged = existing(theirs)
			resolved = append(resolved, file)
		}
	}
	change.Files = resolved
	return change, nil
}

// mergeHeads returns the trees being merged into HEAD. A clean merge runs its
// hook before it writes MERGE_HEAD, and names them in the environment instead.
func (r *Repo) mergeHeads() ([]checks.Tree, error) {
	var ids []string
	for _, entry := range r.env {
		if rest, found := strings.CutPrefix(entry, "GITHEAD_"); found {
			id, _, _ := strings.Cut(rest, "=")
			ids = append(ids, id)
		}
	}
	if merging, err := r.Lookup("MERGE_HEAD"); err != nil {
		return nil, err
	} else if merging.Exists() {
		layout, err := r.Layout()
		if err != nil {
			return nil, err
		}
		// An octopus has several, which only the file lists.
		list, err := os.ReadFile(filepath.Join(layout.GitDir, "MERGE_HEAD"))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
		ids = strings.Fields(string(list))
	}
	trees := make([]checks.Tree, len(ids))
	for i, id := range ids {
		commit, err := r.Resolve(id)
		if err != nil {
			return nil, err
		}
		trees[i] = r.Tree(commit.Tree)
	}
	return trees, nil
}

// overlay is a tree with a change applied. It shows the index without writing to the repository.
type overlay struct {
	checks.Tree
	changed *checks.Change
}

func (o *overlay) Find(path string) (checks.Entry, error) {
	if file := o.changed.File(path); file != nil {
		return file.New, nil
	}
	return o.Tree.Find(path)
}

func (o *overlay) List(dir string) ([]checks.Entry, error) {
	below, err := o.Tree.List(dir)
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(slices.Clone(below), func(e checks.Entry) bool { return o.changed.File(e.Path) != nil })
	for _, file := range o.changed.Files {
		if file.New.Exists() && (dir == "" || strings.HasPrefix(file.Path, dir+"/")) {
			entries = append(entries, file.New)
		}
	}
	return sortEntries(entries), nil
}
