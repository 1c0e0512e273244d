package workflows

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/internal/wordlist"
)

// unpinned finds the code from elsewhere that can change under a pipeline.
// A tag's number is not in the key, so that a bump is not new.
func (s *side) unpinned() []fact {
	var facts []fact
	add := func(at place, name, ref string) {
		kind := "branch"
		if version := strings.TrimPrefix(ref[strings.LastIndexByte(ref, '/')+1:], "v"); version != "" && version[0] >= '0' && version[0] <= '9' {
			kind = "tag"
		}
		message := fmt.Sprintf("%s is used by a %s, which its owner can move to other code.", name, kind)
		if ref == "" {
			message = fmt.Sprintf("%s is not pinned, so its owner can change what runs here.", name)
		}
		facts = append(facts, fact{&unpinnedRule, at, strings.ToLower(name) + "@" + kind, message, false})
	}
	for _, j := range s.jobs {
		for _, st := range j.steps {
			name, ref, _ := strings.Cut(st.uses, "@")
			if image, isImage := strings.CutPrefix(name, "docker://"); isImage && ref == "" {
				name, ref, _ = strings.Cut(image, ":")
			}
			owner, _, _ := strings.Cut(strings.ToLower(name), "/")
			if name != "" && !isLocal(name) && !wordlist.Has("actions github", owner) && !isDigest(ref) {
				add(st.place, name, ref)
			}
		}
	}
	for _, f := range s.files {
		for _, include := range f.includes {
			if name, ref := includeSource(include); name != "" && !isDigest(ref) {
				add(place{f, include.Line()}, name, ref)
			}
		}
	}
	return facts
}

func isDigest(ref string) bool {
	return strings.HasPrefix(ref, "sha256") || (len(ref) == 40 || len(ref) == 64) && strings.Trim(strings.ToLower(ref), "0123456789abcdef") == ""
}

// includeSource names what a GitLab include takes from another owner. Another
// project on the same server is most often the organisation's own, and is left out.
func includeSource(include *doc.Node) (name, ref string) {
	if component := include.Get("component").Text(); component != "" {
		name, ref, _ = strings.Cut(component, "@")
		if text.ContainsAny(name, "$CI_PROJECT", "${CI_PROJECT", "/components/") { // this project's, and GitLab's
			return "", ""
		}
		return name, ref
	}
	address := cmp.Or(include.Get("remote").Text(), include.Text())
	if !strings.Contains(address, "://") {
		return "", ""
	}
	// The version is somewhere in the path.
	ref = include.Get("integrity").Text()
	parts := strings.Split(address, "/")
	for i, part := range parts {
		if isDigest(part) {
			ref = part
		} else if version := strings.TrimPrefix(part, "v"); i > 2 && version != "" && strings.Trim(version, "0123456789.") == "" {
			parts[i] = "*"
		}
	}
	return strings.Join(parts, "/"), ref
}
