package patch

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/internal/text"
)

// How much of its domain's points a signal is worth, in percent.
const (
	weightHazard = 140 // also a removed check
	weightStrong = 100
	weightPath   = 56
	weightWeak   = 20
)

// signal is one reason to think that a change touches a domain.
type signal struct {
	domain *domain
	weight int
	checks.RiskReason
}

// reading is what one file's change amounts to.
type reading struct {
	*revision
	signals []signal
	size    int  // changed lines of code
	line    int  // the first of them
	removed bool // line counts in the old file
	hasTest bool // it changes tests that live beside the code
}

// reader finds the signals of one revision.
type reader struct {
	reading
	*vocabulary
	ofPath  []hit
	seen    map[signalKey]bool
	words   []word
	headers map[*source.Statement][]hit

	names     map[string]int  // of the definitions in the new file
	oldNames  map[string]int  // and in the old one
	addedKeys map[string]bool // the new statements
}

type signalKey struct {
	term   *term
	weight int
}

func (v *vocabulary) read(r *revision, settings Settings) reading {
	if len(r.old.changed)+len(r.new.changed) == 0 || !isCode(r.role) && !r.isSettings() {
		return reading{revision: r}
	}
	rd := &reader{reading: reading{revision: r}, vocabulary: v, seen: map[signalKey]bool{}, headers: map[*source.Statement][]hit{}}
	rd.ofPath = v.find(appendName(nil, stem(r.file.Path), word{}), true)
	added, removed := rd.statements(&r.new), rd.statements(&r.old)
	rd.markWording(removed, added)
	rd.measure(removed, added)
	before, after := countTerms(removed), countTerms(added)
	for _, s := range added {
		rd.judgeAddedCheck(s)
		rd.judge(&r.new, s, before)
	}
	for _, s := range removed {
		rd.judgeRemovedCheck(s, before, after)
		rd.judge(&r.old, s, before)
	}
	rd.judgePatterns(removed)
	if r.role == source.RoleConfig {
		rd.signals = slices.DeleteFunc(rd.signals, func(s signal) bool { return s.weight < weightHazard || s.Removed })
		rd.size = 0
	} else if slices.ContainsFunc(slices.Concat(added, removed), func(s statement) bool { return !s.wording }) {
		rd.judgePath(settings)
	}
	return rd.reading
}

func countTerms(statements []statement) map[*term]int {
	count := map[*term]int{}
	for _, s := range statements {
		for _, h := range s.hits {
			count[h.term]++
		}
	}
	return count
}

// maxContext is how many tokens of a statement are read as the context of another.
const maxContext = 60

func (rd *reader) wholeTerms(s *side, index int) []hit {
	return rd.termsOf(s, s.Statements[index].First, s.Statements[index].End)
}

func (rd *reader) termsOf(s *side, first, end int) []hit {
	rd.words = rd.words[:0]
	for t := first; t < min(end, first+maxContext); t++ {
		rd.words = appendToken(rd.words, s.Outline, t)
	}
	return rd.termsIn(rd.words)
}

// ofHeader reads a statement once for all those in its block.
func (rd *reader) ofHeader(s *side, index int, read func() []hit) []hit {
	hits, known := rd.headers[&s.Statements[index]]
	if !known {
		hits = distinct(read())
		rd.headers[&s.Statements[index]] = hits
	}
	return hits
}

// around returns the terms of what a statement is part of: the rest of it,
// the condition or key that it stands under, and its function's name.
func (rd *reader) around(s *side, changed statement) (near []hit, function string) {
	st := s.Statements[changed.index]
	if st.End-st.First > maxContext { // a table: only what leads up to the brackets around the change
		for t := st.First; t < changed.token; t++ {
			if s.Partner(t) > changed.token && len(near) < maxContext {
				near = append(near, rd.termsOf(s, max(st.First, t-8), t+1)...)
			}
		}
	} else if s.Line(st.End-1) > s.Line(st.First) {
		near = rd.wholeTerms(s, changed.index)
	}
	if p := st.Parent; p != source.None && (s.Statements[p].Definition == source.None || s.Definitions[s.Statements[p].Definition].Statement != p) {
		near = append(near, rd.ofHeader(s, p, func() []hit { return rd.wholeTerms(s, p) })...)
	}
	for d, depth := st.Definition, 0; d != source.None && depth < 2; d, depth = s.Definitions[d].Parent, depth+1 {
		if def := s.Definitions[d]; !def.Type {
			near = append(near, rd.ofHeader(s, def.Statement, func() []hit {
				return rd.termsIn(appendName(rd.words[:0], def.Name, word{starts: true, called: true}))
			})...)
			function = def.Name
		}
	}
	return near, function
}

// judge turns the terms in and around one changed statement into signals.
func (rd *reader) judge(s *side, st statement, before map[*term]int) {
	if st.wording {
		return
	}
	near, function := rd.around(s, st)
	evidence := slices.Concat(near, rd.ofPath)
	if !st.table { // a long table holds any two words by chance
		evidence = append(evidence, st.hits...)
	}
	evidence = distinct(evidence)
	note := func(h hit, weight, line int, format string) {
		if key := (signalKey{h.term, weight}); !rd.seen[key] {
			rd.seen[key] = true
			rd.add(h.domain, weight, line, s == &rd.old, fmt.Sprintf(format, h.domain.subject, h.term)+inFunction(function))
		}
	}
	for _, h := range st.hits {
		switch {
		case h.tier == hazard && s == &rd.new && before[h.term] == 0:
			note(h, weightHazard, h.line, "endangers %s (%s)")
		case h.tier >= strong, h.tier == weak && isBacked(h, evidence):
			note(h, weightStrong, h.line, "touches %s (%s)")
		case h.tier == weak:
			note(h, weightWeak, h.line, "may touch %s (%s)")
		}
	}
	for _, h := range near {
		if h.tier >= strong || h.tier == weak && isBacked(h, distinct(slices.Concat(st.hits, near))) {
			note(h, weightStrong, st.line, "changes code about %s (%s)")
		}
	}
}

func distinct(hits []hit) []hit {
	seen := map[*term]bool{}
	return slices.DeleteFunc(hits, func(h hit) bool {
		again := seen[h.term]
		seen[h.term] = true
		return again
	})
}

// isBacked reports whether another term says what h says.
func isBacked(h hit, evidence []hit) bool {
	return slices.ContainsFunc(evidence, func(e hit) bool {
		return e.domain == h.domain && !slices.Contains(e.words, h.words[0]) && !slices.Contains(h.words, e.words[0])
	})
}

func inFunction(name string) string {
	if name == "" {
		return ""
	}
	return " in " + text.Clip(name, 60)
}

func (rd *reader) add(d *domain, weight, line int, removed bool, message string) {
	if d != nil {
		rd.signals = append(rd.signals, signal{d, weight, checks.RiskReason{
			Domain: d.name, Path: rd.file.Path, Line: line, Removed: removed, Message: message,
		}})
	}
}

func (rd *reader) judgePath(settings Settings) {
	add := func(d *domain, weight int, message string) { rd.add(d, weight, rd.line, rd.removed, message) }
	for _, d := range rd.domains {
		if source.Match(settings.Domains[d.name].Paths, rd.file.Path) {
			add(d, weightStrong, "changes a file that the config lists under "+d.name)
		}
	}
	if rd.role == source.RoleInfrastructure {
		add(rd.domain(infrastructure), weightPath, "changes infrastructure")
	}
	if rd.language == source.SQL {
		add(rd.domain(data), weightPath, "changes SQL")
	}
	folders := "/" + strings.ToLower(path.Dir(rd.file.Path)) + "/"
	name := stem(path.Base(rd.file.Path))
	isEntry := name == "index" || name == "__init__" || name == "mod" // its folder names it
	if isEntry {
		name = path.Base(path.Dir(rd.file.Path))
	}
	for _, h := range rd.find(appendName(nil, name, word{}), true) {
		if h.tier == strong && (!isEntry || !h.ofPath) && h.domain.name != infrastructure && h.domain.name != data && rd.role == source.RoleSource && rd.language != source.HTML {
			add(h.domain, weightStrong, fmt.Sprintf("changes a file about %s (%s)", h.domain.subject, h.term))
		}
	}
	for _, h := range rd.ofPath {
		switch {
		case h.ofPath && h.domain.name == data && (strings.Contains(folders, "/migrations/") || strings.Contains(folders, "/db/migrat") || strings.Contains(folders, "/alembic/")):
			add(h.domain, weightStrong, "changes a migration")
		case h.ofPath:
			add(h.domain, weightPath, fmt.Sprintf("has a path about %s (%s)", h.domain.subject, h.term))
		}
	}
}
