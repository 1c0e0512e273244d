package githook

import (
	"strings"
	"testing"
)

func TestDryRunFlags(t *testing.T) {
	for line, want := range map[string]bool{
		"--dry-run": true, "origin --dry": true, "-fn": true, "-n --no-dry-run": false, "--no-verify origin": false,
		"-o -n": false, "-onotify": false, "-no x": true, "--push-option --dry-run": false, "-- -n": false,
	} {
		if got := hasDryRunFlag(strings.Fields(line)); got != want {
			t.Errorf("git push %s: got %v", line, got)
		}
	}
}
