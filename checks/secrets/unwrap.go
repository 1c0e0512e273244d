package secrets

import (
	"bytes"
	"encoding/base64"
	"unicode/utf8"
)

const (
	maxWrapping = 3  // encodings, one inside another
	minWrapped  = 24 // characters of base64; the shortest tokens take more
)

// unwrap looks for secrets inside base64, and in text whose characters are padded with NULs.
func (p *pass) unwrap() {
	if p.depth == maxWrapping {
		return
	}
	for start, end := nextBase64(p.text, 0); start >= 0; start, end = nextBase64(p.text, end) {
		// A glance at the start sets hashes and images aside.
		var first [minWrapped / 4 * 3]byte
		if _, err := base64.StdEncoding.Decode(first[:], p.text[start:start+minWrapped]); err != nil || !isText(first[:]) {
			continue
		}
		end = p.continued(start, end)
		p.inside(decodeBase64(p.text[start:end]), func(int, int) (int, int) { return start, end })
	}
	p.unpad()
}

// inside scans decoded text. place maps a stretch of it to the stretch of p.text that holds it.
func (p *pass) inside(decoded []byte, place func(start, end int) (int, int)) {
	for _, h := range settle(gather(decoded, p.file, p.depth+1)) {
		h.start, h.end = place(h.start, h.end)
		h.match, h.wrapped = [2]int{}, true
		p.hits = append(p.hits, h)
	}
}

// base64Characters holds 1 for each character of base64.
const base64Characters = "" +
	"0000000000000000000000000000000000000000000100011111111111000000" +
	"0111111111111111111111111110000001111111111111111111111111100000" +
	"0000000000000000000000000000000000000000000000000000000000000000" +
	"0000000000000000000000000000000000000000000000000000000000000000"

// nextBase64 returns the next stretch of at least minWrapped base64 characters, or -1.
// Such a stretch covers one whole block of half that length, so it tests blocks, without branching inside one.
func nextBase64(text []byte, from int) (start, end int) {
	const block, is = minWrapped / 2, base64Characters
	for i := from; i+block <= len(text); i += block {
		w := text[i : i+block : i+block]
		if is[w[0]]&is[w[2]]&is[w[4]]&is[w[5]]&is[w[7]]&is[w[9]]&is[w[11]]&1 == 0 {
			continue
		}
		for end = i; end < len(text) && is[text[end]]&1 != 0; {
			end++
		}
		for start = i; start > from && is[text[start-1]]&1 != 0; {
			start--
		}
		if end-start >= minWrapped {
			return start, end
		}
	}
	return -1, -1
}

// continued follows base64 that is broken into lines, and returns its end, padding included.
func (p *pass) continued(start, end int) int {
	width := end - start
	for length := width; length == width && width%4 == 0 && width >= 60; {
		next := forward(p.text, end, 64, isSpace)
		stop := forward(p.text, next, width, isBase64)
		if c := byteAt(p.text, stop); stop == next || !isSpace(c) && c != '=' || bytes.IndexByte(p.text[end:next], '\n') < 0 {
			break
		}
		length, end = stop-next, stop
	}
	return forward(p.text, end, 2, func(c byte) bool { return c == '=' })
}

// decodeBase64 decodes either alphabet, padded or not, as far as it goes.
func decodeBase64(encoded []byte) []byte {
	encoding := base64.RawStdEncoding
	if bytes.ContainsAny(encoded, "-_") {
		encoding = base64.RawURLEncoding
	}
	if bytes.ContainsAny(encoded, " \t") {
		encoded = bytes.Join(bytes.Fields(encoded), nil)
	}
	decoded, _ := encoding.AppendDecode(nil, bytes.TrimRight(encoded, "="))
	return decoded
}

// isText reports whether data, which may end in mid-character, is printable.
func isText(data []byte) bool {
	for len(data) > 0 && utf8.FullRune(data) {
		r, n := utf8.DecodeRune(data)
		if r == utf8.RuneError || r < ' ' && r != '\n' && r != '\r' && r != '\t' {
			return false
		}
		data = data[n:]
	}
	return true
}

// unpad reads stretches of UTF-16 that no byte order mark announces: strings in
// a program, or lines that PowerShell has appended to a file.
func (p *pass) unpad() {
	const least = 16
	text := p.text
	for i := 0; i < len(text); {
		n := bytes.IndexByte(text[i:], 0)
		if n < 0 {
			return
		}
		start := max(i+n-1, i)
		if text[start] == 0 {
			start = forward(text, start, len(text), func(c byte) bool { return c == 0 })
		}
		end := start
		for end < len(text) && text[end]-'\t' < 0x7f-'\t' && byteAt(text, end+1) == 0 {
			end += 2
		}
		i = max(end, i+n+1)
		if end-start < 2*least {
			continue
		}
		// In big-endian order the last character has no NUL after it.
		narrow := make([]byte, 0, (end-start)/2+1)
		for k := start; k <= end && k < len(text); k += 2 {
			narrow = append(narrow, text[k])
		}
		p.inside(narrow, func(from, to int) (int, int) { return start + 2*from, start + 2*to - 1 })
	}
}
