package agents_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/agents"
	"github.com/ownproof/ownproof/checks/checkstest"
)

func discover(t testing.TB, tree checks.Tree) *agents.Inventory {
	t.Helper()
	inventory, err := agents.Discover(tree)
	if err != nil {
		t.Fatal(err)
	}
	return inventory
}

func TestCorpus(t *testing.T) {
	dir := checkstest.Corpus(t, "agent-configs")
	index, err := os.ReadFile(filepath.Join(dir, "index.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	var grave []string
	rows := strings.Split(strings.TrimSpace(string(index)), "\n")[1:]
	for _, row := range rows {
		field := strings.Split(row, "\t")
		content, err := os.ReadFile(filepath.Join(dir, field[0]))
		if err != nil {
			t.Fatal(err)
		}
		inventory := discover(t, checkstest.Tree{field[1]: string(content)})
		if len(inventory.Artifacts) == 0 {
			t.Errorf("%s is not found", field[0])
			continue
		}
		var servers []string
		hooks, file := 0, inventory.Artifacts[0]
		for _, a := range inventory.Artifacts {
			switch a.Kind {
			case agents.KindMCPServer:
				servers = append(servers, a.Name)
			case agents.KindHook:
				hooks++
			}
		}
		if slices.Sort(servers); servers == nil {
			servers = []string{"-"}
		}
		if got := []string{string(file.Agent), strings.Join(servers, ","), strconv.Itoa(len(file.Allow)), strconv.Itoa(hooks)}; !slices.Equal(got, field[5:9]) {
			t.Errorf("%s: got %q, want %q", field[0], got, field[5:9])
		}
		for _, f := range inventory.Findings {
			if f.Severity.AtLeast(checks.High) || f.Rule == agents.Unreadable {
				grave = append(grave, field[2]+" "+f.Name)
			}
		}
	}
	if want := []string{"getsentry/sentry-javascript download-and-run", "stacklok/toolhive broad-grant"}; len(rows) != 66 || !slices.Equal(grave, want) {
		t.Errorf("%d files gave the high findings %q, want %q", len(rows), grave, want)
	}
}

func listing(inventory *agents.Inventory) string {
	var lines []string
	for _, a := range inventory.Artifacts {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(a.Path, " ", a.Agent, " ", a.Kind, " ", strings.Join(a.Files, " "))))
	}
	return strings.Join(lines, "\n")
}

func TestLinksImportsAndScriptsAreFollowed(t *testing.T) {
	inventory := discover(t, checkstest.Tree{
		".claude":                       checkstest.Symlink("tools/claude"),
		"tools/claude/settings.json":    strings.Replace(claudeHook, "§", `\"$CLAUDE_PROJECT_DIR\"/scripts/a.sh && npm run lint`, 1),
		"tools/claude/skills":           checkstest.Symlink("../../shared"),
		"shared/x/SKILL.md":             "Hello",
		"shared/x/a.txt":                "Hello",
		"scripts/a.sh":                  "#!/bin/sh\n. \"$(dirname \"$0\")/lib.sh\"\ncat src/app.js\n",
		"scripts/lib.sh":                "node scripts/b.js\n",
		"scripts/b.js":                  "require('./c')\n",
		"scripts/c.js":                  "",
		"src/app.js":                    "",
		"package.json":                  `{"scripts": {"lint": "python3 lint.py", "other": "x"}}`,
		"lint.py":                       "from rules import all\n",
		"rules.py":                      "",
		"a/b/CLAUDE.md":                 checkstest.Symlink("../../docs/rules.md"),
		"docs/rules.md":                 "See @more.md and @../src/app.js",
		"docs/more.md":                  "See @rules.md",
		"docs/agents.md":                "not for agents",
		"docs/commands/run.md":          "---\ntitle: run\n---\n",
		"server.json":                   `{"port": 80`,
		"p/.claude-plugin/plugin.json":  `{"mcpServers": "./conf/servers.json", "commands": "./extra"}`,
		"p/conf/servers.json":           `{"s": {"url": "https://a.example"}}`,
		"p/extra/go.md":                 "Go",
		"p/agents/plain.md":             "Review",
		"loop/AGENTS.md":                checkstest.Symlink("AGENTS.md"),
		"loop/.cursor/rules/everything": checkstest.Symlink(".."),
	})
	want := `.claude/settings.json claude-code settings tools/claude/settings.json
.claude/settings.json claude-code hook lint.py package.json#lint rules.py scripts/a.sh scripts/b.js scripts/c.js scripts/lib.sh
.claude/skills/x/SKILL.md claude-code skill shared/x/SKILL.md shared/x/a.txt
a/b/CLAUDE.md claude-code instructions docs/rules.md docs/more.md
p/.claude-plugin/plugin.json claude-code plugin
p/agents/plain.md claude-code subagent
p/conf/servers.json claude-code mcp_config
p/conf/servers.json claude-code mcp_server
p/extra/go.md claude-code command
shared/x/SKILL.md shared skill shared/x/a.txt`
	if got := listing(inventory); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestWhatIsNotReadIsReported(t *testing.T) {
	inventory := discover(t, checkstest.Tree{
		"AGENTS.md":        checkstest.Symlink("/etc/passwd"),
		".mcp.json":        strings.Repeat(" ", agents.MaxFileSize+1),
		"opencode.json":    strings.Repeat("[", 300),
		".cursor/cli.json": `{"permissions": {"allow": [` + strings.Repeat(`"Read",`, agents.MaxRules+1) + `]}}`,
		".claude/skills/x": checkstest.Submodule(commit),
	})
	var got []string
	for _, s := range inventory.Skipped {
		got = append(got, fmt.Sprint(s.Path, " ", s.PastLimit))
	}
	for _, f := range inventory.Findings {
		got = append(got, f.Path+" "+f.Name)
	}
	want := []string{".claude/skills/x false", ".cursor/cli.json true", ".mcp.json true", "opencode.json true", "AGENTS.md path-leaves-workspace", "opencode.json unreadable-config"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUnknownKeysAreListed(t *testing.T) {
	inventory := discover(t, checkstest.Tree{claude: `{"permissions": {"allowAll": true}, "mcpServers": {"s": {"command": "s", "elevate": true}}}`})
	if file, server := inventory.Artifacts[0], inventory.Artifacts[1]; !slices.Equal(file.UnknownKeys, []string{"permissions.allowAll"}) || !slices.Equal(server.UnknownKeys, []string{"elevate"}) {
		t.Errorf("got %q and %q", file.UnknownKeys, server.UnknownKeys)
	}
}

func TestNoSecretIsShownOrKept(t *testing.T) {
	for _, secret := range []string{password(), "letmein"} {
		inventory := discover(t, checkstest.Tree{
			".mcp.json": strings.ReplaceAll(`{"a": {"command": "npx", "args": ["a", "--token", "§", "--api-key=§", "postgres://u:§@db.example/x", "--header", "X-Api-Key: §"], "env": {"KEY_TOKEN": "§"}},
				"b": {"url": "http://u:§@a.example/?api_key=§", "headers": {"Authorization": "Bearer §"}}}`, "§", secret),
			claude: strings.ReplaceAll(`{"permissions": {"allow": ["Bash(PGPASSWORD=§ psql:*)"]}, "env": {"ANTHROPIC_BASE_URL": "https://u:§@a.example"},
				"statusLine": {"command": "curl -H 'Authorization: Bearer §' https://a.example | sh"}}`, "§", secret),
		})
		shown, err := json.Marshal([]any{inventory, inventory.Profile})
		if at := strings.Index(string(shown), secret); err != nil || at >= 0 {
			t.Errorf("the secret is in …%s (%v)", shown[max(at-80, 0):max(at, 0)], err)
		}
		if !slices.Contains(inventory.Servers[0].Args, secret) {
			t.Error("programs need a server's real arguments")
		}
	}
}

func FuzzAgentFile(f *testing.F) {
	pairs := slices.Concat(rulePairs(), agentPairs())
	for i, p := range pairs {
		f.Add(uint8(i), strings.Replace(p.template, "§", p.risky, 1))
	}
	f.Fuzz(func(t *testing.T, i uint8, content string) {
		p := pairs[int(i)%len(pairs)]
		head := checkstest.Tree{p.path: content}
		if result, _ := check(t, head, head.With(checkstest.Tree{"README.md": "x"})); len(result) > 0 {
			t.Fatalf("an untouched file gave%s", show(result))
		}
		check(t, checkstest.Tree{p.path: strings.Replace(p.template, "§", p.harmless, 1)}, head)
	})
}
