package doc

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Kind is the type of a value.
type Kind uint8

// The kinds. Dates and times are strings.
const (
	Absent Kind = iota // the kind of a nil Node
	Null
	Bool
	Number
	String
	List
	Map
)

// String names the kind for a message: "a list".
func (k Kind) String() string {
	return [...]string{"absent", "null", "a boolean", "a number", "a string", "a list", "a map"}[k]
}

// Node is one value. It is read-only, and YAML aliases share theirs with the anchor.
type Node struct {
	kind    Kind
	block   bool // the text's lines are the file's, from textRow on
	line    int32
	textRow int32
	text    string
	tag     string
	items   []*Node
	members []Member
}

// Member is one key of a map, with the line of the key.
type Member struct {
	Key   string
	Line  int
	Value *Node
}

// Kind returns the type of n.
func (n *Node) Kind() Kind {
	if n == nil {
		return Absent
	}
	return n.kind
}

// Line returns the line, from 1, on which n starts; 0 if it is absent.
func (n *Node) Line() int {
	if n == nil {
		return 0
	}
	return int(n.line)
}

// TextLine returns the file's line for line i (from 0) of n's text. It is exact
// for YAML's literal blocks and TOML's multi-line strings, else where the text starts.
func (n *Node) TextLine(i int) int {
	switch {
	case n == nil:
		return 0
	case n.block:
		return int(n.textRow) + i
	}
	return int(max(n.line, n.textRow))
}

// Text returns a string's value, a number as written, or "true" or "false". Anything else gives "".
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.text
}

// Tag returns a YAML value's application tag, such as "!reference", or "".
func (n *Node) Tag() string {
	if n == nil {
		return ""
	}
	return n.tag
}

// IsTrue reports whether n is the boolean true.
func (n *Node) IsTrue() bool { return n.Kind() == Bool && n.text == "true" }

// IsFalse reports whether n is the boolean false. An absent value is neither true nor false.
func (n *Node) IsFalse() bool { return n.Kind() == Bool && n.text == "false" }

// Int returns the decimal integer that n's text spells.
func (n *Node) Int() (value int, ok bool) {
	value, err := strconv.Atoi(n.Text())
	return value, err == nil
}

// Items returns the elements of a list, and nil for anything else.
func (n *Node) Items() []*Node {
	if n == nil {
		return nil
	}
	return n.items
}

// OneOrMany returns the elements of a list, or any other value but null as a list of one.
func (n *Node) OneOrMany() []*Node {
	if kind := n.Kind(); kind == Absent || kind == Null || kind == List {
		return n.Items()
	}
	return []*Node{n}
}

// Strings returns the text of each boolean, number and string in [Node.OneOrMany].
func (n *Node) Strings() []string {
	var texts []string
	for _, item := range n.OneOrMany() {
		if item.kind == Bool || item.kind == Number || item.kind == String {
			texts = append(texts, item.text)
		}
	}
	return texts
}

// Members returns the keys of a map in the file's order, repeated ones included.
func (n *Node) Members() []Member {
	if n == nil {
		return nil
	}
	return n.members
}

// Member returns the last member named key, which is the one that most readers keep, or the zero Member.
// It takes time in proportion to the map: index [Node.Members] to look up many keys in a large one.
func (n *Node) Member(key string) Member {
	for _, m := range slices.Backward(n.Members()) {
		if m.Key == key {
			return m
		}
	}
	return Member{}
}

// Get follows keys down through maps, as [Node.Member] does, and returns nil if one is missing.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		n = n.Member(key).Value
	}
	return n
}

// Unique returns the members as JavaScript sees them: a repeated key keeps its first place and its last value.
func (n *Node) Unique() []Member {
	members := n.Members()
	if len(members) < 2 {
		return members
	}
	unique := make([]Member, 0, len(members))
	places := make(map[string]int, len(members))
	for _, m := range members {
		if i, seen := places[m.Key]; seen {
			unique[i] = m
			continue
		}
		places[m.Key] = len(unique)
		unique = append(unique, m)
	}
	return unique
}

// Duplicates returns the members that repeat an earlier key of the same map.
func (n *Node) Duplicates() []Member {
	var repeats []Member
	seen := map[string]bool{}
	for _, m := range n.Members() {
		if seen[m.Key] {
			repeats = append(repeats, m)
		}
		seen[m.Key] = true
	}
	return repeats
}

// Walk calls visit for n and each value below it in the file's order, with the
// key that holds it or its list. When visit returns false, what is below that value is skipped.
func (n *Node) Walk(visit func(key string, value *Node) bool) { n.walk("", visit) }

func (n *Node) walk(key string, visit func(string, *Node) bool) {
	if n == nil || !visit(key, n) {
		return
	}
	for _, item := range n.items {
		item.walk(key, visit)
	}
	for _, m := range n.members {
		m.Value.walk(m.Key, visit)
	}
}

// Canonical spells n on one line with its keys sorted, so that two values that
// differ only in layout, comments, key order or format give the same text.
func (n *Node) Canonical() string { return string(n.appendCanonical(nil)) }

func (n *Node) appendCanonical(out []byte) []byte {
	out = append(out, n.Tag()...)
	switch n.Kind() {
	case Absent, Null:
		return append(out, "null"...)
	case String:
		return strconv.AppendQuote(out, n.text)
	case List:
		out = append(out, '[')
		for i, item := range n.items {
			out = item.appendCanonical(append(out, strings.Repeat(",", min(i, 1))...))
		}
		return append(out, ']')
	case Map:
		out = append(out, '{')
		members := slices.SortedFunc(slices.Values(n.Unique()), func(a, b Member) int { return cmp.Compare(a.Key, b.Key) })
		for i, m := range members {
			out = strconv.AppendQuote(append(out, strings.Repeat(",", min(i, 1))...), m.Key)
			out = m.Value.appendCanonical(append(out, ':'))
		}
		return append(out, '}')
	case Bool, Number:
	}
	return append(out, n.text...)
}
