// Package folder shows a folder on disk, in a git repository or not, as a [checks.Tree].
package folder

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/git"
)

// Tree is a folder. It never follows a symbolic link, and leaves out ".git" and
// what is not a file, such as sockets. Listed entries do not tell executables apart.
type Tree struct {
	// FollowLinks makes Find and Names see through links after all, as a user's own settings need.
	FollowLinks bool

	root    string
	ignored map[string]bool
	all     func() ([]checks.Entry, error)
}

// Open returns the whole of dir.
func Open(dir string) (*Tree, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(root)
	}
	if err != nil {
		return nil, checks.Failf(checks.Invalid, "name a folder that exists", "cannot open %s: %w", dir, err)
	}
	if !info.IsDir() {
		return nil, checks.Failf(checks.Invalid, "name the folder that holds it", "%s is not a folder", dir)
	}
	t := &Tree{root: root, ignored: map[string]bool{}}
	t.all = sync.OnceValues(func() ([]checks.Entry, error) { return t.walk("") })
	return t, nil
}

// Root is the folder's absolute path.
func (t *Tree) Root() string { return t.root }

// SkipIgnored leaves out of listings what git ignores, since that cannot be
// committed by accident, and returns it. Call it before the first listing.
// Outside a repository, or in a folder that is itself ignored, nothing is left out.
func (t *Tree) SkipIgnored(ctx context.Context) []checks.Skip {
	repo := git.OpenOther(ctx, t.root)
	defer repo.Close()
	// On any failure more is scanned, never less.
	out, err := repo.Run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil
	}
	var skipped []checks.Skip
	for name := range strings.SplitSeq(string(out), "\x00") {
		if name == "./" {
			return nil
		}
		if name != "" {
			skipped = append(skipped, checks.Skip{Path: name, Reason: "ignored by git"})
		}
	}
	for _, skip := range skipped {
		t.ignored[strings.TrimSuffix(skip.Path, "/")] = true
	}
	return skipped
}

func (t *Tree) native(name string) string { return filepath.Join(t.root, filepath.FromSlash(name)) }

// stat describes name, or returns nil if it is absent or lies behind a link.
func (t *Tree) stat(name string) (fs.FileInfo, error) {
	if !filepath.IsLocal(name) {
		return nil, nil
	}
	stat := os.Lstat
	if t.FollowLinks {
		stat = os.Stat
	}
	info, err := stat(t.native(name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, unreadable(err)
	}
	if parent := path.Dir(name); parent != "." {
		if above, err := t.stat(parent); above == nil || !above.IsDir() {
			return nil, err
		}
	}
	return info, nil
}

// Find implements [checks.Tree].
func (t *Tree) Find(name string) (checks.Entry, error) {
	info, err := t.stat(name)
	if info == nil {
		return checks.Entry{}, err
	}
	return entry(name, info.Mode()), nil
}

func entry(name string, mode fs.FileMode) checks.Entry {
	switch {
	case mode&fs.ModeSymlink != 0:
		return checks.Entry{Path: name, Mode: checks.ModeSymlink}
	case mode.IsRegular():
		return checks.Entry{Path: name, Mode: checks.ModeFile}
	}
	return checks.Entry{}
}

// Names returns what dir ("" for the top) holds, ignored files too, without reading the folders below it.
func (t *Tree) Names(dir string) ([]string, error) {
	if info, err := t.stat(path.Clean(dir)); info == nil || !info.IsDir() {
		return nil, err
	}
	children, err := os.ReadDir(t.native(dir))
	if err != nil {
		return nil, unreadable(err)
	}
	names := make([]string, len(children))
	for i, child := range children {
		names[i] = child.Name()
	}
	return names, nil
}

// List implements [checks.Tree].
func (t *Tree) List(dir string) ([]checks.Entry, error) {
	if dir == "" {
		return t.all()
	}
	if info, err := t.stat(dir); info == nil || !info.IsDir() {
		return nil, err
	}
	return t.walk(dir)
}

// walk reads the folders of each depth side by side.
func (t *Tree) walk(top string) ([]checks.Entry, error) {
	var files []checks.Entry
	for level := []string{top}; len(level) > 0; {
		found := make([][]fs.DirEntry, len(level))
		err := checks.Each(len(level), func(i int) error {
			dir, err := os.OpenFile(t.native(level[i]), readFlags, 0)
			if err != nil {
				return err
			}
			defer dir.Close()
			found[i], err = dir.ReadDir(-1)
			return err
		})
		if err != nil {
			return nil, unreadable(err)
		}
		var next []string
		for i, children := range found {
			for _, child := range children {
				name := path.Join(level[i], child.Name())
				if child.Name() == ".git" || t.ignored[name] {
					continue
				}
				if child.IsDir() {
					next = append(next, name)
				} else if e := entry(name, child.Type()); e.Exists() {
					files = append(files, e)
				}
			}
		}
		level = next
	}
	slices.SortFunc(files, func(a, b checks.Entry) int { return strings.Compare(a.Path, b.Path) })
	return files, nil
}

// Opening without blocking spares four system calls a file, and a hang on a named pipe.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

// Stream implements [checks.Tree].
func (t *Tree) Stream(e checks.Entry, read func(int64, io.Reader) error) error {
	if e.Mode == checks.ModeSymlink {
		target, err := os.Readlink(t.native(e.Path))
		if err != nil {
			return unreadable(err)
		}
		return read(int64(len(target)), strings.NewReader(filepath.ToSlash(target)))
	}
	file, err := os.OpenFile(t.native(e.Path), readFlags, 0)
	if err != nil {
		return unreadable(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return unreadable(err)
	}
	return read(info.Size(), io.LimitReader(file, info.Size()))
}

func unreadable(err error) error {
	return checks.Failf(checks.Error, "make it readable, or move it out of the folder", "cannot read: %w", err)
}
