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
	numbered        int // how many points gave their number
	excess          int // the sum of those numbers, less that of their places
	highest         int
	closesAt        int // for subtests in braces, the indentation of the closing one, plus 1
}

type tapReader struct {
	*Summary
	levels  []tapLevel
	last    Case // held back until its YAML block has been read
	point   int  // the indentation of the line before if that was a test point, else -1
	yaml    int  // that of the open YAML block, else -1
	isGroup bool // the last point's block calls it a suite
	braced  bool // the last point opened a brace, so its subtests follow it
	bailed  bool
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
	if len(line) == 0 || t.bailed {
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
		t.levels[len(t.levels)-1].number(line)
		t.braced = bytes.HasSuffix(line, []byte(" {")) || bytes.Contains(line, []byte(" { # "))
	} else if string(line) == "{" || hasPrefix(line, "# Subtest") && indent <= t.levels[len(t.levels)-1].indent {
		t.braced = line[0] == '{'
	} else if string(line) == "}" && t.levels[len(t.levels)-1].closesAt == indent+1 {
		t.flush()
		t.enter(indent)
	} else if planned, isPlan := tapPlan(line); isPlan {
		t.enter(indent)
		if indent == 0 && t.levels[0].planned >= 0 {
			t.endStream() // several files' streams, one after another
		}
		t.levels[len(t.levels)-1].planned = planned
	} else if hasPrefix(line, "Bail out!") {
		t.Incomplete, t.bailed = "the run bailed out", true
	} else if indent == 0 && hasPrefix(line, "TAP version ") && t.levels[0] != (tapLevel{planned: -1}) {
		t.endStream()
	}
}

func (t *tapReader) takePoint(indent int, ok bool, description string) {
	if top := t.levels[len(t.levels)-1]; top.closesAt > 0 && top.points == 0 && indent == top.indent || t.braced && indent > top.indent {
		t.GroupFailed = t.GroupFailed || t.last.Status == Failed
		t.last = Case{} // it stands for the subtests that start here
	}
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
	if top := t.levels[len(t.levels)-1]; top.indent < indent {
		level := tapLevel{indent: indent, planned: -1}
		if t.braced {
			level.closesAt = top.indent + 1
		}
		t.levels = append(t.levels, level)
	}
	t.braced = false
	return hadSubtests
}

func (t *tapReader) checkPlan(level tapLevel) {
	if level.planned >= 0 && level.planned != level.points {
		t.Incomplete = cmp.Or(t.Incomplete, fmt.Sprintf("the plan is for %d tests, but %d ran", level.planned, level.points))
	} else if level.planned >= 0 && (level.highest > level.planned || level.numbered == level.points && level.excess != 0) {
		t.Incomplete = cmp.Or(t.Incomplete, fmt.Sprintf("the tests are not numbered 1 to %d, as planned", level.planned))
	}
}

// number takes in the number of the level's latest point, if its line has one. They may come in any order.
func (l *tapLevel) number(line []byte) {
	_, rest, _ := bytes.Cut(line, []byte("ok "))
	digits, _, _ := bytes.Cut(rest, []byte(" "))
	if n, err := strconv.Atoi(string(digits)); err == nil {
		l.numbered, l.excess, l.highest = l.numbered+1, l.excess+n-l.points, max(l.highest, n)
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
