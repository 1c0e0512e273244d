package baseline_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/agents"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/hooks/baseline"
)

// The project that testdata/v1.json was made from.
var project = checkstest.Tree{
	".claude/settings.json": `{"permissions": {"allow": ["Bash(go test:*)"], "deny": ["Read(.env)"]}, "sandbox": {"enabled": true},
		"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "sh guard.sh"}]}]}}`,
	".mcp.json":        `{"docs": {"command": "npx", "args": ["docs-mcp@1.0.0"], "env": {"REGION": "eu"}}}`,
	"guard.sh":         "exit 0\n",
	"requirements.txt": "flask==3.0.0\n",
}

func TestStoredBaselineStillMeansTheSame(t *testing.T) {
	stored, err := baseline.Read("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	now, err := agents.Discover(project)
	if err != nil {
		t.Fatal(err)
	}
	diff, findings := capability.Compare(stored.Trust.Profile, now.Profile)
	findings = append(findings, agents.NewFindings(stored.Trust.Findings, now.Findings)...)
	if len(findings)+len(diff.Added)+len(diff.Widened)+len(diff.Narrowed)+len(diff.Removed) > 0 || len(stored.Trust.Components) == 0 {
		t.Errorf("the same project differs from its baseline: %+v %+v", diff, findings)
	}
	if _, findings := capability.Compare(stored.Trust.Profile, capability.Profile{}); len(findings) != 3 {
		t.Errorf("losing the deny rule, the sandbox and the guard gave %+v", findings)
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		`{"format": "ownproof-baseline/v2", "trust": 1}`:                        "has the format",
		`{"format": "ownproof-baseline/v1", "trust": {"components": [null]}}`:   "not a baseline",
		`{"format": "ownproof-baseline/v1", "trust": {"profile": {"grants": 1}`: "damaged",
		`{}`: "not a baseline",
	} {
		file := filepath.Join(t.TempDir(), "b.json")
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := baseline.Read(file)
		if _, hint := checks.Classify(err); err == nil || !strings.Contains(err.Error(), want) || hint == "" {
			t.Errorf("%s: %v", content, err)
		}
	}
}
