package mcpproxy

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy/action"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/hooks/broker"
)

var caller = broker.Caller{Principal: "mcp-client", Surface: action.MCP}

// classify gives the capability that a request uses; none for the protocol's housekeeping.
// A method that is not known counts as a call that may change things.
func classify(method string) (kind checks.CapabilityKind, readOnly bool) {
	switch method {
	case methodInitialize, methodDiscover, methodListen, "ping", "logging/setLevel", "completion/complete",
		"resources/subscribe", "resources/unsubscribe", "tasks/get", "tasks/list", "tasks/cancel":
		return "", true
	case methodListTools, "prompts/list", "resources/list", "resources/templates/list":
		return checks.MCPList, true
	case "resources/read", "prompts/get", "tasks/result":
		return checks.MCPCall, true
	}
	return checks.MCPCall, false
}

// dispatch decides a job and sends it. It returns before the answer comes, unless later jobs depend on that.
func (s *session) dispatch(j *job) {
	if err := s.admit(j); err != nil {
		s.finish(j, nil, err)
		return
	}
	j.start = time.Now()
	switch {
	case !j.IsCall():
		s.finish(j, nil, s.server.Write(j.ctx, j.Request))
	case j.Method == methodListTools:
		response, err := s.listTools(j)
		s.finish(j, response, err)
	case j.Method == methodInitialize:
		s.complete(j, s.send(j.ctx, j.Request))
	default:
		wait := s.send(withTool(j.ctx, s.tools[j.params.text("name")].definition), j.Request)
		s.waiting.Go(func() { s.complete(j, wait) })
	}
}

func (s *session) complete(j *job, wait func() (*jsonrpc.Response, error)) {
	response, err := wait()
	if err == nil && response.Error == nil {
		switch {
		case j.Method == methodInitialize || j.Method == methodDiscover:
			response.Result, err = s.pinInstructions(response.Result)
		case j.ruling.Outcome == broker.Approved:
			s.expectContinuation(j, response)
		}
	}
	s.finish(j, response, err)
}

// admit returns an error unless the job may be sent. It rewrites the parameters,
// so that the server gets exactly what was judged.
func (s *session) admit(j *job) (err error) {
	if j.params, err = objectOf(canonical(j.Params)); err != nil {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "Ownproof: params is not an object"}
	}
	if err := context.Cause(j.ctx); err != nil {
		return err
	}
	kind, readOnly := classify(j.Method)
	judged := kind != "" && j.IsCall()
	for key, value := range j.params {
		switch lower := strings.ToLower(strings.ToUpper(key)); {
		case lower != key && (lower == "name" || lower == "arguments" || lower == "uri"): // some servers ignore case
			return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "Ownproof: params has a key that can be read in two ways"}
		case judged && (key == "name" || key == "arguments" || key == "uri"), isOpaque(nil, key, 0): // policy answers for the first
		default:
			j.params[key] = new(redactor).json(value)
		}
	}
	if len(j.Params) > 0 {
		j.Params = encode(j.params)
	}
	if !judged {
		return nil
	}
	if ruling, found := s.takeContinuation(j); found {
		j.ruling = ruling
		return nil
	}
	var call broker.Call
	switch {
	case j.Method == methodCallTool:
		call, err = s.describeToolCall(j)
	case kind == checks.MCPList:
		call = s.Broker.NewCall(caller, s.Name+" "+j.Method)
		call.Add(checks.MCPList, s.Name, action.Context{ReadOnly: true})
	default:
		call = s.describeRequest(j, readOnly)
	}
	if err != nil {
		return err
	}
	ruling, err := s.authorize(call)
	if err == nil && kind == checks.MCPCall {
		j.ruling = ruling
	}
	return err
}

func (s *session) describeToolCall(j *job) (broker.Call, error) {
	name, arguments := j.params.text("name"), j.params["arguments"]
	// A call can be the first message, and a person may have accepted a change meanwhile.
	if !s.tools[name].usable || s.toolsStale.Load() {
		if _, err := s.refreshTools(j); err != nil {
			return broker.Call{}, err
		}
	}
	t, listed := s.tools[name]
	call := s.Broker.ToolCall(caller, broker.Tool{Server: s.Name, Name: name, Arguments: arguments, ReadOnly: t.readOnly})
	switch {
	case !listed:
		return call, s.veto(call, "unlisted-tool", "the server lists no such tool", "use a tool from its list")
	case !t.usable:
		return call, s.veto(call, "tool-drift", "the tool's definition is not the one that was pinned", s.acceptHint())
	case !t.readOnly && s.redacted.Load() && bytes.Contains(arguments, []byte(secrets.Mask)):
		return call, s.veto(call, "mask-written-back", "the arguments hold the mask that stood for a secret in an earlier result, and could overwrite that secret",
			"change only the lines that hold no mask")
	}
	return call, nil
}

// describeRequest treats any other request as the call of a tool that is named after its method.
func (s *session) describeRequest(j *job, readOnly bool) broker.Call {
	call := s.Broker.ToolCall(caller, broker.Tool{Server: s.Name, Name: j.Method, Arguments: j.subject(), ReadOnly: readOnly})
	if uri, err := url.Parse(j.params.text("uri")); err == nil && uri.Scheme == "file" {
		s.Broker.AddFile(&call, checks.FSRead, uri.Path)
	}
	return call
}

// subject is the parameters less those that differ between two attempts at one call.
func (j *job) subject() json.RawMessage {
	subject := maps.Clone(j.params)
	for _, key := range []string{"_meta", "inputResponses", "requestState"} {
		delete(subject, key)
	}
	return encode(subject)
}

// veto records that the proxy itself stopped a call, and returns why.
func (s *session) veto(call broker.Call, rule, why, next string) error {
	ruling, err := s.Broker.Veto(call, action.Reason{Rule: rule, Message: why, Next: next})
	if err != nil {
		return err
	}
	return ruling.Err()
}

// continuation is an approved call for which the server wants more input.
type continuation struct {
	ruling broker.Ruling
	asked  time.Time
}

// expectContinuation lets the client repeat an approved call once, if the server only asked it for input.
func (s *session) expectContinuation(j *job, response *jsonrpc.Response) {
	if result, _ := objectOf(response.Result); result.text("resultType") == "input_required" {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.continued[checks.Sum(j.Method, string(j.subject()), result.text("requestState"))] = continuation{j.ruling, time.Now()}
	}
}

func (s *session) takeContinuation(j *job) (ruling broker.Ruling, found bool) {
	if j.params["inputResponses"] == nil && j.params["requestState"] == nil || s.toolsStale.Load() {
		return ruling, false
	}
	key := checks.Sum(j.Method, string(j.subject()), j.params.text("requestState"))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	c, found := s.continued[key]
	delete(s.continued, key)
	return c.ruling, found && time.Since(c.asked) < broker.GrantLifetime
}
