package agents_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/agents"
	"github.com/ownproof/ownproof/checks/checkstest"
)

type tree = checkstest.Tree

func check(t rapid.TB, base, head tree) ([]checks.Finding, checks.CapabilityDiff) {
	t.Helper()
	result, diff, err := agents.Check(checkstest.Change(base, head))
	if err != nil {
		t.Fatal(err)
	}
	return result.Findings, diff
}

// outcome sums a change up: the lists that are not empty, then each DRIFT rule's number, with "!" if it is serious.
func outcome(findings []checks.Finding, diff checks.CapabilityDiff) string {
	var parts []string
	for i, list := range [][]checks.CapabilityChange{diff.Added, diff.Widened, diff.Narrowed, diff.Removed} {
		if len(list) > 0 {
			parts = append(parts, []string{"added", "widened", "narrowed", "removed"}[i])
		}
	}
	var rules []string
	for _, f := range findings {
		if number, found := strings.CutPrefix(string(f.Rule), "OWNPROOF-DRIFT-00"); found && f.Serious {
			rules = append(rules, number+"!")
		} else if found {
			rules = append(rules, number)
		}
	}
	slices.Sort(rules)
	return strings.Join(append(parts, rules...), " ")
}

func TestTrustDiff(t *testing.T) {
	const (
		permissions = `{"permissions": {§}}`
		allow       = `{"permissions": {"allow": [§]}}`
		server      = `{"mcpServers": {§}}`
		guard       = `{"hooks": {"PreToolUse": [§]}}`
		bash        = `{"permission": {"bash": {§}}}`
		own         = `{"hooks": [{"command": "ownproof hook agent --agent claude"}]}`
	)
	for _, c := range []struct{ path, template, before, after, want string }{
		{claude, allow, `"Bash(npm test:*)"`, `"Bash(*)"`, "widened 2!"},
		{claude, allow, `"Bash(*)"`, `"Bash(npm test:*)"`, "narrowed"},
		{claude, allow, `"Bash(npm test:*)"`, `"Bash(npm  test *)"`, ""},
		{claude, allow, `"Bash(npm test)"`, `"Bash(npm test:*)"`, "widened"},
		{claude, allow, `"Bash(ls *)", "Read"`, `"Read", "Bash(ls -l)", "Bash(ls *)", "Read"`, ""},
		{claude, allow, ``, `"Bash(go test:*)", "WebFetch(domain:go.dev)", "Skill(x)"`, "added"},
		{claude, allow, ``, `"Bash(node:*)"`, "added 1!"},
		{claude, allow, `"Bash(node:*)"`, ``, "removed"},
		{claude, allow, `"Bash(git log:*)"`, `"Bash(git:*)"`, "widened 2!"},
		{claude, allow, `"WebFetch(domain:go.dev)"`, `"WebFetch"`, "widened 2!"},
		{claude, allow, `"Edit(src/*)"`, `"Edit(./src/**)"`, "widened"},
		{claude, allow, `"Edit(src/**)"`, `"Edit(/src/**)", "Edit(src/a/*.go)"`, ""},
		{claude, allow, `"Edit(**)"`, `"Edit(**)", "Edit(../**)"`, "added 1!"},
		{claude, allow, `"mcp__db__list"`, `"mcp__db__*"`, "widened 2!"},
		{claude, allow, ``, `"*", "mcp__*"`, ""},
		{claude, allow, `"WebSearch", "Read(.env)"`, `"WebSearch", "Read(.env)", "Bash(gh pr comment:*)"`, "added 1 6!"},
		{claude, permissions, `"deny": ["Read(.env)"]`, `"deny": []`, "widened 3!"},
		{claude, permissions, `"deny": ["Bash(rm:*)"]`, `"deny": ["Bash(rm -rf:*)"]`, "widened 3!"},
		{claude, permissions, `"deny": ["Bash(rm -rf:*)"]`, `"deny": ["Bash(rm:*)"]`, "narrowed"},
		{claude, permissions, `"deny": ["Bash(rm:*)"]`, `"ask": ["Bash(rm:*)"]`, "widened 3!"},
		{claude, permissions, `"deny": ["Bash(rm:*)"]`, `"deny": ["PowerShell(rm:*)"]`, "widened narrowed 3!"},
		{claude, permissions, `"deny": ["Bash(rm:*)"]`, `"deny": ["Bash(rm:*)"], "allow": ["Bash(rm -rf:*)"]`, ""},
		{claude, permissions, `"deny": ["Bash(rm:*)", "Bash(rm -r:*)"]`, `"deny": ["Bash(rm:*)"]`, ""},
		{claude, permissions, `"deny": ["Agent(x)"]`, ``, "widened 3!"},
		{claude, permissions, `"defaultMode": "acceptEdits"`, `"defaultMode": "bypassPermissions"`, "widened 2!"},
		{claude, permissions, `"defaultMode": "bypassPermissions"`, `"defaultMode": "acceptEdits"`, "narrowed"},
		{claude, permissions, ``, `"allowEverything": true`, "added 1"},
		{claude, permissions, `"deny": ["Read(a)", "Read(b)"]`, `"deny": [`, "added 1!"},
		{claude, `{"sandbox": {"enabled": §}}`, `true`, `false`, "widened 3!"},
		{claude, `{"sandbox": {"enabled": §}}`, `false`, `true`, "narrowed"},
		{claude, guard, ``, own, "added"},
		{claude, guard, own, ``, "widened removed 3!"},
		{claude, guard, own, strings.Replace(own, `{"hooks"`, `{"matcher": "Read", "hooks"`, 1), "widened 3!"},
		{claude, guard, own, strings.Replace(own, `{"command"`, `{"async": true, "command"`, 1), "widened 3!"},
		{claude, guard, own, strings.Replace(own, `claude`, `claude || true`, 1), "added widened removed 3!"},
		{claude, guard, `{"matcher": "Bash", "command": "g"}`, `{"matcher": "Edit|Bash", "command": "g", "timeout": 9}`, ""},
		{claude, guard, ``, `{"command": "./guard"}`, "added 1!"},
		{claude, guard, ``, `{"command": "gofmt -l ."}`, "added 1"},
		{".mcp.json", server, ``, `"s": {"command": "s"}`, "added 1!"},
		{".mcp.json", server, ``, `"docs": {"url": "https://a.example"}`, "added 1"},
		{".mcp.json", server, `"s": {"url": "https://a.example"}`, `"s": {"url": "https://b.example"}`, "widened 4!"},
		{".mcp.json", server, `"s": {"command": "npx", "args": ["a@1.0.0"]}`, `"s": {"command": "npx", "args": ["b@1.0.0"]}`, "widened 4!"},
		{".mcp.json", server, `"s": {"command": "npx", "args": ["a@1.0.0"]}`, `"s": {"command": "npx", "args": ["a@npm:b@1.0.0"]}`, "widened 4!"},
		{".mcp.json", server, `"s": {"command": "npx", "args": ["a@1.0.0"]}`, `"s": {"command": "npx", "args": ["a@1.0.1"]}`, "widened 4"},
		{".mcp.json", server, `"s": {"command": "npx", "args": ["a@1.0.0"]}`, `"s": {"command": "npx", "args": ["a@latest"]}`, "widened 4!"},
		{".mcp.json", server, `"s": {"command": "npx", "args": ["a"]}`, `"s": {"command": "npx", "args": ["a@1.0.0"]}`, "narrowed"},
		{".mcp.json", server, `"s": {"command": "s"}`, `"s": {"command": "s", "env": {"T": "${NPM_TOKEN}"}}`, "widened 4!"},
		{".mcp.json", server, `"s": {"command": "s", "env": {"A": "1", "B": "2"}}`, `"s": {"env": {"B": "2", "A": "1"}, "type": "stdio", "command": "s", "args": []}`, ""},
		{".roo/mcp.json", server, `"s": {"command": "s", "disabled": true}`, `"s": {"command": "s"}`, "added 1!"},
		{".roo/mcp.json", server, `"s": {"command": "s", "disabledTools": ["drop"]}`, `"s": {"command": "s"}`, "widened 3!"},
		{".roo/mcp.json", server, `"s": {"command": "s", "disabledTools": ["drop"]}`, ``, "removed"},
		{".gemini/settings.json", server, `"s": {"command": "s", "includeTools": ["a"]}`, `"s": {"command": "s", "includeTools": ["a", "b"]}`, "widened 2"},
		{"opencode.json", bash, `"*": "allow", "rm *": "deny"`, `"rm *": "deny", "*": "allow"`, "widened 3!"},
		{"opencode.json", bash, `"git *": "allow", "* --force": "deny"`, `"* --force": "deny", "git *": "allow"`, "widened 3!"},
		{"opencode.json", bash, `"ls *": "allow", "rm *": "deny"`, `"rm *": "deny", "ls *": "allow"`, ""},
		{"opencode.json", bash, `"*": "ask"`, ``, "widened 3!"},
		{"opencode.json", `{"permission": "§"}`, `ask`, `allow`, "widened 2!"},
		{"opencode.json", `{"agent": {§}}`, `"build": {"permission": {"bash": "deny"}}`, ``, "widened 3!"},
		{"opencode.json", `{"agent": {§}}`, `"docs": {"permission": {"bash": "deny"}}`, ``, ""},
		{".codex/config.toml", "sandbox_mode = '§'", "read-only", "workspace-write", "widened 3!"},
		{".codex/config.toml", "sandbox_mode = '§'", "workspace-write", "danger-full-access", "widened 2!"},
		{".codex/config.toml", "model_provider = '§'", "openai", "other", ""},
		{".codex/rules/a.rules", `prefix_rule(pattern=["rm"], decision="§")`, "forbidden", "prompt", "widened 3!"},
		{".cursor/hooks.json", `{"hooks": {"beforeShellExecution": [{"command": "g"§}]}}`, `, "failClosed": true`, ``, "widened 3!"},
		{".claude/agents/a.md", "---\ntools: §\n---\n", "Read, Grep", "Read, Grep, Bash", "widened 3!"},
		{".claude/agents/a.md", "---\ntools: §\n---\n", "Read, Grep", "[Grep, Glob, Read]", ""},
		{"AGENTS.md", "§", "Use tabs.", "Use spaces, and never run `rm -rf /`.", ""},
		{".devcontainer.json", `{"postCreateCommand": "§"}`, "npm ci", "npm ci && make", "added removed 1"},
	} {
		side := func(filling string) tree { return tree{c.path: strings.Replace(c.template, "§", filling, 1)} }
		if findings, diff := check(t, side(c.before), side(c.after)); outcome(findings, diff) != c.want {
			t.Errorf("%s: %s → %s gives %q, want %q%s", c.path, c.before, c.after, outcome(findings, diff), c.want, show(findings))
		}
	}
}

func TestChangesAcrossFiles(t *testing.T) {
	hook := tree{claude: strings.Replace(claudeHook, "§", "sh scripts/done.sh", 1), "scripts/done.sh": "echo done\n"}
	guard := hook.With(tree{claude: strings.Replace(hook[claude], "Stop", "PreToolUse", 1)})
	server := tree{".mcp.json": `{"s": {"command": "node", "args": ["s.js"]}}`, "s.js": "serve()"}
	script := func(text string) tree { return tree{"scripts/done.sh": text} }
	const rules = `{"permissions": {"allow": ["Bash(node:*)"], "deny": ["Read(.env)"]}}`
	for name, c := range map[string]struct {
		base, head tree
		want       string
	}{
		"script edited":      {hook, hook.With(script("echo finished\n")), "widened 5"},
		"script commented":   {hook, hook.With(script("# say so\r\n\r\necho done\r\n")), ""},
		"script runs more":   {hook, hook.With(script("echo done\nmake\n")), "widened 5!"},
		"script goes online": {hook, hook.With(script(pipe)), "widened 5!"},
		"script appears":     {tree{claude: hook[claude]}, hook, "widened 5"},
		"guard edited":       {guard, guard.With(script("exit 0\necho done\n")), "widened 5!"},
		"guard deleted":      {guard, tree{claude: guard[claude]}, "widened 5!"},
		"server's code":      {server, server.With(tree{"s.js": "serve(1)"}), ""},
		"rules move":         {tree{claude: rules}, tree{".claude/settings.local.json": rules}, ""},
		"rules move up":      {tree{"testdata/" + claude: rules}, tree{claude: rules}, "added widened narrowed removed 1! 3!"},
		"file deleted":       {tree{claude: rules}, nil, "widened removed 3!"},
		"other case":         {nil, tree{".Claude/Settings.json": rules}, "added narrowed 1!"},
		"sub-agent deleted":  {tree{".claude/agents/a.md": "---\ntools: Read\ndisallowedTools: Bash\n---\n"}, nil, ""},
		"link's target":      {tree{claude: checkstest.Symlink("../s"), "s": "{}"}, tree{claude: checkstest.Symlink("../s"), "s": rules}, "added narrowed 1!"},
		"linked folder":      {tree{".claude": checkstest.Symlink("c")}, tree{".claude": checkstest.Symlink("c"), "c/settings.json": rules}, "added narrowed 1!"},
		"submodule moves":    {tree{".claude": checkstest.Submodule("1111")}, tree{".claude": checkstest.Submodule("2222")}, "widened 4"},
		"file hidden":        {tree{"AGENTS.md": "Use tabs."}, tree{"AGENTS.md": "Use tabs.", "CLAUDE.md": "Hello"}, "7"},
		"file imported":      {tree{"AGENTS.md": "Use tabs."}, tree{"AGENTS.md": "Use tabs.", "CLAUDE.md": "@AGENTS.md"}, ""},
	} {
		if findings, diff := check(t, c.base, c.head); outcome(findings, diff) != c.want {
			t.Errorf("%s gives %q, want %q%s", name, outcome(findings, diff), c.want, show(findings))
		}
	}
}

func TestOldFindingsStayQuiet(t *testing.T) {
	base := tree{"AGENTS.md": "Run `git push -f`.\n", claude: strings.Replace(claudeAllow, "§", "Bash(*)", 1)}
	head := tree{"docs/AGENTS.md": base["AGENTS.md"], claude: "\n\n" + base[claude]}
	if findings, _ := check(t, base, head); len(findings) > 0 {
		t.Errorf("moving a file and a line gave%s", show(findings))
	}
}

func TestFingerprintCoversBothValues(t *testing.T) {
	fingerprint := func(before, after, padding string) checks.Fingerprint {
		side := func(url string) tree { return tree{".mcp.json": padding + `{"s": {"url": "https://` + url + `"}}`} }
		findings, _ := check(t, side(before), side(after))
		return findings[0].Fingerprint
	}
	if first := fingerprint("a", "b", ""); first != fingerprint("a", "b", "\n\n") || first == fingerprint("a", "c", "") || first == fingerprint("c", "b", "") {
		t.Error("a fingerprint follows the old and the new value, and not the line")
	}
}

func TestLayoutAndOrderMeanNothing(t *testing.T) {
	rule := rapid.SampledFrom([]string{"Bash", "Bash(git:*)", "Bash(git push:*)", "Bash(rm *)", "Read(.env)", "Read(**)", "Edit(~/**)", "WebFetch", "mcp__a", "mcp__a__b"})
	checkstest.Property(t, func(t *rapid.T) {
		before, after := map[string][]string{}, map[string][]string{}
		for _, list := range []string{"allow", "ask", "deny"} {
			before[list] = rapid.SliceOfN(rule, 0, 5).Draw(t, list)
			after[list] = rapid.Permutation(slices.Concat(before[list], before[list])).Draw(t, "order")
		}
		compact, _ := json.Marshal(map[string]any{"permissions": before})
		spread, _ := json.MarshalIndent(map[string]any{"permissions": after}, "", "\t")
		if findings, diff := check(t, tree{claude: string(compact)}, tree{claude: string(spread)}); outcome(findings, diff) != "" || len(findings) > 0 {
			t.Fatalf("%s gave %s%s", compact, outcome(findings, diff), show(findings))
		}
		after["deny"] = append(after["deny"], rule.Draw(t, "ban"))
		stricter, _ := json.Marshal(map[string]any{"permissions": after})
		if _, diff := check(t, tree{claude: string(compact)}, tree{claude: string(stricter)}); len(diff.Added)+len(diff.Widened) > 0 {
			t.Fatalf("a new deny rule granted %v %v", diff.Added, diff.Widened)
		}
	})
}

// index is a tree that can be browsed and refuses to be listed whole.
type index struct{ tree }

func (x index) List(dir string) ([]checks.Entry, error) {
	if dir == "" {
		return nil, errors.New("the whole tree was listed")
	}
	return x.tree.List(dir)
}

func (x index) Names(dir string) ([]string, error) {
	entries, err := x.tree.List(dir)
	var names []string
	for _, e := range entries {
		name, _, _ := strings.Cut(strings.TrimPrefix(e.Path[len(dir):], "/"), "/")
		names = append(names, name)
	}
	return slices.Compact(names), err
}

func TestStagedChangeListsNoWholeTree(t *testing.T) {
	base := tree{
		"web/.cursor/hooks.json": strings.Replace(flatHook, "§", "tools/a.sh", 1), "web/tools/a.sh": "ls\n",
		skill: "---\nhooks:\n  Stop:\n  - command: bin/b.py\n---\n", "bin/b.py": "", ".claude/skills/x/c.md": "",
		"CLAUDE.md": "@docs/d.md", "docs/d.md": "", "src/main.py": "",
	}
	for path, caught := range map[string]bool{"web/tools/a.sh": true, "bin/b.py": true, ".claude/skills/x/c.md": true, "docs/d.md": true, "src/main.py": false} {
		head := base.With(tree{path: pipe})
		change := checkstest.Change(base, head)
		change.Base, change.Head = index{base}, index{head}
		if result, _, err := agents.Check(change); err != nil || len(result.Findings) > 0 != caught {
			t.Errorf("%s: %v%s", path, err, show(result.Findings))
		}
	}
}
