//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/timeline"
	"github.com/ownproof/ownproof/ledger/bundle"
)

const journalPath = ".git/ownproof/ledger/journal"

// agentSession is a branch on which an agent that may run `npm test` has made four calls.
func agentSession(t *testing.T) *repo {
	t.Helper()
	r := newRepo(t)
	r.git("switch", "-qc", "topic")
	r.write(".claude/settings"+".json", `{"permissions":{"allow":["Bash(npm test)"]}}`).commit("Allow the tests")
	hookAgent(r, 0, "npm test").exits(0)
	hookAgent(r, 0, "curl 'https://internal.test/<script>\x1b[2J'").exits(0)
	hookAgent(r, 0, "git commit --no-verify").exits(2)
	r.ownproof("run", "--", "false").exits(1)
	return r
}

func TestReportShowsAndFiltersTheTimeline(t *testing.T) {
	t.Parallel()
	newRepo(t).ownproof("report").exits(0).says("empty")
	r := agentSession(t)
	r.ownproof("report").exits(0).says("npm test", "denied", "exit 1", "!internal.test", "chain verified: 5 events").omits("\x1b", "!npm")
	for filter, want := range map[string]int{
		"--decision deny": 1, "--agent claude": 3, "--capability git": 1, "--branch main": 0, "--kind test": 0, "--since 1h": 4, "--limit 2": 2,
	} {
		out := r.ownproof(append([]string{"report", "--json"}, strings.Fields(filter)...)...).exits(0)
		if got := len(decode[timeline.Timeline](out).Events); got != want {
			t.Errorf("%s: %d events", filter, got)
		}
	}
	r.ownproof("report", "--decision", "denied").exits(64)

	r.ownproof("report", "--html", "page.html").exits(0)
	page := r.read("page.html")
	for _, part := range []string{"Supply chain", "Capabilities", "Actions", "Tests", "Ownership", "&lt;script&gt;"} {
		if !strings.Contains(page, part) {
			t.Errorf("the page lacks %s", part)
		}
	}
	if strings.Contains(page, "<script") || strings.Contains(page, "src=") {
		t.Error("the page runs or loads something")
	}
}

func TestReportFindsTampering(t *testing.T) {
	t.Parallel()
	r := agentSession(t)
	intact := r.read(journalPath)
	lines := strings.SplitAfter(intact, "\n")
	for _, tampered := range []string{
		strings.Replace(intact, `"denied"`, `"passed"`, 1),
		strings.Join(slices.Delete(slices.Clone(lines), 2, 3), ""),
		lines[1] + lines[0] + strings.Join(lines[2:], ""),
		lines[0] + lines[2] + lines[1] + strings.Join(lines[3:], ""),
	} {
		r.write(journalPath, tampered).ownproof("report").exits(4).says("damaged", "--set-aside")
	}
	r.ownproof("report", "--set-aside").exits(0).says("set aside")
	if kept, _ := filepath.Glob(filepath.Join(r.dir, ".git/ownproof/ledger/damaged-*/journal")); len(kept) != 1 {
		t.Errorf("kept %v", kept)
	}
}

func TestACallSeenTwiceIsRecordedOnce(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	// Cursor runs its own hook and Claude Code's side by side.
	var hooks []*os.Process
	for _, dialect := range dialects[3:5] {
		cmd := r.command("ownproof", "hook", "agent", "--agent", dialect.agent)
		cmd.Stdin = strings.NewReader(fmt.Sprintf(dialect.payload, `"make"`))
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		hooks = append(hooks, cmd.Process)
	}
	for _, hook := range hooks {
		orFatal(hook.Wait())(t)
	}
	r.ownproof("report").exits(0).says("chain verified: 1 event,")
}

func TestEvidenceCarriesWhatWasUsedAndPinsTheLedger(t *testing.T) {
	t.Parallel()
	r := withSuites(t, suiteTable("unit", "true", ""))
	r.write("app.go", "package app\n\nfunc F() int { return 1 }\n").commit("Add F")
	hookAgent(r, 0, "curl https://internal.test").exits(0)
	r.ownproof("test")
	before := filepath.Join(tempDir(t), "state")
	state, file := filepath.Join(r.dir, ".git", "ownproof"), filepath.Join(tempDir(t), "evidence.json")
	if err := os.CopyFS(before, os.DirFS(state)); err != nil {
		t.Fatal(err)
	}
	r.ownproof("bundle", "-o", file).exits(0)
	claims := orFatal(bundle.Verify(orFatal(os.ReadFile(file))(t), bundle.Trust{}))(t).Claims
	if !slices.Contains(claims.Observed, checks.Capability{Kind: checks.NetworkConnect, Resource: "other machines", Strength: checks.Brokered, Undeclared: true}) {
		t.Errorf("observed %+v", claims.Observed)
	}
	r.ownproof("report", "--evidence", file).exits(0).says("1 signed head")

	if err := errors.Join(os.RemoveAll(state), os.Rename(before, state)); err != nil {
		t.Fatal(err)
	}
	r.ownproof("report", "--evidence", file).exits(4).says("no longer holds")
}
