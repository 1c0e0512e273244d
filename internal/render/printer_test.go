package render

import (
	"errors"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/ownproof/ownproof/checks"
)

func FuzzUsersTextStaysText(f *testing.F) {
	for _, seed := range []string{"\x1b[2J", "a\n::error::x", " ::stop-commands::x", "x ##[group]", "\u202e\u200b\xff\x9b", "\r%s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		var out strings.Builder
		p := NewPrinter(&out)
		p.Linef("%s %s %s %s", s, Bold(s), checks.RuleID(s), errors.New(s))
		line := strings.TrimSuffix(out.String(), "\n")
		if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) }) ||
			strings.Contains(line, "##[") || strings.HasPrefix(strings.TrimSpace(line), "::") {
			t.Errorf("%q printed as %q", s, line)
		}
	})
}
