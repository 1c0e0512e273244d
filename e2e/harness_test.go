// Package e2e drives the real binaries against real git, as users do.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/cli"
)

// binDir holds both binaries, built once. Set OWNPROOF_TEST_BIN to use ones that are already built.
var binDir = os.Getenv("OWNPROOF_TEST_BIN")

func TestMain(m *testing.M) {
	if binDir == "" {
		dir, err := os.MkdirTemp("", "ownproof-e2e-")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
		binDir = dir
		build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "../cmd/...")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := build.CombinedOutput(); err != nil {
			panic(fmt.Sprintf("%v\n%s", err, out))
		}
	}
	m.Run()
}

// person is one user's machine: a home folder, a git identity, and nothing of the real environment but PATH.
type person struct {
	t    *testing.T
	name string
	home string
	env  []string
	// programs holds the paths of those that this person has in another version or place.
	programs map[string]string
}

func newPerson(t *testing.T, name string) *person {
	t.Helper()
	p := &person{t: t, name: name, home: tempDir(t)}
	p.env = []string{
		"PATH=" + binDir + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + p.home, "USERPROFILE=" + p.home, "AppData=" + p.home, "TMPDIR=" + tempDir(t),
		"SystemRoot=" + os.Getenv("SystemRoot"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
	}
	writeFile(t, filepath.Join(p.home, ".gitconfig"), fmt.Sprintf(
		"[user]\nname = %s\nemail = %s@example.com\n[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n"+
			"[gc]\nauto = 0\n[maintenance]\nauto = false\n", name, name))
	return p
}

func tempDir(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), mode)); err != nil {
		t.Fatal(err)
	}
}

// repo is a folder in which a person runs commands.
type repo struct {
	*person
	dir string
}

// folder returns an empty folder that is not a repository.
func (p *person) folder() *repo { return &repo{person: p, dir: tempDir(p.t)} }

// gitInit returns a repository with no commits.
func (p *person) gitInit(args ...string) *repo {
	p.t.Helper()
	r := p.folder()
	r.git(append([]string{"init", "-q"}, args...)...)
	return r
}

func (p *person) clone(url string, args ...string) *repo {
	p.t.Helper()
	r := p.folder()
	r.git(slices.Concat([]string{"clone", "-q"}, args, []string{url, "."})...)
	return r
}

// newRepo returns alice's clone of a bare remote, "origin", whose main branch holds a README. Ownproof is not set up.
func newRepo(t *testing.T) *repo {
	t.Helper()
	alice := newPerson(t, "alice")
	r := alice.gitInit()
	r.git("remote", "add", "origin", alice.gitInit("--bare").dir)
	r.write("README.md", "# Shop\n").commit("Start")
	r.git("push", "-q", "-u", "origin", "main")
	return r
}

// origin is the remote's URL.
func (r *repo) origin() string { return r.git("remote", "get-url", "origin") }

// with returns r with more environment variables.
func (r *repo) with(env ...string) *repo {
	p := *r.person
	p.env = slices.Concat(p.env, env)
	return &repo{person: &p, dir: r.dir}
}

// write creates a file and its folders. Content that starts with "#!" is executable.
func (r *repo) write(path, content string) *repo {
	r.t.Helper()
	writeFile(r.t, filepath.Join(r.dir, path), content)
	return r
}

func (r *repo) read(path string) string {
	r.t.Helper()
	data, err := os.ReadFile(filepath.Join(r.dir, path))
	if err != nil {
		r.t.Fatal(err)
	}
	return string(data)
}

// commit commits everything, past the hooks, and returns the commit's id.
func (r *repo) commit(message string) string {
	r.t.Helper()
	r.git("add", "-A")
	r.git("commit", "-q", "--no-verify", "--allow-empty", "-m", message)
	return r.git("rev-parse", "HEAD")
}

// git runs a git command that has to succeed, and returns its trimmed output.
func (r *repo) git(args ...string) string {
	r.t.Helper()
	return strings.TrimSpace(r.run("git", args...).exits(0).stdout)
}

func (r *repo) ownproof(args ...string) result {
	r.t.Helper()
	return r.run("ownproof", args...)
}

// command prepares a program for tests that need its streams. It is killed after two minutes, or with the test.
func (r *repo) command(program string, args ...string) *exec.Cmd {
	if path, own := r.programs[program]; own {
		program = path
	} else if strings.HasPrefix(program, "ownproof") {
		program = filepath.Join(binDir, program)
	}
	ctx, cancel := context.WithTimeout(r.t.Context(), 2*time.Minute)
	r.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.dir, r.env, time.Second
	return cmd
}

func (r *repo) run(program string, args ...string) result {
	r.t.Helper()
	return r.runInput("", program, args...)
}

func (r *repo) runInput(stdin, program string, args ...string) result {
	r.t.Helper()
	cmd := r.command(program, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		r.t.Fatalf("%s: %v", program, err)
	}
	return result{r.t, program + " " + strings.Join(args, " "), stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// result is a finished command. Its assertions chain.
type result struct {
	t              *testing.T
	line           string
	stdout, stderr string
	exit           int
}

func (r result) fail(format string, args ...any) {
	r.t.Helper()
	r.t.Fatalf("%s: %s\nexit %d\nstdout:\n%.6000s\nstderr:\n%.6000s", r.line, fmt.Sprintf(format, args...), r.exit, r.stdout, r.stderr)
}

func (r result) exits(code int) result {
	r.t.Helper()
	if r.exit != code {
		r.fail("want exit %d", code)
	}
	return r
}

// says asserts that each text is in stdout or stderr.
func (r result) says(texts ...string) result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.stdout+r.stderr, text) {
			r.fail("want %q in the output", text)
		}
	}
	return r
}

// omits asserts that no text is in stdout or stderr.
func (r result) omits(texts ...string) result {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.stdout+r.stderr, text) {
			r.fail("do not want %q in the output", text)
		}
	}
	return r
}

// decode asserts that stdout is exactly one JSON document, and returns it.
func decode[T any](r result) T {
	r.t.Helper()
	var value T
	if err := json.Unmarshal([]byte(r.stdout), &value); err != nil {
		r.fail("want one JSON document: %v", err)
	}
	return value
}

// document is the JSON of check, scan and ownproof-check.
type document struct {
	cli.Envelope
	checks.Report
}

// report asserts the verdict of a --json command and returns its report.
func (r result) report(want checks.Verdict) checks.Report {
	r.t.Helper()
	doc := decode[document](r)
	if doc.Envelope.Verdict != want || doc.ExitCode != r.exit {
		r.fail("want verdict %s, and exit_code to be the exit status", want)
	}
	return doc.Report
}

// fakeToken builds a value in the shape of a GitLab access token. The same seed gives the same one.
func fakeToken(seed uint64) string {
	const alphabet = "abcdefghijkmnopqrstuvwyzABCDEFGHJKLMNPQRSTUVWYZ23456789"
	token := []byte("glpat" + "-")
	for _, i := range rand.New(rand.NewPCG(seed, 1)).Perm(len(alphabet))[:20] {
		token = append(token, alphabet[i])
	}
	return string(token)
}
