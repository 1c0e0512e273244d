// Package results reads test reports: JUnit XML, TRX, `go test -json`, TAP, Jest's JSON and the output of `cargo test`.
// It counts result records, never the totals that a report states.
package results

import (
	"bytes"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests/stream"
)

// Format names a kind of report.
type Format string

// The formats.
const (
	JUnit   Format = "junit"
	TRX     Format = "trx"
	GoTest  Format = "go-test-json"
	TAP     Format = "tap"
	Jest    Format = "jest-json"
	Libtest Format = "cargo-test"
)

// Status is how one test ended.
type Status string

// The statuses.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Case is one result record.
type Case struct {
	Group  string // the package, class or file, as the report gives it
	Name   string
	Status Status
	Detail string // the start of a failure's text
	// Unloaded marks a record that stands for a file or package that did not build or load.
	Unloaded bool
}

// Summary is what one or more reports come to.
type Summary struct {
	Format Format
	checks.TestCounts
	Unloaded    int  // how many of the failed records are [Case.Unloaded]
	BuildFailed bool // something did not build or load
	GroupFailed bool // a package or suite failed, whatever its tests did
	// Incomplete says why the run cannot have reached its end, or is empty.
	Incomplete string

	visit func(Case)
}

// Outcome is how the run ended, as far as its reports tell.
func (s *Summary) Outcome() checks.TestOutcome {
	switch {
	case s.BuildFailed && s.Failed == s.Unloaded:
		return checks.RunBuildFailed
	case s.Failed > 0 || s.GroupFailed:
		return checks.RunFailed
	case s.Incomplete != "":
		return checks.RunIncomplete
	case s.Passed == 0:
		return checks.RunNoTests
	}
	return checks.RunPassed
}

// Read adds a report to s, and hands its records to visit, which may be nil.
// It gives [stream.ErrFormat], having consumed nothing, for what is not a test report.
func (s *Summary) Read(r *stream.Reader, visit func(Case)) error {
	s.visit = visit
	switch s.Format = formatOf(r); s.Format {
	case JUnit:
		return s.readJUnit(r)
	case TRX:
		return s.readTRX(r)
	case GoTest:
		return s.readGoTest(r)
	case TAP:
		return s.readTAP(r)
	case Jest:
		return s.readJest(r)
	case Libtest:
		return s.readLibtest(r)
	}
	return stream.ErrFormat
}

// Recognises reports whether r is in one of the formats. It consumes nothing.
func Recognises(r *stream.Reader) bool { return formatOf(r) != "" }

func formatOf(r *stream.Reader) Format {
	switch r.Root() {
	case "":
	case "testsuites", "testsuite":
		return JUnit
	case "TestRun":
		return TRX
	default:
		return ""
	}
	if r.Head[0] == '{' && bytes.Contains(r.Head[:min(len(r.Head), 1024)], []byte(`"numFailedTests"`)) {
		return Jest
	}
	// Captured output can start with a package manager's banner or a build's chatter.
	for line := range bytes.Lines(r.Head) {
		line = bytes.TrimRight(line, " \r\n")
		_, _, isPoint := tapPoint(line)
		_, isPlan := tapPlan(line)
		switch {
		case IsGoEvent(line):
			return GoTest
		case isPoint || isPlan || hasPrefix(line, "TAP version ") || hasPrefix(line, "Bail out!"):
			return TAP
		case isLibtestStart(line):
			return Libtest
		}
	}
	return ""
}

func (s *Summary) add(c Case) {
	switch c.Status {
	case Passed:
		s.Passed++
	case Skipped:
		s.Skipped++
	case Failed:
		s.Failed++
		if c.Unloaded {
			s.Unloaded++
			s.BuildFailed = true
		}
	}
	if s.visit != nil {
		s.visit(c)
	}
}

const maxDetail = 4 << 10

func addDetail(detail, more string) string {
	return detail + more[:min(len(more), maxDetail-len(detail))]
}

func hasPrefix(line []byte, prefix string) bool {
	return len(line) >= len(prefix) && string(line[:len(prefix)]) == prefix
}
