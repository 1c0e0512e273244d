package workflows

import (
	"slices"
	"strings"

	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/shell"
	"github.com/ownproof/ownproof/internal/wordlist"
)

// job is a job of either forge, or the steps of a composite action.
type job struct {
	id string
	place
	node     *doc.Node   // nil for GitLab, where a job is its layers
	layers   []*doc.Node // for GitLab: the job, then what it extends, then the defaults
	tokens   definition  // for GitLab: its id_tokens
	triggers []string    // GitHub's events; none for an action or GitLab
	steps    []*step
	defused  defusal
}

// step runs an action, a reusable workflow or a script.
type step struct {
	place
	node    *doc.Node
	uses    string
	run     *doc.Node
	script  shell.Script
	shell   string            // what runs a GitHub step, if that is known
	tainted map[string]string // from a variable or an output to the outsider's text that it holds
	defused defusal
}

// defusal says why a failure would not count. The zero value means that it would.
type defusal struct {
	why string
	place
}

// action is what a step uses, without its version, in lower case.
func (s *step) action() string {
	name, _, _ := strings.Cut(strings.ToLower(s.uses), "@")
	return name
}

// isLocal reports whether an action or a workflow is this repository's.
func isLocal(uses string) bool { return strings.HasPrefix(uses, "./") || strings.HasPrefix(uses, "$/") }

// lineOf returns the place of a command of the step's script.
func (s *step) lineOf(c *shell.Command) place { return place{s.file, s.run.TextLine(c.Line - 1)} }

// outsiderEvents are those that a stranger can raise and that run with the repository's secrets and token.
const outsiderEvents = "pull_request_target workflow_run issue_comment issues discussion discussion_comment" +
	" pull_request_review pull_request_review_comment commit_comment fork watch"

// outsiderEvent returns the first event by which a stranger can start the job with privileges, or "".
func (j *job) outsiderEvent() string {
	if i := slices.IndexFunc(j.triggers, func(event string) bool { return wordlist.Has(outsiderEvents, event) }); i >= 0 {
		return j.triggers[i]
	}
	return ""
}
