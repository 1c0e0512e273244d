package agents

import (
	"regexp/syntax"
	"strings"

	"github.com/ownproof/ownproof/checks"
)

// These turn each agent's way of matching a command into patterns in which only "*" is special.

func asGlob(pattern string) []string { return []string{pattern} }

func asPrefix(prefix string) []string {
	if strings.HasSuffix(prefix, "*") {
		return []string{prefix}
	}
	return []string{prefix + " *"}
}

func asWholeRegexp(pattern string) []string { return asRegexp("^(?:" + pattern + ")$") }

// maxAlternatives bounds how many patterns one rule becomes.
const maxAlternatives = 64

const (
	startMark = "\x01"
	endMark   = "\x02"
	wordMark  = "\x03"
	// unknownMark stands for a piece that cannot be spelled out. See [settle].
	unknownMark = "\x04"
)

// settle replaces the unknown pieces of a pattern so as to err towards a finding:
// in an allow rule they match anything, and in a restriction only themselves.
func settle(pattern string, r ruling) string {
	if !strings.Contains(pattern, unknownMark) {
		return pattern
	}
	if r.decision != allow {
		return strings.ReplaceAll(pattern, unknownMark, "…"+checks.Sum(redact(r.written)).Short()[:6])
	}
	return singleStars(strings.ReplaceAll(pattern, unknownMark, "*"))
}

func singleStars(pattern string) string {
	for strings.Contains(pattern, "**") {
		pattern = strings.ReplaceAll(pattern, "**", "*")
	}
	return pattern
}

// maxRegexpLength bounds the work on one regular expression.
const maxRegexpLength = 2000

// asRegexp spells out the choices of a regular expression.
func asRegexp(pattern string) []string {
	if len(pattern) > maxRegexpLength {
		return []string{unknownMark}
	}
	re, err := syntax.Parse(withoutLookaround(pattern), syntax.Perl)
	if err != nil {
		return []string{unknownMark}
	}
	patterns := spell(re)
	for i, p := range patterns {
		if !strings.HasPrefix(p, startMark) {
			p = "*" + p
		}
		if !strings.HasSuffix(p, endMark) {
			p += "*"
		}
		patterns[i] = singleStars(strings.NewReplacer(wordMark+"*", " *", startMark, "", endMark, "", wordMark, "").Replace(p))
	}
	if len(patterns) == 0 || len(patterns) > 4*maxAlternatives {
		return []string{unknownMark}
	}
	return patterns
}

// withoutLookaround makes unknown pieces of the groups that Go cannot parse.
func withoutLookaround(pattern string) string {
	const never = `(?:\B|[^\s\S]`
	return strings.NewReplacer("(?!", never, "(?=", never, "(?<!", never, "(?<=", never).Replace(pattern)
}

func spell(re *syntax.Regexp) []string {
	switch re.Op {
	case syntax.OpLiteral:
		literal := strings.ReplaceAll(string(re.Rune), "*", unknownMark)
		if re.Flags&syntax.FoldCase != 0 {
			literal = strings.ToLower(literal)
		}
		return []string{literal}
	case syntax.OpNoMatch:
		return nil
	case syntax.OpEmptyMatch:
		return []string{""}
	case syntax.OpBeginLine, syntax.OpBeginText:
		return []string{startMark}
	case syntax.OpEndLine, syntax.OpEndText:
		return []string{endMark}
	case syntax.OpWordBoundary:
		return []string{wordMark}
	case syntax.OpCapture:
		return spell(re.Sub[0])
	case syntax.OpQuest:
		return append(spell(re.Sub[0]), "")
	case syntax.OpPlus, syntax.OpStar:
		switch repeated := re.Sub[0]; {
		case repeated.Op == syntax.OpAnyChar || repeated.Op == syntax.OpAnyCharNotNL:
			return []string{"*"}
		case repeated.String() == space && re.Op == syntax.OpStar:
			return []string{" ", ""}
		case repeated.String() == space:
			return []string{" "}
		}
	case syntax.OpCharClass:
		return spellClass(re)
	case syntax.OpConcat:
		patterns := []string{""}
		for _, sub := range re.Sub {
			patterns = combine(patterns, spell(sub))
		}
		return patterns
	case syntax.OpAlternate:
		var patterns []string
		for _, sub := range re.Sub {
			patterns = append(patterns, spell(sub)...)
		}
		return patterns
	default:
	}
	return []string{unknownMark}
}

// space is how package syntax prints \s.
const space = `[\t\n\f\r ]`

// spellClass spells out a short class, which is also how the parser writes a choice such as "ls|ln".
func spellClass(re *syntax.Regexp) []string {
	if re.String() == space {
		return []string{" "}
	}
	var letters []string
	for i := 0; i < len(re.Rune); i += 2 {
		for r := re.Rune[i]; r <= re.Rune[i+1]; r++ {
			if letters = append(letters, string(r)); len(letters) > 4 || r == '*' {
				return []string{unknownMark}
			}
		}
	}
	return letters
}

// combine appends each of ends to each of starts, or an unknown piece if that gives too many.
func combine(starts, ends []string) []string {
	if len(starts)*len(ends) > maxAlternatives && len(ends) > 1 {
		ends = []string{unknownMark}
	}
	var all []string
	for _, start := range starts {
		for _, end := range ends {
			all = append(all, start+end)
		}
	}
	return all
}
