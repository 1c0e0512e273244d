package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ownproof/ownproof/internal/wordlist"
)

// Parser reads commands. The zero Parser is ready to use.
type Parser struct {
	// GitAlias, if set, returns what a git subcommand that is not built in stands for, or "".
	GitAlias func(name string) string
	// Output, if set, returns the path that a substituted command would print, or "".
	Output func(c *Command) string
	// Unfold also lists each turn of a short loop, and the commands that a package
	// runner or another language's code starts. One piece of text can then give several commands.
	Unfold bool
}

// Parse reads a script as bash would, or failing that as zsh would.
func Parse(script string) Script { return Parser{}.Parse(script) }

// ParseArgv reads a program and its arguments, which no shell has seen.
func ParseArgv(argv []string) Script { return Parser{}.ParseArgv(argv) }

// Parse is the package's [Parse] with p's settings.
func (p Parser) Parse(script string) Script {
	r := p.reader()
	r.script(script, scope{line: 1})
	return r.finish()
}

// ParseArgv is the package's [ParseArgv] with p's settings.
func (p Parser) ParseArgv(argv []string) Script {
	r := p.reader()
	if len(argv) > 0 {
		r.call(literals(argv), scope{line: 1})
	}
	return r.finish()
}

func (r *reader) spent() bool { return r.budget < 0 || len(r.commands) > MaxCommands }

func (r *reader) finish() Script {
	if r.spent() {
		r.emit(nil, scope{line: 1}, PastLimit)
	}
	return r.commands
}

func (p Parser) reader() *reader {
	return &reader{Parser: p, vars: map[string]Word{}, budget: 4 * MaxScriptSize}
}

// reader walks a script in order. It follows every branch, and takes the last assignment that it saw.
type reader struct {
	Parser
	commands Script
	vars     map[string]Word
	exported []Assignment
	dir      string
	turns    int // of loops, that were read one by one
	budget   int // bytes that may still be parsed or expanded, nested scripts included
}

// scope is what a command inherits from the constructs around it.
type scope struct {
	line      int // of the script's first line, then of the command
	depth     int
	input     []*Command
	redirects []Redirect
	env       []Assignment
	wrappers  []string
	masked    bool
}

func (r *reader) emit(words []Word, s scope, doubt Doubt) *Command {
	c := &Command{
		Env: concat(r.exported, s.env), Redirects: s.redirects, Wrappers: s.wrappers,
		Dir: r.dir, Line: s.line, Input: s.input, Masked: s.masked, Opaque: doubt,
	}
	if len(words) > 0 {
		c.Name, c.Program, c.Args = programName(words[0].Text), words[0], words[1:]
	}
	r.commands = append(r.commands, c)
	r.budget -= len(c.Env) + len(c.Redirects) + len(c.Input) + len(c.Dir) // these are shared, and read again for each command
	return c
}

func concat[T any](a, b []T) []T {
	if len(b) == 0 {
		return a
	}
	return slices.Concat(a, b)
}

// script, like the methods below, returns the commands that write to the standard output.
func (r *reader) script(source string, s scope) []*Command {
	if r.budget -= len(source); r.spent() {
		return nil
	}
	if len(source) > MaxScriptSize || s.depth > MaxNesting || tooNested(source) {
		return []*Command{r.emit(nil, s, PastLimit)}
	}
	for _, language := range []syntax.LangVariant{syntax.LangBash, syntax.LangZsh} {
		if file, err := syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(source), ""); err == nil {
			return r.stmts(file.Stmts, s)
		}
		if strings.Contains(source, " (Get-") { // PowerShell's substitution needs no dollar
			return r.script(strings.ReplaceAll(source, " (Get-", " $(Get-"), s)
		}
	}
	// A shell runs what comes before a syntax error, so read each line that makes sense alone.
	lines := strings.Split(strings.TrimRight(source, "\r\n"), "\n")
	if len(lines) == 1 {
		return r.fragments(source, s)
	}
	var out []*Command
	for _, line := range lines {
		out = append(out, r.script(line, s)...)
		s.line++
	}
	if Script(out).Opaque() == nil && !r.spent() {
		s.line -= len(lines)
		r.emit(nil, s, Unparsed)
	}
	return out
}

// fragments reads what lies between the operators of a line in some other shell's syntax.
func (r *reader) fragments(line string, s scope) (out []*Command) {
	first := len(r.commands)
	for fragment := range strings.FieldsFuncSeq(line, func(c rune) bool { return strings.ContainsRune(";|&{}()", c) }) {
		if words := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(fragment)); len(words) > 0 {
			out = append(out, r.call(literals(words), s)...)
		}
	}
	if len(r.commands) == first {
		out = append(out, r.emit(nil, s, ""))
	}
	for _, c := range r.commands[first:] {
		c.Opaque = cmp.Or(c.Opaque, Unparsed)
	}
	return out
}

// tooNested keeps the parser, which recurses, from text that only opens brackets.
func tooNested(source string) bool {
	depth := 0
	for i := range len(source) {
		switch source[i] {
		case '(', '{':
			if depth++; depth > 5*MaxNesting {
				return true
			}
		case ')', '}':
			depth = max(depth-1, 0)
		}
	}
	return false
}

func (r *reader) stmts(stmts []*syntax.Stmt, s scope) []*Command {
	var out []*Command
	for _, stmt := range stmts {
		out = append(out, r.stmt(stmt, s)...)
	}
	return out
}

// subshell keeps a cd inside from reaching later commands.
func (r *reader) subshell(stmts []*syntax.Stmt, s scope) []*Command {
	defer func(dir string) { r.dir = dir }(r.dir)
	return r.stmts(stmts, s)
}

func (r *reader) stmt(stmt *syntax.Stmt, s scope) []*Command {
	if r.spent() {
		return nil
	}
	at := s
	at.line += int(stmt.Pos().Line()) - 1
	if _, chain := stmt.Cmd.(*syntax.BinaryCmd); !chain { // a && b && c nests only in the syntax tree
		s.depth++
	}
	if s.depth > MaxNesting {
		return []*Command{r.emit(nil, at, PastLimit)}
	}
	s.redirects = concat(s.redirects, r.redirects(stmt.Redirs, s))
	at.redirects, at.depth = s.redirects, s.depth
	switch cmd := stmt.Cmd.(type) {
	case nil:
		return []*Command{r.emit(nil, at, "")}
	case *syntax.CallExpr:
		return r.callExpr(cmd, s, at)
	case *syntax.DeclClause:
		return r.declare(cmd, s, at)
	case *syntax.BinaryCmd:
		return r.binary(cmd, s)
	case *syntax.Subshell:
		return r.subshell(cmd.Stmts, s)
	case *syntax.ForClause:
		if loop, ok := cmd.Loop.(*syntax.WordIter); ok {
			return r.loop(loop.Name.Value, r.words(loop.Items, s), cmd.Do, s)
		}
	}
	return r.within(stmt.Cmd, s)
}

func (r *reader) loop(variable string, items []Word, body []*syntax.Stmt, s scope) (out []*Command) {
	const mostTurns, mostCommands = 8, 200
	for r.Unfold && len(items) > 1 && len(items) <= mostTurns && len(r.commands) < mostCommands && r.turns < mostCommands {
		r.turns++
		r.vars[variable], items = items[0], items[1:]
		out = append(out, r.subshell(body, s)...)
	}
	r.vars[variable] = oneOf(variable, items)
	return append(out, r.stmts(body, s)...)
}

// within reads the statements and substitutions anywhere inside node.
func (r *reader) within(node syntax.Node, s scope) (out []*Command) {
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			out = append(out, r.stmt(n, s)...)
		case *syntax.Word:
			r.word(n, s)
		default:
			return true
		}
		return false
	})
	return out
}

func (r *reader) binary(cmd *syntax.BinaryCmd, s scope) []*Command {
	left := s
	left.masked = s.masked || cmd.Op == syntax.OrStmt && succeeds(cmd.Y)
	if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
		s.input = r.stmt(cmd.X, left)
		return r.stmt(cmd.Y, s)
	}
	return append(r.stmt(cmd.X, left), r.stmt(cmd.Y, s)...)
}

// succeeds reports whether stmt always ends with status 0.
func succeeds(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.Block:
		return len(cmd.Stmts) > 0 && succeeds(cmd.Stmts[len(cmd.Stmts)-1])
	case *syntax.CallExpr:
		if len(cmd.Args) == 0 || stmt.Negated {
			return false
		}
		name := programName(cmd.Args[0].Lit())
		return wordlist.Has("true : echo printf", name) || name == "exit" && len(cmd.Args) == 2 && cmd.Args[1].Lit() == "0"
	}
	return false
}

func (r *reader) redirects(redirs []*syntax.Redirect, s scope) (out []Redirect) {
	for _, redir := range redirs {
		redirect := Redirect{Kind: WriteFile, Target: r.word(redir.Word, s)}
		switch redir.Op {
		case syntax.RdrIn:
			redirect.Kind = ReadFile
		case syntax.AppOut, syntax.AppAll:
			redirect.Kind = AppendFile
		case syntax.WordHdoc:
			redirect.Kind = HereText
		case syntax.Hdoc, syntax.DashHdoc:
			redirect = Redirect{Kind: HereText, Target: r.hereDocument(redir, s)}
		case syntax.DplIn, syntax.DplOut:
			if strings.Trim(redirect.Target.Text, "0123456789-") == "" {
				continue
			}
		}
		out = append(out, redirect)
	}
	return out
}

func (r *reader) assignments(assigns []*syntax.Assign, s scope) (out []Assignment) {
	for _, assign := range assigns {
		if assign.Name == nil || assign.Array != nil || assign.Index != nil {
			r.within(assign, s)
			continue
		}
		name := assign.Name.Value
		value := r.word(assign.Value, s)
		if assign.Naked || assign.Append {
			value = r.join([]Word{r.variable(name, "$"+name), value}, "")
		}
		out = append(out, Assignment{name, value})
	}
	return out
}

func (r *reader) callExpr(call *syntax.CallExpr, s, at scope) []*Command {
	env := r.assignments(call.Assigns, s)
	if words := r.words(call.Args, s); len(words) > 0 {
		at.env = concat(at.env, env)
		return r.call(words, at)
	}
	for _, a := range env {
		r.vars[a.Name] = a.Value
	}
	if len(at.redirects) > 0 {
		r.emit(nil, at, "")
	}
	return nil
}

func (r *reader) declare(decl *syntax.DeclClause, s, at scope) []*Command {
	words := []Word{literal(decl.Variant.Value)}
	for _, a := range r.assignments(decl.Args, s) {
		r.vars[a.Name] = a.Value
		words = append(words, literal(a.Name))
		if decl.Variant.Value == "export" && len(r.exported) < MaxNesting {
			r.exported = append(slices.Clip(r.exported), a)
		}
	}
	return []*Command{r.emit(words, at, "")}
}
