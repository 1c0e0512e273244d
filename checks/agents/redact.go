package agents

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/internal/shell"
)

// credentialSlot matches a literal value where a credential goes, however little it looks like one.
var credentialSlot = sync.OnceValue(func() *regexp.Regexp {
	const name, value = `(?:key|token|secret|password|passwd)`, "[^\\s'\"$`;&|<>(){}*@\\[-][^\\s'\"$`;&|<>(){}*]*"
	return regexp.MustCompile(`(?i)(--[\w-]*` + name + ` +['"]?|-(?:pat|pass|auth)[ =]['"]?|` + name + `=['"]?|-` + name + `: *|bearer +)` + value + `|(://[^\s/:@]*:)[^\s/@$]+(@)`)
})

// redact hides the secrets in text from an agent's file.
func redact(s string) string {
	if s = secrets.Redact(s); containsAny(strings.ToLower(s), "key|token|secret|pass|bearer|-pat |-pat=|-auth") || strings.Contains(s, "://") && strings.Contains(s, "@") {
		return credentialSlot().ReplaceAllString(s, "${1}${2}"+secrets.Mask+"${3}")
	}
	return s
}

func redactAll(texts []string) []string {
	var safe []string
	for _, s := range texts {
		safe = append(safe, redact(s))
	}
	return safe
}

// quote is text from an agent's file as a message shows it.
func quote(s string) string { return capability.Quote(redact(s)) }

// isSecretKey reports whether a variable, header or option, going by its name, holds a credential.
func isSecretKey(name string) bool {
	var snake strings.Builder
	for i, r := range name {
		if unicode.IsUpper(r) && i > 0 && unicode.IsLower(rune(name[i-1])) {
			snake.WriteByte('_')
		}
		if r == '-' || r == '.' {
			r = '_'
		}
		snake.WriteRune(unicode.ToUpper(r))
	}
	name = strings.TrimLeft(snake.String(), "_")
	return shell.IsSecretName(name) || oneOf(name, "AUTHORIZATION|COOKIE|DATABASE_URL|DATABASE_URI") || strings.HasSuffix(name, "CONNECTION_STRING")
}

// variablesIn lists the names in $NAME, ${NAME}, ${env:NAME}, {env:NAME} and the like.
func variablesIn(value string) []string {
	var names []string
	for {
		at := strings.IndexAny(value, "${")
		if at < 0 {
			return names
		}
		value = strings.TrimLeft(value[at:], "${ ")
		for _, prefix := range []string{"env:", "localEnv:", "input:", "secrets.", "user_config."} {
			value = strings.TrimPrefix(value, prefix)
		}
		rest := strings.TrimLeftFunc(value, func(r rune) bool { return r == '_' || r == '-' || unicode.IsLetter(r) || unicode.IsDigit(r) })
		if name := value[:len(value)-len(rest)]; name != "" {
			names = append(names, name)
		}
		value = rest
	}
}

// flagLiteral reports a value that stands where a credential goes, if the secret scanner takes it for one.
func (c *config) flagLiteral(key, value string, line int) {
	if scheme, token, found := strings.Cut(value, " "); found && oneOf(strings.ToLower(scheme), "bearer|basic|token") {
		value = token
	}
	if asPassword := "password=" + value; !strings.Contains(value, "$") && !capability.Outside(value) && secrets.Redact(asPassword) != asPassword {
		c.flag(literalCredential, "", line, quote(key)+" holds a credential in plain text")
	}
}

// leaveLeaksToSecrets drops each literal credential that the secret check reports, so that one leak is one finding.
func (l loader) leaveLeaksToSecrets(c *config) error {
	var kept, literals []checks.Finding
	for _, f := range c.findings {
		if f.Rule == scanRules[literalCredential].ID {
			literals = append(literals, f)
		} else {
			kept = append(kept, f)
		}
	}
	if literals == nil {
		return nil
	}
	scanner, err := secrets.New(secrets.DefaultSettings(), nil)
	if err != nil {
		return err
	}
	e, err := l.tree.Find(c.file.path)
	if err != nil {
		return err
	}
	base := checks.EmptyTree{}
	leaks, err := scanner.Check(&checks.Change{Base: base, Head: l.tree, Files: []*checks.File{checks.NewFile(base, l.tree, checks.Entry{}, e)}})
	reported := map[int]bool{}
	for _, leak := range leaks.Findings {
		reported[leak.Line] = true
	}
	for _, f := range literals {
		if !reported[f.Line] {
			kept = append(kept, f)
		}
	}
	c.findings = kept
	return err
}
