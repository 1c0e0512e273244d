package quiz

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/internal/render"
)

// terminal shows screens as plain lines, which works over SSH and with a screen reader.
type terminal struct {
	out *render.Printer
	in  io.Reader

	scanner *bufio.Scanner
	greeted bool
}

func (t *terminal) ask(ctx context.Context, s screen) (r reply, err error) {
	if !t.greeted {
		t.greeted = true
		t.introduce(s)
	}
	if s.Notice != "" {
		t.out.Blank()
		t.out.Linef("%s", render.Red(s.Notice))
	}
	if s.Kind == statementScreen {
		r.Statement, err = t.statement(ctx, s)
		return r, err
	}
	for i, q := range s.Questions {
		t.hunk(&q.Hunk)
		t.out.Blank()
		t.out.Linef("%s %s", render.Dim(fmt.Sprintf("%d of %d, %s:", i+1, len(s.Questions), q.Topic)), render.Bold(q.Text))
		choice, err := t.choose(ctx, q)
		if err != nil {
			return reply{}, err
		}
		r.Answers = append(r.Answers, choice)
	}
	return r, nil
}

func (t *terminal) introduce(s screen) {
	t.out.Linef("%s %s", render.Bold(s.Title), render.Dim(s.Context))
	t.out.Linef("%s", s.Lead)
	t.out.Blank()
	t.out.Linef("The risk is %s:", render.Yellow(s.Change.Level))
	for _, reason := range s.Change.Reasons {
		t.out.Linef("  %s %s", reason.Message, render.Cyan(reason.Place))
	}
	if s.Change.Omitted != "" {
		t.out.Linef("%s", render.Dim(s.Change.Omitted))
	}
	for _, hunk := range s.Hunks {
		t.hunk(hunk)
	}
}

func (t *terminal) hunk(e *ownership.Excerpt) {
	t.out.Blank()
	t.out.Linef("%s %s", render.Cyan(e.Path), render.Dim(strings.TrimSpace(e.Heading+" "+e.Note)))
	for _, line := range e.Lines {
		style, mark := render.Dim[string], " "
		switch line.Kind {
		case ownership.Added:
			style = render.Green[string]
		case ownership.Removed:
			style = render.Red[string]
		case ownership.Context:
		}
		if line.Quoted {
			mark = ">"
		}
		t.out.Linef("%s%s", mark, style(line.String()))
	}
}

func (t *terminal) choose(ctx context.Context, q questionView) (int, error) {
	for i, option := range q.Options {
		t.out.Linef("  %s %s", render.Bold(fmt.Sprintf("%d)", i+1)), option)
	}
	for {
		t.out.Linef("%s", render.Dim("Type 1 to 4, h for a hint or q to stop, then Enter."))
		typed, err := t.line(ctx)
		typed = strings.ToLower(strings.TrimSpace(typed))
		switch choice := slices.Index([]string{"1", "2", "3", "4"}, typed); {
		case err != nil:
			return 0, err
		case choice >= 0:
			return choice, nil
		case typed == "q":
			return 0, errDeclined
		case typed == "h":
			t.out.Linef("Hint: %s", q.Hint)
		}
	}
}

func (t *terminal) statement(ctx context.Context, s screen) (string, error) {
	t.out.Blank()
	t.out.Linef("%s %s", render.Bold(s.Prompt), render.Dim("End with a line that holds only a full stop, or with Ctrl-D."))
	var lines []string
	for {
		typed, err := t.line(ctx)
		switch ended := errors.Is(err, errDeclined) || strings.TrimSpace(typed) == "."; {
		case ended && len(lines) == 0:
			return "", errDeclined
		case ended:
			return strings.Join(lines, "\n"), nil
		case err != nil:
			return "", err
		}
		lines = append(lines, typed)
	}
}

// line reads one line. It reads only when asked, so that nothing typed for a later program is taken.
func (t *terminal) line(ctx context.Context) (string, error) {
	if t.scanner == nil {
		t.scanner = bufio.NewScanner(t.in)
	}
	scanned := make(chan bool, 1)
	go func() { scanned <- t.scanner.Scan() }()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case ok := <-scanned:
		if ok {
			return t.scanner.Text(), nil
		}
	}
	err := t.scanner.Err()
	t.scanner = nil // a terminal can be read again after Ctrl-D
	if err != nil {
		return "", fmt.Errorf("reading the answer: %w", err)
	}
	return "", errDeclined
}
