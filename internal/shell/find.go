package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/ownproof/ownproof/internal/wordlist"
)

// findActions reads the commands of find's -exec, where {} stands for what it finds.
func (r *reader) findActions(find *Command, s scope) (out []*Command) {
	found := foundPaths(find.Args)
	for args := find.Args; !r.spent(); {
		start := slices.IndexFunc(args, func(w Word) bool { return wordlist.Has("-exec -execdir -ok -okdir", w.Text) }) + 1
		if start == 0 {
			break
		}
		end := start
		for end < len(args) && !wordlist.Has("; +", args[end].Text) {
			end++
		}
		if end > start {
			out = append(out, r.call(fill(args[start:end], "{}", found), s)...)
		}
		args = args[end:]
	}
	return out
}

// fill puts paths, of which there is at least one, in place of the first word that is the placeholder.
func fill(command []Word, placeholder string, paths []Word) []Word {
	at := slices.IndexFunc(command, func(w Word) bool { return w.Text == placeholder })
	if at < 0 {
		return command
	}
	return slices.Concat(command[:at], paths, command[at+1:])
}

// xargs completes the command that xargs runs with what is piped in.
func (r *reader) xargs(command []Word, a Arguments, input []*Command) []Word {
	var listed []Word
	if len(input) == 1 && input[0].Dir == r.dir {
		switch from := input[0]; from.Name {
		case "find":
			listed = foundPaths(from.Args)
		case "ls":
			listed = slices.DeleteFunc(Split(from.Args, "").Operands, func(w Word) bool { return !strings.Contains(w.Text, "*") })
		}
	}
	switch placeholders := a.Values("-I -J"); {
	case len(placeholders) > 0 && len(listed) > 0:
		return fill(command, placeholders[0].Text, listed)
	case a.Has("-I -J -i"):
		return command
	case len(listed) == 0:
		listed = []Word{r.bind(Word{Text: "$@", Dynamic: true, From: input})}
	}
	return concat(command, listed)
}

// foundPaths describes what find matches: each folder, narrowed by the names that it looks for.
func foundPaths(args []Word) (paths []Word) {
	end := slices.IndexFunc(args, func(w Word) bool { return strings.HasPrefix(w.Text, "-") || wordlist.Has("( !", w.Text) })
	if end < 0 {
		end = len(args)
	}
	folders, tests := args[:end], texts(args[end:])
	if end == 0 {
		folders = []Word{literal(".")}
	}
	var names []string
	narrowed := false
	for i, test := range tests {
		negated := i > 0 && wordlist.Has("! -not", tests[i-1])
		switch {
		case test == "-o" && i > 0 && tests[i-1] == "-prune": // what came before is left out
			names, narrowed = nil, true
		case wordlist.Has("-name -iname -path", test) && !negated && i+1 < len(tests):
			names = append(names, strings.TrimPrefix(tests[i+1], "*/"))
		case negated || wordlist.Has("-empty -mtime -mmin -atime -size -regex -iregex -newer -perm -user -xtype -lname", test) || test == "l":
			narrowed = true
		}
	}
	switch {
	case len(names) > 0:
	case narrowed && path.Base(folders[0].Text) != "hooks":
		names = []string{"{}"}
	case slices.Contains(tests, "-maxdepth") && slices.Contains(tests, "f"):
		names = []string{"*"}
	}
	for _, folder := range folders {
		if len(names) == 0 {
			paths = append(paths, folder)
		}
		for _, name := range names {
			if len(paths) >= maxOrigins {
				break
			}
			paths = append(paths, literal(folder.Text+"/"+name))
			// A name matches at any depth, and the hooks' folder is the one that matters.
			if path.Base(folder.Text) == ".git" {
				paths = append(paths, literal(folder.Text+"/hooks/"+name))
			} else if wordlist.Has("pre-commit pre-push", name) {
				paths = append(paths, literal(folder.Text+"/.git/hooks/"+name))
			}
		}
	}
	return paths
}
