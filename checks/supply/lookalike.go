package supply

import (
	"strings"

	"github.com/ownproof/ownproof/checks/supply/component"
)

// Shorter names are all close to one another, and no registry allows longer ones.
const shortestLookalike, longestLookalike = 5, 214

// checkLookalikes finds new direct names that are one slip away from a name that the base had.
// Two such names are equal once at most one character is dropped from each, which finds them in linear time.
func (d *drift) checkLookalikes() {
	if len(d.before.Components) == 0 {
		return
	}
	newcomers := map[string][]*component.Component{}
	for _, c := range d.after.Components {
		if c.Direct && !c.IsLabel() && len(d.before.named(c.Name)) == 0 {
			eachShortening(c.Name, func(short []byte) { newcomers[string(short)] = append(newcomers[string(short)], c) })
		}
	}
	if len(newcomers) == 0 {
		return
	}
	flagged := map[*component.Component]bool{}
	for _, old := range d.before.Components {
		eachShortening(old.Name, func(short []byte) {
			for _, c := range newcomers[string(short)] {
				if !flagged[c] && c.Ecosystem == old.Ecosystem && isSlip(old.Name, c.Name) {
					flagged[c] = true
					d.flag(lookalike, c, false, "is new, and one slip away from "+old.Name, old.Name)
				}
			}
		})
	}
}

// eachShortening visits name, and name without each of its characters.
func eachShortening(name string, visit func([]byte)) {
	if len(name) < shortestLookalike || len(name) > longestLookalike {
		return
	}
	buffer := []byte(name)
	visit(buffer)
	for i := range len(name) {
		visit(append(append(buffer[:0], name[:i]...), name[i+1:]...))
	}
}

// isSlip reports whether b is a with one character added, dropped, replaced or
// swapped, in a way that is not how related packages are usually named.
func isSlip(a, b string) bool {
	start := 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	shared := a[:start]
	for a, b = a[start:], b[start:]; a != "" && b != "" && a[len(a)-1] == b[len(b)-1]; {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	switch difference := a + b; {
	case len(a) == 2 && len(b) == 2:
		return a[0] == b[1] && a[1] == b[0] && !sameOwner(shared) && strings.Trim(a, "0123456789") != ""
	case len(a) > 1 || len(b) > 1, sameOwner(shared), strings.EqualFold(a, b):
		return false
	case strings.Trim(difference, "0123456789") == "": // sha1 and sha2
		return false
	case start == 0: // react and preact, eslint and tslint
		return len(difference) == 2 && (strings.Trim(difference, "1li") == "" || strings.Trim(difference, "0o") == "")
	}
	return true
}

// sameOwner reports whether the start that two names share holds a whole scope or account.
func sameOwner(shared string) bool {
	host, rest, found := strings.Cut(shared, "/")
	if host == "github.com" || host == "gitlab.com" || host == "bitbucket.org" {
		return strings.Contains(rest, "/")
	}
	return found
}
