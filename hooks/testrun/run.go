package testrun

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/checks/tests/coverage"
)

// Result is a receipt, and what only the person at this machine is told about it.
type Result struct {
	Receipt checks.TestReceipt `json:"receipt"`
	// Notes name the file or the cause behind an outcome, and what to do about it.
	Notes []string `json:"notes,omitempty"`
	// Uncommitted lists the files that have to be committed as they are for the receipt to count.
	Uncommitted []string             `json:"uncommitted,omitempty"`
	Ambiguous   []coverage.Ambiguity `json:"ambiguous_paths,omitempty"`

	unloaded bool // some of the tests did not build or load
}

func (r *Result) notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Verdict is [checks.Pass] for a passing run whose coverage, if any, is usable.
func (r *Result) Verdict() checks.Verdict {
	coverageAlone := r.Receipt.Imported && r.Receipt.Outcome == checks.RunNoReport
	switch usable := r.Receipt.CoverageState == "" || r.Receipt.CoverageState == checks.CoverageRead; {
	case r.Receipt.Outcome == checks.RunPassed && usable:
		return checks.Pass
	case r.Receipt.Outcome == checks.RunPassed, coverageAlone && usable:
		return checks.Warn
	}
	return checks.Error
}

// Receipts returns the receipt of each result.
func Receipts(results []Result) []checks.TestReceipt {
	receipts := make([]checks.TestReceipt, len(results))
	for i, r := range results {
		receipts[i] = r.Receipt
	}
	return receipts
}

// Run runs one suite in the work tree. Tests that fail are an outcome, not an error.
func (w *Workspace) Run(ctx context.Context, suite tests.Suite) (Result, error) {
	out, err := tempFolder()
	if err != nil {
		return Result{}, err
	}
	defer removeFolder(out)
	job := job{suite: suite, line: suite.Command, root: w.layout.Root, out: out, env: w.Env, stdout: w.Stdout, stderr: w.Stderr, confine: w.Confine}
	ran, err := job.run(ctx)
	if err != nil {
		return Result{}, err
	}
	scope, before := w.Settings.Scope(suite), w.now
	written, edited, err := w.settle(scope)
	if err != nil {
		return Result{}, err
	}
	result, err := w.start(scope, before, written)
	if err != nil {
		return result, err
	}
	result.Receipt.ExitCode, result.Receipt.Millis = ran.exitCode, ran.took.Milliseconds()
	ran.judge(&result, nil)
	if len(edited) > 0 {
		result.Receipt.Outcome = checks.RunEdited
		result.notef("%s changed during the run; run it again, or if the suite writes that file, list it under the suite's `ignore`", edited[0])
	}
	if ran.timedOut || len(edited) > 0 {
		return result, nil
	}
	return result, w.readCoverage(&result, scope, before, ran.coverage)
}

const tempPrefix = "ownproof-test-"

// tempFolder makes a private folder, and clears away those that a killed process left over a day ago.
func tempFolder() (string, error) {
	left, _ := filepath.Glob(filepath.Join(os.TempDir(), tempPrefix+"*"))
	for _, dir := range left {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() && time.Since(info.ModTime()) > 24*time.Hour {
			removeFolder(dir)
		}
	}
	dir, err := os.MkdirTemp("", tempPrefix)
	if err != nil {
		return "", checks.Failf(checks.Error, "set TMPDIR to a folder with room", "making a temporary folder: %w", err)
	}
	return filepath.Abs(dir)
}

// removeFolder does its best: what stays is cleared away by a later run.
func removeFolder(dir string) { _ = os.RemoveAll(dir) }
