package shell

import (
	"strings"

	"github.com/ownproof/ownproof/internal/wordlist"
)

// interpreter is a program that runs code from a file, an option or its standard input.
type interpreter struct {
	names  string
	inline string // options whose value is code
	module string // options that name code which is already installed
	valued string // other options that take a value
}

var interpreters = []interpreter{
	{names: shells + " source .", valued: shellOptions},
	{names: "python pypy py", inline: "-c", module: "-m", valued: "-W -X"},
	{names: "node nodejs bun deno", inline: "-e --eval -p --print", valued: "-r --require --import"},
	{names: "ruby perl lua osascript rscript", inline: "-e -E", valued: "-I -M -r"},
	{names: "php", inline: "-r", valued: "-d"},
	{names: "powershell pwsh iex invoke-expression", inline: "-EncodedCommand -enc"},
}

// code is where an interpreter gets its program.
type code struct {
	inline []Word
	file   string
	from   []*Command
}

func (c *Command) code() code {
	name := strings.TrimRight(c.Name, "0123456789.") // python3.12
	if name == "" {
		name = c.Name
	}
	for _, in := range interpreters {
		if !wordlist.Has(in.names, name) {
			continue
		}
		a := split(c.Args, in.inline+" "+in.module+" "+in.valued, true)
		source := code{inline: a.Values(in.inline)}
		switch {
		case a.Has(in.module):
		case len(source.inline) > 0:
			if w := source.inline[0]; strings.HasPrefix(w.Text, "$(") {
				source.from = w.From
			}
		case len(a.Operands) > 0 && !wordlist.Has("- /dev/stdin", a.Operand(0)) && (!a.Has("-s") || !wordlist.Has(shells, name)):
			source.file = c.Path(a.Operand(0))
			if strings.HasPrefix(a.Operand(0), "<(") {
				source.from = a.Operands[0].From
			}
		default:
			source.from = c.Input
			for _, r := range c.Redirects {
				switch r.Kind {
				case HereText:
					source.inline = append(source.inline, r.Target)
				case ReadFile:
					source.file, source.from = c.Path(r.Target.Text), concat(source.from, r.Target.From)
				}
			}
		}
		return source
	}
	if c.Opaque == ComputedProgram {
		return code{from: c.Program.From}
	}
	if strings.Contains(c.Program.Text, "/") {
		return code{file: c.Path(c.Program.Text)}
	}
	return code{}
}

// RemoteRun is downloaded code that a script runs.
type RemoteRun struct {
	Download *Command
	Runner   *Command
	URL      string
	Direct   bool // through a pipe or a substitution, and not by way of a file
}

// RemoteRuns finds each download that is run as code: curl … | sh, sh -c "$(curl …)",
// bash <(curl …), or a file that is fetched and then run.
func (s Script) RemoteRuns() []RemoteRun {
	var runs []RemoteRun
	carries := map[*Command]RemoteRun{} // commands whose output holds a download
	saved := map[string]RemoteRun{}
	for _, c := range s {
		source := c.code()
		run, found := saved[source.file]
		for _, feeder := range source.from {
			if download, ok := carries[feeder]; ok {
				run, found = download, true
				run.Direct = true
			}
		}
		if found {
			run.Runner = c
			runs = append(runs, run)
			continue
		}
		for _, feeder := range c.Feeders() {
			if download, ok := carries[feeder]; ok {
				carries[c] = download
			}
		}
		if url := c.DownloadURL(); url != "" {
			carries[c] = RemoteRun{Download: c, URL: url}
		}
		if download, ok := carries[c]; ok {
			for _, file := range c.writtenFiles() {
				saved[file] = download
			}
		}
	}
	return runs
}
