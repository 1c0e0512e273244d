package main

import (
	"cmp"
	"context"
	"flag"

	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/gate"
)

// openGate returns the loader for the current repository. It starts no process.
func openGate(ctx context.Context, env *cli.Env) (*gate.Gate, error) {
	g := gate.Open(ctx, ".")
	env.AtExit(g.Repo.Close)
	g.ConfigFile = env.ConfigFile
	var err error
	if g.User, err = config.LoadUser(); err != nil {
		return nil, err
	}
	personal := g.User.Personal
	err = personal.ApplyEnv()
	applyOutput(env, personal.Output)
	return g, err
}

func openMachine(ctx context.Context, env *cli.Env) (*local.Machine, error) {
	g, err := openGate(ctx, env)
	if err != nil {
		return nil, err
	}
	return local.Open(ctx, g)
}

// loadCase opens the repository and loads one change.
func loadCase(ctx context.Context, env *cli.Env, request gate.Request) (*local.Machine, *gate.Case, error) {
	g, err := openGate(ctx, env)
	if err != nil {
		return nil, nil, err
	}
	go g.Repo.Layout() //nolint:errcheck // a head start; local.Open reports any error
	c, err := g.Load(request)
	if err != nil {
		return nil, nil, err
	}
	applyOutput(env, c.Rules.Config.Output)
	m, err := local.Open(ctx, g)
	return m, c, err
}

// applyOutput uses the settings wherever no flag was given.
func applyOutput(env *cli.Env, output config.Output) {
	env.SetColor(cmp.Or(env.Color, output.Color))
	env.Out.Verbose = env.Verbose || output.Verbose
	env.Err.Verbose = env.Out.Verbose
}

// rangeFlags declares --base and --head.
func rangeFlags(fs *flag.FlagSet, request *gate.Request) {
	baseFlag(fs, &request.Base)
	fs.StringVar(&request.Head, "head", "", "judge `REV` instead of HEAD")
}

func baseFlag(fs *flag.FlagSet, base *string) {
	fs.StringVar(base, "base", "", "compare with `REV` instead of the branch's target")
}
