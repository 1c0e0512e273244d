package main

import "github.com/ownproof/ownproof/internal/cli"

func rootCommand() *cli.Command {
	return &cli.Command{
		Name:    "ownproof",
		Summary: "Check a change for secrets, new agent powers, test evidence and a person who understands it.",
		Help:    "Start with `ownproof init`, then `ownproof check`.",
		Sub: []*cli.Command{
			// Setting up.
			agentsCommand(),

			// Checking a change.
			checkCommand(),
			patchCommand(),
			ownCommand(),
			testCommand(),

			// What agents may do.
			discoverCommand(),
			baselineCommand(),
			diffCommand(),

			// Evidence.
			{Name: "signer", Summary: "Enrol or revoke the people whose signatures count", Sub: []*cli.Command{signerPasskeyCommand()}},

			// Supply chain.
			provenanceCommand(),
			sbomCommand(),

			// Agents at run time.
			runCommand(),
			mcpCommand(),
			policyCommand(),
			reportCommand(),

			// Help and entry points.
			hookCommand(),
			cli.VersionCommand("ownproof"),
		},
	}
}
