package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// smallRepo returns a lab, and options that name a generated repository.
func smallRepo(t *testing.T) (*lab, options) {
	t.Helper()
	o := options{runs: 1}
	if dir := os.Getenv("OWNPROOF_TEST_BIN"); dir != "" {
		o.binary = filepath.Join(dir, "ownproof")
	}
	l, err := newLab(t.Context(), t.TempDir(), o)
	if err != nil {
		t.Fatal(err)
	}
	if o.binary, o.repo = l.ownproof, l.generate(50); l.err != nil {
		t.Fatal(l.err)
	}
	return l, o
}

func TestBench(t *testing.T) {
	l, o := smallRepo(t)
	t.Run("every row runs", func(t *testing.T) {
		var table strings.Builder
		if err := run(t.Context(), o, &table); err != nil {
			t.Fatal(err)
		}
		if got := strings.Count(table.String(), "| ownproof |"); got != len(rows())-1 || !strings.Contains(table.String(), "5 files of") {
			t.Errorf("want all rows but the large one, got %d:\n%s", got, table.String())
		}
	})
	t.Run("a failure is not timed", func(t *testing.T) {
		_, err := l.measure(trial{dir: l.dir, entrants: l.ours("scan", "no-such-folder")}, 1)
		if err == nil || !strings.Contains(err.Error(), "no-such-folder") {
			t.Errorf("want the command's failure, got %v", err)
		}
	})
	t.Run("an unknown row is refused", func(t *testing.T) {
		if _, err := (options{only: "tree,trees"}).chosen(); err == nil {
			t.Error("want an error")
		}
	})
}
