package policy

import (
	"strings"
	"testing"
)

func TestValidate(t *testing.T) {
	if _, err := Validate(Source{Path: "built-in", Text: findingsPolicy}); err != nil {
		t.Error(err)
	}
	if set, err := Validate(Source{Text: []byte("// mine\rforbid (principal, action, resource);\r")}); err != nil || len(set.Actions) != 1 {
		t.Errorf("a comment swallowed the rule: %v", err)
	}
	for text, want := range map[string]string{
		`forbid (principal, action == Action::"merge", resource) when { resource.severty == "low" };`: "severty",
		`forbid (principal, action == Action::"git.psuh", resource);`:                                 "git.psuh",
		`forbid (principal, action, resource) when { context.risk == "high" };`:                       "risk",
		`@effect("warn") forbid (principal, action, resource);`:                                       "deny or approval",
	} {
		_, err := Validate(Source{Path: "a.cedar", Text: []byte("\n" + text)})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "a.cedar:2: ") {
			t.Errorf("%s: %v", text, err)
		}
	}
}
