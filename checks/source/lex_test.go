package source_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks/source"
)

// In each sample the word "code" is code, "text" is in a string and "note" is in a comment.
var samples = map[source.Language]string{
	source.Go:         "code // note\n`text // \\` code '\"' /* note */ \"text \\\" text\" code",
	source.JavaScript: "code = /text\\/*[/]/; code / code // note\n`text ${code(`text ${code}`)} text` <p>it's {code}</p>\n// note\u2028 code",
	source.Python:     "def f():\n    r\"\"\"note\"\"\"\n    code = '''text # text'''  # note\n    code(\n        \"\"\"text\"\"\"\n    )\n# note\rcode",
	source.Rust:       "fn f<'a>(code: &'a str) { '\"'; r#\"text \" text\"#; /* note /* note */ note */ code }",
	source.Ruby:       "code <<~SQL, code\n  text's # text\nSQL\n=begin\nnote\n=end\ncode # note",
	source.Shell:      "echo $# code ${#code} 'text\\' \\' code # note\ncat <<'EOF'\n# text\nEOF\ncode",
	source.SQL:        "code -- note\n'text\\' /* note */ /*! text */ code",
	source.PHP:        "#[code]\n# note ?> code\n$a = <<<EOT\ntext // text\nEOT;\ncode",
	source.Java:       "// note \\u000a code\n\"\"\"\ntext\n\"\"\" code",
	source.CSharp:     `@"text\" code // note`,
	source.CPP:        `R"x(text )" text)x" code 1'000 code`,
	source.Lua:        "--[[ note\nnote ]] code [[text]] -- note",
	source.Vue:        "<!-- note --><p a=\"text\">it's {{ code }}</p><script>code // note\n</script><style>/* note */</style>",
	source.YAML:       "a: it's code # note\nb: x#code",
}

func TestLexTellsCodeFromCommentsAndStrings(t *testing.T) {
	for language, sample := range samples {
		for _, text := range []string{sample, strings.ReplaceAll(sample, "\n", "\r\n")} {
			for _, token := range source.Lex(language, text) {
				for word, kind := range map[string]source.Kind{"code": source.Word, "text": source.String, "note": source.Comment} {
					if got := text[token.Start:token.End]; strings.Contains(got, word) && token.Kind != kind {
						t.Errorf("%s: %q is of kind %d, want %d", language, got, token.Kind, kind)
					}
				}
			}
		}
	}
}

func TestDefinitions(t *testing.T) {
	for _, c := range []struct {
		language   source.Language
		text, want string
	}{
		{source.Go, "type S struct {\n}\nfunc (s *S) a(x interface{}) (int, error) {\n if b(x) {\n }\n c := func() error {\n }\n}\nfunc d[T any]() {}", "S:1-2 a:3-8 c:6-7 d:9-9"},
		{source.TypeScript, "export function a({\n b,\n}: P) {\n}\nconst c = async (x) => {\n}\nclass D {\n e<T>(x: T): T {\n if (x) {\n }\n }\n}\nrun(() => {\n})", "a:1-4 c:5-6 D:7-12 e:8-11"},
		{source.Python, "class A:\n    @b\n    async def c(\n        self,\n    ):\n        d = {\n1: 2}\n        return d\ne = 1", "A:1-8 c:3-8"},
		{source.Java, "class A {\n @B(c = 1)\n public List<D> e(int f)\n  throws G\n {\n while (h()) {\n }\n }\n}", "A:1-9 e:3-8"},
		{source.Ruby, "module A\n  def self.b?(c)\n    d\n  end\nend", "A:1-4 b:2-3"},
		{source.Rust, "impl A {\n pub(crate) fn new<'a>(c: &'a str)\n where T: D\n {\n }\n}", "A:1-6 new:2-5"},
		{source.C, "static struct a *\nb(void)\n{\n}", "b:2-4"},
		{source.Shell, "a() {\n case $1 in b) c;; esac\n}", "a:1-3"},
	} {
		var got []string
		for _, d := range source.Parse(c.language, c.text).Definitions {
			got = append(got, fmt.Sprintf("%s:%d-%d", d.Name, d.Line, d.EndLine))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.language, got, c.want)
		}
	}
}

func TestWords(t *testing.T) {
	var got []string
	for _, word := range source.Words("parseHTTPHeader_v2.allowedURLs sha256Sum") {
		got = append(got, word)
	}
	if want := strings.Fields("parse HTTP Header v2 allowed URLs sha256 Sum"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestParseChangedStopsOnlyWhereNothingIsOpen(t *testing.T) {
	const rest = "\nb()\nc()\n\nd()\n\ne()\n"
	for _, c := range []struct {
		start, end string
		whole      bool
	}{{"x()", "", false}, {"/*", "*/", true}, {"x(`", "`)", true}, {"if (x) {", "}", true}, {"`${", "}`", true}} {
		text := c.start + rest + c.end
		if _, after := source.ParseChanged(source.JavaScript, "a;"+rest+c.end, text); (after.Text == text) != c.whole {
			t.Errorf("%q: read %q", text, after.Text)
		}
	}
}

// FuzzParse checks that no text is lost, and that every index is in range.
func FuzzParse(f *testing.F) {
	languages := source.Languages()
	for i := range languages {
		for _, sample := range samples {
			f.Add(uint8(i), sample)
		}
	}
	f.Fuzz(func(t *testing.T, n uint8, text string) {
		language := languages[int(n)%len(languages)]
		at := 0
		for _, token := range append(source.Lex(language, text), source.Token{Start: int32(len(text)), End: int32(len(text) + 1)}) {
			start := int(token.Start)
			if start < at || token.End <= token.Start || strings.ContainsFunc(text[at:start], func(r rune) bool { return r > ' ' }) {
				t.Fatalf("%s: token %v follows offset %d", language, token, at)
			}
			if line := 1 + strings.Count(text[:start], "\n"); token.Line != 0 && int(token.Line) != line {
				t.Fatalf("%s: token %v is on line %d", language, token, line)
			}
			at = int(token.End)
		}
		o := source.Parse(language, text)
		if lines := strings.Count(o.Canonical(), "\n"); lines != len(o.Statements) {
			t.Fatalf("%s: %d lines for %d statements", language, lines, len(o.Statements))
		}
		for _, test := range o.Tests() {
			if test.First > test.Body || test.Body > test.End || test.End > len(o.Tokens) {
				t.Fatalf("%s: test %+v", language, test)
			}
		}
		for i, s := range o.Statements {
			if s.Parent >= i || s.BlockEnd <= i || s.BlockEnd > len(o.Statements) || s.First >= s.End {
				t.Fatalf("%s: statement %d is %+v", language, i, s)
			}
		}
	})
}
