package patch

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
)

// Past these limits a file's imports are not read, and it is counted as unread.
const (
	maxModuleSize = 1 << 20
	maxModules    = 50_000
)

// graph says which files import which. Files meet through names: a path
// without its extension, or what the language's own imports spell.
type graph struct {
	settings source.Settings
	modules  []*module
	unread   int
	packages map[string]bool   // folders with an __init__.py
	roots    map[string]string // the folder of each Go module, crate and npm package, by its name
}

type module struct {
	path           string
	family         source.Language
	test, mentions bool
	needs          []string
}

// family groups the languages that import each other; it is "" for those whose imports are not read.
func family(l source.Language) source.Language {
	switch l {
	case source.Go, source.Python, source.Rust:
		return l
	case source.JavaScript, source.TypeScript, source.Vue, source.Svelte:
		return source.JavaScript
	case source.Java, source.Kotlin:
		return source.Java
	}
	return ""
}

func readImports(tree checks.Tree, settings source.Settings, changed []string, symbols map[string]bool) (*graph, error) {
	g := &graph{settings: settings, packages: map[string]bool{}, roots: map[string]string{}}
	families := map[source.Language]bool{}
	for _, file := range changed {
		families[family(settings.Language(file))] = true
	}
	if delete(families, ""); len(families) == 0 {
		return g, nil
	}
	all, err := tree.List("")
	if err != nil {
		return nil, err
	}
	var entries []checks.Entry
	for _, e := range all {
		name, f := path.Base(e.Path), family(settings.Language(e.Path))
		switch {
		case name == "go.mod" && families[source.Go], name == "Cargo.toml" && families[source.Rust], name == "package.json" && families[source.JavaScript]:
			if err := g.readRoot(tree, e); err != nil {
				return nil, err
			}
		case !families[f] || source.VendorRoot(e.Path) != "":
		case len(entries) == maxModules:
			g.unread++
		default:
			g.packages[path.Dir(e.Path)] = g.packages[path.Dir(e.Path)] || name == "__init__.py"
			entries = append(entries, e)
			g.modules = append(g.modules, &module{path: e.Path, family: f, test: settings.Role(e.Path) == source.RoleTest})
		}
	}
	tooLarge := make([]bool, len(entries))
	err = checks.Each(len(entries), func(i int) error {
		content, err := checks.ReadText(tree, entries[i], maxModuleSize)
		if tooLarge[i] = errors.Is(err, checks.ErrTooLarge); tooLarge[i] {
			return nil
		}
		g.readModule(g.modules[i], source.Parse(settings.Language(entries[i].Path), string(content)), symbols)
		return err
	})
	g.unread += len(slices.DeleteFunc(tooLarge, func(large bool) bool { return !large }))
	return g, err
}

// readRoot notes the name that a manifest gives its folder.
func (g *graph) readRoot(tree checks.Tree, e checks.Entry) error {
	if g.settings.Role(e.Path) != source.RoleManifest {
		return nil
	}
	content, err := checks.ReadText(tree, e, maxModuleSize)
	if errors.Is(err, checks.ErrTooLarge) {
		g.unread++
		return nil
	}
	for line := range strings.Lines(string(content)) {
		fields := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"=:,{}", r) })
		if len(fields) > 1 && (fields[0] == "module" && path.Base(e.Path) == "go.mod" || fields[0] == "name") {
			if path.Base(e.Path) == "Cargo.toml" {
				fields[1] = strings.ReplaceAll(fields[1], "-", "_")
			}
			g.roots[fields[1]] = path.Dir(e.Path)
			break
		}
	}
	return err
}

// underRoot turns "name/rest" into the path of rest in the folder of that name.
func (g *graph) underRoot(name string) (folder, rest string, found bool) {
	for root := name; root != "." && root != "/"; root = path.Dir(root) {
		if folder, found = g.roots[root]; found {
			return folder, name[len(root):], true
		}
	}
	return "", "", false
}

func stem(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

// provides returns the names by which file can be imported.
func (g *graph) provides(file string) []string {
	name, dir := stem(file), path.Dir(file)
	if slices.Contains([]string{"index", "__init__", "mod", "lib"}, path.Base(name)) {
		name = dir
	}
	names := []string{name, stem(file)}
	switch family(g.settings.Language(file)) {
	case source.Go:
		return []string{"go:" + dir}
	case source.Python:
		for dir != "." && g.packages[dir] {
			dir = path.Dir(dir)
		}
		_, inSrc, _ := strings.Cut("/"+name, "/src/")
		return append(names, "py:"+name, "py:"+strings.TrimPrefix(name, dir+"/"), "py:"+inSrc)
	case source.Java: // by convention the package is the end of the path
		for rest, more := stem(file), true; more; _, rest, more = strings.Cut(rest, "/") {
			names = append(names, "jvm:"+rest)
		}
	}
	return names
}

func (g *graph) readModule(m *module, o *source.Outline, symbols map[string]bool) {
	var packages []string // whose classes a Java file can name without more ado
	for i, t := range o.Tokens {
		if t.Kind != source.Word {
			continue
		}
		word := o.At(i)
		m.mentions = m.mentions || symbols[word]
		switch {
		case m.family == source.JavaScript && (word == "from" || word == "import" || word == "require"):
			m.needs = append(m.needs, g.scriptImport(m.path, o, i)...)
		case m.family == source.Rust && o.At(i+1) == "::" && o.At(i-1) != "::" && !o.Is(i-1, " { , "), m.family == source.Rust && o.At(i-1) == "mod":
			m.needs = append(m.needs, g.rustPaths(m.path, o, i)...)
		case m.family == source.Java && (word == "package" || word == "import"):
			if o.At(i+1) == "static" {
				i++
			}
			name, end := dotted(o, i+1)
			if m.needs = append(m.needs, "jvm:"+name, "jvm:"+path.Dir(name)); word == "package" || o.At(end+1) == "*" {
				packages = append(packages, name)
			}
		case m.family == source.Java && word[0] >= 'A' && word[0] <= 'Z':
			for _, p := range packages[:min(len(packages), maxDepth)] {
				m.needs = append(m.needs, "jvm:"+p+"/"+word)
			}
		}
	}
	for _, s := range o.Statements {
		if m.family == source.Go && o.At(s.First) == "import" {
			m.needs = append(m.needs, g.goImports(o, s)...)
		} else if m.family == source.Python && o.Is(s.First, " import from ") {
			m.needs = append(m.needs, pythonImports(m.path, o, s)...)
		}
	}
	if m.family == source.Go {
		m.needs = append(m.needs, "go:"+path.Dir(m.path))
	}
	slices.Sort(m.needs)
	m.needs = slices.Clone(slices.Compact(m.needs))
}

// dotted reads a.b.c as "a/b/c".
func dotted(o *source.Outline, i int) (name string, end int) {
	parts := []string{o.At(i)}
	for ; o.At(i+1) == "." && o.KindAt(i+2) == source.Word && len(parts) < maxContext; i += 2 {
		parts = append(parts, o.At(i+2))
	}
	return strings.Join(parts, "/"), i + 1
}

func (g *graph) goImports(o *source.Outline, s source.Statement) (names []string) {
	for i := s.First; i < s.End; i++ {
		if folder, rest, found := g.underRoot(source.Unquote(o.At(i))); found && o.KindAt(i) == source.String {
			names = append(names, "go:"+path.Join(folder, rest))
		}
	}
	return names
}

func pythonImports(file string, o *source.Outline, s source.Statement) (names []string) {
	i, prefix := s.First+1, "py:"
	if o.At(s.First) == "from" {
		for folder := file; o.At(i) == "."; i++ {
			folder = path.Dir(folder)
			prefix = strings.TrimPrefix(folder+"/", "./")
		}
		if o.At(i) != "import" {
			var name string
			name, i = dotted(o, i)
			prefix += name + "/"
		}
		names, i = append(names, strings.TrimSuffix(prefix, "/")), i+1
	}
	for ; i < s.End; i++ {
		if o.KindAt(i) == source.Word && o.Is(i-1, " import , ( ") {
			name, _ := dotted(o, i)
			names = append(names, prefix+name)
		}
	}
	return names
}

func (g *graph) scriptImport(file string, o *source.Outline, i int) []string {
	if i++; o.At(i) == "(" {
		i++
	}
	if o.KindAt(i) != source.String {
		return nil
	}
	name, _, _ := strings.Cut(source.Unquote(o.At(i)), "?")
	switch folder, rest, found := g.underRoot(name); {
	case strings.HasPrefix(name, "."):
		name = path.Join(path.Dir(file), name)
	case strings.HasPrefix(name, "@/"), strings.HasPrefix(name, "~/"):
		project, _, inSrc := strings.Cut("/"+file, "/src/")
		if !inSrc {
			project = ""
		}
		return []string{path.Join(".", project, "src", name[2:]), path.Join(".", project, name[2:])}
	case found:
		return []string{path.Join(folder, rest), path.Join(folder, "src", rest)}
	default:
		return nil
	}
	return []string{name, stem(name)}
}

// rustPaths returns each module that the path at token i can name. Within braces, every name is tried under the path so far.
func (g *graph) rustPaths(file string, o *source.Outline, i int) (names []string) {
	at := g.provides(file)[0]
	if path.Base(file) == "main.rs" {
		at = path.Dir(file)
	}
	for end := i + maxContext; o.KindAt(i) == source.Word && i < end; i += 2 {
		switch folder, isCrate := g.roots[o.At(i)]; {
		case o.At(i) == "crate":
			project, _, _ := strings.Cut("/"+file, "/src/")
			at = path.Join(".", project, "src")
		case o.At(i) == "super":
			at = path.Dir(at)
		case isCrate && o.At(i-1) != "::":
			at = path.Join(folder, "src")
			names = append(names, at)
		case o.At(i) != "self":
			at = path.Join(at, o.At(i))
			names = append(names, at)
		}
		if o.At(i+1) != "::" {
			return names
		}
	}
	for k := i; k < min(o.Partner(i), i+10*maxContext); k++ {
		if o.KindAt(k) == source.Word {
			names = append(names, path.Join(at, o.At(k)))
		}
	}
	return names
}
