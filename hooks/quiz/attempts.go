package quiz

import (
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/ownership"
	"github.com/ownproof/ownproof/ledger/store"
)

// attempt is the body of a [store.KindQuiz] event. Its JSON is a stored format.
type attempt struct {
	Passed    bool            `json:"passed"`
	Files     []checks.Digest `json:"files"`
	Questions []checks.Digest `json:"questions"`
	// Owned is set on a pass, so that a later edit can be told from the rest of the change.
	Owned map[string]ownership.Versions `json:"owned,omitempty"`
}

// history is this machine's latest attempts, newest first.
type history []attempt

func readHistory(tx *store.Tx) (history, error) {
	const latest = 1000
	return store.Bodies[attempt](tx, store.KindQuiz, latest)
}

// failures counts the failed attempts on any of files since they were last passed.
func (h history) failures(files []checks.Digest) (n int) {
	open := map[checks.Digest]bool{}
	for _, file := range files {
		open[file] = true
	}
	for _, a := range h {
		if a.Passed {
			for _, file := range a.Files {
				delete(open, file)
			}
		} else if slices.ContainsFunc(a.Files, func(file checks.Digest) bool { return open[file] }) {
			n++
		}
	}
	return n
}

// left is how many attempts the most failed of these questions has left, in a quiz of n.
// Counting by question means that sending a response again, or in part, wins no attempts.
func (h history) left(n int, questions ...checks.Digest) int {
	most := 0
	for _, question := range questions {
		failed := 0
		for _, a := range h {
			if !slices.Contains(a.Questions, question) {
				continue
			} else if a.Passed {
				break
			}
			failed++
		}
		most = max(most, failed)
	}
	return max(allowed(n)-most, 0)
}

func (h history) owned() map[string]ownership.Versions {
	owned := map[string]ownership.Versions{}
	for _, a := range slices.Backward(h) {
		for path, versions := range a.Owned {
			owned[path] = versions
		}
	}
	return owned
}

// spent reports whether the latest attempt on these files was the last that its questions allowed.
func (h history) spent(files []checks.Digest) bool {
	at := slices.IndexFunc(h, func(a attempt) bool { return slices.Equal(a.Files, files) })
	return at >= 0 && h.left(len(h[at].Questions), h[at].Questions...) == 0
}
