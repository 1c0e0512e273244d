package github

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v66/github"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/forge"
	"github.com/ownproof/ownproof/forge/output"
	"github.com/ownproof/ownproof/forge/retry"
	"github.com/ownproof/ownproof/internal/text"
)

const (
	// checkName differs from the job's, which is the required check because a fork has it too.
	checkName = "Ownproof report"
	batchSize = 50
	// maxAnnotations keeps a run well inside the limit of 80 writes a minute.
	maxAnnotations = 1000
)

// Publish implements [forge.Host].
func (h *Host) Publish(ctx context.Context, outcome output.Outcome, channels forge.Channels) (problems []error) {
	note := func(what string, err error) {
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", what, err))
		}
	}
	summary := outcome.Markdown()
	note("no step summary", h.appendTo("GITHUB_STEP_SUMMARY", summary))

	head := h.job.Head
	if outcome.Report != nil {
		head = cmp.Or(outcome.Report.Head, head)
	}
	posted, bot := false, "github-actions[bot]"
	if channels.Status && h.hasToken && head != "" && h.job.Kind != forge.ForNothing {
		run, err := h.checkRun(ctx, head, outcome, summary)
		posted = err == nil
		if slug := run.GetApp().GetSlug(); slug != "" {
			bot = slug + "[bot]"
		}
		// Only an App's token makes check runs; a person's can still set a status.
		if code := status(err); (code == http.StatusForbidden || code == http.StatusNotFound) && h.commitStatus(ctx, head, outcome) == nil {
			err = nil
		}
		note("no complete check run", explain(err))
	}
	h.annotate(outcome, posted)
	if channels.Comment && h.job.Kind == forge.ForRequest {
		note("no comment", explain(h.comment(ctx, bot, output.Marker+summary)))
	}
	return problems
}

func annotations(outcome output.Outcome) []*gh.CheckRunAnnotation {
	var marks []*gh.CheckRunAnnotation
	for _, f := range outcome.Marks() {
		if f.Path == "" || len(marks) == maxAnnotations {
			continue
		}
		level := "warning"
		if output.Stopping(f) {
			level = "failure"
		} else if f.Effect == checks.EffectAllow {
			level = "notice"
		}
		start, end := output.Lines(f)
		marks = append(marks, &gh.CheckRunAnnotation{
			Path: &f.Path, StartLine: &start, EndLine: &end, AnnotationLevel: &level,
			Title: gh.String(text.Clip(output.Heading(f), 255)), Message: gh.String(text.Clip(output.Detail(f), maxMessage)),
		})
	}
	return marks
}

// checkRun creates a run that is already complete, so a job that dies leaves none hanging.
func (h *Host) checkRun(ctx context.Context, head checks.ObjectID, outcome output.Outcome, summary string) (run *gh.CheckRun, err error) {
	conclusion := "neutral"
	if outcome.Stops {
		conclusion = "failure"
	} else if outcome.Verdict == checks.Pass {
		conclusion = "success"
	}
	marks, id := annotations(outcome), rand.Text()
	batch := func(from int) *gh.CheckRunOutput {
		return &gh.CheckRunOutput{Title: gh.String(outcome.Title()), Summary: &summary, Annotations: marks[from:min(from+batchSize, len(marks))]}
	}
	err = retry.Write(ctx, func() (err error) {
		run, _, err = h.api.Checks.CreateCheckRun(ctx, h.owner, h.repo, gh.CreateCheckRunOptions{
			Name: checkName, HeadSHA: string(head), ExternalID: &id, DetailsURL: h.runURL(),
			Status: gh.String("completed"), Conclusion: &conclusion, Output: batch(0),
		})
		return err
	}, func() (bool, error) {
		runs, err := all(func(page gh.ListOptions) ([]*gh.CheckRun, *gh.Response, error) {
			options := &gh.ListCheckRunsOptions{CheckName: gh.String(checkName), Filter: gh.String("all"), ListOptions: page}
			list, response, err := h.api.Checks.ListCheckRunsForRef(ctx, h.owner, h.repo, string(head), options)
			return cmp.Or(list, &gh.ListCheckRunsResults{}).CheckRuns, response, err
		})
		if i := slices.IndexFunc(runs, func(r *gh.CheckRun) bool { return r.GetExternalID() == id }); i >= 0 {
			run = runs[i]
		}
		return run != nil, err
	})
	// Updates append, so the run's count tells whether a batch arrived.
	for sent := batchSize; err == nil && sent < len(marks); sent += batchSize {
		err = retry.Write(ctx, func() error {
			_, _, err := h.api.Checks.UpdateCheckRun(ctx, h.owner, h.repo, run.GetID(), gh.UpdateCheckRunOptions{Name: checkName, Output: batch(sent)})
			return err
		}, func() (bool, error) {
			now, _, err := h.api.Checks.GetCheckRun(ctx, h.owner, h.repo, run.GetID())
			return now.GetOutput().GetAnnotationsCount() > sent, err
		})
	}
	return run, err
}

func (h *Host) runURL() *string {
	if id := h.getenv("GITHUB_RUN_ID"); id != "" {
		return gh.String(strings.TrimSuffix(h.job.Remote, ".git") + "/actions/runs/" + id)
	}
	return nil
}

// commitStatus may be repeated: the newest status of a context replaces the others.
func (h *Host) commitStatus(ctx context.Context, head checks.ObjectID, outcome output.Outcome) error {
	state := "success"
	if outcome.Stops {
		state = "failure"
	}
	return retry.Write(ctx, func() error {
		_, _, err := h.api.Repositories.CreateStatus(ctx, h.owner, h.repo, string(head), &gh.RepoStatus{
			State: &state, Context: gh.String(checkName), Description: gh.String(text.Clip(outcome.Title(), 140)), TargetURL: h.runURL(),
		})
		return err
	}, nil)
}

// comment keeps one comment up to date. Anyone can copy the marker, so the author has to match too.
func (h *Host) comment(ctx context.Context, bot, body string) error {
	if !h.hasToken {
		return errors.New("no token was given")
	}
	// An App's token may not ask who it is.
	author := bot
	if me, _, err := h.api.Users.Get(ctx, ""); err == nil {
		author = me.GetLogin()
	} else if status(err) != http.StatusForbidden {
		return err
	}
	number := h.job.Request.Number
	return retry.Write(ctx, func() error {
		comments, err := all(func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
			return h.api.Issues.ListComments(ctx, h.owner, h.repo, number, &gh.IssueListCommentsOptions{ListOptions: page})
		})
		mine := slices.IndexFunc(comments, func(c *gh.IssueComment) bool {
			return c.GetUser().GetLogin() == author && strings.HasPrefix(c.GetBody(), output.Marker)
		})
		switch {
		case err != nil:
		case mine < 0:
			_, _, err = h.api.Issues.CreateComment(ctx, h.owner, h.repo, number, &gh.IssueComment{Body: &body})
		case strings.TrimSpace(comments[mine].GetBody()) != strings.TrimSpace(body):
			_, _, err = h.api.Issues.EditComment(ctx, h.owner, h.repo, comments[mine].GetID(), &gh.IssueComment{Body: &body})
		}
		return err
	}, nil)
}
