package local

import (
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/timeline"
	"github.com/ownproof/ownproof/internal/gate"
)

// observed summarises what agents did on the change's branch. On the target
// itself, whose name outlives every change, that is what they did since the base.
func (m *Machine) observed(c *gate.Case) ([]checks.Capability, error) {
	if head, err := m.Ledger.Head(); err != nil || head.Seq == 0 {
		return nil, err
	}
	names, err := m.Repo.Line("for-each-ref", "--format=%(refname:lstrip=2)", "--points-at", string(c.Change.HeadID), "refs/heads/")
	if err != nil {
		return nil, err
	}
	var since time.Time
	if names == c.Target.Branch && c.Change.BaseID != "" {
		base, err := m.Repo.Resolve(string(c.Change.BaseID))
		if err != nil {
			return nil, err
		}
		since = base.Time
	}
	return timeline.Summarise(m.Ledger, strings.Fields(names), since, c.Change.Head)
}
