package secrets

import (
	"bytes"
	"net/url"
	"strings"

	"github.com/ownproof/ownproof/internal/wordlist"
)

// This file finds the passwords that go with a user's name: in addresses, headers, commands and calls.

// reportLogin reports the password at text[start:end], if it is strong enough to be meant.
func (p *pass) reportLogin(rule ruleNumber, start, end int, least strength) {
	if p.file.illustrative() {
		least = generated
	}
	if s := passwordStrength(p.text[start:end]); s >= least {
		p.report(rule, gradeIf(s == generated && !p.file.illustrative()), start, end)
	}
}

// url reads scheme://user:password@host.
func (p *pass) url(at int, keyword string) {
	text, start := p.text, at+len(keyword)
	end := forward(text, start, 512, func(c byte) bool { return isWord(c) && c != '/' && c != '\\' && c != '<' && c != '>' })
	sign := bytes.LastIndexByte(text[start:end], '@')
	if sign < 0 || !isAlnum(byteAt(text, at-1)) {
		return
	}
	sign += start
	host := text[sign+1 : forward(text, sign+1, 255, isName)]
	colon := bytes.IndexByte(text[start:sign], ':')
	password := text[start+colon+1 : sign]
	if decoded, err := url.PathUnescape(string(password)); err == nil {
		password = []byte(decoded)
	}
	s, file := passwordStrength(password), p.file.resolve()
	if colon < 0 {
		// A token may take the user's place. That of a Sentry address is public.
		if s == generated && len(password) >= 32 && all(password, isAlnum) && !mentions(host, "sentry", "ingest") && !file.sample {
			p.report(ruleURL, doubtful, start, sign)
		}
		return
	}
	if user := text[start : start+colon]; s < generated && isRandom(user) && len(user) >= 32 { // token:x-oauth-basic
		p.report(ruleURL, gradeIf(!file.sample && isRemote(host)), start, start+colon)
		return
	}
	least := mixed
	switch {
	case bytes.ContainsAny(password, "[]()|") && s < generated:
		least = generated
	case file.document && isRemote(host) && some(password, isDigit) && len(password) >= 8:
	case file.sample:
		least = generated
	case file.holdsCredentials():
		least = stock
	case isRemote(host) && !bytes.Equal(password, text[start:start+colon]):
		least = plain
	}
	if s >= least {
		sure := !file.sample && (file.holdsCredentials() || isRemote(host) && s >= mixed)
		p.report(ruleURL, gradeIf(sure), start+colon+1, sign)
	}
}

// isRemote reports whether host is a real machine other than this one.
func isRemote(host []byte) bool {
	name := strings.ToLower(strings.TrimRight(string(host), "."))
	dot := strings.LastIndexByte(name, '.')
	return dot > 0 && !wordlist.Has(" test example invalid localhost local tld ", name[dot+1:]) && !strings.HasPrefix(name, "127.") &&
		!wordlist.Has(" 0.0.0.0 host.docker.internal host.com domain.com server.com proxy.com foo.com ", name) && !isStandIn(host)
}

// dataSource reads user:password@tcp(host) and jdbc:oracle:thin:user/password@host.
func (p *pass) dataSource(at int, keyword string) {
	start, end, separator := backward(p.text, at, 256, isWord), at, byte(':')
	if keyword[0] != '@' {
		start, separator = at, '/'
		end = forward(p.text, at, 256, func(c byte) bool { return isWord(c) && c != '@' })
	}
	if i := bytes.LastIndexByte(p.text[start:end], separator); i >= 0 && byteAt(p.text, end) == '@' {
		p.reportLogin(ruleURL, start+i+1, end, plain)
	}
}

// authorization reads the value of an Authorization header.
func (p *pass) authorization(at int, keyword string) {
	start := at + len(keyword)
	end := forward(p.text, start, maxValue, func(c byte) bool { return isToken(c) || c == '~' })
	value := p.text[start:end]
	if len(value) < 8 {
		return
	}
	if keyword == "basic " {
		if _, password, found := basicCredentials(value); found {
			if s := passwordStrength(password); s == generated || s >= plain && !p.file.illustrative() {
				p.report(ruleAuthorization, gradeIf(s >= mixed && !p.file.illustrative()), start, end)
			}
		}
		return
	}
	header := mentions(around(p.text, at-24, at), "authorization")
	if (header || keyword == "bearer ") && len(value) >= 20 && isRandom(value) && !isReference(value) {
		p.report(ruleAuthorization, gradeIf(header && !p.file.illustrative()), start, end)
	}
}

// basicCredentials decodes the base64 of "user:password".
func basicCredentials(value []byte) (user, password []byte, found bool) {
	decoded := bytes.TrimSpace(decodeBase64(value))
	if !all(decoded, func(c byte) bool { return c >= ' ' && c < 0x7f }) {
		return nil, nil, false
	}
	user, password, found = bytes.Cut(decoded, []byte(":"))
	return user, password, found && all(user, func(c byte) bool { return isName(c) || c == '@' || c == '$' })
}

// commandLine reads `curl -u user:password`, `mysql -ppassword` and the like.
func (p *pass) commandLine(at int, keyword string) {
	text, i := p.text, at+len(keyword)
	// The command may have begun a few continued lines above.
	command := around(text, at-300, at)
	for n := len(command); n > 0; {
		if n = bytes.LastIndexByte(command[:n], '\n'); n >= 0 && !bytes.HasSuffix(bytes.TrimRight(command[:n], "\r"), []byte(`\`)) {
			command = command[n:]
			break
		}
	}
	if byteAt(text, i) == '=' {
		i++
	}
	attached := !isBlank(byteAt(text, i))
	v, found := p.quotedAt(p.skipBlanks(i))
	if !found {
		v = literal{start: p.skipBlanks(i), end: forward(text, p.skipBlanks(i), 256, isWord)}
	}
	colon := bytes.IndexByte(text[v.start:v.end], ':')
	switch {
	case keyword != " -p":
		if colon < 0 || !mentions(command, "curl ") {
			return
		}
		if user := text[v.start : v.start+colon]; isRandom(user) && !isRandom(text[v.start+colon+1:v.end]) {
			p.reportLogin(ruleCommand, v.start, v.start+colon, generated)
			return
		}
		p.reportLogin(ruleCommand, v.start+colon+1, v.end, plain)
	case text[at+2] != 'p':
	case attached && mentions(command, "mysql ", "mysqldump ", "mysqladmin ", "mariadb "),
		bytes.HasSuffix(command, []byte("sshpass")), mentions(command, "docker login", "az login", "mongosh "):
		p.reportLogin(ruleCommand, v.start, v.end, plain)
	}
}

// login reads a call whose arguments end in a literal user and password.
func (p *pass) login(at int, keyword string) {
	var arguments []literal
	for i := at + len(keyword); len(arguments) < 3; i++ {
		v, found := p.quotedAt(forward(p.text, i, 64, isSpace))
		if !found {
			break
		}
		arguments = append(arguments, v)
		if i = p.skipBlanks(v.end + 1); byteAt(p.text, i) != ',' {
			break
		}
	}
	position := 1
	if strings.Contains(keyword, "connect") { // the host comes first
		position = 2
	}
	if position < len(arguments) {
		p.reportLogin(rulePassword, arguments[position].start, arguments[position].end, plain)
	}
}

// statement reads SQL's IDENTIFIED BY 'x' and PASSWORD 'x', and PowerShell's ConvertTo-SecureString "x".
func (p *pass) statement(at int, keyword string) {
	i := at + len(strings.TrimSuffix(keyword, "'"))
	if standsAt(p.text, i, "-string ") {
		i += len("-string ")
	}
	v, found := p.quotedAt(i)
	if found && (keyword[0] == '-' || mentions(around(p.text, at-120, at), "create user", "alter user", "create role", "alter role", "grant ")) {
		p.reportLogin(rulePassword, v.start, v.end, plain)
	}
}

// passwordHash reads a hash in the form of crypt(3), Apache, Django or LDAP.
func (p *pass) passwordHash(at int, keyword string) {
	const longest = 200
	if isAlnum(byteAt(p.text, at-1)) {
		return
	}
	end := forward(p.text, at+len(keyword), longest, func(c byte) bool { return isToken(c) || c == '$' || c == ',' && keyword == "$argon2" })
	hash := p.text[at+len(keyword) : end]
	digest := hash[bytes.LastIndexByte(hash, '$')+1:]
	if len(digest) >= 22 && len(digest) < longest && isRandom(digest) && !p.file.illustrative() {
		p.report(ruleHash, gradeIf(p.file.holdsCredentials()), at, end)
	}
}
