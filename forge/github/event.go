// Package github is the forge.Host for GitHub Actions, on github.com and Enterprise Server.
package github

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"strings"

	gh "github.com/google/go-github/v66/github"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/forge"
	"github.com/ownproof/ownproof/forge/retry"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/text"
)

// Host is one GitHub Actions job.
type Host struct {
	job         forge.Job
	getenv      func(string) string
	runner      io.Writer // takes workflow commands
	api         *gh.Client
	hasToken    bool
	owner, repo string
}

// payload is the part of an event that says which change it is about.
type payload struct {
	PullRequest *gh.PullRequest `json:"pull_request"`
	MergeGroup  *gh.MergeGroup  `json:"merge_group"`
	Ref         string          `json:"ref"`
	Before      checks.ObjectID `json:"before"`
	After       checks.ObjectID `json:"after"`
	Repository  struct {
		DefaultBranch string `json:"default_branch"`
	} `json:"repository"`
}

// New reads the job's environment and event. Workflow commands go to runner.
// An event that names no change gives a Host beside the error, for use with --base.
func New(getenv func(string) string, runner io.Writer) (*Host, error) {
	h := &Host{getenv: getenv, runner: runner, api: gh.NewClient(retry.Client())}
	h.owner, h.repo, _ = strings.Cut(getenv("GITHUB_REPOSITORY"), "/")
	h.job.Server = strings.TrimSuffix(getenv("GITHUB_SERVER_URL"), "/")
	// WithEnterpriseURLs would add a path of its own.
	api, err := url.Parse(strings.TrimSuffix(getenv("GITHUB_API_URL"), "/") + "/")
	if err != nil {
		return nil, checks.Failf(checks.Invalid, "mend GITHUB_API_URL", "%w", err)
	}
	if h.job.Server != "" && h.repo != "" {
		h.job.Remote = h.job.Server + "/" + h.owner + "/" + h.repo + ".git"
	}
	if token := cmp.Or(getenv("OWNPROOF_TOKEN"), getenv("GITHUB_TOKEN")); token != "" {
		h.api, h.hasToken = h.api.WithAuthToken(token), true
		h.job.ReadLogin, h.job.WriteLogin = "x-access-token:"+token, "x-access-token:"+token
	}
	h.api.BaseURL = api

	var event payload
	data, err := os.ReadFile(getenv("GITHUB_EVENT_PATH"))
	if err == nil {
		err = json.Unmarshal(text.Decode(data), &event)
	}
	if err != nil {
		return h, checks.Failf(checks.Invalid, "give --base and --head", "cannot read the event in GITHUB_EVENT_PATH: %w", err)
	}
	return h, h.read(getenv("GITHUB_EVENT_NAME"), event)
}

func (h *Host) read(name string, event payload) error {
	job := &h.job
	job.Default = event.Repository.DefaultBranch
	switch {
	case strings.HasPrefix(name, "pull_request") && event.PullRequest != nil:
		// GITHUB_SHA is a test merge or the default branch, and base.sha can be stale.
		job.Kind, job.Target = forge.ForRequest, event.PullRequest.GetBase().GetRef()
		job.Request = h.request(event.PullRequest.GetNumber(), event.PullRequest)
		job.Head, job.HeadRef = job.Request.Head, job.Request.Ref
	case name == "merge_group" && event.MergeGroup != nil:
		group := event.MergeGroup
		job.Kind, job.Target = forge.ForQueue, strings.TrimPrefix(group.GetBaseRef(), "refs/heads/")
		job.Head, job.HeadRef = checks.ObjectID(group.GetHeadSHA()), group.GetHeadRef()
		if number, ok := h.QueuedRequest(job.HeadRef); ok {
			job.Request = h.request(number, nil)
		}
	case name == "push" && event.After != "":
		var isBranch bool
		job.Kind, job.Head, job.HeadRef = forge.ForPush, event.After, event.Ref
		if job.Target, isBranch = strings.CutPrefix(event.Ref, "refs/heads/"); !isBranch {
			job.Kind, job.Target = forge.ForTag, job.Default
		}
		if git.IsZero(event.After) {
			job.Kind = forge.ForNothing
		} else if !git.IsZero(event.Before) {
			job.Before = event.Before
		}
	default:
		return checks.Failf(checks.Invalid, "run on pull_request, pull_request_target, merge_group or push, or give --base and --head",
			"the event %q names no change to check", name)
	}
	return nil
}

// request describes a pull request, of which only the number may be known.
func (h *Host) request(number int, pull *gh.PullRequest) forge.Request {
	request := forge.Request{
		Number: number, Ref: fmt.Sprintf("refs/pull/%d/head", number),
		Head: checks.ObjectID(pull.GetHead().GetSHA()), Author: account(pull.GetUser()),
	}
	// The head repository is null once a fork is deleted.
	if fork := pull.GetHead().GetRepo(); !strings.EqualFold(fork.GetFullName(), h.owner+"/"+h.repo) {
		request.Fork = fork.GetCloneURL()
	}
	return request
}

func account(user *gh.User) forge.Account {
	return forge.Account{ID: user.GetID(), Login: user.GetLogin()}
}

// Name implements [forge.Host].
func (h *Host) Name() string { return "github" }

// Job implements [forge.Host].
func (h *Host) Job() forge.Job { return h.job }

// QueueRefs implements [forge.Host].
func (h *Host) QueueRefs() string { return "refs/heads/gh-readonly-queue/" + h.job.Target + "/pr-*" }

// QueuedRequest implements [forge.Host].
func (h *Host) QueuedRequest(ref string) (number int, ok bool) {
	_, err := fmt.Sscanf(path.Base(ref), "pr-%d-", &number)
	return number, err == nil
}
