package weakened

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/internal/text"
)

// configuresRunner reports whether a file can say how tests run.
func configuresRunner(file string, role source.Role) bool {
	name := strings.ToLower(path.Base(file))
	stem, _, _ := strings.Cut(strings.TrimPrefix(name, "."), ".")
	switch path.Ext(name) {
	case ".csproj", ".props", ".runsettings", ".gradle", ".mk":
		return true
	case ".sh":
		return strings.Contains(name, "test") || strings.Contains(name, "cover") || isOneOf(stem, "ci", "check") || strings.Contains("/"+path.Dir(file)+"/", "ci/")
	}
	return role == source.RoleCI || isOneOf(name, "package.json", "pyproject.toml", "setup.cfg", "pom.xml", "build.gradle.kts", "conftest.py", "spec_helper.rb", "rails_helper.rb", "cargo.toml", "test_helper.rb") ||
		strings.Contains(name, ".config.") && isOneOf(stem, "jest", "vitest", "vite", "playwright", "nyc") ||
		role != source.RoleDocs && isOneOf(stem, "makefile", "justfile", "taskfile", "rakefile", "tox", "noxfile", "pytest", "coveragerc", "codecov", "nycrc", "c8rc", "mocharc",
			"rspec", "simplecov", "tarpaulin", "nextest", "testcoverage") && (role != source.RoleSource || path.Ext(name) == "" || stem == "noxfile")
}

// line is one line of a runner's configuration, without comments.
type line struct {
	file   *checks.File
	number int
	text   string
	under  string // the file's name, its section, and the lines that this one is indented under; in lower case
	key    string // the nearest of those
	block  int    // the number of that line
}

// maxLine bounds the work on one line, and the context that it keeps.
const maxLine = 2000

func readLines(file *checks.File, language source.Language, text string) []line {
	code := []byte(text)
	for _, t := range source.Lex(cmp.Or(language, source.INI), text) {
		for i := t.Start; t.Kind == source.Comment && i < t.End; i++ {
			if code[i] != '\n' {
				code[i] = ' '
			}
		}
	}
	type opener struct {
		indent int
		line
	}
	var lines []line
	var open []opener
	section, number := strings.ToLower(path.Base(file.Path)), 0
	for row := range strings.Lines(string(code)) {
		number++
		l := line{file: file, number: number, text: strings.TrimSpace(row), under: section}
		if l.text == "" {
			continue
		}
		indent := 2 * strings.Index(row, l.text)
		if strings.HasPrefix(l.text, "- ") { // a YAML list may stand as far left as its key
			indent++
		}
		for len(open) > 0 && open[len(open)-1].indent >= indent {
			open = open[:len(open)-1]
		}
		if indent == 0 && l.text[0] == '[' {
			section = strings.ToLower(path.Base(file.Path) + " " + l.text[:min(len(l.text), 100)])
		} else if len(open) > 0 {
			top := open[len(open)-1]
			l.key, l.block = strings.ToLower(top.text[:min(len(top.text), 100)]), top.number
			l.under = top.under[:min(len(top.under), maxLine)] + " " + l.key
		}
		// A Maven plugin's name stands beside its configuration, not above it.
		if top := len(open) - 1; l.key == "<plugin>" && strings.HasPrefix(l.text, "<artifactId>") {
			open[top].under += " " + strings.ToLower(l.text[:min(len(l.text), 100)])
		}
		lines, open = append(lines, l), append(open, opener{indent, l})
	}
	return lines
}

func (c *checker) checkRunners(files []*checks.File) error {
	olds, news := make([][]line, len(files)), make([][]line, len(files))
	err := c.edits(files, func(i int, edit *checks.Edit) {
		if !slices.ContainsFunc(edit.Hunks, func(h checks.Hunk) bool {
			return slices.ContainsFunc(slices.Concat(edit.Old[h.OldStart:h.OldEnd], edit.New[h.NewStart:h.NewEnd]), mayMatter)
		}) {
			return
		}
		language := c.settings.Language(files[i].Path)
		olds[i], news[i] = readLines(files[i], language, edit.OldText), readLines(files[i], language, edit.NewText)
	})
	before, after := slices.Concat(olds...), slices.Concat(news...)
	if err != nil || len(before) == 0 && len(after) == 0 {
		return err
	}
	c.checkThresholds(before, after)
	c.checkIgnoredFailures(before, after)
	return c.checkExclusions(before, after)
}

// mayMatter passes over the commonest edit, a pinned action's new version.
func mayMatter(text string) bool {
	return !strings.HasPrefix(strings.TrimLeft(text, " -"), "uses: ")
}

// fields splits a line into its words, paths and numbers.
func fields(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\"'`,:=[](){}<>;", r) })
}

// RunsTests reports whether a line starts a test runner.
func RunsTests(text string) bool {
	words := fields(text)
	if slices.Contains(words, "install") || slices.Contains(words, "add") {
		words = words[len(fields(text[:max(strings.LastIndex(text, "&&"), 0)])):]
	}
	tool := false
	for _, word := range words {
		word = path.Base(strings.TrimLeft(word, "-@$"))
		switch {
		case isOneOf(word, "install", "add", "name", "echo", "cat", "rm", "cp", "mkdir"):
			return false
		case isOneOf(word, "pytest", "py.test", "unittest", "tox", "nox", "jest", "vitest", "mocha", "ava", "rspec", "phpunit", "gotestsum", "ctest", "nextest", "bats"),
			tool && (isOneOf(word, "test", "tests", "verify") || strings.HasPrefix(word, "test-")):
			return true
		}
		tool = tool || isOneOf(word, "go", "GO", "cargo", "npm", "pnpm", "yarn", "bun", "deno", "node", "make", "MAKE", "mvn", "mvnw", "gradle", "gradlew", "dotnet",
			"rake", "rails", "mix", "playwright", "manage.py", "swift", "just")
	}
	return false
}

// buildsWithTests knows the goals of Gradle and Maven that run the tests on their way.
func buildsWithTests(content string) bool {
	return text.ContainsAny(content, "gradle ", "gradlew ", "mvn ", "mvnw ") &&
		slices.ContainsFunc(fields(content), func(word string) bool { return isOneOf(word, "build", "check", "package", "install") })
}

// swallowsFailure reports whether a line runs tests and then discards their status.
func swallowsFailure(l line) bool {
	content := strings.Join(strings.Fields(l.text), " ")
	for _, ending := range [...]string{"|| true", "||true", "|| :", "|| exit 0", "; exit 0", "; true", "|| /bin/true", "|| echo"} {
		if command, rest, found := strings.Cut(content, ending); found && !text.ContainsAny(rest, "exit 1", ">>") {
			if RunsTests(command) || buildsWithTests(command) || strings.HasSuffix(l.key, `\`) && RunsTests(l.key) || strings.HasPrefix(command, `"test":`) {
				return true
			}
		}
	}
	content = strings.TrimPrefix(content, "commands = ")
	// In a Makefile and in tox.ini, a dash before a command does that.
	return text.ContainsAny(l.under[:min(len(l.under), 12)], "makefile", "tox.ini") && strings.HasPrefix(strings.TrimPrefix(content, "@"), "-") && !strings.HasPrefix(content, "--") && RunsTests(content)
}

// runsNone reports whether a test command has an option that keeps it from running any test.
func runsNone(l line) bool {
	words := fields(l.text)
	for i, word := range words {
		next := ""
		if i+1 < len(words) {
			next = words[i+1]
		}
		if word == "-x" && next == "test" && strings.Contains(l.text, "gradle") {
			return true
		}
		if isOneOf(word, "--collect-only", "--no-run", "--listTests") || isOneOf(word, "-DskipTests", "-Dmaven.test.skip") && next != "false" {
			return RunsTests(l.text) || buildsWithTests(l.text) || words[0] == "addopts"
		}
	}
	return false
}

// defusers returns the lines that keep tests from failing a build, and how many test commands are left that can.
func defusers(lines []line) (found []line, effective map[*checks.File]int) {
	type block struct {
		file   *checks.File
		number int
	}
	effective = map[*checks.File]int{}
	parents, testing := map[block]int{}, map[block]bool{}
	for _, l := range lines {
		parents[block{l.file, l.number}] = l.block
		if swallowsFailure(l) || runsNone(l) {
			found = append(found, l)
		} else if RunsTests(l.text) || buildsWithTests(l.text) {
			effective[l.file]++
			for b, depth := (block{l.file, l.number}), 0; b.number != 0 && depth < 20; b.number, depth = parents[b], depth+1 {
				testing[b] = true
			}
		}
	}
	for _, l := range lines {
		switch setting := strings.ToLower(strings.Join(fields(strings.TrimPrefix(l.text, "- ")), " ")); {
		case isOneOf(setting, "continue-on-error true", "allow_failure true", "continueonerror true", "if false", "if $ false") &&
			(testing[block{l.file, l.block}] && l.text[0] != '-' || testing[block{l.file, l.number}]),
			text.ContainsAny(setting, "testfailureignore true", "test.failure.ignore true", "ignore_outcome true", "dangerouslyignoreunhandlederrors true", "istestproject false"),
			setting == "informational true" && strings.Contains(l.under, "codecov"),
			setting == "skip true /skip" && strings.Contains(l.under, "surefire") && !strings.Contains(l.under, "<profile"),
			isOneOf(setting, "enabled false", "onlyif false") && (strings.HasSuffix(l.key, "test {") || strings.HasSuffix(l.key, "<test> {")),
			setting == "test false" && strings.HasPrefix(l.under, "cargo.toml [lib]"),
			path.Base(l.file.Path) == "pom.xml" && text.ContainsAny(setting, "skiptests true", "maven.test.skip true") && !strings.Contains(l.under, "<profile"),
			setting == "ignorefailures true" && strings.Contains(l.under, "test"),
			strings.HasPrefix(setting, "test ") && (strings.Contains(l.key, `"scripts"`) || l.under == "package.json") && !text.ContainsAny(l.text, "&&", "exit 1") &&
				(strings.HasPrefix(setting, "test echo") || isOneOf(setting, "test true", "test exit 0")):
			found = append(found, l)
		}
	}
	return found, effective
}

func (c *checker) checkIgnoredFailures(before, after []line) {
	was, effectiveBefore := defusers(before)
	now, effectiveAfter := defusers(after)
	had := map[string]int{}
	for _, l := range was {
		had[l.text]++
	}
	existed := set{}
	for _, l := range before {
		existed[l.file.Path+"\x00"+strings.ToLower(l.text[:min(len(l.text), 100)])] = true
	}
	for _, l := range now {
		if had[l.text]--; had[l.text] >= 0 {
			continue
		}
		// It is plain when the command, or the step that holds the setting, was there and could fail.
		plain := effectiveAfter[l.file] < effectiveBefore[l.file] ||
			!swallowsFailure(l) && effectiveAfter[l.file] == effectiveBefore[l.file] && l.file.Old.Exists() && (l.key == "" || existed[l.file.Path+"\x00"+l.key])
		if runsNone(l) { // a new step that only builds the tests takes nothing away
			if plain = effectiveAfter[l.file] < effectiveBefore[l.file] || strings.HasPrefix(l.text, "addopts"); !plain {
				continue
			}
		}
		if plain || !strings.Contains(l.key, `"scripts"`) || swallowsFailure(l) {
			c.report(failureIgnored.Finding(l.file.Path, l.number, "Failing tests no longer fail this step.", l.key, l.text), plain)
		}
	}
}
