package npm

import (
	"bytes"
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/internal/doc"
)

// ReadYarnLock reads yarn.lock in the classic format and in Berry's YAML.
func ReadYarnLock(in component.Input, out *component.File) error {
	read := readClassic
	if i := bytes.Index(in.Data, []byte("__metadata:")); i == 0 || i > 0 && (in.Data[i-1] == '\n' || in.Data[i-1] == '\r') {
		read = readBerry
	}
	entries, err := read(in)
	if err != nil {
		return err
	}
	out.Expect(len(entries))
	byDescriptor, byName := make(installed, len(entries)), make(installed, len(entries))
	kept := make([]*component.Component, len(entries))
	for i, entry := range entries {
		kept[i] = add(out, entry.Component, "")
		for _, descriptor := range entry.descriptors {
			name, _ := SplitName(descriptor)
			if byDescriptor[descriptor], byName[name] = kept[i], kept[i]; kept[i] != nil {
				kept[i].AddAlias(name)
			}
		}
	}
	for i, entry := range entries {
		member := component.Member{Dir: entry.workspace}
		for _, need := range entry.needs {
			c, found := byDescriptor[need.name+"@"+need.spec]
			if !found {
				c, found = byDescriptor[need.name+"@npm:"+need.spec]
			}
			if !found { // a resolution or a path rewrote the descriptor
				c, found = byName[need.name]
			}
			if link(kept[i], c); found && entry.workspace != "" {
				member.Uses = append(member.Uses, component.Use{Name: need.name, Component: c, Line: need.line})
			}
		}
		if entry.workspace != "" {
			out.AddMember(member)
		}
	}
	return nil
}

type yarnEntry struct {
	component.Component
	descriptors []string // each "name@spec" that it answers
	needs       []yarnNeed
	workspace   string // its folder, if it is one
}

type yarnNeed struct {
	name, spec string
	line       int
}

func splitDescriptors(key string) []string {
	descriptors := strings.Split(key, ",")
	for i, descriptor := range descriptors {
		descriptors[i] = strings.Trim(descriptor, ` "`)
	}
	return descriptors
}

func readClassic(in component.Input) ([]yarnEntry, error) {
	var (
		entries   []yarnEntry
		addresses []string
		block     string
	)
	for number, line := range in.Lines() {
		content := strings.TrimLeft(line, " ")
		if content == "" || content[0] == '#' {
			continue
		}
		indent := len(line) - len(content)
		if key, found := strings.CutSuffix(content, ":"); indent == 0 && found {
			entries = append(entries, yarnEntry{Component: component.Component{Line: number}, descriptors: splitDescriptors(key)})
			addresses, block = append(addresses, ""), ""
			continue
		}
		key, value, _ := strings.Cut(content, " ")
		key, opens := strings.CutSuffix(key, ":")
		// An escape or a stray quote could mean something else to Yarn.
		key, value = strings.Trim(key, `"`), strings.Trim(value, ` "`)
		if indent == 0 || len(entries) == 0 || strings.Count(content, `"`)%2 == 1 || !opens && !strings.Contains(content, " ") ||
			indent == 2 && strings.ContainsAny(key+value, `\"`) && !strings.HasPrefix(value, "file:") || indent != 2 && block == "" {
			return nil, component.Faultf(number, "this is not a line that Yarn writes")
		}
		entry := &entries[len(entries)-1]
		if indent > 2 {
			if isDependencyList(block) {
				entry.needs = append(entry.needs, yarnNeed{key, value, number})
			}
			continue
		}
		switch block = ""; key {
		case "version":
			entry.Version = value
		case "resolved":
			addresses[len(addresses)-1] = value
		case "integrity":
			entry.Hashes = component.ParseIntegrity(value, number)
		default:
			block = key
		}
	}
	for i := range entries {
		if entries[i].Version == "" {
			return nil, component.Faultf(entries[i].Line, "an entry has no version")
		}
		entries[i].resolveClassic(addresses[i])
	}
	return entries, nil
}

func (e *yarnEntry) resolveClassic(address string) {
	e.Name, _ = SplitName(e.descriptors[0])
	asked := component.Registry
	for _, descriptor := range e.descriptors {
		spec := ParseSpec(SplitName(descriptor))
		if e.Name = cmp.Or(spec.Target, e.Name); spec.Source.Kind != component.Registry {
			asked = spec.Source.Kind
		}
	}
	if _, sha1, _ := strings.Cut(address, "#"); component.IsHex(sha1, 40) {
		if h := (component.Hash{Algorithm: "sha1", Value: sha1, Line: e.Line}); !slices.ContainsFunc(e.Hashes, h.Same) {
			e.Hashes = append(e.Hashes, h)
		}
	}
	switch resolve(&e.Component, address); {
	case asked == component.Local && address == "":
		e.Source.Kind = component.Local
	case asked == component.Archive && e.Impostor != "":
		e.Source, e.Impostor = component.ArchiveAt(address), ""
	}
}

func readBerry(in component.Input) ([]yarnEntry, error) {
	documents, err := doc.GeneratedYAML(in.Data)
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, component.Faultf(1, "it is not one YAML document")
	}
	cacheKey := documents[0].Get("__metadata", "cacheKey").Text()
	var entries []yarnEntry
	for _, m := range documents[0].Members() {
		if m.Key == "__metadata" {
			continue
		}
		e := yarnEntry{descriptors: splitDescriptors(m.Key)}
		name, reference := SplitName(m.Value.Get("resolution").Text())
		if reference == "" {
			return nil, component.Faultf(m.Line, "an entry has no resolution")
		}
		e.Name, e.Version, e.Line = name, m.Value.Get("version").Text(), m.Line
		if checksum := m.Value.Get("checksum"); checksum != nil {
			// It is the hash of Yarn's own repacking, which differs with the cache key.
			key, value, found := strings.Cut(checksum.Text(), "/")
			if !found {
				key, value = cacheKey, key
			}
			e.Hashes = []component.Hash{{Algorithm: "yarn-" + key, Value: value, Line: checksum.Line()}}
		}
		e.resolveBerry(reference)
		for _, need := range m.Value.Get("dependencies").Members() {
			e.needs = append(e.needs, yarnNeed{need.Key, need.Value.Text(), need.Line})
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func (e *yarnEntry) resolveBerry(reference string) {
	for range 4 { // patches can be stacked
		patched, found := strings.CutPrefix(reference, "patch:")
		if !found {
			break
		}
		patched, _, _ = strings.Cut(patched, "#")
		patched, _ = url.PathUnescape(patched) // a bad escape leaves no name, and then no match
		name, inner := SplitName(patched)
		e.Name, reference, e.Hashes = cmp.Or(name, e.Name), inner, nil // the unpatched entry has the hash
	}
	reference, parameters, _ := strings.Cut(reference, "::")
	if dir, found := strings.CutPrefix(reference, "workspace:"); found {
		e.workspace = dir
	}
	if version, found := strings.CutPrefix(reference, "npm:"); found {
		values, _ := url.ParseQuery(parameters) // what is well formed is kept
		e.Version, reference = version, values.Get("__archiveUrl")
	}
	resolve(&e.Component, reference)
}
