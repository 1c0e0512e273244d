//go:build integration

package e2e

import (
	"os/exec"
	"slices"
	"testing"
)

func TestSyftReadsSBOMsBack(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("syft"); err != nil {
		t.Fatal(err)
	}
	r := agentProject(lockedProject(newRepo(t), "1.0.0", "A")).with("SYFT_CHECK_FOR_APP_UPDATE=false")
	for _, format := range []string{"cyclonedx", "spdx"} {
		r.ownproof("sbom", "--format", format, "-o", "sbom.json").exits(0)
		var purls []string
		for _, artifact := range decode[struct{ Artifacts []struct{ PURL string } }](r.run("syft", "convert", "-q", "sbom.json", "-o", "syft-json").exits(0)).Artifacts {
			purls = append(purls, artifact.PURL)
		}
		for _, want := range []string{"pkg:npm/alpha@1.0.0", "pkg:npm/bravo@2.0.0", "pkg:npm/%40o/files@1.2.3", "pkg:pypi/other-files", "pkg:generic/review"} {
			if !slices.Contains(purls, want) {
				t.Errorf("%s: syft read %q, without %s", format, purls, want)
			}
		}
	}
}
