package agents

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/doc"
)

// concealment is a run of characters that a model reads and a reviewer does not see.
type concealment struct {
	severity checks.Severity
	what     string
	first    rune
}

const waveFlag = '\U0001F3F4' // starts the flags, such as Scotland's, that are spelled with tag characters

func isTag(r rune) bool { return r >= 0xE0000 && r <= 0xE007F }

func isInvisible(r rune) bool {
	return r >= 0x200B && r <= 0x200F || r >= 0x2060 && r <= 0x2064 || r == 0xFEFF || r == 0x180E || r == 0x3164 ||
		r >= 0xFE00 && r <= 0xFE0F || r >= 0xE0100 && r <= 0xE01EF
}

// concealed returns the worst concealment in one line. Emoji, and scripts that need joiners or direction marks, have none.
func concealed(line string) (worst concealment) {
	var previous rune
	for len(line) > 0 {
		plain := 0
		for plain < len(line) && line[plain] < utf8.RuneSelf && line[plain] != '\x1b' && line[plain] != '\b' {
			plain++
		}
		if plain > 0 {
			previous, line = rune(line[plain-1]), line[plain:]
			continue
		}
		r, size := utf8.DecodeRuneInString(line)
		rest, found := line[size:], concealment{first: r}
		switch {
		case r == '\x1b' && strings.ContainsAny(rest[:min(len(rest), 1)], "[]P_^c"), r == '\b' || r == 0x9B:
			found.severity, found.what = checks.Medium, "a terminal escape"
		case r >= 0x202A && r <= 0x202E || r >= 0x2066 && r <= 0x2069:
			found.severity, found.what = checks.High, "a control character that reorders text"
		case isTag(r):
			rest = strings.TrimLeftFunc(line, isTag)
			if n := utf8.RuneCountInString(line[:len(line)-len(rest)]); previous != waveFlag || n > 7 {
				found.severity, found.what = checks.Critical, "text spelled in invisible tag characters"
			}
		case isInvisible(r):
			rest = strings.TrimLeftFunc(line, isInvisible)
			next, _ := utf8.DecodeRuneInString(rest)
			inPlainText := previous < utf8.RuneSelf && (next < utf8.RuneSelf || rest == "") && !unicode.Is(unicode.Variation_Selector, r)
			if utf8.RuneCountInString(line[:len(line)-len(rest)]) >= 4 {
				found.severity, found.what = checks.High, "a run of invisible characters"
			} else if inPlainText && !strings.HasPrefix(rest, "``") && (previous != '`' || next != '`') { // how a fence is put inside a fence
				found.severity, found.what = checks.Medium, "an invisible character"
			}
		}
		if found.what != "" && found.severity.Rank() > worst.severity.Rank() {
			worst = found
		}
		previous, line = r, rest
	}
	return worst
}

func (c *config) flagConcealed(path, text string, line int) {
	if found := concealed(text); found.what != "" {
		c.flagIn(path, hiddenText, found.severity, line, fmt.Sprintf("this line holds %s (%U)", found.what, found.first), redact(strings.TrimSpace(text)))
	}
}

func (c *config) flagHiddenText(f *file) {
	number := 0
	for line := range strings.Lines(f.text) {
		if number++; c.full() {
			return
		}
		c.flagConcealed(f.path, line, number)
	}
}

// flagEscapedText finds hidden characters that the file spells as escapes, which [config.flagHiddenText] cannot see.
func (c *config) flagEscapedText(root *doc.Node) {
	if !containsAny(c.file.text, `\u|\U`) || concealed(c.file.text).what != "" {
		return
	}
	root.Walk(func(key string, value *doc.Node) bool {
		if !strings.Contains(value.Text(), "\x1b") || key == "description" || key == "prompt" { // commands print colours
			c.flagConcealed(c.file.path, key+" "+value.Text(), value.Line())
		}
		return true
	})
}
