package agents

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/internal/doc"
)

// This file reads the permission rules that are not plain lists.

// readOpenCodePermission reads a decision, a map of tool to decision, or a map of tool to pattern to decision.
func (c *config) readOpenCodePermission(e entry) {
	if e.value.Kind() != doc.Map {
		c.decide(e, e.shown(), capability.Any)
		return
	}
	for _, tool := range e.each() {
		for _, rule := range tool.each() {
			pattern, written := capability.Any, tool.shown()
			if tool.value.Kind() == doc.Map {
				pattern, written = rule.name, tool.name+": "+rule.name
			}
			if decision, _ := decisionOf(rule.value.Text()); tool.name == "external_directory" && decision != capability.Unset {
				c.addFolder(ruling{decision, written, rule.line}, checks.FSWrite, cmp.Or(strings.TrimRight(pattern, "*"), "/"))
			} else {
				c.decide(rule, written, tool.name, pattern)
			}
		}
	}
}

// readToolSwitches reads OpenCode's older form, in which true only leaves a tool as it is by default.
func (c *config) readToolSwitches(e entry) {
	for _, tool := range e.each() {
		if tool.value.IsFalse() {
			c.permit(ruling{deny, tool.shown(), tool.line}, tool.name)
		}
	}
}

func (c *config) readAmpRule(e entry) {
	var patterns []string
	for _, argument := range e.get("matches").each() {
		for _, pattern := range argument.value.Strings() {
			if len(pattern) > 2 && pattern[0] == '/' && pattern[len(pattern)-1] == '/' {
				patterns = append(patterns, asRegexp(pattern[1:len(pattern)-1])...)
			} else {
				patterns = append(patterns, pattern)
			}
		}
	}
	tool := e.value.Get("tool").Text()
	c.decide(e.get("action"), strings.TrimSpace(tool+" "+strings.Join(patterns, ", ")), tool, patterns...)
	if to := e.get("to"); to.value != nil {
		c.addCommand(to, onHost)
	}
}

func (c *config) readAmpServerRule(e entry) {
	if servers := e.value.Get("matches").Canonical(); e.value.Get("action").Text() == "reject" {
		c.addGuard(e, e.key+servers, checks.MCPList, checks.Medium, "its ban on MCP servers like "+quote(servers))
	} else {
		c.grant(e, e.key+servers, servers, servers, effect{broadGrant, checks.MCPList, checks.Low, "start MCP servers that match"})
	}
}

// readZedPermissions lists the rules in the order in which Zed tries them. To confirm is its default.
func (c *config) readZedPermissions(e entry) {
	for _, tool := range e.get("tools").each() {
		for _, list := range []string{"deny", "confirm", "allow"} {
			decision, _ := decisionOf(list)
			for _, item := range tool.get("always_" + list).each() {
				pattern := item.value.Get("pattern").Text()
				c.permit(ruling{decision, tool.name + ": " + pattern, item.line}, tool.name, asRegexp(pattern)...)
			}
		}
		if fallback := tool.get("default"); !fallback.matches("confirm") || e.get("default").matches("allow") {
			c.decide(fallback, fallback.shown(), tool.name)
		}
	}
	if fallback := e.get("default"); !fallback.matches("confirm") {
		c.decide(fallback, fallback.shown(), capability.Any)
	}
}

func (c *config) readGeminiRule(e entry) {
	var patterns []string
	for _, prefix := range e.value.Get("commandPrefix").Strings() {
		patterns = append(patterns, asPrefix(prefix)...)
	}
	for _, pattern := range e.value.Get("commandRegex").Strings() {
		patterns = append(patterns, asRegexp("^"+pattern)...)
	}
	names := e.value.Get("toolName").Strings()
	switch server := e.value.Get("mcpName").Text(); {
	case server != "":
		names = []string{"mcp__" + server + "__" + e.value.Get("toolName").Text()}
	case len(patterns) > 0:
		names = []string{"shell"}
	}
	for _, tool := range names {
		c.decide(e.get("decision"), strings.TrimSpace(tool+" "+strings.Join(patterns, ", ")), tool, patterns...)
	}
}

// readCodexAccess reads one line of a permission profile: a path, and "read", "write" or "none".
func (c *config) readCodexAccess(e entry) {
	r, folder := ruling{allow, e.shown(), e.line}, strings.Replace(e.name, ":root", "/", 1)
	switch e.value.Text() {
	case "write":
		c.addFolder(r, checks.FSWrite, folder)
	case "read":
		c.addFolder(r, checks.FSRead, folder)
	case "none", "deny":
		r.decision = deny
		c.addFolder(r, checks.FSRead, folder)
	default:
		c.addUnknown(e)
	}
}

var starlarkToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)#[^\n]*|""".*?"""|'''.*?'''|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\w+|\S`)
})

// readStarlark reads Codex's rules. Only calls whose pattern and decision are
// written out can be known without running the file; anything else is a problem.
func (c *config) readStarlark() {
	var call []string
	text, depth, line, callLine, done := c.file.text, 0, 1, 1, 0
	spans := starlarkToken().FindAllStringIndex(text, MaxValues)
	if len(spans) == MaxValues {
		c.problem = &doc.Error{Line: 1, Err: fmt.Errorf("it is %w of %d tokens", doc.ErrLimit, MaxValues)}
		return
	}
	for _, span := range spans {
		line += strings.Count(text[done:span[0]], "\n")
		done = span[0]
		token := text[span[0]:span[1]]
		if token[0] == '#' {
			continue
		}
		if call = append(call, token); len(call) == 1 {
			callLine = line
		}
		if token == "(" {
			depth++
		} else if token == ")" {
			if depth--; depth == 0 && c.readPrefixRule(call, callLine) {
				call = nil
			} else if depth <= 0 {
				break
			}
		}
	}
	if call != nil {
		c.problem = &doc.Error{Line: callLine, Err: errors.New("this is not a call of prefix_rule with its pattern written out")}
	}
}

func (c *config) readPrefixRule(call []string, line int) (understood bool) {
	if call[0] != "prefix_rule" {
		return call[0] == "host_executable" || call[0] == "network_rule"
	}
	argument := func(name string) *doc.Node { // Starlark's strings and lists are also YAML
		for i := 2; i+2 < len(call); i++ {
			if call[i] == name && call[i+1] == "=" {
				return starlarkValue(call[i+2:])
			}
		}
		return nil
	}
	decision, known := decisionOf(argument("decision").Text())
	if !slices.Contains(call, "decision") {
		decision, known = allow, true
	}
	prefixes := []string{""}
	words := argument("pattern").Items()
	if !known || len(words) == 0 || len(words) > maxAlternatives {
		return false
	}
	for _, word := range words {
		prefixes = combine(combine(prefixes, []string{" "}), word.Strings())
	}
	c.permit(ruling{decision, strings.TrimSpace(strings.Join(prefixes, ",")), line}, "shell", combine(prefixes, []string{" *"})...)
	return true
}

// starlarkValue reads the string, or list of strings and lists, that tokens start with.
func starlarkValue(tokens []string) *doc.Node {
	depth := 0
	for i, token := range tokens {
		switch {
		case token == "[":
			depth++
		case token == "]":
			depth--
		case token != "," && token[0] != '"' && token[0] != '\'':
			return nil
		}
		if depth == 0 {
			if i+1 == len(tokens) || !oneOf(tokens[i+1], ",|)") {
				return nil
			}
			value, _ := doc.YAML([]byte(strings.Join(tokens[:i+1], " "))) // nil on an error
			return value
		}
	}
	return nil
}
