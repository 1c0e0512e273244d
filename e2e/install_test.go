//go:build unix

package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ownproof/ownproof/checks"
)

// snapshot describes every file under the paths: its mode, and its content or where it links to.
func snapshot(t *testing.T, paths ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, root := range paths {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			content, _ := os.ReadFile(path) // a folder has none
			target, _ := os.Readlink(path)
			files[path] = fmt.Sprint(orFatal(entry.Info())(t).Mode(), target, string(content))
			return nil
		})
		if err != nil && !os.IsNotExist(err) {
			t.Fatal(err)
		}
	}
	return files
}

// wiring is a snapshot of all that init may touch to install hooks, and of more paths.
func (r *repo) wiring(more ...string) map[string]string {
	r.t.Helper()
	for _, name := range []string{".git/config", ".git/hooks", ".git/hooks.before-ownproof", ".git/ownproof/hooks", ".git/info/exclude", "lefthook-local.yml"} {
		more = append(more, filepath.Join(r.dir, name))
	}
	return snapshot(r.t, more...)
}

func sameFiles(t *testing.T, got, want map[string]string) {
	t.Helper()
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(got)), maps.Keys(want))))) {
		if got[path] != want[path] {
			t.Errorf("%s is\n%q, want\n%q", path, got[path], want[path])
		}
	}
}

// recorders writes hooks that log their name, arguments and input, through a neighbour that they find by $0.
func recorders(t *testing.T, dir string) {
	t.Helper()
	writeFile(t, filepath.Join(dir, "lib", "record.sh"), `echo "$(basename "$0") [$*] [$(cat)]" >>"$HOME/hooks.log"`+"\n"+`[ "$REFUSE" != "$(basename "$0")" ]`+"\n")
	for _, name := range []string{"pre-commit", "commit-msg", "pre-push"} {
		writeFile(t, filepath.Join(dir, name), "#!/bin/sh\n. \"$(dirname \"$0\")/lib/record.sh\"\n")
	}
}

// hookLog returns and empties the log that the user's own hooks write.
func (r *repo) hookLog() string {
	path := filepath.Join(r.home, "hooks.log")
	log, _ := os.ReadFile(path) // none has run
	_ = os.Remove(path)
	return string(log)
}

func (r result) fails() result {
	r.t.Helper()
	if r.exit == 0 {
		r.fail("want a failure")
	}
	return r
}

// stopsSecrets asserts that a secret is stopped in a commit, and in the push of a branch that is not checked out.
// The manager's install command, if any, is run at the worst moment: just before each.
func (r *repo) stopsSecrets(reinstall func()) {
	r.t.Helper()
	if reinstall == nil {
		reinstall = func() {}
	}
	token := fakeToken(41)
	branch := r.git("branch", "--show-current")
	r.git("switch", "-q", "-c", "leak")
	r.write("deploy.txt", "token = "+token+"\n").git("add", "deploy.txt")
	r.git("write-tree") // so that the commit has no need to write the index
	reinstall()
	r.run("git", "commit", "-m", "Leak").fails().says("ownproof stopped the commit", "deploy.txt").omits(token)
	r.git("commit", "-q", "--no-verify", "-m", "Leak")
	r.git("switch", "-q", branch)
	reinstall()
	r.run("git", "push", "origin", "leak").fails().says("stopped the push of leak").omits(token)
	r.git("branch", "-q", "-D", "leak")
}

// passesNotes commits and pushes a harmless change on a new branch, and returns what pre-push was given.
func (r *repo) passesNotes(branch string) (arguments, input string) {
	r.t.Helper()
	r.git("switch", "-q", "-c", branch)
	r.write(branch+".md", "Notes\n").git("add", branch+".md")
	r.run("git", "commit", "-q", "-m", "Add notes").exits(0).omits("ownproof:")
	if push := r.run("git", "push", "-u", "origin", branch).exits(0); strings.Count(push.stdout+push.stderr, "ownproof: ") != 1 {
		push.fail("want one line from Ownproof")
	}
	head := r.git("rev-parse", "HEAD")
	return "origin " + r.origin(), fmt.Sprintf("refs/heads/%s %s refs/heads/%[1]s %[3]s", branch, head, strings.Repeat("0", len(head)))
}

// runsRecorders asserts that each of the user's hooks runs once, with all that git gives it.
func (r *repo) runsRecorders(branch string) {
	r.t.Helper()
	r.hookLog()
	arguments, input := r.passesNotes(branch)
	lines := strings.Split(strings.TrimSpace(r.hookLog()), "\n")
	if len(lines) != 3 || lines[0] != "pre-commit [] []" || !strings.HasSuffix(lines[1], "COMMIT_EDITMSG] []") ||
		lines[2] != fmt.Sprintf("pre-push [%s] [%s]", arguments, input) {
		r.t.Fatalf("the user's hooks logged %q", lines)
	}
}

func (r *repo) hooksAreOn() {
	r.t.Helper()
	r.ownproof("doctor").says("pre-commit, pre-merge-commit and pre-push run Ownproof")
}

// hookPlaces are the places where a user's hooks may be. Each returns the folder, having told git of it.
func hookPlaces() map[string]func(*repo) string {
	return map[string]func(*repo) string{
		"default": func(r *repo) string { return filepath.Join(r.dir, ".git", "hooks") },
		"global": func(r *repo) string {
			r.git("config", "--global", "core.hooksPath", "~/my hooks")
			return filepath.Join(r.home, "my hooks")
		},
		"local": func(r *repo) string {
			r.write(".git/config", strings.Replace(r.read(".git/config"), "[core]\n", "[core]\n  hookspath=.githooks ; by hand\n", 1))
			return filepath.Join(r.dir, ".githooks")
		},
		"symlinked": func(r *repo) string {
			dir, link := filepath.Join(r.home, "shared"), filepath.Join(r.dir, ".git", "hooks")
			if os.RemoveAll(link) != nil || os.Symlink(dir, link) != nil {
				r.t.Fatal("cannot link the hooks folder")
			}
			return dir
		},
	}
}

// testHookPlaces takes each place through init, use, a linked worktree and uninstall.
func testHookPlaces(t *testing.T, start func(*testing.T) *repo) {
	for name, place := range hookPlaces() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t)
			dir := place(r)
			recorders(t, dir)
			r.commit("Add hooks")
			r.git("push", "-q", "--no-verify")
			theirs := []string{dir, filepath.Join(r.home, ".gitconfig")}
			before, untouched := r.wiring(theirs...), snapshot(t, theirs...)

			r.ownproof("init").exits(0)
			once := r.wiring(filepath.Join(r.dir, ".ownproof"))
			r.ownproof("init").exits(0)
			sameFiles(t, r.wiring(filepath.Join(r.dir, ".ownproof")), once)
			if name != "default" {
				sameFiles(t, snapshot(t, theirs...), untouched)
			}
			r.hooksAreOn()
			r.stopsSecrets(nil)
			r.runsRecorders("notes")
			r.with("REFUSE=pre-commit").run("git", "commit", "--allow-empty", "-m", "Refused").fails()
			r.with("REFUSE=pre-push").run("git", "push", "origin", "HEAD:refused").fails()

			linked := r.folder()
			r.git("worktree", "add", "-q", "-b", "linked", linked.dir, "main")
			linked.stopsSecrets(nil)
			linked.runsRecorders("more-notes")
			// A clean merge brings nothing new to find, so a bad setting shows that its hook ran.
			linked.with("OWNPROOF_COLOR=mauve").run("git", "merge", "--no-edit", "notes").fails().says("mauve")

			r.git("config", "--remove-section", "branch.notes")
			r.git("config", "--remove-section", "branch.more-notes")
			r.ownproof("uninstall").exits(0)
			sameFiles(t, r.wiring(theirs...), before)
			if status := r.git("status", "--porcelain", "--ignored"); status != "" {
				t.Errorf("uninstall left %s", status)
			}
			r.ownproof("doctor").exits(2).says("not run by pre-commit, pre-merge-commit, pre-push", "ownproof init")
		})
	}
}

func TestInitBesideExistingHooks(t *testing.T) { testHookPlaces(t, newRepo) }

func TestInitFromALinkedWorktree(t *testing.T) {
	r := newRepo(t)
	before, linked := r.wiring(), r.folder()
	r.git("worktree", "add", "-q", "-b", "linked", linked.dir)
	linked.ownproof("init").exits(0)
	r.hooksAreOn()
	r.stopsSecrets(nil)
	linked.ownproof("uninstall").exits(0)
	sameFiles(t, r.wiring(), before)
}

func TestInitFollowsAChangedHooksPathAndAMove(t *testing.T) {
	r := newRepo(t)
	r.git("config", "core.hooksPath", "first")
	r.ownproof("init").exits(0)
	recorders(t, filepath.Join(r.dir, "second"))
	r.git("config", "core.hooksPath", "second")
	moved := &repo{r.person, filepath.Join(tempDir(t), "it's moved")}
	if err := os.Rename(r.dir, moved.dir); err != nil {
		t.Fatal(err)
	}
	moved.stopsSecrets(nil)
	moved.runsRecorders("notes")
}

func TestInitAfterAKill(t *testing.T) {
	recovers := func(r *repo, before map[string]string) {
		r.ownproof("init").exits(0)
		r.ownproof("config", "validate").exits(0)
		r.runsRecorders("notes")
		r.git("config", "--remove-section", "branch.notes")
		r.ownproof("uninstall").exits(0)
		sameFiles(r.t, r.wiring(), before)
	}
	t.Run("while moving hooks", func(t *testing.T) {
		for _, moment := range []string{"hooks.before-ownproof", "hooks.before-ownproof/pre-commit", "hooks.before-ownproof/pre-push"} {
			r := newRepo(t)
			recorders(t, hookPlaces()["default"](r))
			before := r.wiring()
			cmd := r.command("ownproof", "init")
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			ended := make(chan error, 1)
			go func() { ended <- cmd.Wait() }()
			for len(ended) == 0 {
				if _, err := os.Lstat(filepath.Join(r.dir, ".git", moment)); err == nil {
					_ = cmd.Process.Signal(syscall.SIGKILL) // it may just have ended
					break
				}
			}
			<-ended
			recovers(r, before)
		}
	})
	t.Run("while editing git's config", func(t *testing.T) {
		// This git kills its caller just before, or just after, the first edit.
		for _, moment := range []string{`kill -9 $PPID; exit`, `"$GIT" "$@"; kill -9 $PPID; exit`} {
			r := newRepo(t)
			recorders(t, hookPlaces()["local"](r))
			before := r.wiring()
			killer := r.folder().write("git", "#!/bin/sh\ncase \"$*\" in *'config --local'*) "+moment+";; esac\nexec \"$GIT\" \"$@\"\n")
			r.with("GIT="+orFatal(exec.LookPath("git"))(t), "PATH="+killer.dir).ownproof("init").exits(-1)
			recovers(r, before)
		}
	})
}

func TestHooksWithoutTheProgram(t *testing.T) {
	r := newRepo(t)
	// Like an editor's: git and the shell's tools, but not the folder that the program is in.
	tools := r.folder().dir
	for _, name := range []string{"git", "cat", "sh"} {
		if err := os.Symlink(orFatal(exec.LookPath(name))(t), filepath.Join(tools, name)); err != nil {
			t.Fatal(err)
		}
	}
	bare := r.with("PATH=" + tools)
	program := filepath.Join(r.folder().dir, "own proof")
	if err := os.WriteFile(program, orFatal(os.ReadFile(filepath.Join(binDir, "ownproof")))(t), 0o755); err != nil {
		t.Fatal(err)
	}
	bare.run(program, "init").exits(0)
	bare.run(program, "doctor", "--json").says("not on PATH").report(checks.Warn)
	bare.stopsSecrets(nil)

	if err := os.Remove(program); err != nil {
		t.Fatal(err)
	}
	const message = "cannot find the ownproof program, so nothing was checked"
	bare.run("git", "commit", "--allow-empty", "-m", "Unchecked").fails().says(message)
	bare.run("git", "push", "origin", "main:other").fails().says(message)
}

func TestDoctorSeesAnOverwrittenHook(t *testing.T) {
	r := newRepo(t)
	r.ownproof("init").exits(0)
	recorders(t, hookPlaces()["default"](r))
	r.ownproof("doctor").exits(2).says("Ownproof is not run by pre-commit, pre-push\n")
	r.ownproof("init").exits(0)
	r.hooksAreOn()
	r.runsRecorders("notes")
}

func TestUninstallKeepsWhatWasEdited(t *testing.T) {
	r := newRepo(t)
	r.ownproof("init").exits(0)
	edited := r.read(".ownproof/config.toml") + "not valid TOML\n"
	r.write(".ownproof/config.toml", edited).ownproof("uninstall").exits(0).says("kept")
	if r.read(".ownproof/config.toml") != edited {
		t.Error("the edited config changed")
	}
}

func TestInitOutsideAWorkTree(t *testing.T) {
	alice := newPerson(t, "alice")
	for _, r := range []*repo{alice.folder(), alice.gitInit("--bare")} {
		before := snapshot(t, r.dir)
		r.ownproof("init").fails().omits("internal error")
		sameFiles(t, snapshot(t, r.dir), before)
	}
}
