// Package git is the one doorway to git. It runs the real executable, and only
// plumbing whose output no setting or attribute can change: raw diffs, object
// contents and NUL-separated paths. It works with either hash length.
package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ownproof/ownproof/checks"
)

// ErrNotRepository is wrapped by every error that comes from running outside a repository.
var ErrNotRepository = errors.New("not inside a git repository")

// Repo is a repository. It is safe for concurrent use.
type Repo struct {
	ctx     context.Context // bounds the lazy reads that a [checks.Tree] makes
	dir     string
	env     []string
	layout  func() (Layout, error)
	config  func() (Config, error)
	objects objectReaders
	trees   sync.Map // checks.ObjectID to []treeEntry
	names   sync.Map // a revision to a function that gives its full name
	cleanup []func()
}

// Open addresses the repository that holds dir. It starts no process: the first use finds out whether there is one.
func Open(ctx context.Context, dir string) *Repo { return open(ctx, dir, os.Environ()) }

// OpenOther is [Open] for a repository other than the one whose hook may be running.
func OpenOther(ctx context.Context, dir string) *Repo { return open(ctx, dir, ScrubbedEnv()) }

func open(ctx context.Context, dir string, env []string) *Repo {
	// An empty graft file keeps local grafts from hiding commits.
	r := &Repo{ctx: ctx, dir: dir, env: append(slices.Clip(env), "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_GRAFT_FILE=")}
	r.objects.busy = make(chan struct{}, checks.Workers()+1)
	r.layout = sync.OnceValues(r.readLayout)
	r.config = sync.OnceValues(r.readConfig)
	return r
}

// Close ends the repository's helper processes and removes its temporary files.
func (r *Repo) Close() {
	r.objects.close()
	for _, undo := range r.cleanup {
		undo()
	}
}

// ScrubbedEnv is this process's environment without the variables by which a
// hook's children would act on the hook's repository. SSH and credential settings stay.
func ScrubbedEnv() []string {
	local := []string{
		"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_CONFIG_COUNT",
		"GIT_CONFIG_PARAMETERS", "GIT_DIR", "GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE",
		"GIT_INTERNAL_SUPER_PREFIX", "GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
		"GIT_QUARANTINE_PATH", "GIT_REFLOG_ACTION", "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
	}
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(local, name) || strings.HasPrefix(name, "GIT_AUTHOR_") || strings.HasPrefix(name, "GITHEAD_")
	})
}

var executable = sync.OnceValues(func() (string, error) {
	path, err := exec.LookPath("git")
	if err != nil {
		return "", checks.Failf(checks.Error, "install git 2.31 or later, and put it on PATH", "cannot run git: %w", err)
	}
	return path, nil
})

// Command prepares `git args…` for a caller that needs its streams or more environment.
func (r *Repo) Command(args ...string) *exec.Cmd {
	path, err := executable()
	// Before git 2.42 the setting overrides the flag.
	fixed := []string{"--no-replace-objects", "-c", "core.useReplaceRefs=false", "--literal-pathspecs"}
	cmd := exec.CommandContext(r.ctx, path, append(fixed, args...)...)
	if err != nil {
		cmd.Err = err
	}
	cmd.Dir, cmd.Env = r.dir, slices.Clip(r.env)
	if slices.ContainsFunc(args, func(arg string) bool { return arg == "fetch" || arg == "push" }) {
		// An ssh that outlives git would hold the pipes open.
		cmd.WaitDelay = time.Second
	}
	return cmd
}

// Run returns what `git args…` prints.
func (r *Repo) Run(args ...string) ([]byte, error) { return r.RunInput(nil, args...) }

// RunInput is [Repo.Run] with standard input.
func (r *Repo) RunInput(stdin io.Reader, args ...string) ([]byte, error) {
	cmd := r.Command(args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return stdout.Bytes(), r.failure(args, err, stderr.String())
	}
	return stdout.Bytes(), nil
}

// eachField is [Repo.Run] for NUL-terminated output that is too long to hold.
func (r *Repo) eachField(args []string, visit func(string)) error {
	cmd := r.Command(args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	widen(out)
	for records := bufio.NewReaderSize(out, 64<<10); err == nil; {
		var record string
		if record, err = records.ReadString(0); err == nil {
			visit(record[:len(record)-1])
		}
	}
	if waitErr := cmd.Wait(); waitErr != nil || !errors.Is(err, io.EOF) {
		return r.failure(args, cmp.Or(waitErr, err), stderr.String())
	}
	return nil
}

// Line is [Repo.Run] for a command that prints one line.
func (r *Repo) Line(args ...string) (string, error) {
	out, err := r.Run(args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// Error is a git command that exited with a failure.
type Error struct {
	Command  string
	ExitCode int
	Stderr   string // on one line, without credentials
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s exited with status %d", e.Command, e.ExitCode)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Stderr)
}

// IsNo reports whether err is git's quiet "no": status 1 and no complaint.
func IsNo(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.ExitCode == 1 && e.Stderr == ""
}

func (r *Repo) failure(args []string, err error, stderr string) error {
	if r.ctx.Err() != nil {
		return r.Err()
	}
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	if strings.Contains(stderr, "fatal: not a git repository") {
		return checks.Failf(checks.Invalid, "change to a repository, or name one with -C DIR", "%w", ErrNotRepository)
	}
	for len(args) > 2 && args[0] == "-c" {
		args = args[2:]
	}
	words := strings.Fields(stderr)
	for i, word := range words {
		words[i] = WithoutCredentials(word)
	}
	return &checks.Failure{
		Verdict: checks.Error, Hint: "mend what git reports, then run the command again",
		Err: &Error{Command: args[0], ExitCode: exit.ExitCode(), Stderr: strings.Join(words, " ")},
	}
}

// WithoutCredentials drops the user name and password from a URL.
func WithoutCredentials(url string) string {
	scheme, rest, found := strings.Cut(url, "://")
	host, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(host, '@'); found && at >= 0 {
		return scheme + "://" + rest[at+1:]
	}
	return url
}

// Layout says where a repository keeps things. Paths are absolute.
type Layout struct {
	Root         string // the work tree; empty in a bare repository
	GitDir       string // this worktree's own
	CommonDir    string // shared by all worktrees
	Hooks        string // honours core.hooksPath
	Index        string
	Objects      string
	ObjectFormat string // "sha1" or "sha256"
	Shallow      bool
}

// StateDir holds the ledger, quiz state and caches. It may not exist yet.
func (l Layout) StateDir() string { return filepath.Join(l.CommonDir, "ownproof") }

// Layout asks git once.
func (r *Repo) Layout() (Layout, error) { return r.layout() }

// Root returns the top of the work tree, or an error in a bare repository.
func (r *Repo) Root() (string, error) {
	layout, err := r.Layout()
	if err == nil && layout.Root == "" {
		err = checks.Failf(checks.Invalid, "run this in a clone's work tree", "this repository has no work tree")
	}
	return layout.Root, err
}

func (r *Repo) readLayout() (Layout, error) {
	// The last option fails without a work tree, after the others have printed.
	out, err := r.Line("rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--git-path", "hooks",
		"--git-path", "index", "--git-path", "objects", "--show-object-format", "--is-shallow-repository", "--show-toplevel")
	lines := strings.Split(out, "\n")
	switch {
	case err != nil && len(lines) == 7:
		lines = append(lines, "")
	case err != nil:
		return Layout{}, err
	case len(lines) != 8:
		return Layout{}, checks.Failf(checks.Error, "use git 2.31 or later, in a folder whose path has no line break",
			"cannot tell where git keeps this repository")
	}
	native := filepath.FromSlash
	return Layout{
		GitDir: native(lines[0]), CommonDir: native(lines[1]), Hooks: native(lines[2]), Index: native(lines[3]),
		Objects: native(lines[4]), ObjectFormat: lines[5], Shallow: lines[6] == "true", Root: native(lines[7]),
	}, nil
}

// fields splits NUL-terminated output.
func fields(out []byte) []string {
	if len(out) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
}

// WithCancel returns a view of r whose commands end when stop is called, and then fail with its cause.
func (r *Repo) WithCancel() (view *Repo, stop context.CancelCauseFunc) {
	view = r.derive(r.dir, r.env)
	view.ctx, stop = context.WithCancelCause(r.ctx)
	return view, stop
}

// Err is why the repository's commands were stopped, or nil.
func (r *Repo) Err() error { return context.Cause(r.ctx) }

// RootOrDir is [Repo.Root], or outside a repository the folder that was opened.
func (r *Repo) RootOrDir() (string, error) {
	root, err := r.Root()
	if errors.Is(err, ErrNotRepository) {
		return r.dir, nil
	}
	return root, err
}
