package ownership

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/internal/wordlist"
)

type patternSet struct{ position, generic, reveals, path *regexp.Regexp }

var patterns = sync.OnceValue(func() patternSet {
	return patternSet{
		// Text that depends on the order of the options.
		position: regexp.MustCompile(`(?i:\b(all|none|both|neither|any) of (the above|the below|these options|the other options)\b)` +
			`|\b(?i:option|choice|answer) \(?[A-D]\b|\b(?i:both) [A-D] and [A-D]\b|^\(?[A-D]\) ` +
			`|(?i:\b(first|second|third|fourth|last|longest|shortest) (choice|answer)\b` +
			`|\b(pick|choose) the (first|second|third|fourth|last|longest|shortest) (option|one)\b)`),
		// Options that would fit any change, and that nobody would pick.
		generic: regexp.MustCompile(`(?i)^(n/?a|not applicable|(none|all) of (these|them)|i (do not|don't) know|no idea|tbd|todo|placeholder` +
			`|(wrong|correct|incorrect)( option| answer)?( \d)?|option \d|plausible but false)\.?$` +
			`|\b(because|since) (the |an )?(ai|llm|agent|model) (wrote|generated|made) it\b` +
			`|\b(approve|merge|push) it (without (reading|review)|because (the tests pass|it is small|it looks))`),
		reveals: regexp.MustCompile(`(?i)\b(the|correct|right) answer (is|says)\b|\((correct|right)( answer)?\)`),
		path:    regexp.MustCompile(`[\w@~.:/\\*-]+\.[A-Za-z]{2,6}\b\(?`),
	}
})

// fold is the form in which texts are compared. It keeps symbols, since "<" and "<=" are different answers.
func fold(s string) string {
	return strings.TrimRight(strings.ToLower(strings.ReplaceAll(s, "`", "")), ".?")
}

// fillerWords say nothing about a particular change, and placeWords little more than where to look.
const (
	fillerWords = " about again all and answer any are best but can careful carefully change changed changes choice choices closely code" +
		" compare consider correct diff does doing each file for from happen happens has have here how hunk into its look makes most" +
		" not now one option options question read review right see sense should than that the their them then there these they" +
		" think this through trying understand was were what when where which while why will with would you your "
	placeWords = " after before check function line lines new return "
)

// terms are the words of s that can tie it to something. Names count whole and in their parts.
func terms(s string) map[string]bool {
	found := map[string]bool{}
	add := func(word string) {
		if word = strings.ToLower(word); len(word) >= 3 && !wordlist.Has(fillerWords, word) && !wordlist.Has(placeWords, word) {
			found[strings.TrimSuffix(word, "s")] = true
		}
	}
	// Splitting at the end of ASCII finds names inside scripts that use no spaces.
	isName := func(r rune) bool { return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return !isName(r) }) {
		add(word)
		start := 0
		for i := 1; i < len(word); i++ {
			if unicode.IsUpper(rune(word[i])) && unicode.IsLower(rune(word[i-1])) {
				add(word[start:i])
				start = i
			}
		}
		add(word[start:])
	}
	return found
}

func shared(a, b map[string]bool) (n int) {
	for term := range a {
		if b[term] {
			n++
		}
	}
	return n
}

func (e *Excerpt) allText() string {
	parts := []string{e.Path, e.Heading, e.Note}
	for _, line := range e.Lines {
		parts = append(parts, line.Text())
	}
	return strings.Join(parts, "\n")
}

// tiedTo reports whether s names something in about, in a word or in `code`.
func tiedTo(s, about string) bool {
	for i, code := range strings.Split(s, "`") {
		if i%2 == 1 && code != "" && strings.Contains(about, code) {
			return true
		}
	}
	return shared(terms(s), terms(about)) > 0
}

func (r *review) checkAnchor(q Question) {
	if q.Hunk == "" {
		return
	}
	e := r.find(q.Hunk)
	if e == nil {
		r.failf(`"hunk" is %q; use an id from the prompt, H1 to H%d`, q.Hunk, len(r.Excerpts))
		return
	}
	if e.quotable() && e.quoted(q.Quote) == nil {
		advice := "copy a few words of one line marked + or -, exactly"
		if at := slices.IndexFunc(r.Excerpts, func(other *Excerpt) bool { return other.quoted(q.Quote) != nil }); at >= 0 {
			advice = "it is in " + r.Excerpts[at].ID + `, so change "hunk" or the quote`
		}
		r.failf(`"quote" is in no added or removed line of %s; %s`, e.ID, advice)
	}
	if q.Text != "" && q.Correct != "" && !tiedTo(q.Text+" "+q.Correct, e.allText()) {
		r.failf("it would fit any change; name a function, value or condition from %s in the question or its correct answer", e.ID)
	}
	if q.Hint != "" && onlyFiller(q.Hint) {
		r.failf("the hint is generic; point to a name or a line in %s", e.ID)
	}
}

// onlyFiller reports whether s could be said of any change, as "Read the code carefully" can.
func onlyFiller(s string) bool {
	words := strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) })
	return !strings.ContainsAny(s, "`0123456789") && !slices.ContainsFunc(words, func(word string) bool {
		return len(word) >= 3 && !wordlist.Has(fillerWords, word)
	})
}

func (q Question) options() []string {
	if q.Correct == "" {
		return q.Wrong
	}
	return append([]string{q.Correct}, q.Wrong...)
}

func (r *review) checkOptions(q Question) {
	options := q.options()
	for i, option := range options {
		switch {
		case slices.ContainsFunc(options[:i], func(other string) bool { return fold(other) == fold(option) }):
			r.failf("the option %q is there twice; write four different ones", option)
		case patterns().position.MatchString(option):
			r.failf("the option %q depends on the order of the options, which are shuffled; make it stand alone", option)
		case patterns().generic.MatchString(option):
			r.failf("the option %q is filler; write a mistake that someone could make about this hunk", option)
		}
	}
}

// lengths returns that of the correct option, and those of the shortest and the longest wrong one.
func (q Question) lengths() (correct, shortest, longest int, ok bool) {
	if q.Correct == "" || len(q.Wrong) != wrongOptions {
		return 0, 0, 0, false
	}
	n := utf8.RuneCountInString
	a, b, c := n(q.Wrong[0]), n(q.Wrong[1]), n(q.Wrong[2])
	return n(q.Correct), min(a, b, c), max(a, b, c), true
}

func (r *review) checkGiveaways(q Question) {
	// Half as long again, and by enough characters to catch the eye.
	standsOut := func(long, short int) bool { return 2*long > 3*short && long-short > 15 }
	if correct, shortest, longest, ok := q.lengths(); ok && standsOut(correct, longest) {
		r.failf("the correct option has %d characters and the longest wrong one %d, which gives it away; even them out", correct, longest)
	} else if ok && standsOut(shortest, correct) {
		r.failf("the correct option has %d characters and the shortest wrong one %d, which gives it away; even them out", correct, shortest)
	}
	if patterns().position.MatchString(q.Hint) || patterns().reveals.MatchString(q.Hint+" "+q.Correct) {
		r.failf("the text says which option is correct; let the hint point to a place in the hunk instead")
	} else if q.repeatsAnswer(q.Hint) {
		r.failf("the hint repeats the correct answer; say where to look, not what is found there")
	}
	if q.repeatsAnswer(q.Text) {
		r.failf("the question contains its own answer; take that part out")
	}
}

// repeatsAnswer reports whether s holds the correct option, or nearly all the words that are its alone.
func (q Question) repeatsAnswer(s string) bool {
	holds := func(option string) bool { return strings.Contains(fold(s), fold(option)) }
	if len(q.Correct) >= 12 && holds(q.Correct) && !slices.ContainsFunc(q.Wrong, holds) {
		return true
	}
	own := terms(q.Correct)
	others := strings.Join(q.Wrong, " ")
	if s != q.Text {
		others += " " + q.Text
	}
	for term := range terms(others) {
		delete(own, term)
	}
	n := shared(own, terms(s))
	return n >= 3 && 5*n >= 4*len(own)
}

func (r *review) checkRepeats(q Question, seen map[string]int) {
	once := func(what, s string) {
		key := what + fold(s)
		if earlier := seen[key]; earlier == 0 {
			seen[key] = r.number
		} else if earlier != r.number && s != "" {
			r.failf("the %s %q is also in question %d; write one for this question", what, s, earlier)
		}
	}
	once("question", q.Text)
	once("hint", q.Hint)
	for _, option := range q.options() {
		if len(strings.Fields(option)) > 4 { // short ones, such as "It returns 403", can fairly recur
			once("option", option)
		}
	}
}

// checkSet looks for what only shows across the questions.
func (r *review) checkSet(questions []Question) {
	if len(questions) == 0 {
		return
	}
	var longest, shortest []string
	used, inTests, aboutRiskiest := map[Topic]bool{}, 0, false
	riskiest := r.Riskiest(1)[0]
	for i, q := range questions {
		used[q.Topic] = true
		if e := r.find(q.Hunk); e != nil && e.Test {
			inTests++
		} else if e == nil || e.Path == riskiest.Path { // a bad id has been reported already
			aboutRiskiest = true
		}
		if correct, least, most, ok := q.lengths(); ok && correct > most {
			longest = append(longest, strconv.Itoa(i+1))
		} else if ok && correct < least {
			shortest = append(shortest, strconv.Itoa(i+1))
		}
	}
	half := (len(questions) + 1) / 2
	if len(longest) > half {
		r.failf("The correct option is the longest in questions %s, so picking by length works; make a wrong option longer than it in at least %d of them.",
			strings.Join(longest, ", "), len(longest)-half)
	}
	if len(shortest) > half {
		r.failf("The correct option is the shortest in questions %s, so picking by length works; make a wrong option shorter than it in at least %d of them.",
			strings.Join(shortest, ", "), len(shortest)-half)
	}
	if want := min(half, len(topics)); len(used) < want {
		r.failf("The questions are too alike; spread them over at least %d topics.", want)
	}
	if inTests > half {
		r.failf("%d questions are anchored in tests; keep that to %d, and ask about the source.", inTests, half)
	}
	if !aboutRiskiest {
		r.failf("No question is about %s, which matters most; anchor one in %s.", riskiest.Path, riskiest.ID)
	}
}

// unknownPaths returns, for each question, the source files that it names and that are nowhere to be found.
// Wrong options count too: an invented file would mark them as wrong.
func (b *Brief) unknownPaths(questions []Question) ([][]string, error) {
	var shown strings.Builder
	for _, e := range b.Excerpts {
		shown.WriteString(e.allText())
	}
	change := b.subject.Change
	files := sync.OnceValues(func() ([]checks.Entry, error) { return change.Head.List("") })
	unknown := make([][]string, len(questions))
	for i, q := range questions {
		for _, name := range patterns().path.FindAllString(strings.Join(append(q.options(), q.Text, q.Hint), " "), -1) {
			if !b.namesSourceFile(name) || strings.Contains(shown.String(), name) || slices.Contains(unknown[i], name) {
				continue
			}
			entries, err := files()
			if err != nil {
				return nil, err
			}
			fits := func(file string) bool { return file == name || strings.HasSuffix(file, "/"+name) }
			if !slices.ContainsFunc(entries, func(e checks.Entry) bool { return fits(e.Path) }) &&
				!slices.ContainsFunc(change.Files, func(f *checks.File) bool { return fits(f.Path) }) {
				unknown[i] = append(unknown[i], name)
			}
		}
	}
	return unknown, nil
}

// namesSourceFile tells a claim about a file from a URL, a glob, a call, an example input or "Node.js".
func (b *Brief) namesSourceFile(name string) bool {
	if strings.ContainsAny(name[:1], "/.~@") || strings.ContainsAny(name, `:\*(`) ||
		path.Ext(name) == ".js" && unicode.IsUpper(rune(name[0])) && !strings.Contains(name, "/") {
		return false
	}
	role := b.subject.Source.Role(path.Base(name))
	return role == source.RoleSource || role == source.RoleTest
}
