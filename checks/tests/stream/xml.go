package stream

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"html"
	"io"

	"github.com/ownproof/ownproof/checks"
)

// encoding/xml holds each run of text whole, which for captured test output can
// be most of a report, and refuses the control characters that runners leave in it.

const (
	maxDepth = 200
	maxText  = 4 << 10
	maxTag   = 16 << 20
	space    = " \t\r\n"
)

// Tag is the start or the end of an element. It is valid only during the visit.
type Tag struct {
	End bool
	// Text is the first 4 KB of what stands between the tag before and this one, still escaped.
	Text []byte

	attributes []byte
	open       [][]byte
}

// Name is the element's name without any prefix.
func (t *Tag) Name() []byte { return t.Above(0) }

// Above is the name of the element n levels up, or nil.
func (t *Tag) Above(n int) []byte {
	if n >= len(t.open) {
		return nil
	}
	name := t.open[len(t.open)-1-n]
	return name[bytes.IndexByte(name, ':')+1:]
}

// Raw returns an attribute's value as it is written, or nil.
func (t *Tag) Raw(name string) []byte {
	for rest := t.attributes; ; {
		key, after, found := bytes.Cut(rest, []byte{'='})
		if after = bytes.TrimSpace(after); !found || len(after) == 0 {
			return nil
		}
		var value []byte
		value, rest, _ = bytes.Cut(after[1:], after[:1])
		if string(bytes.TrimSpace(key)) == name {
			return value
		}
	}
}

// Attribute returns an attribute's value, or "".
func (t *Tag) Attribute(name string) string { return Unescape(t.Raw(name)) }

// Unescape resolves character references, and drops surrounding space.
func Unescape(raw []byte) string { return html.UnescapeString(string(bytes.TrimSpace(raw))) }

// Root returns the name of the document's first element, or "" if it is not XML.
func (r *Reader) Root() string {
	if r.Head[0] != '<' {
		return ""
	}
	root := ""
	head := Reader{Reader: bufio.NewReader(bytes.NewReader(r.Head))}
	_ = head.Tags(func(t *Tag) error { // any failure leaves the root unnamed
		root = string(t.Name())
		return io.EOF
	})
	return root
}

// Tags calls visit for the start and the end of each element. It checks that
// they nest. It never loads a DTD, nor expands an entity that one defines.
func (r *Reader) Tags(visit func(*Tag) error) error {
	s := scanner{Reader: r.Reader, visit: visit}
	for {
		if err := s.through("<", true); errors.Is(err, io.EOF) && len(s.tag.open) == 0 {
			return nil
		} else if err != nil {
			return s.explain(err)
		}
		if err := s.markup(); err != nil {
			return s.explain(err)
		}
	}
}

type scanner struct {
	*bufio.Reader
	visit  func(*Tag) error
	tag    Tag
	buffer []byte
}

func (s *scanner) explain(err error) error {
	if !errors.Is(err, io.EOF) {
		return err
	} else if len(s.tag.open) == 0 {
		return ErrTruncated
	}
	return fmt.Errorf("%w inside <%s>", ErrTruncated, s.tag.Name())
}

// through reads up to and including end, and keeps the start of what came before if asked to.
func (s *scanner) through(end string, keep bool) error {
	var last [3]byte
	for {
		chunk, err := s.ReadSlice(end[len(end)-1])
		for _, c := range chunk[max(len(chunk)-len(last), 0):] {
			last = [3]byte{last[1], last[2], c}
		}
		done := err == nil && string(last[len(last)-len(end):]) == end
		if done {
			chunk = chunk[:max(len(chunk)-len(end), 0)]
		}
		if keep {
			s.tag.Text = append(s.tag.Text, chunk[:min(len(chunk), maxText-len(s.tag.Text))]...)
		}
		if done || err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// markup reads what follows a "<".
func (s *scanner) markup() error {
	next, _ := s.Peek(3)
	switch {
	case len(next) == 0:
		return io.EOF
	case next[0] == '?':
		return s.through("?>", false)
	case string(next) == "!--":
		return s.through("-->", false)
	case string(next) == "![C":
		if _, err := s.Discard(len("![CDATA[")); err != nil {
			return err
		}
		return s.through("]]>", true)
	case next[0] == '!':
		// A DOCTYPE's own declarations, and its closing "]>", pass as further markup and text.
		return s.through(">", false)
	}
	body, err := s.tagBody()
	if err != nil {
		return err
	}
	if name, isEnd := bytes.CutPrefix(body, []byte{'/'}); isEnd {
		return s.end(bytes.TrimSpace(name))
	}
	body, closed := bytes.CutSuffix(body, []byte{'/'})
	length := bytes.IndexAny(body, space)
	if length < 0 {
		length = len(body)
	}
	if err := s.start(body[:length], body[length:]); err != nil || !closed {
		return err
	}
	return s.end(body[:length])
}

// tagBody reads to the first ">" that is outside quotes.
func (s *scanner) tagBody() ([]byte, error) {
	s.buffer = s.buffer[:0]
	var quote byte
	for {
		chunk, err := s.ReadSlice('>')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		for _, c := range chunk {
			if c == quote {
				quote = 0
			} else if quote == 0 && (c == '"' || c == '\'') {
				quote = c
			}
		}
		if s.buffer = append(s.buffer, chunk...); err == nil && quote == 0 {
			return s.buffer[:len(s.buffer)-1], nil
		} else if len(s.buffer) > maxTag {
			return nil, fmt.Errorf("a tag is %w of %d MB", checks.ErrTooLarge, maxTag>>20)
		}
	}
}

func (s *scanner) start(name, attributes []byte) error {
	depth := len(s.tag.open)
	switch {
	case len(name) == 0 || len(name) > maxText:
		return errors.New(`the XML has a "<" that starts no tag`)
	case depth == maxDepth:
		return fmt.Errorf("the XML's nesting is %w of %d", checks.ErrTooLarge, maxDepth)
	case depth == cap(s.tag.open):
		s.tag.open = append(s.tag.open, nil)
	}
	s.tag.open = s.tag.open[:depth+1]
	s.tag.open[depth] = append(s.tag.open[depth][:0], name...)
	return s.emit(false, attributes)
}

func (s *scanner) end(name []byte) error {
	depth := len(s.tag.open) - 1
	if depth < 0 || !bytes.Equal(name, s.tag.open[depth]) {
		return fmt.Errorf("the XML closes <%.40s> inside <%s>", name, s.tag.Name())
	}
	err := s.emit(true, nil)
	s.tag.open = s.tag.open[:depth]
	return err
}

func (s *scanner) emit(end bool, attributes []byte) error {
	s.tag.End, s.tag.attributes = end, attributes
	err := s.visit(&s.tag)
	s.tag.Text = s.tag.Text[:0]
	return err
}
