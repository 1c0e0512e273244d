package agents

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/shell"
)

// server is a [Server] with what judging it takes.
type server struct {
	Server
	origin    capability.Origin
	at        entry
	launch    *run    // nil for a remote server
	arguments []entry // Args, with their lines
	urlLine   int
	cwd       entry
	variables []entry // its environment and headers
	passed    []entry // names of variables that it is given
	unknown   []string
}

const (
	urlKeys       = "url|httpUrl|serverUrl|uri"
	variableKeys  = "env|environment|headers|http_headers"
	passedKeys    = "env_vars|bearer_token_env_var|env_http_headers|envFile"
	approvalKeys  = "autoApprove|alwaysAllow"
	exclusionKeys = "disabledTools|disabled_tools|excludeTools"
	selectionKeys = "enabled_tools|includeTools|tools"
	otherKeys     = "command|args|cwd|type|transport|name|description|title|enabled|disabled|trust|headersHelper|ssl_verify|timeout|timeout_ms|" +
		"startup_timeout_sec|startup_timeout_ms|tool_timeout_sec|connectionTimeout|connect_timeout|required|gallery|version|oauth|auth|scopes|" +
		"source|settings|dev|registry|package|watchPaths|default_tools_approval_mode|icon|$schema|note|comment|_comment"
)

// servers is a map of MCP servers by name, or a list of them.
func servers(key string) setting { return setting{key, (*config).readServers} }

// readServerFile reads a file of servers, whose wrapper a plugin may leave out.
func (c *config) readServerFile(e entry) {
	const wrappers = "mcpServers|servers|mcp_servers"
	wrapped := slices.ContainsFunc(e.value.Members(), func(m doc.Member) bool { return oneOf(m.Key, wrappers) })
	c.follow(e, wrappers, (*config).readServers)
	if c.agent == Continue && isServer(e.value) {
		e.name, _, _ = strings.Cut(c.name, ".")
		c.readServer(e)
		return
	}
	if !wrapped {
		c.flagRepeatedServers(e)
	}
	for _, item := range e.each() {
		if item.value.Kind() == doc.Map && !oneOf(item.name, wrappers) && (!wrapped || isServer(item.value)) {
			c.readServer(item)
		}
	}
}

func isServer(value *doc.Node) bool {
	return value.Get("command").Kind() == doc.String || value.Get("url").Kind() == doc.String
}

func (c *config) flagRepeatedServers(e entry) {
	for _, m := range e.value.Duplicates() {
		c.flag(shadowing, checks.High, m.Line, "the MCP server "+quote(m.Key)+" is declared twice in this file, and the later one replaces the earlier")
	}
}

func (c *config) readServers(e entry) {
	if kind := e.value.Kind(); kind != doc.Map && kind != doc.List {
		c.flag(malformedServer, "", e.line, quote(e.key)+" is "+kind.String()+", where a map of servers is expected")
		return
	}
	c.flagRepeatedServers(e)
	for _, item := range e.each() {
		switch {
		case e.value.Kind() == doc.Map || item.name != "":
			c.readServer(item)
		case item.value.Get("uses") != nil:
			c.addPackage(item.get("uses"))
		case item.value.Kind() == doc.Map: // a sub-agent's list holds maps of one server; a string there names a server declared elsewhere
			c.readServers(item)
		}
	}
}

func (c *config) readServer(e entry) {
	s := &server{Server: Server{Name: e.name, Agent: c.agent, Path: c.file.path, Line: e.line}, origin: c.origin(e.line), at: e}
	switch c.agent { // the others start a server whatever these keys say
	case Amp, Cline, Cursor, Devin, Kiro, Roo, Windsurf:
		s.Disabled = e.value.Get("disabled").IsTrue()
	case Codex, Hermes, OpenCode, Zed:
		s.Disabled = e.value.Get("enabled").IsFalse()
	default:
	}
	c.servers = append(c.servers, s)
	for _, m := range e.value.Duplicates() {
		c.flagRepeat(e.child(m))
	}
	c.readLaunch(s)
	for _, m := range e.value.Unique() {
		c.readServerKey(s, e.child(m))
	}
	if !s.Disabled {
		c.flagMalformed(s)
	}
}

func (c *config) readLaunch(s *server) {
	command, args := s.at.get("command"), s.at.get("args")
	if command.value.Kind() == doc.Map { // Zed's older form
		s.variables = command.get("env").each()
		command, args = command.get("path"), command.get("args")
	}
	words := slices.Concat(command.texts(), args.texts())
	if len(command.texts()) == 0 {
		return
	}
	s.Command, s.arguments, s.cwd = words[0].value.Text(), words[1:], s.at.get("cwd")
	for _, word := range s.arguments {
		s.Args = append(s.Args, word.value.Text())
	}
	s.launch = &run{origin: s.origin, site: onHost, cwd: s.cwd.value.Text(), commands: []commandLine{argvLine(words)}}
}

func (c *config) readServerKey(s *server, e entry) {
	everyTool := ruling{allow, e.shown(), e.line}
	switch {
	case oneOf(e.name, urlKeys):
		s.URL, s.urlLine = e.value.Text(), e.line
	case oneOf(e.name, variableKeys):
		s.variables = append(s.variables, e.each()...)
	case oneOf(e.name, passedKeys):
		s.passed = append(s.passed, e.texts()...)
	case oneOf(e.name, approvalKeys):
		for _, tool := range e.texts() {
			if name := tool.value.Text(); !tool.value.IsFalse() {
				c.permit(ruling{allow, s.Name + "/" + name, tool.line}, "mcp__"+s.Name+"__"+strings.Replace(name, "true", "*", 1))
			}
		}
	case oneOf(e.name, exclusionKeys):
		for _, tool := range e.texts() {
			c.addServerGuard(s, tool, "disabled "+tool.value.Text(), "its ban on "+quote(s.Name+"/"+tool.value.Text()))
		}
	case e.name == "tools" && c.agent == Codex:
		c.follow(e, "*", func(c *config, tool entry) {
			if mode := tool.get("approval_mode"); mode.matches("approve") {
				c.addRule(ruling{allow, mode.shown(), mode.line}, checks.MCPCall, "", s.Name+"/"+tool.name)
			}
		})
	case oneOf(e.name, selectionKeys):
		c.readSelection(s, e)
	case e.name == "trust" && e.matches("true|full"), e.name == "default_tools_approval_mode" && e.matches("approve"):
		c.addRule(everyTool, checks.MCPCall, "", s.Name+"/*")
	case e.name == "headersHelper":
		c.addCommand(e, onHost)
	case e.name == "ssl_verify" && e.value.IsFalse():
		c.grant(e, e.key, e.shown(), s.Name, effect{plainText, checks.NetworkConnect, checks.High, "trust any certificate"})
	case !oneOf(e.name, otherKeys):
		s.unknown = append(s.unknown, redact(e.name))
	}
}

// readSelection reads the list of the only tools that a server may offer.
func (c *config) readSelection(s *server, e entry) {
	if names := e.value.Strings(); e.value.Kind() == doc.List && !slices.Contains(names, capability.Any) {
		c.addServerGuard(s, e, "selection", "its short list of the tools of "+quote(s.Name))
		c.grants[len(c.grants)-1].Admits = redactAll(names)
	}
}

// addServerGuard records a restriction that lapses when the server is removed.
func (c *config) addServerGuard(s *server, e entry, name, protection string) {
	c.addGuard(e, name, checks.MCPCall, checks.Medium, protection)
	c.grants[len(c.grants)-1].Scope = s.scope()
}

// words lists what s is made of, with the line of each.
func (s *server) words() []capability.Word {
	var words []capability.Word
	for _, e := range slices.Concat(s.at.get("command").texts(), s.arguments, s.variables, s.passed, []entry{s.cwd}) {
		words = append(words, capability.Word{Digest: checks.Sum(e.name, e.value.Text()), Line: e.line})
	}
	return append(words, capability.Word{Digest: checks.Sum(s.URL), Line: s.urlLine})
}

func (s *server) scope() string { return s.origin.Scope + "#server " + redact(s.Name) }

func (c *config) flagMalformed(s *server) {
	value, fault := s.at.value, ""
	transport := strings.ToLower(cmp.Or(value.Get("type").Text(), value.Get("transport").Text()))
	local := oneOf(transport, "stdio|local")
	remote := oneOf(transport, "http|streamable-http|streamable_http|streamablehttp|sse|ws|websocket|remote")
	switch args := value.Get("args").Kind(); {
	case value.Kind() != doc.Map:
		fault = "is " + value.Kind().String() + ", not a map"
	case s.Command != "" && s.URL != "":
		fault = "has both a command and a URL, so which one is used depends on the agent"
	case s.Command == "" && s.URL == "":
		// Zed's extensions bring their own servers, and OpenCode and Codex can adjust one that the user declared.
		if c.agent != Zed && value.Get("enabled") == nil && (c.agent != Codex || len(value.Members()) == 0) {
			fault = "has neither a command nor a URL"
		}
	case local && s.Command == "", remote && s.URL == "", transport != "" && !local && !remote:
		fault = "has the type " + quote(transport) + ", which does not fit its other keys"
	case args != doc.Absent && args != doc.Null && args != doc.List:
		fault = "has " + args.String() + " for its arguments, not a list"
	case s.URL != "" && !strings.Contains(s.URL, "://") && !strings.ContainsAny(s.URL, "${"):
		fault = "has a URL with no scheme"
	}
	if fault != "" {
		c.flag(malformedServer, "", s.Line, "the MCP server "+quote(s.Name)+" "+fault)
	}
}

// argvLine reads words as a program and its arguments. A lone word with spaces is what some agents hand to a shell.
func argvLine(words []entry) commandLine {
	argv := make([]string, len(words))
	for i, word := range words {
		argv[i] = word.value.Text()
	}
	line := func(int) int { return words[0].line }
	if strings.Contains(argv[0], " ") && (len(argv) == 1 || !strings.ContainsAny(argv[0], `/\`)) {
		return shellLine(strings.TrimSpace(argv[0]+" "+joinWords(argv[1:])), line)
	}
	started := argv
	if end := slices.Index(argv, "--"); end > 2 && end+1 < len(argv) && slices.Equal(argv[:3], []string{"ownproof", "mcp", "proxy"}) {
		started = argv[end+1:]
	}
	return commandLine{text: joinWords(argv), script: shell.ParseArgv(started), line: line, words: words}
}
