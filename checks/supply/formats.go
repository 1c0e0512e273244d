package supply

import (
	"path"
	"strings"

	"github.com/ownproof/ownproof/checks/agents"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/checks/supply/apm"
	"github.com/ownproof/ownproof/checks/supply/cargo"
	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/checks/supply/golang"
	"github.com/ownproof/ownproof/checks/supply/npm"
	"github.com/ownproof/ownproof/checks/supply/python"
	"github.com/ownproof/ownproof/checks/supply/reference"
	"github.com/ownproof/ownproof/checks/supply/ruby"
)

// role is the part that a file plays for its package manager.
type role int

const (
	unrelated role = iota
	lockfile       // written by a tool, read by nobody
	pinList        // names its components itself, in lines that a reviewer reads
	manifest       // asks for packages, which a lockfile may resolve
	settings       // chooses registries and overrides
	mention        // a workflow or program that names components among much else
	agentFile      // declares MCP servers, or is a skill; the agent checks judge those
)

type format struct {
	name      string // the end of the file's path
	ecosystem component.Ecosystem
	role      role
	read      component.Reader
}

const (
	workflows     = ".github/workflows"
	gitmodules    = ".gitmodules"
	binaryBunLock = "bun.lockb"
)

// formats lists the files that are known by name. Of several lockfiles in one folder, the first counts.
var formats = [...]format{
	{"pnpm-lock.yaml", component.NPM, lockfile, npm.ReadPnpmLock},
	{"yarn.lock", component.NPM, lockfile, npm.ReadYarnLock},
	{"bun.lock", component.NPM, lockfile, npm.ReadBunLock},
	{"npm-shrinkwrap.json", component.NPM, lockfile, npm.ReadPackageLock},
	{"package-lock.json", component.NPM, lockfile, npm.ReadPackageLock},
	{"package.json", component.NPM, manifest, npm.ReadPackageJSON},
	{"pnpm-workspace.yaml", component.NPM, settings, npm.ReadPnpmWorkspace},
	{".npmrc", component.NPM, settings, npm.ReadNpmrc},
	{".yarnrc", component.NPM, settings, npm.ReadNpmrc},
	{".yarnrc.yml", component.NPM, settings, npm.ReadYarnrc},
	{"bunfig.toml", component.NPM, settings, npm.ReadBunfig},
	{"uv.lock", component.PyPI, lockfile, python.ReadUvLock},
	{"poetry.lock", component.PyPI, lockfile, python.ReadPoetryLock},
	{"pyproject.toml", component.PyPI, manifest, python.ReadPyproject},
	{"uv.toml", component.PyPI, settings, python.ReadUvConfig},
	{"pip.conf", component.PyPI, settings, python.ReadPipConfig},
	{"pip.ini", component.PyPI, settings, python.ReadPipConfig},
	{"Cargo.lock", component.Cargo, lockfile, cargo.ReadLock},
	{"Cargo.toml", component.Cargo, manifest, cargo.ReadManifest},
	{".cargo/config.toml", component.Cargo, settings, cargo.ReadConfig},
	{".cargo/config", component.Cargo, settings, cargo.ReadConfig},
	{"go.mod", component.Go, pinList, golang.ReadMod},
	{"go.sum", component.Go, lockfile, golang.ReadSum},
	{"Gemfile.lock", component.Gem, lockfile, ruby.ReadLock},
	{"gems.locked", component.Gem, lockfile, ruby.ReadLock},
	{"Gemfile", component.Gem, manifest, ruby.ReadGemfile},
	{"gems.rb", component.Gem, manifest, ruby.ReadGemfile},
	{".bundle/config", component.Gem, settings, ruby.ReadConfig},
	{"apm.lock.yaml", component.APM, lockfile, apm.ReadLock},
	{"apm.lock", component.APM, lockfile, apm.ReadLock},
	{"apm.yml", component.APM, manifest, apm.ReadManifest},
	{"action.yml", component.Action, mention, reference.ReadWorkflow},
	{"action.yaml", component.Action, mention, reference.ReadWorkflow},
}

// formatOf tells a file's format from its path alone. Vendored files have none:
// their package managers do not read them.
func formatOf(file string) format {
	f := formatByName(file)
	if f.role != unrelated && source.VendorRoot(file) != "" {
		return format{}
	}
	return f
}

func formatByName(file string) format {
	for i := range formats {
		if dir, found := strings.CutSuffix(file, formats[i].name); found && (dir == "" || dir[len(dir)-1] == '/') {
			return formats[i]
		}
	}
	dir, name := path.Split(file)
	switch extension := path.Ext(name); {
	case file == gitmodules:
		return format{name, component.Submodule, pinList, reference.ReadSubmodules}
	case dir == workflows+"/" && (extension == ".yml" || extension == ".yaml"):
		return format{name, component.Action, mention, reference.ReadWorkflow}
	case extension == ".py" || extension == ".ipynb":
		return format{name, component.Model, mention, reference.ReadHubUses}
	case (extension == ".txt" || extension == ".pip") && isRequirements(dir, strings.TrimSuffix(name, extension)):
		return format{name, component.PyPI, pinList, python.ReadRequirements}
	case (name == "SKILL.md" || isStructured(extension)) && agents.IsAgentFile(file):
		return format{name, component.MCPServer, agentFile, readAgentFile}
	}
	return format{}
}

func isStructured(extension string) bool {
	return extension == ".json" || extension == ".jsonc" || extension == ".toml" || extension == ".yaml" || extension == ".yml"
}

func isRequirements(dir, stem string) bool {
	return strings.HasPrefix(stem, "requirements") || strings.HasSuffix(stem, "requirements") || stem == "constraints" ||
		path.Base(dir) == "requirements" && !strings.EqualFold(stem, "readme")
}

// namesOf lists the names of an ecosystem's files in one role.
func namesOf(ecosystem component.Ecosystem, r role) []string {
	var names []string
	for _, f := range formats {
		if f.ecosystem == ecosystem && f.role == r {
			names = append(names, f.name)
		}
	}
	return names
}
