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
	weightPath   = 48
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
	ofPath []hit
	seen   map[signalKey]bool
	words  []word

	names     map[string]int  // of the definitions in the new file
	addedKeys map[string]bool // the new statements
}

type signalKey struct {
	term   *term
	weight int
}

// statement is the changed part of one statement.
type statement struct {
	index, line, size int
	hits              []hit
	wording           bool // only a sentence in it changed
}

func (v *vocabulary) read(r *revision, settings Settings) reading {
	if len(r.old.changed)+len(r.new.changed) == 0 || !isCode(r.role) && !r.isSettings() {
		return reading{revision: r}
	}
	rd := &reader{reading: reading{revision: r}, vocabulary: v, seen: map[signalKey]bool{}}
	rd.ofPath = v.find(appendName(nil, strings.TrimSuffix(r.file.Path, path.Ext(r.file.Path)), word{}), true)
	added, removed := rd.statements(&r.new), rd.statements(&r.old)
	rd.markWording(removed, added)
	rd.measure(removed, added)
	before, after := countTerms(removed), countTerms(added)
	for _, s := range added {
		rd.judge(&r.new, s, before)
	}
	for _, s := range removed {
		rd.judgeRemovedCheck(s, before, after)
		rd.judge(&r.old, s, before)
	}
	if r.role == source.RoleConfig {
		rd.signals = slices.DeleteFunc(rd.signals, func(s signal) bool { return s.weight < weightHazard || s.Removed })
		rd.size = 0
	} else if slices.ContainsFunc(slices.Concat(added, removed), func(s statement) bool { return !s.wording }) {
		rd.judgePath(settings)
	}
	return rd.reading
}

func (rd *reader) isStyle() bool { return rd.language == source.CSS || rd.language == source.SCSS }

func (rd *reader) statements(s *side) []statement {
	var found []statement
	testsEnd := 0
	for _, i := range s.changed {
		st := s.Statements[i]
		if rd.language == source.Rust && i >= testsEnd {
			testsEnd = inlineTestsEnd(s.Outline, i)
		}
		if i < testsEnd {
			rd.hasTest = rd.hasTest || s == &rd.new
			continue
		}
		// Of a long statement, read the changed lines; of one that a comment marker switched, all.
		all := !slices.Contains(s.lines[s.Line(st.First):s.EndLine(st.End-1)+1], true)
		changed, last := statement{index: i}, 0
		rd.words = rd.words[:0]
		for t := st.First; t < st.End; t++ {
			lines := s.lines[s.Line(t) : s.EndLine(t)+1]
			if !all && !slices.Contains(lines, true) {
				if len(rd.words) > 0 && rd.words[len(rd.words)-1].text != "" {
					rd.words = append(rd.words, word{})
				}
				continue
			}
			if changed.line == 0 {
				changed.line = s.Line(t)
			}
			if s.Line(t) > last && s.KindAt(t) != source.Symbol {
				changed.size, last = changed.size+1, s.Line(t)
			}
			rd.words = appendToken(rd.words, s.Outline, t)
		}
		if changed.line == 0 { // only a comment inside it differs, on a line of its own
			changed.line = s.Line(st.First)
		}
		if changed.wording = isImport(s.Outline, st) || rd.isStyle(); !changed.wording {
			changed.hits = rd.termsIn(rd.words)
		}
		found = append(found, changed)
	}
	return found
}

// termsIn leaves out what only means something in an infrastructure file.
func (rd *reader) termsIn(words []word) []hit {
	return slices.DeleteFunc(rd.find(words, false), func(h hit) bool {
		return h.domain.name == infrastructure && h.tier < hazard && rd.role != source.RoleInfrastructure
	})
}

func isImport(o *source.Outline, s source.Statement) bool {
	switch o.At(s.First) {
	case "import", "package", "use", "using":
		return o.Language == source.Go || o.At(s.First+1) != "(" && o.At(s.First+1) != "var"
	case "from":
		return o.Language == source.Python
	case "#":
		return o.At(s.First+1) == "include"
	}
	return false
}

// inlineTestsEnd returns the end of the Rust test code that statement i is in, or 0.
func inlineTestsEnd(o *source.Outline, i int) int {
	for depth := 0; i != source.None && depth < maxDepth; i, depth = o.Statements[i].Parent, depth+1 {
		first := o.Annotated(i)
		if marks := o.Code(o.Statements[first].First, min(o.Statements[i].End, o.Statements[first].First+40)); strings.Contains(marks, "# [ cfg ( test ) ]") ||
			strings.Contains(marks, "# [ test ]") {
			return o.Statements[i].BlockEnd
		}
	}
	return 0
}

// maxDepth bounds walks through enclosing blocks.
const maxDepth = 12

// markWording finds the statements that kept their code and changed only their sentences.
func (rd *reader) markWording(removed, added []statement) {
	at := func(list []statement, index int) *statement {
		if i, found := slices.BinarySearchFunc(list, index, func(s statement, index int) int { return s.index - index }); found {
			return &list[i]
		}
		return nil
	}
	for _, h := range rd.hunks {
		for k := 0; h.OldEnd-h.OldStart == h.NewEnd-h.NewStart && k < h.OldEnd-h.OldStart; k++ {
			before, after := at(removed, h.OldStart+k), at(added, h.NewStart+k)
			if before == nil || after == nil || !rd.onlyProseDiffers(before.index, after.index) {
				continue
			}
			for _, s := range [...]*statement{before, after} {
				s.hits = slices.DeleteFunc(s.hits, func(h hit) bool { return !h.inProse && !strings.HasPrefix(h.words[0], "«query") })
				s.wording = len(s.hits) == 0
			}
		}
	}
}

func (rd *reader) onlyProseDiffers(before, after int) bool {
	a, b := rd.old.Statements[before], rd.new.Statements[after]
	if a.End-a.First != b.End-b.First || rd.language == source.Shell || rd.role != source.RoleSource {
		return false
	}
	differs := false
	for i, j := a.First, b.First; i < a.End; i, j = i+1, j+1 {
		if rd.old.At(i) != rd.new.At(j) {
			if !isProse(rd.old.Outline, i) || !isProse(rd.new.Outline, j) {
				return false
			}
			differs = true
		}
	}
	// A command is a sentence too.
	return differs && !slices.ContainsFunc(rd.wholeTerms(&rd.new, after), func(h hit) bool { return h.domain.name == execution })
}

func (rd *reader) measure(removed, added []statement) {
	size := func(list []statement) (lines int) {
		for _, s := range list {
			lines += s.size
		}
		return lines
	}
	// An edited line counts once, and deleting is easier to check than writing.
	rd.size = size(added) + max(size(removed)-size(added), 0)/3
	if rd.isStyle() || rd.language == source.HTML {
		rd.size /= 4
	}
	if len(added) > 0 {
		rd.size, rd.line = max(rd.size, 1), added[0].line
	} else if len(removed) > 0 {
		rd.size, rd.line, rd.removed = max(rd.size, 1), removed[0].line, true
	}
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
	st := s.Statements[index]
	rd.words = rd.words[:0]
	for t := st.First; t < min(st.End, st.First+maxContext); t++ {
		rd.words = appendToken(rd.words, s.Outline, t)
	}
	return rd.termsIn(rd.words)
}

// around returns the terms of what a statement is part of: the rest of it,
// the condition or key that it stands under, and its function's name.
func (rd *reader) around(s *side, index int) (near []hit, function string) {
	st := s.Statements[index]
	if s.Line(st.End-1) > s.Line(st.First) {
		near = rd.wholeTerms(s, index)
	}
	if p := st.Parent; p != source.None && (s.Statements[p].Definition == source.None || s.Definitions[s.Statements[p].Definition].Statement != p) {
		near = append(near, rd.wholeTerms(s, p)...)
	}
	for d, depth := st.Definition, 0; d != source.None && depth < 2; d, depth = s.Definitions[d].Parent, depth+1 {
		if def := s.Definitions[d]; !def.Type {
			near = append(near, rd.termsIn(appendName(rd.words[:0], def.Name, word{starts: true, called: true}))...)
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
	near, function := rd.around(s, st.index)
	evidence := distinct(slices.Concat(st.hits, near, rd.ofPath))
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
	for _, h := range rd.ofPath {
		switch {
		case h.ofPath && h.domain.name == data && (strings.Contains(folders, "/migrations/") || strings.Contains(folders, "/db/migrat") || strings.Contains(folders, "/alembic/")):
			add(h.domain, weightStrong, "changes a migration")
		case h.ofPath:
			add(h.domain, weightPath, fmt.Sprintf("changes a file about %s (%s)", h.domain.subject, h.term))
		}
	}
}
