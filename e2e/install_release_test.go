//go:build integration && unix

package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/ownership/ownershiptest"
)

// mainJob is a new user's first day: adopt, have a secret and an unowned change stopped, pass the quiz, push, and pass on the server.
func mainJob(r *repo) {
	r.t.Helper()
	r.write(ownershiptest.Path, ownershiptest.Before).commit("Add sessions")
	r.git("push", "-q")
	r.ownproof("init").exits(0)
	r.git("add", ".ownproof")
	r.git("commit", "-q", "-m", "Adopt Ownproof")
	r.git("push", "-q")
	r.stopsSecrets(nil)

	r.git("switch", "-q", "-c", "expiry")
	r.write(ownershiptest.Path, ownershiptest.After).git("commit", "-q", "-a", "-m", "Expire sessions")
	r.run("git", "push", "origin", "expiry").fails().says("ownproof own")
	response := r.writeQuestions(ownershiptest.Questions(), "--question-count", "1")
	quiz := []string{"own", "--terminal", "--question-count", "1"}
	right, _ := keystrokes(r.runInput("q\n", "ownproof", append(quiz, "--llm-response", response)...).exits(3).stderr)
	r.runInput(right, "ownproof", quiz...).exits(0)
	r.git("push", "-q", "origin", "expiry")

	server := r.clone(r.origin())
	check := server.run("ownproof-check", "--base", "origin/main", "--head", "origin/expiry", "--remote", r.origin(), "--json").exits(0)
	if decode[document](check).Ownership.Status != checks.OwnershipPassed {
		check.fail("want the server to find the owner")
	}
}

// newcomer returns a [newRepo] whose user has Go, and no Ownproof but what gets installed in bin.
func newcomer(t *testing.T) (r *repo, bin string) {
	t.Helper()
	r = newRepo(t)
	bin = filepath.Join(r.home, ".local", "bin")
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, "ownproof"))
		return err == nil
	})
	r = r.with(append(goCaches(t), "PATH="+bin+":"+strings.Join(path, ":"), "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false -trimpath")...)
	r.programs = map[string]string{"ownproof": filepath.Join(bin, "ownproof"), "ownproof-check": filepath.Join(bin, "ownproof-check")}
	return r, bin
}

// toolRepo commits this checkout, as it is now, to a repository of its own, and returns its URL and commit.
func toolRepo(r *repo) (url, commit string) {
	tool := r.gitInit().with("GIT_WORK_TREE=" + checkstest.Root(r.t))
	return "file://" + tool.dir, tool.commit("Ownproof")
}

func TestInstallFromARelease(t *testing.T) {
	r, bin := newcomer(t)
	url, _ := toolRepo(r)
	build := func(checkout *repo) *repo {
		dist := r.folder()
		checkout.with("SOURCE_DATE_EPOCH=1800000000").run("go", "run", "./release", "-o", dist.dir, "-version", "v9.8.7", "-platforms", runtime.GOOS+"/"+runtime.GOARCH).exits(0)
		return dist
	}
	dist := build(r.clone(url))
	sums := dist.read("checksums.txt")
	if again := build(r.clone(url).with("TZ=Asia/Tokyo")).read("checksums.txt"); again != sums {
		t.Errorf("one clone builds\n%s\nand another\n%s", sums, again)
	}
	archive := fmt.Sprintf("ownproof_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	dist.run("tar", "-tzf", archive).says("LICENSE\n", "THIRD_PARTY_LICENSES\n", "completions/_ownproof\n", "ownproof\n", "ownproof-check\n")
	if sbom := dist.read("ownproof.cdx.json"); !strings.Contains(sbom, "pkg:golang/github.com/dgraph-io/badger") || strings.Contains(sbom, "chromedp") {
		t.Error("the SBOM should list what is linked, and not what only tests use")
	}

	script := filepath.Join(dist.dir, "install.sh")
	server := httptest.NewServer(http.FileServer(http.Dir(dist.dir)))
	defer server.Close()
	damaged := r.folder().write("checksums.txt", sums).write(archive, dist.read(archive)+"\x00")
	for message, args := range map[string][]string{
		"say where the release is": {},
		"cannot use --to":          {"--from", dist.dir, "--to"},
		"cannot get checksums.txt": {"--from", r.dir},
		"does not list":            {"--from", r.folder().write("checksums.txt", "").dir},
		"so nothing was installed": {"--from", damaged.dir},
		"not 0000":                 {"--from", dist.dir, "--sha256", strings.Repeat("0", 64)},
		"over plain HTTP":          {"--from", server.URL},
	} {
		r.run("sh", append([]string{script}, args...)...).exits(1).says(message)
	}
	if left := snapshot(t, bin); len(left) > 0 {
		t.Fatal("a refused release was installed")
	}
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(dist.read(archive))))
	r.run("sh", script, "--from", server.URL, "--sha256", digest, "--to", filepath.Join(r.home, "my tools")).exits(0).says("my tools to PATH")
	r.run("sh", script, "--from", dist.dir).exits(0).says("Installed ownproof 9.8.7").omits("to PATH")
	mainJob(r)
}

func TestInstallFromAGitURL(t *testing.T) {
	t.Run("with go", func(t *testing.T) {
		r, bin := newcomer(t)
		url, _ := toolRepo(r)
		downloads := r.folder().with("GOBIN=" + bin)
		downloads.git("clone", "-q", url, "ownproof")
		downloads.run("go", "install", "-C", "ownproof", "-trimpath", "./cmd/...").exits(0)
		if err := os.RemoveAll(downloads.dir); err != nil {
			t.Fatal(err)
		}
		mainJob(r)
	})
	t.Run("with pre-commit", func(t *testing.T) {
		r, _ := newcomer(t)
		url, commit := toolRepo(r)
		config := strings.NewReplacer("OWNPROOF_URL", url, "OWNPROOF_REVISION", commit).Replace(snippets(t, "pre-commit")[0])
		managers()["pre-commit"].adopt(r, map[string]string{".pre-commit-config.yaml": config})()
		r.stopsSecrets(nil)
		r.passesNotes("notes")
	})
}

func TestReleaseWorkflowPassesItsLinters(t *testing.T) {
	workflow := filepath.Join(checkstest.Root(t), ".github", "workflows", "release.yml")
	runPeer(t, "actionlint", workflow)
	runPeer(t, "zizmor", "--offline", workflow)
}
