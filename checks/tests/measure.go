package tests

import (
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/checks/tests/coverage"
)

// Measure picks, from a run's coverage, what a receipt keeps: the lines of the changed source files.
func (s Scope) Measure(change *checks.Change, mappings []coverage.Mapping) ([]checks.TestedLines, error) {
	languages, ambiguous := map[source.Language]bool{}, map[string]bool{}
	for _, m := range mappings {
		for file := range m.Files {
			languages[s.family(file)] = true
		}
		for _, a := range m.Ambiguous {
			for _, file := range a.Candidates {
				ambiguous[file] = true
			}
		}
	}
	files := slices.DeleteFunc(slices.Clone(change.Files), func(f *checks.File) bool { return !s.measures(f) })
	records := make([]checks.TestedLines, len(files))
	return records, checks.Each(len(files), func(i int) error {
		f := files[i]
		edit, err := f.Edit()
		if err != nil {
			return err
		}
		record := checks.TestedLines{TestedFile: checks.TestedFile{Path: f.Path, Blob: f.New.ID}}
		lines, reported := joinLines(f.Path, mappings)
		marks := inertMarks(edit)
		switch {
		case reported:
			for line, ran := range lines.All() {
				if line <= len(marks) && ran {
					marks[line-1] = checks.LineRan
				} else if line <= len(marks) {
					marks[line-1] = checks.LineMissed
				}
			}
		case ambiguous[f.Path]:
			record.Gap, marks = checks.AmbiguousPath, s.unrunMarks(f.Path, edit)
		case !f.Old.Exists() || languages[s.family(f.Path)]:
			// Most tools leave out a file that no test loads.
			record.Gap, marks = checks.NotInReport, s.unrunMarks(f.Path, edit)
		default:
			record.Gap = checks.NotInReport // an old script in a language that the suite does not measure
		}
		for _, h := range edit.Hunks {
			record.Hunks = append(record.Hunks, checks.TestedHunk{Start: h.NewStart, Marks: string(marks[h.NewStart:h.NewEnd])})
		}
		records[i] = record
		return nil
	})
}

// family is the language of file, with those that one tool measures together made one.
func (s Scope) family(file string) source.Language {
	if language := s.files.Language(file); language != source.TypeScript {
		return language
	}
	return source.JavaScript
}

func joinLines(file string, mappings []coverage.Mapping) (lines coverage.Lines, found bool) {
	for _, m := range mappings {
		if more := m.Files[file]; more != nil {
			lines.Add(more)
			found = true
		}
	}
	return lines, found
}
