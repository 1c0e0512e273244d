package main

import "github.com/ownproof/ownproof/internal/cli"

func rootCommand() *cli.Command {
	return &cli.Command{
		Name:    "ownproof",
		Summary: "Check a change for secrets, new agent powers, test evidence and a person who understands it.",
		Help:    "Start with `ownproof init`, then `ownproof check`.",
		Sub: []*cli.Command{
			// Setting up.
			initCommand(),
			doctorCommand(),
			uninstallCommand(),
			agentsCommand(),

			// Checking a change.
			checkCommand(),
			scanCommand(),
			patchCommand(),
			ownCommand(),
			testCommand(),

			// What agents may do.
			discoverCommand(),
			baselineCommand(),
			diffCommand(),

			// Evidence.
			approveCommand(),
			allowCommand(),
			signerCommand(),
			evidenceCommand(),
			bundleCommand(),
			verifyCommand(),

			// Supply chain.
			provenanceCommand(),
			sbomCommand(),

			// Agents at run time.
			runCommand(),
			mcpCommand(),
			policyCommand(),
			reportCommand(),

			// Help and entry points.
			explainCommand(),
			configCommand(),
			completionCommand(),
			hookCommand(),
			cli.VersionCommand("ownproof"),
		},
	}
}
