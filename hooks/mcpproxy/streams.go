package mcpproxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// httpConn is the client's side of a session, spread over HTTP requests.
type httpConn struct {
	*incoming
	shared   bool                 // by clients that do not know of each other, so their ids and tokens are replaced
	standing chan jsonrpc.Message // what belongs to no request; it waits here for a GET

	mutex     sync.Mutex
	calls     []*openCall
	listeners int
	lastID    int
	lastUse   time.Time
}

// openCall is a POST that waits for its answer.
type openCall struct {
	id, clientID       jsonrpc.ID
	token, clientToken jsonrpc.ID // of progress notifications; the same kind of value as an id
	messages           chan jsonrpc.Message
	gone               <-chan struct{}
}

func newHTTPConn(shared bool) *httpConn {
	return &httpConn{incoming: newIncoming(), shared: shared, standing: make(chan jsonrpc.Message, mostInFlight), lastUse: time.Now()}
}

func (c *httpConn) idleSince() (since time.Time, idle bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.lastUse, len(c.calls)+c.listeners == 0
}

func (c *httpConn) update(change func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	change()
	c.lastUse = time.Now()
}

// Write puts a message on the stream of the request that it belongs to.
func (c *httpConn) Write(ctx context.Context, message jsonrpc.Message) error {
	call, message := c.route(message)
	if call != nil {
		select {
		case call.messages <- message:
		case <-call.gone:
		case <-ctx.Done():
		}
	} else if _, unasked := message.(*jsonrpc.Request); unasked && !c.shared {
		select {
		case c.standing <- message:
		default: // nobody listens
		}
	}
	return nil
}

// route finds a message's request, and gives the message back the client's own ids.
func (c *httpConn) route(message jsonrpc.Message) (*openCall, jsonrpc.Message) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	request, ok := message.(*jsonrpc.Request)
	if !ok {
		response := *message.(*jsonrpc.Response)
		for _, call := range c.calls {
			if call.id == response.ID {
				response.ID = call.clientID
				return call, &response
			}
		}
		return nil, message
	}
	params, _ := objectOf(request.Params)
	meta := params.at("_meta")
	token, subscription := idOf(params["progressToken"]), idOf(meta[mcp.MetaKeySubscriptionID])
	for _, call := range c.calls {
		switch {
		case token.IsValid() && call.token == token:
			params = params.with("progressToken", call.clientToken.Raw())
		case call.id == subscription:
			params = params.with("_meta", meta.with(mcp.MetaKeySubscriptionID, call.clientID.Raw()))
		default:
			continue
		}
		return call, &jsonrpc.Request{ID: request.ID, Method: request.Method, Params: encode(params)}
	}
	if c.listeners == 0 && len(c.calls) > 0 && (!c.shared || len(c.calls) == 1) {
		return c.calls[len(c.calls)-1], message
	}
	return nil, message
}

func (c *httpConn) serveCall(w http.ResponseWriter, r *http.Request, request *jsonrpc.Request, params object) {
	meta := params.at("_meta")
	token := idOf(meta["progressToken"])
	call := &openCall{request.ID, request.ID, token, token, make(chan jsonrpc.Message), r.Context().Done()}
	c.update(func() {
		if c.calls = append(c.calls, call); c.shared {
			c.lastID++
			call.id = stringID(fmt.Sprint("client-", c.lastID))
			if request.ID = call.id; token.IsValid() {
				call.token, request.Params = call.id, encode(params.with("_meta", meta.with("progressToken", call.id.Raw())))
			}
		}
	})
	defer c.update(func() { c.calls = slices.DeleteFunc(c.calls, func(other *openCall) bool { return other == call }) })
	c.put(request, nil)
	for streaming := false; ; streaming = true {
		var message jsonrpc.Message
		select {
		case message = <-call.messages:
		case <-c.closed:
			message = failure(call.clientID, codeRefused, errEnded.Error())
		case <-call.gone: // the answer could reach nobody
			c.put(&jsonrpc.Request{Method: methodCancelled, Params: encode(object{}.with("requestId", call.id.Raw()))}, nil)
			return
		}
		response, last := message.(*jsonrpc.Response)
		if last && !streaming {
			writeJSON(w, statusOf(response, params), response)
			return
		}
		if writeEvent(w, message); last {
			return
		}
	}
}

// statusOf gives the statuses that revisions without sessions prescribe for some errors.
func statusOf(response *jsonrpc.Response, params object) int {
	if e, ok := errors.AsType[*jsonrpc.Error](response.Error); ok && params.modern() {
		switch e.Code {
		case jsonrpc.CodeMethodNotFound:
			return http.StatusNotFound
		case jsonrpc.CodeInvalidParams, mcp.CodeHeaderMismatch, mcp.CodeUnsupportedProtocolVersion, mcp.CodeMissingRequiredClientCapabilities:
			return http.StatusBadRequest
		}
	}
	return http.StatusOK
}

func (c *httpConn) serveStanding(w http.ResponseWriter, r *http.Request) {
	c.update(func() { c.listeners++ })
	defer c.update(func() { c.listeners-- })
	for writeEvent(w, nil); ; {
		select {
		case message := <-c.standing:
			writeEvent(w, message)
		case <-c.closed:
			return
		case <-r.Context().Done():
			return
		}
	}
}

// Writing fails only for a client that has gone, which its request's context reports.

func writeJSON(w http.ResponseWriter, status int, response *jsonrpc.Response) {
	data, _ := jsonrpc.EncodeMessage(response)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(data)
}

// writeEvent sends a message, or with none just the headers.
func writeEvent(w http.ResponseWriter, message jsonrpc.Message) {
	w.Header().Set("Content-Type", eventStream)
	w.Header().Set("Cache-Control", "no-cache")
	if message != nil {
		data, _ := jsonrpc.EncodeMessage(message)
		fmt.Fprintf(w, "event: message\ndata: %s\n\n", data)
	}
	_ = http.NewResponseController(w).Flush()
}
