package testrun

import (
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/internal/doc"
)

const (
	junitFile = tests.OutPrefix + "junit.xml"
	lcovFile  = tests.OutPrefix + "lcov.info"
	// more continues a shell line on the next line.
	more = " \\\n  "
)

// Turning coverage on must not turn on a threshold that the project's own test
// command leaves off, so each runner's is set aside unless that command measures already.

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
	const pytest = `$pytest -o cache_dir="$OWNPROOF_OUT/cache"` + more + `--junitxml="$OWNPROOF_OUT/junit.xml" "$@"`
	start := "py=python3\n[ -x .venv/bin/python ] && py=.venv/bin/python\n"
	switch {
	case p.inherits("uv.lock"):
		start += `command -v uv >/dev/null && py="uv run --frozen python"` + "\n"
	case p.inherits("poetry.lock"):
		start += `command -v poetry >/dev/null && py="poetry run python"` + "\n"
	}
	// pipx and the like keep pytest in an environment of its own.
	start += `pytest="$py -m pytest"` + "\n" + `$py -c "import _pytest" 2>/dev/null || pytest=pytest` + "\n"
	measure := "--cov --cov-fail-under=0 "
	if p.mentions("--cov", "pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini") {
		measure = ""
	}
	return tests.Suite{
		Command: start + `$py -c "import pytest_cov" 2>/dev/null &&` + "\n" +
			`  set -- ` + measure + `--cov-report="xml:$OWNPROOF_OUT/coverage.xml"` + "\n" +
			`export COVERAGE_FILE="$OWNPROOF_OUT/.coverage"` + "\n" + pytest,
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
	if p.mentions("jacoco-maven-plugin", "pom.xml") {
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
	if p.mentions("jacocoTestReport", "build.gradle", "build.gradle.kts") && p.mentions("xml.required", "build.gradle", "build.gradle.kts") {
		suite.Command += " cleanJacocoTestReport jacocoTestReport"
		suite.Coverage = []string{"**/build/reports/jacoco/test/*.xml"}
	}
	return suite
}

func nodeSuite(p project) tests.Suite {
	// A manifest that npm could not read has no script to run either.
	manifest, _ := doc.JSON([]byte(p.read("package.json")))
	declared := manifest.Get("packageManager").Text()
	script := strings.TrimSpace(manifest.Get("scripts", "test").Text())
	if script == "" || strings.Contains(script, "no test specified") {
		return tests.Suite{}
	}
	run, passOn := "npm test", "npm test --"
	for _, manager := range [][2]string{{"yarn", "yarn.lock"}, {"pnpm", "pnpm-lock.yaml"}} {
		if strings.HasPrefix(declared, manager[0]+"@") || declared == "" && p.inherits(manager[1]) {
			run, passOn = manager[0]+" test", manager[0]+" test"
		}
	}
	suite := tests.Suite{Command: run, RunnerFiles: []string{"package.json"}}
	// Options reach only the last command of a script, so only that one's runner can be set up.
	last := strings.Fields(script[strings.LastIndexAny(script, "&;|")+1:])
	uses := func(word string) bool { return slices.Contains(last, word) }
	measures := strings.Contains(script, "--coverage")
	switch {
	case uses("vitest"):
		if !uses("--run") {
			passOn += " --run"
		}
		setUpVitest(&suite, p, passOn, measures)
	case uses("jest"):
		setUpJest(&suite, p, passOn, measures)
	case uses("mocha") && !uses("-R") && !strings.Contains(script, "--reporter"):
		suite.Command, suite.Reports = passOn+" --reporter tap", []string{tests.Stdout}
		suite.RunnerFiles = append(suite.RunnerFiles, ".mocharc.*")
	case uses("--test") && !strings.Contains(script, "--test-reporter"):
		// Node takes options that follow a file name for more files, so they go in its environment.
		report := func(reporter, to string) string {
			return `o="$o --test-reporter=` + reporter + ` --test-reporter-destination=` + to + "\"\n"
		}
		options := "o=$NODE_OPTIONS\n" + report("spec", "stdout") + report("junit", `\"`+junitFile+`\"`)
		suite.Command, suite.Reports = options+`NODE_OPTIONS=$o `+run, []string{junitFile}
		if last[len(last)-1] == "--test" {
			suite.Prove = suite.Command
			// Node warns of a leak when it has three reporters.
			suite.Command = options + report("lcov", `\"`+lcovFile+`\"`) +
				`NODE_OPTIONS="$o --disable-warning=MaxListenersExceededWarning"` + more + passOn + " --experimental-test-coverage"
			suite.Coverage = []string{lcovFile}
		}
	}
	return suite
}

func setUpVitest(suite *tests.Suite, p project, passOn string, measures bool) {
	thresholds := ""
	if !measures && p.mentions("thresholds", "vitest.config.ts", "vitest.config.js", "vitest.config.mts", "vitest.config.mjs", "vite.config.ts", "vite.config.js") {
		thresholds = more + `  --coverage.thresholds.lines=0 --coverage.thresholds.functions=0` +
			more + `  --coverage.thresholds.branches=0 --coverage.thresholds.statements=0` + more + `  --coverage.thresholds.autoUpdate=false`
	}
	enable := "--coverage.enabled "
	if measures {
		enable = ""
	}
	suite.Prove = passOn + ` --reporter=default --reporter=junit` + more + `--outputFile.junit="$OWNPROOF_OUT/junit.xml" "$@"`
	suite.Command = "for p in v8 istanbul; do\n" +
		`  node -e "require.resolve('@vitest/coverage-$p')" 2>/dev/null || continue` + "\n" +
		`  set -- ` + enable + `--coverage.provider=$p --coverage.reporter=lcovonly` +
		more + `  --coverage.reportsDirectory="$OWNPROOF_OUT/coverage"` + thresholds + "\n  break\ndone\n" + suite.Prove
	suite.Reports, suite.Coverage = []string{junitFile}, []string{tests.OutPrefix + "coverage/lcov.info"}
	suite.RunnerFiles = append(suite.RunnerFiles, "vitest.{config,workspace}.*")
}

func setUpJest(suite *tests.Suite, p project, passOn string, measures bool) {
	passOn += ` --json --outputFile="$OWNPROOF_OUT/jest.json"`
	suite.Command = passOn + more + `--coverage --coverageReporters=lcovonly --coverageDirectory="$OWNPROOF_OUT"`
	if !measures && p.mentions("coverageThreshold", "package.json", "jest.config.js", "jest.config.ts", "jest.config.mjs", "jest.config.cjs", "jest.config.json") {
		suite.Command += more + `--coverageThreshold={}`
	}
	suite.Prove = passOn + ` --runTestsByPath "$@"`
	suite.Reports, suite.Coverage = []string{tests.OutPrefix + "jest.json"}, []string{lcovFile}
	suite.RunnerFiles = append(suite.RunnerFiles, "jest.config.*")
}
