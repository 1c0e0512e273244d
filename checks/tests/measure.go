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
	var records []checks.TestedLines
	for _, f := range slices.DeleteFunc(slices.Clone(change.Files), func(f *checks.File) bool { return !s.measures(f) }) {
		edit, err := f.Edit()
		if err != nil {
			return nil, err
		}
		record := checks.TestedLines{TestedFile: checks.TestedFile{Path: f.Path, Blob: f.New.ID}}
		for _, h := range edit.Hunks {
			record.Hunks = append(record.Hunks, h.NewStart)
		}
		switch {
		case fill(&record, mappings):
		case ambiguous[f.Path]:
			record.Gap, record.Missed = checks.AmbiguousPath, s.codeLines(f.Path, edit)
		case !f.Old.Exists() || languages[s.family(f.Path)]:
			// Most tools leave out a file that no test loads.
			record.Gap, record.Missed = checks.NotInReport, s.codeLines(f.Path, edit)
		default:
			record.Gap = checks.NotInReport // an old script in a language that the suite does not measure
		}
		records = append(records, record)
	}
	return records, nil
}

// family is the language of file, with those that one tool measures together made one.
func (s Scope) family(file string) source.Language {
	if language := s.files.Language(file); language != source.TypeScript {
		return language
	}
	return source.JavaScript
}

// fill gives record the lines that the reports have for its file, if any has the file.
func fill(record *checks.TestedLines, mappings []coverage.Mapping) (found bool) {
	var lines coverage.Lines
	for _, m := range mappings {
		if more := m.Files[record.Path]; more != nil {
			lines.Add(more)
			found = true
		}
	}
	for line, ran := range lines.All() {
		if ran {
			record.Ran = extend(record.Ran, line)
		} else {
			record.Missed = extend(record.Missed, line)
		}
	}
	return found
}
