package gate

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/git"
)

// Asking says when a remote is asked for its default branch, where the clone has no record of it.
type Asking int

// The choices.
const (
	AskIfUnusual Asking = iota // the remote has no branch of a usual name
	AskAlways                  // for a server, since anyone who can push can take a usual name
	AskNever
)

// UsualDefaults lists the names that default branches tend to have, likeliest first.
func UsualDefaults(settings git.Config) []string {
	return []string{"main", "master", cmp.Or(settings.Value("init.defaultbranch"), "trunk"), "trunk", "develop"}
}

// defaultBranch finds the branch that holds the signers. With a base to take
// them from instead, it finds none rather than settle for the change's own branch.
func (s *search) defaultBranch(ask Asking, hasBase bool) (string, git.Commit) {
	usual := UsualDefaults(s.settings)
	for _, remote := range s.remotes {
		prefix := remotes + remote + "/"
		if rev, commit := s.first(prefix + "HEAD"); commit.Exists() {
			return rev, commit
		}
		rev, commit := s.first(prefixed(prefix, usual)...)
		if name := s.ask(remote, ask == AskAlways || ask == AskIfUnusual && !commit.Exists()); name != "" {
			if rev, commit = s.first(prefix + name); !commit.Exists() && !hasBase && s.err == nil {
				s.err = checks.Failf(checks.Error, fetchHint(remote, name), "%q, the default branch of %s, is not in this clone", name, remote)
			}
			return rev, commit
		}
		if commit.Exists() {
			return rev, commit
		}
	}
	revs := prefixed(heads, usual)
	if s.settings.Value("core.bare") == "true" {
		revs = slices.Insert(revs, 0, "main-worktree/HEAD")
	}
	if rev, commit := s.first(revs...); commit.Exists() || hasBase {
		return rev, commit
	}
	// With no branch of a usual name, what the remote has of this one is all there is to compare with.
	s.guessed = true
	return s.first(s.revsOf(s.currentBranch())...)
}

func prefixed(prefix string, names []string) []string {
	revs := make([]string, len(names))
	for i, name := range names {
		revs[i] = prefix + name
	}
	return revs
}

// askTimeout keeps a remote that does not answer from holding up a check.
const askTimeout = 15 * time.Second

// ask returns the default branch of a remote from which something was fetched, or "" if it does not say.
func (s *search) ask(remote string, wanted bool) string {
	if !wanted || s.err != nil {
		return ""
	}
	if name, asked := s.answers.Load(remote); asked {
		return name.(string)
	}
	var name string
	if fetched, _ := s.repo.Line("for-each-ref", "--count=1", remotes+remote+"/"); fetched != "" {
		repo, stop := s.repo.WithCancel()
		defer time.AfterFunc(askTimeout, func() { stop(os.ErrDeadlineExceeded) }).Stop()
		name, _ = repo.DefaultBranchOf(remote)
	}
	s.answers.Store(remote, name)
	return name
}

// fetchHint also works in a clone of a single branch.
func fetchHint(remote, branch string) string {
	return "run `git remote set-branches --add " + remote + " " + branch + " && git fetch " + remote + "`"
}
