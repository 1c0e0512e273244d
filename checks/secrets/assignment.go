package secrets

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/internal/wordlist"
)

// meaning is what a name says about its value.
type meaning uint8

const (
	ordinary    meaning = iota
	namesKey            // some key, perhaps of a map or a cache
	namesToken          // a token, an API key or the like
	namesSecret         // says "secret" or "private"
	namesPassword
)

const maxName = 80

// assignment reads "name = value", in the notation of any language or settings
// file, where the name holds the keyword.
func (p *pass) assignment(at int, keyword string) {
	text := p.text
	end := forward(text, at+len(keyword), 24, isName)
	if at < p.valueEnd || isName(byteAt(text, end)) || !mayPrecedeValue(byteAt(text, end)) {
		return
	}
	start := backward(text, at, maxName, isName)
	v, found := p.valueAfter(start, end)
	if !found || v.end-v.start < 3 {
		return
	}
	name, value := text[start:end], text[v.start:v.end]
	if len(value) > maxPassword {
		if all(value, isToken) {
			p.valueEnd = v.end - maxName
		} else if !v.quoted {
			return
		}
	}
	if !v.quoted && !v.embedded {
		// Prose may quote a command's NAME=value.
		syntax := p.file.resolve().syntax
		if byteAt(text, start-1) == '$' && isBlank(text[end]) { // a template's variable
			syntax = code
		}
		if variable := v.start == end+1 && text[end] == '=' && !some(name, isLower); syntax != settings && (syntax != prose || !variable) && !isBareToken(value) {
			return
		}
	}
	switch m := meaningOf(name); {
	case m == ordinary, isPublic(value):
	case isBlank(text[end]) && !v.quoted && byteAt(text, v.end-1) == ';': // a directive of nginx, such as proxy_pass
	case m == namesPassword:
		p.password(name, v)
	default:
		p.assignedSecret(m, name, v)
	}
}

// isBareToken reports whether an unquoted word in code or prose is a value rather than a variable.
func isBareToken(word []byte) bool {
	return len(word) >= 16 && all(word, isToken) && some(word, isDigit) && isRandom(word) && !mentions(word, "key", "token", "secret", "pass")
}

func mayPrecedeValue(c byte) bool {
	return isBlank(c) || isQuote(c) || strings.IndexByte("=:>(<]\\\r\n", c) >= 0
}

func (p *pass) password(name []byte, v literal) {
	file, value := p.file.resolve(), p.text[v.start:v.end]
	least := mixed
	switch {
	case file.sample:
		least = generated
	case file.holdsCredentials():
		least = stock
	case file.labels, file.throwaway, p.isCommentedOut(v.start), isLabel(name, value) && !file.isEnvironment() && !isVariable(name, value):
	case file.syntax == settings, file.syntax == code && all(value, isAlnum) && len(value) >= 8:
		least = plain
	}
	if s := passwordStrength(value); s >= least {
		sure := file.holdsCredentials() && s > stock || s == generated && (file.isEnvironment() || v.embedded)
		p.report(rulePassword, gradeIf(sure && !file.sample), v.start, v.end)
	}
}

// isCommentedOut reports whether text[i] is on a line of settings that is switched off, or in a doc comment, as examples are.
func (p *pass) isCommentedOut(i int) bool {
	line, _ := lineAround(p.text, i)
	first := p.text[p.skipBlanks(line)]
	return first == '#' && p.file.syntax == settings || first == ';' || first == '*' && p.file.syntax == code
}

// isLabel reports whether value is a caption or an identifier for a password, rather than one.
func isLabel(name, value []byte) bool {
	return mentions(value, "pass", "pwd", "secret") && (!all(value, isLower) || mentions(name, string(value))) ||
		all(value, func(c byte) bool { return isUpper(c) || c == '_' }) || bytes.ContainsAny(value, "./:") ||
		isUpper(value[0]) && all(value[1:], isLower)
}

// isVariable reports whether a lower-case value is given to an environment variable.
func isVariable(name, value []byte) bool {
	return !some(name, isLower) && !some(value, isUpper) && !bytes.ContainsAny(value, "./:-") &&
		!mentions(value, "password")
}

func (p *pass) assignedSecret(m meaning, name []byte, v literal) {
	file, value := p.file.resolve(), p.text[v.start:v.end]
	if isReference(value) {
		return
	}
	if user, password, found := basicCredentials(value); found && mentions(name, "auth") {
		if passwordStrength(password) > noPassword && (!file.sample || isRandom(password)) && len(user) > 0 {
			p.report(ruleAuthorization, gradeIf(!file.sample), v.start, v.end)
		}
		return
	}
	private := file.isEnvironment() || file.holdsCredentials()
	switch s := passwordStrength(value); {
	case file.sample && (isSelfIssued(name) || isEncodedProse(value)):
	case m == namesKey && (len(value) < 24 || file.sample || !all(value, isToken)):
	case len(name) == len("key") && m == namesKey && !p.isKeyMaterial(v):
	case s == generated || len(value) > maxPassword && all(value, isToken) && isRandom(value):
		if len(value) == 40 && all(value, isBase64) && !all(value, isHex) && mentions(name, "aws_secret", "secret_access", "secretaccess") {
			p.report(ruleAWSSecretKey, gradeIf(!file.sample), v.start, v.end)
			return
		}
		sure := m == namesSecret && file.syntax == settings || m >= namesToken && private
		sure = sure && !standsAt(name, 0, "vite_") && !standsAt(name, 0, "react_app_") // these are sent to the browser
		p.report(ruleAssigned, gradeIf(sure && !file.sample), v.start, v.end)
	case s == mixed && !file.sample && !file.labels && len(value) >= 8 && !isPhrase(value) && !standsAt(value, 0, "id=") &&
		(m == namesSecret || some(value, isDigit) && !isWordy(value) && all(value, isToken)):
		p.report(ruleAssigned, doubtful, v.start, v.end)
	}
}

// isKeyMaterial reports whether a value that is named just "key" is a cipher's, and not that of a map or a list item.
func (p *pass) isKeyMaterial(v literal) bool {
	value := bytes.TrimRight(p.text[v.start:v.end], "=")
	return v.quoted && byteAt(p.text, backward(p.text, v.start-1, 1, isBlank)-1) == '=' &&
		len(value) >= 32 && len(value) <= 88 && all(value, isBase64) && !all(value, isHex)
}

// isSelfIssued reports whether name is that of a value which an application makes up for itself.
// In tests and documentation that is an example, whereas a key that a vendor issued may be a slip.
func isSelfIssued(name []byte) bool {
	return mentions(name, "secret_key", "secretkey", "salt", "session", "cookie", "jwt", "encryption", "priv", "shared", "exporter", "hmac") &&
		!mentions(name, "aws", "api", "token")
}

func isEncodedProse(value []byte) bool {
	decoded := decodeBase64(value)
	return len(decoded) >= len(value)/2 && isText(decoded) && isWordy(decoded)
}

// isPublic reports whether value is of a kind that is made to be published, or is a digest.
func isPublic(value []byte) bool {
	for _, prefix := range [...]string{
		"pk_", "pk.", "pk-", "pub", "phc_", "sb_publishable_", "ssh-", "sha1-", "sha256", "sha384", "sha512", "age1", "-----", "---- ",
		"ls0tls1crudjtibdrvju", "ls0tls1crudjtibqvujm", // a certificate or a public key, in base64
	} {
		if standsAt(value, 0, prefix) {
			return true
		}
	}
	return len(value) == 42 && standsAt(value, 0, "0x") // a blockchain address
}

// Lists of the words in names.
const (
	// These may follow the word that counts: "secret_key_base", "TOKEN_PROD".
	trailingWords = " base value values val str string text plain raw hex b base64 prod production live dev staging old new default phrase data "
	publicWords   = " public pub publishable site cache page next continuation cursor sync csrf xsrf idempotency partition sort primary foreign" +
		" routing object row translation i18n storage host fingerprint gpg pgp search websocket anon test fake mock dummy example sample invalid "
	keyKinds = " api access app application auth client consumer master encryption encrypt crypt cipher signing sign license licence account" +
		" shared subscription session service admin hmac jwt aes nonce deploy write server developer webhook preshared "
	// These name something about a secret: "secret_id", "TOKEN_ALPHABET".
	aboutSecrets = " id uid uuid guid name url uri endpoint path file dir arn ref version hash hashed digest sha checksum fingerprint thumbprint prefix suffix" +
		" type header pattern regex regexp re format char charset character alphabet address addr contract mint program abi account hint label" +
		" error message field param class selector icon image logo signature encrypted enc identifier oid slug template "
	passEndings = " pass dbpass userpass adminpass rootpass ftppass sshpass smtppass mailpass storepass keypass requirepass bindpass pw dbpw rootpw bindpw "
	passKinds   = " first second next last one single multi render shadow compiler low high band by should must will can all tests "
)

// meaningOf judges a name by its last words: "db_password" holds one, "password_file" does not.
func meaningOf(name []byte) meaning {
	words := splitName(name)
	for len(words) > 1 && wordlist.Has(trailingWords, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return ordinary
	}
	last, before := words[len(words)-1], ""
	if len(words) > 1 {
		before = words[len(words)-2]
	}
	endsWith := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(e string) bool { return strings.HasSuffix(last, e) })
	}
	if kind, joined := strings.CutSuffix(last, "key"); joined && kind != "" {
		last, before = "key", kind
	}
	switch {
	case wordlist.Has(" disabled no ask prompt show hide ", before):
		return ordinary
	case endsWith("password", "passwd", "passphrase", "passcode"), endsWith("pwd") && string(name) != "PWD" && last != "oldpwd",
		wordlist.Has(passEndings, last) && !wordlist.Has(passKinds, before):
		return namesPassword
	case slices.ContainsFunc(words, func(w string) bool { return wordlist.Has(" public pub publishable ", w) }), wordlist.Has(publicWords, before):
		return ordinary
	case endsWith("secret"), last == "key" && (wordlist.Has(" secret private priv ", before) || slices.Contains(words, "secret")):
		return namesSecret
	case endsWith("token", "credential", "credentials"), wordlist.Has(" auth authorization masterauth creds salt pat ", last),
		last == "key" && wordlist.Has(keyKinds, before):
		return namesToken
	case last == "key", isQualifiedSecret(words):
		return namesKey
	}
	return ordinary
}

// isQualifiedSecret reports whether a name says first what it holds and then whose it is, as API_KEY_STRIPE does.
func isQualifiedSecret(words []string) bool {
	at := slices.IndexFunc(words, func(w string) bool { return wordlist.Has(" secret token password key apikey ", w) })
	if at < 0 || at > 0 && wordlist.Has(publicWords, words[at-1]) || words[at] == "key" && (at == 0 || !wordlist.Has(keyKinds, words[at-1])) {
		return false
	}
	return !slices.ContainsFunc(words[at+1:], func(w string) bool {
		return wordlist.Has(aboutSecrets, w) || wordlist.Has(aboutSecrets, strings.TrimSuffix(w, "s"))
	})
}

// splitName returns the words of an identifier in lower case, without digits.
func splitName(name []byte) []string {
	folded := strings.ToLower(string(name))
	words := make([]string, 0, 8)
	for i := 0; i < len(name); {
		if !isLetter(name[i]) {
			i++
			continue
		}
		end := forward(name, i, maxName, isUpper)
		if end-i > 1 && isLower(byteAt(name, end)) && isLower(byteAt(name, end+1)) {
			end-- // the last capital of "APIKey" starts the next word
		} else {
			end = forward(name, end, maxName, isLower)
		}
		words = append(words, folded[i:end])
		i = end
	}
	return words
}
