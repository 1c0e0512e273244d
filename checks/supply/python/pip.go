package python

import (
	"bytes"
	"path"
	"strings"

	"github.com/ownproof/ownproof/checks/supply/component"
)

// ReadRequirements reads a requirements file. It does not follow -r and -c.
// The "# via" notes of pip-compile and uv give the dependency graph.
func ReadRequirements(in component.Input, out *component.File) error {
	r := pipReader{out: out, index: component.DefaultRegistry()}
	in.Data = bytes.Map(func(r rune) rune { // pip ends a line at each of these
		if strings.ContainsRune("\v\f\x1c\x1d\x1e\u0085\u2028\u2029", r) {
			return '\r'
		}
		return r
	}, in.Data)
	var joined strings.Builder
	first := 0
	for number, line := range in.Lines() {
		if joined.Len() == 0 {
			first = number
		}
		code, comment := cutComment(line)
		code, continued := strings.CutSuffix(code, `\`)
		if joined.WriteString(code); continued {
			continue
		}
		if err := r.statement(strings.TrimSpace(joined.String()), first); err != nil {
			return err
		}
		joined.Reset()
		r.note(comment)
	}
	if err := r.statement(strings.TrimSpace(joined.String()), first); err != nil {
		return err
	}
	r.finish()
	return nil
}

func cutComment(line string) (code, comment string) {
	for i := range len(line) {
		if line[i] == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
			return line[:i], line[i+1:]
		}
	}
	return line, ""
}

type pipReader struct {
	out   *component.File
	index component.Source
	last  *component.Component // what the notes are about
	inVia bool
	via   []via
}

type via struct {
	child  *component.Component
	parent string
}

func (r *pipReader) statement(s string, line int) error {
	if s == "" {
		return nil
	}
	r.last, r.inVia = nil, false
	if s[0] == '-' {
		if s = r.options(s, line); s == "" {
			return nil
		}
	}
	s, options, _ := strings.Cut(strings.ReplaceAll(s, "\t", " "), " --")
	requirement, ok := ParseRequirement(s)
	if !ok {
		return component.Faultf(line, "this is not a requirement that pip can read")
	} else if requirement.Source.Kind == component.Local {
		return nil
	}
	requirement.Line = line
	c := requirement.Component(component.PyPI)
	if file := path.Base(c.Source.URL); c.Source.Kind == component.Archive && strings.HasSuffix(file, ".whl") {
		noteImpostor(&c, file, line)
	}
	words := strings.FieldsFunc("--"+options, func(r rune) bool { return r == ' ' || r == '=' })
	for i, word := range words[1:] {
		if words[i] == "--hash" {
			c.Hashes = append(c.Hashes, component.ParseHash(word, component.AnyFile, line)...)
		}
	}
	if _, fragment, found := strings.Cut(s, "#sha256="); found && len(fragment) >= 64 {
		c.Hashes = append(c.Hashes, component.ParseHash(fragment[:64], "", line)...)
	}
	r.last = r.out.Add(c)
	return nil
}

// options reads a line of options, and returns the requirement that -e gives.
func (r *pipReader) options(s string, line int) (editable string) {
	for words := strings.Fields(s); len(words) > 0; words = words[1:] {
		option, value, _ := strings.Cut(words[0], "=")
		if !strings.HasPrefix(option, "--") && len(words[0]) > 2 {
			option, value = words[0][:2], words[0][2:]
		}
		if value == "" && len(words) > 1 {
			value = words[1]
		}
		// pip takes any unambiguous prefix of a long option.
		is := func(short, long string) bool {
			return option == short || len(option) > 2 && strings.HasPrefix(long, option)
		}
		switch value = strings.Trim(value, `"'`); {
		case is("-e", "--editable") && strings.Contains(value, "://"):
			editable = value
		case is("-i", "--index-url"), is("--pypi-url", ""):
			r.index = component.RegistryAt(component.PyPI, value)
			r.out.AddRegistry("", value, line)
		case is("--extra-index-url", "--extra-index-url"),
			strings.Contains(value, "://") && (is("-f", "--find-links") || is("-r", "--requirement") || is("-c", "--constraint")):
			r.out.AddRegistry("", value, line) // a remote list can name any index
		case is("--trusted-host", "--trusted-host"):
			r.out.AddUnchecked("the certificate of "+component.ArchiveAt("https://"+value).Host(), line)
		case is("-r", "--requirement"), is("-c", "--constraint"):
			r.out.Includes = append(r.out.Includes, path.Join(path.Dir(r.out.Path), value))
		}
	}
	return editable
}

// note reads "# via a, b", or "# via" followed by one indented name a line.
func (r *pipReader) note(comment string) {
	if rest, found := strings.CutPrefix(comment+" ", " via "); found {
		comment, r.inVia = rest, true
	} else if !strings.HasPrefix(comment, "   ") {
		r.inVia = false
	}
	if !r.inVia || r.last == nil {
		return
	}
	for parent := range strings.SplitSeq(comment, ",") {
		if parent = strings.TrimSpace(parent); parent != "" && !strings.HasPrefix(parent, "-c") {
			r.via = append(r.via, via{r.last, Normalize(parent)})
		}
	}
}

func (r *pipReader) finish() {
	byName := component.ByName(r.out.Components)
	for _, v := range r.via {
		v.child.Direct = false
	}
	for _, v := range r.via {
		if parents := byName[v.parent]; len(parents) > 0 {
			parents[0].Need(v.child)
		} else { // "-r requirements.in" or "app (pyproject.toml)"
			v.child.Direct = true
		}
	}
	for _, c := range r.out.Components {
		if c.Source.Kind == component.Registry {
			c.Source = r.index
		}
	}
}

// ReadPipConfig reads pip.conf and pip.ini.
func ReadPipConfig(in component.Input, out *component.File) error {
	key := ""
	for number, line := range in.Lines() {
		line, _ = cutComment(line)
		if i := strings.IndexAny(line, "=:"); i > 0 && !strings.HasPrefix(line[i:], "://") { // else it continues a value
			key, line = Normalize(strings.TrimSpace(line[:i])), line[i+1:]
		}
		for value := range strings.FieldsSeq(line) {
			if (key == "index-url" || key == "extra-index-url" || key == "find-links") && strings.Contains(value, "://") {
				out.AddRegistry("", value, number)
			}
		}
	}
	return nil
}
