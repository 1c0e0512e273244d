package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// module is a library that is linked into the programs.
type module struct{ path, version, dir string }

// rulesModule is not linked, but the secret rules are generated from its catalogue.
const rulesModule = "github.com/betterleaks/betterleaks"

// linked lists a platform's modules. The tests' own are not among them.
func linked(platform string) ([]module, error) {
	const fields = "{{if not .Main}}{{.Path}}\t{{.Version}}\t{{.Dir}}{{end}}"
	libraries, err := goFor(platform, "list", "-deps", "-f", "{{with .Module}}"+fields+"{{end}}", "./cmd/...")
	if err != nil {
		return nil, err
	}
	if _, err := goFor(platform, "mod", "download", rulesModule); err != nil {
		return nil, err
	}
	rules, err := goFor(platform, "list", "-m", "-f", fields, rulesModule)
	var modules []module
	for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq(string(libraries)+string(rules), "\n"))) {
		if parts := strings.Split(line, "\t"); len(parts) == 3 {
			modules = append(modules, module{parts[0], parts[1], parts[2]})
		}
	}
	return modules, err
}

// notices gathers the licences that have to go with a platform's programs.
func (r *release) notices(platform string) ([]byte, error) {
	modules, err := linked(platform)
	if err != nil {
		return nil, err
	}
	var all bytes.Buffer
	for _, m := range modules {
		r.modules[m.path] = m
		files, err := os.ReadDir(m.dir)
		if err != nil {
			return nil, err
		}
		before := all.Len()
		for _, file := range files {
			name := strings.ToUpper(file.Name())
			if file.IsDir() || strings.HasSuffix(name, ".GO") ||
				!slices.ContainsFunc([]string{"LICEN", "COPYING", "NOTICE", "PATENTS"}, func(start string) bool { return strings.HasPrefix(name, start) }) {
				continue
			}
			text, err := os.ReadFile(filepath.Join(m.dir, file.Name()))
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(&all, "===== %s %s: %s\n\n%s\n", m.path, m.version, file.Name(), text)
		}
		if all.Len() == before {
			return nil, fmt.Errorf("%s has no licence file", m.path)
		}
	}
	all.WriteString("===== The Go runtime and standard library are under the same licence as golang.org/x/sys, above.\n")
	return all.Bytes(), nil
}

// sbom has Ownproof describe a module that requires just what was linked.
func (r *release) sbom(ownproof string) ([]byte, error) {
	manifest := []byte("module github.com/ownproof/ownproof\n\n")
	for _, path := range slices.Sorted(maps.Keys(r.modules)) {
		manifest = fmt.Appendf(manifest, "require %s %s\n", path, r.modules[path].version)
	}
	dir := filepath.Join(r.work, "sbom")
	sums, err := os.ReadFile("go.sum")
	if err := errors.Join(err, os.Mkdir(dir, 0o755),
		os.WriteFile(filepath.Join(dir, "go.mod"), manifest, 0o644), os.WriteFile(filepath.Join(dir, "go.sum"), sums, 0o644)); err != nil {
		return nil, err
	}
	return output([]string{"SOURCE_DATE_EPOCH=" + strconv.FormatInt(r.time.Unix(), 10)}, ownproof, "sbom", "--format=cyclonedx", "--name=ownproof", dir)
}
