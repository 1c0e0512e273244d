package render

import (
	"fmt"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/internal/text"
)

// Coverage writes how many of the changed lines ran, and which did not. It writes nothing for nil.
func (p *Printer) Coverage(c *checks.PatchCoverage) {
	if c == nil || c.Coverable == 0 {
		return
	}
	summary := tests.DescribeCoverage(c)
	if c.Minimum > 0 {
		summary += fmt.Sprintf("; the minimum is %v%%", c.Minimum)
	}
	p.Row("coverage", summary)
	p.Uncovered(c)
}

// Uncovered lists the changed lines that did not run. It writes nothing for nil.
func (p *Printer) Uncovered(c *checks.PatchCoverage) {
	files := c.Lacking()
	p.Folded(len(files), 10, rowIndent, func(i int) {
		p.Linef("%s%s: %s", rowIndent, Cyan(files[i].Path), text.Clip(tests.DescribeUncovered(files[i]), 400))
	})
}
