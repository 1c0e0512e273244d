package agents

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ownproof/ownproof/checks"
)

// surfaceIndex finds surfaces by the first name of their pattern, in lower case.
type surfaceIndex struct {
	byName  map[string][]*surface
	endings []*surface
}

var indexedSurfaces = sync.OnceValue(func() surfaceIndex {
	index := surfaceIndex{byName: make(map[string][]*surface, 64)}
	for i := range surfaces {
		s := &surfaces[i]
		if first, _, _ := strings.Cut(s.pattern, "/"); first[0] == '*' {
			index.endings = append(index.endings, s)
		} else {
			first = strings.ToLower(first)
			index.byName[first] = append(index.byName[first], s)
		}
	}
	return index
})

// place is a path that an agent reads, with the folder of the project that it belongs to.
type place struct {
	*surface
	path, project string
}

// locate returns the surface that file fits, if any. Case is ignored, as macOS
// and Windows ignore it, except below the top for names such as "docs/agents.md".
func locate(file string, home bool) (place, bool) {
	index := indexedSurfaces()
	var marked place
	for rest, more := file, true; more; {
		name, below, isFolder := strings.Cut(rest, "/")
		for _, s := range index.byName[strings.ToLower(name)] {
			if s.reach == inHome && !home || !s.fits(rest, rest == file) {
				continue
			}
			found := place{s, file, strings.TrimSuffix(file[:len(file)-len(rest)], "/")}
			if s.reach != ifMarked {
				return found, true
			}
			marked = found
		}
		rest, more = below, isFolder
	}
	for _, s := range index.endings {
		if strings.HasSuffix(file, s.pattern[1:]) {
			return place{s, file, parent(file)}, true
		}
	}
	return marked, marked.surface != nil
}

func (s *surface) fits(rest string, atTop bool) bool {
	if s.format == markdown && s.pattern[0] != '.' && !atTop {
		return doublestar.MatchUnvalidated(s.pattern, rest)
	}
	return doublestar.MatchUnvalidated(strings.ToLower(s.pattern), strings.ToLower(rest))
}

// leadsToSurface reports whether agents look inside dir, so that a link or submodule there matters.
func leadsToSurface(dir string) bool {
	parts := strings.Split(strings.ToLower(dir), "/")
	for i, name := range parts {
		for _, s := range indexedSurfaces().byName[name] {
			folders := strings.Split(strings.ToLower(s.pattern), "/")
			folders = folders[:len(folders)-1]
			if !slices.Contains(folders, "**") {
				folders = folders[:min(len(folders), len(parts)-i)]
			} else if depth := len(parts) - i; depth < len(folders) {
				folders = folders[:depth]
			}
			if name[0] == '.' && doublestar.MatchUnvalidated(strings.Join(folders, "/"), strings.Join(parts[i:], "/")) {
				return true
			}
		}
	}
	return false
}

// parent is [path.Dir] with "" for the top.
func parent(file string) string { return file[:max(strings.LastIndexByte(file, '/'), 0)] }

// relevant reports whether e is an agent's file, or may stand for a folder of them.
func relevant(e checks.Entry, home bool) bool {
	if _, found := locate(e.Path, home); found {
		return true
	}
	return (e.Mode == checks.ModeSymlink || e.Mode == checks.ModeSubmodule) && leadsToSurface(e.Path)
}

// Browser is a tree that can name what one folder holds without listing what is below.
type Browser interface {
	checks.Tree
	Names(dir string) ([]string, error)
}

// nearby returns the agents' files of the projects whose folders are dirs. It
// looks only where agents do, so its cost does not depend on the size of the tree.
func nearby(tree Browser, dirs []string, home bool, wanted func(*surface) bool) ([]checks.Entry, error) {
	found := map[string]checks.Entry{}
	for _, dir := range dirs {
		names, err := tree.Names(dir)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			var patterns []string
			for _, s := range indexedSurfaces().byName[strings.ToLower(name)] {
				// Folders such as "commands" hold source code more often than not.
				if wanted(s) && (home || s.reach != inHome) && (name[0] == '.' || s.reach == inHome || !strings.Contains(s.pattern, "*")) {
					patterns = append(patterns, s.pattern[len(name):])
				}
			}
			if patterns == nil && strings.HasSuffix(name, ".code-workspace") {
				patterns = []string{""}
			}
			if patterns == nil {
				continue
			}
			if err := descend(tree, path.Join(dir, name), patterns, found); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(slices.SortedFunc(maps.Values(found), byPath), func(e checks.Entry) bool { return !relevant(e, home) }), nil
}

func everySurface(*surface) bool { return true }

// reaching returns a test for the surfaces whose files are likely to name one of files.
// A project can have hundreds of skills and rules, and an edit to its source code should not pay for reading them.
func reaching(files []*checks.File) func(*surface) bool {
	var prose, tools bool
	for _, f := range files {
		name := strings.ToLower(f.Path)
		prose = prose || isProse(name)
		tools = tools || oneOf(path.Ext(name), "|.sh|.bash|.zsh|.ps1|.cmd|.bat") ||
			isScript(name) && (name[0] == '.' || containsAny("/"+name, "/scripts/|/script/|/bin/|/tools/") || strings.HasPrefix(name, "hooks/"))
	}
	return func(s *surface) bool {
		many := s.format == markdown && strings.Contains(s.pattern, "*")
		return !many || tools && s.kind != KindInstructions || prose && (s.kind == KindInstructions || s.kind == KindCommand)
	}
}

// maxFolderDepth ends a search that a link has led round in a circle.
const maxFolderDepth = 16

// descend adds the entries at or below at that the rest of a pattern ("" or "/…") can reach.
func descend(tree Browser, at string, patterns []string, found map[string]checks.Entry) error {
	if len(patterns) == 0 || strings.HasSuffix(at, "/node_modules") || strings.Count(at, "/") > maxFolderDepth {
		return nil
	}
	if e, err := tree.Find(at); err != nil {
		return err
	} else if e.Exists() {
		found[at] = e
		return nil
	}
	names, err := tree.Names(at)
	for _, name := range names {
		var below []string
		for _, pattern := range patterns {
			first, _, _ := strings.Cut(strings.TrimPrefix(pattern, "/"), "/")
			if first == "**" {
				below = append(below, pattern)
			} else if pattern != "" && doublestar.MatchUnvalidated(strings.ToLower(first), strings.ToLower(name)) {
				below = append(below, pattern[1+len(first):])
			}
		}
		if err := descend(tree, at+"/"+name, below, found); err != nil {
			return err
		}
	}
	return err
}
