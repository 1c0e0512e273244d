package main

import (
	"os"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/ledger/refs"
)

// readEvidence reads one bundle.
func readEvidence(path string) (refs.Found, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return refs.Found{}, checks.Failf(checks.Invalid, "give --evidence a file that exists", "%w", err)
	}
	file := refs.BundleFile(data)
	file.Source = path
	return refs.Found{Files: []refs.File{file}}, nil
}
