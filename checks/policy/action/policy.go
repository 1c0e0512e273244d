package action

import (
	"cmp"
	"embed"
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/x/exp/ast"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy"
)

// DefaultPack always applies.
const DefaultPack = "safe-local-dev"

const unattendedPack = "ci-unattended"

//go:embed packs
var packFiles embed.FS

// Packs lists the built-in packs.
func Packs() []string {
	return []string{DefaultPack, "read-only-audit", "no-secret-egress", "protected-git-main", "constrained-mcp", unattendedPack}
}

// PackSources returns the text of the named packs.
func PackSources(packs ...string) []policy.Source {
	sources := make([]policy.Source, len(packs))
	for i, pack := range packs {
		text, _ := packFiles.ReadFile("packs/" + pack + ".cedar") // the names were validated
		sources[i] = policy.Source{Path: pack, Text: text}
	}
	return sources
}

// baseRule permits whatever nothing forbids, so it is not one to make an exception of.
const baseRule = "ordinary-work"

func isPackRule(id string) bool {
	set, _ := policy.Parse(PackSources(Packs()...)...)
	return id != baseRule && set.Actions[cedar.PolicyID(id)] != nil
}

// Policy is the packs in force and a repository's own policies. It is safe for concurrent use.
type Policy struct {
	Packs []string
	// Digest covers the text of every policy, and the settings that bear on a decision.
	Digest checks.Digest

	// The two are kept apart so that a repository may use any id.
	packs, own cedar.PolicyMap
}

// New combines the packs that the settings name with a repository's policy files.
func New(settings Settings, own ...policy.Source) (*Policy, error) {
	if err := settings.Validate(); err != nil {
		return nil, checks.Failf(checks.Invalid, "mend that setting", "%w", err)
	}
	p := &Policy{Packs: settings.packs()}
	sources := PackSources(p.Packs...)
	packs, err := policy.Parse(sources...)
	if err != nil {
		return nil, err
	}
	added, err := policy.Parse(own...)
	if err != nil {
		return nil, err
	}
	p.packs, p.own = packs.Actions, added.Actions
	for _, id := range settings.Except {
		delete(p.packs, cedar.PolicyID(id))
	}
	parts := []string{"actions/v1", strings.Join(settings.Except, "\n"), strings.Join(settings.ProtectedBranches, "\n")}
	for _, source := range append(sources, own...) {
		parts = append(parts, source.Path, string(source.Text))
	}
	p.Digest = checks.Sum(parts...)
	return p, nil
}

// Decide gives the strictest decision of any rule on any request. A rule that cannot be evaluated denies.
func (p *Policy) Decide(requests []Request) Judgement {
	j := Judgement{Decision: Allow, Reasons: []Reason{}, RequestDigest: Digest(requests), PolicyDigest: p.Digest}
	said := map[string]bool{}
	for _, request := range requests {
		entities, query := request.cedar()
		for _, reason := range append(apply(p.packs, entities, query), apply(p.own, entities, query)...) {
			if reason.Decision == Approval && slices.Contains(p.Packs, unattendedPack) {
				reason.Decision, reason.Message = Deny, reason.Message+", and an unattended job has nobody to approve that"
			}
			if reason.Decision != Allow && !said[reason.Rule+reason.Message] {
				said[reason.Rule+reason.Message] = true
				reason.Capability, reason.Resource = request.Capability, request.Resource
				j.Reasons = append(j.Reasons, reason)
			}
		}
	}
	slices.SortStableFunc(j.Reasons, func(a, b Reason) int { return cmp.Compare(b.Decision.Rank(), a.Decision.Rank()) })
	if len(j.Reasons) > 0 {
		j.Decision = j.Reasons[0].Decision
	}
	return j
}

func apply(policies cedar.PolicyMap, entities cedar.EntityMap, query cedar.Request) []Reason {
	ids, err := policy.Matching(policies, entities, query)
	reasons := make([]Reason, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		var effect string
		effect, err = policy.ActionEffect(policies[ids[i]])
		notes := policies[ids[i]].Annotations()
		reasons[i] = Reason{
			Rule: string(ids[i]), Decision: Decision(effect), Next: string(notes["next"]),
			Message: cmp.Or(string(notes["reason"]), "the repository's policy says so"),
		}
	}
	if err != nil {
		return []Reason{{Rule: "policy-error", Decision: Deny, Message: err.Error(), Next: "mend the policy on the target branch; `ownproof policy validate` checks it"}}
	}
	return reasons
}

func (r Request) cedar() (cedar.EntityMap, cedar.Request) {
	c := r.Context
	resource := cedar.NewEntityUID("Resource", cedar.String(r.Resource))
	entities := cedar.EntityMap{resource: {UID: resource, Attributes: cedar.NewRecord(cedar.RecordMap{"name": cedar.String(r.Resource)})}}
	return entities, cedar.Request{
		Principal: cedar.NewEntityUID("Agent", cedar.String(r.Principal)),
		Action:    cedar.NewEntityUID("Action", cedar.String(r.Capability)),
		Resource:  resource,
		Context: cedar.NewRecord(cedar.RecordMap{
			"surface": cedar.String(c.Surface), "program": cedar.String(c.Program), "command": cedar.String(c.Command),
			"isolated": cedar.Boolean(c.Isolated), "opaque": cedar.Boolean(c.Opaque), "past_limit": cedar.Boolean(c.PastLimit),
			"remote_code": cedar.Boolean(c.RemoteCode), "read_only": cedar.Boolean(c.ReadOnly),
			"in_work_tree": cedar.Boolean(c.InWorkTree), "whole_tree": cedar.Boolean(c.WholeTree),
			"loopback": cedar.Boolean(c.Loopback), "protected_branch": cedar.Boolean(c.ProtectedBranch),
			"signing_key": cedar.Boolean(c.SigningKey), "bypasses_gate": cedar.Boolean(c.BypassesGate),
			"changes_gate": cedar.Boolean(c.ChangesGate), "gate_blocks": cedar.Boolean(c.GateBlocks),
		}),
	}
}

// Grants reports whether nothing stops the requests, and the repository has a permit
// for each that names its capability. A permit for every action grants nothing here.
func (p *Policy) Grants(requests []Request) bool {
	for _, request := range requests {
		entities, query := request.cedar()
		ids, _ := policy.Matching(p.own, entities, query) // an error matches nothing
		if !slices.ContainsFunc(ids, func(id cedar.PolicyID) bool {
			_, unscoped := p.own[id].AST().Action.(ast.ScopeTypeAll)
			return p.own[id].Effect() == cedar.Permit && !unscoped
		}) {
			return false
		}
	}
	return len(requests) > 0 && !p.Decide(requests).Decision.Stops()
}
