package doc_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ownproof/ownproof/checks/checkstest"

	"github.com/ownproof/ownproof/internal/doc"
)

func parse(t *testing.T, name, source string) *doc.Node {
	t.Helper()
	root, err := doc.Parse(name, []byte(source))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return root
}

func TestFormatsAgree(t *testing.T) {
	sources := map[string]string{
		"a.json": "{ // note\n\"z\": {\"on\": true,\n\"n\": 3}, \"list\": [\n\"a\\u0041\",\n{\"k\": \"v\"},],} // end",
		"a.yml":  "z:\n  on: True\n  n: 3\nlist:\n- aA\n- k: v\n",
		"a.toml": "list = [\n'aA',\n{k = 'v'}]\n[z]\non = true\nn = 3\n",
	}
	lines := map[string][2]int{"a.json": {3, 4}, "a.yml": {3, 5}, "a.toml": {6, 2}}
	for name, source := range sources {
		for _, source := range []string{source, strings.ReplaceAll(source, "\n", "\r\n")} {
			root := parse(t, name, source)
			if got, want := root.Canonical(), `{"list":["aA",{"k":"v"}],"z":{"n":3,"on":true}}`; got != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
			if got := [2]int{root.Get("z").Member("n").Line, root.Get("list").Items()[0].Line()}; got != lines[name] {
				t.Errorf("%s: lines %v, want %v", name, got, lines[name])
			}
			if n, ok := root.Get("z", "n").Int(); !ok || n != 3 || !root.Get("z", "on").IsTrue() {
				t.Errorf("%s: scalars lost their types", name)
			}
		}
	}
}

func TestAbsentValuesChain(t *testing.T) {
	for _, root := range []*doc.Node{parse(t, "a.json", " // nothing"), parse(t, "a.json", ""), parse(t, "a.yml", "# nothing\n")} {
		n := root.Get("a", "b")
		if root != nil || n.Kind() != doc.Absent || n.Line() != 0 || n.Text() != "" || n.IsFalse() || n.Strings() != nil || n.Unique() != nil {
			t.Errorf("an empty document gave %s", root.Canonical())
		}
	}
}

func TestDuplicateKeysStayVisible(t *testing.T) {
	for name, source := range map[string]string{
		"a.json": "{\"a\": 1,\n\"b\": 2,\n\"a\": 3}", "a.yml": "a: 1\nb: 2\na: 3", "a.toml": "a = 1\nb = 2\na = 3",
	} {
		root := parse(t, name, source)
		repeats, unique := root.Duplicates(), root.Unique()
		if len(root.Members()) != 3 || root.Get("a").Text() != "3" || len(repeats) != 1 || repeats[0].Line != 3 ||
			len(unique) != 2 || unique[0].Value.Text() != "3" {
			t.Errorf("%s: members %v", name, root.Members())
		}
	}
}

func TestYAMLAliasesBlocksAndDocuments(t *testing.T) {
	documents, err := doc.YAMLDocuments([]byte("spec: 1\n---\nbase: &b {x: 1, y: 2}\njob:\n  <<: *b\n  y: 3\n  run: |\n    one\n    two\n  ref: !reference [a, b]\n"))
	if err != nil || len(documents) != 2 {
		t.Fatal(documents, err)
	}
	job := documents[1].Get("job")
	if job.Get("x").Text() != "1" || job.Get("y").Text() != "3" || job.Duplicates() != nil ||
		job.Get("run").TextLine(1) != 9 || job.Get("ref").Tag() != "!reference" {
		t.Errorf("job is %s", job.Canonical())
	}
}

func TestTOMLTables(t *testing.T) {
	root := parse(t, "a.toml", "[[p]]\nn = 1\n[p.d]\na.b = 2\n[[p]]\ns = '''\none\ntwo'''\n")
	if got, want := root.Canonical(), `{"p":[{"d":{"a":{"b":2}},"n":1},{"s":"one\ntwo"}]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if second := root.Get("p").Items()[1]; second.Line() != 5 || second.Get("s").TextLine(1) != 8 {
		t.Errorf("lines %d and %d", second.Line(), second.Get("s").TextLine(1))
	}
}

func TestErrorsNameTheLineAndNoValue(t *testing.T) {
	for name, source := range map[string]string{
		"a.json": "{\n\"a\": 1,\n\"b\": hunter2}", "b.json": "{\n\n\"a\": [", "a.yml": "a: 1\nb: 2\nc: @hunter2", "a.toml": "a = 1\n\nb = hunter2",
	} {
		if _, err := doc.Parse(name, []byte(source)); doc.ErrorLine(err) != 3 || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for name, source := range map[string]string{
		"a.json": nested(201), "b.json": "/* \" */" + nested(1<<20), "a.yml": nested(201), "b.yml": nested(20000), "bomb.yml": bomb,
		"c.yml": "a: &a " + nested(150) + "\nb: " + strings.Replace(nested(150), "[]", "[*a]", 1), "a.toml": "a = " + nested(201),
		"b.toml": strings.Repeat("a.", 201) + "a = 1",
	} {
		if _, err := doc.Parse(name, []byte(source)); !errors.Is(err, doc.ErrLimit) {
			t.Errorf("%s: %v", name, err)
		}
	}
	parse(t, "a.json", nested(200))
	parse(t, "a.yml", nested(200))
	if _, err := doc.YAML([]byte("a: &a [*a]")); err == nil {
		t.Error("a recursive alias was read")
	}
}

func TestFrontMatter(t *testing.T) {
	page, err := doc.FrontMatter([]byte("---\r\nglobs: **/*.c\r\ndescription: it's: this\r\ntools:\r\n  - Read\r\n---\r\nBody\r\n"))
	if err != nil || page.Front.Get("globs").Text() != "**/*.c" || page.Front.Get("description").Text() != "it's: this" ||
		page.Front.Get("tools").Items()[0].Line() != 5 || page.BodyLine != 7 || string(page.Body) != "Body\r\n" {
		t.Errorf("%s, %q, %v", page.Front.Canonical(), page.Body, err)
	}
	for _, source := range []string{"", "Text\n---\na: 1\n---\n", "---\nno end\n"} {
		if page, err := doc.FrontMatter([]byte(source)); err != nil || page.Front != nil || string(page.Body) != source {
			t.Errorf("%q has front matter: %v", source, err)
		}
	}
}

func TestJSONStringsSurvive(t *testing.T) {
	checkstest.Property(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.String()).Draw(t, "strings")
		data, _ := json.MarshalIndent(want, "", " ")
		if root, err := doc.JSON(data); err != nil || !slices.Equal(root.Strings(), want) {
			t.Fatalf("%s gave %q, %v", data, root.Strings(), err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a":[1,/**/"\""]}`, "a: &a {b: 1}\nc: {<<: *a}", "[[a]]\n[a.b]\nc = \"\"\"\nx\"\"\"", "---\na: *\n---\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		front := func(data []byte) (*doc.Node, error) { page, err := doc.FrontMatter(data); return page.Front, err }
		for _, read := range []func([]byte) (*doc.Node, error){doc.JSON, doc.YAML, doc.TOML, front} {
			root, err := read(data)
			if err != nil && doc.ErrorLine(err) < 1 {
				t.Fatalf("no line in %v", err)
			}
			root.Walk(func(key string, value *doc.Node) bool {
				if value.Line() < 1 {
					t.Fatalf("no line for %q", key)
				}
				return true
			})
		}
	})
}
