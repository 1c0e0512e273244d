package source_test

import (
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks/source"
)

func TestTests(t *testing.T) {
	for _, c := range []struct {
		language   source.Language
		text, want string
	}{
		{source.Go, "func TestMain(m *M) {}\nfunc TestA(t *T) {\n}\nfunc (s *S) TestB() {}\nfunc helper() {}\n// func TestC() {}", "TestA;TestB"},
		{source.Python, "@pytest.fixture\ndef test_data(): pass\nclass TestA:\n  def test_b(self):\n    def test_inner(): pass\nasync def test_c(): pass", "TestA/test_b;test_c"},
		{source.TypeScript, "describe('a', () => {\n it.skipIf(x)('b', () => {\n test.skip(y, 'why')\n })\n test.each([1])('c %d', () => {})\n})\nit.each`\n${1}\n`('d', f)", "a/b;a/c %d;d"},
		{source.Rust, "#[cfg(test)]\nmod tests {\n #[tokio::test]\n async fn a() {\n }\n fn helper() {}\n}", "tests/a"},
		{source.Java, "class A {\n @Test\n void b() {\n }\n @Test public void c() { }\n void d() {}\n}", "A/b;A/c"},
		{source.Kotlin, "class A {\n @Test\n fun `does b`() {\n }\n}", "A/does b"},
		{source.Ruby, "RSpec.describe A do\n  it 'b' do\n    c\n  end\nend\nclass D\n  def test_e\n    f\n  end\nend", "A/b;D/test_e"},
		{source.CSharp, "class A\n{\n [Theory]\n [InlineData(1)]\n public void B(int c)\n {\n }\n}", "A/B"},
	} {
		var got []string
		tests := source.Parse(c.language, c.text).Tests()
		for i, test := range tests {
			if !test.Group {
				got = append(got, strings.Join(source.FullName(tests, i), "/"))
			}
		}
		if strings.Join(got, ";") != c.want {
			t.Errorf("%s: got %q, want %s", c.language, got, c.want)
		}
	}
}
