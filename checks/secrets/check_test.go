package secrets

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
)

type tree = checkstest.Tree

// store is a head tree that can stream every version in a history, and counts its reads.
type store struct {
	tree
	blobs map[checks.ObjectID]string
	mu    sync.Mutex
	reads map[string]int
}

func (s *store) Stream(e checks.Entry, read func(int64, io.Reader) error) error {
	s.mu.Lock()
	s.reads[s.blobs[e.ID]]++
	s.mu.Unlock()
	return tree{e.Path: s.blobs[e.ID]}.Stream(e, read)
}

// history returns the change from the first tree to the last, by way of a commit for each later tree.
func history(trees ...tree) (*checks.Change, *store) {
	head := &store{tree: trees[len(trees)-1], blobs: map[checks.ObjectID]string{}, reads: map[string]int{}}
	change := checkstest.Change(trees[0], head.tree)
	change.Head = head
	for i, t := range trees {
		for path, content := range t {
			e, _ := t.Find(path)
			head.blobs[e.ID] = content
		}
		if i > 0 {
			change.Commits = append(change.Commits, checks.Commit{ID: checks.ObjectID(fmt.Sprint("c", i)), Files: checkstest.Change(trees[i-1], t).Files})
		}
	}
	return change, head
}

func places(r checks.Result) string {
	var list []string
	for _, f := range r.Findings {
		list = append(list, strings.TrimSuffix(fmt.Sprintf("%s:%d@%s", f.Path, f.Line, f.Commit), "@"))
	}
	return strings.Join(list, " ")
}

func TestReportsOnlyWhatIsNewAndOnlyOnce(t *testing.T) {
	old, fresh := githubToken(1)+"\n", githubToken(2)+"\n"
	for name, c := range map[string]struct {
		trees []tree
		want  string
	}{
		"an edit beside an old secret": {[]tree{{"a": old}, {"a": "x\n" + old}}, ""},
		"a new one beside it":          {[]tree{{"a": old}, {"a": old + fresh}}, "a:2"},
		"a rename":                     {[]tree{{"a": old}, {"b": old}}, ""},
		"a rename with an edit":        {[]tree{{"a": old}, {"b": "x\n" + old}}, ""},
		"a move between files":         {[]tree{{"a": old, "b": "x"}, {"a": "", "b": old}}, ""},
		"taken out and put back":       {[]tree{{"a": old}, {"a": ""}, {"a": old}}, ""},
		"moved down by a later commit": {[]tree{{}, {"a": fresh}, {"a": "x\n" + fresh}}, "a:2"},
		"reverted":                     {[]tree{{}, {"a": fresh}, {"a": "x\n" + fresh}, {}, {"b": fresh}, {}}, "a:1@c1"},
		"twice in a file":              {[]tree{{}, {"a": fresh + fresh}}, "a:1"},
		"in two files":                 {[]tree{{}, {"a": fresh, "b": fresh}}, "a:1 b:1"},
	} {
		change, _ := history(c.trees...)
		if got := places(check(t, "", change)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestMessagesAndMerges(t *testing.T) {
	ours, theirs, resolution := githubToken(1)+"\n", githubToken(2)+"\n", githubToken(3)+"\n"
	change, head := history(tree{"a": theirs}, tree{"a": ours}, tree{"a": ours + theirs + resolution})
	merge := change.Commits[1]
	merge.Files[0].Merged = []checks.Entry{change.Commits[0].Files[0].Old}
	merge.Message = "Merge\n\nUse " + githubToken(4) + "."
	if got := places(check(t, "", &checks.Change{Head: head, Commits: []checks.Commit{merge}})); got != ":3@c2 a:3@c2" {
		t.Errorf("got %q", got)
	}
}

func TestReadsEachVersionOnceAndOldOnesOnlyAfterAHit(t *testing.T) {
	change, head := history(tree{"a": "0"}, tree{"a": "1"}, tree{"a": "2"}, tree{"a": "1"}, tree{"b": "1", "c": "3"})
	check(t, "", &checks.Change{Head: head, Commits: change.Commits})
	if got := fmt.Sprint(head.reads); got != "map[1:1 2:1 3:1]" {
		t.Errorf("reads: %s", got)
	}
}

func TestInlineAllowIsReportedNotObeyed(t *testing.T) {
	allowed := githubToken(1) + " # gitleaks:allow\n"
	if f := scanFile(t, "a", allowed); len(f) != 1 || !f[0].InlineAllow || !f[0].Serious {
		t.Errorf("got %+v", f)
	}
	if f := scanFile(t, "a", allowed+githubToken(1)); len(f) != 1 || f[0].InlineAllow || f[0].Line != 2 {
		t.Errorf("a comment on one line excused another: %+v", f)
	}
}

func TestFingerprints(t *testing.T) {
	for _, line := range []func(int) string{
		func(i int) string { return githubToken(uint64(i)) },
		func(i int) string { return fill("pwd: «p»") + fmt.Sprint(i) },
	} {
		first, moved, other := scanFile(t, "a.yml", line(1))[0], scanFile(t, "a.yml", "\n\n"+line(1))[0], scanFile(t, "a.yml", line(2))[0]
		if first.Fingerprint != moved.Fingerprint || first.Fingerprint == other.Fingerprint {
			t.Errorf("%s: %s, moved %s, another value %s", first.Name, first.Fingerprint, moved.Fingerprint, other.Fingerprint)
		}
	}
	// Suppressions are stored by fingerprint.
	for content, want := range map[string]checks.Fingerprint{"«g»": "e1a1fb97eb1e261be95829dfb881172f414de417", "pwd: «p»": "a3e99db021dd6602bee00b0fe33fae3b8f74bb86"} {
		if got := scanFile(t, "a.yml", fill(content))[0].Fingerprint; got != want {
			t.Errorf("the fingerprint of %s is now %s", content, got)
		}
	}
}

// faulty is a tree whose files claim a size, or cannot be read.
type faulty struct {
	tree
	size int64
	err  error
}

func (f faulty) Stream(_ checks.Entry, read func(int64, io.Reader) error) error {
	if f.err != nil {
		return f.err
	}
	return read(f.size, strings.NewReader("short"))
}

func TestNeverPassesWhatItCouldNotRead(t *testing.T) {
	s, _ := New(DefaultSettings(), nil)
	change := checkstest.Change(nil, tree{"a": "x"})
	for _, head := range []faulty{{err: errors.New("missing object")}, {size: 100}, {size: 2 * pieceSize}} {
		change.Head = head
		if _, err := s.Check(change); err == nil {
			t.Errorf("%+v passed", head)
		}
	}
	change.Head = faulty{size: checks.MaxFileSize + 1}
	if r := check(t, "", change); len(r.Skipped) != 1 || !r.Skipped[0].PastLimit {
		t.Errorf("a file past the limit gives %+v", r)
	}
	var many strings.Builder
	for i := range maxSecrets + 1 {
		many.WriteString(githubToken(uint64(i)) + "\n")
	}
	if r := check(t, "", checkstest.Change(nil, tree{"a": many.String()})); len(r.Findings) != maxSecrets || !r.Skipped[0].PastLimit {
		t.Errorf("too many secrets give %d findings and %+v", len(r.Findings), r.Skipped)
	}
}

func TestListsWhatItSkips(t *testing.T) {
	s, _ := New(Settings{Exclude: []string{"dump/"}}, []byte("[allowlist]\npaths = ['^old/']"))
	r, err := s.Check(checkstest.Change(nil, tree{
		"a.zip": "PK\x03\x04", "big.psd": "version https://git-lfs.github.com/spec/v1\n", "dump/a": githubToken(1),
		"lib": checkstest.Submodule("1234"), "old/a": githubToken(2), "read": "",
	}))
	if err != nil || len(r.Findings) > 0 || len(r.Skipped) != 5 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestGitleaksConfig(t *testing.T) {
	const badge = "[[rules]]\nid = 'badge'\nregex = 'badge-(\\d+)'\nkeywords = ['Badge']\n"
	head := tree{"a.py": fill("t = '«g»' # ours\napi_key = '«a32»'\nbadge-1907\n"), GitleaksPath: "[allowlist]\npaths = ['.*']"}
	for config, want := range map[string]string{
		"":                        "github-pat assigned-secret?",
		"\ufeff" + badge:          "github-pat assigned-secret? custom",
		badge + "entropy = 3":     "github-pat assigned-secret?",
		badge + "entropy = '1.5'": "github-pat assigned-secret? custom",
		badge + "path = '\\.go$'": "github-pat assigned-secret?",
		badge + "[rules.allowlist]\nstopwords = ['1907']":                            "github-pat assigned-secret?",
		"[extend]\nuseDefault = true\ndisabledRules = ['generic-api-key']":           "github-pat",
		"[allowlist]\nregexes = ['^ghp_']":                                           "assigned-secret?",
		"[allowlist]\nregexes = ['ours']":                                            "github-pat assigned-secret?",
		"[allowlist]\nregexTarget = 'line'\nregexes = ['ours']":                      "assigned-secret?",
		"[[allowlists]]\ntargetRules = ['github-pat']\npaths = ['py$']":              "assigned-secret?",
		"[[allowlists]]\ncondition = 'AND'\npaths = ['go$']\nregexes = ['.']":        "github-pat assigned-secret?",
		"[[allowlists]]\ncondition = 'AND'\npaths = ['py$']\nregexes = ['ghp']":      "assigned-secret?",
		"[[rules]]\nid = 'generic-api-key'\n[[rules.allowlists]]\npaths = ['^a\\.']": "github-pat",
	} {
		if got := names(check(t, config, checkstest.Change(nil, head)).Findings); got != want {
			t.Errorf("%s\ngives %q, want %q", config, got, want)
		}
	}
	change, _ := history(tree{}, tree{"a": githubToken(1)}, tree{"a": githubToken(2)}, tree{})
	if got := places(check(t, "[allowlist]\ncommits = ['c1']", change)); got != "a:1@c2" {
		t.Errorf("an allowed commit gives %q", got)
	}
}

func TestBrokenGitleaksConfigIsAnError(t *testing.T) {
	for _, config := range []string{"[[rules]\n", "[[rules]]\nid = 'a'\nregex = '('", "[[rules]]\nid = 'a'\nregex = 'x'\nsecretGroup = 2"} {
		s, err := New(DefaultSettings(), []byte(config))
		if err == nil {
			_, err = s.Check(checkstest.Change(nil, tree{"a": "x"}))
		}
		if verdict, _ := checks.Classify(err); verdict != checks.Invalid || !strings.Contains(err.Error(), GitleaksPath) {
			t.Errorf("%q gives %v", config, err)
		}
		if _, err := New(Settings{IgnoreGitleaks: true}, []byte(config)); err != nil {
			t.Error(err)
		}
	}
}
