package output_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xeipuuv/gojsonschema"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/forge/forgetest"
	"github.com/ownproof/ownproof/forge/output"
)

var failed = output.Outcome{Verdict: checks.Error, Stops: true, Problem: forgetest.Hostile, Hint: forgetest.Hostile}

// live renders Markdown as the forges do, and returns what is left outside code spans and our own tags.
func live(markdown string) string {
	var page bytes.Buffer
	_ = goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe())).Convert([]byte(markdown), &page)
	return html.UnescapeString(ours.ReplaceAllString(page.String(), " "))
}

var (
	ours   = regexp.MustCompile(`<code>[^<]*</code>|</?(h3|ul|li|p|details|summary|sub)>|<strong>(Newly allows:|Risk:|Tests:|Ownership:|Dependencies:|Accepted:|Note:|Cause:|Next:|To unblock|Findings|block)</strong>`)
	active = regexp.MustCompile("[<@#!$`\\[]|GH-2|:tada:|www\\.|(?m)^/")
)

func TestTextFromTheChangeStaysText(t *testing.T) {
	for _, outcome := range []output.Outcome{forgetest.Blocked(12, forgetest.Hostile), failed} {
		if page := outcome.Markdown(); active.MatchString(live(page)) || !strings.Contains(page, "@octocat") {
			t.Fatalf("%s\nrenders as\n%s", page, live(page))
		}
	}
	pieces := append(strings.Fields(forgetest.Hostile), "`", "``", " ", "  ", "\n", "\r", "\\", "(", ")", ".", ":", "word", "_", "~~", "|", "&#64;", "</details>", "\u2028", "\u00a0", "\"", "1.")
	checkstest.Property(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 10).Draw(t, "text"), "")
		if page := forgetest.Blocked(1, text).Markdown(); active.MatchString(live(page)) || strings.Contains(page, "\n/") {
			t.Fatalf("%s\nrenders as\n%s", page, live(page))
		}
	})
}

func TestTheSummaryFitsAndCountsWhatItLeavesOut(t *testing.T) {
	page := forgetest.Blocked(3000, strings.Repeat("`@ ", 3000)).Markdown()
	if len(page) > output.MaxMarkdown || !strings.Contains(page, "3000 blocking") || !strings.Contains(page, "more, in the JSON report") ||
		strings.Count(page, "<details>") != strings.Count(page, "</details>") {
		t.Errorf("%d bytes:\n%.2000s", len(page), page)
	}
}

func TestSARIFFollowsItsSchema(t *testing.T) {
	schema, err := os.ReadFile(filepath.Join(checkstest.Corpus(t, "schemas"), "sarif-schema-2.1.0.json"))
	if err != nil {
		t.Fatal(err)
	}
	for _, outcome := range []output.Outcome{forgetest.Blocked(3, forgetest.Hostile), {Verdict: checks.Pass, Report: &checks.Report{}}, failed} {
		data, err := outcome.SARIF(func(checks.RuleID) (checks.Rule, bool) { return checks.Rule{}, false })
		if err != nil {
			t.Fatal(err)
		}
		result, err := gojsonschema.Validate(gojsonschema.NewBytesLoader(schema), gojsonschema.NewBytesLoader(data))
		if err != nil || !result.Valid() {
			t.Errorf("%v %v\n%s", err, result, data)
		}
		if bytes.Contains(data, []byte(`"results"`)) != (outcome.Report != nil) {
			t.Errorf("results have to be there exactly when the change was checked:\n%s", data)
		}
	}
}

func TestGitLabKeepsEveryFinding(t *testing.T) {
	outcome := forgetest.Blocked(3, forgetest.Hostile+"\x00\xff")
	again := outcome.Report.Findings[1]
	again.Line = 9
	outcome.Report.Findings = append(outcome.Report.Findings, again)

	for _, test := range []struct {
		outcome       output.Outcome
		issues, cases int
	}{{outcome, 4, 5}, {failed, 1, 1}} {
		var issues []struct {
			Fingerprint string
			Location    struct{ Lines struct{ Begin int } }
		}
		var suite struct {
			Cases []struct {
				Name    string    `xml:"name,attr"`
				Failure *struct{} `xml:"failure"`
				Error   *struct{} `xml:"error"`
			} `xml:"testcase"`
		}
		quality, _ := test.outcome.CodeQuality()
		junit, _ := test.outcome.JUnit()
		if json.Unmarshal(quality, &issues) != nil || xml.Unmarshal(junit, &suite) != nil {
			t.Fatalf("unreadable:\n%s\n%s", quality, junit)
		}
		fingerprints, names := map[string]bool{}, map[string]bool{}
		for _, issue := range issues {
			if issue.Location.Lines.Begin > 0 {
				fingerprints[issue.Fingerprint] = true
			}
		}
		for _, c := range suite.Cases {
			if c.Failure != nil || c.Error != nil {
				names[c.Name] = true
			}
		}
		if len(fingerprints) != test.issues || len(names) != test.cases {
			t.Errorf("%d issues and %d failed cases:\n%s\n%s", len(fingerprints), len(names), quality, junit)
		}
	}
}

func TestTheSummarySaysEachPowerOnce(t *testing.T) {
	grant := checks.CapabilityChange{Summary: "may now start a server"}
	page := output.Outcome{Verdict: checks.Pass, Report: &checks.Report{
		Capabilities: checks.CapabilityDiff{Added: []checks.CapabilityChange{grant, {Summary: "may now fetch"}, grant}},
		Observed:     []checks.Capability{{Kind: checks.CloudMutate, Undeclared: true}, {Kind: checks.GitRead}},
	}}.Markdown()
	if strings.Count(page, grant.Summary) != 1 || !strings.Contains(page, "cloud.mutate") || strings.Contains(page, "git.read") {
		t.Error(page)
	}
}
