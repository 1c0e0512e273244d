package main

import (
	"context"
	"flag"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

type diffReply struct {
	Against string `json:"against"`
	*engine.TrustDiff
}

func diffCommand() *cli.Command {
	var (
		request gate.Request
		name    string
		staged  bool
	)
	return &cli.Command{
		Name: "diff", Args: "[DIR]", MaxArgs: 1,
		Summary: "Show what agents and dependencies may newly do",
		Help:    "It compares the files on disk with a baseline, or with where this branch left its target.",
		Flags: func(fs *flag.FlagSet) {
			fs.StringVar(&name, "baseline", "", "compare DIR with the baseline `NAME`, or with a baseline's file")
			rangeFlags(fs, &request)
			fs.BoolVar(&staged, "staged", false, "judge what is staged instead of the files on disk")
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
			var reply diffReply
			err := setSource(&request, staged, !staged && request.Head == "")
			switch {
			case err != nil:
			case name != "" && (request.Base != "" || request.Source != gate.Worktree):
				err = cli.Usagef("--baseline compares the files on disk, and does not go with --base, --head or --staged")
			case name != "":
				reply, err = diffBaseline(ctx, env, name, cli.Arg(args, 0, "."))
			case len(args) > 0:
				err = cli.Usagef("DIR goes with --baseline; for another repository use -C DIR")
			default:
				reply, err = diffBase(ctx, env, request)
			}
			if err != nil {
				return cli.Reply{}, err
			}
			return cli.Say(reply.Verdict, reply, reply.print), nil
		},
	}
}

func diffBase(ctx context.Context, env *cli.Env, request gate.Request) (diffReply, error) {
	g, err := openGate(ctx, env)
	if err != nil {
		return diffReply{}, err
	}
	c, err := g.Load(request)
	if err != nil {
		return diffReply{}, err
	}
	diff, err := engine.DiffChange(c.Change, &c.Rules.Rules)
	return diffReply{c.Target.Name, diff}, err
}

func diffBaseline(ctx context.Context, env *cli.Env, name, dir string) (diffReply, error) {
	tree, store, err := openBaselines(ctx, dir)
	if err != nil {
		return diffReply{}, err
	}
	earlier, err := store.Load(name)
	if err != nil {
		return diffReply{}, err
	}
	g, err := openGate(ctx, env)
	if err != nil {
		return diffReply{}, err
	}
	// The folder is what is being judged, so its own rules have no say.
	rules, err := g.RulesIn(checks.EmptyTree{})
	if err != nil {
		return diffReply{}, err
	}
	diff, err := engine.DiffTrust(earlier.Trust, tree, &rules.Rules)
	return diffReply{"the baseline " + earlier.Name, diff}, err
}

func (r diffReply) print(p *render.Printer) {
	p.Findings(r.Findings)
	c, d := r.Capabilities, r.Dependencies
	outcome := render.Tally(r.Findings)
	if len(r.Findings)+len(c.Added)+len(c.Widened)+len(c.Narrowed)+len(c.Removed)+len(d.Added)+len(d.Removed)+len(d.Upgraded)+len(d.Downgraded)+len(d.Changed) == 0 {
		outcome = "the same powers and dependencies"
	}
	p.Linef("%s: against %s, %s", render.Verdict(r.Verdict), r.Against, outcome)
	p.Capabilities(c)
	p.Dependencies(d)
	if n := len(r.Suppressed); n > 0 {
		p.Row("suppressed", text.Count(n, "finding"))
	}
	p.Skipped(r.Skipped)
}
