// Package testrun finds a repository's test suites, runs them, and turns runs and reports into receipts.
package testrun

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/checks/tests"
	"github.com/ownproof/ownproof/internal/text"
)

// runner is one kind of project that [Detect] knows.
type runner struct {
	name    string
	markers []string // any of these files makes its folder a project
	// separate is set where a project's command does not reach the projects inside it.
	separate bool
	// suite returns the zero Suite for a project without tests. Its runner files start at the project.
	suite func(p project) tests.Suite
}

func runners() []runner {
	return []runner{
		{"go", []string{"go.mod"}, true, goSuite},
		{"node", []string{"package.json"}, false, nodeSuite},
		{"pytest", []string{"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt"}, false, pytestSuite},
		{"cargo", []string{"Cargo.toml"}, false, cargoSuite},
		{"maven", []string{"pom.xml"}, false, mavenSuite},
		{"gradle", []string{"settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"}, false, gradleSuite},
	}
}

// Detect proposes a suite for each project in tree that has tests.
func Detect(tree checks.Tree) ([]tests.Suite, error) {
	entries, err := tree.List("")
	if err != nil {
		return nil, err
	}
	var suites []tests.Suite
	var readErr error
	for _, r := range runners() {
		var found []string
		for _, dir := range r.folders(entries) {
			if !r.separate && slices.ContainsFunc(found, func(outer string) bool { return strings.HasPrefix(dir, outer) }) {
				continue
			}
			suite := r.suite(project{tree: tree, dir: dir, entries: entries, err: &readErr})
			if suite.Command == "" {
				continue
			}
			found = append(found, dir)
			suites = append(suites, r.place(suite, dir))
		}
	}
	return suites, readErr
}

// folders lists the projects' folders, outermost first. Each ends in "/", but the root is "".
func (r runner) folders(entries []checks.Entry) []string {
	var dirs []string
	for _, e := range entries {
		if dir, name := path.Split(e.Path); slices.Contains(r.markers, name) && !isAside(dir) {
			dirs = append(dirs, dir)
		}
	}
	if r.name == "pytest" && len(dirs) == 0 {
		return []string{""} // Python needs no manifest
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// isAside reports whether a folder holds samples, fixtures or other people's code.
func isAside(dir string) bool {
	for part := range strings.SplitSeq(strings.ToLower(dir), "/") {
		if strings.HasPrefix(part, ".") || strings.HasPrefix(part, "_") || strings.HasPrefix(part, "template") ||
			slices.Contains([]string{"example", "examples", "sample", "samples", "fixtures", "playground", "demo"}, part) {
			return true
		}
	}
	return source.Settings{}.Role(dir+"main.go") != source.RoleSource
}

func (r runner) place(suite tests.Suite, dir string) tests.Suite {
	suite.Name = r.name
	if dir != "" {
		suite.Dir, suite.Paths = path.Clean(dir), []string{text.EscapeGlob(dir)}
		suite.Name += "-" + strings.Map(func(c rune) rune {
			if strings.ContainsRune(tests.NameCharacters, c) {
				return c
			}
			return '_'
		}, suite.Dir)
	}
	for i, file := range suite.RunnerFiles {
		suite.RunnerFiles[i] = "/" + text.EscapeGlob(dir) + file
	}
	return suite
}

// project is a folder that may have tests.
type project struct {
	tree    checks.Tree
	dir     string
	entries []checks.Entry // the whole tree's
	err     *error         // the first failure to read
}

const maxManifestSize = 10 << 20

func (p project) read(name string) string {
	content, err := checks.ReadPath(p.tree, p.dir+name, maxManifestSize)
	*p.err = cmp.Or(*p.err, err)
	return string(content)
}

// mentions reports whether any of the files holds the text.
func (p project) mentions(text string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(p.read(name), text) })
}

func (p project) has(name string) bool {
	e, err := p.tree.Find(p.dir + name)
	*p.err = cmp.Or(*p.err, err)
	return e.Exists()
}

// inherits reports whether the project's folder, or one above it, has the file.
func (p project) inherits(name string) bool {
	for p.dir != "" && !p.has(name) {
		p.dir, _ = path.Split(path.Clean(p.dir))
	}
	return p.has(name)
}

// holds reports whether any file of the project fits the patterns.
func (p project) holds(patterns ...string) bool {
	return slices.ContainsFunc(p.entries, func(e checks.Entry) bool {
		file, inside := strings.CutPrefix(e.Path, p.dir)
		return inside && source.Match(patterns, file) && source.VendorRoot(file) == ""
	})
}
