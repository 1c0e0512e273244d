package results_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/tests/results"
	"github.com/ownproof/ownproof/checks/tests/stream"
)

func read(content string, visit func(results.Case)) (s results.Summary, err error) {
	r, err := stream.Open(strings.NewReader(content), int64(len(content)))
	if err == nil {
		err = s.Read(r, visit)
	}
	return s, err
}

func TestCorpus(t *testing.T) {
	for cells, content := range checkstest.Samples(t, "test-reports") {
		s, err := read(content, nil)
		verdict := "fail"
		if s.Outcome() == checks.RunPassed {
			verdict = "pass"
		} else if s.Outcome() == checks.RunNoTests {
			verdict = "nothing-ran"
		}
		got := fmt.Sprint(s.Format, " ", s.Passed, s.Failed, s.Skipped, s.Flaky, " ", verdict)
		if err != nil {
			got = string(s.Format) + " - - - - unreadable"
		}
		if want := cells[1] + " " + strings.Join(cells[6:11], " "); got != want {
			t.Errorf("%s: got %s (%v), want %s", cells[0], got, err, want)
		}
	}
}

const (
	goStart = `{"Action":"start","Package":"p"}` + "\n"
	goPass  = `{"Action":"run","Package":"p","Test":"TestA"}` + "\n" + `{"Action":"pass","Package":"p","Test":"TestA"}` + "\n"
	goEnd   = `{"Action":"pass","Package":"p"}` + "\n"
	cargoOK = "\nrunning 2 tests\ntest a ... ok\ntest b ... ignored\n\ntest result: ok. 1 passed; 0 failed; 1 ignored; 0 measured\n"
)

var samples = []struct{ content, want string }{
	{`<testsuite><testcase name="a>b"><system-out><![CDATA[<failure/>` + "\x1b" + `]]></system-out></testcase><!-- <testcase/> --></testsuite>`, "passed 1 0 0"},
	{`<testsuite><testcase status="notrun"/><testcase><skipped/></testcase></testsuite>`, "no_tests 0 0 2"},
	{`<testsuite><testcase/><error message="setup"/></testsuite>`, "failed 1 0 0"},
	{`<testsuite><testcase name="t"><error message="collection failure"/></testcase></testsuite>`, "build_failed 0 1 0"},
	{`<testsuite><testcase/></testsuite><testsuite><testcase><failure/></testcase></testsuite>`, "failed 1 1 0"},
	{`<t:TestRun><t:UnitTestResult outcome="Passed"/><t:ResultSummary outcome="Aborted"/></t:TestRun>`, "incomplete 1 0 0"},
	{"go: downloading\n" + goStart + goPass + goEnd, "passed 1 0 0"},
	{goStart + goPass, "incomplete 1 0 0"},
	{goStart + goPass + `{"Action":"fail",}` + "\n" + goEnd, "incomplete 1 0 0"},
	{goPass + goEnd + `{"Action":"sta`, "incomplete 1 0 0"},
	{goStart + goPass + `{"Action":"run","Package":"p","Test":"BenchmarkA"}` + "\n" + goEnd, "passed 1 0 0"},
	{goStart + goPass + goEnd + "FAIL\tq [build failed]\n", "build_failed 1 0 0"},
	{"> npm test\n\nok 1 - a \\# SKIP\nok 2 # skip\n1..2\n", "passed 1 0 1"},
	{"ok 1\nok 2\n", "incomplete 2 0 0"},
	{"1..1\nok 1\n1..2\nok 1\nok 2\n", "passed 3 0 0"},
	{"1..1\nok 1\n  ---\n  text: |\n    not ok 2\n    ...\n  ...\n", "passed 1 0 0"},
	{"    ok 1\n    1..1\nnot ok 1 - hook\n1..1\n", "failed 1 0 0"},
	{"    1..2\n    ok 1\nok 1\n1..1\n", "incomplete 1 0 0"},
	{"ok 1 - empty\n  ---\n  type: 'suite'\n  ...\n1..1\n", "no_tests 0 0 0"},
	{"1..2\nok 1 - file {\n    1..1\n    ok 1 - group {\n        ok 1\n        1..1\n    }\n}\nok 2\n", "passed 2 0 0"},
	{"1..1\nnot ok 1 - hook {\n    1..1\n    ok 1\n}\n", "failed 1 0 0"},
	{"1..1\nok 1 - file {\n    1..1\n    ok 1\n", "incomplete 1 0 0"},
	{"1..2\nok 1 - reads {\nok 2\n", "passed 2 0 0"},
	{"1..2\nok 1\nok 1\n", "incomplete 2 0 0"},
	{"1..2\nok 2\nok 1\n", "passed 2 0 0"},
	{"1..2\nok 1\nBail out!\nok 2\n", "incomplete 1 0 0"},
	{"ok 1 - reads {\n# Subtest: b\n    ok 1\n    1..1\nok 2 - b\n1..2\n", "passed 2 0 0"},
	{"1..0 # SKIP no database\n", "no_tests 0 0 0"},
	{cargoOK + cargoOK, "passed 2 0 2"},
	{cargoOK + "running 1 test\n", "incomplete 1 0 1"},
	{"running 1 test\n" + cargoOK, "failed 1 0 1"},
	{`{"numFailedTests":0,"testResults":[{"assertionResults":[{"status":"passed"},{"status":"todo"}]}]}`, "passed 1 0 1"},
	{`{"numFailedTests":0,"testResults":[{"status":"failed","assertionResults":[]}]}`, "build_failed 0 1 0"},
}

func TestOutcomes(t *testing.T) {
	for _, sample := range samples {
		for _, content := range []string{sample.content, "\uFEFF" + strings.ReplaceAll(sample.content, "\n", "\r\n")} {
			s, err := read(content, nil)
			if got := fmt.Sprint(s.Outcome(), " ", s.Passed, s.Failed, s.Skipped); got != sample.want || err != nil {
				t.Errorf("%q: got %s (%v), want %s", content, got, err, sample.want)
			}
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for content, want := range map[string]error{
		" \n":                                 stream.ErrEmpty,
		"<html></html>":                       stream.ErrFormat,
		"ok  \tpkg\t0.1s\n":                   stream.ErrFormat,
		"<testsuite><testcase/>":              stream.ErrTruncated,
		`{"numFailedTests":0,"testResults":[`: stream.ErrTruncated,
		"<testsuite>" + strings.Repeat("<a>", 300): checks.ErrTooLarge,
	} {
		if _, err := read(content, nil); !errors.Is(err, want) {
			t.Errorf("%.40q: got %v, want %v", content, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		s, _ := read(content, func(results.Case) {})
		if s.Outcome() == checks.RunPassed && (s.Passed <= 0 || s.Failed != 0) {
			t.Errorf("passed with %+v", s)
		}
	})
}
