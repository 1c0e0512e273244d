package main

import (
	"cmp"
	"context"
	"flag"
	"os"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/local"
	"github.com/ownproof/ownproof/hooks/setup"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/config"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/ledger/bundle"
)

func signerCommand() *cli.Command {
	return &cli.Command{
		Name: "signer", Summary: "Enrol or revoke the people whose signatures count",
		Sub: []*cli.Command{signerAddCommand(), signerPasskeyCommand(), signerRemoveCommand()},
	}
}

// editSigners applies edit to the work tree's signers file.
func editSigners(ctx context.Context, env *cli.Env, edit func(*local.Machine, *config.Signers) error) error {
	m, err := openMachine(ctx, env)
	if err != nil {
		return err
	}
	root, err := m.Repo.Root()
	if err != nil {
		return err
	}
	return config.EditSigners(root, func(signers *config.Signers) error { return edit(m, signers) })
}

const signersNext = "commit " + config.SignersPath + "; it takes effect once a maintainer has approved and merged it"

// enrolment is the flags of `signer add`.
type enrolment struct {
	given     config.Person
	role, key string
	identity  config.Identity
}

func signerAddCommand() *cli.Command {
	var e enrolment
	return &cli.Command{
		Name: "add", Args: "[NAME]", MaxArgs: 1, Summary: "Enrol yourself, or someone else's key or Sigstore identity",
		Help: "With no --key or --identity it enrols your own signing key, under your git name unless NAME is given.",
		Flags: func(fs *flag.FlagSet) {
			fs.StringVar(&e.role, "role", "", "`contributor` (the default) or maintainer")
			fs.StringVar(&e.key, "key", "", "an SSH public `KEY`: the line itself, or its file")
			fs.StringVar(&e.identity.Subject, "identity", "", "the `EMAIL` of a Sigstore login")
			fs.StringVar(&e.identity.Issuer, "issuer", "", "the `URL` of that login's provider")
			fs.StringVar(&e.given.Email, "email", "", "the `ADDRESS` in their commits")
			fs.StringVar(&e.given.GitHub, "github", "", "their GitHub `LOGIN`, for reviews")
			fs.StringVar(&e.given.GitLab, "gitlab", "", "their GitLab `LOGIN`, for reviews")
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
			e.given.Name = cli.Arg(args, 0, "")
			var body struct {
				Signer config.Person `json:"signer"`
			}
			err := editSigners(ctx, env, func(m *local.Machine, signers *config.Signers) (err error) {
				body.Signer, err = e.apply(m, signers)
				return err
			})
			if err != nil {
				return cli.Reply{}, err
			}
			return cli.Say(checks.Pass, body, func(p *render.Printer) {
				person := body.Signer
				p.Linef("Enrolled %s as a %s, with %s.", person.Name, person.Role, text.Count(len(person.Keys)+len(person.Identities), "key"))
				p.Next(signersNext)
			}), nil
		},
	}
}

func (e *enrolment) apply(m *local.Machine, signers *config.Signers) (config.Person, error) {
	key, err := e.publicKey(m, signers)
	if err != nil {
		return config.Person{}, err
	}
	if signers.Revocation(key) != nil {
		return config.Person{}, checks.Failf(checks.Invalid, "enrol a new key", "%s is revoked", key)
	}
	if e.given.Name == "" {
		return config.Person{}, cli.Usagef("say whose key this is: ownproof signer add NAME --key KEY")
	}
	if signers.Named(e.given.Name) == nil {
		role := checks.Contributor
		if len(signers.People) == 0 {
			role = checks.Maintainer
		}
		signers.People = append(signers.People, config.Person{Name: e.given.Name, Role: role})
	}
	person := signers.Named(e.given.Name)
	person.Role, person.Email = cmp.Or(checks.Role(e.role), person.Role), cmp.Or(e.given.Email, person.Email)
	person.GitHub, person.GitLab = cmp.Or(e.given.GitHub, person.GitHub), cmp.Or(e.given.GitLab, person.GitLab)
	if key.PublicKey != "" && !slices.Contains(person.Fingerprints(), key.Fingerprint) {
		person.Keys = append(person.Keys, key.PublicKey)
	}
	if e.identity != (config.Identity{}) && !slices.Contains(person.Identities, e.identity) {
		person.Identities = append(person.Identities, e.identity)
	}
	return *person, nil
}

// publicKey returns the key to enrol, if any. For this user's own, it also fills in their name and address.
func (e *enrolment) publicKey(m *local.Machine, signers *config.Signers) (bundle.Identity, error) {
	if line := e.key; line != "" {
		if data, err := os.ReadFile(line); err == nil {
			line = string(text.Decode(data))
		}
		key, err := bundle.ParseKey(strings.TrimSpace(line))
		if err != nil {
			return key, checks.Failf(checks.Invalid, "give --key a public key line or a .pub file", "--key: %w", err)
		}
		return key, nil
	}
	self, err := setup.Self(m.Repo)
	// Changing someone's role or login must not hand them this user's key.
	if other := e.given.Name != self.Name && signers.Named(e.given.Name) != nil; err != nil || other || e.identity != (config.Identity{}) {
		return bundle.Identity{}, err
	}
	signer, err := m.Signer()
	if err != nil {
		return bundle.Identity{}, err
	}
	if holder := signers.Holder(signer.Identity()); holder != nil {
		self.Name = holder.Name
	}
	e.given.Name, e.given.Email = cmp.Or(e.given.Name, self.Name), cmp.Or(e.given.Email, self.Email)
	return signer.Identity(), nil
}

func signerRemoveCommand() *cli.Command {
	var compromised bool
	return &cli.Command{
		Name: "remove", Args: "NAME|FINGERPRINT", MinArgs: 1, Summary: "Revoke a person, or one of their keys",
		Flags: func(fs *flag.FlagSet) {
			fs.BoolVar(&compromised, "compromised", false, "also put in doubt what the keys signed before")
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
			var body struct {
				Revoked []config.Revocation `json:"revoked"`
			}
			err := editSigners(ctx, env, func(_ *local.Machine, signers *config.Signers) error {
				var found bool
				if body.Revoked, found = signers.Revoke(args[0], compromised); !found {
					return checks.Failf(checks.Invalid, "give a name or a key's SHA256: fingerprint from "+config.SignersPath, "%q is not enrolled", args[0])
				}
				return nil
			})
			if err != nil {
				return cli.Reply{}, err
			}
			return cli.Say(checks.Pass, body, func(p *render.Printer) {
				p.Linef("Removed %s, and revoked %s.", args[0], text.Count(len(body.Revoked), "key"))
				p.Next(signersNext)
			}), nil
		},
	}
}
