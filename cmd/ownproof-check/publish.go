package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/forge"
	"github.com/ownproof/ownproof/forge/output"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/version"
	"github.com/ownproof/ownproof/ledger/refs"
)

// publishTimeout bounds all the waiting for a forge's API.
const publishTimeout = 5 * time.Minute

// body is the JSON of a check.
type body struct {
	*checks.Report
	Error       *cli.Problem      `json:"error,omitempty"`
	ToolVersion string            `json:"tool_version"`
	Archived    []checks.ObjectID `json:"archived,omitempty"`
	Unpublished []string          `json:"unpublished,omitempty"`
}

func exitCode(outcome output.Outcome) int {
	if !outcome.Stops {
		return 0
	}
	return outcome.Verdict.ExitCode()
}

func (r *run) reply(outcome output.Outcome) cli.Reply {
	doc := body{Report: outcome.Report, ToolVersion: version.Number, Archived: r.archived}
	if outcome.Report == nil {
		doc.Error = &cli.Problem{Message: outcome.Problem, Hint: outcome.Hint}
	}
	for _, problem := range r.problems {
		doc.Unpublished = append(doc.Unpublished, secrets.Redact(problem.Error()))
	}
	return cli.Say(outcome.Verdict, doc, func(p *render.Printer) {
		p.Report(outcome.Report)
		for _, commit := range r.archived {
			p.Linef("archived as %s", refs.MergedKey(commit))
		}
	}).WithExit(exitCode(outcome))
}

// keep archives one merged change with its report and countersignature.
func (r *run) keep(checkout *forge.Checkout, judged forge.Judged) error {
	report, err := cli.Say(judged.Report.Verdict, body{Report: judged.Report, ToolVersion: version.Number}, nil).Document()
	if err != nil {
		return err
	}
	files := []refs.File{{Name: "report.json", Data: report}}
	if r.countersigned != nil {
		files = append(files, refs.BundleFile(r.countersigned))
	}
	written, err := checkout.Archive(judged, files...)
	if written {
		r.archived = append(r.archived, judged.Report.Head)
	}
	return err
}

func (r *run) publish(ctx context.Context, env *cli.Env, outcome output.Outcome) {
	outcome.Hint = cmp.Or(outcome.Hint, "mend that, and run the job again")
	r.note("no step output", errors.Join(r.setOutput("verdict", string(outcome.Verdict)), r.setOutput("exit-code", strconv.Itoa(exitCode(outcome)))))
	if r.host != nil {
		// GitLab takes artifacts only from the project's folder; GitHub has a place outside it.
		r.reports = cmp.Or(r.reports, filepath.Join(os.Getenv("RUNNER_TEMP"), "ownproof-reports"))
		ctx, cancel := context.WithTimeout(ctx, publishTimeout)
		defer cancel()
		r.problems = append(r.problems, r.host.Publish(ctx, outcome, forge.Channels{Status: !r.archive, Comment: r.comment})...)
	}
	if r.reports != "" {
		r.note("not every report was written", r.writeReports(outcome))
	}
	for _, problem := range r.problems {
		label := render.Yellow("warning")
		if errors.Is(problem, forge.ErrReadOnly) {
			label = render.Dim("note")
		}
		env.Err.Linef("%s: %s", label, secrets.Redact(problem.Error()))
		if _, hint := checks.Classify(problem); hint != "" {
			env.Err.Linef("  %s %s", render.Dim("next:"), hint)
		}
	}
}

func (r *run) writeReports(outcome output.Outcome) error {
	// The folder may lie in the checkout, where a change can put links.
	if info, err := os.Lstat(r.reports); err == nil && !info.IsDir() && !filepath.IsAbs(r.reports) {
		return fmt.Errorf("%s is not an ordinary folder", r.reports)
	}
	dir, err := filepath.Abs(r.reports)
	if err = errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	for _, report := range []struct {
		name, output string
		content      func() ([]byte, error)
	}{
		{"report.json", "json", r.reply(outcome).Document},
		{"report.sarif", "sarif", func() ([]byte, error) {
			return outcome.SARIF(func(id checks.RuleID) (checks.Rule, bool) { return engine.FindRule(string(id)) })
		}},
		{"summary.md", "summary", func() ([]byte, error) { return []byte(outcome.Markdown()), nil }},
		{"codequality.json", "codequality", outcome.CodeQuality},
		{"junit.xml", "junit", outcome.JUnit},
		{"verdict" + refs.BundleSuffix, "bundle", func() ([]byte, error) { return r.countersigned, nil }},
	} {
		path := filepath.Join(dir, report.name)
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		data, err := report.content()
		if err == nil && data != nil {
			err = errors.Join(os.WriteFile(path, data, 0o644), r.setOutput(report.output, path))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
