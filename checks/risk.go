package checks

import (
	"fmt"
	"strings"
)

// Risk is how much harm a mistake in the change could do.
type Risk struct {
	Level   Severity     `json:"level"` // low, medium, high or critical
	Score   int          `json:"score"`
	Reasons []RiskReason `json:"reasons"`
	// Files lists, riskiest first, the files that someone must own once the
	// level is medium: source and infrastructure whose code, and not only its
	// comments, layout or path, changed. It is empty when there are none.
	Files []FileRisk `json:"files,omitempty"`
}

// RiskReason explains some points of the score.
type RiskReason struct {
	Points  int    `json:"points"`
	Domain  string `json:"domain"`
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Removed bool   `json:"removed,omitempty"` // Line counts in the old file
	Message string `json:"message"`
}

// FileRisk is what one changed file would weigh alone.
type FileRisk struct {
	Path  string `json:"path"`
	Score int    `json:"score"`
}

// BlastRadius is what a change can reach, as far as static analysis tells.
type BlastRadius struct {
	Strength  Strength `json:"strength"`
	Symbols   []Symbol `json:"symbols"`
	Importers []string `json:"importers"`        // direct ones
	Tests     []string `json:"tests"`            // through any chain of imports, nearest first
	Unread    int      `json:"unread,omitempty"` // files past a limit, whose imports are unknown
}

// Lines names up to most symbols, importers and tests, a line for each kind that has any. Every name passes through show.
func (b *BlastRadius) Lines(most int, show func(string) string) (lines []string) {
	add := func(label string, n int, name func(i int) string) {
		names := make([]string, min(n, most))
		for i := range names {
			names[i] = show(name(i))
		}
		if n > most {
			names = append(names, fmt.Sprintf("and %d more", n-most))
		}
		if n > 0 {
			lines = append(lines, label+" "+strings.Join(names, ", "))
		}
	}
	add("changes", len(b.Symbols), func(i int) string { return b.Symbols[i].Name })
	add("imported by", len(b.Importers), func(i int) string { return b.Importers[i] })
	add("reached by the tests in", len(b.Tests), func(i int) string { return b.Tests[i] })
	return lines
}

// Symbol is a changed function or type.
type Symbol struct {
	Name    string `json:"name"`
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Removed bool   `json:"removed,omitempty"` // Line counts in the old file
}

// PatchReport is the part of a [Report] that `patch` shows. Its findings are those about tests.
type PatchReport struct {
	Target string   `json:"target"`
	Base   ObjectID `json:"base"`
	Head   ObjectID `json:"head"`
	Files  int      `json:"files"`
	Result
	Risk        Risk         `json:"risk"`
	BlastRadius *BlastRadius `json:"blast_radius,omitempty"`
	Tests       Tests        `json:"tests"`
	Notes       []string     `json:"notes,omitempty"`
}
