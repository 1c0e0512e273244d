//go:build integration && linux

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership/ownershiptest"
)

const giteaSettings = `
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]s
ROOT_URL = http://127.0.0.1:%[1]s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
`

// gitea is a real forge with the accounts alice and bob.
type gitea struct {
	t      *testing.T
	url    string
	tokens map[string]string
}

func startGitea(t *testing.T) gitea {
	home, port := orFatal(os.MkdirTemp("", "gitea"))(t), freePort(t)
	t.Cleanup(func() { os.RemoveAll(home) })
	// Gitea does not run as root, so there it gets an account with no rights, and a copy that this can reach.
	program := filepath.Join(home, "gitea")
	runPeer(t, "cp", orFatal(exec.LookPath("gitea"))(t), program)
	writeFile(t, filepath.Join(home, "custom/conf/app.ini"), fmt.Sprintf(giteaSettings, port))
	attributes := &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		const nobody = 65534
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		runPeer(t, "chown", "-R", fmt.Sprint(nobody), home)
	}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.SysProcAttr, cmd.Env = home, attributes, []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + home, "USER=nobody", "GITEA_WORK_DIR=" + home}
		return cmd
	}
	g := gitea{t, "http://127.0.0.1:" + port, map[string]string{}}
	startPeer(t, g.url+"/api/v1/version", command("web"))
	for _, name := range []string{"alice", "bob"} {
		out, err := command("admin", "user", "create", "--username", name, "--email", name+"@example.com", "--random-password", "--must-change-password=false", "--access-token").CombinedOutput()
		_, token, found := strings.Cut(string(out), "successfully created... ")
		if err != nil || !found {
			t.Fatalf("%v\n%s", err, out)
		}
		g.tokens[name] = strings.Fields(token)[0]
	}
	return g
}

// call sends an API request, again while Gitea says that it is still working on the last.
func (g gitea) call(who, method, path, body string) json.RawMessage {
	g.t.Helper()
	for try := 0; ; try++ {
		request := orFatal(http.NewRequest(method, g.url+"/api/v1"+path, strings.NewReader(body)))(g.t)
		request.Header = http.Header{"Authorization": {"token " + g.tokens[who]}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			g.t.Fatal(err)
		}
		answer, _ := io.ReadAll(response.Body)
		if response.Body.Close(); response.StatusCode < 300 {
			return answer
		} else if response.StatusCode != http.StatusMethodNotAllowed || try == 100 {
			g.t.Fatalf("%s %s: %s: %s", method, path, response.Status, answer)
		}
		time.Sleep(300 * time.Millisecond)
	}
}

// person returns someone whose git has their login.
func (g gitea) person(name string) *person {
	p := newPerson(g.t, name)
	writeFile(g.t, filepath.Join(p.home, ".git-credentials"), strings.Replace(g.url, "//", "//"+name+":"+g.tokens[name]+"@", 1)+"\n")
	p.folder().git("config", "--global", "credential.helper", "store")
	return p
}

func TestAForksChangeOnGitea(t *testing.T) {
	g := startGitea(t)
	upstream, fork := g.url+"/alice/app.git", g.url+"/bob/app.git"
	g.call("alice", "POST", "/user/repos", `{"name": "app", "default_branch": "main"}`)
	alice := g.person("alice").gitInit()
	alice.git("remote", "add", "origin", upstream)
	alice.ownproof("init").exits(0)
	start := alice.write(ownershiptest.Path, ownershiptest.Before).commit("Start")
	alice.git("push", "-q", "-u", "origin", "main")

	g.call("bob", "POST", "/repos/alice/app/forks", "{}")
	bob := g.person("bob").clone(fork)
	bob.git("remote", "add", "-f", "upstream", upstream)
	bob.ownproof("init").exits(0)
	bob.git("switch", "-qc", "expiry")
	head := bob.write(ownershiptest.Path, ownershiptest.After).commit("Expire sessions")
	bob.run("git", "push", "origin", "expiry").exits(1).says("ownproof own")
	page, _, wait := bob.openPage("own", "--llm-response", bob.writeQuestions(ownershiptest.Questions()))
	answerOverHTTP(t, page)
	wait().exits(0)
	bob.git("push", "-q", "origin", "expiry")
	if inFork, inUpstream := bob.git("ls-remote", fork, "refs/ownproof/*"), bob.git("ls-remote", upstream, "refs/ownproof/*"); inFork == "" || inUpstream != "" {
		t.Fatalf("evidence in the fork: %q, upstream: %q", inFork, inUpstream)
	}

	// Gitea's jobs get GitHub's variables and events. It has no check runs, so the result is a commit status.
	pull := g.call("bob", "POST", "/repos/alice/app/pulls", `{"title": "Expire sessions", "head": "bob:expiry", "base": "main"}`)
	job := func(name, event string) *repo {
		r := newPerson(t, "runner").clone(upstream, "--depth=1").write(".git/event.json", `{"repository": {"default_branch": "main"}, `+event+"}")
		return r.with("GITHUB_ACTIONS=true", "GITHUB_SERVER_URL="+g.url, "GITHUB_API_URL="+g.url+"/api/v1", "GITHUB_REPOSITORY=alice/app",
			"GITHUB_EVENT_NAME="+name, "GITHUB_EVENT_PATH=.git/event.json", "OWNPROOF_TOKEN="+g.tokens["alice"])
	}
	report := serverCheck(job("pull_request", `"pull_request": `+string(pull)), "--comment").exits(3).says("OWNPROOF-GATE-004").report(checks.NeedsApproval)
	alice.run("sh", "-c", report.Next[0]).exits(0).says("approved 1 finding")
	serverCheck(job("pull_request", `"pull_request": `+string(pull)), "--comment").exits(0).omits("unpublished")
	comments, status := g.call("bob", "GET", "/repos/alice/app/issues/1/comments", ""), g.call("bob", "GET", "/repos/alice/app/commits/"+head+"/status", "")
	if bytes.Count(comments, []byte("Ownproof: ")) != 1 || !bytes.Contains(comments, []byte("Ownproof: Passed")) || !bytes.Contains(status, []byte(`"state":"success"`)) {
		t.Errorf("comments: %s\nstatus: %s", comments, status)
	}

	g.call("alice", "POST", "/repos/alice/app/pulls/1/merge", `{"Do": "squash"}`)
	alice.git("pull", "-q")
	merged := alice.git("rev-parse", "HEAD")
	job("push", fmt.Sprintf(`"ref": "refs/heads/main", "before": %q, "after": %q`, start, merged)).run("ownproof-check", "archive", "--remote", fork).exits(0).says("archived as")
	g.call("bob", "DELETE", "/repos/bob/app", "")
	newPerson(t, "auditor").folder().ownproof("verify", merged, "--remote", upstream).exits(2).says("approval by alice", "1 ownership record")
}
