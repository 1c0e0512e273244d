package secrets

import (
	"bytes"
	"strings"
)

// excerptContext is how much of its line is shown on each side of a secret.
const excerptContext = 60

// excerpt returns the line of hits[i], with every hit on it masked.
func excerpt(text []byte, hits []hit, i int) string {
	h := hits[i]
	lineStart, lineEnd := lineAround(text, h.start)
	start, end := max(lineStart, h.start-excerptContext), min(lineEnd, h.end+excerptContext)
	// A cut through a word could show half of a secret that no rule knew.
	if start > lineStart {
		start = min(forward(text, start, excerptContext, isToken), h.start)
	}
	if end < lineEnd {
		end = max(backward(text, end, excerptContext, isToken), min(h.end, end))
	}
	for i > 0 && hits[i-1].end > start {
		i--
	}
	var b strings.Builder
	if start > lineStart {
		b.WriteString("…")
	}
	for _, other := range hits[i:] {
		if other.start >= end {
			break
		}
		if other.end > start {
			writeContext(&b, text[start:max(start, other.start)], h.value)
			b.WriteString(Mask)
			start = min(other.end, end)
		}
	}
	writeContext(&b, text[start:end], h.value)
	if end < lineEnd {
		b.WriteString("…")
	}
	return strings.ToValidUTF8(strings.ReplaceAll(b.String(), "\x00", ""), "")
}

// writeContext writes the text beside a secret. That is a likely place for the
// secret again, or for its other half, so whatever looks random is masked too.
func writeContext(b *strings.Builder, text, value []byte) {
	// Masking the name in `password = "password"` would give the value away.
	if len(value) > 0 && passwordStrength(value) != stock {
		text = bytes.ReplaceAll(text, value, []byte(Mask))
	}
	for i := 0; i < len(text); {
		end := max(forward(text, i, len(text), func(c byte) bool { return isToken(c) && c != '=' }), i+1)
		if isRandom(text[i:end]) {
			b.WriteString(Mask)
		} else {
			b.Write(text[i:end])
		}
		i = end
	}
}
