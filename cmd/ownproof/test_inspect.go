package main

import (
	"context"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/hooks/testrun"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

func testInspectCommand() *cli.Command {
	return &cli.Command{
		Name: "inspect", Args: "FILE", MinArgs: 1, MaxArgs: 1,
		Summary: "Show what a test or coverage report holds",
		Help:    "Exits 0 for a report of a passing run or of coverage, 2 for any other that can be read, and 1 for one that cannot.",
		Run: func(_ context.Context, _ *cli.Env, args []string) (cli.Reply, error) {
			found, err := testrun.Inspect(args[0])
			if err != nil {
				return cli.Reply{}, err
			}
			verdict := checks.Warn
			if found.Outcome == checks.RunPassed || found.Coverable > 0 {
				verdict = checks.Pass
			}
			return cli.Say(verdict, found, func(p *render.Printer) { printInspection(p, found) }), nil
		},
	}
}

func printInspection(p *render.Printer, found testrun.Inspection) {
	switch {
	case found.Kind == testrun.TestReport:
		p.Linef("%s: %s", found.Format, tests.DescribeCounts(found.TestCounts))
		if found.Outcome != checks.RunPassed && (found.Outcome != checks.RunFailed || found.Failed == 0) {
			p.Row("outcome", tests.Describe(&checks.TestReceipt{Outcome: found.Outcome}))
		}
		if found.Note != "" {
			p.Row("note", found.Note)
		}
	case found.Coverable == 0:
		p.Linef("%s: the report is empty: it lists no line", found.Format)
	default:
		p.Linef("%s: %d of %s ran, in %s", found.Format, found.Covered, text.Count(found.Coverable, "line"), text.Count(found.Files, "file"))
	}
}
