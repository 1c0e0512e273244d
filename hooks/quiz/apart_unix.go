//go:build unix

package quiz

import "syscall"

// apart starts a process that outlives this one's terminal and process group.
func apart() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
