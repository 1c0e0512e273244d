package cli

import (
	"context"
	"runtime"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/version"
)

// VersionCommand prints the version of a program.
func VersionCommand(program string) *Command {
	return &Command{
		Name: "version", Summary: "Print the version",
		Run: func(context.Context, *Env, []string) (Reply, error) {
			body := struct {
				Version  string `json:"version"`
				RuleSet  string `json:"rule_set"`
				Platform string `json:"platform"`
			}{version.Number, version.RuleSet, runtime.GOOS + "/" + runtime.GOARCH}
			return Say(checks.Pass, body, func(p *render.Printer) {
				p.Linef("%s %s (rule set %s, %s)", program, body.Version, body.RuleSet, body.Platform)
			}), nil
		},
	}
}
