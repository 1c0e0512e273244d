package results

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/ownproof/ownproof/checks/tests/stream"
)

// tapLevel is the stream at one depth of subtests.
type tapLevel struct {
	indent          int
	points, planned int // planned is -1 until there is a plan
}

type tapReader struct {
	*Summary
	levels  []tapLevel
	last    Case // held back until its YAML block has been read
	point   int  // the indentation of the line before if that was a test point, else -1
	yaml    int  // that of the open YAML block, else -1
	isGroup bool // the last point's block calls it a suite
}

func (s *Summary) readTAP(r *stream.Reader) error {
	t := &tapReader{Summary: s, levels: []tapLevel{{planned: -1}}, point: -1, yaml: -1}
	err := r.Lines(func(line []byte) error {
		t.take(line)
		return nil
	})
	t.flush()
	if len(t.levels) > 1 {
		s.Incomplete = cmp.Or(s.Incomplete, "the report is truncated inside a subtest")
	}
	t.endStream()
	return err
}

func (t *tapReader) take(whole []byte) {
	line := bytes.TrimSpace(whole)
	if len(line) == 0 {
		return
	}
	indent := len(whole) - len(bytes.TrimLeft(whole, " \t"))
	afterPoint := t.point >= 0 && indent > t.point
	t.point = -1
	switch {
	case t.yaml >= 0 && indent >= t.yaml:
		if indent == t.yaml && string(line) == "..." {
			t.yaml = -1
		} else if t.last.Status == Failed {
			t.last.Detail = addDetail(t.last.Detail, string(line)+"\n")
		}
		t.isGroup = t.isGroup || indent == t.yaml && string(line) == "type: 'suite'"
		return
	case afterPoint && string(line) == "---":
		t.yaml = indent
		return
	}
	t.yaml = -1
	// Subtests are indented by fours. Other indented text, such as Mocha's stack traces, is not TAP.
	if indent%4 != 0 && whole[0] != '\t' {
		return
	}
	if ok, description, isPoint := tapPoint(line); isPoint {
		t.takePoint(indent, ok, string(description))
	} else if planned, isPlan := tapPlan(line); isPlan {
		t.enter(indent)
		if indent == 0 && t.levels[0].planned >= 0 {
			t.endStream() // several files' streams, one after another
		}
		t.levels[len(t.levels)-1].planned = planned
	} else if hasPrefix(line, "Bail out!") {
		t.Incomplete = "the run bailed out"
	} else if indent == 0 && hasPrefix(line, "TAP version ") && t.levels[0] != (tapLevel{planned: -1}) {
		t.endStream()
	}
}

func (t *tapReader) takePoint(indent int, ok bool, description string) {
	t.flush()
	isParent := t.enter(indent)
	t.levels[len(t.levels)-1].points++
	t.point = indent
	name, directive := splitDirective(description)
	c := Case{Name: name, Status: Failed}
	if strings.HasPrefix(directive, "SKIP") || strings.HasPrefix(directive, "TODO") {
		c.Status = Skipped
	} else if ok {
		c.Status = Passed
	}
	if !isParent {
		t.last = c
	} else if c.Status == Failed {
		t.GroupFailed = true
	}
}

func (t *tapReader) flush() {
	// An empty suite has no subtests to show that it is not a test.
	if t.last.Status != "" && (!t.isGroup || t.last.Status != Passed) {
		t.add(t.last)
	}
	t.last, t.isGroup = Case{}, false
}

// enter moves to the level at indent, and reports whether that ended subtests.
func (t *tapReader) enter(indent int) (hadSubtests bool) {
	for top := len(t.levels) - 1; t.levels[top].indent > indent; top-- {
		hadSubtests = hadSubtests || t.levels[top].points > 0
		t.checkPlan(t.levels[top])
		t.levels = t.levels[:top]
	}
	if t.levels[len(t.levels)-1].indent < indent {
		t.levels = append(t.levels, tapLevel{indent: indent, planned: -1})
	}
	return hadSubtests
}

func (t *tapReader) checkPlan(level tapLevel) {
	if level.planned >= 0 && level.planned != level.points {
		t.Incomplete = cmp.Or(t.Incomplete, fmt.Sprintf("the plan is for %d tests, but %d ran", level.planned, level.points))
	}
}

func (t *tapReader) endStream() {
	if top := t.levels[0]; top.planned < 0 && top.points > 0 {
		t.Incomplete = cmp.Or(t.Incomplete, "the report has no plan, so it may be truncated")
	}
	t.checkPlan(t.levels[0])
	t.levels = append(t.levels[:0], tapLevel{planned: -1})
}

func tapPoint(line []byte) (ok bool, description []byte, isPoint bool) {
	line, negated := bytes.CutPrefix(line, []byte("not "))
	line, isPoint = bytes.CutPrefix(line, []byte("ok"))
	// Plain `go test` prints "ok  \tpackage".
	if !isPoint || len(line) > 0 && line[0] != ' ' || hasPrefix(line, "  \t") {
		return false, nil, false
	}
	return !negated, bytes.TrimLeft(bytes.TrimLeft(bytes.TrimSpace(line), "0123456789"), " -"), true
}

func tapPlan(line []byte) (planned int, isPlan bool) {
	rest, found := bytes.CutPrefix(line, []byte("1.."))
	if !found {
		return 0, false
	}
	rest, _, _ = bytes.Cut(rest, []byte{'#'})
	planned, err := strconv.Atoi(string(bytes.TrimSpace(rest)))
	return planned, err == nil && planned >= 0
}

// splitDirective cuts a description at its first "#" that is not escaped, and puts the directive in capitals.
func splitDirective(description string) (name, directive string) {
	var b strings.Builder
	for i := 0; i < len(description); i++ {
		c := description[i]
		if c == '\\' && i+1 < len(description) && (description[i+1] == '#' || description[i+1] == '\\') {
			i++
			c = description[i]
		} else if c == '#' && (i == 0 || description[i-1] == ' ') {
			rest := strings.TrimSpace(description[i+1:])
			if directive = strings.ToUpper(rest[:min(len(rest), 5)]); strings.HasPrefix(directive, "SKIP") || strings.HasPrefix(directive, "TODO") || directive == "TIME=" {
				break
			}
			directive = ""
		}
		b.WriteByte(c)
	}
	return strings.TrimSpace(b.String()), directive
}
