// Package agents finds the files that configure coding agents, reads what each
// allows and runs, and reports what is unsafe in them. It executes nothing.
//
// A file goes through three steps. The table in surfaces.go recognises its path.
// A reader, driven by the key tables in settings*.go, turns it into a config:
// servers, commands, permission rules and the files it refers to. Only if a
// change touches it is it then judged, which gives findings and capabilities.
package agents

import (
	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
)

// Agent names a coding agent, or another program that reads such files.
type Agent string

// The agents.
const (
	Amp          Agent = "amp"
	APM          Agent = "apm"
	ClaudeCode   Agent = "claude-code"
	Cline        Agent = "cline"
	Codex        Agent = "codex"
	Continue     Agent = "continue"
	Copilot      Agent = "copilot"
	Cursor       Agent = "cursor"
	DevContainer Agent = "devcontainer"
	Devin        Agent = "devin"
	Gemini       Agent = "gemini-cli"
	Hermes       Agent = "hermes"
	Kiro         Agent = "kiro"
	MCPRegistry  Agent = "mcp-registry"
	OpenCode     Agent = "opencode"
	Pi           Agent = "pi"
	Roo          Agent = "roo"
	Shared       Agent = "shared" // read by many agents, as AGENTS.md is
	VSCode       Agent = "vscode"
	Windsurf     Agent = "windsurf"
	Zed          Agent = "zed"
)

// Kind is the sort of an [Artifact].
type Kind string

// The kinds of whole files.
const (
	KindSettings     Kind = "settings"
	KindMCPConfig    Kind = "mcp_config"
	KindHookConfig   Kind = "hook_config"
	KindInstructions Kind = "instructions"
	KindSkill        Kind = "skill"
	KindSubagent     Kind = "subagent"
	KindCommand      Kind = "command"
	KindPlugin       Kind = "plugin"
	KindMarketplace  Kind = "marketplace"
	KindManifest     Kind = "manifest"
	KindTasks        Kind = "tasks"
	KindEnvironment  Kind = "environment"
)

// The kinds of what a file declares.
const (
	KindMCPServer Kind = "mcp_server"
	KindHook      Kind = "hook"
	KindAutoRun   Kind = "auto_run"  // any other command that runs without a prompt
	KindComponent Kind = "component" // a plugin, package or marketplace that is loaded
)

// Inventory is what [Discover] finds. Its JSON form holds no secret.
type Inventory struct {
	Artifacts []Artifact `json:"artifacts"`
	// Result holds the OWNPROOF-SCAN findings, and what was not read.
	checks.Result
	// Servers is for programs: the commands and URLs are as written, and may hold secrets.
	Servers []Server `json:"-"`
	// Profile is what the agents may do, ready for comparing.
	Profile capability.Profile `json:"-"`
}

// Artifact is an agent's file, or a server, hook, command or component that one declares.
type Artifact struct {
	Path  string `json:"path"`
	Line  int    `json:"line"` // 0 for a whole file
	Agent Agent  `json:"agent"`
	Kind  Kind   `json:"kind"`
	Name  string `json:"name"`
	// Digest covers the artifact and its Files.
	Digest checks.Digest `json:"digest"`
	// Detail is the command, URL or source.
	Detail string `json:"detail,omitempty"`
	// Files lists what is part of it: a link's target, imports, scripts, a skill's folder.
	Files    []string `json:"files,omitempty"`
	Disabled bool     `json:"disabled,omitempty"`
	// Allow lists a file's entries that approve something in advance, as written.
	Allow []string `json:"allow,omitempty"`
	// UnknownKeys lists keys among permission, sandbox and server settings whose meaning is not known.
	UnknownKeys  []string            `json:"unknown_keys,omitempty"`
	Capabilities []checks.Capability `json:"capabilities,omitempty"`
}

// Server is a declared MCP server. A local one has a Command, a remote one a URL.
type Server struct {
	Name     string
	Agent    Agent
	Command  string
	Args     []string
	URL      string
	Path     string
	Line     int // of its name
	Disabled bool
}
