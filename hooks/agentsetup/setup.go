package agentsetup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/doc"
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

// Install writes the rule and the skill for each agent into the work tree at root.
// It writes nothing unless every file can be read and understood.
func Install(root string, agents []Agent) ([]File, error) {
	p, err := planInstall(root, agents)
	if err != nil {
		return nil, err
	}
	return p.apply()
}

// Verify fails unless each agent would find the current rule and skill.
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
	skillFront, _ := skill()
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
			if !slices.Contains(e.doc.agents, agent.Name) {
				continue
			}
			ours := e.doc.onlyOurs(agent.front) || e.doc.onlyOurs(skillFront)
			e.doc.remove(agent.Name)
			e.wanted = !ours || len(e.doc.agents) > 0
			e.agents = append(e.agents, agent.Name)
		}
	}
	return p.apply()
}

func planInstall(root string, agents []Agent) (*plan, error) {
	p, err := newPlan(root)
	if err != nil {
		return nil, err
	}
	skillFront, skillBody := skill()
	for _, agent := range agents {
		rules, err := p.rulesFile(agent)
		if err != nil {
			return nil, err
		}
		pointers, err := p.pointers(rules)
		if err != nil {
			return nil, err
		}
		rules.add(agent.Name, agent.front, pointers+rule())
		skillFile, err := p.open(agent.skill)
		if err != nil {
			return nil, err
		}
		skillFile.add(agent.Name, skillFront, skillBody)
	}
	return p, nil
}

// instructionFiles is agent.reads, or what the agent's settings put in its place.
func (p *plan) instructionFiles(agent Agent) ([]string, error) {
	if agent.renamedBy == nil {
		return agent.reads, nil
	}
	path := agent.renamedBy[0]
	content, _, err := p.read(path)
	if err != nil {
		return nil, err
	}
	settings, err := doc.JSON(text.Decode(content))
	if err != nil {
		return nil, checks.Failf(checks.Invalid, "mend the file and run the command again", "%s: %w", path, err)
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

// pointers leads agents from an AGENTS.md that we create to the files that they read until then.
func (p *plan) pointers(e *edit) (string, error) {
	if e.path != sharedRules {
		return "", nil
	}
	var lines strings.Builder
	for _, path := range outranked {
		older, err := p.open(path)
		if err != nil {
			return "", err
		}
		line := fmt.Sprintf("This project's instructions are in `%s`. Read that file now, and follow it: @%s\n\n", path, path)
		if older.existed && !older.doc.onlyOurs("") && (!e.existed || strings.Contains(e.doc.body, line)) {
			lines.WriteString(line)
		}
	}
	return lines.String(), nil
}
