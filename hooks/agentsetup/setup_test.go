package agentsetup

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ownproof/ownproof/checks/checkstest"
)

type tree map[string]string

func (files tree) write(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	for path, content := range files {
		path = filepath.Join(root, path)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, link := strings.CutPrefix(content, "-> "); !link {
			must(t, os.WriteFile(path, []byte(content), 0o644))
		} else if err := os.Symlink(target, path); err != nil {
			t.Skipf("no symbolic links here: %v", err)
		}
	}
	return root
}

func readTree(t *testing.T, root string) tree {
	t.Helper()
	files := tree{}
	must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if target, err := os.Readlink(filepath.Join(root, path)); err == nil {
			files[path] = "-> " + target
			return nil
		}
		content, err := os.ReadFile(filepath.Join(root, path))
		files[path] = string(content)
		return err
	}))
	return files
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, do func(string, []Agent) ([]File, error), root, list string) tree {
	t.Helper()
	agents, err := Select(list)
	must(t, err)
	_, err = do(root, agents)
	must(t, err)
	return readTree(t, root)
}

func TestInstallWritesToTheFileThatWins(t *testing.T) {
	const notes = "# Notes\n"
	for name, c := range map[string]struct {
		before tree
		agents string
		want   []string // the files that hold the rule, apart from skills
	}{
		"empty": {tree{}, "all", []string{
			".claude/rules/ownproof.md", ".cursor/rules/ownproof.mdc", ".devin/rules/ownproof.md",
			".github/instructions/ownproof.instructions.md", "AGENTS.md", "GEMINI.md",
		}},
		"no CLAUDE.md over AGENTS.md": {tree{"AGENTS.md": notes}, "claude-code", []string{".claude/rules/ownproof.md"}},
		"no AGENTS.md over CLAUDE.md": {tree{"CLAUDE.md": notes}, "opencode,pi,hermes", []string{"CLAUDE.md"}},
		"override":                    {tree{"AGENTS.md": notes, "AGENTS.override.md": notes}, "codex,pi", []string{"AGENTS.override.md"}},
		"Hermes' own file":            {tree{"AGENTS.md": notes, "HERMES.md": notes}, "hermes", []string{"HERMES.md"}},
		"a link":                      {tree{"AGENTS.md": notes, "CLAUDE.md": "-> AGENTS.md"}, "claude, Codex", []string{"AGENTS.md"}},
		"a linked skills folder":      {tree{".claude/skills": "-> ../.agents/skills", "CLAUDE.md": notes}, "claude,pi", []string{"CLAUDE.md"}},
		"Gemini's setting": {
			tree{".gemini/settings.json": `{"context": {"fileName": "CONTEXT.md"}} // ours` + "\n"}, "gemini", []string{"CONTEXT.md"},
		},
		"Windows text": {tree{"AGENTS.md": "\ufeff# Notes\r\nmore"}, "codex", []string{"AGENTS.md"}},
		"empty file":   {tree{"AGENTS.md": ""}, "codex", []string{"AGENTS.md"}},
	} {
		t.Run(name, func(t *testing.T) {
			root := c.before.write(t)
			installed := run(t, Install, root, c.agents)
			var got []string
			for path, content := range installed {
				if strings.Contains(content, "ownproof own --json") && !strings.HasSuffix(path, "SKILL.md") {
					got = append(got, path)
				}
			}
			if slices.Sort(got); !slices.Equal(got, c.want) {
				t.Errorf("the rule is in %q, want %q", got, c.want)
			}
			if again := run(t, Install, root, c.agents); !maps.Equal(again, installed) {
				t.Errorf("a second run changed the files:\n%q", again)
			}
			if after := run(t, Uninstall, root, "all"); !maps.Equal(after, c.before) {
				t.Errorf("uninstall left %q", after)
			}
		})
	}
}

func TestANewAgentsFileCarriesWhatItHides(t *testing.T) {
	const hidden, other = "Use tabs.", "Be brief."
	for name, before := range map[string]tree{
		"CLAUDE.md first":  {"CLAUDE.md": "\ufeff" + hidden + "\r\n", ".cursorrules": other, "GEMINI.md": other},
		".cursorrules":     {".cursorrules": hidden, "GEMINI.md": other},
		"GEMINI.md":        {"GEMINI.md": hidden + "\n"},
		"a link":           {"CLAUDE.md": "-> docs/ai.md", "docs/ai.md": hidden},
		"Codex's fallback": {codexSettings: `project_doc_fallback_filenames = ["NONE.md", "TEAM.md"]`, "TEAM.md": hidden},
	} {
		root := before.write(t)
		installed := run(t, Install, root, "all")
		if got := installed[sharedRules]; strings.Count(got, hidden) != 1 || strings.Contains(got, other) || strings.Count(got, "## Ownproof") != 1 {
			t.Errorf("%s: AGENTS.md is:\n%s", name, got)
		}
		must(t, Verify(root, agents))
		if after := run(t, Uninstall, root, "all"); !maps.Equal(after, before) {
			t.Errorf("%s: uninstall left %q", name, after)
		}
	}
	if got := run(t, Install, tree{"CLAUDE.md": hidden, sharedRules: other}.write(t), "all")[sharedRules]; strings.Contains(got, hidden) {
		t.Errorf("the user's own AGENTS.md got a copy:\n%s", got)
	}
}

func TestAnOldCopyIsNoticedAndRenewed(t *testing.T) {
	root := tree{claudeRules: "Use tabs.\n"}.write(t)
	run(t, Install, root, "codex")
	must(t, os.WriteFile(filepath.Join(root, claudeRules), []byte("Use spaces.\n"), 0o644))
	for _, want := range []bool{true, false} {
		if stale, err := Stale(root); err != nil || stale != want {
			t.Errorf("stale is %v, %v; want %v", stale, err, want)
		}
		if got := run(t, Install, root, "codex")[sharedRules]; !strings.Contains(got, "Use spaces.") || strings.Contains(got, "Use tabs.") {
			t.Errorf("AGENTS.md is:\n%s", got)
		}
	}
}

func TestUninstallKeepsWhatOthersNeed(t *testing.T) {
	root := tree{}.write(t)
	want := run(t, Install, root, "pi")
	run(t, Install, root, "codex")
	if got := run(t, Uninstall, root, "codex"); !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	must(t, os.WriteFile(filepath.Join(root, "AGENTS.md"), []byte(want["AGENTS.md"]+"\nAdded later.\n"), 0o644))
	if got := run(t, Uninstall, root, "all"); !maps.Equal(got, tree{"AGENTS.md": "Added later.\n"}) {
		t.Errorf("got %q", got)
	}
}

func TestVerifyNoticesAFileThatNowWins(t *testing.T) {
	root := tree{}.write(t)
	run(t, Install, root, "all")
	must(t, Verify(root, agents))
	must(t, os.WriteFile(filepath.Join(root, override), []byte("Mine.\n"), 0o644))
	if err := Verify(root, agents); err == nil || !strings.Contains(err.Error(), override) {
		t.Errorf("got %v", err)
	}
}

func TestARefusalWritesNothing(t *testing.T) {
	for want, before := range map[string]tree{
		"one pair":             {"GEMINI.md": beginMark + " gemini -->\nMy own text.\n"},
		".cursor/hooks.json":   {".cursor/hooks.json": "{"},
		"not UTF-8":            {"GEMINI.md": "\xff\xfeh\x00i\x00"},
		"out of the work tree": {"GEMINI.md": "-> ../elsewhere.md"},
	} {
		root := before.write(t)
		if _, err := Install(root, agents); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if after := readTree(t, root); !maps.Equal(after, before) {
			t.Errorf("%s: wrote %q", want, after)
		}
	}
}

func TestRemovingTheBlockRestoresEveryByte(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\n", "\r\n", "text", "---", byteOrderMark, strings.Repeat("long ", codexLimit/5)})
	checkstest.Property(t, func(t *rapid.T) {
		original := strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "text"), "")
		d, _ := parseDocument(original)
		d.add("codex", "rule\n", true)
		d, err := parseDocument(d.String())
		if d.remove("codex"); err != nil || d.String() != original {
			t.Fatalf("got %.200q, %v", d.String(), err)
		}
	})
}
