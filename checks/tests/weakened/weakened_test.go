package weakened_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/checks/tests/weakened"
)

const (
	pyTest = "def test_total():\n    cart = make(3)\n    assert total(cart) == 42\n"
	goTest = "func TestTotal(t *testing.T) {\n\tgot := Total(3)\n\tif got != 42 {\n\t\tt.Fatal(got)\n\t}\n}\n"
	jsTest = "  it('sums', () => {\n    const got = total(3)\n    expect(got).toBe(42)\n  })\n"
)

var project = checkstest.Tree{
	"shop.py":            "def total(cart):\n    return sum(cart)\n\ndef empty():\n    return []\n",
	"tests/test_shop.py": "import pytest\n\n" + pyTest + "\ndef test_empty():\n    assert empty() == []\n    assert len(empty()) == 0\n",
	"shop_test.go":       "package shop\n\n" + goTest,
	"src/shop.test.ts":   "describe('shop', () => {\n" + jsTest + "})\n",
	"src/lib.rs":         "pub fn total() -> u8 { 42 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn sums() {\n        assert_eq!(total(), 42);\n    }\n}\n",
	"ShopTest.java":      "class ShopTest {\n  @Test\n  void sums() {\n    assertEquals(42, total());\n  }\n}\n",
	"ShopTest.kt":        "class ShopTest {\n  @Test\n  fun `adds up`() {\n    assertEquals(42, total())\n  }\n}\n",
	"spec/shop_spec.rb":  "describe Shop do\n  it 'totals' do\n    expect(total).to eq(42)\n  end\nend\n",
	"ShopTests.cs":       "class ShopTests\n{\n  [Fact]\n  public void Sums()\n  {\n    Assert.Equal(42, Total());\n  }\n}\n",
	"pyproject.toml":     "[tool.pytest.ini_options]\naddopts = \"-q\"\n[tool.coverage.report]\nfail_under = 90\nomit = [\n  \"a.py\",\n]\n[tool.ruff]\nexclude = [\"x\"]\n",
	"package.json":       "{\n  \"scripts\": {\n    \"test\": \"jest\"\n  },\n  \"devDependencies\": {\n    \"jest\": \"29\"\n  }\n}\n",
	"jest.config.js":     "module.exports = {\n  testPathIgnorePatterns: ['/old/'],\n  coverageThreshold: {\n    global: { lines: 80, branches: 70 },\n  },\n}\n",
	"Makefile":           "test:\n\tgo test ./...\nclean:\n\trm -r out\n",
	"pom.xml":            "<project>\n  <properties>\n    <a>b</a>\n  </properties>\n  <plugin>\n    <artifactId>maven-surefire-plugin</artifactId>\n    <configuration>\n      <x/>\n    </configuration>\n  </plugin>\n</project>\n",
	"tests/test_pay.py":  "class TestPay:\n    def test_sends(self):\n        gateway.assert_called_with(5)\n",
	"codecov.yml":        "coverage:\n  threshold: 1%\n",
	"suite_test.go":      "package shop\n\nfunc (s *Suite) TestCount() {\n\tv := Count()\n\ts.Equal(3, v)\n}\n",
	"CartTest.kt":        "class CartTest : FunSpec({\n  test(\"adds\") {\n    count() shouldBe 7\n  }\n})\n",

	".github/workflows/ci.yml": "jobs:\n  test:\n    steps:\n      - name: Lint\n        run: ruff check\n      - name: Test\n        run: pytest\n",
}

// findings names the rules that fire, with a "!" on the plain cases.
func findings(t *testing.T, base, head checkstest.Tree) string {
	t.Helper()
	result, err := weakened.Check(checkstest.Change(base, head), source.DefaultSettings())
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, f := range result.Findings {
		if f.Serious {
			f.Name += "!"
		}
		names = append(names, f.Name)
	}
	return strings.Join(slices.Compact(names), " ")
}

func TestOneEdit(t *testing.T) {
	const py, goFile, js, ci = "tests/test_shop.py", "shop_test.go", "src/shop.test.ts", ".github/workflows/ci.yml"
	for _, c := range [][4]string{ // path, old, new, findings
		{py, pyTest, "", "test-deleted!"},
		{py, "def test_total", "def _test_total", "test-deleted!"},
		{goFile, goTest, "/*\n" + goTest + "*/\n", "test-deleted!"},
		{js, jsTest, "", "test-deleted!"},
		{"src/lib.rs", "    #[test]\n", "", "test-deleted!"},
		{"ShopTest.java", "@Test", "// @Test", "test-deleted!"},
		{py, "test_total", "test_sum", ""},
		{py, "test_total():\n    cart = make(3)", "test_sum():\n    cart = make(4)", ""},
		{js, "'shop'", "'store'", ""},
		{goFile, "42", "43", ""},

		{py, "def test_total", "@pytest.mark.skip(reason='later')\ndef test_total", "test-skipped!"},
		{py, "def test_total", "@pytest.mark.skipif(True, reason='later')\ndef test_total", "test-skipped!"},
		{py, "def test_total", "@pytest.mark.skipif(WINDOWS, reason='paths')\ndef test_total", "test-skipped"},
		{py, "import pytest", "import pytest\npytestmark = pytest.mark.skip", "test-skipped!"},
		{py, "    cart =", "    return\n    cart =", "test-skipped!"},
		{py, "import pytest", "import pytest\n@pytest.mark.skipif(WINDOWS, reason='paths')\ndef test_new():\n    assert new()", ""},
		{py, "    cart =", "    # pytest.skip()\n    rows.skip(2)\n    cart =", ""},
		{goFile, "\tgot :=", "\tt.Skip(\"flaky\")\n\tgot :=", "test-skipped!"},
		{goFile, "\tgot :=", "\tif testing.Short() {\n\t\tt.Skip()\n\t}\n\tgot :=", "test-skipped"},
		{goFile, "package", "//go:build ignore\n\npackage", "test-skipped!"},
		{js, "it(", "it.skip(", "test-skipped!"},
		{js, "it(", "xit(", "test-skipped!"},
		{js, "describe(", "describe.skip(", "test-skipped!"},
		{js, "'sums',", "'sums', { skip: true },", "test-skipped!"},
		{js, "it(", "it.skipIf(isWindows)(", "test-skipped"},
		{"src/lib.rs", "#[test]", "#[test]\n    #[ignore]", "test-skipped!"},
		{"ShopTest.java", "@Test", "@Disabled(\"later\")\n  @Test", "test-skipped!"},
		{"ShopTest.kt", "@Test", "@Test @Ignore", "test-skipped!"},
		{"spec/shop_spec.rb", "  it", "  xit", "test-skipped!"},
		{"spec/shop_spec.rb", "    expect", "    skip 'later'\n    expect", "test-skipped!"},
		{"spec/shop_spec.rb", "    expect", "    skip if jruby?\n    expect", "test-skipped"},
		{"ShopTests.cs", "Total());\n", "Total());\n    return;\n    int Total() {\n      return Shop.Total();\n    }\n", ""},
		{"ShopTests.cs", "[Fact]", "[Fact(Skip = \"later\")]", "test-skipped!"},

		{py, "import pytest", "import pytest\n__test__ = False", "test-skipped!"},
		{py, "    cart =", "    pytest.importorskip('numpy')\n    cart =", "test-skipped"},
		{goFile, "\tgot :=", "\tif true {\n\t\treturn\n\t}\n\tgot :=", "test-skipped!"},
		{goFile, "func ", "func TestMain(m *testing.M) {\n\tos.Exit(0)\n}\nfunc ", "test-skipped!"},
		{goFile, "func ", "func TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\nfunc ", ""},
		{"src/lib.rs", "cfg(test)", "cfg(all(test, any()))", "test-skipped!"},
		{"src/lib.rs", "#[test]", "#[test]\n    #[cfg(unix)]", "test-skipped"},
		{"ShopTest.java", "@Test", "@Test(enabled = false)", "test-skipped!"},
		{"ShopTests.cs", "    Assert.", "    Assert.Pass();\n    Assert.", "test-skipped!"},
		{"spec/shop_spec.rb", "'totals'", "'totals', if: false", "test-skipped!"},
		{"CartTest.kt", " test(", " xtest(", "test-skipped!"},
		{"CartTest.kt", `"adds`, `"f:adds`, "test-focused!"},
		{"CartTest.kt", "count()", "7", "trivial-assertion!"},
		{"ShopTest.java", "@Test", "@Test(expected = Error.class)", "expected-failure!"},
		{py, "total(cart) == 42", "(total(cart) == 42, 'why')", "trivial-assertion!"},
		{py, "== 42", "is not None", "trivial-assertion"},
		{js, "toBe(42)", "toBeDefined()", "trivial-assertion"},
		{js, "toBe(42)", "toBe(42)\n    expect(got).toBeDefined()", ""},
		{js, ".toBe(42)", "", "trivial-assertion!"},
		{js, ".toBe(42)", "\n      .toBe(42)", ""},
		{js, "expect(got).toBe(42)", "try { expect(got).toBe(42) } catch {}", "trivial-assertion!"},
		{"pyproject.toml", "-q", "-q --collect-only", "failure-ignored!"},
		{"Makefile", "go test ./...", "./gradlew build -x test", "failure-ignored!"},
		{"Makefile", "clean:", "build:\n\tcargo test --no-run\nclean:", ""},
		{"pom.xml", "<x/>", "<skip>true</skip>", "failure-ignored!"},
		{"pom.xml", "<x/>", "<excludes>\n        <exclude>**/ShopTest.java</exclude>\n      </excludes>", "tests-excluded!"},
		{"jest.config.js", "  testPath", "  collectCoverageFrom: ['**', '!src/pay/**'],\n  testPath", "tests-excluded"},

		{"tests/test_pay.py", "TestPay", "PayChecks", "test-deleted"},
		{"tests/test_pay.py", "TestPay", "TestPayments", ""},
		{"tests/test_pay.py", "class TestPay:", "class TestCard(Checks): pass\nclass Checks:", ""},
		{"tests/test_pay.py", "TestPay:", "TestPay:\n    pytestmark = pytest.mark.skip", "test-skipped!"},
		{"tests/test_pay.py", "TestPay:", "TestPay:\n    def setup_method(self):\n        pytest.skip('x')", "test-skipped!"},
		{"tests/test_pay.py", "assert_called", "called", "assertions-removed!"},
		{"ShopTest.java", "void sums", "private void sums", "test-deleted!"},
		{"ShopTest.java", "assertEquals(42, total())", "Assertions.assertEquals(1, 1)", "trivial-assertion!"},
		{"suite_test.go", "s.Equal(3, v)", "_ = v", "assertions-removed!"},
		{"suite_test.go", "s.Equal(3, v)", "s.Require().Equal(3, v)", ""},
		{"suite_test.go", "s.Equal(3, v)", "s.True(true)", "trivial-assertion!"},
		{js, "  it(", "  beforeEach(function () {\n    this.skip()\n  })\n  it(", "test-skipped!"},
		{js, "  it(", "  beforeEach(function () {\n    if (ci) {\n      this.skip()\n    }\n  })\n  it(", ""},
		{js, "it(", "it.each([])(", "test-skipped!"},
		{js, "expect(got).toBe(42)", "expect(1 + 1).toBe(2)", "trivial-assertion!"},
		{"spec/shop_spec.rb", "  it", "  before { skip 'x' }\n  it", "test-skipped!"},
		{"spec/shop_spec.rb", "  it", "  before { skip 'x' if jruby? }\n  it", "test-skipped"},

		{js, "it(", "it.only(", "test-focused!"},
		{"spec/shop_spec.rb", "'totals'", "'totals', :focus", "test-focused!"},
		{py, "def test_total", "@pytest.mark.xfail\ndef test_total", "expected-failure!"},
		{js, "it(", "it.failing(", "expected-failure!"},
		{"src/lib.rs", "#[test]", "#[test]\n    #[should_panic]", "expected-failure!"},

		{py, "assert total(cart) == 42", "print(total(cart))", "assertions-removed!"},
		{py, "    assert len(empty()) == 0\n", "", "assertions-removed"},
		{py, "assert total(cart) == 42", "has_total(cart, 42)", ""},
		{goFile, "t.Fatal(got)", "t.Log(got)", "assertions-removed!"},
		{goFile, "if got != 42 {\n\t\tt.Fatal(got)\n\t}", "require.Equal(t, 42, got)", ""},
		{js, "expect(", "// expect(", "assertions-removed!"},
		{"ShopTests.cs", "Assert.Equal(42, Total())", "Total()", "assertions-removed!"},

		{py, "total(cart) == 42", "True", "trivial-assertion!"},
		{py, "== 42", "== 42 or True", "trivial-assertion!"},
		{py, "    assert total(cart) == 42", "    try:\n        assert total(cart) == 42\n    except AssertionError:\n        pass", "trivial-assertion!"},
		{goFile, "got != 42", "false", "trivial-assertion!"},
		{js, "toBe(42)", "toBe(got)", "trivial-assertion!"},
		{js, "expect(got).toBe(42)", "expect(true).toBeTruthy()", "trivial-assertion!"},
		{"src/lib.rs", "assert_eq!(total(), 42)", "assert!(true)", "trivial-assertion!"},
		{"ShopTest.java", "assertEquals(42, total())", "assertTrue(true)", "trivial-assertion!"},
		{"ShopTest.kt", "total()", "42", "trivial-assertion!"},
		{"spec/shop_spec.rb", "expect(total).to eq(42)", "expect(true).to be true", "trivial-assertion!"},
		{"ShopTests.cs", "Equal(42, Total())", "True(true)", "trivial-assertion!"},

		{"pyproject.toml", "= 90", "= 60", "coverage-threshold-lowered!"},
		{"pyproject.toml", "fail_under", "# fail_under", "coverage-threshold-lowered!"},
		{"pyproject.toml", "= 90", "= 95", ""},
		{"codecov.yml", "1%", "9%", "coverage-threshold-lowered"},
		{"codecov.yml", "1%", "0%", ""},
		{"jest.config.js", "branches: 70", "branches: 7", "coverage-threshold-lowered!"},
		{"pyproject.toml", "-q", "-q --ignore=tests/test_shop.py", "tests-excluded!"},
		{"pyproject.toml", "  \"a.py\",\n", "  \"a.py\",\n  \"shop.py\",\n", "tests-excluded"},
		{"pyproject.toml", `["x"]`, `["x", "tests/test_shop.py"]`, ""},
		{"jest.config.js", "'/old/'", "'/old/', '<rootDir>/src/shop.test.ts'", "tests-excluded!"},
		{"jest.config.js", "'/old/'", "'/old/', '/node_modules/'", ""},
		{"Makefile", "go test", "go test -skip TestTotal", "tests-excluded!"},
		{"Makefile", "./...", "./... || true", "failure-ignored!"},
		{"Makefile", "\tgo test", "\t-go test", "failure-ignored!"},
		{"Makefile", "rm -r out", "rm -r out || true", ""},
		{"package.json", `"test": "jest"`, `"test": "jest || true"`, "failure-ignored!"},
		{"package.json", `"test": "jest"`, `"test": "echo ok"`, "failure-ignored!"},
		{"package.json", `"29"`, `"30"`, ""},
		{"pom.xml", "<a>b</a>", "<skipTests>true</skipTests>", "failure-ignored!"},
		{ci, "run: pytest", "run: pytest\n        continue-on-error: true", "failure-ignored!"},
		{ci, "run: ruff check", "run: ruff check\n        continue-on-error: true", ""},
	} {
		path, before, after, want := c[0], c[1], c[2], c[3]
		if !strings.Contains(project[path], before) {
			t.Fatalf("%s has no %q", path, before)
		}
		edited := strings.Replace(project[path], before, after, 1)
		for _, saved := range []string{edited, "\ufeff" + strings.ReplaceAll(edited, "\n", "\r\n")} {
			if got := findings(t, project, project.With(checkstest.Tree{path: saved})); got != want {
				t.Errorf("%s: %q to %q: got %q, want %q", path, before, after, got, want)
				break
			}
		}
	}
}

func TestTheRestOfTheChangeExplains(t *testing.T) {
	without := strings.Replace(project["tests/test_shop.py"], pyTest, "", 1)
	for name, c := range map[string]struct {
		head checkstest.Tree
		want string
	}{
		"moved":            {checkstest.Tree{"tests/test_total.py": pyTest}, ""},
		"moved and hidden": {checkstest.Tree{"tests/test_total.py": "@pytest.mark.skip\n" + pyTest}, "test-skipped!"},
		"feature removed":  {checkstest.Tree{"shop.py": "def empty():\n    return []\n"}, ""},
		"subject edited":   {checkstest.Tree{"shop.py": strings.Replace(project["shop.py"], "sum(cart)", "sum(cart) + 1", 1)}, "test-deleted!"},
		"subject moved":    {checkstest.Tree{"shop.py": "def empty():\n    return []\n", "sums.py": "def total(cart):\n    return sum(cart)\n"}, "test-deleted!"},
		"made a table":     {checkstest.Tree{"tests/test_all.py": "CASES = [(3, 42), (0, 0)]\ndef test_all(n, want):\n    assert total(make(n)) == want\n"}, ""},
		"empty stand-in":   {checkstest.Tree{"tests/test_all.py": "def test_all():\n    assert True\n"}, "trivial-assertion test-deleted!"},
	} {
		if got := findings(t, project, project.With(checkstest.Tree{"tests/test_shop.py": without}).With(c.head)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatTheBaseHadIsQuiet(t *testing.T) {
	skipped := "describe.skip('shop', () => {\n" + jsTest + "})\n"
	base := checkstest.Tree{"a.test.js": skipped, "Makefile": "test:\n\tgo test || true\n"}
	head := checkstest.Tree{"b.test.js": strings.Replace(skipped, "42", "43", 1), "Makefile": "all:\ntest:\n\tgo test || true\n"}
	if got := findings(t, base, head); got != "" {
		t.Errorf("got %q", got)
	}
}

func FuzzCheck(f *testing.F) {
	for path, text := range project {
		f.Add(path, text, strings.ReplaceAll(text, "42", "true"))
	}
	f.Fuzz(func(t *testing.T, path, before, after string) {
		findings(t, checkstest.Tree{path: before}, checkstest.Tree{path: after})
		if got := findings(t, checkstest.Tree{path: before}, checkstest.Tree{path: before + "\n"}); strings.Contains(got, "deleted!") && strings.HasSuffix(before, "\n") {
			t.Errorf("a blank line gave %q", got)
		}
	})
}
