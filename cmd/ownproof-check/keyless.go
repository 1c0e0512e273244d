package main

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"os"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/ledger/bundle"
	"github.com/ownproof/ownproof/ledger/bundle/keyless"
)

func keylessCommand() *cli.Command {
	return &cli.Command{
		Name: "keyless", Summary: "Pin a Sigstore trusted root, or verify any Sigstore bundle",
		Sub: []*cli.Command{keylessRootCommand(), keylessVerifyCommand(), {
			Name: "serve", Summary: "Sign or verify one bundle for ownproof, which calls this itself",
			Run: func(ctx context.Context, _ *cli.Env, _ []string) (cli.Reply, error) {
				return cli.Exit(0), bundle.Serve(ctx, keyless.Sigstore{}, os.Stdin, os.Stdout)
			},
		}},
	}
}

// readFiles reads each path that is given into its place.
func readFiles(into map[*[]byte]string) (err error) {
	for place, path := range into {
		if path == "" {
			continue
		}
		if *place, err = os.ReadFile(path); err != nil {
			return checks.Failf(checks.Invalid, "give a file that exists", "%w", err)
		}
	}
	return nil
}

func keylessRootCommand() *cli.Command {
	var mirror keyless.Mirror
	var initial string
	return &cli.Command{
		Name: "root", Summary: "Download a Sigstore trusted root and print it, to keep as " + bundle.TrustedRootPath,
		Flags: func(fs *flag.FlagSet) {
			fs.StringVar(&mirror.URL, "mirror", "", "a private instance's TUF repository at `URL`, instead of the public one")
			fs.StringVar(&initial, "tuf-root", "", "that repository's root.json, in `FILE`")
		},
		Run: func(ctx context.Context, env *cli.Env, _ []string) (cli.Reply, error) {
			if (mirror.URL == "") != (initial == "") {
				return cli.Reply{}, cli.Usagef("--mirror and --tuf-root go together")
			}
			if err := readFiles(map[*[]byte]string{&mirror.Root: initial}); err != nil {
				return cli.Reply{}, err
			}
			root, err := keyless.FetchTrustedRoot(ctx, mirror)
			if err == nil && !env.JSON {
				_, err = os.Stdout.Write(root)
			}
			return cli.Say(checks.Pass, struct {
				Root json.RawMessage `json:"trusted_root,omitempty"`
			}{root}, nil), err
		},
	}
}

func keylessVerifyCommand() *cli.Command {
	var expected keyless.Expected
	var rootFile, keyFile, artifact string
	return &cli.Command{
		Name: "verify", Args: "BUNDLE", MinArgs: 1, MaxArgs: 1,
		Summary: "Verify a logged Sigstore bundle about any file, without the network",
		Flags: func(fs *flag.FlagSet) {
			fs.StringVar(&rootFile, "trusted-root", bundle.TrustedRootPath, "the trusted root, in `FILE`")
			fs.StringVar(&artifact, "artifact", "", "the `FILE` that it has to be about")
			fs.StringVar(&expected.Digest, "digest", "", "or that file's `ALGORITHM:HEX`")
			fs.StringVar(&expected.Issuer, "issuer", "", "the signer's login provider, a `URL`")
			fs.StringVar(&expected.Subject, "identity", "", "the signer's exact `NAME`")
			fs.StringVar(&keyFile, "key", "", "or the signer's PEM public key, in `FILE`")
		},
		Run: func(_ context.Context, _ *cli.Env, args []string) (cli.Reply, error) {
			if (artifact == "") == (expected.Digest == "") {
				return cli.Reply{}, cli.Usagef("give one of --artifact and --digest")
			} else if (keyFile == "") == (expected.Issuer == "") || (expected.Issuer == "") != (expected.Subject == "") {
				return cli.Reply{}, cli.Usagef("give --key, or both --issuer and --identity")
			}
			var data, root []byte
			if err := readFiles(map[*[]byte]string{&data: args[0], &root: rootFile, &expected.Key: keyFile}); err != nil {
				return cli.Reply{}, err
			}
			if artifact != "" {
				file, err := os.Open(artifact)
				if err != nil {
					return cli.Reply{}, checks.Failf(checks.Invalid, "give a file that exists", "%w", err)
				}
				defer file.Close()
				expected.Artifact = file
			}
			by, err := keyless.VerifyArtifact(data, root, expected)
			if err != nil {
				return cli.Reply{}, err
			}
			return cli.Say(checks.Pass, by, func(p *render.Printer) { p.Linef("verified: signed by %s", cmp.Or(by.String(), keyFile)) }), nil
		},
	}
}
