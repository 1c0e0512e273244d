// Package broker stands between an agent and what it does: it describes a call
// as requests, decides by policy, gets a person's approval where that is
// needed, and records the answer before anything is dispatched.
//
//	call := b.ToolCall(caller, tool) // or Script, Argv, Fetch, NewCall
//	ruling, err := b.Authorize(call, broker.Terms{})
//	if err = cmp.Or(err, ruling.Err()); err != nil { … refuse … }
//	… dispatch …
//	err = b.Finish(ruling, broker.Since(start, 0, ""))
package broker

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/policy/action"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/ledger/store"
)

// Broker holds the policy as it was when opened. It is safe for concurrent
// use, and locks the ledger only while it writes a receipt.
type Broker struct {
	Settings action.Settings
	Policy   *action.Policy
	Ledger   *store.Ledger

	ctx       context.Context
	repo      *git.Repo
	head      string // the file that names the current branch; empty outside a repository
	dir       string
	place     place
	protected func() []string
}

// Options says where a broker works.
type Options struct {
	Dir    string // the folder that the gate was opened in; empty for the current one
	Policy string // packs, in place of those that the settings name
}

// Open reads [run] and the policy from the target branch, never from the work
// tree. Outside a repository the user's settings apply.
func Open(ctx context.Context, g *gate.Gate, options Options) (*Broker, error) {
	go g.Repo.Layout() //nolint:errcheck // a head start; the call below reports any error
	rules, rulesErr := g.Rules()
	layout, err := g.Repo.Layout()
	if errors.Is(err, git.ErrNotRepository) {
		rules, rulesErr = g.RulesIn(checks.EmptyTree{})
		err = nil
	}
	if err := cmp.Or(err, rulesErr); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	home, _ := os.UserHomeDir() // there may be none
	b := &Broker{Settings: rules.Config.Run, ctx: ctx, repo: g.Repo, dir: canonical(dir), place: place{
		root: canonical(cmp.Or(layout.Root, dir)), home: canonical(home), personal: canonical(g.User.Dir),
		gitDir: canonical(layout.CommonDir), hooks: canonical(layout.Hooks),
	}}
	if key := g.User.Signing.Key; key != "" && path.Ext(key) != ".pub" {
		b.place.sshKey = b.place.resolve(g.User.Dir, key)
	}
	if layout.GitDir != "" {
		b.head = filepath.Join(layout.GitDir, "HEAD")
	}
	b.protected = sync.OnceValue(func() []string {
		target, _ := g.NamedTarget(gate.Request{}, git.Commit{}) // it was found a moment ago
		return append([]string{"main", "master", target.DefaultBranch, rules.Config.Target}, b.Settings.ProtectedBranches...)
	})
	if b.Ledger, err = Ledger(g); err != nil {
		return nil, err
	}
	b.Settings.Policy = cmp.Or(options.Policy, b.Settings.Policy)
	b.Policy, err = action.New(b.Settings, rules.Policies...)
	return b, err
}

// Ledger returns the repository's ledger, or outside one the user's.
func Ledger(g *gate.Gate) (*store.Ledger, error) {
	layout, err := g.Repo.Layout()
	switch {
	case err == nil:
		return store.In(layout.StateDir()), nil
	case errors.Is(err, git.ErrNotRepository) && g.User.Dir != "":
		return store.In(g.User.Dir), nil
	}
	return nil, err
}

// branch is the one checked out now. It reads git's file where it can, since a process would cost more than a whole call.
func (b *Broker) branch() string {
	head, _ := os.ReadFile(b.head) // outside a repository there is no branch
	name, attached := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/")
	if name == ".invalid" { // the refs are in a reftable
		name, _ = b.repo.Branch()
	}
	if !attached {
		return ""
	}
	return name
}

// protects reports whether a branch, which may be a pattern itself, is a protected one.
func (b *Broker) protects(branch string) bool {
	return slices.ContainsFunc(b.protected(), func(pattern string) bool {
		covered, _ := path.Match(pattern, branch)
		covers, _ := path.Match(strings.Replace(branch, "refs/*", "*", 1), pattern)
		return pattern != "" && (covered || covers)
	})
}
