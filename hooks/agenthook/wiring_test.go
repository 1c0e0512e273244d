package agenthook

import (
	"bytes"
	"encoding/json"
	"testing"
)

func TestWiringIsAddedOnceAndUndoneExactly(t *testing.T) {
	for _, w := range Wirings() {
		for _, original := range []string{
			"",
			"{\r\n\t\"version\": 1,\r\n\t\"model\": \"x\"\r\n}\r\n",
			`{"version":1,"hooks":{"` + w.entries[0].event + `":[{"command":"mine"}],"Stop":[]}}`,
			"{\n  // mine\n  \"version\": 1,\n  \"a\": [] // why\n}\n",
			"{\"version\": 1, \"a\": 1} // why",
		} {
			added, err := w.Add([]byte(original))
			if err != nil || bytes.Count(added, []byte(`--agent `+w.Agent)) < len(w.entries) {
				t.Fatalf("%s: %v\n%s", w.Agent, err, added)
			}
			if !json.Valid(added) && !bytes.Contains(added, []byte("// why")) {
				t.Errorf("%s: not JSON:\n%s", w.Agent, added)
			}
			if again, _ := w.Add(added); !bytes.Equal(again, added) {
				t.Errorf("%s: a second Add gave\n%s", w.Agent, again)
			}
			if removed, err := w.Remove(added); err != nil || string(removed) != original {
				t.Errorf("%s: %v\n got %q\nwant %q", w.Agent, err, removed, original)
			}
		}
	}
}

func TestWiringRefusesWhatItCannotEdit(t *testing.T) {
	w, _ := WiringOf("claude")
	for _, content := range []string{"{", "[]", `{"hooks":[]}`, `{"hooks":{"PreToolUse":{}}}`} {
		if out, err := w.Add([]byte(content)); err == nil {
			t.Errorf("%s became %s", content, out)
		}
	}
}
