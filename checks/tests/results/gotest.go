package results

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks/tests/stream"
)

// GoEvent is one line of `go test -json`.
type GoEvent struct {
	Action, Package, Test, Output, FailedBuild string
}

// IsGoEvent reports whether line looks like a [GoEvent].
func IsGoEvent(line []byte) bool {
	return hasPrefix(line, "{") && bytes.Contains(line, []byte(`"Action":`))
}

type goTest struct{ pkg, name string }

type goReader struct {
	*Summary
	unended map[string]bool   // packages
	running map[goTest]string // with their output so far
	failed  map[goTest]bool   // each test that has failed; true once it has passed since
}

func (s *Summary) readGoTest(r *stream.Reader) error {
	g := goReader{Summary: s, unended: map[string]bool{}, running: map[goTest]string{}, failed: map[goTest]bool{}}
	cutOff := false
	err := r.Lines(func(line []byte) error {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			return nil
		}
		cutOff = line[0] == '{' && line[len(line)-1] != '}'
		// Most lines are output, which matters only to a visitor.
		if s.visit == nil && bytes.Contains(line, []byte(`"Action":"output"`)) && !bytes.Contains(line, []byte(" failed]")) {
			return nil
		}
		var e GoEvent
		switch {
		case line[0] == '{' && json.Unmarshal(line, &e) == nil:
			g.take(e)
		case IsGoEvent(line):
			s.Incomplete = "an event in the report is damaged" // it may have been a failure
		case hasPrefix(line, "FAIL") && isBuildFailure(string(line)):
			s.BuildFailed = true // as Go wrote it before 1.24
		}
		return nil
	})
	for _, test := range slices.SortedFunc(maps.Keys(g.running), func(a, b goTest) int {
		return cmp.Or(cmp.Compare(a.pkg, b.pkg), cmp.Compare(a.name, b.name))
	}) {
		// A benchmark starts like a test, and has no last event of its own when it succeeds.
		if !strings.HasPrefix(test.name, "Benchmark") {
			s.add(Case{Group: test.pkg, Name: test.name, Status: Failed, Detail: g.running[test]})
		}
	}
	for _, passedSince := range g.failed {
		if passedSince {
			s.Flaky++
		}
	}
	if len(g.unended) > 0 {
		s.Incomplete = "the report is truncated: package " + slices.Min(slices.Collect(maps.Keys(g.unended))) + " never ends"
	} else if cutOff {
		s.Incomplete = "the report is truncated in its last line"
	}
	return err
}

func isBuildFailure(output string) bool {
	return strings.Contains(output, "[build failed]") || strings.Contains(output, "[setup failed]")
}

func (g goReader) take(e GoEvent) {
	if e.Test == "" {
		g.takePackage(e)
		return
	}
	test := goTest{e.Package, e.Test}
	status := Skipped
	switch e.Action {
	case "run":
		g.running[test] = ""
		return
	case "output":
		if detail, running := g.running[test]; running {
			g.running[test] = addDetail(detail, e.Output)
		}
		return
	case "pass":
		status = Passed
		if _, failed := g.failed[test]; failed {
			g.failed[test] = true
		}
	case "fail":
		status, g.failed[test] = Failed, false
	case "skip":
	default:
		return
	}
	g.add(Case{Group: e.Package, Name: e.Test, Status: status, Detail: g.running[test]})
	delete(g.running, test)
}

func (g goReader) takePackage(e GoEvent) {
	switch e.Action {
	case "start":
		g.unended[e.Package] = true
	case "build-fail":
		g.BuildFailed = true
	case "output":
		g.BuildFailed = g.BuildFailed || strings.HasPrefix(e.Output, "FAIL") && isBuildFailure(e.Output)
	case "fail":
		g.GroupFailed = true
		g.BuildFailed = g.BuildFailed || e.FailedBuild != ""
		fallthrough
	case "pass", "skip":
		delete(g.unended, e.Package)
	}
}
