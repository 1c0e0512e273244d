package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

func allowCommand() *cli.Command {
	var reason string
	return &cli.Command{
		Name: "allow", Args: "FINGERPRINT…", MinArgs: 1, MaxArgs: cli.Many,
		Summary: "Mark a finding as a false alarm",
		Help:    "The suppression goes into " + config.Path + ". It needs a maintainer's approval to merge, and from then on the finding is silent.",
		Flags:   func(fs *flag.FlagSet) { fs.StringVar(&reason, "reason", "", "why this is a false alarm, as `TEXT`") },
		Run: func(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
			g, err := openGate(ctx, env)
			if err != nil {
				return cli.Reply{}, err
			}
			// A folder that `scan` was run on need not be a repository.
			root, err := g.Repo.RootOrDir()
			if err != nil {
				return cli.Reply{}, err
			}
			body := struct {
				Allowed []engine.Suppression `json:"allowed"`
			}{}
			for _, fingerprint := range args {
				suppression := engine.Suppression{Fingerprint: checks.Fingerprint(fingerprint), Reason: secrets.Redact(reason)}
				if err := suppression.Validate(); err != nil {
					return cli.Reply{}, checks.Failf(checks.Invalid, `copy the fingerprint from the finding, and give --reason "why"`, "%w", err)
				}
				body.Allowed = append(body.Allowed, suppression)
			}
			if err := addSuppressions(root, body.Allowed); err != nil {
				return cli.Reply{}, err
			}
			return cli.Say(checks.Pass, body, func(p *render.Printer) {
				p.Linef("Wrote %s to %s.", text.Count(len(args), "suppression"), config.Path)
				p.Next("git add " + config.Path)
			}), nil
		},
	}
}

// addSuppressions appends to the config, so that its comments and layout stay.
func addSuppressions(root string, suppressions []engine.Suppression) error {
	data, err := config.ReadFile(root, config.Path)
	if err != nil {
		return err
	}
	if data = text.Decode(data); len(data) == 0 {
		data = fmt.Appendf(nil, "version = %d\n", config.Format)
	}
	parsed, err := config.Parse(config.Path, data, config.DefaultPersonal())
	if err != nil {
		return err
	}
	var added []byte
	if !bytes.HasSuffix(data, []byte("\n")) {
		added = []byte("\n")
	}
	for _, suppression := range suppressions {
		if slices.ContainsFunc(parsed.Allow, func(s engine.Suppression) bool { return s.Fingerprint == suppression.Fingerprint }) {
			continue
		}
		table, err := toml.Marshal(suppression)
		if err != nil {
			return err
		}
		added = fmt.Appendf(added, "\n[[allow]]\n%s", table)
	}
	if bytes.Contains(data, []byte("\r\n")) {
		added = bytes.ReplaceAll(added, []byte("\n"), []byte("\r\n"))
	}
	data = append(data, added...)
	if _, err := config.Parse(config.Path, data, config.DefaultPersonal()); err != nil {
		return checks.Failf(checks.Invalid, "write the suppressions in the file as [[allow]] tables", "nothing was written: %w", err)
	}
	return config.WriteFile(root, config.Path, data)
}
