package main

import (
	"cmp"
	"go/constant"
	"go/types"
	"reflect"
	"slices"
	"strings"
)

// schema is the part of JSON Schema, draft 7, that Go's types need. Editors and TOML tools know that draft best.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        string             `json:"type,omitempty"`
	Format      string             `json:"format,omitempty"`
	Const       string             `json:"const,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Examples    []string           `json:"examples,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Additional  any                `json:"additionalProperties,omitempty"` // false or a *schema
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	Defs        map[string]*schema `json:"definitions,omitempty"`
}

func reference(name string) *schema { return &schema{Ref: "#/definitions/" + name} }

// closedSets are the types that hold nothing but their constants. The constants of any other are only examples.
var closedSets = []string{"checks.Verdict", "checks.Severity", "checks.Effect", "ownership.Mode"}

// describer turns types into the schemas of their JSON, which is written and so can have required
// fields, or of their TOML, which is read and so refuses unknown keys.
type describer struct {
	*program
	tag  string // "json" or "toml"
	defs map[string]*schema
}

func (p *program) describer(tag string) *describer { return &describer{p, tag, map[string]*schema{}} }

func (d *describer) of(t types.Type) *schema {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return d.named(t)
	case *types.Pointer:
		return d.of(t.Elem())
	case *types.Struct:
		return d.object(t)
	case *types.Map:
		return &schema{Type: "object", Additional: d.of(t.Elem())}
	case *types.Array:
		return &schema{Type: "array", Items: d.of(t.Elem())}
	case *types.Slice:
		if types.Identical(t.Elem(), types.Typ[types.Byte]) {
			return &schema{Type: "string"}
		}
		return &schema{Type: "array", Items: d.of(t.Elem())}
	case *types.Basic:
		for kind, name := range map[types.BasicInfo]string{types.IsBoolean: "boolean", types.IsInteger: "integer", types.IsFloat: "number", types.IsString: "string"} {
			if t.Info()&kind != 0 {
				return &schema{Type: name}
			}
		}
	}
	return &schema{}
}

func (d *describer) named(t *types.Named) *schema {
	name := types.TypeString(t, (*types.Package).Name)
	has := func(method string) bool { return types.NewMethodSet(types.NewPointer(t)).Lookup(nil, method) != nil }
	switch {
	case name == "time.Time":
		return &schema{Type: "string", Format: "date-time"}
	case has("MarshalText"):
		return &schema{Type: "string"}
	case has("MarshalJSON"):
		return &schema{}
	}
	if d.defs[name] == nil {
		d.defs[name] = &schema{} // for a type that contains itself
		s := d.of(t.Underlying())
		if s.Description = d.comments[t.Obj().Pos()]; slices.Contains(closedSets, name) {
			s.Enum = d.constants(t)
		} else if name != "checks.RuleID" {
			s.Examples = d.constants(t)
		}
		d.defs[name] = s
	}
	return reference(name)
}

// constants lists the exported values of t, in whichever package.
func (d *describer) constants(t *types.Named) (values []string) {
	for _, pkg := range d.packages {
		for _, name := range pkg.Types.Scope().Names() {
			if c, ok := pkg.Types.Scope().Lookup(name).(*types.Const); ok && c.Exported() && c.Type() == t && c.Val().Kind() == constant.String {
				values = append(values, constant.StringVal(c.Val()))
			}
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// object describes a struct, or a pointer to one, with the fields of those that it embeds.
func (d *describer) object(t types.Type) *schema {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	s := &schema{Type: "object", Properties: map[string]*schema{}}
	if d.tag == "toml" {
		s.Additional = false
	}
	fields := t.Underlying().(*types.Struct)
	var embedded []*schema
	for i := range fields.NumFields() {
		field := fields.Field(i)
		name, options, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get(d.tag), ",")
		switch {
		case name == "-":
		case name == "" && field.Embedded():
			embedded = append(embedded, d.object(field.Type()))
		case field.Exported():
			name = cmp.Or(name, field.Name())
			value := d.of(field.Type())
			if d.tag == "json" && !strings.Contains(options, "omit") {
				s.Required = append(s.Required, name)
				switch field.Type().Underlying().(type) {
				case *types.Pointer, *types.Slice, *types.Map:
					value = &schema{AnyOf: []*schema{value, {Type: "null"}}}
				}
			}
			value.Description = d.comments[field.Pos()]
			s.Properties[name] = value
		}
	}
	for _, inner := range embedded {
		for name, value := range inner.Properties {
			if s.Properties[name] != nil {
				continue
			}
			if s.Properties[name] = value; slices.Contains(inner.Required, name) {
				s.Required = append(s.Required, name)
			}
		}
	}
	slices.Sort(s.Required)
	return s
}
