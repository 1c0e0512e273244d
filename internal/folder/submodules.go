package folder

import (
	"context"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/git"
)

// WithSubmodules returns t as a tree whose Find also knows the commits that git's index gives its submodules.
func (t *Tree) WithSubmodules(ctx context.Context) checks.Tree {
	if entry, err := t.Find(".gitmodules"); err != nil || !entry.Exists() {
		return t
	}
	repo := git.OpenOther(ctx, t.root)
	defer repo.Close()
	out, _ := repo.Run("ls-files", "-z", "--stage") // outside a repository there are no commits to know
	tree := withSubmodules{t, map[string]checks.Entry{}}
	for record := range strings.SplitSeq(string(out), "\x00") {
		if rest, found := strings.CutPrefix(record, "160000 "); found {
			id, _, _ := strings.Cut(rest, " ")
			_, name, _ := strings.Cut(rest, "\t")
			tree.submodules[name] = checks.Entry{Path: name, Mode: checks.ModeSubmodule, ID: checks.ObjectID(id)}
		}
	}
	return tree
}

type withSubmodules struct {
	*Tree
	submodules map[string]checks.Entry
}

func (t withSubmodules) Find(name string) (checks.Entry, error) {
	if entry, found := t.submodules[name]; found {
		return entry, nil
	}
	return t.Tree.Find(name)
}
