package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/ownproof/ownproof/internal/cli"
)

const module = "github.com/ownproof/ownproof"

// program is this module's source. Many replies are unnamed types in a main package, which reflection cannot reach.
type program struct {
	packages []*packages.Package
	comments map[token.Pos]string // by the position of a type's or field's name
}

func load() (*program, error) {
	mode := packages.NeedName | packages.NeedImports | packages.NeedTypes | packages.NeedTypesInfo | packages.NeedSyntax
	patterns := []string{"./checks/...", "./cmd/...", "./forge/...", "./hooks/...", "./internal/...", "./ledger/..."}
	loaded, err := packages.Load(&packages.Config{Mode: mode, Dir: root}, patterns...)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(loaded, func(a, b *packages.Package) int { return strings.Compare(a.PkgPath, b.PkgPath) })
	p := &program{packages: loaded, comments: map[token.Pos]string{}}
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return nil, pkg.Errors[0]
		}
		for _, file := range pkg.Syntax {
			ast.Inspect(file, p.noteComment)
		}
	}
	return p, nil
}

func (p *program) noteComment(node ast.Node) bool {
	note := func(name *ast.Ident, comment string) {
		p.comments[name.Pos()] = strings.Join(strings.Fields(comment), " ")
	}
	switch node := node.(type) {
	case *ast.GenDecl:
		for _, spec := range node.Specs {
			if spec, ok := spec.(*ast.TypeSpec); ok {
				note(spec.Name, cmp.Or(spec.Doc.Text(), node.Doc.Text()))
			}
		}
	case *ast.Field:
		for _, name := range node.Names {
			note(name, cmp.Or(node.Doc.Text(), node.Comment.Text()))
		}
	}
	return true
}

func (p *program) lookup(pkgPath, name string) types.Type {
	i := slices.IndexFunc(p.packages, func(pkg *packages.Package) bool { return pkg.PkgPath == module+"/"+pkgPath })
	return p.packages[i].Types.Scope().Lookup(name).Type()
}

// replies returns the bodies that are given to cli.Say, by the command file that says them.
func (p *program) replies() map[string][]types.Type {
	replies := map[string][]types.Type{}
	for _, pkg := range p.packages {
		calls := slices.SortedFunc(maps.Keys(pkg.TypesInfo.Instances), func(a, b *ast.Ident) int { return cmp.Compare(a.Pos(), b.Pos()) })
		for _, call := range calls {
			if f, ok := pkg.TypesInfo.Uses[call].(*types.Func); !ok || f.FullName() != module+"/internal/cli.Say" {
				continue
			}
			name := strings.TrimSuffix(filepath.Base(pkg.Fset.File(call.Pos()).Name()), ".go")
			if path.Base(pkg.PkgPath) == "ownproof-check" {
				name = "server_" + name
			}
			name = cmp.Or(replyNames[name], name)
			body := pkg.TypesInfo.Instances[call].TypeArgs.At(0)
			if !slices.ContainsFunc(replies[name], func(t types.Type) bool { return types.Identical(t, body) }) {
				replies[name] = append(replies[name], body)
			}
		}
	}
	return replies
}

// replyNames renames the files that are not called after their command.
var replyNames = map[string]string{"main": "help", "own_result": "own", "server_publish": "server_check"}

func (p *program) report() *schema {
	d := p.describer("json")
	envelope := d.object(p.lookup("internal/cli", "Envelope"))
	envelope.Title, envelope.Properties["schema"].Const = "Ownproof --json output", cli.Schema
	envelope.Description = "The fields that every command prints, joined by those of one reply. " +
		"A failure may have no reply. Later releases add fields."
	envelope.AnyOf = []*schema{{Required: []string{"error"}}}
	replies := p.replies()
	var all []*schema
	for _, name := range slices.Sorted(maps.Keys(replies)) {
		var forms []*schema
		for _, body := range replies[name] {
			// A reply that asks for no field would let any document through.
			form := d.object(body)
			if len(form.Required) == 0 {
				for _, field := range slices.Sorted(maps.Keys(form.Properties)) {
					form.AnyOf = append(form.AnyOf, &schema{Required: []string{field}})
				}
			}
			if len(form.Properties) > 0 {
				forms, all = append(forms, form), append(all, form)
			}
		}
		switch len(forms) {
		case 0:
			continue
		case 1:
			d.defs[name] = forms[0]
		default:
			d.defs[name] = &schema{AnyOf: forms}
		}
		envelope.AnyOf = append(envelope.AnyOf, reference(name))
	}
	for name, field := range sharedFields(all) {
		envelope.Properties[name] = cmp.Or(envelope.Properties[name], field)
	}
	envelope.Defs = d.defs
	return envelope
}

// sharedFields returns the fields that several replies have, in each of their shapes.
// They hold for a whole document, whichever reply it happens to match.
func sharedFields(replies []*schema) map[string]*schema {
	uses, fields := map[string]int{}, map[string]*schema{}
	for _, reply := range replies {
		for name, field := range reply.Properties {
			uses[name]++
			fields[name] = cmp.Or(fields[name], &schema{})
			shapes := field.AnyOf
			if shapes == nil {
				plain := *field
				plain.Description = ""
				shapes = []*schema{&plain}
			}
			for _, shape := range shapes {
				if !slices.ContainsFunc(fields[name].AnyOf, func(s *schema) bool { return reflect.DeepEqual(s, shape) }) {
					fields[name].AnyOf = append(fields[name].AnyOf, shape)
				}
			}
		}
	}
	maps.DeleteFunc(fields, func(name string, _ *schema) bool { return uses[name] < 2 })
	return fields
}

func (p *program) file(typeName, title string) *schema {
	d := p.describer("toml")
	s := d.object(p.lookup("internal/config", typeName))
	s.Title, s.Defs = title, d.defs
	return s
}

func schemas() (map[string][]byte, error) {
	p, err := load()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for name, s := range map[string]*schema{
		"report": p.report(), "config": p.file("Config", ".ownproof/config.toml"), "signers": p.file("Signers", ".ownproof/signers.toml"),
	} {
		s.Dialect = "http://json-schema.org/draft-07/schema#"
		data, err := json.MarshalIndent(s, "", "  ")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		files["schema/"+name+".schema.json"] = append(data, '\n')
	}
	return files, nil
}
