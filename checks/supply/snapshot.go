package supply

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/internal/doc"
)

// parsed is one dependency file as far as it could be read. A missing or faulty one says nothing.
type parsed struct {
	component.File
	format format
	entry  checks.Entry
	fault  error // what is wrong with the file, or [checks.ErrTooLarge]

	names    map[string][]*component.Component
	members  map[string]*component.Member
	projects map[string]bool // the names in the manifests below it
}

func (p *parsed) exists() bool   { return p.entry.Exists() }
func (p *parsed) readable() bool { return p.exists() && p.fault == nil }
func (p *parsed) dir() string    { return path.Dir(p.Path) }

func (p *parsed) listsComponents() bool { return p.format.role == lockfile || p.format.role == pinList }

// named returns the components that are installed under name.
func (p *parsed) named(name string) []*component.Component {
	if p.names == nil {
		p.names = component.ByName(p.Components)
	}
	return p.names[name]
}

// member returns the lockfile's record of a manifest, or nil.
func (p *parsed) member(m *parsed) *component.Member {
	if p.members == nil {
		p.members = map[string]*component.Member{}
		for i, member := range p.Members {
			if p.members["project "+member.Project] = &p.Members[i]; member.Dir != "" {
				p.members["dir "+path.Join(p.dir(), member.Dir)] = &p.Members[i]
			}
		}
		delete(p.members, "project ")
	}
	return cmp.Or(p.members["dir "+m.dir()], p.members["project "+m.Project])
}

// snapshot reads a tree's dependency files, each once. It keeps the first
// failure of the tree in err, which its user must look at last.
type snapshot struct {
	tree       checks.Tree
	changed    func(path string) bool // of several lockfiles in a folder, one that changed is the live one
	allChanged bool                   // so a file that did not change does not exist

	mutex sync.Mutex
	files map[string]*parsed
	err   error
}

func newSnapshot(tree checks.Tree, changed func(string) bool) *snapshot {
	return &snapshot{tree: tree, changed: changed, files: map[string]*parsed{}}
}

func (s *snapshot) file(name string) *parsed {
	if p := s.files[name]; p != nil {
		return p
	}
	if s.allChanged && !s.changed(name) {
		return s.load(name, checks.Entry{})
	}
	entry, err := s.tree.Find(name)
	s.err = cmp.Or(s.err, err)
	return s.load(name, entry)
}

// load reads one file. Unlike the other methods it may be called concurrently.
func (s *snapshot) load(name string, entry checks.Entry) *parsed {
	p := &parsed{format: formatOf(name)}
	p.Path, p.Ecosystem = name, p.format.ecosystem
	var err error
	if entry.HasContent() && p.format.role != unrelated {
		p.entry = entry
		err = s.parse(p)
	}
	if doc.ErrorLine(err) > 0 || errors.Is(err, checks.ErrTooLarge) {
		p.File, p.fault, err = component.File{Path: name, Ecosystem: p.Ecosystem}, err, nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.files[name], s.err = p, cmp.Or(s.err, err)
	return p
}

func (s *snapshot) parse(p *parsed) error {
	if p.entry.Mode == checks.ModeSymlink {
		if p.format.role == lockfile {
			return component.Faultf(1, "it is a symbolic link")
		}
		return nil
	}
	data, err := checks.ReadText(s.tree, p.entry, component.MaxFileSize)
	if err != nil {
		return err
	}
	const marker = "\n<<<<<<< "
	if i := bytes.Index(data, []byte(marker)); p.format.role < mention && (i >= 0 || bytes.HasPrefix(data, []byte(marker[1:]))) {
		return component.Faultf(bytes.Count(data[:i+1], []byte{'\n'})+1, "it holds an unresolved merge conflict")
	}
	err = p.format.read(component.Input{Path: p.Path, Data: data, Tree: s.tree}, &p.File)
	return cmp.Or(err, p.PastLimit)
}

// beside returns the files of an ecosystem that exist in dir and have one of the roles.
func (s *snapshot) beside(dir string, ecosystem component.Ecosystem, roles ...role) []*parsed {
	var files []*parsed
	for _, r := range roles {
		for _, name := range namesOf(ecosystem, r) {
			if p := s.file(path.Join(dir, name)); p.exists() {
				files = append(files, p)
			}
		}
	}
	return files
}

// lockfileOf returns the nearest lockfile that resolves a manifest, or nil.
func (s *snapshot) lockfileOf(m *parsed) *parsed {
	for dir := m.dir(); ; dir = path.Dir(dir) {
		locks := slices.DeleteFunc(s.beside(dir, m.Ecosystem, lockfile), func(lock *parsed) bool { return !s.covers(lock, m) })
		if len(locks) > 0 {
			return locks[max(slices.IndexFunc(locks, func(lock *parsed) bool { return s.changed(lock.Path) }), 0)]
		} else if dir == "." {
			return nil
		}
	}
}

func (s *snapshot) covers(lock, m *parsed) bool {
	if lock.dir() == m.dir() || lock.fault != nil || lock.member(m) != nil {
		return true
	}
	relative, covered := strings.TrimPrefix(m.dir(), lock.dir()+"/"), false
	for _, root := range s.beside(lock.dir(), lock.Ecosystem, manifest) {
		for _, glob := range root.Workspaces {
			glob, excludes := strings.CutPrefix(glob, "!")
			if doublestar.MatchUnvalidated(path.Clean(glob), relative) {
				covered = !excludes
			}
		}
	}
	return covered
}

// resolveManifest gives a manifest without a lockfile its requirements as components.
// With a lockfile that does not say which of its packages are direct, it marks them.
func (s *snapshot) resolveManifest(m *parsed) {
	if len(m.Requirements) == 0 {
		return
	}
	lock := s.lockfileOf(m)
	for _, r := range m.Requirements {
		switch {
		case r.Source.Kind == component.Local:
		case lock == nil:
			m.Add(r.Component(m.Ecosystem)).AddAlias(r.Name)
		case len(lock.Members) == 0:
			for _, c := range lock.named(r.Name) {
				c.Direct = c.Direct || len(lock.named(r.Name)) == 1 || component.Satisfies(c.Ecosystem, c.Version, r.Range)
			}
		}
	}
}

// resolveLockfile finds the direct packages of a lockfile that does not record its manifests.
// Without a manifest, they are those that nothing else needs.
func (s *snapshot) resolveLockfile(lock *parsed) {
	if len(lock.Members) > 0 || len(lock.Components) == 0 {
		return
	}
	manifests := s.beside(lock.dir(), lock.Ecosystem, manifest)
	for _, m := range manifests {
		s.resolveManifest(m)
	}
	if len(manifests) == 0 {
		needers := component.Dependants(lock.Components)
		for _, c := range lock.Components {
			c.Direct = c.Direct || len(needers[c]) == 0
		}
	}
}

// resolve settles which of a file's components are direct, and gives a manifest its own.
func (s *snapshot) resolve(p *parsed) {
	switch p.format.role {
	case manifest:
		s.resolveManifest(p)
	case lockfile:
		s.resolveLockfile(p)
	}
}
