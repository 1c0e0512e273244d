package workflows

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
)

type tree = checkstest.Tree

const (
	ci     = ".github/workflows/ci.yml"
	pinned = "0123456789abcdef0123456789abcdef01234567"
)

const workflow = `on: pull_request
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: someone/cache@v1
      - run: npm run lint
      - run: npm test
`

const gitlab = `variables:
  NODE_ENV: test
.node:
  image: node:22
test:
  extends: .node
  script:
    - npm ci
    - npm test
`

const gateJob = `  ownproof:
    needs: build
    runs-on: ubuntu-latest
    permissions: {checks: write}
    steps:
      - uses: actions/checkout@v5
      - uses: corp/gate@` + pinned + "\n"

const gateInclude = "include:\n  - project: tools/ownproof\n    ref: v1\n    file: t.yml\n"

// edit replaces each old text with the new one after it.
func edit(s string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(s, pairs[i]) {
			panic("no " + pairs[i])
		}
		s = strings.Replace(s, pairs[i], pairs[i+1], 1)
	}
	return s
}

// on returns the workflow with another trigger and more steps.
func on(event string, steps ...string) string {
	s := edit(workflow, "pull_request", event)
	for _, step := range steps {
		s += "      - " + strings.ReplaceAll(step, "\n", "\n        ") + "\n"
	}
	return s
}

// judge lists the findings as "number:line", with "!" after a serious one.
func judge(t testing.TB, base, head tree) string {
	t.Helper()
	result, err := Check(checkstest.Change(base, head))
	if err != nil {
		t.Fatal(err)
	}
	var list []string
	for _, f := range result.Findings {
		mark := ""
		if f.Serious {
			mark = "!"
		}
		list = append(list, fmt.Sprintf("%s:%d%s", strings.TrimLeft(string(f.Rule[len(f.Rule)-3:]), "0"), f.Line, mark))
	}
	return strings.Join(list, " ")
}

func TestMinimalPairs(t *testing.T) {
	const (
		head   = "uses: actions/checkout@v5\nwith:\n  ref: ${{ github.event.pull_request.head.sha }}"
		title  = "\nenv:\n  TITLE: ${{ github.event.issue.title }}"
		claude = "uses: anthropics/claude-code-action@" + pinned + "\nwith:\n  "
		action = ".github/actions/greet/action.yml"
		steps  = "runs:\n  using: composite\n  steps:\n    - shell: bash\n      run: echo "
	)
	target, issues, gated := on("[pull_request, pull_request_target]"), on("[push, issues]"), workflow+gateJob
	write := func(s string) string { return edit(s, "contents: read", "contents: write") }
	seen := map[string]bool{}
	for _, c := range []struct{ path, base, risky, want, harmless string }{
		{ci, workflow, write(workflow), "1:3", edit(workflow, "contents: read", "contents: read\n  issues: read")},
		{ci, workflow, edit(workflow, "npm test", "npm test | tee log"), "7:11!", edit(workflow, "npm test", "npm test | tee log\n        shell: bash")},
		{ci, workflow, edit(workflow, "npm test", "exit 0; npm test"), "7:11!", edit(workflow, "npm test", "npm test; exit 0")},
		{ci, workflow, edit(workflow, "npm test", "npm test; ls\n        shell: bash {0}"), "7:11!", edit(workflow, "npm test", "npm test; ls\n        shell: bash -e {0}")},
		{ci, workflow, edit(workflow, "npm test", "npm test &"), "7:11!", edit(workflow, "npm test", "npm test & wait $!")},
		{ci, workflow, edit(workflow, "npm test", "if ! npm test; then echo no; fi"), "7:11!", edit(workflow, "npm test", "if ! npm test; then exit 3; fi")},
		{ci, workflow, on(`{push: {paths-ignore: ["**"]}}`), "7:1 7:1!", on(`{push: {paths-ignore: ["docs/**"]}}`)},
		{ci, issues, on("[push, issues]", "id: a\nrun: echo \"t=$TITLE\" >> $GITHUB_OUTPUT"+title, "run: echo ${{ steps.a.outputs.t }}"), "3:16!",
			on("[push, issues]", "id: a\nrun: echo \"t=1\" >> $GITHUB_OUTPUT"+title, "run: echo ${{ steps.a.outputs.t }}")},
		{gitlabRoot, gitlab, gitlab + "workflow:\n  rules: [{when: never}]\n", "7:11!", gitlab + "workflow:\n  rules: [{if: $A, when: never}, {when: always}]\n"},
		{gitlabRoot, gitlab, gitlab + "  id_tokens:\n    T: {aud: vault}\n", "1:11", gitlab + "  id_tokens: {}\n"},
		{ci, target, write(target), "1:3!", edit(target, "permissions:\n  contents: read", "permissions: {}")},
		{ci, workflow, edit(workflow, "\n  contents: read", " write-all"), "1:2!", edit(workflow, "\n  contents: read", " read-all")},
		{ci, workflow, edit(workflow, "permissions:\n  contents: read\n", ""), "1:3",
			edit(workflow, "permissions:\n  contents: read\n", "", "    steps:", "    permissions: {contents: read}\n    steps:")},
		{ci, write(workflow), edit(write(workflow), "build:", "make:\n    permissions: {packages: write}"), "1:6", edit(write(workflow), "build:", "make:")},

		{ci, target, on("[pull_request, pull_request_target]", head, "run: npm ci"), "2:14!", on("[pull_request, pull_request_target]", "uses: actions/checkout@v5", "run: npm ci")},
		{ci, on("pull_request", head, "run: make"), on("pull_request_target", head, "run: make"), "2:14!", on("[push, pull_request]", head, "run: make")},
		{ci, issues, on("[push, issue_comment]", "run: |\n  gh pr checkout 1\n  make"), "2:13!", on("[push, issue_comment]", "run: |\n  gh pr view 1\n  make")},
		{ci, target, edit(on("pull_request_target", head, "run: make"), "    steps:", "    environment: review\n    steps:"), "2:15",
			on("pull_request_target", "run: git fetch origin pull/$N/head && git diff FETCH_HEAD")},

		{ci, issues, on("[push, issues]", "run: |\n  date\n  echo '${{ github.event.issue.title }}'"), "3:14!", on("[push, issues]", `run: echo "$TITLE"`+title)},
		{ci, issues, on("[push, issues]", "run: echo ${{ env.TITLE }}"+title), "3:12!", on("[push, issues]", "run: echo ${{ github.event.issue.number }}")},
		{ci, issues, on("[push, issues]", "run: echo ${{ format('}}{0}', github.event['comment'].BODY) }}"), "3:12!",
			on("[push, issues]", "run: echo ${{ contains(github.event.comment.body, 'x') && 'a' || github.event.issue.title == 'b' }}")},
		{ci, issues, on("[push, issues]", "run: echo '${{ toJSON(github.event) }}'"), "3:12!", on("[push, issues]", "run: echo '${{ toJSON(github.event.issue.number) }}'")},
		{ci, issues, on("[push, issues]", `run: sh -c "echo $TITLE"`+title), "3:12!", on("[push, issues]", `run: sh -c 'echo "$TITLE"'`+title)},
		{ci, issues, on("[push, issues]", "uses: actions/github-script@v8\nwith:\n  script: log(`${{ github.event.issue.body }}`)"), "3:14!",
			on("[push, issues]", "uses: actions/github-script@v8\nwith:\n  script: log(context.payload.issue.body)")},
		{ci, workflow, on("pull_request", "run: echo ${{ github.head_ref }}"), "3:12", on("pull_request", "run: echo ${{ github.base_ref }}")},
		{action, steps + "hi", steps + "${{ github.event.pull_request.title }}", "3:5!", steps + "${{ github.sha }}"},
		{gitlabRoot, gitlab, gitlab + `    - eval "echo $CI_MERGE_REQUEST_TITLE"`, "3:10!", gitlab + `    - echo "$CI_MERGE_REQUEST_TITLE"`},

		{ci, issues, on("[push, issues]", claude+"prompt: Fix ${{ github.event.issue.body }}"), "4:14!", on("[push, issues]", claude+"prompt: Fix the build of ${{ github.sha }}")},
		{ci, issues, on("[push, issues]", claude+"prompt: Read $TITLE"+title), "4:14!", on("[push, issues]", claude+"prompt: Read the log"+title)},
		{ci, issues, on("[push, issues]", claude+"allowed_non_write_users: '*'"), "4:14!", on("[push, issues]", claude+"allowed_non_write_users: bot")},
		{ci, issues, on("[push, issues]", "run: gh issue view 1 | npx -y @openai/codex@latest exec"), "4:12!", on("[push, issues]", "run: git log | codex exec")},
		{gitlabRoot, gitlab, gitlab + `    - claude -p "Review $CI_MERGE_REQUEST_DESCRIPTION"`, "4:10!", gitlab + `    - claude -p "Review $CI_COMMIT_SHA"`},

		{ci, workflow, on("pull_request", "uses: other/deploy@v2"), "5:12", on("pull_request", "uses: other/deploy@"+pinned, "uses: actions/cache@v4", "uses: ./local")},
		{ci, workflow, edit(workflow, "cache@v1", "cache@main"), "5:9", edit(workflow, "cache@v1", "cache@v2.1", "checkout@v5", "checkout@v6")},
		{ci, workflow, on("pull_request", "uses: docker://alpine:3"), "5:12", on("pull_request", "uses: docker://alpine@sha256:"+pinned)},
		{gitlabRoot, gitlab, gitlab + "include: https://a.io/main/ci.yml", "5:10", gitlab + "include: https://a.io/" + pinned + "/ci.yml"},

		{ci, workflow, edit(workflow, "      - run: npm test\n", ""), "6:0!", edit(workflow, "npm test", "pnpm vitest run")},
		{ci, workflow, edit(workflow, "      - run: npm run lint\n", ""), "6:0", edit(workflow, "      - uses: someone/cache@v1\n", "")},
		{ci, workflow, edit(workflow, "npm test", "echo npm test"), "6:0!", edit(workflow, "npm test", "npm test -- --coverage")},
		{gitlabRoot, gitlab, edit(gitlab, "\ntest:", "\n.test:"), "6:0!", edit(gitlab, "\ntest:", "\nunit:")},
		{gitlabRoot, gitlab, edit(gitlab, "    - npm test\n", ""), "6:0!", edit(gitlab, "- npm test\n", "- !reference [.t, script]\n.t:\n  script: [npm test]\n")},

		{ci, workflow, workflow + "        continue-on-error: true\n", "7:12!", edit(workflow, "cache@v1", "cache@v1\n        continue-on-error: true")},
		{ci, workflow, edit(workflow, "npm test", "npm test || true"), "7:11!", edit(workflow, "npm test", "npm test || exit 1")},
		{ci, workflow, edit(workflow, "npm test", "npm test --ci || true"), "7:11!", on("pull_request", "run: npm run test:next || true")},
		{ci, workflow, workflow + "        if: ${{ false }}\n", "7:12!", workflow + "        if: ${{ !cancelled() }}\n"},
		{ci, workflow, on("workflow_dispatch"), "7:1 7:1!", on("[push, workflow_dispatch]")},
		{gitlabRoot, gitlab, edit(gitlab, "  image:", "  allow_failure: true\n  image:"), "7:4!", edit(gitlab, "  image:", "  retry: 1\n  image:")},
		{gitlabRoot, gitlab, gitlab + "  rules:\n    - when: never\n    - if: $A", "7:10!", gitlab + "  rules:\n    - {if: $A, when: never}\n    - when: on_success"},

		{ci, gated, edit(gated, "    needs:", "    if: false\n    needs:"), "8:12!", strings.ReplaceAll(gated, "checkout@v5", "checkout@v6 # newer")},
		{ci, gated, workflow, "8:0!", edit(gated, "npm test", "npm test -- --ci")},
		{ci, gated, edit(gated, pinned, strings.Repeat("f", 40)), "8:12!", edit(gated, "{checks: write}", "\n      checks: write")},
		{ci, gated, edit(gated, "on: pull_request", "on: {pull_request: {paths: [x]}}"), "8:12!", "name: CI\n" + gated},
		{ci, gated, edit(gated, "  build:", "  build:\n    if: github.actor == 'x'"), "8:13!", edit(gated, "  build:", "  build:\n    timeout-minutes: 9")},
		{ci, workflow, gated, "8:12", on("pull_request", "run: go build ./cmd/ownproof-check")},
		{gitlabRoot, gitlab + gateInclude, gitlab, "8:0!", edit(gitlab, "node:22", "node:24") + gateInclude},
		{gitlabRoot, gitlab + gateInclude, gitlab + gateInclude + "ownproof:\n  script: ['true']", "8:14!", gitlab + gateInclude + "docs:\n  script: ['true']"},
		{gitlabRoot, gitlab + gateInclude, edit(gitlab, "NODE_ENV", "OWNPROOF_TOOL") + gateInclude, "8:11!", edit(gitlab, "NODE_ENV", "APP_ENV") + gateInclude},

		{ci, workflow, on("pull_request", "run: ./a\nenv:\n  S: ${{ toJson( secrets ) }}"), "9:14!", on("pull_request", "run: ./a\nenv:\n  S: ${{ secrets.S }}")},
		{ci, workflow, workflow + "  b:\n    uses: o/r/w.yml@" + pinned + "\n    secrets: inherit", "9:14", workflow + "  b:\n    uses: ./w.yml\n    secrets: inherit"},

		{ci, workflow, on("pull_request", "run: echo a: b"), "10:12!", on("pull_request", `run: "echo a: b"`)},
	} {
		for form, save := range map[string]func(string) string{
			"plain":   func(s string) string { return s },
			"Windows": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		} {
			base, risky := tree{c.path: c.base}, tree{c.path: save(c.risky)}
			got := strings.Fields(judge(t, base, risky))
			if len(got) == 2 && got[0] > got[1] {
				got[0], got[1] = got[1], got[0]
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("%s: got %q, want %q, for\n%s", form, got, c.want, c.risky)
			}
			if got := judge(t, base, tree{c.path: save(c.harmless)}); got != "" {
				t.Errorf("%s: got %q for the harmless\n%s", form, got, c.harmless)
			}
			if got := judge(t, risky, tree{c.path: save("# A comment.\n" + c.risky)}); got != "" && !strings.HasPrefix(c.want, "10:") {
				t.Errorf("%s: got %q, which the base had, for\n%s", form, got, c.risky)
			}
		}
		number, _, _ := strings.Cut(c.want, ":")
		seen[number] = true
	}
	if len(seen) != len(Rules()) {
		t.Errorf("%d of %d rules have a pair", len(seen), len(Rules()))
	}
}

func TestAcrossFiles(t *testing.T) {
	const other = ".github/workflows/other.yml"
	risky := edit(on("[push, issues]", "run: echo ${{ github.event.issue.title }}"), "contents: read", "contents: write") + gateJob
	split := tree{gitlabRoot: "include: [build/**.yml]\n", "build/jobs/a.yml": gitlab}
	for name, c := range map[string]struct {
		base, head tree
		want       string
	}{
		"a renamed workflow":                 {tree{ci: risky}, tree{other: risky}, ""},
		"a workflow that no longer runs":     {tree{ci: workflow + gateJob}, tree{ci + ".off": workflow + gateJob}, "6:0 6:0! 8:0!"},
		"checks that run elsewhere too":      {tree{ci: workflow, other: workflow}, tree{other: workflow}, ""},
		"an action that is in use elsewhere": {tree{other: workflow}, tree{other: workflow, ci: workflow}, ""},
		"tests handed to a script":           {tree{ci: workflow}, tree{ci: edit(workflow, "npm test", "./ci/all")}, "6:0"},
		"a second job of the gate's name":    {tree{ci: workflow + gateJob}, tree{ci: workflow + gateJob, other: "on: push\njobs:\n  a: {name: ownproof}"}, "8:3!"},
		"an included file is edited":         {split, split.With(tree{"build/jobs/a.yml": gitlab + "  when: manual"}), "7:10!"},
		"an included file is deleted":        {split, tree{gitlabRoot: split[gitlabRoot]}, "6:0!"},
		"an included job is overridden":      {split, split.With(tree{gitlabRoot: split[gitlabRoot] + "test: {allow_failure: true}"}), "7:2!"},
		"jobs move into an include":          {tree{gitlabRoot: gitlab}, split, ""},
		"includes and extends in a circle":   {nil, tree{gitlabRoot: "include: a.yml\nb: {extends: b, script: !reference [b, script]}", "a.yml": "include: " + gitlabRoot}, ""},
		"a fixture":                          {nil, tree{"testdata/a/action.yml": "runs: [", "pkg/" + ci: risky}, ""},
		"references that multiply":           {nil, tree{gitlabRoot: "a: {script: [" + strings.Repeat("!reference [a, script], ", 20) + "'']}"}, "10:0!"},
		"a file past the limit":              {nil, tree{ci: strings.Repeat("#\n", MaxFileSize)}, "10:0!"},
	} {
		got := strings.Fields(judge(t, c.base, c.head))
		if len(got) > 1 && got[0] > got[1] {
			got[0], got[1] = got[1], got[0]
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestScanReportsFaultsButNotOrdinaryGrants(t *testing.T) {
	change, err := checks.Adding(tree{ci: edit(workflow, "contents: read", "contents: write") + gateJob})
	if err != nil {
		t.Fatal(err)
	}
	if result, err := Check(change); err != nil || len(result.Findings) != 1 || result.Findings[0].Rule != unpinnedRule.ID {
		t.Errorf("got %+v, %v", result, err)
	}
}

type unreadableTree struct{ tree }

func (unreadableTree) Stream(checks.Entry, func(int64, io.Reader) error) error {
	return errors.New("missing object")
}

func TestReadsOnlyCIFilesAndFailsIfItCannot(t *testing.T) {
	for name, fails := range map[string]bool{"main.go": false, "pnpm-lock.yaml": false, "app.yml": false, ci: true, gitlabRoot: true} {
		head := tree{name: "a: 1"}
		change := checkstest.Change(nil, head)
		change.Head = unreadableTree{head}
		if _, err := Check(change); (err != nil) != fails {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOrderOfStepsAndNameOfJobChangeNothing(t *testing.T) {
	steps := []string{"run: echo ${{ github.event.issue.body }}", "uses: a/b@v1", "run: go vet ./... || true", "run: pytest", "run: a ${{ toJSON(secrets) }}"}
	checkstest.Property(t, func(r *rapid.T) {
		shuffled := edit(on("[push, issues]", rapid.Permutation(steps).Draw(r, "steps")...), "build", rapid.StringMatching(`job[a-z]{1,6}`).Draw(r, "name"))
		if got := judge(t, tree{ci: on("[push, issues]", steps...)}, tree{ci: shuffled}); got != "" {
			r.Fatal(got)
		}
	})
}

func FuzzCheck(f *testing.F) {
	f.Add(workflow+gateJob, on("issues", "run: eval ${{ github.event.issue.title }} '${{"))
	f.Add(gitlab+gateInclude, gitlab+"    - !reference [.node, image]")
	f.Fuzz(func(t *testing.T, before, after string) {
		judge(t, tree{ci: before, gitlabRoot: before}, tree{ci: after, gitlabRoot: after})
	})
}
