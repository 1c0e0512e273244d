package coverage

import (
	"cmp"
	"path"

	"github.com/ownproof/ownproof/checks/tests/stream"
)

const maxRoots = 1000

func (c *Report) readCobertura(r *stream.Reader) error {
	c.Format = Cobertura
	var lines *Lines
	return r.Tags(func(t *stream.Tag) error {
		switch name := string(t.Name()); {
		case t.End && name == "source" && len(c.Roots) < maxRoots:
			c.Roots = append(c.Roots, stream.Unescape(t.Text))
		case t.End:
		case name == "class":
			lines = c.file(t.Attribute("filename"))
			return c.checkMemory()
		case name == "line" && string(t.Above(2)) == "class": // not the copies under a method
			return c.markText(lines, t.Raw("number"), t.Raw("hits"))
		}
		return nil
	})
}

func (c *Report) readJaCoCo(r *stream.Reader) error {
	c.Format = JaCoCo
	var folder string
	var lines *Lines
	return r.Tags(func(t *stream.Tag) error {
		switch name := string(t.Name()); {
		case t.End:
		case name == "package":
			folder = t.Attribute("name")
		case name == "sourcefile":
			lines = c.file(path.Join(folder, t.Attribute("name")))
			return c.checkMemory()
		case name == "line" && string(t.Above(1)) == "sourcefile":
			hits := t.Raw("ci")
			if hits == nil { // the DTD makes it optional
				hits = []byte{'0'}
			}
			return c.markText(lines, t.Raw("nr"), hits)
		}
		return nil
	})
}

func (c *Report) readClover(r *stream.Reader) error {
	c.Format = Clover
	var lines *Lines
	return r.Tags(func(t *stream.Tag) error {
		switch name := string(t.Name()); {
		case t.End:
		case name == "file":
			lines = c.file(cmp.Or(t.Attribute("path"), t.Attribute("name")))
			return c.checkMemory()
		case name == "line" && string(t.Above(1)) == "file" && string(t.Raw("type")) != "method":
			// A condition may count its two outcomes and nothing else.
			for _, counter := range [...]string{"count", "truecount", "falsecount"} {
				if hits := t.Raw(counter); hits != nil {
					if err := c.markText(lines, t.Raw("num"), hits); err != nil || counter == "count" {
						return err
					}
				}
			}
		}
		return nil
	})
}
