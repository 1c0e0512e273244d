package secrets

import (
	"encoding/base64"
	"hash/crc32"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
)

const base62 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

// random returns the same n characters for the same seed.
func random(seed uint64, alphabet string, n int) string {
	rng, out := rand.New(rand.NewPCG(seed, uint64(n))), make([]byte, n)
	for i := range out {
		out[i] = alphabet[rng.IntN(len(alphabet))]
	}
	return string(out)
}

// githubToken returns a token with a true checksum.
func githubToken(seed uint64) string {
	body := random(seed, base62, 30)
	sum, check := crc32.ChecksumIEEE([]byte(body)), make([]byte, 6)
	for i := range check {
		check[5-i], sum = base62[sum%62], sum/62
	}
	return "ghp_" + body + string(check)
}

func encode(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

var slots = regexp.MustCompile(`«(\w)(\d*)»`)

// fill puts made-up values into a text, so that this repository holds none: «a32» is
// 32 letters and digits, «h32» hex, «d9» digits, «u16» base 32, «g» a GitHub token, «k» the
// body of a key, «p» a password that a person chose, and «w» a mere word.
func fill(template string) string {
	return slots.ReplaceAllStringFunc(template, func(slot string) string {
		m := slots.FindStringSubmatch(slot)
		n, _ := strconv.Atoi(m[2])
		switch m[1] {
		case "a":
			return random(1, base62, n)
		case "h":
			return random(2, "0123456789abcdef", n)
		case "d":
			return random(8, "0123456789", n)
		case "u":
			return random(3, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", n)
		case "g":
			return githubToken(4)
		case "k":
			return random(5, base62+"+/", 64) + "\n" + random(6, base62+"+/", 64) + "\n" + random(7, base62, 10) + "=="
		case "p":
			return "Harbour" + "!1987"
		}
		return "marma" + "lade"
	})
}

func check(t testing.TB, gitleaks string, change *checks.Change) checks.Result {
	t.Helper()
	s, err := New(DefaultSettings(), []byte(gitleaks))
	if err != nil {
		t.Fatal(err)
	}
	result, err := s.Check(change)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func scanFile(t testing.TB, path, content string) []checks.Finding {
	t.Helper()
	return check(t, "", checkstest.Change(nil, checkstest.Tree{path: content})).Findings
}

// names lists the findings' rules, with "?" after a doubtful one.
func names(findings []checks.Finding) string {
	var list []string
	for _, f := range findings {
		if f.Serious {
			list = append(list, f.Name)
		} else {
			list = append(list, f.Name+"?")
		}
	}
	return strings.Join(list, " ")
}
