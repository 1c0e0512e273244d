package cisetup_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/forge/cisetup"
)

var tool = "https://git.test/tools/ownproof.git@" + strings.Repeat("a", 40)

func install(t *testing.T, before checkstest.Tree, options cisetup.Options) (checkstest.Tree, cisetup.Result) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range before {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(content), 0o644) != nil {
			t.Fatal("cannot write ", path)
		}
	}
	result, err := cisetup.Install(dir, options)
	if err != nil {
		t.Fatal(err)
	}
	if again, err := cisetup.Install(dir, options); err != nil || len(again.Written) > 0 {
		t.Errorf("a second run wrote %v, %v", again.Written, err)
	}
	after := checkstest.Tree{}
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			after[name] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return after, result
}

func gaps(t *testing.T, tree checks.Tree) string {
	t.Helper()
	jobs, err := cisetup.Inspect(tree)
	if err != nil || len(jobs) != 1 {
		t.Fatalf("jobs %v, %v", jobs, err)
	}
	var problems []string
	for _, gap := range jobs[0].Gaps {
		problems = append(problems, gap.Problem)
	}
	return strings.Join(problems, "\n")
}

func TestWhatIsWrittenHasNoGapsUntilItIsWeakened(t *testing.T) {
	const workflow = ".github/workflows/ownproof.yml"
	action := "acme/checker@" + strings.Repeat("a", 40)
	for _, test := range []struct {
		forge                          cisetup.Forge
		tool, file, from, to, expected string
	}{
		{cisetup.GitHub, action, workflow, action, "acme/checker@v1", "not pinned"},
		{cisetup.GitHub, tool, workflow, "./.git/ownproof-tool", "./", "not pinned"},
		{cisetup.GitHub, "", workflow, "always() && ", "", "skipped"},
		{cisetup.GitHub, action, workflow, "  pull_request:", "  issues:", "does not run"},
		{cisetup.GitHub, action, ".github/CODEOWNERS", "/.github/CODEOWNERS @me", "/.github/CODEOWNERS @me\nworkflows/", "guards /.github/workflows/"},
		{cisetup.GitLab, tool, ".gitlab-ci.yml", "tests: true", "strict: false", "only reports"},
		{cisetup.GitLab, tool, "CODEOWNERS", "[Ownproof]", "^[Ownproof]", "no code owner"},
	} {
		tree, _ := install(t, nil, cisetup.Options{Forge: test.forge, Tool: test.tool, Branch: "main", Owner: "@me", Tests: true})
		if got := gaps(t, tree); got != "" {
			t.Errorf("as written: %s", got)
		}
		tree[test.file] = strings.ReplaceAll(tree[test.file], test.from, test.to)
		if got := gaps(t, tree); !strings.Contains(got, test.expected) {
			t.Errorf("with %q: got %q, want %q", test.to, got, test.expected)
		}
	}
}

func TestExistingFilesKeepEveryLine(t *testing.T) {
	for pipeline, added := range map[string]bool{
		"":                               true,
		"# ours\nbuild:\n  script: make": true,
		"\uFEFFstages: [build]\r\nx:\r\n  script: y\r\n":                            true,
		"include:\n- local: a.yml\n- b.yml\nx: {script: !reference [.a, script]}\n": true,
		"include: # shared\n    - project: a\n      file: b\n":                      true,
		"include: a.yml\n":        false,
		"include: [a.yml, b-c]\n": false,
		"x: [\n":                  false,
	} {
		before := checkstest.Tree{".gitlab-ci.yml": pipeline, "docs/CODEOWNERS": "/.ownproof/ @security"}
		after, result := install(t, before, cisetup.Options{Forge: cisetup.GitLab, Tool: tool, Owner: "@me"})
		got := after[".gitlab-ci.yml"]
		if added && gaps(t, after) != "" || !added && (got != pipeline || !strings.Contains(result.Steps[0], "add this")) {
			t.Errorf("%q became %q; steps %q", pipeline, got, result.Steps)
		}
		for line := range strings.Lines(pipeline) {
			if !strings.Contains(got, line) {
				t.Errorf("%q lost %q", got, line)
			}
		}
		if strings.Contains(pipeline, "\r") && (strings.Count(got, "\r") != strings.Count(got, "\n") || !strings.Contains(got, `stage: "build"`)) {
			t.Errorf("got %q", got)
		}
		if owners := after["docs/CODEOWNERS"]; !strings.HasPrefix(owners, "/.ownproof/ @security\n") || strings.Count(owners, ".ownproof") != 1 {
			t.Errorf("owners: %q", owners)
		}
	}
}

func TestTheToolHasToBePinned(t *testing.T) {
	commit := "@" + strings.Repeat("a", 40)
	for _, bad := range []string{"acme/ownproof", "acme/ownproof@v1", commit, "./x" + commit, "https://me:pw@git.test/x" + commit, "a/b\nc: d" + commit} {
		if verdict, _ := checks.Classify(cisetup.Options{Forge: cisetup.GitHub, Tool: bad}.Validate()); verdict != checks.Invalid {
			t.Errorf("accepted %q", bad)
		}
	}
}

func TestOwnerOf(t *testing.T) {
	for remote, want := range map[string]string{
		"git@github.com:me/app.git": "@me", "https://x:y@gitlab.test/group/sub/app/": "@group/sub", "ssh://git@host:22/me/app": "@me",
		"/srv/git/app.git": "", `C:\git\app`: "", "": "",
	} {
		if got := cisetup.OwnerOf(remote); got != want {
			t.Errorf("%s: got %q, want %q", remote, got, want)
		}
	}
}
