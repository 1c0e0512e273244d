package forge

import (
	"context"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/git"
)

// step is one change within a job's range, with the request that it came from.
type step struct {
	since, head checks.ObjectID // since is empty for the first
	request     Request
}

// maxMergedLookups bounds the API calls for one push. Older commits join the first step.
const maxMergedLookups = 100

// steps splits a queue, or a push to the target, into its members. Each was owned
// and tested alone, so evidence fits them one by one and not their sum.
func (c *Checkout) steps(ctx context.Context) (steps []step, notes []string, err error) {
	whole := step{head: checks.ObjectID(c.request.Head), request: c.job.Request}
	if c.job.Kind != ForQueue && c.job.Kind != ForPush || c.request.Initial {
		return []step{whole}, nil, nil
	}
	line, err := c.repo.RevList("--first-parent", c.request.Head, "^"+c.request.Base, "--")
	if err != nil || len(line) == 0 {
		return []step{whole}, nil, err
	}
	var ends map[checks.ObjectID]Request
	if c.job.Kind == ForPush {
		ends, notes = c.mergedEnds(ctx, line)
	} else {
		ends, notes, err = c.queueEnds(ctx, line)
	}
	var since checks.ObjectID
	for _, id := range line {
		if request, ends := ends[id]; ends || id == whole.head {
			steps, since = append(steps, step{since, id, request}), id
		}
	}
	return steps, notes, err
}

// queueEnds finds the last commit of each entry, by the queue's own refs and by its merge commits.
func (c *Checkout) queueEnds(ctx context.Context, line []checks.ObjectID) (ends map[checks.ObjectID]Request, notes []string, err error) {
	listed, err := c.repo.Run("ls-remote", "--", c.remote, c.host.QueueRefs())
	if err != nil {
		return nil, nil, err
	}
	numbers := map[checks.ObjectID]int{}
	for _, ref := range git.ParseRefs(listed) {
		numbers[ref.ID], _ = c.host.QueuedRequest(ref.Name)
	}
	numbers[line[len(line)-1]] = c.job.Request.Number
	ends = map[checks.ObjectID]Request{}
	for i, id := range line {
		if number := numbers[id]; number != 0 {
			if ends[id], err = c.host.Request(ctx, number); err != nil {
				notes = append(notes, "could not ask the forge about "+ends[id].String()+": "+err.Error())
			}
		} else if commit, err := c.repo.Resolve(string(id)); err != nil {
			return nil, nil, err
		} else if len(commit.Parents) > 1 && c.isQueueMerge(line[i+1:]) {
			ends[id] = Request{}
		}
	}
	return ends, notes, nil
}

// isQueueMerge tells the queue's merge commits, which only others follow, from those within a member.
func (c *Checkout) isQueueMerge(later []checks.ObjectID) bool {
	for _, id := range later {
		if commit, err := c.repo.Resolve(string(id)); err != nil || len(commit.Parents) < 2 {
			return false
		}
	}
	return true
}

// mergedEnds finds the last commit of each request that a push merged.
func (c *Checkout) mergedEnds(ctx context.Context, line []checks.ObjectID) (ends map[checks.ObjectID]Request, notes []string) {
	ends = map[checks.ObjectID]Request{}
	later := Request{Number: -1}
	for i := len(line) - 1; i >= max(len(line)-maxMergedLookups, 0); i-- {
		request, err := c.host.MergedBy(ctx, line[i])
		if request.Number != later.Number && (err == nil || request.Number != 0) {
			ends[line[i]], later = request, request
		}
		if err != nil {
			return ends, []string{"could not ask the forge which request this push merged: " + err.Error()}
		}
	}
	return ends, nil
}
