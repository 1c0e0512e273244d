package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// entry is one file of an archive.
type entry struct {
	name string
	mode fs.FileMode
	data []byte
}

// commonFiles are the same in every archive.
func commonFiles(ownproof string) ([]entry, error) {
	licence, err := os.ReadFile("LICENSE")
	entries := []entry{{"LICENSE", 0o644, licence}}
	for _, shell := range [][2]string{{"bash", "ownproof.bash"}, {"zsh", "_ownproof"}, {"fish", "ownproof.fish"}, {"powershell", "ownproof.ps1"}} {
		script, failure := output(nil, ownproof, "completion", shell[0])
		entries, err = append(entries, entry{"completions/" + shell[1], 0o644, script}), errors.Join(err, failure)
	}
	return entries, err
}

func (r *release) archive(platform string, common []entry) (name string, data []byte, err error) {
	dir, err := r.build(platform)
	if err != nil {
		return "", nil, err
	}
	notices, err := r.notices(platform)
	if err != nil {
		return "", nil, err
	}
	entries := append(slices.Clone(common), entry{"THIRD_PARTY_LICENSES", 0o644, notices})
	programs, err := os.ReadDir(dir)
	for _, program := range programs {
		data, failure := os.ReadFile(filepath.Join(dir, program.Name()))
		entries, err = append(entries, entry{program.Name(), 0o755, data}), errors.Join(err, failure)
	}
	if err != nil {
		return "", nil, err
	}
	pack, extension := packTar, ".tar.gz"
	if strings.HasPrefix(platform, "windows/") {
		pack, extension = packZip, ".zip"
	}
	data, err = pack(entries, r.time)
	return "ownproof_" + strings.ReplaceAll(platform, "/", "_") + extension, data, err
}

func packTar(entries []entry, modified time.Time) ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	w := tar.NewWriter(compressor)
	for _, e := range entries {
		if err := w.WriteHeader(&tar.Header{Name: e.name, Mode: int64(e.mode), Size: int64(len(e.data)), ModTime: modified}); err != nil {
			return nil, err
		}
		if _, err := w.Write(e.data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(w.Close(), compressor.Close())
	return packed.Bytes(), err
}

func packZip(entries []entry, modified time.Time) ([]byte, error) {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, Method: zip.Deflate, Modified: modified}
		header.SetMode(e.mode)
		file, err := w.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := file.Write(e.data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return packed.Bytes(), err
}
