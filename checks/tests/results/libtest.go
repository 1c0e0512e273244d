package results

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/ownproof/ownproof/checks/tests/stream"
)

// readLibtest reads what `cargo test` prints, since stable Rust writes no report.
// Each binary's closing line is counted, as tests' own output can break up the others.
func (s *Summary) readLibtest(r *stream.Reader) error {
	open := false
	err := r.Lines(func(raw []byte) error {
		if isLibtestStart(raw) {
			s.GroupFailed = s.GroupFailed || open // the binary before this one crashed
			open = true
		}
		line, isTest := strings.CutPrefix(string(raw), "test ")
		if totals, isEnd := strings.CutPrefix(line, "result: "); isTest && isEnd && open {
			open = false
			s.addLibtestTotals(strings.Fields(totals))
		} else if name, result, found := strings.Cut(line, " ... "); isTest && found && s.visit != nil {
			c := Case{Name: strings.TrimSuffix(name, " - should panic"), Status: Passed}
			if strings.Contains(result, "FAILED") {
				c.Status = Failed
			} else if strings.Contains(result, "ignored") {
				c.Status = Skipped
			}
			s.visit(c)
		}
		return nil
	})
	if open {
		s.Incomplete = "the output is truncated: a test binary never ends"
	}
	return err
}

func (s *Summary) addLibtestTotals(words []string) {
	for i := 1; i < len(words); i++ {
		n, err := strconv.ParseUint(words[i-1], 10, 30)
		if err != nil {
			continue
		}
		switch words[i] {
		case "passed;":
			s.Passed += int(n)
		case "failed;":
			s.Failed += int(n)
		case "ignored;":
			s.Skipped += int(n)
		}
	}
}

func isLibtestStart(line []byte) bool {
	rest, found := bytes.CutPrefix(line, []byte("running "))
	if !found {
		return false
	}
	number, noun, _ := strings.Cut(string(rest), " ")
	_, err := strconv.Atoi(number)
	return err == nil && (noun == "test" || noun == "tests")
}
