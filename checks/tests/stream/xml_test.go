package stream_test

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks/tests/stream"
)

// FuzzTags compares the scanner with encoding/xml on the documents that it accepts.
func FuzzTags(f *testing.F) {
	f.Add(`<?xml version="1.0"?><a x = 'b>"' y="/"><!-- <c> --><d/><![CDATA[]]]><e>]]&gt;</e ></a>`)
	f.Add("<a>" + strings.Repeat("text", 2000) + "<b\n/></a>")
	f.Fuzz(func(t *testing.T, content string) {
		r, err := stream.Open(strings.NewReader(content), 0) // the smallest buffer, to cross its ends
		if err != nil {
			return
		}
		var got, want []string
		scanErr := r.Tags(func(tag *stream.Tag) error {
			if !tag.End {
				got = append(got, string(tag.Name()))
			}
			return nil
		})
		for d := xml.NewDecoder(strings.NewReader(content)); !errors.Is(err, io.EOF); {
			var token xml.Token
			token, err = d.Token()
			if _, isDirective := token.(xml.Directive); isDirective || err != nil && !errors.Is(err, io.EOF) {
				return
			} else if start, ok := token.(xml.StartElement); ok {
				want = append(want, start.Name.Local)
			}
		}
		plain := !strings.Contains(content, ":") && !strings.Contains(content, "<!-->") && !strings.Contains(content, "<!--->")
		if plain && len(want) < 200 && (scanErr != nil || !slices.Equal(got, want)) {
			t.Errorf("got %q (%v), want %q", got, scanErr, want)
		}
	})
}
