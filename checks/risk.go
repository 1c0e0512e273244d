package checks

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
