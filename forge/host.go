// Package forge runs the check inside a CI job: it works out which change the
// job is about, fetches what the checkout lacks, has the gate judge it and
// hands the outcome to the forge. It never runs the change's code.
package forge

import (
	"context"
	"errors"
	"strconv"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/forge/output"
)

// Kind is what started a job.
type Kind string

// The kinds of job.
const (
	ForRequest Kind = "request" // a pull or merge request
	ForQueue   Kind = "queue"   // a merge queue or train
	ForPush    Kind = "push"
	ForTag     Kind = "tag"
	ForNothing Kind = "nothing" // a deleted branch
)

// Job is what a CI job's environment says about its change.
type Job struct {
	Kind Kind
	Head checks.ObjectID
	// HeadRef is where the server keeps Head, for servers that do not hand out commits by id.
	HeadRef string
	// Target is the branch being merged into. For a push it is the branch that was pushed to.
	Target  string
	Default string // the default branch
	// Before is the branch's tip before a push; empty for a new branch.
	Before checks.ObjectID
	// Request is the job's own request, in a queue too.
	Request Request

	Remote string // the URL of the repository being merged into
	// InFork is set when the job runs in the head repository, so that its origin is not Remote.
	InFork bool
	Server string // the forge's own URL; the logins go nowhere else
	// ReadLogin and WriteLogin are "user:token" for git, or empty.
	ReadLogin, WriteLogin string
}

// Request is a pull or merge request.
type Request struct {
	Number int
	Head   checks.ObjectID
	Ref    string // where the target repository keeps Head
	Fork   string // the URL of the head repository, when that is another one
	Author Account
}

func (r Request) String() string { return "request " + strconv.Itoa(r.Number) }

// Account is a user of the forge.
type Account struct {
	ID    int64
	Login string
}

// Host is a forge, as seen from one of its CI jobs. Only Job is needed for a
// verdict; the other methods use the API, and may fail for want of a token.
type Host interface {
	// Name is "github" or "gitlab".
	Name() string
	Job() Job
	// Request returns what is known without the API, even beside an error.
	Request(ctx context.Context, number int) (Request, error)
	// QueueRefs is the ls-remote pattern of a queue's entries, and QueuedRequest the request of one.
	QueueRefs() string
	QueuedRequest(ref string) (number int, ok bool)
	// MergedBy returns the request that put a commit on the job's target, or the zero Request.
	MergedBy(ctx context.Context, commit checks.ObjectID) (Request, error)
	// Approvers lists those whose approval of this very head commit still stands.
	Approvers(ctx context.Context, request Request) ([]Account, error)
	// SigningKeys lists the SSH keys that an account publishes for signing.
	SigningKeys(ctx context.Context, account Account) ([]string, error)
	// Publish shows the outcome wherever the job's token allows, and returns what it could not do.
	Publish(ctx context.Context, outcome output.Outcome, channels Channels) []error
}

// Channels says what to post through the API.
type Channels struct {
	Status  bool // a check run or commit status
	Comment bool
}

// ErrReadOnly is wrapped by a write that the job's token does not allow, as on a fork.
var ErrReadOnly = errors.New("this job's token cannot write")
