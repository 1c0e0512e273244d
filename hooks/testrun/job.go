package testrun

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/checks/tests/coverage"
)

// job is one execution of a suite's shell line.
type job struct {
	suite          tests.Suite
	line           string
	args           []string // its "$@"
	root, out      string
	env            []string
	stdout, stderr io.Writer
	confine        Confiner
}

// Confiner puts cmd, which is about to run line and writes to the folders, in a sandbox. Call ended once it has run.
type Confiner func(cmd *exec.Cmd, line string, folders ...string) (ended func() error, err error)

// ending is how a job ended, and what it wrote.
type ending struct {
	suite             tests.Suite
	exitCode          int
	timedOut          bool
	took              time.Duration
	reports, coverage []output
}

// output is a file that a pattern asked for.
type output struct {
	name  string                           // for people
	path  string                           // empty if nothing fits the pattern
	stale string                           // why it cannot be of this code, if so
	ahead func() (*coverage.Report, error) // its content, if that is already being read
}

// grace is how long a suite has between being asked to stop and being killed.
const grace = 2 * time.Second

func (j job) dir() string { return filepath.Join(j.root, filepath.FromSlash(j.suite.Dir)) }

// captured is where standard output is kept, for a suite that reports there.
func (j job) captured() string { return filepath.Join(j.out, ".stdout") }

func (j job) run(ctx context.Context) (ending, error) {
	end := ending{suite: j.suite}
	if info, err := os.Stat(j.dir()); err != nil || !info.IsDir() {
		return end, checks.Failf(checks.Error, "mend the suite's `dir`, or check that folder out",
			"the suite %q runs in %s, which is not a folder here", j.suite.Name, j.suite.Dir)
	}
	patterns := slices.Concat(j.suite.Reports, j.suite.Coverage)
	earlier := map[string]fs.FileInfo{}
	for _, pattern := range patterns {
		for _, file := range j.glob(pattern) {
			earlier[file], _ = os.Stat(file)
		}
	}
	limited, cancel := context.WithTimeout(ctx, j.suite.TimeLimit())
	defer cancel()
	started := time.Now()
	err := j.execute(limited, slices.Contains(patterns, tests.Stdout))
	end.took = time.Since(started)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return end, ctx.Err()
	case errors.As(err, new(*checks.Failure)):
		return end, err
	case limited.Err() != nil && err != nil:
		end.timedOut, end.exitCode = true, -1
	case exited:
		end.exitCode = exit.ExitCode()
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return end, checks.Failf(checks.Error, "suites run in a POSIX shell, so `sh` has to be on PATH", "starting the suite %q: %w", j.suite.Name, err)
	}
	end.reports, end.coverage = j.collect(j.suite.Reports, earlier), j.collect(j.suite.Coverage, earlier)
	return end, nil
}

func (j job) execute(ctx context.Context, capture bool) error {
	cmd, release, err := shell(ctx, strings.ReplaceAll(j.line, "\r\n", "\n"), j.args)
	if err != nil {
		return err
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = j.dir(), j.stdout, j.stderr, grace
	cmd.Env = append(slices.Clone(j.env), tests.OutVariable+"="+filepath.ToSlash(j.out), "PWD="+cmd.Dir)
	if capture {
		// A file, unlike a pipe, is not held up by a slow terminal nor held open by a daemon.
		file, err := os.OpenFile(j.captured(), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			release()
			return err
		}
		defer file.Close()
		cmd.Stdout = file
		defer follow(j.captured(), j.stdout)()
	}
	defer release()
	if j.confine == nil {
		return cmd.Run()
	}
	ended, err := j.confine(cmd, j.line, j.root, j.out)
	if err != nil {
		return err
	}
	err = cmd.Run()
	return cmp.Or(ended(), err)
}

func (j job) glob(pattern string) []string {
	from := j.dir()
	if pattern == tests.Stdout {
		from, pattern = filepath.Split(j.captured())
	} else if rest, found := strings.CutPrefix(pattern, tests.OutPrefix); found {
		from, pattern = j.out, rest
	}
	fixed, pattern := doublestar.SplitPattern(pattern)
	if filepath.IsAbs(fixed) {
		from = ""
	}
	from = filepath.Join(from, fixed)
	// Patterns were validated with the config, and a folder that cannot be read has no report.
	files, _ := doublestar.Glob(os.DirFS(from), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	for i, file := range files {
		files[i] = filepath.Join(from, file)
	}
	return files
}

// collect finds what the run wrote for each pattern. Files from earlier runs
// are passed over, and reported as stale if the pattern found nothing else.
func (j job) collect(patterns []string, earlier map[string]fs.FileInfo) []output {
	var outputs []output
	seen := map[string]bool{}
	for _, pattern := range patterns {
		lack, found := output{name: pattern}, false
		for _, file := range j.glob(pattern) {
			o := output{name: j.name(file), path: file}
			if now, err := os.Stat(file); err == nil && earlier[file] != nil && now.ModTime().Equal(earlier[file].ModTime()) && now.Size() == earlier[file].Size() {
				lack, lack.stale = o, "the run did not write it"
			} else if found = true; !seen[file] {
				outputs, seen[file] = append(outputs, o), true
			}
		}
		if !found {
			outputs = append(outputs, lack)
		}
	}
	return outputs
}

const stdoutName = "standard output"

func (j job) name(file string) string {
	if file == j.captured() {
		return stdoutName
	}
	if rest, inside := relative(j.out, file); inside {
		return tests.OutPrefix + rest
	}
	if rest, inside := relative(j.root, file); inside {
		return rest
	}
	return file
}

// relative gives file's path from dir, with forward slashes, if it lies inside.
func relative(dir, file string) (string, bool) {
	rest, err := filepath.Rel(dir, file)
	return filepath.ToSlash(rest), err == nil && filepath.IsLocal(rest)
}
