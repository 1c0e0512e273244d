package main

import "github.com/ownproof/ownproof/internal/cli"

func hookCommand() *cli.Command {
	return &cli.Command{Name: "hook", Summary: "Entry points that the installed hooks call", Sub: []*cli.Command{hookAgentCommand()}}
}
