package secrets

import (
	"bytes"
	"hash/crc32"
	"slices"
	"strings"
)

// window is a stretch of the text that a token rule has yet to be run on.
type window struct{ rule, start, end int }

// maxToken is how far a token of no fixed length is followed.
const maxToken = 16 << 10

func inLongToken(c byte) bool { return isToken(c) || c == ',' || c == '\\' }

// noteKeyword arranges for rule n to be run wherever the keyword at this place makes a match possible.
func (p *pass) noteKeyword(n, at int, keyword string) {
	r := &tokenRules[n]
	if len(keyword) <= 4 && p.isChance(at, at+len(keyword)) {
		return
	}
	if !r.apart {
		p.addWindow(n, at)
	} else if !slices.Contains(p.armed, n) {
		p.armed = append(p.armed, n)
	}
}

// noteLiterals does the same for the rules whose keyword is elsewhere in the text, by what their matches hold.
func (p *pass) noteLiterals() {
	var folded []byte
	for _, n := range p.armed {
		r := &tokenRules[n]
		if start, _ := r.run.find(p.text, 0); start < 0 {
			continue
		}
		if folded == nil {
			folded = fold(p.text)
		}
		var places []int
		for _, literal := range r.literals {
			want := fold([]byte(literal))
			for at := 0; ; at++ {
				i := bytes.Index(folded[at:], want)
				if i < 0 {
					break
				}
				if at += i; !p.isChance(at, at+len(want)) {
					places = append(places, at)
				}
			}
		}
		slices.Sort(places)
		for _, at := range places {
			p.addWindow(n, at)
		}
	}
}

// isChance reports whether text[start:end] is in the midst of an image or a hash
// in base64, which spell every short keyword sooner or later.
func (p *pass) isChance(start, end int) bool {
	const enough = 48
	from, to := backward(p.text, start, enough, isBase64), forward(p.text, start, enough, isBase64)
	return start-from >= 8 && to >= end && to-from >= enough && !isWordy(p.text[from:start])
}

// addWindow covers every match of rule n that holds text[at]. Windows
// that overlap are joined, so that a rule reads no byte twice.
func (p *pass) addWindow(n, at int) {
	const margin = 32 // a keyword is reported a little after its start, and a match needs a byte on each side
	r := &tokenRules[n]
	w := window{n, max(at-r.reach-margin, 0), min(at+r.reach+margin, len(p.text))}
	i := slices.IndexFunc(p.windows, func(w window) bool { return w.rule == n })
	if i >= 0 && w.end <= p.windows[i].end || isRepetition(p.text[w.start:w.end]) {
		return
	}
	if r.open {
		w.end = forward(p.text, w.end, maxToken, inLongToken)
	}
	if i >= 0 && w.start <= p.windows[i].end {
		p.windows[i].end = w.end
		return
	}
	if r.open {
		w.start = backward(p.text, w.start, maxToken, inLongToken)
	}
	if i < 0 {
		p.windows = append(p.windows, w)
		return
	}
	p.match(p.windows[i])
	p.windows[i] = w
}

// isRepetition reports whether text is a few bytes over and over. That holds no token, and is what a pattern is slowest on.
func isRepetition(text []byte) bool {
	const longest = 15
	for period := 1; period <= longest && 4*period < len(text); period++ {
		if text[0] == text[period] && bytes.HasPrefix(text, text[period:]) {
			return true
		}
	}
	return false
}

func (p *pass) matchWindows() {
	for _, w := range p.windows {
		p.match(w)
	}
}

func (p *pass) match(w window) {
	r, text := &tokenRules[w.rule], p.text[w.start:w.end]
	if start, _ := r.run.find(text, 0); start < 0 || len(text) == 0 {
		return
	}
	if r.path.length > 0 && !r.path.pattern().MatchString(p.file.path) {
		return
	}
	for _, m := range r.regex.pattern().FindAllSubmatchIndex(text, -1) {
		// The window's edge is not the text's: "\b" or "$" may have matched in mid-word.
		if cut := m[0] == 0 && w.start > 0 || m[1] == len(text) && w.end < len(p.text); cut && !r.open {
			continue
		}
		start, end := secretIn(m, r.group)
		p.token(w.rule, w.start+start, w.start+end, [2]int{w.start + m[0], w.start + m[1]})
	}
}

// entropySlack lowers the catalogue's thresholds, which some real hexadecimal tokens fall short of.
const entropySlack = 0.92

// token judges one match of rule n.
func (p *pass) token(n, start, end int, match [2]int) {
	r := &tokenRules[n]
	h := hit{rule: firstTokenRule + ruleNumber(n), start: start, end: end, match: match, value: p.text[start:end]}
	name, body := r.name.String(), h.value[prefixLength(h.value, r.keywords):]
	switch {
	case hasGitHubChecksum(h.value):
		h.grade = confident
	case p.insideBlob(start, end), entropy(h.value) < r.entropy*entropySlack, isWordy(body), isStandIn(body):
		return // some other rule may know better what this is
	case r.rejects(h.value), name == "jwt" && p.isExampleJWT(h.value):
		h.grade = harmless
	default:
		h.grade = gradeIf(p.isSure(r, h))
	}
	p.hits = append(p.hits, h)
	if name == "aws-access-token" && h.grade != harmless {
		p.awsSecretKey(start, end)
	}
}

func (r *tokenRule) rejects(value []byte) bool {
	return slices.ContainsFunc(r.tests, func(t valueTest) bool { return t.regex.pattern().Match(value) != t.required })
}

// isSure reports whether a token that looks random is certainly a live kind of secret.
func (p *pass) isSure(r *tokenRule, h hit) bool {
	switch {
	case r.doubtful, bytes.Contains(around(h.value, 0, 12), []byte("_test_")):
		return false
	case standsAt(h.value, 0, "aiza") && p.isForClients(h):
		return false
	case isGitHubToken(h.value): // its checksum is wrong, as is usual for a made-up one
		return !p.file.illustrative()
	case r.apart && len(h.value) < 40 && h.start-h.match[0] <= 1 && !mentions(h.value, r.keywords...), r.run.length < 16 && len(h.value) < 24:
		return false // little more than its length marks it
	case mentions(h.value, r.keywords...), h.start-h.match[0] <= 1:
		return true
	}
	// It is known by the vendor's name beside it, as a commit or a project id might be too.
	name := around(p.text, backward(p.text, h.match[0], 32, isName), h.start)
	return !p.file.illustrative() && mentions(name, "key", "token", "secret", "pass", "auth", "credential", "hook")
}

// isForClients reports whether a Google API key is one for Firebase or Maps, which ships inside an app or a page.
func (p *pass) isForClients(h hit) bool {
	return p.file.illustrative() || mentions([]byte(p.file.name), "google-services", "googleservice-info", "androidmanifest", "firebase") ||
		mentions(around(p.text, h.start-120, h.start), "firebase", "maps") || mentions(around(p.text, h.end, h.end+200), "authdomain", "messagingsenderid")
}

// prefixLength is the length of the keyword that value starts with, or 0.
func prefixLength(value []byte, keywords []string) int {
	for _, k := range keywords {
		if standsAt(value, 0, k) {
			return len(k)
		}
	}
	return 0
}

// insideBlob reports whether text[start:end] is a chance part of a long stretch of base64.
func (p *pass) insideBlob(start, end int) bool {
	const enough = 48
	before, after := start-backward(p.text, start, enough, isBase64), forward(p.text, end, enough, isBase64)-end
	stretch := p.text[start-before : end+after]
	return before+after >= enough && all(stretch, isBase64) && entropy(stretch) > 1.5 &&
		!isWordy(p.text[start-before:start]) && !isOneCharacter(p.text[start-before:start], p.text[end:end+after])
}

// isOneCharacter reports whether the texts are mere padding.
func isOneCharacter(before, after []byte) bool { return entropy(before) == 0 && entropy(after) == 0 }

func isGitHubToken(value []byte) bool {
	return len(value) == 40 && value[0] == 'g' && value[1] == 'h' && value[3] == '_'
}

// hasGitHubChecksum checks the last six characters of a GitHub or npm token:
// the CRC-32 of the thirty before them, in base 62.
func hasGitHubChecksum(value []byte) bool {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	if !isGitHubToken(value) && (len(value) != 40 || !standsAt(value, 0, "npm_")) {
		return false
	}
	var sum int64
	for _, c := range value[34:] {
		sum = sum*62 + int64(strings.IndexByte(digits, c))
	}
	return sum == int64(crc32.ChecksumIEEE(value[4:34]))
}

// isExampleJWT reports whether a token is unsigned, holds the claims of a tutorial,
// or stands in a test with too few claims to be one that a service issued.
func (p *pass) isExampleJWT(token []byte) bool {
	parts := bytes.Split(token, []byte("."))
	if len(parts) < 3 || len(parts[2]) < 20 || isWordy(parts[2]) {
		return true
	}
	claims := decodeBase64(parts[1])
	return mentions(claims, "john doe", "1234567890", "example.com", "supabase-demo") ||
		p.file.illustrative() && len(claims) < 80 && !mentions(claims, `"iss"`)
}

// awsSecretKey finds the secret key that goes with a key id, whatever it is called.
func (p *pass) awsSecretKey(idStart, idEnd int) {
	const length, near = 40, 200
	for i := max(idStart-near, 0); i < min(idEnd+near, len(p.text)); i++ {
		end := forward(p.text, i, length+1, isBase64)
		if value := p.text[i:end]; len(value) == length && !isBase64(byteAt(p.text, i-1)) && !all(value, isHex) && isRandom(value) {
			p.report(ruleAWSSecretKey, confident, i, end)
		}
		i = end
	}
}
