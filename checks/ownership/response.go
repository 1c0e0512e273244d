package ownership

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/text"
)

// MaxResponseSize is the largest response that is read.
const MaxResponseSize = 256 << 10

// Question is one question as its writer gave it, and so holds the answer.
type Question struct {
	Topic      Topic
	Hunk       string
	Quote      string
	Text, Hint string
	Correct    string
	Wrong      []string
}

// Digest tells a question from others, whatever its case and spacing.
func (q Question) Digest() checks.Digest { return checks.Sum("question/v1", fold(q.Text)) }

// Problem is one thing to mend in a response.
type Problem struct {
	Question int    `json:"question,omitempty"` // from 1; 0 for the whole response
	Message  string `json:"message"`
}

func (p Problem) String() string {
	if p.Question == 0 {
		return p.Message
	}
	return fmt.Sprintf("Question %d: %s", p.Question, p.Message)
}

// List writes each problem as a list item, after a line break.
func List(problems []Problem) string {
	var list strings.Builder
	for _, problem := range problems {
		list.WriteString("\n- " + problem.String())
	}
	return list.String()
}

// review collects every problem of one response.
type review struct {
	*Brief
	problems []Problem
	number   int // of the question in hand
}

func (r *review) failf(format string, args ...any) {
	r.problems = append(r.problems, Problem{r.number, fmt.Sprintf(format, args...)})
}

// Read returns the questions of a response, or all its problems at once. Spent says
// whether a question has been failed too often to be asked again.
func (b *Brief) Read(response []byte, spent func(checks.Digest) bool) ([]Question, []Problem, error) {
	r := &review{Brief: b}
	questions := r.parse(response)
	unknown, err := b.unknownPaths(questions)
	if err != nil {
		return nil, nil, err
	}
	seen := map[string]int{}
	for i, q := range questions {
		r.number = i + 1
		r.checkAnchor(q)
		r.checkOptions(q)
		r.checkGiveaways(q)
		r.checkRepeats(q, seen)
		for _, path := range unknown[i] {
			r.failf("there is no file %q; name a file that exists, or start a made-up example with / or ./", path)
		}
		if spent(q.Digest()) {
			r.failf("every attempt at this question has been used; ask something else")
		}
	}
	r.number = 0
	r.checkSet(questions)
	if len(r.problems) > 0 {
		slices.SortStableFunc(r.problems, func(a, b Problem) int { return a.Question - b.Question })
		return nil, r.problems, nil
	}
	for i, q := range questions {
		// Keep the redacted lines themselves: the rest of a quote has not been checked for secrets.
		e, lines := b.find(q.Hunk), []string{}
		for _, at := range e.quoted(q.Quote) {
			lines = append(lines, e.Lines[at].Text())
		}
		questions[i].Quote = strings.Join(lines, "\n")
	}
	return questions, nil, nil
}

// unwrap drops a code fence and any talk around the JSON, but keeps the line numbers.
func unwrap(response []byte) []byte {
	from, to := 0, len(response)
	for at := 0; at < len(response); {
		line, _, _ := bytes.Cut(response[at:], []byte("\n"))
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("```")) && !bytes.ContainsAny(line, "{}") {
			if from > 0 {
				to = at
				break
			}
			from = at + len(line)
		}
		at += len(line) + 1
	}
	start, end := bytes.IndexByte(response[from:to], '{'), bytes.LastIndexByte(response[from:to], '}')
	if start < 0 || end < start {
		return response
	}
	return append(bytes.Repeat([]byte("\n"), bytes.Count(response[:from+start], []byte("\n"))), response[from+start:from+end+1]...)
}

func (r *review) parse(response []byte) []Question {
	if len(response) > MaxResponseSize {
		r.failf("The response is larger than the limit of %d KB; send only the JSON.", MaxResponseSize>>10)
		return nil
	}
	response = text.Decode(response)
	root, err := doc.JSON(response)
	if err != nil {
		root, err = doc.JSON(unwrap(response))
	}
	if err != nil {
		r.failf("The response is not valid JSON (%v); send one object with \"quiz\" and \"questions\", and escape quotes and backslashes in strings.", err)
		return nil
	}
	if root.Get("questions").Kind() != doc.List {
		r.failf(`The response must be an object like {"quiz": %q, "questions": [...]}.`, r.ID)
		return nil
	}
	switch id := root.Get("quiz").Text(); id {
	case r.ID:
	case "":
		r.failf(`"quiz" is missing; copy it from the prompt that you answered.`)
	default:
		r.failf("This response is for another diff (quiz %q); read the current prompt and write new questions.", text.Clip(id, 40))
		return nil
	}
	items := root.Get("questions").Items()
	if len(items) != r.Questions {
		r.failf(`"questions" has %d; write exactly %d.`, len(items), r.Questions)
	}
	questions := make([]Question, min(len(items), MaxQuestions))
	for i := range questions {
		r.number = i + 1
		questions[i] = r.parseQuestion(items[i])
	}
	return questions
}

func (r *review) parseQuestion(item *doc.Node) Question {
	if item.Kind() != doc.Map {
		r.failf("it must be an object with topic, hunk, quote, question, correct, wrong and hint")
		return Question{}
	}
	for _, twice := range item.Duplicates() {
		r.failf("%q is given twice; keep one", text.Clip(twice.Key, 40))
	}
	field := func(name string, limit int) string { return r.text(`"`+name+`"`, item.Get(name), limit) }
	spelling := strings.NewReplacer(" ", "_", "-", "_", "behavior", "behaviour")
	q := Question{
		Topic: Topic(spelling.Replace(strings.ToLower(field("topic", maxOption)))),
		Hunk:  strings.Trim(field("hunk", maxOption), "[]"),
		Quote: item.Get("quote").Text(),
		Text:  field("question", maxQuestion), Correct: field("correct", maxOption), Hint: field("hint", maxHint),
	}
	if q.Topic != "" && !slices.Contains(topicNames(), string(q.Topic)) {
		r.failf(`"topic" is %q; use one of %s`, q.Topic, strings.Join(topicNames(), ", "))
	}
	wrong := item.Get("wrong").Items()
	if len(wrong) != wrongOptions {
		r.failf(`"wrong" must be a list of exactly %d strings, which make four options with "correct"`, wrongOptions)
	}
	for i, option := range wrong[:min(len(wrong), wrongOptions)] {
		if option := r.text(fmt.Sprintf("wrong option %d", i+1), option, maxOption); option != "" {
			q.Wrong = append(q.Wrong, option)
		}
	}
	return q
}

// text returns a value on one line, safe to show and to store, or "" after reporting why it cannot be used.
// The writer has seen the repository itself, and may quote a secret that the prompt left out.
func (r *review) text(name string, value *doc.Node, limit int) string {
	s := squeeze(value.Text())
	switch length := utf8.RuneCountInString(s); {
	case s == "" || value.Kind() == doc.Null:
		r.failf("%s must be a string that is not empty", name)
	case length > limit:
		r.failf("%s has %d characters; shorten it to %d or fewer", name, length, limit)
	default:
		return text.Visible(secrets.RedactFile("question.md", s))
	}
	return ""
}
