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
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/internal/wordlist"
)

const workflowFolder = ".github/workflows"

func isGitHubWorkflow(name string) bool {
	return isYAML(name) && wordlist.Has(workflowFolder+" .gitea/workflows .forgejo/workflows", path.Dir(name))
}

func isAction(name string) bool {
	return isYAML(name) && wordlist.Has("action.yml action.yaml", path.Base(name)) && (strings.HasPrefix(name, ".github/") || isLive(name))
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
			s.jobs = append(s.jobs, newGitHubJob(f, runs, nil, map[string]string{}))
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
	outputs := map[string]string{}
	for _, m := range f.root.Get("jobs").Unique() {
		j := newGitHubJob(f, m, triggers, outputs)
		if !slices.ContainsFunc(triggers, func(event string) bool {
			ignored := slices.Concat(on.Get(event, "paths-ignore").Strings(), on.Get(event, "branches-ignore").Strings())
			return wordlist.Has("push pull_request pull_request_target merge_group workflow_call workflow_run", event) &&
				!slices.Contains(ignored, "**") && !slices.Contains(ignored, "**/*")
		}) {
			j.defused = defusal{"is no longer started by a push or a pull request", place{f, f.root.Member("on").Line}}
		}
		s.jobs = append(s.jobs, j)
	}
	return nil
}

// newGitHubJob reads a job, and adds to outputs those of its own that hold an outsider's text.
func newGitHubJob(f *file, m doc.Member, triggers []string, outputs map[string]string) *job {
	j := &job{id: m.Key, place: place{f, m.Line}, node: m.Value, triggers: triggers, defused: githubDefusal(f, m.Value)}
	tainted := taint(taint(maps.Clone(outputs), f.root.Get("env")), m.Value.Get("env"))
	if uses := m.Value.Get("uses"); uses != nil {
		j.steps = append(j.steps, &step{place: place{f, uses.Line()}, node: m.Value, uses: uses.Text(), tainted: tainted})
	}
	for _, node := range m.Value.Get("steps").Items() {
		s := &step{
			place: place{f, cmp.Or(node.Get("uses").Line(), node.Line())}, node: node, uses: node.Get("uses").Text(),
			run: node.Get("run"), tainted: taint(tainted, node.Get("env")), defused: githubDefusal(f, node),
		}
		s.script = shell.Parse(withoutExpressions(s.run.Text()))
		s.shell = cmp.Or(node.Get("shell"), m.Value.Get("defaults", "run", "shell"), f.root.Get("defaults", "run", "shell")).Text()
		if s.shell == "" && !text.ContainsAny(strings.ToLower(m.Value.Get("runs-on").Canonical()), "windows") {
			s.shell = "bash -e {0}"
		}
		j.steps, tainted = append(j.steps, s), s.passOn(tainted)
	}
	for _, output := range m.Value.Get("outputs").Members() {
		for _, e := range expressions(output.Value.Text()) {
			if source := e.untrusted(tainted); source != "" && len(outputs) < maxPassedOn {
				outputs["needs."+m.Key+".outputs."+output.Key] = source
			}
		}
	}
	return j
}

// maxPassedOn bounds the outputs and variables that are followed from step to step.
const maxPassedOn = 100

// passOn adds to tainted the outputs and variables in which s leaves an outsider's text, unaltered, for later steps.
func (s *step) passOn(tainted map[string]string) map[string]string {
	for _, c := range s.script {
		for _, r := range c.Redirects {
			prefix := ""
			if slices.Contains(r.Target.Vars, "GITHUB_OUTPUT") {
				prefix = "steps." + s.node.Get("id").Text() + ".outputs."
			} else if !slices.Contains(r.Target.Vars, "GITHUB_ENV") {
				continue
			}
			name, _, assigns := strings.Cut(c.Arg(0), "=")
			if source := s.taintIn(c.Args); c.Name == "echo" && assigns && source != "" && len(c.Feeders()) == 0 && len(tainted) < maxPassedOn {
				tainted = maps.Collect(maps.All(tainted))
				tainted[prefix+name] = source
			}
		}
	}
	return tainted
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
