package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	const module = "github.com/ownproof/ownproof/"
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "../...").Output()
	if err != nil {
		t.Fatal(err)
	}
	forbidden := map[string][]string{
		"checks":             {module + "hooks", module + "forge", module + "ledger", module + "internal/gate", module + "internal/git", module + "internal/config"},
		"ledger":             {module + "hooks", module + "forge", module + "internal/gate", module + "checks/engine"},
		"internal/gate":      {module + "hooks", module + "forge", module + "ledger/store"},
		"cmd/ownproof":       {"github.com/sigstore/sigstore-go", "github.com/google/go-github", "gitlab.com/"},
		"cmd/ownproof-check": {"github.com/dgraph-io/badger"},
	}
	for line := range strings.Lines(string(out)) {
		packages := strings.Fields(line)
		name := strings.TrimPrefix(packages[0], module)
		for layer, prefixes := range forbidden {
			for _, dependency := range packages[1:] {
				if (name == layer || strings.HasPrefix(name, layer+"/")) && slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(dependency, p) }) {
					t.Errorf("%s imports %s", name, dependency)
				}
			}
		}
	}
}
