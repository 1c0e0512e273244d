package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership/ownershiptest"
)

type auditDocument struct {
	Changes []struct {
		Commit, Evidence string
		Commits          int
		Verdict          checks.Verdict
		Signers          []string
	}
}

func TestAuditAndVerifyAcrossMergeStyles(t *testing.T) {
	t.Parallel()
	for name, merge := range map[string][][]string{
		"merge":  {{"merge", "--no-ff", "--no-edit", "origin/expiry"}},
		"squash": {{"merge", "--squash", "origin/expiry"}, {"commit", "-m", "Expire sessions (squashed)"}},
		"rebase": {{"cherry-pick", "main..origin/expiry"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			alice := adopted(t)
			bob := alice.join("bob", checks.Contributor)
			start := bob.git("rev-parse", "HEAD")
			bob.risky().append("README.md", "Sessions expire.\n").commit("Say so")
			bob.vouch().push("origin", "expiry").exits(0)

			forge := newPerson(t, "forge").clone(alice.origin())
			forge.write(secondRiskyPath, ownershiptest.After).commit("Slipped past")
			for _, args := range merge {
				forge.git(args...)
			}
			forge.push("origin", "main", ":expiry").exits(0)
			merged := forge.git("rev-parse", "HEAD")

			changes := decode[auditDocument](forge.run("ownproof-check", "audit", start+"..main", "--json").exits(3)).Changes
			if len(changes) != 2 || changes[0].Verdict.AtLeast(checks.NeedsApproval) || !slices.Equal(changes[0].Signers, []string{"bob"}) ||
				changes[1].Verdict != checks.Block || changes[1].Evidence != "none" {
				t.Fatalf("got %+v", changes)
			}
			for i, shard := range []string{"1/2", "2/2"} {
				part := decode[auditDocument](forge.run("ownproof-check", "audit", start+"..main", "--shard", shard, "--json")).Changes
				if len(part) != 1 || part[0].Commit != changes[i].Commit {
					t.Errorf("shard %s is %+v", shard, part)
				}
			}
			forge.ownproof("evidence", "prune").exits(0).says("Removed 0")
			if out := forge.folder().ownproof("verify", merged, "--remote", alice.origin()).says("signed by bob"); out.exit > 2 {
				out.fail("want it verified")
			}

			alice.git("pull", "-q")
			alice.ownproof("signer", "remove", "bob", "--compromised").exits(0)
			alice.commit("Revoke bob")
			alice.push("--no-verify").exits(0)
			alice.ownproof("verify", merged).exits(4).says("signed by bob", "since been revoked as compromised")
		})
	}
}

func TestPruneKeepsWhatIsOpenOrArchived(t *testing.T) {
	t.Parallel()
	r := adopted(t).risky().vouch()
	r.push("origin", "expiry").exits(0)
	archive := "refs/ownproof/merged/" + r.git("rev-parse", "main")
	r.git("--git-dir", r.origin(), "update-ref", archive, r.evidenceRefs()[0])
	r.ownproof("evidence", "prune").exits(0).says("Removed 0")
	r.push("origin", ":expiry").exits(0)
	if r.ownproof("evidence", "prune", "--dry-run").exits(0).says("Would remove 2"); len(r.evidenceRefs()) != 3 {
		t.Fatal("a dry run removed refs")
	}
	if r.ownproof("evidence", "prune").exits(0); !slices.Equal(r.evidenceRefs(), []string{archive}) {
		t.Errorf("left %v", r.evidenceRefs())
	}
}

func TestPreReceive(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	writeFile(t, filepath.Join(r.origin(), "hooks", "pre-receive"), "#!/bin/sh\nexec ownproof-check pre-receive --protect 'release/*'\n")
	r.risky().push("--no-verify", "origin", "expiry").exits(0)
	for _, branch := range []string{"main", "release/1"} {
		r.push("--no-verify", "origin", "expiry:refs/heads/"+branch).exits(1).says("OWNPROOF-OWN-001", "refused refs/heads/"+branch)
	}
	r.vouch().push("origin", "expiry:main").exits(0)

	archive := "refs/ownproof/merged/" + r.git("rev-parse", "HEAD")
	r.git("--git-dir", r.origin(), "update-ref", archive, r.evidenceRefs()[0])
	r.push("--no-verify", "origin", ":"+archive).exits(1).says("never replaced or removed")
	r.write("a.txt", fakeToken(1)).commit("Leak")
	for _, ref := range []string{"refs/heads/other", "refs/tags/v1", "refs/ownproof/x/y"} {
		r.refuses("push", "--no-verify", "origin", "HEAD:"+ref)
	}
}

func TestScanHistory(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	leak := r.write("a.txt", fakeToken(1)).commit("Leak")
	r.write("a.txt", "gone\n").commit("Remove")
	r.write("b.txt", "clean\n").commit("Later")
	if f := finding(t, r.ownproof("scan", "--history", "HEAD", "--json").report(checks.Block).Findings, tokenRule); string(f.Commit) != leak {
		t.Errorf("got %+v", f)
	}
	r.ownproof("scan", "--history", leak+"..").exits(0).says("2 commits")
	r.ownproof("scan").exits(0)
	r.write(".gitignore", "local/\n").write("local/a.txt", fakeToken(2))
	r.ownproof("scan").exits(0).says("local/: ignored by git")
	r.ownproof("scan", "--ignored").exits(3)
	r.ownproof("scan", "local").exits(3)
	r.push("-q").exits(0)
	shallow := r.clone("file://"+filepath.ToSlash(r.origin()), "--depth=1")
	if out := shallow.ownproof("scan", "--history", "HEAD").exits(2); !strings.Contains(out.stdout, "shallow") {
		out.fail("want the missing commits named")
	}
}
