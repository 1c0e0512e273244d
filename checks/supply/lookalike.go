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
	olds, news := d.before.Components, d.after.Components
	if len(olds) == 0 {
		olds, news = d.unlockedNames()
	}
	had := make(map[string]bool, len(olds))
	for _, old := range olds {
		had[old.Name] = true
	}
	newcomers := map[string][]*component.Component{}
	for _, c := range news {
		if c.Direct && !c.IsLabel() && !had[c.Name] && len(d.before.named(c.Name)) == 0 {
			eachShortening(c.Name, func(short []byte) { newcomers[string(short)] = append(newcomers[string(short)], c) })
		}
	}
	if len(newcomers) == 0 {
		return
	}
	flagged := map[*component.Component]bool{}
	for _, old := range olds {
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

// unlockedNames returns what a manifest asked for, and what it now asks for that its lockfile does not have yet.
func (d *drift) unlockedNames() (olds, news []*component.Component) {
	if d.after.format.role != manifest || len(d.before.Requirements) == 0 {
		return nil, nil
	}
	named := func(r component.Requirement) *component.Component {
		c := r.Component(d.after.Ecosystem)
		c.Ecosystem, c.Path = d.after.Ecosystem, d.after.Path
		return &c
	}
	for _, r := range d.before.Requirements {
		olds = append(olds, named(r))
	}
	lock := d.head.lockfileOf(d.after)
	for _, r := range d.after.Requirements {
		if r.Source.Kind != component.Local && lock != nil && len(lock.named(r.Name)) == 0 {
			news = append(news, named(r))
		}
	}
	return olds, news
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
		return a[0] == b[1] && a[1] == b[0] && !sameOwner(shared) && (strings.Trim(a, "0123456789") != "" || isAccount(shared))
	case len(a) > 1 || len(b) > 1, sameOwner(shared), strings.EqualFold(a, b):
		return false
	case strings.Trim(difference, "0123456789") == "" && !isAccount(shared): // sha1 and sha2
		return false
	case start == 0: // react and preact, eslint and tslint
		return len(difference) == 2 && (strings.Trim(difference, "1li") == "" || strings.Trim(difference, "0o") == "")
	}
	return true
}

// sameOwner reports whether the start that two names share holds a whole scope or account.
func sameOwner(shared string) bool {
	host, rest, found := strings.Cut(shared, "/")
	if isForge(host) {
		return strings.Contains(rest, "/")
	}
	return found
}

// isAccount reports whether two names part within an account's name, where a digit is no version.
func isAccount(shared string) bool {
	host, _, found := strings.Cut(shared, "/")
	return found && isForge(host) && !sameOwner(shared)
}

func isForge(host string) bool {
	return host == "github.com" || host == "gitlab.com" || host == "bitbucket.org"
}
