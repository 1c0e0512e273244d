package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership/ownershiptest"
)

// selfApproved pushes a branch on which mallory has made herself a maintainer, and approved that.
func selfApproved(r *repo, branch string) *repo {
	r.t.Helper()
	mallory := r.join("mallory", "")
	mallory.git("switch", "-qc", branch)
	mallory.ownproof("signer", "add", "--role", "maintainer").exits(0)
	mallory.ownproof("signer", "remove", "alice").exits(0)
	mallory.commit("Enrol")
	mallory.push("--no-verify", "origin", branch).exits(0)
	mallory.append(".ownproof/config.toml", "# Mine.\n").commit("Edit the rules")
	mallory.git("remote", "rename", "origin", "away")
	mallory.git("remote", "add", "origin", mallory.gitInit("--bare").dir)
	mallory.push("--no-verify", "origin", branch+":main").exits(0)
	mallory.ownproof("approve", "--base", "away/main", "--remote", "away", "--reason", "trust me").exits(0).says("Sent")
	mallory.push("--no-verify", "away", branch+":refs/heads/later").exits(0)
	return mallory
}

func TestTheServerNeverTakesTheChangeForItsTarget(t *testing.T) {
	t.Parallel()
	shared := adopted(t)
	main := shared.git("rev-parse", "main")
	selfApproved(shared, "master")
	runner := func(t *testing.T, args ...string) *repo {
		return newPerson(t, "runner").clone(shared.origin(), args...)
	}
	t.Run("a clone of one branch", func(t *testing.T) {
		clone := runner(t, "--single-branch", "--branch", "later")
		serverCheck(clone).says("set-branches --add origin main").report(checks.Error)
		clone.ownproof("check").exits(1)
		serverCheck(clone, "--base", main).report(checks.NeedsApproval)
	})
	t.Run("a commit and no refs", func(t *testing.T) {
		clone := newPerson(t, "runner").gitInit()
		clone.git("fetch", "-q", shared.origin(), "later")
		clone.git("switch", "-q", "--detach", "FETCH_HEAD")
		serverCheck(clone).says("--base").report(checks.Invalid)
	})
	t.Run("a branch with a usual name", func(t *testing.T) {
		clone := runner(t, "--no-checkout")
		clone.git("remote", "set-head", "origin", "--delete")
		clone.git("update-ref", "-d", "refs/remotes/origin/main")
		serverCheck(clone, "--base", main, "--head", "origin/later").report(checks.NeedsApproval)
	})
	t.Run("a tag named like the target", func(t *testing.T) {
		clone := runner(t)
		clone.git("tag", "origin/main", "origin/later")
		serverCheck(clone, "--base", "origin/main", "--head", "origin/later").report(checks.NeedsApproval)
	})
	t.Run("a bare clone", func(t *testing.T) {
		clone := runner(t, "--bare")
		clone.git("branch", "-m", "main", "production")
		serverCheck(clone, "--head", "later").report(checks.NeedsApproval)
	})
}

func TestAnUnusualDefaultBranchIsAskedFor(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	r.git("--git-dir", r.origin(), "branch", "-m", "main", "production")
	r.git("branch", "-m", "production")
	r.git("fetch", "-q", "--prune")
	r.git("remote", "set-head", "origin", "--delete")
	r.risky().push("--no-verify", "origin", "expiry").exits(0)
	if got := r.ownproof("check", "--json").report(checks.Block).Target; got != "origin/production" {
		t.Errorf("the target is %q", got)
	}
}

func TestASubfolderGivesTheSameVerdict(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	below := &repo{person: r.person, dir: filepath.Join(r.dir, "admin")}
	r.git("branch", "release")
	r.write(ownershiptest.Path, ownershiptest.After).commit("Expire sessions")
	r.git("remote", "remove", "origin")
	below.ownproof("check", "--json").says("OWNPROOF-OWN-001").report(checks.Block)

	r.git("switch", "-qc", "backport", "release")
	r.commit("Prepare")
	r.git("cherry-pick", "main")
	below.ownproof("check", "--json", "--base", "release").says("already on the default branch")
}

func TestANewTargetBranchIsNoFirstPush(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	r.write(".ownproof/config.toml", "target = \"develop\"\n"+r.read(".ownproof/config.toml")).commit("Merge into develop")
	r.push("-q", "--no-verify").exits(0)
	r.git("switch", "-qc", "develop")
	r.append(".ownproof/config.toml", "[ownership]\nmode = \"report_only\"\n").commit("Loosen")
	r.ownproof("check", "--json").report(checks.NeedsApproval)
	r.push("origin", "develop").exits(1).says("OWNPROOF-GATE-001")
}

func TestTrackingRefsDoNotSpeakForAnotherURL(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{"a new URL": {"set-url", "origin"}, "a second URL": {"set-url", "--add", "origin"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := hooked(t)
			r.write("a.txt", fakeToken(1)).commit("Leak")
			r.push("-q", "--no-verify").exits(0)
			r.git(append(append([]string{"remote"}, args...), r.gitInit("--bare").dir)...)
			r.refuses("push", "origin", "main")
		})
	}
}

func TestWhatHasMergedMayBeCopiedToAnotherRemote(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	r.git("remote", "add", "deploy", r.gitInit("--bare").dir)
	r.push("deploy", "main").exits(0)
	r.write(ownershiptest.Path, ownershiptest.After).commit("Expire sessions")
	r.push("deploy", "main").exits(1)
	r.push("--no-verify", "origin", "main").exits(0)
	r.push("deploy", "main").exits(0)
}

func TestPreReceiveGuardsMainWhenHEADNamesNoBranch(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	r.git("--git-dir", r.origin(), "symbolic-ref", "HEAD", "refs/heads/master")
	writeFile(t, filepath.Join(r.origin(), "hooks", "pre-receive"), "#!/bin/sh\nexec ownproof-check pre-receive\n")
	r.risky().push("--no-verify", "origin", "expiry:main").exits(1).says("OWNPROOF-OWN-001")
	r.push("--no-verify", "origin", ":main").exits(1).says("never removed")
}

func TestRulesThatWouldGoUnreadAreInvalid(t *testing.T) {
	t.Parallel()
	link := func(r *repo, path string) {
		blob := strings.TrimSpace(r.runInput("../elsewhere", "git", "hash-object", "-w", "--stdin").stdout)
		r.git("rm", "-rq", "--cached", "--ignore-unmatch", path)
		r.git("update-index", "--add", "--cacheinfo", "120000,"+blob+","+path)
	}
	const policy = "@id(\"one\") forbid (principal, action == Action::\"merge\", resource) when { resource.path == \"x\" };\n"
	for name, stage := range map[string]func(r *repo){
		"a linked folder":        func(r *repo) { link(r, ".ownproof") },
		"a linked policy folder": func(r *repo) { link(r, ".ownproof/policy") },
		"one id in two files": func(r *repo) {
			r.write(".ownproof/policy/a.cedar", policy).write(".ownproof/policy/b.cedar", policy).git("add", "-A")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := hooked(t)
			stage(r)
			r.git("commit", "-q", "--no-verify", "-m", "Move the rules")
			r.ownproof("check", "--json").says("OWNPROOF-GATE-002").report(checks.Block)
			r.push("-q", "--no-verify").exits(0)
			r.write("notes.txt", "two\n").git("commit", "-q", "--no-verify", "-m", "Notes", "notes.txt")
			r.ownproof("check", "--json").report(checks.Invalid)
		})
	}
}

func TestBrokenSignersOpenNoOtherBranch(t *testing.T) {
	t.Parallel()
	r := hooked(t)
	r.push("-q", "origin", "main:release").exits(0)
	r.append(".ownproof/signers.toml", "[[").commit("Slip")
	r.push("-q", "--no-verify").exits(0)
	r.git("switch", "-qc", "loosen", "origin/release")
	r.append(".ownproof/config.toml", "[ownership]\nmode = \"report_only\"\n").commit("Loosen")
	r.ownproof("check", "--json", "--base", "origin/release").report(checks.Invalid)
}

func TestABloblessCloneFetchesOnce(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	r.git("--git-dir", r.origin(), "config", "uploadpack.allowFilter", "true")
	r.git("switch", "-qc", "many")
	for _, name := range strings.Fields("a b c d e f g h") {
		r.write(name+".txt", name).commit("Add " + name)
	}
	r.push("-q", "--no-verify", "origin", "many").exits(0)
	clone, trace := r.clone("file://"+filepath.ToSlash(r.origin()), "--filter=blob:none"), filepath.Join(r.home, "trace")
	clone.with("GIT_TRACE="+trace).ownproof("check", "--offline", "--head", "origin/many").exits(0)
	if log, _ := os.ReadFile(trace); strings.Count(string(log), "built-in: git upload-pack") != 1 {
		t.Errorf("want one fetch, got %d", strings.Count(string(log), "built-in: git upload-pack"))
	}
}

func TestCrissCrossMergesHideNothingAndAddNothing(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	paths := []string{ownershiptest.Path, secondRiskyPath}
	for i, branch := range []string{"one", "two"} {
		r.git("switch", "-qc", branch, "main")
		r.write(paths[i], ownershiptest.After).commit("Expire sessions")
	}
	r.git("switch", "-q", "main")
	r.git("merge", "-q", "--no-ff", "--no-edit", "one", "two")
	r.push("-q", "--no-verify").exits(0)
	r.git("switch", "-q", "two")
	r.git("merge", "-q", "--no-edit", "one")
	r.append("README.md", "More.\n").commit("Docs")
	if files := r.ownproof("check", "--json").report(checks.Pass).Files; files != 1 {
		t.Errorf("%d files changed, want the README alone", files)
	}
	for _, path := range paths {
		r.write(path, ownershiptest.Before).commit("Undo")
		if files := decode[document](r.ownproof("check", "--json").says(path)).Files; files != 2 {
			t.Errorf("%d files changed, want %s too", files, path)
		}
		r.git("reset", "-q", "--hard", "HEAD~")
	}
}
