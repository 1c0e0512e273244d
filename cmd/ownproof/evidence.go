package main

import (
	"context"
	"flag"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/history"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

func evidenceCommand() *cli.Command {
	return &cli.Command{
		Name: "evidence", Summary: "Send evidence to a remote, or remove what is stale there",
		Sub: []*cli.Command{evidencePushCommand(), evidencePruneCommand()},
	}
}

// chooseRemote returns the remote that was named, or else the push remote.
func chooseRemote(g *gate.Gate, named string) (string, error) {
	if named != "" {
		return named, nil
	}
	remote, err := g.PushRemote()
	if err == nil && remote == "" {
		err = checks.Failf(checks.Invalid, "name one with --remote", "this branch has no remote to push to")
	}
	return remote, err
}

func evidencePushCommand() *cli.Command {
	var request gate.Request
	var named string
	return &cli.Command{
		Name: "push", Summary: "Sign this branch's evidence and send it now",
		Flags: func(fs *flag.FlagSet) {
			rangeFlags(fs, &request)
			fs.StringVar(&named, "remote", "", "send it to `REMOTE`, a name or URL, instead of the push remote")
		},
		Run: func(ctx context.Context, env *cli.Env, _ []string) (cli.Reply, error) {
			m, c, err := loadCase(ctx, env, request)
			if err != nil {
				return cli.Reply{}, err
			}
			remote, err := chooseRemote(m.Gate, named)
			if err != nil {
				return cli.Reply{}, err
			}
			var delivery local.Delivery
			if delivery.Outcome, err = m.Judge(c, local.Lookup{}); err == nil && request.Head == "" {
				delivery.Branch, err = m.Repo.Branch()
			}
			if err != nil {
				return cli.Reply{}, err
			}
			names, err := m.PublishNow(ctx, remote, delivery)
			if err != nil {
				return cli.Reply{}, err
			}
			body := struct {
				Refs []string `json:"evidence_refs"`
			}{append([]string{}, names...)}
			return cli.Say(checks.Pass, body, func(p *render.Printer) {
				if len(names) == 0 {
					p.Linef("There is no evidence for this change to send; `ownproof check` says whether it needs any.")
				}
				printPublished(p, m, request, remote, names)
			}), nil
		},
	}
}

// printPublished also says how to have the server look again, since an evidence ref starts no job.
func printPublished(p *render.Printer, m *local.Machine, request gate.Request, remote string, names []string) {
	if len(names) == 0 {
		return
	}
	p.Linef("Sent the evidence to %s.", git.WithoutCredentials(remote))
	if request.Head == "" {
		if unpushed, _ := m.Repo.RevList("-1", "HEAD", "--not", "--remotes", "--"); len(unpushed) > 0 {
			p.Next("git push")
			return
		}
	}
	how := "rerun the Ownproof job in CI"
	switch urls, _ := m.Repo.PushURLs(remote); {
	case strings.Contains(urls[0], "github"):
		how += ": gh run rerun --failed"
	case strings.Contains(urls[0], "gitlab"):
		how += ": glab ci retry ownproof"
	}
	p.Next(how)
}

func evidencePruneCommand() *cli.Command {
	var named string
	var dryRun bool
	return &cli.Command{
		Name: "prune", Summary: "Remove the evidence of changes that are neither open nor merged",
		Help: "It keeps every archive under refs/ownproof/merged/, and the evidence of merged changes that have no archive.",
		Flags: func(fs *flag.FlagSet) {
			fs.StringVar(&named, "remote", "", "prune `REMOTE` instead of the push remote")
			fs.BoolVar(&dryRun, "dry-run", false, "only list the refs")
		},
		Run: func(ctx context.Context, env *cli.Env, _ []string) (cli.Reply, error) {
			defer env.Progress("pruning")()
			g, err := openGate(ctx, env)
			if err != nil {
				return cli.Reply{}, err
			}
			remote, err := chooseRemote(g, named)
			if err != nil {
				return cli.Reply{}, err
			}
			stale, err := history.Prune(g, remote, dryRun)
			if err != nil {
				return cli.Reply{}, err
			}
			body := struct {
				Stale   []string `json:"stale"`
				Removed bool     `json:"removed"`
			}{append([]string{}, stale...), !dryRun}
			return cli.Say(checks.Pass, body, func(p *render.Printer) {
				p.Folded(len(stale), 10, "", func(i int) { p.Linef("%s", stale[i]) })
				verb := "Removed"
				if dryRun {
					verb = "Would remove"
				}
				p.Linef("%s %s from %s.", verb, text.Count(len(stale), "stale ref"), git.WithoutCredentials(remote))
			}), nil
		},
	}
}
