//go:build !linux && !darwin

package store

// checkSpace has nothing to do where sizing a file reserves its space.
func checkSpace(string) error { return nil }
