package keyless_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/ledger/bundle"
	"github.com/ownproof/ownproof/ledger/bundle/keyless"
)

func TestConformanceCorpus(t *testing.T) {
	dir := checkstest.Corpus(t, "sigstore")
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	rows := strings.Split(strings.TrimSpace(string(read("index.tsv"))), "\n")[1:]
	if len(rows) < 26 {
		t.Fatalf("only %d cases", len(rows))
	}
	for _, row := range rows {
		cell := strings.Split(row, "\t")
		name, want, file, artifact, root, key := cell[0], cell[1], cell[2], cell[3], cell[4], cell[5]
		expected := keyless.Expected{Issuer: cell[6], Subject: cell[7], Digest: artifact}
		if !strings.Contains(artifact, ":") {
			expected.Artifact = bytes.NewReader(read(artifact))
		}
		if key != "-" {
			expected.Key = read(key)
		}
		by, err := keyless.VerifyArtifact(read(file), read(root), expected)
		if (err == nil) != (want == "pass") || err == nil && key == "-" && by.Subject != expected.Subject {
			t.Errorf("%s: want %s, got %+v, %v", name, want, by, err)
		}
		// However well signed, none of these is Ownproof's evidence.
		_, err = bundle.Verify(read(file), bundle.Trust{Root: read(root), Keyless: keyless.Sigstore{}})
		if verdict, _ := checks.Classify(err); verdict != checks.Unverified {
			t.Errorf("%s as evidence: %v", name, err)
		}
	}
}

func TestSigningRefusesBeforeItContactsAnything(t *testing.T) {
	t.Setenv("CI", "true")
	t.Setenv("ACTIONS_ID_TOKEN_REQUEST_URL", "")
	const service = `[{"url":"http://127.0.0.1","majorApiVersion":VERSION,"validFor":{"start":"2020-01-01T00:00:00Z"}}]`
	head := `{"mediaType":"application/vnd.dev.sigstore.signingconfig.v0.2+json","caUrls":` + strings.Replace(service, "VERSION", "1", 1)
	for _, test := range []struct{ token, config, want string }{
		{"", head + "}", "no identity token"},
		{"token", "{}", "signing config"},
		{"token", head + "}", "no transparency log"},
		{"token", head + `,"rekorTlogConfig":{"selector":"ANY"},"rekorTlogUrls":` + strings.Replace(service, "VERSION", "2", 1) + "}", "no timestamp authority"},
	} {
		t.Setenv("SIGSTORE_ID_TOKEN", test.token)
		if _, err := (keyless.Sigstore{}).Sign(t.Context(), []byte("{}"), []byte(test.config)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("want %q, got %v", test.want, err)
		}
	}
}
