package main

import (
	"cmp"
	"context"
	"flag"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/ledger/refs"
)

// receiver judges one push on a self-hosted server.
type receiver struct {
	*gate.Gate
	protect       cli.Strings
	defaultBranch string // its full ref, which may not exist yet
	updates       []git.Update
}

// received is the judgement of one ref.
type received struct {
	Ref     string         `json:"ref"`
	Verdict checks.Verdict `json:"verdict"`
	Stopped bool           `json:"stopped"`
	Report  *checks.Report `json:"report,omitempty"` // for a protected branch
	Scan    *checks.Result `json:"scan,omitempty"`   // for any other ref
	Refusal string         `json:"refusal,omitempty"`
}

func preReceiveCommand() *cli.Command {
	r := &receiver{}
	return &cli.Command{
		Name: "pre-receive", Summary: "Enforce the gate as a git server's pre-receive hook",
		Help: "A push to the default branch, to the config's target or to a --protect branch gets the whole evaluation.\n" +
			"Every other push is scanned for secrets.",
		Flags: func(fs *flag.FlagSet) {
			fs.Var(&r.protect, "protect", "also judge branches that match `GLOB`, such as release/* (repeatable)")
		},
		Run: func(ctx context.Context, env *cli.Env, _ []string) (reply cli.Reply, err error) {
			r.Gate = openGate(ctx, env)
			if r.updates, err = git.ParsePreReceive(os.Stdin); err != nil {
				return reply, err
			}
			if r.defaultBranch, err = r.findDefault(); err != nil {
				return reply, err
			}
			body := struct {
				Refs []received `json:"refs"`
			}{[]received{}}
			verdict, exit := checks.Pass, 0
			for _, update := range r.updates {
				ref, err := r.judge(update)
				if err != nil {
					return reply, err
				}
				body.Refs, verdict = append(body.Refs, ref), verdict.Worse(ref.Verdict)
				if ref.Stopped {
					exit = max(exit, ref.Verdict.ExitCode())
				}
			}
			return cli.Say(verdict, body, func(p *render.Printer) { printReceived(p, body.Refs) }).WithExit(exit), nil
		},
	}
}

// findDefault names the default branch. HEAD often names one that nobody ever
// pushes, as `git init --bare` left it; then it is a branch of a usual name.
func (r *receiver) findDefault() (string, error) {
	head, err := r.Repo.SymbolicRef("HEAD")
	if commit, lookupErr := r.Repo.Lookup(head); err != nil || lookupErr != nil || commit.Exists() {
		return head, cmp.Or(err, lookupErr)
	}
	settings, err := r.Repo.Config()
	if err != nil {
		return "", err
	}
	listed, err := r.Repo.Line("for-each-ref", "--format=%(refname)", "refs/heads/")
	branches := strings.Fields(listed)
	for _, update := range r.updates {
		if strings.HasPrefix(update.Ref, "refs/heads/") && listed == "" {
			branches = append(branches, update.Ref)
		}
	}
	if err != nil || len(branches) == 0 || slices.Contains(branches, head) {
		return head, err
	}
	for _, name := range gate.UsualDefaults(settings) {
		if slices.Contains(branches, "refs/heads/"+name) {
			return "refs/heads/" + name, nil
		}
	}
	return "", checks.Failf(checks.Invalid, "on the server, run `git symbolic-ref HEAD refs/heads/NAME` with the default branch's name",
		"the server's HEAD names %s, which does not exist, so nothing says which branch to guard", head)
}

func (r *receiver) judge(update git.Update) (received, error) {
	out := received{Ref: update.Ref, Verdict: checks.Pass}
	refuse := func(reason string) (received, error) {
		return received{Ref: update.Ref, Verdict: checks.Block, Stopped: true, Refusal: reason}, nil
	}
	if strings.HasPrefix(update.Ref, refs.MergedPrefix) && !git.IsZero(update.Old) {
		return refuse("an archive is never replaced or removed")
	}
	if git.IsZero(update.New) && update.Ref == r.defaultBranch {
		return refuse("the default branch holds the rules, and is never removed")
	}
	if git.IsZero(update.New) {
		return out, nil
	}
	head, err := r.Repo.Lookup(string(update.New))
	if err != nil {
		return out, err
	}
	if !head.Exists() {
		return refuse("it is not a commit, and cannot be checked")
	}
	main, err := r.Repo.Lookup(r.defaultBranch)
	if err != nil {
		return out, err
	}
	request := gate.Request{Head: string(head.ID), Base: string(main.ID), DefaultBranch: string(main.ID), Initial: !main.Exists()}
	if branch, isBranch := strings.CutPrefix(update.Ref, "refs/heads/"); isBranch && r.protects(branch, main) {
		if request.TargetBranch = branch; !git.IsZero(update.Old) {
			request.Base, request.Initial = string(update.Old), false
		}
		if main.Exists() {
			request.DefaultBranch = r.defaultBranch
		}
		if out.Report, err = r.evaluate(request); err == nil {
			out.Verdict, out.Stopped = out.Report.Verdict, out.Report.Verdict.AtLeast(checks.NeedsApproval)
		}
		return out, err
	}
	if strings.HasPrefix(update.Ref, refs.Prefix) && len(head.Parents) == 0 {
		return out, nil // evidence is verified when a change relies on it
	}
	ids, err := r.Repo.RevList(string(head.ID), "--not", "--branches", "--tags", "--")
	if err != nil {
		return out, err
	}
	scan, _, err := r.ScanHistory(request, gate.History{Commits: ids, Base: head, Head: head, Tag: update.New})
	if err == nil {
		out.Verdict, out.Stopped, out.Scan = scan.Verdict, scan.Verdict.AtLeast(checks.Block), &scan.Result
	}
	return out, err
}

func (r *receiver) protects(branch string, main git.Commit) bool {
	return "refs/heads/"+branch == r.defaultBranch || branch == r.ConfiguredTarget(main) || slices.ContainsFunc(r.protect, func(glob string) bool {
		matched, err := path.Match(glob, branch)
		return matched || err != nil // a bad pattern must not open anything
	})
}

// evaluate takes evidence from the refs that are here, and from those in this same push.
func (r *receiver) evaluate(request gate.Request) (*checks.Report, error) {
	c, err := r.Load(request)
	if err != nil {
		return nil, err
	}
	keys, err := c.Keys()
	if err != nil {
		return nil, err
	}
	var arriving []git.Ref
	for _, update := range r.updates {
		if !git.IsZero(update.New) {
			arriving = append(arriving, git.Ref{Name: update.Ref, ID: update.New})
		}
	}
	found, err := refs.Read(r.Repo, keys, arriving...)
	if err != nil {
		return nil, err
	}
	verified, err := c.Verify(found)
	if err != nil {
		return nil, err
	}
	return c.Judge(verified.Evidence)
}

func printReceived(p *render.Printer, list []received) {
	for _, ref := range list {
		switch {
		case ref.Refusal != "":
			p.Linef("%s: %s", ref.Ref, ref.Refusal)
		case ref.Verdict == checks.Pass:
		case ref.Report != nil:
			p.Report(ref.Report)
		default:
			p.Scan(ref.Verdict, *ref.Scan, 0, ref.Ref)
		}
		if ref.Stopped {
			p.Linef("ownproof-check: %s %s", render.Red("refused"), ref.Ref)
		}
	}
}
