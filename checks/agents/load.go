package agents

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/text"
)

// The limits. What lies past one is listed as skipped, and needs approval.
const (
	// MaxFileSize is the largest agent file, script or import that is read.
	MaxFileSize = 10 << 20
	// MaxValues is the most lines and commas in one JSON, YAML or TOML file.
	MaxValues = 200_000
	// MaxEntries is the most servers, arguments, commands, settings and imports in one file.
	MaxEntries = 5000
	// MaxRules is the most permission rules in one file. Each is compared with every other.
	MaxRules = 2000
	// MaxFindings is the most findings in one file and its parts.
	MaxFindings = 1000
	// MaxScripts is the most scripts, or imports, that are followed from one command or file.
	MaxScripts = 200

	// These bound all the scripts of one file, each counted once for every command that runs it.
	maxScriptBytes = 64 << 20
	maxShellBytes  = 4 << 20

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
		lineEnd := "\r\n"
		if !strings.Contains(f.text, "\n") {
			lineEnd = "\r"
		}
		f.text = strings.ReplaceAll(f.text, lineEnd, "\n")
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
	c.file = f
	if c.exists, err = l.counts(c); err != nil || !c.exists {
		c.file, c.skipped, c.findings = &file{path: p.path}, nil, nil
		return c, err
	}
	if values := c.structuredText(); strings.Count(values, ",")+strings.Count(values, "\n") > MaxValues {
		c.pastLimit(f.path, fmt.Sprintf("more than the limit of %d values in an agent's file", MaxValues))
		return c, nil
	}
	c.read()
	if errors.Is(c.problem, doc.ErrLimit) {
		c.pastLimit(f.path, c.problem.Error())
	}
	if c.entries() > MaxEntries || len(c.rules) > MaxRules {
		c.pastLimit(f.path, fmt.Sprintf("more than the limit of %d permission rules, or of %d other entries, in an agent's file", MaxRules, MaxEntries))
		*c = config{place: p, file: f, exists: true, name: c.name, skipped: c.skipped, watched: c.watched}
	}
	if err := l.followRuns(c); err != nil {
		return nil, err
	}
	return c, l.followImports(c, c.file.path, c.imports, 1)
}

// structuredText is the part of c's file that is parsed into values.
func (c *config) structuredText() string {
	switch {
	case c.format == code, c.format == markdown && !strings.HasPrefix(strings.TrimSpace(c.file.text), "---"):
		return ""
	case c.format == markdown:
		front, _, _ := strings.Cut(strings.TrimSpace(c.file.text), "\n---\n")
		return front
	}
	return c.file.text
}

func (c *config) entries() int {
	n := len(c.servers) + len(c.runs) + len(c.grants) + len(c.components) + len(c.imports)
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
func (l loader) counts(c *config) (bool, error) {
	if c.reach != ifMarked {
		return true, nil
	}
	content := c.structuredText()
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
