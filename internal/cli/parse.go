package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/peterbourgon/ff/v3/ffcli"

	"github.com/ownproof/ownproof/checks"
)

// invocation is a command line sorted into its parts.
type invocation struct {
	path  []*Command // from the root
	flags []string
	args  []string
}

func (in invocation) command() *Command { return in.path[len(in.path)-1] }

func (in invocation) name() string {
	names := make([]string, len(in.path))
	for i, command := range in.path {
		names[i] = command.Name
	}
	return strings.Join(names, " ")
}

// FlagSet returns c's own flags.
func (c *Command) FlagSet() *flag.FlagSet {
	fs := flag.NewFlagSet(c.Name, flag.ContinueOnError)
	fs.SetOutput(io.Discard)
	if c.Flags != nil {
		c.Flags(fs)
	}
	return fs
}

// CommonFlags returns the flags that every command has.
func CommonFlags() *flag.FlagSet { return (&Command{Flags: new(Env).declare}).FlagSet() }

// findFlag looks at the commands below c too, since a flag may come before its command.
func (c *Command) findFlag(name string) *flag.Flag {
	found := c.FlagSet().Lookup(name)
	for i := 0; found == nil && i < len(c.Sub); i++ {
		found = c.Sub[i].findFlag(name)
	}
	return found
}

func takesValue(f *flag.Flag) bool {
	if f == nil {
		return false
	}
	boolean, ok := f.Value.(interface{ IsBoolFlag() bool })
	return !ok || !boolean.IsBoolFlag()
}

// sortArgs moves flags ahead of arguments, because ff stops at the first argument.
func sortArgs(root *Command, args []string) invocation {
	in := invocation{path: []*Command{root}}
	for i := 0; i < len(args); i++ {
		arg, command := args[i], in.command()
		if arg == "--version" && len(in.path) == 1 {
			arg = "version"
		}
		sub := slices.IndexFunc(command.Sub, func(c *Command) bool { return c.Name == arg })
		switch {
		case arg == "--":
			in.args = append(in.args, args[i+1:]...)
			return in
		case len(arg) > 1 && arg[0] == '-':
			in.flags = append(in.flags, arg)
			name := strings.TrimLeft(arg, "-")
			if i+1 < len(args) && (takesValue(CommonFlags().Lookup(name)) || takesValue(command.findFlag(name))) {
				i++
				in.flags = append(in.flags, args[i])
			}
		case sub >= 0 && len(in.args) == 0:
			in.path = append(in.path, command.Sub[sub])
		case arg == "help" && len(in.path) == 1 && len(in.args) == 0:
			in.flags = append(in.flags, "--help")
		case command.Wraps:
			in.args = args[i:]
			return in
		default:
			in.args = append(in.args, arg)
		}
	}
	return in
}

// parse sets the flags. It returns [flag.ErrHelp] when help was asked for.
func (in invocation) parse(env *Env) error {
	command := in.command()
	fs := command.FlagSet()
	env.declare(fs)
	leaf := &ffcli.Command{
		Name: command.Name, FlagSet: fs,
		UsageFunc: func(*ffcli.Command) string { return "" },
		Exec:      func(context.Context, []string) error { return nil },
	}
	hint := fmt.Sprintf("run `%s --help`", in.name())
	switch err := leaf.Parse(in.flags); {
	case command.Run == nil && len(in.args) > 0:
		return checks.Failf(checks.Invalid, hint, "%s has no command %q", in.name(), in.args[0])
	case err != nil:
		return checks.Failf(checks.Invalid, hint, "%w", unwrapped(err))
	case command.Run == nil:
		return checks.Failf(checks.Invalid, hint, "%s needs a command: %s", in.name(), subNames(command))
	case len(in.args) < command.MinArgs:
		return checks.Failf(checks.Invalid, hint, "%s needs %s", in.name(), command.Args)
	case command.MaxArgs != Many && len(in.args) > max(command.MaxArgs, command.MinArgs):
		return checks.Failf(checks.Invalid, hint, "%s does not take the argument %q", in.name(), in.args[max(command.MaxArgs, command.MinArgs)])
	case !slices.Contains([]string{"", "auto", "always", "never"}, env.Color):
		return checks.Failf(checks.Invalid, hint, "--color is auto, always or never, not %q", env.Color)
	}
	return nil
}

func subNames(command *Command) string {
	names := make([]string, len(command.Sub))
	for i, sub := range command.Sub {
		names[i] = sub.Name
	}
	return strings.Join(names, ", ")
}

// unwrapped drops ff's "error parsing commandline arguments" from the flag package's message.
func unwrapped(err error) error {
	if wrapper, ok := err.(interface{ Unwrap() error }); ok {
		return wrapper.Unwrap()
	}
	return err
}

func (in invocation) help() string {
	command := in.command()
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\nUsage: %s", command.Summary, in.name())
	if command.Run == nil {
		b.WriteString(" COMMAND")
	}
	fmt.Fprintf(&b, "%s\n", strings.TrimRight(" [flags] "+command.Args, " "))
	if command.Help != "" {
		fmt.Fprintf(&b, "\n%s\n", strings.TrimSpace(command.Help))
	}
	if len(command.Sub) > 0 {
		b.WriteString("\nCommands:\n")
		for _, sub := range command.Sub {
			fmt.Fprintf(&b, "  %-12s %s\n", sub.Name, sub.Summary)
		}
	}
	b.WriteString("\nFlags:\n")
	describe := func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		if f.DefValue != "" && f.DefValue != "false" && f.DefValue != "0" && f.DefValue != "0s" {
			usage += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(&b, "  %-24s %s\n", FlagName(f)+" "+value, usage)
	}
	command.FlagSet().VisitAll(describe)
	CommonFlags().VisitAll(describe)
	return b.String()
}

// FlagName is the flag as users type it.
func FlagName(f *flag.Flag) string {
	if len(f.Name) == 1 {
		return "-" + f.Name
	}
	return "--" + f.Name
}
