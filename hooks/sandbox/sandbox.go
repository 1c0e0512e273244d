// Package sandbox runs a command under Landlock, on Linux.
//
// The command starts as a second copy of this program, which restricts itself
// and then becomes the command. So every main that uses [New] begins with [Main].
package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/shell"
)

// Guard is one thing that the kernel enforces.
type Guard string

// The guards. The first two are always in force, and one of the next two unless the network is allowed.
const (
	Writes          Guard = "writes"           // only to the listed folders
	Credentials     Guard = "credentials"      // the hidden folders cannot be read
	PrivateNetwork  Guard = "private-network"  // a loopback of its own, and nothing else
	NoNetwork       Guard = "no-network"       // no internet socket can be made
	ReadOnlyGit     Guard = "read-only-git"    // hooks, settings and the ledger cannot be changed
	Signals         Guard = "signals"          // none to processes outside
	AbstractSockets Guard = "abstract-sockets" // none to processes outside
	UnixSockets     Guard = "unix-sockets"     // only those in the writable folders
)

// Spec is what a sandbox should allow. Paths are absolute.
type Spec struct {
	WorkTree string
	Writable []string // further folders; those that do not exist are left out
	Hidden   []string // besides the usual credential folders
	Network  bool
}

// Enforcement is what this kernel enforces for a sandbox. It goes into receipts.
type Enforcement struct {
	LandlockABI int      `json:"landlock_abi"`
	Guards      []Guard  `json:"enforced"`
	Unavailable []Guard  `json:"unavailable,omitempty"`
	Writable    []string `json:"writable"`
	Hidden      []string `json:"hidden"`
}

// plan tells the second copy what to set up. It sets up all of it, or fails.
type plan struct {
	Enforcement
	GitDir string `json:"git_dir"`
}

// Box is a sandbox that this machine has shown it can set up.
type Box struct {
	plan plan
	temp string
}

// helperName is the name under which the second copy runs.
const helperName = "ownproof-sandbox"

// Main returns at once, unless this process is the second copy.
func Main() {
	if len(os.Args) < 2 || os.Args[0] != helperName {
		return
	}
	var p plan
	err := json.Unmarshal([]byte(os.Args[1]), &p)
	if err == nil {
		err = enter(p, os.Args[2:])
	}
	if err == nil {
		os.Exit(0) // a trial, with no command
	}
	fmt.Fprintln(os.Stderr, "ownproof: cannot enter the sandbox:", err)
	os.Exit(checks.Unsupported.ExitCode())
}

func unsupportedf(format string, args ...any) error {
	return checks.Failf(checks.Unsupported, "run it without --isolate, or on Linux 6.2 or later with Landlock enabled",
		"cannot isolate the command: "+format, args...)
}

// New tries the sandbox out. Where it cannot be had, the error's verdict is unsupported. Close the Box after use.
func New(spec Spec) (*Box, error) {
	hidden := spec.Hidden
	for _, home := range homes() {
		for _, name := range shell.CredentialPaths() {
			hidden = append(hidden, filepath.Join(home, name))
		}
	}
	p := plan{GitDir: filepath.Join(spec.WorkTree, ".git")}
	p.Hidden = existing(hidden)
	p.Writable = existing(append([]string{spec.WorkTree}, spec.Writable...))
	for _, folder := range p.Writable {
		if i := slices.IndexFunc(p.Hidden, func(secret string) bool { return within(secret, folder) || within(folder, secret) }); i >= 0 {
			return nil, checks.Failf(checks.Unsupported, "run it in a project's own folder, and keep credentials out of `caches`",
				"cannot isolate the command: %s has to be writable and %s hidden", folder, p.Hidden[i])
		}
	}
	temp, err := os.MkdirTemp("", "ownproof-isolated-")
	if err != nil {
		return nil, err
	}
	b := &Box{plan: p, temp: temp}
	b.plan.Writable = append(b.plan.Writable, existing([]string{temp})...)
	if err := b.choose(spec.Network); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Enforcement says what is in force for the commands that b wraps.
func (b *Box) Enforcement() Enforcement { return b.plan.Enforcement }

// Close removes the private temporary folder.
func (b *Box) Close() { _ = os.RemoveAll(b.temp) }

// Wrap makes cmd run inside the sandbox. Call it last, just before cmd starts.
func (b *Box) Wrap(cmd *exec.Cmd) {
	env := slices.DeleteFunc(cmd.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "SSH_AUTH_SOCK=") })
	env = append(env, "TMPDIR="+b.temp, "TMP="+b.temp, "TEMP="+b.temp)
	// These tools fail without a cache that they can write to.
	cache, _ := os.UserCacheDir()
	for _, tool := range [][2]string{
		{"GOCACHE", filepath.Join(cache, "go-build")}, {"UV_CACHE_DIR", filepath.Join(cache, "uv")},
		{"npm_config_cache", filepath.Join(os.Getenv("HOME"), ".npm")},
	} {
		at := existing([]string{cmp.Or(os.Getenv(tool[0]), tool[1])})
		if len(at) == 0 || !slices.ContainsFunc(b.plan.Writable, func(folder string) bool { return within(at[0], folder) }) {
			env = append(env, tool[0]+"="+filepath.Join(b.temp, tool[0]))
		}
	}
	cmd.Env = env
	b.plan.wrap(cmd, append([]string{cmd.Path}, cmd.Args...))
}

// homes lists $HOME and the account's own home folder, so that changing the one does not expose the other.
func homes() []string {
	return slices.DeleteFunc([]string{os.Getenv("HOME"), accountHome()}, func(home string) bool { return home == "" })
}

// existing resolves the paths that exist, each once.
func existing(paths []string) (resolved []string) {
	for _, path := range paths {
		if actual, err := filepath.EvalSymlinks(path); path != "" && err == nil && !slices.Contains(resolved, actual) {
			resolved = append(resolved, actual)
		}
	}
	return resolved
}

func within(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
