package cisetup

import (
	"math"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ownproof/ownproof/internal/text"
)

// ownersFiles lists where a forge looks for code owners, first choice first.
func ownersFiles(forge Forge) []string {
	if forge == GitHub {
		return []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"}
	}
	return []string{"CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"}
}

// unguarded lists the patterns that the owners file lacks. On GitHub that takes
// in every workflow, since any job of the right name satisfies a required check.
func unguarded(forge Forge, ownersFile string, content []byte) []string {
	patterns := []string{"/.ownproof/", "/.github/workflows/", "/" + ownersFile}
	if forge == GitLab {
		patterns = []string{"/.ownproof/", "/" + pipelinePath, "/" + templatePath, "/" + ownersFile}
	}
	// A file that a forge prefers would take this one's place.
	files := ownersFiles(forge)
	for _, preferred := range files[:slices.Index(files, ownersFile)] {
		patterns = append(patterns, "/"+preferred)
	}
	lines := string(text.Decode(content))
	return slices.DeleteFunc(patterns, func(pattern string) bool {
		if strings.HasSuffix(pattern, "/") {
			pattern += "any-file"
		}
		return owned(lines, pattern[1:])
	})
}

// owned applies the last line that matches a file. A line without an owner takes the guard away.
func owned(lines, file string) (guarded bool) {
	var sectionOwned, optional bool
	for line := range strings.Lines(lines) {
		line, _, _ = strings.Cut(" "+line, " #")
		words := strings.Fields(line)
		switch {
		case len(words) == 0:
		case words[0][0] == '[' || strings.HasPrefix(words[0], "^["): // a GitLab section
			if guarded {
				return true
			}
			sectionOwned, optional = strings.Contains(line, "@"), words[0][0] == '^'
		case matches(words[0], file):
			guarded = !optional && (len(words) > 1 || sectionOwned)
		}
	}
	return guarded
}

func matches(pattern, file string) bool {
	glob := strings.Trim(pattern, "/")
	if !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
		glob = "**/" + glob
	}
	return doublestar.MatchUnvalidated(glob, file) || !strings.HasSuffix(pattern, "/*") && doublestar.MatchUnvalidated(glob+"/**", file)
}

func (in *installer) codeOwners() {
	files := ownersFiles(in.Forge)
	name, content := files[0], []byte(nil)
	for _, candidate := range files {
		if data, found := in.read(candidate); found {
			name, content = candidate, data
			break
		}
	}
	missing := unguarded(in.Forge, name, content)
	if len(missing) == 0 {
		return
	}
	lines := "# A change could otherwise edit the check that judges it.\n"
	if in.Forge == GitLab {
		lines += "[Ownproof]\n"
	}
	if lines += strings.Join(missing, " "+in.Owner+"\n") + " " + in.Owner + "\n"; in.Owner == "" || text.IsBinary(content) {
		in.step("in " + name + ", give an owner to " + strings.Join(missing, ", "))
		return
	}
	in.write(name, insert(string(content), math.MaxInt, lines))
	if in.Forge == GitHub && strings.HasPrefix(in.Owner, "@") && !strings.Contains(in.Owner, "/") {
		in.step("if " + in.Owner + " is an organisation, name one of its teams in " + name + " instead")
	}
}
