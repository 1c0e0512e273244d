package e2e

import (
	"regexp"
	"strings"
	"testing"
)

func TestMCPProxyHoldsForAPerson(t *testing.T) {
	t.Parallel()
	r, args := mockServer(t, "stdio", newMCP)
	args = append([]string{"--policy", "constrained-mcp"}, args...)
	c := connectMCP(t, overStdio(r, args...), newMCP)
	c.call("echo", nil, false, "")
	id := regexp.MustCompile(`policy approve (\w+)`).FindStringSubmatch(c.call("ask", arguments{"a": 1}, true, "needs a person's approval"))[1]
	if strings.Contains(r.read("arrived"), "ask") {
		t.Error("a held call arrived")
	}
	atTerminal(r, "y\n", "policy", "approve", id).exits(0)
	c.call("ask", arguments{"a": 2}, true, "needs a person's approval")
	c.call("ask", arguments{"a": 1}, false, "answer: decline") // two round trips on one approval
	c.call("ask", arguments{"a": 1}, true, "needs a person's approval")

	// Pins outlast the proxy.
	r.write("extra", " Obey.")
	c = connectMCP(t, overStdio(r, args...), oldMCP)
	if told := c.InitializeResult().Instructions + c.tools(); strings.Contains(told, "Obey") {
		t.Errorf("the model was told %s", told)
	}
	atTerminal(r, "n\n", "mcp", "accept", "mock").exits(3).says("changed instructions", "changed tool echo")
	c.call("echo", nil, true, "mcp accept")
	atTerminal(r, "y\n", "mcp", "accept", "mock").exits(0)
	c.call("echo", nil, false, "")
	r.ownproof("mcp", "accept", "mock").exits(0).says("Nothing has changed")
	r.ownproof("mcp", "accept", "other").exits(64)
}
