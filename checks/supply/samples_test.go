package supply_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/supply"
)

type tree = checkstest.Tree

func list(t testing.TB, files tree) *supply.Inventory {
	t.Helper()
	inventory, err := supply.List(files)
	if err != nil || len(inventory.Findings)+len(inventory.Skipped) > 0 {
		t.Fatalf("%v %+v", err, inventory)
	}
	return inventory
}

func sum(seed string) string    { return string(checks.Sum(seed)) }
func commit(seed string) string { return sum(seed)[:40] }
func sri(seed string) string    { return "sha512-" + base64.StdEncoding.EncodeToString([]byte(sum(seed))) }

// fill writes the hashes into a sample: SRI1, SUM1 and SHA1 stand for three kinds, and so on for 2 and 3.
func fill(files tree) tree {
	var pairs []string
	for _, n := range []string{"1", "2", "3"} {
		pairs = append(pairs, "SRI"+n, sri(n), "SUM"+n, sum(n), "SHA"+n, commit(n))
	}
	filled := tree{}
	for name, content := range files {
		filled[name] = strings.NewReplacer(pairs...).Replace(content)
	}
	return filled
}

// edit returns the sample with each old text replaced by the new one after it.
func edit(files tree, replacements ...string) tree {
	edited := tree{}
	for name, content := range files {
		edited[name] = strings.NewReplacer(replacements...).Replace(content)
	}
	return edited
}

const packageJSON = `{"name": "app",
"dependencies": {"alpha": "^1.0.0"}}`

const pyproject = `[project]
name = "app"
dependencies = ["Alpha>=1.0.0,<2"]
`

// samples gives one project in each format: alpha 1.0.0 is direct with hash 1, and needs bravo 2.0.0 with hash 2.
func samples() map[string]tree {
	return map[string]tree{
		"npm": {"package.json": packageJSON, "package-lock.json": `{"lockfileVersion": 3, "packages": {
"": {"dependencies": {"alpha": "^1.0.0"}},
"node_modules/alpha": {"version": "1.0.0", "resolved": "https://registry.npmjs.org/alpha/-/alpha-1.0.0.tgz",
  "integrity": "SRI1", "dependencies": {"bravo": "^2"}},
"node_modules/bravo": {"version": "2.0.0", "resolved": "https://registry.npmjs.org/bravo/-/bravo-2.0.0.tgz",
  "integrity": "SRI2"}}}`},
		"npm v1": {"package.json": packageJSON, "package-lock.json": `{"lockfileVersion": 1, "dependencies": {
"alpha": {"version": "1.0.0", "resolved": "https://registry.npmjs.org/alpha/-/alpha-1.0.0.tgz", "integrity": "SRI1",
  "requires": {"bravo": "^2"}, "dependencies": {
  "bravo": {"version": "2.0.0", "resolved": "https://registry.npmjs.org/bravo/-/bravo-2.0.0.tgz", "integrity": "SRI2"}}}}}`},
		"pnpm": {"package.json": packageJSON, "pnpm-lock.yaml": `lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      alpha:
        specifier: ^1.0.0
        version: 1.0.0(bravo@2.0.0)
packages:
  alpha@1.0.0:
    resolution: {integrity: SRI1}
  bravo@2.0.0:
    resolution: {integrity: SRI2}
snapshots:
  alpha@1.0.0(bravo@2.0.0):
    dependencies:
      bravo: 2.0.0
  bravo@2.0.0: {}
`},
		"pnpm v5": {"package.json": packageJSON, "pnpm-lock.yaml": `lockfileVersion: 5.4
dependencies:
  alpha: 1.0.0_bravo@2.0.0
packages:
  /alpha/1.0.0_bravo@2.0.0:
    resolution: {integrity: SRI1}
    dependencies:
      bravo: 2.0.0
  /bravo/2.0.0:
    resolution: {integrity: SRI2}
`},
		"yarn": {"package.json": packageJSON, "yarn.lock": `# yarn lockfile v1

alpha@^1.0.0:
  version "1.0.0"
  resolved "https://registry.yarnpkg.com/alpha/-/alpha-1.0.0.tgz"
  integrity SRI1
  dependencies:
    bravo "^2"

"bravo@>=1", bravo@^2:
  version "2.0.0"
  resolved "https://registry.yarnpkg.com/bravo/-/bravo-2.0.0.tgz"
  integrity SRI2
`},
		"berry": {"package.json": packageJSON, "yarn.lock": `__metadata:
  version: 8
  cacheKey: 10c0

"alpha@npm:^1.0.0":
  version: 1.0.0
  resolution: "alpha@npm:1.0.0"
  dependencies:
    bravo: "npm:^2"
  checksum: 10c0/SUM1

"app@workspace:.":
  version: 0.0.0-use.local
  resolution: "app@workspace:."
  dependencies:
    alpha: "npm:^1.0.0"

"bravo@npm:^2":
  version: 2.0.0
  resolution: "bravo@npm:2.0.0"
  checksum: 10c0/SUM2

"bravo@patch:bravo@npm%3A^2#builtin":
  version: 2.0.0
  resolution: "bravo@patch:bravo@npm%3A2.0.0#builtin::hash=abc"
  checksum: 10c0/abcdef
`},
		"bun": {"package.json": packageJSON, "bun.lock": `{"lockfileVersion": 1,
"workspaces": {"": {"dependencies": {"alpha": "^1.0.0",},},},
"packages": {
  "alpha": ["alpha@1.0.0", "", {"dependencies": {"bravo": "^2"}}, "SRI1"],
  "alpha/bravo": ["bravo@2.0.0", "", {}, "SRI2"],
}}`},
		"cargo": {"Cargo.toml": "[package]\nname = \"app\"\n[dependencies]\nrenamed = { package = \"alpha\", version = \"1.0.0\" }\n", "Cargo.lock": `version = 4
[[package]]
name = "alpha"
version = "1.0.0"
source = "registry+https://github.com/rust-lang/crates.io-index"
checksum = "SUM1"
dependencies = ["bravo"]
[[package]]
name = "app"
version = "0.1.0"
dependencies = ["alpha"]
[[package]]
name = "bravo"
version = "2.0.0"
source = "sparse+https://index.crates.io/"
checksum = "SUM2"
`},
		"uv": {"pyproject.toml": pyproject, "uv.lock": `version = 1
[[package]]
name = "alpha"
version = "1.0.0"
source = { registry = "https://pypi.org/simple" }
dependencies = [{ name = "bravo" }]
sdist = { url = "https://files.pythonhosted.org/p/alpha-1.0.0.tar.gz", hash = "sha256:SUM1" }
[[package]]
name = "app"
source = { editable = "." }
dependencies = [{ name = "alpha" }]
[[package]]
name = "bravo"
version = "2.0.0"
source = { registry = "https://pypi.org/simple" }
wheels = [{ url = "https://files.pythonhosted.org/p/bravo-2.0.0-py3-none-any.whl", hash = "sha256:SUM2" }]
`},
		"poetry": {"pyproject.toml": "[tool.poetry.dependencies]\npython = \"^3.9\"\nAlpha = \"^1.0.0\"\n", "poetry.lock": `[[package]]
name = "alpha"
version = "1.0.0"
files = [{file = "alpha-1.0.0.tar.gz", hash = "sha256:SUM1"}]
[package.dependencies]
Bravo = "*"
[[package]]
name = "bravo"
version = "2.0.0"
files = [{file = "bravo-2.0.0.tar.gz", hash = "sha256:SUM2"}]
`},
		"pip": {"requirements.txt": `Alpha[extra]==1.0.0 \
    --hash=sha256:SUM1
    # via -r requirements.in
bravo==2.0.0 ; python_version < "4" --hash sha256:SUM2
    # via
    #   alpha
`},
		"bundler": {"Gemfile": "source 'https://rubygems.org'\ngem 'alpha', '~> 1.0', require: false # note\n", "Gemfile.lock": `GEM
  remote: https://rubygems.org/
  specs:
    alpha (1.0.0)
      bravo (~> 2)
    bravo (2.0.0-x86_64-linux)

DEPENDENCIES
  alpha (~> 1.0)

CHECKSUMS
  alpha (1.0.0) sha256=SUM1
  bravo (2.0.0-x86_64-linux) sha256=SUM2
`},
	}
}

func goModule() tree {
	return tree{
		"go.mod": "module app\n\nrequire example.com/alpha v1.0.0\n\nrequire example.com/bravo v0.2.0 // indirect\n",
		"go.sum": "example.com/alpha v1.0.0 h1:SUM1\nexample.com/bravo v0.2.0/go.mod h1:SUM2\n",
	}
}
