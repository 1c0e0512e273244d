package config

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/ledger/bundle"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestVersion1ConfigOpensHoweverItIsSaved(t *testing.T) {
	text := fixture(t, "config-v1.toml")
	want, err := Parse(Path, []byte(text), DefaultPersonal())
	if err != nil || want.Target != "develop" || want.Ownership.QuestionCount != 3 || want.Ownership.RequiredFrom != checks.Medium ||
		want.Tests.Suites[0].Command != "make test" || want.Tests.Files.TestPatterns[0] != "checks/**" || want.Output.Color != "never" ||
		want.Effects["OWNPROOF-TEST-030"] != checks.EffectAllow || want.Allow[0].Reason != "a sample in the café’s manual" {
		t.Fatalf("got %+v, %v", want, err)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, saved := range map[string]string{"BOM": "\xef\xbb\xbf" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "UTF-16": wide} {
		if got, err := Parse(Path, []byte(saved), DefaultPersonal()); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"\n\ntraget = 'a'":                           `config.toml:3: unknown key "traget"`,
		"target = ":                                  "config.toml:1",
		"target = 1":                                 "config.toml:1",
		"version = 2\nnew = 1":                       "format version 2",
		"min_version = 'soon'":                       "min_version is a version",
		"[rules]\nOWNPROOF-NOPE-1 = 'warn'":          "no rule has the id",
		"[rules]\nOWNPROOF-OWN-001 = 'off'":          "allow, warn, approval or block",
		"[[allow]]\nfingerprint = 'ab'":              "not a fingerprint",
		"[output]\ncolor = 'red'":                    "auto, always or never",
		"[questions]\ncommand = 'chosen by a clone'": `unknown key "questions"`,
	} {
		_, err := Parse(Path, []byte(text), DefaultPersonal())
		if verdict, hint := checks.Classify(err); verdict != checks.Invalid || hint == "" || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestVersion1SignersOpenAndSurviveRewriting(t *testing.T) {
	signers, err := ParseSigners(SignersPath, []byte(fixture(t, "signers-v1.toml")))
	if err != nil {
		t.Fatal(err)
	}
	written, _ := signers.Marshal()
	if again, err := ParseSigners(SignersPath, written); err != nil || !reflect.DeepEqual(again, signers) {
		t.Errorf("got %+v, %v", again, err)
	}
	person := bundle.Identity{Issuer: "https://login.example.com", Subject: "contributor@example.com"}
	job := bundle.Identity{
		Issuer: signers.CI[0].Issuer, Repository: signers.CI[0].Repository, Ref: "refs/heads/main",
		Subject: "https://github.com/example/shop/.github/workflows/ownproof.yml@refs/heads/main",
	}
	if signers.Holder(person).Name != "Contributor" || !signers.TrustsCI(job) || !signers.Revocation(bundle.Identity{Subject: "former@example.com"}).Compromised {
		t.Errorf("got %+v", signers)
	}
	person.Issuer, job.Repository = "https://other.example.com", "https://github.com/other/caller"
	if signers.Holder(person) != nil || signers.TrustsCI(job) {
		t.Error("a part of an identity was enough")
	}
	if _, found := signers.Revoke("Maintainer", false); !found || len(signers.problems()) != 1 {
		t.Errorf("removing the last maintainer gave %v", signers.problems())
	}
}
