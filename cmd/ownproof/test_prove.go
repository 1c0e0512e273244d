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

// testProofs is the JSON of `test --prove`.
type testProofs struct {
	Proofs []testrun.Proof `json:"proofs"`
}

func proveSuites(ctx context.Context, env *cli.Env, w *testrun.Workspace, suites []tests.Suite) (cli.Reply, error) {
	proofs := []testrun.Proof{}
	for _, suite := range suites {
		more, err := w.Prove(ctx, suite, func(side string) {
			env.Err.Linef("%s %s %s", render.Dim("running"), render.Bold(suite.Name), side)
		})
		if err != nil {
			return cli.Reply{}, err
		}
		proofs = append(proofs, more...)
	}
	count := map[testrun.ProofStatus]int{}
	for _, proof := range proofs {
		count[proof.Status]++
	}
	verdict, label := checks.Warn, render.Verdict(checks.Warn)
	if count[testrun.FailsNow] > 0 {
		verdict, label = checks.Error, render.Red("fail")
	} else if count[testrun.Proves] > 0 {
		verdict, label = checks.Pass, render.Verdict(checks.Pass)
	}
	return cli.Say(verdict, testProofs{proofs}, func(p *render.Printer) {
		if len(proofs) == 0 {
			p.Linef("%s: the change has no new or changed test, so nothing proves it", label)
			return
		}
		p.Blank()
		for _, proof := range proofs {
			p.Linef("%s %s  %s", proofLabel(proof.Status), render.Bold(proof.Name), render.Cyan(render.Place(checks.Finding{Path: proof.Path, Line: proof.Line})))
			p.Linef("             %s", proof.Reason)
		}
		p.Linef("%s: the change is proved by %d of %s", label, count[testrun.Proves], text.Count(len(proofs), "test"))
	}), nil
}

func proofLabel(status testrun.ProofStatus) render.Styled {
	switch status {
	case testrun.Proves:
		return render.Green("proves      ")
	case testrun.PassesOnBoth:
		return render.Yellow("no proof    ")
	case testrun.FailsNow:
		return render.Red("fails       ")
	default:
		return render.Yellow("inconclusive")
	}
}
