package patch

import (
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks/source"
)

// judgePatterns notes a regular expression that repeats and was rewritten or dropped. What it lets
// through, and how long it backtracks, are both hard to see in a diff.
func (rd *reader) judgePatterns(removed []statement) {
	if !rd.file.New.Exists() || rd.role != source.RoleSource {
		return
	}
	var kept map[string]bool
	for _, st := range removed {
		first, end := rd.old.Statements[st.index].First, rd.old.Statements[st.index].End
		for t := first; t < end; t++ {
			if !repeats(rd.old.Outline, t) {
				continue
			}
			if kept == nil {
				kept = rd.new.stringTexts()
			}
			if !kept[patternText(rd.old.Outline, t)] && rd.isReplaced(st.index) {
				_, function := rd.around(&rd.old, st)
				rd.add(rd.domain(input), weightStrong, rd.old.Line(t), true, "rewrites a regular expression that repeats"+inFunction(function))
				return
			}
		}
	}
}

func (s *side) stringTexts() map[string]bool {
	found := map[string]bool{}
	for t := range s.Tokens {
		if s.KindAt(t) == source.String {
			found[patternText(s.Outline, t)] = true
		}
	}
	return found
}

// patternText leaves out the quotes and the needless escapes, which a linter may change.
func patternText(o *source.Outline, t int) string {
	return needlessEscapes().Replace(source.Unquote(o.At(t)))
}

var needlessEscapes = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\\`, `\\`, `\/`, `/`, `\"`, `"`, `\'`, `'`)
})

// repeats reports whether token t is a regular expression with a part that has no upper bound.
func repeats(o *source.Outline, t int) bool {
	if o.KindAt(t) != source.String {
		return false
	}
	text := o.At(t)
	literal := text[0] == '/'
	if !literal && !slices.ContainsFunc([]string{"[^", "(?", `\s`, `\S`, `\w`, `\d`, ".*", ".+", "a-z", "0-9"}, func(mark string) bool {
		return strings.Contains(text, mark)
	}) {
		return false
	}
	for i := 2; i < len(text); i++ {
		if c, before := text[i], text[i-1]; c == '}' && before == ',' ||
			(c == '*' || c == '+') && before != '\\' && (literal || strings.IndexByte(").]", before) >= 0 || text[i-2] == '\\') {
			return true
		}
	}
	return false
}
