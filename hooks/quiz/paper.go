package quiz

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/internal/safefile"
)

const paperFormat = 1

// paper is a set of validated questions. Its JSON is a stored format.
//
// It holds no answer: Seal is one hash over all the correct options together, so neither
// the file nor this process can tell which answers of a failed attempt were right.
type paper struct {
	Format    int             `json:"format"`
	Questions []paperQuestion `json:"questions"`
	Salt      string          `json:"salt"`
	Seal      checks.Digest   `json:"seal"`
}

type paperQuestion struct {
	Digest  checks.Digest   `json:"digest"`
	Topic   ownership.Topic `json:"topic"`
	Hunk    string          `json:"hunk"`
	Quote   string          `json:"quote"`
	Text    string          `json:"text"`
	Hint    string          `json:"hint"`
	Options []string        `json:"options"` // shuffled
}

func newPaper(questions []ownership.Question) *paper {
	p := &paper{Format: paperFormat, Salt: rand.Text()}
	var answers []int
	for _, q := range questions {
		options := append([]string{q.Correct}, q.Wrong...)
		mathrand.Shuffle(len(options), func(i, j int) { options[i], options[j] = options[j], options[i] })
		answers = append(answers, slices.Index(options, q.Correct))
		p.Questions = append(p.Questions, paperQuestion{q.Digest(), q.Topic, q.Hunk, q.Quote, q.Text, q.Hint, options})
	}
	p.Seal, _ = p.seal(answers)
	return p
}

// seal hashes a set of answers. It is false unless there is one for each question.
func (p *paper) seal(answers []int) (checks.Digest, bool) {
	if len(answers) != len(p.Questions) {
		return "", false
	}
	parts := []string{"seal/v1", p.Salt}
	for i, q := range p.Questions {
		if answers[i] < 0 || answers[i] >= len(q.Options) {
			return "", false
		}
		parts = append(parts, q.Options[answers[i]])
	}
	return checks.Sum(parts...), true
}

// allowed is how many attempts n questions allow. It stays below the four
// that it takes to try every option of a question.
func allowed(n int) int { return min(n, 3) }

func (p *paper) digests() []checks.Digest {
	digests := make([]checks.Digest, len(p.Questions))
	for i, q := range p.Questions {
		digests[i] = q.Digest
	}
	return digests
}

func (p *paper) view(brief *ownership.Brief) []questionView {
	views := make([]questionView, len(p.Questions))
	for i, q := range p.Questions {
		hunk := brief.Excerpt(q.Hunk, q.Quote) // the brief's id, which names the paper's folder, covers its hunks
		views[i] = questionView{strings.ReplaceAll(string(q.Topic), "_", " "), q.Text, q.Hint, q.Options, hunk}
	}
	return views
}

// folder holds one quiz's files between runs.
type folder string

func (f folder) promptPath() string { return filepath.Join(string(f), "prompt.md") }
func (f folder) paperPath() string  { return filepath.Join(string(f), "quiz.json") }
func (f folder) lockPath() string   { return filepath.Join(string(f), "open.lock") }

// responsePath is where an agent is asked to write. It is outside the repository, since agents
// are rightly kept from writing under .git, and a file in the work tree could be committed.
func (f folder) responsePath() string {
	return filepath.Join(os.TempDir(), "ownproof-"+checks.Sum("response", string(f)).Short(), "response.json")
}

func (f folder) writePrompt(prompt string) error {
	f.sweep()
	responses := filepath.Dir(f.responsePath())
	// Chmod fails on a folder that another user of the machine made first.
	return cmp.Or(safefile.Write(f.promptPath(), []byte(prompt), 0o600), os.MkdirAll(responses, 0o700), os.Chmod(responses, 0o700))
}

func (f folder) writePaper(p *paper) error {
	encoded, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return safefile.Write(f.paperPath(), encoded, 0o600)
}

// readPaper returns nil if there is none that can be used. New questions then replace it.
func (f folder) readPaper() (*paper, error) {
	content, err := os.ReadFile(f.paperPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var p paper
	if usable := json.Unmarshal(content, &p) == nil && p.Format == paperFormat && len(p.Questions) > 0; !usable {
		return nil, nil
	}
	return &p, nil
}

// clear removes the quiz and the response that it came from. What it cannot remove, sweep will.
func (f folder) clear() {
	_ = os.RemoveAll(filepath.Dir(f.responsePath()))
	_ = os.Remove(f.paperPath()) // first, for where an open lock file keeps the folder
	_ = os.RemoveAll(string(f))
}

// sweep clears the quizzes beside f that were abandoned.
func (f folder) sweep() {
	const kept = 14 * 24 * time.Hour
	parent := filepath.Dir(string(f))
	entries, _ := os.ReadDir(parent) // there are none before the first quiz
	for _, entry := range entries {
		other := folder(filepath.Join(parent, entry.Name()))
		if info, err := entry.Info(); err == nil && other != f && time.Since(info.ModTime()) > kept {
			other.clear()
		}
	}
}
