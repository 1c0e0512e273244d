package broker

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy"
	"github.com/ownproof/ownproof/checks/policy/action"
	"github.com/ownproof/ownproof/internal/shell"
	"github.com/ownproof/ownproof/internal/text"
)

// MaxQuestionSize is the largest file that [Broker.ReadCall] reads.
const MaxQuestionSize = 1 << 20

// question is a call as a person writes one: a request, or a command to be classified.
type question struct {
	action.Request
	Command string   `json:"command"`
	Argv    []string `json:"argv"`
}

// ReadCall reads a call from JSON. What can be worked out from a request's resource is added to its context.
func (b *Broker) ReadCall(r io.Reader) (Call, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxQuestionSize+1))
	if err != nil {
		return Call{}, err
	}
	if len(data) > MaxQuestionSize {
		return Call{}, fmt.Errorf("%w of %d MB", checks.ErrTooLarge, MaxQuestionSize>>20)
	}
	if data, err = hujson.Standardize(text.Decode(data)); err != nil {
		return Call{}, fmt.Errorf("it is not one JSON value: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	var q question
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&q); err != nil {
		return Call{}, err
	}
	caller := Caller{Principal: cmp.Or(q.Principal, User), Surface: cmp.Or(q.Context.Surface, action.Run), Isolated: q.Context.Isolated}
	switch given := min(len(q.Command), 1) + min(len(q.Argv), 1) + min(len(q.Capability), 1); {
	case given != 1:
		return Call{}, errors.New(`it needs exactly one of "command", "argv" and "capability"`)
	case q.Command != "":
		return b.Script(caller, q.Command), nil
	case len(q.Argv) > 0:
		return b.Argv(caller, q.Argv), nil
	case !policy.IsCapability(string(q.Capability)):
		return Call{}, fmt.Errorf("there is no capability %q", q.Capability)
	}
	resource, context := cmp.Or(q.Resource, shell.Any), q.Context
	call := b.NewCall(caller, string(q.Capability)+" "+resource)
	switch q.Capability {
	case checks.GitPush, checks.GitForcePush:
		_, withoutRemote, _ := strings.Cut(resource, "/")
		context.ProtectedBranch = context.ProtectedBranch || b.protects(strings.TrimPrefix(resource, "refs/heads/")) || b.protects(withoutRemote)
	case checks.NetworkConnect:
		context.Loopback = context.Loopback || shell.IsLoopback(shell.Host(resource))
	}
	b.addUse(&call, q.Capability, resource, context)
	b.addSecretRead(&call, q.Capability, resource)
	return call, nil
}
