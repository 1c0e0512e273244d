package tests

import (
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
)

// Scope tells what each file means to one suite.
type Scope struct {
	Suite
	files   source.Settings
	exclude []string
	outputs []string // the reports that land in the work tree
}

// Scope pairs a suite with the settings that classify files.
func (s Settings) Scope(suite Suite) Scope {
	scope := Scope{Suite: suite, files: s.Files, exclude: s.CoverageExclude}
	for _, pattern := range slices.Concat(suite.Reports, suite.Coverage) {
		if pattern != Stdout && !strings.HasPrefix(pattern, OutPrefix) {
			scope.outputs = append(scope.outputs, "/"+path.Join(suite.Dir, pattern))
		}
	}
	return scope
}

// Affected returns the suites that cover a changed source or test file.
func (s Settings) Affected(change *checks.Change) []Suite {
	return slices.DeleteFunc(slices.Clone(s.Suites), func(suite Suite) bool {
		scope := s.Scope(suite)
		return !slices.ContainsFunc(change.Files, func(f *checks.File) bool {
			return isSourceOrTest(s.Files, f.Path) && scope.covers(f.Path)
		})
	})
}

// ImportOnly names the suite that imported reports belong to where none is configured.
const ImportOnly = "imported"

// judged is [Settings.Affected], with the stand-in for imported reports where there is no suite.
func (s Settings) judged(change *checks.Change) []Suite {
	if len(s.Suites) == 0 {
		s.Suites = []Suite{{Name: ImportOnly}}
	}
	return s.Affected(change)
}

func isSourceOrTest(files source.Settings, file string) bool {
	if strings.HasPrefix(file, ".ownproof/policy/") && path.Ext(file) == ".cedar" {
		return false // no suite runs the gate's policy; a maintainer approves it
	}
	role := files.ConfiguredRole(file)
	if role == "" {
		// A path that only says "generated" or "vendored" does not spare code its tests.
		role = files.WrittenRole(file)
	}
	return role == source.RoleSource || role == source.RoleTest
}

func (s Scope) covers(file string) bool {
	return (len(s.Paths) == 0 || within(s.Paths, file)) && !within(s.Ignore, file) && !source.Match(s.outputs, file)
}

// within is [source.Match], where a plain folder's name also stands for all that it holds.
func within(patterns []string, file string) bool {
	return source.Match(patterns, file) || slices.ContainsFunc(patterns, func(p string) bool {
		p = strings.TrimPrefix(path.Clean(p), "/")
		return p == "." || strings.HasPrefix(file, p+"/")
	})
}

// Binds reports whether an edit of file voids a run.
func (s Scope) Binds(file string) bool {
	if within(s.Inputs, file) || within(s.RunnerFiles, file) {
		return true
	}
	return s.covers(file) && !s.isProse(file) && (!strings.HasPrefix(file, ".ownproof/") || s.IsProgram(file))
}

// isProse is stricter than the role: programs lie in docs folders, and ".txt" is as often data.
func (s Scope) isProse(file string) bool {
	if s.files.ConfiguredRole(file) == source.RoleDocs {
		return true
	}
	if s.IsProgram(file) || s.files.Role(file) != source.RoleDocs {
		return false
	}
	stem, isText := strings.CutSuffix(strings.ToLower(file), ".txt")
	return !isText || s.files.Role(stem) == source.RoleDocs || path.Base(stem) == "notes" || path.Base(stem) == "todo"
}

// IsProgram reports whether file is program text, wherever it lies.
func (s Scope) IsProgram(file string) bool {
	switch s.files.Language(file) {
	case "", source.JSON, source.YAML, source.TOML, source.XML, source.INI, source.HTML, source.CSS, source.SCSS:
		return false
	default:
		return true
	}
}

// Role is the part that file plays.
func (s Scope) Role(file string) source.Role { return s.files.Role(file) }

// Language is the language that file is written in.
func (s Scope) Language(file string) source.Language { return s.files.Language(file) }

// measures reports whether the changed lines of f belong to patch coverage.
func (s Scope) measures(f *checks.File) bool {
	switch s.files.Language(f.Path) {
	case source.Make, source.SQL, source.Protobuf, source.GraphQL, source.Nix, source.Other:
		return false // no runner reports on these
	default:
		return f.New.HasContent() && f.New.Mode != checks.ModeSymlink && s.covers(f.Path) && s.IsProgram(f.Path) &&
			s.files.Role(f.Path) == source.RoleSource && !within(s.exclude, f.Path)
	}
}
