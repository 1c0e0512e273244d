package sandbox

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"os/user"
	"slices"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The versions of Landlock that brought each feature. Before the first, any file could be truncated.
const (
	abiTruncate    = 3
	abiScopes      = 6
	abiUnixSockets = 9
)

func (p plan) has(guard Guard) bool { return slices.Contains(p.Guards, guard) }

func (p plan) usesNamespaces() bool { return p.has(ReadOnlyGit) || p.has(PrivateNetwork) }

// choose settles on the strongest guards that a trial run can set up.
func (b *Box) choose(network bool) error {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return unsupportedf("this kernel has no Landlock (%w)", err)
	}
	if abi < abiTruncate {
		return unsupportedf("this kernel has Landlock %d, which cannot stop files from being truncated", abi)
	}
	var output []byte
	for _, namespaces := range []bool{true, false} {
		if output, err = b.try(abi, network, namespaces); err == nil {
			return nil
		}
	}
	return unsupportedf("%s (%w)", bytes.TrimSpace(output), err)
}

func (b *Box) try(abi int, network, namespaces bool) ([]byte, error) {
	p := &b.plan
	p.LandlockABI, p.Guards, p.Unavailable = abi, []Guard{Writes, Credentials}, nil
	offer := func(guard Guard, available bool) {
		if available {
			p.Guards = append(p.Guards, guard)
		} else {
			p.Unavailable = append(p.Unavailable, guard)
		}
	}
	switch {
	case network:
	case namespaces:
		offer(PrivateNetwork, true)
	default:
		offer(NoNetwork, true)
	}
	if _, err := os.Lstat(p.GitDir); err == nil {
		offer(ReadOnlyGit, namespaces)
	}
	offer(Signals, abi >= abiScopes)
	offer(AbstractSockets, abi >= abiScopes)
	offer(UnixSockets, abi >= abiUnixSockets)
	trial := &exec.Cmd{}
	p.wrap(trial, nil)
	return trial.CombinedOutput()
}

// wrap makes cmd start the second copy, which then runs command: a path and its argv.
func (p plan) wrap(cmd *exec.Cmd, command []string) {
	encoded, _ := json.Marshal(p) // strings and numbers
	cmd.Path, cmd.Args = "/proc/self/exe", append([]string{helperName, string(encoded)}, command...)
	if !p.usesNamespaces() {
		return
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	attr := cmd.SysProcAttr
	attr.Cloneflags |= unix.CLONE_NEWUSER | unix.CLONE_NEWNS
	if p.has(PrivateNetwork) {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN} // dropped again before the command starts
}

func accountHome() string {
	account, err := user.Current()
	if err != nil {
		return ""
	}
	return account.HomeDir
}
