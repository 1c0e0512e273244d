//go:build integration && unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// repoUnder returns a [newRepo] whose user has the git that is on PATH as name. Its remote has a space in its path.
func repoUnder(t *testing.T, name, version string) *repo {
	t.Helper()
	r := newRepo(t)
	tools := r.folder()
	if err := os.Symlink(orFatal(filepath.EvalSymlinks(orFatal(exec.LookPath(name))(t)))(t), filepath.Join(tools.dir, "git")); err != nil {
		t.Fatal(err)
	}
	r = r.with("PATH=" + strings.Join([]string{binDir, tools.dir, os.Getenv("PATH")}, string(os.PathListSeparator)))
	r.programs = map[string]string{"git": filepath.Join(tools.dir, "git")}
	r.run("git", "version").says("git version " + version)
	remote := filepath.Join(tools.dir, "the remote")
	if err := os.Rename(r.origin(), remote); err != nil {
		t.Fatal(err)
	}
	r.git("remote", "set-url", "origin", remote)
	return r
}

// snippets returns the code blocks under a heading of docs/hooks.md.
func snippets(t *testing.T, heading string) (blocks []string) {
	t.Helper()
	_, section, _ := strings.Cut(string(orFatal(os.ReadFile("../docs/hooks.md"))(t)), "\n### "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n##")
	for i, part := range strings.Split(section, "```") {
		if _, code, _ := strings.Cut(part, "\n"); i%2 == 1 {
			blocks = append(blocks, code)
		}
	}
	return blocks
}

// manager is a real hook manager. Its own hooks log "<hook> ran".
type manager struct {
	install []string
	own     map[string]string
	// published returns the config that the docs give.
	published func(*repo) map[string]string
}

func managers() map[string]manager {
	logs := func(hook string) string { return `echo ` + hook + ` ran >>"$HOME/hooks.log"` }
	local := func(hook string) string {
		return "      - {id: " + hook + ", name: log, language: system, always_run: true, stages: [" + hook + "], entry: sh -c '" + logs(hook) + "'}\n"
	}
	return map[string]manager{
		"pre-commit": {
			install: []string{"pre-commit", "install"},
			own: map[string]string{".pre-commit-config.yaml": "default_install_hook_types: [pre-commit, pre-push]\n" +
				"repos:\n  - repo: local\n    hooks:\n" + local("pre-commit") + local("pre-push")},
			published: func(r *repo) map[string]string {
				tool := r.gitInit().write(".pre-commit-hooks.yaml", string(orFatal(os.ReadFile("../.pre-commit-hooks.yaml"))(r.t)))
				return map[string]string{".pre-commit-config.yaml": strings.NewReplacer(
					"OWNPROOF_URL", tool.dir, "OWNPROOF_REVISION", tool.commit("Publish"),
					"ownproof-commit", "ownproof-commit-system", "ownproof-push", "ownproof-push-system",
				).Replace(snippets(r.t, "pre-commit")[0])}
			},
		},
		"lefthook": {
			install: []string{"lefthook", "install"},
			own: map[string]string{"lefthook.yml": "pre-commit:\n  commands:\n    log:\n      run: " + logs("pre-commit") +
				"\npre-push:\n  commands:\n    log:\n      run: " + logs("pre-push") + "\n"},
			published: func(r *repo) map[string]string {
				return map[string]string{"lefthook.yml": snippets(r.t, "lefthook")[0]}
			},
		},
		"husky": {
			install: []string{"husky"},
			own:     map[string]string{".husky/pre-commit": logs("pre-commit") + "\n", ".husky/pre-push": "grep -q refs/heads/\n" + logs("pre-push") + "\n"},
			published: func(r *repo) map[string]string {
				blocks := snippets(r.t, "husky")
				return map[string]string{".husky/pre-commit": blocks[0], ".husky/pre-merge-commit": blocks[0], ".husky/pre-push": blocks[1]}
			},
		},
	}
}

// adopt puts the files on main, and returns a function that runs the manager's install command.
func (m manager) adopt(r *repo, files map[string]string) (install func()) {
	for path, content := range files {
		r.write(path, content)
	}
	r.commit("Add hooks")
	r.git("push", "-q")
	r.git("remote", "set-head", "origin", "main")
	return func() { r.t.Helper(); r.run(m.install[0], m.install[1:]...).exits(0) }
}

func (r *repo) runsManagersHooks(branch string) {
	r.t.Helper()
	r.hookLog()
	r.passesNotes(branch)
	r.git("config", "--remove-section", "branch."+branch)
	if log := r.hookLog(); log != "pre-commit ran\npre-push ran\n" {
		r.t.Fatalf("the manager's hooks logged %q", log)
	}
}

func (m manager) testInitAfter(r *repo) {
	install := m.adopt(r, m.own)
	install()
	before := r.wiring(filepath.Join(r.dir, ".husky"))
	r.ownproof("init").exits(0)
	if status := r.git("status", "--porcelain"); status != "?? .ownproof/" {
		r.t.Errorf("init changed %s", status)
	}
	r.stopsSecrets(nil)
	r.stopsSecrets(install)
	r.hooksAreOn()
	r.runsManagersHooks("notes")
	install()
	r.ownproof("uninstall").exits(0)
	sameFiles(r.t, r.wiring(filepath.Join(r.dir, ".husky")), before)
}

func (m manager) testInitBefore(r *repo) {
	install := m.adopt(r, m.own)
	r.ownproof("init").exits(0)
	install()
	r.hooksAreOn()
	r.runsManagersHooks("notes")
	linked := r.folder()
	r.git("worktree", "add", "-q", "-b", "linked", linked.dir, "main")
	linked.run(m.install[0], m.install[1:]...).exits(0)
	linked.stopsSecrets(nil)
}

func (m manager) testSnippet(r *repo) {
	m.adopt(r, m.published(r))()
	r.hooksAreOn()
	r.stopsSecrets(nil)
	r.passesNotes("notes")
}

func testLFS(r *repo, lfsFirst bool) {
	if lfsFirst {
		r.git("lfs", "install")
	}
	r.ownproof("init").exits(0)
	if !lfsFirst {
		r.git("lfs", "install", "--skip-repo")
	}
	r.git("lfs", "track", "*.bin")
	r.write("model.bin", "weights\n").git("add", ".gitattributes", "model.bin")
	r.passesNotes("model")
	if got := r.clone(r.origin(), "--branch=model").read("model.bin"); got != "weights\n" {
		r.t.Errorf("a clone has %q", got)
	}
	r.stopsSecrets(nil)
}

func TestHooksUnderRealManagers(t *testing.T) {
	for name, version := range map[string]string{"oldest-git": "2.31.", "current-git": "2.56."} {
		t.Run(name, func(t *testing.T) {
			start := func(t *testing.T) *repo { return repoUnder(t, name, version) }
			run := func(name string, test func(*repo)) {
				t.Run(name, func(t *testing.T) { t.Parallel(); test(start(t)) })
			}
			testHookPlaces(t, start)
			for name, m := range managers() {
				run(name+", then init", m.testInitAfter)
				run("init, then "+name, m.testInitBefore)
				run(name+" snippet", m.testSnippet)
			}
			run("lefthook in a symlinked folder", func(r *repo) {
				writeFile(r.t, filepath.Join(hookPlaces()["symlinked"](r), "README"), "Shared hooks\n")
				m := managers()["lefthook"]
				install := m.adopt(r, m.own)
				for _, branch := range []string{"notes", "more-notes"} {
					r.ownproof("init").exits(0)
					r.stopsSecrets(install)
					r.runsManagersHooks(branch)
				}
			})
			run("LFS, then init", func(r *repo) { testLFS(r, true) })
			run("init, then LFS", func(r *repo) { testLFS(r, false) })
			run("main job", mainJob)
		})
	}
}
