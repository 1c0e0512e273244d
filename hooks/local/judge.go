package local

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/safefile"
	"github.com/ownproof/ownproof/ledger/refs"
)

// Outcome is a report and what it rests on.
type Outcome struct {
	Case     *gate.Case
	Report   *checks.Report
	Evidence checks.Evidence
	// Own is this user's claims, not yet signed. Others holds the bundles of other people that count.
	Own    checks.Claims
	Others []refs.File
}

// Lookup says where other people's evidence may come from, when this user's own falls short.
type Lookup struct {
	// Remotes are asked, but only if someone else can have vouched for the change.
	Remotes []string
	// Commits are more keys to try: what the remote had before a force push.
	Commits []checks.ObjectID
	// Lacking says whether a report is worth a connection. By default, any that would not merge is.
	Lacking func(*checks.Report) bool
	// Always asks the remotes even when nothing is missing.
	Always bool
	// Given is evidence that the user named.
	Given refs.Found
}

// Remotes lists the remotes that can hold evidence for the change: the one pushed to, and the target's.
func (m *Machine) Remotes(c *gate.Case) ([]string, error) {
	push, err := m.PushRemote()
	return slices.DeleteFunc(slices.Compact([]string{push, c.Target.Remote}), func(name string) bool { return name == "" }), err
}

// Judge evaluates the change with this user's claims, and with other people's where those fall short.
func (m *Machine) Judge(c *gate.Case, lookup Lookup) (*Outcome, error) {
	go c.Analyse() //nolint:errcheck // a head start while the ledger opens; Judge reports any error
	out := &Outcome{Case: c}
	stored, err := m.stored(c)
	if err != nil {
		return nil, err
	}
	if out.Own, err = c.Relevant(stored); err != nil {
		return nil, err
	}
	if !out.Own.Empty() {
		self, err := m.Self(c)
		if err != nil {
			return nil, err
		}
		out.Evidence = c.Testify("this machine's ledger", self, out.Own, c.Change.BaseID)
		out.Evidence.Testimony[0].Local = true
		// What lacks its passkey assertion is as good as absent, and is not sent.
		out.Own.Ownership, out.Evidence.Rejected = out.Evidence.Testimony[0].Ownership, nil
	}
	out.Evidence.Outdated = tests.Outdated(c.Change, c.Rules.Tests, stored.Tests, out.Own.Tests)
	if err := out.add(lookup.Given, true); err != nil {
		return nil, err
	}
	if lookup.Always || out.Report.Verdict.AtLeast(checks.NeedsApproval) {
		if err := out.add(m.kept(), false); err != nil {
			return nil, err
		}
	}
	lacking := out.Report.Verdict.AtLeast(checks.NeedsApproval) && (lookup.Lacking == nil || lookup.Lacking(out.Report))
	if len(lookup.Remotes) > 0 && (lookup.Always || lacking && m.shared(c, lookup.Commits)) {
		return out, m.fetch(out, lookup)
	}
	return out, nil
}

// add judges again with more bundles. Unless loud, those that are refused go unmentioned.
func (o *Outcome) add(found refs.Found, loud bool) error {
	found.Files = slices.DeleteFunc(found.Files, func(f refs.File) bool {
		return slices.ContainsFunc(o.Others, func(have refs.File) bool { return string(have.Data) == string(f.Data) })
	})
	if o.Report != nil && len(found.Files)+len(found.Rejected) == 0 {
		return nil
	}
	verified, err := o.Case.Verify(found)
	if err != nil {
		return err
	}
	if !loud {
		verified.Rejected = nil
	}
	o.Evidence.Add(verified.Evidence)
	for _, accepted := range verified.Accepted {
		o.Others = append(o.Others, accepted.File)
	}
	o.Report, err = o.Case.Judge(o.Evidence)
	return err
}

// shared reports whether anyone else can have seen the change: they wrote some of it, or some of it was pushed.
func (m *Machine) shared(c *gate.Case, earlier []checks.ObjectID) bool {
	settings, _ := m.Repo.Config()
	commits := c.Change.Commits
	if len(commits) == 0 || c.Target.Initial {
		return false
	}
	if len(earlier) > 0 || slices.ContainsFunc(commits, func(commit checks.Commit) bool {
		return commit.Email != "" && commit.Email != settings.Value("user.email")
	}) {
		return true
	}
	unpushed, err := m.Repo.RevList(string(commits[len(commits)-1].ID), "--not", "--remotes", "--")
	return err != nil || len(unpushed) < len(commits)
}

// fetchTimeout keeps a remote that does not answer from holding up a check.
const fetchTimeout = 30 * time.Second

func (m *Machine) fetch(out *Outcome, lookup Lookup) error {
	keys, err := out.Case.Keys()
	if err != nil {
		return err
	}
	for _, id := range lookup.Commits {
		keys = append(keys, refs.KeyOf(id))
	}
	repo, stop := m.Repo.WithCancel()
	defer time.AfterFunc(fetchTimeout, func() { stop(os.ErrDeadlineExceeded) }).Stop()
	var found refs.Found
	var notes []string
	for _, remote := range lookup.Remotes {
		more, err := refs.Fetch(repo, remote, keys)
		if err != nil {
			notes = append(notes, secrets.Redact("other people's evidence was not looked at on "+git.WithoutCredentials(remote)+": "+err.Error()))
		}
		found.Add(more)
	}
	// Bundles for the commits that a force push replaces are expected not to fit.
	before := len(out.Others)
	if err := out.add(found, len(lookup.Commits) == 0); err != nil {
		return err
	}
	out.Report.Notes = append(out.Report.Notes, notes...)
	m.keep(out.Others[before:])
	return m.Repo.Err()
}

// mostKept bounds the cache of other people's bundles.
const mostKept = 100

func (m *Machine) keptDir() string { return filepath.Join(m.StateDir, "bundles") }

// keep caches bundles, so that they outlive a rebase. A failure only costs a fetch later.
func (m *Machine) keep(files []refs.File) {
	if len(files) == 0 {
		return
	}
	for _, file := range files {
		_ = safefile.Write(filepath.Join(m.keptDir(), refs.BundleFile(file.Data).Name), file.Data, 0o644)
	}
	entries, _ := os.ReadDir(m.keptDir())
	modified := func(entry os.DirEntry) time.Time {
		if info, err := entry.Info(); err == nil {
			return info.ModTime()
		}
		return time.Time{}
	}
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return modified(b).Compare(modified(a)) })
	for _, entry := range entries[min(len(entries), mostKept):] {
		_ = os.Remove(filepath.Join(m.keptDir(), entry.Name()))
	}
}

func (m *Machine) kept() refs.Found {
	var found refs.Found
	entries, _ := os.ReadDir(m.keptDir())
	for _, entry := range entries {
		if data, err := os.ReadFile(filepath.Join(m.keptDir(), entry.Name())); err == nil {
			found.Files = append(found.Files, refs.File{Source: "a bundle fetched earlier", Name: entry.Name(), Data: data})
		}
	}
	return found
}

// AsFound offers bundles that were accepted before to another [Machine.Judge].
func AsFound(files []refs.File) refs.Found { return refs.Found{Files: slices.Clone(files)} }
