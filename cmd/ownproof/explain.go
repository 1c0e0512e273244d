package main

import (
	"context"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/render"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name: "explain", Args: "[RULE]", MaxArgs: 1, Summary: "Say what a rule finds and how to mend it, or list the rules",
		Run: func(_ context.Context, _ *cli.Env, args []string) (cli.Reply, error) {
			if len(args) == 0 {
				return listRules(), nil
			}
			rule, found := engine.FindRule(args[0])
			if !found {
				return cli.Reply{}, checks.Failf(checks.Invalid, "`ownproof explain` lists the rules", "no rule has the id or name %q", args[0])
			}
			body := struct {
				Rule checks.Rule `json:"rule"`
			}{rule}
			return cli.Say(checks.Pass, body, func(p *render.Printer) {
				p.Linef("%s %s (%s)", render.Bold(rule.ID), rule.Name, rule.Severity)
				p.Block("", rule.Summary)
				for _, part := range [][2]string{{"Why", rule.Why}, {"Fix", rule.Fix}, {"Before", rule.Before}, {"After", rule.After}} {
					if part[1] != "" {
						p.Blank()
						p.Linef("%s", render.Bold(part[0]))
						p.Block("  ", part[1])
					}
				}
			}), nil
		},
	}
}

func listRules() cli.Reply {
	body := struct {
		Rules []checks.Rule `json:"rules"`
	}{engine.Catalogue()}
	return cli.Say(checks.Pass, body, func(p *render.Printer) {
		secrets := 0
		for _, rule := range body.Rules {
			if rule.ID.Family() == checks.FamilySecret && !p.Verbose {
				secrets++
				continue
			}
			p.Linef("%-20s %-8s %s", rule.ID, rule.Severity, rule.Summary)
		}
		if secrets > 0 {
			p.Linef("and %d OWNPROOF-SECRET-* rules, which --verbose lists", secrets)
		}
	})
}
