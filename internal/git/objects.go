package git

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ownproof/ownproof/checks"
)

// ErrMissing is wrapped when a name stands for no object in the repository.
var ErrMissing = errors.New("no such object")

// object is the header of what `git cat-file` returns.
type object struct {
	id   checks.ObjectID
	kind string
	size int64
}

// objectReaders pools `git cat-file --batch` processes: one for each read under way.
type objectReaders struct {
	mu   sync.Mutex
	idle []*objectReader
	busy chan struct{} // its capacity bounds the reads under way
}

// admit waits for a turn, since a new process costs more than a short wait. The
// wait is bounded, so that a read which starts another can never deadlock.
func (pool *objectReaders) admit() (leave func()) {
	select {
	case pool.busy <- struct{}{}:
	case <-time.After(50 * time.Millisecond):
		return func() {}
	}
	return func() { <-pool.busy }
}

type objectReader struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

func (r *Repo) takeReader() (*objectReader, error) {
	pool := &r.objects
	pool.mu.Lock()
	if n := len(pool.idle); n > 0 {
		reader := pool.idle[n-1]
		pool.idle = pool.idle[:n-1]
		pool.mu.Unlock()
		return reader, nil
	}
	pool.mu.Unlock()

	// Git then streams large blobs, and reuses memory instead of faulting in 96 MB of cache.
	reader := &objectReader{cmd: r.Command("-c", "core.bigFileThreshold=4m", "-c", "core.deltaBaseCacheLimit=8m", "cat-file", "--batch")}
	reader.cmd.Stderr = &reader.stderr
	var err error
	if reader.in, err = reader.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := reader.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	widen(out)
	reader.out = bufio.NewReaderSize(out, 32<<10)
	return reader, reader.cmd.Start()
}

func (pool *objectReaders) put(reader *objectReader) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.idle = append(pool.idle, reader)
}

func (pool *objectReaders) close() {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for _, reader := range pool.idle {
		_ = reader.in.Close()
		go reader.cmd.Wait() //nolint:errcheck // it has answered every request; a hook need not wait for its exit
	}
	pool.idle = nil
}

// maxDrain is how much unread content is cheaper to skip than a new process is to start.
const maxDrain = 1 << 20

// stream hands the named object to read, which may stop early.
func (r *Repo) stream(name string, read func(object, io.Reader) error) error {
	if strings.ContainsAny(name, "\r\n\x00") {
		return fmt.Errorf("%q: %w", name, ErrMissing)
	}
	defer r.objects.admit()()
	reader, err := r.takeReader()
	if err != nil {
		return err
	}
	_, _ = io.WriteString(reader.in, name+"\n") // a dead process shows in the read
	alive, err := r.answer(reader, name, read)
	if alive {
		r.objects.put(reader)
	}
	return err
}

// streamAll is [Repo.stream] for many objects, without waiting for each before asking for the next.
func (r *Repo) streamAll(ids []checks.ObjectID, read func(i int, o object, content io.Reader) error) error {
	defer r.objects.admit()()
	reader, err := r.takeReader()
	if err != nil {
		return err
	}
	go io.WriteString(reader.in, idLines(ids)) //nolint:errcheck // a dead process shows in the read
	for i, id := range ids {
		alive, err := r.answer(reader, string(id), func(o object, content io.Reader) error { return read(i, o, content) })
		if !alive {
			return cmp.Or(err, io.ErrUnexpectedEOF)
		} else if err != nil {
			reader.kill()
			return err
		}
	}
	r.objects.put(reader)
	return nil
}

func idLines(ids []checks.ObjectID) string {
	var lines strings.Builder
	for _, id := range ids {
		lines.WriteString(string(id) + "\n")
	}
	return lines.String()
}

// answer reads one reply, and reports whether the process can take more requests.
func (r *Repo) answer(reader *objectReader, name string, read func(object, io.Reader) error) (alive bool, err error) {
	header, err := reader.out.ReadString('\n')
	if err != nil {
		return false, r.readerFailure(reader, err)
	}
	if strings.HasSuffix(header, " missing\n") || strings.HasSuffix(header, " ambiguous\n") {
		return true, fmt.Errorf("%s: %w", name, ErrMissing)
	}
	id, rest, _ := strings.Cut(strings.TrimSuffix(header, "\n"), " ")
	kind, digits, _ := strings.Cut(rest, " ")
	size, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return false, r.readerFailure(reader, err)
	}

	content := &io.LimitedReader{R: reader.out, N: size}
	readErr := read(object{checks.ObjectID(id), kind, size}, wholeReader{content})
	if content.N > maxDrain {
		reader.kill()
		return false, readErr
	}
	if _, err := reader.out.Discard(int(content.N) + 1); err != nil {
		return false, r.readerFailure(reader, err)
	}
	return true, readErr
}

func (reader *objectReader) kill() {
	_ = reader.cmd.Process.Kill()
	_ = reader.cmd.Wait()
}

// wholeReader keeps content that git cut short from looking complete.
type wholeReader struct{ *io.LimitedReader }

func (w wholeReader) Read(p []byte) (int, error) {
	n, err := w.LimitedReader.Read(p)
	if errors.Is(err, io.EOF) && w.N > 0 {
		err = errors.New("git stopped in the middle of an object")
	}
	return n, err
}

func (r *Repo) readerFailure(reader *objectReader, cause error) error {
	_ = reader.in.Close()
	if err := reader.cmd.Wait(); err != nil {
		return r.failure([]string{"cat-file"}, err, reader.stderr.String())
	}
	return fmt.Errorf("git cat-file gave an unexpected answer: %w", cause)
}

// read returns a commit or a tree whole.
func (r *Repo) read(name string) (header object, data []byte, err error) {
	err = r.stream(name, func(o object, content io.Reader) error {
		header = o
		data, err = readAll(o, content)
		return err
	})
	return header, data, err
}

func readAll(o object, content io.Reader) ([]byte, error) {
	if o.size > checks.MaxFileSize {
		return nil, checks.Failf(checks.Error, "rewrite the history without it", "%s %s is %w of %d MB", o.kind, o.id.Short(), checks.ErrTooLarge, checks.MaxFileSize>>20)
	}
	data := make([]byte, o.size)
	_, err := io.ReadFull(content, data)
	return data, err
}

// streamBlob implements [checks.Tree.Stream] for every tree of the repository.
func (r *Repo) streamBlob(e checks.Entry, read func(int64, io.Reader) error) error {
	err := r.stream(string(e.ID), func(o object, content io.Reader) error { return read(o.size, content) })
	return incomplete(err)
}

// incomplete explains an object that a commit needs and the repository lacks.
func incomplete(err error) error {
	if errors.Is(err, ErrMissing) {
		return checks.Failf(checks.Error, "run `git fsck`, and fetch what is missing", "the repository is incomplete: %w", err)
	}
	return err
}
