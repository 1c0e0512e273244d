package doc

import (
	"bytes"
	"errors"
	"regexp"
	"sync"
)

// Markdown is a Markdown file split at the end of its front matter.
type Markdown struct {
	Front    *Node // nil when there is none
	Body     []byte
	BodyLine int // the file's line on which Body starts
}

// FrontMatter splits data. Lines count from the top of the file. Like the tools
// that read such files, it takes a top-level value that is not valid YAML
// (`globs: **/*.c`) as a string. On an error the body is still set.
func FrontMatter(data []byte) (Markdown, error) {
	offset, line, opened := 0, 0, false
	for text := range bytes.Lines(data) {
		line++
		switch trimmed := bytes.TrimRight(text, " \t\r\n"); {
		case string(trimmed) == "---" && opened:
			front, err := lenientYAML(data[:offset])
			return Markdown{Front: front, Body: data[offset+len(text):], BodyLine: line + 1}, err
		case string(trimmed) == "---":
			opened = true
		case !opened && len(trimmed) > 0:
			return Markdown{Body: data, BodyLine: 1}, nil
		}
		offset += len(text)
	}
	return Markdown{Body: data, BodyLine: 1}, nil
}

var topLevelPair = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^([\w.-]+):[ \t]+(\S.*?)[ \t]*\r?$`)
})

func lenientYAML(data []byte) (*Node, error) {
	front, err := YAML(data)
	if err == nil || errors.Is(err, ErrLimit) {
		return front, err
	}
	return YAML(topLevelPair().ReplaceAllFunc(data, func(line []byte) []byte {
		if _, err := YAML(line); err == nil {
			return line
		}
		parts := topLevelPair().FindSubmatch(line)
		return bytes.Join([][]byte{parts[1], []byte(": '"), bytes.ReplaceAll(parts[2], []byte("'"), []byte("''")), []byte("'")}, nil)
	}))
}
