package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/safefile"
)

// ReadFile returns the work tree's copy of one of the repository's files, or nil if there is none.
func ReadFile(root, path string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(root, filepath.FromSlash(path)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// WriteFile replaces the work tree's copy of one of the repository's files.
// It does not write through a link, which a clone could point anywhere.
func WriteFile(root, path string, data []byte) error {
	target := filepath.Join(root, filepath.FromSlash(path))
	for _, name := range []string{filepath.Dir(target), target} {
		if info, err := os.Lstat(name); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return checks.Failf(checks.Invalid, "replace the link with what it points to", "%s is a symbolic link", name)
		}
	}
	return safefile.Write(target, data, 0o644)
}

// EditSigners applies edit to the work tree's signers file, or to an empty one, and writes the result if it is valid.
func EditSigners(root string, edit func(*Signers) error) error {
	signers := &Signers{Header: Header{Version: Format}}
	data, err := ReadFile(root, SignersPath)
	if data != nil {
		signers, err = ParseSigners(SignersPath, data)
	}
	if err != nil {
		return err
	}
	if err := edit(signers); err != nil {
		return err
	}
	if problems := signers.problems(); len(problems) > 0 {
		return checks.Failf(checks.Invalid, "nothing was changed; enrol another maintainer, or use another name or key", "%w", errors.Join(problems...))
	}
	if data, err = signers.Marshal(); err != nil {
		return err
	}
	return WriteFile(root, SignersPath, data)
}
