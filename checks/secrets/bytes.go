package secrets

import (
	"bytes"
)

// byteSet is a set of ASCII characters.
type byteSet [2]uint64

func (s *byteSet) has(c byte) bool { return c < 128 && s[c>>6]>>(c&63)&1 != 0 }

// run is a stretch of at least length characters from a set.
type run struct {
	set    byteSet
	length int
}

// find returns the first such run in text[from:], whole, or -1. It tests a
// candidate from its far end, so that most of the text is never looked at.
func (r *run) find(text []byte, from int) (start, end int) {
	for start = from; start+r.length <= len(text); {
		i := start + r.length
		for i > start && r.set.has(text[i-1]) {
			i--
		}
		if i > start {
			start = i
			continue
		}
		for end = start + r.length; end < len(text) && r.set.has(text[end]); {
			end++
		}
		return start, end
	}
	return -1, -1
}

func isUpper(c byte) bool  { return c-'A' < 26 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isDigit(c byte) bool  { return c-'0' < 10 }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isHex(c byte) bool    { return isDigit(c) || c|0x20-'a' < 6 }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }
func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' }

// isSpace counts control characters too.
func isSpace(c byte) bool { return c <= ' ' }

// isName reports whether c can be part of a variable's or a setting's name.
func isName(c byte) bool { return isAlnum(c) || c == '_' || c == '-' || c == '.' }

// isToken reports whether c can be part of a token.
func isToken(c byte) bool { return isName(c) || c == '+' || c == '/' || c == '=' }

// isWord reports whether c can be part of an unquoted word.
func isWord(c byte) bool { return !isSpace(c) && !isQuote(c) }

func lower(c byte) byte {
	if isUpper(c) {
		return c | 0x20
	}
	return c
}

// forward returns the end of the stretch of accepted bytes that starts at i, at most limit on.
func forward(text []byte, i, limit int, accept func(byte) bool) int {
	for end := min(i+limit, len(text)); i < end && accept(text[i]); {
		i++
	}
	return i
}

// backward returns the start of the stretch of accepted bytes that ends at i, at most limit back.
func backward(text []byte, i, limit int, accept func(byte) bool) int {
	for start := max(i-limit, 0); i > start && accept(text[i-1]); {
		i--
	}
	return i
}

// byteAt is text[i], or 0 outside the text.
func byteAt(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

// around is text[from:to], cut to fit.
func around(text []byte, from, to int) []byte {
	return text[min(max(from, 0), len(text)):min(max(to, 0), len(text))]
}

// standsAt reports whether the lower-case word is at text[i], in any case.
func standsAt(text []byte, i int, word string) bool {
	if i < 0 || i+len(word) > len(text) {
		return false
	}
	for k := range len(word) {
		if lower(text[i+k]) != word[k] {
			return false
		}
	}
	return true
}

// mentions reports whether text holds one of the lower-case words, in any case.
func mentions(text []byte, words ...string) bool {
	for _, word := range words {
		for i := range len(text) - len(word) + 1 {
			if (word == "" || text[i]|0x20 == word[0]|0x20) && standsAt(text, i, word) {
				return true
			}
		}
	}
	return false
}

func all(text []byte, accept func(byte) bool) bool {
	return forward(text, 0, len(text), accept) == len(text)
}

func some(text []byte, accept func(byte) bool) bool {
	return !all(text, func(c byte) bool { return !accept(c) })
}

// maxLine bounds the search for the ends of a line.
const maxLine = 4 << 10

// lineAround returns the line, without its ending, that holds text[i].
func lineAround(text []byte, i int) (start, end int) {
	start, end = max(i-maxLine, 0), min(i+maxLine, len(text))
	if bytes.IndexByte(text[start:i], '\n') >= 0 { // much the faster way to find that there is none
		start += bytes.LastIndexByte(text[start:i], '\n') + 1
	}
	if n := bytes.IndexByte(text[i:end], '\n'); n >= 0 {
		end = i + n
	}
	if end > i && text[end-1] == '\r' {
		end--
	}
	return start, end
}
