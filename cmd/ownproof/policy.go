package main

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy"
	"github.com/ownproof/ownproof/checks/policy/action"
	"github.com/ownproof/ownproof/hooks/broker"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

func policyCommand() *cli.Command {
	return &cli.Command{Name: "policy", Summary: "Try, validate and answer the Cedar policy", Sub: []*cli.Command{
		policyCheckCommand(),
		{
			Name: "validate", Args: "[FILE…]", MaxArgs: cli.Many, Run: validatePolicy,
			Summary: "Check policy files against the schema; by default those in " + config.PolicyDir,
		},
		{Name: "schema", Summary: "Print the Cedar schema of findings and actions", Run: printSchema},
		{Name: "approve", Args: "ID", MinArgs: 1, MaxArgs: 1, Summary: "Let a call that was held go ahead once", Run: approveCall},
	}}
}

func policyCheckCommand() *cli.Command {
	var options broker.Options
	return &cli.Command{
		Name: "check", Args: "FILE", MinArgs: 1, MaxArgs: 1, Summary: "Explain what policy decides for a request, and run nothing",
		Help:  `FILE, or - for stdin, holds {"command": "git push -f"} or {"principal": …, "capability": …, "resource": …, "context": {…}}.`,
		Flags: func(fs *flag.FlagSet) { policyFlag(fs, &options) },
		Run: func(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
			b, err := openBroker(ctx, env, options)
			if err != nil {
				return cli.Reply{}, err
			}
			file := os.Stdin
			if args[0] != "-" {
				if file, err = os.Open(args[0]); err != nil {
					return cli.Reply{}, checks.Failf(checks.Invalid, "name a file that exists, or - for stdin", "%w", err)
				}
				defer file.Close()
			}
			call, err := b.ReadCall(file)
			if err != nil {
				return cli.Reply{}, checks.Failf(checks.Invalid, "see the format in `ownproof policy check --help`", "%s: %w", args[0], err)
			}
			body := struct {
				broker.Ruling
				Packs []string `json:"packs"`
			}{b.Preview(call), b.Policy.Packs}
			return cli.Say(body.Decision.Verdict(), body, func(p *render.Printer) { printPreview(p, body.Ruling, body.Packs) }), nil
		},
	}
}

func printPreview(p *render.Printer, r broker.Ruling, packs []string) {
	p.Linef("%s  %s", decisionStyle(r.Decision), r.Summary)
	for _, use := range r.Uses {
		p.Linef("  uses %s %s", render.Cyan(use.Kind), use.Resource)
	}
	if r.Opaque != "" {
		p.Linef("  not fully understood: %s", r.Opaque)
	}
	for _, reason := range r.Reasons {
		p.Linef("  %s by rule %s, for %s %s: %s", reason.Decision, render.Bold(reason.Rule), reason.Capability, reason.Resource, reason.Message)
	}
	p.Linef("  %s", render.Dim("request "+r.RequestDigest.Short()+", policy "+r.PolicyDigest.Short()+" ("+strings.Join(packs, ", ")+")"))
}

func decisionStyle(d action.Decision) render.Styled {
	switch d {
	case action.Deny:
		return render.Red(d)
	case action.Approval:
		return render.Yellow(d)
	}
	return render.Green(d)
}

func validatePolicy(ctx context.Context, env *cli.Env, files []string) (cli.Reply, error) {
	root := ""
	if len(files) == 0 {
		g, err := openGate(ctx, env)
		if err != nil {
			return cli.Reply{}, err
		}
		if root, err = g.Repo.Root(); err != nil {
			return cli.Reply{}, err
		}
		files, _ = doublestar.Glob(os.DirFS(root), config.PolicyDir+"/**/*.cedar") // the pattern is valid
	}
	sources := make([]policy.Source, len(files))
	for i, name := range files {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			return cli.Reply{}, checks.Failf(checks.Invalid, "name a policy file that can be read", "%w", err)
		}
		sources[i] = policy.Source{Path: name, Text: text.Decode(data)}
	}
	set, err := policy.Validate(sources...)
	if err != nil {
		return cli.Reply{}, err
	}
	body := struct {
		Files    []string `json:"files"`
		Findings int      `json:"finding_policies"`
		Actions  int      `json:"action_policies"`
	}{append([]string{}, files...), len(set.Findings), len(set.Actions)}
	return cli.Say(checks.Pass, body, func(p *render.Printer) {
		if len(files) == 0 {
			p.Linef("There are no files in %s, so only the built-in policy applies.", config.PolicyDir)
			return
		}
		p.Linef("%s %s, with %s about findings and %d about actions", render.Green("valid:"),
			text.Count(len(files), "file"), text.Count(body.Findings, "rule"), body.Actions)
	}), nil
}

func printSchema(context.Context, *cli.Env, []string) (cli.Reply, error) {
	body := struct {
		Schema string `json:"cedar_schema"`
	}{policy.Schema}
	return cli.Say(checks.Pass, body, func(p *render.Printer) { p.Block("", policy.Schema) }), nil
}

func approveCall(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
	ask := askOnTerminal(ctx, env)
	if ask == nil {
		return cli.Reply{}, checks.Failf(checks.NeedsApproval, "a person has to run this command in their own terminal", "there is nobody to ask")
	}
	b, err := openBroker(ctx, env, broker.Options{})
	if err != nil {
		return cli.Reply{}, err
	}
	held, err := b.FindHeld(args[0])
	if err != nil {
		return cli.Reply{}, err
	}
	if approved, err := ask(held); err != nil || !approved {
		return cli.Say(checks.Block, held, func(p *render.Printer) { p.Linef("Not approved.") }), err
	}
	if err := b.Grant(held); err != nil {
		return cli.Reply{}, err
	}
	return cli.Say(checks.Pass, held, func(p *render.Printer) {
		p.Linef("%s The same call may go ahead once in the next %.0f minutes.", render.Green("Approved."), broker.GrantLifetime.Minutes())
	}), nil
}
