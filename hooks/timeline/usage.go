package timeline

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/agents"
	"github.com/ownproof/ownproof/hooks/broker"
	"github.com/ownproof/ownproof/internal/shell"
	"github.com/ownproof/ownproof/ledger/store"
)

// Powers lists what the agents' configuration in tree declares or implies.
func Powers(tree checks.Tree) ([]checks.Capability, error) {
	inventory, err := agents.Discover(tree)
	if err != nil {
		return nil, err
	}
	var powers []checks.Capability
	for _, artifact := range inventory.Artifacts {
		powers = append(powers, artifact.Capabilities...)
	}
	return powers, nil
}

// Row sets what is known of one capability side by side.
type Row struct {
	Kind     checks.CapabilityKind `json:"capability"`
	Declared []string              `json:"declared"` // the resources that agents' settings name
	Inferred []string              `json:"inferred"` // those that their hooks, servers and rules imply
	Observed []Seen                `json:"observed"` // the undeclared first, then the most used
}

// Seen is a resource that was used.
type Seen struct {
	Resource   string          `json:"resource"`
	Count      int             `json:"count"`
	Strength   checks.Strength `json:"strength"` // the weakest among the uses
	Undeclared bool            `json:"undeclared"`
}

// Undeclared reports whether any use was neither declared nor inferred.
func (r Row) Undeclared() bool { return len(r.Observed) > 0 && r.Observed[0].Undeclared }

// usage counts the uses of the actions that policy let through.
type usage map[broker.Use]Seen

func (u usage) add(r broker.Receipt) {
	if !r.Outcome.WentAhead() {
		return
	}
	for _, use := range r.Uses {
		u[use] = u[use].merge(Seen{Resource: use.Resource, Count: 1, Strength: r.Strength})
	}
}

func (s Seen) merge(other Seen) Seen {
	if s.Count > 0 && s.Strength.Rank() < other.Strength.Rank() {
		other.Strength = s.Strength
	}
	other.Count, other.Undeclared = other.Count+s.Count, other.Undeclared || s.Undeclared
	return other
}

func (u usage) beside(powers []checks.Capability) []Row {
	rows := map[checks.CapabilityKind]*Row{}
	row := func(kind checks.CapabilityKind) *Row {
		if rows[kind] == nil {
			rows[kind] = &Row{Kind: kind, Declared: []string{}, Inferred: []string{}, Observed: []Seen{}}
		}
		return rows[kind]
	}
	for _, power := range powers {
		list := &row(power.Kind).Inferred
		if power.Strength == checks.Declared {
			list = &row(power.Kind).Declared
		}
		if !slices.Contains(*list, power.Resource) {
			*list = append(*list, power.Resource)
		}
	}
	for use, seen := range u {
		seen.Undeclared = !expected(use) && !slices.ContainsFunc(powers, func(power checks.Capability) bool { return covers(power, use) })
		row(use.Kind).Observed = append(row(use.Kind).Observed, seen)
	}
	sorted := []Row{}
	for _, kind := range slices.Sorted(maps.Keys(rows)) {
		slices.SortFunc(rows[kind].Observed, func(a, b Seen) int {
			return cmp.Or(cmp.Compare(b.weight(), a.weight()), cmp.Compare(a.Resource, b.Resource))
		})
		sorted = append(sorted, *rows[kind])
	}
	return sorted
}

func (s Seen) weight() int64 {
	if s.Undeclared {
		return int64(s.Count) + 1<<32
	}
	return int64(s.Count)
}

func isFile(kind checks.CapabilityKind) bool { return strings.HasPrefix(string(kind), "fs.") }

// inWorkTree goes by the form in which receipts name paths.
func inWorkTree(name string) bool {
	return name != "" && !strings.ContainsAny(name[:1], "/~$*") && !strings.Contains(name, ":")
}

// expected reports whether every agent may do this without being told: read the project, and use the shell's own words.
func expected(use broker.Use) bool {
	builtin := slices.Contains([]string{"cd", "pwd", "echo", "printf", "true", "false", ":", "test", "[", "exit", "set", "export"}, use.Resource)
	return use.Kind == checks.GitRead || use.Kind == checks.FSRead && inWorkTree(use.Resource) || use.Kind == checks.ProcessExec && builtin
}

func covers(power checks.Capability, use broker.Use) bool {
	pattern := power.Resource
	switch {
	case power.Kind != use.Kind && (power.Kind != checks.FSWrite || use.Kind != checks.FSCreate):
		return false
	case pattern == shell.Any:
		return true
	case use.Kind == checks.ProcessExec: // the pattern is of a whole command, and the use names a program
		pattern, _, _ = strings.Cut(pattern, " ")
		pattern = path.Base(pattern)
	case use.Resource == shell.Any || use.Kind == checks.GitPush || use.Kind == checks.GitForcePush:
		return true // the two sides do not name these resources alike
	}
	matched, _ := doublestar.Match(strings.TrimPrefix(pattern, "./"), use.Resource)
	return matched || strings.HasPrefix(use.Resource, pattern+"/")
}

// How far back, and at what length, evidence accounts for actions.
const (
	summarisedEvents = 20_000
	longestSummary   = 200
)

// Summarise lists, for signed evidence, the capabilities that were used on the
// branches since a time. It names programs and tools, but no path and no host.
// Each is marked if the agents' configuration in tree does not account for it.
func Summarise(ledger *store.Ledger, branches []string, since time.Time, tree checks.Tree) ([]checks.Capability, error) {
	used, left := usage{}, summarisedEvents
	err := ledger.View(func(tx *store.Tx) error {
		return tx.Walk(store.KindAction, func(e store.Event) bool {
			if left--; left < 0 || e.Time.Before(since) {
				return false
			}
			if r, err := store.Body[broker.Receipt](e); err == nil && slices.Contains(branches, r.Branch) {
				used.add(r)
			}
			return true
		})
	})
	if err != nil || len(used) == 0 {
		return nil, err
	}
	known, err := Powers(tree)
	if err != nil {
		return nil, err
	}
	var summary []checks.Capability
	for _, row := range used.beside(known) {
		coarse := map[string]Seen{}
		for _, seen := range row.Observed {
			name := public(row.Kind, seen.Resource)
			if len(coarse) >= longestSummary && coarse[name].Count == 0 {
				name = shell.Any
			}
			coarse[name] = coarse[name].merge(seen)
		}
		for _, name := range slices.Sorted(maps.Keys(coarse)) {
			summary = append(summary, checks.Capability{Kind: row.Kind, Resource: name, Strength: coarse[name].Strength, Undeclared: coarse[name].Undeclared})
		}
	}
	return summary, nil
}

// public is as much of a resource as may leave this machine.
func public(kind checks.CapabilityKind, resource string) string {
	switch {
	case isFile(kind) && inWorkTree(resource):
		return "the work tree"
	case isFile(kind):
		return "outside the work tree"
	case kind == checks.NetworkConnect && shell.IsLoopback(resource):
		return "this machine"
	case kind == checks.NetworkConnect:
		return "other machines"
	case slices.Contains([]checks.CapabilityKind{checks.ProcessExec, checks.MCPCall, checks.PackageInstall, checks.CloudRead, checks.CloudMutate}, kind):
		return resource
	}
	return shell.Any
}
