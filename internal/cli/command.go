// Package cli runs the commands of both binaries: it parses flags wherever they
// stand, prints a reply as text or as one JSON document, and picks the exit code.
package cli

import (
	"context"
	"encoding/json"
	"flag"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/render"
)

// Command is a command, a group of them, or both.
type Command struct {
	Name    string
	Args    string // for the usage line, such as "[DIR]"
	Summary string
	Help    string // more for --help, if the summary is not enough
	// MinArgs and MaxArgs bound the arguments that are not flags. See [Many].
	MinArgs, MaxArgs int
	// Wraps marks a command whose arguments are another command line: flags end at the first of them.
	Wraps bool
	// Flags declares the command's own flags. It runs on every start, so it does nothing else.
	Flags func(*flag.FlagSet)
	// Run may return a reply and an error together; the reply's body is then still printed.
	Run func(ctx context.Context, env *Env, args []string) (Reply, error)
	Sub []*Command
}

// Many is the MaxArgs of a command that takes any number of arguments.
const Many = -1

// Reply is a command's result.
type Reply struct {
	verdict checks.Verdict
	exit    int
	body    func() ([]byte, error)
	text    func(*render.Printer)
	written bool
}

// Say replies with a verdict. Under --json the fields of body, a struct, join
// the envelope; otherwise text, which may be nil, prints the reply for a person.
func Say[Body any](verdict checks.Verdict, body Body, text func(*render.Printer)) Reply {
	return Reply{verdict: verdict, exit: verdict.ExitCode(), text: text, body: func() ([]byte, error) { return json.Marshal(body) }}
}

// WithExit replaces the verdict's exit code, as hooks do for a warning.
func (r Reply) WithExit(code int) Reply {
	r.exit = code
	return r
}

// Exit replies for a command that has written all its output itself, and prints nothing more.
func Exit(code int) Reply { return Reply{exit: code, written: true} }

// Usagef is the error for arguments that make no sense together.
func Usagef(format string, args ...any) error {
	return checks.Failf(checks.Invalid, "run the command with --help", format, args...)
}

// Arg returns args[i], or otherwise when there are not that many.
func Arg(args []string, i int, otherwise string) string {
	if i < len(args) {
		return args[i]
	}
	return otherwise
}

// Strings is a flag that can be given several times.
type Strings []string

func (s *Strings) String() string { return strings.Join(*s, ",") }

// Set implements [flag.Value].
func (s *Strings) Set(value string) error {
	*s = append(*s, value)
	return nil
}
