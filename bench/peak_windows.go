package main

import "os"

// peakBytes is not known on Windows once a process has ended.
func peakBytes(*os.ProcessState) int { return 0 }
