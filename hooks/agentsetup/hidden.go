package agentsetup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/skill"
	"github.com/ownproof/ownproof/internal/text"
)

const codexSettings = ".codex/config.toml"

// ruleFor is the text of the block in an instruction file. An AGENTS.md that we create also
// gets a copy of what it hides: a model may not follow a pointer, and Windows may not follow a link.
func (p *plan) ruleFor(e *edit) (string, error) {
	body := skill.Rule()
	if e.path != sharedRules {
		return body, nil
	}
	current, err := e.document()
	if err != nil {
		return "", err
	}
	rankings, err := p.outranked()
	if err != nil {
		return "", err
	}
	for _, ranking := range rankings {
		path, instructions, err := p.firstInstructions(ranking)
		if err != nil {
			return "", err
		}
		lead := fmt.Sprintf("\nThe project's instructions are in `%s`. Edit them there: `ownproof agents install` renews this copy. "+
			"Where the two differ, follow that file.\n\n", path)
		ours := !e.existed || current.onlyOurs("") || strings.Contains(current.body, lead)
		if path != "" && ours && !strings.Contains(body, lead) {
			body += lead + instructions + "\n"
		}
	}
	return body, nil
}

// outranked lists what agents read while there is no AGENTS.md. Of each list they take the first file that exists.
func (p *plan) outranked() ([][]string, error) {
	e, err := p.open(codexSettings)
	if err != nil {
		return nil, err
	}
	settings, err := doc.TOML(text.Decode([]byte(e.content)))
	if err != nil {
		return nil, checks.Failf(checks.Invalid, mendHint, "%s: %w", e.path, err)
	}
	// The first list serves OpenCode, Pi, Hermes and Zed, which puts .cursorrules ahead of AGENTS.md anyway.
	return [][]string{{claudeRules, ".cursorrules", "GEMINI.md"}, settings.Get("project_doc_fallback_filenames").Strings()}, nil
}

// firstInstructions finds the first of paths in which the user wrote something, and returns that without our block.
func (p *plan) firstInstructions(paths []string) (path, instructions string, err error) {
	for _, path := range paths {
		e, err := p.open(path)
		if err != nil {
			return "", "", err
		}
		d, err := e.document()
		if err != nil {
			return "", "", err
		}
		for _, agent := range slices.Clone(d.agents) {
			d.remove(agent)
		}
		instructions = strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(d.String(), byteOrderMark), "\r\n", "\n"))
		if instructions != "" && e.path != sharedRules {
			return path, instructions, nil
		}
	}
	return "", "", nil
}

// Stale reports whether Ownproof's block in AGENTS.md is behind this release, or behind the file that it copies.
func Stale(root string) (bool, error) {
	p, err := newPlan(root)
	if err != nil {
		return false, err
	}
	e, err := p.open(sharedRules)
	if err != nil {
		return false, err
	}
	d, err := e.document()
	if err != nil || len(d.agents) == 0 {
		return false, err
	}
	body, err := p.ruleFor(e)
	return err == nil && body != d.body, err
}
