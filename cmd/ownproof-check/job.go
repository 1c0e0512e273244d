package main

import (
	"context"
	"os"

	"github.com/ownproof/ownproof/forge"
	"github.com/ownproof/ownproof/forge/github"
	"github.com/ownproof/ownproof/forge/gitlab"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/gate"
	"github.com/ownproof/ownproof/ledger/bundle/keyless"
)

// openGate returns the loader for the current repository, with no personal settings.
func openGate(ctx context.Context, env *cli.Env) *gate.Gate {
	g := gate.Open(ctx, ".")
	env.AtExit(g.Repo.Close)
	g.ConfigFile, g.Keyless, g.Ask = env.ConfigFile, keyless.Sigstore{}, gate.AskAlways
	return g
}

// job is this process's place in CI. Its host is nil anywhere else.
type job struct {
	host forge.Host
	// unnamed says why the environment does not tell which change to check.
	unnamed error
}

func detectJob(env *cli.Env) job {
	switch {
	case os.Getenv("GITHUB_ACTIONS") == "true":
		return newJob(github.New(os.Getenv, env.ChildOutput()))
	case os.Getenv("GITLAB_CI") == "true":
		return newJob(gitlab.New(os.Getenv))
	}
	return job{}
}

// newJob keeps a nil host from becoming an interface that is not nil.
func newJob[Host interface {
	*github.Host | *gitlab.Host
	forge.Host
}](host Host, err error) job {
	if host == nil {
		return job{unnamed: err}
	}
	return job{host, err}
}

// prepare fetches the change. Only a job that will push gives git its writing login.
func (j job) prepare(ctx context.Context, env *cli.Env, base, head string, willPush bool) (*forge.Checkout, error) {
	if j.unnamed != nil && base == "" {
		return nil, j.unnamed
	}
	if j.host != nil {
		facts := j.host.Job()
		login := facts.ReadLogin
		if willPush {
			login = facts.WriteLogin
		}
		if err := forge.Authorize(facts.Server, login); err != nil {
			return nil, err
		}
	}
	return forge.Prepare(openGate(ctx, env), j.host, base, head)
}

// setOutput sets an output of the step, where the forge has such a thing.
func (j job) setOutput(name, value string) error {
	if host, ok := j.host.(*github.Host); ok {
		return host.SetOutput(name, value)
	}
	return nil
}
