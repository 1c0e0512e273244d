package agents

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/shell"
	"github.com/ownproof/ownproof/internal/text"
)

// site says where a command runs, and so how much harm it can do.
type site uint8

const (
	onHost      site = iota // on a developer's machine, with no prompt
	onUse                   // there, once a skill or command is used
	onRequest               // there, when a person runs it by name
	inContainer             // in a dev container
	inCloud                 // on a hosted agent's machine
)

func (s site) contained() bool { return s == inContainer || s == inCloud }

// run is something that runs by itself: a hook, a task, a server's launch.
type run struct {
	origin  capability.Origin
	site    site
	trigger string // the event or the key
	// A run is commands (one for each platform), a URL that is called, an MCP tool, a prompt for a model, or a file of code.
	commands []commandLine
	url      string
	tool     string
	prompt   string
	code     bool

	hook       bool
	guarded    []string // the tools whose use it can stop; nil if it is no guard
	failClosed bool
	cwd        string
	variables  []entry
	scripts    []*script // the project's files that it runs
}

// commandLine is one command as written, and parsed.
type commandLine struct {
	text   string
	script shell.Script
	line   func(i int) int // of the text's line i, from 0
	words  []entry         // when it was a list
}

func shellLine(text string, line func(int) int) commandLine {
	return commandLine{text: text, script: shell.Parse(withoutBraces(text)), line: line}
}

// withoutBraces respells PowerShell's `if (test) { commands }`, which sh would reject, so that its commands can be read.
func withoutBraces(command string) string {
	rest, conditional := strings.CutPrefix(command, "if (")
	test, body, braced := strings.Cut(rest, ") {")
	if body, closed := strings.CutSuffix(body, "}"); conditional && braced && closed {
		return test + ";" + body
	}
	return command
}

func joinWords(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		if words[i] = word; word == "" || strings.ContainsAny(word, " \t\n'\"") {
			words[i] = text.ShellWord(word)
		}
	}
	return strings.Join(words, " ")
}

// commandsOf reads a command that is a string, a list of words, or a map with a command for each platform.
func commandsOf(e entry) []commandLine {
	switch e.value.Kind() {
	case doc.String:
		if strings.TrimSpace(e.value.Text()) != "" {
			return []commandLine{shellLine(e.value.Text(), e.value.TextLine)}
		}
	case doc.List:
		if words := e.texts(); len(words) > 0 {
			return []commandLine{argvLine(words)}
		}
	case doc.Map:
		var commands []commandLine
		for key := range strings.SplitSeq("command|exec|bash|powershell|commandWindows|command_windows|windows|linux|osx", "|") {
			command, args := e.get(key), e.get("args").texts()
			if len(args) > 0 && command.value.Kind() == doc.String && oneOf(key, "command|exec") {
				commands = append(commands, argvLine(append([]entry{command}, args...)))
			} else {
				commands = append(commands, commandsOf(command)...)
			}
		}
		return commands
	default:
	}
	return nil
}

// command is a key whose value runs by itself.
func command(key string, at site) setting {
	return setting{key, func(c *config, e entry) { c.addCommand(e, at) }}
}

// namedCommands is [command] where a map holds several, under names of their own.
func namedCommands(key string, at site) setting {
	return setting{key, func(c *config, e entry) {
		if e.value.Kind() != doc.Map {
			c.addCommand(e, at)
		}
		for _, m := range e.value.Unique() {
			c.addCommand(entry{e.key, e.name, m.Line, m.Value}, at)
		}
	}}
}

func (c *config) addCommand(e entry, at site) {
	if commands := commandsOf(e); len(commands) > 0 {
		c.runs = append(c.runs, &run{
			origin: c.origin(commands[0].line(0)), site: at, trigger: cmp.Or(e.key, e.name), commands: commands, variables: e.get("env").each(),
		})
	}
}

// hooks is a map from events to handlers or groups of them, or a list of handlers that name their event.
func hooks(key string) setting { return setting{key, (*config).readHooks} }

// readHookFile reads a file of hooks, with or without the wrapper, or one of Kiro's single hooks.
func (c *config) readHookFile(e entry) {
	switch {
	case c.agent == Kiro && e.value.Get("enabled").IsFalse():
	case c.agent == Kiro && e.value.Get("then") != nil && e.value.Get("hooks") == nil:
		c.readHandler(e.get("then"), e.value.Get("when", "type").Text(), "")
	case e.value.Get("hooks") != nil:
		c.follow(e, "hooks", (*config).readHooks)
		c.apply(e, []setting{when("disableAllHooks", "true", hooksOff)})
	default:
		c.readHooks(e)
	}
}

func (c *config) readHooks(e entry) {
	for _, m := range e.value.Duplicates() {
		c.flagRepeat(e.child(m))
	}
	for _, event := range e.each() {
		handlers, name := event.each(), event.name
		if event.value.Kind() == doc.Map {
			handlers, name = []entry{event}, cmp.Or(event.value.Get("trigger").Text(), event.value.Get("event").Text(), name)
		}
		for _, handler := range handlers {
			if handler.value.Kind() == doc.Map {
				c.readHandler(handler, name, "")
			}
		}
	}
}

// guardEvents are the events, in lower case and without "_", at which a hook can refuse an action.
const guardEvents = "pretooluse|beforetool|beforeshellexecution|beforemcpexecution|beforereadfile|beforetabfileread|beforesubmitprompt|" +
	"permissionrequest|preruncommand|prereadcode|prewritecode|premcptooluse|preuserprompt|pretoolcall|configchange"

func isGuardEvent(event string) bool {
	return oneOf(strings.ToLower(strings.ReplaceAll(event, "_", "")), guardEvents)
}

func (c *config) readHandler(e entry, event, matcher string) {
	value := e.value
	for _, m := range value.Duplicates() {
		c.flagRepeat(e.child(m))
	}
	matcher = cmp.Or(value.Get("matcher").Text(), matcher)
	if c.agent == Kiro && value.Get("enabled").IsFalse() {
		return
	}
	for _, handler := range slices.Concat(value.Get("hooks").OneOrMany(), value.Get("action").OneOrMany()) {
		if handler.Kind() == doc.Map {
			c.readHandler(entry{e.key, event, handler.Line(), handler}, event, matcher)
		}
	}
	r := &run{
		origin: c.origin(e.line), trigger: event, hook: true, commands: commandsOf(e), url: value.Get("url").Text(),
		prompt: value.Get("prompt").Text(), cwd: cmp.Or(value.Get("cwd").Text(), value.Get("working_directory").Text()),
		variables:  slices.Concat(e.get("env").each(), e.get("headers").each()),
		failClosed: value.Get("failClosed").IsTrue() || value.Get("onFailure").Text() == "block",
	}
	switch {
	case len(r.commands) > 0:
		r.origin.Line = r.commands[0].line(0)
	case r.url != "":
		r.origin.Line = e.get("url").line
	case value.Get("tool") != nil:
		r.tool, r.origin.Line = value.Get("server").Text()+"/"+value.Get("tool").Text(), e.get("tool").line
	case r.prompt == "":
		return
	}
	if r.isOwn() || isGuardEvent(event) {
		r.guarded = c.guardedTools(value, matcher)
	}
	c.apply(e, []setting{prose("prompt")})
	c.runs = append(c.runs, r)
}

// guardedTools splits a matcher. A hook that nobody waits for, or that has no time to answer, stops nothing.
func (c *config) guardedTools(handler *doc.Node, matcher string) []string {
	least := 1
	if c.agent == Gemini { // in milliseconds
		least = 1000
	}
	timeout := cmp.Or(handler.Get("timeout"), handler.Get("timeoutSec"))
	if n, whole := timeout.Int(); handler.Get("async").IsTrue() || whole && n < least || strings.HasPrefix(timeout.Text(), "0.") {
		return nil
	}
	if condition := handler.Get("if").Text(); condition != "" {
		return []string{redact(matcher + " if " + condition)}
	}
	if strings.Trim(matcher, ".*^$") == "" {
		return []string{capability.Any}
	}
	if !strings.Contains(strings.Trim(matcher, "^$()"), "(") {
		matcher = strings.Trim(matcher, "^$()")
	}
	names := strings.FieldsFunc(strings.ReplaceAll(matcher, ".*", "*"), func(r rune) bool { return r == '|' || r == ',' })
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
	}
	return names
}

// isOwn reports whether r does nothing but call Ownproof's tool hook.
func (r *run) isOwn() bool {
	for _, line := range r.commands {
		calls := false
		for _, c := range line.script {
			own := c.Program.Text == "ownproof" && c.Arg(0) == "hook" && c.Arg(1) == "agent"
			glue := oneOf(c.Name, "command|which|exit|true|echo|get-command") && !strings.Contains(c.Program.Text, "/")
			writes := slices.ContainsFunc(c.Redirects, func(r shell.Redirect) bool { return r.Target.Text != "/dev/null" })
			if !own && !glue || writes || c.Opaque != "" || len(c.Env) > 0 || c.Dir != "" {
				return false
			}
			calls = calls || own
		}
		if !calls {
			return false
		}
	}
	return len(r.commands) > 0 && len(r.variables) == 0
}

// readCode reads a file that is itself what runs: a plugin's code, or a hook named after its event.
func (c *config) readCode() {
	r := &run{origin: c.origin(1), trigger: "start-up", code: true}
	if c.kind == KindHookConfig {
		r.trigger, r.hook = strings.TrimSuffix(c.name, path.Ext(c.name)), true
		if strings.EqualFold(r.trigger, "readme") {
			return
		}
		if isGuardEvent(r.trigger) {
			r.guarded = []string{capability.Any}
		}
	}
	c.runs = append(c.runs, r)
}

// readTasks finds the editor tasks that start by themselves, and those that they depend on.
func (c *config) readTasks(e entry) {
	byLabel := map[string][]entry{}
	var pending []entry
	for _, task := range e.get("tasks").each() {
		label := cmp.Or(task.value.Get("label").Text(), "npm: "+task.value.Get("script").Text())
		byLabel[label] = append(byLabel[label], task)
		if task.name = task.value.Get("runOptions", "runOn").Text(); task.name != "" && task.name != "default" {
			pending = append(pending, task)
		}
	}
	for seen := map[*doc.Node]bool{}; len(pending) > 0; pending = pending[1:] {
		task := pending[0]
		if seen[task.value] {
			continue
		}
		seen[task.value] = true
		for _, label := range task.value.Get("dependsOn").Strings() {
			for _, needed := range byLabel[label] {
				needed.name = task.name
				pending = append(pending, needed)
			}
			delete(byLabel, label)
		}
		c.readTask(task)
	}
}

func (c *config) readTask(task entry) {
	var commands []commandLine
	for _, variant := range []entry{task, task.get("windows"), task.get("linux"), task.get("osx")} {
		program := cmp.Or(variant.value.Get("command"), task.value.Get("command"))
		args := cmp.Or(variant.value.Get("args"), task.value.Get("args"))
		if variant.value.Get("command") != nil || variant.value.Get("args") != nil {
			var words []string
			for _, word := range slices.Concat(program.OneOrMany(), args.Items()) {
				words = append(words, cmp.Or(word.Text(), word.Get("value").Text()))
			}
			if len(words) > 0 {
				commands = append(commands, shellLine(strings.TrimSpace(words[0]+" "+joinWords(words[1:])), cmp.Or(program, args).TextLine))
			}
		}
		if interpreter := variant.get("options").get("shell"); interpreter.value.Get("executable") != nil {
			commands = append(commands, argvLine(append([]entry{interpreter.get("executable")}, interpreter.get("args").texts()...)))
		}
	}
	if name := cmp.Or(task.value.Get("script"), task.value.Get("task")); name != nil {
		commands = append(commands, shellLine(task.value.Get("type").Text()+" run "+name.Text(), name.TextLine))
	}
	if options := task.get("options"); len(commands) > 0 {
		c.runs = append(c.runs, &run{
			origin: c.origin(commands[0].line(0)), trigger: task.name, commands: commands,
			cwd: cmp.Or(options.value.Get("cwd").Text(), task.value.Get("path").Text()), variables: options.get("env").each(),
		})
	}
}
