package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/broker"
	"github.com/ownproof/ownproof/hooks/testrun"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/render"
)

func runCommand() *cli.Command {
	var (
		options broker.Options
		isolate bool
	)
	return &cli.Command{
		Name: "run", Args: "-- COMMAND [ARG…]", MinArgs: 1, MaxArgs: cli.Many, Wraps: true,
		Summary: "Run a command if policy allows it, and keep a receipt",
		Help: "Without --isolate this is not a sandbox: policy judges the command's text, and cannot see what it does once it runs.\n" +
			"It exits 1 if the command fails, 3 if policy stops it, and 5 if it cannot be isolated.",
		Flags: func(fs *flag.FlagSet) {
			isolateFlag(fs, &isolate)
			policyFlag(fs, &options)
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
			b, err := openBroker(ctx, env, options)
			if err != nil {
				return cli.Reply{}, err
			}
			cmd := exec.Command(args[0], args[1:]...)
			cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, env.ChildOutput(), os.Stderr
			ruling, err := b.Run(cmd, isolate, askOnTerminal(ctx, env))
			if ruling.Event == 0 {
				return cli.Reply{}, err
			}
			body := struct {
				broker.Ruling
				Enforcement string `json:"enforcement"`
			}{ruling, ruling.Enforcement()}
			if result := ruling.Result; err == nil && (result.ExitCode != 0 || result.Problem != "") {
				err = commandFailure(args[0], *result)
			}
			return cli.Say(checks.Pass, body, func(*render.Printer) {
				if env.Err.Verbose {
					env.Err.Linef("ownproof: %s, recorded as event %d; %s", ruling.Outcome, ruling.Event, body.Enforcement)
				}
			}), err
		},
	}
}

func commandFailure(program string, result broker.Result) error {
	if result.Problem == "" {
		return checks.Failf(checks.Error, "see the command's own output", "%s exited with status %d", program, result.ExitCode)
	}
	if _, err := exec.LookPath(program); err != nil {
		return checks.Failf(checks.Error, "check its name and PATH; for a line of shell, use `ownproof run -- sh -c LINE`", "%s did not start: %s", program, result.Problem)
	}
	return checks.Failf(checks.Error, "check the command, and the limits under [run] in `ownproof config show`", "%s did not finish: %s", program, result.Problem)
}

func isolateFlag(fs *flag.FlagSet, isolate *bool) {
	fs.BoolVar(isolate, "isolate", false, "run in a sandbox: writes only to the work tree, no network, no credential folders (Linux)")
}

// confiner isolates the suites of `ownproof test`.
func confiner(ctx context.Context, env *cli.Env, g *gate.Gate) (testrun.Confiner, error) {
	b, err := broker.Open(ctx, g, broker.Options{})
	return func(cmd *exec.Cmd, line string, folders ...string) (func() error, error) {
		return b.Confine(cmd, line, folders, askOnTerminal(ctx, env))
	}, err
}

func policyFlag(fs *flag.FlagSet, options *broker.Options) {
	fs.StringVar(&options.Policy, "policy", "", "apply these `PACKS`, separated by commas, besides the default one")
}

func openBroker(ctx context.Context, env *cli.Env, options broker.Options) (*broker.Broker, error) {
	g, err := openGate(ctx, env)
	if err != nil {
		return nil, err
	}
	return broker.Open(ctx, g, options)
}

// askOnTerminal returns the way to ask a person about a call, or nil if nobody is there.
func askOnTerminal(ctx context.Context, env *cli.Env) broker.Asker {
	terminal := env.Terminal()
	if terminal == nil {
		return nil
	}
	return func(ruling broker.Ruling) (bool, error) {
		env.Err.Linef("%s %s wants to run this once:", render.Yellow("approval needed:"), ruling.Principal)
		env.Err.Block("    ", ruling.Summary)
		env.Err.Linef("  because %s", ruling.Why())
		return confirm(ctx, terminal, "Allow it?")
	}
}

// confirm asks a question whose answer is no unless the person says yes.
func confirm(ctx context.Context, terminal *cli.Terminal, question string) (bool, error) {
	fmt.Fprint(terminal.Out, question+" [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(terminal.In).ReadString('\n') // no answer is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case line := <-answer:
		return line == "y" || line == "yes", nil
	}
}
