//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
	"runtime"
)

func (b *Box) choose(bool) error { return unsupportedf("there is no sandbox for %s", runtime.GOOS) }

func (plan) wrap(cmd *exec.Cmd, _ []string) { cmd.Err = errors.ErrUnsupported }

func enter(plan, []string) error { return errors.ErrUnsupported }

func accountHome() string { return "" }
