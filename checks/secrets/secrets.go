// Package secrets finds the credentials that a change adds, and hides those in other text.
//
// One pass over a text looks for the keywords of all rules. A token format's
// pattern, from the betterleaks catalogue or tokens.toml, is compiled only when
// a keyword and a long enough run of characters lie together, and is run only
// there. Passwords, private keys and credential files have detectors of their own.
package secrets

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ownproof/ownproof/checks/source"
)

// Settings is the [secrets] table of the config. The zero value is the default.
type Settings struct {
	// Exclude holds globs of files that are not scanned, and are listed as skipped.
	Exclude []string `toml:"exclude" json:"exclude"`
	// IgnoreGitleaks leaves .gitleaks.toml unread.
	IgnoreGitleaks bool `toml:"ignore_gitleaks" json:"ignore_gitleaks"`
}

// DefaultSettings scans everything and honours .gitleaks.toml.
func DefaultSettings() Settings { return Settings{} }

// Validate names the first setting that cannot be used.
func (s Settings) Validate() error {
	if err := source.ValidatePatterns(s.Exclude); err != nil {
		return fmt.Errorf("exclude: %w", err)
	}
	return nil
}

// Scanner finds secrets. It is safe for concurrent use.
type Scanner struct {
	settings Settings
	gitleaks gitleaksConfig
}

// New returns a scanner. gitleaksTOML is the target branch's .gitleaks.toml, or nil.
// Neither argument may come from the change that is to be checked.
func New(settings Settings, gitleaksTOML []byte) (*Scanner, error) {
	if !indexFits() {
		return nil, errors.New("this build's secret catalogue is not the one that was indexed: run `go generate ./checks/secrets`")
	}
	s := &Scanner{settings: settings}
	if len(gitleaksTOML) == 0 || settings.IgnoreGitleaks {
		return s, nil
	}
	if err := s.gitleaks.parse(gitleaksTOML); err != nil {
		return nil, err
	}
	return s, nil
}

// Mask stands in for a secret.
const Mask = "[redacted]"

// Redact returns s with [Mask] in place of each secret, doubtful ones included.
func Redact(s string) string { return redact(s, looseText()) }

// RedactFile is [Redact] for the content of the file at path, where code is told from values.
func RedactFile(path, content string) string { return redact(content, newFileKind(path)) }

func redact(s string, file *fileKind) string {
	hits := find([]byte(s), file)
	if len(hits) == 0 {
		return s
	}
	var b strings.Builder
	done := 0
	for _, h := range hits {
		if h.start >= done {
			b.WriteString(s[done:h.start])
			b.WriteString(Mask)
			// Callers number lines, so a key keeps the lines that it took.
			b.WriteString(strings.Repeat("\n", strings.Count(s[h.start:h.end], "\n")))
			done = h.end
		}
	}
	b.WriteString(s[done:])
	return b.String()
}

// Conceal is [Redact] for just the lines that hold a confident secret. It is safe
// on any output, and catches a secret in a name: a file's, a branch's or a person's.
func Conceal(s string) string {
	const shortestSecret = 16
	if len(s) < shortestSecret || !Contains(s) {
		return s
	}
	var b strings.Builder
	for line := range strings.Lines(s) {
		if Contains(line) {
			line = Redact(line)
		}
		b.WriteString(line)
	}
	return b.String()
}

// Contains reports whether s holds a confident secret.
func Contains(s string) bool {
	for _, h := range find([]byte(s), looseText()) {
		if h.grade == confident {
			return true
		}
	}
	return false
}

// looseText is the kind of a text from no known file. It may be a line of
// settings or a command, so a bare word after "PASSWORD=" counts as a value.
func looseText() *fileKind { return &fileKind{syntax: settings} }
