package reference

import (
	"bytes"
	"fmt"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/supply/component"
)

// ReadSubmodules reads .gitmodules, and takes each submodule's commit from the tree.
// A submodule's name is its path.
func ReadSubmodules(in component.Input, out *component.File) error {
	var settings config.Config
	if err := config.NewDecoder(bytes.NewReader(in.Data)).Decode(&settings); err != nil {
		line := 1
		_, _ = fmt.Sscanf(err.Error(), "%d:", &line) // without a number the line stays 1
		return component.Faultf(line, "git cannot read it")
	}
	lines := map[string]int{}
	for number, line := range in.Lines() {
		_, value, _ := strings.Cut(line, "=")
		lines[strings.Trim(value, " \t\"")] = number
	}
	for _, section := range settings.Section("submodule").Subsections {
		dir := path.Clean(section.Option("path"))
		entry, err := in.Tree.Find(dir)
		if err != nil {
			return err
		}
		if entry.Mode != checks.ModeSubmodule {
			entry.ID = "" // a plain folder does not say
		}
		// Versions of git differ on which of several URLs wins, so each counts.
		for _, url := range section.OptionAll("url") {
			out.Add(component.Component{Name: dir, Source: component.GitAt(url, string(entry.ID)), Direct: true, Line: max(lines[url], 1)})
		}
	}
	return nil
}
