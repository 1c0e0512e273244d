package agenthook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ownproof/ownproof/internal/text"
)

// Agent names a coding agent whose tool hooks are understood.
type Agent string

// The agents.
const (
	Claude  Agent = "claude"
	Codex   Agent = "codex"
	Gemini  Agent = "gemini"
	Cursor  Agent = "cursor"
	Copilot Agent = "copilot"
)

// hookCommand is how a configuration is recognised as ours.
const hookCommand = "ownproof hook agent"

// Wiring is the project configuration that makes one agent call `ownproof hook agent`.
type Wiring struct {
	Agent Agent
	Path  string // from the repository's root, with "/"
	Note  string // what the user has to do before the hook runs, if anything

	versioned bool // the file starts with "version": 1
	entries   []entry
}

// entry is one item of the list under hooks.EVENT. Its JSON has a %s for the command.
type entry struct{ event, json string }

// A hook is given 20 s, which is longer than it waits for the ledger.
const nestedEntry = `{"hooks":[{"type":"command","command":"%s","timeout":20}]}`

// Wirings lists the configuration of every agent.
func Wirings() []Wiring {
	const flat = `{"command":"%s","timeout":20}`
	return []Wiring{
		{Agent: Claude, Path: ".claude/settings.json", entries: []entry{{"PreToolUse", nestedEntry}}},
		{
			Agent: Codex, Path: ".codex/hooks.json", entries: []entry{{"PreToolUse", nestedEntry}},
			Note: "Codex skips a new hook until you trust it: run /hooks in Codex.",
		},
		{Agent: Gemini, Path: ".gemini/settings.json", entries: []entry{
			{"BeforeTool", `{"matcher":".*","hooks":[{"name":"ownproof","type":"command","command":"%s","timeout":20000}]}`},
		}},
		// Only Cursor's shell and MCP events can ask the user.
		{Agent: Cursor, Path: ".cursor/hooks.json", versioned: true, entries: []entry{
			{"beforeShellExecution", flat}, {"beforeMCPExecution", flat},
			{"preToolUse", `{"command":"%s","matcher":"Read|Grep|Write|Delete","timeout":20}`},
		}},
		// Copilot denies every call when a hook fails to start, which would lock out whoever lacks the binary.
		{Agent: Copilot, Path: ".github/hooks/ownproof.json", versioned: true, entries: []entry{
			{"preToolUse", `{"type":"command",` +
				`"bash":"if command -v ownproof >/dev/null; then %[1]s; else echo 'ownproof is not installed: this call is unchecked' >&2; fi",` +
				`"powershell":"if (Get-Command ownproof -ErrorAction Ignore) { %[1]s; exit $LASTEXITCODE }","timeoutSec":20}`},
		}},
	}
}

// WiringOf returns the configuration of the agent with this name, if it has tool hooks.
func WiringOf(name string) (Wiring, bool) {
	for _, w := range Wirings() {
		if string(w.Agent) == name {
			return w, true
		}
	}
	return Wiring{}, false
}

// Add returns the content of w.Path with the hook in it. content is empty for a
// new file. Everything else in it is kept as written, less a byte order mark,
// and a file that already has the hook comes back unchanged.
func (w Wiring) Add(content []byte) ([]byte, error) {
	f, err := w.parse(content)
	if err != nil {
		return nil, err
	}
	if w.versioned && f.root.Find("/version") == nil {
		f.insert(&f.root, 1, "version", "1")
	}
	for _, e := range w.entries {
		if f.root.Find("/hooks") == nil {
			f.insert(&f.root, 1, "hooks", "{}")
		}
		hooks := f.root.Find("/hooks")
		if hooks.Value.Kind() == '{' && hooks.Find("/"+e.event) == nil {
			f.insert(hooks, 2, e.event, "[]")
		}
		list := hooks.Find("/" + e.event)
		if list == nil || list.Value.Kind() != '[' {
			return nil, fmt.Errorf("%s: hooks.%s has to be a list", w.Path, e.event)
		}
		if !bytes.Contains(list.Pack(), []byte(hookCommand)) {
			f.insert(list, 3, "", fmt.Sprintf(e.json, hookCommand+" --agent "+string(w.Agent)))
		}
	}
	return f.root.Pack(), nil
}

// Remove undoes [Wiring.Add]. It returns nil when nothing else is left, and the file should be deleted.
func (w Wiring) Remove(content []byte) ([]byte, error) {
	if !bytes.Contains(text.Decode(content), []byte(hookCommand)) {
		return content, nil
	}
	f, err := w.parse(content)
	if err != nil {
		return nil, err
	}
	prune(&f.root)
	members := f.root.Value.(*hujson.Object).Members
	if f.root.IsStandard() && (len(members) == 0 || w.versioned && len(members) == 1 && f.root.Find("/version") != nil) {
		return nil, nil
	}
	return f.root.Pack(), nil
}

// prune takes our handlers out of v, and reports whether v held nothing else.
func prune(v *hujson.Value) (ours bool) {
	switch node := v.Value.(type) {
	case *hujson.Array:
		before := len(node.Elements)
		node.Elements = slices.DeleteFunc(node.Elements, func(item hujson.Value) bool {
			if group := item.Find("/hooks"); group != nil {
				return prune(group)
			}
			return item.Value.Kind() == '{' && bytes.Contains(item.Pack(), []byte(hookCommand))
		})
		return before > 0 && len(node.Elements) == 0
	case *hujson.Object:
		before := len(node.Members)
		node.Members = slices.DeleteFunc(node.Members, func(member hujson.ObjectMember) bool { return prune(&member.Value) })
		return before > 0 && len(node.Members) == 0
	}
	return false
}

// file is a JSON document with its comments and layout.
type file struct {
	root            hujson.Value
	newline, indent string
}

func (w Wiring) parse(content []byte) (*file, error) {
	content = text.Decode(content)
	if len(bytes.TrimSpace(content)) == 0 {
		content = []byte("{}\n")
	}
	root, err := hujson.Parse(append(slices.Clip(content), '\n')) // which ends a comment on the last line
	root.AfterExtra = bytes.TrimSuffix(root.AfterExtra, []byte("\n"))
	object, isObject := root.Value.(*hujson.Object)
	if err == nil && !isObject {
		err = errors.New("it has to hold a JSON object")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.Path, err)
	}
	f := &file{root: root, newline: "\n", indent: "  "}
	if bytes.Contains(content, []byte("\r\n")) {
		f.newline = "\r\n"
	}
	if len(object.Members) > 0 {
		before := string(object.Members[0].Name.BeforeExtra)
		if at := strings.LastIndexByte(before, '\n'); at >= 0 && strings.TrimSpace(before[at:]) == "" {
			f.indent = before[at+1:]
		}
	}
	return f, nil
}

// insert appends valid JSON to an array, or to an object under name.
func (f *file) insert(parent *hujson.Value, depth int, name, valid string) {
	margin := strings.Repeat(f.indent, depth)
	var laidOut bytes.Buffer
	_ = json.Indent(&laidOut, []byte(valid), margin, f.indent)
	value, _ := hujson.Parse(bytes.ReplaceAll(laidOut.Bytes(), []byte("\n"), []byte(f.newline)))
	lead, closing := hujson.Extra(f.newline+margin), hujson.Extra(f.newline+strings.Repeat(f.indent, depth-1))
	switch node := parent.Value.(type) {
	case *hujson.Object:
		if len(node.Members)+len(node.AfterExtra) == 0 {
			node.AfterExtra = closing
		}
		value.BeforeExtra = hujson.Extra(" ")
		node.Members = append(node.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: lead, Value: hujson.String(name)}, Value: value})
	case *hujson.Array:
		if len(node.Elements)+len(node.AfterExtra) == 0 {
			node.AfterExtra = closing
		}
		value.BeforeExtra = lead
		node.Elements = append(node.Elements, value)
	}
}
