package main

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/render"
)

// completionScript asks the program for candidates, so it never goes out of date.
func completionScript(shell string) string {
	switch shell {
	case "bash":
		return `_ownproof() {
  COMPREPLY=($(compgen -W "$(ownproof completion --words -- "${COMP_WORDS[@]:1:COMP_CWORD-1}")" -- "${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _ownproof ownproof`
	case "zsh":
		return `#compdef ownproof
_ownproof() {
  compadd -- ${(f)"$(ownproof completion --words -- "${(@)words[2,CURRENT-1]}")"} || _files
}
compdef _ownproof ownproof`
	case "fish":
		return `complete -c ownproof -a '(ownproof completion --words -- (commandline -opc)[2..-1])'`
	case "powershell":
		return `Register-ArgumentCompleter -Native -CommandName ownproof -ScriptBlock {
  param($word, $ast)
  $before = @($ast.CommandElements | Select-Object -Skip 1 | ForEach-Object { "$_" } | Where-Object { $_ -ne $word })
  ownproof completion --words '--' @before | Where-Object { $_.StartsWith($word) }
}`
	}
	return ""
}

func completionCommand() *cli.Command {
	var words bool
	return &cli.Command{
		Name: "completion", Args: "SHELL", MaxArgs: cli.Many, Summary: "Print the completion script for bash, zsh, fish or powershell",
		Help: "For example, add this to ~/.bashrc:  source <(ownproof completion bash)",
		Flags: func(fs *flag.FlagSet) {
			fs.BoolVar(&words, "words", false, "list what can follow the arguments; the scripts call this")
		},
		Run: func(_ context.Context, _ *cli.Env, args []string) (cli.Reply, error) {
			if words {
				_, err := fmt.Println(strings.Join(candidates(rootCommand(), args), "\n"))
				return cli.Exit(0), err
			}
			body := struct {
				Script string `json:"script"`
			}{completionScript(strings.Join(args, " "))}
			if body.Script == "" {
				return cli.Reply{}, cli.Usagef("completion needs one of bash, zsh, fish or powershell")
			}
			return cli.Say(checks.Pass, body, func(p *render.Printer) { p.Block("", body.Script) }), nil
		},
	}
}

func candidates(command *cli.Command, typed []string) (words []string) {
	for _, word := range typed {
		if i := slices.IndexFunc(command.Sub, func(c *cli.Command) bool { return c.Name == word }); i >= 0 {
			command = command.Sub[i]
		}
	}
	for _, sub := range command.Sub {
		words = append(words, sub.Name)
	}
	add := func(f *flag.Flag) { words = append(words, cli.FlagName(f)) }
	command.FlagSet().VisitAll(add)
	cli.CommonFlags().VisitAll(add)
	return words
}
