package local

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/timeline"
	"github.com/ownproof/ownproof/internal/gate"
)

// observed summarises what agents did on the change's branch since it was made.
// On the target itself, which outlives every change, it starts at the base.
func (m *Machine) observed(c *gate.Case) ([]checks.Capability, error) {
	names, err := m.Repo.Line("for-each-ref", "--format=%(refname:lstrip=2)", "--points-at", string(c.Change.HeadID), "refs/heads/")
	if err != nil || names == "" {
		return nil, err
	}
	branches := strings.Fields(names)
	starts := make([]time.Time, len(branches))
	for i, branch := range branches {
		if branch != c.Target.Branch {
			starts[i] = m.created(branch)
		} else if c.Change.BaseID != "" {
			base, err := m.Repo.Resolve(string(c.Change.BaseID))
			if err != nil {
				return nil, err
			}
			starts[i] = base.Time
		}
	}
	return timeline.Summarise(m.Ledger, branches, slices.MinFunc(starts, time.Time.Compare), c.Change.Head)
}

// created is the time of the oldest entry in a branch's reflog, or long ago if it has none.
func (m *Machine) created(branch string) time.Time {
	entries, _ := m.Repo.Line("log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%gd", "refs/heads/"+branch, "--")
	seconds, _ := strconv.ParseInt(strings.TrimSuffix(entries[strings.LastIndexByte(entries, '{')+1:], "}"), 10, 64)
	return time.Unix(seconds, 0)
}
