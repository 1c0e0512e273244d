package output

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

// Marker starts the one comment that is kept up to date.
const Marker = "<!-- ownproof -->\n"

// MaxMarkdown leaves room for [Marker] under the smallest forge limit, 65,535 bytes.
const MaxMarkdown = 60_000

const (
	maxText       = 600 // bytes of one message or path
	shownFindings = 10
	foldedItems   = 100
	// none stands for empty text: an empty list item can turn the line above into a heading.
	none = "(none)"
)

// Markdown is the summary for a reviewer. Every line starts with our own text,
// so nothing from the change can be a quick action.
func (o Outcome) Markdown() string {
	var page page
	page.linef("### Ownproof: %s\n", o.Title())
	r := o.Report
	if r == nil {
		page.linef("- **Cause:** %s", prose(o.Problem))
		page.linef("- **Next:** %s", prose(o.Hint))
		return page.String()
	}
	page.facts(r)
	if len(r.Next) > 0 && o.Verdict != checks.Pass {
		page.linef("\n**To unblock**\n")
		page.list(len(r.Next), shownFindings, func(i int) string { return fence(text.Visible(r.Next[i]), 2000) })
	}
	open := o.Open()
	item := func(f checks.Finding) string {
		return fmt.Sprintf("**%s** %s (%s)", f.Effect, strings.TrimSpace(place(f)+" "+prose(Sentence(f))), code(string(f.Rule)))
	}
	if len(open) > 0 {
		page.linef("\n**Findings**\n")
		for _, f := range open[:min(len(open), shownFindings)] {
			page.linef("- %s", item(f))
		}
		rest := open[min(len(open), shownFindings):]
		page.fold(text.Count(len(rest), "more finding"), len(rest), func(i int) string { return item(rest[i]) })
	}
	page.appendix(r)
	footer := fmt.Sprintf("\n<sub>%s and %s at %s against %s; evaluation %s</sub>\n", text.Count(r.Commits, "commit"),
		text.Count(r.Files, "file"), code(r.Head.Short()), code(r.Target), code(r.EvaluationDigest.Short()))
	return page.String() + footer
}

func (p *page) facts(r *checks.Report) {
	powers := render.Distinct(slices.Concat(r.Capabilities.Added, r.Capabilities.Widened))
	slices.SortStableFunc(powers, func(a, b checks.CapabilityChange) int { return cmp.Compare(danger(b), danger(a)) })
	if len(powers) == 0 {
		p.linef("- **Newly allows:** nothing")
	} else {
		p.linef("- **Newly allows:**")
		p.nested(len(powers), func(i int) string { return prose(powers[i].Summary) })
	}
	if undeclared := render.Undeclared(r.Observed); undeclared != "" {
		p.linef("- **Used but never declared:** %s", prose(undeclared))
	}
	risk := string(r.Risk.Level)
	if r.Risk.Level.AtLeast(checks.Medium) && len(r.Risk.Reasons) > 0 {
		risk += "; " + prose(r.Risk.Reasons[0].Message)
	}
	p.linef("- **Risk:** %s", risk)
	if b := r.BlastRadius; b != nil {
		if lines := b.Lines(3, code); len(lines) > 0 {
			p.linef("- **Blast radius** (%s): %s", b.Strength, strings.Join(lines, "; "))
		}
	}
	p.linef("- **Tests:** %s", prose(cmp.Or(r.Tests.Summary, string(r.Tests.Status))))
	p.linef("- **Ownership:** %s", prose(render.Ownership(r.Ownership)))
	p.nested(len(r.Ownership.Statements), func(i int) string {
		s := r.Ownership.Statements[i]
		return "Statement by " + code(s.By) + ": " + words(text.Clip(text.Visible(s.Text), 3*maxText))
	})
	d := r.Dependencies
	if all := slices.Concat(d.Added, d.Upgraded, d.Downgraded, d.Changed, d.Removed); len(all) > 0 {
		p.linef("- **Dependencies:** %d added, %d upgraded, %d downgraded, %d removed", len(d.Added), len(d.Upgraded), len(d.Downgraded), len(d.Removed))
		p.nested(len(d.Changed), func(i int) string { return "changed: " + code(render.Dependency(d.Changed[i])) })
		direct := slices.DeleteFunc(slices.Clone(d.Added), func(c checks.DependencyChange) bool { return !c.Direct })
		p.nested(len(direct), func(i int) string { return "new: " + code(render.Dependency(direct[i])) })
	}
	lifted := slices.DeleteFunc(slices.Clone(r.Findings), func(f checks.Finding) bool { return f.Waiver == nil })
	if len(lifted) > 0 {
		p.linef("- **Accepted:**")
		p.nested(len(lifted), func(i int) string {
			f, w := lifted[i], lifted[i].Waiver
			self := ""
			if w.Self {
				self = ", self-approved"
			}
			return fmt.Sprintf("%s %s: %s by %s (%s%s): %s", code(f.Name), place(f), w.Kind, code(w.By), w.Strength, self, prose(w.Reason))
		})
	}
	for _, note := range r.Notes[:min(len(r.Notes), shownFindings)] {
		p.linef("- **Note:** %s", prose(note))
	}
}

func danger(c checks.CapabilityChange) int {
	if c.Dangerous {
		return 1
	}
	return 0
}

func (p *page) appendix(r *checks.Report) {
	p.fold(text.Count(len(r.Rejected), "rejected bundle"), len(r.Rejected), func(i int) string {
		return code(r.Rejected[i].Source) + ": " + prose(r.Rejected[i].Reason)
	})
	p.fold(text.Count(len(r.Skipped), "skipped file"), len(r.Skipped), func(i int) string {
		return code(r.Skipped[i].Path) + ": " + prose(r.Skipped[i].Reason)
	})
	p.fold(text.Count(len(r.Suppressed), "suppressed finding"), len(r.Suppressed), func(i int) string {
		return place(r.Suppressed[i]) + " " + code(string(r.Suppressed[i].Rule))
	})
}

func place(f checks.Finding) string {
	if f.Path == "" {
		return ""
	}
	f.Commit = ""
	return code(render.Place(f))
}

// page is Markdown that stays within [MaxMarkdown] by leaving out whole items.
type page struct{ strings.Builder }

// reserve is kept for headings, closing tags and the footer.
const reserve = 6000

func (p *page) linef(format string, args ...any) {
	if line := fmt.Sprintf(format+"\n", args...); len(line) < 120 || p.Len()+len(line) < MaxMarkdown-reserve {
		p.WriteString(line)
	}
}

func (p *page) items(indent string, n, most int, item func(int) string) {
	shown := 0
	for ; shown < min(n, most); shown++ {
		line := indent + "- " + item(shown) + "\n"
		if p.Len()+len(line) >= MaxMarkdown-reserve {
			break
		}
		p.WriteString(line)
	}
	if shown < n {
		p.linef("%s- and %d more, in the JSON report", indent, n-shown)
	}
}

func (p *page) list(n, most int, item func(int) string) { p.items("", n, most, item) }
func (p *page) nested(n int, item func(int) string)     { p.items("  ", n, 5, item) }

func (p *page) fold(title string, n int, item func(int) string) {
	if n > 0 {
		p.linef("\n<details><summary>%s</summary>\n", title)
		p.list(n, foldedItems, item)
		p.linef("\n</details>")
	}
}

// code shows s literally: forges find no mention, link or markup inside a code span.
func code(s string) string { return fence(text.Visible(s), maxText) }

func fence(s string, limit int) string {
	s = text.Clip(s, limit)
	if strings.TrimSpace(s) == "" {
		return none
	}
	ticks := "`"
	for strings.Contains(s, ticks) {
		ticks += "`"
	}
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// prose keeps plain words as they are, and puts all others in code spans.
// Backslashes would not do: forges look for mentions and references after unescaping.
func prose(s string) string { return words(text.Clip(text.Visible(s), maxText)) }

var wordPatterns = sync.OnceValue(func() (p struct{ word, plain *regexp.Regexp }) {
	p.word = regexp.MustCompile("(\\(?)(?:`([^`]+)`|(\\S+?))([.,;:)]*)(?: +|$)")
	p.plain = regexp.MustCompile(`^"?(\pL+(['-]\pL+)*|\d{1,6}(\.\d+)?%?|→)"?$`)
	return p
})

func words(s string) string {
	patterns := wordPatterns()
	var out []string
	for _, match := range patterns.word.FindAllStringSubmatch(s, -1) {
		opening, quoted, word, closing := match[1], match[2], match[3], match[4]
		numbersAList := len(out) == 0 && closing != "" && strings.Trim(word, "0123456789") == ""
		if numbersAList || !patterns.plain.MatchString(word) {
			word = fence(quoted+word, len(s))
		}
		out = append(out, opening+word+closing)
	}
	return cmp.Or(strings.Join(out, " "), none)
}
