package agentsetup

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/internal/doc"

	"github.com/ownproof/ownproof/internal/skill"
)

var update = flag.Bool("update", false, "write the plugins and marketplaces from skill.md")

const (
	pluginDir     = "plugins/ownproof"
	pluginVersion = "0.1.0"
)

// TestPlugins keeps the published manifests and skill equal to what skill.md gives.
func TestPlugins(t *testing.T) {
	front, body := skill.Parts()
	source, err := doc.FrontMatter([]byte(front))
	must(t, err)
	name, description := source.Front.Get("name").Text(), source.Front.Get("description").Text()
	if name != filepath.Base(pluginDir) || description == "" || len(description) > 1024 {
		t.Fatalf("the skill's front matter breaks the Agent Skills format:\n%s", front)
	}

	type object = map[string]any
	author := object{"name": "Ownproof"}
	files := map[string]string{pluginDir + "/skills/" + name + "/SKILL.md": front + "\n" + body}
	for path, manifest := range map[string]object{
		".claude-plugin/marketplace.json": {"name": name, "owner": author, "plugins": []object{
			{"name": name, "description": description, "source": "./" + pluginDir},
		}},
		".agents/plugins/marketplace.json": {"name": name, "plugins": []object{{
			"name": name, "category": "Productivity", "source": object{"source": "local", "path": "./" + pluginDir},
			"policy": object{"installation": "AVAILABLE", "authentication": "ON_INSTALL"},
		}}},
		pluginDir + "/.claude-plugin/plugin.json": {
			"name": name, "version": pluginVersion, "description": description, "author": author, "license": "Apache-2.0",
		},
		pluginDir + "/.codex-plugin/plugin.json": {
			"name": name, "version": pluginVersion, "description": description, "author": author, "license": "Apache-2.0",
			"skills": "./skills/", "interface": object{"displayName": "Ownproof"},
		},
		pluginDir + "/gemini-extension.json": {"name": name, "version": pluginVersion, "description": description},
	} {
		encoded, err := json.MarshalIndent(manifest, "", "  ")
		must(t, err)
		files[path] = string(encoded) + "\n"
	}

	for path, want := range files {
		file := filepath.Join(checkstest.Root(t), path)
		if *update {
			must(t, os.MkdirAll(filepath.Dir(file), 0o755))
			must(t, os.WriteFile(file, []byte(want), 0o644))
		}
		if got, err := os.ReadFile(file); err != nil || strings.ReplaceAll(string(got), "\r\n", "\n") != want {
			t.Errorf("%s is out of date: run go test ./hooks/agentsetup -run TestPlugins -update", path)
		}
	}
}
