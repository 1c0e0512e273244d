//go:build unix

package broker

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

var passedSignals = []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2}

// family is a running command and its descendants.
type family struct {
	process    *os.Process
	ownGroup   bool
	foreground bool  // it shares our group, to which the terminal sends ^C
	members    []int // as they were when it was asked to stop
}

// startFamily gives a command that may have to be stopped a process group of its
// own, unless that would take it away from the terminal.
func startFamily(cmd *exec.Cmd, stoppable bool) (*family, error) {
	f := &family{ownGroup: stoppable}
	if tty, err := os.Open("/dev/tty"); err == nil {
		front, _ := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
		ours, _ := unix.Getpgid(0)
		f.ownGroup, f.foreground = false, front == ours
		tty.Close()
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = f.ownGroup
	err := cmd.Start()
	f.process = cmd.Process
	return f, err
}

// Signalling fails only when the receiver has already ended.

func (f *family) pass(sig os.Signal) {
	switch {
	case f.ownGroup:
		_ = syscall.Kill(-f.process.Pid, sig.(syscall.Signal))
	case !f.foreground || sig != syscall.SIGINT && sig != syscall.SIGQUIT:
		_ = f.process.Signal(sig)
	}
}

func (f *family) stop(force bool) {
	sig := syscall.SIGKILL
	if !force {
		sig = syscall.SIGTERM
		if !f.ownGroup {
			f.members = descendants(f.process.Pid)
		}
	}
	f.pass(sig)
	for _, pid := range f.members {
		_ = syscall.Kill(pid, sig)
	}
}

// descendants is empty where there is no ps.
func descendants(ancestor int) []int {
	table, _ := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=").Output()
	children := map[int][]int{}
	for line := range bytes.Lines(table) {
		var pid, parent int
		if _, err := fmt.Sscan(string(line), &pid, &parent); err == nil && pid != parent {
			children[parent] = append(children[parent], pid)
		}
	}
	found := slices.Clone(children[ancestor])
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}
