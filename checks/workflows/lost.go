package workflows

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/checks/tests/weakened"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/shell"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/internal/wordlist"
)

// purpose is what a step checks.
type purpose string

const (
	forTests    purpose = "test"
	forLint     purpose = "lint"
	forSecurity purpose = "security"
)

// verification is one command, action or template that can fail a build.
type verification struct {
	what    string
	purpose purpose
	place
	defused defusal
}

const (
	linters = "eslint biome oxlint stylelint tsc ruff flake8 pylint mypy pyright golangci-lint staticcheck shellcheck actionlint hadolint" +
		" yamllint rubocop phpstan psalm clippy vet pre-commit lint typecheck type-check check ktlint detekt swiftlint super-linter"
	scanners = "gitleaks betterleaks trufflehog semgrep trivy grype govulncheck gosec bandit pip-audit osv-scanner zizmor snyk checkov tfsec audit" +
		" codeql dependency-review sast secret-detection dependency-scanning container-scanning"
	// runners take the name of a task or of a tool as an argument.
	runners = "npm pnpm yarn bun npx bunx deno make just task go cargo uvx python python3 bundle composer rake gradle gradlew mvn mvnw nx turbo"
)

func purposeOfCommand(c *shell.Command) purpose {
	names := []string{strings.TrimSuffix(c.Name, ".sh")}
	if wordlist.Has(runners, c.Name) {
		for _, operand := range shell.Split(c.Args, "").Operands {
			name, _, _ := strings.Cut(path.Base(operand.Text), "@")
			name, _, _ = strings.Cut(name, ":")
			names = append(names, name)
		}
	} else if !strings.Contains(c.Program.Text, "/") && !wordlist.Has("pytest tox nox jest vitest mocha ava rspec phpunit gotestsum ctest bats dotnet rails mix swift playwright node", c.Name) {
		names = append(names, "") // not a test runner, whatever its arguments say
	}
	switch has := func(list string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return wordlist.Has(list, name) })
	}; {
	case has("install add i get"), wordlist.Has("--version version", c.Arg(0)):
		return ""
	case !slices.Contains(names, "") && (weakened.RunsTests(c.String()) || strings.Contains(c.Program.Text, "/") && strings.Contains(c.Name, "test")):
		return forTests
	case has(scanners):
		return forSecurity
	case has(linters):
		return forLint
	}
	return ""
}

// purposeOfName judges an action or a template by the words in its name.
func purposeOfName(name string) purpose {
	name = strings.ToLower(name)
	holds := func(list string) bool {
		return slices.ContainsFunc(strings.Fields(list), func(tool string) bool { return len(tool) > 5 && strings.Contains(name, tool) })
	}
	switch {
	case text.ContainsAny(name, "setup", "install", "/init", "upload", "autobuild", "lite-action"):
	case holds(scanners), text.ContainsAny(name, "sast", "trivy", "snyk"):
		return forSecurity
	case holds(linters), text.ContainsAny(name, "lint", "ruff"):
		return forLint
	case isLocal(name) && strings.Contains(path.Base(name), "test"), strings.HasPrefix(name, "cypress-io/"):
		return forTests
	}
	return ""
}

func (s *side) verifications() []verification {
	var found []verification
	for _, j := range s.jobs {
		for _, st := range j.steps {
			defused := cmp.Or(st.defused, j.defused)
			if p := purposeOfName(st.action()); p != "" {
				found = append(found, verification{st.action(), p, st.place, defused})
			}
			ignored := st.ignoredFailures()
			for _, c := range st.script {
				p := purposeOfCommand(c)
				if p == "" {
					continue
				}
				v := verification{c.String(), p, st.lineOf(c), defused}
				if why := ignored[c]; why != "" {
					v.defused = defusal{why, v.place}
				}
				found = append(found, v)
			}
		}
	}
	for _, f := range s.files {
		for _, include := range f.includes {
			name, _, _ := strings.Cut(include.Get("template").Text()+include.Get("component").Text(), "@")
			if p := purposeOfName(name); p != "" {
				found = append(found, verification{what: name, purpose: p, place: place{f, include.Line()}})
			}
		}
	}
	return found
}

// ignoredFailures says, for each command of s that cannot fail it, why not.
func (s *step) ignoredFailures() map[*shell.Command]string {
	script, ignored := s.run.Text(), map[*shell.Command]string{}
	// A script that looks at the status may fail the build later.
	looks := text.ContainsAny(script, "$?", "PIPESTATUS", "exit 1", "exit $")
	// A shell given by its name alone stops at any failure. One given with its options does as they say.
	custom := strings.Contains(s.shell, "sh ") && strings.Contains(s.shell, "{0}") && !text.ContainsAny(s.shell, "pwsh", "powershell")
	lenient := custom && !slices.ContainsFunc(strings.Fields(s.shell), stopsAtFailure)
	lastOfPipe := (custom || s.shell == "sh") && !strings.Contains(s.shell+script, "pipefail")
	first, _, _ := strings.Cut(strings.TrimSpace(script), "\n")
	first, _, _ = strings.Cut(first, ";")
	lines, mayFail := strings.Split(script, "\n"), text.ContainsAny(script, "wait", "exit", "false", "=")
	// unwatched reports whether c is left in the background, or is only the condition of an "if".
	unwatched := func(c *shell.Command) bool {
		line := strings.TrimSpace(lines[min(max(c.Line-1, 0), len(lines)-1)])
		return !mayFail && (strings.HasSuffix(line, " &") || strings.HasPrefix(line, "if "+c.Program.Text+" ") || strings.HasPrefix(line, "if ! "+c.Program.Text+" "))
	}
	for i, c := range s.script {
		if c.Name == "set" {
			lenient = c.Arg(0) == "+e" || lenient && !slices.ContainsFunc(c.Argv(), stopsAtFailure)
		}
		switch {
		case first == "exit 0" || first == "exit":
			ignored[c] = "is no longer reached"
		case looks:
		case c.Masked, lenient && i < len(s.script)-1 && (!custom || !strings.Contains(script, "&&")), unwatched(c):
			ignored[c] = "now has its failure ignored"
		}
		if lastOfPipe && !looks && wordlist.Has("tee cat tail head", c.Name) {
			for _, piped := range c.Input {
				ignored[piped] = "is now piped on without pipefail, so its failure is ignored"
			}
		}
	}
	return ignored
}

func stopsAtFailure(option string) bool {
	return option == "errexit" || strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "--") && strings.Contains(option, "e")
}

// delegations lists what a side hands over to code that is not read here, where a check may have gone.
func (s *side) delegations() []string {
	var list []string
	for _, j := range s.jobs {
		for _, st := range j.steps {
			if action := st.action(); isLocal(action) || isYAML(action) {
				list = append(list, action)
			}
			for _, c := range st.script {
				if strings.Contains(c.Program.Text, "/") || wordlist.Has("make just task", c.Name) {
					list = append(list, c.Program.Text+" "+c.Arg(0))
				}
			}
		}
	}
	for _, f := range s.files {
		for _, include := range f.includes {
			if include.Kind() == doc.Map && localPath(include) == "" {
				list = append(list, include.Get("project").Text()+include.Get("file").Canonical()+include.Get("remote").Text())
			}
		}
	}
	return list
}

// tally groups verifications by whether they can fail the build.
type tally struct{ effective, defused []verification }

func (t tally) with(v verification) tally {
	if v.defused.why == "" {
		t.effective = append(t.effective, v)
	} else {
		t.defused = append(t.defused, v)
	}
	return t
}

func byCommand(list []verification) map[string]tally {
	tallies := map[string]tally{}
	for _, v := range list {
		tallies[v.what] = tallies[v.what].with(v)
	}
	return tallies
}

// lostChecks reports the verifications that could fail the base's build and cannot fail the head's.
func (c *checker) lostChecks() error {
	before, after := c.base.verifications(), c.head.verifications()
	was, is := byCommand(before), byCommand(after)
	// A new command of the same purpose is taken for a replacement.
	successors := map[purpose]tally{}
	for _, v := range after {
		if _, known := was[v.what]; !known {
			successors[v.purpose] = successors[v.purpose].with(v)
		}
	}
	var gone []verification
	for _, v := range before {
		old, now, next := was[v.what], is[v.what], successors[v.purpose]
		if len(old.effective) == 0 || old.effective[0] != v {
			continue
		}
		delete(was, v.what)
		replaced := len(next.effective) > 0
		if len(now.effective)+len(now.defused) == 0 && !replaced {
			old.defused, now.defused = nil, next.defused
		}
		switch {
		case len(now.effective) < len(old.effective) && len(now.defused) > len(old.defused):
			d := newlyDefused(now.defused, old.defused)
			c.report(fact{&checkDefused, d.place, v.what, fmt.Sprintf("The %s %s.", v, d.why), v.purpose == forTests})
		case len(now.effective) == 0 && !replaced:
			gone = append(gone, v)
		}
	}
	return c.reportGone(gone, after)
}

func (v verification) String() string {
	return fmt.Sprintf("%s step %q", v.purpose, text.Clip(secrets.Redact(v.what), 80))
}

// newlyDefused picks the setting to point at: the first that was not there before.
func newlyDefused(now, before []verification) defusal {
	for i, v := range now {
		if i >= len(before) || v.defused.why != before[i].defused.why {
			return v.defused
		}
	}
	return now[0].defused
}

func (c *checker) reportGone(gone, after []verification) error {
	// An unreadable file is reported as such, and nothing is known of its steps.
	if len(gone) == 0 || slices.ContainsFunc(c.head.files, func(f *file) bool { return f.err != nil }) {
		return nil
	}
	others, err := c.unchanged()
	if err != nil {
		return err
	}
	left := append(others.verifications(), after...)
	remaining := byCommand(left)
	tested := slices.ContainsFunc(left, func(v verification) bool { return v.purpose == forTests && v.defused.why == "" })
	delegated := slices.Sorted(slices.Values(c.base.delegations()))
	moved := slices.ContainsFunc(c.head.delegations(), func(d string) bool {
		_, found := slices.BinarySearch(delegated, d)
		return !found
	})
	for _, v := range gone {
		if len(remaining[v.what].effective) == 0 {
			message := fmt.Sprintf("The %s, which was at line %d, is gone.", v, v.line)
			c.report(fact{&checkRemoved, place{file: v.file}, v.what, message, v.purpose == forTests && !tested && !moved})
		}
	}
	return nil
}
