package githook

import (
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
)

// destination is the remote being pushed to.
type destination struct {
	name, url string // the name is empty for a URL that no remote has
	// has lists the commits that the remote is known to have, as `git rev-list --stdin` input.
	has    func() (string, error)
	judged []checks.ObjectID
}

func (p Push) destination(repo *git.Repo) (*destination, error) {
	config, err := repo.Config()
	if err != nil {
		return nil, err
	}
	to := &destination{url: p.URL}
	for _, name := range config.Remotes() {
		if name == p.Remote || to.name == "" && config.Value("remote."+name+".url") == p.Remote {
			to.name = name
		}
	}
	to.has = sync.OnceValues(func() (string, error) {
		known, err := to.knownRefs(repo)
		var lines strings.Builder
		for _, ref := range known {
			lines.WriteString("^" + string(ref.ID) + "\n")
		}
		for _, update := range p.Updates {
			if !git.IsZero(update.Old) {
				lines.WriteString("^" + string(update.Old) + "\n")
			}
		}
		return lines.String(), err
	})
	return to, nil
}

// knownRefs asks the remote itself only when nothing was ever fetched from it.
func (to *destination) knownRefs(repo *git.Repo) ([]git.Ref, error) {
	if to.name != "" {
		if tracking, err := repo.Refs("refs/remotes/" + to.name + "/"); err != nil || len(tracking) > 0 {
			return tracking, err
		}
	}
	out, err := repo.Run("ls-remote", "--heads", "--tags", "--", to.url)
	return git.ParseRefs(out), err
}

// lacks lists the commits of head that neither the remote nor except has.
func (to *destination) lacks(repo *git.Repo, head checks.ObjectID, except ...checks.ObjectID) ([]checks.ObjectID, error) {
	input, err := to.has()
	if err != nil {
		return nil, err
	}
	for _, id := range except {
		input += "^" + string(id) + "\n"
	}
	return repo.RevListInput(input, "--ignore-missing", "--stdin", string(head), "--")
}

// request says which change a branch update is, and whether it goes straight to its target.
func (to *destination) request(m *local.Machine, update git.Update) (request gate.Request, straight bool, err error) {
	head, err := m.Repo.Resolve(string(update.New))
	if err != nil {
		return request, false, err
	}
	request = gate.Request{Head: string(head.ID), Remote: to.name}
	if name, isBranch := strings.CutPrefix(update.Source, branchPrefix); isBranch {
		request.Branch = name
	}
	request.Sending = func() ([]checks.ObjectID, error) { return to.lacks(m.Repo, head.ID) }
	go to.has() //nolint:errcheck // a head start; Sending reports any error
	target, err := m.NamedTarget(request, head)
	if err != nil {
		return request, false, err
	}
	branch := strings.TrimPrefix(update.Ref, branchPrefix)
	elsewhere := target.Remote != "" && to.name != "" && target.Remote != to.name
	if !target.Initial && (elsewhere || branch != target.Branch && branch != target.DefaultBranch) {
		return request, false, nil
	}

	request.TargetBranch = branch
	before, err := to.before(m.Repo, update)
	switch {
	case before.Exists():
		request.Base = string(before.ID)
		if branch == target.DefaultBranch || target.Initial {
			request.DefaultBranch = request.Base
		}
	case target.Remote == "":
		request.Initial = true
	}
	return request, true, err
}

// before returns what the remote's ref holds now, if this repository has that commit.
func (to *destination) before(repo *git.Repo, update git.Update) (git.Commit, error) {
	if git.IsZero(update.Old) {
		return git.Commit{}, nil
	}
	return repo.Lookup(string(update.Old))
}

// lookup says where other people's evidence may be. After a rewrite, it is under the commits being replaced.
func (to *destination) lookup(m *local.Machine, c *gate.Case, update git.Update) (local.Lookup, error) {
	lookup := local.Lookup{Remotes: []string{to.url}}
	if remote := c.Target.Remote; remote != "" && remote != to.name {
		lookup.Remotes = append(lookup.Remotes, remote)
	}
	before, err := to.before(m.Repo, update)
	if !before.Exists() || before.ID == c.Change.BaseID ||
		slices.ContainsFunc(c.Change.Commits, func(commit checks.Commit) bool { return commit.ID == before.ID }) {
		return lookup, err
	}
	lookup.Commits, err = m.Repo.RevList("--max-count=200", string(before.ID), "^"+string(c.Target.Tip.ID), "^"+string(c.Change.HeadID), "--")
	return lookup, err
}
