package mcpproxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/hooks/broker"
)

const (
	methodInitialize = "initialize"
	methodDiscover   = "server/discover"
	methodListen     = "subscriptions/listen"
	methodListTools  = "tools/list"
	methodCallTool   = "tools/call"
	methodCancelled  = "notifications/cancelled"

	// codeRefused is the proxy's own error code, from the range that JSON-RPC leaves to applications.
	codeRefused = -31403
)

// object is a JSON object whose values are kept as they came.
type object map[string]json.RawMessage

// objectOf decodes an object. Anything else gives an empty one, and an error unless it is absent or null.
func objectOf(data json.RawMessage) (object, error) {
	var o object
	err := json.Unmarshal(data, &o)
	if o == nil {
		o = object{}
	}
	if len(data) == 0 {
		return o, nil
	}
	return o, err
}

// at returns the object under key, or an empty one.
func (o object) at(key string) object {
	inner, _ := objectOf(o[key])
	return inner
}

// text returns the string under key, or "".
func (o object) text(key string) (s string) {
	_ = json.Unmarshal(o[key], &s)
	return s
}

// with returns a copy of o in which key has the value.
func (o object) with(key string, value any) object {
	changed := maps.Clone(o)
	changed[key] = encode(value)
	return changed
}

// modern reports whether these parameters are of a revision without sessions, 2026-07-28 or later.
func (o object) modern() bool { return o.at("_meta").text(mcp.MetaKeyProtocolVersion) != "" }

// encode is for values that came from JSON, or are ours, and so cannot fail.
func encode(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}

// decode keeps numbers as they were written. What is not JSON gives nil.
func decode(data json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// canonical spells JSON in the one way that every parser reads alike: no repeated key, no stray escape.
func canonical(data json.RawMessage) json.RawMessage {
	if len(data) == 0 {
		return nil
	}
	return encode(decode(data))
}

func idOf(data json.RawMessage) jsonrpc.ID {
	var value any
	_ = json.Unmarshal(data, &value)
	id, _ := jsonrpc.MakeID(value) // what is not an id gives the invalid one
	return id
}

func stringID(s string) jsonrpc.ID { return idOf(encode(s)) }

func failure(id jsonrpc.ID, code int64, message string) *jsonrpc.Response {
	return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: code, Message: "Ownproof: " + message}}
}

// refusal tells the client why its request has no answer. A tool's failure is a result, so that the model reads it.
func refusal(request *jsonrpc.Request, params object, err error) *jsonrpc.Response {
	if fromServer, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return &jsonrpc.Response{ID: request.ID, Error: fromServer}
	}
	explanation := strings.TrimSuffix(broker.Explain(err), ".")
	if request.Method != methodCallTool {
		return &jsonrpc.Response{ID: request.ID, Error: &jsonrpc.Error{Code: codeRefused, Message: explanation}}
	}
	result := object{}.with("isError", true).with("content", []mcp.Content{&mcp.TextContent{Text: explanation}})
	if params.modern() {
		result = result.with("resultType", "complete")
	}
	return &jsonrpc.Response{ID: request.ID, Result: encode(result)}
}

// redact masks the secrets in a message, and reports whether there were any.
func redact(message jsonrpc.Message) (found bool) {
	var r redactor
	switch message := message.(type) {
	case *jsonrpc.Request:
		message.Params = r.json(message.Params)
	case *jsonrpc.Response:
		message.Result = r.json(message.Result)
		if e, ok := errors.AsType[*jsonrpc.Error](message.Error); ok {
			message.Error = &jsonrpc.Error{Code: e.Code, Message: r.text("", e.Message), Data: r.json(e.Data)}
		}
	}
	return r.found > 0
}

type redactor struct{ found int }

// json returns data itself if it holds no secret.
func (r *redactor) json(data json.RawMessage) json.RawMessage {
	before := r.found
	if value := r.value("", decode(data), 0); r.found > before {
		return encode(value)
	}
	return data
}

func (r *redactor) value(key string, value any, depth int) any {
	switch value := value.(type) {
	case string:
		return r.text(key, value)
	case []any:
		for i, item := range value {
			value[i] = r.value(key, item, depth+1)
		}
	case map[string]any:
		masked := make(map[string]any, len(value))
		for name, inner := range value {
			if !isOpaque(value, name, depth) {
				inner = r.value(name, inner, depth+1)
			}
			masked[r.text("", name)] = inner
		}
		return masked
	}
	return value
}

// isOpaque reports whether a field is the protocol's own token, or binary data, which masking would only break.
func isOpaque(parent map[string]any, key string, depth int) bool {
	switch key {
	case "requestState", "cursor", "nextCursor", "requestId", "taskId":
		return depth == 0
	case "progressToken":
		return depth <= 1
	case "data":
		return parent["type"] == "image" || parent["type"] == "audio"
	case "blob":
		return parent["uri"] != nil
	}
	return false
}

func (r *redactor) text(key, s string) string {
	const shortestSecret, longestKeyed = 8, 512
	if len(s) < shortestSecret {
		return s
	}
	masked := secrets.Redact(s)
	// Some values are known for secrets only by their key.
	if prefix := `"` + key + `": "`; masked == s && key != "" && key != "text" && len(s) < longestKeyed {
		if keyed, intact := strings.CutPrefix(secrets.Redact(prefix+s+`"`), prefix); intact {
			masked = strings.TrimSuffix(keyed, `"`)
		}
	}
	if masked != s {
		r.found++
	}
	return masked
}
