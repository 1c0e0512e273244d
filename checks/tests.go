package checks

import "time"

// TestReceipt records one run of one suite. It holds no output, host names or home paths.
type TestReceipt struct {
	Suite   string    `json:"suite"`
	Command Digest    `json:"command"`
	Content Digest    `json:"content"`
	Time    time.Time `json:"time"`
}

// TestStatus is where a change stands with its test suites.
type TestStatus string

// Tests is the report's account of the test evidence.
type Tests struct {
	Status  TestStatus `json:"status"`
	Summary string     `json:"summary"` // one line for people
}
