package tests

import (
	"cmp"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/ownproof/ownproof/checks"
)

// maxSample bounds the files that a receipt names.
const maxSample = 20

// Bind describes the content at the head of change for a receipt. The spare
// files, new ones that are not in any commit, may later be committed or not.
func (s Scope) Bind(change *checks.Change, spare []checks.Entry) (checks.TestedContent, error) {
	tested := checks.TestedContent{Tree: change.HeadTreeID, Base: change.BaseID}
	for _, e := range spare {
		if s.Binds(e.Path) {
			tested.Spare = append(tested.Spare, entryDigest(e))
		}
	}
	slices.Sort(tested.Spare)
	tested.Spare = slices.Compact(tested.Spare)
	files := withoutSpare(s.bound(change), tested.Spare)
	for _, f := range files[:min(len(files), maxSample)] {
		tested.Sample = append(tested.Sample, checks.TestedFile{Path: f.Path, Blob: f.New.ID})
	}
	var group errgroup.Group
	group.Go(func() error {
		entries, err := change.Head.List("")
		tested.Content = s.contentDigest(entries, tested.Spare)
		return err
	})
	group.Go(func() (err error) {
		tested.Patch, err = checks.DigestFiles(files)
		return err
	})
	err := group.Wait()
	return tested, err
}

func entryDigest(e checks.Entry) checks.Digest {
	// Half a SHA-256 keeps a receipt small where a run leaves thousands of files.
	return checks.Sum("entry/v1", e.Path, strconv.Itoa(int(e.Mode)), string(e.ID))[:32]
}

func isSpare(spare []checks.Digest, e checks.Entry) bool {
	if len(spare) == 0 {
		return false
	}
	_, found := slices.BinarySearch(spare, entryDigest(e))
	return found
}

func (s Scope) bound(change *checks.Change) []*checks.File {
	return slices.DeleteFunc(slices.Clone(change.Files), func(f *checks.File) bool { return !s.Binds(f.Path) })
}

func withoutSpare(files []*checks.File, spare []checks.Digest) []*checks.File {
	return slices.DeleteFunc(slices.Clone(files), func(f *checks.File) bool { return isSpare(spare, f.New) })
}

func (s Scope) contentDigest(entries []checks.Entry, spare []checks.Digest) checks.Digest {
	parts := []string{"content/v1"}
	for _, e := range entries {
		if s.Binds(e.Path) && !isSpare(spare, e) {
			parts = append(parts, e.Path, strconv.Itoa(int(e.Mode)), string(e.ID))
		}
	}
	return checks.Sum(parts...)
}

// fit is how well a receipt applies to a change.
type fit int

const (
	unfit   fit = iota
	carried     // the same changes, on another base
	exact
)

// matcher compares one suite's receipts with one change.
type matcher struct {
	Scope
	change  *checks.Change
	command checks.Digest
	files   []*checks.File // the changed files that bind the suite
	entries []checks.Entry // all of the head, once it has had to be listed
}

func (s Settings) matcher(suite Suite, change *checks.Change) *matcher {
	scope := s.Scope(suite)
	return &matcher{Scope: scope, change: change, command: suite.Digest(), files: scope.bound(change)}
}

func (m *matcher) fit(r *checks.TestReceipt) (fit, error) {
	if r.Version != checks.TestReceiptVersion || r.Suite != m.Name || r.Command != m.command {
		return unfit, nil
	}
	if r.Tree != "" && r.Tree == m.change.HeadTreeID {
		return exact, nil
	}
	patch, err := checks.DigestFiles(withoutSpare(m.files, r.Spare))
	switch sameBase := r.Base == m.change.BaseID; {
	case err != nil:
		return unfit, err
	case patch == r.Patch && sameBase:
		return exact, nil
	case patch == r.Patch:
		return carried, nil
	case sameBase:
		return unfit, nil
	}
	return m.fitByContent(r)
}

// fitByContent serves a change that is measured from another base than the run
// was, as on a stacked branch. It lists the tree only once the sample agrees.
func (m *matcher) fitByContent(r *checks.TestReceipt) (fit, error) {
	if differing, err := m.firstDifference(r); differing != "" || err != nil {
		return unfit, err
	}
	if m.entries == nil {
		var err error
		if m.entries, err = m.change.Head.List(""); err != nil {
			return unfit, err
		}
	}
	if m.contentDigest(m.entries, r.Spare) == r.Content {
		return exact, nil
	}
	return unfit, nil
}

// firstDifference names a file of the receipt's sample that the head has in another version.
func (m *matcher) firstDifference(r *checks.TestReceipt) (string, error) {
	for _, tested := range r.Sample[:min(len(r.Sample), maxSample)] {
		if e, err := m.change.Head.Find(tested.Path); err != nil || e.ID != tested.Blob {
			return tested.Path, err
		}
	}
	return "", nil
}

// Relevant picks the receipts that speak for a change, so that only they are
// signed and sent: for each affected suite, its last run and its last import on
// this code. One that is carried is picked only where there is no other.
func Relevant(change *checks.Change, settings Settings, receipts []checks.TestReceipt) ([]checks.TestReceipt, error) {
	receipts = slices.Clone(receipts)
	slices.Reverse(receipts)
	slices.SortStableFunc(receipts, func(a, b checks.TestReceipt) int { return b.Time.Compare(a.Time) })
	var relevant []checks.TestReceipt
	for _, suite := range settings.judged(change) {
		m := settings.matcher(suite, change)
		for _, imported := range []bool{false, true} {
			r, err := m.latest(receipts, imported)
			if err != nil {
				return nil, err
			} else if r != nil {
				relevant = append(relevant, *r)
			}
		}
	}
	return relevant, nil
}

// Outdated picks, for each suite that has none of the relevant receipts, its last
// run on an earlier state of the change. It counts for nothing, but explains why.
func Outdated(change *checks.Change, settings Settings, receipts, relevant []checks.TestReceipt) []checks.TestReceipt {
	last := map[string]checks.TestReceipt{}
	for _, r := range receipts {
		related := slices.ContainsFunc(r.Sample, func(f checks.TestedFile) bool { return change.File(f.Path) != nil })
		if related && !r.Time.Before(last[r.Suite].Time) {
			last[r.Suite] = r
		}
	}
	for _, r := range relevant {
		delete(last, r.Suite)
	}
	var outdated []checks.TestReceipt
	for _, suite := range settings.judged(change) {
		if r, found := last[suite.Name]; found {
			outdated = append(outdated, r)
		}
	}
	return outdated
}

func (m *matcher) latest(newestFirst []checks.TestReceipt, imported bool) (*checks.TestReceipt, error) {
	var best *checks.TestReceipt
	for i := range newestFirst {
		r := &newestFirst[i]
		// A run during an edit says nothing of this code, good or bad.
		if r.Imported != imported || r.Outcome == checks.RunEdited {
			continue
		}
		switch fit, err := m.fit(r); {
		case err != nil || fit == exact:
			return r, err
		case fit == carried:
			best = cmp.Or(best, r)
		}
	}
	return best, nil
}
