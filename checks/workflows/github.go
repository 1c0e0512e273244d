package workflows

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/shell"
)

const workflowFolder = ".github/workflows"

func isGitHubWorkflow(name string) bool {
	return isYAML(name) && oneOf(workflowFolder+" .gitea/workflows .forgejo/workflows", path.Dir(name))
}

func isAction(name string) bool {
	return isYAML(name) && oneOf("action.yml action.yaml", path.Base(name)) && (strings.HasPrefix(name, ".github/") || isLive(name))
}

// addGitHub reads a workflow or an action.
func (s *side) addGitHub(e checks.Entry) error {
	f, err := s.load(e)
	if f == nil {
		return err
	}
	if !isGitHubWorkflow(f.path) {
		if runs := f.root.Member("runs"); runs.Value != nil {
			s.files = append(s.files, f)
			s.jobs = append(s.jobs, newGitHubJob(f, runs, nil))
		} else if f.err != nil && (strings.Contains(f.content, "runs") || strings.HasPrefix(f.path, ".github/")) {
			s.files = append(s.files, f)
		}
		return nil
	}
	s.files = append(s.files, f)
	on := f.root.Get("on")
	triggers := on.Strings()
	for _, m := range on.Members() {
		triggers = append(triggers, m.Key)
	}
	for _, m := range f.root.Get("jobs").Unique() {
		j := newGitHubJob(f, m, triggers)
		if !slices.ContainsFunc(triggers, func(event string) bool {
			return oneOf("push pull_request pull_request_target merge_group workflow_call workflow_run", event)
		}) {
			j.defused = defusal{"is no longer started by a push or a pull request", place{f, f.root.Member("on").Line}}
		}
		s.jobs = append(s.jobs, j)
	}
	return nil
}

func newGitHubJob(f *file, m doc.Member, triggers []string) *job {
	j := &job{id: m.Key, place: place{f, m.Line}, node: m.Value, triggers: triggers, defused: githubDefusal(f, m.Value)}
	tainted := taint(taint(nil, f.root.Get("env")), m.Value.Get("env"))
	if uses := m.Value.Get("uses"); uses != nil {
		j.steps = append(j.steps, &step{place: place{f, uses.Line()}, node: m.Value, uses: uses.Text(), tainted: tainted})
	}
	for _, node := range m.Value.Get("steps").Items() {
		s := &step{
			place: place{f, cmp.Or(node.Get("uses").Line(), node.Line())}, node: node, uses: node.Get("uses").Text(),
			run: node.Get("run"), tainted: taint(tainted, node.Get("env")), defused: githubDefusal(f, node),
		}
		s.script = shell.Parse(withoutExpressions(s.run.Text()))
		j.steps = append(j.steps, s)
	}
	return j
}

// githubDefusal reads the settings that a job and a step share.
func githubDefusal(f *file, node *doc.Node) defusal {
	constant := func(key string) string {
		return strings.ToLower(strings.Trim(node.Get(key).Text(), "${} \n"))
	}
	condition := constant("if")
	switch {
	case constant("continue-on-error") == "true":
		return defusal{"may now fail without failing the run", place{f, node.Member("continue-on-error").Line}}
	case condition == "false", condition == "0",
		!strings.Contains(condition, "||") && (strings.HasPrefix(condition, "false &&") || strings.HasSuffix(condition, "&& false")):
		return defusal{"is now switched off", place{f, node.Member("if").Line}}
	}
	return defusal{}
}

// taint returns the variables that hold an outsider's text once env is laid over those before.
func taint(before map[string]string, env *doc.Node) map[string]string {
	if len(env.Members()) == 0 {
		return before
	}
	after := map[string]string{}
	maps.Copy(after, before)
	for _, m := range env.Members() {
		delete(after, m.Key)
		for _, e := range expressions(m.Value.Text()) {
			if source := e.untrusted(before); source != "" {
				after[m.Key] = source
			}
		}
	}
	return after
}
