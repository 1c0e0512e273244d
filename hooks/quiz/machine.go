package quiz

import (
	"context"
	"slices"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/internal/cli"
)

// Begin opens the quiz on the files that a judged change leaves without an owner, or with only a
// statement. It returns nil if there are none. A count above 0 overrides the number of questions.
func Begin(m *local.Machine, judged *local.Outcome, count int) (*Quiz, error) {
	c, report := judged.Case, judged.Report
	open := slices.Clone(report.Ownership.Unowned)
	for _, statement := range report.Ownership.Statements {
		open = append(open, slices.DeleteFunc(slices.Clone(statement.Paths), func(path string) bool {
			return slices.Contains(report.Ownership.Unowned, path)
		})...)
	}
	if len(open) == 0 {
		return nil, nil
	}
	self, err := m.Self(c)
	if err != nil {
		return nil, err
	}
	settings := c.Rules.Config.Ownership
	subject := ownership.Subject{
		Change: c.Change, Risk: report.Risk, Source: c.Rules.Config.Risk.Settings, Open: open, Questions: count, Exactly: count > 0,
	}
	subject.Blast, _ = c.BlastRadius()
	if count == 0 {
		subject.Questions = settings.Questions(report.Risk.Level)
	}
	return Open(Desk{
		StateDir: m.StateDir, Ledger: m.Ledger, Target: c.Target.Name,
		Passkeys: self.Passkeys, LacksPasskey: settings.DemandsPasskey(report.Risk.Level) && len(self.Passkeys) == 0,
		Keep: func(record checks.OwnershipRecord) error {
			return m.Record(checks.Claims{Ownership: []checks.OwnershipRecord{record}})
		},
	}, subject)
}

// Offer holds the quiz for the person at the terminal, until the deadline at the latest, and reports whether
// they passed; then judge the change again. It returns at once if nobody is there, or if there are no stored
// questions and no command to write some.
func Offer(ctx context.Context, env *cli.Env, m *local.Machine, judged *local.Outcome, deadline time.Time) (passed bool, err error) {
	terminal := env.Terminal()
	if terminal == nil || len(judged.Report.Ownership.Unowned) == 0 {
		return false, nil
	}
	q, err := Begin(m, judged, 0)
	if err != nil || q.LacksPasskey {
		return false, err
	}
	writing, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if err := q.Commission(writing, env, m.User.Questions); err != nil || q.Questions() == 0 || time.Until(deadline) <= 0 {
		return false, err
	}
	return q.Hold(ctx, Venue{Out: env.Err, Keyboard: terminal.In, InTerminal: !HasBrowser(), Timeout: time.Until(deadline)})
}
