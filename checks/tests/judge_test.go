package tests_test

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/tests"
	"pgregory.net/rapid"
)

type tree = checkstest.Tree

const padding = "# a\n# b\n# c\n# d\n"

var (
	base = tree{"app.py": padding + "x = 1\n", "lib.py": "y = 1\n", "README.md": "hello\n"}
	head = base.With(tree{"app.py": padding + "x = 1\nx = 2\nx = 3\n"})
	unit = tests.Suite{Name: "unit", Command: "pytest"}
	high = checks.Risk{Level: checks.High}
	low  = checks.Risk{Level: checks.Low}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func settingsOf(suites ...tests.Suite) tests.Settings {
	s := tests.DefaultSettings()
	s.Suites = suites
	return s
}

func change(from, to tree) *checks.Change {
	c := checkstest.Change(from, to)
	for _, path := range slices.Sorted(maps.Keys(from)) {
		c.BaseID = checks.ObjectID(checks.Sum(string(c.BaseID), path, from[path]))
	}
	return c
}

func receipt(suite tests.Suite, from, to tree, spare ...string) checks.TestReceipt {
	var entries []checks.Entry
	for _, path := range spare {
		entries = append(entries, must(to.Find(path)))
	}
	return checks.TestReceipt{
		Version: checks.TestReceiptVersion, Suite: suite.Name, Command: suite.Digest(), Outcome: checks.RunPassed,
		TestedContent: must(settingsOf(suite).Scope(suite).Bind(change(from, to), entries)),
	}
}

func signed(receipts ...checks.TestReceipt) []checks.Testimony {
	return []checks.Testimony{{Signer: checks.Signer{Name: "dev", Standing: checks.Enrolled}, Claims: checks.Claims{Tests: receipts}}}
}

func judge(c *checks.Change, s tests.Settings, risk checks.Risk, testimony []checks.Testimony) (checks.Tests, []checks.Finding) {
	result, findings, err := tests.Judge(c, s, risk, testimony)
	return must(result, err), findings
}

func TestBinding(t *testing.T) {
	ran := head.With(tree{"scratch.json": "{}", "tests/data.json": "[]"})
	r := receipt(unit, base, ran, "scratch.json", "tests/data.json")
	moved := tree{"lib.py": "y = 2\n"}
	for name, c := range map[string]struct {
		from, to tree
		want     checks.TestStatus
	}{
		"all committed":            {base, ran, checks.TestsPassed},
		"spare files left out":     {base, head, checks.TestsPassed},
		"README on top":            {base, head.With(tree{"README.md": "more\n"}), checks.TestsPassed},
		"suppression on top":       {base, head.With(tree{".ownproof/config.toml": "#"}), checks.TestsPassed},
		"measured from elsewhere":  {base.With(tree{"app.py": padding + "x = 1\nx = 2\n"}), head, checks.TestsPassed},
		"rebased":                  {base.With(moved), head.With(moved), checks.TestsCarried},
		"edited":                   {base, head.With(tree{"app.py": "x = 4\n"}), checks.TestsStale},
		"another file edited":      {base, head.With(moved), checks.TestsStale},
		"edited, from elsewhere":   {tree{}, head.With(moved), checks.TestsStale},
		"fixture edited":           {base, ran.With(tree{"tests/data.json": "[1]"}), checks.TestsStale},
		"build file ending in txt": {base, head.With(tree{"CMakeLists.txt": "x"}), checks.TestsStale},
		"program among the docs":   {base, head.With(tree{"docs/gen.py": "x"}), checks.TestsStale},
		"only docs":                {base, base.With(tree{"README.md": "more\n"}), checks.TestsNotNeeded},
	} {
		if got, _ := judge(change(c.from, c.to), settingsOf(unit), high, signed(r)); got.Status != c.want {
			t.Errorf("%s: %s (%s), want %s", name, got.Status, got.Summary, c.want)
		}
	}
}

func TestStaleRunsAreExplained(t *testing.T) {
	for want, r := range map[string]checks.TestReceipt{
		"a version of helper.py": receipt(unit, base, head.With(tree{"helper.py": "z = 1\n"})),
		"another command":        receipt(tests.Suite{Name: "unit", Command: "true"}, base, head),
	} {
		_, findings := judge(change(base, head), settingsOf(unit), high, signed(r))
		if len(findings) != 1 || !findings[0].Serious || findings[0].Next != "ownproof test" || !strings.Contains(findings[0].Message, want) {
			t.Errorf("got %+v, want %q", findings, want)
		}
	}
}

// unlistable fails the test if a whole tree is listed.
type unlistable struct {
	tree
	t *testing.T
}

func (u unlistable) List(string) ([]checks.Entry, error) {
	u.t.Error("the tree was listed")
	return nil, nil
}

func TestCommonMatchesListNoTree(t *testing.T) {
	old := receipt(unit, tree{}, tree{"app.py": "old\n"})
	for _, receipts := range [][]checks.TestReceipt{{old}, {old, receipt(unit, base, head)}} {
		c := change(base, head)
		c.Head = unlistable{head, t}
		judge(c, settingsOf(unit), high, signed(receipts...))
	}
}

func TestWhichRunsCount(t *testing.T) {
	for _, c := range []struct {
		require         tests.Requirement
		standing        checks.Standing
		local, imported bool
		status          checks.TestStatus
		strength        checks.Strength
	}{
		{tests.RequireRun, checks.Enrolled, true, false, checks.TestsPassed, checks.Observed},
		{tests.RequireRun, checks.Enrolled, false, false, checks.TestsPassed, checks.Declared},
		{tests.RequireRun, checks.Enrolled, true, true, checks.TestsNotAccepted, checks.Declared},
		{tests.RequireRun, checks.CI, false, true, checks.TestsPassed, checks.Declared},
		{tests.RequireRun, checks.ForgeKey, false, false, checks.TestsMissing, ""},
		{tests.RequireReport, checks.Enrolled, false, true, checks.TestsPassed, checks.Declared},
		{tests.RequireCI, checks.Enrolled, true, false, checks.TestsNotAccepted, checks.Observed},
		{tests.RequireCI, checks.CI, false, false, checks.TestsPassed, checks.Attested},
	} {
		s, r := settingsOf(unit), receipt(unit, base, head)
		s.Require, r.Imported = c.require, c.imported
		testimony := signed(r)
		testimony[0].Signer.Standing, testimony[0].Local = c.standing, c.local
		got, findings := judge(change(base, head), s, high, testimony)
		if got.Status != c.status || got.Strength != c.strength || (len(findings) == 0) != c.status.Passing() {
			t.Errorf("%+v: got %+v with %d findings", c, got, len(findings))
		}
	}
}

func TestOnlyAffectedSuitesAreNeeded(t *testing.T) {
	api := tests.Suite{Name: "api", Command: "a", Paths: []string{"api"}}
	web := tests.Suite{Name: "web", Command: "w", Paths: []string{"web/**"}}
	ran := tree{"api/a.go": "a\n", "web/a.ts": "a\n"}
	edited := ran.With(tree{"web/a.ts": "b\n"})
	_, findings := judge(change(nil, edited), settingsOf(api, web), high, signed(receipt(api, nil, ran), receipt(web, nil, ran)))
	if len(findings) != 1 || findings[0].Next != "ownproof test web" {
		t.Errorf("got %+v", findings)
	}
	if got, _ := judge(change(nil, tree{"tool.py": "a\n"}), settingsOf(api, web), high, nil); got.Status != checks.TestsNotConfigured {
		t.Errorf("got %+v", got)
	}
}

func covering(r checks.TestReceipt, marks string) checks.TestReceipt {
	r.CoverageState = checks.CoverageRead
	r.Coverage = []checks.TestedLines{{TestedFile: r.Sample[0], Hunks: []checks.TestedHunk{{Start: 5, Marks: marks}}}}
	return r
}

func TestCoverageFollowsARebase(t *testing.T) {
	r := covering(receipt(unit, base, head), "10")
	s := settingsOf(unit)
	s.MinPatchCoverage = 60
	shifted := func(t tree) tree { return t.With(tree{"app.py": "import os\nimport re\n" + t["app.py"]}) }
	got, findings := judge(change(shifted(base), shifted(head)), s, low, signed(r))
	want := []checks.FileCoverage{{Path: "app.py", Covered: []checks.LineRange{{8, 8}}, Uncovered: []checks.LineRange{{9, 9}}}}
	if got.Status != checks.TestsCarried || !reflect.DeepEqual(got.Coverage.Files, want) {
		t.Errorf("got %+v, %+v", got, got.Coverage)
	}
	if len(findings) != 1 || findings[0].Rule != tests.LowCoverage || !findings[0].Serious {
		t.Errorf("got %+v", findings)
	}
	if marks := tests.Annotations(got.Coverage); len(marks) != 1 || marks[0].Line != 9 || marks[0].Message != "Changed line 9 did not run." {
		t.Errorf("got %+v", marks)
	}
}

func TestWithholdingNeverHelps(t *testing.T) {
	badness := func(findings []checks.Finding) int {
		if len(findings) > 0 && findings[0].Serious {
			return 2
		}
		return len(findings)
	}
	good := receipt(unit, base, head)
	_, missing := judge(change(base, head), settingsOf(unit), low, nil)
	checkstest.Property(t, func(t *rapid.T) {
		s := settingsOf(unit)
		s.MinPatchCoverage = rapid.SampledFrom([]float64{0, 50, 100}).Draw(t, "minimum")
		risk := rapid.SampledFrom([]checks.Risk{low, high}).Draw(t, "risk")
		all := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) checks.TestReceipt {
			r := covering(good, rapid.StringMatching(`[01.]{0,3}`).Draw(t, "marks"))
			r.CoverageState = rapid.SampledFrom([]checks.CoverageState{"", checks.CoverageRead, checks.CoverageStale}).Draw(t, "coverage")
			r.Outcome = rapid.SampledFrom([]checks.TestOutcome{checks.RunPassed, checks.RunFailed, checks.RunNoTests}).Draw(t, "outcome")
			r.Imported = rapid.Bool().Draw(t, "imported")
			return r
		}), 1, 4).Draw(t, "receipts")
		_, with := judge(change(base, head), s, risk, signed(all...))
		_, without := judge(change(base, head), s, risk, signed(all[1:]...))
		if badness(without) < badness(with) {
			t.Fatalf("with: %+v\nwithout: %+v", with, without)
		}
		if len(with) > 0 && with[0].Fingerprint != missing[0].Fingerprint {
			t.Fatalf("a waiver of the missing run would not cover %+v", with)
		}
	})
}

func TestRelevantOffersTheLastWord(t *testing.T) {
	moved := tree{"lib.py": "y = 2\n"}
	carriedPass, failure := receipt(unit, base, head), receipt(unit, base.With(moved), head.With(moved))
	failure.Outcome, carriedPass.Time = checks.RunFailed, time.Unix(1, 0)
	other := receipt(unit, base, base.With(tree{"app.py": "other\n"}))
	got := must(tests.Relevant(change(base.With(moved), head.With(moved)), settingsOf(unit), []checks.TestReceipt{other, failure, carriedPass}))
	if !reflect.DeepEqual(got, []checks.TestReceipt{failure}) {
		t.Errorf("got %+v", got)
	}
}

func TestStoredReceiptStillApplies(t *testing.T) {
	var r checks.TestReceipt
	if err := json.Unmarshal(must(os.ReadFile("testdata/receipt-v1.json")), &r); err != nil {
		t.Fatal(err)
	}
	for _, from := range []tree{base, {}} {
		got, _ := judge(change(from, head), settingsOf(unit), high, signed(r))
		if got.Status != checks.TestsPassed || got.Suites[0].Summary != "3 passed, 1 skipped" || got.Coverage.Covered == 0 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestRunnerFiles(t *testing.T) {
	const manifest = "{\n\"scripts\": {\n\"test\": \"run-s t:*\",\n\"t:unit\": \"vitest\",\n\"build\": \"tsc\"},\n\"dependencies\": {\"a\": \"1.0.0\"}}"
	from := tree{
		"package.json": manifest, "go.mod": "module m\nrequire a v1.0.0\n", "run.sh": "pytest\n", "other.sh": "a\n",
		"pyproject.toml": "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'\n",
		"setup.cfg":      "[metadata]\nversion = 1\n[tool:pytest]\naddopts = -q\n",
	}
	suite := tests.Suite{Name: "unit", Command: "npm test", RunnerFiles: []string{"package.json", "go.mod", "run.sh", "pyproject.toml", "setup.cfg"}}
	for _, c := range []struct {
		file, old, new string
		line           int // 0 for no finding
	}{
		{"package.json", "1.0.0", "2.0.0", 0},
		{"package.json", "tsc", "tsc -b", 0},
		{"package.json", "vitest", "true", 4},
		{"package.json", `"build"`, `"pretest"`, 5},
		{"package.json", "}}", "}", 6},
		{"go.mod", "v1.0.0", "v1.1.0", 0},
		{"go.mod", "m\n", "m\nignore ./auth\n", 2},
		{"pyproject.toml", "'1'", "'2'", 0},
		{"pyproject.toml", "-q", "-k fast", 4},
		{"setup.cfg", "= 1", "= 2", 0},
		{"setup.cfg", "-q", "-k fast", 4},
		{"run.sh", "pytest", "true", 1},
		{"other.sh", "a", "b", 0},
	} {
		to := from.With(tree{c.file: strings.Replace(from[c.file], c.old, c.new, 1)})
		got := must(tests.RunnerFindings(change(from, to), settingsOf(suite)))
		if (len(got) == 0) != (c.line == 0) || len(got) > 0 && (got[0].Line != c.line || !got[0].Serious) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestValidateNamesTheSetting(t *testing.T) {
	for want, spoil := range map[string]func(*tests.Settings){
		"require:":           func(s *tests.Settings) { s.Require = "always" },
		"required_from:":     func(s *tests.Settings) { s.RequiredFrom = "severe" },
		"write 80":           func(s *tests.Settings) { s.MinPatchCoverage = 0.8 },
		"two are named":      func(s *tests.Settings) { s.Suites = append(s.Suites, unit) },
		"command is missing": func(s *tests.Settings) { s.Suites[0].Command = " " },
		"dir:":               func(s *tests.Settings) { s.Suites[0].Dir = "../x" },
		"timeout:":           func(s *tests.Settings) { s.Suites[0].Timeout = "90" },
		"paths:":             func(s *tests.Settings) { s.Suites[0].Paths = []string{"[a"} },
	} {
		s := settingsOf(unit)
		if err := s.Validate(); err != nil {
			t.Fatal(err)
		}
		spoil(&s)
		if err := s.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
