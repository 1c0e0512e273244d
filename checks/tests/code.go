package tests

import (
	"strings"

	"github.com/ownproof/ownproof/checks"
)

// codeLines estimates which lines could run, for a file that no report describes.
func (s Scope) codeLines(_ string, edit *checks.Edit) []checks.LineRange {
	var lines []checks.LineRange
	for i, line := range edit.New {
		if strings.TrimSpace(line) != "" {
			lines = extend(lines, i+1)
		}
	}
	return lines
}
