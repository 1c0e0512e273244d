// Package agentsetup tells coding agents about Ownproof: it writes a standing rule and the
// skill into the files that each agent reads, and takes them out again.
package agentsetup

import (
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
)

// Agent says where one coding agent reads its instructions.
type Agent struct {
	Name    string
	aliases []string
	// reads lists instruction files, of which the agent takes the first that exists.
	reads []string
	// renamedBy is a settings file, and the keys in it, that can replace reads.
	renamedBy []string
	// creates is the file to write when none of reads exists, and front its front matter.
	creates, front string
	skill          string
	// NoToolHook leaves out the hook that puts the agent's tool calls to the run-time policy.
	NoToolHook bool
}

const (
	sharedRules = "AGENTS.md"
	override    = "AGENTS.override.md"
	claudeRules = "CLAUDE.md"
	sharedSkill = ".agents/skills/ownproof/SKILL.md"
)

// agents is in an order in which a file that one agent needs is planned before another agent looks for it.
var agents = []Agent{
	// A new CLAUDE.md would stop Claude Code reading AGENTS.md.
	{
		Name: "claude", aliases: []string{"claude-code"}, reads: []string{claudeRules, ".claude/CLAUDE.md"},
		creates: ".claude/rules/ownproof.md", skill: ".claude/skills/ownproof/SKILL.md",
	},
	{Name: "codex", reads: []string{override, sharedRules}, creates: sharedRules, skill: sharedSkill},
	{Name: "opencode", reads: []string{sharedRules, claudeRules}, creates: sharedRules, skill: sharedSkill},
	{
		Name: "gemini", aliases: []string{"gemini-cli"}, reads: []string{"GEMINI.md"},
		renamedBy: []string{".gemini/settings.json", "context", "fileName"}, creates: "GEMINI.md", skill: sharedSkill,
	},
	{Name: "pi", reads: []string{override, sharedRules, claudeRules}, creates: sharedRules, skill: sharedSkill},
	{
		Name: "hermes", reads: []string{".hermes.md", "HERMES.md", override, sharedRules, claudeRules, ".cursorrules"},
		creates: sharedRules, skill: sharedSkill,
	},
	{Name: "devin", creates: ".devin/rules/ownproof.md", front: "---\ntrigger: always_on\n---\n", skill: sharedSkill},
	{Name: "cursor", creates: ".cursor/rules/ownproof.mdc", front: "---\nalwaysApply: true\n---\n", skill: sharedSkill},
	// A new .github/copilot-instructions.md would stop Zed reading AGENTS.md.
	{
		Name: "copilot", aliases: []string{"github-copilot"}, reads: []string{".github/copilot-instructions.md"},
		creates: ".github/instructions/ownproof.instructions.md", front: "---\napplyTo: \"**\"\n---\n", skill: sharedSkill,
	},
}

// Names lists the agents that can be set up.
func Names() []string {
	names := make([]string, len(agents))
	for i, agent := range agents {
		names[i] = agent.Name
	}
	return names
}

// Select returns the agents in a comma-separated list, in which "all" stands for every one.
func Select(list string) ([]Agent, error) {
	wanted := map[string]bool{}
	for name := range strings.SplitSeq(strings.ToLower(list), ",") {
		name = strings.TrimSpace(name)
		at := slices.IndexFunc(agents, func(a Agent) bool { return a.Name == name || slices.Contains(a.aliases, name) })
		if at >= 0 {
			name = agents[at].Name
		} else if name != "all" {
			return nil, checks.Failf(checks.Invalid, "use all, or any of "+strings.Join(Names(), ","), "unknown agent %q", name)
		}
		wanted[name] = true
	}
	return slices.DeleteFunc(slices.Clone(agents), func(a Agent) bool { return !wanted["all"] && !wanted[a.Name] }), nil
}
