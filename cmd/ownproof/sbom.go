package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/supply"
	"github.com/ownproof/ownproof/checks/supply/sbom"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/folder"
	"github.com/ownproof/ownproof/internal/render"
	"github.com/ownproof/ownproof/internal/safefile"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/internal/version"
)

type sbomReply struct {
	Format     sbom.Format     `json:"format"`
	Components int             `json:"components"`
	Output     string          `json:"output,omitempty"`
	SBOM       json.RawMessage `json:"sbom,omitempty"` // when there is no output file
	checks.Result
}

func sbomCommand() *cli.Command {
	var format, output, name string
	return &cli.Command{
		Name: "sbom", Args: "[DIR]", MaxArgs: 1,
		Summary: "Write a bill of materials: packages, actions, skills, MCP servers and models",
		Help:    "It reads lockfiles and manifests, and uses no network. Set SOURCE_DATE_EPOCH for the same bytes on every run.",
		Flags: func(flags *flag.FlagSet) {
			flags.StringVar(&format, "format", string(sbom.CycloneDX), "`cyclonedx` (1.6) or spdx (2.3), both as JSON")
			flags.StringVar(&output, "o", "", "write to `FILE` instead of standard output")
			flags.StringVar(&name, "name", "", "the project's `NAME`; by default its manifest's, or the folder's")
		},
		Run: func(ctx context.Context, env *cli.Env, args []string) (cli.Reply, error) {
			reply := sbomReply{Format: sbom.Format(format), Output: output}
			if reply.Format != sbom.CycloneDX && reply.Format != sbom.SPDX {
				return cli.Reply{}, cli.Usagef("--format is cyclonedx or spdx, not %q", format)
			}
			created, err := creationTime()
			if err != nil {
				return cli.Reply{}, err
			}
			tree, inventory, err := listComponents(ctx, cli.Arg(args, 0, "."))
			if err != nil {
				return cli.Reply{}, err
			}
			document := sbom.Document{
				Name: cmp.Or(name, inventory.Project, filepath.Base(tree.Root())), Created: created, ToolVersion: version.Number,
				Components: inventory.Components, Incomplete: inventory.Incomplete(),
			}
			var written bytes.Buffer
			if reply.Components, err = document.Write(&written, reply.Format); err != nil {
				return cli.Reply{}, err
			}
			switch reply.Result = inventory.Result; {
			case output != "":
				err = safefile.Write(output, written.Bytes(), 0o644)
			case env.JSON:
				reply.SBOM = written.Bytes()
			default:
				_, err = written.WriteTo(os.Stdout)
			}
			if err != nil {
				return cli.Reply{}, fmt.Errorf("cannot write the SBOM: %w", err)
			}
			return cli.Say(inventoryVerdict(inventory), reply, func(*render.Printer) {
				env.Err.Findings(inventory.Findings)
				if env.Err.Skipped(inventory.Skipped); output != "" {
					env.Err.Linef("Wrote %s to %s.", text.Count(reply.Components, "component"), output)
				}
			}), nil
		},
	}
}

func creationTime() (time.Time, error) {
	const lastSecond = 253402300799 // of the year 9999
	epoch := os.Getenv("SOURCE_DATE_EPOCH")
	if epoch == "" {
		return time.Now(), nil
	}
	seconds, err := strconv.ParseInt(epoch, 10, 64)
	if err != nil || seconds < 0 || seconds > lastSecond {
		return time.Time{}, checks.Failf(checks.Invalid, "set it with: SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)", "SOURCE_DATE_EPOCH is %q, not a number of seconds since 1970", epoch)
	}
	return time.Unix(seconds, 0), nil
}

// listComponents reads the folder as it is on disk, without what git ignores.
func listComponents(ctx context.Context, dir string) (*folder.Tree, *supply.Inventory, error) {
	tree, err := folder.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	tree.SkipIgnored(ctx)
	inventory, err := supply.List(tree.WithSubmodules(ctx))
	return tree, inventory, err
}

func inventoryVerdict(inventory *supply.Inventory) checks.Verdict {
	if inventory.Incomplete() {
		return checks.Warn
	}
	return checks.Pass
}
