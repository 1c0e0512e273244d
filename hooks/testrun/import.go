package testrun

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/checks/tests/coverage"
	"github.com/ownproof/ownproof/checks/tests/results"
	"github.com/ownproof/ownproof/checks/tests/stream"
)

// ImportSuite picks the suite that reports belong to: the named one, else the only one that could be meant.
func (w *Workspace) ImportSuite(name string) (tests.Suite, error) {
	suites := w.Settings.Suites
	if len(suites) > 1 {
		suites = w.Settings.Affected(w.Change())
	}
	switch {
	case len(w.Settings.Suites) == 0 && name == "":
		return tests.Suite{Name: tests.ImportOnly}, nil
	case name != "":
		return w.Settings.Named(name)
	case len(suites) == 1:
		return suites[0], nil
	}
	return tests.Suite{}, checks.Failf(checks.Invalid, "name one, as in --suite "+w.Settings.Suites[0].Name, "the reports could be those of several suites")
}

// Reports are the test and coverage reports of a run made elsewhere.
type Reports struct {
	Suite tests.Suite
	Files []string
	// Ahead, if set, is [ReadAhead] of Files.
	Ahead Ahead
	// FreshCheckout takes committed files to be as old as their commit, not as the checkout.
	FreshCheckout bool
	// Unbound only reads the reports. The receipt then applies to nothing.
	Unbound bool
}

// Ahead holds coverage reports that are being read, by the names of their files.
type Ahead map[string]func() (*coverage.Report, error)

// ReadAhead starts to read those of files that are coverage reports, so that it overlaps with opening the [Workspace].
func ReadAhead(files []string) Ahead {
	ahead := Ahead{}
	for _, file := range files {
		ahead[file] = sync.OnceValues(func() (*coverage.Report, error) { return readCoverageFile(file) })
	}
	go func() {
		for _, read := range ahead {
			_, _ = read() // kept for Import
		}
	}()
	return ahead
}

// Import turns reports into a receipt for the work tree.
func (w *Workspace) Import(reports Reports) (Result, error) {
	scope := w.Settings.Scope(reports.Suite)
	ran, err := w.sortReports(scope, reports)
	if err != nil {
		return Result{}, err
	}
	var (
		bound   Result
		binding errgroup.Group
	)
	if !reports.Unbound {
		binding.Go(func() (err error) {
			bound, err = w.start(scope, w.now, nil)
			return err
		})
	}
	result := newResult(scope)
	result.Receipt.Imported, result.Receipt.Outcome = true, checks.RunNoReport
	if len(ran.reports) > 0 {
		ran.judge(&result, nil)
	}
	err = cmp.Or(w.readCoverage(&result, scope, w.now, ran.coverage), binding.Wait())
	result.Receipt.TestedContent, result.Uncommitted = bound.Receipt.TestedContent, bound.Uncommitted
	return result, err
}

// sortReports tells test reports from coverage reports, and marks those that are older than the code.
func (w *Workspace) sortReports(scope tests.Scope, reports Reports) (ending, error) {
	newest, edited := w.lastEdit(scope, reports.FreshCheckout)
	ran := ending{suite: scope.Suite}
	var seen []string
	for _, file := range reports.Files {
		o := output{name: file, ahead: reports.Ahead[file]}
		isCoverage := false
		err := readReport(file, func(r *stream.Reader) error {
			if isCoverage = coverage.Recognises(r); !isCoverage && !results.Recognises(r) {
				return stream.ErrFormat
			}
			return nil
		})
		if err != nil {
			return ran, reportFailure(file, err)
		}
		if o.path, err = resolve(file); err != nil {
			return ran, err
		} else if slices.Contains(seen, o.path) {
			continue
		}
		seen = append(seen, o.path)
		// Archives and some file systems round times down.
		if info, err := os.Stat(o.path); err == nil && info.ModTime().Before(roundLike(edited, info.ModTime())) {
			o.stale = newest + " was edited after it"
		}
		if isCoverage {
			ran.coverage = append(ran.coverage, o)
		} else {
			ran.reports = append(ran.reports, o)
		}
	}
	return ran, nil
}

// JoinEarlier gives an import of coverage alone the results of the last import on the same code, if there is one.
func (w *Workspace) JoinEarlier(result *Result, stored func() ([]checks.TestReceipt, error)) error {
	receipts, err := stored()
	if err == nil {
		receipts, err = tests.Relevant(w.Change(), w.Settings, receipts)
	}
	r := &result.Receipt
	for _, earlier := range receipts {
		if earlier.Imported && earlier.Suite == r.Suite && earlier.Base == r.Base {
			r.Outcome, r.Counts = earlier.Outcome, earlier.Counts
		}
	}
	if r.Outcome == checks.RunNoReport {
		result.notef("coverage alone is no passing run; import the run's test report with it")
	}
	return err
}

func resolve(file string) (string, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(file)
}

// roundLike drops the fraction of a second from t if other has none.
func roundLike(t, other time.Time) time.Time {
	if other.Nanosecond() == 0 {
		return t.Truncate(time.Second)
	}
	return t
}

// lastEdit finds the changed program that was written last.
func (w *Workspace) lastEdit(scope tests.Scope, freshCheckout bool) (file string, at time.Time) {
	for _, f := range w.now.change.Files {
		info, err := os.Lstat(filepath.Join(w.layout.Root, f.Path))
		if err != nil || !scope.Binds(f.Path) || !scope.IsProgram(f.Path) {
			continue
		}
		written := info.ModTime()
		uncommitted := w.now.uncommitted.File(f.Path)
		if uncommitted != nil && w.isSpare(scope, uncommitted) {
			continue
		} else if uncommitted == nil && freshCheckout && w.head.Time.Before(written) {
			written = w.head.Time
		}
		if written.After(at) {
			file, at = f.Path, written
		}
	}
	return file, at
}
