package git

import (
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ownproof/ownproof/checks"
)

// Commit is a commit object. The zero Commit stands for "before the first commit".
type Commit struct {
	ID, Tree checks.ObjectID
	Parents  []checks.ObjectID
	Author   string // the name alone
	Email    string
	Time     time.Time // of the commit, not of authorship
	Message  string
}

// Exists reports whether c is a commit at all.
func (c Commit) Exists() bool { return c.ID != "" }

// Subject is the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return subject
}

// Lookup returns the commit that rev names, peeling tags, or the zero Commit if there is none.
func (r *Repo) Lookup(rev string) (Commit, error) {
	header, data, err := r.read(rev + "^{commit}")
	if errors.Is(err, ErrMissing) {
		return Commit{}, nil
	} else if err != nil {
		return Commit{}, err
	}
	return parseCommit(header.id, string(data)), nil
}

// Resolve is [Repo.Lookup] for a revision that has to exist.
func (r *Repo) Resolve(rev string) (Commit, error) {
	commit, err := r.Lookup(rev)
	if err == nil && !commit.Exists() {
		err = checks.Failf(checks.Error, "check the spelling, or fetch it first", "%q names no commit in this repository", rev)
	}
	return commit, err
}

func parseCommit(id checks.ObjectID, data string) Commit {
	headers, message, _ := strings.Cut(data, "\n\n")
	commit := Commit{ID: id, Message: message}
	for line := range strings.SplitSeq(headers, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			if commit.Tree == "" { // git reads only the first
				commit.Tree = checks.ObjectID(value)
			}
		case "parent":
			commit.Parents = append(commit.Parents, checks.ObjectID(value))
		case "author":
			commit.Author, value, _ = strings.Cut(value, " <")
			commit.Email, _, _ = strings.Cut(value, ">")
		case "committer":
			stamp, _, _ := strings.Cut(strings.TrimSpace(value[strings.LastIndexByte(value, '>')+1:]), " ")
			seconds, _ := strconv.ParseInt(stamp, 10, 64)
			commit.Time = time.Unix(seconds, 0).UTC()
		}
	}
	return commit
}

// TagMessage returns the text of an annotated tag, or "" if id is another kind of object.
func (r *Repo) TagMessage(id checks.ObjectID) (string, error) {
	header, data, err := r.read(string(id))
	if err != nil || header.kind != "tag" {
		return "", incomplete(err)
	}
	_, message, _ := strings.Cut(string(data), "\n\n")
	return message, nil
}

// MergeBase returns the best common ancestor, or the zero Commit if there is none.
func (r *Repo) MergeBase(a, b Commit) (Commit, error) {
	bases, err := r.MergeBases(a, b)
	if len(bases) == 0 {
		return Commit{}, err
	}
	return bases[0], err
}

// MergeBases returns all the best common ancestors. There are several after criss-cross merges.
func (r *Repo) MergeBases(a, b Commit) ([]Commit, error) {
	if !a.Exists() || !b.Exists() {
		return nil, nil
	}
	if a.ID == b.ID || len(b.Parents) == 1 && b.Parents[0] == a.ID {
		return []Commit{a}, nil
	}
	ids, err := r.Line("merge-base", "--all", string(a.ID), string(b.ID))
	if err != nil && !IsNo(err) {
		return nil, err
	}
	var bases []Commit
	for id := range strings.FieldsSeq(ids) {
		base, err := r.Resolve(id)
		if err != nil {
			return nil, err
		}
		bases = append(bases, base)
	}
	return bases, nil
}

// RevList returns the commits that `git rev-list args…` selects, oldest first.
func (r *Repo) RevList(args ...string) ([]checks.ObjectID, error) { return r.RevListInput("", args...) }

// RevListInput is [Repo.RevList] with standard input.
func (r *Repo) RevListInput(input string, args ...string) ([]checks.ObjectID, error) {
	out, err := r.RunInput(strings.NewReader(input), append([]string{"rev-list", "--topo-order", "--reverse"}, args...)...)
	if err != nil {
		return nil, err
	}
	var ids []checks.ObjectID
	for id := range strings.FieldsSeq(string(out)) {
		ids = append(ids, checks.ObjectID(id))
	}
	return ids, nil
}

// Branch returns the name of the branch that is checked out, or "" when HEAD is detached.
func (r *Repo) Branch() (string, error) {
	ref, err := r.SymbolicRef("HEAD")
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

// SymbolicRef returns the ref that name points to, or "" if it is not symbolic.
func (r *Repo) SymbolicRef(name string) (string, error) {
	ref, err := r.Line("symbolic-ref", "-q", name)
	if IsNo(err) {
		return "", nil
	}
	return ref, err
}

// FullName returns the ref that rev stands for, through any symbolic ref, or "". It asks git once.
func (r *Repo) FullName(rev string) (string, error) {
	if isID(checks.ObjectID(rev)) || strings.ContainsAny(rev, "~^") {
		return "", nil
	}
	name, _ := r.names.LoadOrStore(rev, sync.OnceValues(func() (string, error) {
		name, err := r.Line("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", rev)
		if IsNo(err) {
			return "", nil
		}
		return name, err
	}))
	return name.(func() (string, error))()
}

// Ref is a ref's full name and what it points to.
type Ref struct {
	Name string
	ID   checks.ObjectID
}

// Refs lists the refs under the given prefixes.
func (r *Repo) Refs(prefixes ...string) ([]Ref, error) {
	out, err := r.Run(append([]string{"for-each-ref", "--format=%(objectname) %(refname)", "--"}, prefixes...)...)
	return ParseRefs(out), err
}

// ParseRefs reads lines of an id and a name, as `git ls-remote` prints them.
func ParseRefs(out []byte) []Ref {
	var refs []Ref
	for line := range strings.Lines(string(out)) {
		if pair := strings.Fields(line); len(pair) == 2 {
			refs = append(refs, Ref{Name: pair[1], ID: checks.ObjectID(pair[0])})
		}
	}
	return refs
}

// IsZero reports whether id is how a hook's input says "no object".
func IsZero(id checks.ObjectID) bool { return strings.Trim(string(id), "0") == "" }

// Between lists the commits that head has and base, which may be the zero Commit, lacks. The options go to `git rev-list`.
func (r *Repo) Between(base, head Commit, options ...string) ([]checks.ObjectID, error) {
	args := append(slices.Clip(options), string(head.ID))
	if base.Exists() {
		args = append(args, "^"+string(base.ID))
	}
	return r.RevList(append(args, "--")...)
}

// RemoteRefs lists all the refs of a remote, given by name or URL.
func (r *Repo) RemoteRefs(remote string) ([]Ref, error) {
	out, err := r.Run("ls-remote", "--", remote)
	return ParseRefs(out), err
}

// DefaultBranchOf asks a remote, given by name or URL, for its default branch. It returns "" if there is none.
func (r *Repo) DefaultBranchOf(remote string) (string, error) {
	listed, err := r.Line("ls-remote", "--symref", "--", remote, "HEAD")
	line, found := strings.CutPrefix(listed, "ref: refs/heads/")
	if !found {
		return "", err
	}
	name, _, _ := strings.Cut(line, "\t")
	return name, err
}

// Touching is [Repo.RevList] for the commits that touch paths, which count from the top of the repository.
func (r *Repo) Touching(paths []string, args ...string) ([]checks.ObjectID, error) {
	layout, err := r.Layout()
	if err != nil {
		return nil, err
	}
	args = append(slices.Clip(args), "--")
	for _, name := range paths {
		args = append(args, filepath.Join(layout.Root, name))
	}
	return r.RevList(args...)
}
