package main

import (
	"context"
	"flag"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/render"
)

func patchCommand() *cli.Command {
	var (
		request          gate.Request
		staged, worktree bool
		noBlast          bool
	)
	return &cli.Command{
		Name: "patch", Summary: "Show this branch's risk, blast radius and test evidence",
		Help: "The verdict covers the test rules only; `ownproof check` gives the whole one.",
		Flags: func(fs *flag.FlagSet) {
			rangeFlags(fs, &request)
			sourceFlags(fs, &staged, &worktree)
			fs.BoolVar(&noBlast, "no-blast-radius", false, "do not read the rest of the repository for importers and tests")
		},
		Run: func(ctx context.Context, env *cli.Env, _ []string) (cli.Reply, error) {
			if err := setSource(&request, staged, worktree); err != nil {
				return cli.Reply{}, err
			}
			defer env.Progress("reading the change")()
			m, c, err := loadCase(ctx, env, request)
			if err != nil {
				return cli.Reply{}, err
			}
			outcome, err := m.Judge(c, local.Lookup{})
			if err != nil {
				return cli.Reply{}, err
			}
			r := outcome.Report
			advice{Gate: m.Gate, request: request}.fit(r)
			view := checks.PatchReport{Target: r.Target, Base: r.Base, Head: r.Head, Files: r.Files, Result: r.Result, Risk: r.Risk, Tests: r.Tests, Notes: c.Notes}
			view.Findings = slices.DeleteFunc(view.Findings, func(f checks.Finding) bool { return f.Rule.Family() != checks.FamilyTest })
			if !noBlast {
				blast, notes := c.BlastRadius()
				view.BlastRadius, view.Notes = blast, slices.Concat(view.Notes, notes)
			}
			verdict := checks.Pass
			for _, f := range view.Findings {
				verdict = verdict.Worse(f.Effect.Verdict())
			}
			return cli.Say(verdict, view, func(p *render.Printer) { p.Patch(view) }), nil
		},
	}
}
