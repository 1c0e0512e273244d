// Package sbom writes an inventory as CycloneDX 1.6 or SPDX 2.3 JSON.
package sbom

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/ownproof/ownproof/checks/supply/component"
)

// Format is a kind of SBOM.
type Format string

// The formats.
const (
	CycloneDX Format = "cyclonedx"
	SPDX      Format = "spdx"
)

// Document is what an SBOM says. Equal documents give equal bytes.
type Document struct {
	Name        string // of the project
	Created     time.Time
	ToolVersion string
	Components  []*component.Component
	Incomplete  bool // some dependency files could not be read
}

// Write writes d in the format, and returns how many distinct components it holds.
func (d Document) Write(w io.Writer, format Format) (components int, err error) {
	nodes := merge(d.Components)
	if format == SPDX {
		return len(nodes), d.writeSPDX(w, nodes)
	}
	return len(nodes), d.writeCycloneDX(w, nodes)
}

// node is one component, however many files name it.
type node struct {
	component.Component
	ref, purl   string
	occurrences []*component.Component
	needs       []*node
}

func merge(components []*component.Component) []*node {
	byRef, byComponent := map[string]*node{}, make(map[*component.Component]*node, len(components))
	for _, c := range components {
		purl := c.PURL()
		ref := purl
		if c.IsLabel() {
			ref = fmt.Sprintf("%s:%s:%s:%d", c.Ecosystem, c.Name, c.Path, c.Line)
		}
		n := byRef[ref]
		if n == nil {
			n = &node{Component: *c, ref: ref, purl: purl}
			byRef[ref] = n
		} else {
			n.Direct, n.License, n.Hashes = n.Direct || c.Direct, cmp.Or(n.License, c.License), append(slices.Clip(n.Hashes), c.Hashes...)
		}
		n.occurrences, byComponent[c] = append(n.occurrences, c), n
	}
	byName := func(a, b *node) int { return strings.Compare(a.ref, b.ref) }
	nodes := slices.SortedFunc(maps.Values(byRef), byName)
	for _, n := range nodes {
		for _, c := range n.occurrences {
			for _, needed := range c.Needs {
				if other := byComponent[needed]; other != nil && other != n {
					n.needs = append(n.needs, other)
				}
			}
		}
		slices.SortFunc(n.needs, byName)
		n.needs = slices.Compact(n.needs)
		n.Hashes = slices.CompactFunc(slices.SortedFunc(slices.Values(n.Hashes), func(a, b component.Hash) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Algorithm, b.Algorithm), cmp.Compare(a.Value, b.Value))
		}), component.Hash.Same)
	}
	return nodes
}

// id is a UUID that changes with the document's content and time.
func (d Document) id(nodes []*node) uuid.UUID {
	content := fmt.Appendln(nil, d.Name, d.Created.Unix(), d.ToolVersion)
	for _, n := range nodes {
		content = append(content, n.ref...)
		for _, h := range n.Hashes {
			content = append(content, h.Value...)
		}
	}
	return uuid.NewSHA1(uuid.NameSpaceURL, content)
}

func (d Document) timestamp() string { return d.Created.UTC().Format(time.RFC3339) }

// version is empty for a package that is asked for by range.
func (n *node) version() string {
	switch n.Ecosystem {
	case component.Action, component.Image, component.APM:
		return cmp.Or(n.Version, n.Source.Commit, n.Range)
	}
	return cmp.Or(n.Version, n.Source.Commit)
}

// address is where the component is fetched from, if that is a well-formed URL.
func (n *node) address() string {
	parsed, err := url.Parse(n.Location())
	if err != nil || parsed.Host == "" {
		return ""
	}
	return parsed.String()
}

// isStandard reports whether both formats can hold h as a checksum.
func isStandard(h component.Hash) bool {
	digits := map[string]int{"md5": 32, "sha1": 40, "sha256": 64, "sha384": 96, "sha512": 128}[h.Algorithm]
	return len(h.Value) == digits && component.IsHex(h.Value, 1)
}

// isLicenseExpression reports whether s is surely valid SPDX. Any other licence is passed on as text.
func isLicenseExpression(s string) bool {
	const common = " 0BSD AGPL-3.0-only AGPL-3.0-or-later Apache-2.0 Artistic-2.0 BlueOak-1.0.0 BSD-2-Clause BSD-3-Clause BSL-1.0 CC-BY-3.0 CC-BY-4.0 " +
		"CC0-1.0 EPL-2.0 GPL-2.0-only GPL-2.0-or-later GPL-3.0-only GPL-3.0-or-later ISC LGPL-2.1-only LGPL-2.1-or-later LGPL-3.0-only " +
		"LGPL-3.0-or-later MIT MIT-0 MPL-2.0 OFL-1.1 Python-2.0 Unlicense WTFPL Zlib "
	if strings.HasPrefix(s, "(") && strings.HasSuffix(s, ")") {
		s = s[1 : len(s)-1]
	}
	words := strings.Split(s, " ")
	for i, word := range words {
		if i%2 == 0 && !strings.Contains(common, " "+word+" ") || i%2 == 1 && word != "OR" && word != "AND" {
			return false
		}
	}
	return len(words)%2 == 1
}
