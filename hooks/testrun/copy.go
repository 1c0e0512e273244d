package testrun

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests"
)

// copier builds a copy of the work tree. It writes through an [os.Root], so no link leads it outside.
type copier struct {
	from string
	to   *os.Root
}

// copyTo copies the work tree to dir, with the base's version of each file in reverted.
// Installed dependencies are linked, not copied.
func (w *Workspace) copyTo(dir string, scope tests.Scope, reverted []*checks.File) error {
	to, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer to.Close()
	c, change := copier{from: w.layout.Root, to: to}, w.now.change
	files, err := w.filesToCopy(scope)
	if err != nil {
		return err
	}
	skipped := map[string]bool{}
	for _, f := range reverted {
		skipped[f.Path] = true
	}
	files = slices.DeleteFunc(files, func(file string) bool { return skipped[file] })
	if err := checks.Each(len(files), func(i int) error { return c.copy(files[i]) }); err != nil {
		return err
	}
	for _, f := range reverted {
		if err := c.restore(change.Base, f.Old); err != nil {
			return err
		}
	}
	for _, file := range files {
		if path.Base(file) == "package.json" {
			if err := c.linkModules(path.Join(path.Dir(file), "node_modules")); err != nil {
				return err
			}
		}
	}
	for _, venv := range []string{".venv", "venv", path.Join(scope.Dir, ".venv"), path.Join(scope.Dir, "venv")} {
		if _, err := os.Stat(filepath.Join(c.from, venv, "pyvenv.cfg")); err == nil {
			if err := errors.Join(to.RemoveAll(venv), c.link(venv, filepath.Join(c.from, venv))); err != nil {
				return err
			}
		}
	}
	return nil
}

// filesToCopy lists the snapshot's files, and the ignored programs among them, such as a generated version module.
func (w *Workspace) filesToCopy(scope tests.Scope) ([]string, error) {
	entries, err := w.now.change.Head.List("")
	if err != nil {
		return nil, err
	}
	ignored, err := w.now.snapshot.Repo.Run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	files := slices.DeleteFunc(strings.Split(string(ignored), "\x00"), func(file string) bool {
		return file == "" || strings.HasSuffix(file, "/") || !scope.IsProgram(file)
	})
	for _, e := range entries {
		files = append(files, e.Path)
	}
	return files, err
}

// copy copies a file, a link or a submodule's folder. A sparse checkout lacks some files.
func (c copier) copy(file string) error {
	return filepath.WalkDir(filepath.Join(c.from, file), func(full string, d fs.DirEntry, err error) error {
		name, _ := relative(c.from, full)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case d.IsDir() && d.Name() == ".git":
			return fs.SkipDir
		case d.Type() == fs.ModeSymlink:
			target, err := os.Readlink(full)
			if err != nil {
				return err
			}
			return c.link(name, c.redirect(target))
		case !d.Type().IsRegular() || d.Name() == ".git":
			return nil
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		content, err := os.Open(full)
		if err != nil {
			return err
		}
		defer content.Close()
		return c.write(name, info.Mode(), content)
	})
}

func (c copier) restore(tree checks.Tree, e checks.Entry) error {
	if !e.HasContent() {
		return nil
	}
	return tree.Stream(e, func(_ int64, content io.Reader) error {
		if e.Mode != checks.ModeSymlink {
			return c.write(e.Path, fs.FileMode(e.Mode), content)
		}
		target, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return c.link(e.Path, c.redirect(string(target)))
	})
}

// redirect turns an absolute path into the work tree into the same path in the copy.
func (c copier) redirect(target string) string {
	if rest, inside := relative(c.from, target); inside {
		return filepath.Join(c.to.Name(), rest)
	}
	return target
}

func (c copier) write(name string, mode fs.FileMode, content io.Reader) error {
	if err := c.to.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	f, err := c.to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}

func (c copier) link(name, target string) error {
	if err := c.to.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return c.to.Symlink(target, name)
}

// linkModules links each installed package on its own. Caches that tools keep
// in node_modules then land in the copy, and a workspace's packages are the copy's.
func (c copier) linkModules(dir string) error {
	entries, _ := os.ReadDir(filepath.Join(c.from, dir)) // nothing is installed there
	for _, e := range entries {
		name := path.Join(dir, e.Name())
		target, err := filepath.EvalSymlinks(filepath.Join(c.from, name))
		_, absent := c.to.Lstat(name)
		switch {
		case err != nil, absent == nil, e.Name()[0] == '.' && e.Name() != ".bin" && e.Name() != ".pnpm":
			continue
		case e.Name()[0] == '@':
			err = c.linkModules(name)
		case strings.Contains(strings.TrimPrefix(target, c.from), "node_modules"):
			err = c.link(name, target)
		default:
			err = c.link(name, c.redirect(target))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyEnv makes runners take the source from the copy at dir, and leave the linked dependencies alone.
func copyEnv(env []string, dir string) []string {
	// An editable install points at the work tree, unless the copy comes first.
	python := []string{dir, filepath.Join(dir, "src")}
	for _, setting := range env {
		if value, found := strings.CutPrefix(setting, "PYTHONPATH="); found && value != "" {
			python = append(python, value)
		}
	}
	return append(slices.Clone(env), "PYTHONPATH="+strings.Join(python, string(os.PathListSeparator)), "PYTHONDONTWRITEBYTECODE=1",
		"UV_NO_SYNC=1", "pnpm_config_verify_deps_before_run=false",
		"CARGO_TARGET_DIR="+filepath.Join(dir, "target"))
}
