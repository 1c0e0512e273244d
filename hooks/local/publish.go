package local

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/safefile"
	"github.com/ownproof/ownproof/ledger/bundle"
	"github.com/ownproof/ownproof/ledger/refs"
	"github.com/ownproof/ownproof/ledger/store"
)

// Signing is the body of a [store.KindSigned] event.
type Signing struct {
	Commit      checks.ObjectID `json:"commit"`
	PatchDigest checks.Digest   `json:"patch_digest"`
}

// Sign binds claims to a committed change in a bundle, together with the ledger's head.
func (m *Machine) Sign(ctx context.Context, c *gate.Case, claims checks.Claims) (refs.File, error) {
	signer, err := m.Signer()
	if err != nil {
		return refs.File{}, err
	}
	if claims.Observed, err = m.observed(c); err != nil {
		return refs.File{}, err
	}
	statement, err := c.Statement(claims)
	if err != nil {
		return refs.File{}, err
	}
	event, err := m.Ledger.Append(store.Entry{
		Kind: store.KindSigned, Summary: "signed the evidence for " + statement.Commit.Short(),
		Body: Signing{statement.Commit, statement.PatchDigest},
	})
	if err != nil {
		return refs.File{}, err
	}
	statement.LedgerHead = event.Hash
	data, err := bundle.Sign(ctx, signer, statement)
	return refs.BundleFile(data), err
}

// Delivery is the evidence for one change, bound for one remote.
type Delivery struct {
	*Outcome
	// Branch is the remote branch. Evidence sent for it earlier is superseded,
	// unless that was for commits which the target now has. It may be empty.
	Branch string
	// Holds is the commit that the branch has on the remote, all zeros if it is new there. Its
	// evidence is kept until it has moved on, since the push that moves it may yet be refused.
	Holds checks.ObjectID
}

// SentDir is where, in the state folder, to cache what each remote was given.
const SentDir = "sent"

// sent remembers what one remote branch was last given. Losing it only costs a second push.
type sent struct {
	Version int             `json:"version"`
	Digest  checks.Digest   `json:"digest"`
	Head    checks.ObjectID `json:"head"`
	Refs    []string        `json:"refs"`
	Patch   checks.Digest   `json:"patch_digest"`
	Claims  int             `json:"claims"`
	// Kept is earlier evidence that could not be removed yet.
	Kept []sent `json:"kept,omitempty"`
}

// Publish signs and pushes the evidence that url lacks, or with again all of
// it, and returns the refs it wrote. With nothing to send it opens no connection.
func (m *Machine) Publish(ctx context.Context, url string, deliveries []Delivery, again bool) ([]string, error) {
	var (
		parcels    []refs.Parcel
		superseded []string
		records    []sent
		paths      []string
	)
	for _, d := range deliveries {
		if d.Own.Empty() && len(d.Others) == 0 {
			continue
		}
		record := sent{
			Version: 1, Digest: d.digest(), Head: d.Report.Head, Patch: d.Report.PatchDigest,
			Claims: len(d.Own.Tests) + len(d.Own.Ownership) + len(d.Own.Approvals) + len(d.Others),
		}
		path, last := m.sentPath(url, d), sent{}
		// The evidence of a branch that was deleted may have been pruned.
		resend := again || d.Holds != "" && git.IsZero(d.Holds)
		if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &last) == nil && last.Digest == record.Digest && !resend {
			continue
		}
		files := slices.Clone(d.Others[:min(len(d.Others), refs.MaxPerKey-1)])
		for i, file := range files {
			files[i] = refs.BundleFile(file.Data)
		}
		if !d.Own.Empty() {
			own, err := m.Sign(ctx, d.Case, d.Own)
			if err != nil {
				return nil, err
			}
			files = append(files, own)
		}
		parcels = append(parcels, refs.Parcel{Keys: []refs.Key{refs.KeyOf(d.Report.PatchDigest), refs.KeyOf(d.Report.Head)}, Files: files})
		for _, earlier := range append(last.Kept, last) {
			// A claim can drop out of the ledger's recent ones and still be needed.
			replaced := earlier.Patch == record.Patch && earlier.Claims <= record.Claims
			switch earlier.Kept = nil; {
			case len(earlier.Refs) == 0:
			case !replaced && (earlier.Head == d.Holds || earlier.Head == record.Head):
				record.Kept = append(record.Kept, earlier)
			case m.supersedes(d, earlier):
				superseded = append(superseded, earlier.Refs...)
			}
		}
		records, paths = append(records, record), append(paths, path)
	}
	if len(parcels) == 0 {
		return nil, nil
	}
	names, err := refs.Push(m.Repo, url, parcels, superseded)
	if err != nil {
		return nil, err
	}
	for i, record := range records {
		record.Refs = names[i]
		if data, err := json.Marshal(record); err == nil {
			_ = safefile.Write(paths[i], data, 0o644)
		}
	}
	return slices.Concat(names...), nil
}

func (m *Machine) sentPath(url string, d Delivery) string {
	name := d.Branch
	if name == "" {
		name = string(d.Report.Head)
	}
	return filepath.Join(m.StateDir, SentDir, string(checks.Sum(url, name)))
}

func (d Delivery) digest() checks.Digest {
	claims, _ := json.Marshal(d.Own) // plain data
	parts := []string{string(d.Report.Head), string(d.Report.PatchDigest), d.Case.Rules.Config.Repository, string(claims)}
	for _, t := range d.Evidence.Testimony {
		if t.Local {
			parts = append(parts, t.Signer.Key)
		}
	}
	return checks.Sum(parts...)
}

// supersedes reports whether the earlier evidence was for this same change, and not for one that has merged since.
func (m *Machine) supersedes(d Delivery, last sent) bool {
	if last.Head == d.Report.Head {
		return true
	}
	target := d.Case.Target
	if d.Branch == target.Branch || target.Initial {
		return false
	}
	if slices.ContainsFunc(d.Case.Change.Commits, func(commit checks.Commit) bool { return commit.ID == last.Head }) {
		return true
	}
	// It was rewritten, or merged by squash: only in the first case does the change still touch its files.
	earlier, err := m.Repo.Lookup(string(last.Head))
	if err != nil || !earlier.Exists() {
		return false
	}
	base, err := m.Repo.MergeBase(target.Tip, earlier)
	if err != nil {
		return false
	}
	change, err := m.Repo.Change(base, earlier)
	return err == nil && slices.ContainsFunc(change.Files, func(file *checks.File) bool {
		now := d.Case.Change.File(file.Path)
		return now != nil && now.Old != file.New
	})
}

// PublishNow sends the evidence for one change to each push URL of a remote, given by name or URL.
func (m *Machine) PublishNow(ctx context.Context, remote string, d Delivery) (names []string, err error) {
	if pushed, err := m.Repo.Lookup("refs/remotes/" + remote + "/" + d.Branch); err == nil {
		d.Holds = pushed.ID
	}
	urls, err := m.Repo.PushURLs(remote)
	for i := 0; i < len(urls) && err == nil; i++ {
		names, err = m.Publish(ctx, urls[i], []Delivery{d}, true)
	}
	return names, err
}
