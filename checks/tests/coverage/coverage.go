// Package coverage reads which lines ran from Go cover profiles, LCOV, Cobertura,
// JaCoCo, Clover, Istanbul and coverage.py reports, and maps their paths to a repository's.
package coverage

import (
	"bytes"
	"fmt"
	"iter"
	"math/bits"
	"strconv"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests/stream"
)

// Format names a kind of report.
type Format string

// The formats.
const (
	GoProfile  Format = "coverprofile"
	LCOV       Format = "lcov"
	Cobertura  Format = "cobertura"
	JaCoCo     Format = "jacoco"
	Clover     Format = "clover"
	Istanbul   Format = "istanbul"
	CoveragePy Format = "coveragepy"
)

// Limits on one report, which bound its memory.
const (
	maxLine   = 2_000_000
	maxMemory = 96 << 20
	fileCost  = 120 // bytes, besides the path and the lines
)

// Report is one coverage report.
type Report struct {
	Format Format
	Roots  []string          // the folders that it says its paths start from
	Files  map[string]*Lines // by their paths as written
	memory int
}

// Lines holds two bits for each line of a file. A line ran if any record for it has a hit.
type Lines struct{ words []word }

type word struct{ coverable, ran uint64 }

// Read reads a report. It gives [stream.ErrFormat], having consumed nothing, for what is not a coverage report.
func Read(r *stream.Reader) (*Report, error) {
	report := &Report{Files: map[string]*Lines{}}
	read := report.readerFor(r)
	if read == nil {
		return nil, stream.ErrFormat
	}
	return report, read(r)
}

// Recognises reports whether r is in one of the formats. It consumes nothing.
func Recognises(r *stream.Reader) bool { return new(Report).readerFor(r) != nil }

func (c *Report) readerFor(r *stream.Reader) func(*stream.Reader) error {
	starts := func(prefix string) bool { return bytes.HasPrefix(r.Head, []byte(prefix)) }
	has := func(part string) bool { return bytes.Contains(r.Head, []byte(part)) }
	switch root := r.Root(); {
	case root == "report":
		return c.readJaCoCo
	case root == "coverage" && has("<project"):
		return c.readClover
	case root == "coverage":
		return c.readCobertura
	case starts("mode: "):
		return c.readGoProfile
	case starts("{") && has(`"meta"`) && has(`"files"`) && !has(`"statementMap"`), starts("{") && has(`"executed_lines"`):
		return c.readCoveragePy
	case starts("{") && has(`"statementMap"`), string(r.Head) == "{}":
		return c.readIstanbul
	case starts("TN:"), starts("SF:"), root == "" && has("\nSF:"):
		return c.readLCOV
	}
	return nil
}

// Totals counts the lines that ran, those that could, and the files that have any.
func (c *Report) Totals() (covered, coverable, files int) {
	for _, lines := range c.Files {
		for _, w := range lines.words {
			covered += bits.OnesCount64(w.ran)
			coverable += bits.OnesCount64(w.coverable)
		}
		if len(lines.words) > 0 {
			files++
		}
	}
	return covered, coverable, files
}

func (c *Report) file(path string) *Lines {
	lines := c.Files[path]
	if lines == nil {
		lines = &Lines{}
		c.Files[path] = lines
		c.memory += fileCost + len(path)
	}
	return lines
}

// mark records the lines from first to last. Generated code is often put on line 0, which is dropped.
func (c *Report) mark(lines *Lines, first, last int, ran bool) error {
	if first = max(first, 1); last > maxLine {
		return fmt.Errorf("line number %d is %w of %d", last, checks.ErrTooLarge, maxLine)
	} else if last < first {
		return nil
	}
	before := cap(lines.words)
	lines.grow(last/64 + 1)
	c.memory += 16 * (cap(lines.words) - before)
	for i := first / 64; i <= last/64; i++ {
		mask := ^uint64(0) << max(first-64*i, 0) & (^uint64(0) >> max(64*i+63-last, 0))
		lines.words[i].coverable |= mask
		if ran {
			lines.words[i].ran |= mask
		}
	}
	return c.checkMemory()
}

func (c *Report) checkMemory() error {
	if c.memory > maxMemory {
		return fmt.Errorf("the report's table of files and lines is %w of %d MB", checks.ErrTooLarge, maxMemory>>20)
	}
	return nil
}

// markText is mark for one line, given as text. Hit counts can overflow any integer, or be fractions.
func (c *Report) markText(lines *Lines, number, hits []byte) error {
	line, err := strconv.Atoi(string(bytes.TrimSpace(number)))
	if err != nil {
		return fmt.Errorf("%.20q is not a line number", number)
	}
	count, err := strconv.ParseFloat(string(bytes.TrimSpace(hits)), 64)
	if err != nil {
		return fmt.Errorf("%.20q is not a count of hits", hits)
	}
	return c.mark(lines, line, line, count > 0)
}

func (l *Lines) grow(words int) {
	if words > len(l.words) {
		l.words = append(l.words, make([]word, words-len(l.words))...)
	}
}

// Add joins other to l.
func (l *Lines) Add(other *Lines) {
	l.grow(len(other.words))
	for i, w := range other.words {
		l.words[i].coverable |= w.coverable
		l.words[i].ran |= w.ran
	}
}

// All yields each line that could run, in order, and whether it did.
func (l *Lines) All() iter.Seq2[int, bool] {
	return func(yield func(int, bool) bool) {
		for i, w := range l.words {
			for rest := w.coverable; rest != 0; rest &= rest - 1 {
				bit := bits.TrailingZeros64(rest)
				if !yield(64*i+bit, w.ran>>bit&1 == 1) {
					return
				}
			}
		}
	}
}

// Last is the highest line that could run, or 0.
func (l *Lines) Last() int {
	if len(l.words) == 0 {
		return 0
	}
	return 64*len(l.words) - 1 - bits.LeadingZeros64(l.words[len(l.words)-1].coverable)
}
