package github

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/forge/output"
	"github.com/ownproof/ownproof/internal/text"
)

// The runner keeps ten annotations of a level per step, and cuts their messages.
const (
	commandsPerLevel = 10
	maxMessage       = 4096
)

// annotate writes workflow commands, which need no token. It leaves out the
// findings that a check run already shows.
func (h *Host) annotate(outcome output.Outcome, posted bool) {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", "##[", `##\[`)
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", "##[", `##\[`, ":", "%3A", ",", "%2C")
	written := map[string]int{}
	command := func(level, place, title, message string) {
		if written[level]++; written[level] <= commandsPerLevel {
			fmt.Fprintf(h.runner, "::%s %stitle=%s::%s\n", level, place, property.Replace(title), data.Replace(text.Clip(message, maxMessage)))
		}
	}
	if outcome.Report == nil {
		command("error", "", "Ownproof could not check this change", text.Visible(outcome.Problem)+"\nNext: "+text.Visible(outcome.Hint))
	}
	for _, f := range outcome.Marks() {
		level, place := "warning", ""
		if output.Stopping(f) {
			level = "error"
		} else if f.Effect == checks.EffectAllow {
			level = "notice"
		}
		if f.Path != "" {
			start, end := output.Lines(f)
			place = fmt.Sprintf("file=%s,line=%d,endLine=%d,", property.Replace(text.Visible(f.Path)), start, end)
		}
		if !posted || place == "" {
			command(level, place, output.Heading(f), output.Detail(f))
		}
	}
}

// SetOutput sets one of the step's outputs.
func (h *Host) SetOutput(name, value string) error {
	end := rand.Text()
	return h.appendTo("GITHUB_OUTPUT", name+"<<"+end+"\n"+value+"\n"+end+"\n")
}

func (h *Host) appendTo(variable, content string) error {
	path := h.getenv(variable)
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}
