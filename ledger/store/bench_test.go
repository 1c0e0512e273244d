package store

import (
	"fmt"
	"testing"
)

// BenchmarkLedger compares an empty ledger with a full one. Appends include their share of the folds.
func BenchmarkLedger(b *testing.B) {
	for _, size := range []int{0, Retained} {
		l := At(b.TempDir())
		for range size / 1000 {
			must(b, l.Update(func(tx *Tx) (err error) {
				for i := 0; i < 1000 && err == nil; i++ {
					_, err = tx.Append(Entry{Kind: KindAction, Body: note{i, fmt.Sprintf("%400d", i)}})
				}
				return err
			}))
		}
		_, err := l.Append(Entry{Kind: KindTest})
		must(b, err)
		b.Run(fmt.Sprint("append/", size), func(b *testing.B) {
			for b.Loop() {
				_, err := l.Append(Entry{Kind: KindAction, Body: note{0, fmt.Sprintf("%400d", 0)}})
				must(b, err)
			}
		})
		b.Run(fmt.Sprint("newest/", size), func(b *testing.B) {
			for b.Loop() {
				_, err := l.Newest(KindTest, 10)
				must(b, err)
			}
		})
	}
}
