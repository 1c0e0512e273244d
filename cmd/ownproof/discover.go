package main

import (
	"context"
	"flag"
	"os"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/agents"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/folder"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/render"
)

func discoverCommand() *cli.Command {
	var (
		home bool
		rev  string
	)
	return &cli.Command{
		Name: "discover", Args: "[DIR]", MaxArgs: 1,
		Summary: "List the agents' settings, MCP servers, hooks, skills and instructions",
		Help:    "It runs none of them. `ownproof scan` says what is unsafe in them.",
		Flags: func(fs *flag.FlagSet) {
			fs.BoolVar(&home, "home", false, "add your own settings, from your home folder")
			fs.StringVar(&rev, "rev", "", "read the commit `REV` instead of the files on disk")
		},
		Run: func(ctx context.Context, _ *cli.Env, args []string) (cli.Reply, error) {
			inventory, err := discover(ctx, cli.Arg(args, 0, "."), rev)
			if err == nil && home {
				err = addHome(inventory)
			}
			if err != nil {
				return cli.Reply{}, err
			}
			return cli.Say(keepUnread(&inventory.Result), inventory, func(p *render.Printer) {
				p.Findings(inventory.Findings)
				p.Artifacts(inventory.Artifacts)
				p.Skipped(inventory.Skipped)
			}), nil
		},
	}
}

func discover(ctx context.Context, dir, rev string) (*agents.Inventory, error) {
	if rev == "" {
		tree, err := openProject(ctx, dir)
		if err != nil {
			return nil, err
		}
		return agents.DiscoverOnDisk(tree)
	}
	repo := git.OpenOther(ctx, dir)
	defer repo.Close()
	commit, err := repo.Resolve(rev)
	if err != nil {
		return nil, err
	}
	return agents.Discover(repo.Tree(commit.Tree))
}

// openProject returns a folder whose listings leave out what git ignores.
func openProject(ctx context.Context, dir string) (*folder.Tree, error) {
	tree, err := folder.Open(dir)
	if err == nil {
		tree.SkipIgnored(ctx)
	}
	return tree, err
}

func addHome(inventory *agents.Inventory) error {
	dir, err := os.UserHomeDir()
	if err != nil {
		return checks.Failf(checks.Invalid, "set HOME, or leave out --home", "cannot find your home folder: %w", err)
	}
	tree, err := folder.Open(dir)
	if err != nil {
		return err
	}
	tree.FollowLinks = true
	own, err := agents.DiscoverHome(tree)
	if err != nil {
		return err
	}
	inventory.Artifacts = append(inventory.Artifacts, own.Artifacts...)
	inventory.Add(own.Result)
	return nil
}

// keepUnread reduces a result to what makes an inventory incomplete, and gives the verdict of that.
func keepUnread(result *checks.Result) checks.Verdict {
	result.Findings = slices.DeleteFunc(result.Findings, func(f checks.Finding) bool { return f.Rule != agents.Unreadable })
	for i := range result.Findings {
		result.Findings[i].Effect = checks.EffectWarn // no policy judges an inventory
	}
	if len(result.Findings) > 0 || slices.ContainsFunc(result.Skipped, func(s checks.Skip) bool { return s.PastLimit }) {
		return checks.Warn
	}
	return checks.Pass
}
