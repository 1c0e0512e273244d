package forgetest

import (
	"fmt"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/forge/output"
)

// Hostile is text that tries to be a command, a mention and markup on both forges.
const Hostile = "a`` @octocat #1 GH-2 :tada: [x](http://e.test) <img src=x> www.e.test **b** ##[error]x %0A,\r\n/merge\n::stop-commands::x\n```"

// Blocked is an outcome with n blocking findings, and text in each place that a change controls.
func Blocked(n int, text string) output.Outcome {
	report := &checks.Report{
		Verdict: checks.Block, Target: text, Head: checks.ObjectID(strings.Repeat("a", 40)),
		Risk:      checks.Risk{Level: checks.High, Reasons: []checks.RiskReason{{Message: text}}},
		Tests:     checks.Tests{Summary: text},
		Ownership: checks.Ownership{Owners: []string{text}, Statements: []checks.Statement{{By: text, Text: text}}},
		Rejected:  []checks.Rejection{{Source: text, Reason: text}},
		Notes:     []string{text}, Next: []string{text},
	}
	report.Capabilities.Added = []checks.CapabilityChange{{Summary: text}}
	report.Dependencies.Added = []checks.DependencyChange{{Name: text, Direct: true}}
	report.Skipped = []checks.Skip{{Path: text, Reason: text}}
	rule := checks.Rule{ID: "OWNPROOF-SECRET-demo", Name: "demo", Severity: checks.High, Why: "It leaks.", Fix: "Remove it."}
	for i := range n + 1 {
		f := rule.Finding(fmt.Sprintf("%s/%d", text, i), i, text)
		if f.Effect = checks.EffectBlock; i == n {
			f.Effect, f.Waiver = checks.EffectAllow, &checks.Waiver{Kind: checks.Waived, By: text, Reason: text}
		}
		report.Findings = append(report.Findings, f)
	}
	return output.Outcome{Verdict: checks.Block, Stops: true, Report: report}
}
