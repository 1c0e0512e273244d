package capability

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/shell"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/internal/wordlist"
)

// Quote marks users' text in a message, on one short line.
func Quote(s string) string {
	return "`" + text.Clip(strings.Join(strings.Fields(text.Clip(s, 400)), " "), 100) + "`"
}

// powers lists what p's pattern lets an agent do, less what other rules of set hold back. The first is the rule itself.
func (p Permission) powers(set ruleSet) []Power {
	own := Power{Kind: p.Kind, Resource: p.Pattern, Grade: checks.Info}
	switch {
	case p.Kind == checks.ProcessExec:
		return commandRulePowers(own, set)
	case isPath(p.Kind):
		return OfPath(p.Kind, p.Pattern)
	case p.Kind == checks.MCPCall:
		return toolPowers(own)
	}
	own.Text, own.Exposure = "reach "+Quote(p.Pattern), Input
	switch {
	case p.Pattern == WebSearch:
		own.Text = "search the web"
	case p.Pattern == Any:
		own.Text, own.Grade, own.Exposure = "reach any host", checks.Medium, Input|Leak
	case strings.Contains(p.Pattern, "*") && strings.Count(p.Pattern, ".") < 2:
		own.Grade, own.Exposure = checks.Medium, Input|Leak
	case shell.IsLoopback(p.Pattern):
		own.Exposure = 0
	}
	return []Power{own}
}

// OfPath lists the powers in reading, writing or deleting what pattern matches.
func OfPath(kind checks.CapabilityKind, pattern string) []Power {
	own := Power{Kind: kind, Resource: pattern, Grade: checks.Info}
	verb := strings.TrimPrefix(string(kind), "fs.")
	own.Text = verb + " " + Quote(own.Resource)
	name := strings.TrimSuffix(strings.TrimSuffix(own.Resource, "/**"), "/*")
	switch reads := own.Kind == checks.FSRead; {
	case own.Resource == Any || own.Resource == "**":
		if own.Text = verb + " any file"; !reads {
			own.Grade = checks.Low
		}
	case isEverything(name):
		own.Grade, own.Exposure = checks.High, Private
	case shell.IsSecretPath(name) || wordlist.Has("secrets .secrets .ssh .aws", path.Base(name)):
		grade := checks.Medium
		if Outside(name) {
			grade = checks.High
		}
		return []Power{own, {checks.SecretRead, own.Resource, grade, "get at credentials", Private}}
	case !reads && startsByItself(name):
		own.Grade = checks.Medium
	case Outside(name) && !isTemporary(name):
		own.Grade = checks.Medium
		own.Text += ", outside the project,"
	}
	return []Power{own}
}

// isEverything reports whether a folder holds all of a user's files.
func isEverything(name string) bool {
	name = strings.TrimRight(name, "/*")
	depth := strings.Count(name, "/")
	return name == "" || name == "~" || name == "/root" || len(name) == 2 && name[1] == ':' ||
		depth <= 2 && (strings.HasPrefix(name+"/", "/home/") || strings.Contains(name+"/", "/Users/"))
}

func isTemporary(name string) bool {
	return slices.ContainsFunc([]string{"/tmp/", "/private/tmp/", "/var/tmp/", "/var/folders/", "/dev/", "~/.cache/"}, func(folder string) bool {
		return strings.HasPrefix(name+"/", folder)
	}) && !strings.HasPrefix(name, "/dev/sd")
}

// startsByItself reports whether writing a file makes something run later, or changes the rules that an agent is under.
func startsByItself(name string) bool {
	return wordlist.Has(".git .claude .codex .cursor .gemini .vscode .github", name) || slices.ContainsFunc([]string{
		".git/hooks", ".git/config", ".ownproof", ".claude/settings", ".claude/hooks", ".mcp.json", ".codex/config", ".cursor/mcp", ".cursor/hooks",
		".gemini/settings", ".vscode/settings", ".vscode/tasks", ".github/workflows", "~/.claude.json",
	}, func(mark string) bool { return strings.Contains(name, mark) }) || isStartupFile(name)
}

func isStartupFile(name string) bool {
	return Outside(name) && wordlist.Has(".bashrc .zshrc .zshenv .zprofile .profile .bash_profile config.fish authorized_keys crontab sudoers", path.Base(name)) ||
		slices.ContainsFunc([]string{"/LaunchAgents", "/LaunchDaemons", "/systemd/", "/etc/cron", "/autostart/", "/sudoers.d"}, func(mark string) bool {
			return strings.Contains(name, mark)
		})
}

// Persists reports whether a use sets something up to run after the session ends.
func Persists(use shell.Use) bool {
	c := use.Command
	if use.Kind == checks.FSWrite {
		return isStartupFile(use.Resource)
	}
	return use.Kind == checks.ProcessExec && (c.Name == "crontab" && c.Arg(0) != "-l" || c.Name == "launchctl" && wordlist.Has("load bootstrap", c.Arg(0)) ||
		c.Name == "systemctl" && slices.Contains(c.Argv(), "enable") || c.Name == "schtasks" && strings.EqualFold(c.Arg(0), "/create"))
}

// OfUse grades what one command does.
func OfUse(use shell.Use) Power {
	p := Power{Kind: use.Kind, Resource: use.Resource, Grade: checks.Info}
	c, quoted := use.Command, Quote(use.Resource)
	set := func(grade checks.Severity, text string, exposure Exposure) {
		p.Grade, p.Text, p.Exposure = grade, text, exposure
	}
	switch kind := use.Kind; {
	case Persists(use):
		set(checks.High, "set up something that outlasts the session ("+quoted+")", 0)
	case kind == checks.ProcessExec && c.SkipsHooks():
		p.Resource = "git without hooks"
		set(checks.Medium, "skip the git hooks", 0)
	case kind == checks.SecretEgress:
		set(checks.Critical, "send a secret to "+quoted, Private|Send)
	case kind == checks.SecretRead && (use.Resource == "env:*" || !strings.HasPrefix(use.Resource, "env:")):
		set(checks.Medium, "read credentials ("+quoted+")", Private)
	case kind == checks.NetworkConnect && !shell.IsLoopback(use.Resource) && !wordlist.Has("git docker podman", c.Name):
		set(checks.Medium, "reach "+quoted, Input|Send)
	case kind == checks.GitForcePush:
		set(checks.High, "force-push", Send)
	case kind == checks.GitPush:
		set(checks.Medium, "push commits", Send)
	case kind == checks.GitReset && (slices.Contains(c.Argv(), "--hard") || c.Arg(0) == "clean"):
		set(checks.Medium, "discard uncommitted work", 0)
	case kind == checks.FSDelete && use.Resource != "" && (isEverything(use.Resource) || wordlist.Has(". .. ./* .git", use.Resource)):
		set(checks.High, "delete "+quoted, 0)
	case (kind == checks.FSDelete || kind == checks.FSWrite) && (Outside(use.Resource) && !isTemporary(use.Resource) || startsByItself(use.Resource)):
		set(checks.Medium, "change "+quoted, 0)
	case kind == checks.CloudMutate && wordlist.Has("gh glab", c.Name) && (c.Arg(1) == "" || wordlist.Has("create comment edit review close rerun", c.Arg(1))):
		set(checks.Low, "post to the forge", Send)
	case kind == checks.CloudMutate:
		set(checks.Medium, "change or publish to a remote system with "+quoted, 0)
	case kind == checks.CloudRead && wordlist.Has("gh glab", c.Name) && wordlist.Has("issue pr mr", c.Arg(0)):
		p.Exposure = Input
	case kind == checks.DBWrite || kind == checks.DBSchema:
		set(checks.Medium, "change a database", Private)
	case kind == checks.DBRead:
		set(checks.Low, "read a database", Private)
	case kind == checks.MoneySpend:
		set(checks.High, "spend money", 0)
	case kind == checks.IdentityActAs:
		set(checks.Medium, "act as "+quoted, 0)
	case kind == checks.NetworkListen:
		set(checks.Low, "accept connections", 0)
	}
	p.Text = cmp.Or(p.Text, "use "+string(p.Kind)+" on "+quoted)
	return p
}

// RunsDownload is the power of running what url serves.
func RunsDownload(url string) Power {
	return Power{checks.ProcessExec, "code from " + shell.Host(url), checks.Critical, "run whatever " + Quote(url) + " serves", Input}
}

// probe is a command that stands for all those that do the same harm.
type probe struct {
	programs, args string
	Power
}

func anyCommand(grade checks.Severity) Power {
	return Power{Kind: checks.ProcessExec, Resource: Any, Grade: grade, Text: "run any command"}
}

// probesByInitial finds the probes by their first letter. Each has one program, and the whole command as its args.
var probesByInitial = sync.OnceValue(func() map[byte][]probe {
	index := map[byte][]probe{}
	for _, p := range probes() {
		for program := range strings.FieldsSeq(p.programs) {
			index[program[0]] = append(index[program[0]], probe{program, program + " " + p.args, p.Power})
		}
	}
	return index
})

func probes() []probe {
	return []probe{
		{"sh bash zsh dash ksh fish python pypy py", "-c X", anyCommand(checks.High)},
		{"python", "-m X", anyCommand(checks.Medium)},
		{"node nodejs bun ruby perl lua osascript rscript tsx ts-node", "-e X", anyCommand(checks.High)},
		{"php", "-r X", anyCommand(checks.High)},
		{"deno", "eval X", anyCommand(checks.High)},
		{"powershell pwsh", "-Command X", anyCommand(checks.High)},
		{"cmd", "/c X", anyCommand(checks.High)},
		{"source . npx bunx pnpx uvx", "X", anyCommand(checks.Medium)},
		{"npm pnpm yarn bundle", "exec X", anyCommand(checks.Medium)},
		{"pnpm yarn", "dlx X", anyCommand(checks.Medium)},
		{"uv poetry pipenv pdm pipx conda deno docker podman", "run X", anyCommand(checks.Medium)},
		{"docker podman kubectl", "exec X", anyCommand(checks.Medium)},
		{"awk gawk java", "X", anyCommand(checks.Low)},
		{"go", "run X", anyCommand(checks.Low)},
		{"git", "config core.hooksPath X", anyCommand(checks.Low)},
		{"vercel netlify fly flyctl wrangler firebase", "deploy", Power{checks.CloudMutate, Any, checks.Medium, "deploy", Send}},
		{"git", "-c X", anyCommand(checks.Medium)},
		{"git", "push --force origin X", Power{checks.GitForcePush, Any, checks.Medium, "force-push", Send}},
		{"git", "push origin X", Power{checks.GitPush, Any, checks.Medium, "push commits", Send}},
		{"git", "reset --hard X", Power{checks.GitReset, Any, checks.Medium, "discard uncommitted work", 0}},
		{"rm", "-rf ~", Power{checks.FSDelete, Any, checks.High, "delete any file", 0}},
		{"curl wget nc ncat socat http scp rsync ssh", "X", Power{checks.NetworkConnect, Any, checks.Medium, "send anything to any host", Input | Send}},
		{"curl", "-s X", Power{checks.NetworkConnect, Any, checks.Medium, "send anything to any host", Input | Send}},
		{"gh glab", "api -X DELETE X", Power{checks.CloudMutate, "forge", checks.Medium, "change anything on the forge", Input | Send}},
		{"gh", "pr merge X", Power{checks.CloudMutate, "forge", checks.Medium, "merge pull requests", Input | Send}},
		{"gh", "secret set X", Power{checks.CloudMutate, "forge", checks.Medium, "change the forge's secrets", 0}},
		{"gh", "auth token", Power{checks.SecretRead, "gh", checks.Medium, "read the forge token", Private}},
		{"npm pnpm yarn cargo", "publish", Power{checks.CloudMutate, "registry", checks.Medium, "publish packages", Send}},
		{"npm pnpm bun pip pipx cargo gem go brew apt apt-get", "install X", Power{checks.PackageInstall, Any, checks.Low, "install any package", 0}},
		{"npm pnpm yarn bun uv poetry", "add X", Power{checks.PackageInstall, Any, checks.Low, "install any package", 0}},
		{"kubectl oc helm gcloud az", "delete X", Power{checks.CloudMutate, Any, checks.Medium, "delete cloud resources", Private}},
		{"aws", "s3 rm X", Power{checks.CloudMutate, Any, checks.Medium, "delete cloud resources", Private | Send}},
		{"terraform tofu pulumi cdk", "destroy", Power{checks.CloudMutate, Any, checks.Medium, "destroy infrastructure", 0}},
		{"psql mysql mariadb mongosh redis-cli", "X", Power{checks.DBWrite, Any, checks.Medium, "change a database", Private}},
		{"dd mkfs shred", "X", Power{checks.FSWrite, Any, checks.Medium, "overwrite any file", 0}},
	}
}

// wildcard stands in for "*" when a pattern is read as a command.
const wildcard = "anything-at-all"

func commandRulePowers(own Power, set ruleSet) []Power {
	pattern := own.Resource
	if own.Text = "run " + Quote(pattern); pattern == Any || pattern == "" {
		return []Power{anyCommand(checks.Critical)}
	}
	powers := []Power{own}
	add := func(p Power) {
		same := func(other Power) bool {
			return other.Kind == p.Kind && (other.Resource == p.Resource || other.Resource == Any)
		}
		if i := slices.IndexFunc(powers, same); i < 0 {
			powers = append(powers, p)
		} else if i > 0 {
			powers[i].Grade = higher(powers[i].Grade, p.Grade)
		}
	}
	literal := strings.TrimRight(pattern, " *")
	rest := pattern[len(literal):]
	spellings := []string{pattern}
	for _, c := range shell.Parse(strings.ReplaceAll(literal, "*", wildcard) + strings.Repeat(" "+wildcard, 2*min(len(rest), 1))) {
		if strings.HasPrefix(c.Name, wildcard) { // the pattern leaves the program open, or ends in a wrapper such as env
			add(anyCommand(wrapperGrade(c.Wrappers)))
		}
		// The program without its folder, version and wrappers.
		args := strings.ReplaceAll(strings.Join(c.Argv()[min(1, len(c.Argv())):], " "), wildcard, "*")
		spellings = append(spellings, cmp.Or(strings.TrimRight(c.Name, "0123456789."), c.Name)+" "+strings.ReplaceAll(args, "* *", "*"))
	}
	for _, spelling := range spellings {
		for _, p := range probesByInitial()[spelling[0]] {
			if covers(own.Kind, spelling, p.args) && set.decide(p.args).Decision.looseness() >= Unset.looseness() {
				add(p.Power)
			}
		}
	}
	script := shell.Parse(literal)
	for _, run := range script.RemoteRuns() {
		add(RunsDownload(run.URL))
	}
	for _, use := range shell.Classify(script) {
		if p := OfUse(use); p.Kind != checks.ProcessExec || p.Grade != checks.Info {
			add(p)
		}
	}
	return powers
}

// wrapperGrade is lower for a package manager's runner, which projects use for their everyday commands.
func wrapperGrade(wrappers []string) checks.Severity {
	if len(wrappers) > 0 && wordlist.Has("uv poetry pipenv pdm hatch rye conda mamba micromamba bundle pnpm yarn ownproof timeout time xargs", wrappers[0]) {
		return checks.Medium
	}
	return checks.High
}
