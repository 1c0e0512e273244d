package main

import (
	"context"
	"flag"
	"os/exec"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/agentsetup"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/render"
)

type agentsResult struct {
	Files    []agentsetup.File `json:"files"`
	Verified bool              `json:"verified"`
	Notes    []string          `json:"notes,omitempty"`
}

func agentsCommand() *cli.Command {
	var list string
	var verify, noToolHooks bool
	chooseAgents := func(fs *flag.FlagSet) {
		fs.StringVar(&list, "agents", "all", "all, or a comma-separated `LIST` of "+strings.Join(agentsetup.Names(), ", "))
	}
	return &cli.Command{Name: "agents", Summary: "Teach coding agents to use Ownproof", Sub: []*cli.Command{{
		Name: "install", Summary: "Write the agents' standing rule, skill and tool hooks into the work tree",
		Flags: func(fs *flag.FlagSet) {
			chooseAgents(fs)
			fs.BoolVar(&verify, "verify", false, "read everything back, and fail unless each agent would find it")
			fs.BoolVar(&noToolHooks, "no-tool-hooks", false, "write only the rule and the skill")
		},
		Run: func(ctx context.Context, _ *cli.Env, _ []string) (cli.Reply, error) {
			return setUpAgents(ctx, list, func(root string, agents []agentsetup.Agent) (r agentsResult, err error) {
				for i := range agents {
					agents[i].NoToolHook = noToolHooks
				}
				if r.Files, err = agentsetup.Install(root, agents); err == nil && verify {
					err = agentsetup.Verify(root, agents)
				}
				r.Verified, r.Notes = verify && err == nil, agentsetup.Notes(agents)
				if _, missing := exec.LookPath("ownproof"); missing != nil {
					r.Notes = append(r.Notes, "Put `ownproof` on the PATH: agents call it by that name.")
				}
				return r, err
			})
		},
	}, {
		Name: "uninstall", Summary: "Take out what `agents install` wrote, and nothing else", Flags: chooseAgents,
		Run: func(ctx context.Context, _ *cli.Env, _ []string) (cli.Reply, error) {
			return setUpAgents(ctx, list, func(root string, agents []agentsetup.Agent) (r agentsResult, err error) {
				r.Files, err = agentsetup.Uninstall(root, agents)
				return r, err
			})
		},
	}}}
}

func setUpAgents(ctx context.Context, list string, do func(root string, agents []agentsetup.Agent) (agentsResult, error)) (cli.Reply, error) {
	agents, err := agentsetup.Select(list)
	if err != nil {
		return cli.Reply{}, err
	}
	repo := git.Open(ctx, ".")
	defer repo.Close()
	root, err := repo.Root()
	if err != nil {
		return cli.Reply{}, err
	}
	result, err := do(root, agents)
	if err != nil && len(result.Files) == 0 {
		return cli.Reply{}, err
	}
	return cli.Say(checks.Pass, result, result.print), err
}

func (r agentsResult) print(p *render.Printer) {
	changed := false
	for _, file := range r.Files {
		changed = changed || file.Action != agentsetup.Unchanged
		p.Linef("%-9s %s  %s", string(file.Action), file.Path, render.Dim(strings.Join(file.Agents, ", ")))
	}
	if r.Verified {
		p.Linef("%s each agent finds the current set-up.", render.Green("Verified:"))
	}
	for _, note := range r.Notes {
		p.Linef("%s", note)
	}
	if changed {
		p.Linef("Commit these changes, and start a new agent session.")
	} else {
		p.Linef("Nothing had to change.")
	}
}
