package checks

import (
	"slices"
	"sort"
	"strings"
)

// Edit is the line-by-line difference between two versions of a file.
type Edit struct {
	OldText, NewText string   // decoded
	Old, New         []string // their lines, each with its line ending; line n is at n-1
	Hunks            []Hunk
	// With either of these set there is no text, and there are no hunks.
	Binary, TooLarge bool

	verbatim bool // decoding changed no byte
}

// Hunk replaces Old[OldStart:OldEnd] with New[NewStart:NewEnd]. It holds no context.
type Hunk struct {
	OldStart, OldEnd int
	NewStart, NewEnd int
}

// Diff compares two texts by the patience method. Signed evidence names the
// hunks, so the method is part of the stored format: it lives here, where
// neither a git version nor a dependency update can change its output.
func Diff(oldText, newText string) *Edit {
	e := &Edit{
		OldText: oldText, NewText: newText, verbatim: true,
		Old: splitLines(oldText), New: splitLines(newText),
	}
	e.compare(Hunk{OldEnd: len(e.Old), NewEnd: len(e.New)}, 0)
	return e
}

func splitLines(s string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(s, "\n")+1), strings.Lines(s))
}

// Past these bounds a stretch is reported as replaced whole, which keeps the time linear.
const (
	maxAnchorDepth = 8
	maxTableCells  = 1 << 16
)

func (e *Edit) compare(h Hunk, depth int) {
	for h.OldStart < h.OldEnd && h.NewStart < h.NewEnd && e.Old[h.OldStart] == e.New[h.NewStart] {
		h.OldStart++
		h.NewStart++
	}
	for h.OldStart < h.OldEnd && h.NewStart < h.NewEnd && e.Old[h.OldEnd-1] == e.New[h.NewEnd-1] {
		h.OldEnd--
		h.NewEnd--
	}
	before, after := e.Old[h.OldStart:h.OldEnd], e.New[h.NewStart:h.NewEnd]
	var matches []match
	if len(before) > 0 && len(after) > 0 && depth < maxAnchorDepth {
		matches = uniqueMatches(before, after)
		if len(matches) == 0 && len(before)*len(after) <= maxTableCells {
			matches = commonSubsequence(before, after)
		}
	}
	if len(matches) == 0 {
		if len(before)+len(after) > 0 {
			e.Hunks = append(e.Hunks, h)
		}
		return
	}
	gap := h
	for _, m := range matches {
		gap.OldEnd, gap.NewEnd = h.OldStart+m.before, h.NewStart+m.after
		e.compare(gap, depth+1)
		gap.OldStart, gap.NewStart = gap.OldEnd+1, gap.NewEnd+1
	}
	gap.OldEnd, gap.NewEnd = h.OldEnd, h.NewEnd
	e.compare(gap, depth+1)
}

type match struct{ before, after int }

// uniqueMatches pairs the lines that occur once on each side, and keeps the longest run in order.
func uniqueMatches(before, after []string) []match {
	const repeated = -1
	index := make(map[string]int, len(before))
	for i, line := range before {
		if _, seen := index[line]; seen {
			i = repeated
		}
		index[line] = i
	}
	partner := make([]int, len(before)) // the line number in after, from 1
	for j, line := range after {
		if i, seen := index[line]; seen && i != repeated {
			if partner[i] == 0 {
				partner[i] = j + 1
			} else {
				partner[i] = repeated
			}
		}
	}
	var tails []int
	previous := make([]int, len(before))
	for i, j := range partner {
		if j <= 0 {
			continue
		}
		k := sort.Search(len(tails), func(k int) bool { return partner[tails[k]] > j })
		if k > 0 {
			previous[i] = tails[k-1]
		}
		if k == len(tails) {
			tails = append(tails, i)
		}
		tails[k] = i
	}
	if len(tails) == 0 {
		return nil
	}
	matches := make([]match, len(tails))
	for k, i := len(tails)-1, tails[len(tails)-1]; k >= 0; k, i = k-1, previous[i] {
		matches[k] = match{i, partner[i] - 1}
	}
	return matches
}

func commonSubsequence(before, after []string) []match {
	width := len(after) + 1
	longest := make([]uint16, (len(before)+1)*width)
	for i := len(before) - 1; i >= 0; i-- {
		for j := len(after) - 1; j >= 0; j-- {
			if at := i*width + j; before[i] == after[j] {
				longest[at] = longest[at+width+1] + 1
			} else {
				longest[at] = max(longest[at+width], longest[at+1])
			}
		}
	}
	var matches []match
	for i, j := 0, 0; i < len(before) && j < len(after); {
		switch at := i*width + j; {
		case before[i] == after[j]:
			matches = append(matches, match{i, j})
			i++
			j++
		case longest[at+width] >= longest[at+1]:
			i++
		default:
			j++
		}
	}
	return matches
}
