package secrets

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/internal/wordlist"
)

// GitleaksPath is where a repository keeps its gitleaks configuration.
const GitleaksPath = ".gitleaks.toml"

// gitleaksConfig is the part of a .gitleaks.toml that is honoured. Other keys are ignored.
type gitleaksConfig struct {
	Extend struct {
		Path, URL     string
		DisabledRules []string
	}
	Rules      []customRule
	Allowlist  *allowlist
	Allowlists []allowlist

	// Patterns compile on first use: many files start as a copy of all of gitleaks' own rules.
	patterns sync.Map // from source to func() *regexp.Regexp
	mu       sync.Mutex
	broken   []string
}

type customRule struct {
	ID, Regex, Path string
	SecretGroup     int
	Entropy         number
	Keywords        []string
	SkipReport      bool
	Allowlist       *allowlist
	Allowlists      []allowlist
}

// number is a TOML number, or one in quotes, which gitleaks accepts too.
type number float64

func (n *number) UnmarshalText(data []byte) error {
	_, err := fmt.Sscan(string(data), (*float64)(n))
	return err
}

type allowlist struct {
	Condition, RegexTarget                          string
	Commits, Paths, Regexes, StopWords, TargetRules []string
}

const gitleaksHint = "mend it on the target branch, or set ignore_gitleaks = true under [secrets] in .ownproof/config.toml"

func (c *gitleaksConfig) parse(data []byte) error {
	if err := toml.Unmarshal(text.Decode(data), c); err != nil {
		line := 1
		if e, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = e.Position()
		}
		return checks.Failf(checks.Invalid, gitleaksHint, "%s:%d: %w", GitleaksPath, line, err)
	}
	if c.Allowlist != nil {
		c.Allowlists = append(c.Allowlists, *c.Allowlist)
	}
	for i := range c.Rules {
		r := &c.Rules[i]
		if r.Allowlist != nil {
			r.Allowlists = append(r.Allowlists, *r.Allowlist)
		}
		// A rule without a pattern adds allowlists to the built-in rule of its id.
		for _, list := range r.Allowlists {
			list.TargetRules = []string{r.ID}
			c.Allowlists = append(c.Allowlists, list)
		}
	}
	return nil
}

// compile returns nil for a broken pattern, which err then reports.
func (c *gitleaksConfig) compile(source string) *regexp.Regexp {
	compile, found := c.patterns.Load(source)
	if !found {
		compile, _ = c.patterns.LoadOrStore(source, sync.OnceValue(func() *regexp.Regexp {
			re, err := regexp.Compile(source)
			if err != nil {
				c.fail(err.Error())
			}
			return re
		}))
	}
	return compile.(func() *regexp.Regexp)()
}

func (c *gitleaksConfig) fail(cause string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.broken = append(c.broken, cause)
}

// err reports a pattern that was needed and could not be used.
func (c *gitleaksConfig) err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.broken) == 0 {
		return nil
	}
	return checks.Failf(checks.Invalid, gitleaksHint, "%s: %s", GitleaksPath, slices.Min(c.broken))
}

func (c *gitleaksConfig) matches(patterns []string, target []byte) bool {
	return slices.ContainsFunc(patterns, func(source string) bool {
		re := c.compile(source)
		return re != nil && re.Match(target)
	})
}

// find runs the repository's own rules as gitleaks does: over all of a text that holds a keyword.
func (c *gitleaksConfig) find(content []byte, path string) []hit {
	if len(c.Rules) == 0 || path == GitleaksPath {
		return nil
	}
	var hits []hit
	folded := bytes.ToLower(content)
	for i, r := range c.Rules {
		absent := func(k string) bool { return !bytes.Contains(folded, []byte(strings.ToLower(k))) }
		if r.SkipReport || r.Regex == "" && r.Path == "" || r.Path != "" && !c.matches([]string{r.Path}, []byte(path)) ||
			len(r.Keywords) > 0 && !slices.ContainsFunc(r.Keywords, func(k string) bool { return !absent(k) }) {
			continue
		}
		h := hit{rule: firstCustomRule + ruleNumber(i), grade: gradeIf(!strings.HasPrefix(r.ID, "generic"))}
		if r.Regex == "" {
			h.end, h.value = len(content), content
			hits = append(hits, h)
			continue
		}
		re := c.compile(r.Regex)
		if re == nil {
			continue
		}
		if r.SecretGroup < 0 || r.SecretGroup > re.NumSubexp() {
			c.fail(fmt.Sprintf("rule %q has no group %d", r.ID, r.SecretGroup))
			continue
		}
		for _, m := range re.FindAllSubmatchIndex(content, -1) {
			h.start, h.end = secretIn(m, r.SecretGroup)
			h.match, h.value = [2]int{m[0], m[1]}, content[h.start:h.end]
			if len(h.value) > 0 && (r.Entropy == 0 || entropy(h.value) > float64(r.Entropy)) {
				hits = append(hits, h)
			}
		}
	}
	return hits
}

// names reports whether one of ids is rule n's id in gitleaks.
func (c *gitleaksConfig) names(ids []string, n ruleNumber) bool {
	return slices.ContainsFunc(ids, func(id string) bool {
		if n >= firstCustomRule {
			return id == c.Rules[n-firstCustomRule].ID
		}
		name, _, _ := strings.Cut(id, ".")
		return name == n.name() || n < firstTokenRule && wordlist.Has(kinds[n].gitleaks, id)
	})
}

// skips reports whether an allowlist takes the whole file away from every rule.
func (c *gitleaksConfig) skips(path string) bool {
	return slices.ContainsFunc(c.Allowlists, func(a allowlist) bool {
		return len(a.TargetRules) == 0 && (!a.needsAll() || len(a.Commits)+len(a.Regexes)+len(a.StopWords) == 0) &&
			c.matches(a.Paths, []byte(path))
	})
}

func (a *allowlist) needsAll() bool {
	return strings.EqualFold(a.Condition, "and") || a.Condition == "&&"
}

// allows reports whether the allowlists excuse h everywhere, or else in which commits.
func (c *gitleaksConfig) allows(h hit, content []byte, path string) (everywhere bool, commits []string) {
	if c.names(c.Extend.DisabledRules, h.rule) {
		return true, nil
	}
	for _, a := range c.Allowlists {
		if len(a.TargetRules) > 0 && !c.names(a.TargetRules, h.rule) {
			continue
		}
		byPath, byRegex := c.matches(a.Paths, []byte(path)), c.matches(a.Regexes, a.target(h, content))
		byWord := slices.ContainsFunc(a.StopWords, func(w string) bool { return mentions(h.value, strings.ToLower(w)) })
		switch {
		case !a.needsAll() && (byPath || byRegex || byWord):
			return true, nil
		case !a.needsAll():
		case !byPath && len(a.Paths) > 0, !byRegex && len(a.Regexes) > 0, !byWord && len(a.StopWords) > 0:
			continue
		case len(a.Commits) == 0 && (byPath || byRegex || byWord):
			return true, nil
		}
		commits = append(commits, a.Commits...)
	}
	return false, commits
}

// target is the text that the allowlist's patterns are tried on.
func (a *allowlist) target(h hit, content []byte) []byte {
	if a.RegexTarget != "line" && a.RegexTarget != "match" {
		return h.value
	}
	start, end := lineAround(content, h.start)
	switch {
	case a.RegexTarget == "line":
		return content[start:end]
	case h.match[1] > 0:
		return content[h.match[0]:h.match[1]]
	}
	return content[max(start, h.start-maxName):h.end] // the name and its value
}
