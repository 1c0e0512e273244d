package render

import (
	"cmp"
	"fmt"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/text"
)

// Patch writes the findings about tests, every reason for the risk, and what the change reaches.
func (p *Printer) Patch(r checks.PatchReport) {
	p.Findings(r.Findings)
	p.Linef("%s against %s; %s about tests", text.Count(r.Files, "file"), r.Target, Tally(r.Findings))
	p.Risk(r.Risk, max(len(r.Risk.Reasons), 4))
	p.Row("tests", cmp.Or(r.Tests.Summary, string(r.Tests.Status)))
	p.Uncovered(r.Tests.Coverage)
	p.BlastRadius(r.BlastRadius)
	p.Skipped(r.Skipped)
	for _, note := range r.Notes {
		p.Row("note", note)
	}
}

// BlastRadius writes the changed symbols, their importers and the tests that reach them. It may be nil.
func (p *Printer) BlastRadius(b *checks.BlastRadius) {
	if b == nil || len(b.Symbols)+len(b.Importers)+len(b.Tests)+b.Unread == 0 {
		return
	}
	p.Row("blast radius", fmt.Sprintf("%s, %s, %s (%s)", text.Count(len(b.Symbols), "symbol"),
		text.Count(len(b.Importers), "importer"), text.Count(len(b.Tests), "test file"), b.Strength))
	p.Folded(len(b.Symbols), 8, rowIndent, func(i int) {
		s := b.Symbols[i]
		p.Row(firstOnly("  symbols", i), s.Name+"  "+placeIn(s.Path, s.Line, s.Removed))
	})
	p.Folded(len(b.Importers), 5, rowIndent, func(i int) { p.Row(firstOnly("  imported by", i), b.Importers[i]) })
	p.Folded(len(b.Tests), 5, rowIndent, func(i int) { p.Row(firstOnly("  reached by", i), b.Tests[i]) })
	if b.Unread > 0 {
		p.Row("  not read", text.Count(b.Unread, "file")+" past a limit")
	}
}

// placeIn is "path:line", marked when the line is one of the base's.
func placeIn(path string, line int, removed bool) string {
	place := Place(checks.Finding{Path: path, Line: line})
	if removed {
		place += " (before the change)"
	}
	return place
}
