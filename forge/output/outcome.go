// Package output writes a check's outcome in the formats that forges read.
package output

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

// Outcome is the result of one run of the check.
type Outcome struct {
	Verdict checks.Verdict
	// Stops is set when the job fails.
	Stops bool
	// Report is nil when the change could not be checked. Problem and Hint then say why.
	Report        *checks.Report
	Problem, Hint string
}

// Title is the outcome in a line that holds none of the change's own text.
func (o Outcome) Title() string {
	if o.Report == nil {
		return "Could not check this change"
	}
	var title string
	switch o.Verdict {
	case checks.Pass:
		return "Passed"
	case checks.Warn:
		title = "Passed with warnings"
		if o.Stops {
			title = "Stopped by warnings"
		}
	case checks.NeedsApproval:
		title = "Needs a maintainer's approval"
	case checks.Block:
		title = "Blocked"
	case checks.Unverified:
		title = "The evidence failed verification"
	default:
		return "Could not check this change"
	}
	if !o.Stops && o.Verdict != checks.Warn {
		title += " (not enforced)"
	}
	return title + ": " + render.Tally(o.Report.Findings)
}

// Open returns the findings that still count, worst first.
func (o Outcome) Open() []checks.Finding {
	if o.Report == nil {
		return nil
	}
	open := slices.DeleteFunc(slices.Clone(o.Report.Findings), func(f checks.Finding) bool { return f.Effect == checks.EffectAllow })
	slices.SortStableFunc(open, func(a, b checks.Finding) int {
		return cmp.Or(cmp.Compare(weight(b.Effect), weight(a.Effect)), cmp.Compare(b.Severity.Rank(), a.Severity.Rank()))
	})
	return open
}

// Marks returns what to show beside the code: the open findings, then the changed lines that no test ran.
func (o Outcome) Marks() []checks.Finding {
	if o.Report == nil {
		return nil
	}
	return append(o.Open(), tests.Annotations(o.Report.Tests.Coverage)...)
}

func weight(effect checks.Effect) int {
	return slices.Index([]checks.Effect{checks.EffectAllow, checks.EffectWarn, checks.EffectApproval, checks.EffectBlock}, effect)
}

// Stopping reports whether a finding holds up the change.
func Stopping(f checks.Finding) bool { return f.Effect.Verdict().AtLeast(checks.NeedsApproval) }

// Lines is the range to mark in the head's version of a finding's file. A finding
// about a whole file, or in a commit that the head no longer shows, marks line 1.
func Lines(f checks.Finding) (start, end int) {
	if f.Line < 1 || f.Commit != "" {
		return 1, 1
	}
	return f.Line, max(f.EndLine, f.Line)
}

// Heading names a finding's rule.
func Heading(f checks.Finding) string { return string(f.Rule) + " " + f.Name }

// Sentence is a finding's message on one line, with the commit if the head no longer shows it.
func Sentence(f checks.Finding) string {
	if f.Commit != "" {
		return "In commit " + f.Commit.Short() + ": " + text.Visible(f.Message)
	}
	return text.Visible(f.Message)
}

// Detail is a finding as plain text: what, why and what next.
func Detail(f checks.Finding) string {
	lines := []string{Sentence(f)}
	for _, part := range [][2]string{{"Why: ", f.Why}, {"Fix: ", f.Fix}, {"Next: ", f.Next}} {
		if part[1] != "" {
			lines = append(lines, part[0]+text.Visible(part[1]))
		}
	}
	return strings.Join(lines, "\n")
}

// anchor is the file to report a finding on, in formats that demand one.
func anchor(f checks.Finding) string { return cmp.Or(f.Path, ".ownproof/config.toml") }
