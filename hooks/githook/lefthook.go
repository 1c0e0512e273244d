package githook

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/internal/safefile"
)

// lefthook renames our shims to "<hook>.old" whenever it is installed or its config changes, and refuses
// core.hooksPath. Before git 2.54 two things make up for that. The keeper, a hook that git runs whenever it
// writes the index in any worktree, puts the shims back in front. Until it has, lefthook's personal config runs Ownproof.
const (
	keeperHook    = "post-index-change"
	lefthookLocal = "lefthook-local.yml"
	// chainedVariable is set for the hook that a shim runs, so that lefthook does not run Ownproof again.
	chainedVariable = "OWNPROOF_CHAINED"
)

// The lines around our part of a file that is the user's.
const (
	blockStart = "# ownproof: start\n"
	blockEnd   = "# ownproof: end\n"
)

// lefthookConfigs finds the files with that stem, in each of lefthook's places and formats.
func (s *site) lefthookConfigs(stem string) (paths []string) {
	for _, prefix := range []string{"", ".", ".config/"} {
		for _, extension := range []string{".yml", ".yaml", ".json", ".jsonc", ".toml"} {
			if path := filepath.Join(s.layout.Root, prefix+stem+extension); exists(path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func isLefthooks(hook string) bool { return contains(hook, "call_lefthook") && !isOurs(hook) }

func (s *site) lefthookWrote(n Name) bool {
	return isLefthooks(filepath.Join(s.defaultDir(), string(n))) || isLefthooks(filepath.Join(s.earlierDir(), string(n)))
}

func (s *site) usesLefthook() bool {
	return len(s.lefthookConfigs("lefthook")) > 0 || slices.ContainsFunc(Names(), s.lefthookWrote)
}

func keeper() []byte {
	return script(
		`cd "${0%[/\\]*}" || exit 0`,
		fmt.Sprintf("for hook in %s %s %s; do", PreCommit, PreMergeCommit, PrePush),
		`  [ -f "$hook.old" ] && grep -q 'Written by .ownproof init' "$hook.old" && grep -qs call_lefthook "$hook" || continue`,
		`  earlier=../`+earlierFolder+`/$hook`,
		`  [ ! -e "$earlier" ] || grep -q call_lefthook "$earlier" || mv "$earlier" "$earlier.replaced"`,
		`  mkdir -p "${earlier%/*}" && cp -p "$hook" "$earlier.$$" && mv -f "$earlier.$$" "$earlier" && mv -f "$hook.old" "$hook"`,
		`done`)
}

// lefthookJob is the config that runs Ownproof from lefthook's hook n.
func (n Name) lefthookJob(binary string) string {
	run, settings := `[ -z "$`+chainedVariable+`" ] || exit 0; `+locate(binary)+`; "$ownproof" `+n.entry(), ""
	if n == PrePush {
		// Unless a job has files of its own, lefthook skips it when HEAD has nothing to push.
		run, settings = run+` '{1}' '{2}' # {files}`, "      files: ls -A\n      use_stdin: true\n"
	}
	return fmt.Sprintf("%s:\n  commands:\n    ownproof-local:\n%s      run: |-\n        %s\n", n, settings, run)
}

func (s *site) installKeeper() error {
	if path := filepath.Join(s.defaultDir(), keeperHook); !exists(path) || isOurs(path) {
		return writeHook(path, keeper())
	}
	return nil
}

// joinLefthook writes lefthook's personal config, unless the user has one.
func (s *site) joinLefthook(binary string) (notes []string, err error) {
	// A job for any other hook would make lefthook take that one, too.
	var jobs string
	shared := s.lefthookConfigs("lefthook")
	for _, n := range Names() {
		if s.lefthookWrote(n) || slices.ContainsFunc(shared, func(path string) bool { return contains(path, string(n)) }) {
			jobs += n.lefthookJob(binary)
		}
	}
	ours := filepath.Join(s.layout.Root, lefthookLocal)
	if slices.ContainsFunc(s.lefthookConfigs("lefthook-local"), func(path string) bool { return path != ours || !contains(path, blockStart) }) {
		return []string{"you have a lefthook-local config: add the lefthook snippet of docs/hooks.md to it, or a push straight after `lefthook install` goes unchecked"}, nil
	} else if jobs == "" {
		return nil, nil
	}
	if err := setBlock(s.excludeFile(), "/"+lefthookLocal+"\n"); err != nil {
		return nil, err
	}
	return []string{"wrote " + lefthookLocal + ", which git ignores, so that `lefthook install` leaves Ownproof on"}, setBlock(ours, jobs)
}

func (s *site) excludeFile() string { return filepath.Join(s.layout.CommonDir, "info", "exclude") }

// leaveLefthook undoes [site.joinLefthook] in every worktree.
func (s *site) leaveLefthook() error {
	if !contains(s.excludeFile(), blockStart) {
		return nil
	}
	worktrees, err := s.repo.Line("worktree", "list", "--porcelain")
	for line := range strings.SplitSeq(worktrees, "\n") {
		if root, isPath := strings.CutPrefix(line, "worktree "); isPath {
			err = errors.Join(err, setBlock(filepath.Join(root, lefthookLocal), ""))
		}
	}
	if err != nil {
		return err
	}
	return setBlock(s.excludeFile(), "")
}

// setBlock makes lines our part of a file, at its top. A file that is left empty is removed.
func setBlock(path, lines string) error {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	content := string(data)
	before, rest, started := strings.Cut(content, blockStart)
	if _, after, ended := strings.Cut(rest, blockEnd); started && ended {
		content = before + after
	}
	if lines != "" {
		content = blockStart + lines + blockEnd + content
	}
	switch content {
	case string(data):
		return nil
	case "":
		return os.Remove(path)
	}
	return safefile.Write(path, []byte(content), 0o644)
}
