//go:build !linux && !windows

package githook

import (
	"os/exec"
	"strconv"
	"strings"
)

// processInfo returns a process's arguments and parent, or nothing if it cannot tell.
func processInfo(pid int) (args []string, parent int) {
	out, _ := exec.Command("ps", "-ww", "-o", "ppid=,args=", "-p", strconv.Itoa(pid)).Output()
	words := strings.Fields(string(out))
	if len(words) == 0 {
		return nil, 0
	}
	parent, _ = strconv.Atoi(words[0])
	return words[1:], parent
}
