package secrets

import (
	"bytes"
	"math"
	"strings"

	"github.com/ownproof/ownproof/internal/wordlist"
)

// entropy is Shannon's, in bits per character.
func entropy(value []byte) float64 {
	var counts [256]int32
	for _, c := range value {
		counts[c]++
	}
	sum := 0.0
	for _, n := range counts {
		if n > 0 {
			share := float64(n) / float64(len(value))
			sum -= share * math.Log2(share)
		}
	}
	return sum
}

// followers lists, for each letter, those that commonly follow it in English and in identifiers.
var followers = [26]string{
	"bcdfgiklmnprstuvy", "aeilorsuy", "acehiklorstuy", "adeilorsuy", "acdefgilmnpqrstvwxy", "aefilortu", "aehilnorsu",
	"aeiotu", "abcdefglmnoprstvz", "es", "eis", "adeilostuy", "abeimopsuy", "acdefgiklnostuv", "abcdfgiklmnoprstuvw",
	"aehiloprstu", "u", "acdefgiklmnoprstuvy", "acehilopstuwy", "acefhiloprstuy", "abcdefgilmnprst", "aei", "aehinors",
	"pt", "ps", "ae",
}

// isWordy reports whether value reads as words. About 95% of the neighbouring
// letters in words are common pairs, and under half of those in random text.
func isWordy(value []byte) bool {
	pairs, common := 0, 0
	for i := 1; i < len(value); i++ {
		a, b := value[i-1], value[i]
		if !isAlnum(a) || !isAlnum(b) || isLower(a) && isUpper(b) && isLower(byteAt(value, i+1)) && isLower(byteAt(value, i-2)) {
			continue // a break between words
		}
		pairs++
		if isLetter(a) && isLetter(b) && (isUpper(a) || isLower(b)) && strings.IndexByte(followers[a|0x20-'a'], b|0x20) >= 0 {
			common++
		}
	}
	return pairs > 0 && common*100 >= pairs*70
}

// isRandom reports whether value looks generated.
func isRandom(value []byte) bool {
	if len(value) < 16 || entropy(value) < 3 || isWordy(value) || isStandIn(value) || isPhrase(value) {
		return false
	}
	return some(value, isLetter) && (some(value, isDigit) || some(value, isUpper) && some(value, isLower))
}

// isPhrase reports whether value is short pieces joined by separators, such as "tls-rsa-aes-128-sha256".
func isPhrase(value []byte) bool {
	pieces := bytes.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("-_./: ", r) })
	for _, piece := range pieces {
		letters := bytes.Trim(piece, "0123456789")
		if !all(letters, isLetter) || len(letters) > 4 && !isWordy(letters) || len(piece)-len(letters) > 8 {
			return false
		}
	}
	return len(pieces) > 1
}

// isStandIn reports whether a value of a secret's form says that it is none:
// it holds a word such as "example", or is mostly repeats and counting.
func isStandIn(value []byte) bool {
	for _, word := range [...]string{
		"example", "sample", "dummy", "placeholder", "fake", "redacted", "changeme", "replace", "your", "foobar",
		"deadbeef", "notreal", "xxxxxx",
	} {
		for i := range len(value) - len(word) + 1 {
			// Random text spells a short word now and then, but rarely in one case.
			if rest := value[i+1 : i+len(word)]; standsAt(value, i, word) && (all(rest, isLower) || all(rest, isUpper)) {
				return true
			}
		}
	}
	patterned := 0
	for i := 1; i < len(value); i++ {
		c, last := lower(value[i]), lower(value[i-1])
		if c == last || c == last+1 || c == '0' && last == '9' || i > 1 && c == lower(value[i-2])+1 {
			patterned++
		}
	}
	return len(value) >= 12 && patterned*100 > len(value)*55
}

// isReference reports whether value names or stands for a secret that is kept elsewhere.
func isReference(value []byte) bool {
	if len(value) == 0 {
		return true
	}
	first, last := value[0], value[len(value)-1]
	switch {
	case first == '$' && (len(value) < 3 || !isDigit(value[1]) && all(value[1:], func(c byte) bool { return isName(c) || c == ':' }) || value[1] == '$'),
		strings.IndexByte("<[{(", first) >= 0 && strings.IndexByte(">]})", last) >= 0,
		first == last && strings.IndexByte("%@_#*", first) >= 0,
		first == '%' && len(value) < 6, first == '\\':
		return true
	}
	for _, prefix := range [...]string{
		"./", "../", "~/", "env:", "env.", "env(", "file:", "vault:", "op://", "arn:", "ref+", "enc(", "enc[", "ssm:", "secret:", "secrets.",
		"{cipher}", "encrypted:", "process.env", "os.environ", "var.", "http://", "https://", "classpath:", "projects/", "$ansible_vault", "!vault",
		"ej[", "aqicah", "gaaaaa", "u2fsdgvkx1", // ejson, AWS KMS, Fernet, OpenSSL
	} {
		if standsAt(value, 0, prefix) {
			return true
		}
	}
	if len(value) > 400 && first == 'A' && value[1] == 'g' { // a sealed secret of Kubernetes
		return true
	}
	if len(value) >= 32 && entropy(value) > 4.8 && !some(value, isBlank) || len(value) >= 48 && entropy(value) > 5.2 {
		return false // a generated value may hold any punctuation
	}
	if first == '/' && (isWordy(value) || isPhrase(value)) ||
		first == '$' && (bytes.IndexByte(value[1:], '$') > 0 || last == ']') && isWordy(value) { // "$user:$password"
		return true
	}
	return mentions(value, "${", "$(", "{{", "#{", "%(", "%{", "<%", "<?", "%s", "%v", "{}", "{$", "***", "...", "…", "•") ||
		bytes.IndexByte(value, '{') >= 0 && last == '}' || bytes.IndexByte(value, '<') >= 0 && last == '>'
}

// strength sorts the values that could be passwords.
type strength uint8

const (
	noPassword strength = iota // a reference, a placeholder, a keyword or a sentence
	stock                      // "password", "admin", a product's name: a default, if anything
	plain                      // letters only
	mixed                      // letters with digits or symbols
	generated
)

const (
	keywordValues = " true false null nil none yes no on off undefined empty string str text bool boolean int required optional hidden" +
		" todo tbd unset unknown disabled enabled default auto prompt ask value xxx n/a na omit include inherit read write" +
		" compat files x-oauth-basic x-access-token x-token-auth "
	stockValues = " password passwd pass pwd secret admin root user guest test testing changeit postgres postgresql mysql mariadb mongo" +
		" redis rabbitmq minio minioadmin elastic keycloak grafana android foo bar baz demo dev local docker token key abc" +
		" mypassword mysecret mysecretpassword rootpassword supersecret hunter2 passw0rd p@ssw0rd p@ssword s3cr3t s3cret qwerty "
)

// passwordStrength judges a value that stands where a password would.
func passwordStrength(value []byte) strength {
	folded := strings.ToLower(string(value))
	switch {
	case len(value) < 3, len(value) > maxPassword, isReference(value), wordlist.Has(keywordValues, folded), entropy(value) < 1:
		return noPassword
	case isRandom(value) && (!some(value, isBlank) || entropy(value) > 4.8):
		return generated
	case some(value, isSpace), some(value, func(c byte) bool { return c >= 0x80 }), !some(value, isAlnum), isInstruction(folded):
		return noPassword
	case isVersionRange(value):
		return noPassword
	case strings.IndexByte("=:", value[len(value)-1]) >= 0 && all(value[:len(value)-1], isName) && isWordy(value):
		return noPassword // a prompt or a prefix
	case wordlist.Has(stockValues, folded), len(value) < 5, all(value, isDigit) && strings.HasPrefix(folded, "12345"):
		return stock
	case isStandIn(value) && (len(value) >= 16 || !some(value, isDigit)):
		return noPassword
	case all(value, func(c byte) bool { return isName(c) && !isDigit(c) || c == '/' || c == ':' }):
		return plain
	}
	return mixed
}

// isVersionRange reports whether value is such as "^5.1.0": the version of a package whose name ends in "password".
func isVersionRange(value []byte) bool {
	version := bytes.TrimLeft(value, "^~>=<v")
	numbers, _, _ := bytes.Cut(version, []byte("-"))
	return bytes.Count(numbers, []byte(".")) > 0 && len(numbers) <= 12 && isDigit(numbers[0]) &&
		all(numbers, func(c byte) bool { return isDigit(c) || c == '.' || c == 'x' || c == '*' })
}

// isInstruction reports whether a lower-case value asks to be replaced.
func isInstruction(value string) bool {
	for _, word := range [...]string{"your", "change", "replace", "insert", "enter_", "enter-", "_here", "-here", "xxx", "redacted", "placeholder"} {
		if strings.Contains(value, word) {
			return true
		}
	}
	return false
}
