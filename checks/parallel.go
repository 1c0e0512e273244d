package checks

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// maxWorkers bounds the memory, and the git processes, that one loop can hold.
const maxWorkers = 8

// Workers is how many goroutines [Each] uses at most.
func Workers() int { return min(runtime.GOMAXPROCS(0), maxWorkers) }

// Each calls work for 0 to n-1 on all cores, and stops at the first error.
// Have work write to slot i of a slice, so that the result's order is fixed.
func Each(n int, work func(i int) error) error {
	var (
		next    atomic.Int64
		first   atomic.Pointer[error]
		workers sync.WaitGroup
	)
	loop := func() {
		for i := int(next.Add(1)) - 1; i < n && first.Load() == nil; i = int(next.Add(1)) - 1 {
			if err := work(i); err != nil {
				first.CompareAndSwap(nil, &err)
			}
		}
	}
	for range min(n, Workers()) - 1 {
		workers.Go(loop)
	}
	loop()
	workers.Wait()
	if err := first.Load(); err != nil {
		return *err
	}
	return nil
}
