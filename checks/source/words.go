package source

import "iter"

// Words yields the parts of the identifiers in s, with their offsets:
// "parseHTTPHeader_v2" gives parse, HTTP, Header and v2.
func Words(s string) iter.Seq2[int, string] {
	upper := func(i int) bool { return i < len(s) && s[i] >= 'A' && s[i] <= 'Z' }
	lower := func(i int) bool { return i < len(s) && s[i] >= 'a' && s[i] <= 'z' }
	inside := func(i int) bool { return i < len(s) && isWordByte(s[i]) && s[i] != '_' }
	// The "s" of "URLs" does not make "Ls" a word.
	startsWord := func(i int) bool { return upper(i) && (!upper(i-1) || lower(i+1) && (s[i+1] != 's' || lower(i+2))) }
	return func(yield func(int, string) bool) {
		for start := 0; start < len(s); start++ {
			if !inside(start) {
				continue
			}
			end := start + 1
			for inside(end) && !startsWord(end) {
				end++
			}
			if !yield(start, s[start:end]) {
				return
			}
			start = end - 1
		}
	}
}
