//go:build unix

package quiz

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/checks/ownership/ownershiptest"
	"github.com/ownproof/ownproof/internal/cli"
)

func TestCommission(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"mends its response":        {`if grep -q 'write exactly 5'; then cat "$1/5"; else cat "$1/4"; fi`, ""},
		"starts in an empty folder": {`[ -z "$(ls -A)" ] && cat "$1/5"`, ""},
		"never learns":              {`cat "$1/4"`, "in 3 tries:\n- \"questions\" has 4"},
		"fails":                     {`echo 'Please log in' >&2; exit 1`, "Please log in"},
	} {
		t.Run(name, func(t *testing.T) {
			m, dir := newMachine(t), t.TempDir()
			q := m.open()
			for file, questions := range map[string][]ownershiptest.Question{"4": ownershiptest.Questions()[:4], "5": ownershiptest.Questions()} {
				must(0, os.WriteFile(filepath.Join(dir, file), []byte(ownershiptest.Response(q.Brief.ID, questions)), 0o600))
			}
			err := q.Commission(t.Context(), &cli.Env{}, ownership.Writer{Command: []string{"sh", "-c", c.script, "sh", dir}})
			if stored := m.open().Questions(); (stored == 5) != (c.want == "") || (err == nil) != (c.want == "") ||
				err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("%d questions stored, error %v", stored, err)
			}
		})
	}
}
