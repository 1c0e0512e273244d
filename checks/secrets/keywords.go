package secrets

import (
	"encoding/binary"
	"sync"
)

// keywordTable finds some 600 keywords, in any case, in one pass. It knows four
// bytes of each: three choose a slot and the fourth a bit in it. Unlike an
// automaton it is built in microseconds, and no step waits for the one before.
type keywordTable struct {
	bits     [1 << slotBits]uint16
	first    [1 << slotBits]uint16 // a slot's first keyword; 0 for none
	keywords []keyword
}

type keyword struct {
	text   string
	gram   uint32 // the bytes in the table, folded
	mask   uint32 // which of them count
	offset uint8  // where in text they are
	next   uint16 // the slot's next keyword
	owner  uint16 // a position in tokenRules, or past their end in detectors
}

const (
	slotBits = 13
	foldCase = 0x20202020
)

// fold returns a copy of text in which capitals are small letters, and some punctuation is confused.
func fold(text []byte) []byte {
	folded := make([]byte, len(text))
	i := 0
	for ; i+8 <= len(text); i += 8 {
		binary.LittleEndian.PutUint64(folded[i:], binary.LittleEndian.Uint64(text[i:])|foldCase<<32|foldCase)
	}
	for ; i < len(text); i++ {
		folded[i] = text[i] | 0x20
	}
	return folded
}

// slot hashes the low three bytes of gram.
func slot(gram uint32) uint32 { return gram * (0x9E3779 << 8) >> (32 - slotBits) }

var keywords = sync.OnceValue(func() *keywordTable {
	t := &keywordTable{keywords: make([]keyword, 1, 640)}
	for i := range tokenRules {
		t.add(i, tokenRules[i].keywords)
	}
	for i, d := range detectors {
		t.add(len(tokenRules)+i, d.keywords)
	}
	return t
})

func (t *keywordTable) add(owner int, words []string) {
	for _, word := range words {
		k := keyword{text: word, offset: rarestGram(word), owner: uint16(owner), mask: 1<<32 - 1}
		var gram [4]byte
		copy(gram[:], word[k.offset:])
		k.gram = binary.LittleEndian.Uint32(gram[:]) | foldCase
		bits := uint16(1) << (k.gram >> 24 & 15)
		if len(word) == 3 {
			k.mask, bits = 1<<24-1, 1<<16-1
		}
		s := slot(k.gram)
		t.bits[s] |= bits
		k.next, t.first[s] = t.first[s], uint16(len(t.keywords))
		t.keywords = append(t.keywords, k)
	}
}

// rarestGram returns the offset of the four bytes of word that are least like English.
func rarestGram(word string) uint8 {
	// How common each letter is, from a to z.
	const commonness = "83569444812657861888533231"
	best, least := 0, 1<<30
	for i := 0; i+4 <= len(word); i++ {
		sum := 0
		for _, c := range []byte(word[i : i+4]) {
			if isLower(c) {
				sum += int(commonness[c-'a'] - '0')
			} else {
				sum += 3
			}
		}
		if sum < least {
			best, least = i, sum
		}
	}
	return uint8(best)
}

// each calls found with the start of every keyword in text.
func (t *keywordTable) each(text []byte, found func(k *keyword, at int)) {
	check := func(i int, gram uint32) {
		for n := t.first[slot(gram)]; n != 0; n = t.keywords[n].next {
			if k := &t.keywords[n]; (k.gram^gram)&k.mask == 0 && standsAt(text, i-int(k.offset), k.text) {
				found(k, i-int(k.offset))
			}
		}
	}
	i := t.skip(text, 0)
	for ; i+4 <= len(text); i = t.skip(text, i+1) {
		check(i, binary.LittleEndian.Uint32(text[i:])|foldCase)
	}
	if i+3 == len(text) {
		check(i, uint32(text[i])|uint32(text[i+1])<<8|uint32(text[i+2])<<16|foldCase)
	}
}

// skip returns the first position from i on that may be a keyword's, or one of the last few.
// Nearly all of a scan's time is spent here.
func (t *keywordTable) skip(text []byte, i int) int {
	bits := &t.bits
	may := func(w []byte) bool {
		gram := binary.LittleEndian.Uint32(w) | foldCase
		return uint32(bits[slot(gram)])&(1<<(gram>>24&15)) != 0
	}
	for ; i+11 <= len(text); i += 8 {
		switch w := text[i : i+11 : i+11]; {
		case may(w):
			return i
		case may(w[1:]):
			return i + 1
		case may(w[2:]):
			return i + 2
		case may(w[3:]):
			return i + 3
		case may(w[4:]):
			return i + 4
		case may(w[5:]):
			return i + 5
		case may(w[6:]):
			return i + 6
		case may(w[7:]):
			return i + 7
		}
	}
	return i
}
