package gitlab_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ownproof/ownproof/forge"
	"github.com/ownproof/ownproof/forge/forgetest"
	"github.com/ownproof/ownproof/forge/gitlab"
	"github.com/ownproof/ownproof/forge/output"
)

// newJob is a merged-results pipeline, whose commit is not the request's head.
func newJob(t *testing.T, token string) (*forgetest.Server, *gitlab.Host) {
	server := forgetest.New(t)
	server.Pipeline, server.Requests = "merged", []forgetest.Request{{Number: 1, Head: "head", Repo: "acme/app", Pushed: time.Unix(100, 0)}}
	env := map[string]string{
		"CI_SERVER_URL": server.URL, "CI_API_V4_URL": server.URL + "/api/v4", "CI_PROJECT_URL": server.URL + "/acme/app", "CI_PROJECT_ID": "1",
		"CI_PIPELINE_ID": "7", "CI_COMMIT_SHA": "merged", "CI_JOB_TOKEN": forgetest.ReadToken, "OWNPROOF_TOKEN": token,
		"CI_MERGE_REQUEST_IID": "1", "CI_MERGE_REQUEST_EVENT_TYPE": "merged_result", "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "head",
	}
	host, err := gitlab.New(func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	return server, host
}

func TestNothingIsPostedTwiceWhateverGoesWrong(t *testing.T) {
	server, host := newJob(t, forgetest.WriteToken)
	server.Comments = slices.Repeat([]forgetest.Comment{{By: forgetest.User{ID: 5}, Body: output.Marker + "mine"}}, 130)
	server.Faults = []forgetest.Fault{
		{Method: "POST", PathPart: "statuses", Status: 409},
		{Method: "POST", PathPart: "statuses", Status: 502, Late: true},
		{Method: "POST", PathPart: "notes", Status: 429, Header: http.Header{"Retry-After": {"0"}}},
		{Method: "POST", PathPart: "notes", Status: 502, Late: true},
	}
	if problems := host.Publish(t.Context(), forgetest.Blocked(20, forgetest.Hostile), forge.Channels{Status: true, Comment: true}); len(problems) > 0 || len(server.Faults) > 0 {
		t.Fatal(problems, server.Faults)
	}
	if len(server.Statuses) != 1 || server.Statuses[0].State != "failed" {
		t.Errorf("statuses: %v", server.Statuses)
	}
	host.Publish(t.Context(), forgetest.Blocked(2, "later"), forge.Channels{Status: true, Comment: true})
	if len(server.Comments) != 131 || !strings.Contains(server.Comments[130].Body, "2 blocking") {
		t.Errorf("%d notes, the last: %s", len(server.Comments), server.Comments[len(server.Comments)-1].Body)
	}
}

func TestATokenThatCannotWrite(t *testing.T) {
	server, host := newJob(t, "")
	if problems := host.Publish(t.Context(), forgetest.Blocked(1, "x"), forge.Channels{Status: true}); len(problems)+len(server.Calls) > 0 {
		t.Errorf("with the job token: problems %v, calls %v", problems, server.Calls)
	}
	_, host = newJob(t, forgetest.ReadToken)
	if problems := host.Publish(t.Context(), forgetest.Blocked(1, "x"), forge.Channels{Status: true}); len(problems) != 1 || !errors.Is(problems[0], forge.ErrReadOnly) {
		t.Errorf("with a reader's token: %v", problems)
	}
}

func TestOnlyAnApprovalNewerThanTheHeadCounts(t *testing.T) {
	server, host := newJob(t, forgetest.WriteToken)
	server.Requests[0].Reviews = []forgetest.Review{{By: forgetest.User{ID: 1}, Time: time.Unix(99, 0)}, {By: forgetest.User{ID: 2}, Time: time.Unix(101, 0)}}
	if got, err := host.Approvers(t.Context(), host.Job().Request); err != nil || !slices.Equal(got, []forge.Account{{ID: 2}}) {
		t.Errorf("got %v, %v", got, err)
	}
	server.Requests[0].Head = "newer"
	if got, err := host.Approvers(t.Context(), host.Job().Request); err != nil || len(got) > 0 {
		t.Errorf("after another push: %v, %v", got, err)
	}
}

func TestLoginKeysDoNotSign(t *testing.T) {
	server, host := newJob(t, forgetest.WriteToken)
	server.Users = []forgetest.User{{ID: 3, Keys: []string{"one login", "two"}}}
	if got, err := host.SigningKeys(t.Context(), forge.Account{ID: 3}); err != nil || !slices.Equal(got, []string{"two"}) {
		t.Errorf("got %v, %v", got, err)
	}
}
