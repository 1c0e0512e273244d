package broker

import (
	"cmp"
	"os/exec"
	"time"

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

// admit authorises the call that cmd makes, and if it is to be isolated wraps cmd in the
// sandbox. It returns an error unless cmd may start. Call release after it has run.
func (b *Broker) admit(cmd *exec.Cmd, call Call, writable []string, ask Asker) (ruling Ruling, release func(), err error) {
	terms, release := Terms{Ask: ask}, func() {}
	if call.Isolated && b.Policy.Decide(call.Requests).Decision != action.Deny {
		for _, cache := range b.Settings.Caches {
			writable = append(writable, b.place.resolve(b.place.root, cache))
		}
		box, err := sandbox.New(sandbox.Spec{
			WorkTree: b.place.root, Writable: writable, Hidden: []string{b.place.personal, b.place.sshKey}, Network: b.allowsNetwork(call),
		})
		if err != nil {
			return Ruling{}, nil, err
		}
		box.Wrap(cmd)
		terms.Sandbox, release = new(box.Enforcement()), box.Close
	}
	ruling, err = b.Authorize(call, terms)
	if err = cmp.Or(err, ruling.Err()); err != nil {
		release()
	}
	return ruling, release, err
}

// Run decides, records, and only then starts cmd, whose streams the caller has set.
// The ruling has a Result if it was let through. A command that fails is not an error.
func (b *Broker) Run(cmd *exec.Cmd, isolate bool, ask Asker) (Ruling, error) {
	ruling, release, err := b.admit(cmd, b.Argv(Caller{Principal: User, Surface: action.Run, Isolated: isolate}, cmd.Args), nil, ask)
	if err != nil {
		return ruling, err
	}
	defer release()
	result := supervise(cmd, b.Settings)
	result.Of = ruling.Event
	ruling.Result = &result
	return ruling, b.Finish(ruling, result)
}

// Confine is [Broker.Run] with isolation, for a caller that runs cmd itself and then calls ended.
// line is the shell line that cmd runs, and writable lists more folders that it may write to.
func (b *Broker) Confine(cmd *exec.Cmd, line string, writable []string, ask Asker) (ended func() error, err error) {
	call := b.Script(Caller{Principal: User, Surface: action.Run, Dir: cmd.Dir, Isolated: true}, line)
	ruling, release, err := b.admit(cmd, call, writable, ask)
	start := time.Now()
	return func() error {
		release()
		return b.Finish(ruling, Since(start, cmd.ProcessState.ExitCode(), ""))
	}, err
}
