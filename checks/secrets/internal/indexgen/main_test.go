package main

import (
	"bytes"
	"os"
	"testing"
)

func TestIndexIsCurrent(t *testing.T) {
	want, err := generate("../..")
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../../index_gen.go")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got, want) {
		t.Error("index_gen.go does not describe the catalogues: run `go generate ./checks/secrets`")
	}
}
