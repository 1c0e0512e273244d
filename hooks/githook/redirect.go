package githook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/safefile"
)

// The redirection is included at the end of the repository's config. So the user's own core.hooksPath
// stays as it is, and a tool that sets it again, as husky does on every install, does not undo ours.
const (
	includeKey     = "includeIf.gitdir:**.path"
	includeFile    = "ownproof/hooks.gitconfig"
	redirectSuffix = "/ownproof/hooks"
)

// earlierInForce is the [Name.shim] setting for a redirected hook. It asks git each time, since the user's folder can change.
const earlierInForce = `common=${0%` + redirectSuffix + `/*}; folder=$common/hooks
while IFS= read -r path; do
  case $path in "" | *` + redirectSuffix + `) ;; *) folder=$path ;; esac
done <<END
$(git config --type=path --get-all core.hooksPath)
END
earlier=$folder/${0##*/}`

func (s *site) redirectDir() string { return filepath.Join(s.layout.StateDir(), "hooks") }

func isRedirection(hooksPath string) bool { return strings.HasSuffix(hooksPath, redirectSuffix) }

func (s *site) isRedirected() bool { return isRedirection(s.config.Value("core.hookspath")) }

func (s *site) isIncluded() bool {
	return slices.ContainsFunc(s.config, func(setting git.Setting) bool {
		return strings.EqualFold(setting.Key, includeKey) && setting.Value == includeFile
	})
}

// forwarded lists the hooks that the user's folder may come to hold, and any others that it holds now.
// The rarer ones slow git down, or change what it does, just by existing.
func (s *site) forwarded() ([]string, error) {
	names := []string{
		"applypatch-msg", "pre-applypatch", "post-applypatch", "prepare-commit-msg", "commit-msg", "post-commit",
		"pre-rebase", "post-checkout", "post-merge", "post-rewrite", "pre-auto-gc", "sendemail-validate",
	}
	paths, err := s.repo.Line("config", "--type=path", "--get-all", "core.hooksPath")
	if err != nil && s.config.Value("core.hookspath") != "" {
		return nil, err
	}
	folder := s.defaultDir()
	for path := range strings.SplitSeq(paths, "\n") {
		if path == "" || isRedirection(path) {
			continue
		}
		if folder = path; !filepath.IsAbs(path) {
			folder = filepath.Join(s.layout.Root, path)
		}
	}
	present, _ := os.ReadDir(folder)
	for _, entry := range present {
		if name := entry.Name(); !entry.IsDir() && !strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	return names, nil
}

func (s *site) installRedirected(binary string) error {
	names, err := s.forwarded()
	if err != nil {
		return err
	}
	scripts := map[string][]byte{}
	for _, name := range names {
		scripts[name] = script(earlierInForce, `[ ! -x "$earlier" ] || exec "$earlier" "$@"`)
	}
	for _, n := range Names() {
		scripts[string(n)] = n.shim(binary, earlierInForce)
	}
	for name, script := range scripts {
		// lefthook installs into whichever folder is in force, and then runs Ownproof itself.
		if path := filepath.Join(s.redirectDir(), name); !isLefthooks(path) {
			if err := writeHook(path, script); err != nil {
				return err
			}
		}
	}
	// The main work tree gets a relative path, which still holds when the repository is moved or mounted elsewhere.
	absolute := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.ToSlash(s.redirectDir()))
	for _, file := range [][2]string{
		{includeFile + ".main", "[core]\nhooksPath = .git" + redirectSuffix + "\n"},
		{includeFile, "[core]\nhooksPath = \"" + absolute + "\"\n[includeIf \"gitdir:**/.git\"]\npath = " + filepath.Base(includeFile) + ".main\n"},
	} {
		if err := safefile.Write(filepath.Join(s.layout.CommonDir, file[0]), []byte(mark+file[1]), 0o644); err != nil {
			return err
		}
	}
	if !s.isRedirected() {
		if err := s.removeInclude(); err != nil { // something has been set after it
			return err
		}
		if _, err := s.repo.Run("config", "--local", "--add", includeKey, includeFile); err != nil {
			return err
		}
	}
	inForce, err := s.repo.Line("config", "core.hooksPath")
	if err == nil && !isRedirection(inForce) {
		err = checks.Failf(checks.Error, "move it to the repository's config, or call `ownproof hook` from the hooks there",
			"core.hooksPath is set to %s for this worktree or command, which overrides Ownproof's", inForce)
	}
	return err
}

func (s *site) removeInclude() (err error) {
	if s.isIncluded() {
		_, err = s.repo.Run("config", "--local", "--unset-all", includeKey, "^"+includeFile+"$")
	}
	return err
}

func (s *site) removeRedirected() error {
	if err := s.removeInclude(); err != nil {
		return err
	}
	for _, file := range []string{includeFile, includeFile + ".main"} {
		_ = os.Remove(filepath.Join(s.layout.CommonDir, file)) // nothing reads it any more
	}
	err := removeOurs(s.redirectDir())
	_ = os.Remove(s.redirectDir()) // unless another tool has put a hook there
	return err
}
