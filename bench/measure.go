package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// trial is one row of the table, ready to run. Its first entrant is Ownproof.
type trial struct {
	title    string
	dir      string
	entrants []entrant
	// before and after, if set, run around each timed command.
	before, after func()
}

// entrant is one command line.
type entrant struct {
	label string
	args  []string
	stdin string
	// finds lists the exit codes, besides 0, with which the command did its work.
	finds []int
}

// sample is in milliseconds and megabytes. The peak is that of the command, or of the largest child that it waited for.
type sample struct{ wall, peak float64 }

// measure runs the entrants in turn, so that a busy moment costs them all, and returns their medians.
func (l *lab) measure(t trial, runs int) ([]sample, error) {
	samples := make([][]sample, len(t.entrants))
	for round := range runs + 1 {
		for turn := range t.entrants {
			i := (round + turn) % len(t.entrants)
			s, err := l.time(t, t.entrants[i])
			if err != nil {
				return nil, err
			}
			if round > 0 { // the first warms the caches
				samples[i] = append(samples[i], s)
			}
		}
	}
	medians := make([]sample, len(samples))
	for i, all := range samples {
		medians[i] = sample{
			wall: median(all, func(s sample) float64 { return s.wall }),
			peak: median(all, func(s sample) float64 { return s.peak }),
		}
	}
	return medians, nil
}

func median(samples []sample, field func(sample) float64) float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = field(s)
	}
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

func (l *lab) time(t trial, e entrant) (sample, error) {
	if t.before != nil {
		t.before()
	}
	// A file, so that this process does no work meanwhile.
	output, err := os.Create(filepath.Join(l.dir, "output"))
	if err != nil {
		return sample{}, err
	}
	defer output.Close()
	cmd := l.command(t.dir, e.stdin, e.args...)
	cmd.Stdout, cmd.Stderr = output, output
	start := time.Now()
	failure := cmd.Run()
	wall := time.Since(start)
	if failure != nil {
		said, err := os.ReadFile(output.Name())
		// A Go program that crashes exits 2, as a warning does.
		crashed := bytes.Contains(said, []byte("\ngoroutine "))
		if err != nil || crashed || !slices.Contains(e.finds, cmd.ProcessState.ExitCode()) {
			return sample{}, fmt.Errorf("%s: %w\n%.2000s", cmd, errors.Join(failure, err), said)
		}
	}
	if t.after != nil {
		t.after()
	}
	state := cmd.ProcessState
	return sample{wall.Seconds() * 1e3, float64(peakBytes(state)) / 1e6}, l.err
}
