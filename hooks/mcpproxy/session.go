package mcpproxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/hooks/broker"
)

// session is one client's conversation with one connection to the server.
//
// One goroutine reads each side. A third takes the client's requests from a
// queue, and decides and sends them in order; each then waits for its answer
// on its own. Responses and cancellations skip the queue, since a request in
// it may be waiting for them.
type session struct {
	*Proxy
	client, server mcp.Connection
	queue          chan *job
	unanswered     sync.WaitGroup  // the jobs that are expected to end
	waiting        sync.WaitGroup  // the goroutines that wait for an answer
	tools          map[string]tool // only the queue's goroutine uses it
	toolsStale     atomic.Bool
	redacted       atomic.Bool // the client has seen a mask
	lastID         atomic.Int64

	mutex     sync.Mutex
	jobs      map[jsonrpc.ID]*job
	sent      map[jsonrpc.ID]chan<- *jsonrpc.Response
	continued map[checks.Digest]continuation
}

// job is one request or notification of the client.
type job struct {
	*jsonrpc.Request
	ctx    context.Context
	cancel context.CancelCauseFunc
	params object
	ruling broker.Ruling // without an event if it needed none
	start  time.Time
}

var (
	errCancelled = errors.New("the client cancelled it")
	errEnded     = errors.New("the session ended")
)

func (p *Proxy) newSession(ctx context.Context, client mcp.Connection) (*session, error) {
	server, err := p.Server.Connect(ctx)
	return &session{
		Proxy: p, client: client, server: server, queue: make(chan *job, mostInFlight),
		jobs: map[jsonrpc.ID]*job{}, sent: map[jsonrpc.ID]chan<- *jsonrpc.Response{}, continued: map[checks.Digest]continuation{},
	}, err
}

// run relays until either side ends. Only the server's ending is an error.
func (s *session) run(outer context.Context) error {
	ctx, stop := context.WithCancelCause(outer)
	var loops sync.WaitGroup
	loops.Go(func() { stop(s.readServer(ctx)) })
	loops.Go(func() {
		for j := range s.queue {
			s.dispatch(j)
		}
	})
	s.readClient(ctx)
	close(s.queue)

	// A client may close its end as soon as it has written.
	answered := make(chan struct{})
	go func() { s.unanswered.Wait(); close(answered) }()
	select {
	case <-answered:
	case <-ctx.Done():
	case <-time.After(drainTime):
	}
	stop(errEnded)
	loops.Wait()
	s.waiting.Wait()
	_ = s.server.Close() // how a server takes being stopped is of no use to anyone
	if err := context.Cause(ctx); outer.Err() == nil && !errors.Is(err, errEnded) {
		return err
	}
	return nil
}

func (s *session) readClient(ctx context.Context) {
	for {
		message, err := s.client.Read(ctx)
		if bad, ok := errors.AsType[*unreadable](err); ok {
			s.tell(ctx, failure(bad.id, jsonrpc.CodeParseError, "the message was not passed on: "+bad.reason))
			continue
		} else if err != nil {
			return
		}
		request, ok := message.(*jsonrpc.Request)
		switch {
		case !ok:
			redact(message)
			_ = s.server.Write(ctx, message) // the reader learns of a broken connection
		case request.Method == methodCancelled && !request.IsCall():
			params, _ := objectOf(request.Params)
			s.mutex.Lock()
			if j := s.jobs[idOf(params["requestId"])]; j != nil {
				j.cancel(errCancelled)
			}
			s.mutex.Unlock()
		case !request.IsCall() && !strings.HasPrefix(request.Method, "notifications/"):
			s.logf("dropped a request without an id")
		default:
			s.enqueue(ctx, request)
		}
	}
}

func (s *session) enqueue(ctx context.Context, request *jsonrpc.Request) {
	j := &job{Request: request}
	s.mutex.Lock()
	admitted := !j.IsCall() || s.jobs[j.ID] == nil && len(s.jobs) < mostInFlight
	if admitted {
		if j.ctx, j.cancel = context.WithCancelCause(ctx); j.IsCall() {
			s.jobs[j.ID] = j
		}
	}
	s.mutex.Unlock()
	if !admitted {
		s.tell(ctx, failure(j.ID, jsonrpc.CodeInvalidRequest, fmt.Sprintf("this id is in use, or %d requests are waiting", mostInFlight)))
		return
	}
	if j.Method != methodListen {
		s.unanswered.Add(1)
	}
	s.queue <- j
}

// finish answers a job, unless the client has given up on it, and then records how it ended.
func (s *session) finish(j *job, response *jsonrpc.Response, err error) {
	s.mutex.Lock()
	delete(s.jobs, j.ID)
	s.mutex.Unlock()
	if err != nil && !errors.Is(err, errCancelled) {
		if response = refusal(j.Request, j.params, err); j.Method != methodListen {
			s.logf("%s: %s", j.Method, secrets.Redact(err.Error()))
		}
	}
	if response != nil && j.IsCall() {
		s.tell(context.WithoutCancel(j.ctx), response)
	}
	if j.ruling.Event != 0 {
		if err := s.Broker.Finish(j.ruling, outcome(j.start, response, err)); err != nil {
			s.logf("the end of event %d was not recorded: %s", j.ruling.Event, err)
		}
	}
	if j.cancel(nil); j.Method != methodListen {
		s.unanswered.Done()
	}
}

func outcome(start time.Time, response *jsonrpc.Response, err error) broker.Result {
	if err != nil {
		return broker.Since(start, -1, err.Error())
	}
	if result, _ := objectOf(response.Result); response.Error != nil || string(result["isError"]) == "true" {
		return broker.Since(start, 1, "")
	}
	return broker.Since(start, 0, "")
}

// tell is the only way to the client.
func (s *session) tell(ctx context.Context, message jsonrpc.Message) {
	if redact(message) {
		s.redacted.Store(true)
	}
	ctx, cancel := context.WithTimeout(ctx, drainTime)
	defer cancel()
	_ = s.client.Write(ctx, message) // a client that has gone ends the session by its other end
}

func (s *session) readServer(ctx context.Context) error {
	for {
		message, err := s.server.Read(ctx)
		if bad, ok := errors.AsType[*unreadable](err); ok {
			s.logf("a message from the server was not passed on: %s", bad.reason)
			message = failure(bad.id, codeRefused, "the server's answer was not passed on: "+bad.reason)
		} else if errors.Is(err, io.EOF) {
			return checks.Failf(checks.Error, "see the server's own messages", "the MCP server %s has ended", s.Name)
		} else if err != nil {
			return fmt.Errorf("the connection to the MCP server %s failed: %w", s.Name, err)
		}
		switch message := message.(type) {
		case *jsonrpc.Request:
			if message.Method == "notifications/tools/list_changed" {
				s.toolsStale.Store(true)
			}
			s.tell(ctx, message)
		case *jsonrpc.Response:
			if answer := s.forget(message.ID); answer != nil { // else it is late, or was never asked for
				answer <- message
			}
		}
	}
}

func (s *session) forget(id jsonrpc.ID) chan<- *jsonrpc.Response {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	answer := s.sent[id]
	delete(s.sent, id)
	return answer
}

// send writes a request to the server, and returns the way to wait for its answer.
func (s *session) send(ctx context.Context, request *jsonrpc.Request) (wait func() (*jsonrpc.Response, error)) {
	answer, release := make(chan *jsonrpc.Response, 1), func() {}
	if request.Method != methodListen {
		ctx, release = context.WithTimeoutCause(ctx, s.timeout(), refuse(
			"it may still have taken effect; a person can raise timeout_ms under [run]", "the server did not answer within %s", s.timeout()))
	}
	s.mutex.Lock()
	s.sent[request.ID] = answer
	s.mutex.Unlock()
	err := context.Cause(ctx)
	if err == nil {
		err = s.server.Write(ctx, request)
	}
	return func() (*jsonrpc.Response, error) {
		defer release()
		if err != nil {
			s.forget(request.ID)
			return nil, err
		}
		select {
		case response := <-answer:
			return s.withinLimit(request, response)
		case <-ctx.Done():
		}
		if s.forget(request.ID) == nil { // it came at the last moment
			return s.withinLimit(request, <-answer)
		}
		s.cancelAtServer(ctx, request)
		return nil, context.Cause(ctx)
	}
}

func (s *session) cancelAtServer(ctx context.Context, request *jsonrpc.Request) {
	if request.Method == methodInitialize {
		return
	}
	params := object{}.with("requestId", request.ID.Raw())
	if original, _ := objectOf(request.Params); original.modern() {
		params["_meta"] = original["_meta"]
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), graceTime)
	defer cancel()
	_ = s.server.Write(ctx, &jsonrpc.Request{Method: methodCancelled, Params: encode(params)}) // it is only a request to stop
}

func (s *session) withinLimit(request *jsonrpc.Request, response *jsonrpc.Response) (*jsonrpc.Response, error) {
	limit := s.Broker.Settings.MaxOutputBytes
	if kind, _ := classify(request.Method); kind == checks.MCPCall && limit > 0 && int64(len(response.Result)) > limit {
		return nil, refuse("the call was made; ask for less", "the result has %d bytes, more than max_output_bytes (%d)", len(response.Result), limit)
	}
	return response, nil
}
