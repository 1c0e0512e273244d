// Package reference reads the dependencies that are named in place, with no lockfile:
// actions, submodules, container images and Hugging Face repositories.
package reference

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/internal/doc"
)

// ReadWorkflow reads the actions, reusable workflows and images of a GitHub workflow or action.yml.
func ReadWorkflow(in component.Input, out *component.File) error {
	root, err := doc.YAML(in.Data)
	if err != nil {
		return err
	}
	lines := bytes.Split(in.Data, []byte{'\n'})
	add := func(c component.Component, n *doc.Node) {
		if c.Line, c.Direct = n.Line(), true; c.Name != "" && !strings.Contains(n.Text(), "${{") {
			out.Add(c)
		}
	}
	uses := func(n *doc.Node) {
		if image, found := strings.CutPrefix(n.Text(), "docker://"); found {
			add(Image(image), n)
		} else if n.Line() > 0 && n.Line() <= len(lines) {
			add(action(n.Text(), string(lines[n.Line()-1])), n)
		}
	}
	for _, job := range append([]doc.Member{root.Member("runs")}, root.Get("jobs").Members()...) {
		uses(job.Value.Get("uses"))
		uses(job.Value.Get("image"))
		for _, step := range job.Value.Get("steps").Items() {
			uses(step.Get("uses"))
		}
		for _, container := range append([]doc.Member{job.Value.Member("container")}, job.Value.Get("services").Members()...) {
			image := cmp.Or(container.Value.Get("image"), container.Value)
			add(Image(image.Text()), image)
		}
	}
	return nil
}

// action reads "owner/repo[/path]@ref". The comment after a commit gives its version, by custom.
func action(uses, line string) component.Component {
	name, ref, found := strings.Cut(uses, "@")
	parts := strings.SplitN(name, "/", 3)
	if !found || len(parts) < 2 || parts[0] == "." {
		return component.Component{}
	}
	c := component.Component{Ecosystem: component.Action, Name: name, Range: ref}
	if c.Source = component.GitAt("https://github.com/"+parts[0]+"/"+parts[1], ""); !component.IsHex(ref, 40) {
		return c
	}
	c.Range, c.Source.Commit = "", strings.ToLower(ref)
	_, comment, _ := strings.Cut(line, " #")
	if words := strings.Fields(comment); len(words) > 0 {
		word := words[0][strings.LastIndexAny(words[0], "=@")+1:] // "tag=v1", "ratchet:owner/repo@v1"
		if _, isVersion := component.Compare(word, word); isVersion {
			c.Version = word
		}
	}
	return c
}

// Image reads "[registry/]name[:tag][@digest]".
func Image(reference string) component.Component {
	name, digest, _ := strings.Cut(reference, "@")
	c := component.Component{Ecosystem: component.Image, Source: component.DefaultRegistry(), Range: "latest"}
	if i := strings.LastIndexByte(name, ':'); i > strings.LastIndexByte(name, '/') {
		name, c.Range = name[:i], name[i+1:]
	}
	if host, rest, found := strings.Cut(name, "/"); found && (strings.ContainsAny(host, ".:") || host == "localhost") {
		c.Source, name = component.RegistryAt(component.Image, host), rest
	}
	c.Name, c.Hashes = name, component.ParseHash(digest, "", 0)
	return c
}
