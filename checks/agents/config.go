package agents

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/internal/doc"
)

// config is one agent file and what it declares.
type config struct {
	place
	home    bool
	exists  bool   // otherwise c only records what was looked for
	file    *file  // differs from place.path behind a link
	name    string // of the skill, command, sub-agent or plugin
	within  string // while reading: the mode, profile or agent that the keys belong to
	problem error  // why it cannot be parsed

	servers    []*server
	runs       []*run
	components []component
	rules      []capability.Permission
	grants     []capability.Grant // settings
	holders    []string
	passages   []passage
	allow      []string
	unknown    []string
	findings   []checks.Finding // those that reading alone reveals

	imports                 []mention            // text that becomes part of the instructions
	globs                   []string             // files that belong to it, loaded only when it is judged
	others                  []place              // further agent files that it names
	parts                   []*file              // imports, and what globs matched
	watched                 []string             // every path whose content or absence shaped it
	linked                  []string             // and every folder
	manifests               map[string]*doc.Node // package.json files, by path
	scripts                 map[string]*script   // parsed once, by path
	scriptBytes, shellBytes int                  // see maxScriptBytes
	submodules              []checks.Entry       // that it reaches into
	skipped                 []checks.Skip
}

// file is a file's decoded content.
type file struct {
	path   string
	text   string
	binary bool
	// firstLine is the line on which text starts, when it is a value inside the file.
	firstLine int
}

// mention is a path as a file spells it.
type mention struct {
	target string
	line   int
}

// passage is prose that reaches the model.
type passage struct {
	path, text string
	line       func(i int) int // of the text's line i, from 0
}

func filePassage(path, text string, firstLine int) passage {
	return passage{path, text, func(i int) int { return firstLine + i }}
}

// holds reports whether the file is one skill, command or sub-agent, whose settings apply to it alone.
func (c *config) holds() bool {
	return c.kind == KindSkill || c.kind == KindCommand || c.kind == KindSubagent
}

// origin says to whom the declaration at line applies.
func (c *config) origin(line int) capability.Origin {
	o := capability.Origin{Agent: string(c.agent), Scope: c.project, Who: string(c.agent), Path: c.file.path, Line: line}
	switch {
	case c.holds():
		o.Scope, o.Who = c.path, "the "+strings.Replace(string(c.kind), "sub", "sub-", 1)+" "+quote(c.name)
	case c.agent == DevContainer:
		o.Scope, o.Who = c.path, "the dev container"
	case c.agent == Shared:
		o.Who = "any agent"
	case c.project != "":
		o.Who += " in " + c.project
	}
	if c.within != "" {
		o.Scope, o.Who = o.Scope+"#"+redact(c.within), o.Who+" as "+quote(c.within)
	}
	return o
}

// flag records a finding in the file itself. An empty severity is the rule's own.
func (c *config) flag(rule ruleNumber, severity checks.Severity, line int, message string, identity ...string) {
	c.flagIn(c.file.path, rule, severity, line, message, identity...)
}

// flagIn records a finding in a part of the file. Without an identity, the message is one.
func (c *config) flagIn(path string, rule ruleNumber, severity checks.Severity, line int, message string, identity ...string) {
	if c.full() {
		return
	}
	if identity == nil {
		identity = []string{message}
	}
	f := scanRules[rule].Finding(path, line, message, identity...)
	f.Severity = cmp.Or(severity, f.Severity)
	f.Serious = f.Severity == checks.Critical
	if c.findings = append(c.findings, f); c.full() {
		c.pastLimit(path, fmt.Sprintf("not read past the limit of %d findings", MaxFindings))
	}
}

func (c *config) full() bool { return len(c.findings) >= MaxFindings }

// read fills c from its file.
func (c *config) read() {
	c.name = defaultName(c.place)
	data := []byte(c.file.text)
	var root *doc.Node
	switch c.format {
	case markdown:
		c.readMarkdown(data)
	case code:
		c.readCode()
	case dotenv:
		c.readDotenv()
	case starlark:
		c.readStarlark()
	case rooModes:
		if root, c.problem = doc.JSON(data); c.problem != nil {
			root, c.problem = doc.YAML(data)
		}
	default:
		root, c.problem = doc.Parse(c.path, data)
	}
	if kind := root.Kind(); kind != doc.Absent && kind != doc.Map && (kind != doc.List || c.format != launchers && c.format != hookFile) {
		c.problem = &doc.Error{Line: root.Line(), Err: notAMap{kind}}
	} else if root != nil {
		if name := root.Get("name").Text(); name != "" && c.kind != KindEnvironment {
			c.name = name
		}
		c.apply(entry{line: root.Line(), value: root}, c.format.settings(c))
		c.flagEscapedText(root)
	}
	if c.holds() {
		c.holders = append(c.holders, c.origin(0).Scope)
	}
}

type notAMap struct{ kind doc.Kind }

func (e notAMap) Error() string { return "it holds " + e.kind.String() + " where a map is expected" }

func defaultName(p place) string {
	name := path.Base(p.path)
	switch {
	case p.kind == KindSkill && parent(p.path) != "" || p.kind == KindSubagent && name == "AGENT.md":
		return path.Base(parent(p.path))
	case p.kind == KindCommand || p.kind == KindSubagent:
		name, _, _ = strings.Cut(name, ".")
	}
	return name
}

// leavesProject reports whether a path, as a setting of c spells it, lies outside the repository.
func (c *config) leavesProject(name string) bool {
	name = projectRelative(name)
	return capability.Outside(name) && (!strings.HasPrefix(name, "..") || capability.Outside(path.Join(c.project, name)))
}

// projectRelative respells a path with "/", with "~" for the home folder, and without a variable that names the project.
func projectRelative(name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	first, rest, found := strings.Cut(name, "/")
	switch variable := strings.ToLower(first); {
	case !strings.ContainsAny(first, "$%{"):
		return name
	case strings.Contains(variable, "home") || strings.Contains(variable, "userprofile"):
		return strings.TrimSuffix("~/"+rest, "/")
	case found:
		return path.Clean("./" + rest)
	}
	return "."
}
