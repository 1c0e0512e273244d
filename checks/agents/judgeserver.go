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

func (j *judge) judgeServer(s *server) {
	a, who := auditor{judge: j}, "the MCP server "+quote(s.Name)
	name, found := redact(s.Name), len(j.findings)
	g := capability.Grant{Origin: s.origin, Form: capability.Server, Name: name, Parts: map[string]checks.Digest{}}
	g.Power = capability.Power{Kind: checks.MCPCall, Resource: name + "/*", Grade: checks.Low, Text: "use " + who}
	detail, identity := redact(s.URL), hostOf(s.URL)
	if s.URL != "" {
		g.Value, g.Text = detail, g.Text+" at "+capability.Quote(detail)
		a.auditAddress(who, s.URL, s.urlLine)
	}
	if s.launch != nil {
		detail, g.Parts, identity = s.launch.text(), a.audit(s.launch), ""
		g.Grade, g.Text = checks.Medium, "start "+who+" as "+capability.Quote(detail)
		launch := detail
		for _, c := range s.launch.commands[0].script {
			for _, p := range fetchedBy(c) {
				launch = strings.Replace(launch, redact(p.spec), redact(p.name), 1)
				g.Revision, identity = g.Revision+redact(p.version), identity+" "+strings.TrimPrefix(path.Base(p.name), "git+")
			}
		}
		g.Value = strings.TrimSpace(launch + " " + g.Value)
		a.auditArguments(who, s)
	}
	a.auditEnvironment(who, slices.Concat(s.variables, s.passed), s.cwd.value.Text(), g.Parts)
	for _, e := range s.passed {
		if strings.HasSuffix(e.key, "envFile") || strings.HasSuffix(e.key, "bearer_token_env_var") {
			a.gain(capability.Power{Kind: checks.CredentialUse, Resource: e.value.Text(), Grade: checks.Medium, Text: "hand it " + quote(e.value.Text())})
			j.flag(secretHandedOver, "", e.line, who+" is given the secrets in "+quote(e.value.Text()))
		} else {
			a.handOver(who, []string{e.value.Text()}, e.line)
		}
	}
	a.gain(capability.Power{Kind: checks.MCPList, Resource: name, Grade: checks.Info, Text: "list its tools"})
	g.Brings = slices.Concat(a.powers, capability.OfServer(name, identity))
	if s.Disabled { // it does nothing, but a leak is a leak
		j.findings = append(j.findings[:found], slices.DeleteFunc(j.findings[found:], func(f checks.Finding) bool { return f.Rule != scanRules[literalCredential].ID })...)
	} else {
		j.holders = append(j.holders, s.scope())
	}
	g.Words = s.words()
	j.apply(s.at, []setting{prose("description")})
	j.declare(KindMCPServer, s.Name, detail, g, s.Disabled).UnknownKeys = s.unknown
}

func (a *auditor) auditAddress(who, url string, line int) {
	host := hostOf(url)
	p := capability.Power{Kind: checks.NetworkConnect, Resource: host, Grade: checks.Info, Text: "reach " + quote(host)}
	if isPlainText(url) {
		p.Grade, p.Text = checks.High, p.Text+" without TLS"
		a.flag(plainText, "", line, who+" is reached at "+quote(url)+", without TLS", who, redact(url))
	}
	a.gain(p)
	a.handOver(who, variablesIn(url), line)
	_, query, _ := strings.Cut(url, "?")
	for pair := range strings.SplitSeq(query, "&") {
		if key, value, _ := strings.Cut(pair, "="); isSecretKey(key) {
			a.flagLiteral(key, value, line)
		}
	}
}

// auditArguments finds the addresses, credentials and folders among a server's arguments.
func (a *auditor) auditArguments(who string, s *server) {
	everyPath := containsAny(strings.Join(s.Args, " ")+s.Command+s.Name, "filesystem|file-system")
	for i, e := range s.arguments {
		option, value, joined := strings.Cut(s.Args[i], "=")
		if !joined || strings.Contains(option, "://") {
			if option, value = "", s.Args[i]; i > 0 && strings.HasPrefix(s.Args[i-1], "-") {
				option = s.Args[i-1]
			}
		}
		switch {
		case strings.HasPrefix(value, "http://") || strings.HasPrefix(value, "https://"):
			a.auditAddress(who, value, e.line)
		case a.handOver(who, variablesIn(value), e.line):
		case oneOf(option, "-e|--env") && s.at.value.Get("env", value) == nil:
			a.handOver(who, []string{value}, e.line)
		case isSecretKey(option) && !strings.HasPrefix(value, "-"):
			a.flagLiteral(option, value, e.line)
		case !oneOf(path.Base(s.Command), "docker|podman|cmd|cmd.exe"):
			a.auditFolder(who, value, e.line, everyPath)
		}
	}
	a.auditFolder(who, s.cwd.value.Text(), s.cwd.line, true)
}

// auditFolder reports a path outside the project. An absolute one is often just where a program
// is installed, so unless anyPath is set it counts only if it holds the user's files or keys.
func (a *auditor) auditFolder(who, name string, line int, anyPath bool) {
	if name == "" || !a.leavesProject(name) {
		return
	}
	pattern := a.folderPattern(name)
	p := capability.Worst(capability.OfPath(checks.FSRead, pattern))
	if !p.Grade.AtLeast(checks.High) && (a.home || !p.Dangerous() || !anyPath && !strings.HasPrefix(pattern, "..")) {
		return
	}
	p.Text = "reach " + quote(name) + ", outside the project"
	a.gain(p)
	a.flag(leavesWorkspace, p.Grade, line, who+" is given "+quote(name)+", outside the project")
}

// checkImport reports whether an import stays in the repository, and flags one that takes the user's files.
func (c *config) checkImport(from string, m mention) bool {
	target := projectRelative(m.target)
	if !strings.HasPrefix(target, "/") && !strings.HasPrefix(target, "~") {
		target = path.Join(parent(from), target)
	}
	outside := capability.Outside(target)
	switch {
	case shell.IsSecretPath(target) && (outside || strings.HasPrefix(path.Base(target), ".env")):
		c.flagIn(from, leavesWorkspace, checks.High, m.line, "this imports "+quote(m.target)+", which puts credentials before the model")
		return false
	case outside && !c.home && (strings.HasPrefix(target, "..") || strings.HasPrefix(target, "~/") || strings.HasPrefix(target, "/etc/")):
		c.flagIn(from, leavesWorkspace, checks.Low, m.line, "this imports "+quote(m.target)+", from outside the repository")
	}
	return !outside
}

// flagShadowing finds two files that give one name to different servers for agents of one project.
func flagShadowing(judges []*judge) {
	type key struct{ name, project string }
	type declared struct {
		*judge
		grant capability.Grant
	}
	first := map[key]declared{}
	for _, j := range judges {
		for _, g := range j.grants {
			if g.Form != capability.Server || g.Value == "" || j.holds() || g.Scope != j.project {
				continue
			}
			k := key{strings.ToLower(g.Name), j.project}
			earlier, again := first[k]
			if !again {
				first[k] = declared{j, g}
			} else if !sameProgram(earlier.grant, g) && (earlier.judge != j || earlier.grant.Name != g.Name) {
				severity := checks.Medium
				if earlier.agent != j.agent { // no one agent reads both
					severity = checks.Low
				}
				j.flag(shadowing, severity, g.Line, "the MCP server "+capability.Quote(g.Name)+" is something else in "+earlier.grant.Path+": "+capability.Quote(earlier.grant.Value), g.Name, g.Value, earlier.grant.Value)
			}
		}
	}
}

// sameProgram reports whether two declarations name one package, script or host, whatever their options.
func sameProgram(a, b capability.Grant) bool {
	subject := func(g capability.Grant) string {
		words := slices.DeleteFunc(strings.Fields(g.Value), func(word string) bool {
			return word[0] == '-' || oneOf(word, "npx|bunx|pnpm|dlx|uvx|uv|run|cmd|/c|node|python|python3|docker|mcp-remote")
		})
		if len(words) > 0 && strings.Contains(words[0], "://") {
			return hostOf(words[0])
		}
		return path.Base(cmp.Or(append(words, g.Value)...))
	}
	return subject(a) == subject(b)
}

// instructionGrants says, for each instruction file that another can hide, which file does.
func instructionGrants(configs []*config) []capability.Grant {
	byPath, inUse := map[string]*config{}, map[Agent]bool{}
	for _, c := range configs {
		inUse[c.agent] = true
		if c.exists && c.kind == KindInstructions {
			byPath[c.path] = c
		}
	}
	var grants []capability.Grant
	for _, c := range configs {
		name := path.Base(c.path)
		for _, order := range readingOrders {
			rank := slices.Index(order.names, name)
			if rank < 1 || !c.exists {
				continue
			}
			g := capability.Grant{Origin: capability.Origin{Agent: string(order.agent), Who: string(order.agent), Path: c.path}, Form: capability.Instructions, Name: c.path}
			for _, first := range order.names[:rank] {
				if first == "AGENTS.md" && !inUse[order.agent] { // adding the shared file is routine
					continue
				}
				// A copy, a link or a mention keeps the old file in play.
				if hider := byPath[path.Join(parent(c.path), first)]; hider != nil && !strings.Contains(hider.file.text, name) && !strings.Contains(hider.file.text, strings.TrimSpace(c.file.text)) {
					g.Path, g.Line, g.Value = hider.path, 1, first
					g.Text = "now reads " + quote(first) + " in place of " + quote(name)
				}
			}
			grants = append(grants, g)
		}
	}
	return grants
}
