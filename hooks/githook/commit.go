package githook

import (
	"golang.org/x/sync/errgroup"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
)

// ScanCommit applies the scan rules to the commit being made.
func ScanCommit(g *gate.Gate) (*engine.Scan, *gate.Rules, error) {
	// Three git processes start at once: for the settings, the staged diff and the objects.
	var (
		change *checks.Change
		group  errgroup.Group
	)
	group.Go(func() error { _, err := g.Repo.Config(); return err })
	change, err := g.Repo.Committing()
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	if err != nil {
		return nil, nil, err
	}
	target, err := g.Target(gate.Request{}, git.Commit{})
	if err != nil {
		return nil, nil, err
	}
	rules, err := g.ScanRules(target, change)
	if err != nil {
		return nil, nil, err
	}
	scan, err := engine.ScanChange(change, &rules.Rules)
	return scan, rules, err
}
