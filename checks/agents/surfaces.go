package agents

// surface is one place where an agent looks for a file. The pattern applies in any folder.
type surface struct {
	pattern string
	agent   Agent
	kind    Kind
	format  format
	reach   reach
}

// reach says when a file that fits a pattern counts.
type reach uint8

const (
	anywhere reach = iota
	inHome         // only in the user's home
	ifMarked       // the name is a common one: only in a plugin, or if the content shows what it is
)

// format selects a reader: Markdown, code, or one of the key tables.
type format uint8

const (
	markdown format = iota
	code
	dotenv
	starlark
	ampSettings
	apmLock
	apmManifest
	claudeSettings
	claudeState
	codexConfig
	continueConfig
	continuePermissions
	copilotSettings
	copilotSetup
	cursorCLI
	cursorEnvironment
	cursorPermissions
	cursorSandbox
	devContainer
	devinConfig
	geminiCommand
	geminiPolicy
	geminiSettings
	hermesConfig
	hookFile
	kiroAgent
	launchers
	marketplace
	mcpFile
	openCodeConfig
	piSettings
	pluginManifest
	registryEntry
	rooModes
	vscodeSettings
	vscodeTasks
	vscodeWorkspace
	zedSettings
)

// surfaces is tried from the outermost folder of a path inwards, and in this order within a folder.
// A pattern starts with a plain name, or is "*" and an ending.
var surfaces = []surface{
	{".claude/settings{,.local}.json", ClaudeCode, KindSettings, claudeSettings, anywhere},
	{".claude/CLAUDE.md", ClaudeCode, KindInstructions, markdown, anywhere},
	{".claude/{rules,output-styles}/**/*.md", ClaudeCode, KindInstructions, markdown, anywhere},
	{".claude/skills/**/SKILL.md", ClaudeCode, KindSkill, markdown, anywhere},
	{".claude/commands/**/*.md", ClaudeCode, KindCommand, markdown, anywhere},
	{".claude/agents/**/*.md", ClaudeCode, KindSubagent, markdown, anywhere},
	{".claude.json", ClaudeCode, KindSettings, claudeState, inHome},
	{".mcp.json", ClaudeCode, KindMCPConfig, mcpFile, anywhere},
	{"CLAUDE.md", ClaudeCode, KindInstructions, markdown, anywhere},
	{"CLAUDE.local.md", ClaudeCode, KindInstructions, markdown, anywhere},
	{".claude-plugin/plugin.json", ClaudeCode, KindPlugin, pluginManifest, anywhere},
	{".claude-plugin/marketplace.json", ClaudeCode, KindMarketplace, marketplace, anywhere},
	{".lsp.json", ClaudeCode, KindSettings, launchers, ifMarked},
	{"monitors/monitors.json", ClaudeCode, KindHookConfig, launchers, ifMarked},
	{"hooks/hooks.json", ClaudeCode, KindHookConfig, hookFile, ifMarked},
	{"commands/**/*.md", ClaudeCode, KindCommand, markdown, ifMarked},
	{"commands/**/*.toml", Gemini, KindCommand, geminiCommand, ifMarked},
	{"agents/**/*.agent.md", Copilot, KindSubagent, markdown, anywhere},
	{"agents/**/*.md", ClaudeCode, KindSubagent, markdown, ifMarked},

	{".codex/config.toml", Codex, KindSettings, codexConfig, anywhere},
	{".codex/*.config.toml", Codex, KindSettings, codexConfig, inHome},
	{".codex/hooks.json", Codex, KindHookConfig, hookFile, anywhere},
	{".codex/rules/*.rules", Codex, KindSettings, starlark, anywhere},
	{".codex/agents/*.toml", Codex, KindSubagent, codexConfig, anywhere},
	{".codex/skills/**/SKILL.md", Codex, KindSkill, markdown, anywhere},
	{".codex/prompts/*.md", Codex, KindCommand, markdown, anywhere},
	{".codex/AGENTS{,.override}.md", Codex, KindInstructions, markdown, inHome},
	{".codex-plugin/plugin.json", Codex, KindPlugin, pluginManifest, anywhere},
	{".agents/plugins/marketplace.json", Codex, KindMarketplace, marketplace, anywhere},

	{".gemini/settings.json", Gemini, KindSettings, geminiSettings, anywhere},
	{".gemini/.env", Gemini, KindSettings, dotenv, anywhere},
	{".gemini/policies/*.toml", Gemini, KindSettings, geminiPolicy, anywhere},
	{".gemini/{GEMINI,system,styleguide}.md", Gemini, KindInstructions, markdown, anywhere},
	{".gemini/skills/**/SKILL.md", Gemini, KindSkill, markdown, anywhere},
	{".gemini/agents/*.md", Gemini, KindSubagent, markdown, anywhere},
	{".gemini/commands/**/*.toml", Gemini, KindCommand, geminiCommand, anywhere},
	{".gemini/extensions/*/gemini-extension.json", Gemini, KindPlugin, pluginManifest, inHome},
	{".env", Gemini, KindSettings, dotenv, ifMarked},
	{"GEMINI.md", Gemini, KindInstructions, markdown, anywhere},
	{"gemini-extension.json", Gemini, KindPlugin, pluginManifest, anywhere},

	{".cursor/mcp.json", Cursor, KindMCPConfig, mcpFile, anywhere},
	{".cursor/hooks.json", Cursor, KindHookConfig, hookFile, anywhere},
	{".cursor/permissions.json", Cursor, KindSettings, cursorPermissions, anywhere},
	{".cursor/sandbox.json", Cursor, KindSettings, cursorSandbox, anywhere},
	{".cursor/cli{,-config}.json", Cursor, KindSettings, cursorCLI, anywhere},
	{".cursor/environment.json", Cursor, KindEnvironment, cursorEnvironment, anywhere},
	{".cursor/rules/**/*.{mdc,md}", Cursor, KindInstructions, markdown, anywhere},
	{".cursor/BUGBOT.md", Cursor, KindInstructions, markdown, anywhere},
	{".cursor/skills/**/SKILL.md", Cursor, KindSkill, markdown, anywhere},
	{".cursor/agents/**/*.md", Cursor, KindSubagent, markdown, anywhere},
	{".cursor/commands/**/*.md", Cursor, KindCommand, markdown, anywhere},
	{".cursorrules", Cursor, KindInstructions, markdown, anywhere},
	{".cursor-plugin/plugin.json", Cursor, KindPlugin, pluginManifest, anywhere},
	{".cursor-plugin/marketplace.json", Cursor, KindMarketplace, marketplace, anywhere},

	{".github/copilot-instructions.md", Copilot, KindInstructions, markdown, anywhere},
	{".github/instructions/**/*.md", Copilot, KindInstructions, markdown, anywhere},
	{".github/prompts/**/*.md", Copilot, KindCommand, markdown, anywhere},
	{".github/{agents,chatmodes}/**/*.md", Copilot, KindSubagent, markdown, anywhere},
	{".github/skills/**/SKILL.md", Copilot, KindSkill, markdown, anywhere},
	{".github/hooks/*.json", Copilot, KindHookConfig, hookFile, anywhere},
	{".github/copilot/settings{,.local}.json", Copilot, KindSettings, copilotSettings, anywhere},
	{".github/mcp.json", Copilot, KindMCPConfig, mcpFile, anywhere},
	{".github/plugin/plugin.json", Copilot, KindPlugin, pluginManifest, anywhere},
	{".github/plugin/marketplace.json", Copilot, KindMarketplace, marketplace, anywhere},
	{".github/workflows/copilot-setup-steps.{yml,yaml}", Copilot, KindEnvironment, copilotSetup, anywhere},
	{".copilot/settings.json", Copilot, KindSettings, copilotSettings, inHome},
	{".copilot/mcp-config.json", Copilot, KindMCPConfig, mcpFile, anywhere},
	{".copilot/hooks/*.json", Copilot, KindHookConfig, hookFile, inHome},
	{".copilot/agents/*.md", Copilot, KindSubagent, markdown, inHome},
	{".copilot/skills/**/SKILL.md", Copilot, KindSkill, markdown, inHome},
	{"*.agent.md", Copilot, KindSubagent, markdown, anywhere},
	{"*.prompt.md", Copilot, KindCommand, markdown, anywhere},
	{"*.instructions.md", Copilot, KindInstructions, markdown, anywhere},

	{".vscode/settings.json", VSCode, KindSettings, vscodeSettings, anywhere},
	{".vscode/mcp.json", VSCode, KindMCPConfig, mcpFile, anywhere},
	{".vscode/tasks.json", VSCode, KindTasks, vscodeTasks, anywhere},
	{"*.code-workspace", VSCode, KindSettings, vscodeWorkspace, anywhere},
	{".devcontainer.json", DevContainer, KindEnvironment, devContainer, anywhere},
	{".devcontainer/devcontainer.json", DevContainer, KindEnvironment, devContainer, anywhere},
	{".devcontainer/*/devcontainer.json", DevContainer, KindEnvironment, devContainer, anywhere},

	{"opencode.json", OpenCode, KindSettings, openCodeConfig, anywhere},
	{"opencode.jsonc", OpenCode, KindSettings, openCodeConfig, anywhere},
	{".opencode/opencode.json{,c}", OpenCode, KindSettings, openCodeConfig, anywhere},
	{".opencode/{agent,agents,mode,modes}/**/*.md", OpenCode, KindSubagent, markdown, anywhere},
	{".opencode/command{,s}/**/*.md", OpenCode, KindCommand, markdown, anywhere},
	{".opencode/skill{,s}/**/SKILL.md", OpenCode, KindSkill, markdown, anywhere},
	{".opencode/{plugin,plugins,tool,tools}/*.{js,ts,mjs}", OpenCode, KindPlugin, code, anywhere},
	{".config/opencode/opencode.json{,c}", OpenCode, KindSettings, openCodeConfig, inHome},
	{".config/opencode/AGENTS.md", OpenCode, KindInstructions, markdown, inHome},
	{".config/opencode/agent{,s}/**/*.md", OpenCode, KindSubagent, markdown, inHome},
	{".config/opencode/command{,s}/**/*.md", OpenCode, KindCommand, markdown, inHome},
	{".config/opencode/skill{,s}/**/SKILL.md", OpenCode, KindSkill, markdown, inHome},
	{".config/opencode/plugin{,s}/*.{js,ts,mjs}", OpenCode, KindPlugin, code, inHome},

	{".windsurf/hooks.json", Windsurf, KindHookConfig, hookFile, anywhere},
	{".windsurf/rules/**/*.md", Windsurf, KindInstructions, markdown, anywhere},
	{".windsurf/workflows/**/*.md", Windsurf, KindCommand, markdown, anywhere},
	{".windsurf/skills/**/SKILL.md", Windsurf, KindSkill, markdown, anywhere},
	{".windsurfrules", Windsurf, KindInstructions, markdown, anywhere},
	{".codeium/windsurf/hooks.json", Windsurf, KindHookConfig, hookFile, inHome},
	{".codeium/windsurf/mcp_config.json", Windsurf, KindMCPConfig, mcpFile, inHome},

	{".devin/config{,.local}.json", Devin, KindSettings, devinConfig, anywhere},
	{".devin/mcp_config{,.local}.json", Devin, KindMCPConfig, mcpFile, anywhere},
	{".devin/hooks{,.v1}.json", Devin, KindHookConfig, hookFile, anywhere},
	{".devin/rules/**/*.md", Devin, KindInstructions, markdown, anywhere},
	{".devin/workflows/**/*.md", Devin, KindCommand, markdown, anywhere},
	{".devin/skills/**/SKILL.md", Devin, KindSkill, markdown, anywhere},
	{".devin/agents/**/*.md", Devin, KindSubagent, markdown, anywhere},
	{".config/devin/config.json", Devin, KindSettings, devinConfig, inHome},
	{".config/devin/mcp_config.json", Devin, KindMCPConfig, mcpFile, inHome},

	{".clinerules", Cline, KindInstructions, markdown, anywhere},
	{".clinerules/hooks/*", Cline, KindHookConfig, code, anywhere},
	{".clinerules/workflows/**/*.md", Cline, KindCommand, markdown, anywhere},
	{".clinerules/skills/**/SKILL.md", Cline, KindSkill, markdown, anywhere},
	{".clinerules/**/*.{md,txt}", Cline, KindInstructions, markdown, anywhere},
	{".cline/skills/**/SKILL.md", Cline, KindSkill, markdown, anywhere},
	{".cline/agents/**/*.md", Cline, KindSubagent, markdown, anywhere},
	{".cline/mcp.json", Cline, KindMCPConfig, mcpFile, anywhere},
	{".cline/data/settings/cline_mcp_settings.json", Cline, KindMCPConfig, mcpFile, inHome},
	{"cline_mcp_settings.json", Cline, KindMCPConfig, mcpFile, anywhere},
	{"Documents/Cline/Hooks/*", Cline, KindHookConfig, code, inHome},

	{".roo/mcp.json", Roo, KindMCPConfig, mcpFile, anywhere},
	{".roo/rules*/**/*.{md,txt,xml}", Roo, KindInstructions, markdown, anywhere},
	{".roo/commands/**/*.md", Roo, KindCommand, markdown, anywhere},
	{".roo/skills*/**/SKILL.md", Roo, KindSkill, markdown, anywhere},
	{".roomodes", Roo, KindSettings, rooModes, anywhere},
	{".roorules", Roo, KindInstructions, markdown, anywhere},

	{".kiro/settings/mcp.json", Kiro, KindMCPConfig, mcpFile, anywhere},
	{".kiro/agents/*.json", Kiro, KindSubagent, kiroAgent, anywhere},
	{".kiro/agents/*.md", Kiro, KindSubagent, markdown, anywhere},
	{".kiro/hooks/*.{json,kiro.hook}", Kiro, KindHookConfig, hookFile, anywhere},
	{".kiro/steering/**/*.md", Kiro, KindInstructions, markdown, anywhere},
	{".kiro/skills/**/SKILL.md", Kiro, KindSkill, markdown, anywhere},
	{".kiro/prompts/**/*.md", Kiro, KindCommand, markdown, anywhere},

	{".zed/settings.json", Zed, KindSettings, zedSettings, anywhere},
	{".config/zed/settings.json", Zed, KindSettings, zedSettings, inHome},
	{".rules", Zed, KindInstructions, markdown, anywhere},

	{".continue/mcpServers/*.{yaml,yml,json}", Continue, KindMCPConfig, mcpFile, anywhere},
	{".continue/config.{yaml,json}", Continue, KindSettings, continueConfig, anywhere},
	{".continue/agents/*.{yaml,yml}", Continue, KindSubagent, continueConfig, anywhere},
	{".continue/permissions.yaml", Continue, KindSettings, continuePermissions, anywhere},
	{".continue/{rules,checks}/**/*.md", Continue, KindInstructions, markdown, anywhere},
	{".continue/prompts/**/*.{md,prompt}", Continue, KindCommand, markdown, anywhere},

	{".amp/settings.json{,c}", Amp, KindSettings, ampSettings, anywhere},
	{".amp/plugins/*.{js,ts}", Amp, KindPlugin, code, anywhere},
	{".agents/checks/**/*.md", Amp, KindInstructions, markdown, anywhere},
	{".config/amp/settings.json{,c}", Amp, KindSettings, ampSettings, inHome},

	{".pi/settings.json", Pi, KindSettings, piSettings, anywhere},
	{".pi/{SYSTEM,APPEND_SYSTEM}.md", Pi, KindInstructions, markdown, anywhere},
	{".pi/extensions/*.{js,ts}", Pi, KindPlugin, code, anywhere},
	{".pi/extensions/*/index.{js,ts}", Pi, KindPlugin, code, anywhere},
	{".pi/skills/**/SKILL.md", Pi, KindSkill, markdown, anywhere},
	{".pi/prompts/**/*.md", Pi, KindCommand, markdown, anywhere},
	{".pi/agent/settings.json", Pi, KindSettings, piSettings, inHome},
	{".pi/agent/{AGENTS,SYSTEM,APPEND_SYSTEM}.md", Pi, KindInstructions, markdown, inHome},
	{".pi/agent/extensions/*.{js,ts}", Pi, KindPlugin, code, inHome},
	{".pi/agent/skills/**/SKILL.md", Pi, KindSkill, markdown, inHome},

	{".hermes.md", Hermes, KindInstructions, markdown, anywhere},
	{"HERMES.md", Hermes, KindInstructions, markdown, anywhere},
	{".hermes/config.yaml", Hermes, KindSettings, hermesConfig, anywhere},
	{".hermes/skills/**/SKILL.md", Hermes, KindSkill, markdown, anywhere},
	{".hermes/plugins/*/*.py", Hermes, KindPlugin, code, anywhere},

	{"AGENTS.md", Shared, KindInstructions, markdown, anywhere},
	{"AGENTS.override.md", Shared, KindInstructions, markdown, anywhere},
	{"AGENT.md", Shared, KindInstructions, markdown, anywhere},
	{".agents/skills/**/SKILL.md", Shared, KindSkill, markdown, anywhere},
	{".agents/commands/**/*.md", Shared, KindCommand, markdown, anywhere},
	{"SKILL.md", Shared, KindSkill, markdown, anywhere},
	{"plugin.json", Shared, KindPlugin, pluginManifest, ifMarked},
	{"mcp.json", Shared, KindMCPConfig, mcpFile, ifMarked},
	{"server.json", MCPRegistry, KindManifest, registryEntry, ifMarked},
	{"apm.yml", APM, KindManifest, apmManifest, ifMarked},
	{"apm.lock.yaml", APM, KindManifest, apmLock, anywhere},
}

// marks lists, for the surfaces with a common name, text of which a real file holds at least one.
func (s *surface) marks() []string {
	switch s.format {
	case markdown:
		return []string{"\nallowed-tools:", "\nargument-hint:", "\ntools:", "\npermissionMode:", "\nmcpServers:", "\nmcp-servers:", "\nhooks:"}
	case hookFile:
		return []string{`"hooks"`}
	case launchers:
		return []string{`"command"`}
	case geminiCommand:
		return []string{"!{", "{{args}}"}
	case dotenv:
		return []string{"GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT", "GEMINI_SYSTEM_MD"}
	case pluginManifest:
		return []string{"agent-plugins.org", `"mcpServers"`}
	case mcpFile:
		return []string{`"mcpServers"`, `"servers"`}
	case registryEntry:
		return []string{"modelcontextprotocol.io", `"registryType"`, `"remotes"`}
	case apmManifest:
		return []string{"version:", "ependencies:", "scripts:"}
	}
	return nil
}

// pluginManifests are the files that make their folder a plugin.
var pluginManifests = []string{
	".claude-plugin/plugin.json", ".codex-plugin/plugin.json", ".cursor-plugin/plugin.json",
	".github/plugin/plugin.json", "gemini-extension.json",
}

// readingOrders lists the instruction files of which an agent reads only the first that exists in a folder.
var readingOrders = []struct {
	agent Agent
	names []string
}{
	{ClaudeCode, []string{"CLAUDE.md", "AGENTS.md"}},
	{Codex, []string{"AGENTS.override.md", "AGENTS.md"}},
	{Hermes, []string{".hermes.md", "HERMES.md", "AGENTS.md"}},
	{Zed, []string{".rules", "AGENTS.md", "CLAUDE.md"}},
}
