package secrets

import (
	"path"
	"strings"

	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/internal/wordlist"
)

// fileKind is what a file's path says about the values in it.
// It is worked out when first needed, since most files never raise the question.
type fileKind struct {
	path string // empty for a commit message or other loose text
	name string // the last part of path, in lower case

	known     bool
	syntax    syntax
	sample    bool // tests, documentation, examples or other people's code
	document  bool // documentation, where a real address may have been pasted
	throwaway bool // CI and Compose files, whose passwords are mostly those of short-lived containers
	labels    bool // translations, where "password" is followed by its name in some language
}

// syntax says how a literal value is written.
type syntax uint8

const (
	prose    syntax = iota // anything may follow "password:"
	code                   // a literal is quoted; a bare word is an expression
	settings               // a bare word is a literal
)

func newFileKind(file string) *fileKind {
	return &fileKind{path: file, name: strings.ToLower(file[strings.LastIndexByte(file, '/')+1:])}
}

func (f *fileKind) resolve() *fileKind {
	if f.known || f.path == "" {
		return f
	}
	f.known = true
	role := source.Settings{}.WrittenRole(f.path)
	f.document = role == source.RoleDocs && !f.isNote()
	f.sample = role == source.RoleTest || f.document || source.VendorRoot(f.path) != "" || f.isChartTest()
	f.sample = f.sample || strings.Contains(f.path, "-docs/")
	f.throwaway = role == source.RoleCI || strings.Contains(f.name, "compose")
	for word := range strings.FieldsFuncSeq(strings.ToLower(f.path), func(r rune) bool { return strings.ContainsRune("/._-", r) }) {
		f.sample = f.sample || wordlist.Has(sampleWords, word) || strings.HasPrefix(word, "test") && word != "testnet" || strings.HasPrefix(word, "e2e")
		f.labels = f.labels || wordlist.Has(labelWords, word)
	}
	switch language := source.LanguageOf(f.path); language {
	case source.JSON, source.YAML, source.TOML, source.INI, source.XML, source.Shell, source.Dockerfile, source.Make:
		f.syntax = settings
	case "":
		if role != source.RoleDocs || f.isPasswordNote() {
			f.syntax = settings
		}
	default:
		f.syntax = code
	}
	if wordlist.Has(" .bat .cmd ", path.Ext(f.name)) {
		f.syntax = settings
	}
	return f
}

const (
	sampleWords = " example examples sample samples fixture fixtures mock mocks fake demo demos playground tutorial template dist" +
		" spec functest unittest fuzz bench benches benchmark benchmarks "
	labelWords = " i18n l10n locale locales lang langs language languages translation translations messages strings po pot resx xliff xlf arb "
)

// illustrative reports whether made-up secrets are usual in the file.
func (f *fileKind) illustrative() bool { return f.resolve().sample }

// isNote reports whether the file is a loose text file, such as notes.txt, rather than a page of a manual.
func (f *fileKind) isNote() bool {
	return f.isPasswordNote() ||
		path.Ext(f.name) == ".txt" && !mentions([]byte(f.path), "doc", "readme", "change", "news", "history", "manual", "help", "guide", "llms")
}

// isChartTest reports whether the file holds the values that a Helm chart is tested with.
func (f *fileKind) isChartTest() bool {
	return strings.HasSuffix(f.name, "-values.yaml") && path.Base(path.Dir(f.path)) == "ci"
}

func (f *fileKind) isPasswordNote() bool {
	return path.Ext(f.name) == ".txt" && mentions([]byte(f.name), "pass", "secret", "cred", "token", "key")
}

// holdsCredentials reports whether the file exists to hold credentials, so that even a weak one is real.
func (f *fileKind) holdsCredentials() bool {
	const names = " .netrc _netrc .authinfo .pgpass pgpass.conf .git-credentials .npmrc .yarnrc .yarnrc.yml .pypirc .dockercfg .s3cfg" +
		" .boto credentials .credentials .my.cnf .esmtprc .msmtprc .fetchmailrc .muttrc .htpasswd htpasswd shadow wp-config.php" +
		" sitemanager.xml recentservers.xml filezilla.xml credentials.toml credentials.tfrc.json .terraformrc auth.json .ftpconfig" +
		" sftp.json sftp-config.json kubeconfig rclone.conf .smbcredentials "
	return wordlist.Has(names, f.name) || strings.Contains(f.name, "data-sources") || strings.HasSuffix(f.path, ".docker/config.json")
}

// isEnvironment reports whether the file is a dotenv file or a shell's start-up file.
func (f *fileKind) isEnvironment() bool {
	return strings.HasPrefix(f.name, ".env") || strings.HasSuffix(f.name, ".env") ||
		wordlist.Has(" .bashrc .bash_profile .zshrc .zshenv .zprofile .profile .dev.vars ", f.name)
}

// spaceSeparated reports whether the file's settings are written "name value".
func (f *fileKind) spaceSeparated() bool {
	ext := path.Ext(f.name)
	return ext == f.name && strings.HasSuffix(ext, "rc") || wordlist.Has(" .conf .cfg .authinfo ", ext) || f.name == "_netrc"
}
