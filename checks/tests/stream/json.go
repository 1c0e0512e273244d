package stream

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Members calls visit with each key of the object that comes next. Visit must consume the key's value.
func Members(d *json.Decoder, visit func(key string) error) error {
	return within(d, '{', func() error {
		token, err := d.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		return visit(key)
	})
}

// Items calls visit for each element of the array that comes next. Visit must consume it.
func Items(d *json.Decoder, visit func() error) error { return within(d, '[', visit) }

// Skip consumes the value that comes next.
func Skip(d *json.Decoder) error { return d.Decode(new(json.RawMessage)) }

func within(d *json.Decoder, opening json.Delim, visit func() error) error {
	if token, err := d.Token(); err != nil {
		return explainJSON(err)
	} else if token != opening {
		return fmt.Errorf("expected %q before byte %d", opening, d.InputOffset())
	}
	for d.More() {
		if err := visit(); err != nil {
			return explainJSON(err)
		}
	}
	_, err := d.Token()
	return explainJSON(err)
}

func explainJSON(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrTruncated
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("the JSON has an unexpected %s in %q", mismatch.Value, mismatch.Field)
	}
	return err
}
