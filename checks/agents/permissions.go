package agents

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/shell"
)

// tools gives the kind of each agent's tools, by their names in lower case. The
// rules for tools of one row are one set; an alias tells a row from the first of its kind.
var tools = []struct {
	kind         checks.CapabilityKind
	alias, names string
}{
	{checks.ProcessExec, "", "bash|shell|exec|shelltool|run_shell_command|execute_bash|terminal|command|execute|runcommands|runinterminal|run_terminal_command"},
	{checks.ProcessExec, "powershell", "powershell"},
	{checks.FSRead, "", "read|read_file|fs_read|readfiletool|view"},
	{checks.FSRead, "search", "glob|grep|ls|list|search|read_many_files|list_directory|search_file_content|grep_search"},
	{checks.FSWrite, "", "edit|replace|fs_write|edit_file|edittool|editfiles|patch|apply_patch"},
	{checks.FSWrite, "write", "write|write_file|create_file|writefiletool|save_file"},
	{checks.FSWrite, "multiedit", "multiedit|notebookedit"},
	{checks.FSDelete, "", "delete_path|delete"},
	{checks.NetworkConnect, "", "webfetch|web_fetch|fetch|read_web_page|web|browser"},
	{checks.NetworkConnect, capability.WebSearch, "websearch|web_search|google_web_search"},
	{checks.MCPCall, "", "mcp"},
}

// toolKind classifies a tool. One that is not known has no kind.
func toolKind(name string) (kind checks.CapabilityKind, alias string) {
	name = strings.ToLower(name)
	for _, row := range tools {
		if oneOf(name, row.names) {
			return row.kind, row.alias
		}
	}
	return "", ""
}

// ruling is a decision as one entry of a file states it.
type ruling struct {
	decision capability.Decision
	written  string
	line     int
}

// permit records a rule for what tool does to each of patterns; with none, to anything.
func (c *config) permit(r ruling, tool string, patterns ...string) {
	if len(c.rules) > MaxRules {
		return
	}
	if r.decision == allow {
		c.allow = append(c.allow, r.written)
	}
	if len(patterns) == 0 {
		patterns = []string{capability.Any}
	}
	names := []string{tool}
	if tool == capability.Any || tool == "@builtin" {
		names = []string{"bash", "read", "edit", "fetch", "mcp"}
	}
	for _, name := range names {
		kind, alias := toolKind(name)
		for _, pattern := range patterns {
			if pattern = settle(pattern, r); kind == "" {
				c.addRule(r, checks.MCPCall, "", c.toolPattern(name, pattern))
			} else {
				c.addRule(r, kind, alias, c.normalPattern(kind, alias, pattern))
			}
		}
	}
}

func (c *config) addRule(r ruling, kind checks.CapabilityKind, tool, pattern string) {
	order := capability.Strictest
	switch c.agent {
	case OpenCode:
		order = capability.LastMatch
	case Amp, Zed:
		order = capability.FirstMatch
	case Roo:
		order = capability.Longest
	default:
	}
	c.rules = append(c.rules, capability.Permission{
		Origin: c.origin(r.line), Kind: kind, Tool: tool, Pattern: pattern, Decision: r.decision, Order: order, Written: r.written,
	})
}

// toolPattern gives "server/tool" for the ways of naming an MCP tool, and files any other tool under [capability.BuiltIn].
func (c *config) toolPattern(name, argument string) string {
	for _, form := range [][2]string{{"mcp__", "__"}, {"mcp:", ":"}, {"@", "/"}, {"mcp_", "_"}} {
		if rest, found := strings.CutPrefix(name, form[0]); found {
			return serverTool(rest, form[1])
		}
	}
	if server, found := strings.CutSuffix(name, "_*"); found && c.agent == OpenCode {
		return server + "/*"
	}
	return capability.BuiltIn + "/" + name + "(" + argument + ")"
}

func serverTool(name, separator string) string {
	server, tool, _ := strings.Cut(name, separator)
	if tool = cmp.Or(tool, capability.Any); server == capability.Any && tool == capability.Any {
		return capability.Any
	}
	return server + "/" + tool
}

func (c *config) normalPattern(kind checks.CapabilityKind, alias, pattern string) string {
	switch {
	case alias == capability.WebSearch:
		return capability.WebSearch
	case strings.Trim(pattern, "*: ") == "" && (pattern != "**" || kind == checks.ProcessExec):
		return capability.Any
	case kind == checks.ProcessExec:
		if prefix, found := strings.CutSuffix(pattern, ":*"); found {
			pattern = prefix + " *"
		}
		return strings.Join(strings.Fields(pattern), " ")
	case kind == checks.NetworkConnect:
		return hostPattern(pattern)
	case kind == checks.MCPCall:
		return serverTool(pattern, ":")
	}
	pattern = projectRelative(pattern)
	if c.agent == ClaudeCode || c.holds() && c.format == markdown { // "/x" is the project's x, and "//x" is the system's
		pattern = strings.TrimPrefix(pattern, "/")
	}
	if c.agent == OpenCode && strings.HasSuffix(pattern, "/*") {
		pattern += "*"
	}
	if strings.HasPrefix(pattern, "*") && !strings.Contains(pattern, "/") && pattern != "**" {
		return "**/" + pattern
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	return path.Clean(pattern)
}

func hostPattern(pattern string) string {
	pattern = strings.TrimPrefix(pattern, "domain:")
	if _, rest, found := strings.Cut(pattern, "://"); found {
		pattern = rest
	}
	host, _, _ := strings.Cut(strings.ToLower(pattern), "/")
	if strings.Trim(host, "*.") == "" || host == "0.0.0.0" {
		return capability.Any
	}
	return host
}

// toolRules is a list of "Tool" and "Tool(what)", or one string of them between commas or spaces.
func toolRules(key string, decision capability.Decision) setting {
	return setting{key, func(c *config, e entry) {
		for _, item := range e.texts() {
			rules := []string{strings.TrimSpace(item.value.Text())}
			if e.value.Kind() == doc.String {
				rules = splitRules(rules[0])
			}
			for _, rule := range rules {
				c.addToolRule(ruling{decision, rule, item.line})
			}
		}
	}}
}

func (c *config) addToolRule(r ruling) {
	tool, argument, narrowed := strings.Cut(r.written, "(")
	argument = strings.TrimSuffix(argument, ")")
	kind, _ := toolKind(tool)
	switch {
	case c.format == claudeSettings && r.decision == allow && oneOf(tool, "*|mcp__*"):
		c.allow = append(c.allow, r.written) // Claude Code skips it
	case r.decision != allow && kind != "" && !c.restricts(tool, argument, narrowed):
		c.addRule(r, checks.MCPCall, "", capability.BuiltIn+"/"+r.written)
	case !narrowed:
		c.permit(r, tool)
	case kind == checks.ProcessExec && !oneOf(strings.ToLower(tool), "bash|powershell"):
		c.permit(r, tool, asPrefix(strings.Replace(argument, ":", " ", 1))...)
	default:
		c.permit(r, tool, argument)
	}
}

// restricts reports whether a deny or ask rule is spelled so that the agent applies it. A misspelled one must hide no grant.
func (c *config) restricts(tool, argument string, narrowed bool) bool {
	const claudeTools = "Bash|PowerShell|Read|Glob|Grep|LS|Edit|Write|MultiEdit|NotebookEdit|WebFetch|WebSearch"
	return (c.agent != ClaudeCode || oneOf(tool, claudeTools)) && (!narrowed || strings.Trim(argument, "*: ") != "" || oneOf(argument, "*|**|*:*"))
}

// splitRules splits at the commas and spaces that are outside parentheses.
func splitRules(list string) []string {
	var rules []string
	start, depth := 0, 0
	for i, r := range list + "," {
		switch {
		case len(rules) > MaxRules:
			return rules
		case r == '(':
			depth++
		case r == ')':
			depth = max(depth-1, 0)
		case i == len(list) || depth == 0 && strings.ContainsRune(", \t\n", r):
			if rule := strings.Trim(list[start:i], `[]"'`); rule != "" {
				rules = append(rules, rule)
			}
			start = i + 1
		}
	}
	return rules
}

// toolPatterns is a list of patterns for one tool.
func toolPatterns(key, tool string, decision capability.Decision, convert func(string) []string) setting {
	return setting{key, func(c *config, e entry) {
		for _, item := range e.texts() {
			c.permit(ruling{decision, item.value.Text(), item.line}, tool, convert(item.value.Text())...)
		}
	}}
}

const sandboxTool = "sandbox"

// hosts is a list of hosts that the sandbox or the fetch tool may reach.
func hosts(key string, decision capability.Decision) setting {
	return setting{key, func(c *config, e entry) {
		for _, item := range e.texts() {
			c.addRule(ruling{decision, item.shown(), item.line}, checks.NetworkConnect, sandboxTool, hostPattern(item.value.Text()))
		}
	}}
}

// folders is a list of folders that are opened to the agent.
func folders(key string, kind checks.CapabilityKind) setting { return folderRules(key, kind, allow) }

// sandboxPaths is a list of folders that are closed to it.
func sandboxPaths(key string, kind checks.CapabilityKind) setting {
	return folderRules(key, kind, deny)
}

func folderRules(key string, kind checks.CapabilityKind, decision capability.Decision) setting {
	return setting{key, func(c *config, e entry) {
		for _, item := range e.texts() {
			c.addFolder(ruling{decision, item.shown(), item.line}, kind, item.value.Text())
		}
	}}
}

func (c *config) addFolder(r ruling, kind checks.CapabilityKind, folder string) {
	c.addRule(r, kind, sandboxTool, c.folderPattern(folder))
}

// folderPattern is the pattern for all that a folder holds. A way up that stays in the repository starts at its top.
func (c *config) folderPattern(folder string) string {
	folder = path.Clean(strings.TrimRight(projectRelative(folder), "*"))
	if strings.HasPrefix(folder, "..") && !c.leavesProject(folder) {
		folder = path.Join(c.project, folder)
	}
	return path.Join(folder, "**")
}

// onlyTools is the list of the tools that an agent has at all. Each sort of tool that it leaves out is a guard.
func onlyTools(key string) setting {
	return setting{key, func(c *config, e entry) {
		has := map[checks.CapabilityKind]bool{}
		for _, item := range e.each() {
			name := item.value.Text()
			if nested := item.value.Items(); len(nested) > 0 {
				name = nested[0].Text()
			}
			for _, rule := range splitRules(name) {
				tool, _, _ := strings.Cut(rule, "(")
				if oneOf(tool, "*|@builtin|all") {
					return
				}
				group, _, _ := strings.Cut(tool, "/")
				kind, _ := toolKind(group)
				has[kind] = true
			}
		}
		for _, lack := range []effect{
			{kind: checks.ProcessExec, grade: checks.Medium, text: "the shell"},
			{kind: checks.FSWrite, grade: checks.Low, text: "editing"},
			{kind: checks.NetworkConnect, grade: checks.Low, text: "the web"},
		} {
			if !has[lack.kind] {
				c.addGuard(e, "no "+string(lack.kind), lack.kind, lack.grade, "a tool list that leaves out "+lack.text)
			}
		}
	}}
}

// approvals is VS Code's map from a prefix, a glob or a /regexp/ to whether it is approved.
func approvals(key, tool string) setting {
	return setting{key + "/*", func(c *config, e entry) {
		r := ruling{ask, e.name, e.line}
		if slices.ContainsFunc([]*doc.Node{e.value, e.value.Get("approve"), e.value.Get("approveRequest")}, (*doc.Node).IsTrue) {
			r.decision = allow
		}
		switch end := strings.LastIndexByte(e.name, '/'); {
		case tool != "shell":
			c.permit(r, tool, e.name)
		case strings.HasPrefix(e.name, "/") && end > 0 && strings.Trim(e.name[end+1:], "dgimsuvy") == "":
			c.permit(r, tool, asRegexp(e.name[1:end])...)
		default:
			c.permit(r, tool, asPrefix(e.name)...)
		}
	}}
}

// applyAs reads settings that belong to another agent than the file does.
func (c *config) applyAs(agent Agent, e entry, settings []setting) {
	own, other := c.surface, *c.surface
	other.agent = agent
	c.surface = &other
	c.apply(e, settings)
	c.surface = own
}

// decisionOf reads the words that agents use for a decision.
func decisionOf(word string) (decision capability.Decision, known bool) {
	switch strings.ToLower(word) {
	case "allow":
		return allow, true
	case "ask", "ask_user", "confirm", "prompt", "delegate":
		return ask, true
	case "deny", "reject", "forbidden":
		return deny, true
	}
	return capability.Unset, false
}

// decide records the rule whose decision is the value of e.
func (c *config) decide(e entry, written, tool string, patterns ...string) {
	if decision, known := decisionOf(e.value.Text()); known {
		c.permit(ruling{decision, written, e.line}, tool, patterns...)
	} else if e.value != nil {
		c.addUnknown(e)
	}
}

// hostOf is the host of a URL, without the brackets of an IPv6 address.
func hostOf(url string) string { return strings.Trim(shell.Host(url), "[]") }
