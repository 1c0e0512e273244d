// Package render writes results for people at a terminal or reading a CI log.
package render

import (
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/internal/text"
)

// Printer writes lines in which users' text stays text.
type Printer struct {
	w io.Writer
	// Color turns on terminal styles.
	Color bool
	// Verbose shows what is otherwise folded away.
	Verbose bool
	// Dir is where next commands have to run, if not where the user is.
	Dir string
}

// NewPrinter returns a Printer without colour.
func NewPrinter(w io.Writer) *Printer { return &Printer{w: w} }

// Styled is text with a terminal style. Pass it to [Printer.Linef] for a %s.
type Styled struct{ code, text string }

// Bold marks a heading, or a command to run.
func Bold[S ~string](s S) Styled { return Styled{"1", string(s)} }

// Dim marks detail.
func Dim[S ~string](s S) Styled { return Styled{"2", string(s)} }

// Red marks what stops a change.
func Red[S ~string](s S) Styled { return Styled{"1;31", string(s)} }

// Yellow marks a warning.
func Yellow[S ~string](s S) Styled { return Styled{"1;33", string(s)} }

// Green marks success.
func Green[S ~string](s S) Styled { return Styled{"1;32", string(s)} }

// Cyan marks a place, such as a path and line.
func Cyan[S ~string](s S) Styled { return Styled{"36", string(s)} }

// Linef writes one line. The format is trusted; every string, error and
// [Styled] argument is escaped, so it can steer neither a terminal nor a CI runner.
func (p *Printer) Linef(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		safe[i] = p.escape(arg)
	}
	line := strings.ReplaceAll(fmt.Sprintf(format, safe...), "##[", `##\[`)
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", `\::`, 1)
	}
	// The exit code carries the verdict even when nobody reads this.
	_, _ = io.WriteString(p.w, line+"\n")
}

func (p *Printer) escape(arg any) any {
	switch arg := arg.(type) {
	case Styled:
		if p.Color {
			return "\x1b[" + arg.code + "m" + shown(arg.text) + "\x1b[0m"
		}
		return shown(arg.text)
	case error:
		return shown(arg.Error())
	case fmt.Stringer:
		return shown(arg.String())
	}
	if value := reflect.ValueOf(arg); value.Kind() == reflect.String {
		return shown(value.String())
	}
	return arg
}

func shown(s string) string { return text.Visible(secrets.Conceal(s)) }

// Blank writes an empty line.
func (p *Printer) Blank() { p.Linef("") }

// Block writes text of several lines, each after indent.
func (p *Printer) Block(indent, block string) {
	for line := range strings.Lines(block) {
		p.Linef("%s%s", indent, strings.TrimRight(line, "\r\n"))
	}
}

// Folded calls line for the first most of n items, or for all when verbose, and says how many it left out.
func (p *Printer) Folded(n, most int, indent string, line func(i int)) {
	shown := n
	if !p.Verbose && n > most+1 {
		shown = most
	}
	for i := range shown {
		line(i)
	}
	if shown < n {
		p.Linef("%s%s", indent, Dim(fmt.Sprintf("… and %d more (--verbose lists them)", n-shown)))
	}
}

// Problem writes an error, which may have several lines, and its hint.
func (p *Printer) Problem(program, message, hint string) {
	first, rest, _ := strings.Cut(message, "\n")
	p.Linef("%s: %s: %s", program, Red("error"), first)
	p.Block("  ", rest)
	p.Linef("  %s %s", Dim("next:"), hint)
}
