package weakened

import (
	"slices"
	"sort"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
)

// mark is a skip, a focus or an expected failure, as written on one test or group.
type mark struct {
	rule        *checks.Rule
	on          *test
	line        int
	conditional bool
}

func (m mark) verb() string {
	switch m.rule {
	case &testFocused:
		return "focused, so others do not run"
	case &expectedFailure:
		return "expected to fail"
	}
	return "skipped"
}

// neverRan reports whether t was skipped outright, so that its loss changes no run.
func (t *test) neverRan() bool {
	for ; t != nil; t = t.parent {
		if slices.ContainsFunc(t.marks(), func(m mark) bool { return m.rule == &testSkipped && !m.conditional }) {
			return true
		}
	}
	return false
}

func (t *test) marks() []mark {
	if !t.isMarked {
		t.isMarked = true
		if t.parent != nil {
			t.readHeaderMarks(t.First, t.Body)
		}
		if t.Group {
			t.readGroupMarks()
		} else {
			t.readBodyMarks()
		}
	}
	return t.marked
}

// mark keeps the first mark of each kind.
func (t *test) mark(rule *checks.Rule, token int, conditional bool) {
	if !slices.ContainsFunc(t.marked, func(m mark) bool { return m.rule == rule && m.conditional == conditional }) {
		t.marked = append(t.marked, mark{rule, t, t.Outline.Line(token), conditional})
	}
}

// readHeaderMarks reads annotations, modifiers and options.
func (t *test) readHeaderMarks(first, end int) {
	for i := first; i < end; i++ {
		word := t.At(i)
		if t.KindAt(i) != source.Word || word == t.Name && t.At(i-1) != "." && t.At(i-1) != "@" && i != first {
			continue
		}
		// An option, or a mark on one case of a table, need not apply to the whole test.
		isOption := t.Is(i+1, " : = ") && t.Is(i-1, " { , ( ")
		partial := slices.ContainsFunc([]int{1, 2, 3, 4, 5, 6, 7}, func(back int) bool { return t.At(i-back) == "marks" && i-back >= first })
		if isOption && isOneOf(word, "if", "enabled") && t.At(i+2) == "false" {
			t.mark(&testSkipped, i, false)
		}
		if isOption && t.Is(i+2, " false False nil ") || !isOption && i != first && !t.Is(i-1, " . @ [ , : ") {
			continue
		}
		switch word {
		case "skip", "Skip", "Ignore", "ignore", "Disabled", "Explicit", "fixme", "todo", "pending", "xit", "xtest", "xdescribe", "xcontext", "xspecify", "xscenario":
			t.mark(&testSkipped, i, partial || isOption && t.KindAt(i+2) != source.String && t.At(i+2) != "true" || t.At(i-1) == "," && t.Language == source.Rust)
		case "skipif", "skipIf":
			t.mark(&testSkipped, i, partial || !t.isArgument(i, " True true 1 "))
		case "skipUnless", "runIf":
			t.mark(&testSkipped, i, !t.isArgument(i, " False false 0 "))
		case "only", "fit", "fdescribe", "fcontext", "focus":
			if t.Language == source.Ruby || t.isScript() || t.Language == source.Python && t.At(i-2) == "mark" {
				t.mark(&testFocused, i, false)
			}
		case "xfail":
			isConditional := t.At(i+1) == "(" && t.At(i+2) != ")" && !t.Is(i+2, " reason strict raises run True ")
			t.mark(&expectedFailure, i, partial || isConditional)
		case "expectedFailure", "failing", "fails", "ExpectedToFail":
			t.mark(&expectedFailure, i, false)
		case "should_panic": // on a new test, this is the assertion
			t.mark(&expectedFailure, i, t.other == nil)
		case "expected", "expectedExceptions", "ExpectedException":
			if t.Language == source.CSharp && word == "ExpectedException" || isOption && t.At(t.opener(i)-1) == "Test" {
				t.mark(&expectedFailure, i, t.other == nil)
			}
		case "each", "parametrize": // with no cases
			if t.At(i+2) == "[" && t.At(i+3) == "]" || word == "parametrize" && t.At(i+4) == "[" && t.At(i+5) == "]" {
				t.mark(&testSkipped, i, false)
			}
		case "cfg":
			if condition := t.Code(i+1, min(t.Skip(i+1), i+200)); t.Language == source.Rust && condition != "( test )" {
				t.mark(&testSkipped, i, !strings.Contains(condition, "any ( )") && !strings.EqualFold(condition, "( false )"))
			}
		default:
			if t.At(i-1) == "@" && (strings.HasPrefix(word, "Disabled") || strings.HasPrefix(word, "Enabled")) {
				t.mark(&testSkipped, i, true)
			}
		}
	}
	switch isKotest := t.Language == source.Kotlin && t.At(first) != "@"; {
	case isKotest && strings.HasPrefix(t.Name, "!"):
		t.mark(&testSkipped, first, false)
	case isKotest && strings.HasPrefix(t.Name, "f:"), t.Language == source.Ruby && t.At(first-1) == "focus" && t.At(first) == "def":
		t.mark(&testFocused, first, false)
	}
}

func (t *test) isScript() bool {
	return t.Language == source.JavaScript || t.Language == source.TypeScript
}

// opener returns the nearest "(" before token i, within a few arguments.
func (t *test) opener(i int) int {
	for k := i - 1; k > i-40; k-- {
		if t.At(k) == "(" {
			return k
		}
	}
	return i
}

// statementFrom returns the index of the first statement that starts at or after token.
func (t *test) statementFrom(token int) int {
	return sort.Search(len(t.Statements), func(k int) bool { return t.Statements[k].First >= token })
}

// isArgument reports whether the first argument of the call at i is one of the constants.
func (t *test) isArgument(i int, constants string) bool {
	return t.At(i+1) == "(" && t.Is(i+2, constants) && t.Is(i+3, " , ) ")
}

// body returns the statements that start inside t, with the index of the first.
func (t *test) body() (int, []source.Statement) {
	first := t.statementFrom(t.Body)
	return first, t.Statements[first:t.statementFrom(t.End)]
}

// readBodyMarks reads calls such as t.Skip(), and a "return" that leaves assertions unreached.
func (t *test) readBodyMarks() {
	offset, statements := t.body()
	starts := []int{t.Body} // a test on one line has no statements of its own
	for _, s := range statements {
		starts = append(starts, s.First)
	}
	for n, start := range starts {
		if n == 0 && len(statements) > 0 && statements[0].First == start {
			continue
		}
		rule, conditional := t.callMark(start)
		if n > 0 && t.leavesEarly(offset+n-1, offset) {
			rule = &testSkipped
		}
		if rule != nil {
			t.mark(rule, start, conditional || n > 0 && (t.isGuarded(statements[n-1], offset) || t.hasModifier(statements[n-1])))
		}
	}
}

// leavesEarly reports whether statement i always ends the test, whose first statement is at offset, with more to come.
func (t *test) leavesEarly(i, offset int) bool {
	s := t.Statements[i]
	leaves := t.At(s.First) == "return" || t.Language == source.Ruby && t.At(s.First) == "next" || t.At(s.First) == "Assert" && t.At(s.First+2) == "Pass"
	if !leaves || t.hasModifier(s) {
		return false
	}
	if s.Parent >= offset && t.At(t.Statements[s.Parent].First+2) != "Run" {
		s = t.Statements[s.Parent]
		return s.Parent < offset && isOneOf(t.Code(s.First, min(s.End, s.First+6)), "if true {", "if ( true ) {", "if True :")
	}
	if i+1 == len(t.Statements) {
		return false
	}
	next := t.Statements[i+1]
	return next.First < t.End && next.Parent == s.Parent && t.At(next.First) != "}" && !t.defines(i+1)
}

// defines reports whether statement i declares a function or a type, which works from anywhere in its block.
func (t *test) defines(i int) bool {
	d := t.Statements[i].Definition
	return d != source.None && t.Definitions[d].Statement == i
}

// callMark reads the call that starts at token i.
func (t *test) callMark(i int) (rule *checks.Rule, conditional bool) {
	if t.At(i) == "raise" {
		i++
	}
	owner := ""
	for t.At(i+1) == "." || t.At(i+1) == "(" && t.At(i+2) == ")" && t.At(i+3) == "." {
		if owner = t.At(i); t.At(i+1) == "(" {
			i += 2
		}
		i += 2
	}
	isBare := t.At(i+1) == "(" && (t.At(i+2) == ")" || t.KindAt(i+2) == source.String || t.At(i+2) == "true")
	switch name := t.At(i); {
	case t.Language == source.Go:
		if isOneOf(name, "Skip", "Skipf", "SkipNow") && (len(owner) == 1 || owner == "tb") {
			return &testSkipped, false
		}
	case name == "skip" && isOneOf(owner, "pytest", "this", "t", "ctx", "context", "test"), name == "fixme" && owner == "test", name == "todo" && owner == "t":
		return &testSkipped, !isBare && owner != "pytest"
	case isOneOf(name, "skipTest", "SkipTest"), owner == "Assert" && isOneOf(name, "Ignore", "Inconclusive", "Skip"),
		owner == "" && t.Language == source.Ruby && isOneOf(name, "skip", "omit") && t.At(i+1) != "=":
		return &testSkipped, false
	case name == "abort" && owner == "Assumptions":
		return &testSkipped, false
	case name == "assumeTrue", owner == "Skip" && name == "IfNot", owner == "Assert" && name == "SkipUnless", owner == "Assume" && name == "That":
		return &testSkipped, !t.isArgument(i, " false ")
	case isOneOf(name, "assumeFalse", "importorskip"), owner == "Skip" && name == "If", owner == "Assert" && name == "SkipWhen":
		return &testSkipped, !t.isArgument(i, " true ")
	case name == "xfail" && owner == "pytest", name == "fail" && owner == "test", name == "pending" && owner == "" && t.At(i+1) != "=":
		return &expectedFailure, owner == "test" && !isBare
	}
	return nil, false
}

// isGuarded reports whether s runs only under a condition within the test, whose first statement is at offset.
func (t *test) isGuarded(s source.Statement, offset int) bool {
	for depth := 0; s.Parent >= offset && depth < 20; depth++ {
		s = t.Statements[s.Parent]
		if t.Is(s.First, " if elif elsif else unless case switch when default except catch rescue ") && (!t.Is(s.First+1, " true True ") || s.End-s.First > 3) {
			return true
		}
		// A skip in a new subtest takes nothing away.
		if t.At(s.First+2) == "Run" && t.other != nil && !t.other.words()[source.Unquote(t.At(s.First+4))] {
			return true
		}
	}
	return false
}

// hasModifier finds Ruby's "skip if …".
func (t *test) hasModifier(s source.Statement) bool {
	for i := s.First + 1; i < s.End; i = t.Skip(i) {
		if t.Is(i, " if unless ") {
			return true
		}
	}
	return false
}
