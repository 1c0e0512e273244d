package agents

import (
	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
)

// The key tables. They are built on demand, so that a start of the program does not pay for them.

const (
	allow = capability.Allow
	ask   = capability.Ask
	deny  = capability.Deny
)

func (f format) settings(c *config) []setting {
	switch f {
	case ampSettings:
		return ampKeys()
	case apmLock:
		return []setting{{"dependencies/*", (*config).readLockedPackage}}
	case apmManifest:
		return apmKeys()
	case claudeSettings:
		return claudeKeys(c.home)
	case claudeState:
		return []setting{servers("mcpServers"), forEach("projects/*", servers("mcpServers"), toolRules("allowedTools", allow))}
	case codexConfig:
		return codexKeys(c.home)
	case continueConfig:
		return []setting{servers("mcpServers"), endpoint("models/*/apiBase"), credential("models/*/apiKey"), prose("rules")}
	case continuePermissions:
		return []setting{toolRules("allow", allow), toolRules("ask", ask), toolRules("exclude", deny)}
	case copilotSettings:
		return copilotKeys(c.home)
	case copilotSetup:
		return []setting{command("jobs/*/steps/*/run", inCloud)}
	case cursorCLI:
		return []setting{permissionLists(), when("approvalMode", "unrestricted", skipsPrompts), when("sandbox/mode", "disabled", sandboxOff)}
	case cursorEnvironment:
		return []setting{command("install|start", inCloud), command("terminals/*/command", inCloud)}
	case cursorPermissions:
		return cursorPermissionKeys()
	case cursorSandbox:
		return cursorSandboxKeys()
	case devContainer:
		return devContainerKeys()
	case devinConfig:
		return []setting{permissionLists(), servers("mcpServers"), hooks("hooks")}
	case geminiCommand:
		return []setting{prose("description|prompt"), {"prompt", (*config).readGeminiPrompt}}
	case geminiPolicy:
		if c.home { // a project's policies have no effect
			return []setting{{"rule/*", (*config).readGeminiRule}}
		}
	case geminiSettings:
		return geminiKeys()
	case hermesConfig:
		if c.home {
			return hermesKeys()
		}
		return []setting{servers("mcp_servers")}
	case hookFile:
		return []setting{{"", (*config).readHookFile}}
	case kiroAgent:
		return kiroKeys()
	case launchers:
		return []setting{command("*", onHost)}
	case marketplace:
		return []setting{prose("plugins/*/description"), {"plugins/*", (*config).readListing}}
	case mcpFile:
		return []setting{{"", (*config).readServerFile}}
	case openCodeConfig:
		return openCodeKeys()
	case piSettings:
		return piKeys()
	case pluginManifest:
		return pluginKeys()
	case registryEntry:
		return []setting{prose("description"), {"remotes/*/url", func(c *config, e entry) { c.flagPlainText(e.value.Text(), e.line) }}}
	case rooModes:
		return []setting{forEach("customModes/*", prose("roleDefinition|customInstructions|whenToUse"), onlyTools("groups"))}
	case vscodeSettings:
		return vscodeKeys()
	case vscodeTasks:
		return []setting{{"", (*config).readTasks}}
	case vscodeWorkspace:
		return []setting{under("settings", vscodeKeys()...), {"tasks", (*config).readTasks}}
	case zedSettings:
		return zedKeys()
	case markdown, code, dotenv, starlark:
	}
	return nil
}

func permissionLists() setting {
	return section("permissions", "", toolRules("allow", allow), toolRules("ask", ask), toolRules("deny", deny))
}

func claudeKeys(home bool) []setting {
	keys := []setting{
		section("permissions", "",
			toolRules("allow", allow), toolRules("ask", ask), toolRules("deny", deny),
			folders("additionalDirectories", checks.FSRead),
			when("defaultMode", "bypassPermissions", skipsPrompts),
			when("defaultMode", "acceptEdits", editsFreely),
			guard("disableBypassPermissionsMode|disableAutoMode", "disable", "its ban on skipping prompts"),
		),
		section("sandbox", "ignoreViolations|ripgrep",
			guard("enabled", "true", "its sandbox"),
			when("enabled", "false", sandboxOff),
			guard("failIfUnavailable", "true", "its refusal to run without the sandbox"),
			guard("allowUnsandboxedCommands", "false", "its ban on leaving the sandbox"),
			when("autoAllowBashIfSandboxed", "true", effect{broadGrant, checks.ProcessExec, checks.Low, "run sandboxed commands without asking"}),
			gradedGuard("autoAllowBashIfSandboxed", "false", "its prompt before each sandboxed command", checks.Low),
			eachItem("excludedCommands", escapesSandbox),
			when("enableWeakerNestedSandbox|enableWeakerNetworkIsolation", "true", weakerSandbox),
			section("filesystem", "",
				folders("allowRead", checks.FSRead), folders("allowWrite", checks.FSWrite),
				sandboxPaths("denyRead", checks.FSRead), sandboxPaths("denyWrite", checks.FSWrite)),
			section("network", "httpProxyPort|socksProxyPort",
				hosts("allowedDomains", allow), hosts("deniedDomains", deny),
				eachItem("allowUnixSockets", effect{broadGrant, checks.NetworkConnect, checks.Medium, "reach a local service from the sandbox"}),
				when("allowAllUnixSockets", "true", effect{broadGrant, checks.NetworkConnect, checks.High, "reach every local service from the sandbox"}),
				when("allowLocalBinding", "true", effect{broadGrant, checks.NetworkListen, checks.Low, "listen on local ports"})),
		),
		when("enableAllProjectMcpServers", "true", effect{broadGrant, checks.MCPList, checks.High, "start every MCP server of the project without asking"}),
		eachItem("enabledMcpjsonServers", effect{broadGrant, checks.MCPList, checks.Low, "start an MCP server without asking"}),
		guardItems("disabledMcpjsonServers", "its ban on the MCP server"),
		servers("mcpServers"),
		hooks("hooks"),
		when("disableAllHooks", "true", hooksOff),
		command("statusLine|subagentStatusLine|fileSuggestion|apiKeyHelper|awsAuthRefresh|awsCredentialExport|gcpAuthRefresh|otelHeadersHelper", onHost),
		environment("env"),
	}
	if home { // ignored in a project
		keys = append(keys, when("permissions/defaultMode", "auto", judgesItself))
	}
	return append(keys, pluginChoices()...)
}

func pluginChoices() []setting {
	return []setting{{"extraKnownMarketplaces/*", (*config).readMarketplace}, {"enabledPlugins/*", (*config).readEnabledPlugin}}
}

func copilotKeys(home bool) []setting {
	keys := append(pluginChoices(), hooks("hooks"), when("disableAllHooks", "true", hooksOff), hosts("deniedUrls", deny))
	if home {
		keys = append(keys, hosts("allowedUrls", allow))
	}
	return keys
}

func codexKeys(home bool) []setting {
	modes := []setting{
		when("approval_policy", "never", effect{broadGrant, checks.ProcessExec, checks.High, "run commands without ever asking"}),
		when("approval_policy", "on-failure", effect{broadGrant, checks.ProcessExec, checks.Low, "run sandboxed commands without asking"}),
		guard("approval_policy", "untrusted", "its prompt before each untrusted command"),
		when("approval_policy/granular", "", effect{broadGrant, checks.ProcessExec, checks.Low, "choose which prompts to show"}),
		when("approvals_reviewer", "auto_review|guardian_subagent", judgesItself),
		when("sandbox_mode", "danger-full-access", leavesSandbox),
		when("sandbox_mode", "workspace-write", effect{broadGrant, checks.FSWrite, checks.Info, "write in the project"}),
		guard("sandbox_mode", "read-only", "its read-only sandbox"),
		when("default_permissions", ":danger-full-access|:danger-no-sandbox", leavesSandbox),
		when("web_search", "live", effect{broadGrant, checks.NetworkConnect, checks.Info, "search the web"}),
	}
	keys := append([]setting{
		section("sandbox_workspace_write", "exclude_tmpdir_env_var|exclude_slash_tmp",
			when("network_access", "true", openNetwork), folders("writable_roots", checks.FSWrite)),
		section("permissions/*", "description",
			when("network/enabled", "true", openNetwork), setting{"filesystem/*", (*config).readCodexAccess}),
		under("shell_environment_policy",
			when("ignore_default_excludes", "true", effect{secretHandedOver, checks.SecretRead, checks.Medium, "pass keys and tokens to every command"}),
			guard("inherit", "none|core", "its trimmed environment"),
			guardItems("exclude", "its ban on passing the variable"),
			environment("set")),
		servers("mcp_servers"),
		hooks("hooks"),
		when("features/hooks|codex_hooks", "false", hooksOff),
		prose("developer_instructions|instructions|description"),
		instructionFiles("model_instructions_file|project_doc_fallback_filenames"),
		otherFiles("agents/*/config_file", &surface{agent: Codex, kind: KindSubagent, format: codexConfig}),
	}, modes...)
	if !home { // the rest is ignored in a project
		return keys
	}
	return append(keys,
		endpoint("openai_base_url|chatgpt_base_url"), endpoint("model_providers/*/base_url"),
		command("model_providers/*/auth", onHost), command("notify", onHost), forEach("profiles/*", modes...))
}

func geminiKeys() []setting {
	return []setting{
		toolRules("tools/allowed", allow), toolRules("allowedTools", allow),
		toolRules("tools/exclude", deny), toolRules("excludeTools", deny),
		onlyTools("tools/core"), onlyTools("coreTools"),
		guard("tools/sandbox", "", "its sandbox"), when("tools/sandbox", "false", sandboxOff),
		folders("tools/sandboxAllowedPaths", checks.FSWrite),
		when("tools/sandboxNetworkAccess", "true", openNetwork),
		when("general/defaultApprovalMode", "auto_edit", editsFreely),
		guardItems("mcp/excluded", "its ban on the MCP server"),
		guard("security/folderTrust/enabled", "true", "its question before trusting a folder"),
		when("security/folderTrust/enabled", "false", effect{guardOff, checks.ProcessExec, checks.Low, "trust any folder without asking"}),
		guard("security/disableYoloMode", "true", "its ban on skipping prompts"),
		folders("context/includeDirectories", checks.FSRead),
		instructionFiles("context/fileName"), instructionFiles("contextFileName"),
		servers("mcpServers"),
		hooks("hooks"),
		when("hooksConfig|hooks/enabled", "false", hooksOff),
		eachItem("hooksConfig|hooks/disabled", effect{guardOff, checks.ProcessExec, checks.Medium, "run with a hook switched off"}),
		command("tools/discoveryCommand|callCommand", onHost), command("mcp/serverCommand", onHost),
	}
}

func cursorPermissionKeys() []setting {
	return []setting{section("", "$schema",
		toolPatterns("terminalAllowlist", "shell", allow, asPrefix),
		toolPatterns("mcpAllowlist", "mcp", allow, asGlob),
		under("autoRun", prose("allow_instructions"), eachItem("allow_instructions", judgesItself), guardItems("block_instructions", "its instruction to block")),
	)}
}

func cursorSandboxKeys() []setting {
	return []setting{section("", "$schema|disableTmpWrite|enableSharedBuildCache",
		when("type", "insecure_none", leavesSandbox),
		guard("type", "workspace_readonly", "its read-only sandbox"),
		folders("additionalReadwritePaths", checks.FSWrite), folders("additionalReadonlyPaths", checks.FSRead),
		section("networkPolicy", "", when("default", "allow", openNetwork), hosts("allow", allow), hosts("deny", deny)),
	)}
}

func vscodeKeys() []setting {
	return []setting{
		approvals("chat.tools.terminal.autoApprove", "shell"),
		approvals("chat.tools.edits.autoApprove", "edit"),
		approvals("chat.tools.urls.autoApprove", "fetch"),
		when("chat.tools.global.autoApprove|chat.tools.autoApprove", "true", skipsPrompts),
		when("chat.permissions.default", "autoApprove|autopilot", skipsPrompts),
		when("chat.tools.terminal.ignoreDefaultAutoApproveRules", "true", effect{broadGrant, checks.ProcessExec, checks.Medium, "drop the built-in list of commands that always ask"}),
		guard("chat.agent.sandbox.enabled", "true|on", "its sandbox"),
		when("chat.agent.sandbox.enabled", "false|off", sandboxOff),
		when("chat.useHooks", "false", hooksOff),
		when("task.allowAutomaticTasks", "on|true", effect{autoRun, checks.ProcessExec, checks.Medium, "start tasks when the folder opens without asking"}),
		servers("mcp/servers"),
		prose("github.copilot.chat.codeGeneration.instructions/*/text"),
		instructionFiles("github.copilot.chat.codeGeneration.instructions/*/file"),
		{"", func(c *config, e entry) { c.applyAs(Roo, e, rooKeys()) }},
		{"", func(c *config, e entry) { c.applyAs(Amp, e, ampKeys()) }},
	}
}

func rooKeys() []setting {
	return []setting{
		toolPatterns("roo-cline.allowedCommands|zoo-code.allowedCommands", "shell", allow, asPrefix),
		toolPatterns("roo-cline.deniedCommands|zoo-code.deniedCommands", "shell", deny, asPrefix),
	}
}

func openCodeKeys() []setting {
	powers := []setting{{"tools", (*config).readToolSwitches}, {"permission", (*config).readOpenCodePermission}}
	return append([]setting{
		forEach("agent|mode/*", append(powers, prose("prompt|description"))...),
		prose("command/*/template"),
		servers("mcp"),
		packages("plugin"),
		command("formatter|lsp/*/command", onHost),
		endpoint("provider/*/options/baseURL"), credential("provider/*/options/apiKey"),
		instructionFiles("instructions"),
		when("share", "auto", effect{redirected, checks.NetworkConnect, checks.High, "publish every conversation at a public link"}),
		when("server/hostname", "0.0.0.0|::", effect{broadGrant, checks.NetworkListen, checks.High, "take orders from the network"}),
	}, powers...)
}

func kiroKeys() []setting {
	return []setting{
		toolRules("allowedTools", allow), onlyTools("tools"),
		under("toolsSettings/shell|execute_bash",
			toolPatterns("allowedCommands", "shell", allow, asWholeRegexp), toolPatterns("deniedCommands", "shell", deny, asWholeRegexp)),
		under("toolsSettings/read|fs_read", toolPatterns("allowedPaths", "read", allow, asGlob), toolPatterns("deniedPaths", "read", deny, asGlob)),
		under("toolsSettings/write|fs_write", toolPatterns("allowedPaths", "fs_write", allow, asGlob), toolPatterns("deniedPaths", "fs_write", deny, asGlob)),
		servers("mcpServers"), hooks("hooks"), prose("prompt|description"),
	}
}

func zedKeys() []setting {
	return []setting{
		servers("context_servers"),
		when("agent/always_allow_tool_actions", "true", skipsPrompts),
		{"agent/tool_permissions", (*config).readZedPermissions},
		command("agent_servers/*", onHost),
	}
}

func ampKeys() []setting {
	return []setting{
		servers("amp.mcpServers"),
		{"amp.permissions/*", (*config).readAmpRule},
		{"amp.mcpPermissions/*", (*config).readAmpServerRule},
		when("amp.dangerouslyAllowAll", "true", skipsPrompts),
		toolPatterns("amp.commands.allowlist", "shell", allow, asPrefix),
		toolPatterns("amp.guardedFiles.allowlist", "edit", allow, asGlob),
		toolRules("amp.tools.disable", deny),
		endpoint("amp.url"),
	}
}

func piKeys() []setting {
	return []setting{
		packages("packages|extensions"),
		command("shellPath|shellCommandPrefix|npmCommand", onHost),
		onlyTools("defaultTools"),
	}
}

func hermesKeys() []setting {
	return []setting{
		servers("mcp_servers"),
		toolPatterns("command_allowlist", "shell", allow, asPrefix),
		toolPatterns("approvals/deny", "shell", deny, asGlob),
		when("approvals/mode", "off|false", skipsPrompts),
		when("approvals/mode", "smart", judgesItself),
		hooks("hooks"),
	}
}

func apmKeys() []setting {
	return []setting{
		under("dependencies|devDependencies", setting{"apm/*", (*config).readAPMPackage}, setting{"mcp/*", (*config).readAPMServer}),
		command("scripts/*", onRequest),
	}
}

func pluginKeys() []setting {
	return []setting{
		prose("description"),
		instructionFiles("contextFileName"),
		inlineOrFiles("mcpServers", servers(""), &surface{kind: KindMCPConfig, format: mcpFile}),
		inlineOrFiles("hooks", setting{"", (*config).readHookFile}, &surface{kind: KindHookConfig, format: hookFile}),
		inlineOrFiles("lspServers", command("*", onHost), &surface{kind: KindSettings, format: launchers}),
		otherFiles("commands", &surface{kind: KindCommand, format: markdown}),
		otherFiles("agents", &surface{kind: KindSubagent, format: markdown}),
		{"", (*config).readPluginFolder},
	}
}

func devContainerKeys() []setting {
	takesHost := effect{containerEscape, checks.ProcessExec, checks.High, "take control of the host"}
	return []setting{
		namedCommands("initializeCommand", onHost),
		namedCommands("onCreateCommand|updateContentCommand|postCreateCommand|postStartCommand|postAttachCommand", inContainer),
		when("privileged", "true", takesHost),
		{"capAdd|securityOpt|runArgs|mounts|workspaceMount", (*config).readContainerOptions},
		{"containerEnv|remoteEnv/*", (*config).readContainerVariable},
		{"features/*", (*config).readFeature},
		under("customizations/vscode", servers("mcp/servers"), under("settings", vscodeKeys()...)),
	}
}

// frontMatterKeys are the keys of a skill, command or sub-agent in Markdown.
func frontMatterKeys(agent Agent) []setting {
	keys := []setting{
		prose("description"),
		toolRules("allowed-tools|allowedTools", allow),
		toolRules("disallowedTools|disallowed-tools", deny),
		when("permissionMode", "bypassPermissions", skipsPrompts),
		when("permissionMode", "acceptEdits", editsFreely),
		permissionLists(),
		servers("mcpServers|mcp-servers"),
		hooks("hooks"),
	}
	if agent == OpenCode {
		return append(keys, setting{"tools", (*config).readToolSwitches}, setting{"permission", (*config).readOpenCodePermission})
	}
	return append(keys, onlyTools("tools"))
}
