package e2e

import (
	"testing"

	"github.com/ownproof/ownproof/checks"
)

func TestARefusedPushLeavesTheBranchItsEvidence(t *testing.T) {
	t.Parallel()
	r := adopted(t).risky().vouch()
	r.push("origin", "expiry").exits(0)
	r.git("--git-dir", r.origin(), "config", "receive.denyNonFastForwards", "true")
	r.append("README.md", "More.\n").git("commit", "-qa", "--amend", "-m", "Reworded")
	r.ownproof("test").exits(0)
	r.push("--force", "origin", "expiry").exits(1).says("non-fast-forward")
	r.ownproof("evidence", "push").exits(0)
	r.server("expiry").exits(0)

	r.git("--git-dir", r.origin(), "config", "receive.denyNonFastForwards", "false")
	r.push("--force", "origin", "expiry").exits(0)
	r.git("commit", "-q", "--amend", "-m", "Reworded again")
	if r.push("--force", "origin", "expiry").exits(0); len(r.evidenceRefs()) != 2 {
		t.Errorf("left %v", r.evidenceRefs())
	}
}

func TestAnIdlePushNeverTakesEvidenceAway(t *testing.T) {
	t.Parallel()
	r := adopted(t).risky().vouch()
	r.push("-u", "origin", "expiry").exits(0)
	r.git("switch", "-qc", "other", "main")
	r.append("util.go", "// Other work.\n").commit("Other work")
	r.run("sh", "-c", "for i in $(seq 33); do ownproof test || exit; done").exits(0)
	r.git("switch", "-q", "expiry")
	r.push().exits(0)
	r.server("expiry").exits(0)
}

func TestPruneKeepsTheApprovalOfARequestThatHasMovedOn(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	bob := newPerson(t, "bob").clone(r.origin())
	bob.append(".ownproof/config.toml", "# A note.\n").commit("Annotate")
	bob.push("-q", "origin", "HEAD:refs/pull/1/head").exits(0)
	r.git("fetch", "-q", "origin", "pull/1/head")
	r.ownproof("approve", "--head", "FETCH_HEAD", "--reason", "only a comment").exits(0)
	bob.append("README.md", "More.\n").commit("Docs")
	bob.push("-q", "origin", "HEAD:refs/pull/1/head").exits(0)
	r.ownproof("evidence", "prune").exits(0).says("Removed 0")
	serverCheck(bob, "--base", "origin/main").report(checks.Pass)
}
