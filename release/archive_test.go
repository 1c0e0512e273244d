package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"testing"
	"time"
)

func TestZipIsRepeatableAndOpens(t *testing.T) {
	entries := []entry{{"completions/ownproof.ps1", 0o644, []byte("script")}, {"ownproof.exe", 0o755, []byte("program")}}
	modified := time.Unix(1_800_000_000, 0).UTC()
	first, err := packZip(entries, modified)
	if second, _ := packZip(entries, modified); err != nil || !bytes.Equal(first, second) {
		t.Fatal("want the same bytes twice", err)
	}
	archive, err := zip.NewReader(bytes.NewReader(first), int64(len(first)))
	if err != nil {
		t.Fatal(err)
	}
	for i, e := range entries {
		data, err := fs.ReadFile(archive, e.name)
		if file := archive.File[i]; err != nil || !bytes.Equal(data, e.data) || file.Mode() != e.mode || !file.Modified.Equal(modified) {
			t.Errorf("%s: got %q, %v, %v, %v", e.name, data, file.Mode(), file.Modified, err)
		}
	}
}
