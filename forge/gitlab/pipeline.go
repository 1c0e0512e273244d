// Package gitlab is the forge.Host for GitLab CI.
package gitlab

import (
	"cmp"
	"fmt"
	"log/slog"
	"strconv"
	"strings"

	gl "gitlab.com/gitlab-org/api/client-go"
	"golang.org/x/time/rate"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/forge"
	"github.com/ownproof/ownproof/forge/retry"
	"github.com/ownproof/ownproof/internal/git"
)

// Host is one GitLab CI job.
type Host struct {
	job      forge.Job
	getenv   func(string) string
	api      *gl.Client
	hasToken bool   // an access token; the job's own can only read
	project  string // the id of the project being merged into
}

// New reads the job's environment. A pipeline that names no change gives a Host
// beside the error, for use with --base.
func New(getenv func(string) string) (*Host, error) {
	mr := func(name string) string { return getenv("CI_MERGE_REQUEST_" + name) }
	h := &Host{getenv: getenv, project: cmp.Or(mr("PROJECT_ID"), getenv("CI_PROJECT_ID"))}
	job := &h.job
	job.Server, job.Default = strings.TrimSuffix(getenv("CI_SERVER_URL"), "/"), getenv("CI_DEFAULT_BRANCH")
	if project := cmp.Or(mr("PROJECT_URL"), getenv("CI_PROJECT_URL")); project != "" {
		job.Remote = project + ".git"
	}
	newClient, token := gl.NewJobClient, getenv("CI_JOB_TOKEN")
	if token != "" {
		job.ReadLogin, job.WriteLogin = "gitlab-ci-token:"+token, "gitlab-ci-token:"+token
	}
	if access := getenv("OWNPROOF_TOKEN"); access != "" {
		newClient, token, h.hasToken, job.WriteLogin = gl.NewClient, access, true, "oauth2:"+access
	}
	var err error
	// The library's own retries would repeat a POST.
	h.api, err = newClient(token, gl.WithBaseURL(getenv("CI_API_V4_URL")), gl.WithHTTPClient(retry.Client()), gl.WithoutRetries(),
		gl.WithCustomLimiter(rate.NewLimiter(rate.Inf, 0)), gl.WithURLWarningLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		return nil, checks.Failf(checks.Invalid, "mend CI_API_V4_URL", "%w", err)
	}

	job.Head = checks.ObjectID(getenv("CI_COMMIT_SHA"))
	before := checks.ObjectID(getenv("CI_COMMIT_BEFORE_SHA"))
	switch number, err := strconv.Atoi(mr("IID")); {
	case err == nil:
		h.readRequest(number, mr)
	case getenv("CI_COMMIT_TAG") != "":
		job.Kind, job.Target, job.HeadRef = forge.ForTag, job.Default, "refs/tags/"+getenv("CI_COMMIT_TAG")
	case getenv("CI_COMMIT_BRANCH") == "",
		getenv("CI_COMMIT_BRANCH") == job.Default && git.IsZero(before) && getenv("CI_PIPELINE_SOURCE") != "push":
		return h, checks.Failf(checks.Invalid, "run the job for merge requests and pushes, or give --base and --head",
			"a pipeline started by %q names no change to check", getenv("CI_PIPELINE_SOURCE"))
	default:
		job.Kind, job.Target = forge.ForPush, getenv("CI_COMMIT_BRANCH")
		job.HeadRef = "refs/heads/" + job.Target
		if !git.IsZero(before) {
			job.Before = before
		}
	}
	return h, nil
}

func (h *Host) readRequest(number int, mr func(string) string) {
	job := &h.job
	job.Kind, job.Target, job.Request = forge.ForRequest, mr("TARGET_BRANCH_NAME"), request(number, nil)
	if source := mr("SOURCE_PROJECT_URL"); source != "" && source+".git" != job.Remote {
		job.Request.Fork = source + ".git"
	}
	if own := h.getenv("CI_PROJECT_ID"); own != "" && own != h.project {
		// CI_DEFAULT_BRANCH is then the fork's.
		job.InFork, job.Default = true, ""
	}
	if mr("EVENT_TYPE") == "merge_train" {
		job.Kind, job.HeadRef = forge.ForQueue, fmt.Sprintf("refs/merge-requests/%d/train", number)
		return
	}
	// For merged results CI_COMMIT_SHA is a temporary merge; for a detached pipeline the other is empty.
	job.Head = cmp.Or(checks.ObjectID(mr("SOURCE_BRANCH_SHA")), job.Head)
	job.HeadRef, job.Request.Head = job.Request.Ref, job.Head
}

// request describes a merge request, of which only the number may be known.
func request(number int, merge *gl.BasicMergeRequest) forge.Request {
	request := forge.Request{Number: number, Ref: fmt.Sprintf("refs/merge-requests/%d/head", number)}
	if merge != nil {
		request.Head = checks.ObjectID(merge.SHA)
		if merge.Author != nil {
			request.Author = forge.Account{ID: merge.Author.ID, Login: merge.Author.Username}
		}
	}
	return request
}

// Name implements [forge.Host].
func (h *Host) Name() string { return "gitlab" }

// Job implements [forge.Host].
func (h *Host) Job() forge.Job { return h.job }

// QueueRefs implements [forge.Host].
func (h *Host) QueueRefs() string { return "refs/merge-requests/*/train" }

// QueuedRequest implements [forge.Host].
func (h *Host) QueuedRequest(ref string) (number int, ok bool) {
	_, err := fmt.Sscanf(ref, "refs/merge-requests/%d/train", &number)
	return number, err == nil
}
