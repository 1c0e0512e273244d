package e2e

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/forge/forgetest"
)

const noCommit = "0000000000000000000000000000000000000000"

func TestServerFindsASecretBeyondAShallowCheckout(t *testing.T) {
	t.Parallel()
	h := newHosted(t, "")
	h.Private = true
	const name = "::error::##[error]@octocat.env"
	h.branch("topic").write(name, "TOKEN="+fakeToken(1)+"\n").commit("Leak")
	h.work.git("rm", "-q", "./"+name)
	h.work.commit("Hide it")
	pile(h.work, 40, func(i int) map[string]string { return map[string]string{"notes.md": strconv.Itoa(i)} })
	// Merging main puts a merge base within reach of a fetch that still cuts off the leak.
	h.branch("main").write("news.md", "news\n").commit("News")
	h.work.git("push", "-q", "origin", "main")
	h.work.git("checkout", "-q", "topic")
	h.work.git("merge", "-q", "--no-edit", "main")
	request := h.open("acme/app")

	job := h.pullJob(request, forgetest.ReadToken)
	job.git("config", "http."+h.URL+"/.extraheader", "Authorization: Basic left-by-the-checkout")
	job.run("ownproof-check", "--comment").exits(3).says("43 commits", "::error file=%3A%3Aerror", "token cannot write").omits(fakeToken(1), "##[", "\n::error::")
	if summary, outputs := job.read(".git/job/summary"), job.read(".git/job/output"); !strings.Contains(summary, "Blocked: 1 blocking") || !strings.Contains(outputs, "\nblock\n") {
		t.Errorf("summary:\n%s\noutputs:\n%s", summary, outputs)
	}
	for _, report := range []string{"report.json", "report.sarif", "codequality.json", "junit.xml"} {
		if content := job.read(".git/job/ownproof-reports/" + report); !strings.Contains(content, "OWNPROOF-SECRET-") || strings.Contains(content, fakeToken(1)) {
			t.Errorf("%s:\n%s", report, content)
		}
	}
	if changed := job.git("status", "--porcelain"); changed != "" {
		t.Errorf("the work tree changed:\n%s", changed)
	}

	target := h.actions("main", forgetest.WriteToken, "pull_request_target", gitHubEvent{"pull_request": h.Pull(*request)})
	serverCheck(target, "--comment").exits(3).omits("##[").report(checks.Block)
	if len(h.Runs) != 1 || h.Runs[0].HeadSHA != request.Head || len(h.Runs[0].Output.Annotations) != 1 || len(h.Comments) != 1 {
		t.Errorf("runs %+v, comments %+v", h.Runs, h.Comments)
	}
	serverCheck(target, "--fail-on", "never").exits(0).report(checks.Block)
	byFlags := h.work.clone("file://"+h.path("acme/app"), "--depth=1")
	byFlags.git("fetch", "-q", "--depth=2", "origin", "refs/pull/1/head")
	serverCheck(byFlags, "--base", "origin/main", "--head", request.Head).exits(3).says(`"commits": 43`)
	serverCheck(byFlags, "--base", "no-such-branch", "--fail-on", "never").exits(1).report(checks.Error)

	// Without a token the target cannot be fetched, which is no pass.
	blind := h.pullJob(request, "")
	serverCheck(blind, "--fail-on", "never").exits(1).says("::error title=Ownproof could not check").report(checks.Error)
	if summary := blind.read(".git/job/summary"); !strings.Contains(summary, "Could not check") {
		t.Errorf("summary:\n%s", summary)
	}
}

func TestServerTakesEvidenceFromAFork(t *testing.T) {
	t.Parallel()
	h := newHosted(t, "")
	h.branch("topic").write("auth/session.py", sessionSource(skipsAuth, "")).commit("Skip")
	h.work.git("push", "-q", h.path("bob/app"), "topic", "main")
	request := h.open("bob/app")
	serverCheck(h.pullJob(request, "")).exits(3).says("ownproof own").report(checks.Block)
	h.own("bob", "bob/app")

	h.Faults = slices.Repeat([]forgetest.Fault{{Method: "POST", Status: 422}}, 2)
	onGitHub := serverCheck(h.pullJob(request, forgetest.WriteToken), "--comment").exits(0).says("no complete check run", "no comment").report(checks.Warn)
	if !slices.Equal(onGitHub.Ownership.Owners, []string{"bob"}) {
		t.Errorf("ownership: %+v", onGitHub.Ownership)
	}
	serverCheck(h.pullJob(request, ""), "--fail-on", "warn").exits(2)

	h.branch("result").git("merge", "-q", "--no-ff", "--no-edit", request.Head)
	h.work.git("push", "-q", "origin", "HEAD:refs/merge-requests/1/merge")
	for name, job := range map[string]*repo{
		"detached":      h.pipeline("acme/app", request.Head).with(h.mergeRequestVariables(request, "detached")...),
		"in the fork":   h.pipeline("bob/app", request.Head).with(h.mergeRequestVariables(request, "detached")...).with("CI_PROJECT_ID=101"),
		"merged result": h.pipeline("acme/app", h.work.git("rev-parse", "HEAD")).with(h.mergeRequestVariables(request, "merged_result")...).with("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA="+request.Head, "OWNPROOF_TOKEN="+forgetest.WriteToken),
	} {
		report := serverCheck(job).exits(0).report(checks.Warn)
		if report.EvaluationDigest != onGitHub.EvaluationDigest || string(report.Head) != request.Head || (len(report.Notes) > 0) != (name == "in the fork") {
			t.Errorf("%s: %+v", name, report)
		}
		job.read("ownproof-reports/codequality.json")
	}
	if len(h.Statuses) != 1 || h.Statuses[0].State != "success" {
		t.Errorf("statuses: %+v", h.Statuses)
	}

	byFlags := h.work.clone(h.path("acme/app"))
	byFlags.git("fetch", "-q", "origin", "refs/pull/1/head")
	serverCheck(byFlags, "--base", "origin/main", "--head", request.Head).exits(3)
	serverCheck(byFlags, "--base", "origin/main", "--head", request.Head, "--remote", h.path("bob/app")).exits(0)
	serverCheck(byFlags, "--base", "origin/main", "--head", request.Head, "--remote", h.path("nobody/app")).exits(1)

	request.Repo = "deleted/app"
	serverCheck(h.pullJob(request, "")).exits(3).says("the fork is private or gone")
}

func TestServerNeverTakesRulesFromWhatWasPushed(t *testing.T) {
	t.Parallel()
	h := newHosted(t, "")
	start := h.work.git("rev-parse", "main")
	serverCheck(h.pushJob("refs/heads/main", noCommit, start)).exits(0)
	serverCheck(h.pushJob("refs/heads/gone", start, noCommit)).exits(0).report(checks.Pass)

	enrolled := h.branch("topic").write(".ownproof/signers.toml", h.enrol("dave", "maintainer")).commit("Enrol")
	head := h.work.write("auth/session.py", sessionSource(skipsAuth, "")).commit("Skip")
	h.own("dave", "acme/app")
	h.work.git("tag", "-a", "v1", "-m", "One")
	h.work.git("push", "-q", "origin", "topic", "v1")
	const stranger = "OWNPROOF-GATE-004"
	serverCheck(h.pushJob("refs/heads/topic", enrolled, head)).exits(3).says(stranger)
	serverCheck(h.pushJob("refs/tags/v1", noCommit, h.work.git("rev-parse", "v1"))).exits(3).says(stranger)
	serverCheck(h.pipeline("acme/app", head).with("CI_PIPELINE_SOURCE=push", "CI_COMMIT_BRANCH=topic", "CI_COMMIT_BEFORE_SHA="+enrolled)).exits(3).says(stranger)
	serverCheck(h.pushJob("refs/heads/topic", enrolled, head), "archive").exits(64)

	h.work.git("push", "-q", "origin", "topic:main")
	serverCheck(h.pushJob("refs/heads/main", start, head)).exits(3).says(stranger)
	serverCheck(h.pipeline("acme/app", head).with("CI_PIPELINE_SOURCE=push", "CI_COMMIT_BRANCH=main", "CI_COMMIT_BEFORE_SHA="+start)).exits(3).says(stranger)
	serverCheck(h.pipeline("acme/app", head).with("CI_DEFAULT_BRANCH=", "CI_PIPELINE_SOURCE=push", "CI_COMMIT_BRANCH=main", "CI_COMMIT_BEFORE_SHA="+start)).exits(3).says(stranger)
	serverCheck(h.work.clone(h.path("acme/app")), "--base", start, "--head", head).exits(3).says(stranger)
	serverCheck(h.pushJob("refs/heads/main", strings.Repeat("1", 40), head)).exits(1).says("no longer has")

	scheduled := h.actions("main", "", "schedule", gitHubEvent{})
	serverCheck(scheduled).exits(64).says("names no change")
	serverCheck(scheduled, "--base", start).exits(3).says(stranger)
}

func TestServerJudgesEachMemberOfAQueueThenArchivesIt(t *testing.T) {
	t.Parallel()
	h := newHosted(t, "")
	start := h.work.git("rev-parse", "main")
	h.branch("one").write("auth/session.py", sessionSource(skipsAuth, "")).commit("Top")
	first := *h.open("bob/app")
	h.branch("two").write("auth/session.py", sessionSource("", skipsCheck)).commit("Bottom")
	second := *h.open("acme/app")
	h.own("bob", "acme/app")

	h.branch("queue")
	ahead, tip := h.squash(first), h.squash(second)
	const queue = "refs/heads/gh-readonly-queue/main/pr-"
	h.work.git("push", "-q", "origin", ahead+":"+queue+"1-"+start, tip+":"+queue+"2-"+ahead, ahead+":refs/merge-requests/1/train", tip+":refs/merge-requests/2/train")
	group := h.actions(tip, forgetest.ReadToken, "merge_group", gitHubEvent{"merge_group": gitHubEvent{
		"base_ref": "refs/heads/main", "base_sha": ahead, "head_ref": queue + "2-" + ahead, "head_sha": tip,
	}})
	train := h.pipeline("acme/app", tip).with(h.mergeRequestVariables(&second, "merge_train")...)
	serverCheck(group).exits(3).says("request 1 block, request 2 warn")
	serverCheck(train).exits(3).says("request 1 block, request 2 warn")
	h.work.git("checkout", "-q", "one")
	h.own("bob", "bob/app")
	serverCheck(group).exits(0)
	serverCheck(train).exits(0)

	h.work.git("push", "-q", "origin", "queue:main")
	h.Requests[0].MergedAs, h.Requests[1].MergedAs = []string{ahead}, []string{tip}
	serverCheck(h.pipeline("acme/app", tip).with("CI_PIPELINE_SOURCE=push", "CI_COMMIT_BRANCH=main", "CI_COMMIT_BEFORE_SHA="+start), "archive").exits(1).says("let the job push")
	merged := h.pushJob("refs/heads/main", start, tip)
	merged.run("ownproof-check", "archive", "--sign-key", filepath.Join(h.keys, "alice", "signing_key")).exits(0).says("archived as")
	merged.run("ownproof-check", "archive").exits(0).omits("archived as")
	for _, commit := range []string{ahead, tip} {
		ref := "refs/ownproof/merged/" + commit
		files, report := h.work.git("-C", h.path("acme/app"), "ls-tree", ref), h.work.git("-C", h.path("acme/app"), "show", ref+":report.json")
		if strings.Count(files, ".sigstore.json") != 2 || !strings.Contains(report, `"tool_version"`) || !strings.Contains(report, `"head": "`+commit) {
			t.Errorf("%s holds\n%s\n%s", ref, files, report)
		}
	}
}

func TestServerTakesTheForgesWordOnlyWhereTheRulesSaySo(t *testing.T) {
	t.Parallel()
	for settings, trusting := range map[string]bool{"": false, "[forge]\nreviews = true\nauthor_keys = true\n": true} {
		h := newHosted(t, settings)
		expect := func(request *forgetest.Request, passes bool) {
			t.Helper()
			exit := 3
			if passes && trusting {
				exit = 0
			}
			serverCheck(h.pullJob(request, forgetest.ReadToken)).exits(exit)
			serverCheck(h.pipeline("acme/app", request.Head).with(h.mergeRequestVariables(request, "detached")...).with("OWNPROOF_TOKEN=" + forgetest.WriteToken)).exits(exit)
		}
		review := func(request *forgetest.Request, login string) {
			request.Reviews = []forgetest.Review{{By: forgetest.User{ID: 1, Login: login}, State: "APPROVED", Commit: request.Head, Time: time.Now()}}
		}
		h.branch("rules").write(".ownproof/config.toml", "repository = \"4f1d\"\n# edited\n").commit("Edit")
		request := h.open("acme/app")
		review(request, "Alice")
		expect(request, true)
		if trusting {
			unreviewed := h.work.commit("More")
			h.work.git("push", "-q", "origin", "rules")
			serverCheck(h.pullJob(request, ""), "--head", unreviewed).exits(3)
			request.Author.Login = "alice"
			expect(request, false)
			review(request, "bob")
			expect(request, false)
			serverCheck(h.pullJob(request, "")).says("git fetch origin main refs/pull/1/head \\u0026\\u0026 ownproof approve", "--head "+request.Head)
		}

		h.branch("risky").write("auth/session.py", sessionSource(skipsAuth, "")).commit("Skip")
		request = h.open("acme/app")
		if trusting {
			review(request, "alice") // a review waives no block
			expect(request, false)
			request.Reviews = nil
		}
		h.own("dave", "acme/app")
		dave := forgetest.User{ID: 4, Login: "dave", Keys: []string{"not a key", h.signer("dave").Identity().PublicKey}}
		h.Users, request.Author = []forgetest.User{dave}, dave
		expect(request, true)
		if trusting {
			request.Author = forgetest.User{ID: 5, Login: "erin"}
			expect(request, false)
		}
	}
}

const ciSuite = "[tests]\nrequire = \"ci\"\nrequired_from = \"low\"\n[[tests.suites]]\nname = \"unit\"\ncommand = \"test -z \\\"$OWNPROOF_TOKEN\\\" && test ! -e broken\"\n"

func TestServerCountsTheRunsOfItsOwnPipeline(t *testing.T) {
	t.Parallel()
	h := newHosted(t, ciSuite)
	receipts := func(request *forgetest.Request) string {
		job := h.pullJob(request, "")
		base, _, _ := strings.Cut(job.run("ownproof-check", "fetch").exits(0).stdout, "..")
		return filepath.Join(job.write(".git/tests.json", job.ownproof("test", "--base", base, "--json").stdout).dir, ".git/tests.json")
	}
	h.branch("topic").write("auth/session.py", sessionSource(skipsAuth, "")).commit("Skip")
	h.own("bob", "acme/app")
	good := h.open("acme/app")
	passed := receipts(good)
	serverCheck(h.pullJob(good, "")).exits(3).says("OWNPROOF-TEST-002")
	if report := decode[document](serverCheck(h.pullJob(good, ""), "--tests", passed).exits(0)); report.Tests.Strength != checks.Attested {
		t.Errorf("tests: %+v", report.Tests)
	}
	serverCheck(h.pullJob(good, ""), "--tests", "auth/session.py").exits(64)

	h.work.write("broken", "").write("broken.py", "x = 1\n").commit("Break")
	h.own("bob", "acme/app")
	bad := h.open("acme/app")
	serverCheck(h.pullJob(bad, ""), "--tests", passed).exits(3)
	serverCheck(h.pullJob(bad, ""), "--tests", receipts(bad)).exits(3).says(`"status": "failed"`)
}

func TestInitWritesGuardedJobsAndDoctorReportsOnThem(t *testing.T) {
	t.Parallel()
	tool := "https://git.test/ownproof.git@" + strings.Repeat("a", 40)
	for forge, owners := range map[string]string{"github": ".github/CODEOWNERS", "gitlab": "CODEOWNERS"} {
		r := newRepo(t)
		r.ownproof("init", "--ci", forge, "--tool", "https://git.test/ownproof.git@main").exits(64).says("full commit id")
		if written := r.git("status", "--porcelain"); written != "" {
			t.Errorf("a refused init wrote %s", written)
		}
		r.ownproof("init", "--ci", forge, "--tool", tool, "--code-owner", "@alice").exits(0).says(owners, "git add")
		r.ownproof("doctor").says("no job on origin/main")
		r.commit("Adopt")
		serverCheck(r, "--base", "origin/main").exits(0)
		r.git("push", "-q")
		r.ownproof("doctor").says("code owners guard it")

		jobs := map[string]string{"github": ".github/workflows/ownproof.yml", "gitlab": ".gitlab/ownproof.yml"}[forge]
		r.write(jobs, strings.NewReplacer("always() &&", "always() && false &&", "default: block", "default: never").Replace(r.read(jobs)))
		r.git("rm", "-q", owners)
		r.commit("Unguard")
		serverCheck(r, "--base", "origin/main").report(checks.NeedsApproval)
		r.git("push", "-q", "--no-verify")
		r.ownproof("doctor").exits(2).says("a change can edit its own check")
	}
}
