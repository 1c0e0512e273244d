// Package ruby reads Bundler's lockfile, Gemfile and settings.
package ruby

import (
	"strings"

	"github.com/ownproof/ownproof/checks/supply/component"
)

// ReadLock reads Gemfile.lock.
func ReadLock(in component.Input, out *component.File) error {
	r := lockReader{out: out, byName: map[string]*component.Component{}, byRelease: map[string]*component.Component{}}
	for number, line := range in.Lines() {
		content := strings.TrimLeft(line, " ")
		if content != "" && !r.line(content, len(line)-len(content), number) {
			return component.Faultf(number, "this is not a line that Bundler writes")
		}
	}
	if r.section == "" {
		return component.Faultf(1, "it is empty")
	}
	for _, edge := range r.edges {
		if c := r.byName[edge.name]; c != nil {
			edge.from.Need(c)
			c.Direct = c.Direct || edge.from == nil
		}
	}
	member := component.Member{Dir: "."}
	for _, use := range r.uses {
		var found bool
		if use.Component, found = r.byName[use.Name]; found || use.Name == "bundler" {
			member.Uses = append(member.Uses, use)
		}
	}
	out.AddMember(member)
	return nil
}

type lockReader struct {
	out               *component.File
	section           string
	source            component.Source
	gem               *component.Component // nil in a PATH section
	byName, byRelease map[string]*component.Component
	edges             []edge
	uses              []component.Use
}

type edge struct {
	from *component.Component
	name string
}

// line takes in one line, and reports whether it is well formed.
func (r *lockReader) line(content string, indent, number int) bool {
	if indent == 0 {
		r.section, r.source = content, component.DefaultRegistry()
		return strings.Trim(content, "ABCDEFGHIJKLMNOPQRSTUVWXYZ ") == ""
	}
	name, rest, _ := strings.Cut(content, " ")
	release, rest, closed := strings.Cut(strings.TrimPrefix(rest, "("), ")")
	version, platform, _ := strings.Cut(release, "-")
	switch r.section {
	case "GEM", "GIT", "PATH", "PLUGIN SOURCE":
		switch indent {
		case 2:
			r.option(name, release, number)
		case 4:
			if r.gem = nil; r.section != "PATH" {
				r.gem = r.out.Add(component.Component{Name: name, Version: version, Source: r.source, Line: number})
			}
			r.byName[name], r.byRelease[name+" "+version] = r.gem, r.gem
			return closed
		case 6:
			r.edges = append(r.edges, edge{r.gem, name})
		default:
			return false
		}
	case "DEPENDENCIES":
		r.uses = append(r.uses, component.Use{Name: strings.TrimSuffix(name, "!"), Line: number})
	case "CHECKSUMS":
		for hash := range strings.SplitSeq(strings.TrimSpace(rest), ",") {
			if c := r.byRelease[name+" "+version]; c != nil {
				c.Hashes = append(c.Hashes, component.ParseHash(hash, platform, number)...)
			}
		}
	}
	return r.section != ""
}

func (r *lockReader) option(key, value string, number int) {
	switch {
	case key == "revision:":
		r.source = component.GitAt(r.source.URL, value)
	case key != "remote:":
	case r.section != "GEM":
		r.source = component.GitAt(value, r.source.Commit)
	default:
		// With several remotes any may serve any gem, so the first that is not the default stands for them.
		if r.source.URL == "" {
			r.source = component.RegistryAt(component.Gem, value)
		} else {
			r.out.AddRegistry("", value, number)
		}
	}
}
