package workflows

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/shell"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/internal/wordlist"
)

// untrustedCheckouts finds a privileged job that checks out a pull request's code.
func (j *job) untrustedCheckouts() []fact {
	event := j.outsiderEvent()
	if event == "" {
		return nil
	}
	for i, s := range j.steps {
		at, found := s.checksOutPullRequest(j)
		if !found {
			continue
		}
		runsIt := slices.ContainsFunc(j.steps[i:], (*step).runsProjectCode)
		if !runsIt && !slices.ContainsFunc(j.steps[i+1:], func(s *step) bool { return s.uses != "" || s.run != nil }) {
			return nil
		}
		message := fmt.Sprintf("Job %q checks out a pull request's code on %s, with the repository's secrets and token", j.id, event)
		if runsIt {
			message += ", and runs it"
		}
		return []fact{{&untrustedCheckout, at, event, message + ".", runsIt && !j.isGuarded(s)}}
	}
	return nil
}

func namesPullRequest(s string) bool {
	return text.ContainsAny(strings.ToLower(s), "pull_request.head.", "github.head_ref", "merge_commit_sha", "workflow_run.head_",
		"workflow_run.pull_requests", "refs/pull/", "pull/$", "pull/github.", "outputs.head_sha", "outputs.head_ref")
}

func (s *step) checksOutPullRequest(j *job) (place, bool) {
	// isHead also looks through one variable.
	isHead := func(value string) bool {
		for _, env := range []*doc.Node{s.node.Get("env"), j.node.Get("env"), j.file.root.Get("env")} {
			for _, m := range env.Members() {
				if namesPullRequest(m.Value.Text()) && text.ContainsAny(value, "env."+m.Key, "$"+m.Key, "${"+m.Key) {
					return true
				}
			}
		}
		return namesPullRequest(value)
	}
	if s.action() == "actions/checkout" {
		for _, key := range []string{"ref", "repository"} {
			if value := s.node.Get("with", key); isHead(value.Text()) {
				return place{s.file, value.Line()}, true
			}
		}
	}
	fetched := false
	for _, c := range s.script {
		switch {
		case c.Name == "gh" && c.Arg(0) == "pr" && c.Arg(1) == "checkout",
			c.Name == "git" && wordlist.Has("checkout switch merge pull reset worktree clone", c.Arg(0)) && (fetched || isHead(c.String())):
			return s.lineOf(c), true
		case c.Name == "git" && c.Arg(0) == "fetch":
			fetched = fetched || isHead(c.String())
		}
	}
	return place{}, false
}

// inertCommands treat the files that they are given as data.
const inertCommands = "git gh echo printf cat grep diff jq yq ls cd test [ set export exit mkdir cp mv rm head tail wc sort uniq cut tr tee sed find" +
	" curl true false date read basename dirname ownproof-check"

func (s *step) runsProjectCode() bool {
	return strings.HasPrefix(s.uses, "./") || text.ContainsAny(s.action(), "build", "install", "gradle", "pre-commit", "goreleaser", "changesets") ||
		slices.ContainsFunc(s.script, func(c *shell.Command) bool { return c.Name != "" && !wordlist.Has(inertCommands, c.Name) })
}

// isGuarded reports whether something keeps strangers from the step, or has a maintainer look first.
func (j *job) isGuarded(s *step) bool {
	conditions := j.node.Get("if").Text() + " " + s.node.Get("if").Text()
	guarded := j.node.Get("environment") != nil
	for _, name := range j.node.Get("needs").Strings() {
		earlier := j.file.root.Get("jobs", name)
		conditions += " " + earlier.Get("if").Text()
		guarded = guarded || earlier.Get("environment") != nil
	}
	return guarded || text.ContainsAny(strings.Join(strings.Fields(conditions), ""), "author_association", ".full_name==", "==github.event.pull_request.head.repo",
		"fork==false", "!github.event.pull_request.head.repo.fork", "label.name", "labels.*.name", "merged==true", "workflow_run.event=='push'",
		"user.login==", "actor==")
}

// agentActions and agentCommands hand a prompt to a model that may have tools.
const (
	agentActions = "anthropics/claude-code-action anthropics/claude-code-base-action openai/codex-action google-github-actions/run-gemini-cli" +
		" google-gemini/gemini-cli-action sst/opencode/github anomalyco/opencode/github qwenlm/qwen-code-action warpdotdev/warp-agent-action" +
		" factory-ai/droid-action augmentcode/augment-agent " + inferenceAction
	inferenceAction = "actions/ai-inference" // it has no shell
	agentCommands   = "claude claude-code codex gemini gemini-cli copilot cursor-agent opencode aider amp goose qwen droid auggie kiro-cli"
)

// injections finds an outsider's text on its way into a script or a prompt.
func (j *job) injections() []fact {
	var facts []fact
	intoScript := func(at place, source string) {
		// Only a run on a stranger's behalf gains much from a branch's name, which cannot hold a space.
		branch := text.ContainsAny(strings.ToLower(source), "ref", "branch")
		message := fmt.Sprintf("%s, which an outsider writes, becomes part of a script.", source)
		facts = append(facts, fact{&scriptInjection, at, source, message, !branch || j.outsiderEvent() != ""})
	}
	intoPrompt := func(at place, source string, serious bool) {
		message := fmt.Sprintf("%s, which an outsider writes, reaches an agent's prompt.", source)
		facts = append(facts, fact{&promptInjection, at, source, message, serious})
	}
	for _, s := range j.steps {
		if !s.file.gitlab {
			s.eachPasted(s.run, intoScript)
		}
		switch action := s.action(); {
		case wordlist.Has("actions/github-script appleboy/ssh-action azure/cli azure/powershell nick-fields/retry", action):
			for _, key := range []string{"script", "inlineScript", "command"} {
				s.eachPasted(s.node.Get("with", key), intoScript)
			}
		case wordlist.Has(agentActions, action):
			s.eachPrompted(func(at place, source string) { intoPrompt(at, source, action != inferenceAction && !j.isGuarded(s)) })
		}
		lines := strings.Split(s.run.Text(), "\n")
		for _, c := range s.script {
			if source := s.evaluated(c, lines); source != "" {
				intoScript(s.lineOf(c), source)
			} else if source := s.taintOf(c, 0); source != "" {
				intoPrompt(s.lineOf(c), source, !j.isGuarded(s))
			}
		}
	}
	return facts
}

// eachPasted calls found for each expression in value that pastes in an outsider's text.
func (s *step) eachPasted(value *doc.Node, found func(at place, source string)) {
	for _, e := range expressions(value.Text()) {
		if source := e.untrusted(s.tainted); source != "" {
			found(place{s.file, value.TextLine(e.line)}, source)
		}
	}
}

// eachPrompted calls found for each way in which an outsider's text reaches an agent's action.
func (s *step) eachPrompted(found func(at place, source string)) {
	for _, m := range s.node.Get("with").Members() {
		switch key := strings.ToLower(m.Key); {
		case text.ContainsAny(key, "prompt", "instruction", "args"):
			s.eachPasted(m.Value, found)
			// A variable keeps text from a shell, but the agent reads it all the same.
			for _, variable := range slices.Sorted(maps.Keys(s.tainted)) {
				if before, _, named := strings.Cut(m.Value.Text(), variable); named && !strings.HasSuffix(before, "env.") {
					found(place{s.file, m.Value.TextLine(strings.Count(before, "\n"))}, s.tainted[variable])
				}
			}
		case wordlist.Has("allowed_non_write_users allow-users", key) && m.Value.Text() == "*":
			found(place{s.file, m.Line}, "Any user's issue or comment")
		}
	}
}

// evaluated names the outsider's text that c would run as code, or gives "".
func (s *step) evaluated(c *shell.Command, lines []string) string {
	words := []shell.Word{c.Program}
	line := lines[min(max(c.Line-1, 0), len(lines)-1)]
	inShell := slices.ContainsFunc(c.Wrappers, func(w string) bool { return wordlist.Has("sh bash zsh dash", w) })
	switch {
	// In single quotes, it is the inner shell that expands the variable, and safely.
	case slices.Contains(c.Wrappers, "eval") && !strings.Contains(line, "eval '"), inShell && strings.Contains(line, `c "`):
		words = c.Words()
	case c.Opaque == shell.InlineCode:
		words = shell.Split(c.Args, "-c -e --eval").Values("-c -e --eval")
	}
	return s.taintIn(words)
}

func (s *step) taintIn(words []shell.Word) string {
	for _, w := range words {
		for _, variable := range w.Vars {
			if source := s.tainted[variable]; source != "" {
				return source
			}
		}
	}
	return ""
}

// taintOf names the outsider's text that c is given, directly or by the commands that feed it.
func (s *step) taintOf(c *shell.Command, depth int) string {
	if depth == 0 && !runsAgent(c) || depth > 3 {
		return ""
	}
	if depth > 0 && wordlist.Has("gh glab", c.Name) && wordlist.Has("issue pr mr", c.Arg(0)) && wordlist.Has("view diff", c.Arg(1)) {
		return "The output of " + c.Name + " " + c.Arg(0) + " " + c.Arg(1)
	}
	source := s.taintIn(c.Words())
	for _, feeder := range c.Feeders() {
		source = cmp.Or(source, s.taintOf(feeder, depth+1))
	}
	return source
}

func runsAgent(c *shell.Command) bool {
	name := c.Name
	if wordlist.Has("npx bunx pnpx uvx", name) {
		name, _, _ = strings.Cut(path.Base(shell.Split(c.Args, "").Operand(0)), "@")
	}
	return wordlist.Has(agentCommands, name)
}

// allSecrets finds a job that hands over every secret at once.
func (j *job) allSecrets() []fact {
	var facts []fact
	if uses := j.node.Get("uses").Text(); j.node.Get("secrets").Text() == "inherit" && uses != "" && !isLocal(uses) {
		name := j.steps[0].action()
		facts = append(facts, fact{&allSecretsRule, place{j.file, j.node.Member("secrets").Line}, name,
			fmt.Sprintf("Every secret is passed to %s, in another repository.", name), false})
	}
	for _, node := range []*doc.Node{j.node, j.file.root.Get("env")} {
		node.Walk(func(_ string, value *doc.Node) bool {
			for _, e := range expressions(value.Text()) {
				if strings.Contains(strings.ToLower(strings.Join(strings.Fields(e.code), "")), "tojson(secrets)") {
					facts = append(facts, fact{&allSecretsRule, place{j.file, value.TextLine(e.line)}, "toJSON",
						"toJSON(secrets) hands every secret to a step.", true})
				}
			}
			return true
		})
	}
	return facts
}
