// Package policy decides, with Cedar, the effect of each finding and of each action of an agent.
package policy

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/x/exp/ast"

	"github.com/ownproof/ownproof/checks"
)

// Source is the decoded text of one policy file.
type Source struct {
	Path string
	Text []byte
}

// Set is some parsed policies. The zero Set has none.
type Set struct {
	// Findings holds the policies whose scope is `action == Action::"merge"`, and
	// Actions all the others, so that a broad rule for one can never loosen the other.
	Findings, Actions cedar.PolicyMap
}

var mergeAction = cedar.EntityUID{Type: "Action", ID: "merge"}

// Parse reads policy files. Each policy is named by its @id, or else by its file and line.
func Parse(sources ...Source) (Set, error) {
	set := Set{Findings: cedar.PolicyMap{}, Actions: cedar.PolicyMap{}}
	for _, source := range sources {
		// In Cedar a carriage return ends a comment, but this parser would read on past it.
		text := bytes.ReplaceAll(bytes.ReplaceAll(source.Text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
		list, err := cedar.NewPolicyListFromBytes(source.Path, text)
		if err != nil {
			return Set{}, invalid("%s: %w", source.Path, err)
		}
		for _, policy := range list {
			if err := set.add(source.Path, policy); err != nil {
				return Set{}, err
			}
		}
	}
	return set, nil
}

func (s Set) add(path string, policy *cedar.Policy) error {
	place := fmt.Sprintf("%s:%d", path, policy.Position().Line)
	into := s.Actions
	switch scope := policy.AST().Action.(type) {
	case ast.ScopeTypeEq:
		if scope.Entity == mergeAction {
			into = s.Findings
			if effect := effectOf(policy); effect.Verdict() == checks.Error {
				return invalid("%s: @effect is allow, warn, approval or block, not %q", place, effect)
			}
		}
	case ast.ScopeTypeIn:
		if scope.Entity == mergeAction {
			return invalid(`%s: write a policy about findings with action == Action::"merge"`, place)
		}
	case ast.ScopeTypeInSet:
		if slices.Contains(scope.Entities, mergeAction) {
			return invalid(`%s: write a policy about findings on its own, with action == Action::"merge"`, place)
		}
	}
	id := cedar.PolicyID(policy.Annotations()["id"])
	if id == "" {
		id = cedar.PolicyID(fmt.Sprintf("%s:%d", place, policy.Position().Column))
	}
	if into[id] != nil {
		return invalid("%s: another policy already has the id %q", place, id)
	}
	into[id] = policy
	return nil
}

func invalid(format string, args ...any) error {
	return checks.Failf(checks.Invalid, "mend the policy, then run `ownproof policy validate`", format, args...)
}

// Matching returns the ids of the policies that apply to a request, permits and
// forbids alike, sorted. Cedar skips a policy that fails to evaluate; here that
// is an error, since a gate would silently lose a prohibition.
func Matching(policies cedar.PolicyMap, entities cedar.EntityMap, request cedar.Request) ([]cedar.PolicyID, error) {
	ids := make([]cedar.PolicyID, 0, len(policies))
	for id := range policies {
		ids = append(ids, id)
	}
	slices.Sort(ids)
	var matching []cedar.PolicyID
	for _, id := range ids {
		_, diagnostic := cedar.Authorize(cedar.PolicyMap{id: policies[id]}, entities, request)
		if len(diagnostic.Errors) > 0 {
			return nil, checks.Failf(checks.Error, "mend the policy, then run `ownproof policy validate`",
				"policy %s cannot be evaluated: %s", id, diagnostic.Errors[0].Message)
		}
		if len(diagnostic.Reasons) > 0 {
			matching = append(matching, id)
		}
	}
	return matching, nil
}
