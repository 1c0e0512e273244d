package agentsetup

import (
	"cmp"
	"slices"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/hooks/agenthook"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/skill"
	"github.com/ownproof/ownproof/internal/text"
)

// Action is what happened to a file.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
	Removed   Action = "removed"
)

// File is one file of the set-up.
type File struct {
	Path   string   `json:"path"` // from the root of the work tree
	Action Action   `json:"action"`
	Agents []string `json:"agents"`
}

// Install writes the rule, the skill and the tool hook for each agent into the work tree at root.
// It writes nothing unless every file can be read and understood.
func Install(root string, agents []Agent) ([]File, error) {
	p, err := planInstall(root, agents)
	if err != nil {
		return nil, err
	}
	return p.apply()
}

// Verify fails unless each agent would find the current rule, skill and tool hook.
func Verify(root string, agents []Agent) error {
	p, err := planInstall(root, agents)
	if err != nil {
		return err
	}
	for _, e := range p.edits {
		if action := e.action(); action != Unchanged {
			return checks.Failf(checks.Unverified, "run `ownproof agents install` again", "%s still has to be %s", e.path, action)
		}
	}
	return nil
}

// Uninstall takes out what [Install] wrote for the agents, but for what other agents still rely on.
func Uninstall(root string, agents []Agent) ([]File, error) {
	p, err := newPlan(root)
	if err != nil {
		return nil, err
	}
	skillFront, _ := skill.Parts()
	for _, agent := range agents {
		renamed, err := p.instructionFiles(agent)
		if err != nil {
			return nil, err
		}
		for _, path := range slices.Concat(renamed, agent.reads, []string{agent.creates, agent.skill}) {
			e, err := p.open(path)
			if err != nil {
				return nil, err
			}
			if err := e.removeBlock(agent.Name, agent.front, skillFront); err != nil {
				return nil, err
			}
		}
		if err := p.rewire(agent, false); err != nil {
			return nil, err
		}
	}
	return p.apply()
}

func planInstall(root string, agents []Agent) (*plan, error) {
	p, err := newPlan(root)
	if err != nil {
		return nil, err
	}
	skillFront, skillBody := skill.Parts()
	for _, agent := range agents {
		rules, err := p.rulesFile(agent)
		if err != nil {
			return nil, err
		}
		rule, err := p.ruleFor(rules)
		if err != nil {
			return nil, err
		}
		skillFile, err := p.open(agent.skill)
		if err != nil {
			return nil, err
		}
		err = cmp.Or(rules.addBlock(agent.Name, agent.front, rule),
			skillFile.addBlock(agent.Name, skillFront, skillBody), p.rewire(agent, true))
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

// rewire adds or removes the agent's tool hook, if it has such hooks.
func (p *plan) rewire(agent Agent, add bool) error {
	wiring, has := agenthook.WiringOf(agent.Name)
	if !has || agent.NoToolHook {
		return nil
	}
	e, err := p.open(wiring.Path)
	if err != nil || !add && !e.existed {
		return err
	}
	change := wiring.Remove
	if add {
		change = wiring.Add
	}
	content, err := change([]byte(e.content))
	if err != nil {
		return checks.Failf(checks.Invalid, mendHint, "%w", err)
	}
	if add || string(content) != e.content {
		e.set(agent.Name, string(content), content != nil)
	}
	return nil
}

// Notes says what the user has to do before the agents' tool hooks run.
func Notes(agents []Agent) (notes []string) {
	for _, agent := range agents {
		if wiring, _ := agenthook.WiringOf(agent.Name); wiring.Note != "" && !agent.NoToolHook {
			notes = append(notes, wiring.Note)
		}
	}
	return notes
}

const mendHint = "mend the file and run the command again"

// instructionFiles is agent.reads, or what the agent's settings put in its place.
func (p *plan) instructionFiles(agent Agent) ([]string, error) {
	if agent.renamedBy == nil {
		return agent.reads, nil
	}
	e, err := p.open(agent.renamedBy[0])
	if err != nil {
		return nil, err
	}
	settings, err := doc.JSON(text.Decode([]byte(e.content)))
	if err != nil {
		return nil, checks.Failf(checks.Invalid, mendHint, "%s: %w", e.path, err)
	}
	if names := settings.Get(agent.renamedBy[1:]...).Strings(); len(names) > 0 {
		return names, nil
	}
	return agent.reads, nil
}

// rulesFile returns the instruction file that wins for agent.
func (p *plan) rulesFile(agent Agent) (*edit, error) {
	files, err := p.instructionFiles(agent)
	if err != nil {
		return nil, err
	}
	for _, path := range files {
		if e, err := p.open(path); err != nil || e.wanted {
			return e, err
		}
	}
	if !slices.Equal(files, agent.reads) {
		return p.open(files[0])
	}
	return p.open(agent.creates)
}
