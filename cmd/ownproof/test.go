package main

import (
	"context"
	"flag"
	"os"
	"reflect"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/hooks/testrun"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

func testCommand() *cli.Command {
	var (
		base                string
		all, prove, isolate bool
	)
	return &cli.Command{
		Name: "test", Args: "[SUITE]", MaxArgs: 1,
		Summary: "Run the tests that the change touches, and keep a receipt",
		Sub:     []*cli.Command{testImportCommand(), testInspectCommand()},
		Flags: func(fs *flag.FlagSet) {
			baseFlag(fs, &base)
			fs.BoolVar(&all, "all", false, "run every suite")
			isolateFlag(fs, &isolate)
			fs.BoolVar(&prove, "prove", false, "show which new and changed tests fail without the change")
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
			m, w, err := openWorkspace(ctx, env, base)
			if err != nil {
				return cli.Reply{}, err
			}
			if isolate {
				if w.Confine, err = confiner(ctx, env, m.Gate); err != nil {
					return cli.Reply{}, err
				}
			}
			suites, err := chooseSuites(w, args, all)
			if err != nil {
				return cli.Reply{}, err
			} else if prove {
				return proveSuites(ctx, env, w, suites)
			}
			results, err := runSuites(ctx, env, m, w, suites)
			if err != nil {
				return cli.Reply{}, err
			}
			return testReply(w, results)
		},
	}
}

func runSuites(ctx context.Context, env *cli.Env, m *local.Machine, w *testrun.Workspace, suites []tests.Suite) ([]testrun.Result, error) {
	results := []testrun.Result{}
	for _, suite := range suites {
		env.Err.Linef("%s %s", render.Dim("running"), render.Bold(suite.Name))
		result, err := w.Run(ctx, suite)
		if err == nil {
			// Each is stored at once, so that Ctrl-C in a later suite loses nothing.
			err = m.Record(checks.Claims{Tests: []checks.TestReceipt{result.Receipt}})
		}
		if err != nil {
			return results, err
		}
		results = append(results, result)
	}
	return results, nil
}

// openWorkspace takes stock of the work tree, with the target's suites. Until the target has rules, it uses the work tree's.
func openWorkspace(ctx context.Context, env *cli.Env, base string) (*local.Machine, *testrun.Workspace, error) {
	g, err := openGate(ctx, env)
	if err != nil {
		return nil, nil, err
	}
	var rules *gate.Rules
	w, err := testrun.OpenWhile(g.Repo, func() (start git.Commit, _ tests.Settings, err error) {
		if start, rules, err = g.Footing(base); err != nil {
			return start, tests.Settings{}, err
		}
		return start, rules.Tests, nil
	})
	if err != nil {
		return nil, nil, err
	}
	applyOutput(env, rules.Config.Output)
	m, err := local.Open(ctx, g)
	if err != nil {
		return nil, nil, err
	}
	w.Stdout, w.Stderr = env.ChildOutput(), os.Stderr
	if env.ConfigFile != "" || rules.Adopted && w.Change().File(config.Path) == nil {
		return m, w, nil
	}
	proposed, err := m.RulesIn(w.Change().Head)
	switch {
	case rules.Adopted && len(w.Settings.Suites) > 0:
		if err == nil && !reflect.DeepEqual(proposed.Tests.Suites, w.Settings.Suites) {
			env.Err.Linef("note: the suites are the target's; `--config %s` tries your edit", config.Path)
		}
	case err != nil:
		return nil, nil, err
	case len(proposed.Tests.Suites) > 0 || !rules.Adopted:
		w.Settings = proposed.Tests
	}
	return m, w, nil
}

func chooseSuites(w *testrun.Workspace, names []string, all bool) ([]tests.Suite, error) {
	switch {
	case len(w.Settings.Suites) == 0:
		return nil, checks.Failf(checks.Invalid, "`ownproof init` detects most runners; or add a [[tests.suites]] table with a name and a command to "+config.Path,
			"no test suite is configured")
	case len(names) > 0 && all:
		return nil, cli.Usagef("give a suite's name or --all, not both")
	case len(names) > 0:
		suite, err := w.Settings.Named(names[0])
		return []tests.Suite{suite}, err
	case all || len(w.Settings.Suites) == 1 || len(w.Change().Files) == 0:
		return w.Settings.Suites, nil
	}
	return w.Touched(), nil
}

// testResults is the JSON of `test` and `test import`.
type testResults struct {
	Suites   []testrun.Result      `json:"suites"`
	Coverage *checks.PatchCoverage `json:"coverage,omitempty"`
}

func testReply(w *testrun.Workspace, results []testrun.Result) (cli.Reply, error) {
	coverage, err := w.Settings.PatchCoverage(w.Change(), testrun.Receipts(results))
	if err != nil {
		return cli.Reply{}, err
	}
	verdict := checks.Pass
	for _, r := range results {
		verdict = verdict.Worse(r.Verdict())
	}
	unmeasured := coverage == nil && w.Settings.MinPatchCoverage > 0 && len(results) > 0 && len(w.Settings.Affected(w.Change())) > 0
	if unmeasured || coverage != nil && coverage.BelowMinimum() {
		verdict = verdict.Worse(checks.Warn)
	}
	return cli.Say(verdict, testResults{results, coverage}, func(p *render.Printer) {
		if len(results) == 0 {
			p.Linef("no suite covers what changed; `ownproof test --all` runs them all")
		}
		for _, r := range results {
			printTestResult(p, r)
		}
		p.Coverage(coverage)
		if unmeasured {
			p.Row("coverage", "none was measured, and tests.min_patch_coverage asks for it")
		}
	}), nil
}

func printTestResult(p *render.Printer, r testrun.Result) {
	label := render.Verdict(r.Verdict())
	if r.Verdict() == checks.Error {
		label = render.Red("fail")
	}
	p.Linef("%s: %s: %s", label, render.Bold(r.Receipt.Suite), tests.Describe(&r.Receipt))
	p.Folded(len(r.Notes), 5, "  ", func(i int) { p.Row("note", r.Notes[i]) })
	p.Folded(len(r.Ambiguous), 3, "  ", func(i int) {
		p.Row("ambiguous", r.Ambiguous[i].Path+" could be "+text.Clip(strings.Join(r.Ambiguous[i].Candidates, " or "), 300))
	})
	if n := len(r.Uncommitted); n > 0 && r.Receipt.Outcome == checks.RunPassed {
		p.Row("uncommitted", "the receipt counts once you commit "+text.Count(n, "file")+" as tested: "+text.Clip(strings.Join(r.Uncommitted, ", "), 120))
	}
}
