package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/xeipuuv/gojsonschema"

	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/ownership/ownershiptest"
)

// violations checks a document against a published schema, and against one of its definitions if that is named.
func violations(t *testing.T, name, definition string, document gojsonschema.JSONLoader) []gojsonschema.ResultError {
	t.Helper()
	var schema map[string]any
	if err := json.Unmarshal(orFatal(os.ReadFile(filepath.Join(checkstest.Root(t), "schema", name+".schema.json")))(t), &schema); err != nil {
		t.Fatal(err)
	}
	if definition != "" {
		schema["allOf"] = []map[string]string{{"$ref": "#/definitions/" + definition}}
	}
	return orFatal(gojsonschema.Validate(gojsonschema.NewGoLoader(schema), document))(t).Errors()
}

func TestJSONOutputFollowsTheSchema(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	follows := func(definition, line string) result {
		t.Helper()
		words := strings.Fields(line)
		run := r.run(words[0], append([]string{"--json"}, words[1:]...)...)
		if problems := violations(t, "report", definition, gojsonschema.NewStringLoader(run.stdout)); len(problems) > 0 {
			t.Errorf("%s: %v\n%.3000s", line, problems, run.stdout)
		}
		return run
	}
	r.write(ownershiptest.Path, ownershiptest.Before)
	follows("init", "ownproof init")
	r.write(".ownproof/config.toml", r.read(".ownproof/config.toml")+"[[tests.suites]]\nname = \"unit\"\ncommand = \"git version\"\n").commit("Adopt Ownproof")
	r.git("push", "-q", "--no-verify")
	follows("check", "ownproof check")
	follows("baseline", "ownproof baseline create --name start")

	r.git("switch", "-q", "-c", "everything")
	r.write(ownershiptest.Path, ownershiptest.After).write("deploy.txt", "token = "+fakeToken(43)+"\n").
		write(".mcp.json", `{"mcpServers": {"files": {"command": "npx", "args": ["-y", "files-server", "/"]}}}`).
		write("requirements.txt", "flask==3.0.0\n").write("report.xml", `<testsuite><testcase name="one"/></testsuite>`).git("add", "-A")
	follows("hook", "ownproof hook pre-commit")
	r.commit("Change everything")
	for _, command := range [][2]string{
		{"scan", "scan"}, {"scan", "scan --history HEAD"}, {"patch", "patch"}, {"own", "own"}, {"test", "test"},
		{"test_inspect", "test inspect report.xml"}, {"discover", "discover"}, {"diff", "diff --base main"}, {"diff", "diff --baseline start"},
		{"sbom", "sbom"}, {"provenance", "provenance explain flask"}, {"run", "run -- git version"}, {"report", "report"},
		{"policy", "policy validate"}, {"approve", "approve --waive all --reason fine"}, {"evidence", "evidence push"},
		{"bundle", "bundle -o .git/bundle.json"}, {"verify", "verify .git/bundle.json"}, {"verify", "verify README.md"}, {"hook", "hook pre-push origin " + r.origin()},
		{"doctor", "doctor"}, {"explain", "explain"}, {"explain", "explain SCAN-001"}, {"config", "config show"}, {"config", "config validate"},
		{"completion", "completion bash"}, {"version", "version"}, {"help", "--help"},
	} {
		follows(command[0], "ownproof "+command[1])
	}
	follows("server_check", "ownproof-check --base main --head everything --remote "+r.origin())
	follows("server_audit", "ownproof-check audit main..everything")
	check := follows("check", "ownproof check").stdout
	follows("signer", "ownproof signer add --email alice@example.org")
	follows("agents", "ownproof agents install --agents all")
	follows("init", "ownproof uninstall")

	for _, line := range []string{
		"ownproof no-such-command", "ownproof check --no-such-flag", "ownproof check --base no-such-branch", "ownproof scan no-such-folder",
		"ownproof run -- git no-such-command", "ownproof-check --base no-such-branch --head main",
	} {
		follows("", line).says(`"error"`)
	}
	for before, after := range map[string]string{`"ownproof/v1"`: `"ownproof/v2"`, `"severity": "`: `"severity": "x`, `"fingerprint"`: `"x"`, `"exit_code"`: `"x"`} {
		if len(violations(t, "report", "", gojsonschema.NewStringLoader(strings.ReplaceAll(check, before, after)))) == 0 {
			t.Errorf("the schema accepts a report with %s for %s", after, before)
		}
	}
}

func TestSettingsFilesFollowTheirSchemas(t *testing.T) {
	t.Parallel()
	r := newRepo(t).write("go.mod", "module shop\n").write("shop_test.go", "package shop\n")
	r.ownproof("init").exits(0).says("go test")
	check := func(name, content string) []gojsonschema.ResultError {
		var document map[string]any
		if err := toml.Unmarshal([]byte(content), &document); err != nil {
			t.Fatal(err, content)
		}
		return violations(t, name, "", gojsonschema.NewGoLoader(document))
	}
	for _, file := range [][2]string{
		{"config", r.read(".ownproof/config.toml")}, {"signers", r.read(".ownproof/signers.toml")},
		{"config", "[ownership]\nattested_from = 'never'\n[rules]\nOWNPROOF-SCAN-001 = 'warn'\n"},
	} {
		if problems := check(file[0], file[1]); len(problems) > 0 {
			t.Errorf("%v in\n%s", problems, file[1])
		}
	}
	for content, name := range map[string]string{
		"[ownership]\nmood = 'warn'": "config", "[ownership]\nmode = 'off'": "config", "target = 1": "config", "[[signer]]\nkeys = 'one'": "signers",
	} {
		if len(check(name, content)) == 0 {
			t.Errorf("the %s schema accepts %q", name, content)
		}
	}
}
