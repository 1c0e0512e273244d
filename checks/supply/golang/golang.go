// Package golang reads go.mod, with the hashes in go.sum.
package golang

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/supply/component"
)

// ReadMod reads go.mod: what it requires, after replacements.
func ReadMod(in component.Input, out *component.File) error {
	file, err := modfile.Parse("go.mod", in.Data, func(_, version string) (string, error) {
		return cmp.Or(module.CanonicalVersion(version), version), nil // a branch name is valid until the next tidy
	})
	if faults, ok := errors.AsType[modfile.ErrorList](err); ok {
		return component.Faultf(faults[0].Pos.Line, "%w", faults[0].Err)
	} else if err != nil {
		return component.Faultf(1, "%w", err)
	}
	if file.Module != nil {
		out.Project = file.Module.Mod.Path
	}
	replacements := map[module.Version]*modfile.Replace{}
	for _, r := range file.Replace {
		replacements[r.Old] = r
	}
	modules := map[module.Version]*component.Component{}
	for _, required := range file.Require {
		actual, line := required.Mod, required.Syntax.Start.Line
		if r := cmp.Or(replacements[actual], replacements[module.Version{Path: actual.Path}]); r != nil {
			actual, line = r.New, r.Syntax.Start.Line
		}
		if actual.Version != "" { // else a folder
			modules[actual] = out.Add(component.Component{
				Name: actual.Path, Version: actual.Version, Source: component.DefaultRegistry(), Direct: !required.Indirect, Line: line,
			})
			modules[actual].AddAlias(required.Mod.Path)
		}
	}

	sums := component.Input{Path: path.Join(path.Dir(in.Path), "go.sum")}
	if sums.Data, err = checks.ReadPath(in.Tree, sums.Path, component.MaxFileSize); err != nil {
		return err
	}
	for number, line := range sums.Lines() {
		if fields := strings.Fields(line); len(fields) == 3 {
			version, covers, _ := strings.Cut(fields[1], "/")
			algorithm, value, _ := strings.Cut(fields[2], ":")
			if c := modules[module.Version{Path: fields[0], Version: version}]; c != nil {
				c.Hashes = append(c.Hashes, component.Hash{Algorithm: algorithm, Value: value, File: covers, Path: sums.Path, Line: number})
			}
		}
	}
	return nil
}

// ReadSum checks the form of go.sum. [ReadMod] takes its hashes.
func ReadSum(in component.Input, _ *component.File) error {
	for number, line := range in.Lines() {
		if line != "" && len(strings.Fields(line)) != 3 {
			return component.Faultf(number, "this is not a module, a version and a hash")
		}
	}
	return nil
}
