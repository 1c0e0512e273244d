package testrun

import (
	"context"
	"os/exec"
	"path/filepath"
	"strconv"
)

// shell prepares a shell line for the sh that comes with Git for Windows. Cancelling ends its whole process tree.
func shell(ctx context.Context, line string, args []string) (cmd *exec.Cmd, release func(), err error) {
	sh, err := exec.LookPath("sh")
	if git, gitErr := exec.LookPath("git"); err != nil && gitErr == nil {
		sh, err = exec.LookPath(filepath.Join(git, "..", "..", "bin", "sh"))
	}
	if err != nil {
		return nil, nil, err
	}
	cmd = exec.CommandContext(ctx, sh, append([]string{"-c", line, "sh"}, args...)...)
	cmd.Cancel = func() error { return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() }
	return cmd, func() {}, nil
}
