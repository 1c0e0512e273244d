package output

import (
	"encoding/json"
	"net/url"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/internal/version"
)

// Both forges keep 5,000 results of a run; GitLab refuses longer messages.
const (
	maxResults      = 5000
	maxSARIFMessage = 1024
)

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID         checks.RuleID `json:"id"`
	Name       string        `json:"name"`
	Short      sarifText     `json:"shortDescription"`
	Full       sarifText     `json:"fullDescription"`
	Help       sarifText     `json:"help"`
	Properties struct {
		Tags     []string `json:"tags"`
		Severity string   `json:"security-severity"`
	} `json:"properties"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			Start int `json:"startLine"`
			End   int `json:"endLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

type sarifSuppression struct {
	Kind          string `json:"kind"`
	Justification string `json:"justification"`
}

type sarifResult struct {
	RuleID       checks.RuleID    `json:"ruleId"`
	RuleIndex    int              `json:"ruleIndex"`
	Level        string           `json:"level"`
	Message      sarifText        `json:"message"`
	Locations    [1]sarifLocation `json:"locations"`
	Fingerprints struct {
		Own checks.Fingerprint `json:"ownproof/v1"`
	} `json:"partialFingerprints"`
	Suppressions []sarifSuppression `json:"suppressions,omitempty"`
}

type sarifNotice struct {
	Level   string    `json:"level"`
	Message sarifText `json:"message"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations [1]struct {
		Successful bool          `json:"executionSuccessful"`
		Notices    []sarifNotice `json:"toolExecutionNotifications,omitempty"`
	} `json:"invocations"`
	// Results is absent, not empty, when nothing was checked: an empty list would close every alert.
	Results []sarifResult `json:"results,omitzero"`
}

// SARIF is the outcome as SARIF 2.1.0. Describe returns a rule's declaration.
func (o Outcome) SARIF(describe func(checks.RuleID) (checks.Rule, bool)) ([]byte, error) {
	var run sarifRun
	driver, invocation := &run.Tool.Driver, &run.Invocations[0]
	driver.Name, driver.Version, driver.Rules = "Ownproof", version.Number, []sarifRule{}
	findings := o.Open()
	if invocation.Successful = o.Report != nil; invocation.Successful {
		run.Results = []sarifResult{}
		for _, f := range o.Report.Findings {
			if f.Waiver != nil && f.Effect == checks.EffectAllow {
				findings = append(findings, f)
			}
		}
	} else {
		invocation.Notices = []sarifNotice{{"error", sarifText{o.Problem}}}
	}
	if len(findings) > maxResults {
		invocation.Notices = []sarifNotice{{"warning", sarifText{text.Count(len(findings)-maxResults, "milder finding") + " left out; the JSON report has all."}}}
		findings = findings[:maxResults]
	}
	for _, f := range findings {
		index := slices.IndexFunc(driver.Rules, func(r sarifRule) bool { return r.ID == f.Rule })
		if index < 0 {
			rule, known := describe(f.Rule)
			if !known {
				rule = checks.Rule{ID: f.Rule, Name: f.Name, Severity: f.Severity, Summary: f.Name, Why: f.Why, Fix: f.Fix}
			}
			index, driver.Rules = len(driver.Rules), append(driver.Rules, newSARIFRule(rule))
		}
		run.Results = append(run.Results, newSARIFResult(f, index))
	}
	return json.MarshalIndent(struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}{"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json", "2.1.0", []sarifRun{run}}, "", " ")
}

func newSARIFRule(rule checks.Rule) sarifRule {
	out := sarifRule{ID: rule.ID, Name: rule.Name, Short: sarifText{rule.Summary}, Full: sarifText{rule.Why}, Help: sarifText{rule.Fix}}
	out.Properties.Tags = []string{"security"}
	out.Properties.Severity = [...]string{"0.1", "2.0", "5.5", "8.0", "9.5"}[max(rule.Severity.Rank(), 0)]
	return out
}

func newSARIFResult(f checks.Finding, ruleIndex int) sarifResult {
	result := sarifResult{RuleID: f.Rule, RuleIndex: ruleIndex, Level: "warning"}
	// Square brackets make links in a SARIF message, and braces placeholders.
	result.Message.Text = sarifEscape(text.Clip(Sentence(f), maxSARIFMessage))
	result.Fingerprints.Own = f.Fingerprint
	if Stopping(f) {
		result.Level = "error"
	} else if f.Effect == checks.EffectAllow {
		result.Level, result.Suppressions = "note", []sarifSuppression{{"external", f.Waiver.Reason}}
	}
	at := &result.Locations[0].Physical
	at.Artifact.URI = (&url.URL{Path: anchor(f)}).String()
	at.Region.Start, at.Region.End = Lines(f)
	return result
}

func sarifEscape(s string) string {
	out := make([]byte, 0, len(s))
	for _, c := range []byte(s) {
		switch c {
		case '[', ']':
			out = append(out, '\\')
		case '{', '}':
			out = append(out, c)
		}
		out = append(out, c)
	}
	return string(out)
}
