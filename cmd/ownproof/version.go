package main

import (
	"context"
	"runtime"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/version"
)

func versionCommand() *cli.Command {
	return &cli.Command{
		Name: "version", Summary: "Print the version",
		Run: func(context.Context, *cli.Env, []string) (cli.Reply, error) {
			body := struct {
				Version  string `json:"version"`
				RuleSet  string `json:"rule_set"`
				Platform string `json:"platform"`
			}{version.Number, version.RuleSet, runtime.GOOS + "/" + runtime.GOARCH}
			return cli.Say(checks.Pass, body, func(p *render.Printer) {
				p.Linef("ownproof %s (rule set %s, %s)", body.Version, body.RuleSet, body.Platform)
			}), nil
		},
	}
}
