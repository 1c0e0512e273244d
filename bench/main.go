// Command bench times Ownproof, and the secret scanners that are on PATH, on a temporary clone of a repository.
//
//	go run ./bench [flags] REPO
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
)

type options struct {
	repo, commit, binary, only string
	runs                       int
	large, keep                bool
}

func main() {
	var o options
	flag.StringVar(&o.commit, "commit", "", "use the change of `REV`, instead of the latest that edits five files")
	flag.StringVar(&o.binary, "ownproof", "", "time this `PROGRAM`, instead of one built from this checkout")
	flag.StringVar(&o.only, "only", "", "time only these `ROWS`, separated by commas: "+strings.Join(rowNames(), ", "))
	flag.IntVar(&o.runs, "runs", 15, "time each command `N` times")
	flag.BoolVar(&o.large, "large", false, "add pre-commit in a generated repository of 100,000 files")
	flag.BoolVar(&o.keep, "keep", false, "keep the temporary clones, to profile in")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench [flags] REPO")
		flag.PrintDefaults()
	}
	flag.Parse()
	if o.repo = flag.Arg(0); o.repo != "" {
		_ = flag.CommandLine.Parse(flag.Args()[1:]) // it exits on an error
	}
	if o.repo == "" || flag.NArg() > 0 || o.runs < 1 {
		flag.Usage()
		os.Exit(64)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (o options) chosen() ([]row, error) {
	if o.only == "" {
		return slices.DeleteFunc(rows(), func(r row) bool { return r.name == largeRow && !o.large }), nil
	}
	names := strings.Split(o.only, ",")
	for _, name := range names {
		if !slices.Contains(rowNames(), name) {
			return nil, fmt.Errorf("there is no row %q; use %s", name, strings.Join(rowNames(), ", "))
		}
	}
	return slices.DeleteFunc(rows(), func(r row) bool { return !slices.Contains(names, r.name) && (r.name != largeRow || !o.large) }), nil
}

func run(ctx context.Context, o options, out io.Writer) (err error) {
	chosen, err := o.chosen()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "ownproof-bench-")
	if err != nil {
		return err
	}
	if o.keep {
		defer fmt.Fprintln(os.Stderr, "kept", dir)
	} else {
		defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	}
	l, err := newLab(ctx, dir, o)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Medians of %d interleaved runs on %s/%s, %d cores; %s.\n\n", o.runs, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), l.versions())
	fmt.Fprintln(out, "| Work | Program | Wall ms | Peak MB | Ownproof is |\n|---|---|--:|--:|--:|")
	for _, r := range chosen {
		t := r.prepare(l)
		if l.err != nil {
			return fmt.Errorf("%s: %w", r.name, l.err)
		}
		medians, err := l.measure(t, o.runs)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		printRow(out, t, medians)
	}
	return nil
}

func printRow(out io.Writer, t trial, medians []sample) {
	for i, m := range medians {
		title, peak, ratio := t.title, "", ""
		if i > 0 {
			title, ratio = "", fmt.Sprintf("%.1fx faster", m.wall/medians[0].wall)
			if m.wall < medians[0].wall {
				ratio = fmt.Sprintf("%.1fx slower", medians[0].wall/m.wall)
			}
		}
		if m.peak > 0 {
			peak = fmt.Sprintf("%.0f", m.peak)
		}
		fmt.Fprintf(out, "| %s | %s | %.1f | %s | %s |\n", title, t.entrants[i].label, m.wall, peak, ratio)
	}
}
