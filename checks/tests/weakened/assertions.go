package weakened

import (
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks/source"
)

// assertions is what one test checks.
type assertions struct {
	real    []string // canonical
	trivial []int    // the lines of those that cannot fail
}

func (a assertions) without(other assertions) []string {
	kept := set{}
	for _, code := range other.real {
		kept[code] = true
	}
	return slices.DeleteFunc(slices.Clone(a.real), func(code string) bool { return kept[code] })
}

// assertions counts at most one a statement, so that a chain is one.
func (t *test) assertions() (found assertions) {
	offset, statements := t.body()
	head := source.Statement{First: t.First, End: t.End, Parent: source.None} // what stands on the header's line
	if len(statements) > 0 {
		head.End = statements[0].First
	}
	for _, s := range append([]source.Statement{head}, statements...) {
		s.End = min(s.End, t.End)
		for i := s.First; i < s.End; i++ {
			if i < t.Body && !t.Is(i, " should_panic expected ExpectedException ") || i >= t.Body && !t.asserts(i) {
				continue
			}
			if t.isTrivial(i, s.End) || t.isDefused(s, offset) {
				found.trivial = append(found.trivial, t.Outline.Line(i))
			} else {
				found.real = append(found.real, t.Code(s.First, s.End))
			}
			break
		}
	}
	return found
}

// isPlaceholder reports whether t is empty, or holds only an assertion that cannot fail.
func (t *test) isPlaceholder() bool {
	found := t.assertions()
	return len(found.real) == 0 && (len(t.words()) == 0 || len(found.trivial) > 0 && len(t.words()) <= 3)
}

// asserts reports whether token i names an assertion.
func (t *test) asserts(i int) bool {
	name := t.At(i)
	if t.KindAt(i) != source.Word || t.Is(i+1, " = := , ) : ") {
		return false
	}
	if t.At(i-1) == "." && t.Is(i-2, " t tb b f c ") {
		return isOneOf(name, "Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow", "Assert", "Check", "is", "ok", "equal", "same", "deepEqual", "throws", "true", "false")
	}
	for _, word := range source.Words(name) {
		switch strings.ToLower(word) {
		case "assert", "assertions", "expect", "refute", "should", "raises", "warns":
			return t.Language != source.Rust || name != "expect"
		case "require":
			return t.Language == source.Go && t.At(i+1) == "." || len(name) > len(word) && t.At(i+1) == "("
		case "verify", "check", "must", "wont", "fail":
			return t.At(i+1) == "(" && t.At(i+2) == "t" || t.Language == source.Ruby && word != name || name == "fail" || name == "verify" && t.At(i-1) != "." || name == "Verify"
		}
		return name == "is_expected" || name == "debug_assert" || name == "StringAssert" || name == "CollectionAssert"
	}
	return false
}

// isTrivial reports whether the assertion from token i to end holds whatever the code does.
func (t *test) isTrivial(i, end int) bool {
	if t.Language == source.Go && t.At(i-1) == "." {
		return false // t.Fatal("…") is judged by its condition
	}
	if t.Language == source.Python && t.At(i) == "assert" {
		return t.alwaysHolds(t.arguments(i+1, end)[0])
	}
	var values [][2]int
	name := ""
	for k := i; k < end; k = t.Skip(k) {
		if t.KindAt(k) == source.Word {
			name += strings.ToLower(t.At(k)) + " "
		}
		if t.At(k) == "(" && t.Partner(k) > k+1 {
			values = append(values, t.arguments(k+1, min(t.Partner(k), end))...)
		} else if t.Language == source.Ruby && k == i && !t.Is(k+1, " ( . ") && k+1 < end {
			values = t.arguments(k+1, end)
			break
		}
	}
	if len(values) > 1 && t.At(values[0][0]) == "t" {
		values = values[1:]
	}
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	switch {
	case len(values) == 0:
		return name == "assert pass "
	case has("fail", "not", "raise", "throw", "assertions", "unreachable", "assert_ne"), t.At(i-1) == "." && t.At(i-2) != "self" && !has("assert"):
		return false
	case has("equal", "eq ", "tobe ", "same", " be ") && len(values) > 1:
		return t.isSame(values[0], values[1])
	case has("false", "falsy"):
		return values[0][1] == values[0][0]+1 && t.Is(values[0][0], " false False ")
	}
	return (has("true", "truthy", " ok ", "defined") || name == "assert ") && t.alwaysHolds(values[0])
}

// arguments splits Tokens[first:end] at its commas.
func (t *test) arguments(first, end int) (spans [][2]int) {
	for i := first; i < end; i = t.Skip(i) {
		if t.Is(i, " , ; ") {
			spans, first = append(spans, [2]int{first, i}), i+1
		}
	}
	return append(spans, [2]int{first, end})
}

func (t *test) alwaysHolds(span [2]int) bool {
	first, end := span[0], span[1]
	for t.Partner(first) == end-1 && t.At(first) == "(" {
		first, end = first+1, end-1
	}
	if end == first+1 {
		return t.Is(first, " true True 1 ")
	}
	for i := first; i < end; i = t.Skip(i) {
		if t.Is(i, " or || ") && (i == end-2 && t.Is(i+1, " true True 1 ") || i == first+1 && t.Is(first, " true True 1 ")) ||
			t.Is(i, " == === is ") && t.isSame([2]int{first, i}, [2]int{i + 1, end}) {
			return true
		}
	}
	return false
}

// isSame reports whether two expressions are one value. Two calls need not be: a test of a cache compares them.
func (t *test) isSame(a, b [2]int) bool {
	if a[1]-a[0] != b[1]-b[0] || a[0] == a[1] {
		return false
	}
	code := t.Code(a[0], a[1])
	return code == t.Code(b[0], b[1]) && !strings.Contains(code, "( ") && !strings.Contains(code, "{ ")
}

// isDefused reports whether s is under "if false", or in a "try" whose handler does nothing.
func (t *test) isDefused(s source.Statement, offset int) bool {
	for depth := 0; s.Parent >= offset && depth < 20; depth++ {
		s = t.Statements[s.Parent]
		if code := t.Code(s.First, min(s.End, s.First+6)); isOneOf(code, "if false {", "if ( false ) {", "if False :", "if 0 :") || strings.HasPrefix(code, "if false &&") {
			return true
		}
		if t.At(s.First) == "try" && s.BlockEnd < len(t.Statements) {
			first, end := t.Span(s.BlockEnd)
			code := t.Code(first, min(end, first+12))
			swallows := strings.HasSuffix(code, ": pass") || strings.HasSuffix(code, "{ }")
			catchesAll := t.Language == source.JavaScript || t.Language == source.TypeScript || strings.Contains(code, "Assertion") ||
				strings.Contains(code, "Throwable") || strings.HasPrefix(code, "except :") || strings.HasPrefix(code, "except Exception")
			if t.Is(first, " except catch ") && swallows && catchesAll {
				return true
			}
		}
	}
	return false
}

// helpers names the functions declared inside t.
func (t *test) helpers() set {
	names := set{}
	offset, statements := t.body()
	for i, s := range statements {
		if t.defines(offset + i) {
			names[t.Definitions[s.Definition].Name] = true
		}
	}
	return names
}

// callsMoreThan reports whether t calls something that old did not, or held within itself, which may do the asserting.
func (t *test) callsMoreThan(old *test) bool {
	was, is := old.helpers(), t.helpers()
	for i := t.Body; i < t.End; i++ {
		name := t.At(i)
		if t.KindAt(i) == source.Word && t.Is(i+1, " ( ! ") && (!old.words()[name] || was[name] && !is[name]) && !source.IsKeyword(name) &&
			!isOneOf(strings.ToLower(name), "print", "println", "printf", "log", "logf", "puts", "writeline", "debug", "info", "warn", "dbg") {
			return true
		}
	}
	return false
}
