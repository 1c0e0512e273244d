//go:build integration

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func realServer(t testing.TB, name string) string {
	program, err := exec.LookPath("mcp-server-" + name)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func TestMCPProxyBeforeServerEverything(t *testing.T) {
	t.Parallel()
	server := realServer(t, "everything")
	for _, connect := range []func(*repo, ...string) mcp.Transport{overStdio, overHTTP} {
		r := newPerson(t, "alice").gitInit().with("DEPLOY=" + fakeToken(1))
		direct := connectMCP(t, &mcp.CommandTransport{Command: r.command(server)}, "")
		c := connectMCP(t, connect(r, "--", server), "")
		for _, client := range []mcpClient{direct, c} {
			client.await("changed") // it adds tools once it knows the client
		}
		if c.tools() != direct.tools() || c.InitializeResult().Instructions != direct.InitializeResult().Instructions {
			t.Errorf("the proxy shows\n%s\nin place of\n%s", c.tools(), direct.tools())
		}
		for tool, given := range map[string]arguments{"get-sum": {"a": 1, "b": 2}, "get-tiny-image": {}, "trigger-elicitation-request": {}, "get-resource-links": {}} {
			if got, want := c.call(tool, given, false, ""), direct.call(tool, given, false, ""); got != want {
				t.Errorf("%s gave\n%s\nin place of\n%s", tool, got, want)
			}
		}
		direct.call("get-env", arguments{}, false, fakeToken(1))
		if got := c.call("get-env", arguments{}, false, "[redacted]"); strings.Contains(got, fakeToken(1)) {
			t.Errorf("a secret came through: %s", got)
		}
		resources, err := c.ListResources(t.Context(), nil)
		if err == nil {
			_, err = c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: resources.Resources[0].URI})
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func TestMCPProxyBeforeServerFilesystem(t *testing.T) {
	t.Parallel()
	r := newPerson(t, "alice").gitInit().write("notes.txt", "token: "+fakeToken(1)+"\n")
	// tee keeps all that the server is sent.
	wire := filepath.Join(r.home, "wire")
	c := connectMCP(t, overStdio(r, "--name", "files", "--", "sh", "-c", `tee "$0" | "$1" "$2"`, wire, realServer(t, "filesystem"), r.dir), "")
	c.call("write_file", arguments{"path": filepath.Join(r.dir, "allowed.txt"), "content": "hello"}, false, "")
	c.call("read_text_file", arguments{"path": filepath.Join(r.dir, "notes.txt")}, false, "token: [redacted]")
	c.call("write_file", arguments{"path": filepath.Join(r.dir, ".git", "hooks", "pre-push"), "content": "denied"}, true, "denied by policy")
	c.call("write_file", arguments{"path": filepath.Join(r.dir, "denied.txt"), "content": fakeToken(2)}, true, "denied by policy")
	c.call("write_file", arguments{"path": filepath.Join(r.dir, "notes.txt"), "content": "denied: [redacted]"}, true, "could overwrite")
	c.Close()
	sent, err := os.ReadFile(wire)
	if err != nil || !strings.Contains(string(sent), "allowed.txt") || strings.Contains(string(sent), "denied") || r.read("allowed.txt") != "hello" {
		t.Errorf("the server was sent\n%s\n%v", sent, err)
	}
}
