package checks

// DependencyChange is one component that came, went or moved to another version.
type DependencyChange struct {
	Ecosystem string `json:"ecosystem"`
	Name      string `json:"name"`
	From      string `json:"from,omitempty"`
	To        string `json:"to,omitempty"`
	Direct    bool   `json:"direct"`
	Path      string `json:"path"`
	Line      int    `json:"line"`
}

// DependencyDiff is what a change does to the supply chain, direct dependencies first.
type DependencyDiff struct {
	Added      []DependencyChange `json:"added"`
	Removed    []DependencyChange `json:"removed"`
	Upgraded   []DependencyChange `json:"upgraded"`
	Downgraded []DependencyChange `json:"downgraded"`
	Changed    []DependencyChange `json:"changed"` // to a commit, branch or source, which have no order
}
