package capability

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
)

// NoDiff is the difference between two equal profiles. Its lists are empty, not nil.
func NoDiff() checks.CapabilityDiff {
	none := []checks.CapabilityChange{}
	return checks.CapabilityDiff{Added: none, Widened: none, Narrowed: none, Removed: none}
}

// Compare returns what head allows that base did not, and the reverse. Each
// gain that is not harmless also gives a finding, which is serious if the gain is dangerous.
func Compare(base, head Profile) (checks.CapabilityDiff, []checks.Finding) {
	base = base.without(head.unread())
	d := differ{diff: NoDiff(), oneSided: map[string]bool{}}
	for _, scope := range base.Holders {
		d.oneSided[scope] = true
	}
	for _, scope := range slices.Compact(slices.Sorted(slices.Values(head.Holders))) {
		d.oneSided[scope] = !d.oneSided[scope]
	}
	d.comparePermissions(base.Permissions, head.Permissions)
	d.compareGrants(base.Grants, head.Grants)
	if len(d.diff.Added)+len(d.diff.Widened) > 0 {
		d.compareExposure(base, head)
	}
	for _, list := range []*[]checks.CapabilityChange{&d.diff.Added, &d.diff.Widened, &d.diff.Narrowed, &d.diff.Removed} {
		slices.SortStableFunc(*list, func(a, b checks.CapabilityChange) int {
			return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
		})
	}
	// Two tools of one kind, such as Write and Edit, give the same sentence.
	return d.diff, slices.CompactFunc(d.findings, func(a, b checks.Finding) bool {
		return a.Message == b.Message && a.Path == b.Path && a.Line == b.Line && a.Severity == b.Severity && a.Rule == b.Rule
	})
}

func (p Profile) unread() map[string]bool {
	paths := map[string]bool{}
	for _, g := range p.Grants {
		if g.Form == Unread {
			paths[g.Path] = true
		}
	}
	return paths
}

// without drops what the files at paths declare. One finding covers a file that has become unreadable.
func (p Profile) without(paths map[string]bool) Profile {
	p.Permissions = slices.DeleteFunc(slices.Clone(p.Permissions), func(rule Permission) bool { return paths[rule.Path] })
	p.Grants = slices.DeleteFunc(slices.Clone(p.Grants), func(g Grant) bool { return paths[g.Path] && g.Form != Unread })
	return p
}

type differ struct {
	diff     checks.CapabilityDiff
	findings []checks.Finding
	oneSided map[string]bool // holders that only one of the profiles has
	reported map[[3]string]int
}

// report adds a finding unless grade is harmless. The identity holds the old and the new value.
func (d *differ) report(rule ruleNumber, o Origin, grade checks.Severity, message string, identity ...string) {
	if grade.AtLeast(checks.Low) {
		f := driftRules[rule].Finding(o.Path, o.Line, message, append(identity, o.Agent, o.Scope)...)
		f.Severity, f.Serious = grade, grade.AtLeast(checks.Medium)
		d.findings = append(d.findings, f)
	}
}

// record lists powers, of which the first is declared and the rest inferred from it.
func record(list *[]checks.CapabilityChange, o Origin, powers []Power, was, summary string, dangerous bool) {
	*list = append(*list, checks.CapabilityChange{Capability: o.Capability(powers[0], checks.Declared), Was: was, Dangerous: dangerous, Summary: summary})
	for _, p := range powers[1:] {
		*list = append(*list, checks.CapabilityChange{Capability: o.Capability(p, checks.Inferred), Dangerous: dangerous && p.Dangerous(), Summary: summary})
	}
}

// Consequence is ", and so …" for the worst of the inferred powers, if one is not harmless.
func Consequence(inferred []Power) string {
	if worst := Worst(inferred); worst.Grade.AtLeast(checks.Low) {
		return ", and so " + worst.Text
	}
	return ""
}

// Sentence completes "the agent may …" for a rule's powers.
func Sentence(powers []Power) string {
	return powers[0].Text + " without asking" + Consequence(powers[1:])
}

func (d *differ) comparePermissions(base, head []Permission) {
	_, before := group(base, Permission.set)
	_, after := group(head, Permission.set)
	keys, _ := group(slices.Concat(head, base), Permission.set)
	d.reported = map[[3]string]int{}
	for _, key := range keys {
		same := slices.EqualFunc(before[key], after[key], func(a, b Permission) bool { return a.Pattern == b.Pattern && a.Decision == b.Decision })
		if !same {
			d.compareSets(before[key], after[key])
		}
	}
}

// shift is a pattern whose decision changed, with the rule that decided it on each side.
type shift struct {
	rule     Permission // the one that has this pattern
	old, new Permission
}

// compareSets asks both sets about every pattern that either names. Order, repeats and
// redundant rules then count exactly as far as they change an answer.
func (d *differ) compareSets(before, after ruleSet) {
	var shifts []shift
	seen, moved := map[string]bool{}, map[[2]Decision][]string{}
	for _, rule := range slices.Concat(after, before, overlaps(before, after)) {
		if !seen[rule.Pattern] {
			seen[rule.Pattern] = true
			if s := (shift{rule, before.decide(rule.Pattern), after.decide(rule.Pattern)}); s.old.Decision != s.new.Decision {
				way := [2]Decision{s.old.Decision, s.new.Decision}
				shifts, moved[way] = append(shifts, s), append(moved[way], rule.Pattern)
			}
		}
	}
	for _, s := range shifts {
		// A wider pattern that moved the same way tells the whole story.
		if slices.ContainsFunc(moved[[2]Decision{s.old.Decision, s.new.Decision}], func(other string) bool {
			return covers(s.rule.Kind, other, s.rule.Pattern) && !covers(s.rule.Kind, s.rule.Pattern, other)
		}) {
			continue
		}
		switch looser := s.new.Decision.looseness() > s.old.Decision.looseness(); {
		case s.old.Decision == Allow:
			d.allowLost(s, before, after)
		case s.new.Decision == Allow && s.old.Decision != Deny:
			d.allowGained(s, before, after)
		case d.oneSided[s.rule.Scope] && s.new.Decision != Allow:
		case looser:
			d.restrictionLost(s, after)
		default:
			powers := s.rule.powers(nil)[:1]
			verb := map[Decision]string{Deny: " may no longer ", Ask: " must now ask to "}[s.new.Decision]
			record(&d.diff.Narrowed, s.new.Origin, powers, "", s.new.Who+verb+strings.TrimSuffix(powers[0].Text, ","), false)
		}
	}
}

// maxOverlaps bounds the work on a set that has many patterns which start with a wildcard.
const maxOverlaps = 1000

// overlaps gives patterns for where an allow rule meets a restriction without either
// containing the other. Where order decides, moving one past the other changes only those.
func overlaps(before, after ruleSet) []Permission {
	var found []Permission
	for _, restriction := range before {
		for _, rule := range after {
			if rule.Order == Strictest || isPath(rule.Kind) || restriction.Decision == Allow || len(found) == maxOverlaps {
				break
			}
			if both, ok := overlap(rule.Pattern, restriction.Pattern); ok && rule.Decision == Allow && rule.Pattern != Any && restriction.Pattern != Any {
				rule.Pattern = both
				found = append(found, rule)
			}
		}
	}
	return found
}

// allowsWithin lists the first allow rules of s that pattern covers and that are in force.
// If other lacks some of them, those are the ones that pattern stands in for.
func (s ruleSet) allowsWithin(pattern string, other ruleSet) string {
	var patterns []string
	for i := range s {
		if rule := &s[i]; rule.Decision == Allow && covers(rule.Kind, pattern, rule.Pattern) {
			patterns = append(patterns, rule.Pattern)
		}
	}
	if len(patterns) > 1 {
		_, kept := group(other, func(rule Permission) string { return rule.Pattern })
		if exchanged := slices.DeleteFunc(slices.Clone(patterns), func(p string) bool { return kept[p] != nil }); len(exchanged) > 0 {
			patterns = exchanged
		}
	}
	const most = 20
	slices.Sort(patterns)
	patterns = slices.Compact(patterns)
	return strings.Join(slices.DeleteFunc(patterns[:min(len(patterns), most)], func(p string) bool { return s.decide(p).Decision != Allow }), ", ")
}

func (d *differ) allowGained(s shift, before, after ruleSet) {
	powers := s.rule.powers(after)
	worst, was := Worst(powers), before.allowsWithin(s.rule.Pattern, after)
	summary := s.new.Who + " may now " + Sentence(powers)
	list, rule := &d.diff.Added, added
	if was != "" {
		list, rule, summary = &d.diff.Widened, widened, summary+" (before, "+Quote(was)+")"
	} else if s.old.Decision == Ask {
		list, rule, was, summary = &d.diff.Widened, widened, s.old.Pattern, summary+" (before, it had to ask)"
	}
	record(list, s.new.Origin, powers, was, summary, worst.Dangerous())
	d.reportRule(rule, s.new, worst.Grade, summary, was, s.rule.Pattern)
}

func (d *differ) allowLost(s shift, before, after ruleSet) {
	powers := s.rule.powers(nil)
	if left := after.allowsWithin(s.rule.Pattern, before); left != "" {
		summary := s.old.Who + " may no longer " + powers[0].Text + " without asking, only " + Quote(left)
		powers[0].Resource = left
		record(&d.diff.Narrowed, s.old.Origin, powers[:1], s.rule.Pattern, summary, false)
	} else {
		record(&d.diff.Removed, s.old.Origin, powers, "", s.old.Who+" may no longer "+powers[0].Text+" without asking", false)
	}
}

func (d *differ) restrictionLost(s shift, after ruleSet) {
	powers := s.rule.powers(after)
	grade := higher(Worst(powers).Grade, checks.Low)
	if s.old.Decision == Deny {
		grade = checks.Medium
	}
	at, cause := s.new, "is overridden by "+Quote(s.new.Written)
	if !slices.ContainsFunc(after, func(rule Permission) bool { return rule.Pattern == s.old.Pattern && rule.Decision == s.old.Decision }) {
		cause = "is gone"
	}
	switch s.new.Decision {
	case Unset:
		at = s.old
		at.Line = 0
	case Allow:
		grade = higher(grade, Worst(powers).Grade)
	}
	summary := at.Who + " may now " + strings.TrimSuffix(powers[0].Text, ",") + ": the " + string(s.old.Decision) + " rule " + Quote(s.old.Written) + " " + cause
	record(&d.diff.Widened, at.Origin, powers, string(s.old.Decision)+" "+s.old.Pattern, summary, grade.AtLeast(checks.Medium))
	at.Written = s.old.Written
	d.reportRule(guardRemoved, at, grade, summary, string(s.old.Decision), string(s.new.Decision), s.rule.Pattern)
}

// reportRule keeps the gravest finding for an entry that covers several tools or patterns.
func (d *differ) reportRule(number ruleNumber, rule Permission, grade checks.Severity, message string, identity ...string) {
	key := [3]string{rule.Path, rule.Scope, rule.Written}
	i, again := d.reported[key]
	if !grade.AtLeast(checks.Low) || again && d.findings[i].Severity.AtLeast(grade) {
		return
	}
	d.report(number, rule.Origin, grade, message, append(identity, string(rule.Kind), rule.Tool, rule.Written)...)
	if last := len(d.findings) - 1; again {
		d.findings[i], d.findings = d.findings[last], d.findings[:last]
	} else {
		d.reported[key] = last
	}
}
