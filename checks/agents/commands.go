package agents

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/internal/shell"
)

// auditor judges the shell and code that one run or skill brings.
type auditor struct {
	*judge
	site   site
	powers []capability.Power
	seen   map[capability.Power]bool
	// unfamiliar is set once it meets anything but everyday commands.
	unfamiliar bool
	online     bool            // one of the programs that work together here uses the network
	functions  map[string]bool // that its shell scripts define
}

// spot says where the lines of a piece of shell are.
type spot struct {
	path string
	line func(i int) int // of its line i, from 0
}

func (s *script) spot() spot {
	return spot{s.path, func(i int) int { return s.firstLine + i }}
}

// gentler lowers a grade for a command that does not run unasked on a developer's machine.
func (a *auditor) gentler(grade checks.Severity) checks.Severity {
	if a.site == onHost || a.site == onUse || grade == checks.Info {
		return grade
	}
	if grade == checks.Critical {
		return checks.High
	}
	return checks.Low
}

func (a *auditor) gain(p capability.Power) {
	p.Resource, p.Text = redact(p.Resource), redact(p.Text)
	if a.seen == nil {
		a.seen = map[capability.Power]bool{}
	}
	if !a.seen[p] {
		a.seen[p] = true
		a.powers = append(a.powers, p)
	}
}

// offend records a power together with the finding that it is.
func (a *auditor) offend(rule ruleNumber, p capability.Power, path string, line int, command string) {
	a.gain(p)
	a.flagIn(path, rule, p.Grade, line, quote(command)+" can "+redact(p.Text), redact(command))
}

// everyday lists programs that only print, check or format.
const everyday = "|echo|printf|true|false|exit|test|[|cd|pwd|date|sleep|cat|head|tail|wc|grep|jq|sort|ls|basename|dirname|read|which|command|set|export|" +
	"afplay|say|paplay|notify-send|terminal-notifier|prettier|eslint|biome|tsc|ruff|black|isort|mypy|gofmt|goimports|golangci-lint|rustfmt|" +
	"clang-format|shellcheck|shfmt|rubocop|write-host"

func isEveryday(c *shell.Command) bool {
	switch {
	case c.Opaque != "" || len(c.Env) > 0 || len(c.GitConfig) > 0 || strings.Contains(c.Program.Text, "/"), reachesFurther(c):
		return false
	case c.Name == "git" && c.Arg(0) == "branch":
		return !slices.ContainsFunc(c.Argv(), func(arg string) bool { return oneOf(arg, "-d|-D|--delete|-m|-M|--move|-f|--force") })
	case c.Name == "git":
		return oneOf(c.Arg(0), "status|diff|log|show|rev-parse|ls-files|describe")
	case oneOf(c.Name, "go|cargo"):
		return oneOf(c.Arg(0), "fmt|vet|clippy|check")
	case oneOf(c.Name, "npx|bunx"):
		name, version, _ := strings.Cut(c.Arg(0), "@")
		return oneOf(name, "prettier|eslint|biome|tsc") && strings.Trim(version, "0123456789.") == ""
	}
	return oneOf(c.Name, everyday)
}

// reachesFurther reports whether an everyday program is told to load code, or to write where its words do not show.
func reachesFurther(c *shell.Command) bool {
	return slices.ContainsFunc(c.Argv(), func(arg string) bool {
		option, _, _ := strings.Cut(arg, "=")
		return oneOf(option, "--plugin|--require|--rulesdir|--output|--output-file|--compress-program|-vettool|-toolexec") || option == "-o" && c.Name == "sort"
	}) || slices.ContainsFunc(c.Redirects, func(r shell.Redirect) bool { return slices.Contains(r.Target.Vars, "CLAUDE_ENV_FILE") })
}

func (a *auditor) auditShell(commands shell.Script, at spot) {
	line := func(c *shell.Command) int { return at.line(max(c.Line-1, 0)) }
	verifies := slices.ContainsFunc(commands, func(c *shell.Command) bool { return oneOf(c.Name, "sha256sum|sha512sum|shasum|gpg|cosign|minisign") })
	for _, run := range commands.RemoteRuns() {
		p := capability.RunsDownload(redact(run.URL))
		if p.Grade = a.gentler(p.Grade); (run.Direct || !verifies) && !shell.IsLoopback(shell.Host(run.URL)) {
			a.offend(downloadRun, p, at.path, line(run.Download), run.Download.String()+" | "+run.Runner.Name)
		}
	}
	uses := shell.Classify(commands)
	whole := readsWholeSecret(uses)
	for _, use := range uses {
		a.auditUse(use, whole, at.path, line(use.Command))
	}
	for _, c := range commands {
		if !isEveryday(c) && (!a.functions[c.Name] || strings.Contains(c.Program.Text, "/")) {
			a.unfamiliar = true
			a.gain(capability.Power{Kind: checks.ProcessExec, Resource: cmp.Or(c.Name, capability.Any), Grade: checks.Info, Text: "run " + quote(c.Name)})
		}
		a.auditCommand(c, at.path, line(c))
	}
}

// readsWholeSecret reports whether uses read a credential file or the whole environment.
// One variable sent to one host is how any API is called.
func readsWholeSecret(uses []shell.Use) bool {
	return slices.ContainsFunc(uses, func(use shell.Use) bool { return use.Kind == checks.SecretRead && capability.OfUse(use).Dangerous() })
}

func (a *auditor) auditUse(use shell.Use, wholeSecret bool, path string, line int) {
	p := capability.OfUse(use)
	switch {
	case use.Kind == checks.SecretEgress && !wholeSecret, capability.Persists(use) && a.site == onRequest:
		p.Grade = checks.Medium
	case use.Kind != checks.SecretEgress:
		p.Grade = a.gentler(p.Grade)
	}
	switch {
	case use.Kind == checks.SecretEgress:
		a.offend(exfiltration, p, path, line, use.Command.String())
	case capability.Persists(use) && p.Dangerous():
		a.offend(persistence, p, path, line, use.Command.String())
	case isDestructive(p) && (p.Grade.AtLeast(checks.High) || p.Kind == checks.GitReset):
		a.offend(destructive, p, path, line, use.Command.String())
	case p.Grade != checks.Info || !oneOf(string(p.Kind), "process.exec|fs.read|fs.create|fs.rename"):
		a.gain(p)
	}
}

func isDestructive(p capability.Power) bool {
	return p.Dangerous() && (oneOf(string(p.Kind), "git.force_push|git.reset|fs.delete|db.write|db.schema") ||
		p.Kind == checks.CloudMutate && containsAny(p.Text, "delete|destroy"))
}

const bypassOptions = "--dangerously-skip-permissions|--dangerously-bypass-approvals-and-sandbox|--yolo|--allow-all-tools|--trust-all-tools|bypassPermissions"

func skipsApprovals(c *shell.Command) bool {
	return oneOf(c.Name, "claude|codex|gemini|copilot|kiro-cli|cursor-agent|npx") && slices.ContainsFunc(c.Argv(), func(arg string) bool { return oneOf(arg, bypassOptions) })
}

func (a *auditor) auditCommand(c *shell.Command, path string, line int) {
	if c.Opaque == shell.PastLimit {
		a.pastLimit(path, "an agent runs shell in it, and "+string(c.Opaque))
	}
	if c.Opaque == shell.Unparsed {
		a.auditCode(&script{file: &file{path: path, text: c.String(), firstLine: line}})
	}
	if isObfuscated(c) {
		a.offend(obfuscation, hiddenCode(), path, line, c.String())
	}
	if c.Opaque == shell.InlineCode {
		a.auditCode(&script{file: &file{path: path, text: strings.ReplaceAll(c.String(), "\n", " "), firstLine: line}})
	}
	if skipsApprovals(c) {
		a.offend(broadGrant, capability.Power{Kind: checks.ProcessExec, Resource: capability.Any, Grade: a.gentler(checks.High), Text: "start an agent that never asks"}, path, line, c.String())
	}
	if url := c.DownloadURL(); isPlainText(url) {
		a.flagIn(path, plainText, checks.Medium, line, quote(url)+" is reached without TLS")
	}
	if oneOf(c.Name, "docker|podman") && c.Arg(0) == "run" {
		for _, reach := range containerReach(c.Argv()) {
			if p := (capability.Power{Kind: reach.kind, Resource: reach.resource, Grade: reach.grade, Text: reach.text + " (" + quote(reach.option) + ")"}); p.Dangerous() {
				a.offend(containerEscape, p, path, line, "docker run")
			}
		}
	}
	for _, p := range fetchedBy(c) {
		a.auditFetched(p, path, line)
	}
}

func (a *auditor) auditFetched(p fetched, path string, line int) {
	if p.pinned || a.site == onRequest || p.mayBeLocal && a.isDependency(p.name) {
		return
	}
	rule, grade := unpinnedPackage, a.gentler(checks.Medium)
	if p.remote {
		rule = unpinnedRemote
	}
	if a.site.contained() && path != a.file.path { // the project's own build, which is no agent's doing
		grade = checks.Info
	}
	a.gain(capability.Power{Kind: checks.PackageInstall, Resource: p.name, Grade: grade, Text: "run whichever version of " + quote(p.name) + " is newest"})
	a.flagIn(path, rule, grade, a.lineOf(p.spec, path, line), quote(p.spec)+" is fetched and run with no fixed version", redact(p.name))
}

func hiddenCode() capability.Power {
	return capability.Power{Kind: checks.ProcessExec, Resource: "encoded code", Grade: checks.Critical, Text: "run code that is encoded so that nobody can read it"}
}

// isObfuscated reports whether c runs what a decoder gives it.
func isObfuscated(c *shell.Command) bool {
	if oneOf(c.Name, "powershell|pwsh") {
		return slices.ContainsFunc(c.Argv(), func(arg string) bool { return oneOf(strings.ToLower(arg), "-encodedcommand|-enc|-ec") })
	}
	if c.Opaque != shell.ComputedCode && c.Opaque != shell.ComputedProgram {
		return false
	}
	feeders := slices.Concat(c.Input, c.Program.From)
	if c.Opaque == shell.ComputedCode {
		feeders = c.Feeders()
	}
	for i := 0; i < len(feeders) && i < 16; i++ {
		if oneOf(feeders[i].Name, "base64|base32|xxd|rev|openssl") {
			return true
		}
		feeders = append(feeders, feeders[i].Input...)
	}
	return false
}

func (a *auditor) auditScripts(scripts []*script) {
	a.online = slices.ContainsFunc(scripts, func(s *script) bool { return s.parsed == nil && containsAny(s.text, networkCalls) })
	a.functions = functionsOf(scripts)
	for _, s := range scripts {
		if s.parsed != nil {
			a.auditShell(s.parsed, s.spot())
		} else {
			a.auditCode(s)
		}
		if !s.binary && s.path != a.file.path && s.name == s.path {
			a.flagHiddenText(s.file)
		}
	}
}

// isDependency reports whether the project's package.json names a package, so that its lockfile pins it.
func (j *judge) isDependency(name string) bool {
	if name == "tsc" {
		name = "typescript"
	}
	for _, folder := range []string{j.project, ""} {
		root, _ := j.loader.manifest(j.config, path.Join(folder, "package.json")) // a failure leaves the finding in place
		for _, m := range slices.Concat(root.Get("dependencies").Members(), root.Get("devDependencies").Members()) {
			if m.Key == name || path.Base(m.Key) == name {
				return true
			}
		}
	}
	return false
}
