package testrun

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks/tests/results"
)

// follow shows a file as it grows, until stop is called. A failure to show it is no failure of the run.
func follow(path string, to io.Writer) (stop func()) {
	file, err := os.Open(path)
	if err != nil {
		return func() {}
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		defer file.Close()
		view := &goView{to: to, held: map[string][]byte{}}
		defer view.flush()
		for last := false; !last; {
			select {
			case <-stopping:
				last = true
			case <-time.After(50 * time.Millisecond):
			}
			_, _ = io.Copy(view, file)
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// goView shows the events of `go test -json` as plain `go test` would. Other output passes as it is.
type goView struct {
	to      io.Writer
	line    []byte            // a line that may be an event, so far
	midLine bool              // the rest of this line is not an event
	held    map[string][]byte // the output of tests that have not ended
}

const maxHeld = 1 << 20

func (v *goView) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		ended := part[len(part)-1] == '\n'
		v.line = append(v.line, part...)
		switch mayBeEvent := !v.midLine && v.line[0] == '{' && len(v.line) < maxHeld; {
		case mayBeEvent && !ended:
			continue
		case !mayBeEvent || !v.showEvent(v.line):
			v.show(v.line)
		}
		v.line, v.midLine = v.line[:0], !ended
	}
	return len(p), nil
}

func (v *goView) showEvent(line []byte) bool {
	var e results.GoEvent
	if !results.IsGoEvent(line) || json.Unmarshal(line, &e) != nil {
		return false
	}
	test := e.Package + " " + e.Test
	switch {
	case e.Test == "" && e.Action == "fail":
		v.showHeld(e.Package + " ")
	case e.Test == "":
		if e.Output != "PASS\n" && !strings.HasPrefix(e.Output, "coverage: ") {
			v.show([]byte(e.Output))
		}
	case e.Action == "fail":
		v.show(v.held[test])
		delete(v.held, test)
	case e.Action == "pass" || e.Action == "skip":
		delete(v.held, test)
	case len(v.held[test]) < maxHeld && !strings.HasPrefix(e.Output, "=== "):
		v.held[test] = append(v.held[test], e.Output...)
	}
	return true
}

// showHeld shows the output of tests that a panic or a timeout kept from ending.
func (v *goView) showHeld(prefix string) {
	for _, test := range slices.Sorted(maps.Keys(v.held)) {
		if strings.HasPrefix(test, prefix) {
			v.show(v.held[test])
			delete(v.held, test)
		}
	}
}

func (v *goView) flush() {
	v.show(v.line)
	v.showHeld("")
}

func (v *goView) show(p []byte) {
	if len(p) > 0 {
		_, _ = v.to.Write(p)
	}
}
