package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ownproof/ownproof/checks"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		if got, err := os.ReadFile(filepath.Join(root, path)); err != nil || string(got) != string(want) {
			t.Errorf("%s is out of date: run `go generate ./...`", path)
		}
	}
}

func TestARuleOfANewFamilyIsNotLeftOut(t *testing.T) {
	if _, err := ruleReference([]checks.Rule{{ID: "OWNPROOF-NEW-001"}}); err == nil {
		t.Error("want an error")
	}
}

func TestExamplesStayInsideTheirBlock(t *testing.T) {
	if got, want := codeBlock("```sh\nrun\u200b\n```\n"), "````\n```sh\nrun\\u200b\n```\n````\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
