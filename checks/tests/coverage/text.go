package coverage

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/ownproof/ownproof/checks/tests/stream"
)

func (c *Report) readGoProfile(r *stream.Reader) error {
	c.Format = GoProfile
	var path string
	var lines *Lines
	return r.Lines(func(line []byte) error {
		if line = bytes.TrimSpace(line); len(line) == 0 || bytes.HasPrefix(line, []byte("mode: ")) {
			return nil
		}
		colon := bytes.LastIndexByte(line, ':')
		block, ok := goBlock(line[colon+1:])
		if colon < 0 || !ok {
			return errors.New(`expected "file.go:1.2,3.4 statements count"`)
		}
		if lines == nil || path != string(line[:colon]) {
			path = string(line[:colon])
			lines = c.file(path)
		}
		if block[4] == 0 {
			return c.checkMemory()
		}
		return c.mark(lines, int(block[0]), int(block[2]), block[5] > 0)
	})
}

// goBlock reads "line.column,line.column statements count".
func goBlock(text []byte) (numbers [6]int64, ok bool) {
	for i, separator := range []byte(".,.  \n") {
		var digits []byte
		digits, text, _ = bytes.Cut(text, []byte{separator})
		var err error
		if numbers[i], err = strconv.ParseInt(string(digits), 10, 64); err != nil {
			return numbers, false
		}
	}
	return numbers, true
}

func (c *Report) readLCOV(r *stream.Reader) error {
	c.Format = LCOV
	var lines *Lines
	err := r.Lines(func(line []byte) error {
		key, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte{':'})
		switch string(key) {
		case "SF":
			lines = c.file(string(bytes.TrimSpace(value)))
			return c.checkMemory()
		case "end_of_record":
			lines = nil
		case "DA":
			if lines == nil {
				return errors.New("a DA record stands outside any SF section")
			}
			number, hits, _ := bytes.Cut(value, []byte{','})
			hits, _, _ = bytes.Cut(hits, []byte{','}) // a checksum may follow
			return c.markText(lines, number, hits)
		}
		return nil
	})
	if err == nil && lines != nil {
		return fmt.Errorf("%w: its last section has no end_of_record", stream.ErrTruncated)
	}
	return err
}
