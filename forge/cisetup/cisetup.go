// Package cisetup writes the CI jobs that run the server check, and reports on
// how well they are guarded. It talks to no forge.
package cisetup

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/safefile"
)

// Forge is "github" or "gitlab".
type Forge string

// The forges.
const (
	GitHub Forge = "github"
	GitLab Forge = "gitlab"
)

// Options says what to set up.
type Options struct {
	Forge Forge
	// Tool is where Ownproof lives: GIT_URL@COMMIT, or on GitHub also OWNER/REPO@COMMIT.
	// When it is empty, the jobs read that from the CI variable OWNPROOF_TOOL.
	Tool string
	// Branch is the default branch.
	Branch string
	// Owner is the user or team that has to review changes to the gate, as CODEOWNERS names it.
	Owner string
	// Tests adds a job that runs the suites.
	Tests bool
}

// Validate refuses options from which no safe job can be written.
func (o Options) Validate() error {
	const example = "give --tool as GIT_URL@COMMIT, or on GitHub as OWNER/REPO@COMMIT"
	place, commit := splitTool(o.Tool)
	switch {
	case o.Forge != GitHub && o.Forge != GitLab:
		return checks.Failf(checks.Invalid, "give --ci github or --ci gitlab", "the forge is github or gitlab, not %q", o.Forge)
	case o.Owner != "" && (!strings.Contains(o.Owner, "@") || !only(o.Owner, "@/+")):
		return checks.Failf(checks.Invalid, "give --code-owner as @user, @org/team or an email address", "%q is not a code owner", o.Owner)
	case o.Tool == "":
		return nil
	case strings.Contains(place, "@"):
		return checks.Failf(checks.Invalid, example, "the tool's URL holds a user name or token, which would be committed")
	case !isCommit(commit):
		return checks.Failf(checks.Invalid, example, "--tool has to end in a full commit id: a branch or tag can be moved")
	case !only(place, ":/~%") || !isURL(place) && (o.Forge == GitLab || strings.Count(strings.Trim(place, "/."), "/") != 1 || !only(place, "/")):
		return checks.Failf(checks.Invalid, example, "a job cannot fetch the tool from %q", place)
	}
	return nil
}

func splitTool(tool string) (place, commit string) {
	at := strings.LastIndexByte(tool, '@')
	return tool[:max(at, 0)], tool[at+1:]
}

func isURL(place string) bool { return strings.Contains(place, "://") }

func isCommit(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// only reports whether s is made of the characters of a name, and extra.
func only(s, extra string) bool {
	return strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"+extra) == ""
}

// OwnerOf is the account that a remote's URL puts the repository under, as CODEOWNERS names it, or "".
func OwnerOf(remote string) string {
	_, rest, found := strings.Cut(remote, "://")
	if found {
		_, rest, _ = strings.Cut(rest, "/")
	} else if host, after, scp := strings.Cut(remote, ":"); scp && len(host) > 1 {
		rest = after
	}
	if owner := path.Dir(strings.Trim(rest, "/")); owner != "." && only(owner, "/") {
		return "@" + owner
	}
	return ""
}

// Result is what [Install] did, and what only a person can do.
type Result struct {
	Written []string `json:"written"`
	Steps   []string `json:"steps"`
}

// Install writes the jobs and the code-owner lines into the work tree at dir.
// It only adds: a file that is already there keeps every line.
func Install(dir string, options Options) (Result, error) {
	if err := options.Validate(); err != nil {
		return Result{}, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Result{}, err
	}
	defer root.Close()
	in := installer{root: root, Options: options}
	if options.Forge == GitHub {
		in.gitHub()
	} else {
		in.gitLab()
	}
	if options.Tool == "" {
		in.step("set the CI variable OWNPROOF_TOOL to GIT_URL@COMMIT, Ownproof's source and a full commit id; the jobs fail until then")
	}
	in.codeOwners()
	in.step(remedy(options.Forge))
	return in.Result, in.err
}

func remedy(forge Forge) string {
	if forge == GitHub {
		return "in the default branch's rules, require the check `ownproof` and review from code owners"
	}
	return `turn on "Pipelines must succeed" and code-owner approval, or keep the CI file in another project`
}

// installer stops at its first error.
type installer struct {
	Options
	Result
	root *os.Root
	err  error
}

func (in *installer) step(text string) { in.Steps = append(in.Steps, text) }

// read fails on a link that leaves the work tree, and so keeps the next write inside it.
func (in *installer) read(name string) (data []byte, found bool) {
	data, err := in.root.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && in.err == nil {
		in.err = err
	}
	return data, err == nil
}

func (in *installer) write(name, content string) {
	if in.err == nil {
		in.err = safefile.Write(filepath.Join(in.root.Name(), name), []byte(content), 0o644)
		in.Written = append(in.Written, name)
	}
}

// create writes a file unless there is one.
func (in *installer) create(name, content string) {
	if old, found := in.read(name); !found {
		in.write(name, content)
	} else if strings.ReplaceAll(string(old), "\r\n", "\n") != content {
		in.step(name + " was kept as it is; delete it and run this again to have it written anew")
	}
}

// insert adds lines after the first n lines of a file, in that file's line ending.
func insert(old string, n int, lines string) string {
	all := strings.SplitAfter(old, "\n")
	n = min(n, len(all))
	before := strings.Join(all[:n], "")
	if before != "" && !strings.HasSuffix(before, "\n") {
		lines = "\n" + lines
	}
	if strings.Contains(old, "\r\n") {
		lines = strings.ReplaceAll(lines, "\n", "\r\n")
	}
	return before + lines + strings.Join(all[n:], "")
}
