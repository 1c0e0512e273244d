package agents

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
)

// Discover lists the agents' files at any depth of tree, and what they declare.
func Discover(tree checks.Tree) (*Inventory, error) {
	entries, err := tree.List("")
	if err != nil {
		return nil, err
	}
	return loader{tree: tree}.inventory(entries)
}

// DiscoverOnDisk is [Discover] for a folder whose listing leaves out what git
// ignores. Agents read their ignored files too, so it adds those of each project that it finds.
func DiscoverOnDisk(tree Browser) (*Inventory, error) {
	entries, err := tree.List("")
	if err != nil {
		return nil, err
	}
	projects := map[string]bool{"": true}
	entries = slices.DeleteFunc(slices.Clone(entries), func(e checks.Entry) bool { return !relevant(e, false) })
	for _, e := range entries {
		if p, found := locate(e.Path, false); found {
			projects[p.project] = true
		}
	}
	unlisted, err := nearby(tree, slices.Collect(maps.Keys(projects)), false, everySurface)
	if err != nil {
		return nil, err
	}
	entries = append(entries, unlisted...)
	slices.SortFunc(entries, byPath)
	return loader{tree: tree}.inventory(slices.Compact(entries))
}

func byPath(a, b checks.Entry) int { return cmp.Compare(a.Path, b.Path) }

// DiscoverHome is [Discover] for a user's home folder. It looks only where agents
// keep their settings, and starts the paths of artifacts, findings and skips with "~/".
func DiscoverHome(home Browser) (*Inventory, error) {
	entries, err := nearby(home, []string{""}, true, everySurface)
	if err != nil {
		return nil, err
	}
	inventory, err := loader{tree: home, home: true}.inventory(entries)
	if err != nil {
		return nil, err
	}
	for i := range inventory.Artifacts {
		inventory.Artifacts[i].Path = "~/" + inventory.Artifacts[i].Path
	}
	for i := range inventory.Findings {
		inventory.Findings[i].Path = "~/" + inventory.Findings[i].Path
	}
	for i := range inventory.Skipped {
		inventory.Skipped[i].Path = "~/" + inventory.Skipped[i].Path
	}
	return inventory, nil
}

func (l loader) inventory(entries []checks.Entry) (*Inventory, error) {
	l.describes = true
	configs, err := l.load(entries)
	if err != nil {
		return nil, err
	}
	judges, err := l.judgeAll(configs, func(*config) bool { return true })
	if err != nil {
		return nil, err
	}
	inventory := &Inventory{Artifacts: []Artifact{}, Profile: profileOf(configs), Result: resultOf(configs)}
	for _, j := range judges {
		inventory.Artifacts = append(inventory.Artifacts, j.artifacts...)
		for _, s := range j.servers {
			inventory.Servers = append(inventory.Servers, s.Server)
		}
	}
	slices.SortStableFunc(inventory.Artifacts, func(a, b Artifact) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line)) })
	return inventory, nil
}

func (l loader) judgeAll(configs []*config, thorough func(*config) bool) ([]*judge, error) {
	judges := make([]*judge, len(configs))
	if err := checks.Each(len(configs), func(i int) (err error) { judges[i], err = l.judge(configs[i], thorough(configs[i])); return err }); err != nil {
		return nil, err
	}
	flagShadowing(judges)
	return judges, nil
}

func profileOf(configs []*config) capability.Profile {
	var p capability.Profile
	for _, c := range configs {
		p.Permissions, p.Grants, p.Holders = append(p.Permissions, c.rules...), append(p.Grants, c.grants...), append(p.Holders, c.holders...)
	}
	p.Grants = append(p.Grants, instructionGrants(configs)...)
	return p
}

func resultOf(configs []*config) checks.Result {
	var result checks.Result
	for _, c := range configs {
		result.Add(checks.Result{Findings: c.findings, Skipped: c.skipped})
	}
	result.Sort()
	return result
}

// Scan returns the OWNPROOF-SCAN findings that change adds.
func Scan(change *checks.Change) (checks.Result, error) {
	result, _, _, err := compare(change)
	return result, err
}

// Check is [Scan] together with the trust diff and its OWNPROOF-DRIFT findings.
func Check(change *checks.Change) (checks.Result, checks.CapabilityDiff, error) {
	result, base, head, err := compare(change)
	diff, drift := capability.Compare(base, head)
	result.Findings = append(result.Findings, drift...)
	result.Sort()
	return result, diff, err
}

// compare returns the new findings and both profiles; nothing if change touches no agent's file or part of one.
func compare(change *checks.Change) (result checks.Result, base, head capability.Profile, err error) {
	before, after, err := candidates(change)
	if err != nil {
		return result, base, head, err
	}
	headLoader, baseLoader := loader{tree: change.Head}, loader{tree: change.Base}
	current, err := headLoader.load(after)
	touched := func(c *config) bool { return c.touchedBy(change) }
	deleted := func(e checks.Entry) bool { return change.File(e.Path) != nil }
	if err != nil || !slices.ContainsFunc(current, touched) && !slices.ContainsFunc(before, deleted) {
		return result, base, head, err
	}
	old, err := baseLoader.load(before)
	if err != nil {
		return result, base, head, err
	}
	affected := map[string]bool{}
	for _, c := range slices.Concat(old, current) {
		affected[c.path] = affected[c.path] || touched(c)
	}
	thorough := func(c *config) bool { return affected[c.path] }
	if _, err = baseLoader.judgeAll(old, thorough); err != nil {
		return result, base, head, err
	}
	if _, err = headLoader.judgeAll(current, thorough); err != nil {
		return result, base, head, err
	}
	result = resultOf(current)
	known := resultOf(old)
	result.Findings = withoutMoved(change, known.Findings, NewFindings(Fingerprints(known.Findings), result.Findings))
	result.Skipped = slices.DeleteFunc(result.Skipped, func(s checks.Skip) bool { return change.File(s.Path) == nil && slices.Contains(known.Skipped, s) })
	return result, profileOf(old), profileOf(current), nil
}

// withoutMoved drops the findings that a file brought along when it moved unchanged. If it now applies more widely, the trust diff says so.
func withoutMoved(change *checks.Change, known, findings []checks.Finding) []checks.Finding {
	type key struct {
		content checks.ObjectID
		rule    checks.RuleID
		line    int
	}
	moved := map[key]bool{}
	for _, f := range known {
		if file := change.File(f.Path); file != nil && !file.New.Exists() && file.Old.ID != "" {
			moved[key{file.Old.ID, f.Rule, f.Line}] = true
		}
	}
	return slices.DeleteFunc(findings, func(f checks.Finding) bool {
		file := change.File(f.Path)
		return file != nil && moved[key{file.New.ID, f.Rule, f.Line}]
	})
}

// Fingerprints lists those of findings.
func Fingerprints(findings []checks.Finding) []checks.Fingerprint {
	list := make([]checks.Fingerprint, len(findings))
	for i, f := range findings {
		list[i] = f.Fingerprint
	}
	return list
}

// NewFindings returns the findings whose fingerprints are not known.
func NewFindings(known []checks.Fingerprint, findings []checks.Finding) []checks.Finding {
	known = slices.Sorted(slices.Values(known))
	return slices.DeleteFunc(slices.Clone(findings), func(f checks.Finding) bool {
		_, found := slices.BinarySearch(known, f.Fingerprint)
		return found
	})
}

// candidates returns the agents' files on each side that the change can affect. For the
// index, where speed matters most, those are the files of the projects around each changed path.
func candidates(change *checks.Change) (before, after []checks.Entry, err error) {
	if len(change.Files) == 0 {
		return nil, nil, nil
	}
	if tree, browsable := change.Base.(Browser); browsable && change.HeadID == "" && change.HeadTreeID == "" {
		folders := map[string]bool{"": true}
		for _, f := range change.Files {
			for dir := parent(f.Path); !folders[dir]; dir = parent(dir) {
				folders[dir] = true
			}
		}
		before, err = nearby(tree, slices.Collect(maps.Keys(folders)), false, reaching(change.Files))
	} else {
		before, err = checks.Sift(change.Base, func(e checks.Entry) bool { return relevant(e, false) })
	}
	var kept []checks.Entry
	for _, e := range before {
		if relevant(e, false) && change.File(e.Path) == nil {
			kept = append(kept, e)
		}
	}
	before, after = kept, slices.Clone(kept)
	for _, f := range change.Files {
		if f.Old.Exists() && relevant(f.Old, false) {
			before = append(before, f.Old)
		}
		if f.New.Exists() && relevant(f.New, false) {
			after = append(after, f.New)
		}
	}
	return before, after, err
}
