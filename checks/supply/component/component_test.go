package component_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ownproof/ownproof/checks/checkstest"

	"github.com/ownproof/ownproof/checks/supply/component"
)

func TestVersionOrder(t *testing.T) {
	ascending := strings.Fields("v0.0.0-20200101-abc 0.9 1.0.0.dev1 1.0.0a2 1.0.0-beta 1.0.0-rc.2 1.0.0rc10 1.0 1.0.post1 ^1.2 1.10.0 v2")
	for i, a := range ascending {
		for _, b := range ascending[i+1:] {
			if order, ok := component.Compare(a, b); !ok || order >= 0 {
				t.Errorf("%s is not before %s", a, b)
			}
		}
	}
	for _, unordered := range []string{"main", "", "3b1bb80b30"} {
		if _, ok := component.Compare(unordered, "1.0"); ok {
			t.Errorf("%q has an order", unordered)
		}
	}
}

func TestSatisfies(t *testing.T) {
	for _, c := range []struct {
		ecosystem     component.Ecosystem
		spec, in, out string
	}{
		{component.NPM, "^1.2.3", "1.2.3 1.9.0", "1.2.2 2.0.0 1.2.3-rc.1"},
		{component.NPM, "^0.2.3", "0.2.9", "0.3.0"},
		{component.NPM, "~1.2", "1.2.7", "1.3.0"},
		{component.NPM, "1.x || >= 3 < 4", "1.5.0 3.9.0", "2.0.0 4.0.0"},
		{component.NPM, "1.2 - 2", "1.2.0 2.9.9", "3.0.0"},
		{component.NPM, "latest", "1.0.0", ""},
		{component.NPM, "*", "1.0.0", ""},
		{component.Cargo, "1.2", "1.9.0", "1.1.0 2.0.0"},
		{component.Cargo, "=1.2.3", "1.2.3+build", "1.2.4"},
		{component.PyPI, "~=1.4.2,!=1.4.5", "1.4.9", "1.4.5 1.5"},
		{component.PyPI, "==2.8.*", "2.8.1", "2.9"},
		{component.PyPI, ">1.2", "1.2.1", "1.2.0"},
		{component.Gem, "~> 2.0, >= 2.2.0", "2.9", "2.1 3.0"},
	} {
		for versions, want := range map[string]bool{c.in: true, c.out: false} {
			for version := range strings.FieldsSeq(versions) {
				if component.Satisfies(c.ecosystem, version, c.spec) != want {
					t.Errorf("%s: %s in %q is not %v", c.ecosystem, version, c.spec, want)
				}
			}
		}
	}
}

func TestCleanURL(t *testing.T) {
	for url, want := range map[string]string{
		"git@github.com:o/r.git":                  "ssh://github.com/o/r.git",
		"ssh://git@example.com:2222/o/r":          "ssh://example.com:2222/o/r",
		"HTTPS://Example.com:443/@s/a?t=1#f":      "https://example.com/@s/a",
		`https://example.net\@registry.npmjs.org`: `https://example.net\@registry.npmjs.org`,
		"https://[::1]:8/a":                       "https://[::1]:8/a",
		"../sibling.git":                          "../sibling.git",
	} {
		if got := component.CleanURL(url); got != want {
			t.Errorf("%s gave %s", url, got)
		}
	}
}

func TestCredentialsNeverSurvive(t *testing.T) {
	checkstest.Property(t, func(t *rapid.T) {
		password := rapid.StringMatching(`Z[Z@:/?#%]{0,6}Z`).Draw(t, "password")
		url := fmt.Sprintf("https://user:%s@example.com/a?token=Z", password)
		if got := component.CleanURL(url); got != "https://example.com/a" && !strings.Contains(strings.SplitN(password, "/", 2)[0], "@") {
			t.Fatalf("%s gave %s", url, got)
		}
	})
}
