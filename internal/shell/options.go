package shell

import (
	"strings"

	"github.com/ownproof/ownproof/internal/wordlist"
)

// Option is one option of a command, with its value if it takes one.
type Option struct {
	Name  string // "-o" or "--output"; a cluster such as -rf gives one Option for each letter
	Value Word
}

// Arguments is a command's arguments told apart.
type Arguments struct {
	Options  []Option
	Operands []Word
}

// Split tells options from operands as getopt does. valued lists, separated by
// spaces, the options that take a value.
func Split(args []Word, valued string) Arguments { return split(args, valued, false) }

// split with leading stops at the first operand, as a wrapper does.
func split(args []Word, valued string, leading bool) Arguments {
	var a Arguments
	for i := 0; i < len(args); i++ {
		arg := args[i]
		add := func(name, attached string, hasValue bool) {
			option := Option{Name: name}
			if hasValue {
				option.Value = arg.withText(attached)
			} else if wordlist.Has(valued, name) && i+1 < len(args) {
				i++
				option.Value = args[i]
			}
			a.Options = append(a.Options, option)
		}
		switch text := arg.Text; {
		case text == "--":
			a.Operands = append(a.Operands, args[i+1:]...)
			return a
		case len(text) < 2 || text[0] != '-':
			if leading {
				a.Operands = args[i:]
				return a
			}
			a.Operands = append(a.Operands, arg)
		case text[1] == '-' || wordlist.Has(valued, text):
			add(strings.Cut(text, "="))
		default:
			for j := 1; j < len(text); j++ {
				name := "-" + text[j:j+1]
				if wordlist.Has(valued, name) {
					add(name, text[j+1:], j+1 < len(text))
					break
				}
				add(name, "", false)
			}
		}
	}
	return a
}

// Has reports whether any of the options in a list separated by spaces is present.
func (a Arguments) Has(names string) bool { return len(a.Values(names)) > 0 }

// Values lists the value of each use of the options in a list separated by spaces.
func (a Arguments) Values(names string) []Word {
	var values []Word
	for _, option := range a.Options {
		if wordlist.Has(names, option.Name) {
			values = append(values, option.Value)
		}
	}
	return values
}

// Operand is the text of the operand at i, or empty.
func (a Arguments) Operand(i int) string {
	if i < len(a.Operands) {
		return a.Operands[i].Text
	}
	return ""
}

// abbreviates reports whether an option starts with shortest and is a beginning of full, as git allows.
func (a Arguments) abbreviates(shortest, full string) bool {
	for _, option := range a.Options {
		if strings.HasPrefix(option.Name, shortest) && strings.HasPrefix(full, option.Name) {
			return true
		}
	}
	return false
}
