package mcpproxy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/shell"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	sessionHeader = "Mcp-Session-Id"
	eventStream   = "text/event-stream"
)

// Remote is a server that speaks streamable HTTP.
type Remote struct {
	url     *url.URL
	headers http.Header
}

// NewRemote checks an address, and headers given as "Name: value", in which ${VARIABLE} is expanded.
func NewRemote(address string, headers []string) (*Remote, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return nil, checks.Failf(checks.Invalid, "write it as https://host/path", "--url is not an HTTP address")
	}
	if parsed.Scheme == "http" && !shell.IsLoopback(parsed.Hostname()) && (len(headers) > 0 || parsed.User != nil || parsed.RawQuery != "") {
		return nil, checks.Failf(checks.Invalid, "use https", "credentials are not sent to %s without TLS", parsed.Host)
	}
	r := &Remote{parsed, http.Header{}}
	for _, header := range headers {
		name, value, found := strings.Cut(header, ":")
		if !found || name == "" || strings.ContainsAny(name, " \t") {
			return nil, checks.Failf(checks.Invalid, "write it as 'Authorization: Bearer ${TOKEN}'", "a --header has no name")
		}
		parts := strings.Split(value, "${")
		for i, part := range parts[1:] {
			variable, rest, _ := strings.Cut(part, "}")
			if parts[i+1] = os.Getenv(variable) + rest; parts[i+1] == rest {
				return nil, checks.Failf(checks.Invalid, "set it in the server's environment", "the header %s needs the variable %s, which is not set", name, variable)
			}
		}
		r.headers.Add(name, strings.TrimSpace(strings.Join(parts, "")))
	}
	return r, nil
}

// Name is what the server is called when the user does not say.
func (r *Remote) Name() string { return r.url.Host }

// Connect implements [mcp.Transport].
func (r *Remote) Connect(ctx context.Context) (mcp.Connection, error) {
	c := &remoteConn{Remote: r, incoming: newIncoming()}
	c.ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	client := &http.Client{Transport: c, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Scheme != r.url.Scheme || next.URL.Host != r.url.Host || next.Method != via[0].Method || len(via) > 5 {
			return errors.New("it redirects elsewhere, and neither credentials nor calls follow that; give --url the final address")
		}
		return nil
	}}
	var err error
	transport := &mcp.StreamableClientTransport{Endpoint: r.url.String(), HTTPClient: client, MaxEventSize: MaxMessageSize}
	if c.sdk, err = transport.Connect(ctx); err == nil {
		go c.relay()
	}
	return c, err
}

// remoteConn adds to the SDK's connection what the SDK's client would: the
// revision and parameter headers, and the stream for what the server says unasked.
type remoteConn struct {
	*Remote
	*incoming
	sdk     mcp.Connection
	ctx     context.Context
	stop    context.CancelFunc
	greeted atomic.Pointer[jsonrpc.ID] // the id of the initialize request
	version atomic.Pointer[string]     // what it settled on
}

// The SDK opens no standing GET for a bare connection. So that is written as a
// call with this id and method, which RoundTrip turns into the GET.
const standingStream = "ownproof/standing-stream"

type (
	requestKey struct{}
	toolKey    struct{}
)

// withTool lets a [Remote] see which arguments of the call belong in headers too.
func withTool(ctx context.Context, definition object) context.Context {
	return context.WithValue(ctx, toolKey{}, definition)
}

func (c *remoteConn) relay() {
	for {
		message, err := c.sdk.Read(c.ctx)
		if response, ok := message.(*jsonrpc.Response); ok {
			if response.ID == stringID(standingStream) {
				time.AfterFunc(time.Second, c.listen)
				continue
			}
			if id := c.greeted.Load(); id != nil && *id == response.ID && c.greeted.CompareAndSwap(id, nil) {
				result, _ := objectOf(response.Result)
				c.version.Store(new(result.text("protocolVersion")))
			}
		}
		if !c.put(message, plain(err)) || err != nil {
			return
		}
	}
}

// listen opens the standing stream. A server need not offer one.
func (c *remoteConn) listen() {
	request := &jsonrpc.Request{ID: stringID(standingStream), Method: standingStream}
	_ = c.sdk.Write(context.WithValue(c.ctx, requestKey{}, request), request)
}

func (c *remoteConn) Write(ctx context.Context, message jsonrpc.Message) error {
	request, ok := message.(*jsonrpc.Request)
	if !ok || !request.IsCall() {
		ctx, cancel := context.WithTimeout(ctx, drainTime)
		defer cancel()
		err := c.sdk.Write(ctx, message)
		if ok && err == nil && request.Method == "notifications/initialized" {
			go c.listen()
		}
		return plain(err)
	}
	if request.Method == methodInitialize {
		c.greeted.Store(&request.ID)
	}
	go c.call(ctx, request)
	return nil
}

// call returns once the server starts to answer. A failure is read as the call's response.
func (c *remoteConn) call(ctx context.Context, request *jsonrpc.Request) {
	err := c.sdk.Write(context.WithValue(ctx, requestKey{}, request), request)
	if fromServer, ok := errors.AsType[*jsonrpc.Error](err); ok && !errors.As(err, new(*url.Error)) {
		c.put(&jsonrpc.Response{ID: request.ID, Error: fromServer}, nil)
	} else if err != nil && ctx.Err() == nil {
		c.put(failure(request.ID, codeRefused, fmt.Sprintf("no answer from %s: %v", c.url.Host, plain(err))), nil)
	}
}

// plain drops the URL, which may hold credentials, from an error.
func plain(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

func (c *remoteConn) Close() error {
	defer c.stop()
	return errors.Join(c.incoming.Close(), c.sdk.Close())
}

// RoundTrip sees only requests to the server's own origin. It turns a bad answer
// into an error of that one request, where the SDK would give up the connection.
func (c *remoteConn) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	maps.Copy(r.Header, c.headers)
	if version := c.version.Load(); version != nil && r.Header.Get(versionHeader) == "" {
		r.Header.Set(versionHeader, *version)
	}
	request, _ := r.Context().Value(requestKey{}).(*jsonrpc.Request)
	standing := request != nil && request.Method == standingStream
	if standing {
		r.Method, r.Body, r.GetBody, r.ContentLength = http.MethodGet, nil, nil, 0
		r.Header.Set("Accept", eventStream)
	} else if definition, _ := r.Context().Value(toolKey{}).(object); request != nil && r.Header.Get("Mcp-Method") == methodCallTool {
		params, _ := objectOf(request.Params)
		mirrorArguments(r.Header, definition.at("inputSchema"), params.at("arguments"))
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	streams := strings.HasPrefix(response.Header.Get("Content-Type"), eventStream)
	if class := response.StatusCode / 100; class == 3 || class == 2 && (request == nil || streams) {
		return response, nil
	}
	if standing {
		response.Body.Close()
		return nil, errors.New("the server offers no standing stream")
	}
	return checkAnswer(response, r.Header.Get(sessionHeader) != "")
}

// checkAnswer lets through a whole body that the SDK can use.
func checkAnswer(response *http.Response, inSession bool) (*http.Response, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxMessageSize+1))
	if response.Body.Close(); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	message, err := parseMessage(body)
	answer, _ := message.(*jsonrpc.Response)
	switch {
	case answer != nil && response.StatusCode/100 == 2:
		return response, nil
	case response.StatusCode == http.StatusNotFound && inSession:
		response.Body = http.NoBody // the session is over, and the SDK says so
		return response, nil
	case answer != nil && answer.Error != nil:
		response.StatusCode = http.StatusBadRequest // the SDK reads the error from such a body
		return response, nil                        //nolint:nilerr // the error is the server's answer, not a failure to get one
	case response.StatusCode/100 == 2:
		return nil, fmt.Errorf("its answer was not passed on: %w", cmp.Or(err, errors.New("it is not a response")))
	case response.StatusCode == http.StatusUnauthorized:
		return nil, errors.New("status 401; give a token with --header 'Authorization: Bearer ${TOKEN}'")
	}
	return nil, fmt.Errorf("status %d", response.StatusCode)
}

// mirrorArguments copies to headers the arguments whose schema asks for that.
func mirrorArguments(header http.Header, schema, arguments object) {
	properties := schema.at("properties")
	for name := range properties {
		property, raw := properties.at(name), arguments[name]
		mirrorArguments(header, property, arguments.at(name))
		if field := property.text("x-mcp-header"); field != "" && len(raw) > 0 && !bytes.ContainsAny(raw[:1], "{[n") {
			value := string(raw)
			_ = json.Unmarshal(raw, &value) // a number or boolean stays as written
			header.Set("Mcp-Param-"+field, headerValue(value))
		}
	}
}

// headerValue wraps what a header cannot hold as it is.
func headerValue(s string) string {
	const before, after = "=?base64?", "?="
	if strings.TrimSpace(s) != s || strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) ||
		strings.HasPrefix(s, before) && strings.HasSuffix(s, after) {
		return before + base64.StdEncoding.EncodeToString([]byte(s)) + after
	}
	return s
}
