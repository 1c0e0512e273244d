package git

import (
	"io"
	"slices"

	"github.com/ownproof/ownproof/checks"
)

// Ahead implements [checks.Forereader]. Git gets all the requests at once, so that neither side waits for the other.
func (t *tree) Ahead(entries []checks.Entry) (view checks.Tree, done func()) {
	q := &queued{tree: t}
	for _, e := range entries {
		if !slices.Contains(q.ids, e.ID) {
			q.ids = append(q.ids, e.ID)
		}
	}
	if len(q.ids) < 2 {
		return t, func() {}
	}
	leave := t.repo.objects.admit()
	var err error
	if q.reader, err = t.repo.takeReader(); err != nil {
		leave()
		return t, func() {} // each read then reports any failure
	}
	go io.WriteString(q.reader.in, idLines(q.ids)) //nolint:errcheck // a dead process shows in the read
	return q, func() {
		if q.skip(len(q.ids)); q.reader != nil {
			t.repo.objects.put(q.reader)
		}
		leave()
	}
}

// queued is a tree with some blobs already asked for. Whatever else is wanted is read as usual.
type queued struct {
	*tree
	reader *objectReader // nil once the process has ended
	ids    []checks.ObjectID
}

func (q *queued) Stream(e checks.Entry, read func(int64, io.Reader) error) error {
	at := slices.Index(q.ids, e.ID)
	if q.skip(at); at < 0 || q.reader == nil {
		return q.tree.Stream(e, read)
	}
	return incomplete(q.next(func(o object, content io.Reader) error { return read(o.size, content) }))
}

// skip passes over the next n answers, which nobody wants after all.
func (q *queued) skip(n int) {
	for ; n > 0 && q.reader != nil; n-- {
		_ = q.next(func(object, io.Reader) error { return nil })
	}
}

func (q *queued) next(read func(object, io.Reader) error) error {
	alive, err := q.repo.answer(q.reader, string(q.ids[0]), read)
	if q.ids = q.ids[1:]; !alive {
		q.reader = nil
	}
	return err
}

// Ahead implements [checks.Forereader].
func (o *overlay) Ahead(entries []checks.Entry) (view checks.Tree, done func()) {
	blobs, done := checks.Ahead(o.Tree, entries)
	return &overlay{Tree: blobs, changed: o.changed}, done
}
