package e2e

import (
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
)

func TestSecretsAreFoundWhereverTheyHide(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.git("switch", "-c", "topic")
	r.git("config", "color.ui", "always")
	r.git("config", "diff.blank.textconv", "true")
	r.write(".gitattributes", "*.dat -diff\n*.cfg diff=blank\n")
	hidden := map[string]string{
		"marked.dat":   fakeToken(1),
		"filtered.cfg": fakeToken(2),
		"utf16 a.txt":  "\xff\xfe" + strings.Join(strings.Split(fakeToken(3), ""), "\x00") + "\x00",
		"yarn.lock":    "# https://ci:" + fakeToken(4) + "@npm.corp.io/a.tgz\n",
		"long.txt":     strings.Repeat("a word, ", 3<<17) + fakeToken(5),
		"nul.bin":      "\x00\x01" + fakeToken(6) + "\x00",
		"reverted.txt": fakeToken(7),
	}
	for path, content := range hidden {
		r.write(path, content)
	}
	first := r.commit("Add files\n\nTry " + fakeToken(8) + ".")
	r.git("rm", "-q", "reverted.txt")
	r.commit("Take one back")

	places := map[string]checks.ObjectID{}
	for _, f := range r.ownproof("check", "--json").report(checks.Block).Findings {
		if f.Rule == "OWNPROOF-SECRET-gitlab-pat" && f.Effect == checks.EffectBlock {
			places[f.Path] = f.Commit
		}
	}
	if len(places) != len(hidden)+1 || string(places["reverted.txt"]) != first || string(places[""]) != first || places["long.txt"] != "" {
		t.Errorf("found secrets in %v", places)
	}
	for _, args := range [][]string{{"check"}, {"check", "--json"}} {
		r.ownproof(args...).exits(3).says("[redacted]").omits("glpat-")
	}
}

func TestGitleaksConfigCountsOnlyFromTheTarget(t *testing.T) {
	t.Parallel()
	const allowlist = "[allowlist]\npaths = ['^notes']\n"
	r := newRepo(t)
	r.git("switch", "-c", "topic")
	r.write(".gitleaks.toml", allowlist).write("notes.txt", fakeToken(1)).commit("Excuse my own token")
	r.ownproof("check").exits(3).says("gitlab-pat")

	r.git("switch", "main")
	r.write(".gitleaks.toml", allowlist).commit("Allow notes")
	r.git("push", "-q", "origin", "main")
	r.git("rebase", "-q", "main", "topic")
	if report := r.ownproof("check", "--json").report(checks.Pass); len(report.Skipped) != 1 {
		t.Errorf("the allowed file is not listed: %+v", report.Skipped)
	}
}

func TestWorkflowEditsNeedApprovalAndBumpsDoNot(t *testing.T) {
	t.Parallel()
	const (
		path     = ".github/workflows/ci.yml"
		workflow = "on: [push, issues]\npermissions: {}\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: someone/setup@v1\n"
	)
	r := newRepo(t)
	r.write(path, workflow).commit("Add CI")
	r.git("push", "-q", "origin", "main")
	r.git("switch", "-c", "topic")
	r.write(path, strings.Replace(workflow, "@v1", "@v2", 1)).commit("Bump")
	r.ownproof("check", "--json").report(checks.Pass)

	r.write(path, workflow+"      - run: echo '${{ github.event.issue.title }}'\n").commit("Greet")
	for _, f := range decode[document](r.ownproof("check", "--json").exits(3)).Findings {
		if f.Rule == "OWNPROOF-FLOW-003" && f.Effect == checks.EffectApproval && f.Line == 8 {
			return
		}
	}
	t.Error("the injection does not need approval")
}
