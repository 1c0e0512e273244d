// Package skill holds the one source of Ownproof's skill, standing rule and plugins.
package skill

import (
	_ "embed"
	"slices"
	"strings"
)

//go:embed skill.md
var source string

// Parts returns the skill's front matter and its body.
func Parts() (front, body string) {
	front, body, _ = strings.Cut(strings.ReplaceAll(source, "\r\n", "\n"), "---\n\n") // a Windows checkout has CRLF
	return front + "---\n", body
}

// Rule is the skill's opening paragraph, which agents keep in context at all times.
func Rule() string {
	_, body := Parts()
	opening, _, _ := strings.Cut(body, "\n## ")
	return "#" + opening + "The `ownproof` skill has the steps.\n"
}

// Is reports whether content is this release's skill word for word, apart from the installer's markers.
func Is(content string) bool {
	var words []string
	for line := range strings.Lines(content) {
		marked, opens := strings.CutPrefix(strings.TrimSpace(line), "<!-- ownproof:")
		if !opens || strings.Index(marked, "-->") != len(marked)-len("-->") {
			words = append(words, strings.Fields(line)...)
		}
	}
	return slices.Equal(words, strings.Fields(source))
}
