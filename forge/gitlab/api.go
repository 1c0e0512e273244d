package gitlab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	gl "gitlab.com/gitlab-org/api/client-go"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/forge"
	"github.com/ownproof/ownproof/forge/output"
	"github.com/ownproof/ownproof/forge/retry"
	"github.com/ownproof/ownproof/internal/text"
)

const (
	statusName = "Ownproof report"
	// maxItems bounds a listing that strangers can lengthen.
	maxItems = 5000
)

var (
	fullPages  = gl.ListOptions{PerPage: 100}
	errNoToken = errors.New("that needs an access token in OWNPROOF_TOKEN")
)

func all[T any](list func(gl.PaginationOptionFunc) ([]T, *gl.Response, error)) ([]T, error) {
	items, err := gl.ScanAndCollectN(list, maxItems)
	if len(items) == maxItems {
		return nil, fmt.Errorf("the list is longer than %d items", maxItems)
	}
	return items, err
}

// Request implements [forge.Host].
func (h *Host) Request(ctx context.Context, number int) (forge.Request, error) {
	merge, _, err := h.api.MergeRequests.GetMergeRequest(h.project, int64(number), nil, gl.WithContext(ctx))
	if err != nil {
		return h.withOwnFork(request(number, nil)), err
	}
	return h.locate(ctx, &merge.BasicMergeRequest)
}

func (h *Host) withOwnFork(found forge.Request) forge.Request {
	if found.Number == h.job.Request.Number {
		found.Fork = h.job.Request.Fork
	}
	return found
}

// locate adds the fork's URL, which the API gives only for a project.
func (h *Host) locate(ctx context.Context, merge *gl.BasicMergeRequest) (forge.Request, error) {
	found := h.withOwnFork(request(int(merge.IID), merge))
	if found.Fork != "" || merge.SourceProjectID == merge.TargetProjectID || merge.SourceProjectID == 0 {
		return found, nil
	}
	fork, _, err := h.api.Projects.GetProject(merge.SourceProjectID, nil, gl.WithContext(ctx))
	if err != nil {
		return found, fmt.Errorf("looking up the fork: %w", err)
	}
	found.Fork = h.job.Server + "/" + fork.PathWithNamespace + ".git"
	return found, nil
}

// MergedBy implements [forge.Host].
func (h *Host) MergedBy(ctx context.Context, commit checks.ObjectID) (forge.Request, error) {
	merges, _, err := h.api.Commits.ListMergeRequestsByCommit(h.project, string(commit), gl.WithContext(ctx))
	for _, merge := range merges {
		// A request is "locked" while it is being merged, and the pipeline can start that early.
		if (merge.State == "merged" || merge.State == "locked") && merge.TargetBranch == h.job.Target {
			return h.locate(ctx, merge)
		}
	}
	return forge.Request{}, err
}

func (h *Host) notes(ctx context.Context, number int) ([]*gl.Note, error) {
	return all(func(page gl.PaginationOptionFunc) ([]*gl.Note, *gl.Response, error) {
		return h.api.Notes.ListMergeRequestNotes(h.project, int64(number), &gl.ListMergeRequestNotesOptions{ListOptions: fullPages}, page, gl.WithContext(ctx))
	})
}

// Approvers implements [forge.Host]. GitLab does not say which commit was approved,
// and can keep an approval across pushes, so it has to be newer than the head.
func (h *Host) Approvers(ctx context.Context, request forge.Request) ([]forge.Account, error) {
	if !h.hasToken {
		return nil, errNoToken
	}
	number := int64(request.Number)
	approvals, _, err := h.api.MergeRequestApprovals.GetConfiguration(h.project, number, gl.WithContext(ctx))
	if err != nil || len(approvals.ApprovedBy) == 0 {
		return nil, err
	}
	notes, err := h.notes(ctx, request.Number)
	if err != nil {
		return nil, err
	}
	versions, _, err := h.api.MergeRequests.GetMergeRequestDiffVersions(h.project, number, nil, gl.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	var pushed *time.Time
	for _, version := range versions { // newest first
		if version.HeadCommitSHA != string(request.Head) {
			break
		}
		pushed = version.CreatedAt
	}
	var approvers []forge.Account
	for _, approval := range approvals.ApprovedBy {
		if user := approval.User; user != nil && pushed != nil && slices.ContainsFunc(notes, func(n *gl.Note) bool {
			return n.System && n.Body == "approved this merge request" && n.Author.ID == user.ID && n.CreatedAt != nil && n.CreatedAt.After(*pushed)
		}) {
			approvers = append(approvers, forge.Account{ID: user.ID, Login: user.Username})
		}
	}
	return approvers, nil
}

// SigningKeys implements [forge.Host].
func (h *Host) SigningKeys(ctx context.Context, account forge.Account) ([]string, error) {
	keys, err := all(func(page gl.PaginationOptionFunc) ([]*gl.SSHKey, *gl.Response, error) {
		return h.api.Users.ListSSHKeysForUser(account.ID, &gl.ListSSHKeysForUserOptions{ListOptions: fullPages}, page, gl.WithContext(ctx))
	})
	var lines []string
	for _, key := range keys {
		if strings.HasSuffix(key.UsageType, "signing") && (key.ExpiresAt == nil || key.ExpiresAt.After(time.Now())) {
			lines = append(lines, key.Key)
		}
	}
	return lines, err
}

// Publish implements [forge.Host]. Without an access token, the job's result and its reports are all there is.
func (h *Host) Publish(ctx context.Context, outcome output.Outcome, channels forge.Channels) (problems []error) {
	note := func(what string, err error) {
		if gl.HasStatusCode(err, http.StatusForbidden) {
			err = forge.ErrReadOnly
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", what, err))
		}
	}
	if channels.Status && h.hasToken {
		note("no commit status", h.commitStatus(ctx, outcome))
	}
	if channels.Comment && h.job.Kind == forge.ForRequest {
		note("no note", h.note(ctx, output.Marker+outcome.Markdown()))
	}
	return problems
}

// commitStatus names this very pipeline and its commit. A status that matched
// none would create a pipeline, which could replace the request's own.
func (h *Host) commitStatus(ctx context.Context, outcome output.Outcome) error {
	pipeline, err := strconv.ParseInt(h.getenv("CI_PIPELINE_ID"), 10, 64)
	if err != nil {
		return errors.New("CI_PIPELINE_ID is not set")
	}
	project, commit := h.getenv("CI_PROJECT_ID"), h.getenv("CI_COMMIT_SHA")
	options := &gl.SetCommitStatusOptions{
		State: gl.Success, Name: gl.Ptr(statusName), PipelineID: &pipeline, Description: gl.Ptr(text.Clip(outcome.Title(), 255)),
	}
	if outcome.Stops {
		options.State = gl.Failed
	}
	url := h.getenv("CI_JOB_URL")
	if url != "" && len(url) <= 255 {
		options.TargetURL = &url
	}
	return retry.Write(ctx, func() error {
		_, _, err := h.api.Commits.SetCommitStatus(project, commit, options, gl.WithContext(ctx))
		return err
	}, func() (bool, error) {
		query := &gl.GetCommitStatusesOptions{Name: options.Name, PipelineID: &pipeline}
		statuses, _, err := h.api.Commits.GetCommitStatuses(project, commit, query, gl.WithContext(ctx))
		return slices.ContainsFunc(statuses, func(s *gl.CommitStatus) bool { return s.Status == string(options.State) && s.TargetURL == url }), err
	})
}

// note keeps one note up to date. Anyone can copy the marker, so the author has to match too.
func (h *Host) note(ctx context.Context, body string) error {
	if !h.hasToken {
		return errNoToken
	}
	me, _, err := h.api.Users.CurrentUser(gl.WithContext(ctx))
	if err != nil {
		return err
	}
	number := int64(h.job.Request.Number)
	return retry.Write(ctx, func() error {
		notes, err := h.notes(ctx, h.job.Request.Number)
		mine := slices.IndexFunc(notes, func(n *gl.Note) bool { return n.Author.ID == me.ID && strings.HasPrefix(n.Body, output.Marker) })
		switch {
		case err != nil:
		case mine < 0:
			_, _, err = h.api.Notes.CreateMergeRequestNote(h.project, number, &gl.CreateMergeRequestNoteOptions{Body: &body}, gl.WithContext(ctx))
		case strings.TrimSpace(notes[mine].Body) != strings.TrimSpace(body):
			_, _, err = h.api.Notes.UpdateMergeRequestNote(h.project, number, notes[mine].ID, &gl.UpdateMergeRequestNoteOptions{Body: &body}, gl.WithContext(ctx))
		}
		return err
	}, nil)
}
