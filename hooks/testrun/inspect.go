package testrun

import (
	"errors"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests/coverage"
	"github.com/ownproof/ownproof/checks/tests/results"
	"github.com/ownproof/ownproof/checks/tests/stream"
)

// Inspection is what one report holds. The counts of the other kind of report are 0.
type Inspection struct {
	Format string `json:"format"`
	Kind   Kind   `json:"kind"`
	// Outcome and Note are set for a test report.
	Outcome checks.TestOutcome `json:"outcome,omitempty"`
	Note    string             `json:"note,omitempty"`
	checks.TestCounts
	Covered   int `json:"covered"`
	Coverable int `json:"coverable"`
	Files     int `json:"files"`
}

// Kind tells test reports from coverage reports.
type Kind string

// The kinds.
const (
	TestReport     Kind = "tests"
	CoverageReport Kind = "coverage"
)

// Inspect reads a report of any known format.
func Inspect(file string) (Inspection, error) {
	var found Inspection
	err := readReport(file, func(r *stream.Reader) error {
		if !coverage.Recognises(r) {
			var s results.Summary
			err := s.Read(r, nil)
			found = Inspection{Format: string(s.Format), Kind: TestReport, Outcome: s.Outcome(), Note: s.Incomplete, TestCounts: s.TestCounts}
			return err
		}
		report, err := coverage.Read(r)
		found = Inspection{Format: string(report.Format), Kind: CoverageReport}
		found.Covered, found.Coverable, found.Files = report.Totals()
		return err
	})
	return found, reportFailure(file, err)
}

// reportFailure adds the file's name and a next step to an error from reading it.
func reportFailure(file string, err error) error {
	hint := "check that the tool which wrote it ran to its end"
	switch {
	case err == nil:
		return nil
	case errors.Is(err, stream.ErrFormat):
		hint = "test reports: JUnit XML, TRX, TAP, `go test -json`, `jest --json`, `cargo test` output; " +
			"coverage: Go profile, LCOV, Cobertura, JaCoCo, Clover, Istanbul JSON, coverage.py JSON"
	case errors.Is(err, checks.ErrTooLarge):
		hint = "have the tool write one report for each package"
	}
	return checks.Failf(checks.Error, hint, "%s: %w", file, err)
}
