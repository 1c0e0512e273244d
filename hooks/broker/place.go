package broker

import (
	"bytes"
	"cmp"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy/action"
	"github.com/ownproof/ownproof/internal/shell"
)

// place is what policy needs to know of this machine. Paths are absolute, with
// links resolved and "/" between their parts; one that does not apply is empty.
type place struct {
	root     string // the work tree, or outside a repository the starting folder
	home     string
	personal string // holds the signing key and personal settings
	gitDir   string // the common one
	hooks    string
	sshKey   string // the signing key, if it is not in personal
}

// resolve makes name absolute as a shell in dir would, following links as far as they exist.
func (p place) resolve(dir, name string) string {
	if expansion, rest, ok := strings.Cut(name, "}/"); ok && strings.HasPrefix(name, "${") {
		if variable, fallback, ok := strings.Cut(expansion[2:], ":-"); ok {
			name = cmp.Or(os.Getenv(variable), strings.Replace(fallback, "$HOME", "~", 1)) + "/" + rest
		}
	}
	if variable, rest, _ := strings.Cut(name, "/"); variable == "~" && p.home != "" {
		name = path.Join(p.home, rest)
	} else if value := os.Getenv(strings.Trim(variable, "${}")); strings.HasPrefix(variable, "$") && isFolder(value) {
		name = path.Join(value, rest)
	}
	if strings.HasPrefix(name, "$") || strings.HasPrefix(name, "~") {
		return name
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	return canonical(name)
}

// printedBy is the path that c would print, for the commands by which scripts find the repository and this program.
func (p place) printedBy(c *shell.Command) string {
	if c.Dir != "" {
		return ""
	}
	switch c.String() {
	case "git rev-parse --show-toplevel":
		return p.root
	case "git rev-parse --git-dir", "git rev-parse --git-common-dir", "git rev-parse --absolute-git-dir":
		return p.gitDir
	case "git rev-parse --git-path hooks", "git config core.hooksPath", "git config --get core.hooksPath":
		return p.hooks
	case "which ownproof", "command -v ownproof":
		return executable()
	case "pwd":
		return "."
	}
	return ""
}

func executable() string {
	name, _ := os.Executable() // without it there is nothing to guard
	return canonical(name)
}

// callsOwnproof reports whether name is a hook manager's file through which the hooks are run.
func (p place) callsOwnproof(name string) bool {
	return slices.ContainsFunc(under(p.root, ".husky/pre-commit .husky/pre-push lefthook.yml .lefthook.yml lefthook.yaml .pre-commit-config.yaml"), func(file string) bool {
		if !same(name, file) {
			return false
		}
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			return false
		}
		content, _ := os.ReadFile(file) // what cannot be read runs nothing
		return bytes.Contains(content, []byte("ownproof"))
	})
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir() && filepath.IsAbs(name)
}

func canonical(name string) string {
	const longestPath = 4096
	if name == "" || len(name) > longestPath {
		return name
	}
	name = filepath.Clean(name)
	existing := name
	for _, err := os.Stat(existing); err != nil && existing != filepath.Dir(existing); _, err = os.Stat(existing) {
		existing = filepath.Dir(existing)
	}
	if actual, err := filepath.EvalSymlinks(existing); err == nil {
		name = filepath.Join(actual, name[len(existing):])
	}
	return filepath.ToSlash(name)
}

// display names a resolved path from the work tree or the home folder, where it lies in one.
func (p place) display(name string) string {
	if name == p.root {
		return "."
	}
	if rest, ok := strings.CutPrefix(name, p.root+"/"); ok {
		return rest
	}
	if rest, ok := strings.CutPrefix(name+"/", p.home+"/"); ok && p.home != "" {
		return path.Join("~", rest)
	}
	return name
}

// relation says whether name, which may be a shell pattern, lies inside target
// and whether it holds target. When they are the same, both are true.
func relation(name, target string) (inside, holds bool) {
	if target == "" {
		return false, false
	}
	if runtime.GOOS != "linux" {
		name, target = strings.ToLower(name), strings.ToLower(target)
	}
	names, targets := strings.Split(strings.TrimSuffix(name, "/"), "/"), strings.Split(strings.TrimSuffix(target, "/"), "/")
	for i := range min(len(names), len(targets)) {
		matched, _ := path.Match(names[i], targets[i])
		hidden := strings.HasPrefix(targets[i], ".") && !strings.HasPrefix(names[i], ".")
		if names[i] != targets[i] && (!matched || hidden) {
			return false, false
		}
	}
	return len(names) >= len(targets), len(names) <= len(targets)
}

func inside(name string, targets ...string) bool {
	return slices.ContainsFunc(targets, func(target string) bool { in, _ := relation(name, target); return in })
}

func holds(name string, targets ...string) bool {
	return slices.ContainsFunc(targets, func(target string) bool { _, held := relation(name, target); return held })
}

func same(name string, targets ...string) bool {
	return slices.ContainsFunc(targets, func(target string) bool { in, held := relation(name, target); return in && held })
}

// under lists the names, separated by spaces, below dir; none if dir does not apply.
func under(dir, names string) (paths []string) {
	for name := range strings.SplitSeq(names, " ") {
		if dir != "" {
			paths = append(paths, dir+"/"+name)
		}
	}
	return paths
}

func (p place) isSigningKey(name string) bool {
	return same(name, p.sshKey) || p.personal != "" && path.Ext(name) != ".toml" && (inside(name, p.personal) || same(name, path.Dir(p.personal)))
}

func (p place) isSecret(name string) bool {
	return p.isSigningKey(name) || !inside(name, p.personal) && shell.IsSecretPath(p.display(name))
}

// agentHookFiles are where agents are told to call the tool hook, in a project or a home folder.
const agentHookFiles = ".claude/settings.json .claude/settings.local.json .codex/hooks.json .codex/config.toml " +
	".gemini/settings.json .cursor/hooks.json .github/hooks/ownproof.json .github/copilot/settings.json .github/copilot/settings.local.json"

// describePath fills in what policy is told about a use of a resolved path.
func (p place) describePath(kind checks.CapabilityKind, name string, c *action.Context) {
	c.InWorkTree = inside(name, p.root)
	switch kind {
	case checks.FSRead:
		return
	case checks.SecretRead:
		c.SigningKey = c.SigningKey || p.isSigningKey(name)
		return
	}
	removes := kind == checks.FSDelete || kind == checks.FSRename
	gate := slices.Concat(under(p.hooks, "pre-commit pre-merge-commit pre-push"), under(p.gitDir, "ownproof refs/remotes packed-refs"), []string{p.personal})
	settings := slices.Concat(under(p.root, agentHookFiles), under(p.home, agentHookFiles+" .gitconfig .config/git/config"), under(p.gitDir, "config"))
	c.WholeTree = c.WholeTree || removes && (holds(name, p.root, p.home) || strings.TrimSuffix(name, "/*") == p.home)
	c.BypassesGate = c.BypassesGate || inside(name, gate...) || same(name, p.hooks) && kind != checks.FSCreate || removes && !c.WholeTree && holds(name, gate...)
	c.ChangesGate = c.ChangesGate || same(name, settings...) || (removes || !strings.Contains(name, "*")) && p.callsOwnproof(name) ||
		removes && strings.HasPrefix(path.Base(name), "ownproof") && name == executable() ||
		removes && !c.WholeTree && (holds(name, settings...) || holds(name, under(p.root, ".husky/pre-commit .husky/pre-push")...))
}
