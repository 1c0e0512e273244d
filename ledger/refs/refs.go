// Package refs moves evidence in git refs. A parcel is a parentless commit that
// holds bundles, at refs/ownproof/<key>/<its own id>; the key is a patch digest
// or a commit. No ref is shared, so pushes never conflict.
//
// Refs are untrusted transport. They are fetched into a temporary repository,
// within limits, and nothing here verifies what they hold.
package refs

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/git"
)

// The namespaces.
const (
	Prefix = "refs/ownproof/"
	// MergedPrefix holds one archive for each merged commit. It is never pruned.
	MergedPrefix = Prefix + "merged/"
)

// The limits on what is read.
const (
	MaxPerKey    = 64 // refs under one key, and files in one parcel
	MaxFileSize  = 32 << 20
	MaxTotalSize = 128 << 20 // of one lookup, both as downloaded and as read
)

// BundleSuffix ends the name of each bundle in a parcel.
const BundleSuffix = ".sigstore.json"

// File is one file of a parcel.
type File struct {
	Source string // where it came from, for messages
	Name   string
	Data   []byte
}

// BundleFile names a bundle by its content.
func BundleFile(data []byte) File {
	return File{Name: string(checks.Sum(string(data)))[:32] + BundleSuffix, Data: data}
}

// IsBundle reports whether f claims to be a bundle.
func (f File) IsBundle() bool { return strings.HasSuffix(f.Name, BundleSuffix) }

// Found is what a lookup returned.
type Found struct {
	Files    []File
	Rejected []checks.Rejection // refs and files past a limit, or not parcels at all
}

// Add appends other to f.
func (f *Found) Add(other Found) {
	f.Files, f.Rejected = append(f.Files, other.Files...), append(f.Rejected, other.Rejected...)
}

// Key selects refs: all the parcels for a patch digest or a commit, or one archive.
type Key string

// KeyOf selects the parcels filed under a patch digest or a commit.
func KeyOf[ID checks.Digest | checks.ObjectID](id ID) Key { return Key(Prefix + string(id) + "/") }

// MergedKey selects the archive of a merged commit.
func MergedKey(commit checks.ObjectID) Key { return Key(MergedPrefix + string(commit)) }

// KeyOfRef returns the key that selects a ref.
func KeyOfRef(name string) Key {
	if strings.HasPrefix(name, MergedPrefix) {
		return Key(name)
	}
	return Key(path.Dir(name) + "/")
}

// Fetch reads the parcels that a remote, by name or URL, has under keys, over one connection.
func Fetch(repo *git.Repo, remote string, keys []Key) (Found, error) {
	if len(keys) == 0 {
		return Found{}, nil
	}
	scratch, err := Scratch(repo)
	if err != nil {
		return Found{}, err
	}
	if err := Download(scratch, remote, keys); err != nil {
		return Found{}, err
	}
	return Read(scratch, keys)
}

// Scratch returns a temporary repository to [Download] into. It vanishes when repo is closed.
func Scratch(repo *git.Repo) (*git.Repo, error) {
	layout, err := repo.Layout()
	if err != nil {
		return nil, err
	}
	return repo.Scratch(layout.ObjectFormat)
}

// Download copies a remote's refs under keys into a scratch repository.
func Download(scratch *git.Repo, remote string, keys []Key) error {
	var refspecs strings.Builder
	for _, key := range keys {
		// A wildcard that matches nothing is no error, unlike an exact name.
		fmt.Fprintf(&refspecs, "+%s*:%s*\n", key, key)
	}
	layout, err := scratch.Layout()
	if err != nil {
		return err
	}
	before := sizeOf(layout.Objects)
	limited, stop := scratch.WithCancel()
	defer stop(nil)
	go func() {
		for tick := time.Tick(200 * time.Millisecond); limited.Err() == nil; <-tick {
			if sizeOf(layout.Objects) > MaxTotalSize+before {
				stop(fmt.Errorf("the evidence is larger than the limit of %d MB", MaxTotalSize>>20))
			}
		}
	}()
	_, err = limited.RunInput(strings.NewReader(refspecs.String()), "-c", "fetch.unpackLimit=1", "fetch", "--quiet", "--depth=1",
		"--no-tags", "--no-auto-gc", "--no-write-fetch-head", "--stdin", "--", remote)
	// With --depth, matching nothing is git's quiet "no".
	if err != nil && !git.IsNo(err) {
		return checks.Failf(checks.Error, "check that `git fetch` reaches that remote, or pass the evidence with --evidence FILE",
			"cannot fetch evidence from %s: %w", git.WithoutCredentials(remote), err)
	}
	return nil
}

func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil // files come and go while git works
	})
	return size
}

// Read returns the parcels under keys, among repo's own refs and any more. A file in several comes once.
func Read(repo *git.Repo, keys []Key, more ...git.Ref) (Found, error) {
	all, err := repo.Refs(Prefix)
	if err != nil {
		return Found{}, err
	}
	wanted := make(map[Key]bool, len(keys))
	for _, key := range keys {
		wanted[key] = true
	}
	return ReadRefs(repo, slices.DeleteFunc(append(all, more...), func(ref git.Ref) bool { return !wanted[KeyOfRef(ref.Name)] }))
}

// ReadRefs is [Read] for refs that are already listed.
func ReadRefs(repo *git.Repo, refs []git.Ref) (Found, error) {
	r := reader{repo: repo, seen: map[checks.ObjectID]bool{}, room: MaxTotalSize}
	perKey := map[Key]int{}
	for _, ref := range refs {
		key := KeyOfRef(ref.Name)
		if perKey[key]++; perKey[key] == MaxPerKey+1 {
			r.reject(string(key), fmt.Sprintf("more refs than the limit of %d; the rest were not read", MaxPerKey))
		}
		if perKey[key] <= MaxPerKey && !r.seen[ref.ID] {
			r.seen[ref.ID] = true
			if err := r.parcel(ref); err != nil {
				return Found{}, err
			}
		}
	}
	return r.Found, nil
}

type reader struct {
	Found
	repo *git.Repo
	seen map[checks.ObjectID]bool
	room int64
}

func (r *reader) reject(source, reason string) {
	r.Rejected = append(r.Rejected, checks.Rejection{Source: source, Reason: reason})
}

func (r *reader) parcel(ref git.Ref) error {
	entries, err := r.repo.TopFiles(ref.ID, MaxPerKey)
	if errors.Is(err, git.ErrNotFlat) {
		r.reject(ref.Name, fmt.Sprintf("not a commit of at most %d evidence files", MaxPerKey))
		return nil
	} else if err != nil {
		return err
	}
	for _, e := range entries {
		if r.seen[e.ID] {
			continue
		}
		r.seen[e.ID] = true
		data, err := checks.ReadRaw(r.repo.Tree(""), e, min(MaxFileSize, r.room))
		if errors.Is(err, checks.ErrTooLarge) {
			r.reject(ref.Name, err.Error())
			continue
		} else if err != nil {
			return err
		}
		r.room -= int64(len(data))
		r.Files = append(r.Files, File{Source: ref.Name, Name: e.Path, Data: data})
	}
	return nil
}

// IsArchive reports whether k selects the archive of a merged commit.
func (k Key) IsArchive() bool { return strings.HasPrefix(string(k), MergedPrefix) }
