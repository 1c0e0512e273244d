package githook

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
)

// Update is one ref of a push. An id is all zeros where there is no such ref.
type Update struct {
	LocalRef  string // as typed: it need not be a ref
	Local     checks.ObjectID
	RemoteRef string
	Remote    checks.ObjectID // need not be in this repository
}

// ParseUpdates reads what git gives a pre-push hook.
func ParseUpdates(input io.Reader) ([]Update, error) {
	var updates []Update
	lines := bufio.NewScanner(input)
	for lines.Scan() {
		// From the right, since `main@{1 day ago}` has spaces.
		words := strings.Fields(lines.Text())
		n := len(words)
		if n == 0 {
			continue
		}
		if n < 4 || !isID(words[n-3]) || !isID(words[n-1]) {
			return nil, checks.Failf(checks.Invalid, "pass on the hook's standard input as git gives it", "pre-push got the line %q", lines.Text())
		}
		updates = append(updates, Update{
			LocalRef: strings.Join(words[:n-3], " "), Local: checks.ObjectID(words[n-3]),
			RemoteRef: words[n-2], Remote: checks.ObjectID(words[n-1]),
		})
	}
	return updates, lines.Err()
}

func isID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// FromFramework rebuilds a push from the variables of the pre-commit framework, which
// keeps the input to itself and reports only the first ref. It reports false outside it.
func FromFramework() (push Push, ok bool) {
	push = Push{Remote: os.Getenv("PRE_COMMIT_REMOTE_NAME"), URL: os.Getenv("PRE_COMMIT_REMOTE_URL")}
	local, remote := os.Getenv("PRE_COMMIT_LOCAL_BRANCH"), os.Getenv("PRE_COMMIT_REMOTE_BRANCH")
	push.Updates = []Update{{
		LocalRef: local, Local: checks.ObjectID(cmp.Or(os.Getenv("PRE_COMMIT_TO_REF"), local)),
		RemoteRef: remote, Remote: checks.ObjectID(os.Getenv("PRE_COMMIT_FROM_REF")),
	}}
	return push, push.URL != "" && local != "" && remote != ""
}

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
		case len(arg) >= len("--dr") && strings.HasPrefix("--dry-run", arg):
			dry = true
		case len(arg) >= len("--no-dr") && strings.HasPrefix("--no-dry-run", arg):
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
