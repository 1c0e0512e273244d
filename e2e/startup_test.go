package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// The budget for package initialisation, which every hook pays before it starts.
// When it is exceeded, do the new work on first use; see sync.OnceValue.
const (
	initAllocations = 6_300
	initBytes       = 730_000
)

func TestPackageInitialisationStaysInBudget(t *testing.T) {
	run := newPerson(t, "alice").folder().with("GODEBUG=inittrace=1").ownproof("version").exits(0)
	var allocations, bytes int
	var largest []string
	for line := range strings.Lines(run.stderr) {
		var (
			pkg          string
			start, clock float64
			size, count  int
		)
		if _, err := fmt.Sscanf(line, "init %s @%f ms, %f ms clock, %d bytes, %d allocs", &pkg, &start, &clock, &size, &count); err != nil {
			run.fail("cannot read %q: %v", line, err)
		}
		if allocations, bytes = allocations+count, bytes+size; count > initAllocations/50 || size > initBytes/50 {
			largest = append(largest, fmt.Sprintf("%s: %d allocations, %d bytes", pkg, count, size))
		}
	}
	t.Logf("%d allocations of %d, and %d bytes of %d", allocations, initAllocations, bytes, initBytes)
	if allocations == 0 || allocations > initAllocations || bytes > initBytes {
		t.Errorf("package initialisation is outside its budget. The largest are:\n%s", strings.Join(largest, "\n"))
	}
}
