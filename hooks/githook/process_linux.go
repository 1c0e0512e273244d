package githook

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// processInfo returns a process's arguments and parent, or nothing if it cannot tell.
func processInfo(pid int) (args []string, parent int) {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// After the name in brackets come the state and the parent.
	if after := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(after) > 1 {
		parent, _ = strconv.Atoi(after[1])
	}
	return strings.Split(string(line), "\x00"), parent
}
