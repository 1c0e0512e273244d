package agenthook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/text"
)

// MaxPayloadSize is the most that an agent may send for one call.
const MaxPayloadSize = 32 << 20

// Payload is what an agent sends before a tool runs. It has the fields of every dialect.
type Payload struct {
	// Agent is who sent it, which need not be whose configuration ran the hook.
	Agent Agent `json:"-"`

	Event     string          `json:"hook_event_name"`
	Dir       string          `json:"cwd"`
	Tool      string          `json:"tool_name"`
	Input     json.RawMessage `json:"tool_input"`
	Session   string          `json:"session_id"`
	CallID    string          `json:"tool_use_id"`
	Timestamp json.RawMessage `json:"timestamp"`
	Mode      string          `json:"permission_mode"`

	Turn string `json:"turn_id"` // Codex

	MCP struct { // Gemini
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`

	CursorVersion string   `json:"cursor_version"`
	Conversation  string   `json:"conversation_id"`
	Roots         []string `json:"workspace_roots"`
	Command       string   `json:"command"`
	URL           string   `json:"url"`
	FilePath      string   `json:"file_path"`

	CopilotSession string          `json:"sessionId"`
	CopilotTool    string          `json:"toolName"`
	CopilotInput   json.RawMessage `json:"toolArgs"`
	CopilotResult  json.RawMessage `json:"toolResult"`
	CopilotError   json.RawMessage `json:"error"`
}

// The events of Cursor that name the kind of call in place of a tool.
const (
	cursorShell = "beforeShellExecution"
	cursorMCP   = "beforeMCPExecution"
	cursorRead  = "beforeReadFile"
)

// Read decodes a payload. configured is the agent whose settings ran the hook, if known.
func Read(r io.Reader, configured Agent) (Payload, error) {
	p := Payload{Agent: cmp.Or(configured, Claude)}
	data, err := io.ReadAll(io.LimitReader(r, MaxPayloadSize+1))
	if err == nil && len(data) > MaxPayloadSize {
		err = fmt.Errorf("it is larger than the limit of %d MB", MaxPayloadSize>>20)
	}
	if err == nil {
		err = json.Unmarshal(text.Decode(data), &p)
	}
	p.Agent = p.sender(configured)
	p.Tool, p.Session = cmp.Or(p.Tool, p.CopilotTool), cmp.Or(p.Conversation, p.Session, p.CopilotSession)
	if p.Input == nil {
		p.Input = p.CopilotInput
	}
	var encoded string // Cursor and Copilot may send the arguments as JSON inside a string
	if json.Unmarshal(p.Input, &encoded) == nil && json.Valid([]byte(encoded)) {
		p.Input = json.RawMessage(encoded)
	}
	if p.Dir == "" && len(p.Roots) > 0 {
		p.Dir = p.Roots[0]
	}
	if err == nil && p.IsBeforeTool() && p.Tool == "" && p.Event != cursorShell && p.Event != cursorRead {
		err = errors.New("it names no tool")
	}
	if err != nil {
		return p, fmt.Errorf("cannot read the agent's request: %w", err)
	}
	return p, nil
}

// sender goes by the payload first, because Cursor and Copilot also run Claude Code's hooks.
func (p Payload) sender(configured Agent) Agent {
	switch {
	case p.CursorVersion != "" || p.Conversation != "" || slices.Contains([]string{cursorShell, cursorMCP, cursorRead}, p.Event):
		return Cursor
	case p.Event == "BeforeTool" || p.Event == "AfterTool":
		return Gemini
	case p.Turn != "":
		return Codex
	case p.CopilotTool != "" || p.Timestamp != nil && (configured == "" || configured == Claude) && p.Mode == "":
		return Copilot
	}
	return cmp.Or(configured, Claude)
}

// IsBeforeTool reports whether the event asks about a call that is yet to be made. Others need no answer.
func (p Payload) IsBeforeTool() bool {
	if p.Event == "" {
		return p.CopilotResult == nil && p.CopilotError == nil
	}
	return slices.Contains([]string{"PreToolUse", "preToolUse", "BeforeTool", cursorShell, cursorMCP, cursorRead}, p.Event)
}

// canAsk reports whether the agent would put the question to its user. Where it
// would not, or might not, it runs the tool anyway.
func (p Payload) canAsk() bool {
	switch p.Agent {
	case Claude, Copilot:
		return true
	case Cursor:
		return p.Event == cursorShell || p.Event == cursorMCP
	}
	return false
}

// Project is the folder whose repository's policy applies, or "" for the current one.
// It is where the call is made, unless the agent has wandered out of its project's repository.
func (p Payload) Project(ctx context.Context) string {
	here := p.Dir
	if info, err := os.Stat(here); err != nil || !info.IsDir() {
		here = ""
	}
	project := cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), os.Getenv("GEMINI_PROJECT_DIR"), cmp.Or(p.Roots...))
	if project == "" || project == here {
		return here
	}
	if rest, err := filepath.Rel(project, here); err == nil && filepath.IsLocal(rest) && !hasOwnRepository(project, rest) {
		return project
	}
	home, err := git.OpenOther(ctx, project).Layout()
	if err != nil {
		return here
	}
	if current, err := git.OpenOther(ctx, here).Layout(); err == nil && current.CommonDir == home.CommonDir {
		return here // perhaps a linked worktree
	}
	return project
}

// hasOwnRepository reports whether a folder between project and its subfolder sub is the top of a work tree.
func hasOwnRepository(project, sub string) bool {
	for ; sub != "."; sub = filepath.Dir(sub) {
		if _, err := os.Lstat(filepath.Join(project, sub, ".git")); err == nil {
			return true
		}
	}
	return false
}
