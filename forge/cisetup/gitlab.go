package cisetup

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ownproof/ownproof"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/text"
)

const (
	pipelinePath = ".gitlab-ci.yml"
	templatePath = ".gitlab/ownproof.yml"
)

// gitLab copies the template, since an include from another host needs that host to be public.
func (in *installer) gitLab() {
	in.create(templatePath, ownproof.GitLabTemplate)
	defer in.step("for the archive job, let job tokens push, or set the variable OWNPROOF_TOKEN to an access token with the scope api")
	data, found := in.read(pipelinePath)
	if bytes.Contains(text.Decode(data), []byte(templatePath)) {
		return
	}
	pipeline, err := doc.Parse(pipelinePath, data)
	item := in.includeItem(pipeline)
	if edited := addInclude(string(data), pipeline, item); (err == nil || !found) && extends(edited, pipeline) {
		in.write(pipelinePath, edited)
	} else {
		in.step("add this to `include:` in " + pipelinePath + ": " + item)
	}
	if pipeline.Get("workflow", "rules") != nil && !bytes.Contains(data, []byte("merge_request_event")) {
		in.step("check that `workflow: rules` in " + pipelinePath + " lets merge request pipelines run")
	} else if found && !bytes.Contains(data, []byte("merge_request_event")) {
		in.step("give your other jobs rules for merge request pipelines: GitLab now goes by those, and would ignore a failed branch pipeline")
	}
}

func (in *installer) includeItem(pipeline *doc.Node) string {
	inputs := []string{"tool: " + strconv.Quote(in.Tool)}
	if stages := pipeline.Get("stages").Strings(); len(stages) > 0 && !slices.Contains(stages, "test") {
		inputs = append(inputs, "stage: "+strconv.Quote(stages[0]))
	}
	if in.Tests {
		inputs = append(inputs, "tests: true")
		in.step("in " + pipelinePath + ", set the input `test-image` to an image that can run the suites")
	}
	return "{local: /" + templatePath + ", inputs: {" + strings.Join(inputs, ", ") + "}}"
}

// addInclude extends a list that is written one item to a line, or starts one.
func addInclude(old string, pipeline *doc.Node, item string) string {
	items := pipeline.Get("include").Items()
	if len(items) == 0 {
		return insert(old, math.MaxInt, "include:\n  - "+item+"\n")
	}
	first := items[0].Line() - 1
	lines := strings.Split(old, "\n")
	indent, _, _ := strings.Cut(lines[min(first, len(lines)-1)], "-")
	return insert(old, first, indent+"- "+item+"\n")
}

// extends reports whether edited says what pipeline says, with one more include.
func extends(edited string, pipeline *doc.Node) bool {
	after, err := doc.Parse(pipelinePath, []byte(edited))
	return err == nil && len(after.Duplicates()) == len(pipeline.Duplicates()) &&
		len(after.Get("include").Items()) == len(pipeline.Get("include").OneOrMany())+1 &&
		!slices.ContainsFunc(pipeline.Members(), func(m doc.Member) bool {
			return m.Key != "include" && after.Get(m.Key).Canonical() != m.Value.Canonical()
		})
}
