// Package patch scores how much harm a mistake in a change could do, from what
// the changed code does, and finds what the change can reach.
package patch

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/internal/text"
)

var testGap = checks.Rule{
	ID: "OWNPROOF-TEST-030", Name: "test-gap", Severity: checks.Low,
	Summary: "A change of medium risk or more changes code and no test.",
	Why:     "The tests that exist were written for the old behaviour, so a passing run says little about the new one.",
	Fix:     "Add or update a test that fails without this change.",
	Before:  "src/auth.py changes how passwords are compared; nothing under tests/ changes.",
	After:   "tests/test_auth.py gains a test in which a wrong password is refused.",
}

// Rules lists the rules that [Assess] reports.
func Rules() []checks.Rule { return []checks.Rule{testGap} }

// The parts of the score that no domain sets.
const (
	laterDomainShare = 60 // percent, for the two domains after the heaviest; half that for others
	moreSignals      = 3  // further places listed for a domain, at a point each
	linesPerPoint    = 16
	maxSizePoints    = 25
	gapPoints        = 10
	gapFrom          = 15 // the score from which missing tests add to it
	secretPoints     = 50
	doubtfulPoints   = 5
	pipelinePoints   = 4
)

// Reading is a change's code, read and ready to be scored.
type Reading struct{ unscored assessment }

// Read does the slow part of scoring, which need not wait for the secret scan.
func Read(change *checks.Change, settings Settings) (Reading, error) {
	revisions, err := readRevisions(change, settings.Settings)
	if err != nil {
		return Reading{}, err
	}
	a := assessment{settings: settings, vocabulary: vocabularyOf(settings), readings: make([]reading, len(revisions))}
	err = checks.Each(len(revisions), func(i int) error {
		a.readings[i] = a.read(revisions[i], settings)
		return nil
	})
	return Reading{a}, err
}

// Assess scores the change. Of secrets, the findings about it, only place and seriousness are read.
func (r Reading) Assess(secrets []checks.Finding) (checks.Risk, checks.Result) {
	a := r.unscored
	a.risk.Reasons = []checks.RiskReason{}
	a.listFiles()
	a.scoreDomains()
	a.scoreSize()
	a.scoreTestGap()
	a.scoreUnread()
	a.scoreSecrets(secrets)
	a.scoreOtherFiles()
	slices.SortStableFunc(a.risk.Reasons, func(a, b checks.RiskReason) int { return b.Points - a.Points })
	a.risk.Level = a.settings.Thresholds.level(a.risk.Score)
	if !a.risk.Level.AtLeast(checks.Medium) {
		a.result.Findings = nil
	}
	return a.risk, a.result
}

type assessment struct {
	*vocabulary
	settings Settings
	readings []reading
	risk     checks.Risk
	result   checks.Result
}

// award adds a reason, so that the reasons always sum to the score.
func (a *assessment) award(points int, reason checks.RiskReason) {
	if reason.Points = min(points, maxScore-a.risk.Score); reason.Points > 0 {
		a.risk.Score += reason.Points
		a.risk.Reasons = append(a.risk.Reasons, reason)
	}
}

func (r reading) reason(domain, message string) checks.RiskReason {
	return checks.RiskReason{Domain: domain, Path: r.file.Path, Line: max(r.line, 1), Removed: r.removed || !r.file.New.Exists(), Message: message}
}

func (s signal) points() int { return s.domain.points * s.weight / 100 }

func (r reading) isUnread() bool { return r.opaque != "" && isCode(r.role) }

// score is what the file would weigh alone; 0 if nobody needs to own it.
func (r reading) score(t Thresholds) int {
	if r.isUnread() {
		return t.Medium
	}
	heaviest := 0
	for _, s := range r.signals {
		heaviest = max(heaviest, s.points())
	}
	return min(heaviest+min((r.size+linesPerPoint-1)/linesPerPoint, maxSizePoints), maxScore)
}

func (a *assessment) listFiles() {
	t := a.settings.Thresholds
	slices.SortStableFunc(a.readings, func(a, b reading) int { return b.score(t) - a.score(t) })
	for _, r := range a.readings {
		if score := r.score(t); score > 0 {
			a.risk.Files = append(a.risk.Files, checks.FileRisk{Path: r.file.Path, Score: score})
		}
	}
}

func (a *assessment) scoreDomains() {
	var signals []signal
	for _, r := range a.readings {
		signals = append(signals, r.signals...)
	}
	slices.SortStableFunc(signals, func(a, b signal) int { return b.points() - a.points() })
	listed := map[*domain][]signal{}
	for _, s := range signals {
		earlier := listed[s.domain]
		switch {
		case len(listed) == 0:
			a.award(s.points(), s.RiskReason)
		case len(earlier) == 0 && s.weight > weightWeak && len(listed) < 3:
			a.award(s.points()*laterDomainShare/100, s.RiskReason)
		case len(earlier) == 0 && s.weight > weightWeak:
			a.award(s.points()*laterDomainShare/200, s.RiskReason)
		case len(earlier) == 0:
			a.award(1, s.RiskReason)
		case len(earlier) <= moreSignals && s.weight >= weightStrong && !slices.ContainsFunc(earlier, s.isNear):
			a.award(1, s.RiskReason)
		default:
			continue
		}
		listed[s.domain] = append(earlier, s)
	}
}

func (s signal) isNear(other signal) bool {
	return s.Path == other.Path && max(s.Line-other.Line, other.Line-s.Line) < 5
}

func (a *assessment) scoreSize() {
	lines, files := 0, 0
	for _, r := range a.readings {
		if r.size > 0 {
			lines, files = lines+r.size, files+1
		}
	}
	if lines > 0 {
		largest := slices.MaxFunc(a.readings, func(a, b reading) int { return a.size - b.size })
		message := fmt.Sprintf("changes %s of code in %s", text.Count(lines, "line"), text.Count(files, "file"))
		a.award(min((lines+linesPerPoint-1)/linesPerPoint, maxSizePoints), largest.reason("size", message))
	}
}

func (a *assessment) scoreTestGap() {
	untested := slices.IndexFunc(a.readings, func(r reading) bool {
		return r.size > 0 && r.role == source.RoleSource && r.file.New.Exists() &&
			!slices.Contains([]source.Language{source.CSS, source.SCSS, source.HTML, source.SQL, source.Make, source.YAML, source.XML}, r.language)
	})
	if untested < 0 || a.risk.Score < min(gapFrom, a.settings.Thresholds.Medium) || slices.ContainsFunc(a.readings, reading.isTest) {
		return
	}
	r := a.readings[untested]
	reason := r.reason("tests", "changes no test")
	if len(r.signals) > 0 {
		top := slices.MaxFunc(r.signals, func(a, b signal) int { return a.points() - b.points() })
		reason.Line, reason.Removed = top.Line, top.Removed
	}
	a.award(gapPoints, reason)
	finding := testGap.Finding(r.file.Path, reason.Line, "Risky code changed, and no test did.")
	if reason.Removed {
		finding.Line, finding.EndLine = 0, 0
	}
	a.result.Findings = append(a.result.Findings, finding)
}

func (r reading) isTest() bool {
	return r.hasTest || r.role == source.RoleTest && r.file.New.Exists() && path.Ext(r.file.Path) != ".md"
}

// scoreUnread makes sure that code which could not be read is not of low risk.
func (a *assessment) scoreUnread() {
	points := a.settings.Thresholds.Medium
	for _, r := range a.readings {
		if r.isUnread() {
			a.award(points, r.reason("unread", r.opaque))
			points = 1
		}
		if r.tooLarge && (isCode(r.role) || r.isSettings()) {
			reason := fmt.Sprintf("not scored for risk: larger than the limit of %d MB", checks.MaxEditSize>>20)
			a.result.Skipped = append(a.result.Skipped, checks.Skip{Path: r.file.Path, Reason: reason, PastLimit: isCode(r.role)})
		}
	}
}

func (a *assessment) scoreSecrets(secrets []checks.Finding) {
	if len(secrets) == 0 {
		return
	}
	worst := secrets[max(slices.IndexFunc(secrets, func(f checks.Finding) bool { return f.Serious }), 0)]
	points, message := doubtfulPoints, "may add a secret"
	if worst.Serious {
		points, message = secretPoints, "adds a secret"
	}
	a.award(points, checks.RiskReason{Domain: "secrets", Path: worst.Path, Line: worst.Line, Message: message})
}

// scoreOtherFiles gives a little, once, for each kind of file whose content other checks judge, or nobody wrote.
func (a *assessment) scoreOtherFiles() {
	done := map[string]bool{}
	for _, r := range a.readings {
		points, domain, message := 1, string(r.role), ""
		switch r.role {
		case source.RoleManifest, source.RoleLockfile:
			if d := a.domain(dependencies); d != nil {
				points, domain, message = d.points, d.name, "changes dependencies or packaging"
			}
		case source.RoleCI:
			points, message = pipelinePoints, "changes a CI pipeline"
		case source.RoleGenerated, source.RoleVendored:
			message = "changes " + domain + " code"
		default:
			if r.from != "" || r.moved > 0 {
				domain, message, r.line = "moves", "moves code", cmp.Or(r.moved, 1)
			}
		}
		if message != "" && !done[domain] {
			done[domain] = true
			// These never tip a change into the next level: a bump beside it is no reason for a quiz.
			if t := a.settings.Thresholds; t.level(a.risk.Score+points) == t.level(a.risk.Score) || domain == dependencies && a.settings.Domains[domain].Points != nil {
				a.award(points, r.reason(domain, message))
			}
		}
	}
}
