package e2e

import (
	"fmt"
	"io"
	"os"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ownproof/ownproof/hooks/broker"
)

// atTerminal runs ownproof on a terminal of its own, at which a person has typed.
func atTerminal(r *repo, typed string, args ...string) result {
	r.t.Helper()
	return programAtTerminal(r, typed, "ownproof", args...)
}

func programAtTerminal(r *repo, typed, program string, args ...string) result {
	r.t.Helper()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		r.t.Skip(err)
	}
	defer master.Close()
	number := orFatal(unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN))(r.t)
	if err := unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0); err != nil {
		r.t.Fatal(err)
	}
	terminal := orFatal(os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0))(r.t)
	cmd := r.command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	orFatal(master.WriteString(typed))(r.t)
	if err := cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
	terminal.Close()
	shown, _ := io.ReadAll(master) // it ends with an error once the terminal has no users
	_ = cmd.Wait()                 // the exit code is asserted
	return result{r.t, fmt.Sprint(program, " ", args), string(shown), "", cmd.ProcessState.ExitCode()}
}

func TestAPersonApprovesOnce(t *testing.T) {
	t.Parallel()
	r := newRepo(t).write(".env", "COLOUR=teal\n").with("OWNPROOF_POLICY=no-secret-egress")
	read := []string{"run", "--json", "--", "cat", ".env"}
	atTerminal(r, "\n", read...).exits(3).says("Allow it?").omits("teal")
	atTerminal(r, "y\n", read...).exits(0).says("teal")

	id := decode[broker.Ruling](r.ownproof(read...).exits(3)).RequestDigest.Short()
	atTerminal(r, "n\n", "policy", "approve", id).exits(3)
	r.ownproof(read...).exits(3)
	atTerminal(r, "y\n", "policy", "approve", id).exits(0).says("cat .env")
	r.ownproof(read...).exits(0).says("teal")
	r.ownproof(read...).exits(3).omits("teal")
}

func TestRunKeepsTheTerminal(t *testing.T) {
	t.Parallel()
	r := newRepo(t).with("OWNPROOF_TIMEOUT_MS=60000")
	atTerminal(r, "hello\n", "run", "--", "sh", "-c", `test -t 0 && test -t 1 && read -r line && echo "got $line"`).exits(0).says("got hello")
}
