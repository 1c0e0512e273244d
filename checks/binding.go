package checks

import (
	"slices"
	"strconv"
	"strings"
)

// Digest binds evidence to this file's change: its path, its modes, its exact
// hunks with their context, and which occurrence of that context they match.
// It survives a rebase that leaves the context alone. Where there are no text
// hunks it covers the blob ids.
func (f *File) Digest() (Digest, error) { return f.digest() }

// PatchDigest is the digest over all the files' digests.
func (c *Change) PatchDigest() (Digest, error) {
	c.computePatchDigest.Do(func() { c.patchDigest, c.patchDigestErr = DigestFiles(c.Files) })
	return c.patchDigest, c.patchDigestErr
}

// DigestFiles is the patch digest of some of a change's files, given in the change's order.
func DigestFiles(files []*File) (Digest, error) {
	parts := make([]string, len(files)+1)
	parts[0] = "patch/v1"
	err := Each(len(files), func(i int) error {
		digest, err := files[i].Digest()
		parts[i+1] = string(digest)
		return err
	})
	return Sum(parts...), err
}

const contextLines = 3

// maxComparisons keeps the time linear for a file of many hunks and few distinct lines.
const maxComparisons = 1 << 23

func (f *File) computeDigest() (Digest, error) {
	parts := []string{"file/v1", f.Path, strconv.Itoa(int(f.Old.Mode)), strconv.Itoa(int(f.New.Mode))}
	blobs := []string{"blobs", string(f.Old.ID), string(f.New.ID)}
	if !f.Old.HasContent() || !f.New.HasContent() {
		// One side is all there is to the change, and its id says it exactly.
		return Sum(append(parts, blobs...)...), nil
	}
	edit, err := f.Edit()
	if err != nil {
		return "", err
	}
	if len(edit.Hunks) == 0 {
		return Sum(append(parts, blobs...)...), nil
	}
	if !edit.verbatim {
		before, after, err := f.readBoth(f.base, f.head)
		if err != nil {
			return "", err
		}
		edit = Diff(string(before), string(after))
	}
	places := contextIndex(edit)
	budget := maxComparisons
	for _, h := range edit.Hunks {
		from, to := contextOf(edit, h)
		parts = append(parts, "hunk", places.occurrence(edit.Old, from, to, &budget),
			strings.Join(edit.Old[from:h.OldStart], ""), strings.Join(edit.Old[h.OldStart:h.OldEnd], ""),
			strings.Join(edit.New[h.NewStart:h.NewEnd], ""), strings.Join(edit.Old[h.OldEnd:to], ""))
	}
	return Sum(parts...), nil
}

func contextOf(edit *Edit, h Hunk) (from, to int) {
	return max(h.OldStart-contextLines, 0), min(h.OldEnd+contextLines, len(edit.Old))
}

// lineIndex lists where lines occur, in order.
type lineIndex map[string][]int

// contextIndex indexes the old lines that stand in or beside a hunk.
func contextIndex(edit *Edit) lineIndex {
	places := lineIndex{}
	for _, h := range edit.Hunks {
		from, to := contextOf(edit, h)
		for _, line := range edit.Old[from:to] {
			places[line] = nil
		}
	}
	for i, line := range edit.Old {
		if at, wanted := places[line]; wanted {
			places[line] = append(at, i)
		}
	}
	return places
}

// occurrence counts the earlier places at which lines[from:to] also stands.
// Once the budget is spent it gives the line number, which binds more tightly.
func (places lineIndex) occurrence(lines []string, from, to int, budget *int) string {
	if from == to {
		return "0"
	}
	rarest := from
	for i := from; i < to; i++ {
		if len(places[lines[i]]) < len(places[lines[rarest]]) {
			rarest = i
		}
	}
	if *budget -= len(places[lines[rarest]]) * (to - from); *budget < 0 {
		return "line " + strconv.Itoa(from)
	}
	count := 0
	for _, at := range places[lines[rarest]] {
		start := at - (rarest - from)
		if start >= 0 && start < from && slices.Equal(lines[start:start+to-from], lines[from:to]) {
			count++
		}
	}
	return strconv.Itoa(count)
}
