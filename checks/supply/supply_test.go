package supply_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/supply"
)

func check(t *testing.T, base, head tree) (checks.DependencyDiff, checks.Result) {
	t.Helper()
	change := checkstest.Change(fill(base), fill(head))
	if base == nil {
		change, _ = checks.Adding(fill(head))
	}
	diff, result, err := supply.Check(change)
	if err != nil || len(change.Files) == 0 {
		t.Fatalf("%d files changed: %v", len(change.Files), err)
	}
	return diff, result
}

// names spells the findings, with "!" after the serious ones.
func names(result checks.Result) string {
	var all []string
	for _, f := range result.Findings {
		if all = append(all, f.Name); f.Serious {
			all[len(all)-1] += "!"
		}
	}
	return strings.Join(all, " ")
}

func spell(diff checks.DependencyDiff) string {
	var all []string
	for i, list := range [][]checks.DependencyChange{diff.Added, diff.Removed, diff.Upgraded, diff.Downgraded, diff.Changed} {
		for _, c := range list {
			all = append(all, fmt.Sprintf("%c%s %s>%s %v", "+-^v~"[i], c.Name, c.From, c.To, c.Direct))
		}
	}
	return strings.Join(all, ", ")
}

func TestEveryFormatDrifts(t *testing.T) {
	for format, base := range samples() {
		t.Run(format, func(t *testing.T) {
			if _, result := check(t, nil, base); names(result) != "" {
				t.Errorf("a scan gave %+v", result)
			}
			bumped := edit(base, "1.0.0", "1.1.0", "2.0.0", "2.0.1", "SRI1", "SRI3", "SUM1", "SUM3")
			diff, result := check(t, base, bumped)
			if got := spell(diff); got != "^alpha 1.0.0>1.1.0 true, ^bravo 2.0.0>2.0.1 false" || names(result) != "" {
				t.Errorf("a bump gave %s and %+v", got, result)
			}
			if diff, _ := check(t, bumped, base); len(diff.Downgraded) != 2 {
				t.Errorf("a downgrade gave %s", spell(diff))
			}

			tampered := edit(base, "SRI2", "SRI3", "SUM2", "SUM3")
			_, result = check(t, base, tampered)
			if names(result) != "hash-changed!" {
				t.Fatalf("another hash gave %+v", result)
			}
			f := result.Findings[0]
			if line := strings.Split(tampered[f.Path], "\n")[f.Line-1]; !strings.Contains(line, "SRI3") && !strings.Contains(line, "SUM3") {
				t.Errorf("the finding is at %q", line)
			}

			lock := f.Path
			first, rest, _ := strings.Cut(base[lock], "\n")
			for _, insert := range []string{"<<<<<<< HEAD\n", "]\"{ ?\n"} {
				diff, result = check(t, base, base.With(tree{lock: first + "\n\n" + insert + rest}))
				if names(result) != "unreadable-lockfile!" || result.Findings[0].Line < 2 || spell(diff) != "" {
					t.Errorf("%q gave %s and %+v", insert, spell(diff), result)
				}
			}

			moved := tree{}
			for name, content := range tampered {
				moved["moved/"+name] = content
			}
			if diff, result = check(t, base, moved); names(result) != "hash-changed!" || spell(diff) != "" {
				t.Errorf("a move gave %s and %+v", spell(diff), result)
			}

			for name, content := range base {
				if name != lock {
					ahead := base.With(edit(tree{name: content}, "1.0", "1.5"))
					if _, result := check(t, base, ahead); names(result) != "manifest-disagrees" {
						t.Errorf("a manifest ahead of its lockfile gave %+v", result)
					}
					if _, result := check(t, ahead, edit(ahead, "2.0.0", "2.0.1")); names(result) != "" {
						t.Errorf("an old disagreement gave %+v", result)
					}
				}
			}
		})
	}
}

func TestRules(t *testing.T) {
	all := samples()
	npm, pnpm, uv, pip := all["npm"], all["pnpm"], all["uv"], all["pip"]
	const (
		bravoURL = "https://registry.npmjs.org/bravo/-/bravo-2.0.0.tgz"
		alphaURL = "https://registry.npmjs.org/alpha/-/alpha-1.0.0.tgz"
		bravo    = `"node_modules/bravo": {`
	)
	mirrored := edit(npm, "registry.npmjs.org", "npm.example.com/all")
	private := edit(npm, "registry.npmjs.org/bravo", "npm.example.com/bravo").With(tree{".npmrc": "registry=https://npm.example.com/"})
	workflow := tree{".github/workflows/a.yml": "jobs:\n  a:\n    steps:\n      - uses: actions/checkout@SHA1 # v4.1.0\n"}
	submodule := tree{".gitmodules": "[submodule \"z\"]\npath = z\nurl = https://github.com/o/z\n", "z": checkstest.Submodule("SHA1")}
	server := tree{".mcp.json": `{"mcpServers": {"a": {"command": "npx", "args": ["-y", "@owner/files@1.0.0"]}}}`}
	model := tree{"a.py": `Model.from_pretrained("org/model", revision="SHA1")`}
	workspace := all["yarn"].With(tree{
		"package.json": `{"workspaces": ["p/*"]}`, "p/a/package.json": packageJSON, "p/b/package.json": `{"name": "own"}`,
	})
	for name, c := range map[string]struct {
		base, head tree
		want       string
	}{
		"second hash beside the first": {npm, edit(npm, "SRI2", "SRI2 SRI3"), "hash-changed!"},
		"nested copy with other hash": {npm, edit(npm, bravo,
			`"node_modules/alpha/node_modules/bravo": {"version": "2.0.0", "integrity": "SRI3"},`+bravo), "hash-changed!"},
		"go.sum alone":              {goModule(), edit(goModule(), "SUM1", "SUM3"), "hash-changed!"},
		"switch of package manager": {npm, pnpm, ""},
		"switch that hides a hash":  {npm, edit(pnpm, "SRI2", "SRI3"), "hash-changed!"},
		"shrinkwrap over the lock":  {npm, npm.With(tree{"npm-shrinkwrap.json": edit(npm, "SRI2", "SRI3")["package-lock.json"]}), "hash-changed!"},
		"further wheel":             {pip, edit(pip, "sha256:SUM1", "sha256:SUM1 --hash=sha256:SUM3"), ""},
		"stronger hash":             {edit(npm, "SRI2", "sha1-AAAA"), npm, ""},
		"weaker hash":               {npm, edit(npm, "SRI2", "sha1-AAAA"), "hash-lost"},
		"no hash":                   {npm, edit(npm, "SRI1", "", "SRI2", ""), "hash-lost"},
		"new cache key":             {all["berry"], edit(all["berry"], "10c0/SUM1", "11/SUM3", "10c0", "11"), ""},

		"mirror with the same content": {npm, mirrored, "source-changed"},
		"mirror with other content":    {npm, edit(mirrored, "2.0.0", "2.0.1", "SRI2", "SRI3"), "source-changed source-changed!"},
		"back from a mirror":           {mirrored, npm, ""},
		"private name goes public":     {private, edit(private, "npm.example.com/bravo", "registry.npmjs.org/bravo", "2.0.0", "9.0.0", "SRI2", "SRI3"), "source-changed!"},
		"new package, unknown host": {npm, edit(npm, bravo,
			`"node_modules/c": {"version": "1.0.0", "resolved": "https://example.net/c/-/c-1.0.0.tgz"},`+bravo), "source-changed!"},
		"wheel from another host": {uv, edit(uv, "files.pythonhosted.org/p/bravo-2.0.0-py3", "example.net/bravo-2.0.0-1-py3", "SUM2", "SUM3"), "source-changed!"},

		"URL of another package":  {npm, edit(npm, "bravo/-/bravo", "other/-/other"), "url-names-another-package!"},
		"URL of another version":  {nil, edit(npm, "bravo-2.0.0", "bravo-0.1.0"), "url-names-another-package!"},
		"URL in another scope":    {nil, edit(npm, "org/bravo", "org/@other/bravo"), "url-names-another-package!"},
		"URL that climbs":         {nil, edit(npm, "bravo/-/bravo", "bravo/-/../../other/-/bravo"), "url-names-another-package!"},
		"wheel of another":        {nil, edit(uv, "p/bravo-", "p/bravo_x-"), "url-names-another-package!"},
		"old wrong URL":           {edit(npm, "bravo/-/bravo", "o/-/o"), edit(npm, "bravo/-/bravo", "o/-/o", "1.0.0", "1.0.1"), ""},
		"wrong URL in test data":  {nil, tree{"testdata/package-lock.json": edit(npm, "bravo/-/bravo", "o/-/o")["package-lock.json"]}, "url-names-another-package"},
		"git in the lock alone":   {npm, edit(npm, bravoURL, "git+ssh://git@github.com/x/bravo.git#SHA1"), "left-registry!"},
		"tarball, lock alone":     {pnpm, edit(pnpm, "{integrity: SRI2}", "{integrity: SRI3, tarball: https://example.net/b.tgz}"), "left-registry!"},
		"git in the manifest too": {npm, edit(npm, "^1.0.0", "x/alpha", alphaURL, "git+ssh://git@github.com/x/alpha.git#SHA1"), "left-registry"},
		"release of a repository": {npm, edit(npm, bravoURL, "https://github.com/x/bravo/tarball/v2.0.0"), "left-registry!"},
		"new git package unasked": {npm, edit(npm, bravo, `"node_modules/c": {"resolved": "github:x/c#SHA1"},`+bravo), "left-registry!"},
		"update brings git":       {npm, edit(npm, "1.0.0", "1.0.1", `"bravo": "^2"`, `"c": "x/c"`, bravo, `"node_modules/c": {"resolved": "github:x/c#SHA1"},`+bravo), ""},
		"plain HTTP":              {npm, edit(npm, "https:", "http:"), "plain-http"},
		"plain HTTP, no hash":     {npm, edit(npm, bravoURL, "http"+bravoURL[5:], "SRI2", ""), "plain-http! hash-lost"},
		"HTTP on loopback":        {nil, tree{".npmrc": "registry=http://127.0.0.1:4873"}, ""},
		"HTTP index":              {pip, edit(pip, "Alpha", "-i http://example.com/simple\nAlpha"), "plain-http!"},

		"loose requirement":           {tree{"requirements.txt": "a==1"}, tree{"requirements.txt": "a>=1"}, "pin-lost"},
		"any version":                 {npm, edit(npm, "^1.0.0", "*"), "pin-lost"},
		"only pin of a manifest":      {tree{"package.json": `{"dependencies": {"a": "1.0.0"}}`}, tree{"package.json": `{"dependencies": {"a": "^1.0.0"}}`}, "pin-lost"},
		"hashes ignored":              {npm, npm.With(tree{".yarnrc.yml": "checksumBehavior: ignore"}), "hash-lost"},
		"certificates ignored":        {npm, npm.With(tree{".npmrc": "strict-ssl=false"}), "plain-http"},
		"trusted host":                {pip, edit(pip, "Alpha", "--trusted-host example.com\nAlpha"), "plain-http"},
		"override ahead of the lock":  {npm, npm.With(tree{"package.json": `{"overrides": {"bravo": "x/bravo"},` + packageJSON[1:]}), "left-registry"},
		"override with another":       {npm, npm.With(tree{"package.json": `{"overrides": {"bravo": "npm:other@1"},` + packageJSON[1:]}), "package-substituted"},
		"slip ahead of the lock":      {npm, npm.With(tree{"package.json": `{"devDependencies": {"alhpa": "1"},` + packageJSON[1:]}), "manifest-disagrees lookalike-name"},
		"slip in an account's digits": {tree{"go.mod": "require github.com/ab13/c v1.0.0"}, tree{"go.mod": "require github.com/ab31/c v1.0.0"}, "lookalike-name"},
		"pip wheel of another":        {nil, tree{"requirements.txt": "a @ https://example.com/b-1.0-py3-none-any.whl"}, "url-names-another-package!"},
		"uv package with no source":   {nil, tree{"uv.lock": "version = 1\n[[package]]\nname = \"a\"\n"}, "unreadable-lockfile"},
		"action by tag":               {workflow, edit(workflow, "SHA1", "v4"), "pin-lost"},
		"action bump":                 {workflow, edit(workflow, "SHA1", "SHA2", "4.1.0", "4.2.0"), ""},
		"stale comment":               {workflow, edit(workflow, "SHA1", "SHA2"), ""},
		"model unpinned":              {model, edit(model, "SHA1", "main"), "pin-lost"},
		"lockfile deleted":            {npm, tree{"package.json": packageJSON}, "pin-lost"},
		"project deleted":             {npm, tree{}, ""},

		"install script":       {npm, edit(npm, "2.0.0", "2.0.1", bravo, bravo+`"hasInstallScript": true,`), "new-install-script"},
		"script it always had": {edit(npm, bravo, bravo+`"hasInstallScript": true,`), edit(npm, "2.0.0", "2.0.1", bravo, bravo+`"hasInstallScript": true,`), ""},
		"lock format upgrade":  {all["npm v1"], edit(npm, bravo, bravo+`"hasInstallScript": true,`), ""},
		"own postinstall":      {npm, edit(npm, `"name"`, `"scripts": {"postinstall": "node a.js", "prepare": "husky"}, "name"`), "new-install-script"},
		"leave to build":       {pnpm, pnpm.With(tree{"pnpm-workspace.yaml": "allowBuilds:\n  alpha: false\n  bravo: true\n"}), "new-install-script"},

		"lock installs more":   {pnpm, edit(pnpm, "      alpha:\n", "      bravo:\n        version: 2.0.0\n      alpha:\n"), "manifest-disagrees"},
		"manifest asks more":   {npm, npm.With(tree{"package.json": `{"dependencies": {"alpha": "1", "x": "1", "y": "1"}}`}), "manifest-disagrees"},
		"overridden":           {npm, npm.With(tree{"package.json": `{"dependencies": {"alpha": "^3"}, "overrides": {"alpha": "1.0.0"}}`}), ""},
		"member of workspace":  {workspace, workspace.With(tree{"p/a/package.json": `{"dependencies": {"alpha": "^3"}}`}), "manifest-disagrees"},
		"sibling in workspace": {workspace, workspace.With(tree{"p/a/package.json": `{"dependencies": {"own": "^3"}}`}), ""},
		"outside workspace":    {workspace, workspace.With(tree{"q/package.json": `{"dependencies": {"alpha": "^3"}}`}), ""},

		"default registry":      {npm, npm.With(tree{".npmrc": "registry = \"https://npm.example.com/\""}), "new-registry!"},
		"scoped registry":       {npm, npm.With(tree{".yarnrc.yml": "npmScopes:\n  a:\n    npmRegistryServer: https://npm.example.com\n"}), "new-registry"},
		"public registry":       {npm, npm.With(tree{".npmrc": "registry=https://registry.npmjs.org/"}), ""},
		"registry in scan":      {nil, private, ""},
		"extra index":           {pip, edit(pip, "Alpha", "--extra-index https://example.com/simple\nAlpha"), "new-registry!"},
		"index after a comment": {pip, edit(pip, "Alpha", "# note\f-i https://example.com/a\r# note\r-r https://example.com/b\nAlpha"), "new-registry! new-registry!"},
		"server's package":      {server, edit(server, "@owner", "@onwer"), "lookalike-name"},
		"cargo source":          {npm, npm.With(tree{".cargo/config.toml": "[source.crates-io]\nreplace-with = 'm'\n[source.m]\nregistry = 'sparse+https://example.com/'\n"}), "new-registry!"},

		"swapped letters":    {pip, edit(pip, "Alpha", "alhpa==1\nAlpha"), "lookalike-name"},
		"lookalike account":  {workflow, edit(workflow, "actions/", "action/"), "lookalike-name"},
		"related names":      {tree{"requirements.txt": "react\nsha256"}, tree{"requirements.txt": "react\npreact\nsha256\nsha2561"}, ""},
		"submodule fork":     {submodule, edit(submodule, "/o/", "/x/"), "submodule-moved!"},
		"submodule over ssh": {submodule, edit(submodule, "https://github.com/o/z", "git@github.com:o/z.git", "SHA1", "SHA2"), ""},
		"alias, lock alone":  {npm, edit(npm, bravo, bravo+`"name": "other",`, "bravo/-/bravo", "other/-/other"), "package-substituted!"},
		"replace in go.mod":  {goModule(), edit(goModule(), "module app", "module app\nreplace example.com/alpha => example.net/fork v1.0.0"), "package-substituted"},
		"broken in a scan":   {nil, tree{"Cargo.lock": "[", "t/package.json": "{{ name }}"}, "unreadable-lockfile"},
		"lockfile as a link": {npm, npm.With(tree{"package-lock.json": checkstest.Symlink("other.json")}), "unreadable-lockfile!"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, result := check(t, c.base, c.head); names(result) != c.want {
				t.Errorf("got %q, want %q: %+v", names(result), c.want, result)
			}
		})
	}
}

func TestDiffOfWhatHasNoLockfile(t *testing.T) {
	const steps = "jobs:\n  a:\n    steps:\n      - uses: o/old@v1\n"
	base := tree{
		".mcp.json": `{"mcpServers": {"a": {"command": "uvx", "args": ["files@1.0.0"]}}}`, ".github/workflows/a.yml": steps,
		".gitmodules": "[submodule \"z\"]\npath = z\nurl = ../z\n", "z": checkstest.Submodule("aaaaaaa"),
	}
	head := edit(base, "1.0.0", "1.1.0", "aaaaaaa", "bbbbbbb").With(tree{".github/workflows/b.yml": steps + "      - uses: o/new@v2\n"})
	if diff, _ := check(t, base, head); spell(diff) != "+o/new >v2 true, ^files 1.0.0>1.1.0 true, ~z aaaaaaa>bbbbbbb true" {
		t.Error(spell(diff))
	}
}

func TestFingerprintsFollowValuesNotLines(t *testing.T) {
	base := samples()["npm"]
	fingerprint := func(replacements ...string) checks.Fingerprint {
		_, result := check(t, base, edit(base, replacements...))
		return result.Findings[0].Fingerprint
	}
	if a := fingerprint("SRI2", "SRI3"); a != fingerprint("SRI2", "SRI3", "\n", "\n\n") || a == fingerprint("SRI2", "SRI1") {
		t.Error("the fingerprint does not stand for the old and the new hash")
	}
}

// failing is a tree whose files cannot be read, or claim to be huge.
type failing struct {
	tree
	size int64
}

func (f failing) Stream(_ checks.Entry, read func(int64, io.Reader) error) error {
	if f.size == 0 {
		return errors.New("disk failure")
	}
	return read(f.size, nil)
}

func TestWhatCannotBeReadIsNoPass(t *testing.T) {
	run := func(head checks.Tree) (checks.Result, error) {
		change, _ := checks.Adding(head)
		_, result, err := supply.Check(change)
		return result, err
	}
	if _, err := run(failing{tree: tree{"yarn.lock": ""}}); err == nil {
		t.Error("a failed read was no error")
	}
	if result, err := run(failing{tree{"yarn.lock": ""}, 1 << 30}); err != nil || len(result.Skipped) != 1 || !result.Skipped[0].PastLimit {
		t.Errorf("a huge lockfile gave %+v, %v", result, err)
	}
	var many strings.Builder
	for i := range 201 {
		fmt.Fprintf(&many, "a==%d\n", i)
	}
	if result, err := run(tree{"requirements.txt": many.String()}); err != nil || len(result.Skipped) != 1 || !result.Skipped[0].PastLimit {
		t.Errorf("201 releases gave %+v, %v", result, err)
	}
	if _, err := run(failing{tree: tree{"main.go": "", "README.md": ""}}); err != nil {
		t.Errorf("an unrelated file was read: %v", err)
	}
}
