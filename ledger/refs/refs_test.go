package refs

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/git"
)

func TestVersion1ArchiveOpensAndNoChangedByteGoesUnnoticed(t *testing.T) {
	data, err := os.ReadFile("testdata/archive-v1.tar.gz")
	if err != nil {
		t.Fatal(err)
	}
	content := func(found Found) (all string) {
		for _, file := range found.Files {
			all += string(file.Data)
		}
		return all
	}
	if found := Unpack("a", data); content(found) != `{"a":1}{"b":2}` {
		t.Fatalf("got %+v", found)
	}
	for i := 2; i < len(data); i++ {
		flipped := bytes.Clone(data)
		flipped[i] ^= 1
		if found := Unpack("a", flipped); len(found.Rejected) == 0 && content(found) != `{"a":1}{"b":2}` {
			t.Errorf("a flip at %d gave %q", i, content(found))
		}
	}
}

func TestArchivesAreReadWithinBounds(t *testing.T) {
	for want, files := range map[string][]File{
		"times its size":   {{Data: make([]byte, 4<<20)}},
		"at most 64 files": make([]File, MaxPerKey+1),
		"empty":            nil,
	} {
		data, err := Pack(files)
		if found := Unpack("a", data); err != nil || len(found.Files) > 0 || !strings.Contains(found.Rejected[0].Reason, want) {
			t.Errorf("want %q, got %v, %v", want, found.Rejected, err)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	data, _ := Pack([]File{{Data: []byte("{}")}})
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		if found := Unpack("a", data); (len(found.Files) == 0) == (len(found.Rejected) == 0) {
			t.Errorf("want files or a rejection, got %+v", found)
		}
	})
}

func TestALookupIsCappedAndTakesOnlyItsKeys(t *testing.T) {
	repo := git.OpenOther(t.Context(), t.TempDir())
	defer repo.Close()
	if _, err := repo.Run("init", "--bare"); err != nil {
		t.Fatal(err)
	}
	key, other := KeyOf(checks.Sum("a")), KeyOf(checks.Sum("b"))
	parcels := []Parcel{{Keys: []Key{other}, Files: []File{{Name: "deep/a" + BundleSuffix}}}}
	for i := range MaxPerKey + 5 {
		parcels = append(parcels, Parcel{Keys: []Key{key}, Files: []File{BundleFile(fmt.Append(nil, i))}})
	}
	if _, err := Push(repo, ".", parcels, nil); err != nil {
		t.Fatal(err)
	}
	if found, err := Fetch(repo, ".", []Key{key}); err != nil || len(found.Files) != MaxPerKey || len(found.Rejected) != 1 {
		t.Errorf("got %d files, %v, %v", len(found.Files), found.Rejected, err)
	}
	if found, err := Fetch(repo, ".", []Key{other}); err != nil || len(found.Files) != 0 || !strings.Contains(found.Rejected[0].Reason, "not a commit of") {
		t.Errorf("got %+v, %v", found, err)
	}
}
