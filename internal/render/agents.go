package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks/agents"
	"github.com/ownproof/ownproof/internal/text"
)

// Artifacts lists each agent's files, with what each declares under it.
func (p *Printer) Artifacts(artifacts []agents.Artifact) {
	byAgent := map[agents.Agent][][]agents.Artifact{}
	files := 0
	for _, a := range artifacts {
		if list := byAgent[a.Agent]; a.Line == 0 || len(list) == 0 {
			byAgent[a.Agent], files = append(list, []agents.Artifact{a}), files+1
		} else {
			list[len(list)-1] = append(list[len(list)-1], a)
		}
	}
	for _, agent := range slices.Sorted(maps.Keys(byAgent)) {
		p.Linef("%s", Bold(agent))
		for _, file := range byAgent[agent] {
			p.agentFile(file[0], file[1:])
		}
		p.Blank()
	}
	count := func(kind agents.Kind, noun string) string {
		return text.Count(len(slices.DeleteFunc(slices.Clone(artifacts), func(a agents.Artifact) bool { return a.Kind != kind })), noun)
	}
	p.Linef("%s: %s, %s, %s, %s", text.Count(files, "agent file"), count(agents.KindMCPServer, "MCP server"),
		count(agents.KindHook, "hook"), count(agents.KindAutoRun, "other automatic command"), count(agents.KindSkill, "skill"))
}

func (p *Printer) agentFile(file agents.Artifact, declared []agents.Artifact) {
	const indent = "      "
	label := func(s string) Styled { return Dim(fmt.Sprintf("%-11s", strings.ReplaceAll(s, "_", " "))) }
	list := func(name string, items []string) {
		if line := strings.Join(items, ", "); p.Verbose && line != "" {
			p.Linef("%s%s%s", indent, label(name), line)
		} else if len(items) > 4 {
			p.Linef("%s%s%s and %d more", indent, label(name), strings.Join(items[:4], ", "), len(items)-4)
		} else if line != "" {
			p.Linef("%s%s%s", indent, label(name), line)
		}
	}
	p.Linef("  %s  %s", Cyan(file.Path), Dim(strings.ReplaceAll(string(file.Kind), "_", " ")))
	list("allows", file.Allow)
	list("includes", file.Files)
	list("unknown", file.UnknownKeys)
	p.Folded(len(declared), 8, indent, func(i int) {
		a, detail := declared[i], declared[i].Detail
		if !p.Verbose {
			detail = text.Clip(detail, 80)
		}
		if detail == a.Name {
			detail = ""
		}
		if a.Disabled {
			detail += " (disabled)"
		}
		p.Linef("%s%s%s", indent, label(string(a.Kind)), strings.TrimSpace(a.Name+"  "+detail))
		list("  unknown", a.UnknownKeys)
	})
}
