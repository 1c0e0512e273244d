// Package tests decides whether tests really ran on a change: it binds receipts
// to content, judges them, and works out which changed lines ran.
package tests

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
)

// Requirement says which runs count.
type Requirement string

// The requirements, loosest first. Whatever a CI job supplies meets them all.
const (
	RequireReport Requirement = "report" // an imported report will do
	RequireRun    Requirement = "run"    // a run that `ownproof test` watched
	RequireCI     Requirement = "ci"
)

// Settings is the [tests] table.
type Settings struct {
	Require Requirement `toml:"require" json:"require"`
	// RequiredFrom is the lowest risk at which a change stops without a passing run.
	RequiredFrom checks.Severity `toml:"required_from" json:"required_from"`
	// MinPatchCoverage is a percentage. Above 0, a change that adds source lines needs a run at any risk.
	MinPatchCoverage float64 `toml:"min_patch_coverage" json:"min_patch_coverage"`
	// CoverageExclude lists files that patch coverage leaves out.
	CoverageExclude []string `toml:"coverage_exclude,omitempty" json:"coverage_exclude"`
	Suites          []Suite  `toml:"suites,omitempty" json:"suites"`

	// Files tells source from tests and docs. It is set from the table that configures those.
	Files source.Settings `toml:"-" json:"-"`
}

// Suite is one way to run tests. Its patterns are those of [source.Match], from the repository's root.
type Suite struct {
	Name    string `toml:"name" json:"name"`
	Command string `toml:"command" json:"command"`   // a POSIX shell line
	Dir     string `toml:"dir,omitempty" json:"dir"` // where it runs; the root if empty
	// Paths lists the files that the suite covers; all of them if empty.
	Paths []string `toml:"paths,omitempty" json:"paths"`
	// Inputs lists further files whose edit voids a run, such as docs with examples that are tested.
	Inputs []string `toml:"inputs,omitempty" json:"inputs"`
	// Ignore lists files that neither affect the suite nor void a run.
	Ignore []string `toml:"ignore,omitempty" json:"ignore"`
	// RunnerFiles lists the files that decide what the command does.
	RunnerFiles []string `toml:"runner_files,omitempty" json:"runner_files"`
	// Prove replaces Command under `test --prove`, and gets the changed test files as "$@".
	Prove string `toml:"prove,omitempty" json:"prove"`
	// Reports and Coverage list what a run writes: globs from Dir or from [OutPrefix], or [Stdout].
	Reports  []string `toml:"reports,omitempty" json:"reports"`
	Coverage []string `toml:"coverage,omitempty" json:"coverage"`
	Timeout  string   `toml:"timeout,omitempty" json:"timeout"` // such as "90s"; [DefaultTimeout] if empty
}

// Where a suite's reports can be, other than in the work tree.
const (
	OutVariable = "OWNPROOF_OUT" // names an empty folder that is removed after the run
	OutPrefix   = "$" + OutVariable + "/"
	Stdout      = "-"
)

// DefaultTimeout ends a suite that sets no timeout of its own.
const DefaultTimeout = 30 * time.Minute

// DefaultSettings has no suites, and so requires nothing.
func DefaultSettings() Settings { return Settings{Require: RequireRun, RequiredFrom: checks.High} }

// Validate names the first setting that cannot be used.
func (s Settings) Validate() error {
	switch {
	case !slices.Contains([]Requirement{RequireReport, RequireRun, RequireCI}, s.Require):
		return fmt.Errorf(`require: %q is not "report", "run" or "ci"`, s.Require)
	case !s.RequiredFrom.AtLeast(checks.Low):
		return fmt.Errorf(`required_from: %q is not "low", "medium", "high" or "critical"`, s.RequiredFrom)
	case !(s.MinPatchCoverage >= 0 && s.MinPatchCoverage <= 100):
		return fmt.Errorf("min_patch_coverage: %v is not a percentage from 0 to 100", s.MinPatchCoverage)
	case s.MinPatchCoverage > 0 && s.MinPatchCoverage < 1:
		return fmt.Errorf("min_patch_coverage: %v is a percentage; write %.4g", s.MinPatchCoverage, s.MinPatchCoverage*100)
	}
	if err := source.ValidatePatterns(s.CoverageExclude); err != nil {
		return fmt.Errorf("coverage_exclude: %w", err)
	}
	seen := map[string]bool{}
	for _, suite := range s.Suites {
		if seen[suite.Name] {
			return fmt.Errorf("suites: two are named %q", suite.Name)
		}
		seen[suite.Name] = true
		if err := suite.validate(); err != nil {
			return fmt.Errorf("suite %q: %w", suite.Name, err)
		}
	}
	return nil
}

// NameCharacters are those that a suite's name may have, none of which a shell needs quoted.
const NameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"

func (s Suite) validate() error {
	switch {
	case s.Name == "" || s.Name[0] == '-' || strings.Trim(s.Name, NameCharacters) != "":
		return errors.New(`name must be letters, digits and "_-./", such as "unit"`)
	case s.Name == "import" || s.Name == "inspect":
		return errors.New("name is taken by a command of `ownproof test`")
	case strings.TrimSpace(s.Command) == "":
		return errors.New("command is missing")
	case !fs.ValidPath(s.Folder()) || strings.ContainsAny(s.Dir, `\:`):
		return fmt.Errorf(`dir: %q must be a folder of the repository, such as "services/api"`, s.Dir)
	case s.TimeLimit() <= 0:
		return fmt.Errorf(`timeout: %q is not a length of time, such as "90s" or "10m"`, s.Timeout)
	}
	for _, list := range []struct {
		key      string
		patterns []string
	}{
		{"paths", s.Paths}, {"inputs", s.Inputs}, {"ignore", s.Ignore},
		{"runner_files", s.RunnerFiles}, {"reports", s.Reports}, {"coverage", s.Coverage},
	} {
		if err := source.ValidatePatterns(list.patterns); err != nil {
			return fmt.Errorf("%s: %w", list.key, err)
		}
	}
	return nil
}

// Folder is the suite's folder as a clean path; "." for the root.
func (s Suite) Folder() string { return path.Clean(s.Dir) }

// TimeLimit is the suite's timeout, or 0 if that is not valid.
func (s Suite) TimeLimit() time.Duration {
	limit, _ := time.ParseDuration(cmp.Or(s.Timeout, DefaultTimeout.String()))
	return limit
}

// Digest covers all that decides what a run of the suite does, and how it is read.
func (s Suite) Digest() checks.Digest {
	command := strings.ReplaceAll(s.Command, "\r\n", "\n")
	return checks.Sum("suite/v1", command, s.Folder(), string(checks.Sum(s.Reports...)), string(checks.Sum(s.Coverage...)))
}

// Named returns the suite with this name.
func (s Settings) Named(name string) (Suite, error) {
	var names []string
	for _, suite := range s.Suites {
		if suite.Name == name {
			return suite, nil
		}
		names = append(names, suite.Name)
	}
	return Suite{}, checks.Failf(checks.Invalid, "the suites are: "+strings.Join(names, ", "), "there is no test suite named %q", name)
}
