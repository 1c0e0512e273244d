package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/internal/text"
)

// Report writes the whole evaluation: findings, then a summary, then what to run next.
func (p *Printer) Report(r *checks.Report) {
	findings := slices.Clone(r.Findings)
	for i, f := range findings {
		if slices.Contains(r.Next, f.Next) { // the last lines name it
			findings[i].Next = ""
		}
	}
	p.Findings(findings)
	p.Linef("%s: %s and %s against %s; %s", Verdict(r.Verdict),
		text.Count(r.Commits, "commit"), text.Count(r.Files, "file"), r.Target, Tally(r.Findings))
	if r.Files > 0 {
		p.Risk(r.Risk, 3)
		p.Row("tests", cmp.Or(r.Tests.Summary, string(r.Tests.Status)))
		p.Uncovered(r.Tests.Coverage)
		p.Row("ownership", Ownership(r.Ownership))
		p.BlastRadius(r.BlastRadius)
	}
	p.Capabilities(r.Capabilities)
	if undeclared := Undeclared(r.Observed); undeclared != "" {
		p.Row("undeclared", "used on this branch: "+undeclared)
	}
	p.Dependencies(r.Dependencies)
	if n := len(r.Suppressed); n > 0 {
		p.Row("suppressed", text.Count(n, "finding"))
	}
	p.Folded(len(r.Rejected), 5, "  ", func(i int) {
		p.Row("rejected", r.Rejected[i].Source+": "+r.Rejected[i].Reason)
	})
	p.Skipped(r.Skipped)
	for _, note := range r.Notes {
		p.Row("note", note)
	}
	p.Next(r.Next...)
}

// OneLine writes the summary of a change that has nothing wrong with it.
func (p *Printer) OneLine(name string, r *checks.Report) {
	parts := []string{text.Count(r.Commits, "commit") + " checked", string(r.Risk.Level) + " risk"}
	if len(r.Ownership.Owners) > 0 {
		parts = append(parts, "owned by "+strings.Join(r.Ownership.Owners, ", "))
	}
	switch {
	case r.Tests.Status.Passing():
		parts = append(parts, "tests "+string(r.Tests.Status))
	case slices.ContainsFunc(r.Findings, func(f checks.Finding) bool { return f.Rule == tests.NoCIRun }):
		parts = append(parts, "tests are left to CI")
	case tests.OnlyUnrun(r):
		parts = append(parts, "no passing test run yet (`ownproof test`)")
	}
	if len(r.Skipped) > 0 {
		parts = append(parts, text.Count(len(r.Skipped), "file")+" skipped (`ownproof check` lists them)")
	}
	p.Linef("ownproof: %s %s: %s", Verdict(r.Verdict), name, strings.Join(parts, ", "))
}

// Next names the commands to run, in order.
func (p *Printer) Next(commands ...string) {
	for i, command := range commands {
		label := "next:"
		if i > 0 {
			label = "then:"
		} else if p.Dir != "" {
			label = "next, in " + p.Dir + ":"
		}
		p.Linef("%s %s", label, Bold(command))
	}
}

const rowIndent = "                "

// Row writes one labelled line of a summary.
func (p *Printer) Row(label, value string) {
	p.Linef("  %s%s", Dim(fmt.Sprintf("%-*s", len(rowIndent)-2, label)), value)
}

// Risk writes the level and, unless it is low, up to most reasons.
func (p *Printer) Risk(risk checks.Risk, most int) {
	p.Row("risk", fmt.Sprintf("%s (score %d)", risk.Level, risk.Score))
	if risk.Level.AtLeast(checks.Medium) || p.Verbose || most > 3 {
		p.Folded(len(risk.Reasons), most, rowIndent, func(i int) {
			reason := risk.Reasons[i]
			p.Linef("%s%+d %s  %s", rowIndent, reason.Points, reason.Message,
				Cyan(placeIn(reason.Path, reason.Line, reason.Removed)))
		})
	}
}

// Ownership says in a line who owns the change, and how strongly.
func Ownership(o checks.Ownership) string {
	line := strings.ReplaceAll(string(o.Status), "_", " ")
	switch {
	case o.Status == checks.OwnershipNotRequired:
		return "not needed: no source changed"
	case o.Status == checks.OwnershipReportOnly && len(o.Owners) == 0:
		return "not needed at this risk"
	case (o.Status == checks.OwnershipMissing || o.Status == checks.OwnershipNeedsQuestions) && len(o.Owners) == 0 && o.Attempts == 0:
		return text.Count(len(o.Unowned), "file") + " without an owner"
	}
	if len(o.Owners) > 0 {
		line += fmt.Sprintf(": %s (%s)", strings.Join(o.Owners, ", "), o.Strength)
	}
	if n := len(o.Unowned); n > 0 {
		line += "; " + text.Count(n, "file") + " without an owner"
	}
	if o.AttemptSummary != "" {
		line += ". " + o.AttemptSummary
	}
	return line
}

// Capabilities writes what the change newly allows, and no longer allows.
func (p *Printer) Capabilities(diff checks.CapabilityDiff) {
	for _, group := range []struct {
		label   string
		changes []checks.CapabilityChange
	}{{"newly allows", diff.Added}, {"widens", diff.Widened}, {"narrows", diff.Narrowed}, {"takes away", diff.Removed}} {
		changes := Distinct(group.changes)
		p.Folded(len(changes), 8, rowIndent, func(i int) { p.Row(firstOnly(group.label, i), changes[i].Summary) })
	}
}

// Distinct keeps one change for each summary: what is inferred from a grant shares the grant's.
func Distinct(changes []checks.CapabilityChange) []checks.CapabilityChange {
	var distinct []checks.CapabilityChange
	at := map[string]int{}
	for _, change := range changes {
		if i, seen := at[change.Summary]; seen {
			distinct[i].Dangerous = distinct[i].Dangerous || change.Dangerous
		} else {
			at[change.Summary], distinct = len(distinct), append(distinct, change)
		}
	}
	return distinct
}

// Undeclared names the capabilities that were used although no agent's settings account for them.
func Undeclared(observed []checks.Capability) string {
	var kinds []string
	for _, c := range observed {
		if c.Undeclared && !slices.Contains(kinds, string(c.Kind)) {
			kinds = append(kinds, string(c.Kind))
		}
	}
	return text.Clip(strings.Join(kinds, ", "), 300)
}

// Dependencies writes the direct dependencies that changed, and counts the rest.
func (p *Printer) Dependencies(diff checks.DependencyDiff) {
	var lines, folded []string
	for _, group := range []struct {
		verb    string
		changes []checks.DependencyChange
	}{{"added", diff.Added}, {"removed", diff.Removed}, {"upgraded", diff.Upgraded}, {"downgraded", diff.Downgraded}, {"changed", diff.Changed}} {
		indirect := 0
		for _, change := range group.changes {
			if change.Direct || p.Verbose {
				lines = append(lines, group.verb+" "+Dependency(change))
			} else {
				indirect++
			}
		}
		if indirect > 0 {
			folded = append(folded, fmt.Sprintf("%d %s", indirect, group.verb))
		}
	}
	p.Folded(len(lines), 10, rowIndent, func(i int) { p.Row(firstOnly("dependencies", i), lines[i]) })
	if len(folded) > 0 {
		p.Row(firstOnly("dependencies", len(lines)), "transitive: "+strings.Join(folded, ", "))
	}
}

// Dependency is "name 1.0 → 1.1", or the name with its one version.
func Dependency(change checks.DependencyChange) string {
	if change.From != "" && change.To != "" {
		return change.Name + " " + change.From + " → " + change.To
	}
	return strings.TrimSpace(change.Name + " " + change.From + change.To)
}

func firstOnly(label string, i int) string {
	if i > 0 {
		return ""
	}
	return label
}

// Claims counts what a signer vouches for: "1 test run, 1 ownership record".
func Claims(c checks.Claims) string {
	var parts []string
	for _, kind := range []struct {
		n    int
		noun string
	}{{len(c.Tests), "test run"}, {len(c.Ownership), "ownership record"}, {len(c.Approvals), "approval"}, {len(c.Observed), "observed action"}} {
		if kind.n > 0 {
			parts = append(parts, text.Count(kind.n, kind.noun))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no claims")
}
