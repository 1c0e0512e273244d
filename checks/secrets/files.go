package secrets

import (
	"bytes"
	"encoding/csv"
	"path"
	"strings"

	"github.com/ownproof/ownproof/internal/wordlist"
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
	case ext == ".csv":
		p.columns()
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

// columns reads a table with a column of passwords or keys, such as a browser's or a cloud console's export.
func (p *pass) columns() {
	header, _, _ := bytes.Cut(around(p.text, 0, maxLine), []byte("\n"))
	if !mentions(header, "pass", "pwd", "secret", "token", "key") {
		return
	}
	table := csv.NewReader(bytes.NewReader(p.text))
	table.FieldsPerRecord, table.LazyQuotes = -1, true
	if bytes.Count(header, []byte(";")) > bytes.Count(header, []byte(",")) {
		table.Comma = ';'
	}
	names, _ := table.Read()
	meanings := make([]meaning, len(names))
	for i, name := range names {
		meanings[i] = meaningOf([]byte(name))
	}
	for {
		start := int(table.InputOffset())
		row, err := table.Read()
		if err != nil {
			return
		}
		for i, cell := range row[:min(len(row), len(meanings))] {
			least := generated
			if meanings[i] == namesPassword {
				least = mixed
			}
			if at := bytes.Index(p.text[start:table.InputOffset()], []byte(cell)); at >= 0 && meanings[i] >= namesToken &&
				!p.file.illustrative() && passwordStrength([]byte(cell)) >= least {
				p.report(ruleCredentialFile, doubtful, start+at, start+at+len(cell))
			}
		}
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
		wordlist.Has(" .p12 .pfx .pkcs12 .jks .keystore .der .key .pk8 .p8 ", ext)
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
