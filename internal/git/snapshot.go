package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ownproof/ownproof/checks"
)

// Snapshot is the work tree as a commit would record it. Its objects live in a
// temporary folder, so the repository and its index stay untouched.
type Snapshot struct {
	// Repo sees the snapshot's objects beside the repository's own. It closes with its parent.
	Repo *Repo
	// Head has only its Tree set. Pass it to Repo.Change.
	Head Commit
	// Untracked lists the files in the snapshot that the index does not have.
	Untracked []string
}

// Snapshot records every tracked file, and each untracked one that git does
// not ignore and that keep accepts. A nil keep accepts all.
func (r *Repo) Snapshot(keep func(path string) bool) (*Snapshot, error) {
	root, err := r.Root()
	if err != nil {
		return nil, err
	}
	scratch, err := r.scratchIndex(root)
	if err != nil {
		return nil, err
	}
	// These settings would let git trust a cached answer over the file, or write beside the real index.
	run := func(input []string, args ...string) ([]byte, error) {
		return scratch.RunInput(strings.NewReader(strings.Join(input, "\x00")), append([]string{
			"-c", "core.fsmonitor=", "-c", "core.ignoreStat=false", "-c", "core.splitIndex=false", "-c", "core.hooksPath=" + os.DevNull,
			"-c", "core.safecrlf=false", "-c", "core.looseCompression=0", "-c", "index.sparse=false",
		}, args...)...)
	}
	out, err := run(nil, "ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	var assumed, sparse, untracked []string
	for _, record := range fields(out) {
		switch tag, name := record[0], record[2:]; {
		case tag == '?':
			// A name that ends in a slash is another repository.
			if !strings.HasSuffix(name, "/") && (keep == nil || keep(name)) {
				untracked = append(untracked, name)
			}
		case tag == 'S' || tag == 's':
			if _, err := os.Lstat(filepath.Join(root, name)); err == nil {
				sparse, assumed = append(sparse, name), append(assumed, name)
			}
		case tag >= 'a':
			assumed = append(assumed, name)
		}
	}
	update := func(names []string, flags ...string) error {
		if len(names) == 0 {
			return nil
		}
		_, err := run(names, slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})...)
		return err
	}
	if err := errors.Join(update(assumed, "--no-assume-unchanged"), update(sparse, "--no-skip-worktree")); err != nil {
		return nil, err
	}
	if out, err = run(nil, "diff-files", "-z", "--name-only", "--ignore-submodules=dirty"); err != nil {
		return nil, err
	}
	if err := update(append(fields(out), untracked...), "--add", "--remove", "--replace"); err != nil {
		return nil, err
	}
	if out, err = run(nil, "write-tree", "--missing-ok"); err != nil {
		return nil, err
	}
	return &Snapshot{Repo: scratch, Head: Commit{Tree: checks.ObjectID(strings.TrimSpace(string(out)))}, Untracked: untracked}, nil
}

// scratchIndex returns a view of r with a copy of the index and a place of its own for new objects.
func (r *Repo) scratchIndex(root string) (*Repo, error) {
	layout, err := r.Layout()
	if err != nil {
		return nil, err
	}
	dir, err := r.tempDir()
	if err != nil {
		return nil, err
	}
	index := filepath.Join(dir, "index")
	if info, err := os.Stat(layout.Index); err == nil {
		data, err := os.ReadFile(layout.Index)
		if err != nil {
			return nil, err
		}
		// Git spots an edit made just after staging by the index's own time.
		if err := errors.Join(os.WriteFile(index, data, 0o600), os.Chtimes(index, info.ModTime(), info.ModTime())); err != nil {
			return nil, err
		}
	} else if !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return r.derive(root, append(slices.Clip(r.env), "GIT_DIR="+layout.GitDir, "GIT_WORK_TREE="+root, "GIT_INDEX_FILE="+index,
		"GIT_OBJECT_DIRECTORY="+dir, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+cQuote(layout.Objects))), nil
}

// cQuote keeps a path whole in a list that git splits at colons.
func cQuote(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path) + `"`
}

// Scratch returns an empty bare repository that reaches remotes as r does, with
// the same remotes, credentials and proxies. It closes, and vanishes, with r.
func (r *Repo) Scratch(objectFormat string) (*Repo, error) {
	config, err := r.Config()
	if err != nil {
		return nil, err
	}
	dir, err := r.tempDir()
	if err != nil {
		return nil, err
	}
	settings := "[core]\nbare = true\nrepositoryformatversion = 0\n"
	if objectFormat != "sha1" {
		settings += "repositoryformatversion = 1\n[extensions]\nobjectformat = " + objectFormat + "\n"
	}
	if err := errors.Join(
		os.Mkdir(filepath.Join(dir, "objects"), 0o700), os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), []byte(settings), 0o600),
	); err != nil {
		return nil, err
	}
	// All scopes go through the environment, because conditional includes do not apply to the new folder.
	env := append(ScrubbedEnv(), "GIT_DIR="+dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)
	count := 0
	for _, setting := range config {
		if reachesRemotes(setting.Key) {
			n := strconv.Itoa(count)
			env = append(env, "GIT_CONFIG_KEY_"+n+"="+setting.Key, "GIT_CONFIG_VALUE_"+n+"="+setting.Value)
			count++
		}
	}
	// Relative remote paths count from the top of the work tree.
	workDir := r.dir
	if layout, err := r.Layout(); err == nil && layout.Root != "" {
		workDir = layout.Root
	}
	return r.derive(workDir, append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))), nil
}

func reachesRemotes(key string) bool {
	section, _, _ := strings.Cut(key, ".")
	switch name := key[strings.LastIndexByte(key, '.')+1:]; section {
	case "http", "url", "credential", "protocol", "ssh", "safe":
		return true
	case "core":
		return slices.Contains([]string{"sshcommand", "askpass", "gitproxy"}, name)
	case "remote":
		return slices.Contains([]string{"url", "pushurl", "proxy", "uploadpack", "receivepack", "vcs"}, name)
	}
	return false
}

func (r *Repo) derive(dir string, env []string) *Repo {
	child := open(r.ctx, dir, env)
	r.onClose(child.Close)
	return child
}

func (r *Repo) tempDir() (string, error) {
	dir, err := os.MkdirTemp("", "ownproof-")
	if err != nil {
		return "", checks.Failf(checks.Error, "free some space, or point TMPDIR at a writable folder", "cannot make a temporary folder: %w", err)
	}
	r.onClose(func() { _ = os.RemoveAll(dir) })
	return dir, nil
}

func (r *Repo) onClose(undo func()) {
	r.objects.mu.Lock()
	defer r.objects.mu.Unlock()
	r.cleanup = append([]func(){undo}, r.cleanup...)
}
