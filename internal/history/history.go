// Package history looks back at merged changes: it tells where each began,
// finds its evidence, and judges it by the rules from just before its merge.
package history

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/ledger/bundle"
	"github.com/ownproof/ownproof/ledger/refs"
)

// History is a default branch and the evidence that one repository holds for it.
type History struct {
	*gate.Gate
	Default gate.Target
	signers *config.Signers // today's

	remote     string
	store      *git.Repo // holds the refs that have been downloaded
	index      map[refs.Key][]git.Ref
	downloaded map[refs.Key]bool
	tips       []git.Ref // the remote's other refs
}

// Open lists the evidence that remote holds, or with "" the repository itself.
// The default branch is looked for unless a revision names it.
func Open(g *gate.Gate, remote, defaultBranch string) (*History, error) {
	target, err := g.NamedTarget(gate.Request{DefaultBranch: defaultBranch}, git.Commit{})
	if err != nil {
		return nil, err
	}
	h := &History{Gate: g, Default: target, remote: remote, store: g.Repo, index: map[refs.Key][]git.Ref{}, downloaded: map[refs.Key]bool{}}
	if h.signers, err = gate.SignersIn(g.Repo.Tree(target.Default.Tree)); err != nil {
		return nil, err
	}
	var all []git.Ref
	if remote == "" {
		all, err = g.Repo.Refs(refs.Prefix)
	} else if all, err = g.Repo.RemoteRefs(remote); err == nil {
		h.store, err = refs.Scratch(g.Repo)
	}
	for _, ref := range all {
		if strings.HasPrefix(ref.Name, refs.Prefix) {
			h.index[refs.KeyOfRef(ref.Name)] = append(h.index[refs.KeyOfRef(ref.Name)], ref)
		} else {
			h.tips = append(h.tips, ref)
		}
	}
	return h, err
}

// fetch downloads, over one connection, what the keys select and is not here yet.
func (h *History) fetch(keys []refs.Key) error {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key refs.Key) bool { return h.index[key] == nil || h.downloaded[key] })
	if h.remote == "" || len(keys) == 0 {
		return nil
	}
	for _, key := range keys {
		h.downloaded[key] = true
	}
	return refs.Download(h.store, h.remote, keys)
}

func (h *History) read(keys ...refs.Key) (refs.Found, error) {
	if err := h.fetch(keys); err != nil {
		return refs.Found{}, err
	}
	var selected []git.Ref
	for _, key := range keys {
		selected = append(selected, h.index[key]...)
	}
	return refs.ReadRefs(h.store, selected)
}

// Merge is one change as it landed: a merge commit, a squash, or a run of commits that were rebased or pushed together.
type Merge struct {
	Base    checks.ObjectID // empty before the first commit
	Commits []git.Commit    // those on the default branch's own line, newest first
}

// Head is the commit that completed the change.
func (m Merge) Head() git.Commit { return m.Commits[0] }

// A rebase merge writes its commits at one moment.
const (
	mostRebased  = 100
	rebaseWithin = 10 * time.Second
)

// Merges splits a first-parent line, given oldest first, into changes, newest first.
func (h *History) Merges(line []checks.ObjectID) ([]Merge, error) {
	commits := make([]git.Commit, len(line))
	var keys []refs.Key
	for i, id := range line {
		commit, err := h.Repo.Resolve(string(id))
		if err != nil {
			return nil, err
		}
		commits[len(line)-1-i] = commit
		keys = append(keys, refs.MergedKey(id), refs.KeyOf(id))
	}
	if err := h.fetch(keys); err != nil {
		return nil, err
	}
	var merges []Merge
	for len(commits) > 0 {
		n, err := h.length(commits)
		if err != nil {
			return nil, err
		}
		merges = append(merges, Merge{Base: firstParent(commits[n-1]), Commits: commits[:n]})
		commits = commits[n:]
	}
	return merges, nil
}

func firstParent(commit git.Commit) checks.ObjectID {
	if len(commit.Parents) == 0 {
		return ""
	}
	return commit.Parents[0]
}

// length says how many of the newest commits are one change. What the refs say
// only picks the range; whatever is in it is then judged afresh.
func (h *History) length(commits []git.Commit) (int, error) {
	head := commits[0]
	found, err := h.read(refs.MergedKey(head.ID), refs.KeyOf(head.ID))
	if err != nil {
		return 0, err
	}
	for _, file := range found.Files {
		base := recordOf(file).Base
		if verified, err := bundle.Verify(file.Data, bundle.Trust{}); err == nil && verified.Commit == head.ID {
			base = verified.Base
		}
		if i := slices.IndexFunc(commits, func(c git.Commit) bool { return firstParent(c) == base }); base != "" && i >= 0 {
			return i + 1, nil
		}
	}
	if len(h.index) == 0 || len(head.Parents) != 1 {
		return 1, nil
	}
	for i, commit := range commits[:min(len(commits), mostRebased)] {
		if len(commit.Parents) != 1 || head.Time.Sub(commit.Time) > rebaseWithin || i > 0 && h.index[refs.MergedKey(commit.ID)] != nil {
			break
		}
		if key, err := h.patchKey(commit.Parents[0], head); err != nil || h.index[key] != nil {
			return i + 1, err
		}
	}
	return 1, nil
}

func (h *History) patchKey(baseID checks.ObjectID, head git.Commit) (refs.Key, error) {
	base, err := h.Repo.Lookup(string(baseID))
	if err != nil {
		return "", err
	}
	change, err := h.Repo.Change(base, head)
	if err != nil {
		return "", err
	}
	digest, err := change.PatchDigest()
	return refs.KeyOf(digest), err
}

// record is what the post-merge job wrote beside the bundles. Nobody signed it.
type record struct {
	Verdict     checks.Verdict  `json:"verdict"`
	Base        checks.ObjectID `json:"base"`
	ToolVersion string          `json:"tool_version"`
}

func recordOf(file refs.File) (r record) {
	if file.Name != "report.json" || json.Unmarshal(file.Data, &r) != nil {
		return record{}
	}
	return r
}

// MergeOf returns the change that brought commit to the default branch. It reports false if none has.
func (h *History) MergeOf(commit git.Commit) (Merge, bool, error) {
	tip := h.Default.Default
	if base, err := h.Repo.MergeBase(tip, commit); err != nil || base.ID != commit.ID {
		return Merge{}, false, err
	}
	line, err := h.Repo.Between(git.Commit{}, tip, "--first-parent")
	if err != nil {
		return Merge{}, false, err
	}
	at := slices.Index(line, commit.ID)
	if at < 0 {
		descendants, err := h.Repo.Between(commit, tip, "--ancestry-path")
		if err != nil {
			return Merge{}, false, err
		}
		after := map[checks.ObjectID]bool{}
		for _, id := range descendants {
			after[id] = true
		}
		at = slices.IndexFunc(line, func(id checks.ObjectID) bool { return after[id] })
	}
	merges, err := h.Merges(line[max(at-mostRebased, 0):min(at+mostRebased, len(line))])
	for _, merge := range merges {
		if slices.ContainsFunc(merge.Commits, func(c git.Commit) bool { return c.ID == line[at] }) {
			return merge, true, nil
		}
	}
	return Merge{}, false, err
}
