package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/text"
)

// Verdict styles a verdict's name.
func Verdict(v checks.Verdict) Styled {
	switch v {
	case checks.Pass:
		return Green(v)
	case checks.Warn:
		return Yellow(v)
	default:
		return Red(v)
	}
}

const (
	// mostFindings bounds how many findings of one rule are shown in full.
	mostFindings = 10
	excerptWidth = 160
)

// Findings writes each finding as a compiler would, the gravest last and so nearest the prompt.
// Findings that policy allows are shown only when a person lifted them, or when verbose.
func (p *Printer) Findings(findings []checks.Finding) {
	shown := slices.DeleteFunc(slices.Clone(findings), func(f checks.Finding) bool {
		return f.Effect == checks.EffectAllow && f.Waiver == nil && !p.Verbose
	})
	order := []checks.Effect{checks.EffectAllow, checks.EffectWarn, checks.EffectApproval, checks.EffectBlock}
	// A new power and the rule that it breaks are one edit, and are shown as one.
	type line struct {
		path   string
		number int
	}
	drift, also := map[line]checks.Finding{}, map[checks.Fingerprint][]checks.Finding{}
	for _, f := range shown {
		if f.Rule.Family() == checks.FamilyDrift && f.Line > 0 && !p.Verbose {
			drift[line{f.Path, f.Line}] = f
		}
	}
	shown = slices.DeleteFunc(shown, func(f checks.Finding) bool {
		lead, found := drift[line{f.Path, f.Line}]
		if found = found && f.Rule.Family() == checks.FamilyScan && f.Waiver == nil && lead.Effect.Verdict().AtLeast(f.Effect.Verdict()); found {
			also[lead.Fingerprint] = append(also[lead.Fingerprint], f)
		}
		return found
	})
	slices.SortStableFunc(shown, func(a, b checks.Finding) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.Effect), slices.Index(order, b.Effect)), cmp.Compare(a.Rule, b.Rule))
	})
	for len(shown) > 0 {
		n := 1
		for n < len(shown) && shown[n].Rule == shown[0].Rule && shown[n].Effect == shown[0].Effect {
			n++
		}
		p.Folded(n, mostFindings, "", func(i int) { p.finding(shown[i], also[shown[i].Fingerprint], i == 0) })
		shown = shown[n:]
	}
}

// Place is "path:line", with the commit where the head no longer shows it.
func Place(f checks.Finding) string {
	place := f.Path
	if place != "" && f.Line > 0 {
		place += ":" + strconv.Itoa(f.Line)
	}
	switch {
	case f.Commit != "" && place == "":
		return "the message of commit " + f.Commit.Short()
	case f.Commit != "":
		return place + " in commit " + f.Commit.Short()
	}
	return place
}

// Waiver says in a line who lifted a finding, and why.
func Waiver(w checks.Waiver) string {
	switch {
	case w.Kind == checks.Suppressed:
		return "suppressed: " + w.Reason
	case w.Self:
		return fmt.Sprintf("%s by %s, the sole maintainer, of their own change (%s): %s", w.Kind, w.By, w.Strength, w.Reason)
	}
	return fmt.Sprintf("%s by %s (%s): %s", w.Kind, w.By, w.Strength, w.Reason)
}

// finding gives the rule's reasoning only with the first of a run.
func (p *Printer) finding(f checks.Finding, also []checks.Finding, first bool) {
	label := Verdict(f.Effect.Verdict())
	if f.Effect == checks.EffectAllow {
		label = Green("allowed")
	}
	p.Linef("%s[%s]: %s", label, f.Rule, Bold(f.Message))
	gutter := strings.Repeat(" ", len(strconv.Itoa(f.Line)))
	if place := Place(f); place != "" {
		p.Linef(" %s--> %s", gutter, Cyan(place))
	}
	if f.Excerpt != "" {
		p.Linef(" %s %s", Dim(strconv.Itoa(f.Line)+" |"), text.Clip(strings.TrimSpace(f.Excerpt), excerptWidth))
	}
	note := func(name string, value Styled) {
		if value.text != "" {
			p.Linef(" %s %s %s", gutter, Dim("= "+name+":"), value)
		}
	}
	plain := func(s string) Styled { return Styled{"0", s} }
	for _, other := range also {
		note("also", plain(fmt.Sprintf("%s[%s]: %s", other.Effect, other.Rule, other.Message)))
	}
	if f.Waiver != nil {
		note("note", plain(Waiver(*f.Waiver)))
	}
	if f.Effect != checks.EffectAllow {
		if first {
			note("why", plain(f.Why))
			note("fix", plain(f.Fix))
		}
		note("next", Bold(f.Next))
	}
	p.Blank()
}

// Skipped lists what was not checked.
func (p *Printer) Skipped(skipped []checks.Skip) {
	p.Folded(len(skipped), 5, "  ", func(i int) {
		p.Linef("  %s %s: %s", Dim("not checked:"), skipped[i].Path, skipped[i].Reason)
	})
}

// Tally counts findings by effect: "1 blocking, 2 warnings", or "no findings".
func Tally(findings []checks.Finding) string {
	count := map[checks.Effect]int{}
	for _, f := range findings {
		count[f.Effect]++
	}
	var parts []string
	if n := count[checks.EffectBlock]; n > 0 {
		parts = append(parts, fmt.Sprintf("%d blocking", n))
	}
	if n := count[checks.EffectApproval]; n > 0 {
		parts = append(parts, fmt.Sprintf("%d needing approval", n))
	}
	if n := count[checks.EffectWarn]; n > 0 {
		parts = append(parts, text.Count(n, "warning"))
	}
	return cmp.Or(strings.Join(parts, ", "), "no findings")
}

// Scan writes the outcome of the scan rules alone, with what as its summary.
func (p *Printer) Scan(verdict checks.Verdict, result checks.Result, suppressed int, what string) {
	p.Findings(result.Findings)
	p.Linef("%s: %s; %s", Verdict(verdict), what, Tally(result.Findings))
	if suppressed > 0 {
		p.Row("suppressed", text.Count(suppressed, "finding"))
	}
	p.Skipped(result.Skipped)
}
