// Package doc reads JSON, JSONC, YAML, TOML and Markdown front matter into one
// ordered tree in which every key and value knows its line.
//
// The parsers take decoded text (see text.Decode). Every method of [Node] is
// safe on nil, which stands for an absent value, so lookups chain:
//
//	root.Get("permissions", "allow").Strings()
package doc

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// MaxDepth is the deepest nesting that is read.
const MaxDepth = 200

// ErrLimit marks a document that is nested too deeply or whose aliases expand too far.
var ErrLimit = errors.New("past the limit")

// Error says where and why a document cannot be read. It quotes no value, since one may be a secret.
type Error struct {
	Line int // from 1
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// ErrorLine returns the line that err names, or 0.
func ErrorLine(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Line
	}
	return 0
}

func errorf(line int, format string, args ...any) error {
	return &Error{Line: max(line, 1), Err: fmt.Errorf(format, args...)}
}

func tooDeep(line int) error {
	return errorf(line, "nesting is %w of %d levels", ErrLimit, MaxDepth)
}

// Parse reads data as the extension of name says: YAML, TOML, or else JSON.
func Parse(name string, data []byte) (*Node, error) {
	switch strings.ToLower(path.Ext(name)) {
	case ".yaml", ".yml":
		return YAML(data)
	case ".toml":
		return TOML(data)
	}
	return JSON(data)
}

// lineIndex holds the offset of each line feed.
type lineIndex []int

func indexLines(data []byte) lineIndex {
	index := make(lineIndex, 0, bytes.Count(data, []byte{'\n'}))
	for i, c := range data {
		if c == '\n' {
			index = append(index, i)
		}
	}
	return index
}

func (x lineIndex) line(offset int) int {
	i, _ := slices.BinarySearch(x, offset)
	return i + 1
}
