// Command ownproof-check recomputes a change's verdict on a server, and verifies its evidence.
package main

import (
	"os"

	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/internal/cli"
)

func main() {
	os.Exit(cli.Main(rootCommand(), os.Args[1:], secrets.Redact))
}

func rootCommand() *cli.Command {
	root := checkCommand()
	root.Sub = []*cli.Command{
		archiveCommand(),
		fetchCommand(),
		keylessCommand(),
		cli.VersionCommand("ownproof-check"),
	}
	return root
}
