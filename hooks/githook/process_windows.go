package githook

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// processInfo returns a process's arguments and parent, or nothing if it cannot tell.
func processInfo(pid int) (args []string, parent int) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return nil, 0
	}
	defer windows.CloseHandle(process) //nolint:errcheck // only read from
	var basic windows.PROCESS_BASIC_INFORMATION
	if windows.NtQueryInformationProcess(process, windows.ProcessBasicInformation, unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil) != nil {
		return nil, 0
	}
	line := new(struct {
		windows.NTUnicodeString
		_ [1 << 15]uint16 // room for the longest command line
	})
	if windows.NtQueryInformationProcess(process, windows.ProcessCommandLineInformation, unsafe.Pointer(line), uint32(unsafe.Sizeof(*line)), nil) == nil {
		args, _ = windows.DecomposeCommandLine(line.String())
	}
	return args, int(basic.InheritedFromUniqueProcessId)
}
