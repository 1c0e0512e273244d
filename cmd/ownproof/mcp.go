package main

import (
	"cmp"
	"context"
	"flag"
	"os"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/broker"
	"github.com/ownproof/ownproof/hooks/mcpproxy"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

func mcpCommand() *cli.Command {
	return &cli.Command{Name: "mcp", Summary: "Put policy between an agent and an MCP server", Sub: []*cli.Command{
		mcpProxyCommand(),
		{Name: "accept", Args: "NAME", MinArgs: 1, MaxArgs: 1, Summary: "Review how a server's tools changed, and pin the new ones", Run: acceptDrift},
	}}
}

type proxyFlags struct {
	name, url, listen string
	headers           cli.Strings
	broker            broker.Options
}

func mcpProxyCommand() *cli.Command {
	var f proxyFlags
	return &cli.Command{
		Name: "proxy", Args: "(-- COMMAND [ARG…] | --url URL)", MaxArgs: cli.Many, Wraps: true,
		Summary: "Relay to an MCP server: decide each call first, pin its tools, redact its results",
		Help:    "In the agent's MCP settings, put `ownproof mcp proxy --` before the server's command.",
		Flags: func(fs *flag.FlagSet) {
			fs.StringVar(&f.name, "name", "", "the server's `NAME` in policy, receipts and pins; by default its package, program or host")
			fs.StringVar(&f.url, "url", "", "reach the server at this streamable HTTP `URL`")
			fs.Var(&f.headers, "header", "send this `'Name: value'` to --url, with ${VARIABLE} expanded; may be repeated")
			fs.StringVar(&f.listen, "listen", "", "serve streamable HTTP on this loopback `[HOST:]PORT` instead of standard input and output")
			policyFlag(fs, &f.broker)
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
			proxy, err := f.newProxy(args)
			if err != nil {
				return cli.Reply{}, err
			} else if env.JSON && f.listen == "" {
				return cli.Reply{}, cli.Usagef("--json needs --listen: otherwise standard output belongs to the client")
			}
			if proxy.Broker, err = openBroker(ctx, env, f.broker); err != nil {
				return cli.Reply{}, err
			}
			if proxy.Log = env.Err; f.listen == "" {
				if err := proxy.ServeStdio(ctx, os.Stdin, os.Stdout); err != nil {
					return cli.Reply{}, err
				}
				return cli.Exit(0), nil
			}
			listener, err := mcpproxy.Listen(f.listen)
			if err != nil {
				return cli.Reply{}, err
			}
			// Only here is the terminal the proxy's own, and not the agent's.
			proxy.Ask = askOnTerminal(ctx, env)
			env.Err.Linef("ownproof: %s: listening on http://%s/mcp", proxy.Name, listener.Addr().String())
			return cli.Say(checks.Pass, struct{}{}, nil), proxy.Serve(ctx, listener)
		},
	}
}

func (f proxyFlags) newProxy(command mcpproxy.Command) (*mcpproxy.Proxy, error) {
	switch {
	case (f.url == "") == (len(command) == 0):
		return nil, cli.Usagef("name the server in one way: -- COMMAND, or --url URL")
	case strings.ContainsAny(f.name, "/ "):
		return nil, cli.Usagef("--name cannot hold a slash or a space, since policy sees a tool as NAME/tool")
	case f.url == "" && len(f.headers) > 0:
		return nil, cli.Usagef("--header needs --url")
	case f.url == "":
		return &mcpproxy.Proxy{Name: cmp.Or(f.name, command.Name()), Server: command}, nil
	}
	remote, err := mcpproxy.NewRemote(f.url, f.headers)
	if err != nil {
		return nil, err
	}
	return &mcpproxy.Proxy{Name: cmp.Or(f.name, remote.Name()), Server: remote}, nil
}

func acceptDrift(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
	g, err := openGate(ctx, env)
	if err != nil {
		return cli.Reply{}, err
	}
	ledger, err := broker.Ledger(g)
	if err != nil {
		return cli.Reply{}, err
	}
	drift, err := mcpproxy.PendingDrift(ledger, args[0])
	if err != nil {
		return cli.Reply{}, err
	}
	say := func(verdict checks.Verdict, line string) cli.Reply {
		return cli.Say(verdict, drift, func(p *render.Printer) { p.Linef("%s", line) })
	}
	terminal := env.Terminal()
	switch {
	case len(drift.Changes) == 0:
		return say(checks.Pass, "Nothing has changed since it was pinned."), nil
	case terminal == nil:
		return cli.Say(checks.NeedsApproval, drift, drift.Print),
			checks.Failf(checks.NeedsApproval, "a person has to run this command in their own terminal", "there is nobody to ask")
	}
	drift.Print(env.Err)
	if accepted, err := confirm(ctx, terminal, "Accept "+text.Count(len(drift.Changes), "change")+"?"); err != nil || !accepted {
		return say(checks.NeedsApproval, "Not accepted."), err
	}
	if err := drift.Accept(ledger); err != nil {
		return cli.Reply{}, err
	}
	return say(checks.Pass, "Accepted. A running proxy uses the new definitions from its next call."), nil
}
