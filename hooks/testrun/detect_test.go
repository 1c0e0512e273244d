package testrun_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/hooks/testrun"
)

func script(test string) string { return `{"scripts": {"test": "` + test + `"}}` }

func TestDetect(t *testing.T) {
	for _, c := range []struct {
		tree    checkstest.Tree
		names   string
		command string // part of the last suite's
	}{
		{checkstest.Tree{"go.mod": "", "main.go": "", "package.json": script(`echo \"Error: no test specified\" && exit 1`)}, "", ""},
		{checkstest.Tree{"go.mod": "", "a_test.go": "", "my tools/go.mod": "", "my tools/a_test.go": "",
			"testdata/m/go.mod": "", "testdata/m/a_test.go": "", "examples/go.mod": "", "examples/a_test.go": ""}, "go go-my_tools", "go test -json"},
		{checkstest.Tree{"package.json": script("vitest"), "pnpm-lock.yaml": "", "packages/a/package.json": script("jest")}, "node", "pnpm test --run"},
		{checkstest.Tree{"package.json": "{}", "yarn.lock": "", "a/package.json": script("mocha"), "b/package.json": script("tsc && jest")}, "node-a node-b", "yarn test --json"},
		{checkstest.Tree{"package.json": "\uFEFF" + script("node --test")}, "node", "npm test -- --experimental-test-coverage"},
		{checkstest.Tree{"package.json": script("jest && eslint .")}, "node", "npm test"},
		{checkstest.Tree{"tests/test_a.py": ""}, "pytest", "-m pytest"},
		{checkstest.Tree{"docs/requirements.txt": "", "tests/test_a.py": ""}, "pytest", "-m pytest"},
		{checkstest.Tree{"api/pyproject.toml": "", "uv.lock": "", "api/tests/test_a.py": ""}, "pytest-api", "uv run"},
		{checkstest.Tree{"Cargo.toml": "", "a/Cargo.toml": "", "a/src/lib.rs": ""}, "cargo", "cargo test"},
		{checkstest.Tree{"pom.xml": "jacoco-maven-plugin", "mvnw": "", "a/pom.xml": "", "a/src/test/java/ATest.java": ""}, "maven", "./mvnw -B test org.jacoco"},
		{checkstest.Tree{"build.gradle.kts": "", "gradlew": "", "src/test/kotlin/ATest.kt": ""}, "gradle", "./gradlew cleanTest test"},
	} {
		settings := tests.DefaultSettings()
		var err error
		if settings.Suites, err = testrun.Detect(c.tree); err != nil {
			t.Fatal(err)
		}
		var names []string
		command := ""
		for _, suite := range settings.Suites {
			names, command = append(names, suite.Name), suite.Command
			for line := range strings.Lines(suite.Command + "\n" + suite.Prove) {
				if len(line) > 100 {
					t.Errorf("too long to read: %s", line)
				}
			}
			if out, err := exec.Command("sh", "-n", "-c", suite.Command+"\n"+suite.Prove).CombinedOutput(); err != nil {
				t.Errorf("%s: %v: %s", suite.Command, err, out)
			}
		}
		if strings.Join(names, " ") != c.names || !strings.Contains(command, c.command) || settings.Validate() != nil {
			t.Errorf("%v: got %q, %q, %v", c.tree, names, command, settings.Validate())
		}
	}
}
