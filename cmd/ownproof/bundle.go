package main

import (
	"context"
	"flag"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/safefile"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/ledger/refs"
)

func bundleCommand() *cli.Command {
	var request gate.Request
	var path string
	return &cli.Command{
		Name: "bundle", Summary: "Sign this branch's evidence and write it to a file",
		Help: "A FILE that ends in .json gets your own Sigstore bundle, which cosign can verify. Any other name gets\n" +
			"a gzipped tar that also holds what other people signed for the change.",
		Flags: func(fs *flag.FlagSet) {
			rangeFlags(fs, &request)
			fs.StringVar(&path, "o", "", "write to `FILE`")
		},
		Run: func(ctx context.Context, env *cli.Env, _ []string) (cli.Reply, error) {
			if path == "" {
				return cli.Reply{}, cli.Usagef("bundle needs -o FILE")
			}
			m, c, err := loadCase(ctx, env, request)
			if err != nil {
				return cli.Reply{}, err
			}
			remotes, err := m.Remotes(c)
			if err != nil {
				return cli.Reply{}, err
			}
			outcome, err := m.Judge(c, local.Lookup{Remotes: remotes})
			if err != nil {
				return cli.Reply{}, err
			}
			own, err := m.Sign(ctx, c, outcome.Own)
			if err != nil {
				return cli.Reply{}, err
			}
			data, bundles := own.Data, []refs.File{own}
			if !strings.HasSuffix(path, ".json") {
				bundles = append(bundles, outcome.Others[:min(len(outcome.Others), refs.MaxPerKey-1)]...)
				if data, err = refs.Pack(bundles); err != nil {
					return cli.Reply{}, err
				}
			}
			if err := safefile.Write(path, data, 0o644); err != nil {
				return cli.Reply{}, err
			}
			body := struct {
				Path    string          `json:"path"`
				Commit  checks.ObjectID `json:"commit"`
				Bundles int             `json:"bundles"`
			}{path, c.Change.HeadID, len(bundles)}
			return cli.Say(checks.Pass, body, func(p *render.Printer) {
				p.Linef("Wrote %s for %s to %s; yours holds %s.", text.Count(len(bundles), "bundle"), body.Commit.Short(), path, render.Claims(outcome.Own))
			}), nil
		},
	}
}
