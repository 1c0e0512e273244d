// Package stream reads reports of any size in bounded memory, as lines or as XML tags.
package stream

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/text"
)

// MaxSize is the largest report that is read: 200 MB, with room for either way of counting them.
const MaxSize = 256 << 20

// What can be wrong with a report as a whole.
var (
	ErrEmpty     = errors.New("the report is empty")
	ErrTruncated = errors.New("the report is truncated")
	ErrFormat    = errors.New("the report is in no known format")
)

// window is how far a format is looked for, and the longest line or tag that is kept whole.
const window = 1 << 20

// Reader is a report, decoded.
type Reader struct {
	*bufio.Reader
	// Head is the report's start, without leading space. It is valid until the first read.
	Head []byte
}

// Open starts on a report of the given size.
func Open(r io.Reader, size int64) (*Reader, error) {
	if size > MaxSize {
		return nil, fmt.Errorf("the report is %w of %d MB", checks.ErrTooLarge, MaxSize>>20)
	}
	// Small reports come by the thousand, so the buffer fits the report. Decoding can add half.
	// The decoder asks for 4 KB at a time, so it gets a buffer too.
	decoded := text.NewReader(bufio.NewReaderSize(r, int(min(size, 64<<10))))
	buffered := bufio.NewReaderSize(decoded, int(min(size+size/2+16, window)))
	head, err := buffered.Peek(buffered.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if head = bytes.TrimSpace(head); len(head) == 0 {
		return nil, ErrEmpty
	}
	return &Reader{Reader: buffered, Head: head}, nil
}

// Lines calls visit with each line, without its ending and cut at 1 MB. The
// line is valid only during the call. An error in the last line, if that has no
// ending, is reported as [ErrTruncated].
func (r *Reader) Lines(visit func(line []byte) error) error {
	if bytes.IndexByte(r.Head, '\r') >= 0 && bytes.IndexByte(r.Head, '\n') < 0 {
		return errors.New("its lines end in a bare carriage return; save it with LF or CRLF")
	}
	for number := 1; ; number++ {
		line, err := r.ReadSlice('\n')
		if len(line) > 0 {
			if problem := visit(bytes.TrimRight(line, "\r\n")); problem != nil && errors.Is(err, io.EOF) {
				return fmt.Errorf("%w in line %d", ErrTruncated, number)
			} else if problem != nil {
				return fmt.Errorf("line %d: %w", number, problem)
			}
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = r.ReadSlice('\n')
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
