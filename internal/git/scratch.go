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

// Mirror copies the branches and tags at url into a scratch repository, and names its default branch.
func (r *Repo) Mirror(url string) (mirror *Repo, defaultBranch string, err error) {
	out, err := r.Run("ls-remote", "--symref", "--", url, "HEAD")
	if err != nil {
		return nil, "", err
	}
	words := strings.Fields(string(out)) // ref: NAME HEAD ID HEAD
	if len(words) < 5 || words[0] != "ref:" {
		return nil, "", checks.Failf(checks.Error, "check the URL", "%s has no default branch", WithoutCredentials(url))
	}
	format := "sha1"
	if len(words[3]) == 64 {
		format = "sha256"
	}
	if mirror, err = r.Scratch(format); err == nil {
		_, err = mirror.Run("fetch", "--quiet", "--no-auto-gc", "--", url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	}
	if err == nil {
		_, err = mirror.Run("symbolic-ref", "HEAD", words[1])
	}
	return mirror, words[1], err
}
