package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"os"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/history"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/ledger/refs"
)

func verifyCommand() *cli.Command {
	var remote string
	return &cli.Command{
		Name: "verify", Args: "FILE|REV", MinArgs: 1,
		Summary: "Say who signed what, for a bundle file or for a commit",
		Help: "A merged commit is judged by the rules and signers from just before its merge, and keys that were\n" +
			"revoked since are flagged. Any other commit is judged against its target, as the server would.",
		Flags: func(fs *flag.FlagSet) {
			fs.StringVar(&remote, "remote", "", "take evidence from `REMOTE`; a URL needs no clone")
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
			defer env.Progress("verifying")()
			g, err := openGate(ctx, env)
			if err != nil {
				return cli.Reply{}, err
			}
			settings, err := g.Repo.Config()
			if err != nil {
				return cli.Reply{}, err
			}
			var defaultBranch string
			if remote != "" && !slices.Contains(settings.Remotes(), remote) {
				if g.Repo, defaultBranch, err = g.Repo.Mirror(remote); err != nil {
					return cli.Reply{}, err
				}
			}
			if info, err := os.Stat(args[0]); err == nil && !info.IsDir() || strings.HasSuffix(args[0], ".json") || strings.HasSuffix(args[0], "gz") {
				return verifyFile(g, args[0], defaultBranch)
			}
			return verifyRevision(g, args[0], remote, defaultBranch)
		},
	}
}

type verifiedFile struct {
	Signatures []history.Signature `json:"signatures"`
	Rejected   []checks.Rejection  `json:"rejected_evidence"`
	Notes      []string            `json:"notes,omitempty"`
}

func verifyFile(g *gate.Gate, path, defaultBranch string) (cli.Reply, error) {
	found, err := refs.ReadFile(path)
	if err != nil {
		return cli.Reply{}, err
	}
	c, err := g.Trusting(defaultBranch)
	if errors.Is(err, git.ErrNotRepository) {
		c, err = g.TrustingNobody()
	}
	if err != nil {
		return cli.Reply{}, err
	}
	verified, err := c.Verify(found)
	if err != nil {
		return cli.Reply{}, err
	}
	body := verifiedFile{Signatures: []history.Signature{}, Rejected: append([]checks.Rejection{}, verified.Rejected...)}
	verdict := checks.Pass
	for i, accepted := range verified.Accepted {
		signature := history.Describe(accepted.Verified, verified.Testimony[i], nil)
		body.Signatures = append(body.Signatures, signature)
		if signature.Signer.Standing == checks.Stranger {
			verdict = checks.Warn
		}
	}
	if len(body.Rejected) > 0 {
		verdict = checks.Unverified
	}
	if c.Rules.Signers == nil {
		body.Notes = append(body.Notes, "no signers file was at hand, so nothing says who holds the keys; run this in a clone, or with --remote URL")
	}
	return cli.Say(verdict, body, func(p *render.Printer) {
		for _, signature := range body.Signatures {
			signature.Print(p)
		}
		p.Linef("%s: %s verified, %d rejected", render.Verdict(verdict), text.Count(len(body.Signatures), "signature"), len(body.Rejected))
		for _, rejection := range body.Rejected {
			p.Row("rejected", rejection.Reason)
		}
		for _, note := range body.Notes {
			p.Row("note", note)
		}
	}), nil
}

func verifyRevision(g *gate.Gate, rev, remote, defaultBranch string) (cli.Reply, error) {
	commit, err := g.Repo.Resolve(rev)
	if err != nil {
		return cli.Reply{}, err
	}
	target, err := g.NamedTarget(gate.Request{DefaultBranch: defaultBranch}, git.Commit{})
	if err != nil {
		return cli.Reply{}, err
	}
	h, err := history.Open(g, cmp.Or(remote, target.Remote), defaultBranch)
	if err != nil {
		return cli.Reply{}, err
	}
	merge, merged, err := h.MergeOf(commit)
	if err != nil {
		return cli.Reply{}, err
	}
	var entry *history.Entry
	if merged {
		entry, err = h.Judge(merge)
	} else {
		entry, err = h.Evaluate(gate.Request{Head: string(commit.ID), DefaultBranch: defaultBranch})
	}
	if err != nil {
		return cli.Reply{}, err
	}
	if merged { // no command can change what was merged
		entry.Report.Next = nil
		for i := range entry.Report.Findings {
			entry.Report.Findings[i].Next = ""
		}
	}
	advice{Gate: g, request: gate.Request{Head: commit.ID.Short()}}.fit(entry.Report)
	body := struct {
		*history.Entry
		Merged bool `json:"merged"`
	}{entry, merged}
	return cli.Say(entry.Verdict, body, func(p *render.Printer) {
		p.Linef("%s %s", render.Cyan(entry.Commit.Short()), entry.Subject)
		for _, signature := range entry.Signatures {
			signature.Print(p)
		}
		if len(entry.Signatures) == 0 {
			p.Linef("nobody signed evidence for this change")
		}
		report := *entry.Report
		report.Verdict = entry.Verdict
		if entry.Recorded != "" {
			report.Notes = append(report.Notes, "the archive's unsigned report says "+string(entry.Recorded))
		}
		p.Blank()
		p.Report(&report)
	}), nil
}
