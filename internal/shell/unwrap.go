package shell

import (
	"slices"
	"strings"

	"github.com/ownproof/ownproof/internal/wordlist"
)

// wrapper is a program whose job is to run its operands as a command.
type wrapper struct {
	names    string // separated by spaces, as are the lists of options
	verb     string // the subcommand that does so
	valued   string // options that take a value
	skip     int    // operands before the command
	script   string // options whose value is a script
	chdir    string // options whose value is the folder to run in
	inert    string // options with which it runs nothing
	asScript bool   // it joins its operands and hands them to a shell
}

var wrappers = []wrapper{
	{names: "env", valued: "-u --unset -C --chdir -S --split-string -P", script: "-S --split-string", chdir: "-C --chdir"},
	{names: "sudo doas", valued: "-u --user -g --group -C -D --chdir -h -p --prompt -R -r -t -T -U", chdir: "-D --chdir", inert: "-l -v -e"},
	{names: "su runuser", valued: "-c --command -s --shell -g -G -u", script: "-c --command"},
	{names: "command", inert: "-v -V"},
	{names: "builtin nohup setsid busybox unbuffer chronic cross-env noglob winpty"},
	{names: "exec", valued: "-a"},
	{names: "nice ionice", valued: "-n --adjustment -c --class"},
	{names: "time", valued: "-f --format -o --output"},
	{names: "timeout gtimeout", valued: "-k --kill-after -s --signal", skip: 1},
	{names: "stdbuf", valued: "-i -o -e"},
	{names: "caffeinate", valued: "-t -w"},
	{names: "strace ltrace", valued: "-e -o -p -s"},
	{names: "xvfb-run", valued: "-n -s -e -f -w"},
	{names: "taskset chrt chroot", skip: 1},
	{names: "flock", valued: "-w --timeout -E -c --command", skip: 1, script: "-c --command"},
	{names: "script", valued: "-c --command", skip: 1, script: "-c --command"},
	{names: "xargs", valued: "-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s"},
	{names: "watch", valued: "-n --interval", asScript: true},
	{names: "eval invoke-expression iex", asScript: true},
	{names: "uv", verb: "run", valued: "--with --python -p --project --directory --group --extra --env-file --package", chdir: "--directory"},
	{names: "poetry pipenv pdm hatch rye", verb: "run"},
	{names: "conda mamba micromamba", verb: "run", valued: "-n --name -p --prefix"},
	{names: "bundle pnpm yarn rbenv pyenv asdf", verb: "exec"},
	{names: "direnv", verb: "exec", skip: 1},
	{names: "ownproof", verb: "run"},
	{names: "ownproof", verb: "mcp proxy", valued: "--name --url --header --listen --policy"},
}

const (
	shells       = "sh bash zsh dash ksh ash fish"
	shellOptions = "-o -O --rcfile --init-file"
)

// call records the command that words run, once its wrappers are off.
func (r *reader) call(words []Word, s scope) []*Command {
	if r.budget -= len(words); r.spent() {
		return nil
	}
	if s.depth++; s.depth > MaxNesting {
		return []*Command{r.emit(nil, s, PastLimit)}
	}
	name := programName(words[0].Text)
	if words[0].Dynamic && strings.ContainsAny(name, "$`)}") {
		return []*Command{r.emit(words, s, ComputedProgram)}
	}
	inner := s
	inner.wrappers = concat(s.wrappers, []string{name})
	if out, unwrapped := r.unwrap(name, words[1:], inner); unwrapped {
		return out
	}
	c := r.emit(words, s, "")
	out := []*Command{c}
	switch name {
	case "cd", "pushd":
		r.dir = "~"
		if operands := Split(c.Args, "").Operands; len(operands) > 0 {
			r.dir = c.Path(operands[0].Text)
		}
		if name == "cd" && c.Arg(0) == "-" {
			r.dir = ""
		}
	case "popd":
		r.dir = ""
	case "git":
		out = append(out, r.git(c, inner)...)
	case "find":
		out = append(out, r.findActions(c, inner)...)
	case "trap":
		if len(c.Args) > 1 && !strings.HasPrefix(c.Arg(0), "-") {
			r.nested(c.Args[0], inner)
		}
	}
	if r.Unfold {
		out = append(out, r.started(c, inner)...)
	}
	if code := c.code(); len(code.from) > 0 {
		c.Opaque = ComputedCode
	} else if len(code.inline) > 0 {
		c.Opaque = InlineCode
	}
	return out
}

func (r *reader) unwrap(name string, args []Word, s scope) (out []*Command, unwrapped bool) {
	switch {
	case wordlist.Has(shells, name):
		return r.shell(args, s)
	case wordlist.Has("powershell pwsh cmd", name):
		at := slices.IndexFunc(args, func(w Word) bool { return wordlist.Has("-c -command /c /k", strings.ToLower(w.Text)) })
		if at < 0 || at == len(args)-1 {
			return nil, false
		}
		return r.nested(r.join(args[at+1:], " "), s), true
	}
	for _, w := range wrappers {
		if !wordlist.Has(w.names, name) {
			continue
		}
		verb := strings.Fields(w.verb)
		if slices.EqualFunc(args[:min(len(verb), len(args))], verb, func(arg Word, word string) bool { return arg.Text == word }) {
			return r.wrapped(w, name, args[len(verb):], s)
		}
	}
	return nil, false
}

func (r *reader) wrapped(w wrapper, name string, args []Word, s scope) (out []*Command, unwrapped bool) {
	a := split(args, w.valued, true)
	if len(a.Operands) > 1 && wordlist.Has(w.script, a.Operands[1].Text) { // flock FILE -c SCRIPT
		a = Split(args, w.valued)
		a.Operands = nil
	}
	command := a.Operands[min(w.skip, len(a.Operands)):]
	s.env = slices.Clip(s.env)
	for len(command) > 0 && !w.asScript {
		variable, value, isAssignment := strings.Cut(command[0].Text, "=")
		if isAssignment {
			s.env = append(s.env, Assignment{variable, command[0].withText(value)})
		} else if !wordlist.Has("- --", variable) {
			break
		}
		command = command[1:]
	}
	script := a.Values(w.script)
	if len(command)+len(script) == 0 || a.Has(w.inert) {
		return nil, false
	}
	for _, dir := range a.Values(w.chdir) {
		defer func(dir string) { r.dir = dir }(r.dir)
		r.dir = joinPath(r.dir, dir.Text)
	}
	if w.asScript || len(script) > 0 {
		return r.nested(r.join(append(script, command...), " "), s), true
	}
	if name == "xargs" {
		command = r.xargs(command, a, s.input)
	}
	return r.call(command, s), true
}

// shell reads the script of sh -c, of a here-document, or of a plain echo piped in.
func (r *reader) shell(args []Word, s scope) (out []*Command, unwrapped bool) {
	a := split(args, shellOptions, true)
	switch {
	case a.Has("-c") && len(a.Operands) > 0:
		for i, arg := range a.Operands[1:min(len(a.Operands), 11)] {
			name := string(rune('0' + i))
			r.vars[name] = arg
			defer delete(r.vars, name)
		}
		return r.nested(a.Operands[0], s), true
	case len(a.Operands) > 0 && !a.Has("-s"):
		return nil, false
	}
	if at := slices.IndexFunc(s.redirects, func(r Redirect) bool { return r.Kind == HereText }); at >= 0 {
		script := s.redirects[at].Target
		s.redirects = slices.Delete(slices.Clone(s.redirects), at, at+1)
		s.line++
		return r.nested(script, s), true
	}
	if len(s.input) == 1 && s.input[0].Name == "echo" {
		script := r.join(split(s.input[0].Args, "", true).Operands, " ")
		s.input = nil
		return r.nested(script, s), true
	}
	return nil, false
}

func (r *reader) nested(script Word, s scope) []*Command {
	defer func(dir string) { r.dir = dir }(r.dir)
	return r.script(script.code, s)
}

// started reads the commands that a package runner, or code in another language, starts.
func (r *reader) started(c *Command, s scope) (out []*Command) {
	args := c.Args
	runs := wordlist.Has("npx bunx pnpx uvx", c.Name)
	if wordlist.Has("npm pnpm yarn", c.Name) && wordlist.Has("exec dlx", c.Arg(0)) {
		runs, args = true, args[1:]
	}
	if command := split(args, "-p --package --from --with", true).Operands; runs && len(command) > 0 {
		return r.call(command, s)
	}
	s.redirects = nil
	for _, source := range c.code().inline {
		for _, argv := range readProgram(source.Text).commands() {
			if len(argv) == 1 {
				out = append(out, r.nested(literal(argv[0]), s)...)
			} else {
				out = append(out, r.call(literals(argv), s)...)
			}
		}
	}
	return out
}
