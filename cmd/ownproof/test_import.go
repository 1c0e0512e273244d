package main

import (
	"context"
	"flag"
	"os"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/testrun"
	"github.com/ownproof/ownproof/internal/cli"
)

func testImportCommand() *cli.Command {
	var (
		base, name string
		dryRun     bool
	)
	return &cli.Command{
		Name: "import", Args: "FILE...", MinArgs: 1, MaxArgs: cli.Many,
		Summary: "Keep a receipt for the test and coverage reports of a run made elsewhere",
		Help:    "The receipt is declared. Unless tests.require is \"report\", it meets a requirement only when CI supplies it.",
		Flags: func(fs *flag.FlagSet) {
			baseFlag(fs, &base)
			fs.StringVar(&name, "suite", "", "the reports are those of the suite `NAME`")
			fs.BoolVar(&dryRun, "dry-run", false, "show the results and the patch coverage, and keep no receipt")
		},
		Run: func(ctx context.Context, env *cli.Env, files []string) (cli.Reply, error) {
			ahead := testrun.ReadAhead(files)
			m, w, err := openWorkspace(ctx, env, base)
			if err != nil {
				return cli.Reply{}, err
			}
			suite, err := w.ImportSuite(name)
			if err != nil {
				return cli.Reply{}, err
			}
			result, err := w.Import(testrun.Reports{Suite: suite, Files: files, Ahead: ahead, FreshCheckout: os.Getenv("CI") != "", Unbound: dryRun})
			if err == nil && !dryRun && result.Receipt.Outcome == checks.RunNoReport {
				err = w.JoinEarlier(&result, m.Receipts)
			}
			if err == nil && !dryRun {
				err = m.Record(checks.Claims{Tests: []checks.TestReceipt{result.Receipt}})
			}
			if err != nil {
				return cli.Reply{}, err
			}
			return testReply(w, []testrun.Result{result})
		},
	}
}
