package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/forge"
	"github.com/ownproof/ownproof/forge/output"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/ledger/bundle"
	"github.com/ownproof/ownproof/ledger/bundle/keyless"
	"github.com/ownproof/ownproof/ledger/refs"
)

func checkCommand() *cli.Command {
	r := &run{}
	return &cli.Command{
		Name: "ownproof-check", Summary: "Recompute a change's verdict from its commits, and verify its evidence.",
		Help: "In a GitHub or GitLab job it finds the change itself, and posts the result with the token in\n" +
			"OWNPROOF_TOKEN, if there is one. The exit code is the verdict, and needs no token.",
		Flags: func(fs *flag.FlagSet) {
			r.declare(fs)
			fs.BoolVar(&r.comment, "comment", false, "keep one comment on the request up to date")
		},
		Run: r.execute,
	}
}

func archiveCommand() *cli.Command {
	r := &run{archive: true}
	return &cli.Command{
		Name: "archive", Summary: "Check what a push merged, and keep its evidence under refs/ownproof/merged/",
		Flags: r.declare, Run: r.execute,
	}
}

// run is one check: its flags, then what it has found.
type run struct {
	base, head, reports, signKey string
	failOn                       string
	remotes, evidence, tests     cli.Strings
	comment, sign, archive       bool

	job
	countersigned []byte
	archived      []checks.ObjectID
	// problems are failures to post, sign or write a report. They never change the verdict.
	problems []error
}

func (r *run) declare(fs *flag.FlagSet) {
	fs.StringVar(&r.base, "base", "", "compare with `REV`, which also sets the rules")
	fs.StringVar(&r.head, "head", "", "judge `REV`")
	fs.Var(&r.remotes, "remote", "also look for evidence at `URL`, such as a fork (repeatable)")
	fs.Var(&r.evidence, "evidence", "also read evidence from `FILE`, as ownproof bundle writes it (repeatable)")
	fs.Var(&r.tests, "tests", "count the runs in `FILE`, the output of ownproof test --json, as made in CI (repeatable)")
	fs.StringVar(&r.failOn, "fail-on", "block", "the mildest `VERDICT` that fails: warn, block or never")
	fs.StringVar(&r.reports, "reports", "", "write JSON, SARIF, Markdown, Code Quality and JUnit reports to `DIR`")
	fs.BoolVar(&r.sign, "sign", false, "countersign the verdict with the job's Sigstore identity")
	fs.StringVar(&r.signKey, "sign-key", "", "countersign the verdict with the SSH key in `FILE`")
}

func (r *run) execute(ctx context.Context, env *cli.Env, _ []string) (cli.Reply, error) {
	r.job = detectJob(env)
	report, err := r.judge(ctx, env)
	if ctx.Err() != nil {
		return cli.Reply{}, ctx.Err()
	}
	if err == nil {
		report, err = concealed(report)
	}
	outcome := output.Outcome{Report: report, Stops: true}
	if err != nil {
		outcome.Verdict, outcome.Hint = checks.Classify(err)
		outcome.Report, outcome.Problem = nil, secrets.Redact(err.Error())
	} else {
		outcome.Verdict, outcome.Stops = report.Verdict, r.stops(report.Verdict)
	}
	r.publish(ctx, env, outcome)
	if err != nil {
		return cli.Reply{}, err
	}
	return r.reply(outcome), nil
}

// concealed masks a secret in any name that the report holds, such as a file's, before it reaches a forge.
func concealed(report *checks.Report) (*checks.Report, error) {
	document, err := json.MarshalIndent(report, "", "")
	if masked := secrets.Conceal(string(document)); err == nil && masked != string(document) {
		report = &checks.Report{Verdict: report.Verdict}
		err = json.Unmarshal([]byte(masked), report)
	}
	return report, err
}

func (r *run) stops(verdict checks.Verdict) bool {
	switch r.failOn {
	case "warn":
		return verdict.AtLeast(checks.Warn)
	case "never":
		// "Could not check" is no finding that one can choose to overlook.
		return verdict.AtLeast(checks.Unsupported)
	}
	return verdict.AtLeast(checks.NeedsApproval)
}

func (r *run) judge(ctx context.Context, env *cli.Env) (*checks.Report, error) {
	switch {
	case r.failOn != "warn" && r.failOn != "block" && r.failOn != "never":
		return nil, cli.Usagef("--fail-on is warn, block or never, not %q", r.failOn)
	case (r.sign || r.signKey != "") && r.reports == "" && r.host == nil && !r.archive:
		return nil, cli.Usagef("a countersignature needs somewhere to go: give --reports DIR")
	case r.archive && r.host == nil && r.base == "":
		return nil, cli.Usagef("outside a CI job, archive needs --base: the target's commit before the merge")
	}
	supplied, err := r.supplied()
	if err != nil {
		return nil, err
	}
	checkout, err := r.prepare(ctx, env, r.base, r.head, r.archive)
	if err != nil {
		return nil, err
	}
	if r.archive && r.base == "" && !checkout.Merged() {
		return nil, checks.Failf(checks.Invalid, "run it on pushes to the target branch", "this job's change is not merged, so there is nothing to archive")
	}
	all, err := checkout.Check(ctx, supplied)
	if err != nil {
		return nil, err
	}
	for _, judged := range all {
		r.countersign(ctx, judged)
		if r.archive {
			if err := r.keep(checkout, judged); err != nil {
				return nil, err
			}
		}
	}
	sum := forge.Sum(all)
	if len(all) == 1 && sum.Risk.Level.AtLeast(checks.Medium) {
		blast, notes := all[0].Case.BlastRadius()
		sum.BlastRadius, sum.Notes = blast, append(sum.Notes, notes...)
	}
	return sum, nil
}

func (r *run) supplied() (forge.Supplied, error) {
	supplied := forge.Supplied{Remotes: r.remotes}
	for _, path := range r.evidence {
		found, err := refs.ReadFile(path)
		if err != nil {
			return supplied, err
		}
		supplied.Files.Add(found)
	}
	for _, path := range r.tests {
		receipts, err := readReceipts(path)
		if err != nil {
			return supplied, checks.Failf(checks.Invalid, "give --tests the output of `ownproof test --json` or `ownproof test import --json`", "%s: %w", path, err)
		}
		supplied.Tests = append(supplied.Tests, receipts...)
	}
	return supplied, nil
}

// readReceipts finds none in the output of a run that could not start, which is then missing evidence.
func readReceipts(path string) (receipts []checks.TestReceipt, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var results struct {
		cli.Envelope
		Suites []struct{ Receipt checks.TestReceipt }
	}
	if err := json.NewDecoder(io.LimitReader(text.NewReader(file), bundle.MaxSize)).Decode(&results); err != nil {
		return nil, fmt.Errorf("not JSON of at most %d MB: %w", bundle.MaxSize>>20, err)
	} else if results.Schema != cli.Schema || results.Suites == nil && results.Error == nil {
		return nil, errors.New("it lists no suites")
	}
	for _, suite := range results.Suites {
		receipts = append(receipts, suite.Receipt)
	}
	return receipts, nil
}

func (r *run) countersign(ctx context.Context, judged forge.Judged) {
	var signer bundle.Signer
	var err error
	switch r.countersigned = nil; {
	case r.signKey != "":
		signer, err = bundle.Open(ctx, bundle.SigningSettings{Key: r.signKey}, ".")
	case r.sign:
		signer, err = judged.KeylessSigner(keyless.Sigstore{})
	default:
		return
	}
	if err == nil {
		r.countersigned, err = judged.Countersign(ctx, signer)
	}
	r.note("no countersignature", err)
}

func (r *run) note(what string, err error) {
	if err != nil {
		r.problems = append(r.problems, fmt.Errorf("%s: %w", what, err))
	}
}
