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
	for _, n := range Names() {
		if s.config.Value(configuredSection(n)+".command") != "" {
			if _, err := repo.Run("config", "--local", "--remove-section", configuredSection(n)); err != nil {
				return err
			}
		}
	}
	return errors.Join(s.removeRedirected(), s.removeFiles())
}

func removeOurs(dir string) (err error) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); isOurs(path) || isDraft(entry.Name()) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

func (s *site) removeFiles() error {
	// A link leads to a folder that is someone else's.
	if info, err := os.Lstat(s.defaultDir()); err != nil || !info.IsDir() {
		return s.leaveLefthook()
	}
	if err := errors.Join(s.leaveLefthook(), removeOurs(s.defaultDir())); err != nil {
		return err
	}
	for _, n := range Names() {
		slot, earlier := s.slot(n), filepath.Join(s.earlierDir(), string(n))
		switch {
		case exists(earlier) && !exists(slot):
			if err := os.Rename(earlier, slot); err != nil {
				return err
			}
		case isLefthooks(earlier):
			_ = os.Remove(earlier) // lefthook has written it anew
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
	return slices.DeleteFunc(Names(), func(n Name) bool {
		section := configuredSection(n)
		return s.fileRuns(n) ||
			version >= configuredSince && s.config.Value(section+".event") == string(n) && s.config.Value(section+".enabled") != "false"
	}), nil
}

// fileRuns reports whether git's hook file for n leads to Ownproof, perhaps through a manager's config.
func (s *site) fileRuns(n Name) bool {
	path := filepath.Join(s.layout.Hooks, string(n))
	if info, err := os.Stat(path); err != nil || info.Mode()&0o100 == 0 && filepath.Separator == '/' {
		return false
	}
	calls := func(path string) bool {
		return contains(path, "ownproof "+n.entry()) || contains(path, `"$ownproof" `+n.entry())
	}
	switch {
	case isLefthooks(path):
		return slices.ContainsFunc(append(s.lefthookConfigs("lefthook"), s.lefthookConfigs("lefthook-local")...), calls)
	case isFrameworks(path):
		id := "id: ownproof-" + strings.TrimPrefix(n.entry(), "hook pre-")
		return isOurs(path+".legacy") || contains(filepath.Join(s.layout.Root, ".pre-commit-config.yaml"), id)
	case strings.HasSuffix(filepath.ToSlash(s.layout.Hooks), ".husky/_"):
		return calls(filepath.Join(filepath.Dir(s.layout.Hooks), string(n)))
	}
	return calls(path)
}
