package checks_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
)

func digest(t interface{ Fatal(...any) }, before, after string) checks.Digest {
	d, err := checkstest.Change(checkstest.Tree{"a": before}, checkstest.Tree{"a": after}).PatchDigest()
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// repetitive draws text whose lines recur, which is what makes a diff ambiguous.
func repetitive() *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "}\n", "\n", " a\n", "a\r\n", "c", "d\n"}), 0, 40),
		func(lines []string) string { return strings.Join(lines, "") })
}

func rebuild(e *checks.Edit) string {
	var lines []string
	at := 0
	for _, h := range e.Hunks {
		lines, at = slices.Concat(lines, e.Old[at:h.OldStart], e.New[h.NewStart:h.NewEnd]), h.OldEnd
	}
	return strings.Join(append(lines, e.Old[at:]...), "")
}

func FuzzHunksRebuildTheNewText(f *testing.F) {
	f.Add("a\nb\nc\n", "a\nc\nb")
	f.Add("}\n}\n\n}\n", "\n}\n\n\n}\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		if got := rebuild(checks.Diff(before, after)); got != after {
			t.Errorf("got %q", got)
		}
	})
}

func TestNoTwoResultsShareADigest(t *testing.T) {
	checkstest.Property(t, func(t *rapid.T) {
		base, one := repetitive().Draw(t, "base"), repetitive().Draw(t, "one")
		if rebuild(checks.Diff(base, one)) != one {
			t.Fatal("the hunks do not give the new text")
		}
		at := rapid.IntRange(0, len(one)).Draw(t, "at")
		other := one[:at] + rapid.SampledFrom([]string{" ", "\n", "\r", "a\n", "\x00", "\xef\xbb\xbf"}).Draw(t, "edit") + one[at:]
		if digest(t, base, one) == digest(t, base, other) {
			t.Fatal("an edit left the digest alone")
		}
	})
}

func TestTheSameInsertionElsewhereIsAnotherChange(t *testing.T) {
	const block = "1\n2\n3\n4\n5\n6\n"
	insert := strings.Replace(block, "3\n", "3\nallow()\n", 1)
	if digest(t, block+"x\n"+block, insert+"x\n"+block) == digest(t, block+"x\n"+block, block+"x\n"+insert) {
		t.Error("two places with equal context share a digest")
	}
}

func TestDigestSurvivesChangesOutsideTheContext(t *testing.T) {
	var lines []string
	for i := range 30 {
		lines = append(lines, fmt.Sprintf("line %d\n", i))
	}
	checkstest.Property(t, func(t *rapid.T) {
		from := rapid.IntRange(5, 20).Draw(t, "from")
		to := from + rapid.IntRange(0, 4).Draw(t, "removed")
		before := strings.Join(lines, "")
		after := strings.Join(lines[:from], "") + repetitive().Draw(t, "added") + "new\n" + strings.Join(lines[to:], "")
		mark := rapid.SampledFrom([]string{"", "\xef\xbb\xbf"}).Draw(t, "mark")
		above, below := repetitive().Draw(t, "above")+"\n", repetitive().Draw(t, "below")
		if digest(t, mark+before, mark+after) != digest(t, mark+above+before+below, mark+above+after+below) {
			t.Fatal("a rebase changed the digest")
		}
	})
}

// Signed evidence holds these digests, so they can never change.
func TestDigestsAreAStoredFormat(t *testing.T) {
	change := checkstest.Change(
		checkstest.Tree{"edited": "a\nb\n}\n\nc\n}\n\nd\ne\nf\ng\n}\n", "gone": "x\n", "binary": "\x00a"},
		checkstest.Tree{"edited": "a\n}\n\nb\n}\n\nc\n}\n\nd\nf\ne\ng\n}", "new": "y\n", "binary": "\x00b", "link": checkstest.Symlink("new")})
	const want = "8da78455324c28faf7ac3e93c3e2b427e7e950bd758ea59b9a0dda385bc20b1c"
	if got, err := change.PatchDigest(); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAFileOfFewDistinctLinesIsStillBound(t *testing.T) {
	// Thousands of hunks, each with a context that stands in thousands of places.
	labels := func(last string) string {
		var b strings.Builder
		for i := range 5000 {
			mark := "0\n"
			if i == 4999 {
				mark = last
			} else if last != "" {
				mark = "1\n"
			}
			fmt.Fprintf(&b, "block %d\n0\n0\n0\n0\n%s0\n0\n0\n0\n", i, mark)
		}
		return b.String()
	}
	if before := labels(""); digest(t, before, labels("1\n")) == digest(t, before, labels("2\n")) {
		t.Error("an edit past the budget kept the digest")
	}
}
