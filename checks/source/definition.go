package source

// Definition is a named function or type.
type Definition struct {
	Name          string
	Type          bool // a class, struct, module and the like
	Line, EndLine int
	Statement     int // its header
	Parent        int // the definition that holds it, or None
}

// Enclosing returns the innermost function around line, else the innermost type, else nil.
func (o *Outline) Enclosing(line int) *Definition {
	var found *Definition
	for i := range o.Definitions {
		if d := &o.Definitions[i]; d.Line <= line && line <= d.EndLine && (found == nil || found.Type || !d.Type) {
			found = d
		}
	}
	return found
}

// Annotated returns the first of the decorators or attributes on the lines before statement s, or s.
func (o *Outline) Annotated(s int) int { return o.Statements[s].annotated }

func (o *Outline) skipAnnotations(i, end int) int {
	for i < end {
		switch {
		case o.At(i) == "@" && o.At(i+1) != "interface":
			for i += 2; o.At(i) == "."; {
				i += 2
			}
			if o.At(i) == "(" {
				i = o.Skip(i)
			}
		case o.At(i) == "#" && o.At(i+1) == "[":
			i = o.Skip(i + 1)
		case o.At(i) == "[" && o.Language == CSharp:
			i = o.Skip(i)
		default:
			return i
		}
	}
	return i
}

func (o *Outline) define() {
	data := o.Language.role() == RoleConfig || o.Language == CSS || o.Language == SCSS
	for i := range o.Statements {
		s := &o.Statements[i]
		if s.Definition = None; s.Parent != None {
			s.Definition = o.Statements[s.Parent].Definition
		}
		if s.annotated = i; i > 0 {
			if before := o.Statements[i-1]; before.Parent == s.Parent && o.skipAnnotations(before.First, before.End) >= before.End {
				s.annotated = before.annotated
			}
		}
		if data {
			continue
		}
		if name, isType := o.header(*s); name != None {
			_, end := o.Span(i)
			o.Definitions = append(o.Definitions, Definition{
				Name: o.At(name), Type: isType, Line: o.Line(s.First), EndLine: o.EndLine(end - 1), Statement: i, Parent: s.Definition,
			})
			s.Definition = len(o.Definitions) - 1
		}
	}
}

// header returns the token that names what s defines, or None.
func (o *Outline) header(s Statement) (name int, isType bool) {
	first := o.skipAnnotations(s.First, s.End)
	assigned, called := None, None
	for i := first; i < s.End; i = o.Skip(i) {
		word := o.At(i)
		if o.KindAt(i) == Word && o.At(i-1) == "." {
			continue
		}
		switch word {
		case "if", "else", "for", "foreach", "while", "switch", "catch", "case", "using", "lock", "import", "new", "throw", "await", "try", "do":
			if !o.Is(i-1, " def fn func fun ") {
				return None, false
			}
		case "func", "def", "defp", "defmacro", "fn", "fun", "function", "sub":
			if name = o.functionName(i, s.End); name == None && o.Is(i+1, " ( * ") && o.At(s.End-1) == "{" {
				name = assigned
			}
			if name != None {
				return name, false
			}
		case "class", "struct", "interface", "enum", "trait", "type", "module", "defmodule", "object", "mod", "contract", "record", "impl":
			if assigned == None && called == None && o.KindAt(i+1) == Word && i+1 < s.End && o.declaresType(i, s) {
				return i + 1, true
			}
		case "=", ":=", ":", "<-":
			if assigned == None && called == None && i > first && o.KindAt(i-1) == Word {
				assigned = i - 1
			}
		case "(":
			if called == None && assigned == None {
				called = o.nameBefore(i, first)
			}
		case "=>":
			if o.syntax.has(templates) && (o.At(i+1) == "{" || o.At(assigned+1) != ":") { // "a: () => b" can be a type
				return assigned, false
			}
			if o.Language == CSharp && o.At(i-1) == ")" {
				return called, false
			}
		case "{":
			if o.syntax.has(bareFunctions) && called != None && o.At(first) != "return" {
				return called, false
			}
		}
	}
	return None, false
}

// declaresType tells "struct point {" from "struct point *make(…)", and "class A" from a variable of that name.
func (o *Outline) declaresType(keyword int, s Statement) bool {
	if o.Language == C || o.Language == CPP || o.Language == ObjectiveC {
		return o.Is(keyword+2, " { : final ")
	}
	return !IsKeyword(o.At(keyword+1)) && (keyword == s.First || o.KindAt(keyword-1) == Word || o.Is(keyword-1, " ) ] ")) &&
		(o.At(keyword) != "mod" || o.At(keyword+2) == "{")
}

// functionName finds the name after a keyword such as "def", past a receiver, type parameters or "self.".
func (o *Outline) functionName(keyword, end int) int {
	i := keyword + 1
	switch {
	case o.At(i) == "(" && o.Language == Go && o.Tokens[keyword].End < o.Tokens[i].Start && o.At(o.Skip(i)+1) == "(":
		i = o.Skip(i)
	case o.At(i) == "<" && o.Language == Kotlin:
		for i < min(end, keyword+40) && o.At(i-1) != ">" {
			i++
		}
	case o.Is(i, " * & ") && o.syntax.has(slashComments):
		i++
	}
	if o.At(i) == "`" && o.Language == Kotlin { // a name with spaces; its first word stands for it
		return min(i+1, end-1)
	}
	for o.KindAt(i) == Word && o.Is(i+1, " . : ") && o.KindAt(i+2) == Word && (o.At(i+1) == "." || o.Language == Lua) {
		i += 2
	}
	if i >= end || o.KindAt(i) != Word || !o.Is(i+1, " ( < [ { ") && (!o.syntax.has(indented) || o.Language == Python) {
		return None
	}
	return i
}

// nameBefore returns the word before the parenthesis at i, past type parameters.
func (o *Outline) nameBefore(i, first int) int {
	if i--; o.At(i) == ">" {
		for stop := max(first, i-20); i > stop && o.At(i) != "<"; {
			i--
		}
		i--
	}
	if i < first || o.KindAt(i) != Word || IsKeyword(o.At(i)) || o.At(i-1) == "." || o.At(i) == "synchronized" {
		return None
	}
	return i
}
