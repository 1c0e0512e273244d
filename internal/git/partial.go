package git

import (
	"maps"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
)

// Promisor names the remote from which a partial clone gets what it lacks, or returns "".
func (c Config) Promisor() string {
	for _, remote := range c.Subsections("remote", "promisor") {
		if c.Value("remote."+remote+".promisor") == "true" {
			return remote
		}
	}
	return c.Value("extensions.partialclone")
}

// Prefetch has a partial clone get the change's blobs in one request, where git
// would make one for each. After a failure it still does, and reports that itself.
func (r *Repo) Prefetch(change *checks.Change) {
	config, _ := r.Config()
	remote := config.Promisor()
	if remote == "" {
		return
	}
	wanted := map[string]bool{}
	note := func(files []*checks.File) {
		for _, file := range files {
			for _, e := range append([]checks.Entry{file.Old, file.New}, file.Merged...) {
				if e.HasContent() {
					wanted[string(e.ID)] = true
				}
			}
		}
	}
	note(change.Files)
	for _, commit := range change.Commits {
		note(commit.Files)
	}
	list := func() *strings.Reader {
		return strings.NewReader(strings.Join(slices.Sorted(maps.Keys(wanted)), "\n") + "\n")
	}
	// With --missing, git fetches nothing to answer.
	present, err := r.RunInput(list(), "rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin")
	for id := range strings.FieldsSeq(string(present)) {
		delete(wanted, id)
	}
	if err == nil && len(wanted) > 1 {
		_, _ = r.RunInput(list(), "-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags", "--no-auto-gc",
			"--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin", "--", remote)
	}
}
