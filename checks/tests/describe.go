package tests

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/text"
)

// Describe says in a few words how a run ended.
func Describe(r *checks.TestReceipt) string {
	switch r.Outcome {
	case checks.RunPassed, checks.RunFailed:
		switch {
		case r.Counts != nil && (r.Outcome == checks.RunPassed || r.Counts.Failed > 0):
			return DescribeCounts(*r.Counts)
		case r.ExitCode != 0:
			return fmt.Sprintf("failed with exit status %d", r.ExitCode)
		}
		return string(r.Outcome)
	case checks.RunBuildFailed:
		return "the build failed"
	case checks.RunIncomplete:
		return "the run stopped before its end"
	case checks.RunTimedOut:
		return "timed out"
	case checks.RunNoTests:
		return "no tests ran"
	case checks.RunEdited:
		return "files were edited during the run"
	case checks.RunNoReport:
		return "the test report is missing"
	case checks.RunStaleReport:
		return "the test report is stale"
	case checks.RunEmptyReport:
		return "the test report is empty"
	case checks.RunBadReport:
		return "the test report is truncated or unreadable"
	}
	return "the outcome is not one that this version knows"
}

// OnlyUnrun reports whether all that is wrong with a change is a warning that
// its tests have not run. That is the ordinary push, and fits in one line.
func OnlyUnrun(r *checks.Report) bool {
	return r != nil && r.Verdict == checks.Warn && r.Tests.Status != checks.TestsFailed &&
		!slices.ContainsFunc(r.Findings, func(f checks.Finding) bool {
			return f.Effect != checks.EffectAllow && f.Rule != NoPassingRun && f.Rule != NoCIRun
		})
}

// DescribeCounts gives "1 failed, 12 passed, 2 skipped".
func DescribeCounts(c checks.TestCounts) string {
	s := strconv.Itoa(c.Passed) + " passed"
	if c.Failed > 0 {
		s = strconv.Itoa(c.Failed) + " failed, " + s
	}
	if c.Skipped > 0 {
		s += ", " + strconv.Itoa(c.Skipped) + " skipped"
	}
	if c.Flaky > 0 {
		s += ", " + strconv.Itoa(c.Flaky) + " flaky"
	}
	return s
}

// DescribeCoverage gives "9 of 12 changed lines ran (75%)".
func DescribeCoverage(c *checks.PatchCoverage) string {
	return fmt.Sprintf("%d of %s ran (%v%%)", c.Covered, text.Count(c.Coverable, "changed line"), c.Percent)
}

// DescribeCoverageState completes "the coverage report ...".
func DescribeCoverageState(state checks.CoverageState) string {
	switch state {
	case checks.CoverageRead:
		return "was read"
	case checks.CoverageStale:
		return "is stale"
	case checks.CoverageEmpty:
		return "is empty"
	case checks.CoverageForeign:
		return "names no file of this repository"
	default:
		return "is truncated or unreadable"
	}
}

// Annotations gives a finding for each stretch of changed lines that did not run, to mark it on a forge.
func Annotations(c *checks.PatchCoverage) []checks.Finding {
	var marks []checks.Finding
	uncovered := rule(Uncovered)
	for _, file := range c.Lacking() {
		for i, lines := range file.Uncovered {
			message := "Changed " + DescribeUncovered(checks.FileCoverage{Uncovered: file.Uncovered[i : i+1], Gap: file.Gap}) + "."
			mark := uncovered.Finding(file.Path, lines[0], message, strconv.Itoa(i))
			mark.EndLine, mark.Effect = lines[1], checks.EffectAllow
			marks = append(marks, mark)
		}
	}
	return marks
}

// DescribeUncovered gives "lines 3-5, 9 did not run", with the reason where there is more to say.
func DescribeUncovered(f checks.FileCoverage) string {
	parts := make([]string, len(f.Uncovered))
	noun := "lines "
	for i, r := range f.Uncovered {
		if parts[i] = strconv.Itoa(r[0]); r[1] > r[0] {
			parts[i] += "-" + strconv.Itoa(r[1])
		} else if len(parts) == 1 {
			noun = "line "
		}
	}
	s := noun + strings.Join(parts, ", ")
	switch f.Gap {
	case checks.NotInReport:
		return s + " did not run: the file is not in the coverage report"
	case checks.AmbiguousPath:
		return s + " may not have run: its path in the coverage report is ambiguous"
	case checks.NotMeasured:
		return s + " may not have run: no run measured them"
	}
	return s + " did not run"
}
