package agents

import (
	"slices"
	"strings"

	"github.com/ownproof/ownproof/internal/shell"
)

// fetched is a package, image or repository that a command downloads and runs.
type fetched struct {
	spec          string // as written
	name, version string
	pinned        bool
	remote        bool // from git or a URL, not a registry
	// mayBeLocal is set where the project's own copy is used if it has one, as by npx.
	mayBeLocal bool
}

func isExactVersion(version string) bool {
	version = strings.TrimLeft(version, "v=")
	return version != "" && version[0] >= '0' && version[0] <= '9' && strings.Count(version, ".") >= 2 &&
		!strings.ContainsAny(version, "*^~<>| ,") && !strings.HasSuffix(version, ".x")
}

// parsePackage reads an npm, Python or Go package, or a git address.
func parsePackage(spec string) fetched {
	p := fetched{spec: spec, name: spec}
	if containsAny(spec, "://|github:|gitlab:|git:|git@") {
		p.remote = true
		if at := strings.LastIndexAny(spec, "#@"); at > strings.LastIndexAny(spec, "/:") {
			p.name, p.version = spec[:at], spec[at+1:]
		}
		p.pinned = isCommit(p.version) || slices.ContainsFunc(strings.FieldsFunc(spec, func(r rune) bool { return strings.ContainsRune("/@#", r) }),
			func(part string) bool { return len(part) >= 40 && isCommit(part) })
		return p
	}
	if at := strings.IndexAny(spec[min(1, len(spec)):], "@=<>~!"); at >= 0 {
		p.name, p.version = spec[:at+1], strings.TrimPrefix(spec[at+1:], "@")
	}
	p.pinned = isExactVersion(p.version) || isCommit(p.version) || strings.HasPrefix(p.version, "==") && !strings.Contains(p.version, "*")
	// With a colon the version is an alias or a path: another package altogether.
	if strings.Contains(p.version, ":") {
		p.name, p.version, p.pinned = spec, "", isExactVersion(spec[strings.LastIndexByte(spec, '@')+1:])
	}
	return p
}

func splitImage(image string) (name, version string) {
	name, digest, _ := strings.Cut(image, "@")
	if at := strings.LastIndexByte(name, ':'); at > strings.LastIndexByte(name, '/') {
		name, version = name[:at], name[at+1:]
	}
	return name, strings.Trim(version+"@"+digest, "@")
}

// fetchers lists the commands that download what they are given and run it.
var fetchers = []struct {
	programs, verbs string
	from            string // options that name the package in place of the first operand
	valued          string // other options that take a value
	all             bool   // every operand is a package
}{
	{programs: "npx|bunx|pnpx", from: "-p --package", valued: "-c --registry --node-options --cache"},
	{programs: "npm|pnpm|yarn|bun", verbs: "exec|dlx|x", from: "-p --package", valued: "-c --registry"},
	{programs: "npm|pnpm|bun", verbs: "install|i|add", valued: "--registry --prefix --filter -C -w --workspace", all: true},
	{programs: "uvx", from: "--from", valued: uvOptions},
	{programs: "uv", verbs: "tool", from: "--from", valued: uvOptions},
	{programs: "pipx", verbs: "run|install", from: "--spec", valued: "--python"},
	{programs: "pip|pip3", verbs: "install", valued: "-r --requirement -e --editable -c --constraint -i --index-url --extra-index-url -t --target --group", all: true},
	{programs: "go", verbs: "run|install", valued: "-tags -ldflags"},
	{programs: "deno", verbs: "run", valued: "-c --config"},
	{programs: "docker|podman", verbs: "run", valued: "-e --env --env-file -v --volume --mount -p --publish --name --network --net -w --workdir -u --user " +
		"--entrypoint --platform --pull --cap-add --cap-drop --security-opt --add-host -l --label -m --memory --cpus --pid --userns --device -h --hostname --gpus --tmpfs"},
}

const uvOptions = "--with --python -p --index --index-url --extra-index-url --default-index --directory --project --env-file --with-requirements --constraint -c"

// fetchedBy lists what c downloads and runs.
func fetchedBy(c *shell.Command) []fetched {
	for _, row := range fetchers {
		if !oneOf(c.Name, row.programs) || row.verbs != "" && !oneOf(c.Arg(0), row.verbs) {
			continue
		}
		args := c.Args
		if row.verbs != "" {
			args = args[1:]
		}
		if c.Name == "uv" { // tool run, tool install
			args = args[min(1, len(args)):]
		}
		var found []fetched
		for _, spec := range packageOperands(args, row.from, row.valued, row.all) {
			if p, isPackage := classifyFetched(c, spec); isPackage {
				found = append(found, p)
			}
		}
		return found
	}
	return nil
}

// packageOperands stops at the first operand unless all is set, since what follows is the package's own arguments.
func packageOperands(args []shell.Word, from, valued string, all bool) []string {
	valued += " " + from
	for i := 0; i < len(args) && !all; i++ {
		if word := args[i].Text; slices.Contains(strings.Fields(valued), word) {
			i++
		} else if !strings.HasPrefix(word, "-") {
			args = args[:i+1]
		}
	}
	arguments := shell.Split(args, valued)
	if arguments.Has("--no-install --no --offline") {
		return nil
	}
	words := arguments.Operands
	if named := arguments.Values(from); len(named) > 0 {
		words = named
	}
	specs := make([]string, len(words))
	for i, word := range words {
		specs[i] = word.Text
	}
	return specs
}

func classifyFetched(c *shell.Command, spec string) (p fetched, isPackage bool) {
	switch {
	case spec == "" || strings.ContainsAny(spec[:1], "./~$") || strings.HasPrefix(spec, "file:"):
		return p, false
	case c.Name == "docker" || c.Name == "podman":
		p = fetched{spec: spec}
		p.name, p.version = splitImage(spec)
		p.pinned = strings.Contains(p.version, "sha256:") || isExactVersion(p.version) || strings.Contains(p.version, "$")
		return p, true
	case c.Name == "go" && !strings.Contains(spec, "@"), c.Name == "deno" && !strings.Contains(spec, ":"):
		return p, false
	}
	p = parsePackage(strings.TrimPrefix(strings.TrimPrefix(spec, "npm:"), "jsr:"))
	p.pinned = p.pinned || strings.Contains(p.version, "$")
	p.mayBeLocal = p.version == "" && (oneOf(c.Name, "npx|bunx") || oneOf(c.Arg(0), "exec|x"))
	return p, true
}
