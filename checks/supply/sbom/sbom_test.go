package sbom_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/xeipuuv/gojsonschema"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/supply"
	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/checks/supply/sbom"
)

// awkward has every kind of component, and the values that a schema could refuse.
func awkward() []*component.Component {
	registry, digest := component.DefaultRegistry(), string(checks.Sum("a"))
	leaf := &component.Component{Ecosystem: component.NPM, Name: "@s/leaf", Version: "2.0.0", Source: registry, License: "(MIT OR ISC)",
		Hashes: []component.Hash{{Algorithm: "sha256", Value: digest}, {Algorithm: "sha512", Value: "short"}}}
	again := *leaf
	all := []*component.Component{leaf, &again,
		{Ecosystem: component.NPM, Name: "top", Version: "1.0.0", Source: registry, Direct: true, License: "SEE <LICENSE>", Needs: []*component.Component{leaf, &again}},
		{Ecosystem: component.PyPI, Name: "loose", Range: ">=1", Source: registry, License: "MIT", Hashes: component.ParseHash(digest, "a.whl", 1)},
		{Ecosystem: component.Submodule, Name: "lib/a b", Source: component.GitAt("../a.git", digest[:40])},
		{Ecosystem: component.Action, Name: "o/r", Source: component.GitAt("https://github.com/o/r", digest[:40])},
		{Ecosystem: component.Image, Name: "redis", Range: "7", Source: registry},
		{Ecosystem: component.Model, Name: "o/m", Source: registry},
		{Ecosystem: component.Dataset, Name: "o/m", Source: registry},
		{Ecosystem: component.MCPServer, Name: "ü/x", Source: component.Source{Kind: component.Remote, URL: "https://${HOST}/mcp"}},
		{Ecosystem: component.Skill, Name: "review", Source: component.Source{Kind: component.Local}},
	}
	for _, c := range all {
		c.Path, c.Line = "file", 1
	}
	return all
}

func write(t *testing.T, components []*component.Component, format sbom.Format) []byte {
	t.Helper()
	var out bytes.Buffer
	document := sbom.Document{Name: "app", Created: time.Unix(1, 0), ToolVersion: "1", Components: components, Incomplete: true}
	if _, err := document.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestGraph(t *testing.T) {
	var bom cdx.BOM
	if err := json.Unmarshal(write(t, awkward(), sbom.CycloneDX), &bom); err != nil || bom.SpecVersion != cdx.SpecVersion1_6 {
		t.Fatal(bom.SpecVersion, err)
	}
	var edges, types []string
	for _, d := range *bom.Dependencies {
		if d.Dependencies != nil {
			edges = append(edges, d.Ref+" > "+strings.Join(*d.Dependencies, " "))
		}
	}
	for _, c := range *bom.Components {
		types = append(types, string(c.Type))
	}
	if want := []string{"project > pkg:npm/top@1.0.0", "pkg:npm/top@1.0.0 > pkg:npm/%40s/leaf@2.0.0"}; !slices.Equal(edges, want) {
		t.Errorf("edges %q", edges)
	}
	if got := strings.Join(types, " "); got != "application container library machine-learning-model data library library library application library" {
		t.Errorf("types %s", got)
	}
	if got := bytes.Count(write(t, awkward(), sbom.SPDX), []byte("DEPENDS_ON")); got != 2 {
		t.Errorf("SPDX has %d edges", got)
	}
}

func TestOfficialSchemas(t *testing.T) {
	schemas, lockfiles := checkstest.Corpus(t, "schemas"), checkstest.Corpus(t, "lockfiles")
	read := func(dir, name string) []byte {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	tree := checkstest.Tree{}
	for _, row := range strings.Split(strings.TrimSpace(string(read(lockfiles, "index.tsv"))), "\n")[1:] {
		fields := strings.Split(row, "\t")
		tree[fields[0]+"/"+fields[1]] = string(read(lockfiles, fields[0]))
	}
	inventory, err := supply.List(tree)
	if err != nil {
		t.Fatal(err)
	}
	for format, name := range map[sbom.Format]string{sbom.CycloneDX: "bom-1.6.schema.json", sbom.SPDX: "spdx-schema.json"} {
		loader := gojsonschema.NewSchemaLoader()
		// With these at hand, no reference is fetched.
		if err := loader.AddSchemas(gojsonschema.NewBytesLoader(read(schemas, "spdx.schema.json")), gojsonschema.NewBytesLoader(read(schemas, "jsf-0.82.schema.json"))); err != nil {
			t.Fatal(err)
		}
		schema, err := loader.Compile(gojsonschema.NewBytesLoader(read(schemas, name)))
		if err != nil {
			t.Fatal(err)
		}
		for _, components := range [][]*component.Component{nil, awkward(), inventory.Components} {
			result, err := schema.Validate(gojsonschema.NewBytesLoader(write(t, components, format)))
			if err != nil || !result.Valid() {
				t.Errorf("%s: %v %v", format, err, result.Errors())
			}
		}
	}
}
