package main

import (
	"context"
	"flag"
	"os"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/forge/cisetup"
	"github.com/ownproof/ownproof/hooks/setup"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/render"
)

func initCommand() *cli.Command {
	var ci cisetup.Options
	return &cli.Command{
		Name: "init", Summary: "Install the git hooks, and write the config and your key if there are none",
		Flags: func(fs *flag.FlagSet) {
			fs.StringVar((*string)(&ci.Forge), "ci", "", "also write the CI jobs for `FORGE`: github or gitlab")
			fs.StringVar(&ci.Tool, "tool", "", "the jobs build Ownproof from `GIT_URL@COMMIT`, or on GitHub from OWNER/REPO@COMMIT")
			fs.StringVar(&ci.Owner, "code-owner", "", "the `@USER` or team that reviews changes to the jobs; by default the remote's owner")
		},
		Run: func(ctx context.Context, env *cli.Env, _ []string) (cli.Reply, error) {
			wantsCI := ci != cisetup.Options{}
			if err := ci.Validate(); wantsCI && err != nil {
				return cli.Reply{}, err
			}
			m, err := openMachine(ctx, env)
			if err != nil {
				return cli.Reply{}, err
			}
			binary, err := os.Executable()
			if err != nil {
				return cli.Reply{}, err
			}
			done, err := setup.Init(ctx, m, binary)
			if err == nil && wantsCI {
				err = done.AddCI(m, ci)
			}
			if err != nil {
				return cli.Reply{}, err
			}
			return cli.Say(checks.Pass, done, func(p *render.Printer) { printInit(p, done) }), nil
		},
	}
}

func printInit(p *render.Printer, done *setup.Done) {
	p.Linef("%s", render.Green("Ownproof is set up."))
	p.Row("hooks", "pre-commit, pre-merge-commit and pre-push; hooks that were there still run")
	if len(done.Written) > 0 {
		p.Row("wrote", strings.Join(done.Written, ", "))
	}
	for _, suite := range done.Suites {
		command := strings.TrimSpace(suite.Command)
		if strings.Contains(command, "\n") {
			command = "runs the script in " + config.Path
		}
		p.Row("suite", suite.Name+": "+command)
	}
	if len(done.Suites) == 0 {
		p.Row("suites", "none found; add a [[tests.suites]] table to "+config.Path)
	}
	if done.Enrolled != "" {
		p.Row("signer", done.Enrolled+", with key "+done.Key)
	} else {
		p.Row("signer", "your key is not enrolled, so your evidence needs a maintainer's approval")
	}
	for _, note := range done.Hooks.Notes {
		p.Row("note", note)
	}
	p.Next(done.Next...)
}

func uninstallCommand() *cli.Command {
	return &cli.Command{
		Name: "uninstall", Summary: "Remove the git hooks, and put back what was there",
		Run: func(ctx context.Context, _ *cli.Env, _ []string) (cli.Reply, error) {
			// Not through the gate: broken settings must not keep anyone from leaving.
			undone, err := setup.Uninstall(ctx, ".")
			if err != nil {
				return cli.Reply{}, err
			}
			return cli.Say(checks.Pass, undone, func(p *render.Printer) {
				p.Linef("Ownproof's git hooks are removed.")
				for _, path := range undone.Removed {
					p.Row("removed", path)
				}
				for _, path := range undone.Kept {
					p.Row("kept", path)
				}
			}), nil
		},
	}
}
