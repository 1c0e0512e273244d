package timeline

import (
	"fmt"
	"html"
	"strings"

	"github.com/ownproof/ownproof/internal/text"
)

// markup is HTML that is safe to write. Users' text becomes markup only through [plain].
type markup string

// tone is the colour of a tag.
type tone markup

const (
	neutral tone = ""
	good    tone = "good"
	warn    tone = "warn"
	bad     tone = "bad"
)

func plain[S ~string](s S) markup { return markup(html.EscapeString(text.Visible(string(s)))) }

func number(n int) markup { return markup(fmt.Sprint(n)) }

func code[S ~string](s S) markup { return "<code>" + plain(s) + "</code>" }

// prose is [plain] for a sentence that quotes code in backticks.
func prose(s string) (m markup) {
	parts := strings.Split(s, "`")
	if len(parts)%2 == 0 {
		return plain(s)
	}
	for i, part := range parts {
		if i%2 == 1 {
			m += code(part)
		} else {
			m += plain(part)
		}
	}
	return m
}

func small(s string) markup { return "<small>" + plain(s) + "</small>" }

func paragraph(s string) markup { return "<p>" + plain(s) + "</p>" }

func quiet(s string) markup { return `<p class="soft">` + plain(s) + "</p>" }

func tag(t tone, content markup) markup {
	return `<span class="tag ` + markup(t) + `">` + content + "</span> "
}

// words shows a value such as "not_needed" as people write it.
func words[S ~string](s S) markup { return plain(strings.ReplaceAll(string(s), "_", " ")) }

// mostRows keeps a page quick to open.
const mostRows = 500

// table has a row for each item, or is nothing when there are none. Columns are separated by "|".
func table[T any](columns markup, items []T, row func(T) []markup) markup {
	if len(items) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString(`<div class="scroll" tabindex="0"><table><thead><tr><th>` + strings.ReplaceAll(string(columns), "|", "</th><th>") + "</th></tr></thead><tbody>\n")
	for _, item := range items[:min(len(items), mostRows)] {
		b.WriteString("<tr>")
		for _, cell := range row(item) {
			b.WriteString("<td>" + string(cell) + "</td>")
		}
		b.WriteString("</tr>\n")
	}
	b.WriteString("</tbody></table></div>\n")
	if len(items) > mostRows {
		b.WriteString(string(quiet(fmt.Sprintf("%d more are left out; --json lists them.", len(items)-mostRows))))
	}
	return markup(b.String())
}

// tags lists the first of the items, and counts the rest.
func tags[T any](items []T, one func(T) markup) (list markup) {
	const most = 12
	if len(items) == 0 {
		return `<span class="soft">none</span>`
	}
	for _, item := range items[:min(len(items), most)] {
		list += one(item)
	}
	if len(items) > most {
		list += small(fmt.Sprintf("and %d more", len(items)-most))
	}
	return list
}
