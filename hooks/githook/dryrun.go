package githook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// isDryRun reports whether the `git push` above this process is a dry run. Nothing but its command line tells.
func isDryRun() bool {
	const mostAncestors = 12
	for pid, depth := os.Getppid(), 0; pid > 1 && depth < mostAncestors; depth++ {
		args, parent := processInfo(pid)
		if len(args) > 0 && strings.HasPrefix(strings.ToLower(filepath.Base(args[0])), "git") {
			if at := slices.Index(args, "push"); at >= 0 {
				return hasDryRunFlag(args[at+1:])
			}
		}
		pid = parent
	}
	return false
}

func hasDryRunFlag(args []string) (dry bool) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		switch arg := args[i]; {
		case slices.Contains([]string{"--repo", "--push-option", "--receive-pack", "--exec"}, arg):
			i++
		case abbreviates(arg, "--dr", "--dry-run"):
			dry = true
		case abbreviates(arg, "--no-dr", "--no-dry-run"):
			dry = false
		case strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--"):
			letters, value, hasOption := strings.Cut(arg, "o")
			dry = dry || strings.Contains(letters, "n")
			if hasOption && value == "" {
				i++
			}
		}
	}
	return dry
}

// abbreviates reports whether git takes arg for option.
func abbreviates(arg, shortest, option string) bool {
	return strings.HasPrefix(arg, shortest) && strings.HasPrefix(option, arg)
}
