package agents

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/shell"
)

// script is a file of the project that a command runs, or one entry of a package.json.
type script struct {
	*file
	name   string       // the path, with the entry's name after "#"
	parsed shell.Script // nil unless it is shell
}

const scriptEndings = ".sh|.bash|.zsh|.fish|.ps1|.cmd|.bat|.py|.js|.mjs|.cjs|.ts|.mts|.cts|.rb|.pl|.php|.lua|.go|.jar|.exe"

func isScript(name string) bool { return oneOf(strings.ToLower(path.Ext(name)), scriptEndings) }

func newScript(f *file) *script {
	s := &script{file: f, name: f.path}
	first, _, _ := strings.Cut(f.text, "\n")
	switch extension := strings.ToLower(path.Ext(f.path)); {
	case f.binary:
	case oneOf(extension, ".sh|.bash|.zsh"), strings.HasPrefix(first, "#!") && containsAny(first, "/sh|bash|zsh|dash| sh"),
		extension == "" && !strings.HasPrefix(first, "#!"):
		s.parsed = shell.Parse(f.text)
	}
	return s
}

// meaning is a digest of s that leaves out blank lines and plain comments.
func (s *script) meaning() checks.Digest {
	mark := "#"
	if language := source.LanguageOf(s.path); language == source.JavaScript || language == source.TypeScript || language == source.Go {
		mark = "//"
	}
	var kept []string
	for line := range strings.Lines(s.text) {
		line = strings.TrimRight(line, "\n")
		trimmed := strings.TrimSpace(line)
		// Inside a string, a line that looks like a comment can still end it or expand.
		comment := strings.HasPrefix(trimmed, mark) && !strings.ContainsAny(trimmed, "!$`'\"\\{*\r\u2028\u2029")
		if continued := len(kept) > 0 && strings.HasSuffix(kept[len(kept)-1], `\`); continued || s.binary || trimmed != "" && !comment {
			kept = append(kept, line)
		}
	}
	return checks.Sum(kept...)
}

// follower finds the scripts of one run.
type follower struct {
	loader
	c    *config
	r    *run
	seen map[string]bool
	// shallow stops at the files that the command names. A server's program is the project's ordinary code.
	shallow bool
}

func (l loader) followRuns(c *config) error {
	c.scripts = map[string]*script{}
	for _, r := range c.runs {
		if err := (&follower{l, c, r, map[string]bool{}, false}).follow(); err != nil {
			return err
		}
	}
	for _, s := range c.servers {
		if s.launch != nil {
			if err := (&follower{l, c, s.launch, map[string]bool{}, true}).follow(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *follower) follow() error {
	if f.r.code {
		f.add(newScript(f.c.file))
	}
	for _, line := range f.r.commands {
		if err := f.followShell(line.script, parent(f.c.path)); err != nil {
			return err
		}
	}
	for i := 0; i < len(f.r.scripts); i++ {
		s := f.r.scripts[i]
		var err error
		switch {
		case i == MaxScripts:
			f.c.pastLimit(f.c.file.path, fmt.Sprintf("a command runs more than the limit of %d scripts", MaxScripts))
			return nil
		case s.parsed != nil:
			err = f.followShell(s.parsed, parent(s.path))
		case !s.binary && !f.shallow:
			err = f.followCode(s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *follower) add(s *script) {
	if !f.seen[s.name] {
		f.seen[s.name] = true
		f.r.scripts = append(f.r.scripts, s)
		if f.c.scriptBytes += len(s.text); s.parsed != nil {
			f.c.shellBytes += len(s.text)
		}
	}
}

// readsOnly lists programs that take a script's name without running it.
const readsOnly = "echo|printf|cat|ls|test|[|chmod|grep|rm|cp|mv|git|touch|head|tail|wc|dirname|basename|prettier|eslint|ruff|black|gofmt|shellcheck|find"

func (f *follower) followShell(commands shell.Script, folder string) error {
	for _, c := range commands {
		if oneOf(c.Name, "npm|pnpm|yarn|bun") {
			if err := f.followPackageScript(c); err != nil {
				return err
			}
		}
		for i, word := range c.Words() {
			name := word.Text[strings.LastIndexByte(word.Text, '=')+1:]
			runs := i == 0 && strings.Contains(name, "/") || i == 1 && oneOf(c.Name, "source|.|sh|bash|zsh|node|python|python3|ruby|perl")
			names := []string{name}
			switch {
			case strings.HasPrefix(c.Name, "python") && i > 1 && c.Arg(i-2) == "-m":
				module := strings.ReplaceAll(name, ".", "/")
				names = []string{module + ".py", module + "/__main__.py"}
			case !runs && (!isScript(name) || i > 0 && oneOf(c.Name, readsOnly)):
				continue
			}
			if err := f.load(names, folder, c.Dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// load adds the first file that one of names can mean. A variable or substitution
// at the start of a name may stand for the project, the plugin or the script's own folder.
func (f *follower) load(names []string, folder, movedTo string) error {
	var candidates []string
	for _, name := range names {
		name = afterExpansions(name)
		if strings.Contains(name, "://") || strings.ContainsAny(name, "*\n") || name == "" {
			return nil
		}
		if rest, inHome := strings.CutPrefix(name, "~/"); inHome && f.home {
			name = rest
		} else if strings.HasPrefix(name, "/workspaces/") { // where a dev container mounts the project
			name = strings.Join(strings.SplitN(name, "/", 4)[3:], "")
		} else if name[0] == '/' || name[0] == '~' {
			return nil
		}
		for _, from := range []string{path.Join(f.c.project, afterExpansions(f.r.cwd), afterExpansions(movedTo)), f.c.project, folder, ""} {
			candidates = append(candidates, path.Join(from, name))
		}
	}
	_, err := f.addFirst(candidates)
	return err
}

// addFirst adds the first of candidates that is a file, and reports whether there is one.
func (f *follower) addFirst(candidates []string) (bool, error) {
	if f.seen[candidates[0]] {
		return true, nil
	}
	if f.c.scriptBytes > maxScriptBytes || f.c.shellBytes > maxShellBytes {
		f.c.pastLimit(f.c.file.path, fmt.Sprintf("its commands run more than the limit of %d MB of scripts, or of %d MB of shell", maxScriptBytes>>20, maxShellBytes>>20))
		return true, nil
	}
	if known := f.c.scripts[candidates[0]]; known != nil {
		f.add(known)
		return true, nil
	}
	found, err := f.readFirst(f.c, candidates...)
	if found == nil {
		return false, err
	}
	if f.c.scripts[found.path] == nil {
		f.c.scripts[found.path] = newScript(found)
	} else {
		f.c.scriptBytes += len(found.text) // it was read again
	}
	f.add(f.c.scripts[found.path])
	return true, nil
}

// afterExpansions returns the part of a path that follows its last variable or substitution.
func afterExpansions(name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if last := strings.LastIndexAny(name, "$%)}`"); last >= 0 {
		_, rest, _ := strings.Cut(name[last:], "/")
		return rest
	}
	return name
}

// followPackageScript adds the entries of package.json that `npm run NAME` or `npm install` runs.
func (f *follower) followPackageScript(c *shell.Command) error {
	arguments := shell.Split(c.Args, "--prefix -C --dir --cwd --filter -w --workspace")
	name := arguments.Operand(0)
	if oneOf(name, "run|run-script") {
		name = arguments.Operand(1)
	}
	names := []string{"pre" + name, name, "post" + name}
	if oneOf(name, "|i|ci|install") {
		names = []string{"preinstall", "install", "postinstall", "prepare"}
	}
	dir := c.Dir
	for _, option := range arguments.Values("--prefix -C --dir --cwd") {
		dir = option.Text
	}
	manifest := path.Join(f.c.project, afterExpansions(f.r.cwd), afterExpansions(dir), "package.json")
	root, err := f.manifest(f.c, manifest)
	for _, name := range names {
		if entry := root.Get("scripts", name); entry.Text() != "" {
			part := &file{path: manifest, text: entry.Text(), firstLine: entry.Line()}
			f.add(&script{file: part, name: manifest + "#" + name, parsed: shell.Parse(entry.Text())})
		}
	}
	return err
}

// manifest returns a package.json, read once for c; nil if it is absent or broken, as npm then runs nothing from it.
func (l loader) manifest(c *config, name string) (*doc.Node, error) {
	if root, known := c.manifests[name]; known {
		return root, nil
	}
	if c.manifests == nil {
		c.manifests = map[string]*doc.Node{}
	}
	c.manifests[name] = nil
	found, err := l.read(c, name)
	if found != nil {
		c.manifests[name], _ = doc.JSON([]byte(found.text))
	}
	return c.manifests[name], err
}

var (
	quotedPath   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("[\"'`][\\w./\\\\$%~{}-]+[\"'`]") })
	pythonImport = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(?:from\s+(\.*)([\w.]*)\s+import\s+(\w+)|import\s+([\w.]+))`)
	})
)

// followCode adds the project's files that a program in another language imports or names.
func (f *follower) followCode(s *script) error {
	language, folder := source.LanguageOf(s.path), parent(s.path)
	if language == source.Go {
		return nil
	}
	for line := range strings.Lines(s.text) {
		var choices [][]string
		if strings.Contains(line, "import ") && language == source.Python {
			if m := pythonImport().FindStringSubmatch(line); m != nil {
				module := path.Join(strings.Repeat("../", max(len(m[1])-1, 0)), strings.ReplaceAll(cmp.Or(m[2], m[4]), ".", "/"))
				choices = append(choices, []string{path.Join(module, m[3]) + ".py", module + ".py", module + "/__init__.py"})
			}
		} else if containsAny(line, "./|.sh|.py|.js|.mjs|.cjs|.ts|.ps1|.rb") {
			for _, quoted := range quotedPath().FindAllString(line, -1) {
				name := quoted[1 : len(quoted)-1]
				if strings.HasPrefix(name, ".") && containsAny(line, "require|import|from ") {
					stem := strings.TrimSuffix(name, ".js")
					choices = append(choices, []string{name, stem + ".js", stem + ".ts", stem + ".cjs", stem + ".mjs", stem + "/index.js", stem + "/index.ts"})
				} else if isScript(name) {
					choices = append(choices, []string{name})
				}
			}
		}
		for _, names := range choices {
			if err := f.loadBeside(names, folder); err != nil {
				return err
			}
		}
	}
	return nil
}

// loadBeside is [follower.load] for names that are most likely relative to folder.
func (f *follower) loadBeside(names []string, folder string) error {
	beside := slices.Clone(names)
	for i := range beside {
		beside[i] = path.Join(folder, afterExpansions(beside[i]))
	}
	found, err := f.addFirst(beside)
	if !found && err == nil && len(names) == 1 {
		return f.load(names, folder, "")
	}
	return err
}
