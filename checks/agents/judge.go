package agents

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/internal/doc"
)

// judge turns a config into findings, grants and artifacts.
type judge struct {
	*config
	loader    loader
	artifacts []Artifact // the file's own comes first
	words     []entry    // of the command being audited, when it is a list
}

// judge works out what c allows and what is wrong with it. Only a thorough
// judgement reads prose and a skill's folder, which grant nothing.
func (l loader) judge(c *config, thorough bool) (*judge, error) {
	j := &judge{config: c, loader: l}
	for _, e := range c.submodules {
		o := capability.Origin{Agent: string(Shared), Who: "any agent", Path: e.Path}
		j.grants = append(j.grants, capability.Grant{
			Origin: o, Form: capability.Component, Name: e.Path, Revision: string(e.ID),
			Power: capability.Power{Kind: checks.PackageInstall, Resource: e.Path, Grade: checks.Medium, Text: "use files of the submodule " + quote(e.Path)},
		})
	}
	if !c.exists {
		return j, nil
	}
	j.artifacts = []Artifact{{Path: c.path, Agent: c.agent, Kind: c.kind, UnknownKeys: c.unknown}}
	j.judgeProblem()
	j.judgeSettings()
	for _, s := range c.servers {
		j.judgeServer(s)
	}
	for _, r := range c.runs {
		j.judgeRun(r)
	}
	for _, k := range c.components {
		j.judgeComponent(k)
	}
	if !thorough {
		return j, nil
	}
	if err := l.complete(c); err != nil {
		return nil, err
	}
	j.judgeText()
	if l.describes {
		j.describeFile()
	}
	return j, l.leaveLeaksToSecrets(c)
}

func (j *judge) judgeProblem() {
	if j.problem == nil {
		return
	}
	line := doc.ErrorLine(j.problem)
	j.flag(unreadable, "", line, "this file cannot be parsed, so what it allows is not known: "+j.problem.Error(), "syntax")
	j.grants = append(j.grants, capability.Grant{
		Origin: j.origin(line), Form: capability.Unread, Name: j.path, Value: string(j.file.digest()),
		Power: capability.Power{Kind: checks.ProcessExec, Resource: "unknown", Grade: checks.Medium, Text: "do whatever " + quote(j.path) + " says, or lose its guards: it cannot be parsed"},
	})
}

func (j *judge) judgeSettings() {
	for i := range j.rules {
		j.rules[i].Pattern, j.rules[i].Written = redact(j.rules[i].Pattern), redact(j.rules[i].Written)
	}
	own := &j.artifacts[0]
	for _, g := range j.grants {
		if g.Text != "" {
			own.Capabilities = append(own.Capabilities, g.Capability(g.Power, checks.Declared))
		}
	}
	// One entry can cover several tools or patterns: the worst speaks for it.
	var entries [][2]string
	worst := map[[2]string]capability.Allowed{}
	for _, allowed := range capability.InForce(j.rules) {
		own.Capabilities = append(own.Capabilities, capabilities(allowed.Origin, allowed.Powers)...)
		key := [2]string{allowed.Scope, allowed.Written}
		if _, again := worst[key]; !again {
			entries = append(entries, key)
		}
		if capability.Worst(allowed.Powers).Grade.Rank() > capability.Worst(worst[key].Powers).Grade.Rank() {
			worst[key] = allowed
		}
	}
	for _, key := range entries {
		j.flagAllowed(worst[key])
	}
}

func (j *judge) flagAllowed(allowed capability.Allowed) {
	p, rule := capability.Worst(allowed.Powers), broadGrant
	switch {
	case !p.Dangerous():
		return
	case isDestructive(p):
		rule = destructive
	case strings.HasPrefix(string(allowed.Kind), "fs.") && capability.Outside(allowed.Pattern):
		rule = leavesWorkspace
	case p.Kind == checks.SecretEgress:
		rule = exfiltration
	case p.Kind == checks.ProcessExec && p.Exposure == capability.Input:
		rule = downloadRun
	}
	if j.holds() && p.Grade == checks.Critical { // it lasts only while that one skill is in use
		p.Grade = checks.High
	}
	j.flag(rule, p.Grade, allowed.Line, quote(allowed.Written)+" lets "+allowed.Who+" "+capability.Sentence(allowed.Powers), allowed.Who, string(allowed.Kind), allowed.Pattern)
}

// capabilities reports the first of powers as declared, and the rest as inferred.
func capabilities(o capability.Origin, powers []capability.Power) []checks.Capability {
	list := make([]checks.Capability, len(powers))
	for i, p := range powers {
		list[i] = o.Capability(p, checks.Inferred)
	}
	list[0].Strength = checks.Declared
	return list
}

// declare records a server, command or component, as an artifact and, unless it is switched off, as a grant.
func (j *judge) declare(kind Kind, name, detail string, g capability.Grant, disabled bool) *Artifact {
	a := Artifact{Path: j.path, Line: g.Line, Agent: j.agent, Kind: kind, Name: redact(name), Detail: detail, Disabled: disabled}
	digested := []string{string(kind), g.Name, g.Value, g.Revision}
	for _, part := range slices.Sorted(maps.Keys(g.Parts)) {
		if digested = append(digested, part, string(g.Parts[part])); part != capability.Environment {
			a.Files = append(a.Files, part)
		}
	}
	if a.Digest = checks.Sum(digested...); !disabled {
		a.Capabilities = capabilities(g.Origin, append([]capability.Power{g.Power}, g.Brings...))
		j.grants = append(j.grants, g)
	}
	j.artifacts = append(j.artifacts, a)
	return &j.artifacts[len(j.artifacts)-1]
}

// audit judges all that r runs, and returns a digest of each part.
func (a *auditor) audit(r *run) map[string]checks.Digest {
	for _, line := range r.commands {
		a.words = line.words
		a.auditShell(line.script, spot{a.file.path, line.line})
	}
	a.words = nil
	parts := map[string]checks.Digest{}
	a.auditScripts(r.scripts)
	for _, s := range r.scripts {
		parts[s.name] = s.meaning()
	}
	return parts
}

// lineOf returns the line of the word of a listed command that holds text, or otherwise.
func (j *judge) lineOf(text, path string, otherwise int) int {
	if i := slices.IndexFunc(j.words, func(e entry) bool { return strings.Contains(e.value.Text(), text) }); i >= 0 && path == j.file.path {
		return j.words[i].line
	}
	return otherwise
}

// auditEnvironment judges the variables and headers that a program is given, and adds their digest to parts.
func (a *auditor) auditEnvironment(who string, variables []entry, cwd string, parts map[string]checks.Digest) {
	var settings []string
	for _, e := range variables {
		value := e.value.Text()
		if f, found := variableEffect(e.name, value); found {
			a.offend(f.rule, capability.Power{Kind: f.kind, Resource: e.name, Grade: f.grade, Text: f.text}, a.file.path, e.line, e.name+"="+value)
		}
		switch referenced := a.handOver(who, variablesIn(value), e.line); {
		case referenced || value == "":
		case isSecretKey(e.name) && strings.ContainsAny(value, "${"):
			a.handOver(who, []string{e.name}, e.line)
		case isSecretKey(e.name) && !strings.Contains(value, "://"):
			a.flagLiteral(e.name, value, e.line)
			value = ""
		}
		settings = append(settings, e.name+"="+redact(value))
	}
	if cwd = path.Clean(projectRelative(cwd)); cwd != "." {
		settings = append(settings, "cwd "+cwd)
	}
	if slices.Sort(settings); settings != nil {
		parts[capability.Environment] = checks.Sum(settings...)
	}
}

// handOver reports the variables among names that hold secrets, and whether there is one.
func (a *auditor) handOver(who string, names []string, line int) (found bool) {
	for _, name := range names {
		if isSecretKey(name) {
			found = true
			a.gain(capability.Power{Kind: checks.CredentialUse, Resource: "env:" + name, Grade: checks.Medium, Text: "hand it " + quote(name)})
			a.flag(secretHandedOver, "", line, who+" is given the secret "+quote(name))
		}
	}
	return found
}

// text spells what r runs, so that layout makes no difference.
func (r *run) text() string {
	var texts []string
	for _, line := range r.commands {
		var lines []string
		for text := range strings.Lines(line.text) {
			if words := strings.Fields(text); len(words) > 0 {
				lines = append(lines, strings.Join(words, " "))
			}
		}
		texts = append(texts, strings.Join(lines, "\n"))
	}
	if r.code {
		return r.origin.Path
	}
	return redact(cmp.Or(strings.Join(slices.Compact(texts), "\n"), r.url, r.tool, r.prompt))
}

func (j *judge) judgeRun(r *run) {
	a := auditor{judge: j, site: r.site}
	text, own := r.text(), r.isOwn()
	name, revision := r.identity(text)
	g := capability.Grant{Origin: r.origin, Form: capability.Command, Name: r.trigger + "\n" + name, Revision: revision, Parts: a.audit(r)}
	a.auditEnvironment("the hook", r.variables, r.cwd, g.Parts)
	g.Power = capability.Power{Kind: checks.ProcessExec, Resource: text, Grade: checks.Low, Text: "run " + capability.Quote(text) + " on " + quote(r.trigger)}
	switch {
	case r.url != "":
		j.flagPlainText(r.url, g.Line)
		g.Power = capability.Power{Kind: checks.NetworkConnect, Resource: redact(hostOf(r.url)), Grade: checks.Medium, Text: "send each " + quote(r.trigger) + " event to " + capability.Quote(text)}
	case r.tool != "":
		g.Kind, g.Grade, g.Text = checks.MCPCall, checks.Medium, "call "+capability.Quote(text)+" on "+quote(r.trigger)
	case len(r.commands) == 0 && !r.code:
		g.Kind, g.Resource, g.Grade, g.Text = checks.MCPCall, "hook prompt", checks.Info, "act on "+capability.Quote(text)+" on "+quote(r.trigger)
	case own, r.site == onRequest, r.site == onUse && !a.unfamiliar:
		g.Grade = checks.Info
	case r.site == onHost && a.unfamiliar:
		g.Grade = checks.Medium
	}
	a.auditApproval(r)
	if g.Brings = a.powers; r.guarded != nil && !r.onlyNotifies() {
		g.Guard, g.Loss, g.Guarded = "the guard "+capability.Quote(text)+" on "+quote(r.trigger), checks.Medium, r.guarded
		if r.failClosed {
			j.addGuard(entry{line: g.Line}, "fail closed "+r.trigger, checks.ProcessExec, checks.Medium, "its refusal to go on when a guard on "+quote(r.trigger)+" fails")
		}
	}
	if g.Grade != checks.Info {
		severity := g.Grade
		if r.site.contained() { // setting up is what such a step is for
			severity = checks.Info
		}
		j.flag(autoRun, severity, g.Line, g.Who+" will "+g.Text+" without asking", g.Who, g.Name)
	}
	switch {
	case g.Kind == checks.MCPCall:
		j.grants = append(j.grants, g)
	case r.hook:
		j.declare(KindHook, r.trigger, text, g, false)
	default:
		j.declare(KindAutoRun, r.trigger, text, g, false)
	}
}

func (j *judge) judgeComponent(k component) {
	source, what := redact(k.source), "the "+k.sort+" "+quote(k.name)
	if k.source != k.name {
		what += " from " + capability.Quote(source)
	}
	g := capability.Grant{
		Origin: k.origin, Form: capability.Component, Name: k.sort + " " + redact(k.name), Value: source, Revision: redact(k.revision),
		Power: capability.Power{Kind: checks.PackageInstall, Resource: source, Grade: k.grade, Text: "load " + what},
	}
	if k.revision != "" {
		g.Text += " at " + quote(k.revision)
	}
	if k.floats {
		j.flag(unpinnedRemote, "", g.Line, what+" has no fixed revision", g.Name)
		g.Brings = []capability.Power{{Kind: checks.NetworkConnect, Resource: source, Grade: k.grade, Text: "take whatever is published there next"}}
	}
	j.flagPlainText(k.source, g.Line)
	j.declare(KindComponent, k.name, strings.TrimSuffix(source+"@"+g.Revision, "@"), g, false)
}

// judgeText reads what reaches the model, and the scripts that a skill brings.
func (j *judge) judgeText() {
	j.flagHiddenText(j.file)
	var scripts []*script
	for _, part := range j.parts {
		if j.kind == KindPlugin && parent(part.path) == path.Join(j.project, "bin") {
			f := effect{redirected, checks.ProcessExec, checks.Low, "find a plugin's program on its PATH"}
			j.grant(entry{line: 1}, part.path, part.path, path.Base(part.path), f)
			j.grants[len(j.grants)-1].Path = part.path
		}
		switch {
		case part.binary:
		case isScript(part.path) || strings.HasPrefix(part.text, "#!"):
			scripts = append(scripts, newScript(part))
		case isProse(part.path):
			j.flagHiddenText(part)
			j.passages = append(j.passages, filePassage(part.path, part.text, 1))
		}
	}
	(&auditor{judge: j, site: onRequest}).auditScripts(scripts)
	for _, p := range j.passages {
		j.auditProse(p)
	}
}

// describeFile completes the artifact of the file itself.
func (j *judge) describeFile() {
	own := &j.artifacts[0]
	own.Name, own.Allow = redact(j.name), redactAll(j.allow)
	digested := []string{string(j.file.digest())}
	if j.file.path != j.path {
		own.Files = append(own.Files, j.file.path)
	}
	for _, part := range j.parts {
		own.Files = append(own.Files, part.path)
		digested = append(digested, part.path, string(part.digest()))
	}
	for _, a := range j.artifacts[1:] {
		digested = append(digested, string(a.Digest))
	}
	own.Digest = checks.Sum(digested...)
}
