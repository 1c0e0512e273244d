package agentsetup

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/safefile"
	"github.com/ownproof/ownproof/internal/text"
)

// plan holds edits to a work tree until all of them are known to be possible.
type plan struct {
	root  string
	edits []*edit
}

// edit is a file as it is and as it is to be.
type edit struct {
	path            string // from the root, with links resolved
	original        string
	content         string
	existed, wanted bool
	agents          []string // those that this run edits it for
}

func newPlan(root string) (*plan, error) {
	root, err := filepath.EvalSymlinks(root)
	return &plan{root: root}, err
}

// resolve follows links, as in the common CLAUDE.md → AGENTS.md, so that a
// file is edited once and a link stays a link. The file need not exist.
func (p *plan) resolve(path string) (string, error) {
	existing, missing := filepath.Join(p.root, path), ""
	for {
		resolved, err := filepath.EvalSymlinks(existing)
		if errors.Is(err, fs.ErrNotExist) {
			if target, err := os.Readlink(existing); err == nil { // a link to what is not there yet
				if !filepath.IsAbs(target) {
					target = filepath.Join(filepath.Dir(existing), target)
				}
				if _, err := os.Lstat(target); errors.Is(err, fs.ErrNotExist) {
					existing = target
					continue
				}
				return "", checks.Failf(checks.Invalid, "mend or remove the link", "%s leads to a broken link", path)
			}
			existing, missing = filepath.Dir(existing), filepath.Join(filepath.Base(existing), missing)
			continue
		} else if err != nil {
			return "", err
		}
		inside, err := filepath.Rel(p.root, filepath.Join(resolved, missing))
		inside = filepath.ToSlash(inside)
		if err != nil || !filepath.IsLocal(inside) || strings.HasPrefix(strings.ToLower(inside), ".git/") {
			return "", checks.Failf(checks.Invalid, "remove the link, or leave that agent out of --agents",
				"%s leads out of the work tree", path)
		}
		return inside, nil
	}
}

func (p *plan) open(path string) (*edit, error) {
	path, err := p.resolve(path)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(p.edits, func(e *edit) bool { return e.path == path }); at >= 0 {
		return p.edits[at], nil
	}
	content, err := os.ReadFile(filepath.Join(p.root, path))
	exists := !errors.Is(err, fs.ErrNotExist)
	if exists && err != nil {
		return nil, err
	}
	if text.IsBinary(content) {
		return nil, checks.Failf(checks.Invalid, "save it as UTF-8, which is what agents read", "%s is not UTF-8 text", path)
	}
	e := &edit{path: path, original: string(content), content: string(content), existed: exists, wanted: exists}
	p.edits = append(p.edits, e)
	return e, nil
}

func (e *edit) set(agent, content string, wanted bool) {
	e.content, e.wanted, e.agents = content, wanted, append(e.agents, agent)
}

func (e *edit) document() (document, error) {
	d, err := parseDocument(e.content)
	if err != nil {
		return d, checks.Failf(checks.Invalid, "delete the markers and what is between them, then run the command again", "%s: %w", e.path, err)
	}
	return d, nil
}

// addBlock puts body in the file for agent. A new file starts with front.
func (e *edit) addBlock(agent, front, body string) error {
	d, err := e.document()
	if !e.wanted {
		d.before = front
	}
	d.add(agent, body, e.wanted)
	e.set(agent, d.String(), true)
	return err
}

// removeBlock undoes addBlock, and drops a file that then holds only one of fronts.
func (e *edit) removeBlock(agent string, fronts ...string) error {
	d, err := e.document()
	if err == nil && slices.Contains(d.agents, agent) {
		ours := slices.ContainsFunc(fronts, d.onlyOurs)
		d.remove(agent)
		e.set(agent, d.String(), !ours || len(d.agents) > 0)
	}
	return err
}

func (e *edit) action() Action {
	switch {
	case e.wanted && !e.existed:
		return Created
	case e.existed && !e.wanted:
		return Removed
	case e.content != e.original:
		return Updated
	}
	return Unchanged
}

func (p *plan) apply() ([]File, error) {
	files := []File{}
	for _, e := range p.edits {
		if len(e.agents) == 0 {
			continue
		}
		var err error
		switch e.action() {
		case Created, Updated:
			err = safefile.Write(filepath.Join(p.root, e.path), []byte(e.content), 0o644)
		case Removed:
			err = p.remove(e.path)
		case Unchanged:
		}
		if err != nil {
			return files, err
		}
		files = append(files, File{Path: e.path, Action: e.action(), Agents: e.agents})
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return files, nil
}

// remove deletes a file, and the folders that this leaves empty.
func (p *plan) remove(path string) error {
	if err := os.Remove(filepath.Join(p.root, path)); err != nil {
		return err
	}
	for dir := filepath.Dir(path); dir != "." && os.Remove(filepath.Join(p.root, dir)) == nil; {
		dir = filepath.Dir(dir)
	}
	return nil
}
