package agents

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/text"
)

// The limits. What lies past one is listed as skipped, and needs approval.
const (
	// MaxFileSize is the largest agent file, script or import that is read.
	MaxFileSize = 10 << 20
	// MaxEntries is the most permission rules, servers and commands in one file.
	MaxEntries = 5000
	// MaxScripts is the most scripts, or imports, that are followed from one command or file.
	MaxScripts = 200

	maxScriptBytes = 64 << 20 // of all the scripts of one file, each counted once for every command that runs it
	maxLinks       = 8
	maxImportDepth = 4
)

// loader reads agent files from a tree.
type loader struct {
	tree      checks.Tree
	home      bool
	describes bool // whether artifacts are wanted, and so each file's digest
}

// load reads the agent files among entries, those behind linked folders, and those that they name.
func (l loader) load(entries []checks.Entry) ([]*config, error) {
	var configs []*config
	var pending []place
	for _, e := range entries {
		if p, found := locate(e.Path, l.home); found {
			pending = append(pending, p)
		}
		if (e.Mode == checks.ModeSymlink || e.Mode == checks.ModeSubmodule) && leadsToSurface(e.Path) {
			link, err := l.linkedFolder(e)
			if err != nil {
				return nil, err
			}
			configs, pending = append(configs, link), append(pending, link.others...)
		}
	}
	for seen := map[string]bool{}; len(pending) > 0; {
		pending = slices.DeleteFunc(pending, func(p place) bool {
			again := seen[p.path]
			seen[p.path] = true
			return again
		})
		batch := make([]*config, len(pending))
		if err := checks.Each(len(batch), func(i int) (err error) { batch[i], err = l.open(pending[i]); return err }); err != nil {
			return nil, err
		}
		pending = nil
		for _, c := range batch {
			configs, pending = append(configs, c), append(pending, c.others...)
		}
	}
	slices.SortStableFunc(configs, func(a, b *config) int { return strings.Compare(a.path, b.path) })
	return configs, nil
}

// linkedFolder finds the agent files that a link to a folder puts in an agent's way.
func (l loader) linkedFolder(link checks.Entry) (*config, error) {
	c := &config{place: place{surface: &surface{}, path: link.Path}, home: l.home, file: &file{path: link.Path}}
	pending := []string{link.Path}
	for n := 0; n < len(pending) && n < MaxScripts; n++ {
		target, e, err := l.resolve(c, pending[n])
		if err != nil {
			return nil, err
		}
		if target == "" || e.Exists() || strings.HasPrefix(pending[n], target+"/") { // the last leads round in a circle
			continue
		}
		c.linked = append(c.linked, target)
		entries, err := l.tree.List(target)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			seenAs := pending[n] + e.Path[len(target):]
			if p, found := locate(seenAs, l.home); found {
				c.others = append(c.others, p)
			} else if e.Mode == checks.ModeSymlink && leadsToSurface(seenAs) {
				pending = append(pending, seenAs)
			}
		}
	}
	return c, nil
}

// resolve follows the links in name. It returns the real path, or "" if the
// way leaves the tree, and the entry there, which does not exist for a folder.
func (l loader) resolve(c *config, name string) (string, checks.Entry, error) {
	for range maxLinks {
		if name = path.Clean(name); name == "." || capability.Outside(name) {
			break
		}
		c.watched = append(c.watched, name)
		e, err := l.tree.Find(name)
		for at := parent(name); err == nil && !e.Exists() && at != ""; at = parent(at) {
			c.watched = append(c.watched, at)
			e, err = l.tree.Find(at)
		}
		switch {
		case err != nil:
			return "", e, err
		case e.Mode == checks.ModeSubmodule:
			c.skipped = append(c.skipped, checks.Skip{Path: e.Path, Reason: "an agent uses files of this submodule, which are not read"})
			c.submodules = append(c.submodules, e)
			return "", checks.Entry{}, nil
		case e.Mode != checks.ModeSymlink && e.Path == name:
			return name, e, nil
		case e.Mode != checks.ModeSymlink:
			return name, checks.Entry{}, nil
		}
		target, err := checks.ReadRaw(l.tree, e, MaxFileSize)
		if err != nil {
			return "", e, err
		}
		if name = path.Join(parent(e.Path), string(target), name[len(e.Path):]); capability.Outside(name) || capability.Outside(string(target)) && target[0] != '.' {
			c.flagIn(e.Path, leavesWorkspace, "", 0, "this link leads an agent out of the repository, to "+quote(string(target))+", which is not read")
			break
		}
	}
	return "", checks.Entry{}, nil
}

// read returns the file that name leads to, or nil.
func (l loader) read(c *config, name string) (*file, error) {
	_, e, err := l.resolve(c, name)
	if !e.HasContent() || err != nil {
		return nil, err
	}
	data, err := checks.ReadText(l.tree, e, MaxFileSize)
	if errors.Is(err, checks.ErrTooLarge) {
		c.pastLimit(e.Path, fmt.Sprintf("larger than the limit of %d MB for an agent's file", MaxFileSize>>20))
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	f := &file{path: e.Path, text: string(data), firstLine: 1}
	// One NUL stops neither a model nor a shell from reading the rest.
	readable := strings.HasPrefix(f.text, "#!") || (isProse(e.Path) || isScript(e.Path)) && !oneOf(path.Ext(e.Path), "|.exe|.jar")
	f.binary = !readable && text.IsBinary(data)
	if !f.binary {
		f.text = strings.ReplaceAll(f.text, "\r\n", "\n")
	}
	return f, nil
}

func (f *file) digest() checks.Digest { return checks.Sum("file", f.text) }

func (c *config) pastLimit(path, reason string) {
	c.skipped = append(c.skipped, checks.Skip{Path: path, Reason: reason, PastLimit: true})
}

// open reads the agent file at p, with the scripts and imports that it names.
func (l loader) open(p place) (*config, error) {
	c := &config{place: p, home: l.home, file: &file{path: p.path}}
	f, err := l.read(c, p.path)
	if err != nil {
		return nil, err
	}
	if f == nil {
		return c, l.openFolder(c)
	}
	if counts, err := l.counts(c, f); err != nil || !counts {
		c.skipped, c.findings = nil, nil
		return c, err
	}
	c.file, c.exists = f, true
	c.read()
	if errors.Is(c.problem, doc.ErrLimit) {
		c.pastLimit(f.path, c.problem.Error())
	}
	if c.entries() > MaxEntries {
		c.pastLimit(f.path, fmt.Sprintf("more than the limit of %d rules, servers and commands in an agent's file", MaxEntries))
		*c = config{place: p, file: f, exists: true, name: c.name, skipped: c.skipped, watched: c.watched}
	}
	if err := l.followRuns(c); err != nil {
		return nil, err
	}
	return c, l.followImports(c, c.file.path, c.imports, 1)
}

func (c *config) entries() int {
	n := len(c.rules) + len(c.servers) + len(c.runs) + len(c.grants) + len(c.components) + len(c.imports)
	for _, s := range c.servers {
		n += len(s.Args) + len(s.variables)
	}
	return n
}

// openFolder takes a folder that a plugin names for its commands or sub-agents as all the Markdown in it.
func (l loader) openFolder(c *config) error {
	if c.reach == ifMarked {
		c.skipped, c.findings = nil, nil
	}
	if c.pattern != "" || c.format != markdown || capability.Outside(c.path) {
		return nil
	}
	c.linked = append(c.linked, c.path)
	entries, err := l.tree.List(c.path)
	for _, e := range entries {
		if path.Ext(e.Path) == ".md" {
			c.others = append(c.others, place{c.surface, e.Path, c.project})
		}
	}
	return err
}

// counts reports whether a file with a common name is an agent's.
func (l loader) counts(c *config, f *file) (bool, error) {
	if c.reach != ifMarked {
		return true, nil
	}
	content := f.text
	if c.format == markdown {
		content, _, _ = strings.Cut(content, "\n---")
		if !strings.HasPrefix(content, "---") {
			content = ""
		}
	}
	if slices.ContainsFunc(c.marks(), func(mark string) bool { return strings.Contains(content, mark) }) {
		return true, nil
	}
	if !strings.Contains(c.pattern, "/") {
		return false, nil
	}
	for _, manifest := range pluginManifests {
		if e, err := l.tree.Find(path.Join(c.project, manifest)); err != nil || e.Exists() {
			return e.Exists(), err
		}
	}
	return false, nil
}

// followImports loads the text that from imports. Imported source code is context, not instructions.
func (l loader) followImports(c *config, from string, imports []mention, depth int) error {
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
		globs = append(globs, escapeGlob(folder)+"/**")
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
