package tests

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/doc"
)

// RunnerFindings reports the changes to the suites' runner files. It needs no evidence.
func RunnerFindings(change *checks.Change, settings Settings) ([]checks.Finding, error) {
	var findings []checks.Finding
	for _, f := range change.Files {
		for _, suite := range settings.Suites {
			if !within(suite.RunnerFiles, f.Path) {
				continue
			}
			finding, changed, err := runnerFinding(f, suite)
			if err != nil {
				return nil, err
			} else if changed {
				findings = append(findings, finding)
				break
			}
		}
	}
	return findings, nil
}

func runnerFinding(f *checks.File, suite Suite) (finding checks.Finding, changed bool, err error) {
	edit, err := f.Edit()
	if err != nil {
		return finding, false, err
	}
	what, line := "This file", 0
	if len(edit.Hunks) > 0 && f.New.Exists() {
		line = min(edit.Hunks[0].NewStart+1, len(edit.New))
	}
	identity := []string{string(f.Old.ID), string(f.New.ID)}
	before, knownBefore := runnerParts(f.Path, edit.OldText, suite.Command)
	after, knownAfter := runnerParts(f.Path, edit.NewText, suite.Command)
	if knownBefore && knownAfter && !edit.Binary && !edit.TooLarge && f.New.Mode != checks.ModeSymlink {
		keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
		slices.Sort(keys)
		keys = slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return before[key] == after[key] })
		if len(keys) == 0 {
			return finding, false, nil
		}
		identity = nil
		for _, key := range keys {
			identity = append(identity, key, before[key], after[key])
		}
		if keys[0] != "" {
			what, line = "`"+keys[0]+"`", lineOf(edit, keys[0], line)
		}
	}
	message := fmt.Sprintf("%s changed, and it decides how the suite %q runs.", what, suite.Name)
	finding = rule(RunnerChanged).Finding(f.Path, line, message, identity...)
	finding.Serious = true
	return finding, true, nil
}

// lineOf finds the changed line that sets the last part of key.
func lineOf(edit *checks.Edit, key string, otherwise int) int {
	name := key[strings.LastIndexByte(key, '.')+1:]
	for _, h := range edit.Hunks {
		for i := h.NewStart; i < h.NewEnd; i++ {
			if strings.HasPrefix(strings.TrimLeft(edit.New[i], " \t\""), name) {
				return i + 1
			}
		}
	}
	return otherwise
}

// runnerParts picks, from a manifest that mostly lists dependencies, the parts
// that steer a test run. For any other file, and one that does not parse, all counts.
func runnerParts(file, content, command string) (parts map[string]string, known bool) {
	switch name := strings.ToLower(path.Base(file)); name {
	case "package.json":
		return packageParts(content, command)
	case "pyproject.toml":
		return tomlParts(content, "tool.pytest", "tool.coverage", "tool.tox")
	case "cargo.toml":
		return tomlParts(content, "lib.test", "lib.doctest", "lib.harness", "test", "package.autotests",
			"workspace.default-members", "workspace.exclude")
	case "setup.cfg":
		return iniParts(content, "[tool:pytest]", "[coverage:", "[tox:", "[testenv"), true
	case "go.mod":
		return goIgnores(content), true
	}
	return nil, false
}

func tomlParts(content string, keys ...string) (map[string]string, bool) {
	root, err := doc.TOML([]byte(content))
	return pick(root, keys...), err == nil
}

func pick(root *doc.Node, keys ...string) map[string]string {
	parts := map[string]string{}
	for _, key := range keys {
		if value := root.Get(strings.Split(key, ".")...); value != nil {
			parts[key] = value.Canonical()
		}
	}
	return parts
}

// packageParts holds the runners' settings, and the scripts that the command can reach.
func packageParts(content, command string) (map[string]string, bool) {
	root, err := doc.JSON([]byte(content))
	if err != nil {
		return nil, false
	}
	parts := pick(root, "jest", "mocha", "ava", "tap", "c8", "nyc")
	scripts := map[string]string{}
	for _, script := range root.Get("scripts").Members() {
		scripts[script.Key] = script.Value.Text()
	}
	names := slices.Sorted(maps.Keys(scripts))
	seen := map[string]bool{}
	for lines := []string{"test " + command}; len(lines) > 0; lines = lines[1:] {
		for _, word := range strings.FieldsFunc(lines[0], func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;&|()'"`, r) }) {
			// concurrently writes "npm:test:*", and npm-run-all "test:*".
			word = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(word, "npm:"), "pnpm:"), "yarn:")
			if seen[word] {
				continue
			}
			seen[word] = true
			reached := []string{"pre" + word, word, "post" + word}
			if prefix, _, wild := strings.Cut(word, "*"); wild && prefix != "" {
				first, _ := slices.BinarySearch(names, prefix)
				for i := first; i < len(names) && strings.HasPrefix(names[i], prefix); i++ {
					reached = append(reached, names[i])
				}
			}
			for _, name := range reached {
				if script, found := scripts[name]; found && parts["scripts."+name] == "" {
					parts["scripts."+name] = script
					lines = append(lines, script)
				}
			}
		}
	}
	return parts, true
}

func iniParts(content string, sections ...string) map[string]string {
	var kept strings.Builder
	wanted := false
	for line := range strings.Lines(content) {
		if strings.HasPrefix(line, "[") {
			wanted = slices.ContainsFunc(sections, func(s string) bool { return strings.HasPrefix(line, s) })
		}
		if line = strings.TrimSpace(line); wanted && line != "" {
			kept.WriteString(line + "\n")
		}
	}
	return map[string]string{"": kept.String()}
}

// goIgnores holds the one directive of go.mod that takes packages out of "./...".
func goIgnores(content string) map[string]string {
	var kept strings.Builder
	inBlock := false
	for line := range strings.Lines(content) {
		line, _, _ = strings.Cut(line, "//")
		if line = strings.TrimSpace(line); inBlock || strings.HasPrefix(line, "ignore") {
			kept.WriteString(line + "\n")
			inBlock = strings.HasSuffix(line, "(") || inBlock && line != ")"
		}
	}
	return map[string]string{"ignore": kept.String()}
}
