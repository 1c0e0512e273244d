//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

// peakBytes is never below this process's own size on Linux, which is why it imports so little.
func peakBytes(state *os.ProcessState) int {
	peak := int(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return peak
}
