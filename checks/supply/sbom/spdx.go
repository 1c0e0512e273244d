package sbom

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spdx/tools-golang/spdx/v2/common"
	spdx "github.com/spdx/tools-golang/spdx/v2/v2_3"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/supply/component"
)

const (
	noAssertion                  = "NOASSERTION"
	documentID  common.ElementID = "DOCUMENT"
	projectID   common.ElementID = "Project"
)

func (d Document) writeSPDX(w io.Writer, nodes []*node) error {
	document := spdx.Document{
		SPDXVersion: spdx.Version, DataLicense: spdx.DataLicense, SPDXIdentifier: documentID, DocumentName: d.Name,
		DocumentNamespace: "https://spdx.org/spdxdocs/ownproof-" + d.id(nodes).String(),
		CreationInfo: &spdx.CreationInfo{
			Created: d.timestamp(), Creators: []common.Creator{{CreatorType: "Tool", Creator: "ownproof-" + d.ToolVersion}},
		},
		Packages: []*spdx.Package{{
			PackageName: d.Name, PackageSPDXIdentifier: projectID, PackageDownloadLocation: noAssertion, PrimaryPackagePurpose: "SOURCE",
		}},
	}
	if d.Incomplete {
		document.DocumentComment = "Incomplete: some dependency files could not be read."
	}
	relate := func(from common.ElementID, kind string, to common.ElementID) {
		document.Relationships = append(document.Relationships, &spdx.Relationship{
			RefA: common.DocElementID{ElementRefID: from}, Relationship: kind, RefB: common.DocElementID{ElementRefID: to},
		})
	}
	relate(documentID, common.TypeRelationshipDescribe, projectID)
	ids := make(map[*node]common.ElementID, len(nodes))
	for _, n := range nodes {
		ids[n] = common.ElementID("Package-" + checks.Sum(n.ref)[:20])
	}
	for _, n := range nodes {
		document.Packages = append(document.Packages, n.spdx(ids[n]))
		if n.Direct {
			relate(projectID, common.TypeRelationshipDependsOn, ids[n])
		}
		for _, needed := range n.needs {
			relate(ids[n], common.TypeRelationshipDependsOn, ids[needed])
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

func (n *node) spdx(id common.ElementID) *spdx.Package {
	places := make([]string, len(n.occurrences))
	for i, c := range n.occurrences {
		places[i] = fmt.Sprintf("%s:%d", c.Path, c.Line)
	}
	p := &spdx.Package{
		PackageName: n.Name, PackageSPDXIdentifier: id, PackageVersion: n.version(), PackageDownloadLocation: noAssertion,
		PackageSourceInfo:     fmt.Sprintf("%s, named in %s", n.Ecosystem, strings.Join(places, ", ")),
		PrimaryPackagePurpose: "OTHER",
		PackageExternalReferences: []*spdx.PackageExternalReference{
			{Category: common.CategoryPackageManager, RefType: common.TypePackageManagerPURL, Locator: n.purl},
		},
	}
	if kind := cycloneDXType(n.Ecosystem); kind == "library" || kind == "container" || kind == "application" {
		p.PrimaryPackagePurpose = strings.ToUpper(string(kind))
	}
	switch address := n.address(); {
	case address != "" && n.Source.Kind == component.Git:
		p.PackageDownloadLocation = component.GitAt(address, n.Source.Commit).VCS()
	case address != "" && n.Source.Kind == component.Archive:
		p.PackageDownloadLocation = address
	}
	for _, h := range n.Hashes {
		if isStandard(h) && (h.File == "" || len(n.Hashes) == 1) {
			p.PackageChecksums = append(p.PackageChecksums, common.Checksum{Algorithm: common.ChecksumAlgorithm(strings.ToUpper(h.Algorithm)), Value: h.Value})
		}
	}
	if isLicenseExpression(n.License) {
		p.PackageLicenseDeclared = n.License
	} else if n.License != "" {
		p.PackageLicenseDeclared, p.PackageLicenseComments = noAssertion, "Declared as: "+n.License
	}
	return p
}
