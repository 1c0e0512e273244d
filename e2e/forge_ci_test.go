//go:build integration

package e2e

import (
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/xeipuuv/gojsonschema"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/forge/cisetup"
	"github.com/ownproof/ownproof/forge/forgetest"
)

func TestForgePeers(t *testing.T) {
	if !onLoopbackAlone(t) {
		return
	}
	t.Run("linters", testWorkflowLinters)
	t.Run("openapi", testRequestsFollowGitHubsDescription)
	t.Run("act", testActionUnderAct)
	t.Run("gitlab-ci-local", testTemplateUnderGitLabCILocal)
	t.Run("cosign", testCosignVerifiesKeySignedBundles)
	t.Run("keyless", testKeylessSigning)
}

// publishTool puts this work tree on the forge, and returns it as --tool takes it.
func (h *hosted) publishTool() string {
	tool := h.work.gitInit().with("GIT_WORK_TREE=" + checkstest.Root(h.t))
	commit := tool.commit("Ownproof")
	h.work.git("clone", "-q", "--bare", tool.dir, h.path("tools/ownproof"))
	return h.URL + "/tools/ownproof.git@" + commit
}

func (h *hosted) installJobs(options cisetup.Options) string {
	options.Branch, options.Owner = "main", "@alice"
	h.branch("main")
	if err := os.RemoveAll(filepath.Join(h.work.dir, ".github")); err != nil {
		h.t.Fatal(err)
	}
	orFatal(cisetup.Install(h.work.dir, options))(h.t)
	commit := h.work.commit("Add the jobs")
	h.work.git("push", "-q", "origin", "main")
	return commit
}

// goCaches lets a job build the tool from what is already downloaded and compiled.
func goCaches(t *testing.T) []string {
	paths := strings.Fields(runPeer(t, "go", "env", "GOCACHE", "GOMODCACHE"))
	return []string{"GOCACHE=" + paths[0], "GOMODCACHE=" + paths[1], "GOPROXY=off"}
}

func testWorkflowLinters(t *testing.T) {
	root, commit := checkstest.Root(t), "@"+strings.Repeat("a", 40)
	runPeer(t, "actionlint", filepath.Join(root, ".github/workflows/ownproof.yml"))
	runPeer(t, "zizmor", "--offline", filepath.Join(root, "action.yml"), filepath.Join(root, ".github/workflows/ownproof.yml"))
	for i, tool := range []string{"acme/ownproof" + commit, "https://git.test/ownproof.git" + commit, ""} {
		r := newPerson(t, "alice").gitInit()
		orFatal(cisetup.Install(r.dir, cisetup.Options{Forge: cisetup.GitHub, Tool: tool, Branch: "main", Tests: i != 1}))(t)
		// With the action in place, actionlint checks the inputs and outputs too.
		r.write(".git/ownproof-tool/action.yml", string(orFatal(os.ReadFile(filepath.Join(root, "action.yml")))(t)))
		r.run("actionlint").exits(0)
		r.run("zizmor", "--offline", ".github/workflows/ownproof.yml").exits(0)
	}
}

// standInActions writes shell scripts in place of GitHub's own actions, which cannot be downloaded here.
func standInActions(r *repo) *repo {
	for action, script := range map[string]string{
		"checkout": `git init -q . && git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" &&
			git fetch -q --depth=1 origin "$GITHUB_SHA" && git checkout -q FETCH_HEAD`,
		"cache/restore": `[ -d "$STORE/$INPUT_KEY" ] || exit 0
			mkdir -p "$INPUT_PATH" && cp "$STORE/$INPUT_KEY"/* "$INPUT_PATH" && echo cache-hit=true >>"$GITHUB_OUTPUT"`,
		"cache/save": `cp -r "$INPUT_PATH" "$STORE/$INPUT_KEY"`,
		"setup-go":   "exit 1",
	} {
		r.write("actions/"+action+"/action.yml", "name: stand-in\ndescription: stand-in\nruns: {using: node20, main: main.js}\n")
		r.write("actions/"+action+"/main.js", "require('child_process').execSync("+strconv.Quote(script)+", {stdio: 'inherit'})")
	}
	return r
}

func testActionUnderAct(t *testing.T) {
	h := newHosted(t, ciSuite)
	h.CacheRefs = []string{"refs/heads/main"}
	tool, store := h.publishTool(), tempDir(t)
	source := h.work.clone(h.path("tools/ownproof"))
	official := standInActions(h.work.folder())
	action := "acme/ownproof@" + source.git("rev-parse", "HEAD")
	act := func(rev, name string, event gitHubEvent, more ...string) result {
		args := []string{
			name, "-P", "ubuntu-latest=-self-hosted", "--no-cache-server", "--no-skip-checkout", "--action-offline-mode", "--container-daemon-socket", "-",
			"--eventpath", h.eventFile(event), "--secret", "GITHUB_TOKEN=" + forgetest.WriteToken, "--local-repository", action + "=" + source.dir,
		}
		for _, used := range regexp.MustCompile(`uses: (actions/[a-z-]+)[a-z/]*(@\w+)`).FindAllStringSubmatch(source.read("action.yml")+h.work.read(".github/workflows/ownproof.yml"), -1) {
			args = append(args, "--local-repository", used[1]+used[2]+"="+filepath.Join(official.dir, used[1]))
		}
		for _, variable := range append(goCaches(t), "STORE="+store, "GITHUB_SERVER_URL="+h.URL, "GITHUB_API_URL="+h.URL+"/api/v3", "GITHUB_REPOSITORY=acme/app") {
			args = append(args, "--env", variable)
		}
		return h.runner("acme/app", rev).with("ACT_DISABLE_VERSION_CHECK=1").run("act", append(args, more...)...)
	}
	const build = "Success - Main Build the programs"

	before := h.installJobs(cisetup.Options{Forge: cisetup.GitHub, Tool: action, Tests: true})
	merged := h.branch("main").write("auth/session.py", sessionSource(skipsAuth, "")).commit("Skip")
	h.own("bob", "acme/app")
	h.work.git("push", "-q", "origin", "main")
	act("main", "push", gitHubEvent{"ref": "refs/heads/main", "before": before, "after": merged}).exits(0).says(build, "archived as refs/ownproof/merged/"+merged)

	h.branch("topic").write("auth/session.py", sessionSource(skipsAuth, skipsCheck)).commit("Skip more")
	request := h.open("bob/app")
	event := gitHubEvent{"pull_request": h.Pull(*request)}
	act(request.Head, "pull_request", event).exits(1).says("verdict=block", "exit-code=3", "sarif=").omits(build)
	h.own("bob", "bob/app")
	act(request.Head, "pull_request", event).exits(0).says("exit-code=0", "passed: bob").omits(build)
	if len(h.Runs) != 2 || h.Runs[0].Conclusion != "failure" || h.Runs[1].HeadSHA != request.Head {
		t.Errorf("runs: %+v", h.Runs)
	}

	const workflow = ".github/workflows/ownproof.yml"
	h.work.write(workflow, strings.Replace(h.work.read(workflow), "          tests: ", "          strict: false\n          comment: true\n          tests: ", 1)).commit("Only report")
	request = h.open("bob/app")
	act(request.Head, "pull_request", gitHubEvent{"pull_request": h.Pull(*request)}).exits(0).says("verdict=approval", "exit-code=0")
	if len(h.Comments) != 1 || !strings.Contains(h.Comments[0].Body, "not enforced") {
		t.Errorf("comments: %+v", h.Comments)
	}

	// The tool comes from a variable this time, and a pull request has written to the cache.
	h.installJobs(cisetup.Options{Forge: cisetup.GitHub})
	h.CacheRefs = append(h.CacheRefs, "refs/pull/2/merge")
	for _, program := range orFatal(filepath.Glob(filepath.Join(store, "*", "ownproof-check")))(t) {
		writeFile(t, program, "#!/bin/sh\nexit 0\n")
	}
	h.branch("leak").write("app.env", "TOKEN="+fakeToken(2)+"\n").commit("Leak")
	request = h.open("acme/app")
	act(request.Head, "pull_request", gitHubEvent{"pull_request": h.Pull(*request)}, "--var", "OWNPROOF_TOOL="+tool).exits(1).says("hit=true", build, "verdict=block")
}

func testTemplateUnderGitLabCILocal(t *testing.T) {
	h := newHosted(t, ciSuite)
	h.work.write(".gitlab-ci.yml", "stages: [verify]\ndefault:\n  before_script: [exit 9]\n").commit("Add a pipeline")
	h.work.git("push", "-q", "origin", "main")
	before := h.installJobs(cisetup.Options{Forge: cisetup.GitLab, Tests: true})
	pipeline := func(commit string, variables ...string) (*repo, result) {
		args := []string{"--force-shell-executor", "--shell-isolation", "--no-color"}
		for _, variable := range slices.Concat(h.pipelineVariables(commit), goCaches(t), variables, []string{"GITLAB_CI=true", "OWNPROOF_TOKEN=" + forgetest.WriteToken}) {
			args = append(args, "--variable", variable)
		}
		r := h.runner("acme/app", commit)
		r.git("update-ref", "refs/remotes/origin/main", "HEAD")
		r.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
		return r, r.run("gitlab-ci-local", args...)
	}
	head := h.branch("topic").write("auth/session.py", sessionSource(skipsAuth, "")).commit("Skip")
	request := h.open("bob/app")
	r, out := pipeline(head, append(h.mergeRequestVariables(request, "detached"), "OWNPROOF_TOOL="+h.publishTool())...)
	out.exits(1).says("OWNPROOF-OWN-").omits("OWNPROOF-TEST-002")
	if report := r.read(".gitlab-ci-local/artifacts/ownproof/ownproof-reports/codequality.json"); !strings.Contains(report, "blocker") {
		t.Errorf("code quality: %s", report)
	}

	// From here on the programs are on PATH, as in an image that has them.
	h.own("bob", "bob/app")
	_, out = pipeline(head, h.mergeRequestVariables(request, "detached")...)
	out.exits(0).says("passed: bob")
	if len(h.Statuses) != 2 || h.Statuses[0].State != "failed" || h.Statuses[1].State != "success" {
		t.Errorf("statuses: %+v", h.Statuses)
	}
	h.work.git("push", "-q", "origin", "topic:main")
	request.MergedAs = []string{head}
	_, out = pipeline(head, "CI_PIPELINE_SOURCE=push", "CI_COMMIT_BRANCH=main", "CI_COMMIT_BEFORE_SHA="+before)
	out.exits(0).says("archived as refs/ownproof/merged/" + head)

	head = h.work.write(".gitlab-ci.yml", strings.Replace(h.work.read(".gitlab-ci.yml"), "tests: true", "strict: false, comment: true", 1)).commit("Only report")
	_, out = pipeline(head, h.mergeRequestVariables(h.open("acme/app"), "detached")...)
	out.exits(0).says("needing approval").omits("ownproof-tests")
	if len(h.Comments) != 1 || !strings.Contains(h.Comments[0].Body, "not enforced") {
		t.Errorf("notes: %+v", h.Comments)
	}
}

type apiOperation struct {
	Parameters []struct {
		Name string
		Ref  string `json:"$ref"`
	}
	RequestBody struct {
		Content map[string]struct{ Schema json.RawMessage }
	}
}

func testRequestsFollowGitHubsDescription(t *testing.T) {
	h := newHosted(t, "[forge]\nreviews = true\nauthor_keys = true\n")
	start := h.work.git("rev-parse", "main")
	h.branch("topic").write("auth/session.py", sessionSource(skipsAuth, "")).write(".ownproof/notes", "x")
	for i := range 60 {
		h.work.write("env/"+strconv.Itoa(i), "TOKEN="+fakeToken(uint64(i))+"\n")
	}
	head := h.work.commit("Much")
	h.own("dave", "acme/app")
	request := h.open("acme/app")
	request.Author.Login = "dave"
	h.Faults = []forgetest.Fault{{Method: "POST", PathPart: "check-runs", Status: 502, Late: true}, {Method: "PATCH", Status: 502}}
	serverCheck(h.pullJob(request, forgetest.WriteToken), "--comment").report(checks.Block)
	serverCheck(h.pullJob(request, forgetest.PersonalToken), "--comment", "--fail-on=never").report(checks.Block)
	serverCheck(h.pushJob("refs/heads/main", start, head)).report(checks.Block)
	serverCheck(h.actions(head, "", "merge_group", gitHubEvent{"merge_group": gitHubEvent{"base_ref": "refs/heads/main", "head_ref": "refs/heads/pr-1-a", "head_sha": head}})).report(checks.Block)

	var description struct {
		Paths      map[string]map[string]apiOperation
		Components struct {
			Parameters map[string]struct{ Name string }
		}
	}
	file := filepath.Join(filepath.Dir(orFatal(exec.LookPath("gitlab-ci-local"))(t)), "..", "share", "api.github.com.json")
	if err := json.Unmarshal(orFatal(os.ReadFile(file))(t), &description); err != nil {
		t.Fatal(err)
	}
	placeholder, used := regexp.MustCompile(`\{\w+\}`), map[string]bool{}
	for _, call := range h.Calls {
		var name string
		var operation apiOperation
		for template, methods := range description.Paths {
			found, has := methods[strings.ToLower(call.Method)]
			matches, _ := path.Match("/api/v3"+placeholder.ReplaceAllString(template, "*"), call.Path)
			if has && matches && (name == "" || strings.Count(template, "{") < strings.Count(name, "{")) {
				name, operation = call.Method+" "+template, found
			}
		}
		if used[name] = true; name == "" {
			t.Fatalf("GitHub has no %s %s", call.Method, call.Path)
		}
		query := orFatal(url.ParseQuery(call.Query))(t)
		for _, parameter := range operation.Parameters {
			query.Del(parameter.Name + description.Components.Parameters[path.Base(parameter.Ref)].Name)
		}
		if len(query) > 0 {
			t.Errorf("%s takes no %v", name, query)
		}
		if schema := operation.RequestBody.Content["application/json"].Schema; schema != nil {
			closed := append([]byte(`{"additionalProperties": false,`), schema[1:]...)
			if result := orFatal(gojsonschema.Validate(gojsonschema.NewBytesLoader(closed), gojsonschema.NewBytesLoader(call.Body)))(t); !result.Valid() {
				t.Errorf("%s: %v\n%.500s", name, result.Errors(), call.Body)
			}
		}
	}
	if len(used) != 13 {
		t.Errorf("want all 13 operations that the check uses, got %v", used)
	}
}
