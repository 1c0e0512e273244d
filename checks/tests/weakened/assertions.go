package weakened

import (
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/internal/text"
)

// assertions is what one test checks.
type assertions struct {
	real    []string // canonical
	trivial []int    // the lines of those that cannot fail
	loose   []int    // the lines of the real ones that accept almost any value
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
			if t.isTrivial(i, s.End) || t.isUnfinished(i, s) || t.hasFixedSubject(i, s) || t.isDefused(i, s, offset) {
				found.trivial = append(found.trivial, t.Outline.Line(i))
				break
			}
			if found.real = append(found.real, t.Code(s.First, s.End)); t.isLoose(i, s.End) {
				found.loose = append(found.loose, t.Outline.Line(i))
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
	if t.isSuiteCall(i) {
		return true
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

// isSuiteCall reports whether token i is one of testify's assertions, called on the suite whose method t is.
func (t *test) isSuiteCall(i int) bool {
	if t.Language != source.Go || t.At(t.First+1) != "(" || t.At(i-1) != "." || t.At(i-2) != t.At(t.First+2) {
		return false
	}
	for _, word := range source.Words(strings.TrimPrefix(strings.TrimPrefix(t.At(i), "Not"), "No")) {
		return isOneOf(word, "Require", "Assert", "Equal", "True", "False", "Nil", "Error", "Len", "Contains", "Empty", "Zero", "Panics", "Greater", "Less", "Regexp", "Fail")
	}
	return false
}

// isLiteral reports whether an expression has only numbers, truth values and operators.
func (t *test) isLiteral(span [2]int) bool {
	for i := span[0]; i < span[1]; i++ {
		if kind := t.KindAt(i); kind != source.Number && kind != source.Symbol && !t.Is(i, " true false ") {
			return false
		}
	}
	return true
}

// isTrivial reports whether the assertion from token i to end holds whatever the code does.
func (t *test) isTrivial(i, end int) bool {
	isMethod := t.At(i-1) == "." && t.At(i-2) != "self" && !t.isSuiteCall(i)
	if t.Language == source.Go && isMethod {
		return false // t.Fatal("…") is judged by its condition
	}
	if t.Language == source.Python && t.At(i) == "assert" {
		isTuple := t.At(i+1) == "(" && t.Partner(i+1) == end-1 && len(t.arguments(i+2, end-1)) > 1
		return isTuple || t.alwaysHolds(t.arguments(i+1, end)[0])
	}
	var values [][2]int
	name := ""
	for k := i; k < end; k = t.Skip(k) {
		if t.KindAt(k) == source.Word {
			name += strings.ToLower(t.At(k)) + " "
		}
		if (t.At(k) == "(" || t.At(k) == "{" && t.Language == source.Kotlin && k == i+1) && t.Partner(k) > k+1 {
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
	case strings.HasPrefix(name, "expect ") && !isMethod && t.At(i+1) == "(" && len(values) > 1 && t.isLiteral(values[0]) && t.isLiteral(values[1]):
		return true
	case has("fail", "not", "raise", "throw", "expect assertions", "unreachable", "assert_ne"), isMethod && !has("assert"):
		return false
	case name == "assert that " && len(values) > 1 && t.At(values[1][0]+2) == "EqualTo":
		return t.isSame(values[0], [2]int{values[1][0] + 4, max(values[1][1]-1, values[1][0]+4)})
	case has("equal", "eq ", "tobe ", "same", " be ") && len(values) > 1:
		return t.isSame(values[0], values[1])
	case has("false", "falsy"), name == "refute ":
		return values[0][1] == values[0][0]+1 && t.Is(values[0][0], " false False ")
	}
	return (has("true", "truthy", " ok ", "defined") || name == "assert " || name == "assert that ") && t.alwaysHolds(values[0])
}

// isUnfinished reports whether s names a value, at token i, and never calls a matcher on it.
func (t *test) isUnfinished(i int, s source.Statement) bool {
	end := s.End
	if t.At(end-1) == ";" {
		end--
	}
	closer := t.Partner(i + 1)
	if i != s.First || t.At(i+1) != "(" || closer == source.None || t.Is(s.End, " . ?. ") {
		return false
	}
	if t.At(i) == "expect" && t.isScript() {
		return closer == end-1 || closer == end-3 && strings.HasPrefix(t.At(end-1), "to")
	}
	return t.At(i) == "assertThat" && closer == end-1 && len(t.arguments(i+2, closer)) == 1
}

// hasFixedSubject finds "true.Should().BeTrue()" and "got shouldBe got", whose matcher is at token i.
func (t *test) hasFixedSubject(i int, s source.Statement) bool {
	if i == s.First+1 && t.At(i) == "shouldBe" {
		return t.isSame([2]int{s.First, i}, [2]int{i + 1, s.End})
	}
	return i == s.First+2 && t.At(i-1) == "." && t.Is(s.First, " true false ")
}

// isLoose reports whether the assertion from token i to end asks only that a value exists, or that anything is thrown.
func (t *test) isLoose(i, end int) bool {
	if t.At(i) == "assert" && (t.Language == source.Python || t.Language == source.Ruby) && end == i+2 {
		return true
	}
	if t.Is(i, " raises assertRaises assertThrows ") {
		return t.Is(i+2, " Exception BaseException Throwable ") && t.Is(i+3, " ) . ")
	}
	var name strings.Builder
	for k := i; k < end; k = t.Skip(k) {
		if t.KindAt(k) == source.Word {
			name.WriteString(strings.ToLower(strings.ReplaceAll(t.At(k), "_", "")))
		}
	}
	if t.At(end-1) == ";" {
		end--
	}
	return t.At(end-4) == "anything" || slices.ContainsFunc([]string{
		"notnil", "notnull", "notnone", "notbenull", "nottobenull", "nottobenil", "notbenil", "refutenil", "tobedefined", "nottobeundefined", "betruthy",
	}, func(ending string) bool { return strings.HasSuffix(name.String(), ending) })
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

// isDefused reports whether the assertion at token i of s is under a condition that never holds, or its failure is swallowed.
func (t *test) isDefused(i int, s source.Statement, offset int) bool {
	if t.isNever(s) || t.At(s.First) == "try" && t.At(s.First+1) == "{" && i < t.Skip(s.First+1) && t.swallows(t.Skip(s.First+1), s.End) {
		return true // on one line
	}
	for depth := 0; s.Parent >= offset && depth < 20; depth++ {
		s = t.Statements[s.Parent]
		if t.isNever(s) || t.At(s.First) == "try" && s.BlockEnd < len(t.Statements) && t.swallows(t.Span(s.BlockEnd)) {
			return true
		}
	}
	return false
}

// isNever reports whether s opens a block in which nothing can fail the test.
func (t *test) isNever(s source.Statement) bool {
	if !t.Is(s.First, " if with ") {
		return false
	}
	code := t.Code(s.First, min(s.End, s.First+10))
	return slices.ContainsFunc([]string{"if false {", "if ( false )", "if False :", "if 0 :", "if false &&", "if ( false &&"}, func(start string) bool {
		return strings.HasPrefix(code, start)
	}) || code == "if false" || text.ContainsAny(code, "suppress ( AssertionError", "suppress ( Exception") ||
		t.Language == source.Go && t.At(s.First+2) == "!=" && t.At(s.First+1) == t.At(s.First+3) && t.At(s.First+4) == "{"
}

// swallows reports whether Tokens[first:end] catch a failed assertion and do nothing.
func (t *test) swallows(first, end int) bool {
	code := t.Code(first, min(end, first+12))
	catchesAll := t.isScript() || text.ContainsAny(code, "Assertion", "Throwable") || strings.HasPrefix(code, "except :") || strings.HasPrefix(code, "except Exception") ||
		t.Language == source.CSharp && (strings.HasPrefix(code, "catch {") || strings.HasPrefix(code, "catch ( Exception"))
	return t.Is(first, " except catch ") && catchesAll && (strings.HasSuffix(code, ": pass") || strings.HasSuffix(code, "{ }"))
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
		if t.KindAt(i) == source.Word && t.Is(i+1, " ( ! ") && (!old.words()[name] || was[name] && !is[name]) && !source.IsKeyword(name) && !old.words()["assert_"+name] &&
			!isOneOf(strings.ToLower(name), "print", "println", "printf", "log", "logf", "puts", "writeline", "debug", "info", "warn", "dbg") {
			return true
		}
	}
	return false
}
