package checkstest

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var seed = sync.OnceFunc(func() {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
	}
})

// Property checks a property on the same cases in every run. Pass -rapid.seed for others.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	seed()
	rapid.Check(t, property)
}
