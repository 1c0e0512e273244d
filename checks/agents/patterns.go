package agents

import (
	"regexp/syntax"
	"strings"

	"github.com/ownproof/ownproof/checks/capability"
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
)

// asRegexp gives patterns that match at least what a regular expression does:
// choices are spelled out, and whatever else is not literal becomes "*".
func asRegexp(pattern string) []string {
	re, err := syntax.Parse(withoutLookaround(pattern), syntax.Perl)
	if err != nil {
		return []string{capability.Any}
	}
	patterns := spell(re)
	for i, p := range patterns {
		if !strings.HasPrefix(p, startMark) {
			p = "*" + p
		}
		if !strings.HasSuffix(p, endMark) {
			p += "*"
		}
		p = strings.NewReplacer(wordMark+"*", " *", startMark, "", endMark, "", wordMark, "").Replace(p)
		for strings.Contains(p, "**") {
			p = strings.ReplaceAll(p, "**", "*")
		}
		patterns[i] = p
	}
	return patterns
}

// withoutLookaround makes the groups that Go cannot parse match nothing, which only widens the expression.
func withoutLookaround(pattern string) string {
	const never = `(?:|[^\s\S]`
	return strings.NewReplacer("(?!", never, "(?=", never, "(?<!", never, "(?<=", never).Replace(pattern)
}

func spell(re *syntax.Regexp) []string {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			return []string{strings.ToLower(string(re.Rune))}
		}
		return []string{string(re.Rune)}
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
	case syntax.OpPlus:
		if re.Sub[0].String() == space {
			return []string{" "}
		}
	case syntax.OpStar:
		if re.Sub[0].String() == space {
			return []string{" ", ""}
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
	return []string{"*"}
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
			if letters = append(letters, string(r)); len(letters) > 4 {
				return []string{"*"}
			}
		}
	}
	return letters
}

// combine appends each of ends to each of starts, or "*" if that gives too many.
func combine(starts, ends []string) []string {
	if len(starts)*len(ends) > maxAlternatives && len(ends) > 1 {
		ends = []string{"*"}
	}
	var all []string
	for _, start := range starts {
		for _, end := range ends {
			all = append(all, start+end)
		}
	}
	return all
}
