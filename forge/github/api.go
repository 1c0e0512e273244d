package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	gh "github.com/google/go-github/v66/github"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/forge"
)

// maxPages bounds a listing that strangers can lengthen.
const maxPages = 50

func all[T any](list func(gh.ListOptions) ([]T, *gh.Response, error)) ([]T, error) {
	var items []T
	options := gh.ListOptions{PerPage: 100}
	for range maxPages {
		page, response, err := list(options)
		if err != nil {
			return nil, explain(err)
		}
		if items, options.Page = append(items, page...), response.NextPage; options.Page == 0 {
			return items, nil
		}
	}
	return nil, fmt.Errorf("the list is longer than %d items", len(items))
}

func status(err error) int {
	if refusal, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		return refusal.Response.StatusCode
	}
	return 0
}

// explain shortens an API error to GitHub's own words.
func explain(err error) error {
	refusal, ok := errors.AsType[*gh.ErrorResponse](err)
	switch {
	case !ok:
		return err
	case status(err) == http.StatusForbidden && refusal.Response.Request.Method != http.MethodGet:
		return fmt.Errorf("%w (%s)", forge.ErrReadOnly, refusal.Message)
	case len(refusal.Errors) > 0:
		return fmt.Errorf("%s: %s: %s", refusal.Response.Status, refusal.Message, refusal.Errors[0].Message)
	}
	return fmt.Errorf("%s: %s", refusal.Response.Status, refusal.Message)
}

// Request implements [forge.Host].
func (h *Host) Request(ctx context.Context, number int) (forge.Request, error) {
	pull, _, err := h.api.PullRequests.Get(ctx, h.owner, h.repo, number)
	return h.request(number, pull), explain(err)
}

// MergedBy implements [forge.Host].
func (h *Host) MergedBy(ctx context.Context, commit checks.ObjectID) (forge.Request, error) {
	pulls, err := all(func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		return h.api.PullRequests.ListPullRequestsWithCommit(ctx, h.owner, h.repo, string(commit), &page)
	})
	for _, pull := range pulls {
		if pull.MergedAt != nil && pull.GetBase().GetRef() == h.job.Target {
			return h.request(pull.GetNumber(), pull), nil
		}
	}
	return forge.Request{}, err
}

// Approvers implements [forge.Host].
func (h *Host) Approvers(ctx context.Context, request forge.Request) ([]forge.Account, error) {
	reviews, err := all(func(page gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
		return h.api.PullRequests.ListReviews(ctx, h.owner, h.repo, request.Number, &page)
	})
	var approvers []forge.Account
	for _, review := range reviews { // oldest first
		if state := review.GetState(); state != "COMMENTED" && state != "PENDING" {
			reviewer := account(review.GetUser())
			approvers = slices.DeleteFunc(approvers, func(a forge.Account) bool { return a.ID == reviewer.ID })
			if state == "APPROVED" && review.GetCommitID() == string(request.Head) {
				approvers = append(approvers, reviewer)
			}
		}
	}
	return approvers, err
}

// SigningKeys implements [forge.Host].
func (h *Host) SigningKeys(ctx context.Context, account forge.Account) ([]string, error) {
	keys, err := all(func(page gh.ListOptions) ([]*gh.SSHSigningKey, *gh.Response, error) {
		return h.api.Users.ListSSHSigningKeys(ctx, account.Login, &page)
	})
	var lines []string
	for _, key := range keys {
		lines = append(lines, key.GetKey())
	}
	return lines, err
}
