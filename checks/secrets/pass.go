package secrets

import (
	"cmp"
	"slices"
)

// grade is how sure a detector is.
type grade uint8

const (
	harmless  grade = iota // a known example, about which the other rules should keep quiet too
	doubtful               // warns
	confident              // blocks
)

func gradeIf(sure bool) grade {
	if sure {
		return confident
	}
	return doubtful
}

// hit is a secret in a text.
type hit struct {
	rule       ruleNumber
	grade      grade
	start, end int    // what must be hidden
	match      [2]int // all that the rule matched, if that is more
	value      []byte // the secret itself, unwrapped
	wrapped    bool   // it was found under an encoding
}

// pass is one reading of one text.
type pass struct {
	text    []byte
	file    *fileKind
	depth   int // how many encodings have been removed
	hits    []hit
	windows []window
	armed   []int // the token rules whose keyword may lie apart from the token, and has been seen
	// valueEnd is near the end of the last long value. Names within one are not read, or each would read it again.
	valueEnd int
}

// A detector is called at each of its keywords, and reads the text around it.
type detector struct {
	keywords []string
	read     func(p *pass, at int, keyword string)
}

var detectors = []detector{
	{[]string{"pass", "pwd", "_pw", "secret", "token", "key", "auth", "cred", "_salt", "_pat"}, (*pass).assignment},
	{[]string{"://"}, (*pass).url},
	{[]string{"@tcp(", "jdbc:oracle:"}, (*pass).dataSource},
	{[]string{"-----begin", "---- begin", "private-lines:"}, (*pass).privateKey},
	{[]string{"bearer ", "basic ", "token "}, (*pass).authorization},
	{[]string{" -u", " --user", " -p"}, (*pass).commandLine},
	{[]string{"login(", "authenticate(", "credential(", "credentials(", "basicauth(", "_connect(", "getconnection("}, (*pass).login},
	{[]string{"identified by ", "password '", "-securestring "}, (*pass).statement},
	{[]string{"$1$", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$y$", "$apr1$", "$argon2", "$scrypt$", "$pbkdf2",
		"pbkdf2_sha", "$p$b", "{sha}", "{ssha}"}, (*pass).passwordHash},
}

// find returns the secrets in text, in order and without overlaps.
func find(text []byte, file *fileKind) []hit {
	return settle(gather(text, file, 0))
}

// gather returns all that any rule makes of text.
func gather(text []byte, file *fileKind, depth int) []hit {
	p := &pass{text: text, file: file, depth: depth}
	p.run()
	return p.hits
}

func (p *pass) run() {
	keywords().each(p.text, func(k *keyword, at int) {
		if n := int(k.owner); n < len(tokenRules) {
			p.noteKeyword(n, at, k.text)
		} else {
			detectors[n-len(tokenRules)].read(p, at, k.text)
		}
	})
	p.noteLiterals()
	p.matchWindows()
	p.wholeFile()
	p.unwrap()
}

func (p *pass) report(rule ruleNumber, g grade, start, end int) {
	p.hits = append(p.hits, hit{rule: rule, grade: g, start: start, end: end, value: p.text[start:end]})
}

// settle keeps one of each group of overlapping hits, stretched over the group.
func settle(hits []hit) []hit {
	slices.SortFunc(hits, func(a, b hit) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.rule, b.rule), cmp.Compare(a.end, b.end),
			slices.Compare(a.value, b.value))
	})
	var kept []hit
	for len(hits) > 0 {
		start, end, n := hits[0].start, hits[0].end, 1
		for ; n < len(hits) && hits[n].start < end; n++ {
			end = max(end, hits[n].end)
		}
		for _, h := range choose(hits[:n]) {
			h.start, h.end = start, end
			kept = append(kept, h)
		}
		hits = hits[n:]
	}
	return kept
}

// choose picks from overlapping hits those that speak for them: the best, and any
// other sure token that is not part of it, as when one encoded value wraps several.
func choose(group []hit) []hit {
	slices.SortStableFunc(group, func(a, b hit) int {
		return cmp.Or(cmp.Compare(b.rank(), a.rank()), cmp.Compare(len(b.value), len(a.value)))
	})
	best := group[0]
	if best.grade == harmless {
		return nil
	}
	chosen := []hit{best}
	for _, h := range group[1:] {
		if len(chosen) < maxSecrets && h.wrapped && best.wrapped && h.rank() == best.rank() &&
			!slices.ContainsFunc(chosen, func(c hit) bool { return slices.Equal(c.value, h.value) }) {
			chosen = append(chosen, h)
		}
	}
	return chosen
}

// rank prefers a rule that knows the format to one that goes by a name, and a sure hit to a doubtful one.
func (h hit) rank() int {
	exact := h.rule >= firstTokenRule || h.rule == rulePrivateKey || h.rule == ruleKeyStore
	switch {
	case exact && h.grade == confident:
		return 6
	case h.grade == harmless:
		return 5
	case h.grade == confident:
		return 4
	case exact:
		return 3
	case h.rule != rulePassword && h.rule != ruleAssigned:
		return 2
	}
	return 1
}
