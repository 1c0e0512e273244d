// Package wordlist searches tables that are written as strings, so that nothing has to be built at start-up.
package wordlist

import "strings"

// Has reports whether word is one of the words in list, which spaces separate.
func Has(list, word string) bool {
	for at := 0; word != ""; at++ {
		i := strings.Index(list[at:], word)
		if i < 0 {
			return false
		}
		at += i
		if end := at + len(word); (at == 0 || list[at-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return !strings.Contains(word, " ")
		}
	}
	return false
}
