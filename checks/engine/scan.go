package engine

import (
	"golang.org/x/sync/errgroup"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/agents"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/checks/supply"
	"github.com/ownproof/ownproof/checks/workflows"
)

// scanned is what the scan rules find, before policy.
type scanned struct {
	checks.Result
	secrets      []checks.Finding
	capabilities checks.CapabilityDiff
}

// check is one package's look at a change.
type check func() (checks.Result, error)

// scan runs the rules that need neither evidence nor a risk score, and any more, side by side.
func scan(change *checks.Change, rules *Rules, more ...check) (*scanned, error) {
	s := &scanned{}
	all := append([]check{
		func() (checks.Result, error) {
			result, err := rules.Scanner.Check(change)
			s.secrets = result.Findings
			return result, err
		},
		func() (checks.Result, error) { return workflows.Check(change) },
		func() (result checks.Result, err error) {
			if _, whole := change.Base.(checks.EmptyTree); whole { // a folder has no earlier powers to compare with
				return agents.Scan(change)
			}
			result, s.capabilities, err = agents.Check(change)
			return result, err
		},
	}, more...)
	results := make([]checks.Result, len(all))
	var group errgroup.Group
	for i, run := range all {
		group.Go(func() (err error) {
			results[i], err = run()
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, result := range results {
		s.Add(result)
	}
	return s, nil
}

// finish adds the findings about limits, puts everything in order and keeps secrets out of it.
func (s *scanned) finish(change *checks.Change) {
	s.Findings = append(s.Findings, limitFindings(change, s.Skipped)...)
	s.Sort()
	for i := range s.Findings {
		if f := &s.Findings[i]; f.Rule.Family() != checks.FamilySecret {
			f.Message, f.Excerpt = secrets.Redact(f.Message), secrets.Redact(f.Excerpt)
		}
	}
	for _, list := range []*[]checks.CapabilityChange{&s.capabilities.Added, &s.capabilities.Widened, &s.capabilities.Narrowed, &s.capabilities.Removed} {
		*list = append([]checks.CapabilityChange{}, *list...)
		for i := range *list {
			c := &(*list)[i]
			c.Resource, c.Was, c.Summary = secrets.Redact(c.Resource), secrets.Redact(c.Was), secrets.Redact(c.Summary)
		}
	}
}

// Scan is the outcome of the scan rules alone.
type Scan struct {
	Verdict checks.Verdict `json:"-"`
	Files   int            `json:"files"`
	Commits int            `json:"commits"`
	checks.Result
	Suppressed []checks.Finding `json:"suppressed,omitempty"`
}

// ScanChange applies the scan rules, as pre-commit and `scan` do.
func ScanChange(change *checks.Change, rules *Rules) (*Scan, error) {
	s, err := scan(change, rules, func() (result checks.Result, err error) {
		// Dependency findings never stop a commit, so only a whole folder is worth the time.
		if _, whole := change.Base.(checks.EmptyTree); whole {
			_, result, err = supply.Check(change)
		}
		return result, err
	})
	if err != nil {
		return nil, err
	}
	s.finish(change)
	out := &Scan{Files: len(change.Files), Commits: len(change.Commits), Result: s.Result}
	if out.Findings, out.Suppressed, err = rules.decide(s.Findings, checks.Info); err != nil {
		return nil, err
	}
	out.Verdict = verdictOf(out.Findings)
	return out, nil
}

func verdictOf(findings []checks.Finding) checks.Verdict {
	verdict := checks.Pass
	for _, f := range findings {
		verdict = verdict.Worse(f.Effect.Verdict())
	}
	return verdict
}
