package ownership

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/text"
)

// Judge says who owns the files in risk.Files. A file is covered when its digest is in
// merged (already on the default branch) or in any record of the testimony, all of which counts.
// The findings' identity is the patch digest, so that a waiver lapses with any edit.
func Judge(change *checks.Change, settings Settings, risk checks.Risk, merged []checks.Digest,
	testimony []checks.Testimony,
) (checks.Ownership, []checks.Finding, error) {
	switch {
	case len(risk.Files) == 0:
		return ungated(checks.OwnershipNotRequired, "No quiz: no source file changed."), nil, nil
	case settings.Mode == ReportOnly:
		return ungated(checks.OwnershipReportOnly, "No quiz: the ownership gate only reports."), nil, nil
	case !settings.gates(risk.Level):
		return ungated(checks.OwnershipReportOnly, "No quiz: the risk is "+string(risk.Level)+"."), nil, nil
	}
	patch, err := change.PatchDigest()
	if err != nil {
		return checks.Ownership{}, nil, err
	}
	covers := coverage(merged, testimony, settings.DemandsPasskey(risk.Level))
	var tally tally
	for _, risky := range risk.Files {
		file := change.File(risky.Path)
		if file == nil {
			return checks.Ownership{}, nil, fmt.Errorf("%s was scored, but is not in the change", risky.Path)
		}
		digest, err := file.Digest()
		if err != nil {
			return checks.Ownership{}, nil, err
		}
		tally.add(risky.Path, covers[digest])
	}

	result := tally.ownership()
	var findings []checks.Finding
	report := func(rule checks.Rule, grade grade, format string) {
		paths := tally.paths[grade]
		if len(paths) == 0 {
			return
		}
		f := rule.Finding("", 0, fmt.Sprintf(format, risk.Level, somePaths(paths)), string(patch))
		if grade == byStatement {
			f.Why += quoteStatements(result.Statements) // wherever the finding is shown, an approver can read them
		} else {
			f.Serious, f.Next = settings.Mode == Block, "ownproof own"
		}
		findings = append(findings, f)
	}
	report(unowned, uncovered, "This %s-risk change has no owner for %s.")
	report(unattested, tooWeak, "This %s-risk change needs a passkey behind the ownership of %s.")
	if settings.Mode == Block { // otherwise a statement would rank below no evidence at all
		report(stated, byStatement, "In this %s-risk change, only a written statement vouches for %s.")
	}
	result.AgentMayPushMergeRequest = len(result.Unowned) == 0 || settings.Mode == Warn
	return result, findings, nil
}

func ungated(status checks.OwnershipStatus, summary string) checks.Ownership {
	return checks.Ownership{Status: status, AttemptSummary: summary, AgentMayPushMergeRequest: true}
}

func quoteStatements(statements []checks.Statement) (quoted string) {
	for _, s := range statements {
		quoted += fmt.Sprintf(" %s wrote: “%s”", s.By, text.Clip(squeeze(s.Text), MaxStatement*utf8.UTFMax))
	}
	return quoted
}

func somePaths(paths []string) string {
	const most = 3
	if len(paths) <= most {
		return strings.Join(paths, ", ")
	}
	return strings.Join(paths[:most], ", ") + " and " + text.Count(len(paths)-most, "more file")
}

// grade is how well a file is covered, worst first.
type grade int

const (
	uncovered grade = iota
	tooWeak
	byStatement
	byQuiz
	alreadyMerged
)

// cover is the best that vouches for one file.
type cover struct {
	grade    grade
	strength checks.Strength
	owner    string
	record   *checks.OwnershipRecord
	digest   checks.Digest // the record's
}

// beats is a total order, so that the order of the testimony does not matter.
// Of two equal passes the earlier wins: taking a quiz again does not hide its attempts.
func (c cover) beats(other cover) bool {
	if order := cmp.Or(cmp.Compare(c.grade, other.grade), cmp.Compare(c.strength.Rank(), other.strength.Rank())); order != 0 {
		return order > 0
	}
	return cmp.Or(c.record.Time.Compare(other.record.Time), cmp.Compare(c.digest, other.digest), cmp.Compare(c.owner, other.owner)) < 0
}

func coverage(merged []checks.Digest, testimony []checks.Testimony, demandPasskey bool) map[checks.Digest]cover {
	covers := map[checks.Digest]cover{}
	for _, file := range merged {
		covers[file] = cover{grade: alreadyMerged}
	}
	for _, t := range testimony {
		for _, record := range t.Ownership {
			c := cover{owner: t.Signer.Name, record: &record, digest: record.Digest()}
			c.strength = t.StrengthOf(c.digest)
			switch record.Method {
			case checks.ByQuiz:
				c.grade = byQuiz
			case checks.ByStatement:
				c.grade = byStatement
			default:
				continue
			}
			if demandPasskey && c.strength != checks.Attested {
				c.grade = tooWeak
			}
			for _, file := range record.Files {
				if c.beats(covers[file]) {
					covers[file] = c
				}
			}
		}
	}
	return covers
}

// tally sums up the files' covers.
type tally struct {
	paths   [alreadyMerged + 1][]string
	result  checks.Ownership
	quizzes map[checks.Digest]bool
}

func (t *tally) add(path string, c cover) {
	t.paths[c.grade] = append(t.paths[c.grade], path)
	r := &t.result
	if c.grade <= tooWeak {
		r.Unowned = append(r.Unowned, path)
	}
	if c.record == nil {
		return
	}
	if !slices.Contains(r.Owners, c.owner) {
		r.Owners = append(r.Owners, c.owner)
	}
	if r.Strength == "" || c.strength.Rank() < r.Strength.Rank() {
		r.Strength = c.strength
	}
	if c.record.Method == checks.ByStatement {
		at := slices.IndexFunc(r.Statements, func(s checks.Statement) bool { return s.By == c.owner && s.Text == c.record.Statement })
		if at < 0 {
			at, r.Statements = len(r.Statements), append(r.Statements, checks.Statement{By: c.owner, Text: c.record.Statement})
		}
		r.Statements[at].Paths = append(r.Statements[at].Paths, path)
	} else if !t.quizzes[c.digest] {
		if t.quizzes == nil {
			t.quizzes = map[checks.Digest]bool{}
		}
		t.quizzes[c.digest] = true
		r.Attempts += max(c.record.Attempts, 1)
		r.Questions += c.record.Questions
	}
}

func (t *tally) ownership() checks.Ownership {
	r := t.result
	slices.Sort(r.Owners)
	r.Status = checks.OwnershipPassed
	switch attempts := text.Count(r.Attempts, "attempt"); {
	case len(t.paths[uncovered]) > 0:
		r.Status, r.AttemptSummary = checks.OwnershipMissing, "Not passed yet."
	case len(t.paths[tooWeak]) > 0:
		r.Status, r.AttemptSummary = checks.OwnershipTooWeak, "Not confirmed with a passkey."
	case len(t.paths[byStatement]) > 0:
		r.Status, r.AttemptSummary = checks.OwnershipStated, "Explained in a written statement."
	case len(t.quizzes) == 0:
		r.AttemptSummary = "No quiz: these changes are already on the default branch."
	case len(t.quizzes) == 1:
		r.AttemptsToPass, r.AttemptSummary = r.Attempts, "Passed after "+attempts+"."
	default:
		r.AttemptsToPass, r.AttemptSummary = r.Attempts, fmt.Sprintf("Passed %d quizzes after %s.", len(t.quizzes), attempts)
	}
	return r
}
