package agents

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/text"
)

// followImports loads the text that from imports. Imported source code is context, not instructions.
func (l loader) followImports(c *config, from string, imports []mention, depth int) error {
	if len(imports) > MaxEntries {
		c.pastLimit(from, fmt.Sprintf("more than the limit of %d imports", MaxEntries))
		return nil
	}
	for _, m := range imports {
		if !c.checkImport(from, m) || !isProse(m.target) || depth > maxImportDepth {
			continue
		}
		target := projectRelative(m.target)
		f, err := l.readFirst(c, path.Join(parent(from), target), path.Join(parent(c.path), target), path.Join(c.project, target))
		if err != nil {
			return err
		}
		if f == nil || f.binary || f.path == c.file.path || slices.ContainsFunc(c.parts, func(part *file) bool { return part.path == f.path }) {
			continue
		}
		if len(c.parts) == MaxScripts {
			c.pastLimit(c.file.path, fmt.Sprintf("imports more than the limit of %d files", MaxScripts))
			return nil
		}
		c.parts = append(c.parts, f)
		if err := l.followImports(c, f.path, importsOf(filePassage(f.path, f.text, 1)), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func isProse(name string) bool {
	return oneOf(strings.ToLower(path.Ext(name)), "|.md|.mdc|.mdx|.markdown|.txt|.rst|.adoc|.prompt")
}

// readFirst reads the first of names that is a file.
func (l loader) readFirst(c *config, names ...string) (*file, error) {
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			continue
		}
		if f, err := l.read(c, name); f != nil || err != nil {
			return f, err
		}
	}
	return nil, nil
}

// complete loads the files that c's globs match, such as a skill's folder.
func (l loader) complete(c *config) error {
	for _, glob := range c.globs {
		folder, _ := doublestar.SplitPattern(glob)
		entries, err := l.tree.List(strings.TrimPrefix(path.Clean("/"+folder), "/"))
		if err != nil {
			return err
		}
		for _, e := range entries {
			if e.Path == c.file.path || !doublestar.MatchUnvalidated(glob, e.Path) {
				continue
			}
			before := len(c.skipped)
			f, err := l.read(c, e.Path)
			if err != nil {
				return err
			}
			if f != nil {
				if !isProse(f.path) && !isScript(f.path) && !strings.HasPrefix(f.text, "#!") { // only its digest is needed
					f.text, f.binary = string(f.digest()), true
				}
				c.parts = append(c.parts, f)
			} else if len(c.skipped) > before && !isProse(e.Path) && !isScript(e.Path) { // a large asset holds no instructions
				c.skipped[before].PastLimit = false
			}
		}
	}
	return nil
}

// touchedBy reports whether change can alter what c declares, or anything that is part of it.
func (c *config) touchedBy(change *checks.Change) bool {
	if slices.ContainsFunc(c.watched, func(path string) bool { return change.File(path) != nil }) {
		return true
	}
	globs := slices.Clone(c.globs)
	for _, folder := range c.linked {
		globs = append(globs, text.EscapeGlob(folder)+"/**")
	}
	for _, glob := range globs {
		folder, _ := doublestar.SplitPattern(glob)
		prefix := strings.TrimPrefix(folder+"/", "./")
		i, _ := slices.BinarySearchFunc(change.Files, prefix, func(f *checks.File, prefix string) int { return strings.Compare(f.Path, prefix) })
		for ; i < len(change.Files) && strings.HasPrefix(change.Files[i].Path, prefix); i++ {
			if doublestar.MatchUnvalidated(glob, change.Files[i].Path) {
				return true
			}
		}
	}
	return false
}
