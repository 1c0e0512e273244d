package ownership_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/checks/ownership/ownershiptest"
)

func sampleBrief() *ownership.Brief {
	return must(ownership.NewBrief(sampleSubject(checkstest.Tree{"auth/store.go": "package auth\n", "auth/session_test.go": "Authorize(lapsed)\n"})))
}

func read(t *testing.T, brief *ownership.Brief, response string) ([]ownership.Question, string) {
	t.Helper()
	questions, problems, err := brief.Read([]byte(response), func(checks.Digest) bool { return false })
	if err != nil || (len(questions) == 0) == (len(problems) == 0) {
		t.Fatalf("%d questions, %d problems, error %v", len(questions), len(problems), err)
	}
	return questions, strings.Trim(fmt.Sprint(problems), "[]")
}

func TestAResponseAsItIsReallySaved(t *testing.T) {
	brief := sampleBrief()
	clean := ownershiptest.Response(brief.ID, ownershiptest.Questions())
	for name, response := range map[string]string{
		"clean":          clean,
		"fenced":         "```json\n" + clean + "\n```\n",
		"talk and fence": "Here are the {five} questions [as asked]:\n\n```\n" + clean + "\n```\nSay {more} if needed.",
		"talk":           "Sure [1]!\n" + clean + "\nDone [2].",
		"Windows":        "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"PowerShell":     must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"comments":       "// quiz\n" + strings.Replace(clean, "\n  ]", ",\n  ]", 1),
		"US spelling":    strings.NewReplacer("behaviour", "Behavior", "blast_radius", "blast radius", "H1", "h1").Replace(clean),
	} {
		if questions, problems := read(t, brief, response); len(questions) != 5 || questions[0].Correct != ownershiptest.Questions()[0].Correct {
			t.Errorf("%s: %s", name, problems)
		}
	}
	if !json.Valid(brief.Schema()) {
		t.Errorf("the schema is not JSON: %s", brief.Schema())
	}
}

func TestValidation(t *testing.T) {
	type set = []ownershiptest.Question
	wrong := func(option string) func(set) { return func(q set) { q[0].Wrong[1] = option } }
	hint := func(hint string) func(set) { return func(q set) { q[0].Hint = hint } }
	each := func(edit func(*ownershiptest.Question)) func(set) {
		return func(questions set) {
			for i := range questions {
				edit(&questions[i])
			}
		}
	}
	brief := sampleBrief()
	for name, c := range map[string]struct {
		edit func(set)
		want string // empty if the response is sound
	}{
		"ordinary words":    {wrong("The browser's tests pass on the latest version of Node.js"), ""},
		"real files":        {wrong("It asks store.go, then auth/session_test.go"), ""},
		"example paths":     {wrong("It serves /etc/x.py, ../y.js or https://example.com/z.js"), ""},
		"close options":     {func(q set) { q[0].Correct, q[0].Wrong = "`a < b`", []string{"`a <= b`", "`a > b`", "`a >= b`"} }, ""},
		"quote with margin": {func(q set) { q[0].Quote = "    9 +     if session.Expired() {" }, ""},
		"plain hint":        {hint("Look at what can return before the check."), ""},
		"removed line":      {func(q set) { q[0].Quote = "store.Find(token)" }, ""},

		"three options":  {func(q set) { q[0].Wrong = q[0].Wrong[:2] }, `Question 1: "wrong" must be a list of exactly 3`},
		"same option":    {wrong("it revokes the session and returns ErrExpired."), "is there twice"},
		"no hint":        {hint(" "), `"hint" must be a string`},
		"generic hint":   {hint("Look at the code carefully."), "the hint is generic"},
		"hint is answer": {hint("It revokes the session and returns ErrExpired, as you see."), "the hint repeats"},
		"hint is letter": {hint("For `Expired`, pick option B."), "says which option"},
		"no such hunk":   {func(q set) { q[1].Hunk = "H9" }, `Question 2: "hunk" is "H9"`},
		"context quote":  {func(q set) { q[0].Quote = "ErrUnauthorized" }, "no added or removed line"},
		"other hunk":     {func(q set) { q[0].Quote = "Authorize(lapsed)" }, "it is in H2"},
		"unknown path":   {wrong("It calls into auth/refresh.go"), `no file "auth/refresh.go"`},
		"by position":    {wrong("All of the above"), "order of the options"},
		"filler":         {wrong("It is safe because the AI wrote it"), "is filler"},
		"generic": {func(q set) {
			q[0].Question, q[0].Correct = "What does this change do?", "It improves the quality overall"
		}, "would fit any change"},
		"repeated":       {func(q set) { q[3].Question = strings.ToUpper(q[0].Question) }, "also in question 1"},
		"long answer":    {func(q set) { q[0].Correct += ", so that the caller can send the person to sign in again" }, "gives it away"},
		"always longest": {each(func(q *ownershiptest.Question) { q.Correct += " in the end" }), "longest in questions 1, 2, 3, 4, 5"},
		"one topic":      {each(func(q *ownershiptest.Question) { q.Topic = "intent" }), "at least 3 topics"},
		"only tests":     {each(func(q *ownershiptest.Question) { q.Hunk, q.Quote = "H2", "Authorize" }), "No question is about auth/session.go"},
	} {
		questions := ownershiptest.Questions()
		c.edit(questions)
		if _, got := read(t, brief, ownershiptest.Response(brief.ID, questions)); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	brief, questions := sampleBrief(), ownershiptest.Questions()[:4]
	questions[0].Topic, questions[1].Hint, questions[3].Wrong[0] = "style", "", "None of the above"
	_, got := read(t, brief, ownershiptest.Response(brief.ID, questions))
	for _, want := range []string{"has 4; write exactly 5", `Question 1: "topic"`, `Question 2: "hint"`, "Question 4: the option"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in %s", want, got)
		}
	}
}

func TestWholeResponsesThatAreRefused(t *testing.T) {
	for want, response := range map[string]string{
		"for another diff":  ownershiptest.Response("0123456789ab", ownershiptest.Questions()),
		"line 3":            "```json\n{\n\"quiz\" 1}\n```",
		"must be an object": "[]",
		"limit of 256 KB":   strings.Repeat(" ", ownership.MaxResponseSize+1),
	} {
		if _, got := read(t, sampleBrief(), response); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASecretInAQuestionIsDropped(t *testing.T) {
	brief, questions := sampleBrief(), ownershiptest.Questions()
	questions[0].Question += " Take " + fakeToken() + "."
	questions[0].Quote += "\n" + fakeToken()
	if got, problems := read(t, brief, ownershiptest.Response(brief.ID, questions)); problems != "" || strings.Contains(fmt.Sprint(got), fakeToken()) {
		t.Errorf("got %v, problems %q", got, problems)
	}
}

func FuzzRead(f *testing.F) {
	brief := sampleBrief()
	f.Add("```\n" + ownershiptest.Response(brief.ID, ownershiptest.Questions()) + "\n```")
	f.Add(`{"questions": [1, {"wrong": [null, {}], "hunk": "H1"}]}`)
	f.Fuzz(func(t *testing.T, response string) {
		questions, _ := read(t, brief, response)
		for _, q := range questions {
			if q.Correct == "" || len(q.Wrong) != 3 || len(brief.Excerpt(q.Hunk, q.Quote).Lines) == 0 {
				t.Errorf("accepted %+v", q)
			}
		}
	})
}
