package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership/ownershiptest"
)

func TestTheMainJob(t *testing.T) {
	t.Parallel()
	r := adopted(t).risky()
	r.push("origin", "expiry").exits(1).says("next: ownproof test", "then: ownproof own")
	r.ownproof("test").exits(0)
	r.push("origin", "expiry").exits(1).says("next: ownproof own").omits("OWNPROOF-TEST-001")
	r.vouch().push("origin", "expiry").exits(0)

	laptop, server := decode[document](r.ownproof("check", "--json")), decode[document](r.server("expiry").exits(0))
	if laptop.EvaluationDigest == "" || laptop.EvaluationDigest != server.EvaluationDigest || laptop.PolicyDigest != server.PolicyDigest ||
		laptop.Envelope.Verdict != server.Envelope.Verdict {
		t.Errorf("laptop: %+v\nserver: %+v", laptop, server)
	}
	if o := server.Ownership; o.Status != checks.OwnershipPassed || o.Strength != checks.Declared || !slices.Equal(o.Owners, []string{"alice"}) {
		t.Errorf("ownership is %+v", o)
	}
	if strings.Contains(r.git("log", "--all", "--format=%s"), "evidence") {
		t.Error("evidence shows in the user's own history")
	}
}

func TestAnOrdinaryPushIsOneLineAndOneConnection(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	r.git("switch", "-qc", "docs")
	r.append("README.md", "More.\n").commit("Docs")
	trace := filepath.Join(r.home, "trace")
	out := r.with("GIT_TRACE="+trace).push("-q", "origin", "docs").exits(0)
	if lines := strings.Split(strings.TrimSpace(out.stdout+out.stderr), "\n"); len(lines) != 1 || !strings.Contains(lines[0], "pass docs") {
		out.fail("want one line")
	}
	log := (&repo{person: r.person, dir: r.home}).read("trace")
	if strings.Count(log, "built-in: git receive-pack") != 1 || strings.Contains(log, "upload-pack") {
		t.Errorf("a second connection was opened:\n%s", log)
	}
}

func TestPrePushSeesEveryRef(t *testing.T) {
	t.Parallel()
	leak := func(r *repo) {
		r.git("switch", "-qc", "leak")
		r.write("a.txt", fakeToken(1)).commit("Leak")
	}
	for name, stopped := range map[string]func(r *repo) []string{
		"the second of two branches": func(r *repo) []string {
			r.git("branch", "clean")
			leak(r)
			return []string{"origin", "clean", "leak"}
		},
		"a branch that is not checked out": func(r *repo) []string {
			leak(r)
			r.git("switch", "-q", "main")
			return []string{"origin", "leak"}
		},
		"an expression with spaces": func(r *repo) []string { leak(r); return []string{"origin", "leak@{0 seconds ago}:refs/heads/x"} },
		"a tag": func(r *repo) []string {
			leak(r)
			r.git("tag", "-am", "Release", "v1")
			return []string{"origin", "v1"}
		},
		"a tag's message":    func(r *repo) []string { r.git("tag", "-am", fakeToken(1), "v1"); return []string{"origin", "v1"} },
		"a commit's message": func(r *repo) []string { r.commit("Use " + fakeToken(1)); return nil },
		"a commit that a later one reverts": func(r *repo) []string {
			leak(r)
			r.git("revert", "--no-edit", "HEAD")
			return []string{"origin", "leak"}
		},
		"a force push": func(r *repo) []string {
			r.write("a.txt", fakeToken(1)).git("add", "-A")
			r.git("commit", "-q", "--no-verify", "--amend", "--no-edit")
			return []string{"--force"}
		},
		"to a URL":       func(r *repo) []string { leak(r); return []string{r.origin() + "/", "leak"} },
		"with --dry-run": func(r *repo) []string { leak(r); return []string{"--dry-run", "origin", "leak"} },
		"hidden by a graft": func(r *repo) []string {
			leak(r)
			r.git("revert", "--no-edit", "HEAD")
			r.write(".git/info/grafts", r.git("rev-parse", "HEAD")+" "+r.git("rev-parse", "main")+"\n")
			return []string{"origin", "leak"}
		},
		"over an unknown remote commit": func(r *repo) []string {
			other := r.clone(r.origin())
			other.commit("Elsewhere")
			other.push("-q").exits(0)
			r.write("a.txt", fakeToken(1)).commit("Leak")
			return []string{"--force"}
		},
		"old history to a new remote": func(r *repo) []string {
			r.write("a.txt", fakeToken(1)).commit("Leak")
			r.push("-q", "--no-verify").exits(0)
			r.git("remote", "add", "public", r.gitInit("--bare").dir)
			return []string{"public", "main"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := hooked(t)
			r.refuses(append([]string{"push"}, stopped(r)...)...)
		})
	}
}

func TestPrePushLetsHarmlessRefsThrough(t *testing.T) {
	t.Parallel()
	r := hooked(t)
	r.write("old.txt", fakeToken(1)).commit("Already out")
	r.push("-q", "--no-verify").exits(0)
	r.git("branch", "topic")
	r.git("tag", "-am", "Release", "v1")
	for _, args := range [][]string{{"origin", "topic", "v1"}, {"origin", ":topic"}, {r.origin() + "/", "main:refs/heads/copy"}, {}} {
		r.push(args...).exits(0).omits("SECRET")
	}
}

func TestFirstPushToAnEmptyRemote(t *testing.T) {
	t.Parallel()
	alice := newPerson(t, "alice")
	r := alice.gitInit()
	r.git("remote", "add", "origin", alice.gitInit("--bare").dir)
	r.write(ownershiptest.Path, ownershiptest.Before).write("old.txt", fakeToken(1)).commit("Risky, and from before")
	r.ownproof("init").exits(0)
	r.commit("Adopt")
	r.refuses("push", "origin", "main").omits("OWNPROOF-OWN")

	old := finding(t, r.ownproof("check", "--json").report(checks.Block).Findings, tokenRule)
	r.ownproof("allow", string(old.Fingerprint), "--reason", "revoked last year").exits(0)
	r.write(ownershiptest.Path, ownershiptest.After).commit("Risky, and since")
	r.push("origin", "main").exits(1).says("OWNPROOF-OWN-001").omits(tokenRule)
	r.git("checkout", "HEAD~", "--", ownershiptest.Path)
	r.commit("Not yet")
	r.push("origin", "main").exits(0)
}

func TestEvidenceTravelsOnlyWhenItShould(t *testing.T) {
	t.Parallel()
	r := adopted(t).risky().vouch()
	for _, flag := range []string{"--dry-run", "-nu"} {
		if r.push(flag, "origin", "expiry").exits(0); len(r.evidenceRefs()) > 0 {
			t.Fatalf("%s sent evidence", flag)
		}
	}
	r.push("--no-verify", "-u", "origin", "expiry").exits(0)
	r.server("expiry").report(checks.Block)
	r.push().exits(0).says("up-to-date", "sent new evidence")
	first := r.evidenceRefs()
	if r.push().exits(0); len(first) != 2 || !slices.Equal(first, r.evidenceRefs()) {
		t.Fatalf("want the same two refs, got %v then %v", first, r.evidenceRefs())
	}
	r.git("commit", "-q", "--amend", "-m", "Reworded")
	r.push("--force").exits(0)
	if now := r.evidenceRefs(); len(now) != 2 || slices.Contains(first, now[0]) || slices.Contains(first, now[1]) {
		t.Errorf("want %v superseded, got %v", first, now)
	}
}

func TestARemoteThatRefusesEvidence(t *testing.T) {
	t.Parallel()
	r := adopted(t).risky().vouch()
	r.git("--git-dir", r.origin(), "config", "receive.hideRefs", "refs/ownproof")
	r.push("origin", "expiry").exits(0).says("evidence was not sent", "--evidence FILE")
	r.server("expiry").report(checks.Block)
	file := filepath.Join(r.home, "evidence.tar.gz")
	r.ownproof("bundle", "-o", file).exits(0)
	r.server("expiry", "--evidence", file).exits(0)
}

func TestDraftsMayGoOutUnownedWhereTheConfigSaysSo(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	r.append(".ownproof/config.toml", "[ownership]\nlocal = \"warn\"\n").commit("Let drafts through")
	r.push("--no-verify").exits(0)
	r.risky().ownproof("test").exits(0)
	r.push("origin", "expiry").exits(0).says("cannot merge")
	r.push("origin", "expiry:main").exits(1)
	r.server("expiry").report(checks.Block)
}

func TestTheTargetIsFoundInOrder(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	r.push("-q", "origin", "main:develop", "main:parent").exits(0)
	r.git("switch", "-qc", "topic")
	target := func(want string, args ...string) {
		t.Helper()
		if got := decode[document](r.ownproof(append([]string{"check", "--json"}, args...)...)).Target; got != want {
			t.Errorf("the target is %q, want %q", got, want)
		}
	}
	target("origin/main")
	r.git("remote", "add", "upstream", r.origin())
	r.git("fetch", "-q", "upstream")
	target("upstream/main")
	r.write(".ownproof/config.toml", "target = \"develop\"\n"+r.read(".ownproof/config.toml")).commit("Merge into develop")
	target("upstream/main") // the change does not choose its own target
	r.push("-q", "--no-verify", "upstream", "HEAD:main").exits(0)
	target("upstream/develop")
	r.git("config", "branch.topic.ownproofTarget", "parent")
	target("upstream/parent")
	target("origin/main", "--base", "origin/main")
}

func TestABackportIsAlreadyOwned(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	r.push("-q", "origin", "main:release").exits(0)
	r.write(ownershiptest.Path, ownershiptest.After).commit("Expire sessions")
	r.push("-q", "--no-verify").exits(0)
	r.git("switch", "-qc", "backport", "origin/release")
	r.commit("Prepare")
	r.git("cherry-pick", "main")
	unowned := func() []string {
		return decode[document](r.ownproof("check", "--json", "--base", "origin/release")).Ownership.Unowned
	}
	if got := unowned(); len(got) != 0 {
		t.Errorf("unowned: %v", got)
	}
	r.write(secondRiskyPath, ownershiptest.After).commit("And more")
	if got := unowned(); !slices.Equal(got, []string{secondRiskyPath}) {
		t.Errorf("unowned: %v", got)
	}
}

func TestASecretInANameIsNotPrinted(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	r.git("switch", "-qc", "try/"+fakeToken(1))
	r.write("auth/"+fakeToken(2)+".go", ownershiptest.After).write("file,token="+fakeToken(3), fakeToken(3)).commit("Download")
	r.ownproof("check", "--json").omits("glpat-").report(checks.Block)
	r.ownproof("scan", "--color", "always").says(tokenRule).omits("glpat-")
	r.refuses("push", "origin", "HEAD")
}

func TestANewBranchToARemoteThatHasMoved(t *testing.T) {
	t.Parallel()
	r := hooked(t)
	r.write("a.txt", fakeToken(1)).commit("Leak, in private")
	r.push("-q", "--no-verify").exits(0)
	r.git("remote", "set-url", "origin", r.gitInit("--bare").dir)
	for range 2 {
		r.refuses("push", "origin", "main:refs/heads/public")
	}
}

// Without the target's name, a push straight to it would pass for one to a branch, which may lack an approval.
func TestAFailureToNameTheTargetStopsThePush(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	r.git("remote", "set-head", "origin", "main")
	before := r.git("rev-parse", "HEAD")
	after := r.append(".ownproof/config.toml", "# edited\n").commit("Edit the rules")
	flaky := r.folder().write("git", "#!/bin/sh\ncase \"$*\" in *--symbolic-full-name*) echo 'fatal: out of memory' >&2; exit 128;; esac\n"+
		"exec '"+orFatal(exec.LookPath("git"))(t)+"' \"$@\"\n")
	r.with("PATH="+flaky.dir).runInput("refs/heads/main "+after+" refs/heads/main "+before+"\n",
		"ownproof", "hook", "pre-push", "origin", r.origin()).exits(1).says("out of memory")
}
