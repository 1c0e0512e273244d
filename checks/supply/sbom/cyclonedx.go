package sbom

import (
	"io"
	"strconv"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"

	"github.com/ownproof/ownproof/checks/supply/component"
)

const projectRef = "project"

func (d Document) writeCycloneDX(w io.Writer, nodes []*node) error {
	components := make([]cdx.Component, len(nodes))
	dependencies := []cdx.Dependency{{Ref: projectRef}}
	var direct []string
	for i, n := range nodes {
		components[i] = n.cycloneDX()
		needs := make([]string, len(n.needs))
		for j, needed := range n.needs {
			needs[j] = needed.ref
		}
		dependencies = append(dependencies, cdx.Dependency{Ref: n.ref, Dependencies: optional(needs)})
		if n.Direct {
			direct = append(direct, n.ref)
		}
	}
	dependencies[0].Dependencies = optional(direct)
	bom := &cdx.BOM{
		JSONSchema: "http://cyclonedx.org/schema/bom-1.6.schema.json", BOMFormat: cdx.BOMFormat, SpecVersion: cdx.SpecVersion1_6,
		Version: 1, SerialNumber: d.id(nodes).URN(), Components: &components, Dependencies: &dependencies,
		Metadata: &cdx.Metadata{
			Timestamp:  d.timestamp(),
			Lifecycles: &[]cdx.Lifecycle{{Phase: cdx.LifecyclePhasePreBuild}},
			Tools:      &cdx.ToolsChoice{Components: &[]cdx.Component{{Type: cdx.ComponentTypeApplication, Name: "ownproof", Version: d.ToolVersion}}},
			Component:  &cdx.Component{BOMRef: projectRef, Type: cdx.ComponentTypeApplication, Name: d.Name},
		},
	}
	if d.Incomplete {
		bom.Compositions = &[]cdx.Composition{{Aggregate: cdx.CompositionAggregateIncomplete, Dependencies: &[]cdx.BOMReference{projectRef}}}
	}
	return cdx.NewBOMEncoder(w, cdx.BOMFileFormatJSON).SetPretty(true).SetEscapeHTML(false).Encode(bom)
}

// optional is how the library spells a list that is left out when empty.
func optional[T any](list []T) *[]T {
	if len(list) == 0 {
		return nil
	}
	return &list
}

func (n *node) cycloneDX() cdx.Component {
	c := cdx.Component{BOMRef: n.ref, Type: cycloneDXType(n.Ecosystem), Name: n.Name, Version: n.version(), PackageURL: n.purl}
	properties := []cdx.Property{
		{Name: "ownproof:ecosystem", Value: string(n.Ecosystem)},
		{Name: "ownproof:pinned", Value: strconv.FormatBool(n.Pinned())},
	}
	if n.Range != "" {
		properties = append(properties, cdx.Property{Name: "ownproof:range", Value: n.Range})
	}
	// A release of several files has no one hash, so theirs go with the place they come from.
	var whole, files []cdx.Hash
	for _, h := range n.Hashes {
		hash := cdx.Hash{Algorithm: cdx.HashAlgorithm(strings.Replace(strings.ToUpper(h.Algorithm), "SHA", "SHA-", 1)), Value: h.Value}
		switch {
		case !isStandard(h):
			properties = append(properties, cdx.Property{Name: strings.TrimSuffix("ownproof:hash:"+h.Algorithm+":"+h.File, ":"), Value: h.Value})
		case h.File == "":
			whole = append(whole, hash)
		default:
			files = append(files, hash)
		}
	}
	c.Hashes, c.Properties = optional(whole), &properties
	if address := n.address(); address != "" && (n.Source.URL != "" || len(files) > 0) {
		reference := cdx.ExternalReference{Type: cdx.ERTypeDistribution, URL: address, Hashes: optional(files)}
		if n.Source.Kind == component.Git {
			reference.Type, reference.Comment = cdx.ERTypeVCS, n.Source.Commit
		}
		c.ExternalReferences = &[]cdx.ExternalReference{reference}
	}
	switch known := isLicenseExpression(n.License); {
	case known && strings.ContainsAny(n.License, " ("):
		c.Licenses = &cdx.Licenses{{Expression: n.License}}
	case known:
		c.Licenses = &cdx.Licenses{{License: &cdx.License{ID: n.License}}}
	case n.License != "":
		c.Licenses = &cdx.Licenses{{License: &cdx.License{Name: n.License}}}
	}
	occurrences := make([]cdx.EvidenceOccurrence, len(n.occurrences))
	for i, occurrence := range n.occurrences {
		occurrences[i] = cdx.EvidenceOccurrence{Location: occurrence.Path, Line: &occurrence.Line}
	}
	c.Evidence = &cdx.Evidence{Occurrences: &occurrences}
	return c
}

func cycloneDXType(ecosystem component.Ecosystem) cdx.ComponentType {
	switch ecosystem {
	case component.Image:
		return cdx.ComponentTypeContainer
	case component.Model:
		return cdx.ComponentTypeMachineLearningModel
	case component.Dataset:
		return cdx.ComponentTypeData
	case component.MCPServer, component.Skill:
		return cdx.ComponentTypeApplication
	}
	return cdx.ComponentTypeLibrary
}
