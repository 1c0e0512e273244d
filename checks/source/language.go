// Package source knows what a file is from its path (its [Language] and [Role])
// and reads program text just far enough to tell code from comments and
// strings, and to find functions.
package source

import (
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/internal/wordlist"
)

// Language is a programming or data language, by the name that config uses.
// The empty Language means "not known".
type Language string

// The languages.
const (
	C          Language = "c"
	Clojure    Language = "clojure"
	CPP        Language = "cpp"
	CSharp     Language = "csharp"
	CSS        Language = "css"
	Dart       Language = "dart"
	Dockerfile Language = "dockerfile"
	Elixir     Language = "elixir"
	Erlang     Language = "erlang"
	FSharp     Language = "fsharp"
	Go         Language = "go"
	GraphQL    Language = "graphql"
	Groovy     Language = "groovy"
	Haskell    Language = "haskell"
	HTML       Language = "html"
	INI        Language = "ini"
	Java       Language = "java"
	JavaScript Language = "javascript"
	JSON       Language = "json"
	Julia      Language = "julia"
	Kotlin     Language = "kotlin"
	Lua        Language = "lua"
	Make       Language = "make"
	Nix        Language = "nix"
	ObjectiveC Language = "objective-c"
	OCaml      Language = "ocaml"
	Perl       Language = "perl"
	PHP        Language = "php"
	PowerShell Language = "powershell"
	Protobuf   Language = "protobuf"
	Python     Language = "python"
	R          Language = "r"
	Ruby       Language = "ruby"
	Rust       Language = "rust"
	Scala      Language = "scala"
	SCSS       Language = "scss" // also Sass, Less and Stylus
	Shell      Language = "shell"
	Solidity   Language = "solidity"
	SQL        Language = "sql"
	Svelte     Language = "svelte"
	Swift      Language = "swift"
	Terraform  Language = "terraform"
	TOML       Language = "toml"
	TypeScript Language = "typescript"
	Vue        Language = "vue"
	XML        Language = "xml"
	YAML       Language = "yaml"
	Zig        Language = "zig"
	// Other is program text of no known syntax. None of it is taken for a comment.
	Other Language = "other"
)

// languages gives each language its files' usual role and their extensions, each between spaces.
var languages = []struct {
	name       Language
	role       Role
	extensions string
}{
	{Go, RoleSource, " .go "},
	{TypeScript, RoleSource, " .ts .tsx .mts .cts "},
	{JavaScript, RoleSource, " .js .jsx .mjs .cjs "},
	{Python, RoleSource, " .py .pyi .pyw .pyx .bzl .star "},
	{JSON, RoleConfig, " .json .jsonc .json5 "},
	{YAML, RoleConfig, " .yaml .yml "},
	{TOML, RoleConfig, " .toml "},
	{Java, RoleSource, " .java "},
	{Rust, RoleSource, " .rs "},
	{Ruby, RoleSource, " .rb .rake .ru .gemspec .cr "},
	{CSharp, RoleSource, " .cs .csx "},
	{C, RoleSource, " .c .h "},
	{CPP, RoleSource, " .cc .cpp .cxx .hh .hpp .hxx .cu .ino "},
	{Kotlin, RoleSource, " .kt .kts "},
	{PHP, RoleSource, " .php .phtml "},
	{Swift, RoleSource, " .swift "},
	{Shell, RoleSource, " .sh .bash .zsh .fish .ksh .bats "},
	{HTML, RoleSource, " .html .htm .erb .ejs .hbs .jinja .jinja2 .j2 .twig .jsp .cshtml .razor .heex .gohtml "},
	{CSS, RoleSource, " .css "},
	{SCSS, RoleSource, " .scss .sass .less .styl "},
	{Vue, RoleSource, " .vue "},
	{Svelte, RoleSource, " .svelte .astro "},
	{SQL, RoleSource, " .sql .psql .ddl "},
	{Scala, RoleSource, " .scala .sc .sbt "},
	{Dart, RoleSource, " .dart "},
	{Elixir, RoleSource, " .ex .exs "},
	{Erlang, RoleSource, " .erl .hrl "},
	{Lua, RoleSource, " .lua "},
	{R, RoleSource, " .r "},
	{Solidity, RoleSource, " .sol "},
	{Groovy, RoleSource, " .groovy .gradle "},
	{ObjectiveC, RoleSource, " .m .mm "},
	{Perl, RoleSource, " .pl .pm "},
	{PowerShell, RoleSource, " .ps1 .psm1 "},
	{Haskell, RoleSource, " .hs .elm .purs "},
	{Clojure, RoleSource, " .clj .cljs .cljc .el .lisp .scm "},
	{FSharp, RoleSource, " .fs .fsx "},
	{OCaml, RoleSource, " .ml .mli "},
	{Julia, RoleSource, " .jl "},
	{Zig, RoleSource, " .zig "},
	{Protobuf, RoleSource, " .proto .thrift .prisma "},
	{GraphQL, RoleSource, " .graphql .gql "},
	{Make, RoleSource, " .mk .cmake "},
	{Other, RoleSource, " .bat .cmd .vb .vbs .asm .s .nim .pas .f90 .cob .tcl .awk .coffee .rego .cedar .move .vy .gleam .ipynb "},
	{Terraform, RoleInfrastructure, " .tf .tfvars .tofu .hcl .bicep "},
	{Dockerfile, RoleInfrastructure, " .dockerfile "},
	{Nix, RoleInfrastructure, " .nix "},
	{XML, RoleConfig, " .xml .plist .config .csproj .fsproj .vbproj .props .targets .runsettings "},
	{INI, RoleConfig, " .ini .cfg .conf .properties .env .service "},
}

// Languages lists every language, sorted.
func Languages() []Language {
	all := make([]Language, len(languages))
	for i, l := range languages {
		all[i] = l.name
	}
	slices.Sort(all)
	return all
}

// LanguageOf returns the language that a file's name stands for, or "".
// [Settings.Language] adds the configured extensions.
func LanguageOf(file string) Language {
	name := strings.ToLower(path.Base(file))
	ext := path.Ext(name)
	for _, l := range languages {
		if wordlist.Has(l.extensions, ext) {
			return l.name
		}
	}
	switch stem, _, _ := strings.Cut(name, "."); {
	case stem == "dockerfile", stem == "containerfile":
		return Dockerfile
	case wordlist.Has(" makefile gnumakefile justfile cmakelists.txt ", name):
		return Make
	case wordlist.Has(" rakefile gemfile podfile vagrantfile fastfile ", name):
		return Ruby
	case stem == "jenkinsfile":
		return Groovy
	case wordlist.Has(" .coveragerc .env .npmrc .htaccess ", name), strings.HasPrefix(name, ".env."):
		return INI
	}
	return ""
}

// role is what a file in l is when nothing else about its path says.
func (l Language) role() Role {
	for _, known := range languages {
		if known.name == l {
			return known.role
		}
	}
	return ""
}
