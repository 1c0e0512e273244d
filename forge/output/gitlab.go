package output

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"strconv"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

type qualityIssue struct {
	Description string        `json:"description"`
	CheckName   checks.RuleID `json:"check_name"`
	Fingerprint string        `json:"fingerprint"`
	Severity    string        `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

// CodeQuality is the outcome as a GitLab Code Quality report.
func (o Outcome) CodeQuality() ([]byte, error) {
	issues, seen := []qualityIssue{}, map[checks.Fingerprint]int{}
	open := o.Marks()
	if o.Report == nil {
		// An empty report would show as "no issues".
		rule := checks.Rule{ID: "ownproof", Severity: checks.Critical}
		open = []checks.Finding{rule.Finding("", 0, "Could not check: "+o.Problem)}
	}
	for _, f := range open {
		issue := qualityIssue{Description: Sentence(f), CheckName: f.Rule, Fingerprint: string(f.Fingerprint)}
		// GitLab merges equal fingerprints, and one value can stand on several lines.
		if seen[f.Fingerprint]++; seen[f.Fingerprint] > 1 {
			issue.Fingerprint += "-" + strconv.Itoa(seen[f.Fingerprint])
		}
		issue.Severity = [...]string{"info", "minor", "minor", "major", "critical"}[max(f.Severity.Rank(), 0)]
		if f.Effect == checks.EffectBlock {
			issue.Severity = "blocker"
		}
		issue.Location.Path = anchor(f)
		issue.Location.Lines.Begin, _ = Lines(f)
		issues = append(issues, issue)
	}
	return json.MarshalIndent(issues, "", " ")
}

type junitText struct {
	Message string `xml:"message,attr"`
	Body    string `xml:",chardata"`
}

type junitCase struct {
	Class   string     `xml:"classname,attr"`
	Name    string     `xml:"name,attr"`
	File    string     `xml:"file,attr,omitempty"`
	Failure *junitText `xml:"failure"`
	Error   *junitText `xml:"error"`
	Skipped *junitText `xml:"skipped"`
}

// JUnit is the outcome as a test report: the verdict, then a case for each
// finding, failed if it stops the change and skipped if it only warns.
func (o Outcome) JUnit() ([]byte, error) {
	suite := struct {
		XMLName  xml.Name    `xml:"testsuite"`
		Name     string      `xml:"name,attr"`
		Tests    int         `xml:"tests,attr"`
		Failures int         `xml:"failures,attr"`
		Errors   int         `xml:"errors,attr"`
		Skipped  int         `xml:"skipped,attr"`
		Cases    []junitCase `xml:"testcase"`
	}{Name: "Ownproof", Cases: []junitCase{{Class: "ownproof", Name: "verdict"}}}
	if o.Report == nil {
		suite.Errors, suite.Cases[0].Error = 1, &junitText{o.Title(), text.Visible(o.Problem) + "\nNext: " + text.Visible(o.Hint)}
	} else if o.Stops || o.Verdict.AtLeast(checks.NeedsApproval) {
		body := o.Title()
		for _, next := range o.Report.Next {
			body += "\nNext: " + text.Visible(next)
		}
		suite.Failures, suite.Cases[0].Failure = 1, &junitText{o.Title(), body}
	}
	open := o.Open()
	for _, f := range open[:min(len(open), maxResults)] {
		// Of cases with one name, GitLab keeps only the first.
		name := fmt.Sprintf("%s %s [%.8s]", f.Name, text.Visible(render.Place(f)), f.Fingerprint)
		c, detail := junitCase{Class: string(f.Rule), Name: name, File: text.Visible(f.Path)}, &junitText{text.Clip(Sentence(f), maxText), text.Clip(Detail(f), 3000)}
		if Stopping(f) {
			c.Failure = detail
			suite.Failures++
		} else {
			c.Skipped = detail
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Tests = len(suite.Cases)
	data, err := xml.MarshalIndent(suite, "", " ")
	return append([]byte(xml.Header), data...), err
}
