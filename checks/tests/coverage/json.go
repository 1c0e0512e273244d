package coverage

import (
	"cmp"
	"encoding/json"

	"github.com/ownproof/ownproof/checks/tests/stream"
)

type istanbulFile struct {
	Path         string
	StatementMap map[string]struct{ Start struct{ Line int } }
	S            map[string]float64
	Data         *istanbulFile // older writers wrap each file in this
}

func (c *Report) readIstanbul(r *stream.Reader) error {
	c.Format = Istanbul
	d := json.NewDecoder(r)
	return stream.Members(d, func(path string) error {
		file := &istanbulFile{}
		if err := d.Decode(file); err != nil {
			return err
		}
		file = cmp.Or(file.Data, file)
		lines := c.file(cmp.Or(file.Path, path))
		for id, statement := range file.StatementMap {
			if err := c.mark(lines, statement.Start.Line, statement.Start.Line, file.S[id] > 0); err != nil {
				return err
			}
		}
		return c.checkMemory()
	})
}

func (c *Report) readCoveragePy(r *stream.Reader) error {
	c.Format = CoveragePy
	d := json.NewDecoder(r)
	return stream.Members(d, func(key string) error {
		if key != "files" {
			return stream.Skip(d)
		}
		return stream.Members(d, func(path string) error {
			var file struct {
				Executed []int `json:"executed_lines"`
				Missing  []int `json:"missing_lines"`
			}
			if err := d.Decode(&file); err != nil {
				return err
			}
			lines := c.file(path)
			for i, line := range append(file.Executed, file.Missing...) {
				if err := c.mark(lines, line, line, i < len(file.Executed)); err != nil {
					return err
				}
			}
			return c.checkMemory()
		})
	})
}
