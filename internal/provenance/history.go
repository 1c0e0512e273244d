package provenance

import (
	"fmt"
	"slices"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/supply"
	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/internal/git"
)

// mostFiles bounds the files whose history is searched for one subject.
const mostFiles = 5

// AddHistory adds the commits that brought in each subject, and its present version.
func AddHistory(repo *git.Repo, subjects []*Subject) error {
	head, err := repo.Lookup("HEAD")
	if err != nil {
		return err
	}
	shallow, err := repo.Line("rev-parse", "--is-shallow-repository")
	if err != nil {
		return err
	}
	h := history{repo: repo, head: head, shallow: shallow == "true", read: map[checks.Entry][]*component.Component{}}
	for _, s := range subjects {
		if s.occurrences == nil {
			err = h.explainFile(s)
		}
		for _, c := range s.occurrences[:min(len(s.occurrences), mostFiles)] {
			if err == nil {
				err = h.explain(s, c)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type history struct {
	repo    *git.Repo
	head    git.Commit
	shallow bool
	read    map[checks.Entry][]*component.Component
}

// test says whether a commit's tree has what is being sought.
type test func(checks.Tree) (bool, error)

func (h history) explainFile(s *Subject) error {
	now, err := h.repo.Tree(h.head.Tree).Find(s.Name)
	if err != nil {
		return err
	}
	is := func(match func(checks.Entry) bool) test {
		return func(tree checks.Tree) (bool, error) {
			entry, err := tree.Find(s.Name)
			return match(entry), err
		}
	}
	return h.record(s, []string{s.Name}, is(checks.Entry.Exists), is(func(e checks.Entry) bool { return e == now }))
}

func (h history) explain(s *Subject, c *component.Component) error {
	files := []string{c.Path}
	if c.Ecosystem == component.Submodule {
		files = append(files, c.Name)
	}
	has := func(match func(*component.Component) bool) test {
		return func(tree checks.Tree) (bool, error) {
			entry, err := tree.Find(c.Path)
			if _, done := h.read[entry]; err == nil && entry.Exists() && (!done || len(files) > 1) {
				h.read[entry], err = supply.ListFile(tree, c.Path)
			}
			return slices.ContainsFunc(h.read[entry], match), err
		}
	}
	sameName := func(other *component.Component) bool { return other.Ecosystem == c.Ecosystem && other.Name == c.Name }
	return h.record(s, files, has(sameName), has(func(other *component.Component) bool {
		return sameName(other) && other.Label() == c.Label() && other.Runs == c.Runs
	}))
}

func (h history) record(s *Subject, files []string, present, current test) error {
	first, err := h.arrival(h.head, files, present)
	if err != nil {
		return err
	}
	latest, err := h.arrival(h.head, files, current)
	by := "git history of " + files[0]
	if s.claim(Claim{Topic: Introduced, Value: h.describe(first), Strength: checks.Observed}, by); latest.ID != first.ID && first.Exists() {
		s.claim(Claim{Topic: Updated, Value: h.describe(latest), Strength: checks.Observed}, by)
	}
	return err
}

func (h history) describe(c git.Commit) string {
	switch {
	case !c.Exists():
		return "not committed yet"
	case h.isCutOff(c):
		return c.ID.Short() + " or earlier: this clone is shallow"
	}
	return fmt.Sprintf("%s %s %s: %s", c.ID.Short(), c.Time.UTC().Format(time.DateOnly), c.Author, c.Subject())
}

func (h history) isCutOff(c git.Commit) bool {
	if !h.shallow {
		return false
	}
	parents, err := h.repo.RevList("--max-count=1", string(c.ID)+"^@")
	return err != nil || len(parents) == 0
}

// arrival returns a commit up to tip that passes the test while the one before it
// fails, or none if tip fails. It reads a number of versions that is logarithmic
// in the history, so of several such commits it finds a recent one, not surely the last.
func (h history) arrival(tip git.Commit, files []string, passes test) (git.Commit, error) {
	if passed, err := passes(h.repo.Tree(tip.Tree)); err != nil || !passed {
		return git.Commit{}, err
	}
	ids, err := h.repo.RevList(append([]string{"--first-parent", string(tip.ID), "--"}, files...)...)
	if err != nil || len(ids) == 0 {
		return tip, err
	}
	// ids[high] passes, and ids[low] fails or is before the start. The step back doubles until it fails.
	low, high := -1, len(ids)-1
	for step := 1; high-low > 1; step *= 2 {
		probe := max(high-step, (low+high+1)/2)
		commit, err := h.repo.Resolve(string(ids[probe]))
		if err != nil {
			return git.Commit{}, err
		}
		if passed, err := passes(h.repo.Tree(commit.Tree)); err != nil {
			return git.Commit{}, err
		} else if passed {
			high = probe
		} else {
			low = probe
		}
	}
	found, err := h.repo.Resolve(string(ids[high]))
	if err != nil || len(found.Parents) < 2 {
		return found, err
	}
	merged, err := h.repo.Lookup(string(found.Parents[1]))
	if err != nil {
		return found, err
	}
	if inBranch, err := h.arrival(merged, files, passes); err != nil || inBranch.Exists() {
		return inBranch, err
	}
	return found, nil
}
