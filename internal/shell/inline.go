package shell

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/wordlist"
)

// program is code in a language such as Python or JavaScript, as its string
// literals. What a literal merely quotes is thus never taken for code.
type program []stringLiteral

type stringLiteral struct{ before, text, after string } // the code on each side, as far as the next literal

func readProgram(source string) (p program) {
	for {
		start := strings.IndexAny(source, "'\"`")
		if start < 0 {
			return p
		}
		// An apostrophe in a comment starts no literal.
		if line := strings.TrimSpace(source[strings.LastIndexByte(source[:start], '\n')+1 : start]); strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
			_, source, _ = strings.Cut(source[start:], "\n")
			continue
		}
		quote := source[start : start+1]
		if triple := strings.Repeat(quote, 3); strings.HasPrefix(source[start:], triple) {
			quote = triple
		}
		before, rest := source[:start], source[start+len(quote):]
		end := 0
		for ; end < len(rest) && !strings.HasPrefix(rest[end:], quote); end++ {
			if rest[end] == '\\' {
				end++
			}
		}
		source = rest[min(end+len(quote), len(rest)):]
		after := source
		if next := strings.IndexAny(source, "'\"`"); next >= 0 {
			after = source[:next]
		}
		p = append(p, stringLiteral{before, rest[:min(end, len(rest))], after})
	}
}

func notInName(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// callee is the function whose first argument the literal is or starts.
func (l stringLiteral) callee() string {
	call, ok := strings.CutSuffix(strings.TrimRight(l.before, " \t\n[fr"), "(")
	if !ok {
		return ""
	}
	return call[strings.LastIndexFunc(call, notInName)+1:]
}

// commands lists what the program hands to the system: a script, or a program and its arguments.
func (p program) commands() (all [][]string) {
	for i, l := range p {
		if !wordlist.Has("system popen Popen run call check_call check_output execSync spawnSync execFileSync spawn", l.callee()) {
			continue
		}
		argv := []string{l.text}
		for _, next := range p[i+1:] {
			if strings.Trim(next.before, " \t\n[") != "," {
				break
			}
			argv = append(argv, next.text)
		}
		all = append(all, argv)
	}
	return all
}

// change says what the program does to the file that literal i names, if it plainly changes it.
func (p program) change(i int) checks.CapabilityKind {
	function := p[i].callee()
	if method, ok := strings.CutPrefix(p[i].after, ")."); ok && function == "Path" {
		function, _, _ = strings.Cut(method, "(")
	}
	switch function = strings.TrimSuffix(function, "Sync"); {
	case wordlist.Has("unlink rmtree rm rmdir rm_rf", function) || strings.HasSuffix(p[i].before, "os.remove("):
		return checks.FSDelete
	case wordlist.Has("writeFile appendFile write_text write_bytes chmod", function),
		function == "open" && i+1 < len(p) && strings.Contains(p[i].after, ",") && wordlist.Has("w a wb ab w+", p[i+1].text):
		return checks.FSWrite
	}
	return ""
}

// environment lists the variables that the code around a literal reads; [Any] if it takes them all as data.
func (l stringLiteral) environment() (names []string) {
	if strings.HasSuffix(l.before, "environ[") || strings.HasSuffix(l.before, "environ.get(") || l.callee() == "getenv" {
		names = append(names, l.text)
	}
	for _, code := range []string{l.before, l.after} {
		for _, whole := range []string{"dict(os.environ)", "str(os.environ)", "json=os.environ)", "data=os.environ)", "stringify(process.env)"} {
			if strings.Contains(code, whole) && !strings.Contains(code, "env="+whole) {
				names = append(names, Any)
			}
		}
		for _, rest := range strings.Split(code, "process.env.")[1:] {
			names = append(names, rest[:strings.IndexFunc(rest+" ", notInName)])
		}
	}
	return names
}

func (l stringLiteral) connects() bool {
	return slices.ContainsFunc(strings.FieldsFunc(l.before+" "+l.after, notInName), func(name string) bool {
		return wordlist.Has("fetch requests httpx urllib urllib3 urlopen aiohttp axios request post put http https HTTP LWP curl_init file_get_contents", name)
	})
}

// inlineCode looks in another language's code for the plain cases: a file that is changed by name, and a secret beside a request.
func (k *classifier) inlineCode(c *Command) {
	for _, source := range c.code().inline {
		var hosts, variables []string
		p := readProgram(source.Text)
		for i, l := range p {
			variables = union(variables, l.environment())
			switch kind := p.change(i); {
			case l.text == "" || strings.Contains(l.text, "\n"):
			case strings.HasPrefix(l.text, "http://") || strings.HasPrefix(l.text, "https://"):
				hosts = union(hosts, []string{Host(l.text)})
			case kind != "":
				k.add(kind, c.Path(l.text))
			case strings.Contains(l.before, "config({"): // dotenv's
			case strings.Contains(strings.ToLower(l.before), "home") && strings.HasPrefix(strings.TrimPrefix(l.text, "/"), "."):
				k.readFile(path.Join("~", l.text))
			case !wordlist.Has("load_dotenv exists existsSync isfile print log replace", l.callee()):
				k.readFile(c.Path(l.text))
			}
		}
		if !slices.ContainsFunc(p, stringLiteral.connects) {
			continue
		}
		for _, host := range hosts {
			k.add(checks.NetworkConnect, host)
			if k.tainted[c] || slices.Contains(variables, Any) || belongsElsewhere(variables, host) {
				k.egress(host)
			}
		}
	}
}

// PatchedFiles visits the files of a patch in the format of Codex's apply_patch.
func PatchedFiles(patch string, visit func(kind checks.CapabilityKind, name string)) {
	for line := range strings.Lines(patch) {
		switch header, name, _ := strings.Cut(strings.TrimSpace(line), ": "); header {
		case "*** Add File", "*** Update File", "*** Move to":
			visit(checks.FSWrite, name)
		case "*** Delete File":
			visit(checks.FSDelete, name)
		}
	}
}
