package secrets

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	resyntax "regexp/syntax"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ownproof/ownproof/checks/checkstest"
)

// instance writes a random ASCII text that fits re, leaving aside its word boundaries.
func instance(b *strings.Builder, re *resyntax.Regexp, rng *rand.Rand) {
	least, most := 1, 1
	switch re.Op {
	case resyntax.OpLiteral:
		b.WriteString(string(re.Rune))
	case resyntax.OpAnyChar, resyntax.OpAnyCharNotNL:
		b.WriteByte(" _.x"[rng.IntN(4)])
	case resyntax.OpCharClass:
		var members []byte
		for i := 0; i < len(re.Rune); i += 2 {
			for c := re.Rune[i]; c <= min(re.Rune[i+1], 126); c++ {
				members = append(members, byte(c))
			}
		}
		b.WriteByte(members[rng.IntN(len(members))])
	case resyntax.OpAlternate:
		instance(b, re.Sub[rng.IntN(len(re.Sub))], rng)
		return
	case resyntax.OpQuest:
		least = 0
	case resyntax.OpStar:
		least, most = 0, 3
	case resyntax.OpPlus:
		most = 20
	case resyntax.OpRepeat:
		if least, most = re.Min, re.Max; most < 0 {
			most = least + 500
		}
	}
	for range least + rng.IntN(most-least+1) {
		for _, sub := range re.Sub {
			instance(b, sub, rng)
		}
	}
}

// The plain way runs a pattern over the whole text. The index must lose nothing against it.
func TestFastPathFindsWhatThePlainPatternsFind(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	filler := func() string { return strings.Repeat("some text, (and) more\n", rng.IntN(25)) }
	for n := range tokenRules {
		r, found := &tokenRules[n], 0
		re, err := resyntax.Parse(r.regex.String(), resyntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		for try := 0; try < 6 || found == 0 && try < 100; try++ {
			var b strings.Builder
			if r.apart {
				b.WriteString(r.keywords[rng.IntN(len(r.keywords))] + "\n")
			}
			for range 2 {
				b.WriteString(filler())
				instance(&b, re, rng)
				b.WriteString("\n")
			}
			text, file := []byte(b.String()+filler()), newFileKind("a.php")
			plain := &pass{text: text, file: file}
			for _, m := range r.regex.pattern().FindAllSubmatchIndex(text, -1) {
				start, end := secretIn(m, r.group)
				plain.token(n, start, end, [2]int{m[0], m[1]})
			}
			fast := gather(text, file, 0)
			for _, want := range plain.hits {
				found++
				if !slices.ContainsFunc(fast, func(h hit) bool { return h.rule == want.rule && h.start == want.start && h.end == want.end }) {
					t.Errorf("%s: missed %q", r.name, text[want.match[0]:want.match[1]])
				}
			}
		}
		if found == 0 {
			t.Errorf("%s: no instance of its pattern is reported", r.name)
		}
	}
}

func TestKeywordTableFindsEveryOccurrence(t *testing.T) {
	table := keywords()
	word := rapid.Map(rapid.SampledFrom(table.keywords), func(k keyword) string { return k.text })
	part := rapid.OneOf(word, rapid.Map(word, strings.ToUpper), rapid.StringN(0, 9, 9))
	checkstest.Property(t, func(t *rapid.T) {
		text := []byte(strings.Join(rapid.SliceOfN(part, 0, 8).Draw(t, "parts"), ""))
		var got, want []string
		table.each(text, func(k *keyword, at int) { got = append(got, fmt.Sprint(at, k.text, k.owner)) })
		for _, k := range table.keywords[1:] {
			for at := range text {
				if standsAt(text, at, k.text) {
					want = append(want, fmt.Sprint(at, k.text, k.owner))
				}
			}
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestPiecesLoseNothingAtTheirEdges(t *testing.T) {
	secrets := fill("t = «g»\n" + begin + "\n«k»\n" + finish + "\napi_key = '«a32»'\n")
	for _, edge := range []int{pieceSize - overlap, pieceSize, 2*pieceSize - 3*overlap} {
		for before := 0; before <= len(secrets); before += 23 {
			lines := (edge - before) / 64
			padding := strings.Repeat(strings.Repeat(" ", 63)+"\n", lines) + strings.Repeat(" ", (edge-before)%64)
			got := scanFile(t, "a.py", padding+secrets+strings.Repeat(" ", 2*overlap))
			if names(got) != "github-pat private-key assigned-secret?" || got[0].Line != lines+1 || got[2].Line != lines+7 {
				t.Fatalf("%d bytes before %d: got %+v", before, edge, got)
			}
		}
	}
}

// Comparing a version with a clean one must give what scanning it alone gives.
func TestComparingVersionsLosesNothing(t *testing.T) {
	// Each of these is half of a secret, or a whole one, or nothing.
	lines := strings.Split(fill("twilio\nSK«h32»\nkind: Secret\ndata:\n  db: «a24»\n- name: DB_PASSWORD\n  value: «p»\n"+
		begin+"\n«a64»\n«g»\n\nplain"), "\n")
	checkstest.Property(t, func(r *rapid.T) {
		file := make([]string, 400)
		for i := range file {
			file[i] = fmt.Sprintf("# line %d of a file that is long enough to compare", i%150)
		}
		s, clean := &Scanner{}, &cleanVersion{}
		for range 8 {
			at := rapid.OneOf(rapid.IntRange(0, len(file)-3), rapid.IntRange(200, 202)).Draw(r, "at")
			file = slices.Replace(file, at, at+rapid.IntRange(0, 2).Draw(r, "cut"), rapid.SliceOfN(rapid.SampledFrom(lines), 0, 2).Draw(r, "new")...)
			var compared, alone blob
			s.scanWhole(&compared, []byte(strings.Join(file, "\n")), newFileKind("a.yml"), clean)
			s.scanWhole(&alone, []byte(strings.Join(file, "\n")), newFileKind("a.yml"), nil)
			if !reflect.DeepEqual(compared, alone) {
				r.Fatalf("compared %+v, alone %+v", compared, alone)
			}
		}
	})
}

// Real tokens are random, and the tests for placeholders must not mistake one in thousands for words.
func TestRandomTokensAreNotTakenForPlaceholders(t *testing.T) {
	const tries = 2000
	for prefix, body := range map[string]func(uint64) string{
		"AKIA":   func(seed uint64) string { return random(seed, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 16) },
		"glpat-": func(seed uint64) string { return random(seed, base62+"-_", 20) },
		"hf_":    func(seed uint64) string { return random(seed, base62[10:], 34) },
		"shpat_": func(seed uint64) string { return random(seed, "0123456789abcdef", 32) },
	} {
		missed := 0
		for seed := range uint64(tries) {
			if !Contains(prefix + body(seed)) {
				missed++
			}
		}
		if missed > 1 {
			t.Errorf("%s: %d of %d are missed", prefix, missed, tries)
		}
	}
}

func FuzzFind(f *testing.F) {
	for i, seed := range []string{
		"password: «p»", "<a key=\"pwd\" value='«p»'/>", begin + "\n«k»", "a://u:«p»@h.io", "curl -u a:«p»", "kind: Secret\ndata:\n a: «a20»",
		utf16(githubToken(1), true), encode(githubToken(1)), "define('SECRET', \"«a32»\")", "login('a', 'b')", "$2y$«a30»", "a:b:c:d:«p»",
		"pwd:\n default: «p»", "", "", "a,password\nb,«p»",
	} {
		f.Add([]byte(fill(seed)), uint8(i))
	}
	paths := []string{"", "a.go", "a.yml", ".netrc", ".pgpass", "a.key", "a.md", "a.csv"}
	f.Fuzz(func(t *testing.T, text []byte, path uint8) {
		before := bytes.Clone(text)
		hits := find(text, newFileKind(paths[int(path)%len(paths)]))
		for i, h := range hits {
			if h.start > h.end || h.end > len(text) || i > 0 && h.start < hits[i-1].end && h.start != hits[i-1].start {
				t.Fatalf("hit %d of %+v is out of place", i, hits)
			}
			excerpt(text, hits, i)
		}
		if !bytes.Equal(before, text) {
			t.Fatal("the text was changed")
		}
	})
}

func BenchmarkRedact(b *testing.B) {
	for b.Loop() {
		Redact("git commit -m 'Refresh the token when the password changes' --author me")
	}
}
