package main

import (
	"context"
	"flag"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/hooks/baseline"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/folder"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

func baselineCommand() *cli.Command {
	return &cli.Command{
		Name: "baseline", Summary: "Record what a folder's agents may do, to compare with later",
		Sub: []*cli.Command{baselineCreateCommand(), baselineListCommand()},
	}
}

type baselineReply struct {
	Baseline baseline.Summary `json:"baseline"`
	File     string           `json:"file"`
	checks.Result
}

func baselineCreateCommand() *cli.Command {
	var (
		name  string
		force bool
	)
	return &cli.Command{
		Name: "create", Args: "[DIR]", MaxArgs: 1,
		Summary: "Record the folder as it is on disk",
		Help:    "A baseline holds no secret and no file's text. It is kept outside the folder's files.",
		Flags: func(fs *flag.FlagSet) {
			fs.StringVar(&name, "name", "", "call it `NAME`")
			fs.BoolVar(&force, "force", false, "replace a baseline of that name")
		},
		Run: func(ctx context.Context, _ *cli.Env, args []string) (cli.Reply, error) {
			if name == "" {
				return cli.Reply{}, cli.Usagef("give the baseline a --name")
			}
			tree, store, err := openBaselines(ctx, cli.Arg(args, 0, "."))
			if err != nil {
				return cli.Reply{}, err
			}
			trust, inventory, err := engine.TrustOf(tree)
			if err != nil {
				return cli.Reply{}, err
			}
			summary := baseline.Summary{Name: name, Created: time.Now().UTC().Truncate(time.Second), Artifacts: len(inventory.Artifacts)}
			reply := baselineReply{Baseline: summary, Result: inventory.Result}
			if reply.File, err = store.Save(baseline.Baseline{Summary: summary, Trust: trust}, force); err != nil {
				return cli.Reply{}, err
			}
			verdict := keepUnread(&reply.Result)
			return cli.Say(verdict, reply, func(p *render.Printer) {
				p.Findings(reply.Findings)
				p.Skipped(reply.Skipped)
				p.Linef("Recorded %s and %s as %s.", text.Count(summary.Artifacts, "agent artifact"), text.Count(len(trust.Components), "package"), name)
				next := "ownproof diff --baseline " + name
				if len(args) > 0 {
					next += " " + text.ShellWord(args[0])
				}
				p.Next(next)
			}), nil
		},
	}
}

type baselineListReply struct {
	Baselines []baseline.Summary `json:"baselines"`
	Skipped   []checks.Skip      `json:"skipped"`
}

func baselineListCommand() *cli.Command {
	return &cli.Command{
		Name: "list", Args: "[DIR]", MaxArgs: 1, Summary: "List the folder's baselines",
		Run: func(ctx context.Context, _ *cli.Env, args []string) (cli.Reply, error) {
			_, store, err := openBaselines(ctx, cli.Arg(args, 0, "."))
			if err != nil {
				return cli.Reply{}, err
			}
			var reply baselineListReply
			if reply.Baselines, reply.Skipped, err = store.List(); err != nil {
				return cli.Reply{}, err
			}
			verdict := checks.Pass
			if len(reply.Skipped) > 0 {
				verdict = checks.Warn
			}
			return cli.Say(verdict, reply, func(p *render.Printer) {
				for _, b := range reply.Baselines {
					p.Linef("%s  %s  %s", render.Bold(b.Name), b.Created.Local().Format(time.DateTime), text.Count(b.Artifacts, "agent artifact"))
				}
				if p.Skipped(reply.Skipped); len(reply.Baselines) == 0 {
					p.Linef("This folder has no baselines.")
					p.Next("ownproof baseline create --name NAME")
				}
			}), nil
		},
	}
}

func openBaselines(ctx context.Context, dir string) (*folder.Tree, baseline.Store, error) {
	tree, err := openProject(ctx, dir)
	if err != nil {
		return nil, baseline.Store{}, err
	}
	user, err := config.LoadUser()
	if err != nil {
		return nil, baseline.Store{}, err
	}
	store, err := baseline.Open(ctx, tree.Root(), user.Dir)
	return tree, store, err
}
