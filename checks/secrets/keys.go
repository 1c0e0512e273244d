package secrets

import (
	"bytes"
)

// privateKey reads a key in the PEM, OpenSSH, OpenPGP, SSH2, OpenVPN or PuTTY form,
// however its lines are quoted, escaped or indented. The value is its body alone,
// so that writing the same key another way does not make it new.
func (p *pass) privateKey(at int, keyword string) {
	text := p.text
	i := forward(text, at+len(keyword), 48, func(c byte) bool { return isAlnum(c) || c == ' ' })
	if keyword[0] == '-' && !mentions(text[at:i], "private key", "static key") {
		return
	}
	limit := min(i+maxToken, len(text))
	i = forward(text, i, 5, func(c byte) bool { return c == '-' })
	h := hit{rule: rulePrivateKey, start: i}
	for gap := 0; i < limit && gap < 256; {
		if text[i] == '\\' && byteAt(text, i+1) != '/' { // an escaped line break
			i += 2
			continue
		}
		if text[i] == '-' && (standsAt(text, i, "-end ") || standsAt(text, i, "- end ") || standsAt(text, i, "-begin ")) ||
			standsAt(text, i, "private-mac") {
			break
		}
		end := forward(text, i, maxToken, func(c byte) bool { return isBase64(c) || c == '=' })
		// Shorter words are headers or code, except for the body's last line.
		if n := end - i; n >= 32 && byteAt(text, i-1) != ',' || n > 0 && len(h.value) > 0 && gap < 24 {
			h.value, h.end, gap = append(h.value, text[i:end]...), end, 0
			if n < 32 && byteAt(text, end) != '\\' && !isSpace(byteAt(text, end)) {
				break
			}
		}
		if end == i {
			end++
			if !isBlank(text[i]) {
				gap++
			}
		} else if h.end != end {
			gap += end - i
		}
		i = end
	}
	if len(h.value) < 40 || entropy(h.value) < 3.5 || isWordy(h.value) {
		return
	}
	// A key among tests or examples was usually made for them. A service account's never is.
	line, _ := lineAround(text, at)
	inDocComment := p.file.resolve().syntax == code && standsAt(text, p.skipBlanks(line), "* ")
	h.grade = gradeIf(!p.file.illustrative() && !inDocComment || bytes.Contains(around(text, h.end, h.end+300), []byte(".iam.gserviceaccount.com")))
	h.match = [2]int{at, h.end}
	p.hits = append(p.hits, h)
}
