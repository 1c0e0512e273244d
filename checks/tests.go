package checks

import (
	"slices"
	"time"
)

// TestReceiptVersion is the format of the receipts that this program writes and accepts.
const TestReceiptVersion = 1

// TestReceipt records one run of one suite. Its JSON is a stored format. It
// holds no output, test names, host names or home paths.
type TestReceipt struct {
	Version int    `json:"version"`
	Suite   string `json:"suite"`
	Command Digest `json:"command"` // covers the suite's command, folder and report files
	TestedContent
	Outcome TestOutcome `json:"outcome"`
	// Imported is set when the results come from a report of a run that nobody here watched.
	Imported bool        `json:"imported,omitempty"`
	ExitCode int         `json:"exit_code"`
	Counts   *TestCounts `json:"counts,omitempty"` // nil when the suite writes no report
	// CoverageState is empty when no coverage was written.
	CoverageState CoverageState `json:"coverage_state,omitempty"`
	// Coverage holds the changed source files that the coverage reports speak for.
	Coverage []TestedLines `json:"coverage,omitempty"`
	Time     time.Time     `json:"time"`
	Millis   int64         `json:"duration_ms"`
}

// TestedContent names the files that a run saw, as far as they matter to its suite.
type TestedContent struct {
	Tree    ObjectID `json:"tree,omitempty"` // the whole work tree
	Base    ObjectID `json:"base,omitempty"` // the commit that Patch starts from
	Patch   Digest   `json:"patch"`          // the changes since Base
	Content Digest   `json:"content"`        // every file, changed or not
	// Spare lists files, by digest, that may be committed or not: notes, fixtures and the run's output.
	Spare []Digest `json:"spare,omitempty"`
	// Sample lists the first of the changed files, to tell a person what differs.
	Sample []TestedFile `json:"sample,omitempty"`
}

// TestedFile is one version of a file. A deleted file has no blob.
type TestedFile struct {
	Path string   `json:"path"`
	Blob ObjectID `json:"blob,omitempty"`
}

// TestedLines is the coverage of the changed lines in one version of a file.
type TestedLines struct {
	TestedFile
	Hunks []TestedHunk `json:"hunks,omitempty"`
	// Gap is set when the lines do not come from a report.
	Gap CoverageGap `json:"gap,omitempty"`
}

// TestedHunk is the new side of one [Hunk].
type TestedHunk struct {
	Start int    `json:"start"` // the index of its first line
	Marks string `json:"marks"` // a [LineMark] for each line
}

// LineMark says in one byte whether a line ran.
type LineMark = byte

// The marks.
const (
	LineRan    LineMark = '1'
	LineMissed LineMark = '0'
	LineInert  LineMark = '.' // it cannot run
)

// LineRange is a first and a last line, counted from 1.
type LineRange [2]int

// TestOutcome is how a run ended.
type TestOutcome string

// The outcomes. Only the first is a pass.
const (
	RunPassed      TestOutcome = "passed"
	RunFailed      TestOutcome = "failed"
	RunBuildFailed TestOutcome = "build_failed"
	RunIncomplete  TestOutcome = "incomplete" // it bailed out, or ran fewer tests than it planned
	RunTimedOut    TestOutcome = "timed_out"
	RunNoTests     TestOutcome = "no_tests"
	RunEdited      TestOutcome = "edited" // files changed while it ran
	RunNoReport    TestOutcome = "report_missing"
	RunStaleReport TestOutcome = "report_stale"
	RunEmptyReport TestOutcome = "report_empty"
	RunBadReport   TestOutcome = "report_unreadable" // truncated, or in no known format
)

// TestCounts counts result records. A flaky test is also counted as passed.
type TestCounts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	Flaky   int `json:"flaky"`
}

// CoverageState says whether a run's coverage reports can be believed.
type CoverageState string

// The states. Only the first is usable.
const (
	CoverageRead       CoverageState = "read"
	CoverageStale      CoverageState = "stale"
	CoverageEmpty      CoverageState = "empty"
	CoverageUnreadable CoverageState = "unreadable"
	CoverageForeign    CoverageState = "foreign" // none of its paths is in the repository
)

// CoverageGap says why a file's lines count as not run.
type CoverageGap string

// The gaps.
const (
	NotInReport   CoverageGap = "not_in_report"
	AmbiguousPath CoverageGap = "ambiguous_path" // a path in the report fits this file and another
	NotMeasured   CoverageGap = "not_measured"   // no run measured this version of the file
)

// TestStatus is where a change stands with its test suites.
type TestStatus string

// The statuses, best first.
const (
	TestsNotNeeded     TestStatus = "not_needed"     // no source or test changed
	TestsNotConfigured TestStatus = "not_configured" // no suite covers what changed
	TestsPassed        TestStatus = "passed"
	TestsCarried       TestStatus = "carried"      // passed on these changes before the base moved
	TestsNotAccepted   TestStatus = "not_accepted" // passed, but not in a way that `tests.require` accepts
	TestsStale         TestStatus = "stale"        // the runs were on other code, or of another command
	TestsMissing       TestStatus = "missing"
	TestsFailed        TestStatus = "failed"
)

// Tests is the report's account of the test evidence.
type Tests struct {
	Status   TestStatus     `json:"status"`             // the worst of the suites'
	Summary  string         `json:"summary"`            // one line for people
	Strength Strength       `json:"strength,omitempty"` // the weakest of the runs'
	Required bool           `json:"required"`           // the change stops without a passing run
	Suites   []SuiteStatus  `json:"suites,omitempty"`   // those that the change affects
	Coverage *PatchCoverage `json:"coverage,omitempty"`
}

// SuiteStatus is where a change stands with one suite.
type SuiteStatus struct {
	Name     string      `json:"name"`
	Status   TestStatus  `json:"status"`
	Summary  string      `json:"summary"`
	Outcome  TestOutcome `json:"outcome,omitempty"`
	Counts   *TestCounts `json:"counts,omitempty"`
	Strength Strength    `json:"strength,omitempty"`
	Signer   string      `json:"signer,omitempty"`
}

// Passing reports whether s meets a requirement for a passing run.
func (s TestStatus) Passing() bool { return s == TestsPassed || s == TestsCarried }

// PatchCoverage tells which of the changed lines ran.
type PatchCoverage struct {
	Covered   int            `json:"covered"`
	Coverable int            `json:"coverable"`
	Percent   float64        `json:"percent"` // rounded down to a tenth; 100 when no line could run
	Minimum   float64        `json:"minimum,omitempty"`
	Files     []FileCoverage `json:"files"`
}

// BelowMinimum reports whether too few of the lines ran.
func (c *PatchCoverage) BelowMinimum() bool {
	return float64(c.Covered)*100 < c.Minimum*float64(c.Coverable)
}

// Lacking returns the files with changed lines that did not run. It is safe on nil.
func (c *PatchCoverage) Lacking() []FileCoverage {
	if c == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Files), func(f FileCoverage) bool { return len(f.Uncovered) == 0 })
}

// FileCoverage tells which of a file's changed lines ran.
type FileCoverage struct {
	Path      string      `json:"path"`
	Covered   []LineRange `json:"covered"`
	Uncovered []LineRange `json:"uncovered"`
	Gap       CoverageGap `json:"gap,omitempty"`
}
