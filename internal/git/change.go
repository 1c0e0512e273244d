package git

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ownproof/ownproof/checks"
)

// rawDiff is the one diff format that no setting or attribute affects.
func rawDiff(command string, args ...string) []string {
	return append([]string{command, "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"}, args...)
}

// Change returns what differs between two commits' trees, with no Commits filled in.
// The base may be the zero Commit, and the head may be a bare tree from [Snapshot].
func (r *Repo) Change(base, head Commit) (*checks.Change, error) {
	change := &checks.Change{
		Base: r.Tree(base.Tree), Head: r.Tree(head.Tree),
		BaseID: base.ID, HeadID: head.ID, HeadTreeID: head.Tree,
	}
	if base.Tree == head.Tree {
		return change, nil
	}
	size := len(cmp.Or(base.Tree, head.Tree))
	out, err := r.Run(rawDiff("diff-tree", string(cmp.Or(base.Tree, emptyTree(size))), string(cmp.Or(head.Tree, emptyTree(size))))...)
	if err != nil {
		return nil, err
	}
	change.Files, _, err = parseRaw(fields(out), change.Base, change.Head)
	return change, err
}

// emptyTree is the id, which git always knows, of the empty tree for ids of this many digits.
func emptyTree(digits int) checks.ObjectID {
	if digits == 40 {
		return "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
	}
	return "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
}

// parseRaw reads raw diff records up to the next field that is not one, and returns what follows.
func parseRaw(records []string, base, head checks.Tree) (files []*checks.File, rest []string, err error) {
	for ; len(records) >= 2 && strings.HasPrefix(records[0], ":"); records = records[2:] {
		// One colon a parent, then a mode for each side, an id for each side, and the status.
		header, name := strings.TrimLeft(records[0], ":"), records[1]
		sides := len(records[0]) - len(header) + 1
		words := strings.Split(header, " ")
		if len(words) != 2*sides+1 {
			return nil, nil, fmt.Errorf("git printed an unexpected diff record %q", records[0])
		}
		if words[2*sides] == "U" {
			return nil, nil, checks.Failf(checks.Error, "resolve the conflict and `git add` the file", "%s has a merge conflict", name)
		}
		entries := make([]checks.Entry, sides)
		for i := range entries {
			entries[i] = newEntry(name, words[i], words[sides+i])
		}
		file := checks.NewFile(base, head, entries[0], entries[sides-1])
		file.Path, file.Merged = name, existing(entries[1:sides-1])
		files = append(files, file)
	}
	slices.SortFunc(files, func(a, b *checks.File) int { return strings.Compare(a.Path, b.Path) })
	return files, records, nil
}

func existing(entries []checks.Entry) []checks.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e checks.Entry) bool { return !e.Exists() })
}

// commitsPerProcess is the least work that repays starting another `git diff-tree`.
const commitsPerProcess = 100

// Commits reads each commit's message and changed files.
func (r *Repo) Commits(ids []checks.ObjectID) ([]checks.Commit, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	commits := make([]checks.Commit, len(ids))
	var group errgroup.Group
	share := max(commitsPerProcess, len(ids)/checks.Workers()+1)
	for from := 0; from < len(ids); from += share {
		to := min(from+share, len(ids))
		group.Go(func() error { return r.readFiles(ids[from:to], commits[from:to]) })
	}
	err := r.streamAll(ids, func(i int, o object, content io.Reader) error {
		data, err := readAll(o, content)
		commit := parseCommit(o.id, string(data))
		if commits[i].ID, commits[i].Message = o.id, commit.Message; len(commit.Parents) < 2 {
			commits[i].Author, commits[i].Email = commit.Author, commit.Email
		}
		return err
	})
	return commits, cmp.Or(group.Wait(), incomplete(err))
}

func (r *Repo) readFiles(ids []checks.ObjectID, commits []checks.Commit) error {
	out, err := r.RunInput(strings.NewReader(idLines(ids)), rawDiff("diff-tree", "--stdin", "--root", "--always", "-c")...)
	if err != nil {
		return err
	}
	records, blobs := fields(out), r.Tree("")
	for i, id := range ids {
		if len(records) == 0 || records[0] != string(id) {
			return fmt.Errorf("git diff-tree left out commit %s", id.Short())
		}
		if commits[i].Files, records, err = parseRaw(records[1:], blobs, blobs); err != nil {
			return err
		}
	}
	return nil
}
