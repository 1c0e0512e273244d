package git

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ownproof/ownproof/checks"
)

// Span is the commits of a range.
type Span struct {
	// Base is the zero Commit for all of Head's history. Fork is where Head's history leaves it.
	Base, Fork, Head Commit
	IDs              []checks.ObjectID // oldest first
}

// Span reads "A..B", "A..", or a single revision. The options go to `git rev-list`.
func (r *Repo) Span(text string, options ...string) (span Span, err error) {
	from, to, bounded := strings.Cut(text, "..")
	if strings.HasPrefix(to, ".") {
		return span, checks.Failf(checks.Invalid, "write it as A..B", "the range %q has three dots", text)
	}
	if !bounded {
		to = text
	}
	from, to = cmp.Or(from, "HEAD"), cmp.Or(to, "HEAD")
	// By name, so that the walk need not wait for the ends to be looked up.
	args := slices.Concat(options, []string{"--boundary", "--end-of-options", to})
	if bounded {
		args = append(args, "^"+from)
	}
	var walk errgroup.Group
	var listed []checks.ObjectID
	walk.Go(func() (err error) {
		listed, err = r.RevList(append(args, "--")...)
		return err
	})
	if span.Head, err = r.Resolve(to); err == nil && bounded {
		span.Base, err = r.Resolve(from)
	}
	if err = cmp.Or(err, walk.Wait()); err != nil {
		return span, err
	}
	// The boundary, marked with "-", holds the base if that is an ancestor of the head.
	if span.Fork = span.Base; !slices.Contains(listed, "-"+span.Base.ID) {
		span.Fork, err = r.MergeBase(span.Base, span.Head)
	}
	span.IDs = slices.DeleteFunc(listed, func(id checks.ObjectID) bool { return id[0] == '-' })
	return span, err
}
