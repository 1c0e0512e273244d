package source

// trait is one thing that a language's syntax has.
type trait uint32

const (
	slashComments   trait = 1 << iota // to the end of the line, after two slashes
	hashComments                      // after "#"
	spacedHash                        // "#" starts a comment only at the start of a word
	nestedComments                    // block comments nest
	charLiterals                      // "'" quotes one character, and otherwise is no quote
	tripleQuotes                      // three quotes open a string of many lines
	longStrings                       // any string can span lines
	rawBackticks                      // "`" opens a string without escapes
	rawSingle                         // "'" opens a string without escapes
	templates                         // "`" opens a string with ${code} in it
	regexps                           // /pattern/
	heredocs                          // <<WORD
	markup                            // tags, with prose between them
	indented                          // indentation shows the blocks
	offside                           // indentation is part of the meaning
	lineBased                         // only a backslash continues a line
	semicolons                        // only ";" ends a statement
	bareFunctions                     // functions are declared without a keyword
	looseSemicolons                   // a ";" at the end of a line means nothing
)

// syntax is as much of a language as the lexer needs.
type syntax struct {
	traits      trait
	lineComment string // besides those that the traits give
	open, close string // a block comment
}

func (s syntax) has(t trait) bool { return s.traits&t != 0 }

func syntaxOf(l Language) syntax {
	curly := func(t trait) syntax { return syntax{traits: t | slashComments, open: "/*", close: "*/"} }
	switch l {
	case Go:
		return curly(rawBackticks | looseSemicolons)
	case JavaScript, TypeScript:
		return curly(templates | regexps | bareFunctions | looseSemicolons)
	case C, CPP, ObjectiveC:
		return curly(charLiterals | bareFunctions)
	case Java, CSharp:
		return curly(charLiterals | tripleQuotes | bareFunctions)
	case Dart, Groovy:
		return curly(tripleQuotes | bareFunctions)
	case Kotlin, Scala, Swift:
		return curly(charLiterals | tripleQuotes | nestedComments | looseSemicolons)
	case Rust:
		return curly(charLiterals | longStrings | nestedComments)
	case PHP:
		return curly(hashComments | longStrings | heredocs | rawBackticks)
	case Solidity, Protobuf, SCSS:
		return curly(0)
	case Zig:
		return syntax{traits: slashComments}
	case Terraform:
		return curly(hashComments | heredocs)
	case JSON:
		return curly(0)
	case CSS:
		return syntax{open: "/*", close: "*/"}
	case Python:
		return syntax{traits: hashComments | tripleQuotes | indented | offside | looseSemicolons}
	case Ruby:
		return syntax{traits: hashComments | regexps | heredocs | rawBackticks | indented | looseSemicolons, open: "\n=begin", close: "\n=end"}
	case Perl:
		return syntax{traits: hashComments | spacedHash | regexps | heredocs | rawBackticks}
	case Elixir, Julia:
		return syntax{traits: hashComments | tripleQuotes | indented}
	case Shell:
		return syntax{traits: hashComments | spacedHash | longStrings | rawSingle | heredocs | lineBased | bareFunctions}
	case PowerShell:
		return syntax{traits: hashComments | spacedHash | rawSingle, open: "<#", close: "#>"}
	case R, GraphQL:
		return syntax{traits: hashComments | tripleQuotes}
	case Nix:
		return syntax{traits: hashComments | spacedHash, open: "/*", close: "*/"}
	case YAML:
		return syntax{traits: hashComments | spacedHash | rawSingle | indented | offside | lineBased}
	case TOML:
		return syntax{traits: hashComments | tripleQuotes | rawSingle | lineBased}
	case INI, Dockerfile, Make:
		return syntax{traits: hashComments | spacedHash | rawSingle | lineBased}
	case SQL:
		return syntax{traits: longStrings | rawSingle | semicolons, lineComment: "--", open: "/*", close: "*/"}
	case Lua:
		return syntax{traits: indented, lineComment: "--", open: "--[[", close: "]]"}
	case Haskell:
		return syntax{traits: charLiterals | nestedComments | indented | offside, lineComment: "-- ", open: "{-", close: "-}"}
	case FSharp:
		return syntax{traits: slashComments | charLiterals | tripleQuotes | indented | offside, open: "(* ", close: "*)"}
	case OCaml:
		return syntax{traits: charLiterals | nestedComments | indented, open: "(*", close: "*)"}
	case Erlang:
		return syntax{traits: indented, lineComment: "%"}
	case Clojure:
		return syntax{traits: charLiterals | longStrings, lineComment: ";"}
	case HTML, Vue, Svelte, XML:
		return syntax{traits: markup | templates | bareFunctions | looseSemicolons, open: "<!--", close: "-->"}
	}
	return syntax{traits: lineBased}
}

// IsKeyword reports whether word is reserved in common languages. It is meant for highlighting.
func IsKeyword(word string) bool {
	switch word {
	case "and", "as", "assert", "async", "await", "break", "case", "catch", "class", "const", "continue", "def", "default",
		"defer", "do", "elif", "else", "elsif", "end", "enum", "except", "export", "extends", "false", "False", "fi", "finally",
		"fn", "for", "foreach", "from", "fun", "func", "function", "if", "impl", "implements", "import", "in", "interface", "is",
		"lambda", "let", "match", "mut", "namespace", "new", "nil", "None", "not", "null", "or", "package", "private",
		"protected", "pub", "public", "raise", "range", "rescue", "return", "static", "struct", "switch", "then", "throw",
		"throws", "trait", "true", "True", "try", "type", "unless", "use", "using", "val", "var", "void", "when", "while",
		"with", "yield":
		return true
	}
	return false
}
