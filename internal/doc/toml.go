package doc

import (
	"bytes"
	"errors"

	"github.com/pelletier/go-toml/v2/unstable"
)

// TOML reads a TOML document as a map. A table's line is that of its header.
// A key that is set twice, which TOML forbids, is kept twice: see [Node.Duplicates].
func TOML(data []byte) (*Node, error) {
	r := tomlReader{lines: indexLines(data), tables: map[tomlKey]*Node{}}
	r.parser.Reset(data)
	root := tomlTable{Node: &Node{kind: Map, line: 1}, depth: 1}
	current := root
	for r.parser.NextExpression() {
		var err error
		if expression := r.parser.Expression(); expression.Kind == unstable.KeyValue {
			err = r.assign(current, expression)
		} else {
			current, err = r.header(root, expression)
		}
		if err != nil {
			return nil, err
		}
	}
	err := r.parser.Error()
	if e, ok := errors.AsType[*unstable.ParserError](err); ok {
		return nil, errorf(r.lines.line(cap(data)-cap(e.Highlight)), "%s", e.Message)
	} else if err != nil {
		return nil, errorf(1, "%w", err)
	}
	return root.Node, nil
}

type tomlKey struct {
	parent *Node
	name   string
}

type tomlTable struct {
	*Node
	depth int
}

type tomlReader struct {
	parser unstable.Parser
	lines  lineIndex
	tables map[tomlKey]*Node // the tables and arrays of tables that a later line may extend
}

// child returns the table or array of tables that key names, and creates it as kind if need be.
func (r *tomlReader) child(parent *Node, key Member, kind Kind) *Node {
	n := r.tables[tomlKey{parent, key.Key}]
	if n == nil || kind == List && n.kind != List {
		n = &Node{kind: kind, line: int32(key.Line)}
		r.tables[tomlKey{parent, key.Key}] = n
		key.Value = n
		parent.members = append(parent.members, key)
	}
	return n
}

// descend follows a dotted key, and returns its last part with the table that holds it.
func (r *tomlReader) descend(table tomlTable, expression *unstable.Node) (tomlTable, Member, error) {
	var key Member
	for parts := expression.Key(); parts.Next(); {
		key = Member{Key: string(parts.Node().Data), Line: r.lines.line(int(parts.Node().Raw.Offset))}
		if parts.IsLast() {
			break
		}
		table = tomlTable{r.child(table.Node, key, Map), table.depth + 1}
		if table.kind == List {
			table = tomlTable{table.items[len(table.items)-1], table.depth + 1}
		}
		if table.depth > MaxDepth {
			return table, key, tooDeep(key.Line)
		}
	}
	return table, key, nil
}

func (r *tomlReader) header(root tomlTable, expression *unstable.Node) (tomlTable, error) {
	parent, key, err := r.descend(root, expression)
	if err != nil {
		return parent, err
	}
	var table tomlTable
	if expression.Kind == unstable.ArrayTable {
		table = tomlTable{&Node{kind: Map, line: int32(key.Line)}, parent.depth + 2}
		list := r.child(parent.Node, key, List)
		list.items = append(list.items, table.Node)
	} else if table = (tomlTable{r.child(parent.Node, key, Map), parent.depth + 1}); table.kind != Map {
		return table, errorf(key.Line, "a table has the name of an array of tables")
	}
	if table.depth > MaxDepth {
		return table, tooDeep(key.Line)
	}
	return table, nil
}

func (r *tomlReader) assign(table tomlTable, pair *unstable.Node) error {
	table, key, err := r.descend(table, pair)
	if err != nil {
		return err
	}
	if key.Value, err = r.value(pair.Value(), key.Line, table.depth); err != nil {
		return err
	}
	table.members = append(table.members, key)
	return nil
}

// value converts v. The parser gives an array no position, so it takes the line of what holds it.
func (r *tomlReader) value(v *unstable.Node, line, depth int) (*Node, error) {
	if v.Raw.Length > 0 {
		line = r.lines.line(int(v.Raw.Offset))
	}
	n := &Node{kind: String, line: int32(line), text: string(v.Data)}
	switch v.Kind {
	case unstable.Array, unstable.InlineTable:
		return r.collection(v, line, depth+1)
	case unstable.Bool:
		n.kind = Bool
	case unstable.Integer, unstable.Float:
		n.kind = Number
	default:
		if raw := r.parser.Raw(v.Raw); bytes.IndexByte(raw, '\n') >= 0 {
			n.block, n.textRow = true, n.line
			if raw[3] == '\n' || raw[3] == '\r' { // a line break after the opening quotes is dropped
				n.textRow++
			}
		}
	}
	return n, nil
}

func (r *tomlReader) collection(v *unstable.Node, line, depth int) (*Node, error) {
	if depth > MaxDepth {
		return nil, tooDeep(line)
	}
	n := &Node{kind: List, line: int32(line)}
	if v.Kind == unstable.InlineTable {
		n.kind = Map
	}
	for children := v.Children(); children.Next(); {
		if n.kind == Map {
			if err := r.assign(tomlTable{n, depth}, children.Node()); err != nil {
				return nil, err
			}
			continue
		}
		item, err := r.value(children.Node(), line, depth)
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, item)
	}
	return n, nil
}
