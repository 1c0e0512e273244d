package tests

import (
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/ownproof/ownproof/checks"
)

// PatchCoverage tells which of the changed lines ran in the runs that these receipts of this change record.
// It is nil if none has usable coverage.
func (s Settings) PatchCoverage(change *checks.Change, receipts []checks.TestReceipt) (*checks.PatchCoverage, error) {
	var suites []standing
	for _, suite := range s.judged(change) {
		for i, r := range receipts {
			if r.Suite == suite.Name && r.CoverageState == checks.CoverageRead {
				suites = append(suites, standing{scope: s.Scope(suite), receipt: &receipts[i]})
			}
		}
	}
	if len(suites) == 0 {
		return nil, nil
	}
	patch, err := patchCoverage(change, suites)
	if err == nil {
		patch.Minimum = s.MinPatchCoverage
	}
	return patch, err
}

// patchCoverage joins the suites' coverage of the changed lines. A line ran if it ran in any of them.
func patchCoverage(change *checks.Change, suites []standing) (*checks.PatchCoverage, error) {
	records := map[string][]*checks.TestedLines{}
	for _, s := range suites {
		if s.receipt != nil && s.receipt.CoverageState == checks.CoverageRead {
			for i := range s.receipt.Coverage {
				record := &s.receipt.Coverage[i]
				records[record.Path] = append(records[record.Path], record)
			}
		}
	}
	patch := &checks.PatchCoverage{Percent: 100, Files: []checks.FileCoverage{}}
	for _, f := range change.Files {
		i := slices.IndexFunc(suites, func(s standing) bool { return s.scope.measures(f) })
		if i < 0 {
			continue
		}
		edit, err := f.Edit()
		if err != nil {
			return nil, err
		}
		file := suites[i].scope.changedLines(f, edit, records[f.Path])
		covered, uncovered := countLines(file.Covered), countLines(file.Uncovered)
		if covered+uncovered > 0 {
			patch.Covered += covered
			patch.Coverable += covered + uncovered
			patch.Files = append(patch.Files, file)
		}
	}
	if patch.Coverable > 0 {
		patch.Percent = math.Floor(float64(patch.Covered)*1000/float64(patch.Coverable)) / 10
	}
	return patch, nil
}

func (s Scope) changedLines(f *checks.File, edit *checks.Edit, records []*checks.TestedLines) checks.FileCoverage {
	records = slices.DeleteFunc(slices.Clone(records), func(r *checks.TestedLines) bool {
		return r.Blob != f.New.ID && len(r.Hunks) != len(edit.Hunks)
	})
	file := checks.FileCoverage{Path: f.Path, Covered: []checks.LineRange{}, Uncovered: []checks.LineRange{}}
	if slices.ContainsFunc(records, func(r *checks.TestedLines) bool { return r.Gap == "" }) {
		// A report knows better than we do which lines can run.
		records = slices.DeleteFunc(records, func(r *checks.TestedLines) bool { return r.Gap != "" })
	} else if len(records) > 0 {
		file.Gap = records[0].Gap
	}
	unmeasured := sync.OnceValue(func() []checks.LineMark { return s.unrunMarks(f.Path, edit) })
	for i, h := range edit.Hunks {
		for at := h.NewStart; at < h.NewEnd; at++ {
			var best checks.LineMark
			for _, r := range records {
				// The marks sort as they outrank each other.
				if r.Blob == f.New.ID {
					best = max(best, markAt(r.Hunks, at))
				} else { // a rebase has moved the same hunks
					best = max(best, markAt(r.Hunks[i:i+1], r.Hunks[i].Start+at-h.NewStart))
				}
			}
			if best == 0 {
				if best = unmeasured()[at]; best == checks.LineMissed {
					file.Gap = checks.NotMeasured
				}
			}
			switch best {
			case checks.LineRan:
				file.Covered = extend(file.Covered, at+1)
			case checks.LineInert:
			default:
				file.Uncovered = extend(file.Uncovered, at+1)
			}
		}
	}
	return file
}

// markAt returns the mark of the line with this index, or 0 if no hunk holds it.
func markAt(hunks []checks.TestedHunk, at int) checks.LineMark {
	i := sort.Search(len(hunks), func(i int) bool { return hunks[i].Start > at }) - 1
	if i < 0 || uint(at-hunks[i].Start) >= uint(len(hunks[i].Marks)) {
		return 0
	}
	return hunks[i].Marks[at-hunks[i].Start]
}

// addsLines reports whether the change adds any line that coverage could measure.
func (s Scope) addsLines(change *checks.Change) (bool, error) {
	for _, f := range change.Files {
		if !s.measures(f) {
			continue
		}
		edit, err := f.Edit()
		if err != nil || len(s.changedLines(f, edit, nil).Uncovered) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// extend adds a line that lies past all of ranges.
func extend(ranges []checks.LineRange, line int) []checks.LineRange {
	if last := len(ranges) - 1; last >= 0 && ranges[last][1] == line-1 {
		ranges[last][1] = line
		return ranges
	}
	return append(ranges, checks.LineRange{line, line})
}

func countLines(ranges []checks.LineRange) int {
	n := 0
	for _, r := range ranges {
		n += r[1] - r[0] + 1
	}
	return n
}
