package githook

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/internal/git"
)

// Uninstall undoes [Install], by whichever methods it was done.
func Uninstall(repo *git.Repo) error {
	s, err := survey(repo)
	if err != nil {
		return err
	}
	var commands [][]string
	for _, n := range Names() {
		if s.config.Value(configuredSection(n)+".command") != "" {
			commands = append(commands, []string{"--remove-section", configuredSection(n)})
		}
	}
	earlier := s.config.Value(earlierPathKey)
	if s.isRedirected() && earlier != "" {
		commands = append(commands, []string{"core.hooksPath", earlier})
	} else if s.isRedirected() {
		commands = append(commands, []string{"--unset", "core.hooksPath"})
	}
	if earlier != "" {
		commands = append(commands, []string{"--unset", earlierPathKey})
	}
	for _, args := range commands {
		if _, err := repo.Run(append([]string{"config", "--local"}, args...)...); err != nil {
			return err
		}
	}
	err = errors.Join(s.removeFiles(), removeOurs(s.redirectDir()))
	if s.isHusky() {
		err = errors.Join(err, s.editHusky(func(_ Name, script string) string { return script }))
	}
	return err
}

func removeOurs(dir string) (err error) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); isOurs(path) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	_ = os.Remove(dir) // unless another tool has put a hook there
	return err
}

func (s *site) removeFiles() error {
	for _, n := range Names() {
		slot, earlier := s.slot(n), filepath.Join(s.earlierDir(), string(n))
		for _, path := range []string{slot, slot + ".old"} {
			if isOurs(path) {
				if err := os.Remove(path); err != nil {
					return err
				}
			}
		}
		_, taken := os.Lstat(slot)
		if _, err := os.Lstat(earlier); err == nil && taken != nil {
			if err := os.Rename(earlier, slot); err != nil {
				return err
			}
		}
	}
	entries, _ := os.ReadDir(s.earlierDir())
	for _, entry := range entries {
		path := filepath.Join(s.earlierDir(), entry.Name())
		if target, _ := os.Readlink(path); target == filepath.Join("..", "hooks", entry.Name()) {
			_ = os.Remove(path)
		}
	}
	_ = os.Remove(s.earlierDir()) // unless it still holds a hook that has lost its place to another
	return nil
}

// Inactive lists the hooks that would not run Ownproof.
func Inactive(repo *git.Repo) ([]Name, error) {
	s, err := survey(repo)
	if err != nil {
		return nil, err
	}
	version, err := repo.Version()
	if err != nil {
		return nil, err
	}
	// A hook manager's own config can run it too.
	var managed strings.Builder
	for _, name := range []string{"lefthook.yml", "lefthook.yaml", ".lefthook.yml", "lefthook-local.yml", ".pre-commit-config.yaml"} {
		data, _ := os.ReadFile(filepath.Join(s.layout.Root, name))
		managed.Write(data)
	}
	return slices.DeleteFunc(Names(), func(n Name) bool {
		path := filepath.Join(s.layout.Hooks, string(n))
		info, err := os.Stat(path)
		runs := err == nil && (info.Mode()&0o100 != 0 || filepath.Separator == '\\')
		return version >= configuredSince && s.config.Value(configuredSection(n)+".event") == string(n) ||
			runs && (isOurs(path) || contains(path, "ownproof hook") || s.slot(n) != path && isOurs(s.slot(n)) && s.layout.Hooks == s.defaultDir()) ||
			runs && s.isHusky() && contains(s.huskyScript(n), "ownproof hook") ||
			runs && (contains(path, "lefthook") || contains(path, "pre-commit.com")) && strings.Contains(managed.String(), "ownproof")
	}), nil
}
