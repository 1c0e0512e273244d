package capability

import (
	"fmt"
	"slices"

	"github.com/ownproof/ownproof/checks"
)

// Exposure says which parts of a data theft a power supplies. An agent that
// has all three can be told by a stranger's text to send private data away.
type Exposure uint8

// The parts.
const (
	Input   Exposure = 1 << iota // it brings in text that anyone can write
	Private                      // it reaches private data
	Send                         // it can send data out
	Leak                         // it can carry a little data out, in the address of a page
)

type exposed struct {
	Origin
	Power
	source string // the rule, server or setting
}

type holderKey struct{ agent, scope string }

// exposures lists the powers that the agent itself directs. What a hook does, the agent does not choose.
func (p Profile) exposures() []exposed {
	var all []exposed
	add := func(o Origin, powers []Power, source string) {
		for _, power := range powers {
			if power.Exposure != 0 {
				all = append(all, exposed{o, power, Quote(source)})
			}
		}
	}
	for _, allowed := range InForce(p.Permissions) {
		add(allowed.Origin, allowed.Powers, allowed.Written)
	}
	for _, g := range p.Grants {
		if g.Form != Command {
			add(g.Origin, append([]Power{g.Power}, g.Brings...), g.Name)
		}
	}
	return all
}

// completeSet returns a power for each of the three parts and a grade, or nil.
func completeSet(powers []exposed) ([]exposed, checks.Severity) {
	with := func(part Exposure) int {
		return slices.IndexFunc(powers, func(p exposed) bool { return p.Exposure&part != 0 })
	}
	input, private, send, grade := with(Input), with(Private), with(Send), checks.High
	if send < 0 {
		send, grade = with(Leak), checks.Medium
	}
	if min(input, private, send) < 0 {
		return nil, checks.Info
	}
	return []exposed{powers[input], powers[private], powers[send]}, grade
}

func (d *differ) compareExposure(base, head Profile) {
	key := func(p exposed) holderKey { return holderKey{p.Agent, p.Scope} }
	_, before := group(base.exposures(), key)
	keys, after := group(head.exposures(), key)
	for _, k := range keys {
		set, grade := completeSet(after[k])
		if _, was := completeSet(before[k]); was.AtLeast(grade) {
			continue
		}
		added := max(slices.IndexFunc(set, func(p exposed) bool {
			return !slices.ContainsFunc(before[k], func(old exposed) bool { return old.Power == p.Power })
		}), 0)
		summary := fmt.Sprintf("%s now has untrusted input (%s), private data (%s) and a way to send it (%s)", set[0].Who, set[0].source, set[1].source, set[2].source)
		change := checks.CapabilityChange{
			Capability: set[added].Capability(Power{Kind: checks.SecretEgress, Resource: Any}, checks.Inferred), Dangerous: true, Summary: summary,
		}
		d.diff.Added = append(d.diff.Added, change)
		d.report(combination, set[added].Origin, grade, summary, set[0].source, set[1].source, set[2].source)
	}
}
