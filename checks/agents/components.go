package agents

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/capability"
	"github.com/ownproof/ownproof/internal/doc"
	"github.com/ownproof/ownproof/internal/text"
)

// component is code or instructions that an agent loads from elsewhere.
type component struct {
	origin   capability.Origin
	sort     string // "plugin", "marketplace", "package", …
	name     string
	source   string // without the revision
	revision string
	floats   bool            // the revision is not fixed, and could be
	grade    checks.Severity // of adding it
}

func (c *config) addComponent(e entry, k component) {
	k.origin = c.origin(e.line)
	k.grade = cmp.Or(k.grade, checks.Medium)
	c.components = append(c.components, k)
}

// isCommit reports whether a git revision cannot move.
func isCommit(revision string) bool {
	return len(revision) >= 7 && strings.Trim(strings.ToLower(revision), "0123456789abcdef") == ""
}

func urlComponent(origin capability.Origin, sort, url string) component {
	fixed := slices.ContainsFunc(strings.Split(url, "/"), func(part string) bool { return len(part) >= 40 && isCommit(part) })
	return component{origin: origin, sort: sort, name: url, source: url, floats: !fixed, grade: checks.Medium}
}

// sourceOf reads where a plugin or marketplace comes from.
func sourceOf(sort, name string, source *doc.Node) component {
	k := component{sort: sort, name: name, source: source.Text()}
	for _, key := range []string{"repo", "url", "package"} {
		if address := source.Get(key).Text(); address != "" {
			k.source = strings.TrimSuffix(address+"/"+source.Get("path").Text(), "/")
			k.revision = cmp.Or(source.Get("sha").Text(), source.Get("sha256").Text(), source.Get("version").Text(), source.Get("ref").Text())
			k.floats = !isCommit(k.revision) && (key != "package" || !isExactVersion(k.revision))
			return k
		}
	}
	k.source = cmp.Or(k.source, source.Get("path").Text(), source.Get("command").Text())
	k.floats = strings.Contains(k.source, "://")
	return k
}

func (c *config) readMarketplace(e entry) {
	c.addComponent(e, sourceOf("marketplace", e.name, cmp.Or(e.value.Get("source"), e.value)))
}

func (c *config) readEnabledPlugin(e entry) {
	if name := cmp.Or(e.name, e.value.Text()); !e.value.IsFalse() {
		c.addComponent(e, component{sort: "plugin", name: name, source: name})
	}
}

// readListing reads a plugin that a marketplace offers. Nobody has it until they install it.
func (c *config) readListing(e entry) {
	source := e.get("source")
	k := sourceOf("plugin", e.name, source.value)
	switch {
	case e.value.Get("policy", "installation").Text() == "INSTALLED_BY_DEFAULT":
	case k.floats || k.revision != "":
		k.grade = checks.Low
	default:
		k.grade = checks.Info
	}
	source.line = cmp.Or(source.line, e.line)
	c.addComponent(source, k)
	c.apply(e, []setting{command("source/command", onHost)})
	if e.value.Get("mcpServers").Kind() == doc.Map {
		c.readServers(e.get("mcpServers"))
	}
	c.follow(e, "hooks", (*config).readHookFile)
}

// packages is a list of plugins, each an npm or git address, or a path.
func packages(key string) setting {
	return setting{key, func(c *config, e entry) {
		for _, item := range e.each() {
			if nested := item.value.Items(); len(nested) > 0 { // a package and its options
				item.value = nested[0]
			}
			item.value = cmp.Or(item.value.Get("source"), item.value)
			c.addPackage(item)
		}
	}}
}

func (c *config) addPackage(e entry) {
	spec := strings.TrimPrefix(strings.TrimPrefix(e.value.Text(), "npm:"), "file://")
	switch {
	case spec == "":
	case strings.ContainsAny(spec[:1], "./~"):
		c.addComponent(e, component{sort: "plugin", name: spec, source: spec})
		if isScript(spec) {
			c.addCommand(e, onHost)
		}
	default:
		p := parsePackage(spec)
		c.addComponent(e, component{sort: "plugin", name: p.name, source: p.name, revision: p.version, floats: !p.pinned})
	}
}

func (c *config) readAPMPackage(e entry) {
	source, revision, _ := strings.Cut(e.value.Text(), "#")
	source = cmp.Or(source, strings.Trim(cmp.Or(e.value.Get("git").Text(), e.name)+"/"+e.value.Get("path").Text(), "/"))
	revision = cmp.Or(revision, e.value.Get("ref").Text(), e.value.Get("version").Text())
	k := component{sort: "package", name: source, source: source, revision: revision, floats: !isCommit(revision) && !isExactVersion(revision)}
	if strings.HasPrefix(source, ".") {
		k.floats, k.grade = false, checks.Info
	}
	c.addComponent(e, k)
}

func (c *config) readAPMServer(e entry) {
	if e.value.Get("command") != nil || e.value.Get("url") != nil || e.value.Get("registry").IsFalse() {
		c.readServer(e)
		return
	}
	name, version := cmp.Or(e.name, e.value.Text()), e.value.Get("version").Text()
	c.addComponent(e, component{sort: "MCP server", name: name, source: name, revision: version, floats: !isExactVersion(version)})
}

// readLockedPackage lists what APM installed. The supply-chain check judges how a lockfile changes.
func (c *config) readLockedPackage(e entry) {
	name := strings.Trim(e.value.Get("repo_url").Text()+"/"+e.value.Get("virtual_path").Text(), "/")
	c.addComponent(e, component{sort: "locked package", name: name, source: name, grade: checks.Info})
	if insecure := e.get("is_insecure"); insecure.value.IsTrue() {
		c.flag(plainText, "", insecure.line, "the package "+quote(name)+" is fetched without TLS")
	}
}

// readFeature reads a dev container's feature, which is built into the container and by custom names a major version.
func (c *config) readFeature(e entry) {
	name, version := splitImage(e.name)
	k := component{sort: "feature", name: name, source: name, revision: version, grade: checks.Low}
	if strings.HasPrefix(name, "ghcr.io/devcontainers/") || strings.HasPrefix(name, ".") {
		k.grade = checks.Info
	}
	if oneOf(path.Base(name), "docker-outside-of-docker|docker-from-docker|docker-in-docker") { // the host's socket, or a privileged container
		c.grant(e, name, name, capability.Any, effect{containerEscape, checks.ProcessExec, checks.Low, "run with less isolation from the host"})
	}
	c.addComponent(e, k)
}

// inlineOrFiles is a key of a plugin that holds either the settings or the paths of files that do.
func inlineOrFiles(key string, inline setting, s *surface) setting {
	return setting{key, func(c *config, e entry) {
		for _, item := range e.value.OneOrMany() {
			if item.Kind() == doc.Map {
				c.apply(entry{e.key, e.name, item.Line(), item}, []setting{inline})
			}
		}
		if e.value.Kind() != doc.Map {
			otherFiles("", s).read(c, e)
		}
	}}
}

// otherFiles names agent files, or folders of them, that are not in their usual place.
func otherFiles(key string, s *surface) setting {
	return setting{key, func(c *config, e entry) {
		found := *s
		found.agent = c.agent
		for _, item := range e.texts() {
			from := c.project
			if c.format == codexConfig {
				from = parent(c.path)
			}
			if target := item.value.Text(); c.leavesProject(target) {
				c.flag(leavesWorkspace, "", item.line, quote(item.shown())+" names a file outside the repository")
			} else {
				c.others = append(c.others, place{&found, path.Join(from, projectRelative(target)), c.project})
			}
		}
	}}
}

// readPluginFolder adds what a plugin has by default and the table of surfaces does not name.
func (c *config) readPluginFolder(entry) {
	if c.agent == ClaudeCode {
		c.others = append(c.others, place{&surface{agent: c.agent, kind: KindSettings, format: claudeSettings}, path.Join(c.project, "settings.json"), c.project})
		c.globs = append(c.globs, path.Join(text.EscapeGlob(c.project), "bin/*"))
	}
}
