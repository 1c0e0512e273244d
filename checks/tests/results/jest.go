package results

import (
	"encoding/json"
	"strings"

	"github.com/ownproof/ownproof/checks/tests/stream"
)

// readJest reads `jest --json`, the one report that Jest writes without a plugin.
func (s *Summary) readJest(r *stream.Reader) error {
	d := json.NewDecoder(r)
	return stream.Members(d, func(key string) error {
		switch key {
		case "testResults":
			return stream.Items(d, func() error { return s.readJestFile(d) })
		case "wasInterrupted":
			var interrupted bool
			err := d.Decode(&interrupted)
			if interrupted {
				s.Incomplete = "the run was interrupted"
			}
			return err
		}
		return stream.Skip(d)
	})
}

func (s *Summary) readJestFile(d *json.Decoder) error {
	var file struct {
		Name, Status, Message string
		AssertionResults      []struct {
			Title, Status   string
			FailureMessages []string
			Invocations     int
		}
	}
	if err := d.Decode(&file); err != nil {
		return err
	}
	if file.Status == "failed" && len(file.AssertionResults) == 0 {
		s.add(Case{Group: file.Name, Name: file.Name, Status: Failed, Detail: addDetail("", file.Message), Unloaded: true})
	} else if file.Status == "failed" {
		s.GroupFailed = true
	}
	for _, result := range file.AssertionResults {
		c := Case{Group: file.Name, Name: result.Title, Status: Skipped}
		switch result.Status {
		case "passed":
			c.Status = Passed
			if result.Invocations > 1 {
				s.Flaky++
			}
		case "failed":
			c.Status, c.Detail = Failed, addDetail("", strings.Join(result.FailureMessages, "\n"))
		}
		s.add(c)
	}
	return nil
}
