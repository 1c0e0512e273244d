package main

import (
	"context"
	"flag"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/quiz"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/ledger/bundle"
)

type passkeyResult struct {
	Name    string         `json:"name"`
	Passkey checks.Passkey `json:"passkey"`
}

func signerPasskeyCommand() *cli.Command {
	var venue quiz.Venue
	return &cli.Command{
		Name: "passkey", Args: "[NAME]", MaxArgs: 1, Summary: "Enrol a passkey, which shows that a person was present",
		Help: "NAME is an enrolled person; by default, the one who holds your signing key. Once the passkey is on the\n" +
			"default branch, their quizzes and approvals count only when they confirm them with it.",
		Flags: func(fs *flag.FlagSet) { pageFlags(fs, &venue) },
		Run: func(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
			m, err := openMachine(ctx, env)
			if err != nil {
				return cli.Reply{}, err
			}
			root, err := m.Repo.Root()
			if err != nil {
				return cli.Reply{}, err
			}
			person, err := enrolledPerson(root, cli.Arg(args, 0, ""), m.Signer)
			if err != nil {
				return cli.Reply{}, err
			}
			result := passkeyResult{Name: person.Name}
			venue.Out = env.Err
			err = quiz.Enrol(ctx, venue, person.Name, person.Passkeys, func(key checks.Passkey) error {
				result.Passkey = key
				// The file is read again: the person may have taken minutes.
				return config.EditSigners(root, func(signers *config.Signers) error {
					person := signers.Named(result.Name)
					if person == nil {
						return notEnrolled(result.Name)
					}
					person.Passkeys = append(person.Passkeys, key)
					return nil
				})
			})
			if err != nil {
				return cli.Reply{}, err
			}
			return cli.Say(checks.Pass, result, func(p *render.Printer) {
				p.Linef("Added a passkey for %s to %s. It takes effect once that is merged.", result.Name, config.SignersPath)
			}), nil
		},
	}
}

// enrolledPerson finds someone in the work tree's signers file: by name, or else by this user's key.
func enrolledPerson(root, name string, own func() (bundle.Signer, error)) (*config.Person, error) {
	signers := &config.Signers{}
	data, err := config.ReadFile(root, config.SignersPath)
	if data != nil {
		signers, err = config.ParseSigners(config.SignersPath, data)
	}
	if err != nil {
		return nil, err
	}
	person := signers.Named(name)
	if name == "" {
		signer, err := own()
		if err != nil {
			return nil, err
		}
		person, name = signers.Holder(signer.Identity()), "your signing key"
	}
	if person == nil {
		return nil, notEnrolled(name)
	}
	return person, nil
}

func notEnrolled(who string) error {
	return checks.Failf(checks.Invalid, "run `ownproof init` or `ownproof signer add` first", "%s is not in %s", who, config.SignersPath)
}
