//go:build unix

package testrun

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

// guarded runs its arguments beside a watcher that waits on a pipe from this
// process. When that closes, even by SIGKILL, the watcher ends the whole group.
const guarded = `{ trap '' TERM; read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 & exec sh -c "$@" 3<&-`

// shell prepares a shell line in a process group of its own. Release ends whatever is left of the group.
func shell(ctx context.Context, line string, args []string) (cmd *exec.Cmd, release func(), err error) {
	watched, held, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	cmd = exec.CommandContext(ctx, "sh", append([]string{"-c", guarded, "sh", line, "sh"}, args...)...)
	cmd.ExtraFiles = []*os.File{watched}
	// A session, not only a group: a test that reads the terminal then fails at once instead of being stopped.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd, func() {
		if cmd.Process != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // fails only if nothing is left
		}
		watched.Close()
		held.Close()
	}, nil
}
