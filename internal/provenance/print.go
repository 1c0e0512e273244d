package provenance

import (
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
)

// Print writes the subject for a person, with conflicting claims one above the other.
func (s *Subject) Print(p *render.Printer) {
	const shown, indent = 4, "                "
	p.Linef("%s  %s", render.Bold(strings.TrimSpace(s.Name+" "+s.Version)), render.Dim(strings.TrimSpace(s.Kind+" "+s.PURL)))
	rows := func(label string, n, most int, line func(i int) (value, note string, conflict bool)) {
		p.Folded(n, most, indent, func(i int) {
			value, note, conflict := line(i)
			mark := ""
			if conflict {
				mark = "conflict: "
			}
			p.Linef("  %s%s%s%s", render.Dim((label + indent)[:len(indent)-2]), render.Yellow(mark), value, render.Dim(note))
			label = ""
		})
	}
	rows("pulled in by", len(s.Paths), shown, func(i int) (string, string, bool) { return strings.Join(s.Paths[i], " → "), "", false })
	for rest := s.Claims; len(rest) > 0; {
		var conflicting, others []Claim
		topic := rest[0].Topic
		for ; len(rest) > 0 && rest[0].Topic == topic; rest = rest[1:] {
			if rest[0].Conflicts {
				conflicting = append(conflicting, rest[0])
			} else {
				others = append(others, rest[0])
			}
		}
		claims := append(conflicting, others...) //nolint:gocritic // conflicts come first, and are never folded away
		rows(string(topic), len(claims), max(shown, len(conflicting)), func(i int) (string, string, bool) {
			value := claims[i].Value
			if topic == Integrity && !p.Verbose {
				digest, file, _ := strings.Cut(value, " ")
				value = strings.TrimSpace(text.Clip(digest, 32) + " " + file)
			}
			return value, attribution(claims[i].Strength, claims[i].By), claims[i].Conflicts
		})
	}
	rows("brings", len(s.Capabilities), 2*shown, func(i int) (string, string, bool) {
		c := s.Capabilities[i]
		return string(c.Kind) + " " + c.Resource, attribution(c.Strength, []string{place(c.Path, c.Line)}), false
	})
}

func attribution(strength checks.Strength, by []string) string {
	more := ""
	if len(by) > 1 {
		more = " and " + text.Count(len(by)-1, "other")
	}
	return "  (" + string(strength) + ", " + by[0] + more + ")"
}
