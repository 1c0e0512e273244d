//go:build unix

package e2e

import (
	"bufio"
	"io"
	"strings"
	"syscall"
	"testing"
)

// The suite's processes hold the output pipe, so it closes only when the last of them has ended.
func TestNoProcessOutlivesARun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		signal syscall.Signal
		args   []string
	}{
		"interrupted":          {syscall.SIGINT, []string{"test"}},
		"killed":               {syscall.SIGKILL, []string{"test"}},
		"killed while proving": {syscall.SIGKILL, []string{"test", "--prove"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := withSuites(t, suiteTable("unit", "(sleep 30; echo survived) & echo started; wait", ""))
			r.write("test_shop.py", "def test_a():\n    assert 1\n").commit("Count")
			cmd := r.command("ownproof", c.args...)
			stdout, err := cmd.StdoutPipe()
			if err == nil {
				err = cmd.Start()
			}
			if err != nil {
				t.Fatal(err)
			}
			output := bufio.NewReader(stdout)
			if line, err := output.ReadString('\n'); line != "started\n" {
				t.Fatalf("output is not live: %q, %v", line, err)
			}
			if err := cmd.Process.Signal(c.signal); err != nil {
				t.Fatal(err)
			}
			if rest, _ := io.ReadAll(output); strings.Contains(string(rest), "survived") {
				t.Error("a child outlived the run")
			}
			if err := cmd.Wait(); c.signal == syscall.SIGINT && cmd.ProcessState.ExitCode() != 130 {
				t.Errorf("got %v, want exit 130", err)
			}
			if status := r.git("status", "--porcelain"); status != "" {
				t.Errorf("the work tree changed: %s", status)
			}
		})
	}
}
