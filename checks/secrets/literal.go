package secrets

import (
	"bytes"
	"strings"
)

// literal is the place of a value in the text.
type literal struct {
	start, end int
	quoted     bool
	embedded   bool // a field of a connection string
}

const (
	maxValue    = 4 << 10
	maxPassword = 256
)

// skipBlanks also skips the no-break space that comes with text pasted from a page.
func (p *pass) skipBlanks(i int) int {
	if i = forward(p.text, i, 64, isBlank); standsAt(p.text, i, "\u00a0") {
		return forward(p.text, i+len("\u00a0"), 64, isBlank)
	}
	return i
}

// valueAfter finds the value that is given to the name at text[start:end].
func (p *pass) valueAfter(start, end int) (literal, bool) {
	text, i := p.text, end
	if byteAt(text, i) == '\\' { // JSON inside a string
		i++
	}
	quotedName := isQuote(byteAt(text, i))
	if quotedName {
		i++
	}
	if byteAt(text, i) == ']' {
		i++
	}
	next := p.skipBlanks(i)
	before := byteAt(text, start-1)
	switch c := byteAt(text, next); {
	case c == '=' && next == end && (before == ';' || p.opensConnectionString(start, end)):
		if stop := forward(text, next+1, maxValue, func(c byte) bool { return isWord(c) && c != ';' && c != '<' }); stop > next+1 {
			return literal{start: next + 1, end: stop, embedded: !bytes.ContainsAny(text[next:stop], "(),")}, true
		}
		return p.quotedAt(next + 1)
	case c == '=' && (before == '?' || before == '&'): // a query string
		return literal{start: next + 1, end: forward(text, next+1, maxValue, func(c byte) bool { return isToken(c) || c == '%' })}, true
	case c == ':' && quotedName && standsAt(text, start-3, "? "): // the arms of a conditional
	case quotedName && standsAt(text, start-2, "/:"): // a parameter of a route
	case c == '=', c == ':', c == '?' && byteAt(text, next+1) == '=':
		return p.valueAfterSign(next)
	case c == '>' && before == '<', c != '>' && before == '<' && next > end:
		return p.elementText(next)
	case c == '<' && standsAt(text, next, "</key>"): // a property list or a map
		if open := forward(text, next+len("</key>"), 64, isSpace); standsAt(text, open, "<string>") || standsAt(text, open, "<value>") {
			return p.elementText(open)
		}
	case c == '(' && (standsAt(text, start, "set") || mentions(text[start:end], ".set", ".with")):
		return p.quotedAt(p.skipBlanks(next + 1))
	case quotedName && c == ',' && p.isSetterCall(start-1):
		if i = p.skipBlanks(next + 1); standsAt(text, i, "default=") {
			i += len("default=")
		}
		return p.quotedAt(i)
	case quotedName && c == '>' && mentions(around(text, start-8, start), "name=", "key="):
		return p.elementText(next)
	case quotedName && (c == ')' || c == '|' || c == '?'), c == '|', c == '?':
		return p.fallback(next)
	case c == '\n' || c == '\r' || quotedName && (c == ',' || c|0x20 == 'v'):
		return p.pairedValue(start, next)
	case quotedName && c == '{' && standsAt(text, start-len(`variable "`), "variable "):
		return p.declaredDefault(start)
	case next > end && !quotedName, quotedName && standsAt(text, start-len(`setx "`), "setx "):
		return p.valueAfterSpace(start, next)
	}
	return literal{}, false
}

// opensConnectionString reports whether the name is the first field of "Password=x;Server=y".
func (p *pass) opensConnectionString(start, end int) bool {
	stop := forward(p.text, end, 256, func(c byte) bool { return isWord(c) && c != ';' })
	return isQuote(byteAt(p.text, start-1)) && byteAt(p.text, stop) == ';' && isLetter(byteAt(p.text, stop+1))
}

// valueAfterSign reads on from "=", ":", ":=", "=>" or "?=".
func (p *pass) valueAfterSign(sign int) (literal, bool) {
	text := p.text
	i := forward(text, sign, 3, func(c byte) bool { return c == '=' || c == ':' || c == '>' || c == '?' })
	switch string(text[sign:i]) {
	case "::":
		return literal{}, false
	case "==", "===":
		return p.quotedAt(p.skipBlanks(i))
	case ":":
		// A type may come first: `password: string = "x"`.
		kind := p.skipBlanks(i)
		if equals := p.skipBlanks(forward(text, kind, 16, func(c byte) bool { return isLetter(c) || c == '&' })); equals > kind &&
			standsAt(text, equals, "= ") {
			return p.quotedAt(p.skipBlanks(equals + 1))
		}
		if byteAt(text, i) == '+' { // ${PASSWORD:+x} says only that there is one
			return literal{}, false
		}
		if byteAt(text, i) == '-' { // a shell's default: ${PASSWORD:-x}
			return literal{start: i + 1, end: p.wordEnd(i+1, func(c byte) bool { return isWord(c) && c != '}' })}, true
		}
	}
	i = p.skipBlanks(i)
	// A formatter moves a long string to the next line, and YAML folds one.
	if folded := forward(text, i, 2, func(c byte) bool { return c == '|' || c == '>' || c == '-' }); isSpace(byteAt(text, folded)) {
		next := forward(text, folded, 128, isSpace)
		if folded > i {
			return p.literalAt(next)
		}
		if v, found := p.quotedAt(next); found {
			return v, byteAt(text, v.end+1) != ':' && v.end-v.start >= 16
		}
		return p.declaredDefault(sign)
	}
	return p.literalAt(i)
}

// declaredDefault reads the default in the block that is indented under the line
// at i, as Terraform's variables and CloudFormation's parameters have.
func (p *pass) declaredDefault(i int) (literal, bool) {
	const mostLines = 8
	text := p.text
	start, end := lineAround(text, i)
	indent := p.skipBlanks(start) - start
	for range mostLines {
		if start = forward(text, end, 1, func(c byte) bool { return c == '\r' }) + 1; start >= len(text) {
			break
		}
		first := p.skipBlanks(start)
		if first-start <= indent {
			break
		}
		if sign := p.skipBlanks(first + len("default")); standsAt(text, first, "default") && (byteAt(text, sign) == ':' || byteAt(text, sign) == '=') {
			return p.literalAt(p.skipBlanks(sign + 1))
		}
		_, end = lineAround(text, start)
	}
	return literal{}, false
}

// valueAfterSpace reads "--password x", "password x" in the files written so, and `password string = "x"`.
func (p *pass) valueAfterSpace(name, i int) (literal, bool) {
	text := p.text
	switch {
	case standsAt(text, name, "--") && byteAt(text, i) != '-', standsAt(text, name-4, "env ") && isUpper(text[name-4]),
		standsAt(text, name-8, "#define "), mentions(around(text, name-8, name), "setx ", "setenv "):
		return p.literalAt(i)
	case standsAt(text, i, "string = "):
		return p.quotedAt(i + len("string = "))
	case p.file.spaceSeparated():
		line, _ := lineAround(text, name)
		if first := p.skipBlanks(line); text[first] == '#' || first != name && !p.file.holdsCredentials() {
			break
		}
		if v, found := p.quotedAt(i); found {
			return v, true
		}
		return literal{start: i, end: p.wordEnd(i, isWord)}, true
	}
	return literal{}, false
}

// isSetterCall reports whether the quote at i opens the first argument of a call such as define("NAME", "value").
func (p *pass) isSetterCall(i int) bool {
	open := backward(p.text, i, 8, isBlank) - 1
	return byteAt(p.text, open) == '(' &&
		mentions(p.text[backward(p.text, open, 24, isName):open], "define", "set", "put", "env", "get", "add", "header", "fetch")
}

// fallback reads the default of `env.PASSWORD || "x"`.
func (p *pass) fallback(i int) (literal, bool) {
	if p.text[i] == ')' {
		i = p.skipBlanks(i + 1)
	}
	if standsAt(p.text, i, "||") || standsAt(p.text, i, "??") || standsAt(p.text, i, "or") {
		return p.quotedAt(p.skipBlanks(i + 2))
	}
	return literal{}, false
}

// pairedValue reads the second half of a pair such as `name: PASSWORD, value: x`, in YAML, JSON or XML.
func (p *pass) pairedValue(name, i int) (literal, bool) {
	text := p.text
	i = forward(text, i, 128, func(c byte) bool { return isSpace(c) || c == ',' || c == '"' })
	if !standsAt(text, i, "value") || !mentions(around(text, name-10, name), "name", "key") {
		return literal{}, false
	}
	i = forward(text, i+len("value"), 3, func(c byte) bool { return c == '"' || isBlank(c) })
	if c := byteAt(text, i); c != ':' && c != '=' {
		return literal{}, false
	}
	return p.literalAt(p.skipBlanks(i + 1))
}

// elementText reads the text of the XML element whose opening tag is still open at i.
func (p *pass) elementText(i int) (literal, bool) {
	i = forward(p.text, i, 128, func(c byte) bool { return c != '>' && c != '\n' })
	end := forward(p.text, i+1, maxValue, func(c byte) bool { return c != '<' && c != '\n' })
	return literal{start: i + 1, end: end, quoted: true}, byteAt(p.text, i) == '>' && standsAt(p.text, end, "</")
}

// quotedAt reads the string that opens at i.
func (p *pass) quotedAt(i int) (literal, bool) {
	text := p.text
	if c := byteAt(text, i); isQuote(byteAt(text, i+1)) && strings.IndexByte(`bruLN@\`, c) >= 0 {
		i++
	}
	quote := byteAt(text, i)
	if !isQuote(quote) {
		return literal{}, false
	}
	escaped := byteAt(text, i-1) == '\\'
	for end := i + 1; end < min(i+maxValue, len(text)) && text[end] != '\n'; end++ {
		switch c := text[end]; {
		case c == quote, escaped && c == '\\' && byteAt(text, end+1) == quote:
			return literal{start: i + 1, end: end, quoted: true}, !isBetweenStrings(text[i+1 : end])
		case c == '\\':
			end++
		}
	}
	return literal{}, false
}

// isBetweenStrings reports whether what lies between two quotes is code, because
// the first one closed a string: `"password=" + word + "&"`.
func isBetweenStrings(inside []byte) bool {
	for _, start := range [...]string{" +", " .", " &", " <<", ", ", ") ", ");", "))"} {
		if standsAt(inside, 0, start) {
			return true
		}
	}
	return len(inside) > 2 && inside[0] == inside[len(inside)-1] && strings.IndexByte("+.,", inside[0]) >= 0
}

// wordEnd finds the end of an unquoted value. Only a token is followed past the length of a password,
// so that a long run of names and signs is not read again for each name.
func (p *pass) wordEnd(i int, accept func(byte) bool) int {
	end := forward(p.text, i, maxPassword+1, accept)
	if end-i > maxPassword && all(p.text[i:end], isToken) {
		return forward(p.text, end, maxValue, isToken)
	}
	return end
}

// literalAt reads the quoted string or the bare word at i.
func (p *pass) literalAt(i int) (literal, bool) {
	if v, found := p.quotedAt(i); found {
		return v, true
	}
	text := p.text
	if i >= len(text) {
		return literal{}, false
	}
	end := p.wordEnd(i, isWord)
	if n := bytes.Index(text[i:end], []byte(`\n`)); n >= 0 { // settings inside a JSON string
		end = i + n
	}
	for end > i && strings.IndexByte(",;)\\", text[end-1]) >= 0 {
		end--
	}
	if end <= i || strings.IndexByte("[{(*&!<$", text[i]) >= 0 || bytes.ContainsAny(text[i:end], "([") && !isRandom(text[i:end]) {
		return literal{}, false // a collection, an alias, a tag or an expression
	}
	// After "name: " several words are a sentence. After "NAME=" they are a command.
	next := p.skipBlanks(forward(text, end, 1, isWord))
	word := forward(text, next, maxName, isLetter)
	continues := isBlank(byteAt(text, next-1)) && word > next && byteAt(text, word) != ':'
	sentence := continues && byteAt(text, i-1) != '=' && all(text[i:end], isLetter)
	return literal{start: i, end: end}, !sentence
}
