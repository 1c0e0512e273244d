package tests

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
)

// Judge weighs the testimony about a change's tests. It gives at most one
// finding. More testimony never makes that worse, so any accepted pass outranks
// a failure; [Relevant] is what keeps an outdated pass from being offered.
func Judge(change *checks.Change, settings Settings, risk checks.Risk, testimony []checks.Testimony) (checks.Tests, []checks.Finding, error) {
	if !slices.ContainsFunc(change.Files, func(f *checks.File) bool { return isSourceOrTest(settings.Files, f.Path) }) {
		return checks.Tests{Status: checks.TestsNotNeeded, Summary: "no source or test changed"}, nil, nil
	}
	j := judgement{change: change, settings: settings, risk: risk}
	for _, suite := range settings.judged(change) {
		s, err := settings.standing(suite, change, testimony)
		if err != nil {
			return checks.Tests{}, nil, err
		}
		j.suites = append(j.suites, s)
	}
	// With no suite and no minimum, an imported report is shown and nothing is asked for.
	optional := len(settings.Suites) == 0 && settings.MinPatchCoverage == 0
	if len(j.suites) == 0 || optional && j.suites[0].receipt == nil {
		summary := "no test suite covers this change"
		if len(settings.Suites) == 0 {
			summary = "no test suite is configured"
		}
		return checks.Tests{Status: checks.TestsNotConfigured, Summary: summary}, nil, nil
	}
	if err := j.sumUp(); err != nil || optional {
		j.Required = false
		return j.Tests, nil, err
	}
	findings, err := j.findings()
	return j.Tests, findings, err
}

// standing is a suite's status, with the receipt that earned it.
type standing struct {
	checks.SuiteStatus
	scope   Scope
	receipt *checks.TestReceipt // nil unless one applies
	covered float64             // the percentage of changed lines, or -1 without usable coverage
}

// rank is lower for the standing that is preferred as a suite's account.
func (s standing) rank() int {
	return slices.Index([]checks.TestStatus{
		checks.TestsPassed, checks.TestsCarried, checks.TestsNotAccepted, checks.TestsFailed, checks.TestsStale, checks.TestsMissing,
	}, s.Status)
}

func (s standing) betterThan(other standing) bool {
	if s.Status.Passing() && other.Status.Passing() && s.covered != other.covered {
		return s.covered > other.covered
	}
	return cmp.Or(cmp.Compare(other.rank(), s.rank()), cmp.Compare(s.Strength.Rank(), other.Strength.Rank())) > 0
}

func (s Settings) standing(suite Suite, change *checks.Change, testimony []checks.Testimony) (standing, error) {
	m := s.matcher(suite, change)
	best := standing{scope: m.Scope, SuiteStatus: checks.SuiteStatus{Name: suite.Name, Status: checks.TestsMissing, Summary: "not run"}}
	var lastUnfit *checks.TestReceipt
	for _, t := range testimony {
		for i := range t.Tests {
			r := &t.Tests[i]
			if r.Suite != suite.Name || t.Signer.Standing == checks.ForgeKey {
				continue
			}
			fit, err := m.fit(r)
			if err != nil {
				return best, err
			}
			if fit == unfit {
				if lastUnfit == nil || !r.Time.Before(lastUnfit.Time) {
					lastUnfit = r
				}
				continue
			}
			candidate, err := s.weigh(m, t, r, fit)
			if err != nil {
				return best, err
			} else if candidate.betterThan(best) {
				best = candidate
			}
		}
	}
	if best.receipt != nil || lastUnfit == nil {
		return best, nil
	}
	var err error
	best.Status = checks.TestsStale
	best.Summary, err = m.whyUnfit(lastUnfit)
	return best, err
}

func (s Settings) weigh(m *matcher, t checks.Testimony, r *checks.TestReceipt, fit fit) (standing, error) {
	weighed := standing{scope: m.Scope, receipt: r, covered: -1, SuiteStatus: checks.SuiteStatus{
		Name: r.Suite, Status: checks.TestsPassed, Summary: Describe(r), Outcome: r.Outcome,
		Counts: r.Counts, Strength: strength(t, r), Signer: t.Signer.Name,
	}}
	fromCI := t.Signer.Standing == checks.CI
	switch {
	case r.Outcome != checks.RunPassed || r.ExitCode != 0 || r.Counts != nil && (r.Counts.Failed > 0 || r.Counts.Passed <= 0):
		weighed.Status = checks.TestsFailed
	case s.Require == RequireCI && !fromCI:
		weighed.Status = checks.TestsNotAccepted
		weighed.Summary += ", but not in CI"
	case s.Require != RequireReport && r.Imported && !fromCI:
		weighed.Status = checks.TestsNotAccepted
		weighed.Summary += ", but an imported report counts only from CI"
	case fit == carried:
		weighed.Status = checks.TestsCarried
		weighed.Summary += ", carried from an earlier base"
	}
	switch r.CoverageState {
	case "":
		return weighed, nil
	case checks.CoverageRead:
		patch, err := patchCoverage(m.change, []standing{weighed})
		if err != nil {
			return weighed, err
		}
		weighed.covered = patch.Percent
	default:
		weighed.covered = -2 // a broken report draws a finding, and none at all need not
	}
	return weighed, nil
}

func strength(t checks.Testimony, r *checks.TestReceipt) checks.Strength {
	switch {
	case r.Imported:
		return checks.Declared
	case t.Local:
		return checks.Observed
	case t.Signer.Standing == checks.CI:
		return checks.Attested
	}
	return checks.Declared
}

func (m *matcher) whyUnfit(r *checks.TestReceipt) (string, error) {
	switch {
	case r.Version != checks.TestReceiptVersion:
		return fmt.Sprintf("the last receipt has format %d, which this version cannot read", r.Version), nil
	case r.Command != m.command:
		return "the last run was of another command than the target's config gives", nil
	}
	file, err := m.firstDifference(r)
	if file == "" || r.Base != m.change.BaseID {
		return "the last run was on other code", err
	}
	return "the last run saw a version of " + file + " that is not in this change", err
}

type judgement struct {
	checks.Tests
	change   *checks.Change
	settings Settings
	risk     checks.Risk
	suites   []standing
	minimum  float64 // the minimum coverage, if the change has lines for it to apply to
}

func (j *judgement) sumUp() error {
	worstLast := []checks.TestStatus{
		checks.TestsPassed, checks.TestsCarried, checks.TestsNotAccepted, checks.TestsStale, checks.TestsMissing, checks.TestsFailed,
	}
	for _, s := range j.suites {
		j.Suites = append(j.Suites, s.SuiteStatus)
		if slices.Index(worstLast, s.Status) > slices.Index(worstLast, j.Status) {
			j.Status = s.Status
		}
		if s.Strength != "" && (j.Strength == "" || s.Strength.Rank() < j.Strength.Rank()) {
			j.Strength = s.Strength
		}
		if j.settings.MinPatchCoverage > 0 && j.minimum == 0 {
			if adds, err := s.scope.addsLines(j.change); err != nil {
				return err
			} else if adds {
				j.minimum = j.settings.MinPatchCoverage
			}
		}
	}
	// Were a run not required under a minimum, withholding it would escape the minimum.
	j.Required = j.risk.Level.AtLeast(j.settings.RequiredFrom) || j.minimum > 0
	j.Summary = listSuites(j.suites)

	measured := j.where(func(s standing) bool { return s.receipt != nil && s.receipt.CoverageState == checks.CoverageRead })
	if len(measured) == 0 {
		return nil
	}
	if j.minimum > 0 {
		measured = j.suites // a suite that measures nothing must not take its files out of the sum
	}
	var err error
	if j.Coverage, err = patchCoverage(j.change, measured); err != nil {
		return err
	}
	j.Coverage.Minimum = j.minimum
	if j.Coverage.Coverable > 0 {
		j.Summary += "; " + DescribeCoverage(j.Coverage)
	}
	return nil
}

func (j *judgement) where(keep func(standing) bool) []standing {
	return slices.DeleteFunc(slices.Clone(j.suites), func(s standing) bool { return !keep(s) })
}

func listSuites(suites []standing) string {
	parts := make([]string, len(suites))
	for i, s := range suites {
		parts[i] = s.Name + ": " + s.Summary
	}
	return strings.Join(parts, "; ")
}

func (j *judgement) findings() ([]checks.Finding, error) {
	lacking := j.where(func(s standing) bool { return !s.Status.Passing() })
	broken := j.where(func(s standing) bool { return s.covered == -2 })
	switch {
	case len(lacking) > 0 && j.settings.Require == RequireCI:
		return j.finding(NoCIRun, j.Required, "No passing run in CI on this code ("+listSuites(lacking)+").", "")
	case len(lacking) > 0:
		next := "ownproof test"
		if len(lacking) == 1 && len(j.settings.Suites) > 1 {
			next += " " + lacking[0].Name
		} else if len(j.settings.Suites) == 0 {
			next += " import FILE..."
		}
		return j.finding(NoPassingRun, j.Required, "No passing run on this code ("+listSuites(lacking)+").", next)
	case len(broken) > 0:
		message := fmt.Sprintf("The coverage report of %s %s.", broken[0].Name, DescribeCoverageState(broken[0].receipt.CoverageState))
		return j.finding(BadCoverage, j.minimum > 0, message, "ownproof test")
	case j.minimum > 0 && j.Coverage == nil:
		return j.finding(BadCoverage, true, fmt.Sprintf("No run wrote coverage, and %v%% of the changed lines must run.", j.minimum), "ownproof test")
	case j.minimum > 0 && j.Coverage.BelowMinimum():
		return j.finding(LowCoverage, true, fmt.Sprintf("Only %s, and the minimum is %v%%.", DescribeCoverage(j.Coverage), j.minimum), "ownproof patch")
	}
	return nil, nil
}

func (j *judgement) finding(id checks.RuleID, serious bool, message, next string) ([]checks.Finding, error) {
	patch, err := j.change.PatchDigest()
	if err != nil {
		return nil, err
	}
	f := rule(id).Finding("", 0, message)
	// One fingerprint serves every fault of the evidence. Otherwise a waiver of
	// the missing run would make it pay to withhold a run with low coverage.
	f.Fingerprint = rule(NoPassingRun).Finding("", 0, "", string(patch)).Fingerprint
	f.Serious, f.Next, f.Strength = serious, next, cmp.Or(j.Strength, f.Strength)
	if !serious {
		f.Severity = checks.Low
		if j.risk.Level.AtLeast(checks.Medium) {
			f.Severity = checks.Medium
		}
	}
	return []checks.Finding{f}, nil
}
