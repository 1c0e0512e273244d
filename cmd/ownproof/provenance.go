package main

import (
	"context"
	"flag"
	"path/filepath"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/supply"
	"github.com/ownproof/ownproof/internal/cli"
	"github.com/ownproof/ownproof/internal/folder"
	"github.com/ownproof/ownproof/internal/git"
	"github.com/ownproof/ownproof/internal/provenance"
	"github.com/ownproof/ownproof/internal/render"
)

type provenanceReply struct {
	Subjects []*provenance.Subject `json:"subjects"`
	Notes    []string              `json:"notes,omitempty"`
	checks.Result
}

func provenanceCommand() *cli.Command {
	var online bool
	explain := &cli.Command{
		Name: "explain", Args: "NAME", MinArgs: 1, MaxArgs: 1,
		Summary: "Say where a package, action, skill, MCP server, model or file comes from",
		Help:    "NAME may also be NAME@VERSION, a package URL or a path.",
		Flags: func(flags *flag.FlagSet) {
			flags.BoolVar(&online, "online", false, "also ask GitHub, Hugging Face or the MCP registry; this sends them the name")
		},
		Run: func(ctx context.Context, _ *cli.Env, args []string) (cli.Reply, error) {
			return explainProvenance(ctx, args[0], online)
		},
	}
	return &cli.Command{Name: "provenance", Summary: "Trace what the repository pulls in", Sub: []*cli.Command{explain}}
}

func explainProvenance(ctx context.Context, name string, online bool) (cli.Reply, error) {
	here := git.Open(ctx, ".")
	defer here.Close()
	root, noRepository := here.Root()
	if noRepository != nil {
		root = "."
	}
	tree, inventory, err := listComponents(ctx, root)
	if err != nil {
		return cli.Reply{}, err
	}
	reply := provenanceReply{Result: inventory.Result}
	if reply.Subjects, err = findSubjects(tree, inventory, name); err != nil {
		return cli.Reply{}, err
	}
	if noRepository != nil {
		reply.Notes = append(reply.Notes, "No history: "+noRepository.Error())
	} else {
		repo := git.Open(ctx, root)
		defer repo.Close()
		if err := provenance.AddHistory(repo, reply.Subjects); err != nil {
			return cli.Reply{}, err
		}
	}
	if online {
		reply.Notes = append(reply.Notes, provenance.NewClient().AddMetadata(ctx, reply.Subjects)...)
	}
	return cli.Say(inventoryVerdict(inventory), reply, func(p *render.Printer) {
		p.Findings(reply.Findings)
		for i, subject := range reply.Subjects {
			if i > 0 {
				p.Blank()
			}
			subject.Print(p)
		}
		for _, note := range reply.Notes {
			p.Linef("%s", render.Dim(note))
		}
	}), nil
}

func findSubjects(tree *folder.Tree, inventory *supply.Inventory, name string) ([]*provenance.Subject, error) {
	if subjects := provenance.Explain(inventory.Components, name); len(subjects) > 0 {
		return subjects, nil
	}
	for _, file := range []string{insideFolder(tree.Root(), name), name} {
		if entry, err := tree.Find(file); err != nil {
			return nil, err
		} else if entry.Exists() {
			return []*provenance.Subject{provenance.ExplainFile(inventory, file)}, nil
		}
	}
	if len(inventory.Findings) > 0 {
		broken := inventory.Findings[0]
		return nil, checks.Failf(checks.Error, broken.Fix, "%q is in no file that can be read; %s: %s", name, render.Place(broken), broken.Message)
	}
	hint := "`ownproof sbom` lists every component"
	if similar := provenance.Similar(inventory.Components, name); len(similar) > 0 {
		hint = "similar names: " + strings.Join(similar, ", ")
	}
	return nil, checks.Failf(checks.Invalid, hint, "no package, action, skill, MCP server, model or file here is named %q", name)
}

// insideFolder spells a path that the user typed relative to root, or gives "".
func insideFolder(root, typed string) string {
	dir, _ := filepath.Abs(filepath.Dir(typed)) // any failure leaves a path that is not found
	dir, _ = filepath.EvalSymlinks(dir)
	relative, _ := filepath.Rel(root, filepath.Join(dir, filepath.Base(typed)))
	return filepath.ToSlash(relative)
}
