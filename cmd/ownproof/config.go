package main

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/engine"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/folder"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/render"
)

func configCommand() *cli.Command {
	return &cli.Command{
		Name: "config", Summary: "Validate the settings, or show those in force",
		Sub: []*cli.Command{
			{Name: "validate", Args: "[FILE]", MaxArgs: 1, Summary: "Check the work tree's config, signers and policy, or one file", Run: validateConfig},
			{Name: "show", Summary: "Print the settings that judge this branch", Run: showConfig},
		},
	}
}

func validateConfig(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
	g, err := openGate(ctx, env)
	if err != nil {
		return cli.Reply{}, err
	}
	body := struct {
		Valid []string `json:"valid"`
	}{Valid: []string{}}
	if file := cli.Arg(args, 0, env.ConfigFile); file != "" {
		body.Valid, err = []string{file}, validateFile(file)
	} else {
		body.Valid, err = validateWorkTree(g)
	}
	if err != nil {
		return cli.Reply{}, err
	}
	return cli.Say(checks.Pass, body, func(p *render.Printer) {
		for _, path := range body.Valid {
			p.Linef("%s %s", render.Green("valid"), path)
		}
		if len(body.Valid) == 0 {
			p.Linef("There is no %s, so the defaults apply.", config.Path)
		}
	}), nil
}

func validateFile(file string) error {
	data, err := config.ReadFile("", file)
	switch {
	case err != nil || data == nil:
		return checks.Failf(checks.Invalid, "name a file that exists", "cannot read %s", file)
	case filepath.Base(file) == filepath.Base(config.SignersPath):
		_, err = config.ParseSigners(file, data)
	default:
		_, err = config.Parse(file, data, config.DefaultPersonal())
	}
	return err
}

func validateWorkTree(g *gate.Gate) (valid []string, err error) {
	root, err := g.Repo.RootOrDir()
	if err != nil {
		return nil, err
	}
	tree, err := folder.Open(root)
	if err != nil {
		return nil, err
	}
	files, err := tree.List(engine.RulesDir)
	if err != nil {
		return nil, err
	}
	if gitleaks, err := tree.Find(engine.GitleaksPath); err != nil {
		return nil, err
	} else if gitleaks.Exists() {
		files = append(files, gitleaks)
	}
	valid = []string{}
	for _, e := range files {
		valid, err = append(valid, e.Path), errors.Join(err, g.ValidateFile(tree, e))
	}
	return valid, err
}

func showConfig(ctx context.Context, env *cli.Env, _ []string) (cli.Reply, error) {
	g, err := openGate(ctx, env)
	if err != nil {
		return cli.Reply{}, err
	}
	target, err := g.NamedTarget(gate.Request{}, git.Commit{})
	if err != nil {
		return cli.Reply{}, err
	}
	rules, err := g.Rules()
	if err != nil {
		return cli.Reply{}, err
	}
	if env.Color != "" {
		rules.Config.Output.Color = env.Color
	}
	rules.Config.Output.Verbose = rules.Config.Output.Verbose || env.Verbose
	body := struct {
		Source       string        `json:"source"`
		PolicyDigest checks.Digest `json:"policy_digest"`
		Config       config.Config `json:"config"`
		User         config.User   `json:"user"`
	}{config.Path + " on " + target.Name, rules.Digest(), rules.Config, g.User}
	if env.ConfigFile != "" {
		body.Source = env.ConfigFile
	} else if !rules.Adopted {
		body.Source = "the defaults, because " + target.Name + " has no .ownproof folder"
	}
	settings, err := toml.Marshal(body.Config)
	return cli.Say(checks.Pass, body, func(p *render.Printer) {
		p.Linef("# From %s.", body.Source)
		p.Block("", string(settings))
	}), err
}
