package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/history"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

// audited is one merged change, in brief.
type audited struct {
	Commit   checks.ObjectID `json:"commit"`
	Base     checks.ObjectID `json:"base"`
	Commits  int             `json:"commits"`
	Subject  string          `json:"subject"`
	Verdict  checks.Verdict  `json:"verdict"`
	Recorded checks.Verdict  `json:"recorded_verdict,omitempty"`
	Risk     checks.Severity `json:"risk,omitempty"`
	// Evidence is "archived", "refs" or "none".
	Evidence string   `json:"evidence"`
	Signers  []string `json:"signers"`
	Problems []string `json:"problems,omitempty"`
}

func auditCommand() *cli.Command {
	var remote string
	shard, shards := 1, 1
	return &cli.Command{
		Name: "audit", Args: "RANGE", MinArgs: 1,
		Summary: "List the merged changes of a range with their evidence, and those with none",
		Help:    "Each change is judged by the rules and signers from just before it merged. The exit code is the worst verdict.",
		Flags: func(fs *flag.FlagSet) {
			fs.StringVar(&remote, "remote", "", "take evidence from `REMOTE` instead of the default branch's")
			fs.Func("shard", "audit only part `I/N`, counting from 1", func(value string) error {
				if _, err := fmt.Sscanf(value, "%d/%d\n", &shard, &shards); err != nil || shard < 1 || shard > shards {
					return fmt.Errorf("write it as 1/4 to 4/4")
				}
				return nil
			})
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
			defer env.Progress("auditing")()
			h, merges, err := mergesIn(openGate(ctx, env), args[0], remote)
			if err != nil {
				return cli.Reply{}, err
			}
			body := struct {
				Changes []audited `json:"changes"`
			}{[]audited{}}
			verdict := checks.Pass
			for i := shard - 1; i < len(merges); i += shards {
				change := audit(h, merges[i])
				if ctx.Err() != nil {
					return cli.Reply{}, ctx.Err()
				}
				body.Changes, verdict = append(body.Changes, change), verdict.Worse(change.Verdict)
			}
			return cli.Say(verdict, body, func(p *render.Printer) { printAudit(p, verdict, body.Changes) }), nil
		},
	}
}

func mergesIn(g *gate.Gate, span, remote string) (*history.History, []history.Merge, error) {
	line, err := g.Repo.Span(span, "--first-parent")
	if err != nil {
		return nil, nil, err
	}
	if layout, err := g.Repo.Layout(); err != nil {
		return nil, nil, err
	} else if layout.Shallow {
		return nil, nil, checks.Failf(checks.Error, "run `git fetch --unshallow`", "a shallow clone cannot be audited")
	}
	target, err := g.NamedTarget(gate.Request{}, git.Commit{})
	if err != nil {
		return nil, nil, err
	}
	h, err := history.Open(g, cmp.Or(remote, target.Remote), "")
	if err == nil {
		err = h.Prefetch()
	}
	if err != nil {
		return nil, nil, err
	}
	merges, err := h.Merges(line.IDs)
	return h, merges, err
}

// audit gives a change that cannot be checked that verdict, and goes on to the next.
func audit(h *history.History, merge history.Merge) audited {
	change := audited{
		Commit: merge.Head().ID, Base: merge.Base, Commits: len(merge.Commits),
		Subject: secrets.Redact(merge.Head().Subject()), Evidence: "none", Signers: []string{},
	}
	entry, err := h.Judge(merge)
	if err != nil {
		change.Verdict, change.Problems = checks.Error, []string{secrets.Redact(err.Error())}
		return change
	}
	change.Verdict, change.Recorded, change.Risk = entry.Verdict, entry.Recorded, entry.Report.Risk.Level
	for _, signature := range entry.Signatures {
		if change.Evidence = "refs"; !slices.Contains(change.Signers, signature.Signer.Name) {
			change.Signers = append(change.Signers, signature.Signer.Name)
		}
		if warning := signature.Revocation(); warning != "" {
			change.Problems = append(change.Problems, warning)
		}
	}
	if entry.Archived {
		change.Evidence = "archived"
	}
	for _, f := range entry.Report.Findings {
		if f.Stops() {
			change.Problems = append(change.Problems, string(f.Rule)+": "+f.Message)
		}
	}
	for _, rejection := range entry.Report.Rejected {
		change.Problems = append(change.Problems, "rejected evidence: "+rejection.Reason)
	}
	return change
}

func printAudit(p *render.Printer, verdict checks.Verdict, changes []audited) {
	without, stopped := 0, 0
	for _, change := range changes {
		evidence := "signed by " + strings.Join(change.Signers, ", ")
		if len(change.Signers) == 0 {
			evidence, without = "no evidence", without+1
		}
		if change.Verdict.AtLeast(checks.NeedsApproval) {
			stopped++
		}
		p.Linef("%s %s%s %-8s %s  %s", render.Cyan(change.Commit.Short()), render.Verdict(change.Verdict),
			strings.Repeat(" ", max(8-len(change.Verdict), 0)), change.Risk, text.Clip(change.Subject, 60), render.Dim("("+evidence+")"))
		p.Folded(len(change.Problems), 3, "           ", func(i int) { p.Linef("           %s", change.Problems[i]) })
	}
	p.Linef("%s: %s; %d without evidence, %d that would not pass", render.Verdict(verdict), text.Count(len(changes), "change"), without, stopped)
}
