package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/hooks/agenthook"
	"github.com/ownproof/ownproof/hooks/broker"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/gate"
)

func hookAgentCommand() *cli.Command {
	var name string
	return &cli.Command{
		Name: "agent", Args: "[AGENT]", MaxArgs: 1, Summary: "Answer a coding agent's tool hook, whose request is on stdin",
		Help: "It replies in the agent's own dialect, and exits 2 to stop a call. `ownproof agents install` wires it in.",
		Flags: func(fs *flag.FlagSet) {
			fs.StringVar(&name, "agent", "", "whose settings run the hook: `claude`, codex, gemini, cursor or copilot")
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
			answer := answerAgent(ctx, env, cli.Arg(args, 0, name))
			fmt.Fprint(os.Stdout, answer.Stdout)
			fmt.Fprint(os.Stderr, answer.Stderr)
			return cli.Exit(answer.Exit), nil
		},
	}
}

// answerAgent turns every failure into a refusal: after any other exit code most agents run the tool.
func answerAgent(ctx context.Context, env *cli.Env, name string) agenthook.Answer {
	wiring, known := agenthook.WiringOf(name)
	payload, err := agenthook.Read(os.Stdin, wiring.Agent)
	if name != "" && !known {
		err = cli.Usagef("there is no agent %q", name)
	}
	if err != nil {
		return payload.Refuse(err)
	}
	if !payload.IsBeforeTool() || payload.IsInert() {
		return payload.NoObjection()
	}
	return payload.Guard(ctx, func() agenthook.Answer { return decideForAgent(ctx, env, payload) })
}

func decideForAgent(ctx context.Context, env *cli.Env, payload agenthook.Payload) agenthook.Answer {
	var err error
	if dir := payload.Project(ctx); dir != "" {
		err = os.Chdir(dir)
	}
	g, openErr := openGate(ctx, env)
	if err = cmp.Or(err, openErr); err != nil {
		return payload.Refuse(err)
	}
	b, err := broker.Open(ctx, g, broker.Options{})
	if err != nil {
		return payload.Refuse(err)
	}
	return payload.Decide(b, func(how broker.Publication) string { return gateObjection(ctx, g, how) })
}

// gateObjection says what stops the current branch from being published, or returns "".
// What cannot be evaluated here is left to pre-push and the server, which stop on it.
func gateObjection(ctx context.Context, g *gate.Gate, how broker.Publication) string {
	m, err := local.Open(ctx, g)
	if err != nil {
		return ""
	}
	c, err := g.Load(gate.Request{})
	if err != nil {
		return ""
	}
	remotes, _ := m.Remotes(c) // without them only this user's evidence counts
	outcome, err := m.Judge(c, local.Lookup{Remotes: remotes})
	if err != nil {
		return ""
	}
	var stops []string
	for _, f := range outcome.Report.Findings {
		draft := how == broker.Push && f.Rule.Family() == checks.FamilyOwn && c.Rules.Ownership.Local == ownership.Warn
		if f.Effect == checks.EffectBlock && !draft && len(stops) < 3 {
			stops = append(stops, strings.TrimSuffix(f.Message, "."))
		}
	}
	return strings.Join(stops, "; ")
}
