package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

// ownResult is where a change stands with the ownership gate, and what moves it on.
type ownResult struct {
	Ownership checks.Ownership    `json:"ownership"`
	Problems  []ownership.Problem `json:"problems,omitempty"`
	URL       string              `json:"url,omitempty"`
	Hint      string              `json:"hint,omitempty"`
	Next      []string            `json:"next"`
	Notes     []string            `json:"notes,omitempty"`

	Quiz           string               `json:"quiz,omitempty"`
	QuestionCount  int                  `json:"question_count,omitempty"`
	PromptPath     string               `json:"prompt_path,omitempty"`
	ResponsePath   string               `json:"response_path,omitempty"`
	Omitted        []ownership.Omission `json:"omitted,omitempty"`
	Target         string               `json:"target"`
	Risk           checks.Risk          `json:"risk"`
	ResponseSchema json.RawMessage      `json:"response_schema,omitempty"`
}

// reply has the verdict of the ownership findings alone. Whether an agent may push depends on all of them.
func (o *own) reply() (cli.Reply, error) {
	report, r := o.judged.Report, &o.result
	advice := advice{Gate: o.m.Gate, request: o.request}
	advice.fit(report)
	r.Ownership, r.Risk, r.Target, r.Notes = report.Ownership, report.Risk, report.Target, report.Notes
	r.Next = append([]string{}, report.Next...)
	if !o.worktree && o.request.Head == "" && uncommitted(o.m.Repo) {
		r.Notes = append(r.Notes, "uncommitted work is not covered: commit it first, or use --worktree")
	}
	verdict := checks.Pass
	for _, f := range report.Findings {
		if f.Rule.Family() == checks.FamilyOwn {
			verdict = verdict.Worse(f.Effect.Verdict())
		}
	}
	var err error
	switch {
	case o.quiz != nil && (verdict != checks.Pass || o.response != ""):
		err = o.describeQuiz()
	case !r.Ownership.AgentMayPushMergeRequest:
		r.Hint = "Something other than ownership blocks this change; `" + advice.command("ownproof check", report.Head) + "` says what."
	}
	if err == nil && r.Problems != nil {
		return cli.Say(checks.Invalid, r, nil), checks.Failf(checks.Invalid, "mend all of them and run the same command again; the prompt is at "+r.PromptPath,
			"the response has %s:%s", text.Count(len(r.Problems), "problem"), ownership.List(r.Problems))
	}
	return cli.Say(verdict, r, r.print), err
}

func (o *own) describeQuiz() (err error) {
	q, r := o.quiz, &o.result
	stated := r.Ownership.Status == checks.OwnershipStated
	status := func(status checks.OwnershipStatus) {
		if !stated {
			r.Ownership.Status = status
		}
	}
	if failures := q.Failures(); failures > 0 {
		r.Ownership.Attempts += failures
		r.Ownership.AttemptSummary = fmt.Sprintf("Not passed after %s.", text.Count(failures, "attempt"))
	}
	r.Quiz, r.QuestionCount, r.Omitted = q.Brief.ID, q.Questions(), q.Brief.Omitted
	switch {
	case q.LacksPasskey:
		status(checks.OwnershipTooWeak)
		r.Hint = "At this risk only a passkey-backed record counts. The person has to enrol a passkey, and have that merged, first."
		r.Next = []string{"ownproof signer passkey"}
	case o.statement && stated:
		r.Hint, r.Next = "A maintainer has to approve the statement. Passing the quiz makes that unnecessary.", []string{"git push"}
	case o.statement:
		r.Hint, r.Next = "No statement was recorded.", o.commandLine("--statement")
	case q.Questions() > 0 && r.Problems == nil:
		status(checks.OwnershipNeedsAnswers)
		switch {
		case r.URL != "":
			r.Hint, r.Next = "Send the person the url now, in a message. Then wait for their answers.", o.commandLine("--wait")
		case q.IsOpen():
			r.Hint, r.Next = "The quiz is open. Wait for the person's answers; --detach gives a new link.", o.commandLine("--wait")
		case o.person:
			r.Hint, r.Next = "The questions are stored for when you are ready.", o.commandLine()
		default:
			r.Hint, r.Next = "The questions are stored. Open the quiz for the person to answer.", o.commandLine("--detach")
		}
	default:
		if status(checks.OwnershipNeedsQuestions); q.Spent() {
			status(checks.OwnershipFailed)
		}
		r.QuestionCount, r.ResponseSchema = q.Brief.Questions, q.Brief.Schema()
		r.PromptPath, r.ResponsePath, err = q.WritePrompt()
		r.Hint = "Read the prompt, write the JSON that it asks for to the response path, then run the next command."
		r.Next = o.commandLine("--llm-response", r.ResponsePath, "--detach")
		if o.person {
			r.Hint = "Ask your coding agent to run `ownproof own`, or give the prompt to any LLM and save its reply as the response.\n" +
				"To have that done for you, set preset = \"claude\", \"codex\" or \"gemini\" under [questions] in " +
				filepath.Join(o.m.User.Dir, "config.toml") + ".\nWith no LLM at hand, run `" + o.commandLine("--statement")[0] + "`."
			r.Next = o.commandLine("--llm-response", r.ResponsePath)
		}
		if stated {
			r.Hint = "Push, and ask a maintainer to approve the statement. Passing the quiz makes that unnecessary."
		}
	}
	return err
}

func (o *own) commandLine(more ...string) []string {
	words := slices.Concat([]string{"ownproof", "own"}, o.sameQuiz(), more)
	if o.env.JSON {
		words = slices.Insert(words, 2, "--json")
	}
	return []string{shellLine(words)}
}

func (r *ownResult) print(p *render.Printer) {
	p.Risk(r.Risk, 3)
	p.Row("ownership", render.Ownership(r.Ownership))
	for _, row := range [][2]string{{"prompt", r.PromptPath}, {"response", r.ResponsePath}, {"url", r.URL}} {
		if row[1] != "" {
			p.Row(row[0], row[1])
		}
	}
	for _, note := range r.Notes {
		p.Row("note", note)
	}
	if r.Hint != "" {
		p.Blank()
		p.Block("", r.Hint)
	}
	p.Next(r.Next...)
}
