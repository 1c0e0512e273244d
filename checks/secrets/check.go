package secrets

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/argon2"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
)

// Check reports the secrets that change adds: in its files, and in the files and
// message of each commit being sent. A secret that the head still shows is
// reported there; any other once, with the first commit that held it.
func (s *Scanner) Check(change *checks.Change) (checks.Result, error) {
	c := &checker{Scanner: s, change: change, blobs: map[blobKey]func() (*blob, error){}}
	steps := []*step{{files: change.Files, base: change.Base}}
	for i := range change.Commits {
		steps = append(steps, &step{commit: &change.Commits[i], files: change.Commits[i].Files, base: change.Head})
	}
	if err := c.scanNewVersions(steps); err != nil {
		return checks.Result{}, err
	}
	if err := checks.Each(len(steps), func(i int) error { return c.dropMoved(steps[i], steps[0]) }); err != nil {
		return checks.Result{}, err
	}
	if err := s.gitleaks.err(); err != nil {
		return checks.Result{}, err
	}
	return c.report(steps)
}

// checker holds the work of one Check.
type checker struct {
	*Scanner
	change  *checks.Change
	skipped []checks.Skip

	mu    sync.Mutex
	blobs map[blobKey]func() (*blob, error)
}

type blobKey struct {
	id   checks.ObjectID
	path string
	old  bool // tells the sides apart where there are no ids
}

// step is one set of changed files: the whole change, or one commit.
type step struct {
	commit *checks.Commit
	files  []*checks.File
	base   checks.Tree // reads the old versions
	added  []*addition
}

// addition is what a new version of a file, or a message, holds that the old one did not.
type addition struct {
	file    *checks.File // nil for a message
	step    *step
	secrets []secret
	skip    checks.Skip
}

// scan reads each version of a file once, however many commits have it.
func (c *checker) scan(tree checks.Tree, e checks.Entry, old bool, clean *cleanVersion) (*blob, error) {
	key := blobKey{e.ID, e.Path, old && e.ID == ""}
	c.mu.Lock()
	read, found := c.blobs[key]
	if !found {
		read = sync.OnceValues(func() (*blob, error) { return c.scanEntry(tree, e, clean) })
		c.blobs[key] = read
	}
	c.mu.Unlock()
	return read()
}

func (c *checker) scanNewVersions(steps []*step) error {
	var work []*addition
	for _, st := range steps {
		for _, f := range c.unread(st.files) {
			st.added = append(st.added, &addition{file: f, step: st})
		}
		if st.commit != nil {
			st.added = append(st.added, &addition{step: st})
		}
		work = append(work, st.added...)
	}
	// Git stores a version as a difference from a later one of the same file, so that order is the cheapest to read.
	slices.Reverse(work)
	slices.SortStableFunc(work, func(a, b *addition) int { return cmp.Compare(a.path(), b.path()) })
	// A batch is long enough to repay asking for it at once, and ends with a file's versions unless they are very many.
	const shortest, longest = 8, 64
	size := min(max(len(work)/8, shortest), longest/2)
	var batches [][]*addition
	for len(work) > 0 {
		n := min(len(work), size)
		for n < min(len(work), longest) && work[n].path() == work[n-1].path() {
			n++
		}
		batches, work = append(batches, work[:n]), work[n:]
	}
	return checks.Each(len(batches), func(i int) error { return c.scanBatch(batches[i]) })
}

// scanBatch compares each version of a file with the last, where there are several.
func (c *checker) scanBatch(batch []*addition) error {
	var entries []checks.Entry
	for _, a := range batch {
		if a.file != nil {
			entries = append(entries, a.file.New)
		}
	}
	head, done := checks.Ahead(c.change.Head, entries)
	defer done()
	var clean *cleanVersion
	for i, a := range batch {
		if i == 0 || a.path() != batch[i-1].path() {
			if clean = nil; i+2 < len(batch) && batch[i+2].path() == a.path() {
				clean = &cleanVersion{}
			}
		}
		if err := c.scanAddition(head, a, clean); err != nil {
			return err
		}
	}
	return nil
}

func (a *addition) path() string {
	if a.file == nil {
		return ""
	}
	return a.file.Path
}

// unread returns the files whose new content has to be read, and lists those that are left out.
func (c *checker) unread(files []*checks.File) []*checks.File {
	existing := map[checks.ObjectID]bool{}
	for _, f := range files {
		if f.Old.ID != "" && (!f.New.Exists() || f.New.ID == f.Old.ID) {
			existing[f.Old.ID] = true
		}
	}
	unread := make([]*checks.File, 0, len(files))
	for _, f := range files {
		reason := ""
		switch {
		case !f.New.Exists(), existing[f.New.ID]: // deleted, renamed, or only its mode changed
		case !f.New.HasContent():
			reason = "a submodule: its files are not scanned for secrets"
		case source.Match(c.settings.Exclude, f.Path):
			reason = "not scanned for secrets: matches secrets.exclude"
		case c.gitleaks.skips(f.Path):
			reason = "not scanned for secrets: allowed by " + GitleaksPath
		default:
			unread = append(unread, f)
		}
		if reason != "" {
			c.skipped = append(c.skipped, checks.Skip{Path: f.Path, Reason: reason})
		}
	}
	return unread
}

func (c *checker) scanAddition(head checks.Tree, a *addition, clean *cleanVersion) error {
	if a.file == nil {
		var message blob
		c.scanWhole(&message, []byte(a.step.commit.Message), &fileKind{}, nil)
		a.secrets, a.skip = message.secrets, message.skip
		return nil
	}
	b, err := c.scan(head, a.file.New, false, clean)
	if err != nil {
		return err
	}
	a.secrets, a.skip = slices.Clone(b.secrets), b.skip
	return c.dropHeldBy(a, a.step, a.file)
}

// dropHeldBy removes from a the secrets that f held before the step. It reads nothing once none is left.
func (c *checker) dropHeldBy(a *addition, st *step, f *checks.File) error {
	for i, e := range append([]checks.Entry{f.Old}, f.Merged...) {
		if len(a.secrets) == 0 || !e.HasContent() {
			continue
		}
		tree := st.base
		if i > 0 {
			tree = c.change.Head
		}
		old, err := c.scan(tree, e, true, nil)
		if err != nil {
			return err
		}
		a.secrets = slices.DeleteFunc(a.secrets, func(s secret) bool { return old.has(s.id) })
	}
	return nil
}

// dropMoved removes the secrets that came from another file of the step, and
// those that a commit put back as the base of the whole change has them.
func (c *checker) dropMoved(st, whole *step) error {
	// All the step's new secrets are sought together, so that its files are gone through once.
	var pool addition
	for _, a := range st.added {
		if a.file == nil {
			continue
		}
		if len(a.secrets) > 0 && st != whole && !st.commit.BesideChange && whole.base != nil {
			e, err := whole.base.Find(a.file.Path)
			if err != nil {
				return err
			}
			if err := c.dropHeldBy(a, whole, &checks.File{Old: e}); err != nil {
				return err
			}
		}
		pool.secrets = append(pool.secrets, a.secrets...)
	}
	if len(pool.secrets) == 0 {
		return nil
	}
	for _, f := range st.files {
		if err := c.dropHeldBy(&pool, st, f); err != nil {
			return err
		}
	}
	left := map[valueID]bool{}
	for _, s := range pool.secrets {
		left[s.id] = true
	}
	for _, a := range st.added {
		if a.file != nil {
			a.secrets = slices.DeleteFunc(a.secrets, func(s secret) bool { return !left[s.id] })
		}
	}
	return nil
}

func (c *checker) report(steps []*step) (checks.Result, error) {
	type placed struct {
		secret
		*addition
	}
	var found []placed
	result := checks.Result{Skipped: c.skipped}
	reported := map[valueID]grade{}
	for _, st := range steps {
		for _, a := range st.added {
			if a.skip.Reason != "" {
				a.skip.Path = a.path()
				result.Skipped = append(result.Skipped, a.skip)
			}
			for _, s := range a.secrets {
				// A doubtful finding in one place does not speak for a confident one in another.
				if st.commit != nil && (reported[s.id] >= s.grade || s.isAllowedIn(st.commit.ID)) {
					continue
				}
				reported[s.id] = max(reported[s.id], s.grade)
				found = append(found, placed{s, a})
			}
		}
	}
	if from := c.gitleaks.Extend.Path + c.gitleaks.Extend.URL; from != "" {
		result.Skipped = append(result.Skipped, checks.Skip{Path: GitleaksPath, Reason: "the rules that it extends are not read: " + from})
	}
	result.Findings = make([]checks.Finding, len(found))
	err := checks.Each(len(found), func(i int) error {
		result.Findings[i] = c.finding(found[i].secret, found[i].addition)
		return nil
	})
	result.Sort()
	return result, err
}

func (s secret) isAllowedIn(commit checks.ObjectID) bool {
	return slices.ContainsFunc(s.allowedIn, func(id string) bool { return strings.EqualFold(id, string(commit)) })
}

func (c *checker) finding(s secret, a *addition) checks.Finding {
	var noun string
	if s.rule < firstCustomRule {
		noun = s.rule.noun()
	} else {
		noun = fmt.Sprintf("secret of the repository's rule %q", c.gitleaks.Rules[s.rule-firstCustomRule].ID)
	}
	message := "Exposed " + noun
	if s.grade == doubtful {
		message = "Possibly exposed " + noun
	}
	if s.wrapped {
		message += ", encoded"
	}
	if a.file == nil {
		message += ", in a commit message"
	}
	f := s.rule.rule().Finding(a.path(), s.line, message+".", s.identity(a.path()))
	f.EndLine, f.Excerpt, f.InlineAllow, f.Serious = s.endLine, s.excerpt, s.inlineAllow, s.grade == confident
	if !f.Serious {
		f.Severity = checks.Medium
	}
	if a.step.commit != nil {
		f.Commit = a.step.commit.ID
	}
	return f
}

// identity is the secret's part in its fingerprint. A random token cannot be
// found from its hash. A password can, by trying words, so each try is made to
// cost a memory-hard hash, and to serve for one path only.
func (s secret) identity(path string) string {
	if !s.guessable {
		return string(s.id[:])
	}
	const passes, kibibytes = 2, 1024
	return string(argon2.IDKey(s.id[:], []byte("ownproof secret\x00"+path), passes, kibibytes, 1, 32))
}
