package supply_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/supply"
)

func TestCorpusCounts(t *testing.T) {
	dir := checkstest.Corpus(t, "lockfiles")
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	for _, row := range strings.Split(strings.TrimSpace(read("index.tsv")), "\n")[1:] {
		fields := strings.Split(row, "\t")
		t.Run(fields[0], func(t *testing.T) {
			tree := checkstest.Tree{fields[1]: read(fields[0])}
			inventory := list(t, tree)
			if got := strconv.Itoa(len(inventory.Components)); got != fields[6] {
				t.Errorf("%s components, want %s: %v", got, fields[6], inventory.Components)
			}
			for _, c := range inventory.Components {
				if c.Line < 1 || c.Impostor != "" || strings.Contains(c.PURL()+c.Source.URL+c.Label(), "dummy-token") {
					t.Errorf("%+v", c)
				}
			}
			change, _ := checks.Adding(tree)
			_, result, _ := supply.Check(change)
			for _, f := range result.Findings {
				if f.Name != "plain-http" {
					t.Errorf("%s: %s", f.Name, f.Message)
				}
			}
		})
	}
}
