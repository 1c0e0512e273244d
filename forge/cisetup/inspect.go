package cisetup

import (
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/doc"
)

const maxFileSize = 3 << 20 // GitHub's limit for a code owners file

// Job is a CI file that runs the server check.
type Job struct {
	Forge Forge
	Path  string
	Gaps  []Gap
	// Remedy names the forge settings that the guard rests on, which no file shows.
	Remedy string
}

// Gap is a way around a job.
type Gap struct{ Problem, Fix string }

// Inspect finds the jobs in a tree that run the server check.
func Inspect(tree checks.Tree) ([]Job, error) {
	workflows, err := tree.List(".github/workflows")
	if err != nil {
		return nil, err
	}
	paths := []string{pipelinePath}
	for _, entry := range workflows {
		paths = append(paths, entry.Path)
	}
	var jobs []Job
	for _, path := range paths {
		data, err := checks.ReadPath(tree, path, maxFileSize)
		if err != nil {
			return nil, err
		}
		file, err := doc.Parse(path, data)
		if err != nil {
			continue // the forge runs no job from such a file
		}
		job, found := inspectWorkflow(file)
		if path == pipelinePath {
			job, found = inspectPipeline(file)
		}
		if found {
			job.Path, job.Remedy = path, remedy(job.Forge)
			if err := job.inspectOwners(tree); err != nil {
				return nil, err
			}
			jobs = append(jobs, job)
		}
	}
	return jobs, nil
}

func (j *Job) gap(problem, fix string) { j.Gaps = append(j.Gaps, Gap{problem, fix}) }

func (j *Job) inspectSettings(inputs *doc.Node) {
	if inputs.Get("strict").Text() == "false" || inputs.Get("fail-on").Text() == "never" {
		j.gap("the check only reports", "remove `strict: false` or `fail-on: never` to enforce it")
	}
}

func inspectWorkflow(workflow *doc.Node) (job Job, found bool) {
	job.Forge = GitHub
	for _, member := range workflow.Get("jobs").Members() {
		trusted := "./.git/" // the start of a local action's path that no change can write to
		for _, step := range member.Value.Get("steps").Items() {
			uses, mode := step.Get("uses").Text(), step.Get("with", "mode").Text()
			if strings.Contains(step.Get("with", "ref").Text(), "repository.default_branch") {
				trusted = "./" + step.Get("with", "path").Text()
			}
			if !strings.Contains(strings.ToLower(uses+step.Get("id").Text()), "ownproof") && !strings.Contains(step.Get("run").Text(), "ownproof-check") ||
				mode != "" && mode != "check" {
				continue
			}
			found = true
			job.inspectSettings(step.Get("with"))
			if _, commit := splitTool(uses); uses != "" && !strings.HasPrefix(uses, trusted) && !isCommit(commit) {
				job.gap("the checker is not pinned: "+uses, "use the action at a full commit id, from outside the change")
			}
			if member.Value.Get("needs") != nil && !strings.Contains(member.Value.Get("if").Text(), "always()") {
				job.gap("the job is skipped, which counts as a pass, when one that it needs fails", "give it `if: always()`")
			}
		}
	}
	on := workflow.Get("on")
	triggers := on.Strings()
	for _, member := range on.Members() {
		triggers = append(triggers, member.Key)
	}
	if !slices.Contains(triggers, "pull_request") && !slices.Contains(triggers, "pull_request_target") {
		job.gap("the check does not run on pull requests", "add `pull_request` to `on:`")
	}
	return job, found
}

func inspectPipeline(pipeline *doc.Node) (job Job, found bool) {
	job.Forge = GitLab
	for _, include := range pipeline.Get("include").OneOrMany() {
		if strings.Contains(strings.ToLower(include.Canonical()), "ownproof") {
			found = true
			job.inspectSettings(include.Get("inputs"))
			tool := include.Get("inputs", "tool").Text()
			if _, commit := splitTool(tool); tool != "" && !isCommit(commit) {
				job.gap("the checker is not pinned", "end the input `tool` in a full commit id")
			}
		}
	}
	if pipeline.Get("ownproof", "allow_failure").IsTrue() {
		job.gap("the check may fail", "remove `allow_failure` to enforce it")
	}
	return job, found || strings.Contains(pipeline.Canonical(), "ownproof-check")
}

func (j *Job) inspectOwners(tree checks.Tree) error {
	files := ownersFiles(j.Forge)
	name, content := files[0], []byte(nil)
	for _, candidate := range slices.Backward(files) {
		data, err := checks.ReadPath(tree, candidate, maxFileSize)
		if err != nil {
			return err
		} else if data != nil {
			name, content = candidate, data
		}
	}
	if missing := unguarded(j.Forge, name, content); len(missing) > 0 {
		j.gap("a change can edit its own check: no code owner guards "+strings.Join(missing, ", "),
			"ownproof init --ci "+string(j.Forge)+" --code-owner @YOU")
	}
	return nil
}
