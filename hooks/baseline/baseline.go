// Package baseline stores named snapshots of what a folder's agents may do and what it depends on.
package baseline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/safefile"
	"github.com/ownproof/ownproof/internal/text"
)

// Format names the layout of a baseline's file.
const Format = "ownproof-baseline/v1"

// MaxSize is the largest baseline that is read.
const MaxSize = 200 << 20

// Baseline is one snapshot.
type Baseline struct {
	Format string `json:"format"`
	Summary
	Trust engine.Trust `json:"trust"`
}

// Summary describes a baseline.
type Summary struct {
	Name      string    `json:"name"`
	Created   time.Time `json:"created"`
	Artifacts int       `json:"artifacts"`
}

// Store holds the baselines of one folder, outside that folder's own files.
type Store struct{ dir string }

// Open returns the store of the folder at the absolute path root: in the git
// directory if the folder is in a repository, and otherwise under userDir.
func Open(ctx context.Context, root, userDir string) (Store, error) {
	repo := git.OpenOther(ctx, root)
	defer repo.Close()
	if layout, err := repo.Layout(); err == nil && layout.Root != "" {
		if relative, err := filepath.Rel(layout.Root, root); err == nil {
			return storeFor(layout.StateDir(), relative), nil
		}
	}
	if userDir == "" {
		return Store{}, checks.Failf(checks.Error, "set HOME, or run `git init` in the folder", "there is nowhere to keep the baselines of %s", root)
	}
	return storeFor(userDir, root), nil
}

func storeFor(home, folder string) Store {
	return Store{filepath.Join(home, "baselines", checks.Sum("folder", filepath.ToSlash(folder)).Short())}
}

// Path returns the file that holds the baseline called name, or would.
func (s Store) Path(name string) (string, error) {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789._-"
	if name == "" || len(name) > 100 || name[0] == '.' || strings.Trim(strings.ToLower(name), allowed) != "" {
		return "", checks.Failf(checks.Invalid, "use up to 100 letters, digits, dots, hyphens and underscores, with no dot first", "%q cannot name a baseline", name)
	}
	return filepath.Join(s.dir, name+".json"), nil
}

// Save writes b and returns its file. It replaces a baseline of that name only if replace is set.
func (s Store) Save(b Baseline, replace bool) (string, error) {
	file, err := s.Path(b.Name)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(file); err == nil && !replace {
		return "", checks.Failf(checks.Invalid, "choose another name, or add --force to replace it", "there is already a baseline called %s", b.Name)
	}
	b.Format = Format
	data, err := json.Marshal(b)
	if err == nil {
		err = safefile.Write(file, append(data, '\n'), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("cannot write the baseline: %w", err)
	}
	return file, nil
}

// Load reads the baseline called name, or the file that name is a path to.
func (s Store) Load(name string) (*Baseline, error) {
	file, err := s.Path(name)
	if _, missing := os.Stat(file); strings.ContainsAny(name, `/\`) || missing != nil && strings.HasSuffix(name, ".json") {
		file, err = name, nil
	}
	if err != nil {
		return nil, err
	}
	b, err := Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, checks.Failf(checks.Invalid, "`ownproof baseline list` shows those of this folder", "there is no baseline called %s", name)
	}
	return b, err
}

// List describes the baselines in the order of their names. Those that cannot be read are listed as skipped.
func (s Store) List() (summaries []Summary, skipped []checks.Skip, err error) {
	files, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	summaries, skipped = []Summary{}, []checks.Skip{}
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), ".json") {
			continue
		}
		if b, err := Read(filepath.Join(s.dir, file.Name())); err != nil {
			skipped = append(skipped, checks.Skip{Path: file.Name(), Reason: err.Error()})
		} else {
			summaries = append(summaries, b.Summary)
		}
	}
	return summaries, skipped, err
}

// Read opens a baseline's file.
func Read(file string) (*Baseline, error) {
	const hint = "make it again with `ownproof baseline create --force`, from a state that you trust"
	if info, err := os.Stat(file); err == nil && info.Size() > MaxSize {
		return nil, checks.Failf(checks.Invalid, hint, "%s is larger than the limit of %d MB for a baseline", file, MaxSize>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var b Baseline
	err = json.Unmarshal(text.Decode(data), &b)
	switch {
	case b.Format != Format && strings.HasPrefix(b.Format, "ownproof-baseline/"):
		return nil, checks.Failf(checks.Invalid, "upgrade Ownproof", "%s has the format %s, and this version reads %s", file, b.Format, Format)
	case err != nil:
		return nil, checks.Failf(checks.Error, hint, "the baseline %s is damaged: %w", file, err)
	case b.Format != Format || slices.Contains(b.Trust.Components, nil):
		return nil, checks.Failf(checks.Invalid, hint, "%s is not a baseline", file)
	}
	return &b, nil
}
