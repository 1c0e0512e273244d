package results

import (
	"cmp"
	"strings"

	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/checks/tests/stream"
)

func (s *Summary) readJUnit(r *stream.Reader) error {
	var c Case
	flaky := false
	return r.Tags(func(t *stream.Tag) error {
		inCase := string(t.Above(1)) == "testcase"
		switch string(t.Name()) {
		case "testcase":
			if !t.End {
				c, flaky = junitCase(t), false
				break
			}
			if flaky && c.Status == Passed {
				s.Flaky++
			}
			c.Unloaded = c.Status == Failed && standsForFile(c)
			s.add(c)
		case "failure", "error":
			if inCase {
				c.Status = Failed
				c.Detail = addDetail(c.Detail, t.Attribute("message")+"\n"+stream.Unescape(t.Text))
			} else if string(t.Above(1)) == "testsuite" {
				s.GroupFailed = true
			}
		case "skipped":
			if inCase && c.Status != Failed {
				c.Status = Skipped
			}
		case "flakyFailure", "flakyError":
			flaky = true
		}
		return nil
	})
}

func junitCase(t *stream.Tag) Case {
	c := Case{Group: t.Attribute("classname"), Name: t.Attribute("name"), Status: Passed}
	// GoogleTest and CTest say it in an attribute alone.
	switch string(t.Raw("status")) {
	case "notrun", "disabled", "skipped":
		c.Status = Skipped
	case "fail", "failed":
		c.Status = Failed
	}
	return c
}

// standsForFile knows the records that pytest, Jest, Vitest and node:test write for a file that did not load.
func standsForFile(c Case) bool {
	detail := strings.TrimSpace(c.Detail)
	if strings.HasPrefix(detail, "collection failure") || strings.Contains(c.Group+detail, "Test suite failed to run") {
		return true
	}
	language := source.LanguageOf(c.Name)
	return (language == source.JavaScript || language == source.TypeScript) && (c.Name == c.Group || strings.HasPrefix(detail, "test failed"))
}

func (s *Summary) readTRX(r *stream.Reader) error {
	var open []Case // data-driven results nest
	return r.Tags(func(t *stream.Tag) error {
		last := len(open) - 1
		switch name := string(t.Name()); {
		case name == "UnitTestResult" && t.End:
			s.add(open[last])
			open = open[:last]
		case name == "UnitTestResult":
			open = append(open, Case{Name: t.Attribute("testName"), Status: trxStatus(string(t.Raw("outcome")))})
		case name == "Message" && t.End && last >= 0:
			open[last].Detail = stream.Unescape(t.Text)
		case name == "ResultSummary" && !t.End:
			if outcome := cmp.Or(t.Attribute("outcome"), "Completed"); trxStatus(outcome) == Failed {
				s.Incomplete = "the run's own outcome is " + outcome
			}
		}
		return nil
	})
}

func trxStatus(outcome string) Status {
	switch outcome {
	case "Passed", "Completed", "Warning", "PassedButRunAborted":
		return Passed
	case "NotExecuted", "Inconclusive", "NotRunnable", "Pending":
		return Skipped
	}
	return Failed
}
