package coverage

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"golang.org/x/mod/modfile"
)

// Repository is what a report's paths are mapped to.
type Repository struct {
	root    string              // where it lies on this machine
	byName  map[string][]string // paths by their last part
	modules map[string]string   // folders by their Go module path
}

// NewRepository indexes the files of tree, which is checked out at root.
func NewRepository(tree checks.Tree, root string) (*Repository, error) {
	entries, err := tree.List("")
	if err != nil {
		return nil, err
	}
	r := &Repository{root: normal(root), byName: map[string][]string{}, modules: map[string]string{}}
	for _, e := range entries {
		name := path.Base(e.Path)
		r.byName[name] = append(r.byName[name], e.Path)
		if name == "go.mod" && !strings.Contains("/"+e.Path, "/testdata/") {
			content, err := checks.ReadText(tree, e, checks.MaxEditSize)
			if err != nil {
				return nil, err
			}
			r.modules[modfile.ModulePath(content)] = path.Dir(e.Path)
		}
	}
	return r, nil
}

func (r *Repository) has(file string) bool {
	_, found := slices.BinarySearch(r.byName[path.Base(file)], file)
	return found
}

// Ambiguity is a path in a report that fits several files equally well.
type Ambiguity struct {
	Path       string   `json:"path"`
	Candidates []string `json:"candidates"`
}

// Mapping is a report by the repository's paths.
type Mapping struct {
	Files     map[string]*Lines
	Ambiguous []Ambiguity
}

// Map finds the file for each path of a report that was written to reportDir by
// a run in runDir, both given from the repository's root. It leaves out paths
// that fit no file, and never guesses between two.
func (r *Repository) Map(report *Report, runDir, reportDir string) Mapping {
	m := mapper{Repository: r, report: report, runDir: path.Clean(runDir), reportDir: path.Clean(reportDir)}
	paths := slices.Sorted(maps.Keys(report.Files))
	m.findCheckout(paths)
	mapping := Mapping{Files: map[string]*Lines{}}
	for _, written := range paths {
		switch found := m.find(written); len(found) {
		case 0:
		case 1:
			if lines := mapping.Files[found[0]]; lines != nil {
				lines.Add(report.Files[written])
			} else {
				mapping.Files[found[0]] = report.Files[written]
			}
		default:
			mapping.Ambiguous = append(mapping.Ambiguous, Ambiguity{Path: written, Candidates: found})
		}
	}
	return mapping
}

type mapper struct {
	*Repository
	report            *Report
	runDir, reportDir string
	checkout          string // where the repository lay for the run, with a final "/"; empty if that is not known
	local             bool   // and that is where it lies now
}

// normal gives a path forward slashes and a lower-case drive letter.
func normal(p string) string {
	if rest, isURL := strings.CutPrefix(p, "file://"); isURL {
		unescaped, _ := url.PathUnescape(rest)
		p = cmp.Or(unescaped, rest)
	}
	p = path.Clean(strings.ReplaceAll(p, `\`, "/"))
	if drive := strings.TrimPrefix(p, "/"); len(drive) > 1 && drive[1] == ':' {
		return "/" + strings.ToLower(drive[:1]) + drive[1:]
	}
	return p
}

// spellings lists the path joined to each of the report's roots.
func (m *mapper) spellings(written string) []string {
	written = normal(written)
	if path.IsAbs(written) || len(m.report.Roots) == 0 {
		return []string{written}
	}
	var all []string
	for _, root := range m.report.Roots {
		all = append(all, path.Join(normal(root), written))
	}
	return all
}

// findCheckout settles on the prefix that turns most absolute paths into the
// repository's. Files outside it, such as a library's, then match nothing.
func (m *mapper) findCheckout(paths []string) {
	votes := map[string]int{}
	for _, written := range paths {
		for _, full := range m.spellings(written) {
			if !path.IsAbs(full) {
				continue
			} else if rest, inside := strings.CutPrefix(full, m.root+"/"); inside && m.has(rest) {
				m.checkout, m.local = m.root+"/", true
				return
			}
			for at, rest := range tails(full) {
				if m.has(rest) && !isInstalled(full[:at]) {
					votes[full[:at]]++
				}
			}
		}
	}
	for _, prefix := range slices.Sorted(maps.Keys(votes)) {
		if votes[prefix] > votes[m.checkout] {
			m.checkout = prefix
		}
	}
}

// tails yields what follows each "/" of p, longest first, with its offset.
func tails(p string) func(func(int, string) bool) {
	return func(yield func(int, string) bool) {
		for i := range len(p) {
			if p[i] == '/' && !yield(i+1, p[i+1:]) {
				return
			}
		}
	}
}

func isInstalled(p string) bool {
	return strings.Contains("/"+p, "/node_modules/") || strings.Contains(p, "-packages/") || strings.Contains(p, "/pkg/mod/")
}

func (m *mapper) find(written string) []string {
	name := normal(written)
	if m.report.Format == GoProfile && !path.IsAbs(name) {
		for module := path.Dir(name); module != "." && module != ".."; module = path.Dir(module) {
			if folder, known := m.modules[module]; known {
				return m.existing(path.Join(folder, name[len(module):]))
			}
		}
	}
	var candidates []string
	spellings := m.spellings(written)
	for _, full := range spellings {
		if rest, inside := strings.CutPrefix(full, m.checkout); inside && m.checkout != "" {
			candidates = append(candidates, rest)
		}
	}
	if found := m.existing(candidates...); len(found) > 0 {
		return found
	}
	// Python tests often run an installed copy of the package.
	if _, installed, found := strings.Cut(spellings[0], "-packages/"); found && strings.Contains(installed, "/") {
		return m.endingIn(installed)
	}
	switch {
	case isInstalled(name), m.local && len(candidates) > 0:
		return nil
	case !path.IsAbs(name):
		return m.findRelative(name, spellings)
	case m.checkout != "":
		return nil
	}
	// Only a part of the repository lay there, as when a container mounts one folder.
	for _, rest := range tails(name) {
		if found := m.endingIn(rest); len(found) > 0 && (strings.Contains(rest, "/") || m.runDir != "." && found[0] == path.Join(m.runDir, rest)) {
			return found
		}
	}
	return nil
}

func (m *mapper) findRelative(name string, spellings []string) []string {
	if m.report.Format != JaCoCo {
		// A report that lies in a package of a monorepo speaks of that package first.
		var folders []string
		for dir := m.reportDir; dir != "." && dir != m.runDir && dir != "/"; dir = path.Dir(dir) {
			folders = append(folders, dir)
		}
		for _, dir := range append(folders, m.runDir, ".") {
			var candidates []string
			for _, spelling := range spellings {
				if !path.IsAbs(spelling) {
					candidates = append(candidates, path.Join(dir, spelling))
				}
			}
			if found := m.existing(candidates...); len(found) > 0 {
				return found
			}
		}
	}
	for strings.HasPrefix(name, "../") {
		name = name[len("../"):]
	}
	found := m.endingIn(name)
	if len(found) == 0 && (m.report.Format == GoProfile || m.report.Format == JaCoCo) {
		// An import path or a package name can be longer than the folders that hold the file.
		for _, rest := range tails(name) {
			if m.report.Format == GoProfile {
				found = m.existing(path.Join(m.runDir, rest))
			} else if strings.HasSuffix(rest, ".kt") {
				found = m.endingIn("kotlin/" + rest)
			}
			if len(found) > 0 {
				break
			}
		}
	}
	return found
}

func (m *mapper) existing(files ...string) []string {
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool { return !m.has(file) })
}

// endingIn lists the files whose path ends in tail, keeping to the report's or the run's folder if any lie there.
func (m *mapper) endingIn(tail string) []string {
	var found []string
	for _, file := range m.byName[path.Base(tail)] {
		if before, ends := strings.CutSuffix(file, tail); ends && (before == "" || before[len(before)-1] == '/') {
			found = append(found, file)
		}
	}
	for _, dir := range []string{m.reportDir, m.runDir} {
		for ; len(found) > 1 && dir != "." && dir != "/"; dir = path.Dir(dir) {
			near := slices.DeleteFunc(slices.Clone(found), func(file string) bool { return !strings.HasPrefix(file, dir+"/") })
			if len(near) > 0 {
				return near
			}
		}
	}
	return found
}
