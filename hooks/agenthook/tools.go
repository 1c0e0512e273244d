package agenthook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy/action"
	"github.com/ownproof/ownproof/hooks/broker"
	"github.com/ownproof/ownproof/internal/shell"
)

// The agents' own tools, by name in lower case. Any other is judged as an MCP tool.
const (
	shellTools = "bash powershell shell run_shell_command run_in_terminal exec_command local_shell monitor"
	fetchTools = "webfetch web_fetch fetch_webpage"
	patchTools = "apply_patch"
	inertTools = "task agent todowrite todoread write_todos update_todo update_plan manage_todo_list askuserquestion ask_user " +
		"exitplanmode enterplanmode skill activate_skill toolsearch taskcreate taskupdate tasklist taskget taskoutput bashoutput " +
		"read_bash report_intent glob ls list_directory list_dir file_search websearch web_search google_web_search"
)

var fileTools = []struct {
	names string
	kind  checks.CapabilityKind
}{
	{"read view read_file read_many_files grep grep_search search_file_content", checks.FSRead},
	{"write edit multiedit notebookedit write_file replace create create_file str_replace_editor replace_string_in_file insert_edit_into_file " +
		"strreplace str_replace edit_file search_replace multi_replace_string_in_file", checks.FSWrite},
	{"delete delete_file", checks.FSDelete},
}

func named(tool, list string) bool {
	return slices.Contains(strings.Fields(list), strings.ToLower(tool))
}

// arguments is a tool's input, by key.
type arguments map[string]json.RawMessage

// texts gathers the strings, and lists of strings, under the keys.
func (a arguments) texts(keys ...string) (all []string) {
	for _, key := range keys {
		var one string
		var many []string
		if json.Unmarshal(a[key], &one) == nil && one != "" {
			all = append(all, one)
		} else if json.Unmarshal(a[key], &many) == nil {
			all = append(all, many...)
		}
	}
	return all
}

// paths gathers the files that one of the agents' own file tools names.
func (a arguments) paths(tool string) []string {
	paths := a.texts("file_path", "filePath", "path", "paths", "absolute_path", "notebook_path", "dir_path", "target_file")
	if tool == "read_many_files" {
		paths = append(paths, a.texts("include")...)
	}
	var edits []arguments
	_ = json.Unmarshal(a["replacements"], &edits) // few tools have them
	for _, edit := range edits {
		paths = append(paths, edit.texts("filePath")...)
	}
	return paths
}

// IsInert reports whether the tool touches nothing that policy speaks of, as a to-do list does not.
func (p Payload) IsInert() bool { return p.Event != cursorMCP && named(p.Tool, inertTools) }

// call describes what the tool would do.
func (p Payload) call(b *broker.Broker) (broker.Call, error) {
	caller := broker.Caller{Principal: string(p.Agent), Surface: action.Hook, Dir: p.Dir}
	var args arguments
	_ = json.Unmarshal(p.Input, &args) // a tool that needs an argument finds it missing
	switch {
	case p.Event == cursorShell:
		return p.command(b, caller, []string{p.Command})
	case p.Event == cursorRead:
		return p.files(b, caller, checks.FSRead, []string{p.FilePath}), nil
	case p.Event == cursorMCP || p.MCP.Tool != "":
	case named(p.Tool, shellTools):
		for _, dir := range args.texts("workdir", "working_directory", "dir_path", "directory", "cwd") {
			caller.Dir = (&shell.Command{Dir: p.Dir}).Path(dir)
		}
		return p.command(b, caller, args.texts("command", "cmd"))
	case named(p.Tool, patchTools):
		var patch string
		_ = json.Unmarshal(p.Input, &patch) // the input may be the patch itself
		return p.patch(b, caller, patch+strings.Join(args.texts("command", "input", "patch"), "\n")), nil
	case named(p.Tool, fetchTools):
		return p.fetch(b, caller, strings.Fields(strings.Join(args.texts("url", "urls", "prompt"), " "))), nil
	default:
		for _, tool := range fileTools {
			if named(p.Tool, tool.names) {
				if slices.Contains(args.texts("command"), "view") { // one editor tool also reads
					tool.kind = checks.FSRead
				}
				return p.files(b, caller, tool.kind, args.paths(p.Tool)), nil
			}
		}
	}
	return b.ToolCall(caller, p.mcpTool()), nil
}

func (p Payload) command(b *broker.Broker, caller broker.Caller, words []string) (broker.Call, error) {
	switch {
	case len(words) == 0 || words[0] == "":
		return broker.Call{}, fmt.Errorf("cannot read the agent's request: %s has no command", cmp.Or(p.Tool, p.Event))
	case len(words) > 1:
		return b.Argv(caller, words), nil
	}
	call := b.Script(caller, words[0])
	if strings.EqualFold(p.Tool, "powershell") || filepath.Separator == '\\' { // there a backslash separates folders
		call.Requests = append(call.Requests, b.Script(caller, strings.ReplaceAll(words[0], `\`, "/")).Requests...)
	}
	return call, nil
}

func (p Payload) files(b *broker.Broker, caller broker.Caller, kind checks.CapabilityKind, paths []string) broker.Call {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	call := b.NewCall(caller, cmp.Or(p.Tool, "Read")+" "+strings.Join(paths, " "))
	for _, path := range paths {
		b.AddFile(&call, kind, path)
	}
	if kind != checks.FSRead {
		call.Detail = string(p.Input)
	}
	return call
}

// patch reads the file names of Codex's patch format.
func (p Payload) patch(b *broker.Broker, caller broker.Caller, patch string) broker.Call {
	call := b.NewCall(caller, p.Tool)
	call.Detail = patch
	var names []string
	shell.PatchedFiles(patch, func(kind checks.CapabilityKind, name string) {
		b.AddFile(&call, kind, name)
		names = append(names, name)
	})
	if call.Summary += " " + strings.Join(names, " "); len(names) == 0 {
		b.AddFile(&call, checks.FSWrite, ".")
	}
	return call
}

func (p Payload) fetch(b *broker.Broker, caller broker.Caller, words []string) broker.Call {
	urls := slices.DeleteFunc(words, func(word string) bool { return !strings.Contains(word, "://") })
	if len(urls) == 0 {
		urls = []string{shell.Any}
	}
	return b.Fetch(caller, urls...)
}

func (p Payload) mcpTool() broker.Tool {
	tool := broker.Tool{Server: p.MCP.Server, Name: cmp.Or(p.MCP.Tool, strings.TrimPrefix(p.Tool, "MCP:")), Arguments: p.Input}
	if rest, ok := strings.CutPrefix(p.Tool, "mcp__"); ok && strings.Contains(rest, "__") {
		tool.Server, tool.Name, _ = strings.Cut(rest, "__")
	}
	return tool
}

// id is the same for the deliveries of one call to several hooks. Cursor and
// Copilot do not give a call the same id in each, so for them it is the call's content.
func (p Payload) id(call broker.Call) checks.Digest {
	instance := p.CallID + string(p.Timestamp)
	if p.Agent == Cursor || p.Agent == Copilot {
		instance = ""
	}
	parts := []string{"call", string(p.Agent), p.Session, instance, call.Detail}
	if len(call.Requests) > 0 && call.Requests[0].Capability == checks.FSRead {
		return checks.Sum(append(parts, string(action.Digest(call.Requests)))...)
	}
	return checks.Sum(append(parts, call.Summary)...)
}
