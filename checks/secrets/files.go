package secrets

import (
	"bytes"
	"path"
	"strings"
)

// wholeFile reads the files in which a value's place, not a name beside it, makes it a secret.
func (p *pass) wholeFile() {
	if p.depth > 0 {
		return
	}
	switch name, ext := p.file.name, path.Ext(p.file.name); {
	case name == ".pgpass", name == "pgpass.conf":
		p.fields(4, stock)
	case ext == ".htpasswd", name == "htpasswd", name == "shadow":
		p.fields(1, plain)
	case ext == ".htdigest":
		p.fields(2, generated)
	case ext == ".yaml", ext == ".yml":
		p.kubernetesSecrets()
	case isKeyStore(name, ext, p.text):
		p.report(ruleKeyStore, gradeIf(!p.file.illustrative()), 0, len(p.text))
	case len(p.text) < 1024:
		p.loneValue()
	}
}

// fields reports field n, from 0, of each line of colon-separated fields.
func (p *pass) fields(n int, least strength) {
	start := 0
	for line := range bytes.Lines(p.text) {
		fields := bytes.Split(bytes.TrimRight(line, "\r\n"), []byte(":"))
		if len(fields) > n && line[0] != '#' {
			from := start + len(bytes.Join(fields[:n], []byte(":"))) + 1
			if s := passwordStrength(fields[n]); s >= least && (s == generated || !p.file.illustrative()) {
				p.report(ruleCredentialFile, gradeIf(!p.file.illustrative()), from, from+len(fields[n]))
			}
		}
		start += len(line)
	}
}

// loneValue reads a file that is named as a secret and holds one word, such as Rails' master.key.
func (p *pass) loneValue() {
	value := bytes.TrimSpace(p.text)
	if len(value) < 6 || !all(value, isWord) || bytes.Count(value, []byte(":")) > 1 || p.file.resolve().syntax == code {
		return
	}
	name, start := strings.TrimSuffix(path.Base(p.file.path), ".txt"), bytes.Index(p.text, value)
	m, s := meaningOf([]byte(name)), passwordStrength(value)
	if m == ordinary && strings.HasSuffix(name, ".key") && !strings.Contains(p.file.name, "pub") {
		m = namesToken
	}
	if m >= namesToken && s == generated || m >= namesSecret && s >= plain && !p.file.sample {
		p.report(ruleCredentialFile, gradeIf(s == generated && !p.file.sample), start, start+len(value))
	}
}

// isKeyStore reports whether data is a binary file of private keys or passwords.
func isKeyStore(name, ext string, data []byte) bool {
	starts := func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) }
	switch {
	case name == "debug.keystore", name == "cacerts", strings.Contains(name, "trust"):
		return false // Android's published key, and certificates
	case starts("\xfe\xed\xfe\xed\x00"), starts("\xce\xce\xce\xce\x00"), starts("\x03\xd9\xa2\x9a"): // Java's two, KeePass
		return true
	case name == "key3.db", name == "key4.db", name == "login data", ext == ".keytab", ext == ".keychain":
		return len(data) > 0
	case len(data) < 48 || data[0] != 0x30:
		return false
	}
	// In DER, a key or a PKCS #12 store opens with its version number, and a certificate does not.
	header := 2
	if data[1] > 0x80 {
		header += int(data[1] & 3)
	}
	return data[header] == 2 && data[header+1] == 1 && data[header+2] <= 3 &&
		listed(" .p12 .pfx .pkcs12 .jks .keystore .der .key .pk8 .p8 ", ext)
}

// kubernetesSecrets reads the data of each Secret in a YAML file.
func (p *pass) kubernetesSecrets() {
	if !bytes.Contains(p.text, []byte("Secret")) || !bytes.Contains(p.text, []byte("kind:")) {
		return
	}
	var (
		values   []literal
		isSecret bool
		depth    = -1 // the indentation of the "data:" that is open
		encoded  bool
		start    int
	)
	finish := func() {
		for _, v := range values {
			if isSecret {
				p.kubernetesValue(v)
			}
		}
		values, isSecret, depth = nil, false, -1
	}
	for line := range bytes.Lines(p.text) {
		indent := forward(line, 0, len(line), isBlank)
		key, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(":"))
		switch name := string(key); {
		case bytes.HasPrefix(line, []byte("---")):
			finish()
		case name == "" || name[0] == '#':
		case depth >= 0 && indent > depth:
			if v, found := p.literalAt(p.skipBlanks(start + indent + len(key) + 1)); found && len(value) > 0 && !isPlainField(key) {
				v.embedded = encoded
				values = append(values, v)
			}
		case name == "data", name == "stringData":
			depth, encoded = indent, name == "data"
		default:
			depth = -1
			isSecret = isSecret || name == "kind" && string(bytes.Trim(value, ` "'`)) == "Secret"
		}
		start += len(line)
	}
	finish()
}

func isPlainField(key []byte) bool {
	return meaningOf(key) == ordinary &&
		mentions(key, "user", "host", "port", "name", "url", "region", "database", ".crt", ".pub", "type", "id")
}

func (p *pass) kubernetesValue(v literal) {
	value := p.text[v.start:v.end]
	if v.embedded {
		value = bytes.TrimSpace(decodeBase64(value))
	}
	s := passwordStrength(value)
	if len(value) >= 16 && !isText(value) {
		s = generated
	}
	if s == generated || s >= plain && !p.file.illustrative() {
		p.report(ruleKubernetes, gradeIf(s >= mixed && !p.file.illustrative()), v.start, v.end)
	}
}
