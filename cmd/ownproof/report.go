package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"os"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy/action"
	"github.com/ownproof/ownproof/hooks/broker"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/hooks/timeline"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/safefile"
	"github.com/ownproof/ownproof/ledger/bundle"
	"github.com/ownproof/ownproof/ledger/store"
)

// reportOptions holds the flags of `report`.
type reportOptions struct {
	timeline.Query
	change   gate.Request
	page     string
	evidence cli.Strings
	setAside bool
}

func reportCommand() *cli.Command {
	o := &reportOptions{}
	return &cli.Command{
		Name: "report", Summary: "Verify the ledger's chain, and show what happened", Run: o.run,
		Flags: func(fs *flag.FlagSet) {
			fs.StringVar(&o.page, "html", "", "write one page about this branch's change to `FILE`")
			rangeFlags(fs, &o.change)
			fs.IntVar(&o.Limit, "limit", 50, "list the latest `N` events; 0 for all")
			fs.StringVar(&o.Kind, "kind", "", "only events of this `KIND`, such as action, test or ownership")
			fs.Func("since", "only events of the last `DURATION`, such as 2h, or from a date, such as 2026-01-31", o.parseSince)
			fs.StringVar(&o.Decision, "decision", "", "only actions with this `DECISION`: allow, observe, approval or deny")
			fs.StringVar(&o.Principal, "agent", "", "only the actions of this `AGENT`")
			fs.StringVar(&o.Capability, "capability", "", "only actions that use this `CAPABILITY`, such as git.push, or any of git")
			fs.StringVar(&o.Branch, "branch", "", "only the actions made on this `BRANCH`")
			fs.Var(&o.evidence, "evidence", "also require the head that the bundle in `FILE` was signed at")
			fs.BoolVar(&o.setAside, "set-aside", false, "move a damaged ledger away, and start a new one that says so")
		},
	}
}

func (o *reportOptions) parseSince(value string) (err error) {
	if ago, err := time.ParseDuration(value); err == nil {
		o.Since = time.Now().Add(-ago)
		return nil
	}
	if o.Since, err = time.ParseInLocation(time.DateOnly, value, time.Local); err != nil {
		return errors.New("give a duration such as 2h, or a date such as 2026-01-31")
	}
	return nil
}

func (o *reportOptions) run(ctx context.Context, env *cli.Env, _ []string) (cli.Reply, error) {
	switch {
	case o.Decision != "" && action.Decision(o.Decision).Rank() < 0:
		return cli.Reply{}, cli.Usagef("--decision is allow, observe, approval or deny, not %q", o.Decision)
	case o.Limit < 0:
		return cli.Reply{}, cli.Usagef("--limit cannot be negative")
	case o.page == "" && o.change.Base+o.change.Head != "":
		return cli.Reply{}, cli.Usagef("--base and --head choose the change for --html")
	}
	defer env.Progress("verifying")()
	g, err := openGate(ctx, env)
	if err != nil {
		return cli.Reply{}, err
	}
	ledger, err := broker.Ledger(g)
	if err = cmp.Or(err, o.gather(g)); err != nil {
		return cli.Reply{}, err
	}
	t, err := timeline.Read(ledger, o.Query)
	if o.setAside && errors.Is(err, store.ErrDamaged) {
		if _, err = ledger.SetAside(err.Error()); err == nil {
			t, err = timeline.Read(ledger, timeline.Query{})
		}
	}
	if err != nil {
		return cli.Reply{}, err
	}
	if o.page == "" {
		return cli.Say(checks.Pass, t, t.Print), nil
	}
	if err := o.writePage(ctx, g, t); err != nil {
		return cli.Reply{}, err
	}
	return cli.Say(checks.Pass, t, func(p *render.Printer) { p.Linef("wrote %s", o.page) }), nil
}

// gather completes the query from the bundles and the repository, if there is one.
func (o *reportOptions) gather(g *gate.Gate) error {
	head, err := g.Repo.Lookup(cmp.Or(o.change.Head, "HEAD"))
	if err != nil && !errors.Is(err, git.ErrNotRepository) {
		return err
	}
	tree := g.Repo.Tree(head.Tree)
	for _, name := range o.evidence {
		data, err := os.ReadFile(name)
		if err != nil {
			return checks.Failf(checks.Invalid, "give --evidence a file that `ownproof bundle` wrote", "%w", err)
		}
		root, _ := checks.ReadPath(tree, bundle.TrustedRootPath, bundle.MaxSize) // only a keyless bundle needs it, and then says so
		verified, err := bundle.Verify(data, bundle.Trust{Root: root, Keyless: g.Keyless})
		if err != nil {
			return err
		}
		if verified.LedgerHead == "" {
			return checks.Failf(checks.Invalid, "give --evidence a bundle that was signed on this machine", "%s names no ledger head", name)
		}
		o.Signed = append(o.Signed, verified.LedgerHead)
	}
	if o.page != "" && o.Branch == "" {
		if o.Branch = o.change.Head; o.Branch == "" || o.Branch == "HEAD" {
			o.Branch, _ = g.Repo.Branch() // with none, the actions of every branch are shown
		}
	}
	o.Powers, err = timeline.Powers(tree)
	return err
}

func (o *reportOptions) writePage(ctx context.Context, g *gate.Gate, t *timeline.Timeline) error {
	m, err := local.Open(ctx, g)
	if err != nil {
		return err
	}
	c, err := g.Load(o.change)
	if err != nil {
		return err
	}
	remotes, err := m.Remotes(c)
	if err != nil {
		return err
	}
	outcome, err := m.Judge(c, local.Lookup{Remotes: remotes})
	if err != nil {
		return err
	}
	return safefile.Write(o.page, t.Page(cmp.Or(o.Branch, outcome.Report.Head.Short()), outcome.Report), 0o644)
}
