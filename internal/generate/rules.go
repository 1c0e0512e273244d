package main

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/text"
)

const rulesIntroduction = "<!-- Generated from the rules' declarations by `go generate ./...`. -->\n" + `# Rules

` + "`ownproof explain RULE` prints any of these, by id or by name. Ids never change. Policy, not severity, decides whether a\n" +
	"finding warns, needs approval or blocks; the `[rules]` table of `.ownproof/config.toml` overrides that for a rule:\n\n" +
	"```toml\n[rules]\nOWNPROOF-SUPPLY-001 = \"warn\" # allow, warn, approval or block\n```\n\n"

type family struct {
	checks.Family
	title string
}

var families = []family{
	{checks.FamilyScan, "Agent configuration"},
	{checks.FamilyDrift, "Changed capabilities"},
	{checks.FamilyFlow, "CI workflows"},
	{checks.FamilySupply, "Supply chain"},
	{checks.FamilyTest, "Tests"},
	{checks.FamilyOwn, "Ownership"},
	{checks.FamilyGate, "The gate itself"},
	{checks.FamilySecret, "Secrets"},
}

func ruleReference(rules []checks.Rule) ([]byte, error) {
	byFamily := map[checks.Family][]checks.Rule{}
	for _, rule := range rules {
		name := rule.ID.Family()
		if !slices.ContainsFunc(families, func(f family) bool { return f.Family == name }) {
			return nil, fmt.Errorf("the family of %s has no title", rule.ID)
		}
		byFamily[name] = append(byFamily[name], rule)
	}
	page := bytes.NewBufferString(rulesIntroduction + "| Ids | Subject | Rules |\n|---|---|--:|\n")
	for _, f := range families {
		anchor := strings.ToLower(strings.ReplaceAll(f.title, " ", "-"))
		fmt.Fprintf(page, "| `OWNPROOF-%s-*` | [%s](#%s) | %d |\n", f.Family, f.title, anchor, len(byFamily[f.Family]))
	}
	for _, f := range families {
		fmt.Fprintf(page, "\n## %s\n", f.title)
		if f.Family == checks.FamilySecret {
			secretTable(page, byFamily[f.Family])
			continue
		}
		for _, rule := range byFamily[f.Family] {
			fmt.Fprintf(page, "\n### %s\n\n`%s`, %s. %s\n", rule.ID, rule.Name, rule.Severity, prose(strings.TrimSuffix(rule.Summary, ".")+"."))
			remedy(page, rule)
		}
	}
	return page.Bytes(), nil
}

func remedy(page *bytes.Buffer, rule checks.Rule) {
	fmt.Fprintf(page, "\n%s\n\n**Fix:** %s\n", prose(rule.Why), prose(rule.Fix))
	for _, example := range [][2]string{{"Before", rule.Before}, {"After", rule.After}} {
		if example[1] != "" {
			fmt.Fprintf(page, "\n%s:\n\n%s", example[0], codeBlock(example[1]))
		}
	}
}

// secretTable gives the remedy that most of the rules share once, and then their names by initial.
func secretTable(page *bytes.Buffer, rules []checks.Rule) {
	var usual checks.Rule
	uses := map[string]int{}
	for _, rule := range rules {
		if uses[rule.Fix]++; uses[rule.Fix] > uses[usual.Fix] {
			usual = rule
		}
	}
	remedy(page, usual)
	page.WriteString("\nEach id is `OWNPROOF-SECRET-` and a name below. [Secrets](secrets.md) says how they are found.\n\n| Severity | | Names |\n|---|---|---|\n")
	rows := map[string][]string{}
	for _, rule := range rules {
		name := strings.TrimPrefix(string(rule.ID), "OWNPROOF-SECRET-")
		row := fmt.Sprintf("| %s | %s |", rule.Severity, strings.ToUpper(name[:1]))
		rows[row] = append(rows[row], "`"+name+"`")
	}
	for _, row := range slices.Sorted(maps.Keys(rows)) {
		fmt.Fprintf(page, "%s %s |\n", row, strings.Join(rows[row], ", "))
	}
}

// prose makes one line of a sentence, and escapes what would be markup outside its code spans.
func prose(sentence string) string {
	parts := strings.Split(strings.Join(strings.Fields(sentence), " "), "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("<", `\<`, "*", `\*`, "$", `\$`, "[", `\[`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

func codeBlock(code string) string {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	lines := strings.Split(strings.TrimRight(code, "\n"), "\n")
	for i, line := range lines {
		lines[i] = text.Visible(strings.ReplaceAll(line, "\t", "    "))
	}
	return fence + "\n" + strings.Join(lines, "\n") + "\n" + fence + "\n"
}
