// Package githook installs Ownproof's git hooks beside whatever is already there, and does their work.
package githook

import (
	"fmt"
	"os"
	"path/filepath"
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

// mark is in every file that is wholly ours.
const mark = "# Written by `ownproof init`; `ownproof uninstall` removes it."

func isOurs(path string) bool {
	data, err := os.ReadFile(path)
	return err == nil && strings.HasPrefix(string(data), "#!/bin/sh\n"+mark)
}

func (n Name) entry() string {
	if n == PrePush {
		return `hook pre-push "$@"`
	}
	return "hook pre-commit"
}

// locate is shell that sets $ownproof or stops. Editors often run hooks with a bare PATH, hence the fallback.
func locate(fallback string) string {
	script := "ownproof=ownproof; "
	if fallback != "" {
		script += `command -v ownproof >/dev/null 2>&1 || ownproof=` + text.ShellWord(filepath.ToSlash(fallback)) + "; "
	}
	return script + `command -v "$ownproof" >/dev/null 2>&1 || { echo "ownproof: this repository's git hook cannot find the ownproof program, ` +
		`so nothing was checked. Install it, or put it on PATH." >&2; exit 1; }`
}

// shim is a hook file that runs Ownproof and, if there is one, the hook at
// earlier, a shell word. A commit's other hook goes first, since it may stage
// more; a push's goes last, since it may upload.
func (n Name) shim(binary, earlier string) []byte {
	lines := []string{"#!/bin/sh", mark, "earlier=" + earlier, locate(binary)}
	if n == PrePush {
		lines = append(lines,
			`[ -x "$earlier" ] || exec "$ownproof" `+n.entry(),
			`input=$(cat; echo .)`,
			`printf %s "${input%.}" | "$ownproof" `+n.entry()+` || exit`,
			`printf %s "${input%.}" | "$earlier" "$@"`)
	} else {
		lines = append(lines, `[ ! -x "$earlier" ] || "$earlier" "$@" || exit`, `exec "$ownproof" `+n.entry())
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}

// forwarder is a hook file that only runs the one at earlier.
func forwarder(earlier string) []byte {
	return fmt.Appendf(nil, "#!/bin/sh\n%s\nearlier=%s\n[ ! -x \"$earlier\" ] || exec \"$earlier\" \"$@\"\n", mark, earlier)
}

// The lines around our part of a script that is the user's.
const (
	blockStart = "# ownproof: start\n"
	blockEnd   = "# ownproof: end\n"
)

// block runs Ownproof from within another script, and leaves standard input as it found it.
func (n Name) block() string {
	script := locate("") + "\n"
	if n == PrePush {
		script += "ownproof_input=$(cat)\n" +
			`printf '%s\n' "$ownproof_input" | ownproof ` + n.entry() + " || exit\n" +
			"[ -z \"$ownproof_input\" ] || exec <<OWNPROOF\n$ownproof_input\nOWNPROOF\n"
	} else {
		script += "ownproof " + n.entry() + " || exit\n"
	}
	return blockStart + script + blockEnd
}

func withoutBlock(script string) string {
	before, rest, started := strings.Cut(script, blockStart)
	if _, after, ended := strings.Cut(rest, blockEnd); started && ended {
		return before + after
	}
	return script
}
