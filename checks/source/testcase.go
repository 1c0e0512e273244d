package source

import (
	"slices"
	"strings"
)

// Test is a test, or a group of them: a class, a module or a "describe".
type Test struct {
	Name          string
	Group         bool
	Parent        int // the group that holds it, as an index into the same list; or None
	Line, EndLine int
	// Tokens[First:Body] are its annotations and header, and Tokens[Body:End] the rest.
	First, Body, End int
}

// maxName bounds what every test of a group repeats.
const maxName = 500

// Tests finds the tests of Go, Python, JavaScript, TypeScript, Rust, Java,
// Kotlin, Ruby and C#, in the order of the text. It does not look at the file's name.
func (o *Outline) Tests() []Test {
	var tests []Test
	var open []int
	for i, s := range o.Statements {
		t, found := o.testAt(i)
		if !found {
			continue
		}
		open = slices.DeleteFunc(open, func(k int) bool { return tests[k].End <= s.First })
		if t.Parent = None; len(open) > 0 {
			if t.Parent = open[len(open)-1]; !tests[t.Parent].Group || len(open) > maxNesting {
				continue // part of a test
			}
		}
		t.Name = t.Name[:min(len(t.Name), maxName)]
		t.Line, t.EndLine = o.Line(s.First), o.EndLine(t.End-1)
		open, tests = append(open, len(tests)), append(tests, t)
	}
	return tests
}

// FullName returns the names of the groups around tests[i], outermost first, and then its own.
func FullName(tests []Test, i int) []string {
	var names []string
	for ; i != None; i = tests[i].Parent {
		names = append(names, tests[i].Name)
	}
	slices.Reverse(names)
	return names
}

func (o *Outline) testAt(i int) (Test, bool) {
	s := o.Statements[i]
	if o.Language == JavaScript || o.Language == TypeScript {
		return o.scriptTest(s.First)
	}
	first, end := o.Span(i)
	if s.Definition == None || o.Definitions[s.Definition].Statement != i {
		group := o.Is(first, " describe context feature RSpec xdescribe xcontext fdescribe fcontext shared_examples ")
		isBlock := o.Language == Ruby && (end > s.End || o.Is(s.End-1, " do } ")) ||
			o.Language == Kotlin && end > s.End && o.At(first+1) == "(" && o.KindAt(first+2) == String // Kotest
		if !isBlock || !group && !o.Is(first, " it test specify scenario xit fit xtest xspecify xscenario ") {
			return Test{}, false
		}
		if o.At(first) == "RSpec" {
			first += 2
		}
		name := first + 1
		if o.At(name) == "(" {
			name++
		}
		if o.KindAt(name) != String && !group { // it { is_expected.to … }
			return Test{Name: o.Code(name, min(end, name+40)), First: s.First, Body: name, End: end}, true
		}
		return Test{Name: Unquote(o.At(name)), Group: group, First: s.First, Body: s.End, End: end}, true
	}
	d := o.Definitions[s.Definition]
	t := Test{Name: d.Name, Group: d.Type, First: o.Statements[o.Annotated(i)].First, Body: o.bodyStart(s), End: end}
	switch o.Language {
	case Go:
		return t, !d.Type && d.Parent == None && hasAnyPrefix(d.Name, "Test Fuzz") && d.Name != "TestMain"
	case Python, Ruby:
		return t, d.Type || strings.HasPrefix(d.Name, "test") && (d.Parent == None || o.Definitions[d.Parent].Type) && !o.annotatedWith(t, s, " fixture ")
	case Rust, Java, Kotlin, CSharp:
		if from := slices.IndexFunc(o.Tokens[s.First:t.Body], func(k Token) bool { return o.Text[k.Start] == '`' }); from >= 0 {
			t.Name, _, _ = strings.Cut(o.Text[o.Tokens[s.First+from].End:o.Tokens[t.Body-1].End], "`")
		}
		return t, d.Type || o.Language == Java && strings.HasPrefix(d.Name, "test") && o.At(s.First) == "public" && strings.Contains(o.Text[:min(len(o.Text), 5000)], "junit.framework.TestCase") ||
			o.annotatedWith(t, s, " test rstest test_case Test ParameterizedTest RepeatedTest TestFactory Fact Theory TestCase TestCaseSource TestMethod DataTestMethod ")
	}
	return Test{}, false
}

// bodyStart returns the token after the header of the definition s.
func (o *Outline) bodyStart(s Statement) int {
	seenParameters := false
	for i := o.skipAnnotations(s.First, s.End); i < s.End; i = o.Skip(i) {
		if seenParameters && (o.Is(i, " { => = ") || o.At(i) == ":" && o.Language == Python) {
			return i + 1
		}
		seenParameters = seenParameters || o.At(i) == "("
	}
	return s.End
}

func (o *Outline) annotatedWith(t Test, header Statement, names string) bool {
	for i, end := t.First, o.skipAnnotations(header.First, header.End); i < end; i++ {
		if o.Is(i, names) && o.Is(i-1, " @ [ :: . , ") {
			return true
		}
	}
	return false
}

// scriptTest reads it('name', …) and its kin, with any chain of modifiers such as .skip or .each(…).
func (o *Outline) scriptTest(first int) (Test, bool) {
	if o.Is(first, " await void Deno t ") {
		if first++; o.At(first) == "." {
			first++
		}
	}
	group := o.Is(first, " describe suite context xdescribe fdescribe xcontext ")
	if !group && !o.Is(first, " it test specify xit fit xtest ") {
		return Test{}, false
	}
	i := first + 1
	for o.At(i) == "." && o.KindAt(i+1) == Word {
		if o.Is(i+1, " step use extend beforeEach afterEach beforeAll afterAll ") {
			return Test{}, false
		}
		group = group || o.At(i+1) == "describe"
		if i += 2; o.At(i) == "(" && o.Is(o.Skip(i), " ( . ") {
			i = o.Skip(i)
		}
		for o.At(i-1) == "each" && i < len(o.Tokens) && o.At(i) != "(" { // a table in a template, or type arguments
			end := i
			for end < min(i+2000, len(o.Tokens)) && o.At(end) != "(" {
				end = o.Skip(end)
			}
			if i = max(end, i+1); o.At(o.Skip(i)) == "(" {
				i = o.Skip(i)
			}
		}
	}
	end := o.Partner(i)
	if o.At(i) != "(" || end == None {
		return Test{}, false
	}
	comma := i + 1
	for comma < end && o.At(comma) != "," {
		comma = o.Skip(comma)
	}
	t := Test{Name: o.Code(i+1, min(comma, i+40)), Group: group, First: first, Body: min(comma+1, end), End: end + 1}
	if comma == i+2 {
		t.Name = Unquote(o.At(i + 1))
	}
	if o.At(t.Body) == "{" { // options, such as { skip: true }
		t.Body = min(o.Skip(t.Body), end)
	}
	// test.skip(condition, 'why') inside a test declares nothing.
	return t, o.KindAt(i+1) == String || comma < end && o.KindAt(comma+1) != String
}
