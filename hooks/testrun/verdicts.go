package testrun

import (
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/checks/tests/results"
)

const (
	provesReason = "fails without the change, passes with it"
	bothReason   = "passes without the change too, so it proves nothing about it"
)

// caseKey tells a case from others in both runs, although each ran in its own folder.
type caseKey struct{ group, name string }

func keyOf(c results.Case) caseKey {
	if _, inCopy, found := strings.Cut(c.Group, tempPrefix); found {
		return caseKey{strings.TrimLeft(inCopy, "0123456789"), c.Name}
	}
	return caseKey{c.Group, c.Name}
}

func compare(changed []changedTest, with, without trial, reported bool) []Proof {
	if !reported {
		return []Proof{compareWhole(with, without)}
	}
	before := map[caseKey][]results.Case{}
	var teardowns []results.Case
	for _, c := range without.cases {
		// A shared fixture that breaks without the change fails every test, which proves none of them.
		if strings.HasPrefix(c.Detail, "failed on teardown") {
			teardowns = append(teardowns, c)
		} else {
			before[keyOf(c)] = append(before[keyOf(c)], c)
		}
	}
	for _, c := range teardowns {
		if c.Status = results.Passed; before[keyOf(c)] == nil {
			before[keyOf(c)] = []results.Case{c}
		}
	}
	var proofs []Proof
	claimed := map[caseKey]bool{}
	for _, t := range changed {
		now := t.pick(with.cases)
		var then []results.Case
		alike := false
		for _, c := range now {
			claimed[keyOf(c)] = true
			same := before[keyOf(c)]
			then = append(then, same...)
			alike = alike || slices.ContainsFunc(same, func(other results.Case) bool { return other.Status != same[0].Status })
		}
		p := Proof{Name: strings.Join(t.names, " > "), Path: t.file, Line: t.line}
		if p.Status, p.Reason = t.compare(now, then, with, without); p.Status == Proves && alike {
			p.Status, p.Reason = Inconclusive, "the report does not tell it from another test of the same name"
		}
		proofs = append(proofs, p)
	}
	if slices.ContainsFunc(proofs, func(p Proof) bool { return p.Status == Proves }) {
		return proofs
	}
	// A test also changes through its table, its fixtures or its helpers.
	for _, c := range with.cases {
		parent, _, _ := strings.Cut(c.Name, "/")
		key := keyOf(c)
		if failure, failed := find(before[key], results.Failed); failed && c.Status == results.Passed && !claimed[key] &&
			!claimed[caseKey{key.group, parent}] && isOwnFailure(failure) {
			claimed[key] = true
			proofs = append(proofs, Proof{Name: c.Name, Status: Proves, Reason: provesReason})
		}
	}
	if len(proofs) == 0 {
		whole := compareWhole(with, without)
		if whole.Status == Proves {
			whole.Status, whole.Reason = Inconclusive, without.why("without the change")
		}
		proofs = append(proofs, whole)
	}
	return proofs
}

// isOwnFailure reports whether a test got as far as its own code, with all it needs installed.
func isOwnFailure(c results.Case) bool {
	return !c.Unloaded && !strings.HasPrefix(c.Detail, "failed on setup") && missingDependency(c.Detail) == ""
}

func find(cases []results.Case, status results.Status) (results.Case, bool) {
	if i := slices.IndexFunc(cases, func(c results.Case) bool { return c.Status == status }); i >= 0 {
		return cases[i], true
	}
	return results.Case{}, false
}

func (t changedTest) compare(now, then []results.Case, with, without trial) (ProofStatus, string) {
	failsNow, failedNow := find(now, results.Failed)
	failedThen, failed := find(then, results.Failed)
	_, passedNow := find(now, results.Passed)
	_, passedThen := find(then, results.Passed)
	switch {
	case failedNow && missingDependency(failsNow.Detail) != "":
		return Inconclusive, "a dependency is missing: " + missingDependency(failsNow.Detail)
	case failedNow:
		return FailsNow, "fails with the change"
	case len(now) == 0:
		return Inconclusive, with.why("with the change")
	case !passedNow:
		return Inconclusive, "it is skipped"
	case t.inline:
		return Inconclusive, "it stands in a source file, so it cannot run without the change"
	case failed && isOwnFailure(failedThen):
		return Proves, provesReason
	case passedThen && !failed:
		return PassesOnBoth, bothReason
	case t.uses != "" && (failed || without.didNotLoad()):
		// It passed with the same dependencies, so what it lacks is the change's own code.
		return Proves, "does not build or load without the change, which adds " + t.uses
	case failed && missingDependency(failedThen.Detail) == "":
		return Inconclusive, "its set-up fails without the change, so it never ran"
	case failed:
		return Inconclusive, "a dependency is missing without the change: " + missingDependency(failedThen.Detail)
	}
	return Inconclusive, without.why("without the change")
}

func (t trial) didNotLoad() bool {
	return t.Receipt.Outcome == checks.RunBuildFailed || t.Receipt.Outcome == checks.RunFailed && t.Receipt.Counts == nil || t.unloaded
}

// why explains a test's absence from a run.
func (t trial) why(side string) string {
	switch {
	case t.missing != "":
		return "a dependency is missing " + side + ": " + t.missing
	case t.Receipt.Outcome == checks.RunPassed:
		return "it did not run " + side
	case t.didNotLoad():
		return "it did not build or load " + side
	}
	return "it did not run " + side + " (" + tests.Describe(&t.Receipt) + ")"
}

// compareWhole serves a suite whose tests cannot be told apart.
func compareWhole(with, without trial) Proof {
	p := Proof{Name: "the suite as a whole", Status: Inconclusive}
	switch now, then := with.Receipt.Outcome, without.Receipt.Outcome; {
	case now == checks.RunFailed && with.missing == "" && !cannotStart(with.Receipt.ExitCode):
		p.Status, p.Reason = FailsNow, "fails with the change"
	case now != checks.RunPassed:
		p.Reason = with.why("with the change")
	case then == checks.RunPassed:
		p.Status, p.Reason = PassesOnBoth, bothReason
	case then == checks.RunFailed && without.missing == "" && !cannotStart(without.Receipt.ExitCode):
		p.Status, p.Reason = Proves, provesReason
	default:
		p.Reason = without.why("without the change")
	}
	return p
}
