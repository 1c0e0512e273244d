package patch

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks/source"
)

// tier is how much a term says. See [domain].
type tier uint8

const (
	hint tier = iota
	weak
	strong
	hazard
)

type term struct {
	words   []string
	domain  *domain
	tier    tier
	starts  bool
	called  bool
	inProse bool
	ofPath  bool
}

func (t *term) String() string {
	return strings.NewReplacer("«", "", "»", "").Replace(strings.Join(t.words, " "))
}

// vocabulary is the domains in force, and their terms by first word.
type vocabulary struct {
	domains []*domain
	terms   map[string][]*term
}

var builtIn = sync.OnceValue(func() *vocabulary { return newVocabulary(nil) })

func vocabularyOf(s Settings) *vocabulary {
	if len(s.Domains) == 0 {
		return builtIn()
	}
	return newVocabulary(s.Domains)
}

func newVocabulary(settings map[string]Domain) *vocabulary {
	v := &vocabulary{terms: make(map[string][]*term, 512)}
	all := slices.Clone(domains)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !isBuiltIn(name) {
			all = append(all, domain{name: name, subject: name, points: defaultPoints})
		}
	}
	for i := range all {
		d, set := &all[i], settings[all[i].name]
		if set.Points != nil {
			d.points = *set.Points
		}
		if d.points == 0 {
			continue
		}
		v.domains = append(v.domains, d)
		var ignored [][]string
		for _, phrase := range set.Ignore {
			ignored = append(ignored, lowerWords(phrase))
		}
		add := func(t term) {
			if t.domain = d; len(t.words) > 0 && !slices.ContainsFunc(ignored, func(w []string) bool { return slices.Equal(w, t.words) }) {
				v.terms[t.words[0]] = append(v.terms[t.words[0]], &t)
			}
		}
		for level, list := range [...]string{hint: d.hints, weak: d.weak, strong: d.strong, hazard: d.hazards} {
			for phrase := range strings.SplitSeq(list, ",") {
				phrase = strings.TrimSpace(phrase)
				add(term{
					words: strings.Fields(strings.Trim(phrase, `^"(`)), tier: tier(level),
					starts: strings.HasPrefix(phrase, "^"), inProse: strings.HasPrefix(phrase, `"`), called: strings.HasSuffix(phrase, "("),
				})
			}
		}
		for word := range strings.SplitSeq(d.paths, ",") {
			add(term{words: strings.Fields(word), tier: strong, ofPath: true})
		}
		for _, phrase := range set.Terms {
			add(term{words: lowerWords(phrase), tier: strong})
		}
	}
	return v
}

func isBuiltIn(name string) bool {
	return slices.ContainsFunc(domains, func(d domain) bool { return d.name == name })
}

// domain returns nil for one that is turned off.
func (v *vocabulary) domain(name string) *domain {
	if i := slices.IndexFunc(v.domains, func(d *domain) bool { return d.name == name }); i >= 0 {
		return v.domains[i]
	}
	return nil
}

func lowerWords(s string) []string {
	var words []string
	for _, word := range source.Words(s) {
		words = append(words, strings.ToLower(word))
	}
	return words
}

// word is one part of a name in the code. The empty word keeps its neighbours apart.
type word struct {
	text                    string
	line                    int
	starts, called, inProse bool
}

// hit is a term, found.
type hit struct {
	*term
	line int
}

// find returns the terms in words. Terms of paths are found only in paths.
func (v *vocabulary) find(words []word, inPath bool) []hit {
	var hits []hit
	try := func(first string, at int) {
		for _, t := range v.terms[first] {
			if (inPath || !t.ofPath) && t.matches(words[at:]) {
				hits = append(hits, hit{t, words[at].line})
			}
		}
	}
	for i, w := range words {
		try(w.text, i)
		if singular, plural := strings.CutSuffix(w.text, "s"); plural {
			try(singular, i)
		}
	}
	return hits
}

func (t *term) matches(words []word) bool {
	if len(words) < len(t.words) || t.starts && !words[0].starts || t.called && !words[len(t.words)-1].called || words[0].inProse && !t.inProse {
		return false
	}
	for i, want := range t.words {
		if rest, found := strings.CutPrefix(words[i].text, want); !found || rest != "" && rest != "s" {
			return false
		}
	}
	return true
}

func appendName(words []word, name string, like word) []word {
	first := len(words)
	for _, part := range source.Words(name) {
		words = append(words, word{text: strings.ToLower(part), line: like.line, inProse: like.inProse})
	}
	if len(words) > first {
		words[first].starts, words[len(words)-1].called = like.starts, like.called
	}
	return words
}

// appendToken adds the words of token i.
func appendToken(words []word, o *source.Outline, i int) []word {
	text, line := o.At(i), o.Line(i)
	if source.Unquote(text) == "__proto__" {
		return append(words, word{text: wordPrototype, line: line})
	}
	switch o.Tokens[i].Kind {
	case source.Word, source.Number:
		return appendName(words, text, word{line: line, starts: !o.Is(i-1, " . ?. -> :: $ "), called: o.At(i+1) == "("})
	case source.String:
		return appendString(words, o, i)
	case source.Symbol:
		if o.Is(i, " * / += -= *= ") && o.Text[max(o.Tokens[i].Start-1, 0)] == o.Text[min(int(o.Tokens[i].End), len(o.Text)-1)] {
			return append(words, word{text: wordArithmetic, line: line}) // spaced evenly, so not a pointer
		}
		if o.Is(i, " == != === !== ") {
			return append(words, word{text: wordIs, line: line})
		}
		if text == "|" {
			return append(words, word{text: wordPipe, line: line})
		}
		if o.Is(i, " . ?. -> :: : = := => ( ) [ ] - -- ? @ ") {
			return words
		}
	case source.Prose, source.Comment:
	}
	return append(words, word{})
}

// isProse reports whether token i is text for people, or a query, and not a key.
func isProse(o *source.Outline, i int) bool {
	return o.KindAt(i) == source.Prose || o.KindAt(i) == source.String && strings.ContainsAny(strings.TrimSpace(source.Unquote(o.At(i))), " \n")
}

func appendString(words []word, o *source.Outline, i int) []word {
	text, line := source.Unquote(o.At(i)), o.Line(i)
	if o.At(i)[0] == '`' && (o.Language == source.Ruby || o.Language == source.PHP || o.Language == source.Perl) {
		words = append(words, word{text: wordBackticks, line: line})
	}
	if text == ".." || text == "../" {
		return append(words, word{text: wordParent, line: line})
	}
	if isAboutControls(o, i, text) {
		words = append(words, word{text: wordControl, line: line})
	}
	if text == "constructor" || text == "prototype" {
		return append(words, word{text: wordConstructor, line: line})
	}
	if text == "*" {
		return append(words, word{text: wordStar, line: line})
	}
	if !isProse(o, i) {
		if len(text) > 100 || strings.Contains(text, "://") && !strings.Contains(text, "/features/") { // data, or a link that names no feature of an XML parser
			return append(words, word{})
		}
		return appendName(words, text, word{line: line})
	}
	if isQuery(text) {
		stand := wordQuery
		if isBuilt(o, i) {
			stand = wordBuiltQuery
		}
		words = append(words, word{text: stand, line: line})
	}
	for row := range strings.Lines(text) {
		for field := range strings.FieldsSeq(row) {
			// SQL and commands are written in one case; "Delete from the list" is a sentence.
			if field[0] >= 'A' && field[0] <= 'Z' && field != strings.ToUpper(field) {
				words = append(words, word{})
			} else {
				words = appendName(words, field, word{line: line, inProse: true})
			}
		}
		line++
	}
	return append(words, word{})
}

// isAboutControls reports whether the string at i is a carriage return or a NUL alone, or a pattern with a class of control characters.
func isAboutControls(o *source.Outline, i int, text string) bool {
	switch text {
	case `\r`, `\r\n`, `\0`, `\x00`:
		return true
	}
	class := strings.IndexByte(text, '[')
	if class < 0 || isProse(o, i) && text[0] != '/' && len(text) > 40 {
		return false
	}
	return slices.ContainsFunc([]string{`\x00`, `\u0000`, `\x20`, `\r\n`, `\n\r`}, func(c string) bool { return strings.Contains(text[class:], c) })
}

func isQuery(text string) bool {
	verb, rest, _ := strings.Cut(strings.TrimLeft(text, "` \t\r\n"), " ")
	var then string
	switch verb {
	case "SELECT", "DELETE":
		return strings.Contains(rest, "FROM")
	case "INSERT", "UPDATE":
		return strings.HasPrefix(rest, "INTO") || strings.Contains(rest, "SET")
	case "select", "delete", "update":
		then = "where "
	case "insert":
		then = "values"
	}
	return then != "" && strings.Contains(rest, then) && strings.ContainsAny(rest, "=(")
}

// isBuilt reports whether values are pasted into the string at i.
func isBuilt(o *source.Outline, i int) bool {
	text := o.At(i)
	return o.Is(i-1, " f $ ") && strings.Contains(text, "{") || strings.Contains(text, "#{") ||
		o.Is(i+1, " + % ") && o.KindAt(i+2) != source.String || o.At(i+1) == "." && o.Is(i+2, " format $ ") ||
		o.At(i+1) == "{" && o.KindAt(i-1) != source.Word || o.Is(i-2, " Sprintf sprintf format Format ! ") && strings.ContainsAny(text, "%{")
}
