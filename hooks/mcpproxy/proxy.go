// Package mcpproxy stands between an MCP client and a server. It relays their
// messages one by one, so the two settle the protocol's revision themselves.
// On the way, policy decides each call before it is sent, tool definitions are
// compared with their pins, and secrets are redacted from what comes back.
package mcpproxy

import (
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/broker"
	"github.com/ownproof/ownproof/internal/render"
)

// The limits.
const (
	// MaxMessageSize is the largest message in either direction. max_output_bytes can lower it for results.
	MaxMessageSize = 16 << 20
	// DefaultTimeout bounds a request when timeout_ms is not set.
	DefaultTimeout = 10 * time.Minute

	mostInFlight = 256 // requests of one session
	mostPages    = 100 // of one list of tools
	drainTime    = 10 * time.Second
	graceTime    = 2 * time.Second
)

// Proxy guards one server.
type Proxy struct {
	Name   string        // of the server, in policy, receipts and pins
	Server mcp.Transport // connected once for each session: a [Command] or a [Remote]
	Broker *broker.Broker
	Ask    func(broker.Ruling) (bool, error) // nil when no person is there
	Log    *render.Printer

	logging, asking sync.Mutex
	shown           map[part]definitions // the drift that was last logged
}

// ServeStdio relays for one client until it closes its end, the server ends or ctx is cancelled.
func (p *Proxy) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	client := newLineConn(in, out)
	defer client.Close()
	s, err := p.newSession(ctx, client)
	if err != nil {
		return err
	}
	return s.run(ctx)
}

func (p *Proxy) timeout() time.Duration { return cmp.Or(p.Broker.Settings.Timeout(), DefaultTimeout) }

func (p *Proxy) logf(format string, args ...any) {
	p.logging.Lock()
	defer p.logging.Unlock()
	p.Log.Linef("ownproof: %s: "+format, append([]any{p.Name}, args...)...)
}

// authorize returns an error unless the call may be sent.
func (p *Proxy) authorize(call broker.Call) (broker.Ruling, error) {
	var terms broker.Terms
	if p.Ask != nil {
		terms.Ask = func(ruling broker.Ruling) (bool, error) {
			p.asking.Lock()
			defer p.asking.Unlock()
			return p.Ask(ruling)
		}
	}
	ruling, err := p.Broker.Authorize(call, terms)
	return ruling, cmp.Or(err, ruling.Err())
}

func refuse(hint, format string, args ...any) error {
	return checks.Failf(checks.Block, hint, format, args...)
}
