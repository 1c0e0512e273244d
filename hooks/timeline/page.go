package timeline

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/broker"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/internal/version"
)

//go:embed page.css
var styles string

// section is one part of the page, with the figure that stands for it at the top.
type section struct {
	title, figure markup
	tone          tone
	body          markup
}

// Page is one HTML file about a change and what happened while it was made. It runs no script and loads nothing.
func (t *Timeline) Page(title string, r *checks.Report) []byte {
	var nav, sections markup
	for _, s := range []section{findings(r), supplyChain(r), t.capabilities(r), t.actions(), tests(r.Tests), ownership(r)} {
		id := markup(strings.ToLower(strings.ReplaceAll(string(s.title), " ", "-")))
		nav += `<a href="#` + id + `"><small>` + s.title + `</small><strong class="` + markup(s.tone) + `">` + s.figure + "</strong></a>\n"
		sections += `<section id="` + id + `"><h2>` + s.title + "</h2>\n" + s.body + "</section>\n"
	}
	return []byte(`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>` + plain(title) + ` · Ownproof report</title><style>` + markup(styles) + `</style></head><body>
<header><small>Ownproof report</small><h1>` + plain(title) + " " + tag(verdictTone(r.Verdict), plain(r.Verdict)) + "</h1>" +
		quiet(fmt.Sprintf("%s and %s against %s (%s to %s); %s risk", text.Count(r.Commits, "commit"), text.Count(r.Files, "file"),
			r.Target, cmp.Or(r.Base.Short(), "nothing"), r.Head.Short(), r.Risk.Level)) +
		"</header>\n<nav>" + nav + "</nav>\n<main>" + sections + "</main>\n<footer>" +
		paragraph(fmt.Sprintf("Ownproof %s. Patch %s, policy %s, evaluation %s. This page is not signed; the evidence bundle is.",
			version.Number, r.PatchDigest.Short(), r.PolicyDigest.Short(), r.EvaluationDigest.Short())) + "</footer></body></html>\n")
}

func verdictTone(v checks.Verdict) tone {
	switch {
	case v.AtLeast(checks.Block):
		return bad
	case v.AtLeast(checks.Warn):
		return warn
	}
	return good
}

func place(path string, line int) markup {
	if line > 0 {
		path = fmt.Sprint(path, ":", line)
	}
	return `<span class="place">` + code(path) + "</span>"
}

func findings(r *checks.Report) section {
	s := section{title: "Findings", figure: plain(render.Tally(r.Findings)), tone: verdictTone(r.Verdict)}
	gravestFirst := slices.SortedStableFunc(slices.Values(r.Findings), func(a, b checks.Finding) int {
		if a.Effect == b.Effect {
			return 0
		} else if a.Effect.Verdict().AtLeast(b.Effect.Verdict()) {
			return -1
		}
		return 1
	})
	s.body = cmp.Or(table("Effect|Finding|Where", gravestFirst, func(f checks.Finding) []markup {
		detail := f.Name + ", " + string(f.Rule)
		if f.Waiver != nil {
			detail += fmt.Sprintf("; %s by %s: %s", f.Waiver.Kind, f.Waiver.By, f.Waiver.Reason)
		}
		return []markup{tag(verdictTone(f.Effect.Verdict()), plain(f.Effect)), prose(f.Message) + small(detail), place(f.Path, f.Line)}
	}), quiet("Nothing was found."))
	s.body += table("Not checked|Why", r.Skipped, func(skip checks.Skip) []markup { return []markup{code(skip.Path), plain(skip.Reason)} })
	for _, note := range r.Notes {
		s.body += quiet("Note: " + note)
	}
	for _, command := range r.Next {
		s.body += "<p>Next: " + code(command) + "</p>"
	}
	return s
}

// labelled is an item of one of several lists that share a table.
type labelled[T any] struct {
	label string
	item  T
}

func label[T any](labels string, lists ...[]T) (all []labelled[T]) {
	for i, name := range strings.Fields(labels) {
		for _, item := range lists[i] {
			all = append(all, labelled[T]{name, item})
		}
	}
	return all
}

func supplyChain(r *checks.Report) section {
	d := r.Dependencies
	changes := label("added removed upgraded downgraded changed", d.Added, d.Removed, d.Upgraded, d.Downgraded, d.Changed)
	body := table("Change|Dependency|Ecosystem|Where", changes, func(c labelled[checks.DependencyChange]) []markup {
		ecosystem := c.item.Ecosystem
		if !c.item.Direct {
			ecosystem += ", transitive"
		}
		return []markup{tag(neutral, plain(c.label)), code(render.Dependency(c.item)), plain(ecosystem), place(c.item.Path, c.item.Line)}
	})
	return section{title: "Supply chain", figure: plain(text.Count(len(changes), "change")), body: cmp.Or(body, quiet("No dependency changed."))}
}

func (t *Timeline) capabilities(r *checks.Report) section {
	d := r.Capabilities
	s := section{title: "Capabilities"}
	// One setting can bring several capabilities, which share its sentence.
	sentences := func(changes []checks.CapabilityChange) (once []checks.CapabilityChange) {
		for _, c := range changes {
			if last := len(once) - 1; last >= 0 && once[last].Summary == c.Summary {
				once[last].Dangerous = once[last].Dangerous || c.Dangerous
			} else {
				once = append(once, c)
			}
		}
		return once
	}
	added, widened := sentences(d.Added), sentences(d.Widened)
	s.body = cmp.Or(table("Change|What agents may do|Where", label("added widened narrowed removed", added, widened, sentences(d.Narrowed), sentences(d.Removed)),
		func(c labelled[checks.CapabilityChange]) []markup {
			shade := neutral
			if c.item.Dangerous {
				shade = bad
			}
			return []markup{tag(shade, plain(c.label)), prose(c.item.Summary), place(c.item.Path, c.item.Line)}
		}), quiet("The change does not alter what agents may do."))
	resource := func(name string) markup { return tag(neutral, code(text.Clip(name, 70))) }
	if len(t.Capabilities) > 0 {
		s.body += "<h3>Declared, inferred and observed</h3><p>" + tag(warn, "! marked") + `<span class="soft">means used but never declared.</span></p>`
	}
	undeclared := 0
	s.body += table("Capability|Declared|Inferred|Observed", t.Capabilities, func(row Row) []markup {
		if row.Undeclared() {
			undeclared++
		}
		return []markup{code(row.Kind), tags(row.Declared, resource), tags(row.Inferred, resource), tags(row.Observed, func(seen Seen) markup {
			content := code(seen.Resource)
			if seen.Count > 1 {
				content += " ×" + number(seen.Count)
			}
			if seen.Undeclared {
				return tag(warn, "! "+content)
			}
			return tag(neutral, content)
		})}
	})
	if s.figure = number(len(added)+len(widened)) + " new"; undeclared > 0 {
		s.figure, s.tone = s.figure+", "+number(undeclared)+" undeclared", warn
	}
	return s
}

func (t *Timeline) actions() section {
	s := section{title: "Actions", figure: plain(text.Count(t.Matched, "event")), body: quiet("The ledger is empty.")}
	if t.Stopped > 0 {
		s.figure, s.tone = s.figure+", "+number(t.Stopped)+" stopped", warn
	}
	if t.Chain.Events > 0 {
		s.body = "<p>" + tag(good, "chain verified") + plain(t.Verified()) + "</p>" +
			quiet("Policy judged each action's text before it ran. Unless a row says that it was isolated, that is not a sandbox.")
	}
	if t.Reset != "" {
		s.body += "<p>" + tag(warn, "note") + plain(t.Reset) + "</p>"
	}
	newest := slices.Clone(t.Events)
	slices.Reverse(newest)
	s.body += table("#|Time (UTC)|Outcome|By|What", newest, func(i Item) []markup {
		shade, by, what := neutral, "", plain(i.Summary)
		if a := i.Action; a != nil {
			shade, by, what = good, a.Principal, code(i.Summary)
			if a.Outcome == broker.Denied {
				shade = bad
			} else if a.Decision.Stops() {
				shade = warn
			}
		}
		for _, note := range i.Notes() {
			what += small(note)
		}
		return []markup{markup(fmt.Sprint(i.Seq)), "<time>" + plain(i.Time.Format(timeLayout)) + "</time>", tag(shade, plain(i.Label())), plain(by), what}
	})
	if earlier := t.Matched - len(t.Events); earlier > 0 {
		s.body += quiet(text.Count(earlier, "earlier event") + " left out.")
	}
	return s
}

func testTone(status checks.TestStatus) tone {
	switch {
	case status.Passing():
		return good
	case status == checks.TestsFailed:
		return bad
	case status == checks.TestsNotNeeded:
		return neutral
	}
	return warn
}

func tests(t checks.Tests) section {
	s := section{title: "Tests", figure: words(t.Status), tone: testTone(t.Status)}
	s.body = cmp.Or(table("Suite|Status|Run|Strength", t.Suites, func(suite checks.SuiteStatus) []markup {
		return []markup{code(suite.Name), tag(testTone(suite.Status), words(suite.Status)), plain(suite.Summary), plain(suite.Strength) + small(suite.Signer)}
	}), paragraph(t.Summary))
	if c := t.Coverage; c != nil {
		s.body += paragraph(fmt.Sprintf("%d of %s ran (%.1f%%).", c.Covered, text.Count(c.Coverable, "changed line"), c.Percent))
		s.body += table("File|Lines that did not run", c.Lacking(), func(f checks.FileCoverage) []markup {
			return []markup{code(f.Path), tags(f.Uncovered, func(lines checks.LineRange) markup {
				if lines[0] == lines[1] {
					return tag(neutral, number(lines[0]))
				}
				return tag(neutral, number(lines[0])+"–"+number(lines[1]))
			})}
		})
	}
	return s
}

func ownership(r *checks.Report) section {
	o := r.Ownership
	s := section{title: "Ownership", figure: words(o.Status), tone: warn, body: paragraph(render.Ownership(o))}
	switch o.Status {
	case checks.OwnershipPassed:
		s.tone = good
	case checks.OwnershipNotRequired, checks.OwnershipReportOnly:
		s.figure, s.tone = "not required", neutral
	}
	if len(o.Unowned) > 0 {
		s.body += "<p>" + tags(o.Unowned, func(path string) markup { return tag(warn, code(path)) }) + "</p>"
	}
	s.body += table("By|Written statement", o.Statements, func(st checks.Statement) []markup { return []markup{plain(st.By), plain(st.Text)} })
	s.body += table("Risk|Why|Where", r.Risk.Reasons, func(reason checks.RiskReason) []markup {
		return []markup{plain(fmt.Sprintf("%+d", reason.Points)), plain(reason.Message), place(reason.Path, reason.Line)}
	})
	return s
}
