package tests

import "github.com/ownproof/ownproof/checks"

// The ids of this package's rules.
const (
	NoPassingRun  checks.RuleID = "OWNPROOF-TEST-001"
	NoCIRun       checks.RuleID = "OWNPROOF-TEST-002" // only CI can mend it, so it must not stop a push to a branch
	LowCoverage   checks.RuleID = "OWNPROOF-TEST-003"
	BadCoverage   checks.RuleID = "OWNPROOF-TEST-004"
	RunnerChanged checks.RuleID = "OWNPROOF-TEST-005"
	Uncovered     checks.RuleID = "OWNPROOF-TEST-006"
)

// Rules lists the rules about test evidence.
func Rules() []checks.Rule {
	return []checks.Rule{{
		ID: NoPassingRun, Name: "no-passing-run", Severity: checks.High,
		Summary: "A suite that covers the change has no passing run on this code.",
		Why:     "A run from before the last edit, or none at all, says nothing about what is being merged.",
		Fix:     "Run `ownproof test`, mend what fails, and commit the files as they were tested.",
		Before:  "git commit -a && git push",
		After:   "git commit -a && ownproof test && git push",
	}, {
		ID: NoCIRun, Name: "no-ci-run", Severity: checks.High,
		Summary: "Only runs made in CI count here, and a suite that covers the change has none that passed.",
		Why:     "With `tests.require = \"ci\"`, a run on a developer's machine is not accepted.",
		Fix:     "Have the CI job run the suites, or hand it their reports.",
		Before:  "ownproof test # on a laptop",
		After:   "ownproof test # in the CI job, which hands its receipts to the check",
	}, {
		ID: LowCoverage, Name: "low-patch-coverage", Severity: checks.Medium,
		Summary: "Fewer of the changed lines ran than `tests.min_patch_coverage` asks for.",
		Why:     "Passing tests say nothing about lines that they never reach.",
		Fix:     "Add tests for the lines that `ownproof patch` lists, and run `ownproof test`.",
		Before:  "assert price(1) == 10 # the new discount never runs",
		After:   "assert price(1) == 10\nassert price(100) == 900",
	}, {
		ID: BadCoverage, Name: "unusable-coverage", Severity: checks.Medium,
		Summary: "A coverage report is stale, empty, cut short or about another project, or a minimum is set and there is none.",
		Why:     "Without a sound report of this run, nobody knows which changed lines ran.",
		Fix:     "Make the suite's command write its `coverage` files afresh; `ownproof test inspect FILE` shows what one holds.",
		Before:  "command = \"go test ./...\"\ncoverage = [\"cover.out\"]",
		After:   "command = \"go test -coverprofile=cover.out ./...\"\ncoverage = [\"cover.out\"]",
	}, {
		ID: RunnerChanged, Name: "runner-file-changed", Severity: checks.High,
		Summary: "A file that decides what a suite's command does has changed.",
		Why:     "The same command can now run other tests, or none, and still pass.",
		Fix:     "Have a maintainer read the change and run `ownproof approve`.",
		Before:  `"scripts": {"test": "exit 0"}`,
		After:   `"scripts": {"test": "vitest run"}`,
	}, {
		ID: Uncovered, Name: "uncovered-lines", Severity: checks.Info,
		Summary: "Changed lines did not run in any test. This marks them on the forge, and never affects a verdict.",
		Why:     "A reviewer cannot lean on the tests for these lines.",
		Fix:     "Add a test that reaches them.",
		Before:  "if count >= 100: # no test buys that many\n    total *= 0.9",
		After:   "def test_discount():\n    assert price(100) == 900",
	}}
}

func rule(id checks.RuleID) checks.Rule {
	for _, r := range Rules() {
		if r.ID == id {
			return r
		}
	}
	panic("no rule " + id)
}
