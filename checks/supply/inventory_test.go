package supply_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/supply"
)

func TestEveryFormatGivesTheSameModel(t *testing.T) {
	savings := map[string]func(string) string{
		"plain": func(s string) string { return s },
		"Windows": func(s string) string {
			saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(s, "\n", "\r\n"))
			return saved
		},
	}
	for format, sample := range samples() {
		for saving, save := range savings {
			plain, files := fill(sample), tree{}
			for name, content := range plain {
				files["sub/"+name] = save(content)
			}
			var got []string
			for _, c := range list(t, files).Components {
				line := strings.Split(plain[strings.TrimPrefix(c.Path, "sub/")], "\n")[c.Line-1]
				got = append(got, fmt.Sprint(c, c.Source, c.Direct, len(c.Hashes), c.Needs, strings.Contains(strings.ToLower(line), c.Name)))
			}
			want := []string{"alpha 1.0.0 {registry  } true 1 [bravo 2.0.0] true", "bravo 2.0.0 {registry  } false 1 [] true"}
			if !slices.Equal(got, want) {
				t.Errorf("%s, %s: %q", format, saving, got)
			}
		}
	}
}

func TestPackageURLs(t *testing.T) {
	files := fill(goModule().With(tree{
		"a/package.json": `{"dependencies": {"old": "npm:@s/new@1.2.3", "loose": "^1", "own": "file:../own",
			"fork": "git+https://user:hunter2@example.com/o/fork.git#SHA1"}}`,
		"node_modules/x/package.json": `{"dependencies": {"vendored": "1.0.0"}}`,
		"requirements-dev.txt":        "-i https://user:hunter2@pypi.example.com/simple?token=hunter2\nZope.Interface==5\n-e git+https://example.com/o/r.git@main#egg=egg_name\n-e .\n",
		".gitmodules":                 "[submodule \"z\"]\n\tpath = lib/z\n\turl = git@github.com:o/z.git\n",
		"lib/z":                       checkstest.Submodule("SHA2"),
		".github/workflows/ci.yml": `jobs:
  a:
    container: ghcr.io/o/image:1@sha256:SUM1
    steps:
      - uses: o/action/sub@SHA1 # v1.2.3
      - uses: ./local
  b:
    uses: o/flows/.github/workflows/b.yml@main
`,
		"train.py": `m = AutoModel.from_pretrained(
    "org/model", revision="SHA1")
# AutoModel.from_pretrained("org/commented")
AutoModel.from_pretrained("./local")
AutoModel.from_pretrained(name)
load_dataset("csv", data_files="a.csv")
hf_hub_download(repo_id='org/data', filename="a", repo_type="dataset")
pipeline("summarization", model="org/summary")
"see https://huggingface.co/org/page"
`,
		"apm.yml":       "name: app\ndependencies:\n  apm:\n    - Org/skills/review#v1\n",
		"apm.lock.yaml": "lockfile_version: '1'\ndependencies:\n- repo_url: Org/skills\n  virtual_path: review\n  resolved_commit: SHA3\n",
	}))
	var got []string
	for _, c := range list(t, files).Components {
		got = append(got, fmt.Sprintf("%s:%d %s", c.Path, c.Line, c.PURL()))
	}
	want := fill(tree{"": `.github/workflows/ci.yml:5 pkg:github/o/action@SHA1#sub
.github/workflows/ci.yml:3 pkg:docker/o/image@sha256:SUM1?repository_url=ghcr.io
.github/workflows/ci.yml:8 pkg:github/o/flows@main#.github/workflows/b.yml
.gitmodules:3 pkg:github/o/z@SHA2
a/package.json:1 pkg:npm/%40s/new@1.2.3
a/package.json:1 pkg:npm/loose
a/package.json:2 pkg:npm/fork?vcs_url=git%2Bhttps:%2F%2Fexample.com%2Fo%2Ffork.git%40SHA1
apm.lock.yaml:3 pkg:github/org/skills@SHA3#review
go.mod:3 pkg:golang/example.com/alpha@v1.0.0
go.mod:5 pkg:golang/example.com/bravo@v0.2.0
requirements-dev.txt:2 pkg:pypi/zope-interface@5?repository_url=https:%2F%2Fpypi.example.com%2Fsimple
requirements-dev.txt:3 pkg:pypi/egg-name?vcs_url=git%2Bhttps:%2F%2Fexample.com%2Fo%2Fr.git
train.py:1 pkg:huggingface/org/model@SHA1
train.py:7 pkg:huggingface/org/data?type=dataset
train.py:8 pkg:huggingface/org/summary`})[""]
	if strings.Join(got, "\n") != want {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func FuzzReaders(f *testing.F) {
	projects := append(slices.Collect(maps.Values(samples())), goModule(), tree{
		".gitmodules": "[submodule \"a\"]\npath = a\nurl = b", ".npmrc": "@a:registry=b", "pip.conf": "index-url = a://b", "a.py": `from_pretrained("a/b")`,
		"action.yml": "runs:\n  steps:\n  - uses: a/b@c", "apm.yml": "dependencies:\n  apm: [a/b#c]", "pnpm-workspace.yaml": "overrides:\n  a>b: c/d",
	})
	for _, project := range projects {
		for name, content := range fill(project) {
			f.Add(name, content)
		}
	}
	f.Fuzz(func(t *testing.T, name, content string) {
		for _, project := range projects {
			if _, known := project[name]; known {
				base := fill(project)
				_, result, err := supply.Check(checkstest.Change(base, base.With(tree{name: content})))
				if err != nil || slices.ContainsFunc(result.Findings, func(f checks.Finding) bool { return f.Path == "" || f.Line < 0 }) {
					t.Fatal(err, result)
				}
			}
		}
	})
}
