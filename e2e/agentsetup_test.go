package e2e

import (
	"strings"
	"testing"

	"github.com/ownproof/ownproof/hooks/agentsetup"
)

func TestAgentsInstallAndUndo(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.write("AGENTS.md", "# House rules\n\nUse tabs.\n").write(".claude/settings.json", "{\n  \"model\": \"opus\"\n}\n").write("src/a.txt", "a\n")
	r.commit("Add rules")

	r.ownproof("-C", "src", "agents", "install", "--agents", "all", "--verify").exits(0).says("Verified", ".claude/skills/ownproof/SKILL.md")
	if rules := r.read("AGENTS.md"); !strings.HasPrefix(rules, "# House rules\n\nUse tabs.\n") || !strings.Contains(rules, "ownproof own --json") {
		t.Errorf("AGENTS.md is:\n%s", rules)
	}
	if settings := r.read(".claude/settings.json"); !strings.Contains(settings, "opus") || !strings.Contains(settings, "ownproof hook agent") {
		t.Errorf("the settings are:\n%s", settings)
	}
	again := decode[struct{ Files []agentsetup.File }](r.ownproof("agents", "install", "--json").exits(0))
	for _, file := range again.Files {
		if file.Action != agentsetup.Unchanged || file.Path == "CLAUDE.md" {
			t.Errorf("second run: %+v", file)
		}
	}

	r.ownproof("agents", "uninstall").exits(0)
	if left := r.git("status", "--porcelain"); left != "" || len(again.Files) == 0 {
		t.Errorf("uninstall left:\n%s", left)
	}
	r.ownproof("agents", "install", "--agents", "pi,clod").exits(64).says(`unknown agent "clod"`, "claude")
	r.ownproof("agents", "install", "--agents", "claude", "--no-tool-hooks").exits(0).omits("settings.json")
}
