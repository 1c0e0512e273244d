//go:build integration

package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/testrun"
)

// installedAt returns the real path of a program on PATH.
func installedAt(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		t.Fatalf("%v; .ci/tools/tests.sh installs it", err)
	}
	return path
}

// runnerProject is a project whose change mends a function, adds an untested one, and adds tests.
type runnerProject struct {
	setUp         func(t *testing.T, r *repo) *repo
	before, after map[string]string
	uncovered     int // a line of the source that does not run
	source        string
	proofs        map[string]testrun.ProofStatus
}

const (
	jsBefore = "export function add(a, b) {\n  return a - b\n}\n"
	jsAfter  = "export function add(a, b) {\n  return a + b\n}\nexport function untested() {\n  return 1\n}\n"
	jsOld    = "import assert from 'node:assert'\nimport {add} from './calc.js'\ntest('zero', () => assert.equal(add(0, 0), 0))\n"
	jsNew    = jsOld + "describe('add', () => {\n  test('sums', () => assert.equal(add(1, 2), 3))\n  test('keeps', () => assert.equal(add(1, 0), 1))\n})\n"
	goOld    = "package calc\n\nimport \"testing\"\n\nfunc TestZero(t *testing.T) {\n\tif Add(0, 0) != 0 {\n\t\tt.Fail()\n\t}\n}\n"
	pyOld    = "import pytest\nfrom calc import add\n\ndef test_zero():\n    assert add(0, 0) == 0\n"
)

func scriptProject(runner, script string, setUp func(*testing.T, *repo) *repo) runnerProject {
	header := "import {describe, test} from '" + runner + "'\n"
	return runnerProject{
		setUp: setUp, source: "calc.js", uncovered: 5,
		before: map[string]string{
			"package.json": `{"type": "module", "scripts": {"test": "` + script + `"}}`, ".gitignore": "node_modules\n",
			"calc.js": jsBefore, "calc.test.js": header + jsOld,
		},
		after:  map[string]string{"calc.js": jsAfter, "calc.test.js": header + jsNew},
		proofs: map[string]testrun.ProofStatus{"add > sums": testrun.Proves, "add > keeps": testrun.PassesOnBoth},
	}
}

func withPytest(t *testing.T, r *repo) *repo {
	path := strings.Join([]string{binDir, filepath.Dir(installedAt(t, "pytest")), os.Getenv("PATH")}, string(os.PathListSeparator))
	return r.with("PATH="+path, "PYTHONDONTWRITEBYTECODE=1")
}

func runnerProjects() map[string]runnerProject {
	return map[string]runnerProject{
		"go": {
			setUp: func(t *testing.T, r *repo) *repo {
				cache, err := exec.Command("go", "env", "GOCACHE").Output()
				if err != nil {
					t.Fatal(err)
				}
				return r.with("GOCACHE="+strings.TrimSpace(string(cache)), "GOFLAGS="+os.Getenv("GOFLAGS")+" -vet=off", "CGO_ENABLED=0", "GOPROXY=off")
			},
			source: "calc.go", uncovered: 8,
			before: map[string]string{
				"go.mod": "module example.com/calc\n\ngo 1.22\n", "calc_test.go": goOld,
				"calc.go": "package calc\n\nfunc Add(a, b int) int {\n\treturn a - b\n}\n",
			},
			after: map[string]string{
				"calc.go": "package calc\n\nfunc Add(a, b int) int {\n\treturn a + b\n}\n\nfunc Untested() int {\n\treturn 1\n}\n",
				"calc_test.go": goOld + "\nfunc TestSums(t *testing.T) {\n\tt.Run(\"small\", func(t *testing.T) {\n\t\tif Add(1, 2) != 3 {\n\t\t\tt.Fail()\n\t\t}\n\t})\n}\n" +
					"\nfunc TestKeeps(t *testing.T) {\n\tif Add(1, 0) != 1 {\n\t\tt.Fail()\n\t}\n}\n",
			},
			proofs: map[string]testrun.ProofStatus{"TestSums": testrun.Proves, "TestKeeps": testrun.PassesOnBoth},
		},
		"pytest": {
			setUp: withPytest, source: "calc.py", uncovered: 5,
			before: map[string]string{"calc.py": "def add(a, b):\n    return a - b\n", "tests/test_calc.py": pyOld},
			after: map[string]string{
				"calc.py": "def add(a, b):\n    return a + b\n\ndef untested():\n    return 1\n\ndef triple(a):\n    return 3 * a\n",
				"tests/test_calc.py": pyOld + "\n@pytest.mark.parametrize('b', [0, 2])\ndef test_sums(b):\n    assert add(1, b) == 1 + b\n" +
					"\nclass TestAdd:\n    def test_keeps(self):\n        assert add(1, 0) == 1\n",
				"tests/test_fixture.py": "import pytest\nfrom calc import add\n\n@pytest.fixture(autouse=True)\ndef after():\n    yield\n    assert add(1, 1) == 2\n" +
					"\ndef test_torn_down():\n    assert 1\n",
				"tests/test_new.py": "from calc import triple\n\ndef test_triples():\n    assert triple(2) == 6\n\ndef test_beside():\n    assert 1 + 1 == 2\n",
			},
			proofs: map[string]testrun.ProofStatus{
				"test_sums": testrun.Proves, "TestAdd > test_keeps": testrun.PassesOnBoth,
				"test_triples": testrun.Proves, "test_beside": testrun.Inconclusive, "test_torn_down": testrun.PassesOnBoth,
			},
		},
		"node": scriptProject("node:test", "node --test", func(_ *testing.T, r *repo) *repo { return r }),
		"vitest": scriptProject("vitest", "vitest", func(t *testing.T, r *repo) *repo {
			if err := os.Symlink(filepath.Join(installedAt(t, "vitest"), "..", ".."), filepath.Join(r.dir, "node_modules")); err != nil {
				t.Fatal(err)
			}
			return r
		}),
	}
}

// start adopts Ownproof in the project, requires a run at any risk, and commits the change on a branch.
func (p runnerProject) start(t *testing.T) *repo {
	r := p.setUp(t, newRepo(t).with("npm_config_update_notifier=false"))
	for path, content := range p.before {
		r.write(path, content)
	}
	r.commit("Add the project")
	r.ownproof("init").exits(0)
	detected := r.read(".ownproof/config.toml")
	r.write(".ownproof/config.toml", strings.Replace(detected, "[[tests.suites]]", "[tests]\nrequired_from = 'low'\n[[tests.suites]]", 1))
	r.commit("Adopt Ownproof")
	r.git("push", "-q", "--no-verify")
	r.git("switch", "-qc", "work")
	for path, content := range p.after {
		r.write(path, content)
	}
	r.commit("Mend add")
	return r
}

func TestRealRunners(t *testing.T) {
	for name, p := range runnerProjects() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := p.start(t)
			r.git("push", "-q", "--no-verify", "origin", "work")
			server := newPerson(t, "runner").clone(r.origin())
			check := func() result {
				return server.run("ownproof-check", "--json", "--base", "origin/main", "--head", "origin/work", "--remote", r.origin())
			}
			check().exits(3).says("OWNPROOF-TEST-001")

			r.ownproof("test").exits(0).says(" passed", p.source).omits(`"Action"`)
			if litter := r.git("status", "--porcelain"); litter != "" {
				t.Errorf("the run left: %s", litter)
			}
			r.git("push", "-q", "origin", "work")
			r.ownproof("evidence", "push").exits(0)
			got := decode[document](check().exits(0)).Tests
			if got.Status != checks.TestsPassed || got.Strength != checks.Declared || got.Coverage == nil || got.Coverage.Covered == 0 ||
				!slices.Contains(linesOf(got.Coverage.Files[0].Uncovered), p.uncovered) {
				t.Errorf("got %+v, %+v", got, got.Coverage)
			}
			if got := proofsOf(r, 0); !maps.Equal(got, p.proofs) {
				t.Errorf("got %v, want %v", got, p.proofs)
			}
		})
	}
}

func linesOf(ranges []checks.LineRange) (lines []int) {
	for _, r := range ranges {
		for line := r[0]; line <= r[1]; line++ {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestMissingDependenciesProveNothing(t *testing.T) {
	t.Parallel()
	p := runnerProjects()["pytest"]
	p.before["calc.py"] = "def add(a, b):\n    import absent_package\n    return a + b\n"
	p.after = map[string]string{
		"calc.py":           "def add(a, b):\n    return a + b\n",
		"tests/test_new.py": "from calc import add\n\ndef test_on_base():\n    assert add(1, 2) == 3\n\ndef test_on_both():\n    import absent_package\n",
	}
	want := map[string]testrun.ProofStatus{"test_on_base": testrun.Inconclusive, "test_on_both": testrun.Inconclusive}
	if got := proofsOf(p.start(t), 2); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSuitePassesWithoutItsCoveragePlugin(t *testing.T) {
	t.Parallel()
	r := runnerProjects()["pytest"].start(t)
	hidden := r.folder().write("pytest_cov.py", "raise ImportError\n")
	r.with("PYTHONPATH="+hidden.dir, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1").ownproof("test").exits(0).says("7 passed").omits("changed lines")
}

func TestPatchCoverageAgreesWithDiffCover(t *testing.T) {
	t.Parallel()
	r := runnerProjects()["pytest"].start(t)
	r.run(installedAt(t, "pytest"), "-o", "pythonpath=.", "--cov=calc", "--cov-report=xml", "--junitxml=junit.xml").exits(0)
	ours := decode[suiteResults](r.ownproof("test", "import", "--json", "junit.xml", "coverage.xml").exits(0)).Coverage
	r.run(installedAt(t, "diff-cover"), "coverage.xml", "--json-report", "theirs.json").exits(0)
	theirs := decode[struct {
		Files map[string]struct {
			Covered   []int `json:"covered_lines"`
			Uncovered []int `json:"violation_lines"`
		} `json:"src_stats"`
	}](result{t: t, stdout: r.read("theirs.json")}).Files["calc.py"]
	if len(ours.Files) != 1 || !slices.Equal(linesOf(ours.Files[0].Covered), theirs.Covered) || !slices.Equal(linesOf(ours.Files[0].Uncovered), theirs.Uncovered) {
		t.Errorf("got %+v, diff-cover has %+v", ours, theirs)
	}
}
