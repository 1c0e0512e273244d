package forge

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/git"
)

// Authorize has every git that this process starts send a login to server, and
// to nowhere else. It stays out of the command line and of the repository's config.
func Authorize(server, login string) error {
	err := os.Setenv("GIT_TERMINAL_PROMPT", "0")
	if server == "" || login == "" {
		return err
	}
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	// The empty value drops a header that the checkout left: GitHub refuses two.
	for _, value := range []string{"", "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(login))} {
		n := strconv.Itoa(count)
		err = errors.Join(err, os.Setenv("GIT_CONFIG_KEY_"+n, "http."+server+"/.extraheader"), os.Setenv("GIT_CONFIG_VALUE_"+n, value))
		count++
	}
	return errors.Join(err, os.Setenv("GIT_CONFIG_COUNT", strconv.Itoa(count)))
}

// remoteOf prefers origin, which a runner may reach by another host name or by
// SSH, unless that is some other repository than the one being merged into.
func remoteOf(repo *git.Repo, job Job) (string, error) {
	config, err := repo.Config()
	origin := config.Value("remote.origin.url")
	path := func(url string) string {
		return strings.ToLower(strings.TrimSuffix(strings.TrimRight(url, "/"), ".git"))
	}
	same := strings.HasSuffix(strings.ReplaceAll(path(origin), ":", "/"), path(strings.TrimPrefix(job.Remote, job.Server)))
	local := filepath.IsAbs(origin) || strings.HasPrefix(origin, "file://")
	switch {
	case origin != "" && !job.InFork && (same || local):
		return "origin", err
	case job.Remote == "":
		return ".", err
	}
	return job.Remote, err
}

// scratch holds what is fetched. A runner may reuse a clone, so nothing already in it is believed.
const scratch = "refs/ownproof-job/"

// fetcher brings commits into a checkout that may be shallow.
type fetcher struct {
	repo   *git.Repo
	remote string
	// depth is 0 in a full clone, which has to stay one.
	depth int
	// sources lists what has been fetched, as refs or commit ids, so that it can be deepened.
	sources map[string]string
}

const (
	firstDepth = 32
	lastDepth  = 2048
)

func newFetcher(repo *git.Repo, remote string) (*fetcher, error) {
	f := &fetcher{repo: repo, remote: remote, sources: map[string]string{}}
	layout, err := repo.Layout()
	if layout.Shallow && remote != "." {
		f.depth = firstDepth
	}
	return f, err
}

// want is a commit to fetch: by id where that is known and the server allows it, else by ref.
type want struct {
	id  checks.ObjectID
	ref string
}

// fetch gets commits in one request where it can, and returns them in order.
func (f *fetcher) fetch(wants ...want) ([]git.Commit, error) {
	for _, w := range wants {
		if strings.Trim(string(w.id), "0123456789abcdef") != "" || strings.ContainsAny(w.ref, ":*") || w == (want{}) {
			return nil, checks.Failf(checks.Invalid, "give --base and --head", "the job names %q, which is no commit or branch", string(w.id)+w.ref)
		}
	}
	err := f.fetchOnce(wants, true)
	if err != nil && slices.ContainsFunc(wants, func(w want) bool { return w.id != "" }) {
		err = f.fetchOnce(wants, false)
	}
	if err != nil {
		return nil, checks.Failf(checks.Error, "give the job a token that can read the repository, and run it again", "cannot fetch the change: %w", err)
	}
	commits := make([]git.Commit, len(wants))
	for i, w := range wants {
		name := string(w.id)
		if name == "" {
			name = f.sources[w.ref]
		}
		if commits[i], err = f.repo.Lookup(name); err != nil {
			return nil, err
		} else if !commits[i].Exists() {
			return nil, checks.Failf(checks.Error, "if it was replaced by a force push, look at the newer job, or give --base and --head",
				"the server no longer has commit %s", w.id.Short())
		}
	}
	return commits, nil
}

func (f *fetcher) fetchOnce(wants []want, byID bool) error {
	added := map[string]string{}
	for _, w := range wants {
		source := w.ref
		if w.id != "" && f.depth == 0 {
			if commit, err := f.repo.Lookup(string(w.id)); err != nil {
				return err
			} else if commit.Exists() {
				continue
			}
		}
		if w.id != "" && byID {
			source = string(w.id)
		}
		if source != "" && f.sources[source] == "" {
			added[source] = scratch + checks.Sum(source).Short()
		}
	}
	if len(added) == 0 {
		return nil
	}
	err := f.run(added, f.depthOption()...)
	if err == nil {
		maps.Copy(f.sources, added)
	}
	return err
}

func (f *fetcher) depthOption() []string {
	if f.depth == 0 {
		return nil
	}
	return []string{"--depth=" + strconv.Itoa(f.depth)}
}

func (f *fetcher) run(sources map[string]string, options ...string) error {
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--no-write-fetch-head", "--refmap="}
	args = append(append(args, options...), "--", f.remote)
	for _, source := range slices.Sorted(maps.Keys(sources)) {
		args = append(args, "+"+source+":"+sources[source])
	}
	_, err := f.repo.Run(args...)
	return err
}

// connect deepens the history until no commit between head and any of the bases
// is cut off. That a merge base exists is not enough: a cut can hide a nearer one, or commits to scan.
func (f *fetcher) connect(head git.Commit, bases ...git.Commit) error {
	for f.depth > 0 {
		cut, err := f.cutOff(head, bases)
		if !cut || err != nil {
			return err
		}
		f.depth *= 8
		options := f.depthOption()
		if f.depth > lastDepth {
			f.depth, options = 0, []string{"--unshallow"}
		}
		if err := f.run(f.sources, options...); err != nil {
			return fmt.Errorf("deepening the checkout: %w", err)
		}
	}
	return nil
}

func (f *fetcher) cutOff(head git.Commit, bases []git.Commit) (bool, error) {
	layout, _ := f.repo.Layout()
	edge, err := os.ReadFile(filepath.Join(layout.CommonDir, "shallow"))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	for _, base := range slices.CompactFunc(bases, func(a, b git.Commit) bool { return a.ID == b.ID }) {
		span := string(head.ID)
		if base.Exists() {
			span += "..." + string(base.ID)
		}
		ids, err := f.repo.RevList(span, "--")
		if err != nil || slices.ContainsFunc(ids, func(id checks.ObjectID) bool { return strings.Contains(string(edge), string(id)) }) {
			return true, err
		}
	}
	return false, nil
}
