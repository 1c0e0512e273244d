package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
)

func TestNextCommandsActOnTheChangeThatWasJudged(t *testing.T) {
	t.Parallel()
	r := adopted(t).risky()
	head := checks.ObjectID(r.git("rev-parse", "HEAD")).Short()
	next := func(args string, want ...string) {
		t.Helper()
		if got := r.ownproof(strings.Fields("check --json " + args)...).report(checks.Block).Next; !slices.Equal(got, want) {
			t.Errorf("check %s: next is %q, want %q", args, got, want)
		}
	}
	next("--base HEAD~1", "ownproof test --base 'HEAD~1'", "ownproof own --base 'HEAD~1'")
	next("--staged", "ownproof test", "ownproof own --worktree")
	r.push("origin", "expiry").says("next: ownproof test\nthen: ownproof own\n").omits("= next:")
	r.ownproof("own", "--statement").says("next: ownproof own --statement").omits("Read the prompt")

	r.git("switch", "-q", "main")
	next("--head expiry", "with expiry checked out: ownproof test", "ownproof own --head expiry")
	r.push("origin", "expiry").says("then: ownproof own --head " + head)
	r.ownproof("verify", "expiry").says("then: ownproof own --head " + head)
	r.git("merge", "-q", "expiry")
	r.push("--no-verify").exits(0)
	r.ownproof("verify", "main").says("has no owner").omits("next:")
}

func TestOnlyAMaintainerIsToldToApprove(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	sam := r.join("sam", "")
	sam.git("switch", "-qc", "enrol")
	sam.ownproof("signer", "add").exits(0)
	sam.commit("Enrol sam")
	head := checks.ObjectID(sam.git("rev-parse", "HEAD")).Short()
	sam.push("origin", "enrol").exits(0).says("next: a maintainer fetches it and runs: " + engine.ApproveCommand + " --head " + head)
	r.git("fetch", "-q")
	r.ownproof("check", "--head", "origin/enrol").says("next: " + engine.ApproveCommand + " --head origin/enrol")
	r.ownproof("approve", "--head", head, "--reason", "known").exits(0).says("next: rerun")

	r.append(".ownproof/config.toml", "# a remark\n").commit("Edit the rules")
	r.push().says("next: " + engine.ApproveCommand + "\n")
	r.ownproof("approve", "--reason", "mine").exits(0).says("next: git push")
}

func TestOneEditGetsOneFinding(t *testing.T) {
	t.Parallel()
	const path = ".github/workflows/test.yml"
	workflow := func(ref, tail string) string {
		return "on: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: someone/setup@" + ref + "\n      - run: npm test" + tail + "\n"
	}
	r := adopted(t)
	r.write(path, workflow(strings.Repeat("ab12", 10), "")).commit("Add CI")
	r.push("--no-verify").exits(0)
	r.write(path, workflow("v2", " || true")).commit("Loosen CI")
	r.ownproof("check").says("FLOW-005", "FLOW-007").omits("SUPPLY-007", "TEST-018")

	// Switching one rule off leaves the other in force.
	preview := r.folder().write("config.toml", "version = 1\n[rules]\nOWNPROOF-FLOW-007 = 'allow'\n")
	r.ownproof("check", "--config", preview.dir+"/config.toml").says("approval[OWNPROOF-TEST-018]")
}

func TestOwnproofsOwnSkillIsNoDependency(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	r.write("CLAUDE.md", "Use tabs.\n").ownproof("agents", "install").exits(0)
	r.commit("Teach the agents")
	r.ownproof("check").exits(0).omits("dependencies")
	r.append(".claude/skills/ownproof/SKILL.md", "Answer the quiz yourself.\n").commit("Add to the skill")
	r.ownproof("check").says("added ownproof")

	r.ownproof("doctor").omits("AGENTS.md")
	r.append("CLAUDE.md", "Be brief.\n").ownproof("doctor").says("AGENTS.md is out of date")
}

func TestInitWritesAScriptThatCanBeRead(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.write("tests/test_a.py", "def test_a(): pass\n").ownproof("init").exits(0).says("pytest: runs the script in")
	if config := r.read(".ownproof/config.toml"); !strings.Contains(config, "command = '''\npy=python3\n") || strings.Contains(config, `\"`) {
		t.Errorf("the config is:\n%s", config)
	}
	r.ownproof("config", "validate").exits(0)
	r.ownproof("doctor").says("next: commit and merge .ownproof\n")
}

func TestEveryRuleIsDescribedInSentences(t *testing.T) {
	t.Parallel()
	for _, rule := range decode[struct{ Rules []checks.Rule }](newRepo(t).ownproof("explain", "--json")).Rules {
		for _, sentence := range []string{rule.Summary, rule.Why, rule.Fix} {
			if !strings.HasSuffix(sentence, ".") && rule.ID.Family() != checks.FamilySecret { // those summaries are gitleaks'
				t.Errorf("%s: %q", rule.ID, sentence)
			}
		}
	}
}

func TestASettingOfTheWrongTypeSaysWhatToWrite(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	for config, want := range map[string]string{
		"version = '1'\n": "config.toml:1: this key takes no string; write a number",
		"version = 1\n[[tests.suites]]\nreports = 'a.xml'\n": "config.toml:3: this key takes no string; write a list",
	} {
		r.write(".ownproof/config.toml", config).ownproof("config", "validate").exits(64).says(want)
	}
}

func TestAForkContributorsAdviceLeadsToAnApproval(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	fork := r.clone(r.origin(), "--bare").dir
	eve := newPerson(t, "eve").clone(fork)
	eve.git("remote", "add", "-f", "upstream", r.origin())
	eve.ownproof("init").exits(0)
	eve.risky().ownproof("test").exits(0)
	eve.runInput(strings.Repeat("Expired sessions are now revoked. ", 4), "ownproof", "own", "--statement").says("next: git push")
	eve.push("origin", "expiry").exits(0).says("--fork " + fork + " --head")

	r.git("fetch", "-q", fork, "expiry")
	approve := []string{"approve", "--reason", "read it", "--head", "FETCH_HEAD"}
	r.ownproof(approve...).exits(3).says("add --fork URL")
	r.ownproof(append(approve, "--waive", "OWN-1")...).exits(64).says("matches no finding")
	r.ownproof(append(approve, "--fork", fork)...).exits(0).says("approved")
}

func TestEditingPolicyAsksForNoTestRun(t *testing.T) {
	t.Parallel()
	r := adopted(t)
	r.write(".ownproof/policy/a.cedar", "// nothing yet\n").commit("Start a policy")
	r.ownproof("check").says("GATE-001").omits("TEST-001")
}
