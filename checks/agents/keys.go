package agents

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/internal/doc"
)

// setting says how to read one key of a file. Key is a path with "/" between
// keys, in which "a|b" is either key and "*" is every key or item. "" is the value itself.
type setting struct {
	key  string
	read func(*config, entry)
}

// entry is a value that a setting's key matched.
type entry struct {
	key   string // the whole path, with dots, for messages
	name  string // its last key; for an item, the item's own name if it has one
	line  int    // of the key
	value *doc.Node
}

func (e entry) child(m doc.Member) entry {
	return entry{strings.TrimPrefix(e.key+"."+m.Key, "."), m.Key, m.Line, m.Value}
}

// get returns the entry for a key of e; its value is nil if there is none.
func (e entry) get(key string) entry { return e.child(e.value.Member(key)) }

// each returns the members of a map, or the items of anything else.
func (e entry) each() []entry {
	var entries []entry
	for _, m := range e.value.Unique() {
		entries = append(entries, e.child(m))
	}
	if e.value.Kind() == doc.Map {
		return entries
	}
	for _, item := range e.value.OneOrMany() {
		entries = append(entries, entry{e.key, cmp.Or(item.Get("slug").Text(), item.Get("name").Text()), item.Line(), item})
	}
	return entries
}

// texts returns the entries of [entry.each] that are text.
func (e entry) texts() []entry {
	return slices.DeleteFunc(e.each(), func(item entry) bool { return item.value.Text() == "" })
}

func (c *config) apply(e entry, settings []setting) {
	for _, s := range settings {
		c.follow(e, s.key, s.read)
	}
}

func (c *config) follow(e entry, key string, read func(*config, entry)) {
	if key == "" {
		if e.value.Kind() != doc.Absent && e.value.Kind() != doc.Null {
			read(c, e)
		}
		return
	}
	first, rest, _ := strings.Cut(key, "/")
	if first == "*" {
		for _, item := range e.each() {
			c.follow(item, rest, read)
		}
		return
	}
	for name := range strings.SplitSeq(first, "|") {
		var last doc.Member
		for _, m := range e.value.Members() {
			if m.Key != name {
				continue
			}
			if last.Value != nil && last.Value.Canonical() != m.Value.Canonical() {
				c.flagRepeat(e.child(m))
			}
			last = m
		}
		if last.Value != nil {
			c.follow(e.child(last), rest, read)
		}
	}
}

func (c *config) flagRepeat(e entry) {
	c.flag(unreadable, checks.Medium, e.line, quote(e.key)+" is set more than once, and a reviewer may read the value that the agent drops")
}

// under reads settings below key.
func under(key string, settings ...setting) setting {
	return setting{key, func(c *config, e entry) { c.apply(e, settings) }}
}

// builtInModes are OpenCode's agents and Roo's modes that remain, with every tool, when their settings are deleted.
const builtInModes = "build|plan|general|explore|code|debug"

// forEach reads settings that apply only to the mode, profile or agent that key matches.
func forEach(key string, settings ...setting) setting {
	return setting{key, func(c *config, e entry) {
		c.within = e.name
		if !oneOf(e.name, builtInModes) {
			c.holders = append(c.holders, c.origin(0).Scope)
		}
		c.apply(entry{line: e.line, value: e.value}, settings)
		c.within = ""
	}}
}

// section is [under] for a map in which any key may carry power: those that
// neither settings nor harmless ("a|b") name are reported as unknown.
func section(key, harmless string, settings ...setting) setting {
	return setting{key, func(c *config, e entry) {
		c.apply(e, settings)
		known := harmless
		for _, s := range settings {
			first, _, _ := strings.Cut(s.key, "/")
			known += "|" + first
		}
		for _, m := range e.value.Unique() {
			if !oneOf(m.Key, known) {
				c.addUnknown(e.child(m))
			}
		}
	}}
}

func (c *config) addUnknown(e entry) {
	c.unknown = append(c.unknown, redact(e.key))
	c.addSetting(e, e.key, string(checks.Sum(redact(e.value.Canonical()))), capability.Power{
		Kind: checks.ProcessExec, Resource: "unknown", Grade: checks.Low, Text: "use " + quote(e.key) + ", a setting whose meaning Ownproof does not know",
	})
}

// oneOf reports whether word is in a list written "a|b|c".
func oneOf(word, list string) bool {
	if !strings.Contains(list, word) {
		return false
	}
	for item := range strings.SplitSeq(list, "|") {
		if item == word {
			return true
		}
	}
	return false
}

// effect is what a setting allows, and the rule that reports it from medium upwards.
type effect struct {
	rule  ruleNumber
	kind  checks.CapabilityKind
	grade checks.Severity
	text  string
}

func (c *config) addSetting(e entry, name, value string, p capability.Power) {
	c.grants = append(c.grants, capability.Grant{Origin: c.origin(e.line), Power: p, Form: capability.Setting, Name: redact(name), Value: redact(value)})
}

// grant records that the setting at e, which is written as shown, has an effect on resource.
func (c *config) grant(e entry, name, shown, resource string, f effect) {
	p := capability.Power{Kind: f.kind, Resource: redact(resource), Grade: f.grade, Text: f.text + " (" + quote(shown) + ")"}
	c.addSetting(e, name, shown, p)
	if p.Dangerous() {
		who := c.origin(0).Who
		c.flag(f.rule, f.grade, e.line, who+" may "+p.Text, who, redact(shown))
	}
}

// matches reports whether e holds one of values ("a|b"), or for "" anything but false.
func (e entry) matches(values string) bool {
	if values == "" {
		return !e.value.IsFalse()
	}
	return oneOf(strings.ToLower(e.value.Text()), strings.ToLower(values))
}

func (e entry) shown() string { return e.key + ": " + cmp.Or(e.value.Text(), e.value.Canonical()) }

// when is a setting that has an effect while it holds one of values.
func when(key, values string, f effect) setting {
	return setting{key, func(c *config, e entry) {
		if e.matches(values) {
			c.grant(e, e.key, e.shown(), capability.Any, f)
		}
	}}
}

// eachItem is a list in which every item has an effect.
func eachItem(key string, f effect) setting {
	return setting{key, func(c *config, e entry) {
		for _, item := range e.texts() {
			c.grant(item, item.shown(), item.shown(), item.value.Text(), f)
		}
	}}
}

// guard is a setting that protects while it holds one of values.
func guard(key, values, protection string) setting {
	return gradedGuard(key, values, protection, checks.Medium)
}

// gradedGuard is a [guard] whose loss has the given grade.
func gradedGuard(key, values, protection string, loss checks.Severity) setting {
	return setting{key, func(c *config, e entry) {
		if e.matches(values) {
			c.addGuard(e, e.key, checks.ProcessExec, loss, protection+" ("+quote(e.shown())+")")
		}
	}}
}

// guardItems is a list in which every item protects.
func guardItems(key, protection string) setting {
	return setting{key, func(c *config, e entry) {
		for _, item := range e.texts() {
			c.addGuard(item, item.shown(), checks.MCPCall, checks.Medium, protection+" "+quote(item.value.Text()))
		}
	}}
}

// addGuard records a protection whose loss has the given grade.
func (c *config) addGuard(e entry, name string, kind checks.CapabilityKind, loss checks.Severity, protection string) {
	c.addSetting(e, name, "", capability.Power{Kind: kind, Resource: capability.Any, Grade: checks.Info})
	g := &c.grants[len(c.grants)-1]
	g.Guard, g.Loss = protection, loss
}

// prose is text for the model.
func prose(key string) setting {
	return setting{key, func(c *config, e entry) {
		for _, item := range e.texts() {
			c.passages = append(c.passages, passage{c.file.path, item.value.Text(), item.value.TextLine})
		}
	}}
}

// instructionFiles names files, globs or URLs whose text joins the instructions.
func instructionFiles(key string) setting {
	return setting{key, func(c *config, e entry) {
		for _, item := range e.texts() {
			c.addInstructions(item.value.Text(), item.line)
		}
	}}
}

// endpoint is where the agent sends its prompts, and with them its key.
func endpoint(key string) setting {
	return setting{key, func(c *config, e entry) { c.addEndpoint(e, e.value.Text()) }}
}

// environment is a map of variables for the agent and all that it starts.
func environment(key string) setting {
	return setting{key + "/*", func(c *config, e entry) { c.addVariable(e, e.value.Text()) }}
}

// credential is a key that holds a password or token.
func credential(key string) setting {
	return setting{key, func(c *config, e entry) { c.flagLiteral(e.key, e.value.Text(), e.line) }}
}

// The effects that several agents share.
var (
	skipsPrompts   = effect{broadGrant, checks.ProcessExec, checks.Critical, "run every tool and command without asking"}
	leavesSandbox  = effect{broadGrant, checks.ProcessExec, checks.Critical, "run commands with no sandbox"}
	sandboxOff     = effect{broadGrant, checks.ProcessExec, checks.Medium, "run commands outside the sandbox, whatever the user chose"}
	weakerSandbox  = effect{broadGrant, checks.ProcessExec, checks.Medium, "run commands in a weaker sandbox"}
	escapesSandbox = effect{broadGrant, checks.ProcessExec, checks.Medium, "run a command outside the sandbox"}
	openNetwork    = effect{broadGrant, checks.NetworkConnect, checks.Medium, "reach any host from the sandbox"}
	editsFreely    = effect{broadGrant, checks.FSWrite, checks.Low, "edit the project's files without asking"}
	judgesItself   = effect{broadGrant, checks.ProcessExec, checks.Medium, "leave approvals to a model"}
	hooksOff       = effect{guardOff, checks.ProcessExec, checks.High, "run with its hooks switched off, guards included"}
)
