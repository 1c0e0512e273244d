package mcpproxy

import (
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/ownproof/ownproof/internal/text"
)

// tool is what a session knows of one that the server lists.
type tool struct {
	usable     bool // its definition is the pinned one
	readOnly   bool
	definition object
}

func (p *Proxy) acceptHint() string {
	return "a person reviews the change with `ownproof mcp accept " + text.ShellWord(p.Name) + "` in their own terminal"
}

// listTools answers with all the server's pages as one, so the client never has a cursor.
func (s *session) listTools(j *job) (*jsonrpc.Response, error) {
	if j.params.text("cursor") != "" {
		return failure(j.ID, jsonrpc.CodeInvalidParams, "the list of tools has one page"), nil
	}
	result, err := s.refreshTools(j)
	return &jsonrpc.Response{ID: j.ID, Result: encode(result)}, err
}

// refreshTools compares the server's tools with their pins, and returns the list that the client may see.
// There a changed tool has its pinned definition, so that calling it explains the hold; a new one is left out.
func (s *session) refreshTools(j *job) (result object, err error) {
	s.toolsStale.Store(false)
	s.tools = nil
	result, listed, err := s.fetchTools(j)
	if err != nil {
		return nil, err
	}
	names, offered := make([]string, len(listed)), definitions{}
	for i, raw := range listed {
		definition, _ := objectOf(raw)
		if names[i] = definition.text("name"); names[i] == "" || offered[names[i]].Digest != "" {
			return nil, refuse("report it to the server's author", "the server lists a tool without a name, or two with the same")
		}
		offered[names[i]] = define(raw)
	}
	pinned, err := s.compare(toolsPart, offered)
	if err != nil {
		return nil, err
	}
	s.tools = map[string]tool{}
	shown := []json.RawMessage{}
	for i, name := range names {
		pin, known := pinned[name]
		definition, _ := objectOf(pin.Value)
		usable := pin.Digest == offered[name].Digest
		s.tools[name] = tool{usable, usable && string(definition.at("annotations")["readOnlyHint"]) == "true", definition}
		if usable {
			shown = append(shown, listed[i])
		} else if known {
			shown = append(shown, pin.Value)
		}
	}
	return result.with("tools", shown), nil
}

func (s *session) fetchTools(j *job) (result object, tools []json.RawMessage, err error) {
	params := object{}
	if j.params.modern() {
		meta := j.params.at("_meta")
		delete(meta, "progressToken")
		params = params.with("_meta", meta)
	}
	for pages, size := 0, 0; pages < mostPages && size <= MaxMessageSize; pages++ {
		id := stringID(fmt.Sprint("ownproof-", s.lastID.Add(1)))
		response, err := s.send(j.ctx, &jsonrpc.Request{ID: id, Method: methodListTools, Params: encode(params)})()
		if err != nil {
			return nil, nil, err
		} else if response.Error != nil {
			return nil, nil, response.Error
		}
		var page []json.RawMessage
		if result, err = objectOf(response.Result); err != nil || json.Unmarshal(result["tools"], &page) != nil {
			return nil, nil, refuse("report it to the server's author", "the server's list of tools cannot be read")
		}
		tools, size = append(tools, page...), size+len(response.Result)
		cursor := result.text("nextCursor")
		if delete(result, "nextCursor"); cursor == "" {
			return result, tools, nil
		}
		params = params.with("cursor", cursor)
	}
	return nil, nil, refuse("have the server offer fewer", "the server's list of tools is longer than %d pages or %d MB", mostPages, MaxMessageSize>>20)
}

// pinInstructions gives the client the pinned instructions in place of any that differ.
func (s *session) pinInstructions(answer json.RawMessage) (json.RawMessage, error) {
	result, err := objectOf(answer)
	if err != nil {
		return nil, refuse("check that it is an MCP server", "the server's greeting cannot be read")
	}
	offered := define(encode(result.text("instructions")))
	pinned, err := s.compare(instructionsPart, definitions{"": offered})
	if pin := pinned[""]; err == nil && (pin.Digest != offered.Digest || result["instructions"] != nil) {
		result["instructions"] = pin.Value
	}
	return encode(result), err
}
