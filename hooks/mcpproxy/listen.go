package mcpproxy

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ownproof/ownproof/checks"
)

// mostSessions bounds the connections to the server. A further one displaces the one idle longest.
const mostSessions = 16

// Listen opens "host:port" if the host is a loopback address. Without a host it is 127.0.0.1.
func Listen(address string) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	if err != nil || !isLoopback(host) {
		return nil, checks.Failf(checks.Invalid, "use --listen 127.0.0.1:PORT", "the proxy listens on loopback only, not on %q", address)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, checks.Failf(checks.Error, "choose another port, or 0 for any that is free", "%w", err)
	}
	return listener, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// Serve serves streamable HTTP on listener until ctx is cancelled.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	h := &handler{Proxy: p, ctx: ctx, clients: map[string]*httpConn{}}
	server := &http.Server{Handler: h, ReadHeaderTimeout: drainTime, BaseContext: func(net.Listener) context.Context { return ctx }}
	context.AfterFunc(ctx, func() { server.Close() })
	err := server.Serve(listener)
	h.mutex.Lock() // no session starts after this
	stop()
	h.mutex.Unlock()
	if h.sessions.Wait(); errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

type handler struct {
	*Proxy
	ctx      context.Context
	sessions sync.WaitGroup

	mutex   sync.Mutex
	clients map[string]*httpConn // by session id; the clients of revisions without sessions share ""
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A web page can reach loopback too, directly or by a name that it rebinds.
	origin, err := url.Parse(r.Header.Get("Origin"))
	if err != nil || r.Header.Get("Origin") != "" && !isLoopback(origin.Hostname()) || !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
		http.Error(w, "only clients on this machine are served", http.StatusForbidden)
		return
	}
	id := r.Header.Get(sessionHeader)
	h.mutex.Lock()
	client := h.clients[id]
	h.mutex.Unlock()
	switch {
	case id != "" && client == nil:
		http.Error(w, "no such session", http.StatusNotFound)
	case r.Method == http.MethodPost:
		h.post(w, r, id, client)
	case id != "" && r.Method == http.MethodGet:
		client.serveStanding(w, r)
	case id != "" && r.Method == http.MethodDelete:
		h.drop(id, client)
		w.WriteHeader(http.StatusNoContent)
	default:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "this is an MCP endpoint", http.StatusMethodNotAllowed)
	}
}

func (h *handler) post(w http.ResponseWriter, r *http.Request, id string, client *httpConn) {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		http.Error(w, "the body has to be application/json", http.StatusUnsupportedMediaType)
		return
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, MaxMessageSize+1))
	if err != nil {
		return // the client has gone
	}
	message, err := parseMessage(body)
	if bad, ok := errors.AsType[*unreadable](err); ok {
		writeJSON(w, http.StatusBadRequest, failure(bad.id, jsonrpc.CodeParseError, "the message was not passed on: "+bad.reason))
		return
	}
	request, ok := message.(*jsonrpc.Request)
	if !ok || !request.IsCall() {
		if id != "" { // without a session it could only refer to another client's request
			client.put(message, nil)
		}
		w.WriteHeader(http.StatusAccepted)
		return
	}
	params, _ := objectOf(request.Params)
	if problem := misplaced(r.Header, request, params, id); problem != nil {
		writeJSON(w, http.StatusBadRequest, problem)
		return
	}
	if id == "" {
		if request.Method == methodInitialize {
			id = rand.Text()
			w.Header().Set(sessionHeader, id)
		}
		if client, err = h.open(id); err != nil {
			h.logf("%s", err)
			writeJSON(w, http.StatusServiceUnavailable, refusal(request, params, err))
			return
		}
	}
	client.serveCall(w, r, request, params)
}

// misplaced returns the error for a request that its headers contradict, or that needs a session and has none.
func misplaced(header http.Header, request *jsonrpc.Request, params object, session string) *jsonrpc.Response {
	if !params.modern() {
		if session == "" && request.Method != methodInitialize {
			return failure(request.ID, jsonrpc.CodeInvalidRequest, "send initialize first, and then its "+sessionHeader)
		}
		return nil
	}
	name := params.text("name")
	if request.Method == "resources/read" {
		name = params.text("uri")
	}
	named := request.Method == methodCallTool || request.Method == "prompts/get" || request.Method == "resources/read"
	if header.Get(versionHeader) != params.at("_meta").text(mcp.MetaKeyProtocolVersion) || header.Get("Mcp-Method") != request.Method ||
		named && header.Get("Mcp-Name") != name && header.Get("Mcp-Name") != headerValue(name) {
		return failure(request.ID, mcp.CodeHeaderMismatch, "the headers do not match the body")
	}
	return nil
}

// open returns the client of that id, and starts a session for it if there is none.
func (h *handler) open(id string) (*httpConn, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if client := h.clients[id]; client != nil || h.ctx.Err() != nil {
		return client, h.ctx.Err()
	}
	if len(h.clients) >= mostSessions && !h.evict() {
		return nil, fmt.Errorf("%d sessions are in use", mostSessions)
	}
	client := newHTTPConn(id == "")
	s, err := h.newSession(h.ctx, client)
	if err != nil {
		return nil, err
	}
	h.clients[id] = client
	h.sessions.Go(func() {
		if err := s.run(h.ctx); err != nil {
			h.logf("%s", err)
		}
		h.drop(id, client)
	})
	return client, nil
}

func (h *handler) evict() (found bool) {
	oldest, earliest := "", time.Now()
	for id, client := range h.clients {
		if since, idle := client.idleSince(); idle && !since.After(earliest) {
			oldest, earliest, found = id, since, true
		}
	}
	if found {
		h.clients[oldest].Close()
		delete(h.clients, oldest)
	}
	return found
}

func (h *handler) drop(id string, client *httpConn) {
	client.Close()
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.clients[id] == client {
		delete(h.clients, id)
	}
}
