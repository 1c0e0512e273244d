package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/internal/wordlist"
)

// CredentialPaths lists the files and folders, below the home folder, where programs keep credentials.
func CredentialPaths() []string { return slices.Clone(credentialPaths) }

var credentialPaths = []string{
	".ssh", ".aws", ".azure", ".gnupg", ".kube", ".password-store", ".oci", ".netrc", "_netrc", ".git-credentials",
	".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".vault-token", ".docker/config.json", ".gem/credentials",
	".cargo/credentials", ".cargo/credentials.toml", ".m2/settings.xml", ".terraform.d/credentials.tfrc.json",
	".config/gh", ".config/glab-cli", ".config/gcloud", ".config/op", ".config/ownproof", ".config/git/credentials",
	".config/github-copilot", ".config/sops", ".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json",
	".local/share/keyrings", "Library/Keychains", "Library/Application Support/ownproof",
}

const (
	secretFileNames  = ".env .envrc .env.local .netrc .git-credentials .pgpass id_rsa id_dsa id_ecdsa id_ed25519 credentials.json secrets.json secrets.yml secrets.yaml terraform.tfstate"
	secretExtensions = ".key .p12 .pfx .jks .keystore .kdbx .ppk .env"
	harmlessEndings  = ".example .sample .template .dist .defaults .pub .md"
)

// IsSecretPath reports whether a file, going by its name, holds credentials. The last part may be a pattern.
func IsSecretPath(name string) bool {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	base := strings.ToLower(path.Base(name))
	if wordlist.Has(harmlessEndings, path.Ext(base)) || wordlist.Has("known_hosts authorized_keys", base) || strings.HasSuffix(name, ".ssh/config") {
		return false
	}
	if rest, ok := belowHome(name); ok {
		for _, credential := range credentialPaths {
			if rest == credential || strings.HasPrefix(rest, credential+"/") {
				return true
			}
		}
	}
	if strings.ContainsAny(base, "*?[") && strings.ContainsAny(base[:1], ".i") {
		for known := range strings.SplitSeq(secretFileNames, " ") {
			if matched, _ := path.Match(base, known); matched {
				return true
			}
		}
	}
	return wordlist.Has(secretFileNames, base) || wordlist.Has(secretExtensions, path.Ext(base)) && !strings.HasSuffix(base, "process.env") ||
		strings.HasPrefix(base, ".env.") || name == "/etc/shadow" || strings.HasPrefix(name, "/proc/") && base == "environ" ||
		path.Ext(base) == ".json" && slices.ContainsFunc([]string{"service-account", "service_account", "serviceaccountkey", "client_secret"},
			func(start string) bool { return strings.HasPrefix(base, start) }) ||
		path.Ext(base) == ".pem" && (strings.Contains(base, "key") || strings.Contains(base, "priv"))
}

func belowHome(name string) (rest string, ok bool) {
	if strings.HasPrefix(name, "~") {
		_, rest, ok = strings.Cut(name, "/")
		return rest, ok
	}
	if rest, ok = strings.CutPrefix(name, "/root/"); ok {
		return rest, true
	}
	for _, homes := range []string{"/home/", "/Users/"} {
		if _, after, found := strings.Cut(name, homes); found {
			_, rest, ok = strings.Cut(after, "/")
			return rest, ok
		}
	}
	return "", false
}

// IsSecretName reports whether a variable, going by its name, holds a credential.
func IsSecretName(name string) bool {
	parts := strings.Split(strings.ToUpper(name), "_")
	last := parts[len(parts)-1]
	if last == "KEY" {
		return len(parts) > 1 && name == strings.ToUpper(name) && !wordlist.Has("PUBLIC PUB CACHE SORT PRIMARY PARTITION PROJECT ISSUE OBJECT", parts[len(parts)-2])
	}
	return wordlist.Has("TOKEN SECRET SECRETS PASSWORD PGPASSWORD PASSWD PASS PASSPHRASE APIKEY CREDENTIALS PAT", last) &&
		!slices.ContainsFunc(parts, func(part string) bool { return wordlist.Has("PAGE NEXT CSRF", part) })
}

// issuedFor reports whether a variable's name says that its credential belongs to host,
// and whether it says that it belongs somewhere in particular.
func issuedFor(variable, host string) (matches, particular bool) {
	issuer, _, _ := strings.Cut(strings.ToLower(variable), "_")
	if issuer == "gh" {
		issuer = "github"
	}
	generic := len(issuer) < 3 || wordlist.Has("api app auth access token secret key", issuer)
	other := map[string]string{"github": "ghcr.io", "gemini": ".googleapis.com", "gcp": ".googleapis.com", "youtube": ".googleapis.com",
		"hf": "huggingface.co", "claude": ".anthropic.com", "jira": ".atlassian.net"}[issuer]
	return !generic && strings.Contains(host, issuer) || other != "" && strings.HasSuffix(host, other), wordlist.Has("github aws", issuer)
}

// belongsElsewhere reports whether a variable holds the credential of a well-known issuer that host is not.
func belongsElsewhere(variables []string, host string) bool {
	return host != Any && slices.ContainsFunc(variables, func(name string) bool {
		matches, particular := issuedFor(name, host)
		return IsSecretName(name) && particular && !matches
	})
}

// picksAddress reports whether c is a grep for one setting that says where a service is, which is no secret.
func picksAddress(c *Command) bool {
	a := Split(c.Args, "")
	name := "_" + strings.Trim(a.Operand(0), "^=")
	return c.Name == "grep" && !a.Has("-v -A -B -C -e") && strings.IndexFunc(name, notInName) < 0 &&
		slices.ContainsFunc([]string{"_PORT", "_HOST", "_API_URL", "_BASE_URL"}, func(end string) bool { return strings.HasSuffix(name, end) })
}

// misdirected reports whether text has the prefix of a well-known issuer's tokens, and host is not that issuer's.
func misdirected(text, host string) bool {
	for _, issuer := range []struct{ prefixes, host string }{
		{"ghp_ gho_ ghs_ ghu_ github_pat_", "git"}, {"glpat-", "git"}, {"AKIA", "aws"}, {"xoxb- xoxp-", "slack"}, {"sk_live_", "stripe"},
	} {
		for prefix := range strings.SplitSeq(issuer.prefixes, " ") {
			if strings.Contains(text, prefix) && !strings.Contains(host, issuer.host) {
				return true
			}
		}
	}
	return false
}
