package main

import (
	"context"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/hooks/setup"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/render"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Summary: "Check the hooks, rules, key, ledger and CI job",
		Run: func(ctx context.Context, env *cli.Env, _ []string) (cli.Reply, error) {
			m, err := openMachine(ctx, env)
			if err != nil {
				return cli.Reply{}, err
			}
			body := struct {
				Checks []setup.Diagnosis `json:"checks"`
			}{setup.Diagnose(ctx, m)}
			verdict := checks.Pass
			for i, d := range body.Checks {
				verdict, body.Checks[i].Message = verdict.Worse(d.Verdict), secrets.Redact(d.Message)
			}
			return cli.Say(verdict, body, func(p *render.Printer) {
				for _, d := range body.Checks {
					p.Linef("%s%s %-8s %s", render.Verdict(d.Verdict), strings.Repeat(" ", max(5-len(d.Verdict), 0)), d.Name, strings.ReplaceAll(d.Message, "\n", "; "))
					if d.Fix != "" {
						p.Linef("%14s %s", "next:", render.Bold(d.Fix))
					}
				}
			}), nil
		},
	}
}
