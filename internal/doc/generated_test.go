package doc

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ownproof/ownproof/checks/checkstest"
)

const regular = `# comment
lockfileVersion: '9.0'

importers:
  .:
    dependencies:
      '@a/b':
        specifier: ^1.2
        version: 1.2.3(c@2.0.0)
packages:
  a@https://example.com/a.tgz:
    resolution: {integrity: sha512-AA+/==, tarball: https://example.com/a.tgz}
    engines: {node: '>=12', npm: ^6 || ^7}
    deprecated: |-
      Use b: it is newer.

      # not a comment
    cpu: [arm64, x64]
    hasBin: true
    version: 8
    peers:
      - c
      - '@d/e'
  ? long
  : dependencies: {}
---
"a@npm:^1, a@npm:^2":
  resolution: "a@npm:2.0.0"
`

// describe spells out everything that a caller can see of the documents.
func describe(documents []*Node) string {
	var b strings.Builder
	for _, root := range documents {
		root.Walk(func(key string, n *Node) bool {
			fmt.Fprintln(&b, key, n.Kind(), n.Line(), n.TextLine(1), n.Tag(), n.Text(), len(n.Items()))
			for _, m := range n.Members() {
				fmt.Fprintln(&b, m.Key, m.Line)
			}
			return true
		})
	}
	return b.String()
}

func agreesWithLibrary(t interface{ Fatalf(string, ...any) }, text string) (fast bool) {
	got, fast := readRegular(text)
	if want, err := YAMLDocuments([]byte(text)); fast && (err != nil || describe(got) != describe(want)) {
		t.Fatalf("%q\ngave\n%s\nbut the library gives %v\n%s", text, describe(got), err, describe(want))
	}
	return fast
}

func TestGeneratedYAMLTakesTheFastPath(t *testing.T) {
	for _, text := range []string{regular, strings.ReplaceAll(regular, "\n", "\r\n")} {
		if !agreesWithLibrary(t, text) {
			t.Error("a regular lockfile was handed to the library")
		}
	}
}

func TestGeneratedYAMLAgreesWithTheLibrary(t *testing.T) {
	pieces := []string{"\n", "\n  ", "\n    ", " ", ":", ": ", "- ", "#", " #", "'", `"`, `\`, "{", "}", "[", "]", ",",
		"&x ", "*x", "<<: ", "? ", "|", ">", "!", "~", "null", "1", "---", "...", "a", "\t", "\r", "\u2028"}
	checkstest.Property(t, func(t *rapid.T) {
		text := regular
		for range rapid.IntRange(1, 3).Draw(t, "edits") {
			at := rapid.IntRange(0, len(text)).Draw(t, "at")
			end := min(at+rapid.IntRange(0, 6).Draw(t, "cut"), len(text))
			text = text[:at] + rapid.SampledFrom(pieces).Draw(t, "piece") + text[end:]
		}
		agreesWithLibrary(t, text)
	})
}

func FuzzGeneratedYAML(f *testing.F) {
	f.Add(regular)
	f.Add("a:\n  b: [c]\n  d:\n    - e\nf: {g: h}\n")
	f.Fuzz(func(t *testing.T, text string) { agreesWithLibrary(t, text) })
}
