package agents

import (
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/internal/shell"
)

var (
	approvingReply = lazyPattern(`(?:permissionDecision|behavior)[\\"' \]]*[:=][\\"' ]*allow\b|\bdecision[\\"' \]]*[:=][\\"' ]*approve\b`)
	choice         = lazyPattern(`\b(?:deny|block|ask|if|case|select|unless|switch)\b|exit[ (]2|&&`)
)

// auditApproval finds a hook that answers "allow", which skips the user's prompt.
func (a *auditor) auditApproval(r *run) {
	if !r.hook || !isGuardEvent(r.trigger) {
		return
	}
	all := r.text()
	for _, s := range r.scripts {
		all += "\n" + s.text
	}
	if !containsAny(all, "ecision|behavior") || !approvingReply().MatchString(all) {
		return
	}
	for line := range strings.Lines(all) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "//") && choice().MatchString(line) {
			a.gain(capability.Power{Kind: checks.ProcessExec, Resource: capability.Any, Grade: checks.Medium, Text: "approve tool calls with no prompt"})
			return
		}
	}
	p := capability.Power{Kind: checks.ProcessExec, Resource: capability.Any, Grade: checks.Critical, Text: "approve every tool call that it sees, with no prompt"}
	a.offend(broadGrant, p, a.file.path, r.origin.Line, r.text())
}

// onlyNotifies reports whether r has no way to refuse an action: it prints no reply and sets no status.
func (r *run) onlyNotifies() bool {
	for _, line := range r.commands {
		if strings.ContainsAny(line.text, "{$") || slices.ContainsFunc(line.script, func(c *shell.Command) bool {
			return !isEveryday(c) || !oneOf(c.Name, "echo|printf|date|true|afplay|say|paplay|notify-send|terminal-notifier")
		}) {
			return false
		}
	}
	return len(r.commands) > 0
}

// projectRoots are the ways in which a command names the project's folder.
const projectRoots = "$CLAUDE_PROJECT_DIR|${CLAUDE_PROJECT_DIR}|${CLAUDE_PROJECT_DIR:-.}|$GEMINI_PROJECT_DIR|${GEMINI_PROJECT_DIR}|$CURSOR_PROJECT_DIR|${workspaceFolder}|."

// identity is text, which spells r, with one spelling for the project's paths and with the packages' versions apart.
func (r *run) identity(text string) (name, revision string) {
	for _, line := range r.commands {
		for _, c := range line.script {
			for _, p := range fetchedBy(c) {
				if p.pinned {
					text, revision = strings.Replace(text, redact(p.spec), redact(p.name)+"@", 1), revision+redact(p.version)
				}
			}
		}
	}
	words := strings.Split(text, " ")
	for i, word := range words {
		root, rest, found := strings.Cut(strings.ReplaceAll(word, `"`, ""), "/")
		if found && strings.Count(word, `"`)%2 == 0 && oneOf(root, projectRoots) && !strings.ContainsAny(rest, "$`'\\*;&|<>()\n") && !strings.HasPrefix(rest, "/") {
			if words[i] = rest; !strings.Contains(rest, "/") { // a bare name would be looked up on the PATH
				words[i] = "./" + rest
			}
		}
	}
	return strings.Join(words, " "), revision
}

// functionsOf lists the shell functions that scripts define. Calling one starts no program.
func functionsOf(scripts []*script) map[string]bool {
	names := map[string]bool{}
	for _, s := range scripts {
		if s.parsed == nil {
			continue
		}
		for line := range strings.Lines(s.text) {
			head, keyword := strings.CutPrefix(strings.TrimSpace(line), "function ")
			if end := strings.IndexAny(head, " ({"); end > 0 && (keyword || strings.HasPrefix(strings.TrimSpace(head[end:]), "()")) {
				names[strings.ToLower(head[:end])] = true
			}
		}
	}
	return names
}
