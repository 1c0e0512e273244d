package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/testrun"
)

const (
	passingTAP = `printf 'ok 1\n1..1\n'`
	shopSource = "def total(items):\n    return sum(items)\n"
	passingXML = `<testsuite><testcase name="a"/></testsuite>`
)

func suiteTable(name, command, more string) string {
	return fmt.Sprintf("[[tests.suites]]\nname = %q\ncommand = %q\n%s\n", name, command, more)
}

// withSuites returns a repository whose target has this config, on a branch that edits shop.py and has not committed it.
func withSuites(t *testing.T, tables string) *repo {
	t.Helper()
	r := newRepo(t)
	r.write(".ownproof/config.toml", "version = 1\n"+tables).write("shop.py", shopSource).write("other.py", "a = 1\n").commit("Adopt")
	r.git("push", "-q")
	r.git("switch", "-qc", "work")
	return r.write("shop.py", shopSource+"def count(items):\n    return len(items)\n")
}

// testStatus asserts where the committed change stands with its suites.
func (r *repo) testStatus(want checks.TestStatus, args ...string) checks.Report {
	r.t.Helper()
	out := r.ownproof(append([]string{"check", "--json", "--offline"}, args...)...)
	report := decode[document](out).Report
	if report.Tests.Status != want {
		out.fail("want tests.status %s, got %s", want, report.Tests.Status)
	}
	return report
}

type suiteResults struct {
	Suites   []testrun.Result
	Coverage *checks.PatchCoverage
	Proofs   []testrun.Proof
}

func TestReceiptFollowsTheContent(t *testing.T) {
	t.Parallel()
	r := withSuites(t, suiteTable("unit", "date >run.log; echo $$ >>run.log; echo 'x=1' >made.js; "+passingTAP, `reports = ["-"]`))
	r.write("notes.json", "{}").write("tests/fixture.json", "[]")
	r.ownproof("test").exits(0).says("1 passed", "commit 1 file as tested: shop.py")
	r.ownproof("test").exits(0).says("commit 1 file as tested")
	r.git("add", "shop.py", "tests", "run.log")
	r.git("commit", "-qm", "Count")
	if got := r.testStatus(checks.TestsPassed).Tests.Strength; got != checks.Observed {
		t.Errorf("strength %s", got)
	}
	r.git("commit", "-q", "--amend", "-m", "Count items")
	r.git("clean", "-qf")
	r.write("README.md", "# More\n").commit("Describe")
	r.testStatus(checks.TestsPassed)

	r.git("switch", "-q", "main")
	r.write("other.py", "a = 2\n").commit("Move on")
	r.git("push", "-q")
	r.git("rebase", "-q", "main", "work")
	r.testStatus(checks.TestsCarried)

	r.write("shop.py", "def total(items):\n    return 0\n").commit("Edit")
	r.testStatus(checks.TestsStale)
}

func TestReceiptNeedsWhatWasTested(t *testing.T) {
	t.Parallel()
	r := withSuites(t, suiteTable("unit", `[ -z "$EDIT" ] || echo 'a = 2' >>"$EDIT"`, ""))
	r.commit("Count")
	r.write("helper.py", "b = 1\n").ownproof("test").exits(0).says("helper.py")
	r.ownproof("check").exits(2).says("a version of helper.py that is not in this change")
	r.commit("Add the helper")
	r.testStatus(checks.TestsPassed)
	r.testStatus(checks.TestsPassed, "--base", "HEAD~1")

	r.write("helper.py", "b = 2\n").commit("Edit")
	r.with("EDIT=other.py").ownproof("test").exits(1).says("edited during the run", "other.py")
	r.testStatus(checks.TestsFailed)
	r.commit("Keep the edit")
	r.testStatus(checks.TestsStale)
}

func TestSuiteComesFromTheTarget(t *testing.T) {
	t.Parallel()
	r := withSuites(t, suiteTable("unit", "exit 3", ""))
	r.write(".ownproof/config.toml", "version = 1\n"+suiteTable("unit", "true", "")).commit("Swap")
	r.ownproof("test", "--config", ".ownproof/config.toml").exits(0)
	r.testStatus(checks.TestsStale)
	r.ownproof("test").exits(1).says("exit status 3", "the suites are the target's")
	r.testStatus(checks.TestsFailed)
}

func TestLowRiskPushWithoutARunIsOneLine(t *testing.T) {
	t.Parallel()
	r := withSuites(t, suiteTable("unit", "false", ""))
	r.commit("Count")
	r.ownproof("init").exits(0)
	if out := r.run("git", "push", "-q", "origin", "work").exits(0).says("no passing test run yet"); strings.Count(out.stdout+out.stderr, "\n") != 1 {
		out.fail("want one line")
	}
	r.ownproof("test").exits(1)
	r.run("git", "push", "-q", "origin", "work:other").exits(0).says("warn[OWNPROOF-TEST-001]", "exit status 1")
}

func TestSuiteRunsBeforeAnyCommit(t *testing.T) {
	t.Parallel()
	r := newPerson(t, "alice").gitInit()
	r.ownproof("test").exits(64).says("no test suite", "ownproof init")
	r.write(".ownproof/config.toml", "version = 1\n"+suiteTable("unit", `echo "[$GIT_INDEX_FILE]"`, ""))
	r.with("GIT_INDEX_FILE=.git/index").ownproof("test").exits(0).says("[]")
	r.ownproof("test", "unti").exits(64).says("the suites are: unit")
}

func TestOnlyTouchedSuitesRun(t *testing.T) {
	t.Parallel()
	r := withSuites(t, suiteTable("api", "echo ran in ${PWD##*/}", "dir = 'api'\npaths = ['api/']")+suiteTable("web", "echo web ran", "paths = ['web/']"))
	r.ownproof("test").exits(0).says("no suite covers")
	r.write("api/a.py", "a = 1\n").ownproof("test").exits(0).says("ran in api").omits("web ran")
	r.ownproof("test", "--all").exits(0).says("ran in api", "web ran")
}

func TestEachFaultOfARunIsNamed(t *testing.T) {
	t.Parallel()
	const inOut = `reports = ["$OWNPROOF_OUT/r"]`
	faults := []struct {
		outcome       checks.TestOutcome
		command, more string
	}{
		{checks.RunFailed, `printf 'not ok 1\n1..1\n'`, `reports = ["-"]`},
		{checks.RunFailed, passingTAP + "; exit 1", `reports = ["-"]`},
		{checks.RunFailed, "no-such-runner", inOut},
		{checks.RunBuildFailed, `echo '{"Action":"build-fail"}'; exit 1`, `reports = ["-"]`},
		{checks.RunNoTests, `echo '<testsuite tests="9"/>' >"$OWNPROOF_OUT/r"`, inOut},
		{checks.RunIncomplete, `printf '1..2\nok 1\n'`, `reports = ["-"]`},
		{checks.RunNoReport, "true", inOut},
		{checks.RunEmptyReport, `: >"$OWNPROOF_OUT/r"`, inOut},
		{checks.RunBadReport, `echo '<testsuite><testcase/>' >"$OWNPROOF_OUT/r"`, inOut},
		{checks.RunStaleReport, "true", `reports = ["**/old.xml"]`},
		{checks.RunTimedOut, "sleep 60 & sleep 60", `timeout = "50ms"`},
	}
	tables := ""
	for i, fault := range faults {
		tables += suiteTable(fmt.Sprint("s", i), fault.command, fault.more)
	}
	r := withSuites(t, tables)
	r.write("build/old.xml", passingXML).commit("Count")
	for i, got := range decode[suiteResults](r.ownproof("test", "--json").exits(1)).Suites {
		if got.Receipt.Outcome != faults[i].outcome {
			t.Errorf("%+v: got %+v", faults[i], got)
		}
	}
	suites := r.testStatus(checks.TestsFailed).Tests.Suites
	if len(suites) != len(faults) || slices.ContainsFunc(suites, func(s checks.SuiteStatus) bool { return s.Status != checks.TestsFailed }) {
		t.Errorf("got %+v", suites)
	}
}

func TestPatchCoverageAndItsMinimum(t *testing.T) {
	t.Parallel()
	r := withSuites(t, "[tests]\nmin_patch_coverage = 50\n"+
		suiteTable("unit", `[ -z "$LCOV" ] || printf "$LCOV" >"$OWNPROOF_OUT/lcov"`, `coverage = ["$OWNPROOF_OUT/lcov"]`))
	const shop = `LCOV=SF:C:/ci/shop.py\nDA:1,1\nDA:3,1\nDA:4,0\n`
	finding := func(want string) {
		t.Helper()
		r.ownproof("check", "--offline").exits(3).says(want)
	}
	r.commit("Count")
	r.ownproof("test").exits(2).says("none was measured")
	finding("No run wrote coverage")
	r.with(shop).ownproof("test").exits(2).says("truncated")
	finding("is truncated")
	r.with("LCOV=TN:").ownproof("test").exits(2).says("empty")
	r.with(`LCOV=SF:/x/y.py\nDA:1,1\nend_of_record`).ownproof("test").exits(2).says("no file of this repository")
	r.with(shop+"end_of_record").ownproof("test").exits(0).says("1 of 2 changed lines ran (50%)", "shop.py: line 4 did not run")
	r.ownproof("check", "--offline").omits("OWNPROOF-TEST").says("shop.py: line 4 did not run")

	r.write("tax.py", "# Tax\n\nrate = 2\n").commit("Tax")
	r.with(shop + "end_of_record").ownproof("test").exits(2).says("tax.py: line 3 did not run: the file is not in the coverage report")
	finding("Only 1 of 3 changed lines ran")
}

func TestImportedReports(t *testing.T) {
	t.Parallel()
	r := withSuites(t, suiteTable("unit", "false", ""))
	r.commit("Count")
	r.write("junit.xml", passingXML).write("lcov.info", "SF:shop.py\nDA:3,1\nDA:4,0\nend_of_record\n")
	r.ownproof("test", "import", "--dry-run", "junit.xml", "lcov.info").exits(0).says("1 passed", "1 of 2 changed lines")
	r.testStatus(checks.TestsMissing)
	r.ownproof("test", "import", "lcov.info").exits(2).says("coverage alone", "1 of 2 changed lines")
	r.ownproof("test", "import", "junit.xml", "junit.xml").exits(0).says("1 passed")
	r.ownproof("test", "import", "lcov.info").exits(0)
	got := r.testStatus(checks.TestsNotAccepted).Tests
	want := []checks.FileCoverage{{Path: "shop.py", Covered: []checks.LineRange{{3, 3}}, Uncovered: []checks.LineRange{{4, 4}}}}
	if got.Strength != checks.Declared || !reflect.DeepEqual(got.Coverage.Files, want) {
		t.Errorf("got %+v", got)
	}

	r.write("long.info", "SF:shop.py\nDA:90,1\nend_of_record\n").ownproof("test", "import", "long.info").says("stale", "line 90 of shop.py")
	r.ownproof("test", "import", "README.md").exits(1).says("README.md", "no known format")
	r.ownproof("test", "import", "gone.xml").exits(1).says("gone.xml")
	later := time.Now().Add(time.Hour)
	if err := os.Chtimes(filepath.Join(r.dir, "shop.py"), later, later); err != nil {
		t.Fatal(err)
	}
	r.ownproof("test", "import", "junit.xml").exits(1).says("stale", "shop.py")
	r.with("CI=true").ownproof("test", "import", "junit.xml").exits(0)
}

func TestInspectNeedsNoRepository(t *testing.T) {
	t.Parallel()
	r := newPerson(t, "alice").folder().write("r.xml", passingXML).write("c.out", "mode: set\na.go:1.1,3.2 1 1\na.go:5.1,5.2 1 0\n")
	if got := decode[testrun.Inspection](r.ownproof("test", "inspect", "--json", "r.xml").exits(0)); got.Format != "junit" || got.Passed != 1 {
		t.Errorf("got %+v", got)
	}
	r.ownproof("test", "inspect", "c.out").exits(0).says("3 of 4 lines ran")
	r.write("none.xml", "<testsuites/>").ownproof("test", "inspect", "none.xml").exits(2).says("no tests ran")
	r.write("cut.xml", passingXML[:20]).ownproof("test", "inspect", "cut.xml").exits(1).says("cut.xml", "truncated")
}

// proofsOf runs `test --prove` and returns each test's status, having checked that the work tree is as it was.
func proofsOf(r *repo, exit int) map[string]testrun.ProofStatus {
	r.t.Helper()
	state := func() string { return r.git("status", "--porcelain", "--ignored") + r.git("diff") }
	before := state()
	statuses := map[string]testrun.ProofStatus{}
	out := r.ownproof("test", "--prove", "--json").exits(exit)
	for _, proof := range decode[suiteResults](out).Proofs {
		statuses[proof.Name] = proof.Status
	}
	if after := state(); after != before {
		out.fail("the work tree changed from\n%s\nto\n%s", before, after)
	}
	return statuses
}
