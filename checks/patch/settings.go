package patch

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
)

// Settings is the [risk] table of the config.
type Settings struct {
	source.Settings
	Thresholds Thresholds `toml:"thresholds" json:"thresholds"`
	// Domains changes the built-in domains, and adds others.
	Domains map[string]Domain `toml:"domains" json:"domains"`
}

// Thresholds are the lowest scores of each level above low.
type Thresholds struct {
	Medium   int `toml:"medium" json:"medium"`
	High     int `toml:"high" json:"high"`
	Critical int `toml:"critical" json:"critical"`
}

// Domain is one [risk.domains.NAME] table.
type Domain struct {
	// Points is what touching the domain scores; 0 turns it off.
	Points *int `toml:"points" json:"points,omitempty"`
	// Terms are identifiers, or runs of words within them, that count in full.
	Terms []string `toml:"terms" json:"terms"`
	// Paths are patterns of files in which any change of code counts in full.
	Paths []string `toml:"paths" json:"paths"`
	// Ignore lists built-in terms that mean something else here.
	Ignore []string `toml:"ignore" json:"ignore"`
}

const (
	maxScore      = 100
	defaultPoints = 25
)

// DefaultSettings returns the settings that apply without a config.
func DefaultSettings() Settings {
	return Settings{Settings: source.DefaultSettings(), Thresholds: Thresholds{Medium: 25, High: 50, Critical: 80}}
}

// Validate names the first setting that cannot be used.
func (s Settings) Validate() error {
	if t := s.Thresholds; t.Medium < 1 || t.High < t.Medium || t.Critical < t.High || t.Critical > maxScore {
		return fmt.Errorf("thresholds: need 1 <= medium <= high <= critical <= %d, not %d, %d and %d", maxScore, t.Medium, t.High, t.Critical)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Domains)) {
		if err := s.Domains[name].validate(name); err != nil {
			return fmt.Errorf("domains.%s: %w", name, err)
		}
	}
	return s.Settings.Validate()
}

func (d Domain) validate(name string) error {
	if d.Points != nil && (*d.Points < 0 || *d.Points > maxScore) {
		return fmt.Errorf("points must be from 0 to %d, not %d", maxScore, *d.Points)
	}
	if !isBuiltIn(name) && len(d.Terms)+len(d.Paths) == 0 {
		var names []string
		for _, known := range domains {
			names = append(names, known.name)
		}
		return fmt.Errorf("a new domain needs terms or paths; the built-in ones are %v", names)
	}
	for _, phrase := range slices.Concat(d.Terms, d.Ignore) {
		if len(lowerWords(phrase)) == 0 {
			return fmt.Errorf("the term %q has no word in it", phrase)
		}
	}
	return source.ValidatePatterns(d.Paths)
}

func (t Thresholds) level(score int) checks.Severity {
	switch {
	case score >= t.Critical:
		return checks.Critical
	case score >= t.High:
		return checks.High
	case score >= t.Medium:
		return checks.Medium
	}
	return checks.Low
}
