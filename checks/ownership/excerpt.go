package ownership

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/internal/text"
)

const (
	contextLines = 5
	// An excerpt is cut at this many lines, so that it can stand beside a question.
	excerptLines = 60
	lineBytes    = 400
)

// Excerpt is a stretch of one file's diff, with every secret taken out.
type Excerpt struct {
	ID      string `json:"-"` // what a question calls it
	Path    string `json:"path"`
	Heading string `json:"heading,omitempty"` // the function or type that it is in
	Note    string `json:"note,omitempty"`    // what lines cannot show, such as a new mode
	Lines   []Line `json:"lines"`
	Test    bool   `json:"-"`

	points int  // from the risk reasons that lie in it
	fresh  bool // it has changed since the person last owned the file
}

// LineKind says which versions of a file hold a line.
type LineKind string

// The kinds of line.
const (
	Context LineKind = "context"
	Added   LineKind = "added"
	Removed LineKind = "removed"
)

// Line is one line of an excerpt.
type Line struct {
	Kind   LineKind `json:"kind"`
	Old    int      `json:"old,omitempty"` // from 1; 0 where that version lacks the line
	New    int      `json:"new,omitempty"`
	Spans  []Span   `json:"spans"`
	Quoted bool     `json:"quoted,omitempty"` // a question is about it
}

// Span is a run of a line's text in one colour. It holds no control or invisible character.
type Span struct {
	Class string `json:"class,omitempty"` // keyword, string, number, comment or none
	Text  string `json:"text"`
}

// Text is the line without colours.
func (l Line) Text() string {
	var b strings.Builder
	for _, span := range l.Spans {
		b.WriteString(span.Text)
	}
	return b.String()
}

// String is the line as a numbered diff shows it. A removed line has no number.
func (l Line) String() string {
	switch l.Kind {
	case Added:
		return fmt.Sprintf("%5d + %s", l.New, l.Text())
	case Removed:
		return "      - " + l.Text()
	case Context:
	}
	return strings.TrimRight(fmt.Sprintf("%5d   %s", l.New, l.Text()), " ")
}

func (e *Excerpt) changedLines() (n int) {
	for _, line := range e.Lines {
		if line.Kind != Context {
			n++
		}
	}
	return n
}

// outranks orders excerpts by what is new to the person, then by risk.
func (e *Excerpt) outranks(other *Excerpt) int {
	switch {
	case e.fresh == other.fresh:
		return other.points - e.points
	case e.fresh:
		return -1
	}
	return 1
}

// excerptsOf cuts a file's diff into excerpts whose lines have numbers but no text yet.
func excerptsOf(file *checks.File, edit *checks.Edit) []*Excerpt {
	var excerpts []*Excerpt
	var run []Line
	flush := func() {
		// Even pieces, so that none is a stray line or two.
		pieces := (len(run) + excerptLines - 1) / excerptLines
		for i := range pieces {
			if e := (&Excerpt{Lines: run[i*len(run)/pieces : (i+1)*len(run)/pieces]}); e.changedLines() > 0 {
				excerpts = append(excerpts, e)
			}
		}
		run = nil
	}
	context := func(oldAt, newAt, n int) {
		for i := 1; i <= n; i++ {
			run = append(run, Line{Kind: Context, Old: oldAt + i, New: newAt + i})
		}
	}
	hunks := slid(edit)
	for i, h := range hunks {
		if len(run) == 0 {
			n := min(contextLines, h.OldStart)
			context(h.OldStart-n, h.NewStart-n, n)
		}
		for at := h.OldStart; at < h.OldEnd; at++ {
			run = append(run, Line{Kind: Removed, Old: at + 1})
		}
		for at := h.NewStart; at < h.NewEnd; at++ {
			run = append(run, Line{Kind: Added, New: at + 1})
		}
		if i+1 < len(hunks) && hunks[i+1].OldStart-h.OldEnd <= 2*contextLines {
			context(h.OldEnd, h.NewEnd, hunks[i+1].OldStart-h.OldEnd)
			continue
		}
		context(h.OldEnd, h.NewEnd, min(contextLines, len(edit.Old)-h.OldEnd))
		flush()
	}
	if len(excerpts) == 0 {
		excerpts = []*Excerpt{{Lines: []Line{}}}
	}
	excerpts[0].Note = noteOn(file, edit)
	for _, e := range excerpts {
		e.Path = text.Visible(file.Path)
	}
	return excerpts
}

// slid moves down each added or removed block that starts by closing the one
// above it. That is the same edit, drawn where a person would have made it.
func slid(edit *checks.Edit) []checks.Hunk {
	hunks := slices.Clone(edit.Hunks)
	for i := range hunks {
		h, limit := &hunks[i], len(edit.Old)
		if i+1 < len(hunks) {
			limit = hunks[i+1].OldStart
		}
		for (h.OldStart == h.OldEnd || h.NewStart == h.NewEnd) && h.OldEnd < limit &&
			edit.Old[h.OldStart] == edit.New[h.NewStart] && strings.Trim(edit.Old[h.OldStart], "}]);, \t\r\n") == "" {
			*h = checks.Hunk{OldStart: h.OldStart + 1, OldEnd: h.OldEnd + 1, NewStart: h.NewStart + 1, NewEnd: h.NewEnd + 1}
		}
	}
	return hunks
}

func noteOn(file *checks.File, edit *checks.Edit) string {
	switch {
	case !file.New.Exists():
		return "The file is deleted."
	case edit.Binary || edit.TooLarge:
		return "The content changed, and is binary or too large to show."
	case !file.Old.Exists():
		return "The file is new."
	case file.Old.Mode != file.New.Mode:
		return fmt.Sprintf("The file's mode changed from %o to %o.", file.Old.Mode, file.New.Mode)
	case len(edit.Hunks) == 0:
		return "No line of text changed: only the encoding, or the commit that a submodule points to."
	}
	return ""
}

// version is one side of a file, redacted and lexed as a whole, since a
// private key or a comment can start above the lines that are shown.
type version struct {
	text    string
	starts  []int // of each line, and of the end
	tokens  []source.Token
	outline *source.Outline
}

func readVersion(language source.Language, redacted string) *version {
	v := &version{text: redacted, starts: []int{0}, tokens: source.Lex(language, redacted), outline: source.Parse(language, redacted)}
	for line := range strings.Lines(redacted) {
		v.starts = append(v.starts, v.starts[len(v.starts)-1]+len(line))
	}
	v.starts = append(v.starts, len(redacted)) // a secret may have been all of the last line
	return v
}

func (v *version) spans(line int) []Span {
	at := v.starts[line-1]
	whole := strings.TrimRight(v.text[at:v.starts[line]], "\r\n")
	shown := text.Clip(whole, lineBytes)
	offset, end := at, at+len(shown)
	spans := []Span{}
	emit := func(class string, to int) {
		if to = min(to, end); to > at {
			spans = append(spans, Span{class, text.Visible(strings.ReplaceAll(shown[at-offset:to-offset], "\t", "    "))})
			at = to
		}
	}
	first := sort.Search(len(v.tokens), func(i int) bool { return int(v.tokens[i].End) > at })
	for _, token := range v.tokens[first:] {
		if int(token.Start) >= end {
			break
		}
		if class := classOf(token.Kind, v.text[token.Start:token.End]); class != "" {
			emit("", int(token.Start))
			emit(class, int(token.End))
		}
	}
	emit("", end)
	return spans
}

func classOf(kind source.Kind, token string) string {
	switch {
	case kind == source.String:
		return "string"
	case kind == source.Number:
		return "number"
	case kind == source.Comment:
		return "comment"
	case kind == source.Word && source.IsKeyword(token):
		return "keyword"
	}
	return ""
}

// fill gives the excerpt its text and heading.
func (e *Excerpt) fill(before, after *version) {
	side := func(line Line) (*version, int) {
		if line.Kind == Removed {
			return before, line.Old
		}
		return after, line.New
	}
	for i, line := range e.Lines {
		v, number := side(line)
		e.Lines[i].Spans = v.spans(number)
	}
	if at := slices.IndexFunc(e.Lines, func(l Line) bool { return l.Kind != Context }); at >= 0 {
		v, number := side(e.Lines[at])
		if definition := v.outline.Enclosing(number); definition != nil {
			e.Heading = text.Visible(text.Clip(definition.Name, lineBytes))
		}
	}
}

// quoted returns the indexes of the changed lines that quote was taken from.
func (e *Excerpt) quoted(quote string) (found []int) {
	var parts []string
	for part := range strings.Lines(text.Clip(quote, excerptLines*lineBytes)) {
		// It may have been copied with the prompt's margin, or set in backticks.
		parts = append(parts, squeeze(part), squeeze(strings.TrimLeft(strings.Trim(strings.TrimSpace(part), "`"), "0123456789 +-")))
	}
	for i, line := range e.Lines {
		have := squeeze(line.Text())
		if line.Kind != Context && slices.ContainsFunc(parts, func(part string) bool {
			return len(part) >= 4 && strings.Contains(have, part) || part != "" && part == have
		}) {
			found = append(found, i)
		}
	}
	return found
}

// quotable reports whether any changed line has text to quote.
func (e *Excerpt) quotable() bool {
	return slices.ContainsFunc(e.Lines, func(l Line) bool { return l.Kind != Context && squeeze(l.Text()) != "" })
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }
