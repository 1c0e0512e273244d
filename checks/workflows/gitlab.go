package workflows

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/shell"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/internal/wordlist"
)

const (
	gitlabRoot = ".gitlab-ci.yml"
	// GitLab's own limits.
	maxIncludes  = 150
	maxExtends   = 11
	maxReference = 10
	// maxExpanded bounds the script lines and layers that extends and !reference can make of a pipeline.
	maxExpanded = 200_000
)

// readGitLab reads each pipeline that one of the changed YAML files is part of.
// A pipeline is read whole, since its files extend and override each other.
func (c *checker) readGitLab(changed []string) error {
	roots := []string{gitlabRoot}
	for _, name := range changed {
		// Child pipelines, and files that a project's settings name.
		if name != gitlabRoot && (strings.Contains(path.Base(name), "gitlab-ci") || strings.HasPrefix(name, ".gitlab/ci/")) && isLive(name) {
			roots = append(roots, name)
		}
	}
	done := map[string]bool{}
	for _, root := range roots {
		if done[root] {
			continue
		}
		var before, after []*file
		if err := c.head.include(root, &after); err != nil {
			return err
		}
		if c.change.File(root) == nil && !slices.ContainsFunc(after, func(f *file) bool { return c.touches(f, changed) }) {
			continue
		}
		if err := c.base.include(root, &before); err != nil {
			return err
		}
		for _, f := range slices.Concat(before, after) {
			done[f.path] = true
		}
		c.base.addPipeline(before)
		c.head.addPipeline(after)
	}
	return nil
}

// touches reports whether f, or a file that it includes or did include, has changed.
func (c *checker) touches(f *file, changed []string) bool {
	return c.change.File(f.path) != nil || slices.ContainsFunc(f.includes, func(include *doc.Node) bool {
		return slices.ContainsFunc(changed, func(name string) bool { return includes(localPath(include), name) })
	})
}

// localPath is the path or pattern of an include from the same repository, or "".
func localPath(include *doc.Node) string {
	name := include.Text() + include.Get("local").Text()
	if strings.Contains(name, "://") {
		return ""
	}
	return strings.TrimPrefix(strings.TrimPrefix(name, "./"), "/")
}

// includes matches GitLab's wildcards, in which "**.yml" reaches any depth.
func includes(pattern, name string) bool {
	matched, _ := doublestar.Match(strings.Replace(pattern, "**.", "**/*.", 1), name)
	return pattern == name || matched
}

// include adds the file at name to the pipeline, after the local files that it includes.
func (s *side) include(name string, pipeline *[]*file) error {
	if len(*pipeline) > maxIncludes || slices.ContainsFunc(*pipeline, func(f *file) bool { return f.path == name }) {
		return nil
	}
	e, err := s.tree.Find(name)
	if err != nil {
		return err
	}
	f, err := s.load(e)
	if f == nil {
		return err
	}
	f.gitlab, f.includes = true, f.root.Get("include").OneOrMany()
	at := len(*pipeline)
	*pipeline = append(*pipeline, f)
	for _, include := range f.includes {
		pattern := localPath(include)
		entries := []checks.Entry{{Path: pattern}}
		if folder, _, wild := strings.Cut(pattern, "*"); wild {
			if entries, err = s.tree.List(strings.TrimPrefix(path.Dir("/"+folder), "/")); err != nil {
				return err
			}
		}
		for _, e := range entries {
			if isYAML(e.Path) && includes(pattern, e.Path) {
				if err := s.include(e.Path, pipeline); err != nil {
					return err
				}
			}
		}
	}
	*pipeline = append(slices.Delete(*pipeline, at, at+1), f)
	return nil
}

// definition is one file's part of a top-level key.
type definition struct {
	file *file
	doc.Member
}

// pipeline is a root file with all that it includes.
type pipeline struct {
	keys     map[string][]definition    // for each top-level key, the one that wins first
	scripts  map[*doc.Node]shell.Script // many jobs share each
	expanded int
}

const gitlabKeywords = "default include stages variables workflow image services cache before_script after_script spec"

func (s *side) addPipeline(files []*file) {
	p := &pipeline{keys: map[string][]definition{}, scripts: map[*doc.Node]shell.Script{}}
	var names []string
	for _, f := range files {
		s.files = append(s.files, f)
		for _, m := range f.root.Unique() {
			if len(p.keys[m.Key]) == 0 && !wordlist.Has(gitlabKeywords, m.Key) && !strings.HasPrefix(m.Key, ".") {
				names = append(names, m.Key)
			}
			p.keys[m.Key] = slices.Insert(p.keys[m.Key], 0, definition{f, m})
		}
	}
	for _, name := range names {
		if s.jobs = append(s.jobs, p.job(name)); p.expanded > maxExpanded {
			files[len(files)-1].err = fmt.Errorf("its jobs expand to more than %d lines", maxExpanded)
			return
		}
	}
}

// layers lists the definitions of a job and of all that it extends, the one that wins first.
func (p *pipeline) layers(name string, depth int, seen map[string]bool) []definition {
	if seen[name] || depth > maxExtends {
		return nil
	}
	seen[name] = true
	p.expanded++
	layers := slices.Clone(p.keys[name])
	for _, parent := range slices.Backward(setting(layers, "extends").Value.Strings()) {
		layers = append(layers, p.layers(parent, depth+1, seen)...)
	}
	return layers
}

// setting returns the key from the first layer that has it.
func setting(layers []definition, key string) definition {
	for _, layer := range layers {
		if m := layer.Value.Member(key); m.Value != nil {
			return definition{layer.file, m}
		}
	}
	return definition{}
}

// gitlabOutsiderVariables hold text that whoever opens a merge request writes.
const gitlabOutsiderVariables = "CI_MERGE_REQUEST_TITLE CI_MERGE_REQUEST_DESCRIPTION CI_MERGE_REQUEST_SOURCE_BRANCH_NAME CI_COMMIT_TITLE" +
	" CI_COMMIT_MESSAGE CI_COMMIT_DESCRIPTION CI_COMMIT_AUTHOR CI_COMMIT_BRANCH CI_COMMIT_REF_NAME CI_COMMIT_TAG_MESSAGE" +
	" CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_NAME GITLAB_USER_NAME"

func (p *pipeline) job(name string) *job {
	own := p.layers(name, 0, map[string]bool{})
	j := &job{id: name, place: place{own[0].file, own[0].Line}, defused: cmp.Or(gitlabDefusal(own), gitlabDefusal(p.keys["workflow"]))}
	j.tokens = setting(slices.Concat(own, p.keys["default"]), "id_tokens")
	for _, layer := range own {
		j.layers = append(j.layers, layer.Value)
	}
	tainted := map[string]string{}
	for variable := range strings.FieldsSeq(gitlabOutsiderVariables) {
		tainted[variable] = variable
	}
	variables := slices.Clone(p.keys["variables"])
	for _, layer := range own {
		variables = append(variables, definition{Member: layer.Value.Member("variables")})
	}
	for _, set := range variables {
		for _, m := range set.Value.Members() {
			for variable := range strings.FieldsSeq(gitlabOutsiderVariables) {
				if text.ContainsAny(m.Value.Text(), "$"+variable, "${"+variable) {
					tainted[m.Key] = variable
				}
			}
		}
	}
	for _, key := range []string{"before_script", "script", "after_script"} {
		d := setting(slices.Concat(own, p.keys["default"]), key)
		if d.Value == nil && len(p.keys[key]) > 0 {
			d = p.keys[key][0]
		}
		first := len(j.steps)
		p.addSteps(j, d.file, d.Value, 0)
		for _, s := range j.steps[first:] {
			s.tainted = tainted
			if key == "after_script" {
				s.defused = defusal{"is now in after_script, where a failure does not count", s.place}
			}
		}
	}
	return j
}

func (p *pipeline) addSteps(j *job, f *file, script *doc.Node, depth int) {
	if p.expanded++; p.expanded > maxExpanded {
		return
	}
	switch keys := script.Strings(); {
	case depth > 2*maxReference: // a list and a reference for each level
	case script.Tag() == "!reference" && len(keys) > 1:
		d := setting(p.layers(keys[0], 0, map[string]bool{}), keys[1])
		p.addSteps(j, d.file, d.Value.Get(keys[2:]...), depth+1)
	case script.Kind() == doc.List:
		for _, item := range script.Items() {
			p.addSteps(j, f, item, depth+1)
		}
	case script.Text() != "":
		if _, parsed := p.scripts[script]; !parsed {
			p.scripts[script] = shell.Parse(script.Text())
		}
		p.expanded += len(p.scripts[script])
		j.steps = append(j.steps, &step{place: place{f, script.Line()}, run: script, script: p.scripts[script]})
	}
}

func gitlabDefusal(layers []definition) defusal {
	allow, when, rules := setting(layers, "allow_failure"), setting(layers, "when"), setting(layers, "rules")
	idle := func(when *doc.Node) bool { return wordlist.Has("manual never", when.Text()) }
	counts := func(rule *doc.Node) bool { return !idle(rule.Get("when")) && !rule.Get("allow_failure").IsTrue() }
	list := rules.Value.Items()
	// Rules after one that always matches are never reached.
	if i := slices.IndexFunc(list, func(rule *doc.Node) bool {
		return rule.Kind() == doc.Map && rule.Get("if") == nil && rule.Get("changes") == nil && rule.Get("exists") == nil
	}); i >= 0 {
		list = list[:i+1]
	}
	switch {
	case allow.Value.IsTrue(), slices.Contains(allow.Value.Get("exit_codes").Strings(), "1"):
		return defusal{"may now fail without failing the pipeline", place{allow.file, allow.Line}}
	case idle(when.Value):
		return defusal{"no longer runs by itself", place{when.file, when.Line}}
	case len(list) > 0 && rules.Value.Tag() == "" && !slices.ContainsFunc(list, counts):
		return defusal{"no longer has a rule under which it runs and must pass", place{rules.file, rules.Line}}
	}
	return defusal{}
}
