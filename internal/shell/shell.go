// Package shell reads shell scripts and argument lists without running them.
//
// [Parse] and [ParseArgv] give the simple commands that would run, with
// wrappers such as env, sudo, xargs and sh -c taken off. [Classify] says what
// those commands can do. Neither touches the machine, and neither fails: what
// cannot be understood is a command with [Command.Opaque] set.
package shell

import (
	"path"
	"slices"
	"strings"
)

// Limits. Text past one becomes a command that is [PastLimit].
const (
	MaxScriptSize = 512 << 10
	MaxNesting    = 200
	MaxCommands   = 10_000
)

// Doubt says why a command's effect cannot be read from its text.
type Doubt string

// The doubts.
const (
	Unparsed        Doubt = "it is not valid shell"
	PastLimit       Doubt = "it is too long or too deeply nested to read"
	ComputedProgram Doubt = "its program is chosen when it runs"
	ComputedCode    Doubt = "it runs code that another command produces"
	InlineCode      Doubt = "it runs code in another language"
)

// Word is one argument.
type Word struct {
	// Text has its quotes removed. Variables that the script set are replaced,
	// $HOME is "~", and other expansions stay as they were written.
	Text    string
	Dynamic bool       // Text holds an expansion
	Vars    []string   // the variables it uses that the script did not set
	From    []*Command // the commands whose output it holds: $(…), <(…), or a variable set from one

	code string // Text with a variable in place of each substitution, to be parsed again
}

// Assignment is a variable in a command's environment.
type Assignment struct {
	Name  string
	Value Word
}

// RedirectKind says which way a redirection goes.
type RedirectKind string

// The kinds of redirection. Copies of a descriptor, such as 2>&1, are left out.
const (
	ReadFile   RedirectKind = "<"
	WriteFile  RedirectKind = ">"
	AppendFile RedirectKind = ">>"
	HereText   RedirectKind = "<<" // Target is the text itself
)

// Redirect is one redirection, of the command or of a group that holds it.
type Redirect struct {
	Kind   RedirectKind
	Target Word
}

// Command is one simple command.
type Command struct {
	Name      string // the program in lower case, without folder or ".exe"; empty for a bare redirection
	Program   Word
	Args      []Word       // for git, from the subcommand on
	Env       []Assignment // set for it, or exported earlier in the script
	Redirects []Redirect
	Wrappers  []string   // what was taken off, outermost first
	GitConfig []string   // git's -c options, as "key=value"
	Dir       string     // where cd or -C moved it; empty for the starting folder
	Line      int        // from 1
	Input     []*Command // the commands piped into it
	Masked    bool       // its failure is ignored, as by "|| true"
	Opaque    Doubt      // empty when it is understood
}

// Script is commands in the order in which they start: each comes after those that feed it.
type Script []*Command

// Opaque returns the first command that is not understood, or nil.
func (s Script) Opaque() *Command {
	if i := slices.IndexFunc(s, func(c *Command) bool { return c.Opaque != "" }); i >= 0 {
		return s[i]
	}
	return nil
}

// Argv is the program and its arguments as text.
func (c *Command) Argv() []string { return append([]string{c.Program.Text}, texts(c.Args)...) }

// String is the command on one line, unquoted.
func (c *Command) String() string { return strings.Join(c.Argv(), " ") }

// Arg is the text of the argument at i, or empty.
func (c *Command) Arg(i int) string {
	if i < len(c.Args) {
		return c.Args[i].Text
	}
	return ""
}

// Words lists the program, the arguments and the targets of the redirections.
func (c *Command) Words() []Word {
	words := append([]Word{c.Program}, c.Args...)
	for _, r := range c.Redirects {
		words = append(words, r.Target)
	}
	return words
}

// Feeders lists the commands whose output reaches c directly, by a pipe or a substitution.
func (c *Command) Feeders() []*Command {
	feeders := slices.Clone(c.Input)
	for _, w := range c.Words() {
		feeders = append(feeders, w.From...)
	}
	return feeders
}

// Path is a file name as seen from the script's starting folder.
func (c *Command) Path(name string) string { return joinPath(c.Dir, name) }

func joinPath(dir, name string) string {
	if name == "" || strings.ContainsAny(name[:1], "/~$") || len(name) > 2 && name[1] == ':' {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

func texts(words []Word) []string {
	out := make([]string, len(words))
	for i, w := range words {
		out[i] = w.Text
	}
	return out
}

func literal(text string) Word { return Word{Text: text, code: text} }

func literals(texts []string) []Word {
	words := make([]Word, len(texts))
	for i, text := range texts {
		words[i] = literal(text)
	}
	return words
}

// withText keeps what is known of w's origin for a part of it.
func (w Word) withText(text string) Word {
	w.code = strings.TrimPrefix(w.code, strings.TrimSuffix(w.Text, text))
	w.Text = text
	return w
}

func programName(program string) string {
	name := strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:])
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}
