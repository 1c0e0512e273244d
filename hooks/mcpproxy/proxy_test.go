package mcpproxy

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/ownproof/ownproof/ledger/store"
)

func TestOnlyLoopbackAddressesCount(t *testing.T) {
	for host, want := range map[string]bool{"127.0.0.1": true, "::1": true, "localhost": true, "0.0.0.0": false, "::": false, "localhost.example.com": false} {
		if isLoopback(host) != want {
			t.Errorf("%s: want %v", host, want)
		}
	}
}

func TestCredentialsNeedTLS(t *testing.T) {
	if _, err := NewRemote("http://example.com/mcp", []string{"Authorization: x"}); err == nil {
		t.Error("a header would go out in the clear")
	}
}

func TestDefaultNames(t *testing.T) {
	for command, want := range map[string]string{
		"npx -y @o/files@1.2.3 /tmp":                   "o-files",
		"uvx git-tools==1.0":                           "git-tools",
		"docker run -i -e TOKEN ghcr.io/o/server:1":    "ghcr.io-o-server",
		"/usr/local/bin/node /opt/notes/dist/index.js": "notes",
		"python -m weather":                            "weather",
		"./bin/tickets --stdio":                        "tickets",
	} {
		if got := Command(strings.Fields(command)).Name(); got != want {
			t.Errorf("%s is named %s, want %s", command, got, want)
		}
	}
}

func TestStoredPinsStillOpen(t *testing.T) {
	body, err := os.ReadFile("testdata/pins-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	ledger := store.At(t.TempDir())
	stored, _ := objectOf(body)
	if _, err := ledger.Append(store.Entry{Kind: KindPins, Body: stored}); err != nil {
		t.Fatal(err)
	}
	drift, err := PendingDrift(ledger, "mock")
	if err != nil || len(drift.Changes) != 1 || strings.Join(drift.Changes[0].Diff, "|") != ` {|+  "description": "New.",` {
		t.Fatalf("%+v, %v", drift, err)
	}
	if pin := drift.seen[0].Pinned["echo"]; define(pin.Value).Digest != pin.Digest {
		t.Errorf("the stored definition now has the digest %s", define(pin.Value).Digest)
	}
}

func FuzzMessages(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"b":["\u0041"]}}}`))
	f.Add([]byte(`{"error":{"code":1,"message":"a"},"jsonrpc":"2.0","id":"b"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		message, err := parseMessage(data)
		if _, ok := errors.AsType[*unreadable](err); ok {
			return
		}
		redact(message)
		line, err := jsonrpc.EncodeMessage(message)
		if _, again := parseMessage(line); err != nil || again != nil || strings.Contains(string(line), "\n") {
			t.Fatalf("%q became %q: %v, %v", data, line, err, again)
		}
	})
}
