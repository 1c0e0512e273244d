package refs

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/git"
)

// Parcel is some files to be filed under some keys.
type Parcel struct {
	Keys  []Key
	Files []File
}

// Push sends parcels and deletes the superseded refs, over one connection. It
// returns each parcel's refs. It runs no hook, and writes nothing to repo.
func Push(repo *git.Repo, remote string, parcels []Parcel, superseded []string) ([][]string, error) {
	scratch, err := Scratch(repo)
	if err != nil {
		return nil, err
	}
	ids, err := commitAll(scratch, parcels)
	if err != nil {
		return nil, err
	}
	var refspecs []string
	names := make([][]string, len(parcels))
	for i, parcel := range parcels {
		for _, key := range parcel.Keys {
			name := string(key)
			if strings.HasSuffix(name, "/") {
				name += ids[i]
			}
			names[i] = append(names[i], name)
			refspecs = append(refspecs, ids[i]+":"+name)
		}
	}
	kept := slices.Concat(names...)
	for _, name := range superseded {
		if strings.HasPrefix(name, Prefix) && !strings.HasPrefix(name, MergedPrefix) && !slices.Contains(kept, name) {
			refspecs = append(refspecs, ":"+name)
		}
	}
	// A command line holds only so many.
	for batch := range slices.Chunk(refspecs, 200) {
		if _, err := scratch.Run(append([]string{"push", "--quiet", "--no-verify", "--", remote}, batch...)...); err != nil {
			return nil, checks.Failf(checks.Error,
				"write it with `ownproof bundle -o FILE` and give the check `--evidence FILE`, or have someone who may push run `ownproof own` on this branch",
				"%s did not take the evidence: %w", git.WithoutCredentials(remote), err)
		}
	}
	return names, nil
}

// commitAll writes each parcel as a parentless commit, and returns their ids.
func commitAll(scratch *git.Repo, parcels []Parcel) ([]string, error) {
	if len(parcels) == 0 {
		return nil, nil
	}
	var stream bytes.Buffer
	for i, parcel := range parcels {
		const message = "Ownproof evidence\n"
		fmt.Fprintf(&stream, "commit refs/parcels/%d\nmark :%d\ncommitter Ownproof <ownproof@invalid> %d +0000\ndata %d\n%s",
			i, i+1, time.Now().Unix(), len(message), message)
		for _, file := range parcel.Files {
			fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", file.Name, len(file.Data), file.Data)
		}
		fmt.Fprintf(&stream, "\nget-mark :%d\n", i+1)
	}
	out, err := scratch.RunInput(&stream, "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet")
	ids := strings.Fields(string(out))
	if err == nil && len(ids) != len(parcels) {
		err = fmt.Errorf("git fast-import wrote %d of %d commits", len(ids), len(parcels))
	}
	return ids, err
}

// Archive stores the files of a merged commit for good. An archive that is already there is left alone.
func Archive(repo *git.Repo, remote string, commit checks.ObjectID, files []File) (written bool, err error) {
	key := MergedKey(commit)
	if existing, err := repo.Run("ls-remote", "--", remote, string(key)); err != nil || len(existing) > 0 {
		return false, err
	}
	_, err = Push(repo, remote, []Parcel{{Keys: []Key{key}, Files: files}}, nil)
	return err == nil, err
}
