package github_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ownproof/ownproof/forge"
	"github.com/ownproof/ownproof/forge/forgetest"
	"github.com/ownproof/ownproof/forge/github"
	"github.com/ownproof/ownproof/forge/output"
)

type job struct {
	*github.Host
	log     *strings.Builder
	summary string
}

func newJob(t *testing.T, server *forgetest.Server, token string) job {
	dir := t.TempDir()
	event, _ := json.Marshal(map[string]any{"pull_request": server.Pull(forgetest.Request{Number: 1, Head: "head", Repo: "acme/app"})})
	env := map[string]string{
		"GITHUB_SERVER_URL": server.URL, "GITHUB_API_URL": server.URL + "/api/v3", "GITHUB_REPOSITORY": "acme/app", "GITHUB_TOKEN": token,
		"GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": filepath.Join(dir, "event"), "GITHUB_STEP_SUMMARY": filepath.Join(dir, "summary"),
	}
	log := new(strings.Builder)
	err := os.WriteFile(env["GITHUB_EVENT_PATH"], event, 0o600)
	host, err2 := github.New(func(name string) string { return env[name] }, log)
	if err != nil || err2 != nil {
		t.Fatal(err, err2)
	}
	return job{host, log, env["GITHUB_STEP_SUMMARY"]}
}

func TestNothingIsPostedTwiceWhateverGoesWrong(t *testing.T) {
	server := forgetest.New(t)
	copied := forgetest.Comment{By: forgetest.User{ID: 5, Login: "other[bot]"}, Body: output.Marker + "mine"}
	server.Comments = slices.Repeat([]forgetest.Comment{copied}, 130)
	server.Faults = []forgetest.Fault{
		{Method: "POST", PathPart: "check-runs", Status: 429, Header: http.Header{"Retry-After": {"0"}}},
		{Method: "POST", PathPart: "check-runs", Status: 502, Late: true},
		{Method: "PATCH", PathPart: "check-runs", Status: 504, Late: true},
		{Method: "PATCH", PathPart: "check-runs", Status: 500},
		{Method: "PATCH", PathPart: "check-runs", Status: 403, Header: http.Header{"Retry-After": {"0"}}},
		{Method: "GET", PathPart: "comments", Status: 503},
		{Method: "POST", PathPart: "comments", Status: 502, Late: true},
	}
	j := newJob(t, server, forgetest.WriteToken)
	if problems := j.Publish(t.Context(), forgetest.Blocked(170, forgetest.Hostile), forge.Channels{Status: true, Comment: true}); len(problems) > 0 || len(server.Faults) > 0 {
		t.Fatal(problems, server.Faults)
	}
	marks := server.Runs[0].Output.Annotations
	if len(server.Runs) != 1 || len(marks) != 170 || len(slices.Compact(marks)) != 170 || server.Runs[0].Conclusion != "failure" || j.log.Len() > 0 {
		t.Errorf("%d runs, %d annotations, log %q", len(server.Runs), len(marks), j.log)
	}
	j.Publish(t.Context(), forgetest.Blocked(2, "later"), forge.Channels{Status: true, Comment: true})
	if len(server.Comments) != 131 || !strings.Contains(server.Comments[130].Body, "2 blocking") {
		t.Errorf("%d comments, the last: %s", len(server.Comments), server.Comments[len(server.Comments)-1].Body)
	}
}

func TestWithoutAWriteTokenThereAreStillAnnotationsAndASummary(t *testing.T) {
	for token, wantProblems := range map[string]int{"": 0, forgetest.ReadToken: 1, forgetest.PersonalToken: 0} {
		server := forgetest.New(t)
		j := newJob(t, server, token)
		problems := j.Publish(t.Context(), forgetest.Blocked(30, forgetest.Hostile), forge.Channels{Status: true})
		if len(problems) != wantProblems || wantProblems > 0 && !errors.Is(problems[0], forge.ErrReadOnly) {
			t.Errorf("%q: %v", token, problems)
		}
		lines := strings.Split(strings.TrimSpace(j.log.String()), "\n")
		for _, line := range lines {
			properties, _, _ := strings.Cut(line[2:], "::")
			if !strings.HasPrefix(line, "::error file=") || strings.Count(properties, ",") != 3 || strings.Contains(line, "##[") || strings.Contains(line, "\r") {
				t.Errorf("%q: %q", token, line)
			}
		}
		summary, _ := os.ReadFile(j.summary)
		if len(lines) != 10 || !strings.Contains(string(summary), "30 blocking") || (len(server.Statuses) == 1) != (token == forgetest.PersonalToken) {
			t.Errorf("%q: %d commands, statuses %v, summary %.100s", token, len(lines), server.Statuses, summary)
		}
	}
}

func TestAnHourlyLimitIsReportedNotWaitedFor(t *testing.T) {
	server := forgetest.New(t)
	reset := strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10)
	server.Faults = []forgetest.Fault{{Method: "POST", Status: 403, Header: http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {reset}}}}
	j := newJob(t, server, forgetest.WriteToken)
	if problems := j.Publish(t.Context(), forgetest.Blocked(1, "x"), forge.Channels{Status: true}); len(problems) != 1 || !strings.Contains(problems[0].Error(), "rate limited") || j.log.Len() == 0 {
		t.Errorf("problems %v, log %q", problems, j.log)
	}
}

func TestOnlyAStandingReviewOfTheHeadApproves(t *testing.T) {
	server := forgetest.New(t)
	review := func(id int64, state, commit string) forgetest.Review {
		return forgetest.Review{By: forgetest.User{ID: id}, State: state, Commit: commit}
	}
	reviews := []forgetest.Review{review(1, "APPROVED", "head"), review(2, "APPROVED", "older"), review(3, "APPROVED", "head"), review(4, "DISMISSED", "head")}
	reviews = append(reviews, slices.Repeat([]forgetest.Review{review(1, "COMMENTED", "head")}, 120)...)
	server.Requests = []forgetest.Request{{Number: 1, Reviews: append(reviews, review(3, "CHANGES_REQUESTED", "head"))}}
	j := newJob(t, server, forgetest.ReadToken)
	if got, err := j.Approvers(t.Context(), j.Job().Request); err != nil || !slices.Equal(got, []forge.Account{{ID: 1}}) {
		t.Errorf("got %v, %v", got, err)
	}
}
