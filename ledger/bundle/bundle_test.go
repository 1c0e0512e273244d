package bundle_test

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/ledger/bundle"
)

func statement() bundle.Statement {
	id := func(digit string) checks.ObjectID { return checks.ObjectID(strings.Repeat(digit, 40)) }
	return bundle.Statement{
		Commit: id("c"), Tree: id("e"), Base: id("b"), Repository: "4f1d",
		PatchDigest: checks.Sum("patch"), PolicyDigest: checks.Sum("policy"), LedgerHead: checks.Sum("head"), ToolVersion: "1.0.0",
		Claims: checks.Claims{Approvals: []checks.Approval{{
			Fingerprints: []checks.Fingerprint{"abc"}, Reason: "reviewed", Time: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC),
		}}},
		Result: &bundle.Result{Verdict: checks.Pass, EvaluationDigest: checks.Sum("evaluation")},
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func roundTrip(t *testing.T, settings bundle.SigningSettings, dir string) []byte {
	t.Helper()
	signer, err := bundle.Open(t.Context(), settings, dir)
	if err != nil {
		t.Fatal(err)
	}
	data := must(bundle.Sign(t.Context(), signer, statement()))
	got, err := bundle.Verify(data, bundle.Trust{})
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got.Statement, statement()) || got.By != signer.Identity() || got.By != must(bundle.ParseKey(got.By.PublicKey+" me@host")) {
		t.Fatalf("got %+v", got)
	}
	return data
}

func serveAgent(t *testing.T, keys ...crypto.PrivateKey) {
	if runtime.GOOS == "windows" {
		t.Skip("the agent there is a named pipe")
	}
	ring := agent.NewKeyring()
	for _, key := range keys {
		if err := ring.Add(agent.AddedKey{PrivateKey: key}); err != nil {
			t.Fatal(err)
		}
	}
	// Socket paths are short, so the test's name must stay out of this one.
	dir := must(os.MkdirTemp("", "agent"))
	listener := must(net.Listen("unix", filepath.Join(dir, "s")))
	t.Cleanup(func() { listener.Close(); os.RemoveAll(dir) })
	t.Setenv("SSH_AUTH_SOCK", listener.Addr().String())
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = agent.ServeAgent(ring, conn) // ends when the client hangs up
			conn.Close()
		}
	}()
}

func write(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func newEd25519() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil)
	return key
}

func TestEveryKindOfKeySignsFromAFileAndFromTheAgent(t *testing.T) {
	for name, key := range map[string]crypto.PrivateKey{
		"ed25519": newEd25519(),
		"p256":    must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)),
		"p384":    must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)),
		"p521":    must(ecdsa.GenerateKey(elliptic.P521(), rand.Reader)),
		"rsa":     must(rsa.GenerateKey(rand.Reader, 2048)),
	} {
		t.Run(name, func(t *testing.T) {
			file := pem.EncodeToMemory(must(ssh.MarshalPrivateKey(key, "")))
			roundTrip(t, bundle.SigningSettings{Key: write(t, file)}, "")
			saved := append([]byte("\uFEFF"), bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n"))...)
			roundTrip(t, bundle.SigningSettings{Key: write(t, saved)}, "")
			serveAgent(t, key)
			roundTrip(t, bundle.SigningSettings{Method: bundle.MethodAgent}, "")
		})
	}
}

func TestTheAgentSignsForAPublicOrLockedKey(t *testing.T) {
	key := newEd25519()
	public := write(t, ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(key.Public()))))
	locked := write(t, pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("x")))))

	serveAgent(t, newEd25519(), key)
	roundTrip(t, bundle.SigningSettings{Key: public}, "")
	roundTrip(t, bundle.SigningSettings{Key: locked}, "")
	if _, err := bundle.Open(t.Context(), bundle.SigningSettings{Method: bundle.MethodAgent}, ""); err == nil || !strings.Contains(err.Error(), "2 keys") {
		t.Errorf("picked one of two keys: %v", err)
	}
	serveAgent(t, newEd25519())
	if _, err := bundle.Open(t.Context(), bundle.SigningSettings{Key: locked}, ""); err == nil || !strings.Contains(err.Error(), "does not hold") {
		t.Errorf("signed with another key: %v", err)
	}
}

func TestBadSettingsAreInvalid(t *testing.T) {
	short := pem.EncodeToMemory(must(ssh.MarshalPrivateKey(must(rsa.GenerateKey(rand.Reader, 1024)), "")))
	for _, settings := range []bundle.SigningSettings{
		{}, {Method: "gpg"}, {Method: bundle.MethodKeyless, Key: "k"}, {SigningConfig: "c"},
		{Key: filepath.Join(t.TempDir(), "absent")}, {Key: write(t, []byte("hello"))}, {Key: write(t, short)},
	} {
		_, err := bundle.Open(t.Context(), settings, "")
		if verdict, hint := checks.Classify(err); verdict != checks.Invalid || hint == "" {
			t.Errorf("%+v: %v", settings, err)
		}
	}
}

func TestRacingProcessesShareOneDefaultKey(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "ownproof")
	seen := make([]bundle.Identity, 8)
	var group sync.WaitGroup
	for i := range seen {
		group.Go(func() { seen[i] = must(bundle.Open(t.Context(), bundle.DefaultSigningSettings(), dir)).Identity() })
	}
	group.Wait()
	for _, identity := range seen {
		if identity != seen[0] || !strings.HasPrefix(identity.PublicKey, "ecdsa-sha2-nistp256 ") {
			t.Fatalf("keys: %v", seen)
		}
	}
	files := must(os.ReadDir(dir))
	if len(files) != 1 || runtime.GOOS != "windows" && must(files[0].Info()).Mode().Perm() != 0o600 {
		t.Errorf("want one private file, got %v", files)
	}
}

func TestAnyChangedByteFails(t *testing.T) {
	data := roundTrip(t, bundle.SigningSettings{}, t.TempDir())
	for i := range data {
		for _, bit := range []byte{0x01, 0x20} {
			changed := bytes.Clone(data)
			changed[i] ^= bit
			_, err := bundle.Verify(changed, bundle.Trust{})
			if verdict, _ := checks.Classify(err); verdict != checks.Unverified {
				t.Fatalf("byte %d changed from %q to %q: %v", i, data[i], changed[i], err)
			}
		}
	}
}

func TestTheStoredFormatOpensHoweverItIsSaved(t *testing.T) {
	data := must(os.ReadFile("testdata/v1.sigstore.json"))
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, data, "\r", "  "); err != nil {
		t.Fatal(err)
	}
	for _, saved := range [][]byte{data, append([]byte("\uFEFF"), pretty.Bytes()...)} {
		if got, err := bundle.Verify(saved, bundle.Trust{}); err != nil || !reflect.DeepEqual(got.Statement, statement()) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func FuzzVerify(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/v1.sigstore.json")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := bundle.Verify(data, bundle.Trust{}); err == nil && !reflect.DeepEqual(got.Statement, statement()) {
			t.Fatalf("accepted %+v", got)
		}
	})
}
