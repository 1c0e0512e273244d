package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
)

// fetcherBranch returns a branch off a target that holds a module, its importer and a test.
func fetcherBranch(t *testing.T, config string) *repo {
	t.Helper()
	r := newRepo(t)
	r.write("shop/__init__.py", "").write("shop/fetch.py", "def fetch(url):\n    return get(url)\n")
	r.write("shop/web.py", "from .fetch import fetch\n")
	r.write("tests/test_web.py", "from shop import web\n\ndef test_fetch():\n    assert web.fetch('a') == 'b'\n")
	if config != "" {
		r.write(".ownproof/config.toml", config)
	}
	r.commit("Add the shop")
	r.git("push", "-q", "origin", "main")
	r.git("checkout", "-q", "-b", "topic")
	return r
}

func TestPatchExplainsRiskAndReach(t *testing.T) {
	t.Parallel()
	r := fetcherBranch(t, "")
	r.write("shop/fetch.py", "def fetch(url):\n    # never verify=False\n    return get( url )\n").commit("Comment")
	r.ownproof("patch").exits(0).says("low (score 0)").omits("blast radius")

	r.write("shop/fetch.py", "def fetch(url):\n    return get(url, verify=False)\n")
	r.ownproof("patch", "--worktree").exits(2).says("medium", "(verify false) in fetch", "shop/fetch.py:2", "OWNPROOF-TEST-030", "shop/web.py", "inferred")
	r.commit("Trust everyone")
	got := decode[checks.PatchReport](r.ownproof("patch", "--json").exits(2))
	if b := got.BlastRadius; b == nil || !slices.Equal(b.Importers, []string{"shop/web.py"}) || !slices.Equal(b.Tests, []string{"tests/test_web.py"}) {
		t.Errorf("blast radius: %+v", b)
	}
	if whole := r.ownproof("check", "--json").report(checks.Block); whole.Risk.Score != got.Risk.Score {
		t.Errorf("check scores %d, patch %d", whole.Risk.Score, got.Risk.Score)
	}
	r.ownproof("patch", "--json", "--no-blast-radius").exits(2).omits("blast_radius")
}

func TestRiskSettingsComeFromTheTarget(t *testing.T) {
	t.Parallel()
	r := fetcherBranch(t, "[risk]\nextensions = { \".dose\" = \"python\" }\n[risk.domains.dosing]\nterms = [\"dose_rate\"]\npoints = 60\n")
	r.write("pump.dose", "maxDoseRate = 9\n").write(".ownproof/config.toml", "[risk]\ngenerated_patterns = [\"**\"]\n").commit("Raise the dose")
	if risk := decode[checks.PatchReport](r.ownproof("patch", "--json")).Risk; risk.Level != checks.High || risk.Reasons[0].Domain != "dosing" {
		t.Errorf("%+v", risk)
	}
}

func TestASkippedTestNeedsApproval(t *testing.T) {
	t.Parallel()
	r := fetcherBranch(t, "")
	r.write("tests/test_web.py", "from shop import web\n\n@pytest.mark.skip\ndef test_fetch():\n    assert web.fetch('a') == 'b'\n").commit("Go green")
	r.ownproof("check").exits(3).says("OWNPROOF-TEST-011", "tests/test_web.py:3", "ownproof approve")
	r.git("reset", "-q", "--hard", "origin/main")
	r.git("mv", "tests/test_web.py", "tests/test_fetch.py")
	r.commit("Rename")
	r.ownproof("check").exits(0)
}

func TestBlastRadiusReachesTheQuizAndTheServersSummary(t *testing.T) {
	t.Parallel()
	r := fetcherBranch(t, "")
	summary := func(exit int) string {
		reports := tempDir(t)
		serverCheck(r, "--base", "origin/main", "--head", "HEAD", "--reports", reports).exits(exit)
		return (&repo{person: r.person, dir: reports}).read("summary.md")
	}
	r.write("shop/fetch.py", "def fetch(url):\n    return get(url.strip())\n").commit("Trim")
	if page := summary(0); strings.Contains(page, "Blast radius") {
		t.Errorf("at low risk:\n%s", page)
	}

	r.write("shop/fetch.py", "def fetch(url):\n    return get(url, verify=False)\n").commit("Trust everyone")
	const line = "**Blast radius** (inferred): changes `fetch`; imported by `shop/web.py`; reached by the tests in `tests/test_web.py`"
	if page := summary(3); !strings.Contains(page, line) {
		t.Errorf("summary:\n%s", page)
	}
	prompt := orFatal(os.ReadFile(r.ownStatus(checks.OwnershipNeedsQuestions, 3).PromptPath))(t)
	const section = "Blast radius (inferred):\n- changes fetch\n- imported by shop/web.py\n- reached by the tests in tests/test_web.py\n"
	if !strings.Contains(string(prompt), section) {
		t.Errorf("prompt:\n%s", prompt)
	}
}
