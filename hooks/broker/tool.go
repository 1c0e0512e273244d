package broker

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy/action"
	"github.com/ownproof/ownproof/checks/secrets"
)

// Tool describes a call of an MCP tool.
type Tool struct {
	Server, Name string
	Arguments    json.RawMessage
	// ReadOnly is the server's own claim, from a definition that the user has accepted.
	ReadOnly bool
}

// named reports whether the tool's name holds one of the words, which are separated by spaces.
func (t Tool) named(words string) bool {
	name := strings.ToLower(t.Name)
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return strings.Contains(name, word) })
}

// ToolCall is the call of an MCP tool. Its resource is "server/tool". A secret in the arguments is
// secret.egress. Going by names, an argument may also be a file that is used or a command that is run.
func (b *Broker) ToolCall(caller Caller, tool Tool) Call {
	resource := strings.TrimPrefix(tool.Server+"/"+tool.Name, "/")
	var arguments any
	plain := string(tool.Arguments)
	if json.Unmarshal(tool.Arguments, &arguments) == nil && strings.Contains(plain, `\u`) { // an escape can hide a secret
		encoded, _ := json.Marshal(arguments) // it has just been decoded
		plain = string(encoded)
	}
	call := b.NewCall(caller, resource+" "+plain)
	call.Detail = string(tool.Arguments)
	call.Add(checks.MCPCall, resource, action.Context{ReadOnly: tool.ReadOnly})
	if tool.named("create_pull_request create_merge_request") {
		call.Publishes = PullRequest
	}
	leaks, escaped := secrets.Contains(plain), strings.Contains(plain, `\`)
	values := map[string][]string{}
	eachValue("", arguments, func(key, value string) {
		leaks = leaks || escaped && secrets.Contains(value)
		values[key] = append(values[key], value)
		file, isURL := strings.CutPrefix(value, "file://")
		if file == "" || !namesFile(key) && (!isURL || key != "url" && key != "uri") {
			return
		}
		kind := tool.fileUse(key)
		if kind == checks.FSRead && tool.named("list_dir directory_tree file_info") { // names, and no content
			b.addUse(&call, kind, file, action.Context{})
			return
		}
		b.AddFile(&call, kind, file)
		leaks = leaks || tool.named("upload attach send") && b.place.isSecret(b.place.resolve(call.Dir, file))
	})
	if leaks {
		call.Add(checks.SecretEgress, resource, action.Context{})
	}
	return b.toolCommands(call, tool, values)
}

// toolCommands adds what a shell tool would run, and what a git or forge tool would do in git's own words.
func (b *Broker) toolCommands(call Call, tool Tool, values map[string][]string) Call {
	first := func(key string) string { return cmp.Or(values[key]...) }
	var flags []string
	if first("noverify") == "true" || first("skiphooks") == "true" {
		flags = append(flags, "--no-verify")
	}
	if first("force") == "true" || first("forcewithlease") == "true" {
		flags = append(flags, "--force")
	}
	words := slices.Concat(values["command"], values["cmd"], values["commandline"])
	switch {
	case tool.named("git_commit"):
		words = append([]string{"git", "commit"}, flags...)
	case tool.named("git_push"):
		branch := cmp.Or(first("remotebranch"), first("branch"), first("branchname"), first("refspec"), "HEAD")
		words = append([]string{"git", "push", cmp.Or(first("remote"), "origin"), branch}, flags...)
	case tool.named("push_files create_or_update_file delete_file") && first("branch") != "":
		call.Add(checks.GitPush, first("branch"), action.Context{ProtectedBranch: b.protects(first("branch"))})
		return call
	case len(words) == 0 || !tool.named("exec run shell terminal process command bash"):
		return call
	case len(words) == 1 && len(values["args"]) == 0:
		return b.commands(call, b.parser().Parse(words[0]))
	default:
		words = append(words, values["args"]...)
	}
	return b.commands(call, b.parser().ParseArgv(words))
}

// namesFile reports whether an argument is a file that the tool works on, and not the project that it works in.
func namesFile(key string) bool {
	for _, ending := range []string{"path", "paths", "file", "files", "filename"} {
		if start, ok := strings.CutSuffix(key, ending); ok {
			return slices.Contains([]string{"", "file", "target", "source", "destination", "relative", "absolute", "local", "input", "output"}, start)
		}
	}
	return key == "source" || key == "destination" || key == "pathinproject"
}

// fileUse guesses from names what a tool does to the file in an argument.
func (t Tool) fileUse(key string) checks.CapabilityKind {
	switch {
	case strings.HasPrefix(key, "destination") || strings.HasPrefix(key, "output"):
		return checks.FSWrite
	case t.named("delete remove"):
		return checks.FSDelete
	case t.named("move rename"):
		return checks.FSRename
	case t.named("write edit create append replace insert patch update save chmod"):
		return checks.FSWrite
	}
	return checks.FSRead
}

// eachValue visits the strings and booleans of decoded JSON in a fixed order, each
// with the nearest key above it, in lower case and without underscores.
func eachValue(key string, value any, visit func(key, value string)) {
	switch value := value.(type) {
	case string:
		visit(key, value)
	case bool:
		if !namesFile(key) {
			visit(key, strconv.FormatBool(value))
		}
	case []any:
		for _, item := range value {
			eachValue(key, item, visit)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			eachValue(strings.ToLower(strings.ReplaceAll(name, "_", "")), value[name], visit)
		}
	}
}
