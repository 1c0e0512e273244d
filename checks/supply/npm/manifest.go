package npm

import (
	"cmp"
	"strings"

	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/internal/doc"
)

// ReadPackageJSON reads package.json.
func ReadPackageJSON(in component.Input, out *component.File) error {
	root, err := doc.JSON(in.Data)
	if err != nil {
		return err
	}
	out.Project = root.Get("name").Text()
	out.Workspaces = append(root.Get("workspaces").Strings(), root.Get("workspaces", "packages").Strings()...)
	for list, dependency := range dependenciesOf(root) {
		r := ParseSpec(dependency.Key, dependency.Value.Text())
		r.Line, r.Optional = dependency.Line, list == "peerDependencies" || list == "optionalDependencies"
		out.Requirements = append(out.Requirements, r)
	}
	for _, hook := range []string{"preinstall", "install", "postinstall", "preprepare", "prepare", "postprepare"} {
		if script := root.Get("scripts").Member(hook); script.Value.Text() != "" && !installsGitHooks(script.Value.Text()) {
			out.Scripts = append(out.Scripts, component.Script{Hook: hook, Command: script.Value.Text(), Line: script.Line})
		}
	}
	readWorkspaceSettings(root, out)
	readWorkspaceSettings(root.Get("pnpm"), out)
	return nil
}

func installsGitHooks(command string) bool {
	return command == "husky" || command == "husky install" || command == "lefthook install" || command == "simple-git-hooks"
}

// ReadPnpmWorkspace reads pnpm-workspace.yaml.
func ReadPnpmWorkspace(in component.Input, out *component.File) error {
	root, err := doc.YAML(in.Data)
	if err != nil {
		return err
	}
	readWorkspaceSettings(root, out)
	out.AddRegistry("", root.Get("registry").Text(), root.Get("registry").Line())
	for _, m := range root.Get("registries").Members() {
		out.AddRegistry(strings.TrimPrefix(m.Key, "default"), m.Value.Text(), m.Line)
	}
	return nil
}

// readWorkspaceSettings reads the overrides, and the packages that may run install scripts.
func readWorkspaceSettings(settings *doc.Node, out *component.File) {
	for _, key := range []string{"overrides", "resolutions", "catalog", "catalogs"} {
		settings.Get(key).Walk(func(parent string, n *doc.Node) bool {
			for _, m := range n.Members() {
				if selector := m.Key; m.Value.Kind() == doc.String {
					if selector == "." {
						selector = parent
					}
					r := ParseSpec(overridden(selector), m.Value.Text())
					r.Line = m.Line
					out.Overrides = append(out.Overrides, r)
				}
			}
			return true
		})
	}
	allow := func(name string, line int) {
		name, _ = SplitName(name)
		out.Scripts = append(out.Scripts, component.Script{Package: name, Line: line})
	}
	for _, key := range []string{"onlyBuiltDependencies", "trustedDependencies"} {
		for _, item := range settings.Get(key).Items() {
			allow(item.Text(), item.Line())
		}
	}
	for _, m := range settings.Get("allowBuilds").Members() {
		if m.Value.IsTrue() {
			allow(m.Key, m.Line)
		}
	}
	if all := settings.Get("dangerouslyAllowAllBuilds"); all.IsTrue() {
		allow("every package", all.Line())
	}
}

// overridden returns the package that a selector such as "a>b@1" or "**/@scope/b" ends in.
func overridden(selector string) string {
	if i := strings.LastIndexByte(selector, '>'); i > 0 && !strings.ContainsAny(selector[i-1:i], "@ |") {
		selector = selector[i+1:]
	}
	_, last := cutLastName(selector)
	name, _ := SplitName(last)
	return name
}

// ReadNpmrc reads .npmrc and Yarn classic's .yarnrc.
func ReadNpmrc(in component.Input, out *component.File) error {
	for number, line := range in.Lines() {
		line = strings.TrimSpace(line)
		end := strings.IndexAny(line, "= \t")
		if end < 0 || line[0] == '#' || line[0] == ';' {
			continue
		}
		key := strings.Trim(line[:end], `"'`)
		value, _, _ := strings.Cut(strings.TrimLeft(line[end:], "= \t"), " ")
		if scope, found := strings.CutSuffix(key, "registry"); found && (scope == "" || scope[0] == '@') {
			out.AddRegistry(strings.TrimSuffix(scope, ":"), strings.Trim(value, `"'`), number)
		} else if key == "strict-ssl" && value == "false" {
			out.AddUnchecked("certificates", number)
		}
	}
	return nil
}

// ReadYarnrc reads .yarnrc.yml.
func ReadYarnrc(in component.Input, out *component.File) error {
	root, err := doc.YAML(in.Data)
	server := root.Get("npmRegistryServer")
	out.AddRegistry("", server.Text(), server.Line())
	if n := root.Get("checksumBehavior"); n.Text() == "ignore" {
		out.AddUnchecked("hashes", n.Line())
	}
	if n := root.Get("enableStrictSsl"); n != nil && !n.IsTrue() {
		out.AddUnchecked("certificates", n.Line())
	}
	for _, scope := range root.Get("npmScopes").Members() {
		server = scope.Value.Get("npmRegistryServer")
		out.AddRegistry("@"+scope.Key, server.Text(), server.Line())
	}
	return err
}

// ReadBunfig reads bunfig.toml.
func ReadBunfig(in component.Input, out *component.File) error {
	root, err := doc.TOML(in.Data)
	add := func(scope string, n *doc.Node) {
		out.AddRegistry(scope, cmp.Or(n.Text(), n.Get("url").Text()), n.Line())
	}
	add("", root.Get("install", "registry"))
	for _, scope := range root.Get("install", "scopes").Members() {
		add("@"+strings.TrimPrefix(scope.Key, "@"), scope.Value)
	}
	return err
}
