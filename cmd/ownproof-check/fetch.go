package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/render"
)

func fetchCommand() *cli.Command {
	return &cli.Command{
		Name: "fetch", Summary: "Fetch a CI job's change and print BASE..HEAD, for a job that runs the tests",
		Run: func(ctx context.Context, env *cli.Env, _ []string) (cli.Reply, error) {
			job := detectJob(env)
			if job.host == nil {
				return cli.Reply{}, cmp.Or(job.unnamed, cli.Usagef("this is not a GitHub or GitLab job"))
			}
			checkout, err := job.prepare(ctx, env, "", "", false)
			if err != nil {
				return cli.Reply{}, err
			}
			base, head := checkout.Range()
			base = cmp.Or(base, head)
			return cli.Say(checks.Pass, struct {
				Base string `json:"base"`
				Head string `json:"head"`
			}{base, head}, func(p *render.Printer) { p.Linef("%s..%s", base, head) }), errors.Join(job.setOutput("base", base), job.setOutput("head", head))
		},
	}
}
