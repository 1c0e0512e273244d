package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks/source"
)

// lab is the temporary folder, with a home of its own, in which everything runs.
// After the first failure its methods do nothing, and err holds the cause.
type lab struct {
	ctx      context.Context
	dir      string
	env      []string
	ownproof string
	scanners []string
	err      error

	// tip is a clone as the repository stands. In staged and owned, main has adopted
	// Ownproof, and the change is staged, or is committed and has its evidence.
	tip           func() string
	staged, owned func() change
}

// change is a clone that holds one change.
type change struct{ dir, title string }

func newLab(ctx context.Context, dir string, o options) (*lab, error) {
	l := &lab{ctx: ctx, dir: dir}
	l.env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "GIT_") || strings.HasPrefix(setting, "OWNPROOF_") || strings.HasPrefix(setting, "XDG_")
	})
	if o.binary == "" {
		o.binary = filepath.Join(dir, "bin", "ownproof")
		l.env = append(l.env, "CGO_ENABLED=0")
		l.run("", "go", "build", "-trimpath", "-ldflags=-s -w", "-o", filepath.Dir(o.binary)+"/", "github.com/ownproof/ownproof/cmd/ownproof")
	}
	home := filepath.Join(dir, "home")
	l.env = append(l.env, "HOME="+home, "USERPROFILE="+home, "AppData="+home, "GIT_CONFIG_NOSYSTEM=1")
	l.write(filepath.Join(home, ".gitconfig"), "[user]\nname = bench\nemail = bench@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n")

	binary, err := exec.LookPath(o.binary)
	l.fail(err)
	l.ownproof, err = filepath.Abs(binary)
	l.fail(err)
	repo, err := filepath.Abs(o.repo)
	l.fail(err)
	for _, name := range []string{"betterleaks", "gitleaks"} {
		if _, err := exec.LookPath(name); err == nil {
			l.scanners = append(l.scanners, name)
		}
	}
	commit := sync.OnceValue(func() string { return l.pick(repo, o.commit) })
	l.tip = sync.OnceValue(func() string {
		l.run(dir, "git", "clone", "-q", repo, "tip")
		return filepath.Join(dir, "tip")
	})
	l.staged = sync.OnceValue(func() change { return l.stage("staged", repo, commit()) })
	l.owned = sync.OnceValue(func() change { return l.own(l.stage("owned", repo, commit())) })
	return l, l.err
}

func (l *lab) fail(err error) { l.err = cmp.Or(l.err, err) }

func (l *lab) command(dir, stdin string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, l.env
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	return cmd
}

// run returns the output of a command that has to succeed.
func (l *lab) run(dir string, args ...string) string { return l.finish(l.command(dir, "", args...)) }

func (l *lab) finish(cmd *exec.Cmd, allowed ...int) string {
	if l.err != nil {
		return ""
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil && !slices.Contains(allowed, cmd.ProcessState.ExitCode()) {
		l.fail(fmt.Errorf("%s: %w\n%.2000s%.2000s", cmd, err, out, stderr.Bytes()))
	}
	return strings.TrimSpace(string(out))
}

func (l *lab) write(path, content string) {
	if l.err == nil {
		l.fail(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
	}
}

func (l *lab) versions() string {
	versions := []string{l.run("", l.ownproof, "version"), l.run("", "git", "version")}
	for _, name := range l.scanners {
		versions = append(versions, name+" "+l.run("", name, "version"))
	}
	return strings.Join(versions, ", ")
}

// pick resolves rev or, without one, finds the latest commit that edits five files, with source among them.
func (l *lab) pick(repo, rev string) string {
	if rev != "" {
		return l.run(repo, "git", "rev-parse", "--verify", "--end-of-options", rev+"^{commit}")
	}
	log := l.run(repo, "git", "log", "-500", "--min-parents=1", "--no-merges", "--no-renames", "--name-only", "--format=%x00%H")
	for entry := range strings.SplitSeq(log, "\x00") {
		id, list, _ := strings.Cut(strings.TrimSpace(entry), "\n\n")
		files := strings.Split(list, "\n")
		if len(files) == 5 && slices.ContainsFunc(files, func(file string) bool { return source.DefaultSettings().Role(file) == source.RoleSource }) {
			return id
		}
	}
	l.fail(errors.New("none of the last 500 commits edits five files with source among them; name one with --commit"))
	return ""
}

// config asks for an owner at any risk, and has a suite that passes at once, so that every change has evidence.
const config = `version = 1
repository = "00000000000000000000000000000001"

[ownership]
required_from = "low"

[[tests.suites]]
name = "unit"
command = "git version"
`

// stage makes a clone with a remote of its own, whose main is commit's parent plus the adoption, and stages commit.
func (l *lab) stage(name, repo, commit string) change {
	dir := filepath.Join(l.dir, name)
	git := func(args ...string) string { return l.run(dir, append([]string{"git"}, args...)...) }
	l.run(l.dir, "git", "clone", "-q", "--bare", repo, dir+".git")
	l.run(dir+".git", "git", "update-ref", "refs/heads/main", commit+"^")
	l.run(dir+".git", "git", "symbolic-ref", "HEAD", "refs/heads/main")
	l.run(l.dir, "git", "clone", "-q", dir+".git", dir)
	git("rm", "-rq", "--ignore-unmatch", ".ownproof")
	git("commit", "-q", "--allow-empty", "-m", "Start without rules")
	git("push", "-q", "origin", "main")
	l.run(dir, l.ownproof, "init")
	l.write(filepath.Join(dir, ".ownproof", "config.toml"), config)
	git("add", "-f", ".ownproof")
	git("commit", "-q", "--no-verify", "-m", "Adopt Ownproof")
	git("push", "-q", "--no-verify", "origin", "main")
	git("switch", "-q", "-c", "change")
	git("cherry-pick", "--no-commit", "--mainline=1", commit)
	files := strings.Count(git("diff", "--cached", "--no-renames", "--name-only"), "\n") + 1
	return change{dir, fmt.Sprintf("%d files of %.10s", files, commit)}
}

// own commits a staged change, and stores a test receipt, an ownership record and an approval for it.
func (l *lab) own(c change) change {
	l.run(c.dir, "git", "commit", "-q", "--no-verify", "-m", "The change")
	l.finish(l.command(c.dir, "", l.ownproof, "test", "unit"), warned)
	statement := "This statement stands in for a passed quiz, so that the change has an ownership record to find and to sign.\n"
	l.finish(l.command(c.dir, statement, l.ownproof, "own", "--statement", "--terminal"), warned, stopped)
	l.run(c.dir, l.ownproof, "approve", "--waive=all", "--reason=benchmark")
	return c
}

// generate makes a repository with that many files, whose last commit edits five.
func (l *lab) generate(files int) string {
	repo := filepath.Join(l.dir, "generated.git")
	l.run(l.dir, "git", "init", "-q", "--bare", "--initial-branch=main", repo)
	stream, err := os.Create(filepath.Join(l.dir, "import"))
	if l.fail(err); l.err != nil {
		return ""
	}
	defer stream.Close()
	w := bufio.NewWriter(stream)
	for version, step := range []int{1, files / 5} {
		fmt.Fprint(w, "commit refs/heads/main\ncommitter bench <bench@example.com> 0 +0000\ndata 0\n")
		for i := 0; i < files; i += step {
			code := fmt.Sprintf("export function price%d(count) {\n  return count * %d;\n}\n", i, i+version)
			fmt.Fprintf(w, "M 100644 inline packages/p%d/m%d/f%d.js\ndata %d\n%s", i/1000, i/25, i, len(code), code)
		}
	}
	l.fail(w.Flush())
	_, err = stream.Seek(0, 0)
	l.fail(err)
	cmd := l.command(repo, "", "git", "fast-import", "--quiet")
	cmd.Stdin = stream
	l.finish(cmd)
	return repo
}
