package ruby

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/internal/doc"
)

// argument matches a string literal, and the keyword before it if there is one.
var argument = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:(\w+):\s*|:(\w+)\s*=>\s*)?["']([^"']*)["']`)
})

// block is what an open `do` or `if` means for the gems inside it.
type block struct {
	source      component.Source
	conditional bool
}

// ReadGemfile reads the calls in a Gemfile whose arguments are literals. It runs no Ruby.
func ReadGemfile(in component.Input, out *component.File) error {
	out.Partial = true
	blocks, statement, first := []block{{source: component.DefaultRegistry()}}, strings.Builder{}, 0
	for number, line := range in.Lines() {
		if line, _, _ = strings.Cut(" "+line, " #"); statement.Len() == 0 {
			first = number
		}
		if statement.WriteString(line); !strings.HasSuffix(strings.TrimSpace(line), ",") {
			blocks = readStatement(strings.TrimSpace(statement.String()), first, blocks, out)
			statement.Reset()
		}
	}
	return nil
}

func readStatement(s string, line int, blocks []block, out *component.File) []block {
	call := s[:len(s)-len(strings.TrimLeft(s, "abcdefghijklmnopqrstuvwxyz_"))]
	opens := strings.HasSuffix(s, " do") || strings.Contains(s, " do |")
	inner := blocks[len(blocks)-1]
	var positional []string
	for _, match := range argument().FindAllStringSubmatch(s, -1) {
		keyword, value := cmp.Or(match[1], match[2]), match[3]
		if keyword == "" {
			if positional = append(positional, value); len(positional) == 1 {
				keyword = call
			}
		}
		switch keyword {
		case "git":
			inner.source = component.GitAt(value, "")
		case "github":
			inner.source = component.GitAt("https://github.com/"+value, "")
		case "path":
			inner.source = component.Source{Kind: component.Local}
		case "source":
			scope := "the gems that name it"
			if call == "source" && !opens {
				scope = ""
			}
			if strings.Contains(value, "://") {
				out.AddRegistry(scope, value, line)
			}
		}
	}
	switch {
	case call == "end" && len(blocks) > 1:
		return blocks[:len(blocks)-1]
	case call == "if", call == "unless", call == "case", call == "def", call == "begin", opens:
		inner.conditional = inner.conditional || !opens || strings.Contains(s, "|")
		return append(blocks, inner)
	case call == "gem" && len(positional) > 0 && !strings.Contains(positional[0], "#{") && strings.IndexByte(`"'`, strings.TrimLeft(s[3:], "( ")[0]) >= 0:
		r := component.Requirement{Name: positional[0], Source: inner.source, Line: line}
		r.Optional = inner.conditional || strings.Contains(s, " if ") || strings.Contains(s, " unless ")
		if !r.Optional && !strings.Contains(s, "ENV") && !strings.Contains(s, "#{") {
			r.Range = versionsIn(positional[1:])
		}
		out.Requirements = append(out.Requirements, r)
	}
	return blocks
}

// versionsIn joins the arguments that are version constraints.
func versionsIn(arguments []string) string {
	var versions []string
	for _, a := range arguments {
		if a != "" && strings.IndexByte("~<>=!0123456789", a[0]) >= 0 {
			versions = append(versions, a)
		}
	}
	return strings.Join(versions, ", ")
}

// ReadConfig reads the mirrors in .bundle/config.
func ReadConfig(in component.Input, out *component.File) error {
	root, err := doc.YAML(in.Data)
	for _, m := range root.Members() {
		if strings.HasPrefix(m.Key, "BUNDLE_MIRROR__") && strings.Contains(m.Value.Text(), "://") {
			out.AddRegistry("", m.Value.Text(), m.Line)
		}
	}
	return err
}
