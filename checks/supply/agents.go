package supply

import (
	"path"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/agents"
	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/checks/supply/npm"
	"github.com/ownproof/ownproof/checks/supply/python"
	"github.com/ownproof/ownproof/checks/supply/reference"
	"github.com/ownproof/ownproof/internal/skill"
)

// oneFile is a tree whose full listing has only one file, so that discovery costs no more than that.
type oneFile struct {
	checks.Tree
	name string
}

func (t oneFile) List(dir string) ([]checks.Entry, error) {
	if dir != "" {
		return t.Tree.List(dir)
	}
	entry, err := t.Find(t.name)
	return []checks.Entry{entry}, err
}

func readAgentFile(in component.Input, out *component.File) error {
	found, err := agents.Discover(oneFile{in.Tree, in.Path})
	if err == nil {
		out.Components = agentComponents(found)
		for _, c := range out.Components {
			c.Direct = true // the file names a server's package itself
		}
	}
	return err
}

// addAgents adds the skills and MCP servers, each below the package that deployed it, if one did.
func (inventory *Inventory) addAgents(found *agents.Inventory) {
	var packages []*component.Component
	for _, c := range inventory.Components {
		if len(c.Deploys) > 0 {
			packages = append(packages, c)
		}
	}
	for _, c := range agentComponents(found) {
		for _, owner := range packages {
			if c.Direct && owner.Holds(c.Path) {
				c.Direct, owner.Capabilities = false, append(owner.Capabilities, c.Capabilities...)
				owner.Need(c)
			}
		}
		inventory.Components = append(inventory.Components, c)
	}
	inventory.Grants = map[string][]checks.Capability{}
	for _, artifact := range found.Artifacts {
		inventory.Grants[artifact.Path] = append(inventory.Grants[artifact.Path], artifact.Capabilities...)
	}
	inventory.Skipped = append(inventory.Skipped, found.Skipped...)
	for _, f := range found.Findings {
		if f.Rule == agents.Unreadable {
			inventory.Skipped = append(inventory.Skipped, checks.Skip{Path: f.Path, Reason: f.Message})
		}
	}
}

func agentComponents(found *agents.Inventory) []*component.Component {
	type place struct {
		path string
		line int
	}
	servers := map[place][]agents.Server{} // a line can hold several; artifacts come in the same order
	for _, server := range found.Servers {
		servers[place{server.Path, server.Line}] = append(servers[place{server.Path, server.Line}], server)
	}
	var components []*component.Component
	for _, artifact := range found.Artifacts {
		c := &component.Component{
			Name: artifact.Name, Source: component.Source{Kind: component.Local}, Direct: true,
			Path: artifact.Path, Line: max(artifact.Line, 1), Capabilities: artifact.Capabilities,
		}
		switch at := (place{artifact.Path, artifact.Line}); {
		case artifact.Kind == agents.KindSkill:
			c.Ecosystem, c.Deploys = component.Skill, []string{"."}
			c.Hashes = []component.Hash{{Algorithm: "ownproof", Value: string(artifact.Digest)}}
			components = append(components, c)
		case artifact.Kind == agents.KindMCPServer && len(servers[at]) > 0:
			server := servers[at][0]
			if servers[at] = servers[at][1:]; !server.Disabled {
				describeServer(c, server, artifact.Detail)
				components = append(append(components, c), c.Needs...)
			}
		}
	}
	return components
}

func describeServer(c *component.Component, server agents.Server, command string) {
	if c.Ecosystem = component.MCPServer; server.Command == "" && server.URL != "" {
		c.Source = component.Source{Kind: component.Remote, URL: component.CleanURL(server.URL)}
		return
	}
	words := strings.Split(command, " ")
	for i, word := range words {
		if strings.Contains(word, "://") {
			words[i] = conceal(component.CleanURL(word))
		}
	}
	c.Runs = strings.Join(words, " ")
	for _, download := range server.Downloads() {
		if started := downloaded(download); started.Name != "" && started.Source.Kind != component.Local {
			started.Direct, started.Path, started.Line, started.Capabilities = false, c.Path, c.Line, c.Capabilities
			c.Need(&started)
		}
	}
}

func downloaded(d agents.Download) component.Component {
	switch d.Program {
	case "docker", "podman":
		return reference.Image(d.Spec)
	case "go":
		return component.Requirement{Name: d.Name, Range: d.Version, Source: component.DefaultRegistry()}.Component(component.Go)
	case "uv", "uvx", "pipx", "pip", "pip3":
		spec := d.Spec
		if !strings.Contains(spec, "://") {
			spec = strings.Replace(strings.TrimSuffix(spec, "@latest"), "@", "==", 1)
		}
		r, _ := python.ParseRequirement(spec) // what is no requirement has no name
		return r.Component(component.PyPI)
	}
	r := npm.ParseSpec(npm.SplitName(strings.TrimPrefix(strings.TrimPrefix(d.Spec, "npm:"), "jsr:")))
	if strings.Contains(r.Name, ":") || !strings.HasPrefix(r.Name, "@") && strings.Contains(r.Name, "/") { // an address alone
		r = npm.ParseSpec("", d.Spec)
		r.Name = strings.TrimSuffix(path.Base(r.Source.URL), ".git")
	}
	return r.Component(component.NPM)
}

// installsOwnSkill reports whether a file becomes the skill that `agents install` writes, which comes from no one else.
func (c *checker) installsOwnSkill(p pair) bool {
	f := c.change.File(p.after.Path)
	if f == nil || path.Base(f.Path) != "SKILL.md" {
		return false
	}
	edit, err := f.Edit()
	return err == nil && skill.Is(edit.NewText)
}
