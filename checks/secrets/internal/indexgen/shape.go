package main

import (
	"errors"
	"math"
	"math/bits"
	"regexp/syntax"
	"slices"
	"strings"
)

// describeShape records what every match of the rule has in common.
func (e *entry) describeShape(r rule) error {
	re, err := syntax.Parse(r.Regex, syntax.Perl)
	if err != nil {
		return err
	}
	reach, open := longest(re)
	e.add("reach: %d", reach)
	if open {
		e.add("open: true")
	}
	run := rarestRun(re)
	if run.length > 0 {
		e.add("run: run{byteSet{%#x, %#x}, %d}", run.set[0], run.set[1], run.length)
	}
	forms := outlines(re)
	lacksKeyword := func(form string) bool {
		return !slices.ContainsFunc(r.Keywords, func(k string) bool { return strings.Contains(form, k) })
	}
	if !slices.ContainsFunc(forms, lacksKeyword) {
		return nil
	}
	if run.length == 0 {
		return errors.New("a match need hold neither a keyword nor a run of characters, so it cannot be located")
	}
	e.add("apart: true, literals: %#v", literals(forms))
	return nil
}

// openRepeats is how many further repeats are counted where a pattern sets no bound.
const openRepeats = 64

// longest returns the length of the longest match, and whether there is no true bound.
func longest(re *syntax.Regexp) (length int, open bool) {
	for _, sub := range re.Sub {
		n, o := longest(sub)
		open = open || o
		if re.Op == syntax.OpAlternate {
			length = max(length, n)
		} else {
			length += n
		}
	}
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune), false
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return 1, false
	case syntax.OpStar, syntax.OpPlus:
		return length * openRepeats, true
	case syntax.OpRepeat:
		if re.Max < 0 {
			return length * (re.Min + openRepeats), true
		}
		return length * re.Max, open
	}
	return length, open
}

// run is a stretch of at least length characters from an ASCII set.
type run struct {
	set    [2]uint64
	length int
}

// rarity is how unlikely the run is in printable text, in bits.
func (r run) rarity() float64 {
	if r.length == 0 {
		return 0
	}
	return float64(r.length) * math.Log2(128/float64(bits.OnesCount64(r.set[0])+bits.OnesCount64(r.set[1])))
}

// rarestRun returns the rarest run that every match holds, or the zero run.
func rarestRun(re *syntax.Regexp) run {
	var best run
	switch re.Op {
	case syntax.OpRepeat:
		if sub := re.Sub[0]; sub.Op == syntax.OpCharClass && re.Min >= 4 {
			best.length = re.Min
			for _, c := range members(sub) {
				best.set[c/64] |= 1 << (c % 64)
			}
		}
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			if r := rarestRun(sub); r.rarity() > best.rarity() {
				best = r
			}
		}
	case syntax.OpAlternate:
		best.length = math.MaxInt
		for _, sub := range re.Sub {
			r := rarestRun(sub)
			best = run{[2]uint64{best.set[0] | r.set[0], best.set[1] | r.set[1]}, min(best.length, r.length)}
		}
	}
	return best
}

// members lists the ASCII characters of a class.
func members(class *syntax.Regexp) []byte {
	var list []byte
	for i := 0; i < len(class.Rune); i += 2 {
		for c := class.Rune[i]; c <= min(class.Rune[i+1], 127); c++ {
			list = append(list, byte(c))
		}
	}
	return list
}

// gap stands in an outline for any text.
const gap = "\x00"

// outlines returns lower-case texts with gaps, such that every match fits one of them.
func outlines(re *syntax.Regexp) []string {
	const maxClass, maxOutlines = 10, 2000
	var forms []string
	switch re.Op {
	case syntax.OpLiteral:
		forms = []string{strings.ToLower(string(re.Rune))}
	case syntax.OpEmptyMatch:
		forms = []string{""}
	case syntax.OpCharClass:
		if list := members(re); len(list) <= maxClass {
			forms = strings.Split(strings.ToLower(string(list)), "")
		}
	case syntax.OpQuest:
		forms = append(outlines(re.Sub[0]), "")
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			forms = append(forms, outlines(sub)...)
		}
	case syntax.OpConcat, syntax.OpCapture:
		forms = []string{""}
		for _, sub := range re.Sub {
			tails := outlines(sub)
			if len(forms)*len(tails) > maxOutlines {
				tails = []string{gap}
			}
			var longer []string
			for _, head := range forms {
				for _, tail := range tails {
					longer = append(longer, head+tail)
				}
			}
			forms = longer
		}
	}
	if len(forms) == 0 {
		return []string{gap}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// literals returns a few texts, one of which each outline holds: the longest stretch without a gap.
func literals(forms []string) []string {
	const enough = 4 // bytes; cutting there makes many the same
	var list []string
	for _, form := range forms {
		piece := slices.MaxFunc(strings.Split(form, gap), func(a, b string) int { return len(a) - len(b) })
		list = append(list, piece[:min(len(piece), enough)])
	}
	slices.Sort(list)
	return slices.Compact(list)
}
