package gate

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/git"
)

// Target is what a change merges into.
type Target struct {
	// Tip is its newest commit; the zero Commit in a repository that has none.
	Tip git.Commit
	// Default is the tip of the default branch, which holds the signers.
	Default git.Commit
	// Initial is set when the head is the target and there is no earlier state of it to compare with.
	Initial bool
	// Guessed is set when nothing names a default branch, so that the current one stands in.
	Guessed bool

	// These are set in a [Case], and by [Gate.NamedTarget].
	Name          string // for people: "origin/main"
	Branch        string // "main"; empty where only a commit was given
	Remote        string // empty for a local branch
	DefaultBranch string
	DefaultRemote string

	rev, defaultRev string
}

const (
	heads   = "refs/heads/"
	remotes = "refs/remotes/"
)

// Target finds the target: the first of the request's base, the branch's
// ownproofTarget setting, the config's target, and the default branch.
// The head may be the zero Commit when only the rules are wanted.
func (g *Gate) Target(request Request, head git.Commit) (Target, error) {
	settings, err := g.Repo.Config()
	if err != nil {
		return Target{}, err
	}
	s := &search{repo: g.Repo, settings: settings, branch: request.Branch, answers: &g.defaults}
	s.remotes = s.candidateRemotes(request.Remote)

	target := Target{Branch: request.TargetBranch, Initial: request.Initial}
	if request.DefaultBranch != "" {
		target.defaultRev, target.Default = s.need(request.DefaultBranch)
	} else {
		ask := g.Ask
		if request.Offline || !head.Exists() && ask != AskAlways { // a commit does not wait for the network
			ask = AskNever
		}
		target.defaultRev, target.Default = s.defaultBranch(ask, request.Base != "")
		target.Guessed = s.guessed
	}
	switch stacked := s.branchSetting("ownprooftarget"); {
	case request.Initial:
		target.Tip = head
	case request.Base != "":
		target.rev, target.Tip = s.need(request.Base)
	case stacked != "":
		target.rev, target.Tip = s.namedBranch(stacked, "branch."+s.branch+".ownproofTarget",
			"fetch it, or if it is merged, run `git config --unset branch."+s.branch+".ownproofTarget`")
	default:
		target.rev, target.Tip = target.defaultRev, target.Default
		if name := g.ConfiguredTarget(target.Default); name != "" {
			target.rev, target.Tip = s.namedBranch(name, "target in "+config.Path, fetchHint(cmp.Or(append(s.remotes, "origin")...), name))
		}
		// A local target that is also the head has no earlier state, unless it left another default branch.
		isHead := target.Tip.ID == head.ID && s.isCurrent(target.rev)
		if isHead && target.rev != target.defaultRev {
			target.rev, target.Tip = target.defaultRev, target.Default
		} else if isHead || !target.Tip.Exists() {
			target.Initial, target.Tip = true, head
		}
	}
	if !target.Default.Exists() {
		target.defaultRev, target.Default = target.rev, target.Tip
	}
	return target, s.err
}

// NamedTarget is [Gate.Target] with the names filled in.
func (g *Gate) NamedTarget(request Request, head git.Commit) (Target, error) {
	target, err := g.Target(request, head)
	if err == nil {
		err = target.name(g.Repo)
	}
	return target, err
}

// ConfiguredTarget reads the config's target from the default branch. A broken config is reported when the rules are read.
func (g *Gate) ConfiguredTarget(defaultBranch git.Commit) string {
	parsed, _, _ := g.configIn(g.Repo.Tree(defaultBranch.Tree))
	return parsed.Target
}

// search looks for branches. After a failure it finds nothing, and err says why.
type search struct {
	repo     *git.Repo
	settings git.Config
	remotes  []string
	branch   string
	answers  *sync.Map // a remote's name to its default branch
	guessed  bool
	err      error
}

func (s *search) isCurrent(rev string) bool {
	return strings.HasPrefix(rev, heads) && rev == heads+s.currentBranch()
}

func (s *search) currentBranch() string {
	if s.branch == "" && s.err == nil {
		s.branch, s.err = s.repo.Branch()
	}
	return s.branch
}

// branchSetting asks which branch this is only if some branch has the setting.
func (s *search) branchSetting(name string) string {
	if len(s.settings.Subsections("branch", name)) == 0 {
		return ""
	}
	return s.settings.Value("branch." + s.currentBranch() + "." + name)
}

// candidateRemotes is upstream, then the push remote, then origin.
func (s *search) candidateRemotes(push string) []string {
	all := s.settings.Remotes()
	if len(all) <= 1 {
		return all
	}
	if push == "" {
		push = cmp.Or(s.branchSetting("pushremote"), s.settings.Value("remote.pushdefault"), s.branchSetting("remote"))
	}
	return slices.DeleteFunc([]string{"upstream", push, "origin"}, func(name string) bool { return !slices.Contains(all, name) })
}

// PushRemote names the remote that the current branch is pushed to, or "".
func (g *Gate) PushRemote() (string, error) {
	settings, err := g.Repo.Config()
	if err != nil {
		return "", err
	}
	s, all := &search{repo: g.Repo, settings: settings}, settings.Remotes()
	if len(all) == 1 {
		return all[0], nil
	}
	for _, name := range []string{s.branchSetting("pushremote"), settings.Value("remote.pushdefault"), s.branchSetting("remote"), "origin"} {
		if slices.Contains(all, name) {
			return name, s.err
		}
	}
	return "", s.err
}

func (s *search) first(revs ...string) (string, git.Commit) {
	for _, rev := range revs {
		if s.err != nil {
			break
		}
		var commit git.Commit
		if commit, s.err = s.repo.Lookup(rev); commit.Exists() {
			return rev, commit
		}
	}
	return "", git.Commit{}
}

// need resolves a revision. Unlike git it prefers a branch, since a fetch brings in tags of any name.
func (s *search) need(rev string) (string, git.Commit) {
	isID := len(rev) >= 40 && strings.Trim(rev, "0123456789abcdef") == ""
	if !isID && rev != "HEAD" && !strings.HasPrefix(rev, "refs/") && !strings.ContainsAny(rev, "~^:{") {
		if full, commit := s.first(remotes+rev, heads+rev); commit.Exists() {
			return full, commit
		}
	}
	commit, err := s.repo.Resolve(rev)
	s.err = cmp.Or(s.err, err)
	return rev, commit
}

// revsOf lists where a branch may be: remote-tracking refs first, which a local edit cannot move.
func (s *search) revsOf(name string) []string {
	var revs []string
	for _, remote := range s.remotes {
		revs = append(revs, remotes+remote+"/"+name)
	}
	return append(revs, remotes+name, heads+name)
}

func (s *search) namedBranch(name, setting, hint string) (string, git.Commit) {
	rev, commit := s.first(s.revsOf(strings.TrimPrefix(name, heads))...)
	if s.err == nil && !commit.Exists() {
		s.err = checks.Failf(checks.Error, hint, "%s names the branch %q, which is not here", setting, name)
	}
	return rev, commit
}

// name fills in the names, which can cost a process and which pre-commit does not need.
func (t *Target) name(repo *git.Repo) error {
	remote, branch, err := splitRef(repo, t.rev)
	if err != nil {
		return err
	}
	t.Remote, t.Branch = remote, cmp.Or(t.Branch, branch)
	switch {
	case remote != "":
		t.Name = remote + "/" + branch
	case t.Branch != "":
		t.Name = t.Branch
	case t.rev == string(t.Tip.ID):
		t.Name = t.Tip.ID.Short()
	default:
		t.Name = t.rev
	}
	t.Name = cmp.Or(t.Name, "a branch with no commits")
	if t.DefaultRemote, t.DefaultBranch = remote, branch; t.defaultRev != t.rev {
		t.DefaultRemote, t.DefaultBranch, err = splitRef(repo, t.defaultRev)
	}
	return err
}

// splitRef returns the remote and branch that rev names. Both are empty for any other revision.
func splitRef(repo *git.Repo, rev string) (remote, branch string, err error) {
	if rev != "" && (!strings.HasPrefix(rev, "refs/") || strings.HasSuffix(rev, "/HEAD")) {
		if rev, err = repo.FullName(rev); err != nil {
			return "", "", err
		}
	}
	if rest, found := strings.CutPrefix(rev, remotes); found {
		remote, branch, _ = strings.Cut(rest, "/")
		settings, err := repo.Config()
		for _, name := range settings.Remotes() { // a remote's name can hold a slash
			if after, found := strings.CutPrefix(rest, name+"/"); found && len(name) > len(remote) {
				remote, branch = name, after
			}
		}
		return remote, branch, err
	}
	if branch, found := strings.CutPrefix(rev, heads); found {
		return "", branch, nil
	}
	return "", "", nil
}
