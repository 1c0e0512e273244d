package main

import (
	"context"
	"flag"
	"runtime"
	"runtime/debug"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/folder"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

func scanCommand() *cli.Command {
	var (
		history string
		ignored bool
	)
	return &cli.Command{
		Name: "scan", Args: "[DIR]", MaxArgs: 1,
		Summary: "Scan a folder, or past commits, for secrets and unsafe configuration",
		Flags: func(fs *flag.FlagSet) {
			fs.StringVar(&history, "history", "", "scan the commits of `RANGE`, such as HEAD or main~20..main")
			fs.BoolVar(&ignored, "ignored", false, "also scan the files that git ignores")
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
			if history != "" && (len(args) > 0 || ignored) {
				return cli.Reply{}, cli.Usagef("--history scans commits, so it takes no folder; -C DIR names the repository")
			}
			postponeFirstCollection()
			defer env.Progress("scanning")()
			g, err := openGate(ctx, env)
			if err != nil {
				return cli.Reply{}, err
			}
			var scan *engine.Scan
			var rules *gate.Rules
			if history != "" {
				scan, rules, err = scanHistory(g, history)
			} else {
				scan, rules, err = scanFolder(ctx, g, cli.Arg(args, 0, "."), ignored)
			}
			if err != nil {
				return cli.Reply{}, err
			}
			applyOutput(env, rules.Config.Output)
			body := struct {
				*engine.Scan
				Notes []string `json:"notes,omitempty"`
			}{scan, rules.Notes}
			return cli.Say(scan.Verdict, body, func(p *render.Printer) {
				what := text.Count(scan.Files, "file")
				if history != "" {
					what = text.Count(scan.Commits, "commit")
				}
				p.Scan(scan.Verdict, scan.Result, len(scan.Suppressed), what+" scanned")
				for _, note := range body.Notes {
					p.Row("note", note)
				}
			}), nil
		},
	}
}

// postponeFirstCollection lets the heap reach 16 MB, which a small scan never does, before the collector works as usual.
func postponeFirstCollection() {
	usual := debug.SetGCPercent(400)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

func scanFolder(ctx context.Context, g *gate.Gate, dir string, ignored bool) (*engine.Scan, *gate.Rules, error) {
	tree, err := folder.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	var skipped []checks.Skip
	if !ignored {
		skipped = tree.SkipIgnored(ctx)
	}
	scan, rules, err := g.ScanTree(tree)
	if err == nil {
		scan.Skipped = append(scan.Skipped, skipped...)
	}
	return scan, rules, err
}

func scanHistory(g *gate.Gate, span string) (*engine.Scan, *gate.Rules, error) {
	go g.Repo.Config() //nolint:errcheck // a head start; finding the target reports any error
	commits, err := g.Repo.Span(span)
	if err != nil {
		return nil, nil, err
	}
	scan, rules, err := g.ScanHistory(gate.Request{}, gate.History{Commits: commits.IDs, Base: commits.Fork, Head: commits.Head})
	if err != nil || commits.Base.Exists() {
		return scan, rules, err
	}
	layout, err := g.Repo.Layout()
	if layout.Shallow {
		scan.Skipped = append(scan.Skipped, checks.Skip{Path: "older commits", Reason: "this clone is shallow; `git fetch --unshallow` gets them"})
		scan.Verdict = scan.Verdict.Worse(checks.Warn)
	}
	return scan, rules, err
}
