package npm

import (
	"cmp"
	"strings"

	"github.com/ownproof/ownproof/checks/supply/component"
	"github.com/ownproof/ownproof/internal/doc"
)

// ReadPnpmLock reads pnpm-lock.yaml, versions 5 to 9.
func ReadPnpmLock(in component.Input, out *component.File) error {
	documents, err := doc.GeneratedYAML(in.Data)
	if err != nil {
		return err
	}
	if len(documents) == 0 {
		return component.Faultf(1, "it is empty")
	}
	for i, root := range documents {
		version := root.Get("lockfileVersion").Text()
		if version == "" {
			return component.Faultf(root.Line(), "it has no lockfileVersion")
		}
		lock := pnpmLock{out: out, slashed: version[0] >= '3' && version[0] <= '5'}
		out.RecordsScripts = lock.slashed || version[0] == '6'
		lock.read(root, i == len(documents)-1) // an earlier document locks pnpm itself
	}
	return nil
}

type pnpmLock struct {
	out      *component.File
	slashed  bool      // keys are "/name/version_peers", not "name@version(peers)"
	packages installed // by key, without peers
}

func (l pnpmLock) read(root *doc.Node, isProject bool) {
	packages := root.Get("packages").Members()
	l.packages = make(installed, len(packages))
	l.out.Expect(len(packages))
	for _, entry := range packages {
		l.packages[withoutPeers(entry.Key)] = l.add(entry)
	}
	for _, entries := range [][]doc.Member{packages, root.Get("snapshots").Members()} {
		for _, entry := range entries {
			parent, known := l.packages[withoutPeers(entry.Key)]
			for list, dependency := range dependenciesOf(entry.Value) {
				if list != "peerDependencies" && known {
					c, _ := l.find(dependency)
					link(parent, c)
				}
			}
		}
	}
	importers := root.Get("importers").Members()
	if importers == nil {
		importers = []doc.Member{{Key: ".", Value: root}}
	}
	for _, importer := range importers {
		member := component.Member{Dir: importer.Key}
		for _, list := range importer.Value.Members() {
			if !isDependencyList(list.Key) && list.Key != "packageManagerDependencies" && list.Key != "configDependencies" {
				continue
			}
			for _, dependency := range list.Value.Members() {
				c, found := l.find(dependency)
				if link(nil, c); found && isDependencyList(list.Key) && (c == nil || !strings.HasPrefix(c.Version, "runtime:")) {
					member.Uses = append(member.Uses, component.Use{Name: dependency.Key, Component: c, Line: dependency.Line})
				}
			}
		}
		if isProject {
			l.out.AddMember(member)
		}
	}
}

func withoutPeers(key string) string {
	key, _, _ = strings.Cut(strings.TrimPrefix(key, "/"), "(")
	return key
}

func (l pnpmLock) add(entry doc.Member) *component.Component {
	key := withoutPeers(entry.Key)
	name, version := SplitName(key)
	if i := strings.LastIndexByte(key, '/'); l.slashed && i > 0 {
		name = key[:i]
		version, _, _ = strings.Cut(key[i+1:], "_")
	}
	resolution := entry.Value.Get("resolution")
	address := resolution.Get("tarball").Text()
	if strings.Contains(version, "/") {
		address, version = cmp.Or(address, version), ""
	}
	c := component.Component{
		Name: cmp.Or(entry.Value.Get("name").Text(), name), Version: cmp.Or(entry.Value.Get("version").Text(), version), Line: entry.Line,
		Hashes: component.ParseIntegrity(resolution.Get("integrity").Text(), resolution.Line()),
		// pnpm says that every optional package needs building.
		InstallScript: entry.Value.Get("requiresBuild").IsTrue() && !entry.Value.Get("optional").IsTrue(),
	}
	switch {
	case resolution.Get("directory") != nil:
		return nil
	case resolution.Get("repo") != nil:
		c.Source = component.GitAt(resolution.Get("repo").Text(), resolution.Get("commit").Text())
	case !strings.Contains(address, ":"): // none, or relative to the registry
		resolve(&c, "")
	default:
		resolve(&c, address)
	}
	return add(l.out, c, "")
}

// find follows a reference: a version of the named package, or the key of another.
func (l pnpmLock) find(dependency doc.Member) (c *component.Component, found bool) {
	reference := withoutPeers(cmp.Or(dependency.Value.Text(), dependency.Value.Get("version").Text()))
	separator := "@"
	if l.slashed {
		separator = "/"
	}
	if c, found = l.packages[dependency.Key+separator+reference]; !found {
		c, found = l.packages[reference]
	}
	if c != nil {
		c.AddAlias(dependency.Key)
	}
	return c, found || isLocal(reference)
}
