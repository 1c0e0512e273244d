package tests

import (
	"math"
	"slices"
	"sort"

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
	if slices.ContainsFunc(records, func(r *checks.TestedLines) bool { return r.Gap == "" }) {
		// A report knows better than we do which lines can run.
		records = slices.DeleteFunc(records, func(r *checks.TestedLines) bool { return r.Gap != "" })
	} else if len(records) == 0 {
		records = append(records, &checks.TestedLines{
			TestedFile: checks.TestedFile{Blob: f.New.ID}, Missed: s.codeLines(f.Path, edit), Gap: checks.NotMeasured,
		})
	}
	file := checks.FileCoverage{Path: f.Path, Gap: records[0].Gap, Covered: []checks.LineRange{}, Uncovered: []checks.LineRange{}}
	for i, h := range edit.Hunks {
		for line := h.NewStart + 1; line <= h.NewEnd; line++ {
			ran, missed := false, false
			for _, r := range records {
				tested := line
				if r.Blob != f.New.ID {
					tested += r.Hunks[i] - h.NewStart
				}
				ran, missed = ran || holds(r.Ran, tested), missed || holds(r.Missed, tested)
			}
			if ran {
				file.Covered = extend(file.Covered, line)
			} else if missed {
				file.Uncovered = extend(file.Uncovered, line)
			}
		}
	}
	return file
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

func holds(ranges []checks.LineRange, line int) bool {
	i := sort.Search(len(ranges), func(i int) bool { return ranges[i][1] >= line })
	return i < len(ranges) && ranges[i][0] <= line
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
