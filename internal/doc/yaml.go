package doc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxAliasExpansion is how much aliases may add to a YAML file, counted as
// one for each value and one for each 16 bytes of text.
const MaxAliasExpansion = 1_000_000

// YAML reads the first document of data, with aliases and merge keys resolved. An empty file gives nil.
func YAML(data []byte) (*Node, error) {
	documents, err := YAMLDocuments(data)
	if len(documents) == 0 {
		return nil, err
	}
	return documents[0], nil
}

// YAMLDocuments reads every document of data that is not empty.
func YAMLDocuments(data []byte) ([]*Node, error) {
	var documents []*Node
	reader := yamlReader{anchors: map[*yaml.Node]measured{}}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, yamlError(err)
		}
		for _, content := range document.Content {
			root, err := reader.read(content, 0)
			if err != nil {
				return nil, err
			}
			if root.kind != Null {
				documents = append(documents, root.Node)
			}
		}
	}
}

func yamlError(err error) error {
	line, reason := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(reason, "line %d:", &line); err == nil {
		_, reason, _ = strings.Cut(reason, ": ")
	}
	switch {
	case strings.HasPrefix(reason, "exceeded max depth"):
		return tooDeep(line)
	case strings.HasPrefix(reason, "unknown anchor"):
		reason = "an alias names no anchor"
	}
	return errorf(line, "%s", reason)
}

// measured is a value with its size and height once aliases are expanded.
type measured struct {
	*Node
	size, height int
}

type yamlReader struct {
	anchors  map[*yaml.Node]measured
	expanded int
}

func (r *yamlReader) read(y *yaml.Node, depth int) (measured, error) {
	if y.Kind == yaml.AliasNode {
		return r.alias(y, depth)
	}
	out := measured{Node: &Node{line: int32(y.Line)}, size: 1 + len(y.Value)/16}
	if !strings.HasPrefix(y.Tag, "!!") {
		out.tag = y.Tag
	}
	if y.Kind == yaml.ScalarNode {
		out.setScalar(y)
	} else if err := r.readCollection(y, &out, depth+1); err != nil {
		return measured{}, err
	}
	if y.Anchor != "" {
		r.anchors[y] = out
	}
	return out, nil
}

func (r *yamlReader) alias(y *yaml.Node, depth int) (measured, error) {
	target, complete := r.anchors[y.Alias]
	r.expanded += target.size
	switch {
	case !complete:
		return measured{}, errorf(y.Line, "an alias is inside its own anchor")
	case r.expanded > MaxAliasExpansion:
		return measured{}, errorf(y.Line, "aliases expand %w of %d values", ErrLimit, MaxAliasExpansion)
	case depth+target.height > MaxDepth:
		return measured{}, tooDeep(y.Line)
	}
	return target, nil
}

func (n *Node) setScalar(y *yaml.Node) {
	switch y.Tag {
	case "!!null":
		n.kind = Null
	case "!!bool":
		n.kind, n.text = Bool, strings.ToLower(y.Value)
	case "!!int", "!!float":
		n.kind, n.text = Number, y.Value
	default:
		n.kind, n.text = String, y.Value
	}
	if y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		n.textRow, n.block = n.line+1, y.Style&yaml.LiteralStyle != 0
	}
}

func (r *yamlReader) readCollection(y *yaml.Node, out *measured, depth int) error {
	if depth > MaxDepth {
		return tooDeep(y.Line)
	}
	out.height = 1
	children := make([]*Node, len(y.Content))
	for i, content := range y.Content {
		child, err := r.read(content, depth)
		if err != nil {
			return err
		}
		children[i] = child.Node
		out.size += child.size
		out.height = max(out.height, child.height+1)
	}
	if y.Kind == yaml.SequenceNode {
		out.kind, out.items = List, children
		return nil
	}
	out.kind, out.members = Map, make([]Member, 0, len(children)/2)
	var merged []*Node
	for i := 0; i+1 < len(children); i += 2 {
		if key := y.Content[i]; key.Tag == "!!merge" {
			merged = append(merged, children[i+1].OneOrMany()...)
		} else {
			out.members = append(out.members, Member{Key: children[i].text, Line: key.Line, Value: children[i+1]})
		}
	}
	out.merge(merged)
	return nil
}

// merge adds the keys that n lacks, from the first source that has each.
func (n *Node) merge(sources []*Node) {
	if len(sources) == 0 {
		return
	}
	present := map[string]bool{}
	for _, m := range n.members {
		present[m.Key] = true
	}
	for _, source := range sources {
		for _, m := range source.Unique() {
			if !present[m.Key] {
				present[m.Key] = true
				n.members = append(n.members, m)
			}
		}
	}
}
