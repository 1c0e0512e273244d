package doc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// JSON reads JSON, with or without comments and trailing commas. A document with no value gives nil.
func JSON(data []byte) (*Node, error) {
	if !bytes.HasSuffix(data, []byte{'\n'}) {
		data = append(slices.Clip(data), '\n') // hujson wants a last comment ended
	}
	lines := indexLines(data)
	if offset := firstTooDeep(data); offset >= 0 {
		return nil, tooDeep(lines.line(offset))
	}
	value, err := hujson.Parse(data)
	switch {
	case err == nil:
		return fromJSON(&value, lines), nil
	case value.Value == nil && value.StartOffset == len(data):
		return nil, nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errorf(len(lines), "the JSON ends too early")
	}
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column) // without them the line is 1
	reason := errors.Unwrap(err).Error()
	if strings.HasPrefix(reason, "invalid literal") {
		reason = "invalid string, number or word"
	}
	return nil, errorf(line, "%s (column %d)", reason, column)
}

// firstTooDeep returns the offset at which nesting passes MaxDepth, or -1. hujson recurses without a limit.
func firstTooDeep(data []byte) int {
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '{', '[':
			if depth++; depth > MaxDepth {
				return i
			}
		case '}', ']':
			depth--
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '/':
			end := "\n"
			if bytes.HasPrefix(data[i:], []byte("/*")) {
				end = "*/"
			}
			length := bytes.Index(data[min(i+2, len(data)):], []byte(end))
			if length < 0 {
				return -1
			}
			i += 1 + length + len(end)
		}
	}
	return -1
}

func fromJSON(value *hujson.Value, lines lineIndex) *Node {
	n := &Node{line: int32(lines.line(value.StartOffset))}
	switch v := value.Value.(type) {
	case *hujson.Object:
		n.kind, n.members = Map, make([]Member, len(v.Members))
		for i := range v.Members {
			m := &v.Members[i]
			name, _ := m.Name.Value.(hujson.Literal)
			n.members[i] = Member{Key: unquote(name), Line: lines.line(m.Name.StartOffset), Value: fromJSON(&m.Value, lines)}
		}
	case *hujson.Array:
		n.kind, n.items = List, make([]*Node, len(v.Elements))
		for i := range v.Elements {
			n.items[i] = fromJSON(&v.Elements[i], lines)
		}
	case hujson.Literal:
		switch v.Kind() {
		case 'n':
			n.kind = Null
		case 't', 'f':
			n.kind, n.text = Bool, string(v)
		case '"':
			n.kind, n.text = String, unquote(v)
		default:
			n.kind, n.text = Number, string(v)
		}
	}
	return n
}

func unquote(s hujson.Literal) string {
	if bytes.IndexByte(s, '\\') < 0 {
		return string(s[1 : len(s)-1])
	}
	return s.String()
}
