package text

import (
	"slices"
	"strings"
)

// ContainsAny reports whether s holds any of the parts.
func ContainsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// EscapeGlob returns the glob that matches only name.
func EscapeGlob(name string) string {
	if !strings.ContainsAny(name, `\*?[]{}`) {
		return name
	}
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(name)
}
