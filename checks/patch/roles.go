package patch

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/source"
	"github.com/ownproof/ownproof/internal/text"
)

// roles gives files the roles that the base bears out. A name, a header or an
// attribute that the change itself brings does not make a file generated or vendored.
type roles struct {
	change   *checks.Change
	settings source.Settings

	attributes          func() ([]attribute, error)
	changesDependencies func() bool
	vendored            map[string]bool // whether new files in a vendor folder are believed
}

func newRoles(change *checks.Change, settings source.Settings) *roles {
	r := &roles{change: change, settings: settings, vendored: map[string]bool{}}
	r.attributes = sync.OnceValues(r.readAttributes)
	r.changesDependencies = sync.OnceValue(func() bool {
		return slices.ContainsFunc(change.Files, func(f *checks.File) bool {
			role := settings.Role(f.Path)
			return role == source.RoleManifest || role == source.RoleLockfile
		})
	})
	return r
}

func isCode(role source.Role) bool {
	return role == source.RoleSource || role == source.RoleInfrastructure
}

func (r *roles) of(f *checks.File) (source.Role, source.Language, error) {
	language := r.settings.Language(f.Path)
	if f.New.Mode == checks.ModeSubmodule || f.Old.Mode == checks.ModeSubmodule && !f.New.Exists() {
		return source.RoleLockfile, "", nil
	}
	if role := r.settings.ConfiguredRole(f.Path); role != "" {
		return role, language, nil
	}
	role := r.settings.Role(f.Path)
	if !f.Old.Exists() && (role == source.RoleGenerated || role == source.RoleVendored) {
		believed, err := r.isVendoring(source.VendorRoot(f.Path))
		if believed || err != nil {
			return role, language, err
		}
		role = r.settings.WrittenRole(f.Path)
	}
	if _, set := r.settings.Extensions[path.Ext(f.Path)]; role == source.RoleAsset && !set {
		return r.ofScript(f)
	}
	if !isCode(role) || !f.Old.Exists() {
		return role, language, nil
	}
	attributes, err := r.attributes()
	written := role
	for _, a := range attributes {
		if source.Match(a.pattern, f.Path) {
			if role = a.role; role == "" {
				role = written
			}
		}
	}
	return role, language, err
}

// isVendoring reports whether a new file under root comes with a change of
// dependencies, into a folder that the base already has.
func (r *roles) isVendoring(root string) (bool, error) {
	believed, known := r.vendored[root]
	if known || root == "" {
		return believed, nil
	}
	believed = r.changesDependencies()
	if believed && !slices.ContainsFunc(r.change.Files, func(f *checks.File) bool { return strings.HasPrefix(f.Old.Path, root+"/") }) {
		before, err := r.change.Base.List(root)
		if err != nil {
			return false, err
		}
		believed = len(before) > 0
	}
	r.vendored[root] = believed
	return believed, nil
}

// ofScript finds programs that have no telling name by their "#!" line.
func (r *roles) ofScript(f *checks.File) (source.Role, source.Language, error) {
	tree, entry := r.change.Head, f.New
	if !entry.Exists() {
		tree, entry = r.change.Base, f.Old
	}
	if entry.Mode != checks.ModeExecutable && (entry.Mode != checks.ModeFile || path.Ext(f.Path) != "") {
		return source.RoleAsset, "", nil
	}
	var start []byte
	err := tree.Stream(entry, func(_ int64, content io.Reader) (err error) {
		start, err = io.ReadAll(io.LimitReader(text.NewReader(content), 100))
		return err
	})
	line, _, _ := bytes.Cut(start, []byte("\n"))
	if err != nil || !bytes.HasPrefix(line, []byte("#!")) {
		return source.RoleAsset, "", err
	}
	for _, known := range [...]struct {
		program  string
		language source.Language
	}{{"python", source.Python}, {"node", source.JavaScript}, {"ruby", source.Ruby}, {"perl", source.Perl}, {"php", source.PHP}, {"sh", source.Shell}} {
		if bytes.Contains(line, []byte(known.program)) {
			return source.RoleSource, known.language, nil
		}
	}
	return source.RoleSource, source.Other, nil
}

// attribute is a line of the base's .gitattributes that gives a role, or with none takes it back.
type attribute struct {
	pattern []string
	role    source.Role
}

func (r *roles) readAttributes() ([]attribute, error) {
	content, err := checks.ReadPath(r.change.Base, ".gitattributes", checks.MaxEditSize)
	var attributes []attribute
	for line := range strings.Lines(string(content)) {
		fields := strings.Fields(line)
		if len(fields) < 2 || strings.HasPrefix(line, "#") {
			continue
		}
		for _, field := range fields[1:] {
			switch strings.TrimSuffix(field, "=true") {
			case "linguist-generated":
				attributes = append(attributes, attribute{fields[:1], source.RoleGenerated})
			case "-linguist-generated", "linguist-generated=false":
				attributes = append(attributes, attribute{fields[:1], ""})
			}
		}
	}
	return attributes, err
}

// saysGenerated reports whether a comment before any code says that a program wrote the file.
func saysGenerated(o *source.Outline) bool {
	header := o.Text[:min(len(o.Text), 2000)]
	if first := slices.IndexFunc(o.Tokens, func(t source.Token) bool { return t.Kind != source.String }); first >= 0 {
		header = header[:min(len(header), int(o.Tokens[first].Start))]
	}
	header = strings.ToLower(header)
	return strings.Contains(header, "@generated") || strings.Contains(header, "<auto-generated") ||
		strings.Contains(header, "generated") && (strings.Contains(header, "do not edit") || strings.Contains(header, "do not modify"))
}
