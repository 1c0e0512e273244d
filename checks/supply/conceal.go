package supply

import (
	"strings"

	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/checks/supply/component"
)

// conceal hides the tokens that some registries and MCP services put in a URL's path.
// The readers have already dropped its user and query.
func conceal(address string) string {
	const shortestToken = 16
	parts := strings.Split(address, "/")
	for i, part := range parts {
		mixed := strings.ToLower(part) != part && strings.ToUpper(part) != part && strings.ContainsAny(part, "0123456789")
		if len(part) >= shortestToken && !strings.Contains(part, ".") && (mixed || component.IsHex(strings.ReplaceAll(part, "-", ""), 32)) {
			parts[i] = "redacted"
		}
	}
	return secrets.Redact(strings.Join(parts, "/"))
}

// concealSources makes the components' addresses safe to print.
func concealSources(components []*component.Component) {
	concealed := map[component.Source]string{} // many share one
	for _, c := range components {
		if c.Source.URL == "" {
			continue
		}
		key := component.Source{Kind: c.Source.Kind, URL: c.Source.URL}
		if _, done := concealed[key]; !done && (key.Kind == component.Git || key.Kind == component.Archive) {
			concealed[key] = secrets.Redact(key.URL) // names and commits look like tokens
		} else if !done {
			concealed[key] = conceal(key.URL)
		}
		c.Source.URL = concealed[key]
	}
}
