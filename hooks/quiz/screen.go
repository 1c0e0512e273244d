package quiz

import (
	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/ledger/passkey"
)

type screenKind string

// The kinds of screen. assets/page.js draws each.
const (
	quizScreen      screenKind = "quiz"
	statementScreen screenKind = "statement"
	assertScreen    screenKind = "assert"
	enrolScreen     screenKind = "enrol"
	doneScreen      screenKind = "done"
	stoppedScreen   screenKind = "stopped"
)

// screen is all that a person is shown at one time, in a browser or a terminal.
type screen struct {
	Step    int        `json:"step"`
	Kind    screenKind `json:"kind"`
	Context string     `json:"context,omitempty"`
	Title   string     `json:"title"`
	Lead    string     `json:"lead"`
	Notice  string     `json:"notice,omitempty"` // why the last reply did not do
	Facts   []string   `json:"facts,omitempty"`

	Change    *changeView          `json:"change,omitempty"`
	Questions []questionView       `json:"questions,omitempty"`
	Hunks     []*ownership.Excerpt `json:"hunks,omitempty"`
	Prompt    string               `json:"prompt,omitempty"` // what the statement is to say
	Passkey   *ceremony            `json:"passkey,omitempty"`
}

func (s screen) final() bool { return s.Kind == doneScreen || s.Kind == stoppedScreen }

type changeView struct {
	Level   checks.Severity `json:"level"`
	Reasons []reasonView    `json:"reasons"`
	Files   []string        `json:"files"`
	Omitted string          `json:"omitted,omitempty"`
}

type reasonView struct {
	Message string `json:"message"`
	Place   string `json:"place,omitempty"`
}

type questionView struct {
	Topic   string            `json:"topic"`
	Text    string            `json:"text"`
	Hint    string            `json:"hint"`
	Options []string          `json:"options"`
	Hunk    ownership.Excerpt `json:"hunk"`
}

// ceremony is what the browser needs to talk to a passkey.
type ceremony struct {
	Party       string   `json:"party"`
	Challenge   string   `json:"challenge"`
	Credentials []string `json:"credentials"`
	User        string   `json:"user,omitempty"`
}

// reply is a person's answer to a screen.
type reply struct {
	Step         int                  `json:"step"`
	Cancel       bool                 `json:"cancel"`
	Answers      []int                `json:"answers"` // for each question, the chosen option, from 0
	Statement    string               `json:"statement"`
	Assertion    *checks.Assertion    `json:"assertion"`
	Registration passkey.Registration `json:"registration"`
}

func viewChange(brief *ownership.Brief) *changeView {
	const mostReasons = 5
	view := &changeView{Level: brief.Level, Reasons: []reasonView{}, Omitted: brief.OmittedSummary()}
	for _, reason := range brief.Reasons[:min(len(brief.Reasons), mostReasons)] {
		view.Reasons = append(view.Reasons, reasonView{text.Visible(reason.Message), ownership.Place(reason)})
	}
	if len(view.Reasons) == 0 {
		view.Reasons = []reasonView{{Message: "It is part of a change whose risk is " + string(brief.Level) + "."}}
	}
	for _, path := range brief.Paths {
		view.Files = append(view.Files, text.Visible(path))
	}
	return view
}
