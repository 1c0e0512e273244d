// Command ownproof-check recomputes a change's verdict on a server, and verifies its evidence.
package main

import (
	"os"
	"runtime/debug"

	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/internal/cli"
)

// softMemoryLimit has the collector work harder on a very large change, instead of doubling the heap.
const softMemoryLimit = 220 << 20

func main() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
	os.Exit(cli.Main(rootCommand(), os.Args[1:], secrets.Redact))
}

func rootCommand() *cli.Command {
	root := checkCommand()
	root.Sub = []*cli.Command{
		archiveCommand(),
		auditCommand(),
		preReceiveCommand(),
		fetchCommand(),
		keylessCommand(),
		cli.VersionCommand("ownproof-check"),
	}
	return root
}
