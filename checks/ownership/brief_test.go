package ownership_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/checks/ownership/ownershiptest"
)

func subject(base, head checkstest.Tree, open ...string) ownership.Subject {
	return ownership.Subject{Change: checkstest.Change(base, head), Risk: riskOf(checks.High, open...), Open: open, Questions: 5}
}

func sampleSubject(more checkstest.Tree) ownership.Subject {
	return subject(checkstest.Tree{ownershiptest.Path: ownershiptest.Before},
		checkstest.Tree{ownershiptest.Path: ownershiptest.After}.With(more), ownershiptest.Path)
}

func fakeToken() string { return "glpat" + "-" + "Xk3vT9qLm2" + "Zr7BwN5cHd" }

func numbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format+"\n", i)
	}
	return b.String()
}

func TestPromptHoldsSourceAndNoSecret(t *testing.T) {
	key := "-----BEGIN RSA " + "PRIVATE KEY-----\n" + numbered("MIIEow"+"IBAAKCAQEAu1SU1LfVLPHCozMxH2Mo4lgOEePzNm0tRgeLezV6ffAt0g%02d", 24) +
		"-----END RSA " + "PRIVATE KEY-----"
	before := "KEY = '''" + key + "'''\nold = '" + fakeToken() + "'\n"
	after := "KEY = '''" + key + "'''\npassword = form.get_password\n# \x1b[2J\u202e\n"
	prompt := must(ownership.NewBrief(subject(checkstest.Tree{"app.py": before},
		checkstest.Tree{"app.py": after, "NOTES.md": "private notes\n", "test_app.py": "assert login()\n"}, "app.py"))).Prompt()
	for _, want := range []string{"+ password = form.get_password", "- old = '[redacted]'", `\x1b[2J\u202e`, "test_app.py (a test)", "rollback"} {
		if !strings.Contains(prompt, want) {
			t.Errorf("%q is not in:\n%s", want, prompt)
		}
	}
	for _, unwanted := range []string{fakeToken(), "MIIEow", "private notes", "\x1b", "\u202e"} {
		if strings.Contains(prompt, unwanted) {
			t.Errorf("%q is in:\n%s", unwanted, prompt)
		}
	}
}

func TestALargeChangeIsPickedByRisk(t *testing.T) {
	s := subject(checkstest.Tree{}, checkstest.Tree{
		"a.go": numbered("var filler%d = 1", 20_000) + "skipVerify = true\n", "b.go": "var small = 1\n",
	}, "a.go", "b.go")
	s.Risk.Reasons = []checks.RiskReason{{Points: 30, Path: "a.go", Line: 20_001, Message: "turns off TLS checks"}}
	brief := must(ownership.NewBrief(s))
	prompt := brief.Prompt()
	for _, want := range []string{"20001 + skipVerify = true", "var small", "Left out for length", "- a.go: "} {
		if !strings.Contains(prompt, want) {
			t.Errorf("%q is not in the prompt", want)
		}
	}
	if lines := brief.Riskiest(1)[0].Lines; len(prompt) > 60_000 || lines[len(lines)-1].New != 20_001 {
		t.Errorf("%d bytes, and the riskiest hunk starts at %d", len(prompt), lines[0].New)
	}
}

func TestAFollowUpAsksFewer(t *testing.T) {
	s := sampleSubject(nil)
	s.Risk = riskOf(checks.High, ownershiptest.Path, "owned.go")
	if got := must(ownership.NewBrief(s)); got.Questions != 2 || !got.FollowUp {
		t.Errorf("%d questions", got.Questions)
	}
	s.Exactly = true
	if got := must(ownership.NewBrief(s)); got.Questions != 5 {
		t.Errorf("%d questions, though five were asked for", got.Questions)
	}
}

func TestTheIDSurvivesARebaseAndNoEdit(t *testing.T) {
	id := func(above, after string) string {
		return must(ownership.NewBrief(subject(checkstest.Tree{"a.go": above + ownershiptest.Before}, checkstest.Tree{"a.go": above + after}, "a.go"))).ID
	}
	first := id("", ownershiptest.After)
	if moved := id("// Licence.\n\n", ownershiptest.After); moved != first {
		t.Error("moved lines changed the id")
	}
	if edited := id("", strings.Replace(ownershiptest.After, "ErrExpired", "nil", 1)); edited == first {
		t.Error("an edit kept the id")
	}
}

func TestExcerptsShowEachChangedLineOnce(t *testing.T) {
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b = \"é\"\n", "/* c\n", "d */\r\n", "\n", "e"}), 0, 150)
	checkstest.Property(t, func(t *rapid.T) {
		before, after := strings.Join(lines.Draw(t, "old"), ""), "first\n"+strings.Join(lines.Draw(t, "new"), "")
		s := subject(checkstest.Tree{"a.go": before}, checkstest.Tree{"a.go": after}, "a.go")
		edit, changed := must(s.Change.Files[0].Edit()), 0
		for _, e := range must(ownership.NewBrief(s)).Excerpts {
			for _, line := range e.Lines {
				if line.Old > 0 && line.Text() != strings.TrimSpace(edit.Old[line.Old-1]) || line.New > 0 && line.Text() != strings.TrimSpace(edit.New[line.New-1]) {
					t.Fatalf("%+v is not that line of the file", line)
				}
				if line.Kind != ownership.Context {
					changed++
				}
			}
		}
		for _, h := range edit.Hunks {
			changed -= h.OldEnd - h.OldStart + h.NewEnd - h.NewStart
		}
		if changed != 0 {
			t.Fatalf("off by %d lines", changed)
		}
	})
}
