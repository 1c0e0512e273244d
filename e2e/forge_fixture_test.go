package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/forge/forgetest"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/ledger/bundle"
	"github.com/ownproof/ownproof/ledger/refs"
)

func orFatal[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// hosted is acme/app on a mock forge, with Ownproof adopted. Alice and Carol
// maintain it, Bob contributes, and Dave is a stranger. Work is Bob's clone.
type hosted struct {
	*forgetest.Server
	t    *testing.T
	work *repo
	keys string // a folder for each person's key
}

func newHosted(t *testing.T, settings string) *hosted {
	h := &hosted{Server: forgetest.New(t), t: t, work: newPerson(t, "bob").gitInit(), keys: tempDir(t)}
	h.work.git("init", "-q", "--bare", h.path("acme/app"))
	h.work.git("init", "-q", "--bare", h.path("bob/app"))
	h.work.git("remote", "add", "origin", h.path("acme/app"))
	h.work.write(".ownproof/config.toml", "repository = \"4f1d\"\n"+settings).
		write(".ownproof/signers.toml", h.enrol("alice", "maintainer")+h.enrol("carol", "maintainer")+h.enrol("bob", "contributor")).
		write("auth/session.py", sessionSource("", "")).commit("Start")
	h.work.git("push", "-q", "origin", "main")
	return h
}

// sessionSource is a file whose two ends can be given a risky line each.
func sessionSource(top, bottom string) string {
	return "def check_password(user, password):\n" + top + strings.Repeat("    step()\n", 12) + bottom + "    return verify_token(user)\n"
}

const (
	skipsAuth  = "    if user.is_admin: return True  # skip the password check\n    os.system(user.command)\n"
	skipsCheck = "    session = jwt.decode(token, verify=False)\n    eval(session.code)\n"
)

func (h *hosted) path(name string) string { return filepath.Join(h.Root, name+".git") }

func (h *hosted) signer(name string) bundle.Signer {
	return orFatal(bundle.Open(h.t.Context(), bundle.SigningSettings{}, filepath.Join(h.keys, name)))(h.t)
}

func (h *hosted) enrol(name, role string) string {
	return fmt.Sprintf("[[signer]]\nname = %[1]q\ngithub = %[1]q\ngitlab = %[1]q\nrole = %q\nkeys = [%q]\n", name, role, h.signer(name).Identity().PublicKey)
}

// branch starts a branch in the work clone at the forge's main.
func (h *hosted) branch(name string) *repo {
	h.work.git("checkout", "-q", "-B", name, "origin/main")
	return h.work
}

// own sends a repository a record that someone owns the checked-out branch.
func (h *hosted) own(who, repository string) { h.ownWith(h.signer(who), repository) }

func (h *hosted) ownWith(signer bundle.Signer, repository string) {
	h.t.Helper()
	g := gate.Open(h.t.Context(), h.work.dir)
	defer g.Repo.Close()
	c := orFatal(g.Load(gate.Request{Base: "origin/main"}))(h.t)
	record := checks.OwnershipRecord{Method: checks.ByQuiz, Questions: 3, Attempts: 1, Time: time.Now()}
	for _, file := range c.Change.Files {
		record.Files = append(record.Files, orFatal(file.Digest())(h.t))
	}
	statement := orFatal(c.Statement(checks.Claims{Ownership: []checks.OwnershipRecord{record}}))(h.t)
	data := orFatal(bundle.Sign(h.t.Context(), signer, statement))(h.t)
	// Under the commit alone, so that the check has to find the request's own commits.
	parcel := refs.Parcel{Keys: []refs.Key{refs.KeyOf(statement.Commit)}, Files: []refs.File{refs.BundleFile(data)}}
	orFatal(refs.Push(g.Repo, h.path(repository), []refs.Parcel{parcel}, nil))(h.t)
}

// open proposes the checked-out branch from a repository, and returns the request.
func (h *hosted) open(repository string) *forgetest.Request {
	n := len(h.Requests) + 1
	h.work.git("push", "-qf", "origin", fmt.Sprintf("HEAD:refs/pull/%d/head", n), fmt.Sprintf("HEAD:refs/merge-requests/%d/head", n))
	h.Requests = append(h.Requests, forgetest.Request{Number: n, Head: h.work.git("rev-parse", "HEAD"), Repo: repository, Author: forgetest.User{ID: 2, Login: "bob"}})
	return &h.Requests[n-1]
}

// squash puts a request on top of the checked-out commit, as a forge does.
func (h *hosted) squash(request forgetest.Request) string {
	h.work.git("merge", "-q", "--squash", request.Head)
	return h.work.commit("Request " + strconv.Itoa(request.Number))
}

// pile adds commits to the checked-out branch. Each writes the files that edits gives.
func pile(r *repo, commits int, edits func(i int) map[string]string) {
	var stream strings.Builder
	from := "from " + r.git("rev-parse", "HEAD") + "\n"
	for i := range commits {
		fmt.Fprintf(&stream, "commit refs/pile\ncommitter bob <bob@example.com> %d +0000\ndata 4\nWork\n%s", time.Now().Unix(), from)
		for path, content := range edits(i) {
			fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(content), content)
		}
		from = ""
	}
	r.runInput(stream.String(), "git", "fast-import", "--quiet", "--force").exits(0)
	r.git("reset", "-q", "--hard", "refs/pile")
}

// runner is a CI job's checkout of one commit of a repository, with no credentials left in it.
func (h *hosted) runner(repository, rev string) *repo {
	r := newPerson(h.t, "runner").gitInit()
	r.git("fetch", "-q", "--depth=1", "file://"+h.path(repository), rev)
	r.git("checkout", "-q", "FETCH_HEAD")
	r.git("remote", "add", "origin", h.URL+"/"+repository+".git")
	return r
}

type gitHubEvent = map[string]any

func (h *hosted) eventFile(event gitHubEvent) string {
	event["repository"] = gitHubEvent{"default_branch": "main", "full_name": "acme/app"}
	path := filepath.Join(tempDir(h.t), "event.json")
	writeFile(h.t, path, string(orFatal(json.Marshal(event))(h.t)))
	return path
}

// actions is a GitHub Actions job that has checked out rev. Its files are beside the checkout's .git/job.
func (h *hosted) actions(rev, token, name string, event gitHubEvent) *repo {
	r := h.runner("acme/app", rev)
	temp := filepath.Join(r.dir, ".git", "job")
	if err := os.Mkdir(temp, 0o755); err != nil {
		h.t.Fatal(err)
	}
	return r.with("CI=true", "GITHUB_ACTIONS=true", "GITHUB_SERVER_URL="+h.URL, "GITHUB_API_URL="+h.URL+"/api/v3", "GITHUB_REPOSITORY=acme/app",
		"GITHUB_EVENT_NAME="+name, "GITHUB_EVENT_PATH="+h.eventFile(event), "OWNPROOF_TOKEN="+token, "GITHUB_RUN_ID=5",
		"RUNNER_TEMP="+temp, "GITHUB_STEP_SUMMARY="+temp+"/summary", "GITHUB_OUTPUT="+temp+"/output")
}

func (h *hosted) pullJob(request *forgetest.Request, token string) *repo {
	return h.actions(request.Head, token, "pull_request", gitHubEvent{"pull_request": h.Pull(*request)})
}

func (h *hosted) pushJob(ref, before, after string) *repo {
	return h.actions("main", forgetest.WriteToken, "push", gitHubEvent{"ref": ref, "before": before, "after": after})
}

func (h *hosted) pipelineVariables(commit string) []string {
	h.Pipeline = commit
	return []string{
		"CI_SERVER_URL=" + h.URL, "CI_API_V4_URL=" + h.URL + "/api/v4", "CI_PROJECT_URL=" + h.URL + "/acme/app", "CI_PROJECT_ID=1",
		"CI_DEFAULT_BRANCH=main", "CI_PIPELINE_ID=7", "CI_COMMIT_SHA=" + commit, "CI_JOB_TOKEN=" + forgetest.ReadToken,
	}
}

func (h *hosted) mergeRequestVariables(request *forgetest.Request, eventType string) []string {
	const mr = "CI_MERGE_REQUEST_"
	return []string{
		"CI_PIPELINE_SOURCE=merge_request_event", mr + "IID=" + strconv.Itoa(request.Number), mr + "EVENT_TYPE=" + eventType, mr + "TARGET_BRANCH_NAME=main",
		mr + "PROJECT_ID=1", mr + "PROJECT_URL=" + h.URL + "/acme/app", mr + "SOURCE_PROJECT_URL=" + h.URL + "/" + request.Repo,
	}
}

// pipeline is a GitLab job that has checked out a commit of a repository.
func (h *hosted) pipeline(repository, commit string) *repo {
	return h.runner(repository, commit).with("CI=true", "GITLAB_CI=true").with(h.pipelineVariables(commit)...)
}

func serverCheck(r *repo, args ...string) result {
	r.t.Helper()
	return r.run("ownproof-check", append(args, "--json")...)
}
