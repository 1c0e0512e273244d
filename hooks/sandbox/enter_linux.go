package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"unsafe"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// enter restricts this process and replaces it with command. With no command it returns.
func enter(p plan, command []string) error {
	runtime.LockOSThread() // capabilities and filters belong to the thread that calls exec
	for _, step := range []struct {
		name   string
		wanted bool
		do     func() error
	}{
		{"loopback", p.has(PrivateNetwork), raiseLoopback},
		{"read-only git folder", p.has(ReadOnlyGit), func() error { return mountReadOnly(p.GitDir) }},
		{"Landlock", true, p.restrict},
		{"socket filter", p.has(NoNetwork), refuseSockets},
		{"capabilities", true, dropCapabilities},
	} {
		if !step.wanted {
			continue
		}
		if err := step.do(); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
	}
	if len(command) == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w", command[0], unix.Exec(command[0], command[1:], os.Environ()))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

func mountReadOnly(path string) error {
	if err := unix.Mount(path, path, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return err
	}
	if err := unix.MountSetattr(unix.AT_FDCWD, path, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return err
	}
	dir, err := os.Getwd() // it may lie under the new mount
	return errors.Join(err, os.Chdir(dir))
}

func (p plan) restrict() error {
	const (
		read   = ll.AccessFSReadFile | ll.AccessFSExecute
		device = ll.AccessFSMakeChar | ll.AccessFSMakeBlock
	)
	all := landlock.AccessFSSet(ll.AccessFSTruncate<<1 - 1)
	if p.has(UnixSockets) {
		all |= ll.AccessFSResolveUnix
	}
	rules := []landlock.Rule{
		landlock.PathAccess(ll.AccessFSReadDir, "/"),
		landlock.PathAccess(read, readable("/", p.Hidden)...).IgnoreIfMissing(),
		landlock.PathAccess(all&^device, p.Writable...),
		landlock.PathAccess(ll.AccessFSWriteFile|ll.AccessFSTruncate,
			"/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts").IgnoreIfMissing(),
	}
	// Shared memory is needed by process pools, and safe to grant only when it is this sandbox's own.
	if p.usesNamespaces() && !slices.ContainsFunc(p.Writable, func(folder string) bool { return within(folder, "/dev/shm") }) &&
		unix.Mount("tmpfs", "/dev/shm", "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "") == nil {
		rules = append(rules, landlock.PathAccess(all&^device, "/dev/shm"))
	}
	config := landlock.Config{HandledAccessFS: all}
	if p.has(Signals) {
		config.Scoped = ll.ScopeSignal | ll.ScopeAbstractUnixSocket
	}
	return config.Restrict(rules...)
}

// readable covers everything under dir but the hidden paths. Landlock can only
// grant, so it lists the neighbours of each folder on the way to one.
func readable(dir string, hidden []string) (paths []string) {
	switch {
	case slices.Contains(hidden, dir):
		return nil
	case !slices.ContainsFunc(hidden, func(path string) bool { return within(path, dir) }):
		return []string{dir}
	}
	entries, _ := os.ReadDir(dir) // what cannot be listed stays unreadable
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 { // a link's target has a rule of its own, or should have none
			paths = append(paths, readable(filepath.Join(dir, entry.Name()), hidden)...)
		}
	}
	return paths
}

// refuseSockets lets the thread make local sockets only. Landlock's own network rules
// know some protocols and pass the rest.
func refuseSockets() error {
	arch := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if arch == 0 {
		return errors.ErrUnsupported
	}
	const (
		load, equal, atLeast              = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_JMP | unix.BPF_JGE
		numberAt, archAt, firstArgumentAt = 0, 4, 16
		x32Calls                          = 1 << 30
	)
	filter := []unix.SockFilter{ // a jump counts the instructions that it skips
		{Code: load, K: archAt},
		{Code: equal, K: arch, Jf: 7},
		{Code: load, K: numberAt},
		{Code: atLeast, K: x32Calls, Jt: 5},
		{Code: equal, K: unix.SYS_IO_URING_SETUP, Jt: 4}, // a ring can make sockets too
		{Code: equal, K: unix.SYS_SOCKET, Jf: 4},
		{Code: load, K: firstArgumentAt},
		{Code: equal, K: unix.AF_UNIX, Jt: 2},
		{Code: equal, K: unix.AF_NETLINK, Jt: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	}
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(program))); errno != 0 {
		return errno
	}
	return nil
}

// dropCapabilities is final: Landlock has set no_new_privs, so not even root regains them on exec.
func dropCapabilities() error {
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}
