package action

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy"
)

func own(t *testing.T, settings Settings, text string) *Policy {
	t.Helper()
	p, err := New(settings, policy.Source{Path: "own.cedar", Text: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPacksFitTheSchema(t *testing.T) {
	entries, _ := packFiles.ReadDir("packs")
	if _, err := policy.Validate(PackSources(Packs()...)...); err != nil || len(entries) != len(Packs()) {
		t.Errorf("%d files: %v", len(entries), err)
	}
}

func TestEveryFlagOfTheContextReachesCedar(t *testing.T) {
	for field := range reflect.TypeFor[Context]().Fields() {
		if field.Type.Kind() != reflect.Bool {
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		text := `@id("mine") forbid (principal, action, resource) when { context.` + name + ` };`
		request := Request{Capability: checks.FSRead}
		if err := json.Unmarshal([]byte(`{"`+name+`":true}`), &request.Context); err != nil {
			t.Fatal(err)
		}
		_, err := policy.Validate(policy.Source{Text: []byte(text)})
		reasons, _ := json.Marshal(own(t, Settings{}, text).Decide([]Request{request}).Reasons)
		if err != nil || !strings.Contains(string(reasons), `"mine"`) {
			t.Errorf("%s: %v, %s", name, err, reasons)
		}
	}
}

func TestARepositorysPolicy(t *testing.T) {
	egress := []Request{{Capability: checks.SecretEgress}}
	install := []Request{{Principal: "codex", Capability: checks.PackageInstall, Resource: "npm"}}
	for _, test := range []struct {
		except, text string
		requests     []Request
		want         Decision
	}{
		{"", `permit (principal, action, resource);`, egress, Deny},
		{"secret-egress", ``, egress, Allow},
		{"", `@effect("approval") forbid (principal == Agent::"codex", action, resource == Resource::"npm");`, install, Approval},
		{"", `@effect("observe") permit (principal, action, resource) when { resource.name like "n*" };`, install, Observe},
		{"", `permit (principal, action, resource) when { context.missing };`, install, Deny},
		{"", `@effect("allow") forbid (principal, action, resource);`, install, Deny},
		{"", `forbid (principal, action == Action::"merge", resource);`, install, Allow},
	} {
		if got := own(t, Settings{Except: strings.Fields(test.except)}, test.text).Decide(test.requests); got.Decision != test.want {
			t.Errorf("%s: %+v", test.text, got)
		}
	}
}

func TestOnlyAPermitThatNamesTheNetworkGrantsIt(t *testing.T) {
	const named = `permit (principal, action == Action::"network.connect", resource) when { context.program == "npm" };`
	for text, want := range map[string]bool{
		"": false, `permit (principal, action, resource);`: false, named: true, named + `forbid (principal, action, resource);`: false,
	} {
		if own(t, Settings{}, text).Grants([]Request{{Capability: checks.NetworkConnect, Context: Context{Program: "npm"}}}) != want {
			t.Errorf("want %t for %q", want, text)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for _, s := range []Settings{{Policy: "nope"}, {TimeoutMS: -1}, {Except: []string{"nope"}}, {Caches: []string{"cache"}}, {ProtectedBranches: []string{"["}}} {
		if s.Validate() == nil {
			t.Errorf("accepted %+v", s)
		}
	}
}
