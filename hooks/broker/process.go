package broker

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync/atomic"
	"time"

	"github.com/ownproof/ownproof/checks/policy/action"
)

// grace is how long a command has between being asked to stop and being killed.
const grace = 2 * time.Second

// supervise runs cmd to its end, passing signals on and enforcing the limits.
// With no output limit the command gets the very same streams, terminal and all.
func supervise(cmd *exec.Cmd, limits action.Settings) Result {
	overflow := make(chan struct{}, 1)
	if limits.MaxOutputBytes > 0 {
		left := new(atomic.Int64)
		left.Store(limits.MaxOutputBytes)
		cmd.Stdout, cmd.Stderr = meter{cmd.Stdout, left, overflow}, meter{cmd.Stderr, left, overflow}
		cmd.WaitDelay = grace
	}
	var deadline, kill <-chan time.Time
	if limits.TimeoutMS > 0 {
		deadline = time.After(limits.Timeout())
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, passedSignals...)
	defer signal.Stop(signals)

	start := time.Now()
	child, err := startFamily(cmd, limits.MaxOutputBytes > 0 || limits.TimeoutMS > 0)
	if err != nil {
		return Since(start, -1, err.Error())
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	var problem string
	stop := func(why string) {
		if problem == "" {
			problem, kill = why, time.After(grace)
			child.stop(false)
		}
	}
	tooMuch := fmt.Sprintf("it wrote more than max_output_bytes (%d)", limits.MaxOutputBytes)
	for {
		select {
		case sig := <-signals:
			child.pass(sig)
		case <-deadline:
			stop(fmt.Sprintf("it ran longer than timeout_ms (%d)", limits.TimeoutMS))
		case <-overflow:
			stop(tooMuch)
		case <-kill:
			child.stop(true)
		case err := <-done:
			if len(overflow) > 0 {
				stop(tooMuch)
			}
			if problem != "" {
				child.stop(true) // whatever it left behind
			} else if code := cmd.ProcessState.ExitCode(); code < 0 || code == 0 && err != nil && !errors.Is(err, exec.ErrWaitDelay) {
				problem = err.Error()
			}
			return Since(start, cmd.ProcessState.ExitCode(), problem)
		}
	}
}

// meter passes output on until a budget, shared with other meters, is spent.
type meter struct {
	to       io.Writer
	left     *atomic.Int64
	overflow chan<- struct{}
}

func (m meter) Write(p []byte) (int, error) {
	over := max(-m.left.Add(-int64(len(p))), 0)
	if over > 0 {
		select {
		case m.overflow <- struct{}{}:
		default:
		}
	}
	_, err := m.to.Write(p[:max(int64(len(p))-over, 0)])
	return len(p), err
}
