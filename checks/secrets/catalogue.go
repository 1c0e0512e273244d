package secrets

import (
	_ "embed"
	"regexp"
	"strings"
	"sync"

	"github.com/betterleaks/betterleaks/config"
)

//go:generate go run ./internal/indexgen

//go:embed tokens.toml
var ownCatalogue string

// span is a place in the betterleaks catalogue followed by our own.
type span struct{ start, length uint32 }

func (s span) String() string {
	if s.start >= catalogueSize {
		return ownCatalogue[s.start-catalogueSize:][:s.length]
	}
	return config.DefaultConfig[s.start:][:s.length]
}

// indexFits reports whether the catalogues are those that the index was made from.
// A build that selects another version of the module would otherwise find nothing.
func indexFits() bool {
	return len(config.DefaultConfig) == catalogueSize && len(ownCatalogue) == ownCatalogueSize
}

// tokenRule is the index's entry for one token format.
type tokenRule struct {
	name, summary, regex, path span

	keywords []string // in lower case; the text must hold one
	group    int      // the group that is the secret; 0 for the first that matches
	doubtful bool     // the format alone does not make a secret certain
	entropy  float64  // bits per character that the secret must exceed
	tests    []valueTest

	// What follows is derived from the pattern, and says where it is worth running.
	reach    int      // the length of the longest match
	open     bool     // a token may run on past reach
	run      run      // every match holds such a run
	apart    bool     // the keyword may lie anywhere, not only in the match
	literals []string // if apart, lower-case texts of which every match holds one
}

// valueTest is a pattern that a secret must, or must not, match.
type valueTest struct {
	regex    span
	required bool
}

// catalogueEnding closes most of the catalogue's patterns, and accepts only a quote,
// a space or a semicolon after a token. anyEnding also accepts "@", "&", "<", a NUL
// and whatever else cannot continue a token or make it a call.
const (
	catalogueEnding = `(?:\\?['"\x60]|[\s;]|\\[nr]|$)`
	anyEnding       = `(?:[^\w+/=(.-]|\.\s|\.?$)`
)

// afterEscape is where a token may start although no word boundary is there:
// after "\n" in a string, "%3D" in an address or a colour in a log.
const afterEscape = `(?:\b|\\[nrt]|%[0-9A-F]{2}|\[[0-9;]{1,8}m)`

// loosened returns a catalogue's pattern with more room for what lies beside the token.
func loosened(pattern string) string {
	if flags, rest, found := strings.Cut(pattern, `\b(`); found && (flags == "" || flags == "(?i)") && rest[0] != '?' {
		pattern = flags + afterEscape + "(" + rest
	}
	return strings.Replace(pattern, catalogueEnding, anyEnding, 1)
}

var compiled sync.Map // from span to func() *regexp.Regexp

// pattern compiles s on first use.
func (s span) pattern() *regexp.Regexp {
	compile, found := compiled.Load(s)
	if !found {
		compile, _ = compiled.LoadOrStore(s, sync.OnceValue(func() *regexp.Regexp {
			return regexp.MustCompile(loosened(s.String()))
		}))
	}
	return compile.(func() *regexp.Regexp)()
}

// secretIn picks the secret from the positions of a match and its groups.
func secretIn(match []int, group int) (start, end int) {
	if group > 0 && match[2*group] >= 0 {
		return match[2*group], match[2*group+1]
	}
	for i := 2; i < len(match); i += 2 {
		if match[i] < match[i+1] {
			return match[i], match[i+1]
		}
	}
	return match[0], match[1]
}
