package weakened

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/internal/text"
)

// threshold is one minimum of coverage.
type threshold struct {
	line
	name  string
	value float64
}

// allowedDrop names Codecov's "threshold", which is stricter when it is lower. Its value is negated.
const allowedDrop = "allowed drop"

func thresholds(lines []line) (found []threshold) {
	for _, l := range lines {
		lower := strings.ToLower(l.text)
		if !strings.ContainsAny(lower, "0123456789") {
			continue
		}
		aboutCoverage := text.ContainsAny(l.under, "coverage", "threshold", "jacoco", "nyc", "c8", "codecov", "kover", "limit {") || text.ContainsAny(lower, "coverage", "threshold", "nyc", "c8", "<minimum>")
		words := fields(lower)
		for i := 1; i < len(words); i++ {
			value, err := strconv.ParseFloat(strings.TrimRight(words[i], "%"), 64)
			name := strings.ReplaceAll(strings.TrimLeft(words[i-1], "-"), "_", "-")
			if err != nil || value > 100 {
				continue
			}
			switch {
			case name == "threshold" && text.ContainsAny(l.under[:min(len(l.under), 12)], "codecov"):
				name, value = allowedDrop, -value
			case strings.Contains(name, "fail-under"):
				name = strings.TrimPrefix(name, "cov-")
			case !text.ContainsAny(name, "minimum-coverage", "min-coverage", "coverage-threshold", "coverage-min") &&
				(!aboutCoverage || !isOneOf(name, "lines", "line", "branches", "branch", "functions", "statements", "target", "minimum", "minvalue", "minbound", "total")) &&
				(name != "threshold" || !text.ContainsAny(l.under[:min(len(l.under), 100)]+lower, ".csproj", ".props", "/p", "-p:")):
				continue
			}
			found = append(found, threshold{l, name, value})
		}
	}
	return found
}

// checkThresholds follows each minimum to its place, or failing that to another of its name.
func (c *checker) checkThresholds(before, after []line) {
	was, now := thresholds(before), thresholds(after)
	partners := make([]*threshold, len(was))
	for _, identify := range []func(threshold) string{
		func(t threshold) string { return fmt.Sprint(t.file.Path, t.under, t.name, t.value) },
		func(t threshold) string { return t.file.Path + t.under + t.name },
		func(t threshold) string { return fmt.Sprint(t.name, t.value) },
		func(t threshold) string { return t.name },
	} {
		free := map[string][]*threshold{}
		for i, t := range now {
			if t.file != nil {
				free[identify(t)] = append(free[identify(t)], &now[i])
			}
		}
		for i, t := range was {
			if id := identify(t); partners[i] == nil && len(free[id]) > 0 {
				taken := *free[id][0]
				partners[i], free[id][0].file, free[id] = &taken, nil, free[id][1:]
			}
		}
	}
	for i, old := range was {
		switch t := partners[i]; {
		case old.name == allowedDrop:
			if t != nil && t.value < old.value {
				message := fmt.Sprintf("Coverage may now drop by %v points instead of %v.", -t.value, -old.value)
				c.report(thresholdLowered.Finding(t.file.Path, t.number, message, old.name, fmt.Sprint(old.value), fmt.Sprint(t.value)), false)
			}
		case t == nil && old.value != 0:
			message := fmt.Sprintf("The coverage minimum %s of %v is removed.", quote(old.name), old.value)
			c.report(thresholdLowered.Finding(old.file.Path, 0, message, old.name, fmt.Sprint(old.value)), old.file.New.Exists() && len(now) < len(was))
		case t != nil && t.value < old.value:
			message := fmt.Sprintf("The coverage minimum %s drops from %v to %v.", quote(old.name), old.value, t.value)
			c.report(thresholdLowered.Finding(t.file.Path, t.number, message, old.name, fmt.Sprint(old.value), fmt.Sprint(t.value)), true)
		}
	}
}

// exclusion is one path or pattern that is left out of a run, or of coverage.
type exclusion struct {
	line
	what     string
	coverage bool
}

func exclusions(lines []line) (found []exclusion) {
	for _, l := range lines {
		words := fields(l.text)
		about := l.under + " " + strings.ToLower(l.text[:min(len(l.text), maxLine)])
		coverage := text.ContainsAny(about, "coverage", "codecov", "nyc", "c8rc", "jacoco", "simplecov", "tarpaulin")
		add := func(values ...string) {
			for _, what := range values {
				if len(what) > 1 && what != "rootDir" && !strings.HasPrefix(what, "...") && !strings.HasPrefix(what, "/exclude") && !isExclusionKey(what) && !isNeverTested(what) {
					found = append(found, exclusion{l, what, coverage})
				}
			}
		}
		if key := fields(l.key); len(key) > 0 && isExclusionKey(key[0]) && isAboutTests(l.under) {
			add(words...)
			continue
		}
		isCommand := RunsTests(l.text) || RunsTests(l.key) || text.ContainsAny(about, "addopts", ".rspec", "default-filter")
		if text.ContainsAny(about, "collectcoveragefrom", "testmatch") {
			add(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word[0] != '!' })...)
		}
	fields:
		for i, word := range words {
			switch rest := words[i+1:]; {
			case len(rest) == 0:
			case isCommand && isOneOf(word, "--ignore", "--ignore-glob", "--deselect", "-skip", "--skip", "--exclude", "--exclude-pattern", "--testPathIgnorePatterns", "--grep-invert"),
				isCommand && isOneOf(word, "--tag", "-t") && rest[0][0] == '~',
				isCommand && isOneOf(word, "-Dtest", "-Dgroups") && rest[0][0] == '!',
				isCommand && word == "-DexcludedGroups",
				isCommand && word == "-v" && i > 0 && words[i-1] == "grep" && slices.Contains(words[:i], "list"),
				word == "Remove" && i > 0 && words[i-1] == "Compile" && strings.Contains(rest[0], "Test"):
				add(rest[0])
			case isCommand && isOneOf(word, "-k", "-m", "-E", "default-filter") && len(rest) > 1 && rest[0] == "not":
				if rest[1] == "test" && len(rest) > 2 { // nextest's "not test(name)"
					rest = rest[1:]
				}
				add(rest[1])
			case isCommand && word == "--filter" && text.ContainsAny(l.text, "!=", "!~"):
				add(strings.Join(rest[:min(len(rest), 2)], "="))
			case isExclusionKey(word) && i < 20 && isAboutTests(l.under+" "+strings.ToLower(strings.Join(words[:i+1], " "))):
				add(rest...)
				break fields
			}
		}
	}
	return found
}

func isExclusionKey(word string) bool {
	return isOneOf(strings.ToLower(word), "exclude", "excludes", "ignore", "omit", "testpathignorepatterns", "coveragepathignorepatterns", "testignore",
		"norecursedirs", "collect_ignore", "collect_ignore_glob", "add_filter", "exclude-files", "excludetestsmatching",
		"modulepathignorepatterns", "excludedgroups", "excludetags", "config.filter_run_excluding", "exclude_pattern", "excludebyfile")
}

// isAboutTests tells a runner's "exclude" from that of a linter, a bundler or a build matrix.
func isAboutTests(under string) bool {
	return text.ContainsAny(under, "jest", "pytest", "conftest", "test:", "test {", "testignore", "coverage", "codecov", "nyc", "c8rc", "mocha", "jacoco", "add_filter", "tarpaulin", "<test",
		"vitest.", "surefire", "failsafe", "excludedgroups", "excludetags", "excludetests", "filter_run", "excludebyfile") &&
		!text.ContainsAny(under, "matrix", "jobs:", "deps:", "ruff", "lint", "filterwarnings")
}

// isNeverTested knows what every project leaves out.
func isNeverTested(what string) bool {
	return text.ContainsAny(what, ".d.ts", "configDefaults", "defaultExclude") || slices.ContainsFunc(strings.Split(what, "/"), func(part string) bool {
		return isOneOf(part, "node_modules", "dist", "build", "vendor", ".git", ".venv", "venv", ".tox", "fixtures", "testdata", "site-packages", "examples", "docs")
	})
}

func (c *checker) checkExclusions(before, after []line) error {
	had := set{}
	for _, e := range exclusions(before) {
		had[e.what] = true
	}
	for _, e := range exclusions(after) {
		if had[e.what] {
			continue
		}
		had[e.what] = true
		plain, err := c.namesTest(e)
		if err != nil {
			return err
		}
		// A new file starts with whatever exclusions it needs; tests need no coverage.
		if !plain && (!e.file.Old.Exists() || e.coverage && text.ContainsAny(strings.ToLower(e.what), "test", "spec", "mock")) {
			continue
		}
		message := quote(e.what) + " is newly left out of the test run."
		if e.coverage {
			message = quote(e.what) + " is newly left out of coverage."
		}
		c.report(testsExcluded.Finding(e.file.Path, e.number, message, e.what), plain)
	}
	return nil
}

// namesTest reports whether e singles out a test, or a file of tests, that the base has.
func (c *checker) namesTest(e exclusion) (bool, error) {
	what := strings.Trim(strings.ReplaceAll(e.what, `\`, ""), "/^$")
	if e.coverage {
		return false, nil
	}
	if !strings.ContainsAny(what, "/.") {
		return e.file.Old.Exists() && (strings.HasPrefix(what, "Test") || strings.HasPrefix(what, "test_")), nil
	}
	all, err := c.baseFiles()
	if err != nil {
		return false, err
	}
	what = strings.TrimPrefix(strings.TrimPrefix(what, "./"), "**/")
	return slices.ContainsFunc(all, func(file checks.Entry) bool {
		return strings.HasSuffix("/"+file.Path, "/"+what) && path.Ext(what) != "" && c.settings.Role(file.Path) == source.RoleTest
	}), nil
}
