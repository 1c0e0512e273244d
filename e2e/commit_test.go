package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
)

// hooked returns a repository with the hooks installed and a tracked notes.txt.
func hooked(t *testing.T) *repo {
	t.Helper()
	r := newRepo(t)
	r.ownproof("init").exits(0)
	r.write("notes.txt", "one\n").commit("Adopt")
	r.push("-q").exits(0)
	return r
}

// refuses asserts that git stops on the token, and that its value is not shown.
func (r *repo) refuses(args ...string) result {
	r.t.Helper()
	out := r.run("git", args...).says(tokenRule).omits("glpat-")
	if out.exit == 0 {
		out.fail("want it stopped")
	}
	return out
}

func TestPreCommitStopsASecret(t *testing.T) {
	t.Parallel()
	token := fakeToken(1)
	stage := func(r *repo, path, content string) { r.write(path, content).git("add", "-A") }
	for name, prepare := range map[string]func(r *repo) (commit []string){
		"commit -a":     func(r *repo) []string { r.write("notes.txt", token); return []string{"-a"} },
		"commit a path": func(r *repo) []string { r.write("notes.txt", token); return []string{"notes.txt"} },
		"staged, then changed on disk": func(r *repo) []string {
			stage(r, "notes.txt", token)
			r.write("notes.txt", "clean\n")
			return nil
		},
		"UTF-16": func(r *repo) []string {
			stage(r, "a.txt", "\xfe\xff\x00"+strings.Join(strings.Split(token, ""), "\x00"))
			return nil
		},
		"marked -diff": func(r *repo) []string { stage(r.write(".gitattributes", "* -diff\n"), "a.txt", token); return nil },
		"lockfile URL": func(r *repo) []string {
			stage(r, "package-lock.json", `{"lockfileVersion":3,"packages":{"node_modules/a":{"version":"1.0.0","resolved":"https://ci:`+token+`@npm.corp.io/a/-/a-1.0.0.tgz"}}}`)
			return nil
		},
		"3 MB line": func(r *repo) []string { stage(r, "a.js", strings.Repeat("var a;", 1<<19)+"'"+token+"'"); return nil },
		"odd name": func(r *repo) []string {
			if runtime.GOOS != "linux" {
				r.t.Skip("this file system wants UTF-8 names")
			}
			stage(r, "a b\xff\n\x1b[2J.txt", token)
			return nil
		},
		"colour and textconv": func(r *repo) []string {
			r.git("config", "color.ui", "always")
			r.git("config", "diff.blank.textconv", "true")
			r.git("config", "diff.external", "true")
			stage(r.write(".gitattributes", "* diff=blank\n"), "a.txt", token)
			return nil
		},
		"replaced blob": func(r *repo) []string {
			stage(r, "a.txt", token)
			r.git("config", "core.useReplaceRefs", "true")
			r.git("replace", r.git("rev-parse", ":a.txt"), r.git("rev-parse", ":notes.txt"))
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := hooked(t)
			r.refuses(append([]string{"commit", "-m", "Work"}, prepare(r)...)...).omits("\x1b")
		})
	}
}

func TestAnOrdinaryCommitPrintsNothing(t *testing.T) {
	t.Parallel()
	r := hooked(t)
	r.write("old.txt", fakeToken(1)+"\n").commit("Leak, long ago")
	r.append("old.txt", "more\n").write("unstaged.txt", fakeToken(2)).git("add", "old.txt")
	before := r.read(".git/index")
	if out := r.ownproof("hook", "pre-commit").exits(0); out.stdout+out.stderr != "" || r.read(".git/index") != before {
		out.fail("want silence, and the index untouched")
	}
	r.git("commit", "-m", "More")
}

func TestMergesAreJudgedByWhatTheyAdd(t *testing.T) {
	t.Parallel()
	r := hooked(t)
	r.git("switch", "-qc", "topic")
	r.write("topic.txt", "x\n").commit("Topic")
	r.git("switch", "-q", "main")
	r.write("old.txt", fakeToken(1)).commit("Already out")
	r.push("-q", "--no-verify").exits(0)
	r.git("switch", "-q", "topic")
	r.git("merge", "-q", "--no-edit", "main") // the target's own secret is not this merge's

	r.write("notes.txt", "ours\n").commit("Ours")
	r.git("switch", "-q", "main")
	r.write("notes.txt", "theirs\n").write("older.txt", fakeToken(2)).commit("Theirs")
	r.push("-q", "--no-verify").exits(0)
	r.git("switch", "-q", "topic")
	r.run("git", "merge", "main").exits(1)
	r.write("notes.txt", fakeToken(3))
	r.refuses("commit", "-am", "Merge").says("notes.txt").omits("older.txt")

	merge := r.commit("Merge")
	r.write("notes.txt", "clean\n").commit("Tidy")
	r.refuses("push", "origin", "topic").says("notes.txt:1 in commit " + merge[:10]).omits("older.txt")
}

func TestEveryKindOfRepository(t *testing.T) {
	t.Parallel()
	cloned := func(args ...string) func(*testing.T) *repo {
		return func(t *testing.T) *repo {
			r := newRepo(t)
			r.write("deep/a.txt", "a\n").commit("Second")
			r.write("notes.txt", "one\n").commit("Third")
			r.push("-q").exits(0)
			r.git("--git-dir", r.origin(), "config", "uploadpack.allowFilter", "true")
			return r.clone("file://"+filepath.ToSlash(r.origin()), args...)
		}
	}
	for name, open := range map[string]func(*testing.T) *repo{
		"shallow": cloned("--depth=1"), "blobless": cloned("--filter=blob:none"), "sparse": cloned("--sparse"),
		"linked worktree": func(t *testing.T) *repo {
			r := cloned()(t)
			linked := r.folder()
			r.git("worktree", "add", "-q", linked.dir, "-b", "linked")
			return linked
		},
		"SHA-256": func(t *testing.T) *repo {
			alice := newPerson(t, "alice")
			r := alice.gitInit("--object-format=sha256")
			r.git("remote", "add", "origin", alice.gitInit("--bare", "--object-format=sha256").dir)
			r.write("notes.txt", "one\n").commit("Start")
			r.push("-q", "origin", "main").exits(0)
			return r
		},
		"with a submodule": func(t *testing.T) *repo {
			r := cloned()(t)
			r.git("submodule", "add", "-q", newRepo(t).origin(), "lib")
			r.commit("Add a submodule")
			r.push("-q").exits(0)
			return r
		},
		"inside a submodule": func(t *testing.T) *repo {
			r := newRepo(t)
			r.git("submodule", "add", "-q", cloned()(t).origin(), "lib")
			return &repo{person: r.person, dir: filepath.Join(r.dir, "lib")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := open(t)
			r.git("switch", "-qc", "topic")
			r.run("sh", "-c", decode[struct{ Next []string }](r.ownproof("init", "--json").exits(0)).Next[0]).exits(0)
			r.write("notes.txt", fakeToken(1))
			r.ownproof("check", "--worktree", "--json").report(checks.Block)
			r.refuses("commit", "-am", "Leak")
			r.git("commit", "--no-verify", "-am", "Leak")
			r.refuses("push", "origin", "topic")

			r.git("reset", "-q", "--soft", "HEAD~")
			r.write("notes.txt", "two\n").write("session.py", "def login(user, password):\n    return check_password(user, password, verify=False)\n").commit("Log in")
			r.push("origin", "topic").exits(1).says("ownproof own")
			r.runInput("The login checks the password and skips verification on purpose, for the staging host only.\n\n", "ownproof", "own", "--statement", "--terminal")
			r.push("origin", "topic").exits(0)
			if report := r.server("topic").report(checks.NeedsApproval); report.Ownership.Status != checks.OwnershipStated {
				t.Errorf("the evidence did not arrive: %+v", report.Ownership)
			}
		})
	}
}

func TestTheFirstCommit(t *testing.T) {
	t.Parallel()
	r := newPerson(t, "alice").gitInit()
	r.ownproof("init").exits(0)
	r.write("a.txt", fakeToken(1)).git("add", "-A")
	r.refuses("commit", "-m", "Start")
	r.ownproof("check", "--staged", "--json").report(checks.Block)
	r.ownproof("check").exits(1).says("no commits yet", "--worktree")
	r.write("a.txt", "clean\n").git("commit", "-am", "Start")
	r.ownproof("check", "--json").report(checks.Pass)
}

func TestWorktreeCheckSeesThroughIndexFlagsAndStoresNothing(t *testing.T) {
	t.Parallel()
	r := hooked(t)
	r.git("update-index", "--assume-unchanged", "notes.txt")
	r.git("update-index", "--skip-worktree", "README.md")
	r.write("notes.txt", fakeToken(1)).write("README.md", fakeToken(2)).write("new/a.txt", fakeToken(3))
	index, objects := r.read(".git/index"), r.git("count-objects")
	sub := &repo{person: r.person, dir: filepath.Join(r.dir, "new")}
	if report := sub.ownproof("check", "--worktree", "--json").report(checks.Block); len(report.Findings) != 3 {
		t.Errorf("found %+v", report.Findings)
	}
	if r.read(".git/index") != index || r.git("count-objects") != objects {
		t.Error("the check wrote to the repository")
	}
	r.ownproof("check").exits(0).says("uncommitted work")
}

func TestWhatCannotBeCheckedNeverPasses(t *testing.T) {
	t.Parallel()
	r := hooked(t)
	for _, args := range [][]string{{"check", "--base", "nowhere"}, {"check", "--head", "--all"}, {"scan", "--history", "nowhere..HEAD"}, {"patch", "--head", "HEAD:notes.txt"}} {
		r.ownproof(append(args, "--json")...).exits(1).report(checks.Error)
	}
	r.git("switch", "-qc", "topic")
	r.write("lost.txt", "soon gone\n").git("add", "-A")
	blob := r.git("rev-parse", ":lost.txt")
	r.commit("Add")
	if err := os.Remove(filepath.Join(r.dir, ".git", "objects", blob[:2], blob[2:])); err != nil {
		t.Fatal(err)
	}
	r.ownproof("check").exits(1).says("incomplete", "git fsck")
	r.ownproof("scan", "--history", "HEAD").exits(1)
	r.write(".git/index", "damaged").ownproof("hook", "pre-commit").exits(1).says("git diff-index")
	r.with("PATH=").ownproof("hook", "pre-commit").exits(1).says("cannot run git")
	r.folder().ownproof("check").exits(64).says("not inside a git repository")
}

func TestAllowingAFalseAlarm(t *testing.T) {
	t.Parallel()
	r := hooked(t)
	r.git("switch", "-qc", "topic")
	r.write("fixture.txt", fakeToken(1)+"\n").git("add", "-A")
	fingerprint := string(finding(t, r.ownproof("check", "--staged", "--json").report(checks.Block).Findings, tokenRule).Fingerprint)
	r.refuses("commit", "-m", "Add").says("ownproof allow " + fingerprint)
	r.ownproof("allow", fingerprint).exits(64).says("--reason")
	r.ownproof("allow", fingerprint, "--reason", "a revoked sample").exits(0)
	r.git("commit", "-am", "Add")
	r.push("origin", "topic").exits(0).says("cannot merge")
	r.push("origin", "topic:main").exits(1)
	if f := finding(t, r.server("topic").report(checks.NeedsApproval).Findings, tokenRule); f.Effect != checks.EffectApproval {
		t.Errorf("got %+v", f)
	}
	r.ownproof("approve", "--reason", "checked with the issuer").exits(0)
	r.server("topic").report(checks.Pass)
	r.push("origin", "topic:main").exits(0)
	r.write("fixture.txt", "moved down\n"+fakeToken(1)+"\n").ownproof("scan").exits(0).says("suppressed")
	r.write("other.txt", fakeToken(1)).ownproof("scan").exits(3)
}
