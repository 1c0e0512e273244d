package secrets

import (
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/wordlist"
)

// ruleNumber is a position in kinds, followed by tokenRules, followed by a repository's own rules.
type ruleNumber int

const (
	rulePrivateKey ruleNumber = iota
	ruleKeyStore
	ruleAWSSecretKey
	ruleHash
	ruleCredentialFile
	ruleKubernetes
	ruleURL
	ruleAuthorization
	ruleCommand
	rulePassword
	ruleAssigned
	ruleCustom
	firstTokenRule
	firstCustomRule = firstTokenRule + ruleNumber(len(tokenRules))
)

// kinds describes the rules that are not token formats.
var kinds = [firstTokenRule]struct {
	name, noun, summary, before, after string
	// gitleaks lists the ids under which gitleaks and betterleaks report the same thing.
	gitleaks string
}{
	rulePrivateKey: {
		name: "private-key", noun: "private key",
		summary: "A private key in the PEM, OpenSSH, OpenPGP, SSH2, OpenVPN or PuTTY form.",
		before:  "-----BEGIN PRIVATE KEY-----\n<the key>", after: "key_file = /run/secrets/tls.key",
	},
	ruleKeyStore: {
		name: "key-store", noun: "store of private keys or passwords", gitleaks: " pkcs12-file ",
		summary: "A PKCS #12, Java, KeePass, Kerberos or browser key store, or a private key in DER.",
		before:  "git add release.p12", after: "echo '*.p12' >> .gitignore",
	},
	ruleAWSSecretKey: {
		name: "aws-secret-access-key", noun: "AWS secret access key", gitleaks: " generic-api-key aws-access-token ",
		summary: "An AWS secret access key, known by its name or by the key id beside it.",
		before:  "aws_secret_access_key = <the key>", after: "credential_process = aws-vault export --format=json deploy",
	},
	ruleHash: {
		name: "password-hash", noun: "password hash",
		summary: "A bcrypt, crypt(3), Argon2, scrypt, PBKDF2, Apache or LDAP password hash, which can be cracked offline.",
		before:  "admin:$apr1$<salt>$<hash>", after: "AuthUserFile /run/secrets/htpasswd",
	},
	ruleCredentialFile: {
		name: "credential-file", noun: "credential",
		summary: "A value in a file that exists to hold it, such as .pgpass, .htpasswd, master.key or .vault-token.",
		before:  "git add config/master.key", after: "echo config/master.key >> .gitignore",
	},
	ruleKubernetes: {
		name: "kubernetes-secret", noun: "value of a Kubernetes Secret", gitleaks: " kubernetes-secret-yaml generic-api-key ",
		summary: "A value in a Kubernetes Secret. Base64 is not encryption.",
		before:  "kind: Secret\ndata:\n  password: <base64>", after: "kind: ExternalSecret",
	},
	ruleURL: {
		name: "url-password", noun: "password in a URL", gitleaks: " generic-credential-uri mongodb-connection-string ",
		summary: "A password or token in a URL or a database's data source name.",
		before:  "postgres://app:<the password>@db.internal/app", after: "postgres://app:${DB_PASSWORD}@db.internal/app",
	},
	ruleAuthorization: {
		name: "authorization", noun: "HTTP credential", gitleaks: " curl-auth-header generic-api-key ",
		summary: "A bearer token, or a user and password in base64, as in a header, .npmrc or Docker's config.",
		before:  "Authorization: Bearer <the token>", after: "Authorization: Bearer $API_TOKEN",
	},
	ruleCommand: {
		name: "command-password", noun: "password on a command line", gitleaks: " curl-auth-user ",
		summary: "A password given to curl, mysql, sshpass or a login command.",
		before:  "curl -u deploy:<the password> $URL", after: "curl --netrc $URL",
	},
	rulePassword: {
		name: "password", noun: "password", gitleaks: " generic-api-key generic-password hashicorp-tf-password nuget-config-password ",
		summary: "A password written into settings, code, SQL or a connection string.",
		before:  `db_password = "<the password>"`, after: `db_password = os.environ["DB_PASSWORD"]`,
	},
	ruleAssigned: {
		name: "assigned-secret", noun: "secret", gitleaks: " generic-api-key ",
		summary: "A random-looking value given to a name such as secret, token or api_key.",
		before:  `api_key = "<the key>"`, after: `api_key = os.environ["API_KEY"]`,
	},
	ruleCustom: {
		name: "custom", noun: "secret",
		summary: "A match of one of the repository's own rules in .gitleaks.toml.",
		before:  `badge = "<what the rule matches>"`, after: `badge = os.environ["BADGE"]`,
	},
}

// Rules lists every rule of this check.
func Rules() []checks.Rule {
	rules := make([]checks.Rule, 0, firstCustomRule)
	for n := range firstCustomRule {
		// The revisions of a format follow each other, and are one rule.
		if n == 0 || n.name() != (n-1).name() {
			rules = append(rules, n.rule())
		}
	}
	return rules
}

func (n ruleNumber) name() string {
	switch {
	case n < firstTokenRule:
		return kinds[n].name
	case n < firstCustomRule:
		return tokenRules[n-firstTokenRule].name.String()
	}
	return kinds[ruleCustom].name
}

func (n ruleNumber) rule() checks.Rule {
	r := checks.Rule{
		ID: checks.RuleID("OWNPROOF-SECRET-" + n.name()), Name: n.name(), Severity: checks.Critical,
		Why: "Whoever can read the repository can use it, and deleting it later leaves it in the history.",
		Fix: "Take it out of every commit and read it from the environment or a secret store. If it has left this machine, revoke it.",
	}
	if n >= firstCustomRule {
		n = ruleCustom
	}
	if n < firstTokenRule {
		r.Summary, r.Before, r.After = kinds[n].summary, kinds[n].before, kinds[n].after
	} else {
		r.Summary = tokenRules[n-firstTokenRule].summary.String()
		r.Before, r.After = `token = "<the token>"`, `token = os.environ["TOKEN"]`
	}
	return r
}

// noun says in a few words what a built-in rule finds.
func (n ruleNumber) noun() string {
	if n < firstTokenRule {
		return kinds[n].noun
	}
	words := strings.Split(n.name(), "-")
	for i, word := range words {
		switch {
		case wordlist.Has(" api aws gcp jwt url id ci sdk xml json ai ad ", word):
			words[i] = strings.ToUpper(word)
		case word == "pat":
			words[i] = "personal access token"
		case word == "github", word == "gitlab":
			words[i] = "Git" + capital(word[3:])
		case word == "openai":
			words[i] = "OpenAI"
		case i == 0 && word != "npm":
			words[i] = capital(word)
		}
	}
	return strings.Join(words, " ")
}

func capital(s string) string { return strings.ToUpper(s[:1]) + s[1:] }
