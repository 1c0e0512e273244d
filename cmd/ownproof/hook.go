package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/hooks/githook"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/hooks/quiz"
	"github.com/ownproof/ownproof/hooks/testrun"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/render"
)

func hookCommand() *cli.Command {
	return &cli.Command{
		Name: "hook", Summary: "Entry points that the installed hooks call",
		Sub: []*cli.Command{
			{Name: "pre-commit", Summary: "Scan what is being committed", Run: preCommit},
			{Name: "pre-push", Args: "REMOTE URL", MaxArgs: 2, Summary: "Judge what is being pushed, and send its evidence", Run: prePush},
			hookAgentCommand(),
		},
	}
}

// hookExit lets git go on unless the hook stops it.
func hookExit(verdict checks.Verdict, stopped bool) int {
	if stopped {
		return verdict.ExitCode()
	}
	return 0
}

func preCommit(ctx context.Context, env *cli.Env, _ []string) (cli.Reply, error) {
	defer env.Progress("ownproof: scanning")()
	g, err := openGate(ctx, env)
	if err != nil {
		return cli.Reply{}, err
	}
	scan, rules, err := githook.ScanCommit(g)
	if err != nil {
		return cli.Reply{}, err
	}
	applyOutput(env, rules.Config.Output)
	stopped := scan.Verdict.AtLeast(checks.Block)
	return cli.Say(scan.Verdict, scan, func(p *render.Printer) {
		switch {
		case stopped:
			p.Scan(scan.Verdict, scan.Result, len(scan.Suppressed), "ownproof stopped the commit")
		case scan.Verdict != checks.Pass:
			p.Scan(scan.Verdict, scan.Result, len(scan.Suppressed), "ownproof let the commit through")
		}
	}).WithExit(hookExit(scan.Verdict, stopped)), nil
}

// patience is how long a push may wait for tests and a quiz: forges drop one that idles.
const patience = 4 * time.Minute

func prePush(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
	push, framework := githook.FromFramework()
	if len(args) > 0 || !framework {
		if len(args) == 0 {
			return cli.Reply{}, cli.Usagef("git calls this with the remote and its URL; to judge a branch yourself, run `ownproof check`")
		}
		updates, err := git.ParsePrePush(os.Stdin)
		if err != nil {
			return cli.Reply{}, err
		}
		push = githook.Push{Remote: args[0], URL: args[len(args)-1], Updates: updates}
	}
	m, err := openMachine(ctx, env)
	if err != nil {
		return cli.Reply{}, err
	}
	done := env.Progress("ownproof: checking")
	defer done()
	if !env.JSON && env.Terminal() != nil {
		deadline := time.Now().Add(patience)
		push.Fill = func(stopping []checks.Finding, outcome *local.Outcome) error {
			done()
			return fillGaps(ctx, env, m, stopping, outcome, deadline)
		}
	}
	result, err := push.Run(ctx, m)
	if err != nil {
		return cli.Reply{}, err
	}
	for _, ref := range result.Refs {
		if ref.Report != nil {
			advice{Gate: m.Gate, request: gate.Request{Head: ref.Report.Head.Short()}, pushing: true}.fit(ref.Report)
		}
	}
	body := struct {
		*githook.PushResult
		Undelivered *cli.Problem `json:"undelivered,omitempty"`
	}{PushResult: result}
	if result.Undelivered != nil {
		_, hint := checks.Classify(result.Undelivered)
		body.Undelivered = &cli.Problem{Message: result.Undelivered.Error(), Hint: hint}
	}
	return cli.Say(result.Verdict(), body, func(p *render.Printer) {
		printPush(p, result)
		if problem := body.Undelivered; problem != nil {
			p.Linef("ownproof: %s: the evidence was not sent: %s", render.Yellow("warn"), problem.Message)
			p.Row("instead", problem.Hint)
		}
	}).WithExit(hookExit(result.Verdict(), result.Stopped)), nil
}

func printPush(p *render.Printer, result *githook.PushResult) {
	for _, ref := range result.Refs {
		name := strings.TrimPrefix(strings.TrimPrefix(ref.Ref, "refs/heads/"), "refs/")
		switch {
		case ref.Scan != nil && ref.Verdict == checks.Pass:
			if len(result.Refs) == 1 {
				p.Linef("ownproof: %s %s", render.Verdict(ref.Verdict), name)
			}
		case ref.Scan != nil:
			p.Scan(ref.Scan.Verdict, ref.Scan.Result, len(ref.Scan.Suppressed), name)
		case ref.Verdict == checks.Pass, tests.OnlyUnrun(ref.Report):
			p.OneLine(name, ref.Report)
		default:
			p.Report(ref.Report)
		}
		switch {
		case ref.Stopped:
			p.Linef("ownproof: %s the push of %s", render.Red("stopped"), name)
		case ref.Verdict.AtLeast(checks.NeedsApproval) && !result.Stopped:
			p.Linef("ownproof: %s goes out, but cannot merge until that is settled", name)
		}
	}
	if len(result.Refs) == 0 && len(result.Evidence) > 0 {
		p.Linef("ownproof: sent new evidence for this branch")
	}
}

// fillGaps runs the suites and holds the quiz for the person at the terminal, until the deadline.
func fillGaps(ctx context.Context, env *cli.Env, m *local.Machine, stopping []checks.Finding, outcome *local.Outcome, deadline time.Time) error {
	lacks := func(family checks.Family) bool {
		return slices.ContainsFunc(stopping, func(f checks.Finding) bool { return f.AboutEvidence && f.Rule.Family() == family })
	}
	if lacks(checks.FamilyTest) {
		limited, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		passed, err := runForPush(limited, env, m, outcome)
		if errors.Is(limited.Err(), context.DeadlineExceeded) {
			env.Err.Linef("ownproof: the tests take longer than a push can wait")
			return nil
		} else if err != nil || !passed {
			return err
		}
	}
	if lacks(checks.FamilyOwn) {
		_, err := quiz.Offer(ctx, env, m, outcome, deadline)
		return err
	}
	return nil
}

// runForPush runs the suites if the work tree is at the commit being pushed. It reports false if one fails.
func runForPush(ctx context.Context, env *cli.Env, m *local.Machine, outcome *local.Outcome) (passed bool, err error) {
	c := outcome.Case
	if head, err := m.Repo.Lookup("HEAD"); err != nil || head.ID != c.Change.HeadID {
		return true, err
	}
	base, err := m.Repo.Lookup(string(c.Change.BaseID))
	if err != nil {
		return false, err
	}
	w, err := testrun.Open(m.Repo, base, c.Rules.Tests)
	if err != nil {
		return false, err
	}
	w.Stdout, w.Stderr = os.Stderr, os.Stderr
	results, err := runSuites(ctx, env, m, w, c.Rules.Tests.Affected(c.Change))
	return !slices.ContainsFunc(results, func(r testrun.Result) bool { return r.Receipt.Outcome != checks.RunPassed }), err
}
