package gate

import (
	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/internal/git"
)

// History is some commits to scan without judging them as a change.
type History struct {
	// Each of Commits is scanned for secrets. The other rules see the difference from Base to Head.
	Commits    []checks.ObjectID
	Base, Head git.Commit
	// Tag is an annotated tag whose message is scanned too, if any.
	Tag checks.ObjectID
}

// ScanHistory applies the scan rules of the request's target.
func (g *Gate) ScanHistory(request Request, history History) (*engine.Scan, *Rules, error) {
	type read struct {
		commits []checks.Commit
		err     error
	}
	reading := make(chan read, 1)
	go func() {
		commits, err := g.Repo.Commits(history.Commits)
		reading <- read{commits, err}
	}()
	change, err := g.Repo.Change(history.Base, history.Head)
	if err != nil {
		return nil, nil, err
	}
	target, err := g.Target(request, history.Head)
	if err != nil {
		return nil, nil, err
	}
	rules, err := g.ScanRules(target, change)
	if err != nil {
		return nil, nil, err
	}
	got := <-reading
	if got.err != nil {
		return nil, nil, got.err
	}
	change.Commits = got.commits
	g.Repo.Prefetch(change)
	for i := range change.Commits {
		change.Commits[i].BesideChange = history.Base.ID == history.Head.ID
	}
	if history.Tag != "" && history.Tag != history.Head.ID {
		message, err := g.Repo.TagMessage(history.Tag)
		if err != nil {
			return nil, nil, err
		}
		change.Commits = append(change.Commits, checks.Commit{ID: history.Tag, Message: message})
	}
	scan, err := engine.ScanChange(change, &rules.Rules)
	return scan, rules, err
}

// ScanTree applies the scan rules to every file of a folder, under the settings that the folder itself holds.
func (g *Gate) ScanTree(tree checks.Tree) (*engine.Scan, *Rules, error) {
	rules, err := g.RulesIn(tree)
	if err != nil {
		return nil, nil, err
	}
	rules.Unguarded = true
	change, err := checks.Adding(tree)
	if err != nil {
		return nil, nil, err
	}
	scan, err := engine.ScanChange(change, &rules.Rules)
	return scan, rules, err
}
