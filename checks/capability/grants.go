package capability

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
)

type grantKey struct {
	agent, scope, name string
	form               Form
}

func (g Grant) key() grantKey { return grantKey{g.Agent, g.Scope, g.Name, g.Form} }

// identity is all of g that a reviewer approves.
func (g Grant) identity() string {
	parts := []string{string(g.Form), g.Name, g.Value, g.Revision, strings.Join(slices.Sorted(slices.Values(g.Admits)), ",")}
	for _, name := range slices.Sorted(maps.Keys(g.Parts)) {
		parts = append(parts, name, string(g.Parts[name]))
	}
	return string(checks.Sum(parts...))
}

func (g Grant) powers() []Power { return append([]Power{g.Power}, g.Brings...) }

func (d *differ) compareGrants(base, head []Grant) {
	_, before := group(base, Grant.key)
	_, after := group(head, Grant.key)
	keys, _ := group(slices.Concat(head, base), Grant.key)
	for _, key := range keys {
		old, current := before[key], after[key]
		guardLost := d.compareGuards(old, current)
		known := map[string]bool{}
		for _, g := range old {
			known[g.identity()] = true
		}
		for _, g := range current {
			id := g.identity()
			switch {
			case known[id], guardLost && g.Form == Setting:
			case len(old) == 0:
				d.grantAdded(g)
			default:
				d.grantChanged(old[max(slices.IndexFunc(old, func(o Grant) bool { return o.Path == g.Path }), 0)], g)
			}
			known[id] = true
		}
		if len(current) == 0 && old[0].Text != "" && key.form != Instructions && key.form != Unread {
			record(&d.diff.Removed, old[0].Origin, old[0].powers(), "", old[0].Who+" may no longer "+old[0].Text, false)
		}
	}
}

// compareGuards reports the protection that the old versions of a thing gave and the current ones do not.
func (d *differ) compareGuards(old, current []Grant) (lost bool) {
	var still []string
	kept := false
	for _, g := range current {
		kept, still = kept || g.Guard != "", append(still, g.Guarded...)
	}
	for _, g := range old {
		bare := slices.DeleteFunc(slices.Clone(g.Guarded), func(tool string) bool {
			return slices.ContainsFunc(still, func(pattern string) bool {
				name, _, _ := strings.Cut(tool, " if ")
				return matches(pattern, tool) || matches(pattern, name)
			})
		})
		if g.Guard == "" || d.oneSided[g.Scope] || kept && len(bare) == 0 {
			continue
		}
		at, now, grade, summary := g.Origin, "", g.Loss, g.Who+" loses "+g.Guard
		if at.Line = 0; len(current) > 0 {
			at, now = current[0].Origin, current[0].identity()
			if kept {
				summary += " for " + Quote(strings.Join(bare, ", "))
			} else if g.Form == Setting {
				grade, summary = higher(grade, current[0].Grade), summary+" and may now "+current[0].Text
			}
		}
		record(&d.diff.Widened, at, []Power{g.Power}, g.Guard, summary, grade.AtLeast(checks.Medium))
		d.report(guardRemoved, at, grade, summary, g.identity(), now, strings.Join(bare, ","))
		lost = true
	}
	return lost
}

func (d *differ) grantAdded(g Grant) {
	switch {
	case g.Form == Instructions, g.Text == "" && d.oneSided[g.Scope]:
	case g.Text == "":
		record(&d.diff.Narrowed, g.Origin, []Power{g.Power}, "", g.Who+" gains "+g.Guard, false)
	default:
		worst := Worst(g.powers())
		summary := g.Who + " may now " + g.Text + Consequence(g.Brings)
		record(&d.diff.Added, g.Origin, g.powers(), "", summary, worst.Dangerous())
		d.report(added, g.Origin, worst.Grade, summary, "", g.identity())
	}
}

// missingFrom returns the powers that others lacks.
func missingFrom(others, powers []Power) []Power {
	known := map[Power]bool{}
	for _, p := range others {
		known[p] = true
	}
	return slices.DeleteFunc(slices.Clone(powers), func(p Power) bool { return known[p] })
}

func (d *differ) grantChanged(old, g Grant) {
	g.Line = changedLine(old, g)
	gained := missingFrom(old.Brings, g.Brings)
	rule, grade, was, summary := widened, g.Grade, old.Value, g.Who+" may now "+g.Text
	edited := editedParts(old, g)
	admitted := slices.DeleteFunc(slices.Clone(g.Admits), func(tool string) bool { return slices.Contains(old.Admits, tool) })
	switch {
	case g.Form == Instructions:
		if old.Value == "" {
			d.report(instructionsHidden, g.Origin, checks.Low, g.Who+" "+g.Text, g.Name, g.Value)
		}
		return
	case len(admitted) > 0:
		grade, was = checks.Low, strings.Join(old.Admits, ", ")
		summary = g.Who + " adds " + Quote(strings.Join(admitted, ", ")) + " to " + g.Guard
	case g.Text == "":
		record(&d.diff.Narrowed, g.Origin, []Power{g.Power}, was, g.Who+" gains "+g.Guard, false)
		return
	case g.Form == Setting && !g.Grade.AtLeast(old.Grade),
		g.Value == old.Value && len(edited) == 0 && len(gained) == 0 && len(missingFrom(g.Brings, old.Brings)) > 0: // it was pinned
		record(&d.diff.Narrowed, g.Origin, []Power{g.Power}, was, g.Who+" may now only "+g.Text, false)
		return
	case g.Form == Setting || g.Form == Unread:
	case g.Value != old.Value:
		rule, summary = replaced, summary+" (before, "+Quote(old.Value)+")"
		if g.Form == Server {
			grade = higher(grade, checks.Medium)
		}
	case len(edited) == 0:
		rule, grade, was = replaced, lower(g.Grade, checks.Low), old.Revision
		summary += " (before, version " + Quote(cmp.Or(old.Revision, "any")) + ")"
	default:
		rule, grade, summary = scriptEdit(old, g, edited, gained)
	}
	grade = higher(grade, Worst(gained).Grade)
	if summary += Consequence(gained); rule == scriptChanged && grade == checks.Info {
		return
	}
	record(&d.diff.Widened, g.Origin, append([]Power{g.Power}, gained...), was, summary, grade.AtLeast(checks.Medium))
	d.report(rule, g.Origin, grade, summary, old.identity(), g.identity())
}

// changedLine is the line of the first word of g that old lacks, or else g's own.
func changedLine(old, g Grant) int {
	_, known := group(old.Words, func(w Word) checks.Digest { return w.Digest })
	for _, w := range g.Words {
		if len(known) > 0 && known[w.Digest] == nil && w.Line > 0 {
			return w.Line
		}
	}
	return g.Line
}

// scriptEdit grades a change to what g runs, apart from the harm that the new text is seen to do.
func scriptEdit(old, g Grant, edited []string, gained []Power) (ruleNumber, checks.Severity, string) {
	rule, grade, what := scriptChanged, lower(g.Grade, checks.Low), "a changed "+Quote(strings.Join(edited, ", "))
	if slices.Contains(edited, Environment) {
		rule, grade, what = replaced, checks.Low, "another environment"
	} else if g.Form == Server && g.Revision == old.Revision {
		grade = checks.Info // its program is the project's ordinary code
	}
	// Nothing in a guard's text shows that it still refuses what it did.
	if old.Guard != "" {
		grade = checks.Medium
	}
	// Starting another program is as much as adding another hook.
	if i := slices.IndexFunc(gained, func(p Power) bool { return p.Kind == checks.ProcessExec && p.Grade == checks.Info }); i >= 0 && g.Form == Command {
		if grade = higher(grade, g.Grade); !Worst(gained).Grade.AtLeast(checks.Low) {
			what += ", and so " + gained[i].Text
		}
	}
	return rule, grade, g.Who + " will " + g.Text + " with " + what
}

func editedParts(old, g Grant) []string {
	var names []string
	for _, name := range slices.Concat(slices.Collect(maps.Keys(old.Parts)), slices.Collect(maps.Keys(g.Parts))) {
		if old.Parts[name] != g.Parts[name] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func lower(a, b checks.Severity) checks.Severity {
	if a.AtLeast(b) {
		return b
	}
	return a
}
