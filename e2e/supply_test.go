package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
)

// lockedProject writes an npm project in which alpha, at that version, needs bravo with that hash.
func lockedProject(r *repo, version, hash string) *repo {
	return r.write("package.json", fmt.Sprintf(`{"name": "app", "dependencies": {"alpha": "^%s"}}`, version)).
		write("package-lock.json", fmt.Sprintf(`{"lockfileVersion": 3, "packages": {
"": {"dependencies": {"alpha": "^%[1]s"}},
"node_modules/alpha": {"version": "%[1]s", "dependencies": {"bravo": "2"}, "resolved": "https://registry.npmjs.org/alpha/-/alpha-%[1]s.tgz"},
"node_modules/bravo": {"version": "2.0.0", "integrity": "sha512-%[2]s=="}}}`, version, strings.Repeat(hash, 86)))
}

// agentProject adds one of everything that is not a package.
func agentProject(r *repo) *repo {
	return r.write(".github/workflows/ci.yml", "on: push\njobs:\n  a:\n    steps:\n      - uses: o/act@"+strings.Repeat("a", 40)+" # v1.0.0\n").
		write(".mcp.json", `{"mcpServers": {
"files": {"command": "npx", "args": ["-y", "@o/files@1.2.3", "."]},
"remote": {"type": "http", "url": "https://user:hunter2@mcp.example.com/s/Zm9vYmFyMTIzNDU2Nzg5/mcp?key=hunter2"}}}`).
		write(".cursor/mcp.json", `{"mcpServers": {"files": {"command": "uvx", "args": ["other-files"]}}}`).
		write(".claude/skills/review/SKILL.md", "---\nname: review\ndescription: Reviews.\nallowed-tools: Bash(git diff:*)\n---\nRead the diff.\n").
		write("train.py", `Model.from_pretrained("org/model")`+"\n")
}

func TestDependencyBumpPassesAndTamperingDoesNot(t *testing.T) {
	t.Parallel()
	r := lockedProject(newRepo(t), "1.0.0", "A")
	r.commit("Add dependencies")
	r.git("push", "-q", "origin", "main")
	r.git("switch", "-qc", "bump")
	lockedProject(r, "1.1.0", "A").commit("Bump alpha")
	r.ownproof("check").exits(0).says("upgraded alpha 1.0.0 → 1.1.0")

	lockedProject(r, "1.1.0", "Q").commit("Tidy")
	findings := r.ownproof("check", "--json").exits(3).report(checks.NeedsApproval).Findings
	if len(findings) != 1 || findings[0].Rule != "OWNPROOF-SUPPLY-001" || findings[0].Line != 4 {
		t.Errorf("findings: %+v", findings)
	}
}

func TestSBOM(t *testing.T) {
	t.Parallel()
	r := agentProject(lockedProject(newRepo(t), "1.0.0", "A")).write(".gitignore", "package-lock.json\nbuild\n").
		write("build/requirements.txt", "ignored==1\n").with("SOURCE_DATE_EPOCH=86400")
	r.git("submodule", "add", "-q", r.origin(), "lib")
	for _, format := range []string{"cyclonedx", "spdx"} {
		printed := r.ownproof("sbom", "--format", format).exits(0).omits("hunter2", "Zm9vYmFy", "ignored").
			says("1970-01-02T00:00:00Z", "pkg:npm/bravo@2.0.0", "pkg:npm/%40o/files@1.2.3", "pkg:pypi/other-files", "pkg:huggingface/org/model",
				"pkg:github/o/act@aaaa", `"review"`, "mcp.example.com", "pkg:generic/lib@"+r.git("rev-parse", "HEAD"))
		r.ownproof("sbom", "--format", format, "-o", "build/sbom.json").exits(0).says("Wrote 11 components")
		if printed.stdout != r.read("build/sbom.json") {
			t.Errorf("two runs gave different %s", format)
		}
	}
	if reply := decode[struct{ SBOM struct{ SpecVersion string } }](r.ownproof("sbom", "--json").exits(0)); reply.SBOM.SpecVersion != "1.6" {
		t.Errorf("--json gave %+v", reply)
	}
	r.ownproof("sbom", "--format", "xml").exits(64)
	r.with("SOURCE_DATE_EPOCH=today").ownproof("sbom").exits(64).says("SOURCE_DATE_EPOCH")
	r.write("package-lock.json", "{\n<<<<<<< HEAD\n").ownproof("sbom").exits(2).says("package-lock.json:2", "merge conflict", `"incomplete"`)
}

func TestProvenance(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.git("switch", "-qc", "feature")
	lockedProject(r, "1.0.0", "A").commit("Bring in alpha")
	r.git("switch", "-q", "main")
	r.git("merge", "-q", "--no-ff", "-m", "Merge", "feature")
	for minor := range 6 {
		lockedProject(r, fmt.Sprintf("1.%d.1", minor), "A").commit(fmt.Sprint("Bump ", minor))
	}
	agentProject(r).commit("Set up agents")

	r.ownproof("provenance", "explain", "bravo").exits(0).omits("Bump").
		says("package.json:1 → alpha 1.5.1 → bravo 2.0.0", "Bring in alpha", "yes, by 1 digest", "(declared, package-lock.json:4)")
	r.ownproof("provenance", "explain", "pkg:npm/alpha").exits(0).says("Bring in alpha", "Bump 5")
	r.ownproof("provenance", "explain", "review").exits(0).says("skill", "git diff", "Set up agents")
	r.ownproof("provenance", "explain", "files").exits(0).says("conflict: npx", "conflict: uvx", "process.exec", "Set up agents")
	r.ownproof("provenance", "explain", "remote").exits(0).says("a service can change").omits("hunter2", "Zm9vYmFy")
	r.ownproof("provenance", "explain", "org/model").exits(0).says("no: it follows the latest")
	r.ownproof("-C", ".claude", "provenance", "explain", "skills/review/SKILL.md").exits(0).says("part of skill review")
	r.ownproof("provenance", "explain", "alph").exits(64).says("similar names: alpha")

	r.write("package.json", `{"dependencies": {"alpha": "^2"}}`).write("requirements.txt", "New_Thing==1\n")
	r.ownproof("provenance", "explain", "alpha").exits(0).says("conflict: 1.5.1", "conflict: ^2")
	r.ownproof("provenance", "explain", "new.thing", "--json").exits(0).says("not committed yet")
	r.clone("file://"+r.dir, "--depth=1").ownproof("provenance", "explain", "bravo").exits(0).says("this clone is shallow")

	github := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"archived": true, "sha": "bbbbbbb"}`)
	}))
	defer github.Close()
	r.with("OWNPROOF_GITHUB_API_URL="+github.URL).ownproof("provenance", "explain", "o/act", "--online").exits(0).says("archived", "conflict: bbbbbbb")
}
