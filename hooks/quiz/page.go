package quiz

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/ledger/passkey"
)

//go:embed assets
var assets embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; base-uri 'none';" +
	" form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

const maxReplySize = 64 << 10

// page shows one screen after another in a browser. It knows nothing of what they mean.
type page struct {
	host, token string
	server      *http.Server
	replies     chan reply

	mu      sync.Mutex
	screen  screen
	waiting bool          // for a reply to screen
	moved   chan struct{} // closed when the next screen is up
}

// newPage listens on the loopback interface; port 0 picks a free one. Requests wait for the first screen.
func newPage(port int) (*page, error) {
	listener, err := net.Listen("tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, checks.Failf(checks.Error, "choose another --port, or use --terminal", "cannot serve the page: %w", err)
	}
	_, chosen, _ := net.SplitHostPort(listener.Addr().String())
	// WebAuthn takes no IP address for a host, so the URL says localhost.
	p := &page{
		host: net.JoinHostPort(passkey.RelyingParty, chosen), token: rand.Text(),
		replies: make(chan reply, 1), moved: make(chan struct{}),
	}
	p.server = &http.Server{Handler: p, ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0)}
	serve := func(l net.Listener) { _ = p.server.Serve(l) } // it ends with close
	go serve(listener)
	// Browsers try ::1 first. Where there is one, hold it, or another program could be handed the URL.
	if ipv6, err := net.Listen("tcp6", net.JoinHostPort("::1", chosen)); err == nil {
		go serve(ipv6)
	}
	return p, nil
}

func (p *page) url() string { return "http://" + p.host + "/" + p.token + "/" }

func (p *page) show(s screen, waiting bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.Step = p.screen.Step + 1
	p.screen, p.waiting = s, waiting
	close(p.moved)
	p.moved = make(chan struct{})
}

func (p *page) ask(ctx context.Context, s screen) (reply, error) {
	p.show(s, true)
	select {
	case r := <-p.replies:
		return r, nil
	case <-ctx.Done():
		return reply{}, context.Cause(ctx)
	}
}

// close answers the request in hand, if any, with a last screen, and stops serving.
func (p *page) close(last screen) {
	p.show(last, false)
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if p.server.Shutdown(ctx) != nil {
		_ = p.server.Close() // a browser's spare connection, on which nothing was sent
	}
}

func (p *page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")

	token, name, slash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	origin := r.Header.Get("Origin")
	switch route := r.Method + " " + name; {
	case r.Host != p.host, origin != "http://"+p.host && (origin != "" || r.Method != http.MethodGet):
		http.Error(w, "Open this page with the exact address that ownproof printed.", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(token), []byte(p.token)) != 1:
		http.NotFound(w, r)
	case !slash:
		http.Redirect(w, r, p.url(), http.StatusFound)
	case route == "GET ":
		serveAsset(w, "page.html", "text/html")
	case route == "GET page.css":
		serveAsset(w, name, "text/css")
	case route == "GET page.js":
		serveAsset(w, name, "text/javascript")
	case route == "GET screen", route == "POST screen":
		if err := p.exchange(w, r); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	default:
		http.NotFound(w, r)
	}
}

func serveAsset(w http.ResponseWriter, name, contentType string) {
	content, _ := assets.ReadFile("assets/" + name) // embedded
	w.Header().Set("Content-Type", contentType+"; charset=utf-8")
	_, _ = w.Write(content)
}

// exchange takes the reply in r, if it is the first to the current screen, and sends the screen that follows.
// A second click or a stale tab so costs no attempt.
func (p *page) exchange(w http.ResponseWriter, r *http.Request) error {
	var got reply
	if r.Method == http.MethodPost {
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReplySize)).Decode(&got); err != nil {
			return errors.New("the reply is not valid JSON, or is too large")
		}
	}
	p.mu.Lock()
	if p.waiting && got.Step == p.screen.Step {
		p.waiting = false
		p.replies <- got
	}
	current, moved, settled := p.screen, p.moved, p.waiting || p.screen.final()
	p.mu.Unlock()
	if !settled {
		select {
		case <-moved:
		case <-r.Context().Done():
			return r.Context().Err()
		}
		p.mu.Lock()
		current = p.screen
		p.mu.Unlock()
	}
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(current)
}
