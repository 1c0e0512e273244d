// Package githook installs Ownproof's git hooks beside whatever is already there, and does their work.
package githook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/internal/text"
)

// Name is a git hook.
type Name string

// The hooks that Ownproof uses. A clean merge runs PreMergeCommit in place of PreCommit.
const (
	PreCommit      Name = "pre-commit"
	PreMergeCommit Name = "pre-merge-commit"
	PrePush        Name = "pre-push"
)

// Names lists the hooks that Ownproof uses.
func Names() []Name { return []Name{PreCommit, PreMergeCommit, PrePush} }

const (
	// mark is in every file that is ours.
	mark    = "# Written by `ownproof init`; `ownproof uninstall` removes it.\n"
	heading = "#!/bin/sh\n" + mark
)

func isOurs(path string) bool {
	data, err := os.ReadFile(path)
	return err == nil && strings.HasPrefix(string(data), heading)
}

// isDraft recognises the temporary file that is left when the writing of a shim is killed.
func isDraft(file string) bool {
	name, serial, _ := strings.Cut(strings.TrimPrefix(file, "."), ".")
	serial = strings.TrimPrefix(serial, "legacy.")
	return file[0] == '.' && (name == keeperHook || slices.Contains(Names(), Name(name))) && serial != "" && strings.Trim(serial, "0123456789") == ""
}

func (n Name) entry() string {
	if n == PrePush {
		return "hook pre-push"
	}
	return "hook pre-commit"
}

// locate is shell that sets $ownproof or stops. Editors often run hooks with a bare PATH, hence the fallback.
func locate(fallback string) string {
	return `ownproof=ownproof; command -v ownproof >/dev/null 2>&1 || ownproof=` + text.ShellWord(filepath.ToSlash(fallback)) +
		`; command -v "$ownproof" >/dev/null 2>&1 || { echo "ownproof: this repository's git hook cannot find the ownproof program, ` +
		`so nothing was checked. Install it, or put it on PATH." >&2; exit 1; }`
}

func script(lines ...string) []byte {
	return []byte(heading + strings.Join(lines, "\n") + "\n")
}

// shim is a hook file that runs Ownproof and the hook that was there before. The shell in
// setting puts that one's path in $earlier, and git's common folder in $common. A commit's
// other hook goes first, since it may stage more; a push's goes last, since it may upload.
func (n Name) shim(binary, setting string) []byte {
	const chain = chainedVariable + `=1 "$earlier" "$@"`
	if n != PrePush {
		return script(setting, locate(binary), `[ ! -x "$earlier" ] || `+chain+` || exit`, `exec "$ownproof" `+n.entry())
	}
	return script(setting, locate(binary),
		`[ -x "$earlier" ] || [ -d "$common/lfs/objects" ] || exec "$ownproof" `+n.entry()+` "$@"`,
		`input=$(cat; echo .)`,
		`printf %s "${input%.}" | "$ownproof" `+n.entry()+` "$@" || exit`,
		`if [ -x "$earlier" ]; then`,
		`  printf %s "${input%.}" | `+chain,
		`elif command -v git-lfs >/dev/null 2>&1; then # it cannot install its hook while this file is here`,
		`  printf %s "${input%.}" | git lfs pre-push "$@"`,
		`fi`)
}
