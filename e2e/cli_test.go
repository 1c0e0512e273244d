package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/config"
)

func TestFlagsWorkAnywhereAndJSONIsAlwaysOneDocument(t *testing.T) {
	t.Parallel()
	r := hooked(t)
	outside := r.folder()
	for _, args := range [][]string{
		{"--json", "-C", r.dir, "--base", "HEAD~", "check"}, {"check", "--base=HEAD~", "-C", r.dir, "--json"}, {"-C", r.dir, "check", "--json", "--base", "HEAD~"},
	} {
		if report := decode[document](outside.ownproof(args...)); report.Commits != 1 || report.Schema != "ownproof/v1" {
			t.Errorf("%v gave %+v", args, report)
		}
	}
	for _, args := range [][]string{{}, {"chekc"}, {"check", "--nope"}, {"check", "extra"}, {"explain", "NOPE"}, {"signer"}, {"check", "-C", "absent"}, {"check", "--staged", "--worktree"}} {
		out := r.ownproof(append(args, "--json")...).exits(64)
		if doc := decode[document](out); doc.Envelope.Verdict != checks.Invalid || doc.Error.Message == "" || doc.Error.Hint == "" {
			out.fail("want a cause and a next step")
		}
	}
	outside.ownproof("-C", r.dir, "init").exits(0).says("next, in " + r.dir + ": ownproof check")
	r.ownproof("explain", "gate-001").exits(0).says("OWNPROOF-GATE-001", "Why")
	r.ownproof("signer", "add", "--help").exits(0).says("--role")
	r.ownproof("--version").exits(0).says("ownproof 0.")
	r.run("bash", "-c", `source <(ownproof completion bash); COMP_WORDS=(ownproof evidence pr); COMP_CWORD=2; _ownproof; echo "${COMPREPLY[@]}"`).exits(0).says("prune")
}

func TestPersonalSettingsFollowTheirOrder(t *testing.T) {
	t.Parallel()
	r := hooked(t).with("XDG_CONFIG_HOME=")
	color := func(r *repo, want string, args ...string) {
		t.Helper()
		if got := decode[struct{ Config config.Config }](r.ownproof(append(args, "config", "show", "--json")...)).Config.Output.Color; got != want {
			t.Errorf("color is %q, want %q", got, want)
		}
		if coloured := strings.Contains(r.ownproof(append(args, "check")...).stdout, "\x1b["); coloured != (want == "always") {
			t.Errorf("with %q, coloured is %v", want, coloured)
		}
	}
	color(r, "auto")
	userDir := map[string]string{"darwin": "Library/Application Support", "linux": ".config"}[runtime.GOOS]
	writeFile(t, filepath.Join(r.home, userDir, "ownproof", "config.toml"), "[output]\ncolor = \"always\"\n")
	color(r, "always")
	r.append(config.Path, "[output]\ncolor = \"never\"\n").commit("No colour")
	color(r, "always") // not merged yet
	r.push("--no-verify").exits(0)
	color(r, "never")
	color(r.with("OWNPROOF_COLOR=always"), "always")
	color(r.with("OWNPROOF_COLOR=always"), "never", "--color=never")
}

func TestConfigIsValidatedAndPreviewed(t *testing.T) {
	t.Parallel()
	r := adopted(t).risky()
	original := r.read(config.Path)
	r.ownproof("config", "validate").exits(0)
	r.write(config.Path, original+"[ownership]\nmdoe = 1\n").ownproof("config", "validate").exits(64).says(`unknown key "ownership.mdoe"`, "config.toml:")
	r.write(config.Path, "min_version = \"99.0.0\"\nfuture = 1\n").ownproof("config", "validate").exits(64).says("upgrade Ownproof").omits("future")
	r.write(config.Path, original+"[rules]\n\"OWNPROOF-OWN-001\" = \"warn\"\n\"OWNPROOF-TEST-001\" = \"warn\"\n")
	r.ownproof("check", "--config", config.Path).exits(2).says("a preview with the settings in")
	r.ownproof("check").exits(3)
}

func TestRepositoryPolicy(t *testing.T) {
	t.Parallel()
	r := hooked(t)
	judge := func(policy string) result {
		r.git("switch", "-q", "main")
		r.write(".ownproof/policy/a.cedar", policy).commit("Policy")
		r.push("-q", "--no-verify").exits(0)
		r.git("switch", "-qC", "topic")
		r.write("samples/a.txt", fakeToken(1)).commit("Sample")
		return r.ownproof("check")
	}
	const scope = `(principal, action == Action::"merge", resource)`
	judge(`@effect("warn") permit ` + scope + ` when { resource.path like "samples/*" };`).exits(2)
	judge(`permit (principal, action, resource);`).exits(3)
	judge(`permit ` + scope + `; @effect("approval") forbid ` + scope + `;`).exits(3).says("approval[")
	judge(`permit ` + scope + `; forbid ` + scope + ` when { 9223372036854775807 + 1 > 0 };`).exits(1).says("cannot be evaluated")
}

func TestAFilePastTheLimitNeedsApproval(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	if err := os.Truncate(filepath.Join(r.write("big.txt", "").dir, "big.txt"), checks.MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	if report := r.ownproof("scan", "--json").report(checks.NeedsApproval); len(report.Skipped) != 1 || !strings.Contains(report.Skipped[0].Reason, "100 MB") {
		t.Errorf("got %+v", report.Result)
	}
}

func TestHardSurroundings(t *testing.T) {
	t.Parallel()
	shared := adopted(t).risky().vouch()
	t.Run("no home folder", func(t *testing.T) {
		r := shared.in(t)
		homeless := r.with()
		homeless.env = slices.DeleteFunc(homeless.env, func(v string) bool { return strings.HasPrefix(v, "HOME=") || strings.HasPrefix(v, "AppData=") })
		homeless.ownproof("hook", "pre-commit").exits(0)
		homeless.ownproof("scan").exits(0)
		homeless.ownproof("check").says("HOME").omits("internal error")
	})
	t.Run("a closed pipe", func(t *testing.T) {
		r := shared.in(t)
		r.write("a.txt", fakeToken(1)).run("sh", "-c", `{ sleep 0.1; ownproof scan; echo "status $?" >&2; } | true`).says("status").omits("status 0", "status 2", "panic")
		r.run("rm", "a.txt")
	})
	t.Run("a full disk", func(t *testing.T) {
		r := shared.in(t)
		if runtime.GOOS != "linux" {
			t.Skip("needs /dev/full")
		}
		r.run("sh", "-c", "ownproof check --json >/dev/full").exits(1).says("cannot write the result")
		before := r.read(config.Path)
		r.run("sh", "-c", "trap '' XFSZ; ulimit -f 0; ownproof allow "+strings.Repeat("a", 40)+" --reason x").exits(1).says("cannot write")
		if r.read(config.Path) != before || r.git("status", "--porcelain") != "" {
			t.Error("a failed write left its mark")
		}
	})
	t.Run("eight worktrees at once", func(t *testing.T) {
		r := shared.in(t)
		var group sync.WaitGroup
		exits := make([]int, 8)
		for i := range exits {
			linked, branch := r.folder(), "side"+string(rune('a'+i))
			r.git("worktree", "add", "-q", "-b", branch, linked.dir)
			group.Go(func() {
				exits[i] = linked.run("sh", "-c", "echo "+branch+" >>README.md && git commit -qam Docs && ownproof test && git push -q origin HEAD").exit
			})
		}
		if group.Wait(); slices.Max(exits) != 0 || len(r.evidenceRefs()) != 16 {
			t.Errorf("exits %v, refs %v", exits, r.evidenceRefs())
		}
		r.ownproof("report").exits(0)
	})
	t.Run("a kill in the middle of a push", func(t *testing.T) {
		r := shared.in(t)
		hook := filepath.Join(r.origin(), "hooks", "pre-receive")
		writeFile(t, hook, "#!/bin/sh\nkill -9 $(cat '"+r.home+"/pid')\nexit 1\n")
		r.run("sh", "-c", `echo $$ >"$HOME/pid"; exec ownproof evidence push`).exits(-1)
		r.run("rm", hook)
		r.push("origin", "expiry").exits(0)
		r.server("expiry").exits(0)
	})
}
