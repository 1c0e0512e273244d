package e2e

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership/ownershiptest"
)

// bundleOf signs the current branch's evidence, and returns the Sigstore bundle.
func (r *repo) bundleOf() string {
	r.t.Helper()
	r.ownproof("bundle", "-o", ".git/own.json").exits(0)
	return r.read(".git/own.json")
}

// plant files a bundle under the head commit on the remote, as anyone who can push could.
func (r *repo) plant(bundle string) {
	r.t.Helper()
	blob := strings.TrimSpace(r.runInput(bundle, "git", "hash-object", "-w", "--stdin").stdout)
	tree := strings.TrimSpace(r.runInput("100644 blob "+blob+"\ta.sigstore.json\n", "git", "mktree").stdout)
	parcel := r.git("commit-tree", "-m", "Evidence", tree)
	r.push("-q", "--no-verify", "origin", parcel+":refs/ownproof/"+r.git("rev-parse", "HEAD")+"/"+parcel).exits(0)
}

// edited changes the attempt count in a bundle's statement, and keeps its signature.
func edited(bundle string) string {
	payload := regexp.MustCompile(`"payload":\s*"([^"]+)"`).FindStringSubmatch(bundle)[1]
	statement, _ := base64.StdEncoding.DecodeString(payload)
	changed := strings.Replace(string(statement), `"attempts":1`, `"attempts":2`, 1)
	return strings.Replace(bundle, payload, base64.StdEncoding.EncodeToString([]byte(changed)), 1)
}

func TestTheServerRefuses(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		prepare func(r *repo) // leaves the branch "expiry" checked out
		want    checks.Verdict
		says    string
	}{
		"no evidence":      {func(r *repo) { r.risky() }, checks.Block, "OWNPROOF-OWN-001"},
		"an edited bundle": {func(r *repo) { r.plant(edited(r.risky().vouch().bundleOf())) }, checks.Unverified, "signature"},
		"a bundle for another change": {func(r *repo) {
			bundle := r.risky().vouch().bundleOf()
			r.git("reset", "-q", "--hard", "main")
			r.write(secondRiskyPath, ownershiptest.After).commit("The same, elsewhere")
			r.plant(bundle)
		}, checks.Unverified, "another change"},
		"a bundle for another repository": {func(r *repo) {
			twin := r.clone(r.origin())
			twin.git("remote", "remove", "origin")
			twin.write(".ownproof/config.toml", regexp.MustCompile(`repository = "\w+"`).ReplaceAllString(r.read(".ownproof/config.toml"), `repository = "twin"`)).commit("Fork off")
			r.risky().plant(twin.risky().vouch().bundleOf())
		}, checks.Unverified, "another repository"},
		"a revoked key": {func(r *repo) {
			bob := r.join("bob", checks.Contributor)
			bundle := bob.risky().vouch().bundleOf()
			r.ownproof("signer", "remove", "bob", "--compromised").exits(0)
			r.commit("Revoke bob")
			r.push("--no-verify").exits(0)
			r.risky().plant(bundle)
		}, checks.Unverified, "revoked key of bob"},
		"code edited after the quiz": {func(r *repo) {
			r.risky().vouch().push("origin", "expiry").exits(0)
			r.write(ownershiptest.Path, strings.Replace(ownershiptest.After, "if session.Expired()", "if !session.Expired()", 1)).commit("Tweak")
		}, checks.Block, "OWNPROOF-OWN-001"},
		"a suite command swapped for true": {func(r *repo) {
			r.risky().write(".git/easy.toml", strings.NewReplacer("sh run-tests.sh", "true", `reports = ["-"]`, "").Replace(r.read(".ownproof/config.toml")))
			r.ownproof("test", "--config", ".git/easy.toml").exits(0)
			r.ownproof("evidence", "push", "--config", ".git/easy.toml").exits(0).says("Sent")
		}, checks.Block, "OWNPROOF-TEST-001"},
		"deleting the rules": {func(r *repo) {
			r.risky().git("rm", "-rq", ".ownproof")
			r.commit("Tidy")
		}, checks.Block, "OWNPROOF-GATE-001"},
		"enrolling its own key": {func(r *repo) {
			mallory := r.join("mallory", "").risky()
			mallory.ownproof("signer", "add", "--role", "maintainer").exits(0)
			mallory.commit("Enrol")
			mallory.vouch().ownproof("approve", "--reason", "trust me").exits(3).says("does not enrol them")
			mallory.push("origin", "expiry").exits(0)
			r.git("fetch", "-q")
			r.git("switch", "-q", "expiry")
		}, checks.NeedsApproval, "OWNPROOF-GATE-004"},
		"a policy that permits itself": {func(r *repo) {
			r.risky().write(".ownproof/policy/a.cedar", `permit (principal, action == Action::"merge", resource);`).commit("Relax")
		}, checks.Block, "OWNPROOF-OWN-001"},
		"broken rules": {func(r *repo) {
			r.git("switch", "-qc", "expiry")
			r.append(".ownproof/config.toml", "colour = 1\n").commit("Typo")
		}, checks.Block, "OWNPROOF-GATE-002"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := adopted(t)
			c.prepare(r)
			r.push("--no-verify", "origin", "expiry").exits(0)
			r.server("expiry").exits(c.want.ExitCode()).says(c.says).report(c.want)
		})
	}
}

func TestTheServerAcceptsWithNoNewQuiz(t *testing.T) {
	t.Parallel()
	r := adopted(t).risky()
	r.write("util.go", "package shop\n\nconst Name = \"shop\"\n").commit("Name it")
	r.vouch().push("-u", "origin", "expiry").exits(0)
	for _, step := range []struct {
		name    string
		rewrite func()
		tests   checks.TestStatus
	}{
		{"an amended message", func() { r.git("commit", "-q", "--amend", "-m", "Reworded") }, checks.TestsPassed},
		{"a squash", func() { r.git("reset", "-q", "--soft", "main"); r.commit("All in one") }, checks.TestsPassed},
		{"a clean rebase", func() {
			r.git("switch", "-q", "main")
			r.write(ownershiptest.Path, "// Copyright.\n\n"+ownershiptest.Before).commit("Elsewhere in the same file")
			r.push("--no-verify").exits(0)
			r.git("rebase", "-q", "main", "expiry")
		}, checks.TestsCarried},
		{"a README commit on top", func() { r.append("README.md", "More.\n").commit("Docs") }, checks.TestsCarried},
	} {
		step.rewrite()
		// As a forge rewrites a branch, with no hook; and then as its author does.
		if step.name != "a README commit on top" {
			r.push("--no-verify", "--force").exits(0)
			r.server("expiry").exits(0)
		}
		r.push("--force").exits(0)
		if report := decode[document](r.server("expiry").exits(0)); report.Tests.Status != step.tests || report.Ownership.Attempts != 1 {
			t.Errorf("after %s: %+v %+v", step.name, report.Tests, report.Ownership)
		}
	}
	// A stranger cannot spoil it.
	r.plant("not a bundle")
	if report := decode[document](r.server("expiry").exits(0)); len(report.Rejected) != 1 {
		t.Errorf("rejected: %+v", report.Rejected)
	}
}

func TestTwoAuthorsEachOwnTheirFiles(t *testing.T) {
	t.Parallel()
	alice := adopted(t)
	bob := alice.join("bob", checks.Contributor)
	alice.risky().vouch().push("origin", "expiry").exits(0)
	bob.git("fetch", "-q")
	bob.git("switch", "-q", "expiry")
	bob.write(secondRiskyPath, ownershiptest.After).commit("For admins too")
	bob.push().exits(1).says("no owner for " + secondRiskyPath + ".")
	bob.vouch().push().exits(0)
	owners := func() {
		t.Helper()
		if got := decode[document](bob.server("expiry").exits(0)).Ownership.Owners; !slices.Equal(slices.Sorted(slices.Values(got)), []string{"alice", "bob"}) {
			t.Errorf("the owners are %v", got)
		}
	}
	owners()
	// Nothing of alice's commit is left, so her evidence has to travel with bob's.
	bob.git("reset", "-q", "--soft", "origin/main")
	bob.append("README.md", "Sessions expire.\n").commit("All in one")
	bob.push("--force").exits(0)
	owners()
}

func TestApprovals(t *testing.T) {
	t.Parallel()
	alice := adopted(t)
	edit := func(r *repo, branch, text string) {
		r.git("switch", "-qC", branch)
		r.append(".ownproof/config.toml", text).commit("Edit the rules")
		r.push("origin", branch).exits(0)
	}
	waiver := func(branch string, rule checks.RuleID) checks.Waiver {
		t.Helper()
		return *finding(t, decode[document](alice.server(branch).exits(0)).Findings, rule).Waiver
	}
	edit(alice, "alone", "# one\n")
	alice.server("alone").report(checks.NeedsApproval)
	alice.ownproof("approve").exits(64).says("--reason")
	alice.ownproof("approve", "--reason", "harmless").exits(0).says("rerun")
	if w := waiver("alone", "OWNPROOF-GATE-001"); !w.Self || w.Kind != checks.Approved || w.Reason != "harmless" {
		t.Errorf("got %+v", w)
	}
	edit(alice, "alone", "# two\n")
	alice.server("alone").report(checks.NeedsApproval)

	alice.git("switch", "-q", "main")
	bob := alice.join("bob", checks.Maintainer)
	edit(alice, "together", "# three\n")
	alice.ownproof("approve", "--reason", "mine").exits(3).says("another maintainer")
	bob.git("fetch", "-q")
	bob.ownproof("approve", "--head", "origin/together", "--reason", "read it").exits(0)
	if w := waiver("together", "OWNPROOF-GATE-001"); w.Self || w.By != "bob" {
		t.Errorf("got %+v", w)
	}
	alice.ownproof("check").exits(0).says("approval by bob")

	alice.git("switch", "-q", "main")
	alice.risky().push("--no-verify", "origin", "expiry", "main:release").exits(0)
	bob.git("fetch", "-q")
	bob.ownproof("approve", "--head", "origin/expiry", "--reason", "outage").exits(3).says("--waive")
	bob.ownproof("approve", "--head", "origin/expiry", "--reason", "outage", "--waive", "all").exits(0)
	if w := waiver("expiry", "OWNPROOF-OWN-001"); w.Kind != checks.Waived {
		t.Errorf("got %+v", w)
	}
	alice.server("expiry", "--base", "origin/release").report(checks.Block)
}

func TestAdoptionAndRepairCanMerge(t *testing.T) {
	t.Parallel()
	r := sessionChange(t, func(r *repo) { r.write("go.mod", "module shop\n") })
	r.ownproof("init").exits(0)
	r.append(".ownproof/config.toml", suiteTable("unit", "true", "")).commit("Adopt")
	url, _, wait := r.openPage("own", "--no-browser", "--llm-response", r.writeQuestions(ownershiptest.Questions()))
	answerOverHTTP(t, url)
	wait().exits(0)
	r.push("origin", "expiry").exits(0)
	r.server("expiry").exits(0).says("unauthenticated").report(checks.Warn)

	r.append(".ownproof/config.toml", "[rsik]\n").commit("Break the rules")
	r.push("--no-verify", "origin", "expiry:main").exits(0)
	r.append("README.md", "More.\n").commit("Docs")
	r.ownproof("check").exits(64).says("target's rules are broken", `unknown key "rsik"`)
	r.git("reset", "-q", "--hard", "HEAD~")
	r.git("revert", "--no-edit", "HEAD")
	r.ownproof("approve", "--reason", "repair").exits(0)
	r.push("origin", "expiry").exits(0)
	r.server("expiry").exits(0).says("defaults judge this repair")
}

func TestVerifyAFile(t *testing.T) {
	t.Parallel()
	r := adopted(t).risky().vouch()
	archive := filepath.Join(r.home, "evidence.tar.gz")
	r.ownproof("bundle", "-o", archive).exits(0)
	r.ownproof("verify", archive).exits(0).says("signed by alice", "enrolled", "1 ownership record", "declared")
	outside := r.folder()
	outside.ownproof("verify", archive).exits(0).says("nothing says who holds")
	outside.ownproof("verify", archive, "--remote", r.origin()).exits(0).says("signed by alice")
	outside.write("edited.json", edited(r.bundleOf())).ownproof("verify", "edited.json").exits(4)
	data := orFatal(os.ReadFile(archive))(t)
	data[len(data)/2] ^= 1
	outside.write("flipped.tar.gz", string(data)).ownproof("verify", "flipped.tar.gz").exits(4)
	outside.ownproof("verify", "absent.tar.gz").exits(64)

	payload := regexp.MustCompile(`"payload":\s*"([^"]+)"`).FindStringSubmatch(r.bundleOf())[1]
	statement := string(orFatal(base64.StdEncoding.DecodeString(payload))(t))
	for _, private := range []string{r.home, r.dir, "hashToken", ownershiptest.Questions()[0].Correct, "ok 1"} {
		if strings.Contains(statement, private) {
			t.Errorf("the statement holds %q", private)
		}
	}
}

func TestASecretInAFileNameReachesNoReport(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.git("switch", "-qc", "topic")
	r.write(fakeToken(1)+".txt", fakeToken(2)).commit("Save the response")
	r.push("-q", "origin", "topic").exits(0)
	reports := r.folder()
	r.server("topic", "--reports", reports.dir).exits(3).omits("glpat-")
	for _, name := range []string{"report.json", "report.sarif", "summary.md", "codequality.json", "junit.xml"} {
		if content := reports.read(name); strings.Contains(content, "glpat-") || !strings.Contains(content, tokenRule) {
			t.Errorf("%s:\n%s", name, content)
		}
	}
}
