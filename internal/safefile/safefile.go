// Package safefile replaces files so that a kill or a full disk leaves the old content whole.
package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ownproof/ownproof/checks"
)

// Write puts data at path in one step, creating its folders. A file that is already
// there keeps its permissions, and a link keeps pointing at it; a new one gets perm.
func Write(path string, data []byte, perm fs.FileMode) error {
	if err := write(path, data, perm); err != nil {
		return checks.Failf(checks.Error, "make sure that its folder is writable and the disk has room", "cannot write %s: %w", path, err)
	}
	return nil
}

func write(path string, data []byte, perm fs.FileMode) error {
	// Whoever may read the file may enter its folder.
	if err := os.MkdirAll(filepath.Dir(path), perm|perm&0o444>>2); err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		perm = info.Mode().Perm()
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Sync(), draft.Close(), os.Chmod(draft.Name(), perm)); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}
