package mcpproxy

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/agents"
)

// Command is a server that is started as a program and spoken to over its standard streams.
type Command []string

// Name is what the server is called when the user does not say: its package, or
// its program or script. It stays the same when the version changes.
func (c Command) Name() string {
	for _, download := range (agents.Server{Command: c[0], Args: c[1:]}).Downloads() {
		return strings.ReplaceAll(strings.TrimPrefix(download.Name, "@"), "/", "-")
	}
	generic := strings.Fields("node bun deno tsx npm pnpm yarn python python3 uv ruby java dotnet go cargo sh bash cmd env run start " +
		"index main server cli mcp dist build out src lib bin target release .. . c")
	for _, word := range c {
		for _, part := range slices.Backward(strings.FieldsFunc(word, func(r rune) bool { return r == '/' || r == '\\' })) {
			if name := strings.TrimSuffix(part, path.Ext(part)); name != "" && word[0] != '-' && !strings.ContainsAny(word, "= ") && !slices.Contains(generic, name) {
				return name
			} else if word == c[0] && len(c) > 1 {
				break // an interpreter's folder says nothing of the server
			}
		}
	}
	return "server-" + checks.Sum(c...).Short()
}

// Connect implements [mcp.Transport].
func (c Command) Connect(ctx context.Context) (mcp.Connection, error) {
	// Pipes of our own outlast the program, so its last answer is still read.
	fromServer, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	ctx, terminate := context.WithCancel(context.WithoutCancel(ctx))
	cmd := exec.CommandContext(ctx, c[0], c[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, os.Stderr, graceTime
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	toServer, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		terminate()
		fromServer.Close()
		return nil, checks.Failf(checks.Error, "check the command after `--`", "cannot start the MCP server: %w", err)
	}
	conn := newLineConn(fromServer, toServer)
	conn.release = func() error {
		defer fromServer.Close()
		defer terminate()
		defer time.AfterFunc(graceTime, terminate).Stop()
		toServer.Close()
		return cmd.Wait()
	}
	return conn, nil
}

// unreadable is the error for one message that cannot be passed on. The connection is still good.
type unreadable struct {
	reason string
	id     jsonrpc.ID // a guess, so that its request fails now and not at the timeout
}

func (u *unreadable) Error() string { return u.reason }

// outerID matches the id of a message where libraries write it: first or last.
var outerID = sync.OnceValue(func() *regexp.Regexp {
	const id, version = `"id":\s*(\d+|"[^"\\]*")`, `"jsonrpc":\s*"2\.0"`
	return regexp.MustCompile(`^\s*\{\s*(?:` + version + `,\s*)?` + id + `|` + id + `(?:,\s*` + version + `)?\s*\}\s*$`)
})

// parseMessage reads one message. Past the limit, data need only have its start and end right.
func parseMessage(data []byte) (jsonrpc.Message, error) {
	const edge = 128
	bad := &unreadable{reason: "it is not one JSON-RPC message"}
	if len(data) > MaxMessageSize {
		bad.reason = fmt.Sprintf("it is larger than %d MB", MaxMessageSize>>20)
	} else if json.Valid(data) {
		if message, err := jsonrpc.DecodeMessage(data); err == nil {
			return message, nil
		}
	}
	if match := outerID().FindSubmatch(slices.Concat(data[:min(len(data), edge)], []byte{0}, data[max(len(data)-edge, 0):])); match != nil {
		bad.id = idOf(slices.Concat(match[1], match[2]))
	}
	return nil, bad
}

// incoming is the reading half of a connection.
type incoming struct {
	messages chan received
	closed   chan struct{}
	closing  sync.Once
}

type received struct {
	message jsonrpc.Message
	err     error
}

func newIncoming() *incoming {
	return &incoming{messages: make(chan received), closed: make(chan struct{})}
}

// put hands a message to Read, and reports false once the connection is closed.
func (in *incoming) put(message jsonrpc.Message, err error) bool {
	select {
	case in.messages <- received{message, err}:
		return true
	case <-in.closed:
		return false
	}
}

func (in *incoming) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case r := <-in.messages:
		return r.message, r.err
	case <-in.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (in *incoming) Close() error {
	in.closing.Do(func() { close(in.closed) })
	return nil
}

func (*incoming) SessionID() string { return "" }

// lineConn carries one message a line. Unlike the SDK's, it outlives a line
// that is not a message, such as a server's banner, and a peer that stops reading.
type lineConn struct {
	*incoming
	out     io.Writer
	turn    chan struct{} // held while a line is being written
	release func() error
}

func newLineConn(in io.Reader, out io.Writer) *lineConn {
	c := &lineConn{incoming: newIncoming(), out: out, turn: make(chan struct{}, 1), release: func() error { return nil }}
	go func() {
		for reader := bufio.NewReaderSize(in, 64<<10); ; {
			line, err := readLine(reader)
			if len(line) > 0 && !c.put(parseMessage(line)) {
				return
			} else if err != nil {
				c.put(nil, io.EOF)
				return
			}
		}
	}()
	return c
}

// readLine keeps only the start and the end of a line that is past the limit.
func readLine(reader *bufio.Reader) (line []byte, err error) {
	const most = MaxMessageSize + 1024
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		if piece, err = reader.ReadSlice('\n'); len(line) > most {
			line = append(line[:most-512], line[len(line)-512:]...)
		}
		line = append(line, piece...)
	}
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), err
}

func (c *lineConn) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	written := make(chan error, 1)
	go func() {
		_, err := c.out.Write(append(data, '\n'))
		<-c.turn
		written <- err
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return nil // it is on its way, so the sender has to cancel it
	}
}

func (c *lineConn) Close() error { return errors.Join(c.incoming.Close(), c.release()) }
