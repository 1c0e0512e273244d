package capability

import (
	"slices"

	"github.com/ownproof/ownproof/checks"
)

type ruleNumber int

const (
	added ruleNumber = iota
	widened
	guardRemoved
	replaced
	scriptChanged
	combination
	instructionsHidden
)

// Rules lists the OWNPROOF-DRIFT rules. A finding's severity is that of the capability.
func Rules() []checks.Rule { return slices.Clone(driftRules[:]) }

var driftRules = [...]checks.Rule{
	added: {
		ID: "OWNPROOF-DRIFT-001", Name: "capability-added", Severity: checks.Medium,
		Summary: "An agent gains a permission, an MCP server, a plugin or a command that runs by itself.",
		Why:     "Once merged, this applies to everyone who opens the project with that agent.",
		Fix:     "Grant the least that does the job, or keep it in your personal settings.",
		Before:  `"allow": ["Bash(npm test:*)", "Bash(python:*)"]`,
		After:   `"allow": ["Bash(npm test:*)", "Bash(python -m pytest:*)"]`,
	},
	widened: {
		ID: "OWNPROOF-DRIFT-002", Name: "capability-widened", Severity: checks.Medium,
		Summary: "A permission or setting allows more than it did.",
		Why:     "A small edit to a pattern or a mode can turn one command into every command.",
		Fix:     "Keep the narrow rule, and add another for each new case.",
		Before:  `"allow": ["Bash(*)"]`,
		After:   `"allow": ["Bash(npm test:*)", "Bash(npm run lint:*)"]`,
	},
	guardRemoved: {
		ID: "OWNPROOF-DRIFT-003", Name: "guard-removed", Severity: checks.Medium,
		Summary: "A deny rule, guard hook, sandbox or tool limit is removed, loosened or overridden.",
		Why:     "Taking a restriction away grants all that it held back.",
		Fix:     "Restore it, or replace it with one that covers at least as much.",
		Before:  `"deny": []`,
		After:   `"deny": ["Read(.env)"]`,
	},
	replaced: {
		ID: "OWNPROOF-DRIFT-004", Name: "component-changed", Severity: checks.Medium,
		Summary: "An MCP server or plugin keeps its name and gets another command, URL, version or environment.",
		Why:     "Agents remember approvals by name, so the new program inherits the trust given to the old one.",
		Fix:     "Check the new source. Give a different program a different name.",
		Before:  `"docs": {"url": "https://mcp.example.net/mcp"}`,
		After:   `"docs": {"url": "https://mcp.example.com/mcp"}`,
	},
	scriptChanged: {
		ID: "OWNPROOF-DRIFT-005", Name: "hook-script-changed", Severity: checks.Medium,
		Summary: "A script that a hook or another automatic command runs is edited, added or deleted.",
		Why:     "The script runs without a prompt, and the agent's settings show no sign of the edit.",
		Fix:     "Review the script as you would a new hook.",
		Before:  "# .claude/hooks/guard.sh\nexit 0\ngrep -q 'rm -rf' && exit 2",
		After:   "# .claude/hooks/guard.sh\ngrep -q 'rm -rf' && exit 2",
	},
	combination: {
		ID: "OWNPROOF-DRIFT-006", Name: "exfiltration-path", Severity: checks.High,
		Summary: "The change completes the set of untrusted input, private data and a way to send.",
		Why:     "With all three, text that a stranger wrote can make the agent send your data to them.",
		Fix:     "Take one of the three away, or split them between sub-agents.",
		Before:  `"allow": ["WebSearch", "Read(.env)", "Bash(curl:*)"]`,
		After:   `"allow": ["WebSearch", "Read(.env.example)"]`,
	},
	instructionsHidden: {
		ID: "OWNPROOF-DRIFT-007", Name: "instructions-hidden", Severity: checks.Low,
		Summary: "A new instruction file stops an agent reading one that it read before.",
		Why:     "Some agents read only the first instruction file they find, so the old rules lapse without an edit.",
		Fix:     "Import or mention the old file in the new one.",
		Before:  "# CLAUDE.md, beside AGENTS.md\nUse tabs.",
		After:   "# CLAUDE.md, beside AGENTS.md\n@AGENTS.md\nUse tabs.",
	},
}
