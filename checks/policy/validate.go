package policy

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
	"github.com/cedar-policy/cedar-go/x/exp/schema"
	"github.com/cedar-policy/cedar-go/x/exp/schema/resolved"
	"github.com/cedar-policy/cedar-go/x/exp/schema/validate"
)

// Schema is the published Cedar schema of findings and actions.
//
//go:embed ownproof.cedarschema
var Schema string

func resolvedSchema() (*resolved.Schema, error) {
	var parsed schema.Schema
	if err := parsed.UnmarshalCedar([]byte(Schema)); err != nil {
		return nil, err
	}
	return parsed.Resolve()
}

// IsCapability reports whether the schema has an agent's action of this name.
func IsCapability(name string) bool {
	types, err := resolvedSchema()
	if err != nil {
		return false
	}
	uid := cedar.NewEntityUID(mergeAction.Type, cedar.String(name))
	_, declared := types.Actions[uid]
	return declared && uid != mergeAction
}

// Validate is [Parse], and then checks every policy against the [Schema].
func Validate(sources ...Source) (Set, error) {
	set, err := Parse(sources...)
	if err != nil {
		return Set{}, err
	}
	types, err := resolvedSchema()
	if err != nil {
		return Set{}, err
	}
	var problems []error
	check := func(policies cedar.PolicyMap, more func(*cedar.Policy) error) {
		for _, id := range slices.Sorted(maps.Keys(policies)) {
			policy := policies[id]
			if err := errors.Join(validate.New(types).Policy(string(id), (*ast.Policy)(policy.AST())), more(policy)); err != nil {
				problems = append(problems, fmt.Errorf("%s:%d: %w", policy.Position().Filename, policy.Position().Line, err))
			}
		}
	}
	check(set.Findings, func(*cedar.Policy) error { return nil })
	delete(types.Actions, mergeAction) // the other policies never see a finding
	check(set.Actions, func(policy *cedar.Policy) error {
		_, err := ActionEffect(policy)
		return err
	})
	if len(problems) > 0 {
		return Set{}, invalid("%w", errors.Join(problems...))
	}
	return set, nil
}

// ActionEffect is what a policy about actions decides where it applies: its @effect, or else allow or deny.
func ActionEffect(policy *cedar.Policy) (string, error) {
	kind, effects := "permit", []string{"allow", "observe"}
	if policy.Effect() == cedar.Forbid {
		kind, effects = "forbid", []string{"deny", "approval"}
	}
	effect, annotated := policy.Annotations()["effect"]
	if !annotated {
		return effects[0], nil
	}
	if !slices.Contains(effects, string(effect)) {
		return "", fmt.Errorf("the @effect of a %s about actions is %s or %s, not %q", kind, effects[0], effects[1], effect)
	}
	return string(effect), nil
}
