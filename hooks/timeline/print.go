package timeline

import (
	"fmt"
	"strings"

	"github.com/ownproof/ownproof/hooks/broker"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

const timeLayout = "2006-01-02 15:04:05"

// Verified says in a line what was checked.
func (t *Timeline) Verified() string {
	line := text.Count(t.Chain.Events, "event") + ", ending at " + t.Chain.Head.Hash.Short()
	if t.Chain.Signed > 0 {
		line += "; it holds " + text.Count(t.Chain.Signed, "signed head")
	}
	if t.Chain.Horizon > 0 {
		line += fmt.Sprintf("; actions up to event %d have been dropped", t.Chain.Horizon)
	}
	return line
}

// Print writes the timeline for a terminal.
func (t *Timeline) Print(p *render.Printer) {
	if t.Chain.Events == 0 {
		p.Linef("The ledger is empty. `ownproof run`, `ownproof test` and the hooks of `ownproof agents install` write to it.")
		return
	}
	if earlier := t.Matched - len(t.Events); earlier > 0 {
		p.Linef("%s", render.Dim("… "+text.Count(earlier, "earlier event")+" (--limit 0 lists them)"))
	}
	width := len(fmt.Sprint(t.Chain.Head.Seq))
	for _, item := range t.Events {
		summary := item.Summary
		if !p.Verbose {
			summary = text.Clip(summary, 110)
		}
		if item.Action != nil {
			summary = item.Action.Principal + ": " + summary
		}
		p.Linef("%*d  %s  %s %s", width, item.Seq, render.Dim(item.Time.Local().Format(timeLayout)), item.styledLabel(), summary)
		for _, note := range item.Notes() {
			p.Linef("%*s%s", width+len(timeLayout)+14, "", render.Dim(note))
		}
	}
	t.printCapabilities(p)
	p.Blank()
	if t.Reset != "" {
		p.Linef("%s %s", render.Yellow("note:"), t.Reset)
	}
	p.Linef("%s %s", render.Green("chain verified:"), t.Verified())
}

func (i Item) styledLabel() render.Styled {
	label := fmt.Sprintf("%-9s", i.Label())
	switch {
	case i.Action == nil:
		return render.Cyan(label)
	case i.Action.Outcome == broker.Denied:
		return render.Red(label)
	case i.Action.Decision.Stops():
		return render.Yellow(label)
	}
	return render.Green(label)
}

func (t *Timeline) printCapabilities(p *render.Printer) {
	if len(t.Capabilities) == 0 {
		return
	}
	cell := func(resources []string, width int) string {
		if p.Verbose {
			width = 1 << 20
		}
		shown := len(resources)
		for shown > 1 && len(strings.Join(resources[:min(shown, width)], ", ")) > width-5 {
			shown = min(shown, width) - 1
		}
		list := text.Clip(strings.Join(resources[:shown], ", "), width-5)
		if shown < len(resources) {
			list += fmt.Sprintf(" +%d", len(resources)-shown)
		} else if shown == 0 {
			list = "-"
		}
		return list
	}
	p.Blank()
	p.Linef("  %s", render.Bold(fmt.Sprintf("%-16s %-26s %-26s %s", "capability", "declared", "inferred", "observed")))
	flagged := false
	for _, row := range t.Capabilities {
		var observed []string
		for _, seen := range row.Observed {
			if seen.Undeclared {
				seen.Resource = "!" + seen.Resource
			}
			observed = append(observed, seen.Resource)
		}
		used := render.Dim(cell(observed, 44))
		if row.Undeclared() {
			used, flagged = render.Yellow(cell(observed, 44)), true
		}
		p.Linef("  %-16s %-26s %-26s %s", row.Kind, cell(row.Declared, 26), cell(row.Inferred, 26), used)
	}
	if flagged {
		p.Linef("  %s used but never declared", render.Yellow("!"))
	}
}
