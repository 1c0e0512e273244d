package sandbox

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
)

// TestMain lets the test binary stand in for a program that uses the network.
func TestMain(m *testing.M) {
	Main()
	var err error
	switch os.Args[len(os.Args)-1] {
	case "dial":
		_, err = net.Dial(os.Args[1], os.Args[2])
	case "serve":
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err == nil {
			_, err = net.Dial("tcp", listener.Addr().String())
		}
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		os.Exit(1)
	}
}

func newBox(t *testing.T, spec Spec) *Box {
	t.Helper()
	box, err := New(spec)
	if err != nil && strings.Contains(err.Error(), "this kernel has") {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(box.Close)
	return box
}

func TestGuards(t *testing.T) {
	home, tree, outside := t.TempDir(), t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	for _, file := range []string{home + "/.ssh/key", home + "/notes", tree + "/.git/config", outside + "/file"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte("text"), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	self, _ := os.Executable()
	dial := self + " tcp " + listener.Addr().String() + " dial"
	succeeds := func(box *Box, script string) bool {
		cmd := exec.Command("sh", "-c", `sh -c "$0"`, script)
		cmd.Dir = tree
		box.Wrap(cmd)
		return cmd.Run() == nil
	}

	strongest, plain := newBox(t, Spec{WorkTree: tree}), newBox(t, Spec{WorkTree: tree})
	if out, err := plain.try(plain.plan.LandlockABI, false, false); err != nil {
		t.Fatalf("without namespaces: %v: %s", err, out)
	}
	for _, box := range []*Box{strongest, plain} {
		for script, want := range map[string]bool{
			"mkdir -p a && echo x >a/b && mv a/b c && rm c": true,
			`echo x >"$TMPDIR/t" && cat "$TMPDIR/t"`:        true,
			"cat ~/notes .git/config >/dev/null":            true,
			"cat ~/.ssh/key":                                false,
			"ln -sf ~/.ssh/key link && cat link":            false,
			"echo x >" + outside + "/new":                   false,
			"echo x >" + outside + "/file":                  false,
			"rm " + outside + "/file":                       false,
			dial:                                            false,
			self + " serve":                                 box.plan.has(PrivateNetwork),
			"echo x >>.git/config":                          !box.plan.has(ReadOnlyGit),
		} {
			if succeeds(box, script) != want {
				t.Errorf("%v: want success to be %t: %s", box.plan.Guards, want, script)
			}
		}
	}
	if !succeeds(newBox(t, Spec{WorkTree: tree, Network: true, Writable: []string{outside}}), dial+" && echo x >"+outside+"/new") {
		t.Error("the network and a named cache were refused although allowed")
	}
	if verdict, _ := checks.Classify(func() error { _, err := New(Spec{WorkTree: home}); return err }()); verdict != checks.Unsupported {
		t.Errorf("a work tree that holds credentials: %s", verdict)
	}
}
