package git

import (
	"bufio"
	"io"
	"strings"

	"github.com/ownproof/ownproof/checks"
)

// Update is one ref of a push. An id is all zeros where there is no such ref.
type Update struct {
	Ref      string          // on the receiving side
	Old, New checks.ObjectID // the sender need not have Old
	Source   string          // what the sender typed for New; it need not be a ref
}

// ParsePrePush reads what git gives a pre-push hook.
func ParsePrePush(input io.Reader) ([]Update, error) {
	return parseUpdates(input, 4, func(words []string) Update {
		// From the right, since `main@{1 day ago}` has spaces.
		n := len(words)
		return Update{Source: strings.Join(words[:n-3], " "), New: checks.ObjectID(words[n-3]), Ref: words[n-2], Old: checks.ObjectID(words[n-1])}
	})
}

// ParsePreReceive reads what git gives a pre-receive hook.
func ParsePreReceive(input io.Reader) ([]Update, error) {
	return parseUpdates(input, 3, func(words []string) Update {
		return Update{Old: checks.ObjectID(words[0]), New: checks.ObjectID(words[1]), Ref: strings.Join(words[2:], " ")}
	})
}

func parseUpdates(input io.Reader, leastWords int, parse func(words []string) Update) ([]Update, error) {
	var updates []Update
	lines := bufio.NewScanner(input)
	for lines.Scan() {
		if lines.Text() == "" {
			continue
		}
		var update Update
		// Only a plain space separates: a ref's name may hold other white space.
		if words := strings.Split(lines.Text(), " "); len(words) >= leastWords {
			update = parse(words)
		}
		if !isID(update.Old) || !isID(update.New) {
			return nil, checks.Failf(checks.Invalid, "pass on the hook's standard input as git gives it", "the hook got the line %q", lines.Text())
		}
		updates = append(updates, update)
	}
	return updates, lines.Err()
}

func isID(id checks.ObjectID) bool {
	return (len(id) == 40 || len(id) == 64) && strings.Trim(string(id), "0123456789abcdef") == ""
}
