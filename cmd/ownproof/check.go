package main

import (
	"context"
	"flag"

	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/render"
)

func checkCommand() *cli.Command {
	var (
		request                   gate.Request
		staged, worktree, offline bool
	)
	return &cli.Command{
		Name: "check", Summary: "Evaluate this branch against its target, as the server will",
		Flags: func(fs *flag.FlagSet) {
			rangeFlags(fs, &request)
			sourceFlags(fs, &staged, &worktree)
			fs.BoolVar(&offline, "offline", false, "never ask the remote for other people's evidence, or for its default branch")
		},
		Run: func(ctx context.Context, env *cli.Env, _ []string) (cli.Reply, error) {
			if err := setSource(&request, staged, worktree); err != nil {
				return cli.Reply{}, err
			}
			defer env.Progress("checking")()
			request.Offline = offline
			m, c, err := loadCase(ctx, env, request)
			if err != nil {
				return cli.Reply{}, err
			}
			dirty := make(chan bool, 1)
			go func() { dirty <- request.Source == gate.Commits && request.Head == "" && uncommitted(m.Repo) }()
			var lookup local.Lookup
			if !offline {
				if lookup.Remotes, err = m.Remotes(c); err != nil {
					return cli.Reply{}, err
				}
			}
			outcome, err := m.Judge(c, lookup)
			if err != nil {
				return cli.Reply{}, err
			}
			report := outcome.Report
			advice{Gate: m.Gate, request: request}.fit(report)
			if <-dirty {
				report.Notes = append(report.Notes, "there is uncommitted work; `ownproof check --worktree` includes it")
			}
			return cli.Say(report.Verdict, report, func(p *render.Printer) { p.Report(report) }), nil
		},
	}
}

// uncommitted reports whether the work tree differs from HEAD. A bare repository has none.
func uncommitted(repo *git.Repo) bool {
	out, err := repo.Run("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty")
	return err == nil && len(out) > 0
}

// sourceFlags declares --staged and --worktree, for [setSource].
func sourceFlags(fs *flag.FlagSet, staged, worktree *bool) {
	fs.BoolVar(staged, "staged", false, "include what is staged")
	fs.BoolVar(worktree, "worktree", false, "include all uncommitted work, and untracked files")
}

func setSource(request *gate.Request, staged, worktree bool) error {
	switch {
	case staged && worktree, request.Head != "" && (staged || worktree):
		return cli.Usagef("--staged, --worktree and --head each name the head: give one of them")
	case staged:
		request.Source = gate.Staged
	case worktree:
		request.Source = gate.Worktree
	}
	return nil
}
