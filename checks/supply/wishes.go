package supply

import (
	"cmp"
	"slices"

	"github.com/ownproof/ownproof/checks/supply/component"
)

// checkUnchecked finds a setting that newly turns off the checking of hashes or certificates.
func (c *checker) checkUnchecked(p pair) {
	had := map[string]bool{}
	for _, u := range p.before.Unchecked {
		had[u.What] = true
	}
	for _, u := range p.after.Unchecked {
		rule := plainHTTP
		if u.What == "hashes" {
			rule = hashLost
		}
		if !c.fresh && !had[u.What] {
			c.report(rule.Finding(p.after.Path, u.Line, "Installs no longer check "+conceal(u.What)+".", u.What), false)
		}
	}
}

// checkOverrides finds a new override that takes a package from a repository or an
// archive, or swaps it for another, ahead of the lockfile. Once that follows, it is judged there.
func (c *checker) checkOverrides(p pair) {
	if c.fresh || !p.before.exists() {
		return
	}
	wish := func(r component.Requirement) [3]string { return [...]string{r.Name, r.Target, r.Source.Origin()} }
	had := map[[3]string]bool{}
	for _, r := range slices.Concat(p.before.Overrides, p.before.Requirements) {
		had[wish(r)] = true
	}
	for _, r := range p.after.Overrides {
		forced := r.Component(p.after.Ecosystem)
		leaves := r.Source.Kind == component.Git || r.Source.Kind == component.Archive
		if had[wish(r)] || !leaves && cmp.Or(r.Target, r.Name) == r.Name || c.locks(p.after, r) {
			continue
		}
		had[wish(r)] = true
		rule, what := substituted, "is replaced by "+r.Target
		if leaves {
			rule, what = leftRegistry, "is taken from "+describe(&forced)
		}
		c.report(rule.Finding(p.after.Path, r.Line, r.Name+" "+what+" at the next install.", r.Name, r.Target, r.Source.URL), false)
	}
}

// checkLoosened finds a requirement that newly takes any version, or that was its own only pin.
func (c *checker) checkLoosened(p pair) {
	olds := map[string]component.Requirement{}
	for _, r := range p.before.Requirements {
		olds[r.Name] = r
	}
	asked := map[string]int{}
	for _, r := range p.after.Requirements {
		asked[r.Name]++
	}
	takesAny := func(r component.Requirement) bool { return r.Range == "*" || r.Range == "latest" }
	for _, r := range p.after.Requirements {
		old, known := olds[r.Name]
		if !known || r.Optional || asked[r.Name] > 1 || r.Source.Kind != old.Source.Kind || r.Wanted() == old.Wanted() {
			continue
		}
		was, is := old.Component(p.after.Ecosystem), r.Component(p.after.Ecosystem)
		if takesAny(r) && !takesAny(old) || was.Pinned() && !is.Pinned() && c.head.lockfileOf(p.after) == nil {
			message := r.Name + " may now be " + conceal(r.Wanted()) + "; it was " + conceal(old.Wanted()) + "."
			c.report(pinLost.Finding(p.after.Path, r.Line, message, r.Name, r.Wanted()), false)
		}
	}
}

// locks reports whether a lockfile beside p has what r asks for.
func (c *checker) locks(p *parsed, r component.Requirement) bool {
	return slices.ContainsFunc(append(c.head.beside(p.dir(), p.Ecosystem, lockfile), c.head.lockfileOf(p)), func(lock *parsed) bool {
		return lock != nil && slices.ContainsFunc(lock.named(cmp.Or(r.Target, r.Name)), func(c *component.Component) bool {
			return r.Source.Kind == component.Registry || c.Source.Origin() == r.Source.Origin()
		})
	})
}
