package ownership

import (
	"errors"
	"fmt"
)

// Writer is the [questions] table: the program that writes questions for a person at a
// terminal. It reads the prompt on standard input and prints the response. Since it is a
// command, it is read from the user's own settings and never from a repository.
type Writer struct {
	Preset  string   `toml:"preset,omitempty" json:"preset,omitempty"` // claude, codex or gemini
	Command []string `toml:"command,omitempty" json:"command,omitempty"`
}

// Argv is the command to run, or nil when none is set. The presets give the model no tool that writes.
func (w Writer) Argv() []string {
	switch w.Preset {
	case "claude":
		return []string{"claude", "-p", "--tools", "", "--strict-mcp-config"}
	case "codex":
		return []string{"codex", "exec", "--sandbox", "read-only", "--skip-git-repo-check", "-"}
	case "gemini":
		return []string{"gemini", "-p", "Reply with the JSON alone, and use no tool."}
	}
	return w.Command
}

// Validate names a setting that cannot be used.
func (w Writer) Validate() error {
	switch {
	case w.Preset != "" && len(w.Command) > 0:
		return errors.New("questions.preset and questions.command are both set; keep one")
	case w.Preset != "" && len(w.Argv()) == 0:
		return fmt.Errorf(`questions.preset is %q; use "claude", "codex" or "gemini"`, w.Preset)
	}
	return nil
}
