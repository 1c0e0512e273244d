// Package quiz meets the person behind a change: it keeps the questions between
// runs, holds the quiz in a browser or a terminal, and talks to passkeys.
package quiz

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/ledger/store"
)

// Desk is what this machine and its user bring to a quiz.
type Desk struct {
	StateDir string
	Ledger   *store.Ledger
	// Passkeys are the user's, on the default branch. If there are any, a record needs one.
	Passkeys []checks.Passkey
	// LacksPasskey is set when the rules demand one and the user has none, so that no record of theirs would count.
	LacksPasskey bool
	// Keep stores a record as this user's claim.
	Keep func(checks.OwnershipRecord) error
	// Target names what the change is for, for the person to read.
	Target string
}

// Quiz is the quiz on the files of one change that need an owner.
type Quiz struct {
	Desk
	Brief *ownership.Brief

	change  *checks.Change
	folder  folder
	history history
	paper   *paper // nil until there are questions
}

// Open prepares the quiz on a subject, with any questions that are stored for it. It writes nothing.
func Open(desk Desk, subject ownership.Subject) (*Quiz, error) {
	q := &Quiz{Desk: desk, change: subject.Change}
	err := q.recall()
	if err != nil {
		return nil, err
	}
	subject.Owned = q.history.owned()
	if q.Brief, err = ownership.NewBrief(subject); err != nil {
		return nil, err
	}
	q.folder = folder(filepath.Join(desk.StateDir, "quiz", q.Brief.ID))
	if q.paper, err = q.folder.readPaper(); err != nil {
		return nil, err
	}
	if q.paper != nil && (q.left() == 0 || subject.Exactly && len(q.paper.Questions) != subject.Questions) {
		q.paper = nil
	}
	return q, nil
}

func (q *Quiz) recall() error {
	return q.Ledger.View(func(tx *store.Tx) (err error) {
		q.history, err = readHistory(tx)
		return err
	})
}

func (q *Quiz) left() int { return q.history.left(len(q.paper.Questions), q.paper.digests()...) }

// Questions is how many validated questions are waiting for answers; 0 until [Quiz.Accept] has taken some.
func (q *Quiz) Questions() int {
	if q.paper == nil {
		return 0
	}
	return len(q.paper.Questions)
}

// Failures counts the failed attempts at these files, over all runs and sets of questions.
func (q *Quiz) Failures() int { return q.history.failures(q.Brief.Files) }

// Spent reports whether the latest questions on these files were failed until no attempt was left.
func (q *Quiz) Spent() bool { return q.paper == nil && q.history.spent(q.Brief.Files) }

// WritePrompt saves the prompt, and returns its path and the one to which the response should be written.
func (q *Quiz) WritePrompt() (prompt, response string, err error) {
	return q.folder.promptPath(), q.folder.responsePath(), q.folder.writePrompt(q.Brief.Prompt())
}

// Accept stores the questions of a response, or returns all its problems.
func (q *Quiz) Accept(response []byte) ([]ownership.Problem, error) {
	questions, problems, err := q.Brief.Read(response, func(question checks.Digest) bool {
		return q.history.left(q.Brief.Questions, question) == 0
	})
	if err != nil || problems != nil {
		return problems, err
	}
	q.paper = newPaper(questions)
	return nil, q.folder.writePaper(q.paper)
}

// errGone ends a sitting whose questions another process has used up, passed or replaced.
var errGone = errors.New("the quiz was finished or replaced elsewhere")

// Hold puts the stored questions to the person until they pass, have no attempt left, give up or
// run out of time. Only a pass keeps a record; the other endings are no error.
func (q *Quiz) Hold(ctx context.Context, venue Venue) (passed bool, err error) {
	release, err := q.folder.markOpen()
	if err != nil {
		return false, err
	}
	defer release()
	err = venue.sit(ctx, func(ctx context.Context, s *sitting) (screen, error) {
		last, err := q.examine(ctx, s)
		passed = err == nil && last.Kind == doneScreen
		return last, err
	})
	if errors.Is(err, errGone) {
		q.paper, err = q.folder.readPaper()
		return false, errors.Join(err, q.recall())
	}
	return passed, venue.excuse(err)
}

func (q *Quiz) examine(ctx context.Context, s *sitting) (screen, error) {
	shown := q.screen(quizScreen, "Do you own this change?", fmt.Sprintf(
		"Answer %s about the code. Every answer has to be right, and you have %s, so take your time and use the hints.",
		text.Count(q.Questions(), "question"), text.Count(q.left(), "attempt")))
	shown.Questions = q.paper.view(q.Brief)
	for {
		watched, stop := q.folder.watch(ctx, q.paper)
		r, err := s.ask(watched, shown)
		stop()
		if err != nil {
			return screen{}, err
		}
		seal, complete := q.paper.seal(r.Answers)
		if !complete {
			shown.Notice = "Choose one option for each question."
			continue
		}
		if err := q.charge(seal == q.paper.Seal); err != nil {
			return screen{}, err
		}
		switch left := q.left(); {
		case seal == q.paper.Seal:
			return q.pass(ctx, s)
		case left == 0:
			q.finish()
			return screen{
				Kind: stoppedScreen, Title: "No attempts left on these questions",
				Lead: "Read the change again, or ask your agent to explain it. Then ask for new questions with `ownproof own`.",
			}, nil
		default:
			// Neither which answers were wrong nor how many: either would let the options be tried one by one.
			shown.Notice = fmt.Sprintf("Attempt %d failed: at least one answer is wrong. %s left on these questions.",
				q.Failures(), text.Count(left, "attempt"))
		}
	}
}

// charge records a wrong attempt before the person learns of it. Right or wrong,
// the attempt is void if another process has meanwhile used the last one.
func (q *Quiz) charge(right bool) error {
	return q.Ledger.Update(func(tx *store.Tx) (err error) {
		if q.history, err = readHistory(tx); err != nil {
			return err
		} else if q.left() == 0 {
			return errGone
		} else if right {
			return nil
		}
		failed := attempt{Files: q.Brief.Files, Questions: q.paper.digests()}
		q.history = append(history{failed}, q.history...)
		_, err = tx.Append(store.Entry{Kind: store.KindQuiz, Summary: "Failed the quiz on " + q.files(), Body: failed})
		return err
	})
}

func (q *Quiz) pass(ctx context.Context, s *sitting) (screen, error) {
	record := checks.OwnershipRecord{Method: checks.ByQuiz, Questions: q.Questions(), Attempts: q.Failures() + 1}
	if err := q.vouch(ctx, s, record, "All correct. Now confirm that it was you"); err != nil {
		return screen{}, err
	}
	passed := attempt{Passed: true, Files: q.Brief.Files, Questions: q.paper.digests(), Owned: map[string]ownership.Versions{}}
	for _, path := range q.Brief.Paths {
		file := q.change.File(path)
		passed.Owned[path] = ownership.Versions{Old: file.Old.ID, New: file.New.ID}
	}
	_, err := q.Ledger.Append(store.Entry{Kind: store.KindQuiz, Summary: "Passed the quiz on " + q.files(), Body: passed})
	q.finish()
	return screen{
		Kind: doneScreen, Title: "Passed after " + text.Count(record.Attempts, "attempt") + ".",
		Lead: "You now own the changes to " + q.files() + ". An edit reopens only the file that it touches. You can close this tab.",
	}, err
}

// vouch completes a record, has the person's passkey confirm it if they have one, and keeps it.
func (q *Quiz) vouch(ctx context.Context, s *sitting, record checks.OwnershipRecord, title string) (err error) {
	record.Files, record.Time = q.Brief.Files, time.Now().UTC().Truncate(time.Second)
	if len(q.Passkeys) > 0 {
		if record.Assertion, err = s.assert(ctx, q.Passkeys, Pledge{record.Digest(), title, q.Brief.Paths}); err != nil {
			return err
		}
	}
	return q.Keep(record)
}

func (q *Quiz) finish() {
	q.paper = nil
	q.folder.clear()
}

func (q *Quiz) files() string { return text.Count(len(q.Brief.Files), "file") }

func (q *Quiz) screen(kind screenKind, title, lead string) screen {
	return screen{
		Kind: kind, Title: title, Lead: lead, Change: viewChange(q.Brief),
		Context: text.Visible(text.Count(len(q.change.Files), "changed file") + " → " + q.Target),
	}
}

// TakeStatement shows the person the risky hunks, and keeps what they write about them.
func (q *Quiz) TakeStatement(ctx context.Context, venue Venue) (kept bool, err error) {
	const mostHunks = 8
	shown := q.screen(statementScreen, "Explain this change", "Read the riskiest hunks, then explain them in your own words. "+
		"A maintainer reads this, and it is published with the evidence.")
	shown.Hunks, shown.Prompt = q.Brief.Riskiest(mostHunks), "What does it do, what could go wrong, and how would you undo it?"
	err = venue.sit(ctx, func(ctx context.Context, s *sitting) (screen, error) {
		for {
			r, err := s.ask(ctx, shown)
			if err != nil {
				return screen{}, err
			}
			statement := secrets.Redact(strings.TrimSpace(strings.ToValidUTF8(r.Statement, "\ufffd")))
			if n := utf8.RuneCountInString(statement); n < ownership.MinStatement || n > ownership.MaxStatement {
				shown.Notice = fmt.Sprintf("That is %s. Write between %d and %d.", text.Count(n, "character"), ownership.MinStatement, ownership.MaxStatement)
				continue
			}
			record := checks.OwnershipRecord{Method: checks.ByStatement, Statement: statement}
			return screen{
				Kind: doneScreen, Title: "Statement recorded", Lead: "Push the branch, and ask a maintainer to approve it. You can close this tab.",
			}, q.vouch(ctx, s, record, "Confirm that this statement is yours")
		}
	})
	return err == nil, venue.excuse(err)
}
