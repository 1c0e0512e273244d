package testrun

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/checks/tests/coverage"
	"github.com/ownproof/ownproof/checks/tests/results"
	"github.com/ownproof/ownproof/checks/tests/stream"
)

// readReport opens the report at file for read.
func readReport(file string, read func(*stream.Reader) error) error {
	info, err := os.Stat(file)
	if problem, ok := errors.AsType[*fs.PathError](err); ok {
		return problem.Err
	} else if !info.Mode().IsRegular() {
		return errors.New("it is not a file")
	}
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	r, err := stream.Open(f, info.Size())
	if err != nil {
		return err
	}
	return read(r)
}

// judge reads the test reports, and sets the result's outcome and counts.
func (e ending) judge(result *Result, visit func(results.Case)) {
	r := &result.Receipt
	if e.timedOut {
		r.Outcome = checks.RunTimedOut
		result.notef("the suite was stopped after %s; its `timeout` sets that", e.suite.TimeLimit())
		return
	}
	var summary results.Summary
	var fault checks.TestOutcome
	for _, report := range e.reports {
		outcome, err := report.addTo(&summary, visit)
		if err != nil {
			fault = cmp.Or(fault, outcome)
			result.notef("%s: %v", report.name, err)
		}
	}
	r.Outcome = cmp.Or(fault, checks.RunPassed)
	if fault == "" && len(e.reports) > 0 {
		r.Outcome, r.Counts = summary.Outcome(), &summary.TestCounts
	}
	result.unloaded = summary.BuildFailed
	if summary.Incomplete != "" {
		result.notef("%s", summary.Incomplete)
	}
	const pytestFoundNothing = 5
	switch {
	case e.exitCode == 0:
	case cannotStart(e.exitCode):
		r.Outcome, result.Notes = checks.RunFailed, []string{"the shell could not run the suite's command; install its runner, or mend `command`"}
	case fault == checks.RunEmptyReport && e.reports[0].name == stdoutName:
		r.Outcome, result.Notes = checks.RunBuildFailed, nil // the runner never got as far as a test
	case fault == checks.RunNoReport || fault == checks.RunStaleReport:
		r.Outcome, result.Notes = checks.RunFailed, []string{"it wrote no report, so its build or its runner failed before the tests; see its output"}
	case fault != "", r.Outcome == checks.RunPassed:
		r.Outcome = checks.RunFailed
	case r.Outcome == checks.RunNoTests && e.exitCode != pytestFoundNothing:
		result.notef("the command exited with status %d", e.exitCode)
	}
}

// cannotStart knows the statuses by which a shell says that it could not run a command.
func cannotStart(exitCode int) bool { return exitCode == 126 || exitCode == 127 }

func staleBecause(reason string) error { return errors.New("the report is stale: " + reason) }

// addTo reads o into summary. With an error it gives the outcome that names the fault.
func (o output) addTo(summary *results.Summary, visit func(results.Case)) (checks.TestOutcome, error) {
	if o.path == "" {
		return checks.RunNoReport, errors.New("the run wrote no such report")
	} else if o.stale != "" {
		return checks.RunStaleReport, staleBecause(o.stale)
	}
	err := readReport(o.path, func(r *stream.Reader) error { return summary.Read(r, visit) })
	if errors.Is(err, stream.ErrEmpty) {
		return checks.RunEmptyReport, err
	}
	return checks.RunBadReport, err
}

// readCoverage sets the result's coverage, from reports of a run on the work tree as it was in s.
func (w *Workspace) readCoverage(result *Result, scope tests.Scope, s state, files []output) error {
	// A coverage plugin is optional, so a pattern that finds nothing is no fault.
	files = slices.DeleteFunc(slices.Clone(files), func(o output) bool { return o.path == "" })
	if len(files) == 0 {
		return nil
	}
	repository, err := coverage.NewRepository(s.change.Head, w.layout.Root)
	if err != nil {
		return err
	}
	r := &result.Receipt
	var mappings []coverage.Mapping
	empty, foreign := true, true
	for _, o := range files {
		report, state, err := o.coverage()
		if err != nil {
			r.CoverageState = state
			result.notef("%s: %v", o.name, err)
			return nil // a bad report is the run's outcome, not our failure
		}
		reportDir := "."
		if file, inside := relative(w.layout.Root, o.path); inside {
			reportDir = path.Dir(file)
		}
		mapping := repository.Map(report, scope.Folder(), reportDir)
		if r.Imported && report.Format != coverage.JaCoCo { // Kotlin puts inlined code past a file's end
			if problem, err := pastTheEnd(s.change, mapping); problem != "" || err != nil {
				r.CoverageState = checks.CoverageStale
				result.notef("%s: %v", o.name, staleBecause(problem))
				return err
			}
		}
		_, coverable, _ := report.Totals()
		empty, foreign = empty && coverable == 0, foreign && len(mapping.Files)+len(mapping.Ambiguous) == 0
		mappings, result.Ambiguous = append(mappings, mapping), append(result.Ambiguous, mapping.Ambiguous...)
	}
	switch {
	case empty:
		r.CoverageState = checks.CoverageEmpty
		result.notef("%s: the report is empty: it lists no line", files[0].name)
	case foreign:
		r.CoverageState = checks.CoverageForeign
		result.notef("%s: the report names no file of this repository", files[0].name)
	default:
		r.CoverageState = checks.CoverageRead
		r.Coverage, err = scope.Measure(s.change, mappings)
	}
	return err
}

// coverage reads o. With an error it gives the state that names the fault.
func (o output) coverage() (report *coverage.Report, _ checks.CoverageState, err error) {
	if o.stale != "" {
		return nil, checks.CoverageStale, staleBecause(o.stale)
	}
	if o.ahead != nil {
		report, err = o.ahead()
	} else {
		report, err = readCoverageFile(o.path)
	}
	if errors.Is(err, stream.ErrEmpty) {
		return nil, checks.CoverageEmpty, err
	}
	return report, checks.CoverageUnreadable, err
}

func readCoverageFile(file string) (report *coverage.Report, err error) {
	err = readReport(file, func(r *stream.Reader) error {
		report, err = coverage.Read(r)
		return err
	})
	return report, err
}

// pastTheEnd describes a line that a report has and the changed file does not.
func pastTheEnd(change *checks.Change, mapping coverage.Mapping) (string, error) {
	files := slices.DeleteFunc(slices.Clone(change.Files), func(f *checks.File) bool { return mapping.Files[f.Path] == nil })
	problems := make([]string, len(files))
	err := checks.Each(len(files), func(i int) error {
		edit, err := files[i].Edit()
		// V8 counts the empty line after a final line ending.
		if last := mapping.Files[files[i].Path].Last(); err == nil && len(edit.New) > 0 && last > len(edit.New)+1 {
			problems[i] = fmt.Sprintf("it has line %d of %s, which ends at line %d", last, files[i].Path, len(edit.New))
		}
		return err
	})
	return cmp.Or(problems...), err
}
