package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/version"
	"github.com/ownproof/ownproof/ledger/bundle"
	"github.com/ownproof/ownproof/ledger/passkey"
	"github.com/ownproof/ownproof/ledger/refs"
)

// Keys lists where evidence for the change may be filed: under its patch digest, and under each of its commits.
func (c *Case) Keys() ([]refs.Key, error) {
	if len(c.Change.Files)+len(c.Change.Commits) == 0 {
		return nil, nil
	}
	digest, err := c.Change.PatchDigest()
	keys := []refs.Key{refs.KeyOf(digest)}
	for _, commit := range c.Change.Commits {
		keys = append(keys, refs.KeyOf(commit.ID))
	}
	return keys, err
}

// Statement binds claims to the change, ready to be signed.
func (c *Case) Statement(claims checks.Claims) (bundle.Statement, error) {
	digest, err := c.Change.PatchDigest()
	return bundle.Statement{
		Commit: c.Change.HeadID, Tree: c.Change.HeadTreeID, Base: c.Change.BaseID,
		Repository:  cmp.Or(c.Rules.Config.Repository, c.Rules.ProposedRepository),
		PatchDigest: digest, PolicyDigest: c.Rules.Digest(), Claims: claims, ToolVersion: version.Number,
	}, err
}

// Accepted is a bundle whose signature holds and that is about the change.
type Accepted struct {
	File refs.File
	*bundle.Verified
}

// Verified is the outcome of checking some bundles.
type Verified struct {
	checks.Evidence
	Accepted []Accepted
}

// Verify checks each bundle's signature, signer and binding. One that fails is
// listed as rejected and counts for nothing; only a failure to read the change is an error.
func (c *Case) Verify(found refs.Found) (Verified, error) {
	out := Verified{Evidence: checks.Evidence{Rejected: slices.Clone(found.Rejected)}}
	seen := map[string]bool{}
	for _, file := range found.Files {
		if !file.IsBundle() || seen[string(file.Data)] {
			continue
		}
		seen[string(file.Data)] = true
		verified, err := bundle.Verify(file.Data, bundle.Trust{Root: c.Rules.TrustedRoot, Keyless: c.keyless})
		var refusal string
		if err != nil {
			refusal = err.Error()
		} else if refusal, err = c.refusal(verified); err != nil {
			return Verified{}, err
		}
		if refusal != "" {
			out.Rejected = append(out.Rejected, checks.Rejection{Source: file.Source, Reason: refusal})
			continue
		}
		out.Add(c.Testify(file.Source, c.Signer(verified.By), verified.Claims, verified.Base))
		out.Accepted = append(out.Accepted, Accepted{file, verified})
	}
	return out, nil
}

// refusal says why a validly signed statement counts for nothing here, or returns "".
func (c *Case) refusal(v *bundle.Verified) (string, error) {
	if id := c.Rules.Config.Repository; id != "" && v.Repository != id {
		return "it was signed for another repository", nil
	}
	if signers := c.Rules.Signers; signers != nil {
		if revoked := signers.Revocation(v.By); revoked != nil {
			return fmt.Sprintf("it is signed by %s, a revoked key of %s", v.By, revoked.Name), nil
		}
	}
	digest, err := c.Change.PatchDigest()
	if err != nil || c.unbound || v.PatchDigest == digest || slices.ContainsFunc(c.Change.Commits, func(commit checks.Commit) bool { return commit.ID == v.Commit }) {
		return "", err
	}
	// It may come from before a rebase and an edit, and still speak for some of the files.
	if relevant, err := c.Relevant(v.Claims); err != nil || !relevant.Empty() {
		return "", err
	}
	return "it was signed for another change (commit " + v.Commit.Short() + ")", nil
}

// Relevant keeps the tests, ownership records and approvals that say something about the change.
func (c *Case) Relevant(claims checks.Claims) (relevant checks.Claims, err error) {
	if len(claims.Tests) > 0 {
		if relevant.Tests, err = tests.Relevant(c.Change, c.Rules.Tests, claims.Tests); err != nil {
			return relevant, err
		}
	}
	if len(claims.Ownership) > 0 {
		changed := make(map[checks.Digest]bool, len(c.Change.Files))
		for _, file := range c.Change.Files {
			digest, err := file.Digest()
			if err != nil {
				return relevant, err
			}
			changed[digest] = true
		}
		relevant.Ownership = slices.DeleteFunc(slices.Clone(claims.Ownership), func(r checks.OwnershipRecord) bool {
			return !slices.ContainsFunc(r.Files, func(file checks.Digest) bool { return changed[file] })
		})
	}
	if len(claims.Approvals) > 0 {
		analysis, err := c.Analyse()
		if err != nil {
			return relevant, err
		}
		digest, err := c.Change.PatchDigest()
		if err != nil {
			return relevant, err
		}
		relevant.Approvals = slices.DeleteFunc(slices.Clone(claims.Approvals), func(a checks.Approval) bool {
			return a.Patch != digest && !slices.ContainsFunc(analysis.Findings(), func(f checks.Finding) bool {
				return slices.Contains(a.Fingerprints, f.Fingerprint)
			})
		})
	}
	return relevant, nil
}

// Signer says what the rules make of a key or identity.
func (c *Case) Signer(by bundle.Identity) checks.Signer {
	signer := checks.Signer{Name: by.String(), Key: by.String(), Standing: checks.Stranger}
	switch signers := c.Rules.Signers; {
	case signers == nil:
		signer.Standing = checks.Unauthenticated
	case signers.TrustsCI(by):
		signer.Standing = checks.CI
	case signers.Holder(by) != nil:
		signer = c.Enrolled(*signers.Holder(by))
		signer.Key = by.String()
	}
	return signer
}

// Enrolled describes a person of the signers file as a signer of this change.
func (c *Case) Enrolled(person config.Person) checks.Signer {
	return checks.Signer{
		Name: person.Name, Standing: checks.Enrolled, Role: person.Role, Passkeys: person.Passkeys,
		Author: slices.ContainsFunc(c.Change.Commits, func(commit checks.Commit) bool {
			return commit.Author == person.Name || person.Email != "" && strings.EqualFold(commit.Email, person.Email)
		}),
	}
}

// Testify turns a signer's claims into evidence. It drops the records that
// lack a passkey assertion which the signer owes, and the waivers that were
// given for another target. The base is the one that the claims were made against.
func (c *Case) Testify(source string, signer checks.Signer, claims checks.Claims, base checks.ObjectID) checks.Evidence {
	t := checks.Testimony{Signer: signer, Claims: claims}
	var rejected []checks.Rejection
	unbacked := func(what string, digest checks.Digest, assertion *checks.Assertion) bool {
		if len(signer.Passkeys) == 0 {
			return false
		}
		err := errors.New("it has none")
		if assertion != nil {
			err = passkey.Verify(signer.Passkeys, assertion, digest)
		}
		if err != nil {
			rejected = append(rejected, checks.Rejection{Source: source, Reason: fmt.Sprintf("%s by %s needs an assertion from their passkey: %s", what, signer.Name, err)})
			return true
		}
		t.Attested = append(t.Attested, digest)
		return false
	}
	t.Ownership = slices.DeleteFunc(slices.Clone(claims.Ownership), func(r checks.OwnershipRecord) bool {
		return unbacked("an ownership record", r.Digest(), r.Assertion)
	})
	t.Approvals = slices.DeleteFunc(slices.Clone(claims.Approvals), func(a checks.Approval) bool {
		return unbacked("an approval", a.Digest(), a.Assertion)
	})
	for i := range t.Approvals {
		if a := &t.Approvals[i]; len(a.Waives) > 0 && !c.unbound && !c.intoTarget(a.Target, base) {
			attested := t.StrengthOf(a.Digest()) == checks.Attested
			if a.Waives = nil; attested {
				t.Attested = append(t.Attested, a.Digest())
			}
		}
	}
	return checks.Evidence{Testimony: []checks.Testimony{t}, Rejected: rejected}
}

// intoTarget reports whether the change goes into branch. Where either side
// was given as a bare commit, it has to start from the same base instead.
func (c *Case) intoTarget(branch string, base checks.ObjectID) bool {
	if branch != "" && c.Target.Branch != "" {
		return branch == c.Target.Branch
	}
	return base == c.Change.BaseID
}

// Trusting returns a Case with no change, for verifying bundles on their own
// against the default branch's signers. A revision may name that branch.
func (g *Gate) Trusting(defaultBranch string) (*Case, error) {
	target, err := g.Target(Request{DefaultBranch: defaultBranch}, git.Commit{})
	if err != nil {
		return nil, err
	}
	return g.trusting(g.Repo.Tree(target.Default.Tree))
}

// TrustingNobody is [Gate.Trusting] where there is no repository.
func (g *Gate) TrustingNobody() (*Case, error) { return g.trusting(checks.EmptyTree{}) }

func (g *Gate) trusting(tree checks.Tree) (*Case, error) {
	rules, err := g.RulesIn(tree)
	if err == nil {
		err = rules.readTrust(tree)
	}
	return &Case{Rules: rules, Change: &checks.Change{}, keyless: g.Keyless, unbound: true}, err
}
