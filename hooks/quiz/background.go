package quiz

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/ownproof/ownproof/checks"
)

// An agent's shell call shows nothing until it ends, so the page has to outlive the call
// that prints its address. The processes involved share nothing but the quiz's folder.

const pollInterval = 200 * time.Millisecond

// markOpen tells [Quiz.Wait] that somebody is being asked, until release or this process's end.
func (f folder) markOpen() (release func(), err error) {
	lock := flock.New(f.lockPath())
	return func() { _ = lock.Unlock() }, lock.RLock()
}

// watch returns a context that ends with [errGone] once p is no longer the stored paper.
func (f folder) watch(ctx context.Context, p *paper) (watched context.Context, stop func()) {
	watched, cancel := context.WithCancelCause(ctx)
	go func() {
		for pause(watched) {
			if stored, err := f.readPaper(); err == nil && (stored == nil || stored.Salt != p.Salt) {
				cancel(errGone)
			}
		}
	}()
	return watched, func() { cancel(nil) }
}

func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pollInterval):
		return true
	}
}

// Wait returns when no process is holding the quiz any more, or when the time is up.
// It reports whether the quiz is still open.
func (q *Quiz) Wait(ctx context.Context, timeout time.Duration) (open bool) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for q.IsOpen() {
		if !pause(ctx) {
			return true
		}
	}
	return false
}

// IsOpen reports whether some process is holding the quiz now.
func (q *Quiz) IsOpen() bool {
	lock := flock.New(q.folder.lockPath(), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryLock()
	_ = lock.Unlock()
	return err == nil && !free
}

// Detach runs this program again with args, as a process that outlives this one, and
// returns the address that it prints on its first line. The address touches no file.
func Detach(ctx context.Context, args []string) (url string, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	cmd := exec.Command(self, args...)
	cmd.SysProcAttr = apart()
	out, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	line, _ := bufio.NewReader(out).ReadString('\n') // what it lacks shows below
	if line = strings.TrimSpace(line); !strings.HasPrefix(line, "http://") {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return "", checks.Failf(checks.Error, "run the command without --detach", "the quiz did not start in the background: %s", line)
	}
	return line, nil
}
