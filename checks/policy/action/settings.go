package action

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Settings is the [run] table.
type Settings struct {
	// Policy names the packs that apply, separated by commas. The default pack always does.
	Policy string `toml:"policy" json:"policy"`
	// Except lists rules of the packs that do not apply here.
	Except []string `toml:"except" json:"except"`
	// ProtectedBranches holds patterns of branches to protect besides the default branch.
	ProtectedBranches []string `toml:"protected_branches" json:"protected_branches"`
	// TimeoutMS and MaxOutputBytes bound a command or a tool call. Zero sets no bound on a command.
	TimeoutMS      int64 `toml:"timeout_ms" json:"timeout_ms"`
	MaxOutputBytes int64 `toml:"max_output_bytes" json:"max_output_bytes"`
	// Caches lists the folders outside the work tree to which an isolated command may write.
	Caches []string `toml:"caches" json:"caches"`
}

// DefaultSettings applies the default pack and bounds nothing.
func DefaultSettings() Settings {
	return Settings{Policy: DefaultPack, Caches: []string{
		"~/.cache/go-build", "~/.cache/pip", "~/.cache/uv", "~/.npm", "~/.cargo/registry", "~/.gradle/caches", "~/.m2/repository",
	}}
}

// Clone returns settings that share no list with s.
func (s Settings) Clone() Settings {
	s.Except, s.ProtectedBranches, s.Caches = slices.Clone(s.Except), slices.Clone(s.ProtectedBranches), slices.Clone(s.Caches)
	return s
}

// Timeout is TimeoutMS as a duration.
func (s Settings) Timeout() time.Duration { return time.Duration(s.TimeoutMS) * time.Millisecond }

// Validate names the first setting that cannot be used.
func (s Settings) Validate() error {
	const year = 365 * 24 * int64(time.Hour/time.Millisecond)
	switch {
	case s.TimeoutMS < 0 || s.TimeoutMS > year:
		return errors.New("timeout_ms: has to be between 0 and a year")
	case s.MaxOutputBytes < 0:
		return errors.New("max_output_bytes: cannot be negative")
	}
	for _, pack := range s.packs() {
		if !slices.Contains(Packs(), pack) {
			return fmt.Errorf("policy: there is no pack %q; the packs are %s", pack, strings.Join(Packs(), ", "))
		}
	}
	for _, pattern := range s.ProtectedBranches {
		if _, err := filepath.Match(pattern, ""); err != nil {
			return fmt.Errorf("protected_branches: %q: %w", pattern, err)
		}
	}
	for _, cache := range s.Caches {
		if !strings.HasPrefix(cache, "~/") && !strings.HasPrefix(cache, "/") {
			return fmt.Errorf("caches: %q has to start with / or ~/", cache)
		}
	}
	for _, rule := range s.Except {
		if !isPackRule(rule) {
			return fmt.Errorf("except: no pack has a rule %q", rule)
		}
	}
	return nil
}

// packs lists the packs in force, the default first.
func (s Settings) packs() []string {
	packs := []string{DefaultPack}
	for pack := range strings.SplitSeq(s.Policy, ",") {
		if pack = strings.TrimSpace(pack); pack != "" && !slices.Contains(packs, pack) {
			packs = append(packs, pack)
		}
	}
	return packs
}
