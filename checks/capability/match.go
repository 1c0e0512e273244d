package capability

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ownproof/ownproof/checks"
)

// Outside reports whether a path, with "/" and relative to the project, leaves it.
func Outside(name string) bool {
	name = path.Clean(name)
	return name == ".." || strings.HasPrefix(name, "../") || name[0] == '/' || name[0] == '~' || len(name) > 1 && name[1] == ':'
}

func isPath(kind checks.CapabilityKind) bool { return strings.HasPrefix(string(kind), "fs.") }

// covers reports whether wide matches all that narrow does.
func covers(kind checks.CapabilityKind, wide, narrow string) bool {
	switch {
	case wide == narrow:
		return true
	case wide == Any:
		return !strings.HasPrefix(narrow, BuiltIn)
	case narrow == Any:
		return false
	case isPath(kind):
		return coversPath(wide, narrow)
	}
	// "git log *" also matches a bare "git log".
	command, open := strings.CutSuffix(wide, " *")
	return matches(wide, narrow) || open && matches(command, narrow)
}

// matches matches s against a pattern in which "*" is any text. A "*" in s is
// matched only by a "*", which makes this a test of containment between patterns.
func matches(pattern, s string) bool {
	literal, pattern, starred := strings.Cut(pattern, "*")
	s, found := strings.CutPrefix(s, literal)
	if !starred {
		return found && s == ""
	}
	for found {
		if literal, pattern, starred = strings.Cut(pattern, "*"); !starred {
			return strings.HasSuffix(s, literal)
		}
		_, s, found = strings.Cut(s, literal)
	}
	return false
}

// maxWildcards keeps the matching of a path quick. A pattern with more covers only itself.
const maxWildcards = 8

func coversPath(wide, narrow string) bool {
	if wide == "/**" {
		return true
	}
	if !strings.ContainsAny(wide, `?[{\`) { // most pairs share no text, which is far quicker to see
		for literal := range strings.SplitSeq(wide, "*") {
			if !strings.Contains(narrow, strings.Trim(literal, "/")) {
				return false
			}
		}
	}
	if Outside(wide) != Outside(narrow) || strings.Count(wide, "*")+strings.Count(wide, "{") > maxWildcards {
		return false
	}
	// Wildcards become text that only as wide a wildcard matches.
	sample := strings.ReplaceAll(strings.ReplaceAll(narrow, "**", "*/*/*/*"), "*", "\x01\x01")
	return doublestar.MatchUnvalidated(wide, sample)
}

// overlap returns a pattern that both match, where one starts with a wildcard and the other ends with one.
func overlap(a, b string) (both string, found bool) {
	if strings.HasSuffix(b, "*") && strings.HasPrefix(a, "*") {
		a, b = b, a
	}
	return a + strings.TrimPrefix(b, "*"), strings.HasSuffix(a, "*") && strings.HasPrefix(b, "*")
}

// ruleSet is the rules of one agent, scope and tool, in order.
type ruleSet []Permission

// decide returns the rule that decides all of pattern, or the zero Permission.
func (s ruleSet) decide(pattern string) Permission {
	var winner *Permission
	for i := range s {
		if rule := &s[i]; covers(rule.Kind, rule.Pattern, pattern) && (winner == nil || rule.beats(winner)) {
			winner = rule
		}
	}
	if winner == nil {
		return Permission{}
	}
	return *winner
}

func (p *Permission) beats(earlier *Permission) bool {
	switch {
	case p.Order == FirstMatch || p.Order == LastMatch:
		return p.Order == LastMatch
	case p.Order == Longest && len(p.Pattern) != len(earlier.Pattern):
		return len(p.Pattern) > len(earlier.Pattern)
	case p.Decision == earlier.Decision:
		return covers(p.Kind, p.Pattern, earlier.Pattern) && p.Pattern != earlier.Pattern
	}
	return p.Decision.looseness() < earlier.Decision.looseness()
}

type setKey struct {
	agent, scope, tool string
	kind               checks.CapabilityKind
}

func (p Permission) set() setKey { return setKey{p.Agent, p.Scope, p.Tool, p.Kind} }

// group sorts items by key, and lists the keys in the order in which they first appear.
func group[K comparable, T any](items []T, key func(T) K) (keys []K, groups map[K][]T) {
	groups = map[K][]T{}
	for _, item := range items {
		k := key(item)
		if groups[k] == nil {
			keys = append(keys, k)
		}
		groups[k] = append(groups[k], item)
	}
	return keys, groups
}

// Allowed is an allow rule that is in force, with what it gives: first as declared, then as inferred.
type Allowed struct {
	Permission
	Powers []Power
}

// InForce returns the allow rules among rules that no other rule overrides.
func InForce(rules []Permission) []Allowed {
	var allowed []Allowed
	_, sets := group(rules, Permission.set)
	for _, rule := range rules {
		if set := ruleSet(sets[rule.set()]); rule.Decision == Allow && set.decide(rule.Pattern).Decision == Allow {
			allowed = append(allowed, Allowed{rule, rule.powers(set)})
		}
	}
	return allowed
}
