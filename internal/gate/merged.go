package gate

import (
	"slices"
	"strconv"

	"github.com/ownproof/ownproof/checks"
)

// How far to look for the commit that a backport copies.
const (
	maxBackportCommits = 500
	maxBackportFiles   = 200
)

// Merged lists the digests of the risky files whose change is already on the
// default branch, as in a release merge or a backport. They need no owner again.
func (c *Case) Merged() ([]checks.Digest, error) { return c.merged() }

func (c *Case) alreadyMerged() ([]checks.Digest, error) {
	main := c.Target.Default
	// A base given as a commit of the default branch would find the change itself there.
	if c.Target.Branch == "" || c.Target.Branch == c.Target.DefaultBranch || main.ID == c.Target.Tip.ID || c.Target.Initial {
		return nil, nil
	}
	analysis, err := c.Analyse()
	if err != nil || len(analysis.Risk().Files) == 0 {
		return nil, err
	}
	var paths []string
	for _, file := range analysis.Risk().Files {
		paths = append(paths, file.Path)
	}
	touched := paths
	if len(paths) > maxBackportFiles {
		touched = nil
	}
	ids, err := c.Repo.Touching(touched, "--no-merges", "--max-count="+strconv.Itoa(maxBackportCommits), string(main.ID), "^"+string(c.Target.Tip.ID))
	if err != nil {
		return nil, err
	}
	commits, err := c.Repo.Commits(ids)
	if err != nil {
		return nil, err
	}
	landed := map[string][]*checks.File{}
	for _, commit := range commits {
		for _, file := range commit.Files {
			landed[file.Path] = append(landed[file.Path], file)
		}
	}

	var merged []checks.Digest
	for _, path := range paths {
		file := c.Change.File(path)
		digest, err := file.Digest()
		if err != nil {
			return nil, err
		}
		// The default branch brought the file to this very content, or made this very edit.
		if slices.ContainsFunc(landed[path], func(earlier *checks.File) bool {
			if earlier.New == file.New {
				return true
			}
			theirs, err := earlier.Digest()
			return err == nil && theirs == digest
		}) {
			merged = append(merged, digest)
		} else if tip, err := c.Repo.Tree(main.Tree).Find(path); err != nil {
			return nil, err
		} else if tip == file.New && len(landed[path]) > 0 {
			merged = append(merged, digest)
		}
	}
	return merged, nil
}
