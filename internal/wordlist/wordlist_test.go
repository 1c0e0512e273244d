package wordlist

import (
	"slices"
	"strings"
	"testing"
)

func FuzzHas(f *testing.F) {
	for _, word := range []string{"", "a", "ab", "b", "c", "ab b", "abc"} {
		f.Add("ab b abc", word)
		f.Add(" abc  ab ", word)
	}
	f.Fuzz(func(t *testing.T, list, word string) {
		if want := word != "" && slices.Contains(strings.Split(list, " "), word); Has(list, word) != want {
			t.Errorf("%q in %q: want %v", word, list, want)
		}
	})
}
