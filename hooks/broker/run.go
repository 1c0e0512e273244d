package broker

import (
	"cmp"
	"os/exec"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy/action"
	"github.com/ownproof/ownproof/hooks/sandbox"
	"github.com/ownproof/ownproof/internal/shell"
)

// User is the principal of the commands that `ownproof run` and `ownproof test` start.
const User = "user"

// allowsNetwork reports whether the repository permits every command of the call to connect anywhere.
func (b *Broker) allowsNetwork(call Call) bool {
	probe := Call{Caller: call.Caller}
	for _, request := range call.Requests {
		if request.Capability == checks.ProcessExec {
			probe.Add(checks.NetworkConnect, shell.Any, request.Context)
		}
	}
	return b.Policy.Grants(probe.Requests)
}

// Isolate prepares the sandbox for a call, with more writable folders. Close it after use.
func (b *Broker) Isolate(call Call, writable ...string) (*sandbox.Box, error) {
	for _, cache := range b.Settings.Caches {
		writable = append(writable, b.place.resolve(b.place.root, cache))
	}
	return sandbox.New(sandbox.Spec{
		WorkTree: b.place.root, Writable: writable, Hidden: []string{b.place.personal, b.place.sshKey}, Network: b.allowsNetwork(call),
	})
}

// Run decides, records, and only then starts cmd, whose streams the caller has set.
// The ruling has a Result if it was started. A command that fails is not an error.
func (b *Broker) Run(cmd *exec.Cmd, isolate bool, ask func(Ruling) (bool, error)) (Ruling, error) {
	call := b.Argv(Caller{Principal: User, Surface: action.Run, Isolated: isolate}, cmd.Args)
	terms := Terms{Ask: ask}
	if isolate && b.Policy.Decide(call.Requests).Decision != action.Deny {
		box, err := b.Isolate(call)
		if err != nil {
			return Ruling{}, err
		}
		defer box.Close()
		box.Wrap(cmd)
		terms.Sandbox = new(box.Enforcement())
	}
	ruling, err := b.Authorize(call, terms)
	if err = cmp.Or(err, ruling.Err()); err != nil {
		return ruling, err
	}
	result := supervise(cmd, b.Settings)
	result.Of = ruling.Event
	ruling.Result = &result
	return ruling, b.Finish(ruling, result)
}
