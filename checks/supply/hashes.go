package supply

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ownproof/ownproof/checks/supply/component"
)

func (d *drift) checkHashes(c *component.Component, olds []*component.Component) {
	var accepted []component.Hash // by the base, for this same release
	for _, old := range olds {
		if sameRelease(old, c) {
			accepted = append(accepted, old.Hashes...)
		}
	}
	if h, found := contradiction(accepted, c.Hashes); found {
		message := c.String() + " has another " + h.Algorithm + " hash than before, but the same version."
		identity := append([]string{c.Name, c.Label()}, append(hashValues(accepted), hashValues(c.Hashes)...)...)
		// The hash of a checkout depends on the tool that took it.
		d.report(hashChanged.Finding(cmp.Or(h.Path, c.Path), cmp.Or(h.Line, c.Line), message, identity...), c.Source.Kind != component.Git)
		return
	}
	if kind := c.Source.Kind; kind == component.Git || kind == component.Bundled || !c.Pinned() && d.after.format.role != lockfile || len(olds) == 0 {
		return
	}
	everyOld := func(has func([]component.Hash) bool) bool {
		return has(accepted) || !slices.ContainsFunc(olds, func(old *component.Component) bool { return !has(old.Hashes) })
	}
	switch {
	case len(c.Hashes) == 0 && everyOld(func(hashes []component.Hash) bool { return len(hashes) > 0 }):
		d.gather(hashLost, c, false, "no longer has a hash")
	case c.Ecosystem == component.Go && c.Direct && hasModuleHash(accepted) && !hasModuleHash(c.Hashes):
		d.gather(hashLost, c, false, "now has a hash only for its go.mod")
	case len(c.Hashes) > 0 && !hasStrongHash(c.Hashes) && hasStrongHash(accepted):
		d.gather(hashLost, c, false, "now has only a weak hash, "+c.Hashes[0].Algorithm)
	}
}

// sameRelease reports whether two components of one name should have the same content.
func sameRelease(a, b *component.Component) bool {
	if a.Source.Kind == component.Registry && b.Source.Kind == component.Registry {
		return a.Version == b.Version && a.Version != ""
	}
	return a.Source == b.Source && a.Version == b.Version && (a.Source.Kind != component.Git || a.Source.Commit != "")
}

// contradiction returns a hash that lets through content which the accepted ones refused.
// A hash of a further file, or by a further algorithm, is none.
func contradiction(accepted, hashes []component.Hash) (h component.Hash, found bool) {
	type subject struct{ algorithm, file string }
	covered, values := map[subject]bool{}, map[string]bool{}
	for _, h := range accepted {
		covered[subject{h.Algorithm, h.File}], values[h.Value] = true, true
	}
	overlap := slices.ContainsFunc(hashes, func(h component.Hash) bool { return values[h.Value] })
	for _, h := range hashes {
		if covered[subject{h.Algorithm, h.File}] && !values[h.Value] && (h.File != component.AnyFile || !overlap) {
			return h, true
		}
	}
	return h, false
}

func hasModuleHash(hashes []component.Hash) bool {
	return slices.ContainsFunc(hashes, func(h component.Hash) bool { return h.File == "" })
}

func hasStrongHash(hashes []component.Hash) bool {
	return slices.ContainsFunc(hashes, func(h component.Hash) bool { return h.Algorithm != "sha1" && h.Algorithm != "md5" })
}

// sameContent reports whether c accepts only what old accepted.
func sameContent(old, c *component.Component) bool {
	values := hashValues(old.Hashes)
	return len(c.Hashes) > 0 && !slices.ContainsFunc(hashValues(c.Hashes), func(value string) bool {
		_, found := slices.BinarySearch(values, value)
		return !found
	})
}

// hashValues spells the hashes in a fixed order.
func hashValues(hashes []component.Hash) []string {
	values := make([]string, len(hashes))
	for i, h := range hashes {
		values[i] = fmt.Sprint(h.Algorithm, ":", h.Value)
	}
	slices.Sort(values)
	return values
}
