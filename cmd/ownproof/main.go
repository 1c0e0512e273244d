// Command ownproof checks a change for secrets, new agent powers, test evidence and a person who understands it.
package main

import (
	"os"

	"github.com/ownproof/ownproof/checks/secrets"
	"github.com/ownproof/ownproof/hooks/sandbox"
	"github.com/ownproof/ownproof/internal/cli"
)

func main() {
	sandbox.Main()
	os.Exit(cli.Main(rootCommand(), os.Args[1:], secrets.Redact))
}
