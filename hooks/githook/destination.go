package githook

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/safefile"
)

// destination is the remote being pushed to.
type destination struct {
	name, url string // the name is empty for a URL that no remote has
	// has lists the commits that the remote is known to have, as `git rev-list --stdin` input.
	has    func() (string, error)
	judged []checks.ObjectID
	// lastURL is a file with the digest of the URL for which the tracking refs were last right.
	lastURL string
}

func (p Push) destination(m *local.Machine) (*destination, error) {
	repo := m.Repo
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
	to.lastURL = filepath.Join(m.StateDir, local.SentDir, string(checks.Sum("url", to.name)))
	to.has = sync.OnceValues(func() (string, error) {
		known, err := to.knownRefs(repo, config, p.Updates)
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

// knownRefs asks the remote itself only when its tracking refs cannot speak for
// it: there are none, it has several URLs or a new one, or the push shows them to be wrong.
func (to *destination) knownRefs(repo *git.Repo, config git.Config, updates []git.Update) ([]git.Ref, error) {
	tracking := map[string]checks.ObjectID{}
	url := []byte(checks.Sum(to.url))
	last, unrecorded := os.ReadFile(to.lastURL)
	remember := func() { _ = safefile.Write(to.lastURL, url, 0o644) } // without it, the tracking refs are believed
	if to.name != "" {
		prefix := "refs/remotes/" + to.name + "/"
		refs, err := repo.Refs(prefix)
		if err != nil {
			return nil, err
		}
		for _, ref := range refs {
			tracking[branchPrefix+strings.TrimPrefix(ref.Name, prefix)] = ref.ID
		}
		wrong := slices.ContainsFunc(updates, func(u git.Update) bool { return tracking[u.Ref] != "" && tracking[u.Ref] != u.Old })
		if unrecorded != nil {
			last = url
			remember()
		}
		if len(refs) > 0 && !wrong && bytes.Equal(last, url) && !severalURLs(config, to.name) {
			return refs, nil
		}
	}
	out, err := repo.Run("ls-remote", "--heads", "--tags", "--", to.url)
	if err != nil {
		return nil, err
	}
	known := git.ParseRefs(out)
	delete(tracking, branchPrefix+"HEAD")
	confirmed := 0
	for i, ref := range known {
		if tracking[ref.Name] == ref.ID {
			confirmed++
		}
		if last := tracking[ref.Name]; last != "" && last != ref.ID {
			// A branch that has moved on to commits which are not here still has what it had.
			if commit, err := repo.Lookup(string(ref.ID)); err != nil {
				return nil, err
			} else if !commit.Exists() {
				known[i].ID = last
			}
		}
	}
	if to.name != "" && confirmed == len(tracking) && !bytes.Equal(last, url) {
		remember()
	}
	return known, nil
}

func severalURLs(config git.Config, remote string) bool {
	count := map[string]int{}
	for _, setting := range config {
		if name, found := strings.CutPrefix(setting.Key, "remote."+remote+"."); found {
			count[name]++
		}
	}
	return count["url"] > 1 || count["pushurl"] > 1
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
	if home, err := to.mergedOn(m, head); err != nil || home != "" {
		request.Remote, request.Base = "origin", home
		return request, false, err
	}
	target, err := m.NamedTarget(request, head)
	if err != nil {
		return request, false, err
	}
	branch := strings.TrimPrefix(update.Ref, branchPrefix)
	elsewhere := target.Remote != "" && to.name != "" && target.Remote != to.name
	if !target.Initial && (elsewhere || branch != target.Branch && branch != target.DefaultBranch && branch != m.ConfiguredTarget(target.Default)) {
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
	case target.Remote != "":
	case target.DefaultRemote != "": // a new target starts from the default branch, and under its rules
		request.Base = string(target.Default.ID)
	default:
		request.Initial = true
	}
	return request, true, err
}

// mergedOn names origin's default branch if the push only copies what has merged there to a second remote.
func (to *destination) mergedOn(m *local.Machine, head git.Commit) (string, error) {
	config, err := m.Repo.Config()
	if err != nil || slices.Contains([]string{"", "origin", "upstream"}, to.name) || !slices.Contains(config.Remotes(), "origin") {
		return "", err
	}
	home, err := m.NamedTarget(gate.Request{Remote: "origin"}, git.Commit{})
	if err != nil || home.DefaultRemote == "" || home.Guessed {
		return "", err
	}
	if shared, err := m.Repo.MergeBase(home.Default, head); err != nil || shared.ID != head.ID {
		return "", err
	}
	return home.DefaultRemote + "/" + home.DefaultBranch, nil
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
