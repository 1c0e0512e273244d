// Package local is a developer's machine: its signing key, the claims in its
// ledger, and the evidence that it sends to and fetches from its remotes.
package local

import (
	"context"
	"fmt"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/ledger/bundle"
	"github.com/ownproof/ownproof/ledger/store"
)

// Machine is one repository as this user sees it.
type Machine struct {
	*gate.Gate
	Ledger *store.Ledger
	// StateDir is shared by all worktrees, and may not exist yet.
	StateDir string
	// Signer opens the user's signing key, and creates the default one on first use.
	Signer func() (bundle.Signer, error)
}

// Open finds the repository's state. It creates nothing.
func Open(ctx context.Context, g *gate.Gate) (*Machine, error) {
	layout, err := g.Repo.Layout()
	if err != nil {
		return nil, err
	}
	return &Machine{
		Gate: g, StateDir: layout.StateDir(), Ledger: store.In(layout.StateDir()),
		Signer: sync.OnceValues(func() (bundle.Signer, error) { return bundle.Open(ctx, g.User.Signing, g.User.Dir) }),
	}, nil
}

// Record stores claims in the ledger. They are signed when a change that they speak for is pushed.
func (m *Machine) Record(claims checks.Claims) error {
	var entries []store.Entry
	for _, receipt := range claims.Tests {
		entries = append(entries, store.Entry{Kind: store.KindTest, Body: receipt, Summary: "suite " + receipt.Suite + ": " + tests.Describe(&receipt)})
	}
	for _, record := range claims.Ownership {
		entries = append(entries, store.Entry{Kind: store.KindOwnership, Body: record,
			Summary: fmt.Sprintf("took ownership of %s by %s", text.Count(len(record.Files), "file"), record.Method)})
	}
	for _, approval := range claims.Approvals {
		entries = append(entries, store.Entry{Kind: store.KindApproval, Body: approval,
			Summary: fmt.Sprintf("approved %s: %s", text.Count(len(approval.Fingerprints)+len(approval.Waives), "finding"), approval.Reason)})
	}
	return m.Ledger.Update(func(tx *store.Tx) error {
		for _, entry := range entries {
			if _, err := tx.Append(entry); err != nil {
				return err
			}
		}
		return nil
	})
}

// recent bounds how many claims of each kind are looked at, newest first.
const recent = 200

// recentRuns is that bound for each suite's receipts, which are larger and sooner out of date.
const recentRuns = 16

// stored returns the recent claims, whichever change they speak for.
func (m *Machine) stored(c *gate.Case) (checks.Claims, error) {
	if !m.Ledger.Exists() || len(c.Change.Files)+len(c.Change.Commits) == 0 {
		return checks.Claims{}, nil
	}
	var stored checks.Claims
	err := m.Ledger.View(func(tx *store.Tx) (err error) {
		if stored.Tests, err = store.Bodies[checks.TestReceipt](tx, store.KindTest, recentRuns*(1+len(c.Rules.Tests.Suites))); err != nil {
			return err
		}
		if stored.Ownership, err = store.Bodies[checks.OwnershipRecord](tx, store.KindOwnership, recent); err != nil {
			return err
		}
		stored.Approvals, err = store.Bodies[checks.Approval](tx, store.KindApproval, recent)
		return err
	})
	return stored, err
}

// Receipts returns the recent test receipts, whatever change they speak for.
func (m *Machine) Receipts() (receipts []checks.TestReceipt, err error) {
	if !m.Ledger.Exists() {
		return nil, nil
	}
	err = m.Ledger.View(func(tx *store.Tx) (err error) {
		receipts, err = store.Bodies[checks.TestReceipt](tx, store.KindTest, recentRuns)
		return err
	})
	return receipts, err
}

// Self says what the change's rules make of this user.
func (m *Machine) Self(c *gate.Case) (checks.Signer, error) {
	signer, err := m.Signer()
	if err != nil {
		return checks.Signer{}, err
	}
	identity := signer.Identity()
	settings, err := m.Repo.Config()
	if err != nil {
		return checks.Signer{}, err
	}
	signers := c.Rules.Signers
	if signers != nil && identity == (bundle.Identity{}) {
		// A keyless identity is known only after logging in; expect the commit address.
		for _, person := range signers.People {
			for _, enrolled := range person.Identities {
				if enrolled.Subject == settings.Value("user.email") {
					identity = bundle.Identity{Issuer: enrolled.Issuer, Subject: enrolled.Subject}
				}
			}
		}
	}
	if signers != nil && signers.Revocation(identity) != nil {
		return checks.Signer{}, checks.Failf(checks.Unverified, "move the key out of "+m.User.Dir+", then enrol the new one with `ownproof signer add`",
			"your signing key %s is revoked", identity)
	}
	self := c.Signer(identity)
	if name := settings.Value("user.name"); self.Standing == checks.Unauthenticated && name != "" {
		self.Name = name
	}
	return self, nil
}
