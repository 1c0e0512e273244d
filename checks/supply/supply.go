// Package supply says what a change brings into the supply chain, from where,
// and what changed that should not have. Its sub-packages read each package
// manager's files into one model, [component.Component].
package supply

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/checks/supply/reference"
	"github.com/ownproof/ownproof/internal/doc"
)

// Check compares the dependency files that a change touches. From
// [checks.EmptyTree] there is nothing to compare with: the diff is empty, and
// the findings are only what is wrong in itself.
func Check(change *checks.Change) (checks.DependencyDiff, checks.Result, error) {
	changed := func(name string) bool { return change.File(name) != nil }
	c := &checker{change: change, base: newSnapshot(change.Base, changed), head: newSnapshot(change.Head, changed)}
	_, c.fresh = change.Base.(checks.EmptyTree)
	c.head.allChanged = c.fresh
	pairs, err := c.readPairs()
	if err != nil {
		return checks.DependencyDiff{}, checks.Result{}, err
	}
	for _, p := range pairs {
		if c.unreadable(p) {
			continue
		}
		if p.after.format.role != manifest || !sameRequirements(p.before, p.after) {
			c.base.resolve(p.before)
			c.head.resolve(p.after)
			c.compared = append(c.compared, p)
		}
		c.checkSettings(p)
		c.checkOverrides(p)
		c.checkLoosened(p)
		for _, included := range p.after.Includes {
			if formatOf(included).role == unrelated {
				c.result.Skipped = append(c.result.Skipped, checks.Skip{Path: included, Reason: "included by " + p.after.Path + ", but not named as a requirements file"})
			}
		}
	}
	var moves moves
	for _, p := range c.compared {
		c.checkComponents(p)
		if !c.fresh && !c.installsOwnSkill(p) {
			moves.add(p.before.Components, p.after.Components)
		}
	}
	c.checkManifests()
	moves = c.withoutReusedActions(moves)
	c.result.Sort()
	return moves.diff(), c.result, cmp.Or(c.base.err, c.head.err)
}

// pair is a dependency file before and after the change. Either side may not exist.
type pair struct{ before, after *parsed }

type checker struct {
	change     *checks.Change
	base, head *snapshot
	fresh      bool   // the base is the empty tree
	compared   []pair // readable, and their components may differ
	result     checks.Result
}

func (c *checker) report(f checks.Finding, serious bool) {
	f.Serious = serious && !isTestData(f.Path)
	c.result.Findings = append(c.result.Findings, f)
}

// isTestData reports whether a file is a sample, which is not installed from and may be broken on purpose.
func isTestData(file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), func(part string) bool {
		return part == "testdata" || part == "fixtures" || part == "__fixtures__"
	})
}

// affected lists the dependency files whose meaning the change may alter.
func (c *checker) affected() ([]string, error) {
	names := map[string]bool{}
	for _, f := range c.change.Files {
		if f.Old.Mode == checks.ModeSubmodule || f.New.Mode == checks.ModeSubmodule {
			names[gitmodules] = true
		}
		switch format := formatOf(f.Path); {
		case path.Base(f.Path) == binaryBunLock && f.New.Exists():
			c.result.Skipped = append(c.result.Skipped, binaryLockSkip(f.Path))
		case format.role == unrelated, format.role >= mention && c.fresh:
		case format.ecosystem == component.Model:
			edit, err := f.Edit()
			if err != nil {
				return nil, err
			}
			if reference.MentionsHub(edit.OldText) || reference.MentionsHub(edit.NewText) {
				names[f.Path] = true
			}
		case format.name == "go.sum":
			names[f.Path], names[path.Join(path.Dir(f.Path), "go.mod")] = true, true
		default:
			names[f.Path] = true
		}
	}
	return slices.Sorted(maps.Keys(names)), nil
}

func binaryLockSkip(name string) checks.Skip {
	return checks.Skip{Path: name, Reason: "Bun's binary lockfile is not read; `bun install --save-text-lockfile` writes one that is"}
}

func (c *checker) readPairs() ([]pair, error) {
	names, err := c.affected()
	if err != nil {
		return nil, err
	}
	pairs := make([]pair, len(names))
	err = checks.Each(2*len(names), func(i int) (err error) {
		name, side, slot := names[i/2], c.base, &pairs[i/2].before
		if i%2 == 1 {
			side, slot = c.head, &pairs[i/2].after
		}
		var entry checks.Entry
		if f := c.change.File(name); f != nil {
			entry = [...]checks.Entry{f.Old, f.New}[i%2]
		} else if entry, err = side.tree.Find(name); err != nil {
			return err
		}
		*slot = side.load(name, entry)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return c.followMoves(pairs), nil
}

// followMoves gives each new file the one that it replaces, so that neither a
// move nor a switch of package manager hides a change, or repeats old findings.
func (c *checker) followMoves(pairs []pair) []pair {
	likenesses := func(p *parsed) []string { // closest first
		kind := fmt.Sprint(p.Ecosystem, p.format.role)
		return []string{
			fmt.Sprint(kind, " content ", cmp.Or(string(p.entry.ID), p.Path)), fmt.Sprint(kind, " folder ", p.dir()),
			fmt.Sprint(kind, " tail ", path.Base(p.dir()), "/", p.format.name), fmt.Sprint(kind, " name ", p.format.name),
		}
	}
	gone, replaced := map[string][]*parsed{}, map[*parsed]bool{}
	for _, p := range pairs {
		if p.before.exists() && !p.after.exists() {
			for _, likeness := range likenesses(p.before) {
				gone[likeness] = append(gone[likeness], p.before)
			}
		}
	}
	for rank := 0; rank < 4 && len(gone) > 0; rank++ {
		for i := range pairs {
			p := &pairs[i]
			for likeness := likenesses(p.after)[rank]; !p.before.exists() && p.after.exists() && len(gone[likeness]) > 0; {
				if old := gone[likeness][0]; !replaced[old] {
					p.before, replaced[old] = old, true
				}
				gone[likeness] = gone[likeness][1:]
			}
		}
	}
	for i, p := range pairs {
		if !p.before.exists() && p.after.format.role == lockfile {
			pairs[i].before = cmp.Or(append(c.base.beside(p.after.dir(), p.after.Ecosystem, lockfile), p.before)...)
		}
	}
	return slices.DeleteFunc(pairs, func(p pair) bool { return !p.after.exists() && (replaced[p.before] || !p.before.exists()) })
}

// unreadable reports a file that cannot be read, and says whether the pair is beyond comparing.
func (c *checker) unreadable(p pair) bool {
	fault, role := p.after.fault, p.after.format.role
	switch {
	case fault == nil && p.before.fault != nil && p.after.exists() && role < mention:
		c.result.Skipped = append(c.result.Skipped, checks.Skip{Path: p.after.Path, Reason: "not compared with its earlier version, which cannot be read"})
		return false
	case fault == nil:
		return false
	case role < mention && !errors.Is(fault, checks.ErrTooLarge) && (p.after.listsComponents() || p.before.readable()):
		c.report(faultFinding(p.after), p.before.readable() || role == lockfile && !c.fresh)
	default: // a template, or a workflow that its own check reports
		c.result.Skipped = append(c.result.Skipped, faultSkip(p.after))
	}
	return true
}

func faultFinding(p *parsed) checks.Finding {
	fault, _ := errors.AsType[*doc.Error](p.fault)
	message := fmt.Sprintf("%s cannot be read: %v.", path.Base(p.Path), fault.Err)
	return unreadableFile.Finding(p.Path, fault.Line, message, string(p.entry.ID))
}

func faultSkip(p *parsed) checks.Skip {
	if errors.Is(p.fault, checks.ErrTooLarge) {
		return checks.Skip{Path: p.Path, Reason: strings.TrimPrefix(p.fault.Error(), p.Path+": "), PastLimit: true}
	}
	return checks.Skip{Path: p.Path, Reason: "its dependencies cannot be read: " + p.fault.Error()}
}

func sameRequirements(a, b *parsed) bool {
	return slices.EqualFunc(a.Requirements, b.Requirements, func(x, y component.Requirement) bool {
		x.Line = y.Line
		return x == y
	})
}
