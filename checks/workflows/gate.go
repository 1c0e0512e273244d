package workflows

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/shell"
	"github.com/ownproof/ownproof/internal/wordlist"
)

// gateUnit is a job or an include that runs Ownproof, or could pass for it.
type gateUnit struct {
	place
	name   string // such as `job "ownproof"`
	digest checks.Digest
}

func namesOwnproof(s string) bool { return strings.Contains(strings.ToLower(s), "ownproof") }

// isGate goes by the name too: a required check is matched by name, and the
// action may be kept in a repository of any name.
func (j *job) isGate() bool {
	return namesOwnproof(j.id) || namesOwnproof(j.node.Get("name").Text()) || slices.ContainsFunc(j.steps, func(s *step) bool {
		return namesOwnproof(s.uses) || s.uses != "" && namesOwnproof(s.node.Get("id").Text()) || slices.ContainsFunc(s.script, runsChecker)
	})
}

func runsChecker(c *shell.Command) bool {
	return c.Name == "ownproof-check" || c.Name == "go" && c.Arg(0) == "run" && strings.Contains(c.String(), "/ownproof-check")
}

func (s *side) gateUnits() []gateUnit {
	var units []gateUnit
	var shared []string // GitLab's settings for every job
	for _, f := range s.files {
		if f.gitlab {
			shared = append(shared, gitlabGateSettings(f.root)...)
		}
	}
	for _, j := range s.jobs {
		if !j.isGate() {
			continue
		}
		var parts []string
		if j.file.gitlab {
			parts = append(slices.Clone(shared), j.file.inputs.Canonical())
			for _, layer := range j.layers {
				parts = append(parts, layer.Canonical())
			}
			for _, st := range j.steps {
				parts = append(parts, st.run.Text())
			}
		} else {
			parts = j.githubGateSettings()
		}
		name := fmt.Sprintf("job %q", j.id)
		if !j.file.gitlab && !isGitHubWorkflow(j.file.path) {
			name = "action"
		}
		units = append(units, gateUnit{j.place, name, checks.Sum(append(parts, j.id)...)})
	}
	for _, f := range s.files {
		for _, include := range f.includes {
			if written := include.Canonical(); namesOwnproof(written) || strings.Contains(written, ".gitlab-ci-template.yml") {
				units = append(units, gateUnit{place{f, include.Line()}, "include", checks.Sum(append(slices.Clone(shared), written)...)})
			}
		}
	}
	return units
}

// githubGateSettings spells all that decides whether and how the job runs, but for the versions of GitHub's own actions.
func (j *job) githubGateSettings() []string {
	own := j.node.Canonical()
	for _, s := range j.steps {
		if strings.HasPrefix(s.uses, "actions/") {
			own = strings.ReplaceAll(own, `"`+s.uses+`"`, s.action())
		}
	}
	parts := []string{own}
	for _, key := range []string{"on", "env", "defaults"} {
		parts = append(parts, j.file.root.Get(key).Canonical())
	}
	// A job is skipped along with one that it needs, and a skipped job counts as a pass.
	needed := j.node.Get("needs").Strings()
	for i := 0; i < len(needed); i++ {
		earlier := j.file.root.Get("jobs", needed[i])
		parts = append(parts, needed[i], earlier.Get("if").Canonical())
		for _, name := range earlier.Get("needs").Strings() {
			if !slices.Contains(needed, name) {
				needed = append(needed, name)
			}
		}
	}
	return parts
}

// gitlabGateSettings spells the pipeline-wide settings that can stop or steer Ownproof's job.
func gitlabGateSettings(root *doc.Node) []string {
	var parts []string
	if rules := root.Get("workflow", "rules"); rules != nil {
		parts = append(parts, rules.Canonical())
	}
	for _, m := range root.Get("variables").Members() {
		if namesOwnproof(m.Key) || strings.HasPrefix(m.Key, "CI_") || wordlist.Has("PATH BASH_ENV ENV LD_PRELOAD GOFLAGS GOPROXY GOTOOLCHAIN", m.Key) {
			parts = append(parts, m.Key, m.Value.Canonical())
		}
	}
	// A hidden job of that name overrides the template's.
	for _, m := range root.Members() {
		if strings.HasPrefix(m.Key, ".") && namesOwnproof(m.Key) {
			parts = append(parts, m.Key, m.Value.Canonical())
		}
	}
	return parts
}

// gate reports any change to the jobs that run Ownproof, since it could turn off every other check.
func (c *checker) gate() error {
	if c.isScan() {
		return nil
	}
	before, after := c.base.gateUnits(), c.head.gateUnits()
	unmatched := func(units, others []gateUnit) []gateUnit {
		return slices.DeleteFunc(slices.Clone(units), func(u gateUnit) bool {
			// An action is used by its path, so moving one is not harmless.
			return slices.ContainsFunc(others, func(o gateUnit) bool {
				return o.digest == u.digest && (u.name != "action" || o.file.path == u.file.path)
			})
		})
	}
	gone, added := unmatched(before, after), unmatched(after, before)
	guarded := len(before) > 0
	if !guarded && len(added) > 0 {
		others, err := c.unchanged()
		if err != nil {
			return err
		}
		guarded = len(others.gateUnits()) > 0
	}
	for _, u := range added {
		f := fact{&gateChanged, u.place, string(u.digest), fmt.Sprintf("Ownproof's %s is new.", u.name), guarded}
		if i := slices.IndexFunc(gone, func(old gateUnit) bool { return old.name == u.name }); i >= 0 {
			f.key += string(gone[i].digest)
			f.message = fmt.Sprintf("Ownproof's %s, or what starts it, has changed.", u.name)
			gone = slices.Delete(gone, i, i+1)
		} else if !guarded {
			f.message = "This change sets Ownproof up in CI. Later edits to that will need approval."
			c.report(f)
			c.result.Findings[len(c.result.Findings)-1].Fix = "" // there is nothing to mend
			return nil
		}
		c.report(f)
	}
	for _, u := range gone {
		message := fmt.Sprintf("Ownproof's %s, which was at line %d, is gone.", u.name, u.line)
		c.report(fact{&gateChanged, place{file: u.file}, "removed " + string(u.digest), message, true})
	}
	return nil
}
