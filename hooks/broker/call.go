package broker

import (
	"cmp"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy/action"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/internal/shell"
)

// Caller is who makes a call, and from where.
type Caller struct {
	Principal string
	Surface   action.Surface
	Dir       string // absolute; empty for the broker's own folder
	Isolated  bool
}

// Call is one thing that an agent wants to do, with every capability that it would use.
// The Broker's methods build one; a surface may add requests with [Call.Add].
type Call struct {
	Caller
	Summary  string // for people; it may hold secrets, and is redacted before it is shown or kept
	Requests []action.Request
	// Detail is whatever else tells this call from another, such as a tool's
	// arguments. It is part of the digest that an approval is bound to, and is never kept.
	Detail string
	// ID, if set, is the same for two deliveries of one call, which are then recorded once.
	ID checks.Digest
	// Opaque says why the call may do more than its requests say.
	Opaque shell.Doubt
	// Publishes is set when it pushes the current branch or opens a pull request.
	Publishes Publication
}

// Publication is a way of sending a change to others.
type Publication string

// The publications.
const (
	Push        Publication = "push"
	PullRequest Publication = "pull_request"
)

// Add appends a request, filling in what the call already knows.
func (c *Call) Add(kind checks.CapabilityKind, resource string, context action.Context) {
	context.Surface, context.Isolated = c.Surface, c.Isolated
	c.Requests = append(c.Requests, action.Request{Principal: c.Principal, Capability: kind, Resource: resource, Context: context})
}

func (c *Call) digest() checks.Digest {
	return checks.Sum("call/v1", string(action.Digest(c.Requests)), c.Dir, c.Summary, c.Detail)
}

// NewCall starts a call that has no requests yet.
func (b *Broker) NewCall(caller Caller, summary string) Call {
	caller.Dir = canonical(cmp.Or(caller.Dir, b.dir))
	return Call{Caller: caller, Summary: summary}
}

// AddFile adds a use of a file, and the reading of a secret if that is what it is.
func (b *Broker) AddFile(call *Call, kind checks.CapabilityKind, name string) {
	b.addUse(call, kind, name, action.Context{})
	b.addSecretRead(call, kind, name)
}

func (b *Broker) addSecretRead(call *Call, kind checks.CapabilityKind, name string) {
	if kind == checks.FSRead && b.place.isSecret(b.place.resolve(call.Dir, name)) {
		b.addUse(call, checks.SecretRead, name, action.Context{})
	}
}

// addUse adds a request, and where its resource is a path, what is known of that.
func (b *Broker) addUse(call *Call, kind checks.CapabilityKind, resource string, context action.Context) {
	isSecretFile := kind == checks.SecretRead && !strings.HasPrefix(resource, "env:") && resource != context.Program && resource != shell.Any
	if isSecretFile || strings.HasPrefix(string(kind), "fs.") {
		name := b.place.resolve(call.Dir, resource)
		b.place.describePath(kind, name, &context)
		resource = b.place.display(name)
	}
	call.Add(kind, resource, context)
}

// Fetch is a call that retrieves URLs.
func (b *Broker) Fetch(caller Caller, urls ...string) Call {
	call := b.NewCall(caller, "fetch "+strings.Join(urls, " "))
	for _, url := range urls {
		if file, ok := strings.CutPrefix(url, "file://"); ok {
			b.AddFile(&call, checks.FSRead, file)
			continue
		}
		host := shell.Host(url)
		context := action.Context{Loopback: shell.IsLoopback(host), ReadOnly: true}
		call.Add(checks.NetworkConnect, host, context)
		if !context.Loopback && secrets.Contains(url) {
			call.Add(checks.SecretEgress, host, context)
		}
	}
	return call
}
