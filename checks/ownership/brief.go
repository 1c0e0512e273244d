package ownership

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/internal/text"
)

// How much of the diff a prompt holds, in bytes: about 15,000 tokens together.
const (
	sourceBudget = 48_000
	testBudget   = 10_000
)

// Subject is what a quiz is to be about.
type Subject struct {
	Change *checks.Change
	Risk   checks.Risk
	Blast  *checks.BlastRadius // may be nil
	Source source.Settings
	// Open lists the paths that need an owner, riskiest first.
	Open []string
	// Owned holds, for each path that this person has passed a quiz on before, that change.
	Owned map[string]Versions
	// Questions is the length of a first quiz. A follow-up asks fewer, unless Exactly is set.
	Questions int
	Exactly   bool
}

// Versions names the two sides of one file's change.
type Versions struct {
	Old checks.ObjectID `json:"old"`
	New checks.ObjectID `json:"new"`
}

// Brief is all that the writer of the questions, and then the person, is shown.
type Brief struct {
	// ID changes whenever the lines that questions may be about do.
	ID        string
	Questions int
	FollowUp  bool
	Level     checks.Severity
	Reasons   []checks.RiskReason
	Paths     []string        // riskiest first
	Files     []checks.Digest // in the order of Paths
	// Excerpts holds the source hunks, riskiest file first, and then those of tests.
	Excerpts []*Excerpt
	Omitted  []Omission

	subject Subject
}

// Omission is the part of one file's change that there was no room for.
type Omission struct {
	Path  string `json:"path"`
	Hunks int    `json:"hunks"`
	Lines int    `json:"lines"`
}

// NewBrief picks the hunks to ask about. The same subject always gives the same brief.
func NewBrief(s Subject) (*Brief, error) {
	b := &Brief{Questions: s.Questions, Level: s.Risk.Level, Paths: s.Open, FollowUp: len(s.Open) < len(s.Risk.Files), subject: s}
	open := map[string]bool{}
	var sources []*cutFile
	freshLines := 0
	for _, path := range s.Open {
		open[path] = true
		file, err := cut(s.Change.File(path))
		if err != nil {
			return nil, err
		}
		digest, err := file.Digest()
		if err != nil {
			return nil, err
		}
		lines, again := file.markFresh(s.Change.Head, s.Owned)
		sources, b.Files, freshLines, b.FollowUp = append(sources, file), append(b.Files, digest), freshLines+lines, b.FollowUp || again
		file.score(s.Risk.Reasons)
	}
	tests, err := changedTests(s, open)
	if err != nil {
		return nil, err
	}
	for _, reason := range s.Risk.Reasons {
		if reason.Points > 0 && (reason.Path == "" || open[reason.Path] || !b.FollowUp) {
			b.Reasons = append(b.Reasons, reason)
		}
	}
	if b.FollowUp && !s.Exactly {
		const linesPerQuestion = 20
		b.Questions = min(s.Questions, 2+freshLines/linesPerQuestion)
	}
	b.show(sources, sourceBudget, false)
	b.show(tests, testBudget, true)
	b.ID = b.digest().Short()
	return b, nil
}

// changedTests returns the test files that the change touches, less those that only moved.
func changedTests(s Subject, open map[string]bool) (tests []*cutFile, err error) {
	before, after := map[checks.ObjectID]bool{}, map[checks.ObjectID]bool{}
	for _, file := range s.Change.Files {
		before[file.Old.ID], after[file.New.ID] = true, true
	}
	for _, file := range s.Change.Files {
		moved := !file.Old.Exists() && before[file.New.ID] || !file.New.Exists() && after[file.Old.ID]
		if moved || open[file.Path] || s.Source.Role(file.Path) != source.RoleTest || s.Source.Language(file.Path) == "" {
			continue
		}
		test, err := cut(file)
		if err != nil {
			return nil, err
		}
		tests = append(tests, test)
	}
	return tests, nil
}

// digest leaves out line numbers and context, so that questions survive a rebase.
func (b *Brief) digest() checks.Digest {
	parts := []string{"quiz/v1"}
	for _, file := range b.Files {
		parts = append(parts, string(file))
	}
	for _, e := range b.Excerpts {
		parts = append(parts, e.ID, e.Path)
		for _, line := range e.Lines {
			if line.Kind != Context {
				parts = append(parts, string(line.Kind), line.Text())
			}
		}
	}
	return checks.Sum(parts...)
}

// show adds as many of the files' excerpts as the budget allows. Those that the risk reasons point
// at come first; after them the files take turns, so that one long file does not crowd out the rest.
func (b *Brief) show(files []*cutFile, budget int, test bool) {
	type candidate struct {
		*Excerpt
		turn, size int
	}
	var candidates []candidate
	for _, file := range files {
		largestFirst := slices.SortedStableFunc(slices.Values(file.excerpts), func(x, y *Excerpt) int {
			return y.changedLines() - x.changedLines()
		})
		for turn, e := range largestFirst {
			candidates = append(candidates, candidate{e, turn, file.size(e)})
		}
	}
	slices.SortStableFunc(candidates, func(x, y candidate) int { return cmp.Or(x.outranks(y.Excerpt), x.turn-y.turn) })
	chosen := map[*Excerpt]bool{}
	for _, c := range candidates {
		if c.size <= budget {
			chosen[c.Excerpt], budget = true, budget-c.size
		}
	}
	for _, file := range files {
		shown, omitted := []*Excerpt{}, Omission{Path: text.Visible(file.Path)}
		for _, e := range file.excerpts {
			if chosen[e] {
				e.ID, e.Test = fmt.Sprintf("H%d", len(b.Excerpts)+1), test
				shown, b.Excerpts = append(shown, e), append(b.Excerpts, e)
			} else {
				omitted.Hunks, omitted.Lines = omitted.Hunks+1, omitted.Lines+e.changedLines()
			}
		}
		if omitted.Hunks > 0 {
			b.Omitted = append(b.Omitted, omitted)
		}
		if len(shown) > 0 {
			file.fill(shown, b.subject.Source.Language(file.Path))
		}
	}
}

// Excerpt returns the excerpt that a question names, with the lines that it quotes marked.
func (b *Brief) Excerpt(id, quote string) Excerpt {
	e := b.find(id)
	if e == nil {
		return Excerpt{Lines: []Line{}}
	}
	marked := *e
	marked.Lines = slices.Clone(e.Lines)
	for _, at := range e.quoted(quote) {
		marked.Lines[at].Quoted = true
	}
	return marked
}

func (b *Brief) find(id string) *Excerpt {
	if at := slices.IndexFunc(b.Excerpts, func(e *Excerpt) bool { return strings.EqualFold(e.ID, id) }); at >= 0 {
		return b.Excerpts[at]
	}
	return nil
}

// Riskiest returns the source excerpts that matter most, at most n, in their order in the change.
func (b *Brief) Riskiest(n int) []*Excerpt {
	sources := slices.DeleteFunc(slices.Clone(b.Excerpts), func(e *Excerpt) bool { return e.Test })
	best := slices.SortedStableFunc(slices.Values(sources), func(x, y *Excerpt) int {
		return cmp.Or(x.outranks(y), y.changedLines()-x.changedLines())
	})
	return slices.DeleteFunc(sources, func(e *Excerpt) bool { return slices.Index(best, e) >= n })
}

// cutFile is a changed file cut into excerpts.
type cutFile struct {
	*checks.File
	edit     *checks.Edit
	excerpts []*Excerpt
}

func cut(file *checks.File) (*cutFile, error) {
	edit, err := file.Edit()
	if err != nil {
		return nil, err
	}
	return &cutFile{file, edit, excerptsOf(file, edit)}, nil
}

// size is about what e adds to the prompt.
func (f *cutFile) size(e *Excerpt) int {
	const margin, heading = 8, 40
	size := heading + len(e.Path) + len(e.Note)
	for _, line := range e.Lines {
		if line.Kind == Removed {
			size += margin + min(len(f.edit.Old[line.Old-1]), lineBytes)
		} else {
			size += margin + min(len(f.edit.New[line.New-1]), lineBytes)
		}
	}
	return size
}

func (f *cutFile) score(reasons []checks.RiskReason) {
	for _, reason := range reasons {
		if reason.Path != f.Path || reason.Line == 0 {
			continue
		}
		for _, e := range f.excerpts {
			if slices.ContainsFunc(e.Lines, func(l Line) bool {
				return reason.Removed && l.Old == reason.Line || !reason.Removed && l.New == reason.Line
			}) {
				e.points += reason.Points
			}
		}
	}
}

// markFresh marks the excerpts that the person has not owned yet and counts their lines.
// It reports whether this is a follow-up to a version of the same change that they did own.
func (f *cutFile) markFresh(tree checks.Tree, owned map[string]Versions) (lines int, followUp bool) {
	for _, e := range f.excerpts {
		e.fresh = true
	}
	all := changedLines(f.edit)
	earlier, known := owned[f.Path]
	if !known || earlier.Old != f.Old.ID || earlier.New == "" {
		return all, false
	}
	content, err := checks.ReadText(tree, checks.Entry{Path: f.Path, Mode: checks.ModeFile, ID: earlier.New}, checks.MaxEditSize)
	if err != nil {
		return all, false // git has since dropped that version
	}
	since := checks.Diff(string(content), f.edit.NewText)
	if lines = changedLines(since); lines > all {
		return all, false // another change to the same file
	}
	for _, e := range f.excerpts {
		// The hunks are in order, and so are the excerpt's lines.
		e.fresh = slices.ContainsFunc(e.Lines, func(l Line) bool {
			at, _ := slices.BinarySearchFunc(since.Hunks, l.New, func(h checks.Hunk, line int) int { return h.NewEnd - line })
			return l.New > 0 && at < len(since.Hunks) && since.Hunks[at].NewStart <= l.New
		})
	}
	return lines, true
}

func changedLines(edit *checks.Edit) (n int) {
	for _, h := range edit.Hunks {
		n += h.OldEnd - h.OldStart + h.NewEnd - h.NewStart
	}
	return n
}

func (f *cutFile) fill(excerpts []*Excerpt, language source.Language) {
	before := readVersion(language, secrets.RedactFile(f.Path, f.edit.OldText))
	after := readVersion(language, secrets.RedactFile(f.Path, f.edit.NewText))
	for _, e := range excerpts {
		e.fill(before, after)
	}
}
