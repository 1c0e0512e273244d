package source

import "strings"

// ParseChanged outlines two versions of a file only as far as they can differ
// in meaning: up to the first top-level statement of their common ending.
func ParseChanged(language Language, oldText, newText string) (before, after *Outline) {
	if rest := unchangedEnding(oldText, newText); rest > 0 && !syntaxOf(language).has(markup|semicolons) {
		before, after = Parse(language, oldText[:len(oldText)-rest]), Parse(language, newText[:len(newText)-rest])
		if before.closed && after.closed {
			return before, after
		}
	}
	return Parse(language, oldText), Parse(language, newText)
}

// unchangedEnding returns the length of the common ending, from its first unindented word after an empty line.
func unchangedEnding(a, b string) int {
	n := 0
	for step := 1024; step > 0; step /= 4 {
		for n+step <= min(len(a), len(b)) && a[len(a)-n-step:len(a)-n] == b[len(b)-n-step:len(b)-n] {
			n += step
		}
	}
	// The first line may be the end of a changed one, and the second what a changed annotation is about.
	lines, blank := 0, false
	for line := range strings.Lines(a[len(a)-n:]) {
		if blank && lines > 2 && isWordByte(line[0]) {
			return n
		}
		n, lines, blank = n-len(line), lines+1, line == "\n" || line == "\r\n"
	}
	return 0
}
