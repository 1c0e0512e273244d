package broker

import (
	"os"
	"os/exec"
	"strconv"
)

var passedSignals = []os.Signal{os.Interrupt}

// family is a running command and its descendants.
type family struct{ process *os.Process }

func startFamily(cmd *exec.Cmd, _ bool) (*family, error) {
	err := cmd.Start()
	return &family{cmd.Process}, err
}

// pass has nothing to do: the console sends ^C to every process that is attached to it.
func (*family) pass(os.Signal) {}

// stop fails only when the command has already ended.
func (f *family) stop(force bool) {
	if !force {
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(f.process.Pid)).Run()
	}
	_ = f.process.Kill()
}
