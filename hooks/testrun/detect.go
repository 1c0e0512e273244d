// Package testrun finds a repository's test suites, runs them, and turns runs and reports into receipts.
package testrun

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/checks/tests"
)

// runner is one kind of project that [Detect] knows.
type runner struct {
	name    string
	markers []string // any of these files makes its folder a project
	// separate is set where a project's command does not reach the projects inside it.
	separate bool
	// suite returns the zero Suite for a project without tests. Its runner files start at the project.
	suite func(p project) tests.Suite
}

func runners() []runner {
	return []runner{
		{"go", []string{"go.mod"}, true, goSuite},
		{"node", []string{"package.json"}, false, nodeSuite},
		{"pytest", []string{"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt"}, false, pytestSuite},
		{"cargo", []string{"Cargo.toml"}, false, cargoSuite},
		{"maven", []string{"pom.xml"}, false, mavenSuite},
		{"gradle", []string{"settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"}, false, gradleSuite},
	}
}

// Detect proposes a suite for each project in tree that has tests.
func Detect(tree checks.Tree) ([]tests.Suite, error) {
	entries, err := tree.List("")
	if err != nil {
		return nil, err
	}
	var suites []tests.Suite
	var readErr error
	for _, r := range runners() {
		var found []string
		for _, dir := range r.folders(entries) {
			if !r.separate && slices.ContainsFunc(found, func(outer string) bool { return strings.HasPrefix(dir, outer) }) {
				continue
			}
			suite := r.suite(project{tree: tree, dir: dir, entries: entries, err: &readErr})
			if suite.Command == "" {
				continue
			}
			found = append(found, dir)
			suites = append(suites, r.place(suite, dir))
		}
	}
	return suites, readErr
}

// folders lists the projects' folders, outermost first. Each ends in "/", but the root is "".
func (r runner) folders(entries []checks.Entry) []string {
	var dirs []string
	if r.name == "pytest" && !slices.ContainsFunc(entries, func(e checks.Entry) bool { return slices.Contains(r.markers, path.Base(e.Path)) }) {
		dirs = append(dirs, "") // Python needs no manifest
	}
	for _, e := range entries {
		if dir, name := path.Split(e.Path); slices.Contains(r.markers, name) && !isAside(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// isAside reports whether a folder holds samples, fixtures or other people's code.
func isAside(dir string) bool {
	for part := range strings.SplitSeq(strings.ToLower(dir), "/") {
		if strings.HasPrefix(part, ".") || strings.HasPrefix(part, "_") || strings.HasPrefix(part, "template") ||
			slices.Contains([]string{"example", "examples", "sample", "samples", "fixtures", "playground", "demo"}, part) {
			return true
		}
	}
	return source.Settings{}.Role(dir+"main.go") != source.RoleSource
}

func (r runner) place(suite tests.Suite, dir string) tests.Suite {
	suite.Name = r.name
	if dir != "" {
		suite.Dir, suite.Paths = path.Clean(dir), []string{escapeGlob(dir)}
		suite.Name += "-" + strings.Map(func(c rune) rune {
			if c < 128 && strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789_-./", c|0x20) && c > ' ' {
				return c
			}
			return '_'
		}, suite.Dir)
	}
	for i, file := range suite.RunnerFiles {
		suite.RunnerFiles[i] = "/" + escapeGlob(dir) + file
	}
	return suite
}

func escapeGlob(s string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, "}", `\}`).Replace(s)
}

// project is a folder that may have tests.
type project struct {
	tree    checks.Tree
	dir     string
	entries []checks.Entry // the whole tree's
	err     *error         // the first failure to read
}

const maxManifestSize = 10 << 20

func (p project) read(name string) string {
	content, err := checks.ReadPath(p.tree, p.dir+name, maxManifestSize)
	*p.err = cmp.Or(*p.err, err)
	return string(content)
}

func (p project) has(name string) bool {
	e, err := p.tree.Find(p.dir + name)
	*p.err = cmp.Or(*p.err, err)
	return e.Exists()
}

// inherits reports whether the project's folder, or one above it, has the file.
func (p project) inherits(name string) bool {
	for ; p.dir != "" && !p.has(name); p.dir, _ = path.Split(path.Clean(p.dir)) {
		continue
	}
	return p.has(name)
}

// holds reports whether any file of the project fits the patterns.
func (p project) holds(patterns ...string) bool {
	return slices.ContainsFunc(p.entries, func(e checks.Entry) bool {
		file, inside := strings.CutPrefix(e.Path, p.dir)
		return inside && source.Match(patterns, file) && source.VendorRoot(file) == ""
	})
}

const (
	junitFile = tests.OutPrefix + "junit.xml"
	lcovFile  = tests.OutPrefix + "lcov.info"
)

func goSuite(p project) tests.Suite {
	if !p.holds("*_test.go") {
		return tests.Suite{}
	}
	return tests.Suite{
		Command: `go test -json -coverprofile="$OWNPROOF_OUT/cover.out" ./...`,
		Prove:   `go test -json $(dirname "$@")`,
		Reports: []string{tests.Stdout}, Coverage: []string{tests.OutPrefix + "cover.out"},
	}
}

func pytestSuite(p project) tests.Suite {
	if !p.holds("test_*.py", "*_test.py") {
		return tests.Suite{}
	}
	const (
		python = `py=python3; [ -x .venv/bin/python ] && py=.venv/bin/python; `
		pytest = `$py -m pytest -o cache_dir="$OWNPROOF_OUT/cache" --junitxml="$OWNPROOF_OUT/junit.xml" "$@"`
	)
	start := python
	switch {
	case p.inherits("uv.lock"):
		start += `command -v uv >/dev/null && py="uv run --frozen python"; `
	case p.inherits("poetry.lock"):
		start += `command -v poetry >/dev/null && py="poetry run python"; `
	}
	return tests.Suite{
		Command: start + `$py -c "import pytest_cov" 2>/dev/null && set -- --cov --cov-report="xml:$OWNPROOF_OUT/coverage.xml"; ` +
			`COVERAGE_FILE="$OWNPROOF_OUT/.coverage" ` + pytest,
		Prove:       start + pytest + " --continue-on-collection-errors",
		RunnerFiles: []string{"pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg"},
		Reports:     []string{junitFile}, Coverage: []string{tests.OutPrefix + "coverage.xml"},
	}
}

func cargoSuite(p project) tests.Suite {
	if !p.holds("*.rs") {
		return tests.Suite{}
	}
	return tests.Suite{
		Command:     "cargo test --workspace --no-fail-fast",
		RunnerFiles: []string{".cargo/config.toml"}, Reports: []string{tests.Stdout},
	}
}

func mavenSuite(p project) tests.Suite {
	if !p.holds("**/src/test/**") {
		return tests.Suite{}
	}
	suite := tests.Suite{
		Command: "mvn -B test", RunnerFiles: []string{".mvn/maven.config"},
		Reports: []string{"**/target/surefire-reports/TEST-*.xml"},
	}
	if p.has("mvnw") {
		suite.Command, suite.RunnerFiles = "./mvnw -B test", append(suite.RunnerFiles, "mvnw")
	}
	if strings.Contains(p.read("pom.xml"), "jacoco-maven-plugin") {
		suite.Command += " org.jacoco:jacoco-maven-plugin:report"
		suite.Coverage = []string{"**/target/site/jacoco/jacoco.xml"}
	}
	return suite
}

func gradleSuite(p project) tests.Suite {
	if !p.holds("**/src/test/**", "**/src/*Test/**") {
		return tests.Suite{}
	}
	// Without cleanTest, Gradle finds the tests up to date and leaves the last run's reports.
	suite := tests.Suite{Command: "gradle cleanTest test", Reports: []string{"**/build/test-results/**/TEST-*.xml"}}
	if p.has("gradlew") {
		suite.Command, suite.RunnerFiles = "./gradlew cleanTest test", []string{"gradlew"}
	}
	if build := p.read("build.gradle") + p.read("build.gradle.kts"); strings.Contains(build, "jacocoTestReport") && strings.Contains(build, "xml.required") {
		suite.Command += " cleanJacocoTestReport jacocoTestReport"
		suite.Coverage = []string{"**/build/reports/jacoco/test/*.xml"}
	}
	return suite
}

func nodeSuite(p project) tests.Suite {
	var manifest struct {
		PackageManager string
		Scripts        map[string]string
	}
	// A manifest that npm could not read has no script to run either.
	_ = json.Unmarshal([]byte(p.read("package.json")), &manifest)
	script := strings.TrimSpace(manifest.Scripts["test"])
	if script == "" || strings.Contains(script, "no test specified") {
		return tests.Suite{}
	}
	run, passOn := "npm test", "npm test --"
	for _, manager := range [][2]string{{"yarn", "yarn.lock"}, {"pnpm", "pnpm-lock.yaml"}} {
		if strings.HasPrefix(manifest.PackageManager, manager[0]+"@") || manifest.PackageManager == "" && p.inherits(manager[1]) {
			run, passOn = manager[0]+" test", manager[0]+" test"
		}
	}
	suite := tests.Suite{Command: run, RunnerFiles: []string{"package.json"}}
	// Options reach only the last command of a script, so only that one's runner can be set up.
	last := strings.Fields(script[strings.LastIndexAny(script, "&;|")+1:])
	uses := func(word string) bool { return slices.Contains(last, word) }
	switch {
	case uses("vitest"):
		if !uses("--run") {
			passOn += " --run"
		}
		suite.Prove = passOn + ` --reporter=default --reporter=junit --outputFile.junit="$OWNPROOF_OUT/junit.xml" "$@"`
		suite.Command = `for p in v8 istanbul; do node -e "require.resolve('@vitest/coverage-$p')" 2>/dev/null && ` +
			`set -- --coverage.enabled --coverage.provider=$p --coverage.reporter=lcovonly --coverage.reportsDirectory="$OWNPROOF_OUT/coverage" && break; done; ` +
			suite.Prove
		suite.Reports, suite.Coverage = []string{junitFile}, []string{tests.OutPrefix + "coverage/lcov.info"}
		suite.RunnerFiles = append(suite.RunnerFiles, "vitest.{config,workspace}.*")
	case uses("jest"):
		passOn += ` --json --outputFile="$OWNPROOF_OUT/jest.json"`
		suite.Command = passOn + ` --coverage --coverageReporters=lcovonly --coverageDirectory="$OWNPROOF_OUT"`
		suite.Prove = passOn + ` --runTestsByPath "$@"`
		suite.Reports, suite.Coverage = []string{tests.OutPrefix + "jest.json"}, []string{lcovFile}
		suite.RunnerFiles = append(suite.RunnerFiles, "jest.config.*")
	case uses("mocha") && !uses("-R") && !strings.Contains(script, "--reporter"):
		suite.Command, suite.Reports = passOn+" --reporter tap", []string{tests.Stdout}
		suite.RunnerFiles = append(suite.RunnerFiles, ".mocharc.*")
	case uses("--test") && !strings.Contains(script, "--test-reporter"):
		// Node takes options that follow a file name for more files, so they go in its environment.
		const options = `NODE_OPTIONS="$NODE_OPTIONS --test-reporter=spec --test-reporter-destination=stdout` +
			` --test-reporter=junit --test-reporter-destination=\"$OWNPROOF_OUT/junit.xml\"`
		suite.Command, suite.Reports = options+`" `+run, []string{junitFile}
		if last[len(last)-1] == "--test" {
			suite.Prove = suite.Command
			suite.Command = options + ` --test-reporter=lcov --test-reporter-destination=\"$OWNPROOF_OUT/lcov.info\"" ` + passOn + " --experimental-test-coverage"
			suite.Coverage = []string{lcovFile}
		}
	}
	return suite
}
