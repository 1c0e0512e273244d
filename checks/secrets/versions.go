package secrets

import (
	"bytes"
	"slices"
)

// cleanVersion is another version of the file being scanned, in which nothing was
// found. Comparing is many times faster than scanning, so in a long history only
// the lines that it lacks are scanned. The zero value holds no version.
type cleanVersion struct {
	text  []byte
	armed []int // at least the rules that its keywords arm
}

const (
	// minCompared is the size below which comparing saves nothing.
	minCompared = 8 << 10
	// changeMargin is how much unchanged text is scanned beside a change: as far as a name or a header can be from its secret.
	changeMargin = 1100
)

func (v *cleanVersion) set(text []byte, armed []int) {
	if v != nil && len(text) >= minCompared {
		v.text, v.armed = append(v.text[:0], text...), armed
	}
}

// vouchesFor reports whether text is certainly clean too. If not, it has to be scanned whole.
func (v *cleanVersion) vouchesFor(text []byte, file *fileKind) bool {
	if v == nil || len(v.text) == 0 || len(text) < minCompared {
		return false
	}
	whole := &pass{text: text, file: file}
	if whole.wholeFile(); len(whole.hits) > 0 {
		return false
	}
	for _, part := range changedParts(v.text, text) {
		p := &pass{text: text[part[0]:part[1]], file: file, armed: slices.Clip(v.armed)}
		if p.run(); len(p.hits) > 0 || len(p.armed) > len(v.armed) {
			return false
		}
	}
	return true
}

// changedParts returns stretches of whole lines, in order, that cover with a
// margin each place where after stops following before.
func changedParts(before, after []byte) [][2]int {
	var parts [][2]int
	for i, j := 0, 0; ; {
		n := commonPrefix(after[i:], before[j:])
		if i, j = i+n, j+n; i == len(after) && j == len(before) {
			return parts
		}
		start := max(i-changeMargin, 0)
		i, j = rejoin(before, after, i, j)
		end := min(i+changeMargin, len(after))
		if last := len(parts) - 1; last >= 0 && start <= parts[last][1] {
			if end <= parts[last][1] {
				continue
			}
			start, parts = parts[last][0], parts[:last]
		} else {
			start = bytes.LastIndexByte(after[:start], '\n') + 1
		}
		if n := bytes.IndexByte(after[end:], '\n'); n >= 0 {
			parts = append(parts, [2]int{start, end + n + 1})
		} else {
			return append(parts, [2]int{start, len(after)})
		}
	}
}

// rejoin finds places, from i in after and near j in before, where the two agree again; failing that, their ends.
func rejoin(before, after []byte, i, j int) (int, int) {
	const probe, near = 60, 1 << 10
	for step := 0; i+step+probe <= len(after); step = 2*step + probe {
		from := max(j-probe, 0)
		if n := bytes.Index(around(before, from, j+near+4*step), after[i+step:i+step+probe]); n >= 0 {
			return i + step, from + n
		}
	}
	return len(after), len(before)
}

func commonPrefix(a, b []byte) int {
	const block = 256
	n, limit := 0, min(len(a), len(b))
	for n+block <= limit && bytes.Equal(a[n:n+block], b[n:n+block]) {
		n += block
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}
