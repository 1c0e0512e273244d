package doc

import (
	"strings"
	"unicode/utf8"
)

// GeneratedYAML gives what [YAMLDocuments] gives, several times faster on the
// regular YAML that package managers write. It reads only one-line entries
// whose meaning is certain, and hands everything else to the YAML library.
func GeneratedYAML(data []byte) ([]*Node, error) {
	if documents, ok := readRegular(string(data)); ok {
		return documents, nil
	}
	return YAMLDocuments(data)
}

func readRegular(text string) (documents []*Node, ok bool) {
	if !onlyOrdinaryCharacters(text) {
		return nil, false
	}
	r := regularReader{text: text}
	for r.advance(); r.indent >= 0; {
		if r.atDocumentStart() {
			r.advance()
			continue
		}
		root := r.mapping(0, 0)
		if root == nil {
			return nil, false
		}
		documents = append(documents, root)
	}
	return documents, true
}

// onlyOrdinaryCharacters rules out tabs, control characters and YAML's other line breaks.
func onlyOrdinaryCharacters(text string) bool {
	for i := 0; i < len(text); i++ {
		if c := text[i]; c-' ' < 0x5f || c == '\n' || strings.HasPrefix(text[i:], "\r\n") {
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if r < 0xa0 || r == 0x2028 || r == 0x2029 || r == 0xfeff || r >= 0xfffd && r <= 0xffff {
			return false
		}
		i += size - 1
	}
	return true
}

// regularReader stands on one line. Its methods return nil for what they are not sure of.
type regularReader struct {
	text         string
	start, next  int // the offsets of this line and the next
	line, indent int // indent is -1 at the end
	content      string

	nodes   []Node   // handed out one by one, to spare the allocator
	pending []Member // of the mappings still open
}

// advance moves to the next line that is neither blank nor a comment.
func (r *regularReader) advance() {
	for r.start = r.next; r.next < len(r.text); r.start = r.next {
		line, _, _ := strings.Cut(r.text[r.start:], "\n")
		r.next, r.line = r.start+len(line)+1, r.line+1
		r.content = strings.TrimLeft(line, " ")
		r.indent = len(line) - len(r.content)
		if r.content = strings.TrimRight(strings.TrimSuffix(r.content, "\r"), " "); r.content != "" && r.content[0] != '#' {
			return
		}
	}
	r.start, r.indent, r.content = len(r.text), -1, ""
}

func (r *regularReader) atDocumentStart() bool { return r.indent == 0 && r.content == "---" }

func (r *regularReader) node(kind Kind, text string) *Node {
	if len(r.nodes) == 0 {
		r.nodes = make([]Node, 128)
	}
	n := &r.nodes[0]
	r.nodes = r.nodes[1:]
	n.kind, n.text, n.line = kind, text, int32(r.line)
	return n
}

func (r *regularReader) mapping(indent, depth int) *Node {
	const deepest = 8 // also bounds how often a line can be read again
	n, first := r.node(Map, ""), len(r.pending)
	defer func() { r.pending = r.pending[:first] }()
	for r.indent == indent && !r.atDocumentStart() && depth < deepest {
		start, line := r.start, r.line
		if m := r.member(depth); m.Value != nil && r.indent <= indent {
			r.pending = append(r.pending, m)
			continue
		}
		r.next, r.line = start, line-1
		r.advance()
		if !r.delegate() {
			return nil
		}
	}
	if r.indent > indent || len(r.pending) == first {
		return nil
	}
	n.members = append(n.members, r.pending[first:]...)
	return n
}

// delegate has the library read the one entry that starts on this line.
func (r *regularReader) delegate() bool {
	start, line, indent := r.start, r.line, r.indent
	if strings.IndexByte("-.%{[&!:", r.content[0]) >= 0 {
		return false
	}
	for r.advance(); r.indent > indent || r.indent == indent && !r.atDocumentStart() && (r.content[0] == '-' || r.content[0] == ':'); {
		r.advance()
	}
	entry := r.text[start:r.start]
	if strings.Contains(entry, "<<") || strings.Contains(entry, "&") && strings.Contains(entry, "*") {
		return false // it may merge or share values; an alias of another entry is an error below
	}
	documents, err := YAMLDocuments([]byte(entry))
	if err != nil || len(documents) != 1 || len(documents[0].members) != 1 || strings.Contains(entry, "\n---") {
		return false
	}
	certain := true
	documents[0].Walk(func(_ string, n *Node) bool {
		certain = certain && n.kind != Null // a missing value takes its line from what follows
		n.line += int32(line - 1)
		if n.textRow > 0 {
			n.textRow += int32(line - 1)
		}
		for i := range n.members {
			n.members[i].Line += line - 1
		}
		return true
	})
	r.pending = append(r.pending, documents[0].members[0])
	return certain
}

func (r *regularReader) member(depth int) Member {
	m, indent := Member{Line: r.line}, r.indent
	var rest string
	if m.Key, rest = cutKey(r.content); m.Key == "" {
		return m
	}
	if rest != "" {
		m.Value = r.inline(rest)
		r.advance()
		return m
	}
	switch r.advance(); {
	case r.indent <= indent:
	case strings.HasPrefix(r.content, "- "):
		m.Value = r.sequence()
	default:
		m.Value = r.mapping(r.indent, depth+1)
	}
	return m
}

func (r *regularReader) sequence() *Node {
	n := r.node(List, "")
	for indent := r.indent; r.indent == indent && strings.HasPrefix(r.content, "- "); r.advance() {
		item := r.scalar(r.content[2:])
		if item == nil {
			return nil
		}
		n.items = append(n.items, item)
	}
	return n
}

// inline reads a scalar, or a flow collection of scalars.
func (r *regularReader) inline(s string) *Node {
	var n *Node
	switch last := s[len(s)-1]; {
	case s[0] == '{' && last == '}':
		n = r.node(Map, "")
	case s[0] == '[' && last == ']':
		n = r.node(List, "")
	default:
		return r.scalar(s)
	}
	if s = s[1 : len(s)-1]; s == "" {
		return n
	} else if strings.ContainsAny(s, "{}[]?") {
		return nil
	}
	for part := range strings.SplitSeq(s, ",") {
		key := ""
		if part = strings.Trim(part, " "); n.kind == Map {
			key, part = cutKey(part)
		}
		switch value := r.scalar(part); {
		case value == nil:
			return nil
		case n.kind == Map:
			n.members = append(n.members, Member{Key: key, Line: r.line, Value: value})
		default:
			n.items = append(n.items, value)
		}
	}
	return n
}

func (r *regularReader) scalar(s string) *Node {
	if s == "true" || s == "false" {
		return r.node(Bool, s)
	}
	text, ok := scalarText(s)
	if !ok || mayBeNumber(s) {
		return nil
	}
	return r.node(String, text)
}

// mayBeNumber is false for "1.2.3" and for most hashes.
func mayBeNumber(s string) bool {
	if s[0] >= '0' && s[0] <= '9' {
		return strings.Count(s, ".") < 2 && (!strings.ContainsAny(s, "acdf/") || strings.ContainsAny(s, "xX"))
	}
	return s[0] == '.' && strings.Count(s, ".") < 2
}

// cutKey splits "key: rest". Both are empty if s is not certainly that.
func cutKey(s string) (key, rest string) {
	const longestKey = 1000
	key, rest, found := strings.Cut(s, ": ")
	if !found {
		key, found = strings.CutSuffix(s, ":")
	}
	if text, ok := scalarText(key); found && ok && text != "" && len(key) < longestKey {
		return text, strings.TrimLeft(rest, " ")
	}
	return "", ""
}

// scalarText reads a quoted scalar without escapes, or a plain one that holds no syntax.
func scalarText(s string) (text string, ok bool) {
	if s == "" {
		return "", false
	}
	first, last := s[0], s[len(s)-1]
	if first == '\'' || first == '"' {
		text = s[1:max(len(s)-1, 1)]
		return text, len(s) > 1 && last == first && strings.IndexByte(text, first) < 0 && strings.IndexByte(text, '\\') < 0
	}
	plain := first|0x20 >= 'a' && first|0x20 <= 'z' || first >= '.' && first <= '9' || first == '^' ||
		first == '~' && len(s) > 1 || strings.HasPrefix(s, "__m")
	keyword := len(s) <= 5 && (strings.EqualFold(s, "null") || strings.EqualFold(s, "true") || strings.EqualFold(s, "false"))
	return s, plain && !keyword && last != ':' && last != ' ' && !strings.HasPrefix(s, "...") &&
		(strings.IndexByte(s, ' ') < 0 || !strings.Contains(s, ": ") && !strings.Contains(s, " #"))
}
