package git

import (
	"strings"
	"testing"

	"github.com/ownproof/ownproof/checks"
)

func TestPrePushInputIsSplitFromTheRight(t *testing.T) {
	id, zero := strings.Repeat("a", 40), strings.Repeat("0", 40)
	updates, err := ParsePrePush(strings.NewReader("main@{1 day ago} " + id + " refs/heads/a\u00a0b " + zero + "\n\n"))
	want := Update{Source: "main@{1 day ago}", New: checks.ObjectID(id), Ref: "refs/heads/a\u00a0b", Old: checks.ObjectID(zero)}
	if err != nil || len(updates) != 1 || updates[0] != want {
		t.Errorf("got %+v, %v", updates, err)
	}
	if _, err := ParsePrePush(strings.NewReader("main HEAD refs/heads/main " + zero)); err == nil {
		t.Error("a line with no id was taken")
	}
}

func TestCredentialsLeaveURLs(t *testing.T) {
	const at = "@"
	for url, want := range map[string]string{
		"'https://ci:p" + at + "ss" + at + "host/a" + at + "b':": "'https://host/a@b':",
		"git@host:a/b": "git@host:a/b",
	} {
		if got := WithoutCredentials(url); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzGitOutput(f *testing.F) {
	f.Add(":100644 100755 aa bb M\x00a b\x00::100644 000000 100644 aa 00 cc MA\x00c\x00")
	f.Add("tree aa\nparent bb\nauthor A <a@b> 1 +0000\ncommitter A <a@b> 1 +0000\n\nSubject\n")
	f.Add("100644 a\x0001234567890123456789")
	f.Fuzz(func(t *testing.T, out string) {
		files, _, _ := parseRaw(fields([]byte(out)), nil, nil)
		for i := 1; i < len(files); i++ {
			if files[i-1].Path > files[i].Path {
				t.Error("the files are out of order")
			}
		}
		if commit := parseCommit("id", out); !strings.HasSuffix(out, commit.Message) {
			t.Errorf("the message is %q", commit.Message)
		}
		entries, _ := parseTree([]byte(out), 20)
		for _, e := range entries {
			if len(e.id) != 20 {
				t.Errorf("the id is %x", e.id)
			}
		}
		updates, _ := ParsePrePush(strings.NewReader(out))
		for _, update := range updates {
			if !isID(update.New) {
				t.Errorf("got %+v", update)
			}
		}
	})
}
