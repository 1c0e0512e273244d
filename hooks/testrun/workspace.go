package testrun

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/internal/git"
)

// Workspace is a work tree whose tests are run, or whose reports are imported.
type Workspace struct {
	Settings tests.Settings
	// Stdout and Stderr get the suites' output as it comes. They start as [io.Discard].
	Stdout, Stderr io.Writer
	// Env is the suites' environment. It starts as [git.ScrubbedEnv].
	Env []string
	// Confine, if set, runs the suites in a sandbox.
	Confine Confiner

	repo       *git.Repo
	layout     git.Layout
	base, head git.Commit
	now        state
	outputs    map[checks.Digest]bool // the untracked files that runs have written
}

// state is the work tree at one moment.
type state struct {
	snapshot    *git.Snapshot
	change      *checks.Change // from the base
	uncommitted *checks.Change // from HEAD
}

// Open takes stock of the work tree of repo. Receipts describe it as a change
// from where HEAD left target, which may be the zero Commit.
func Open(repo *git.Repo, target git.Commit, settings tests.Settings) (*Workspace, error) {
	return OpenWhile(repo, func() (git.Commit, tests.Settings, error) {
		head, err := repo.Lookup("HEAD")
		if err != nil {
			return head, settings, err
		}
		base, err := repo.MergeBase(target, head)
		return base, settings, err
	})
}

// OpenWhile is [Open] for a caller that has yet to find the base and the settings. The work tree is read meanwhile.
func OpenWhile(repo *git.Repo, load func() (base git.Commit, _ tests.Settings, _ error)) (*Workspace, error) {
	w := &Workspace{Stdout: io.Discard, Stderr: io.Discard, Env: git.ScrubbedEnv(), repo: repo}
	var (
		reading     sync.WaitGroup
		snapshot    *git.Snapshot
		snapshotErr error
		err         error
	)
	reading.Go(func() { snapshot, snapshotErr = w.snapshot() })
	if w.base, w.Settings, err = load(); err == nil {
		w.head, err = repo.Lookup("HEAD")
	}
	reading.Wait()
	if err := cmp.Or(err, snapshotErr); err != nil {
		return nil, err
	}
	if w.layout, err = repo.Layout(); err != nil {
		return nil, err
	}
	w.loadOutputs()
	w.now, err = w.compare(snapshot)
	return w, err
}

// Change is the change from the base to the work tree.
func (w *Workspace) Change() *checks.Change { return w.now.change }

// Touched returns the suites that any changed file matters to, a lockfile for one.
func (w *Workspace) Touched() []tests.Suite {
	return slices.DeleteFunc(slices.Clone(w.Settings.Suites), func(suite tests.Suite) bool {
		scope := w.Settings.Scope(suite)
		return !slices.ContainsFunc(w.now.change.Files, func(f *checks.File) bool {
			return scope.Binds(f.Path) && !w.outputs[outputKey(f.New)]
		})
	})
}

func (w *Workspace) snapshot() (*git.Snapshot, error) {
	return w.repo.Snapshot(func(file string) bool {
		return !strings.Contains("/"+file, "/node_modules/") && !strings.Contains(file, "/site-packages/")
	})
}

func (w *Workspace) compare(snapshot *git.Snapshot) (s state, err error) {
	s.snapshot = snapshot
	repo := snapshot.Repo
	if snapshot.Head.Tree == w.head.Tree {
		repo = w.repo // it has all the objects, and a reader running
	}
	var group errgroup.Group
	listed := repo.Tree(snapshot.Head.Tree) // it keeps its listing, which receipts and coverage need
	group.Go(func() error {
		_, err := listed.List("")
		return err
	})
	group.Go(func() (err error) {
		s.uncommitted, err = repo.Change(w.head, snapshot.Head)
		return err
	})
	change, err := repo.Change(w.base, snapshot.Head)
	if err := cmp.Or(err, group.Wait()); err != nil {
		return s, err
	}
	s.change, change.Head = change, listed
	return s, nil
}

// isSpare reports whether f, a difference from HEAD, may be left out of the commit without voiding a run.
func (w *Workspace) isSpare(scope tests.Scope, f *checks.File) bool {
	role := scope.Role(f.Path)
	return !f.Old.Exists() &&
		(!scope.IsProgram(f.Path) || role == source.RoleVendored || role == source.RoleDocs || w.outputs[outputKey(f.New)])
}

// maxSpare bounds the size of a receipt.
const maxSpare = 20_000

func newResult(scope tests.Scope) Result {
	return Result{Receipt: checks.TestReceipt{
		Version: checks.TestReceiptVersion, Suite: scope.Name, Command: scope.Digest(), Time: time.Now().UTC(),
	}}
}

// start begins the result for a suite on the work tree as it was in s.
func (w *Workspace) start(scope tests.Scope, s state, written []checks.Entry) (Result, error) {
	result := newResult(scope)
	var spare []checks.Entry
	for _, f := range s.uncommitted.Files {
		if w.isSpare(scope, f) {
			spare = append(spare, f.New)
		} else if scope.Binds(f.Path) {
			result.Uncommitted = append(result.Uncommitted, f.Path)
		}
	}
	if len(spare) > maxSpare {
		return result, checks.Failf(checks.Error, "commit them, or add their folder to .gitignore",
			"the work tree has %d untracked files, such as %s, and the limit is %d", len(spare), spare[len(spare)/2].Path, maxSpare)
	}
	var err error
	result.Receipt.TestedContent, err = scope.Bind(s.change, append(spare, written[:min(len(written), maxSpare-len(spare))]...))
	return result, err
}

// settle looks at the work tree after a run. It returns the files that the run
// wrote and that may be committed with it, and those that were edited under it.
func (w *Workspace) settle(scope tests.Scope) (written []checks.Entry, edited []string, err error) {
	before := w.now
	snapshot, err := w.snapshot()
	if err != nil || snapshot.Head.Tree == before.snapshot.Head.Tree {
		return nil, nil, err
	}
	if w.now, err = w.compare(snapshot); err != nil {
		return nil, nil, err
	}
	// Each snapshot has its own objects, so they are compared through their differences from HEAD.
	for _, f := range before.uncommitted.Files {
		if now := w.now.uncommitted.File(f.Path); (now == nil || now.New != f.New) && !w.isSpare(scope, f) && scope.Binds(f.Path) {
			edited = append(edited, f.Path)
		}
	}
	for _, f := range w.now.uncommitted.Files {
		was := before.uncommitted.File(f.Path)
		switch {
		case was == nil && f.Old.Exists() && scope.Binds(f.Path):
			edited = append(edited, f.Path)
		case f.Old.Exists(), was != nil && (was.New == f.New || !w.isSpare(scope, was)):
		default:
			// A person may have saved it: a new program, or a new version of a fixture, is not yet covered.
			if was == nil && !scope.IsProgram(f.Path) || was != nil && w.outputs[outputKey(was.New)] {
				written = append(written, f.New)
			}
			w.outputs[outputKey(f.New)] = true
		}
	}
	w.saveOutputs()
	return written, edited, nil
}

func outputKey(e checks.Entry) checks.Digest { return checks.Sum("output/v1", e.Path, string(e.ID)) }

// The list of outputs is a cache. Losing it makes a receipt stricter, never looser.
func (w *Workspace) outputsFile() string {
	return filepath.Join(w.layout.GitDir, "ownproof", "test-outputs")
}

func (w *Workspace) loadOutputs() {
	w.outputs = map[checks.Digest]bool{}
	content, _ := os.ReadFile(w.outputsFile())
	for key := range strings.FieldsSeq(string(content)) {
		w.outputs[checks.Digest(key)] = true
	}
}

func (w *Workspace) saveOutputs() {
	var keys []byte
	for _, f := range w.now.uncommitted.Files {
		if key := outputKey(f.New); w.outputs[key] {
			keys = append(append(keys, key...), '\n')
		}
	}
	if os.MkdirAll(filepath.Dir(w.outputsFile()), 0o700) == nil {
		_ = os.WriteFile(w.outputsFile(), keys, 0o600)
	}
}
