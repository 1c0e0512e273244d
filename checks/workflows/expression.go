package workflows

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/internal/wordlist"
)

// expression is one ${{ … }} of GitHub Actions.
type expression struct {
	code       string
	start, end int
	line       int // within the text that holds it, from 0
}

func expressions(s string) []expression {
	var found []expression
	for from, line := 0, 0; ; {
		open := strings.Index(s[from:], "${{")
		if open < 0 {
			return found
		}
		open += from
		end, quoted := open+3, false
		for ; end < len(s) && (quoted || !strings.HasPrefix(s[end:], "}}")); end++ {
			quoted = quoted != (s[end] == '\'')
		}
		if end == len(s) {
			return found
		}
		line += strings.Count(s[from:open], "\n")
		found = append(found, expression{s[open+3 : end], open, end + 2, line})
		line += strings.Count(s[open:end], "\n")
		from = end + 2
	}
}

// withoutExpressions returns a script in which each expression is a plain word, as a shell would see it.
func withoutExpressions(script string) string {
	var b strings.Builder
	done := 0
	for _, e := range expressions(script) {
		b.WriteString(script[done:e.start])
		b.WriteString(strings.Map(func(r rune) rune {
			if r == '.' || r == '_' || r == '-' || r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z' {
				return r
			}
			return -1
		}, e.code))
		b.WriteString(strings.Repeat("\\\n", strings.Count(e.code, "\n")))
		done = e.end
	}
	return b.String() + script[done:]
}

var expressionSyntax = sync.OnceValue(func() (p struct{ index, literal, test, reference *regexp.Regexp }) {
	p.index = regexp.MustCompile(`\[\s*(?:'([\w-]+)'|[^\]]*)\s*\]`)
	p.literal = regexp.MustCompile(`'[^']*'`)
	const operand = `[\w.*'-]+`
	// These give true or false whatever the text is, and the left side of "&&" is never the result unless it is empty.
	p.test = regexp.MustCompile(`\b(?:contains|startswith|endswith)\((?:[^()]|\([^()]*\))*\)|` +
		operand + `\s*[=!]=\s*` + operand + `|!\s*` + operand + `|` + operand + `\s*&&`)
	p.reference = regexp.MustCompile(`\b(?:github|env|steps|needs)\.[\w.*-]+|\bgithub\b`)
	return p
})

// untrusted names the outsider's text that the expression's value can hold, or gives "".
func (e expression) untrusted(tainted map[string]string) string {
	code := strings.ToLower(e.code)
	if !text.ContainsAny(code, "event", "head_ref", "(github)") && (len(tainted) == 0 || !text.ContainsAny(code, "env", "outputs")) {
		return ""
	}
	syntax := expressionSyntax()
	code = syntax.index.ReplaceAllString(code, ".$1")
	code = syntax.test.ReplaceAllString(syntax.literal.ReplaceAllString(code, "''"), " ")
	for _, reference := range syntax.reference.FindAllString(code, -1) {
		if name, isEnv := strings.CutPrefix(reference, "env."); isEnv || !strings.HasPrefix(reference, "github") {
			for _, variable := range slices.Sorted(maps.Keys(tainted)) {
				if strings.EqualFold(variable, name) {
					return tainted[variable]
				}
			}
		} else if isOutsiderText(reference) || strings.Contains(strings.ReplaceAll(code, " ", ""), "tojson("+reference+")") && holdsOutsiderText(reference) {
			return reference
		}
	}
	return ""
}

// isOutsiderText reports whether a stranger can write the value of a context's field.
func isOutsiderText(reference string) bool {
	field, inEvent := strings.CutPrefix(reference, "github.event.")
	if !inEvent {
		return reference == "github.head_ref"
	}
	parts := strings.Split(field, ".")
	subject, last := parts[0], parts[len(parts)-1]
	switch {
	case !wordlist.Has(outsiderSubjects, subject), slices.Contains(parts, "base"), slices.Contains(parts, "milestone"):
		return false
	case wordlist.Has("title body message page_name display_title head_branch diff_hunk from", last):
		return true
	case wordlist.Has("name email", last):
		return slices.Contains(parts, "author") || slices.Contains(parts, "committer")
	}
	return wordlist.Has("ref label default_branch description homepage", last) && (slices.Contains(parts, "head") || slices.Contains(parts, "head_repository"))
}

const outsiderSubjects = "issue pull_request comment review review_comment discussion answer commits head_commit pages workflow_run changes"

// holdsOutsiderText reports whether an object has such a field.
func holdsOutsiderText(reference string) bool {
	return wordlist.Has("github github.event", reference) || wordlist.Has(outsiderSubjects, strings.TrimPrefix(reference, "github.event."))
}
